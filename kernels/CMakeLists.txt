# The host kernels are compiled once for each scalar type and instruction set;
# host/choose.c picks one at run time.
add_library(mfsolve_host OBJECT host/blas.c host/choose.c host/linkage.c host/subnormals.c
                                host/tiles.c)
target_link_libraries(mfsolve_host PRIVATE mfsolve_internal)
set(objects $<TARGET_OBJECTS:mfsolve_host>)
add_typed_objects(mfsolve_subspace objects LINK mfsolve_internal
  SOURCES host/lapack.c host/jacobi.c host/sparse/fused.c host/sparse/narrow.c
          host/sparse/sides.c host/subspace.c)

macro(add_variant name vector_bytes)
  add_typed_objects(mfsolve_${name} objects LINK mfsolve_internal
    SOURCES host/assemble.c host/update.c host/ldlt/table.c host/sparse/table.c
            host/ldlt/eliminate.c host/panel.c host/ldlt/pivots.c host/solve/substitute.c
            host/ldlt/small.c host/solve/fronts.c host/inverse.c
            host/sparse/diagonal.c host/sparse/scaling.c host/sparse/values.c host/sparse/vectors.c
    LDU_SOURCES host/ldu/eliminate.c host/ldu/pivots.c host/ldu/small.c host/ldu/table.c
    OPTIONS -DVARIANT=${name} -DVECTOR_BYTES=${vector_bytes} -ffp-contract=fast ${ARGN})
endmacro()

add_variant(portable 16)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  add_variant(avx2 32 -mavx2 -mfma -mtune=skylake)
  add_variant(avx512 64 -mavx512f -mavx512vl -mfma -mtune=skylake-avx512 -mprefer-vector-width=512)
endif()
set(MFSOLVE_HOST_KERNELS ${objects} PARENT_SCOPE)

if(MFSOLVE_CUDA)
  add_subdirectory(cuda)
endif()
