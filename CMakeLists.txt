cmake_minimum_required(VERSION 3.18)
project(mfsolve VERSION 0.1.0 LANGUAGES C
        DESCRIPTION "Sparse direct solver for square systems")

string(COMPARE EQUAL "${CMAKE_SOURCE_DIR}" "${PROJECT_SOURCE_DIR}" top_level)

set(MFSOLVE_CUDA AUTO CACHE STRING
    "Build the CUDA module: AUTO (where nvcc is found), NATIVE (for the GPUs here), ON or OFF")
option(MFSOLVE_BINDINGS "Build the bindings whose dependencies are found" ${top_level})
option(MFSOLVE_EXAMPLES "Build the examples" ${top_level})
option(MFSOLVE_TESTS "Build the tests" ${top_level})
option(MFSOLVE_WERROR "Make the compiler's warnings errors" OFF)
option(MFSOLVE_SANITIZE "Build with the address and undefined-behaviour sanitizers" OFF)

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  if(top_level)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
  else()
    # The build type is the parent's to choose, but nobody wants these kernels unoptimized.
    string(PREPEND CMAKE_C_FLAGS "${CMAKE_C_FLAGS_RELEASE} ")
  endif()
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
if(top_level)
  set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
endif()
if(NOT DEFINED CMAKE_INSTALL_LIBDIR)
  set(CMAKE_INSTALL_LIBDIR lib)
endif()
include(GNUInstallDirs)
set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME mfsolve_runtime)
# In front, since a parent may have a FindMETIS of its own, with other targets.
list(PREPEND CMAKE_MODULE_PATH ${PROJECT_SOURCE_DIR}/cmake)

set(c_flags -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wno-sign-conversion
            -Wno-missing-field-initializers -Wstrict-prototypes)
if(CMAKE_C_COMPILER_ID MATCHES Clang)
  list(APPEND c_flags -Wno-pass-failed) # a loop that it does not vectorize is no fault
endif()
set(gfortran_flags -std=f2018 -Wall -Wextra -Wimplicit-interface)
if(MFSOLVE_WERROR)
  list(APPEND c_flags -Werror)
  list(APPEND gfortran_flags -Werror)
endif()
if(MFSOLVE_SANITIZE)
  set(sanitizers -fsanitize=address,undefined -fno-sanitize-recover=all)
  list(APPEND c_flags ${sanitizers} -O2 -fno-omit-frame-pointer)
  if(NOT CMAKE_BUILD_TYPE MATCHES Deb)
    list(APPEND c_flags -g1) # the reports need only lines, and variables add half to the build
  endif()
  list(APPEND gfortran_flags ${sanitizers} -fcheck=bounds,pointer)
  add_link_options(${sanitizers})
endif()
add_compile_options("$<$<COMPILE_LANGUAGE:C>:${c_flags}>"
                    "$<$<COMPILE_LANG_AND_ID:Fortran,GNU>:${gfortran_flags}>")

find_package(OpenMP REQUIRED COMPONENTS C)
find_package(Threads REQUIRED)
find_package(BLAS REQUIRED)
find_package(LAPACKE REQUIRED)
find_package(METIS REQUIRED)
find_package(AMD REQUIRED)
find_package(ZLIB REQUIRED)

# What every part of the library is compiled and linked with.
add_library(mfsolve_internal INTERFACE)
target_include_directories(mfsolve_internal INTERFACE . include)
target_compile_definitions(mfsolve_internal INTERFACE _GNU_SOURCE)
target_compile_options(mfsolve_internal INTERFACE -fno-semantic-interposition -fno-math-errno)
target_link_libraries(mfsolve_internal INTERFACE OpenMP::OpenMP_C Threads::Threads BLAS::BLAS
                                                 LAPACKE::LAPACKE METIS::METIS AMD::AMD ZLIB::ZLIB
                                                 ${CMAKE_DL_LIBS} m)

include(cmake/TypedObjects.cmake)
add_subdirectory(kernels)
add_subdirectory(ordering)
add_subdirectory(lib)

add_library(mfsolve SHARED lib/device/module.c ${MFSOLVE_OBJECTS})
add_library(mfsolve::mfsolve ALIAS mfsolve)
target_include_directories(mfsolve PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_link_libraries(mfsolve PRIVATE mfsolve_internal)
target_link_options(mfsolve PRIVATE LINKER:--version-script=${PROJECT_SOURCE_DIR}/lib/api/exports.map)
set_target_properties(mfsolve PROPERTIES SOVERSION 0 INSTALL_RPATH_USE_LINK_PATH ON)
# A wheel cannot hold links, so there the file has the name that programs ask for.
if(NOT MFSOLVE_WHEEL)
  set_target_properties(mfsolve PROPERTIES VERSION ${PROJECT_VERSION})
endif()

# The library looks for its CUDA module beside itself and by one name, whatever a parent has set.
if(TARGET mfsolve_cuda AND NOT top_level)
  set_target_properties(mfsolve_cuda PROPERTIES
    LIBRARY_OUTPUT_DIRECTORY $<TARGET_FILE_DIR:mfsolve> DEBUG_POSTFIX "")
  add_dependencies(mfsolve mfsolve_cuda)
endif()

# The command has one function in C++, which must not make that the language of linking.
enable_language(CXX)
set(CMAKE_CXX_LINKER_PREFERENCE_PROPAGATES OFF)
add_subdirectory(tools)
include(cmake/Install.cmake)
add_subdirectory(lib/mpi)
if(TARGET mfsolve_mpi)
  add_subdirectory(tools/mpi)
endif()

# Here, since the examples and the tests use the language too.
if(MFSOLVE_BINDINGS AND NOT CMAKE_Fortran_COMPILER_LOADED)
  include(CheckLanguage)
  check_language(Fortran)
  if(CMAKE_Fortran_COMPILER)
    enable_language(Fortran)
  endif()
endif()

if(MFSOLVE_TESTS)
  enable_testing()
endif()
add_subdirectory(bindings)
if(MFSOLVE_TESTS)
  add_subdirectory(test)
  add_subdirectory(test/clients)
endif()
if(MFSOLVE_EXAMPLES)
  add_subdirectory(examples)
endif()
if(top_level)
  include(cmake/Package.cmake)
endif()
