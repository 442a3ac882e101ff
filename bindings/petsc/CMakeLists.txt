# libmfsolve_petsc.so, as a part of mfsolve's build or on its own against an installed mfsolve.
if(CMAKE_SOURCE_DIR STREQUAL CMAKE_CURRENT_SOURCE_DIR)
  cmake_minimum_required(VERSION 3.18)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "")
  set(CMAKE_INSTALL_LIBDIR lib CACHE STRING "")
  project(mfsolve_petsc LANGUAGES C)
  option(MFSOLVE_MPI "Solve across ranks, with an mfsolve that has PETSc's MPI" ON)
  if(MFSOLVE_MPI)
    set(components OPTIONAL_COMPONENTS MPI)
  endif()
  find_package(mfsolve REQUIRED ${components})
  set(MFSOLVE_PETSC ON)
else()
  set(MFSOLVE_PETSC AUTO CACHE STRING "Build PETSc's solver type: AUTO (where found), ON or OFF")
endif()

list(APPEND CMAKE_MODULE_PATH ${CMAKE_CURRENT_SOURCE_DIR})
if(MFSOLVE_PETSC STREQUAL AUTO)
  find_package(PETSc 3.18)
elseif(MFSOLVE_PETSC)
  find_package(PETSc 3.18 REQUIRED)
endif()
if(NOT PETSc_FOUND)
  return()
endif()

add_library(mfsolve_petsc MODULE entries.c factor.c halves.c options.c queries.c ranks.c register.c
                                 singular.c solve.c)
# Our MPI's header comes first, so that PETSc's own header refuses it if it is another MPI's.
if(TARGET mfsolve::mpi)
  target_compile_definitions(mfsolve_petsc PRIVATE HAS_MFSOLVE_MPI)
  target_link_libraries(mfsolve_petsc PRIVATE mfsolve::mpi PETSc::PETSc m)
else()
  target_link_libraries(mfsolve_petsc PRIVATE mfsolve::mfsolve PETSc::PETSc m)
endif()
# nodelete: PETSc unloads its libraries, while OpenMP's threads still wait in the code they brought.
target_link_options(mfsolve_petsc PRIVATE
  LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map LINKER:-z,nodelete)
set_target_properties(mfsolve_petsc PROPERTIES INSTALL_RPATH $ORIGIN INSTALL_RPATH_USE_LINK_PATH ON)
install(TARGETS mfsolve_petsc LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR} COMPONENT petsc)

# .ci/clients builds and runs these. Here they only enter compile_commands.json, for the linter.
if(MFSOLVE_TESTS)
  add_subdirectory(../../test/clients/petsc clients EXCLUDE_FROM_ALL)
endif()
