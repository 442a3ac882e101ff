# A compiled module fits one compiler, so it is a small static library apart from libmfsolve.so, and
# its source is installed too.
try_compile(MFSOLVE_HAS_FORTRAN_2018 ${CMAKE_CURRENT_BINARY_DIR}/trial
            ${CMAKE_CURRENT_SOURCE_DIR}/trial.f90)
if(NOT MFSOLVE_HAS_FORTRAN_2018)
  message(STATUS "The Fortran compiler lacks type(*): building without the Fortran module")
  return()
endif()

set(modules ${CMAKE_CURRENT_BINARY_DIR}/modules)
# Not the headers' own folder: pkg-config leaves /usr/include out, where gfortran does not look.
set(installed_modules ${CMAKE_INSTALL_INCLUDEDIR}/mfsolve)

add_library(mfsolve_fortran STATIC mfsolve.f90)
add_library(mfsolve::fortran ALIAS mfsolve_fortran)
set_target_properties(mfsolve_fortran PROPERTIES EXPORT_NAME fortran
                                                 Fortran_MODULE_DIRECTORY ${modules})
target_include_directories(mfsolve_fortran PUBLIC $<BUILD_INTERFACE:${modules}>)
target_link_libraries(mfsolve_fortran PUBLIC mfsolve)

set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME mfsolve_development)
install(TARGETS mfsolve_fortran EXPORT mfsolve-targets ARCHIVE DESTINATION ${CMAKE_INSTALL_LIBDIR}
        INCLUDES DESTINATION ${installed_modules})
install(FILES mfsolve.f90 ${modules}/mfsolve.mod DESTINATION ${installed_modules})
mfsolve_install_pkg_config(mfsolve-fortran.pc.in)
