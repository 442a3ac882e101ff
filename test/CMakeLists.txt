# The library with a simulated GPU in the CUDA module's place, and the command on top of that.
add_library(mfsolve_simulated STATIC simulator/device.c simulator/fronts.c ${MFSOLVE_OBJECTS})
target_link_libraries(mfsolve_simulated PUBLIC mfsolve_internal)
add_executable(mfsolve-simulated)
target_link_libraries(mfsolve-simulated PRIVATE mfsolve_command mfsolve_simulated)

add_subdirectory(cli)

add_library(test_support STATIC check.c random.c matrix.c models.c solver.c)
target_include_directories(test_support PUBLIC ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/include)
target_compile_definitions(test_support PUBLIC _GNU_SOURCE)
target_link_libraries(test_support PUBLIC OpenMP::OpenMP_C Threads::Threads m)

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

# One body of tests for the host, the simulated GPU and a real GPU. A further argument names the
# one case that the simulator runs, where the others would be too slow on it.
function(add_device_tests topic)
  add_program(test_${topic} ${topic} mfsolve)
  add_program(test_${topic}_simulated ${topic} mfsolve_simulated)
  if(TARGET mfsolve_cuda)
    add_dependencies(test_${topic} mfsolve_cuda)
  endif()
  add_test(NAME ${topic}_host COMMAND test_${topic} cpu)
  add_test(NAME ${topic}_simulated COMMAND test_${topic}_simulated gpu ${ARGN})
  add_test(NAME ${topic}_gpu COMMAND test_${topic} gpu)
  set_tests_properties(${topic}_gpu PROPERTIES LABELS gpu SKIP_RETURN_CODE 77)
endfunction()

add_device_tests(large thousands_of_fronts)

find_path(LAPACKE_INCLUDE_DIR lapacke.h PATH_SUFFIXES lapacke openblas)
find_library(LAPACKE_LIBRARY lapacke)
if(LAPACKE_INCLUDE_DIR AND LAPACKE_LIBRARY)
  target_sources(test_support PRIVATE reference.c)
  target_include_directories(test_support SYSTEM PRIVATE ${LAPACKE_INCLUDE_DIR})
  target_link_libraries(test_support PRIVATE ${LAPACKE_LIBRARY})
  foreach(topic shapes sizes pivoting)
    add_device_tests(${topic})
  endforeach()
else()
  message(STATUS "LAPACKE not found: the tests against dense LAPACK are left out")
endif()

# The dense references are small, and OpenBLAS's own threads would only fight ours for the cores.
get_directory_property(tests TESTS)
set_tests_properties(${tests} PROPERTIES ENVIRONMENT OPENBLAS_NUM_THREADS=1 TIMEOUT 600)
