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
add_subdirectory(lib)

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
