# The library with a simulated GPU in the CUDA module's place, and the command on top of that.
add_typed_objects(simulated_kernels simulated_objects LINK mfsolve_internal SOURCES
  simulator/kernels.c simulator/panels.c simulator/passes.c simulator/sweeps.c simulator/values.c
  simulator/vectors.c simulator/waves.c)
add_library(mfsolve_simulated STATIC simulator/arrays.c simulator/device.c simulator/memory.c
                                     simulator/queue.c ${simulated_objects} ${MFSOLVE_OBJECTS})
target_link_libraries(mfsolve_simulated PUBLIC mfsolve_internal)
add_executable(mfsolve-simulated)
target_link_libraries(mfsolve-simulated PRIVATE mfsolve_command mfsolve_simulated)

add_subdirectory(cli)
add_subdirectory(fuzz)

add_library(test_support STATIC any_type.c check.c draws.c either_memory.c fingerprint.c matrix.c models.c
                                null_basis.c random.c reference.c solver.c structures.c)
target_include_directories(test_support PUBLIC ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/include)
target_compile_definitions(test_support PUBLIC _GNU_SOURCE)
target_link_libraries(test_support PUBLIC LAPACKE::LAPACKE OpenMP::OpenMP_C Threads::Threads m)

# What gpu_arrays.h declares, for a real GPU. The simulator has its own.
add_library(cuda_arrays STATIC cuda_arrays.c)
target_include_directories(cuda_arrays PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(cuda_arrays PRIVATE ${CMAKE_DL_LIBS})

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

# One body of tests for the simulated GPU and a real one.
function(add_gpu_tests topic)
  add_program(test_${topic} ${topic} cuda_arrays mfsolve)
  add_program(test_${topic}_simulated ${topic} mfsolve_simulated)
  if(TARGET mfsolve_cuda)
    add_dependencies(test_${topic} mfsolve_cuda)
  endif()
  add_test(NAME ${topic}_simulated COMMAND test_${topic}_simulated gpu)
  add_test(NAME ${topic}_gpu COMMAND test_${topic} gpu)
  set_tests_properties(${topic}_gpu PROPERTIES LABELS gpu SKIP_RETURN_CODE 77)
endfunction()

# And for the host as well.
function(add_device_tests topic)
  add_gpu_tests(${topic})
  add_test(NAME ${topic}_host COMMAND test_${topic} cpu)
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
    target_sources(${program} PRIVATE narrower_kernels.c)
    target_compile_definitions(${program} PRIVATE KERNELS=kernels_${kernels})
    target_link_options(${program} PRIVATE LINKER:--wrap=host_kernels_for)
    add_test(NAME ${topic}_${kernels} COMMAND ${program} cpu)
    set_tests_properties(${topic}_${kernels} PROPERTIES SKIP_RETURN_CODE 77)
  endforeach()
endfunction()

foreach(topic condition definite effort errors input large matching pairs pivoting process progress
              property rank refactor shapes singular sizes solve timeline tree types)
  add_device_tests(${topic})
endforeach()
foreach(topic on_gpu traffic)
  add_gpu_tests(${topic})
endforeach()
foreach(topic pivoting singular sizes solve types)
  add_kernel_tests(${topic})
endforeach()

add_subdirectory(embedding)
add_subdirectory(iterative)
add_subdirectory(mpi)
add_subdirectory(beyond)

add_program(test_analysis analysis mfsolve)
add_test(NAME analysis COMMAND test_analysis cpu)
add_program(test_ordering ordering mfsolve)
add_test(NAME ordering COMMAND test_ordering cpu)
# conda puts LLVM's OpenMP runtime in the place of gcc's.
file(GLOB llvm_folders /usr/lib/llvm-*/lib)
find_library(MFSOLVE_LLVM_OPENMP libomp.so.5 HINTS ${llvm_folders})
if(MFSOLVE_LLVM_OPENMP AND NOT MFSOLVE_SANITIZE)
  add_test(NAME on_llvm_openmp
           COMMAND ${CMAKE_COMMAND} -E env LD_PRELOAD=${MFSOLVE_LLVM_OPENMP}
                   $<TARGET_FILE:mfsolve_cli> --example cylinders:0.2 --ordering parallel)
endif()
# It takes some 21 GB, so it runs only by hand: test_huge cpu|gpu.
add_program(test_huge huge mfsolve)
foreach(topic allocations faults host_plan placement scheduling)
  add_program(test_${topic} ${topic} mfsolve_simulated)
  add_test(NAME ${topic} COMMAND test_${topic} gpu)
endforeach()
target_link_options(test_allocations PRIVATE LINKER:--wrap=malloc,--wrap=calloc
                                             LINKER:--wrap=posix_memalign,--wrap=pthread_create)
foreach(topic augmenting machine pool)
  add_program(test_${topic} ${topic} mfsolve_simulated)
  add_test(NAME ${topic} COMMAND test_${topic})
endforeach()
add_test(NAME exported_symbols
         COMMAND ${CMAKE_COMMAND} -DNM=${CMAKE_NM} -DLIBRARY=$<TARGET_FILE:mfsolve>
                 -P ${CMAKE_CURRENT_SOURCE_DIR}/exported_symbols.cmake)

# Threads that spin while they wait, OpenBLAS's or OpenMP's, make the many small problems several
# times slower on a machine that has other work.
get_directory_property(tests TESTS)
set_tests_properties(${tests} PROPERTIES
  ENVIRONMENT "OPENBLAS_NUM_THREADS=1;OMP_WAIT_POLICY=passive"
  TIMEOUT 600)
