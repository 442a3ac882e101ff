# `cpack` in the build folder makes one .deb. The PETSc plug-in stays out of it: that fits one build
# of PETSc alone, and would make the package depend on all of it.
set(CPACK_GENERATOR DEB)
set(CPACK_COMPONENTS_ALL mfsolve_runtime mfsolve_development mfsolve_documentation ipopt standins)
set(CPACK_COMPONENTS_GROUPING ALL_COMPONENTS_IN_ONE)
set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_STRIP_FILES ON)
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_PRE_BUILD_SCRIPTS ${PROJECT_SOURCE_DIR}/cmake/CompressManual.cmake)
# Else they follow the umask of whoever packs.
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
    OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)

if(NOT CPACK_PACKAGE_CONTACT)
  set(CPACK_PACKAGE_CONTACT "The mfsolve authors")
endif()
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
"A multifrontal factorization for definite, indefinite and singular matrices,
on the cores and on NVIDIA GPUs. This package has the library, its header, the
mfsolve command, and where they were built the bindings for Fortran and Ipopt
and the stand-ins for PARDISO, MUMPS and SPOOLES.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION math)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)

# CPack would write this itself, but then complains of the plug-ins, which have no soname.
set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA ${PROJECT_BINARY_DIR}/shlibs)
get_target_property(soversion mfsolve SOVERSION)
file(WRITE ${PROJECT_BINARY_DIR}/shlibs "libmfsolve ${soversion} mfsolve (>= ${PROJECT_VERSION})\n")

include(CPack)
