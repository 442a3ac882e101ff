# The library with a simulated GPU in the CUDA module's place, and the command on top of that.
add_typed_objects(simulated_kernels simulated_objects LINK mfsolve_internal SOURCES
  simulator/kernels.c simulator/panels.c simulator/fused.c simulator/jobs.c simulator/sweeps.c
  simulator/values.c simulator/vectors.c simulator/waves.c)
add_library(mfsolve_simulated STATIC simulator/arrays.c simulator/device.c simulator/maps.c
                                     simulator/memory.c simulator/inverse.c simulator/queue.c
                                     ${simulated_objects} ${MFSOLVE_OBJECTS})
target_link_libraries(mfsolve_simulated PUBLIC mfsolve_internal)
add_executable(mfsolve-simulated)
target_link_libraries(mfsolve-simulated PRIVATE mfsolve_command mfsolve_simulated)

add_subdirectory(cli)
add_subdirectory(fuzz)

add_library(test_support STATIC
  support/any_type.c support/check.c support/draws.c support/either_memory.c support/fingerprint.c
  support/general.c support/matrix.c support/models.c support/null_basis.c support/random.c support/reference.c
  support/solver.c support/structures.c)
target_include_directories(test_support PUBLIC ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/include)
target_compile_definitions(test_support PUBLIC _GNU_SOURCE)
target_link_libraries(test_support PUBLIC LAPACKE::LAPACKE OpenMP::OpenMP_C Threads::Threads m)

# What gpu_arrays.h declares, for a real GPU. The simulator has its own.
add_library(cuda_arrays STATIC support/cuda_arrays.c)
target_include_directories(cuda_arrays PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(cuda_arrays PRIVATE ${CMAKE_DL_LIBS})

# Threads that spin while they wait, OpenBLAS's or OpenMP's, make the many small problems several
# times slower on a machine that has other work.
function(add_quiet_test name)
  add_test(NAME ${name} COMMAND ${ARGN})
  set_tests_properties(${name} PROPERTIES
    ENVIRONMENT "OPENBLAS_NUM_THREADS=1;OMP_WAIT_POLICY=passive" TIMEOUT 600)
endfunction()

# add_program(NAME TOPIC LIBRARY...) links test_TOPIC.c, which is compiled only once.
function(add_program name topic)
  if(NOT TARGET cases_${topic})
    add_library(cases_${topic} OBJECT test_${topic}.c)
    target_link_libraries(cases_${topic} PUBLIC test_support)
  endif()
  add_executable(${name})
  target_link_libraries(${name} PRIVATE cases_${topic} test_support ${ARGN})
  # So that the build folder can be carried to a machine with a GPU.
  set_target_properties(${name} PROPERTIES BUILD_RPATH_USE_ORIGIN ON)
endfunction()

# Tests that only a real GPU can run.
function(add_real_gpu_test topic)
  add_program(test_${topic} ${topic} cuda_arrays mfsolve)
  if(TARGET mfsolve_cuda)
    add_dependencies(test_${topic} mfsolve_cuda)
  endif()
  add_quiet_test(${topic}_gpu test_${topic} gpu)
  set_tests_properties(${topic}_gpu PROPERTIES LABELS gpu SKIP_RETURN_CODE 77)
endfunction()

# One body of tests for the simulated GPU and a real one.
function(add_gpu_tests topic)
  add_real_gpu_test(${topic})
  add_program(test_${topic}_simulated ${topic} mfsolve_simulated)
  add_quiet_test(${topic}_simulated test_${topic}_simulated gpu)
endfunction()

# And for the host as well.
function(add_device_tests topic)
  add_gpu_tests(${topic})
  add_quiet_test(${topic}_host test_${topic} cpu)
endfunction()

# The same tests on each of the host's kernels but the widest.
set(narrower_kernels "")
if(TARGET mfsolve_avx2_0)
  set(narrower_kernels portable avx2)
endif()
function(add_kernel_tests topic)
  foreach(kernels ${narrower_kernels})
    set(program test_${topic}_${kernels})
    add_program(${program} ${topic} mfsolve_simulated)
    target_sources(${program} PRIVATE ${PROJECT_SOURCE_DIR}/test/support/narrower_kernels.c)
    target_compile_definitions(${program} PRIVATE VARIANT=${kernels})
    target_link_options(${program} PRIVATE LINKER:--wrap=host_kernels_for
                                           LINKER:--wrap=host_front_kernels_for)
    add_quiet_test(${topic}_${kernels} ${program} cpu)
    set_tests_properties(${topic}_${kernels} PROPERTIES SKIP_RETURN_CODE 77)
  endforeach()
endfunction()

# The same tests with room for only a few fronts on each side.
function(add_crowded_tests topic)
  set(few gpu_memory=200K,host_memory=600K)
  add_quiet_test(${topic}_on_disk test_${topic} cpu,${few})
  add_quiet_test(${topic}_streamed_simulated test_${topic}_simulated gpu,${few})
  add_quiet_test(${topic}_streamed_gpu test_${topic} gpu,${few})
  set_tests_properties(${topic}_streamed_gpu PROPERTIES LABELS gpu SKIP_RETURN_CODE 77)
endfunction()

# The same tests on a real GPU that offers only the least shared memory. The library takes the module
# that lies beside it, so they load a copy of the library from that one's folder.
set(small_card_library ${CMAKE_CURRENT_BINARY_DIR}/small_card/libmfsolve.so)
if(TARGET mfsolve_cuda)
  add_custom_target(small_card ALL BYPRODUCTS ${small_card_library}
    COMMAND ${CMAKE_COMMAND} -E copy_if_different $<TARGET_FILE:mfsolve> ${small_card_library})
  add_dependencies(small_card mfsolve mfsolve_cuda_small_card)
endif()
function(add_small_card_test topic)
  if(TARGET small_card)
    add_quiet_test(${topic}_small_card_gpu test_${topic} gpu)
    set_tests_properties(${topic}_small_card_gpu PROPERTIES LABELS gpu SKIP_RETURN_CODE 77)
    set_property(TEST ${topic}_small_card_gpu APPEND PROPERTY
                 ENVIRONMENT LD_PRELOAD=${small_card_library})
  endif()
endfunction()

# A test that sees the library's insides, or that only the simulated GPU can run.
function(add_inside_test topic)
  add_program(test_${topic} ${topic} mfsolve_simulated)
  add_quiet_test(${topic} test_${topic} ${ARGN})
endfunction()

foreach(part layers kernels base ordering matrix analysis factor solve iterate queries accuracy
             unsymmetric batch saved memory faults api guest mpi)
  add_subdirectory(${part})
endforeach()
