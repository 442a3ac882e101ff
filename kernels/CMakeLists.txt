# The host kernels are compiled once for each instruction set; host/choose.c picks one at run time.
add_library(mfsolve_host OBJECT host/blas.c host/choose.c host/subnormals.c host/subspace.c
                                host/tiles.c)
target_link_libraries(mfsolve_host PRIVATE mfsolve_internal)
set(objects $<TARGET_OBJECTS:mfsolve_host>)

function(add_variant name vector_bytes)
  add_library(mfsolve_${name} OBJECT
    host/table.c host/assemble.c host/eliminate.c host/pivots.c host/panel.c host/update.c
    host/substitute.c host/values.c host/vectors.c)
  target_compile_definitions(mfsolve_${name} PRIVATE VARIANT=${name} VECTOR_BYTES=${vector_bytes})
  target_compile_options(mfsolve_${name} PRIVATE -ffp-contract=fast ${ARGN})
  target_link_libraries(mfsolve_${name} PRIVATE mfsolve_internal)
  set(objects ${objects} $<TARGET_OBJECTS:mfsolve_${name}> PARENT_SCOPE)
endfunction()

add_variant(portable 16)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  add_variant(avx2 32 -mavx2 -mfma -mtune=skylake)
  add_variant(avx512 64 -mavx512f -mavx512vl -mfma -mtune=skylake-avx512 -mprefer-vector-width=512)
endif()
set(MFSOLVE_HOST_KERNELS ${objects} PARENT_SCOPE)

if(MFSOLVE_CUDA)
  add_subdirectory(cuda)
endif()
