# The CUDA code is a module of its own, which the library loads from its folder on first need.
include(GpuArchitectures)

# The user's choice is kept apart from CMAKE_CUDA_ARCHITECTURES, which CMake sets to the oldest.
set(MFSOLVE_CUDA_ARCHITECTURES "${CMAKE_CUDA_ARCHITECTURES}" CACHE STRING
    "The GPUs to compile for; empty leaves them to MFSOLVE_CUDA")
if(NOT MFSOLVE_CUDA_ARCHITECTURES)
  set_property(CACHE MFSOLVE_CUDA_ARCHITECTURES PROPERTY VALUE "$ENV{CUDAARCHS}")
endif()
set(architectures ${MFSOLVE_CUDA_ARCHITECTURES})

set(for_all "-DMFSOLVE_CUDA=AUTO builds for all GPUs")
set(present "")
if(MFSOLVE_CUDA STREQUAL NATIVE AND NOT architectures)
  find_present_gpus(present)
  if(NOT present)
    message(STATUS "This machine has no NVIDIA GPU: building without CUDA (${for_all})")
    return()
  endif()
endif()

string(REGEX MATCH "^(AUTO|NATIVE)$" optional "${MFSOLVE_CUDA}")
if(optional)
  include(CheckLanguage)
  if(NOT CMAKE_CUDA_COMPILER AND NOT DEFINED ENV{CUDACXX})
    find_program(MFSOLVE_NVCC nvcc PATHS /usr/local/cuda/bin)
    if(MFSOLVE_NVCC)
      set(ENV{CUDACXX} ${MFSOLVE_NVCC})
    endif()
  endif()
  check_language(CUDA)
  if(NOT CMAKE_CUDA_COMPILER)
    message(STATUS "No working nvcc: building without the GPU")
    return()
  endif()
  if(NOT CMAKE_CUDA_HOST_COMPILER)
    unset(CMAKE_CUDA_HOST_COMPILER CACHE)
  endif()
endif()

enable_language(CUDA)
if(CMAKE_CUDA_COMPILER_VERSION VERSION_LESS 11.8)
  if(NOT optional)
    message(FATAL_ERROR "MFSOLVE_CUDA needs CUDA 11.8 or later")
  endif()
  message(STATUS "No CUDA 11.8 or later: building without the GPU")
  return()
endif()

execute_process(COMMAND ${CMAKE_CUDA_COMPILER} --list-gpu-code OUTPUT_VARIABLE known)
string(REGEX MATCHALL "[0-9]+" known "${known}")
if(present)
  architectures_for_gpus(architectures "${present}" "${known}")
  if(NOT architectures)
    message(STATUS "This machine's GPUs are too old: building without CUDA (${for_all})")
    return()
  endif()
  message(STATUS "Building for this machine's GPUs alone: ${architectures} (${for_all})")
else()
  if(NOT architectures)
    architectures_for_all(architectures "${known}")
  endif()
  message(STATUS "Building for these GPUs: ${architectures}")
endif()

add_library(mfsolve_cuda_code INTERFACE)
target_include_directories(mfsolve_cuda_code INTERFACE ${PROJECT_SOURCE_DIR})
set(flags -Wno-deprecated-gpu-targets -Xcompiler=-Wall,-Wextra,-Wshadow -Xfatbin=-compress-all
          $<$<CONFIG:RelWithDebInfo>:-lineinfo>)
# nvcc reads <cmath> three times a unit, and half of that is C++17's Bessel functions and the like.
list(APPEND flags -D_GLIBCXX_BITS_SPECFUN_H)
if(MFSOLVE_WERROR)
  list(APPEND flags -Werror=all-warnings -Xcompiler=-Werror)
endif()
target_compile_options(mfsolve_cuda_code INTERFACE "$<$<COMPILE_LANGUAGE:CUDA>:${flags}>")
set(CMAKE_CUDA_STANDARD 17)
# nvcc's -O is for the host code, which only starts kernels.
string(REPLACE -O3 -O1 CMAKE_CUDA_FLAGS_RELEASE "${CMAKE_CUDA_FLAGS_RELEASE}")
set(CMAKE_CUDA_ARCHITECTURES "${architectures}")
set(CMAKE_CUDA_RUNTIME_LIBRARY Static)

add_typed_objects(mfsolve_cuda cuda_objects LINK mfsolve_cuda_code
  SOURCES table.c units/sparse.cu)
# The Hermitian types share these units with the complex symmetric ones.
foreach(type RANGE 3)
  target_sources(mfsolve_cuda_${type} PRIVATE units/fronts.cu units/ldu.cu units/solve.cu)
endforeach()
add_library(mfsolve_cuda_device OBJECT device.cu maps.cu vendor.cu)
set_source_files_properties(maps.cu PROPERTIES COMPILE_DEFINITIONS SCALAR_TYPE=0)
list(GET CMAKE_CUDA_IMPLICIT_LINK_DIRECTORIES 0 libraries)
string(REGEX REPLACE "/stubs$" "" libraries ${libraries})
set_source_files_properties(vendor.cu PROPERTIES
                            COMPILE_DEFINITIONS TOOLKIT_LIBRARIES="${libraries}")
target_link_libraries(mfsolve_cuda_device PRIVATE mfsolve_cuda_code)
list(APPEND cuda_objects $<TARGET_OBJECTS:mfsolve_cuda_device>)

# add_cuda_module(TARGET FOLDER) links the module into that folder.
function(add_cuda_module target folder)
  add_library(${target} MODULE ${cuda_objects})
  target_link_libraries(${target} PRIVATE ${CMAKE_DL_LIBS})
  target_link_options(${target} PRIVATE
                      LINKER:--version-script=${PROJECT_SOURCE_DIR}/lib/api/exports.map)
  set_target_properties(${target} PROPERTIES OUTPUT_NAME mfsolve_cuda
                        LIBRARY_OUTPUT_DIRECTORY ${folder})
endfunction()

add_cuda_module(mfsolve_cuda ${PROJECT_BINARY_DIR})
if(MFSOLVE_TESTS)
  # Here, since only this folder has the language.
  add_cuda_module(mfsolve_cuda_small_card ${PROJECT_BINARY_DIR}/test/small_card)
  target_sources(mfsolve_cuda_small_card PRIVATE ${PROJECT_SOURCE_DIR}/test/support/small_card.cu)
  target_link_options(mfsolve_cuda_small_card PRIVATE
                      LINKER:--wrap=cudaDeviceGetAttribute,--wrap=cudaLaunchKernelExC)
endif()

install(TARGETS mfsolve_cuda LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR})
