# A user's project that finds an installed mfsolve.
cmake_minimum_required(VERSION 3.18)
project(found LANGUAGES C CXX)

find_package(mfsolve 99 QUIET)
if(mfsolve_FOUND)
  message(FATAL_ERROR "mfsolve ${mfsolve_VERSION} passes for version 99")
endif()
find_package(mfsolve 0.1 REQUIRED)

add_executable(from_c ${EXAMPLES}/small_system.c)
target_link_libraries(from_c PRIVATE mfsolve::mfsolve m)

add_executable(from_cxx ../hermitian.cpp)
target_link_libraries(from_cxx PRIVATE mfsolve::mfsolve)

find_package(mfsolve 0.1 REQUIRED OPTIONAL_COMPONENTS MPI)
if(mfsolve_MPI_FOUND)
  add_executable(across ../../../mpi/client.c)
  target_link_libraries(across PRIVATE mfsolve::mpi m)
endif()
