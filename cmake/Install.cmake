# What is installed with the library. No file names the prefix, so the whole may be moved.
include(CMakePackageConfigHelpers)

set(MFSOLVE_PACKAGE_DIR ${CMAKE_INSTALL_LIBDIR}/cmake/mfsolve)

# mfsolve_install_pkg_config(TEMPLATE) fills in NAME.pc.in, and installs it as NAME.pc.
function(mfsolve_install_pkg_config template)
  file(RELATIVE_PATH to_prefix ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_PREFIX}/.)
  string(REGEX REPLACE "/\\.?$" "" to_prefix ${to_prefix})
  file(RELATIVE_PATH to_libraries ${CMAKE_INSTALL_PREFIX}/. ${CMAKE_INSTALL_FULL_LIBDIR})
  file(RELATIVE_PATH to_headers ${CMAKE_INSTALL_PREFIX}/. ${CMAKE_INSTALL_FULL_INCLUDEDIR})
  get_filename_component(name ${template} NAME_WLE)
  configure_file(${template} ${name} @ONLY)
  install(FILES ${CMAKE_CURRENT_BINARY_DIR}/${name} DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig
          COMPONENT mfsolve_development)
endfunction()

install(TARGETS mfsolve EXPORT mfsolve-targets
        LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR} NAMELINK_COMPONENT mfsolve_development
        INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(FILES include/mfsolve.h DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}
        COMPONENT mfsolve_development)

install(EXPORT mfsolve-targets NAMESPACE mfsolve:: DESTINATION ${MFSOLVE_PACKAGE_DIR}
        COMPONENT mfsolve_development)
write_basic_package_version_file(mfsolve-config-version.cmake COMPATIBILITY SameMajorVersion)
install(FILES cmake/mfsolve-config.cmake ${PROJECT_BINARY_DIR}/mfsolve-config-version.cmake
        DESTINATION ${MFSOLVE_PACKAGE_DIR} COMPONENT mfsolve_development)
mfsolve_install_pkg_config(cmake/mfsolve.pc.in)

install(FILES LICENSE DESTINATION ${CMAKE_INSTALL_DATAROOTDIR}/doc/mfsolve RENAME copyright
        COMPONENT mfsolve_documentation)

# The manual page asks the command for its flags, which a cross-compiled one cannot answer.
if(top_level AND NOT CMAKE_CROSSCOMPILING)
  set(template ${PROJECT_SOURCE_DIR}/docs/mfsolve.1.in)
  set(script ${PROJECT_SOURCE_DIR}/cmake/WriteManual.cmake)
  add_custom_command(OUTPUT mfsolve.1 DEPENDS mfsolve_cli mfsolve ${template} ${script} VERBATIM
    COMMAND ${CMAKE_COMMAND} -DPROGRAM=$<TARGET_FILE:mfsolve_cli> -DVERSION=${PROJECT_VERSION}
            -DTEMPLATE=${template} -DPAGE=mfsolve.1 -P ${script})
  add_custom_target(mfsolve_manual ALL DEPENDS mfsolve.1)
  install(FILES ${PROJECT_BINARY_DIR}/mfsolve.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1
          COMPONENT mfsolve_documentation)
endif()
