# libmfsolve_ipopt.so, as a part of mfsolve's build or on its own against an installed mfsolve.
# Ipopt loads it at run time, so it takes nothing of Ipopt's to build.
if(CMAKE_SOURCE_DIR STREQUAL CMAKE_CURRENT_SOURCE_DIR)
  cmake_minimum_required(VERSION 3.18)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "")
  set(CMAKE_INSTALL_LIBDIR lib CACHE STRING "")
  project(mfsolve_ipopt LANGUAGES C)
  find_package(mfsolve REQUIRED)
endif()

option(MFSOLVE_IPOPT "Build the linear solver for Ipopt" ON)
if(NOT MFSOLVE_IPOPT)
  return()
endif()

add_library(mfsolve_ipopt MODULE ma97.c)
target_compile_definitions(mfsolve_ipopt PRIVATE _POSIX_C_SOURCE=200809L)
target_link_libraries(mfsolve_ipopt PRIVATE mfsolve::mfsolve)
# nodelete: Ipopt unloads its solver, while OpenMP's threads still wait in the code it brought.
target_link_options(mfsolve_ipopt PRIVATE
  LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map LINKER:-z,nodelete)
# Loaded through the link below, its origin is the link's folder.
set_target_properties(mfsolve_ipopt PROPERTIES INSTALL_RPATH "$ORIGIN;$ORIGIN/.."
                                               INSTALL_RPATH_USE_LINK_PATH ON)
install(TARGETS mfsolve_ipopt LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR} COMPONENT ipopt)

# Before 3.14, Ipopt knows just one name. That gets a folder of its own, to hide no real HSL.
file(CREATE_LINK ../libmfsolve_ipopt.so ${CMAKE_CURRENT_BINARY_DIR}/libhsl.so SYMBOLIC)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/libhsl.so DESTINATION ${CMAKE_INSTALL_LIBDIR}/mfsolve
        COMPONENT ipopt)

# .ci/clients builds and runs these. Here they only enter compile_commands.json, for the linter.
if(MFSOLVE_TESTS)
  add_subdirectory(../../test/clients/ipopt clients EXCLUDE_FROM_ALL)
endif()
