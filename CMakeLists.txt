cmake_minimum_required(VERSION 3.18)
project(mfsolve VERSION 0.1.0 LANGUAGES C)

set(MFSOLVE_CUDA AUTO CACHE STRING "Build the CUDA module: AUTO (where nvcc is found), ON or OFF")
option(MFSOLVE_WERROR "Make the compiler's warnings errors" OFF)
option(MFSOLVE_SANITIZE "Build with the address and undefined-behaviour sanitizers" OFF)

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
if(NOT DEFINED CMAKE_INSTALL_LIBDIR)
  set(CMAKE_INSTALL_LIBDIR lib)
endif()
include(GNUInstallDirs)
list(APPEND CMAKE_MODULE_PATH ${PROJECT_SOURCE_DIR}/cmake)

set(c_flags -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wno-sign-conversion
            -Wno-missing-field-initializers -Wstrict-prototypes)
if(CMAKE_C_COMPILER_ID MATCHES Clang)
  list(APPEND c_flags -Wno-pass-failed) # a loop that it does not vectorize is no fault
endif()
if(MFSOLVE_WERROR)
  list(APPEND c_flags -Werror)
endif()
if(MFSOLVE_SANITIZE)
  set(sanitizers -fsanitize=address,undefined -fno-sanitize-recover=all)
  list(APPEND c_flags ${sanitizers} -O2 -g -fno-omit-frame-pointer)
  add_link_options(${sanitizers})
endif()
add_compile_options("$<$<COMPILE_LANGUAGE:C>:${c_flags}>")

find_package(OpenMP REQUIRED COMPONENTS C)
find_package(Threads REQUIRED)
find_package(BLAS REQUIRED)
find_package(LAPACKE REQUIRED)
find_package(METIS REQUIRED)

# What every part of the library is compiled and linked with.
add_library(mfsolve_internal INTERFACE)
target_include_directories(mfsolve_internal INTERFACE . include)
target_compile_definitions(mfsolve_internal INTERFACE _GNU_SOURCE)
target_compile_options(mfsolve_internal INTERFACE -fno-semantic-interposition -fno-math-errno)
target_link_libraries(mfsolve_internal INTERFACE OpenMP::OpenMP_C Threads::Threads BLAS::BLAS
                                                 LAPACKE::LAPACKE METIS::METIS m)

include(cmake/TypedObjects.cmake)
add_subdirectory(kernels)

# All of the library but its way to the GPU, which the tests replace.
add_library(mfsolve_core OBJECT
  ordering/dissection/arrays.c ordering/dissection/coarsen.c ordering/dissection/contract.c
  ordering/dissection/dissect.c ordering/dissection/leaves.c ordering/dissection/refine.c
  ordering/dissection/separate.c ordering/dissection/subgraph.c ordering/matching/match.c
  ordering/matching/search.c ordering/metis.c ordering/twins.c lib/analyze.c lib/api.c
  lib/api_analyze.c lib/api_factor.c lib/api_ordering.c lib/api_schur.c
  lib/api_solve.c lib/api_tree.c
  lib/blame_elements.c lib/elimination_tree.c lib/equilibrate.c lib/factor.c lib/factor_gpu.c
  lib/factor_host.c lib/factors.c lib/forecast.c lib/front_memory.c lib/fronts.c lib/gpu_factors.c
  lib/gpu_link.c lib/gpu_matrix.c lib/gpu_staging.c lib/gpu_timing.c lib/hand_over.c
  lib/import_elements.c lib/import_pattern.c lib/import_values.c lib/join_pairs.c lib/machine.c
  lib/memory.c lib/merge_twins.c lib/options.c lib/placement.c lib/pool.c lib/progress.c
  lib/reordering.c lib/runtime.c lib/scalar_types.c lib/schedule.c lib/shares.c lib/sparse.c
  lib/spelling.c lib/spread.c lib/statistics.c lib/substitute_gpu.c lib/substitution.c
  lib/supernodes.c lib/take_values.c lib/timeline.c lib/walk.c lib/waves.c)
target_compile_definitions(mfsolve_core PRIVATE MFSOLVE_VERSION="${PROJECT_VERSION}")
target_link_libraries(mfsolve_core PRIVATE mfsolve_internal)
set(MFSOLVE_OBJECTS $<TARGET_OBJECTS:mfsolve_core> ${MFSOLVE_HOST_KERNELS})
add_typed_objects(mfsolve_numerics MFSOLVE_OBJECTS LINK mfsolve_internal SOURCES
  lib/typed/table.c lib/typed/solve.c lib/typed/substitute.c lib/typed/refine.c lib/typed/gmres.c
  lib/typed/scaled.c lib/typed/rank.c lib/typed/null_pivots.c lib/typed/null_space.c
  lib/typed/schur.c lib/typed/inverse.c)

add_library(mfsolve SHARED lib/gpu_module.c ${MFSOLVE_OBJECTS})
target_include_directories(mfsolve PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_link_libraries(mfsolve PRIVATE mfsolve_internal ${CMAKE_DL_LIBS})
target_link_options(mfsolve PRIVATE LINKER:--version-script=${PROJECT_SOURCE_DIR}/lib/exports.map)
set_target_properties(mfsolve PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION 0
                                         INSTALL_RPATH_USE_LINK_PATH ON)
install(TARGETS mfsolve LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR})
install(FILES include/mfsolve.h DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})

add_subdirectory(tools)

option(MFSOLVE_TESTS "Build the tests" ON)
if(MFSOLVE_TESTS)
  enable_testing()
  add_subdirectory(test)
endif()
add_subdirectory(examples)
