# A user's project, in Fortran alone, that finds an installed mfsolve.
cmake_minimum_required(VERSION 3.18)
project(found LANGUAGES Fortran)

find_package(mfsolve 0.1 REQUIRED COMPONENTS Fortran)
add_executable(springs ${EXAMPLES}/springs.f90)
target_link_libraries(springs PRIVATE mfsolve::fortran)
