# Factors that outgrow the GPU, and the host.
add_gpu_tests(gpu_memory)
add_device_tests(host_memory)

# The tests of other topics again, with room for only a few fronts on each side.
foreach(topic parts pivoting rank schur types)
  set(few gpu_memory=200K,host_memory=600K)
  add_test(NAME ${topic}_on_disk COMMAND test_${topic} cpu,${few})
  add_test(NAME ${topic}_streamed_simulated COMMAND test_${topic}_simulated gpu,${few})
  add_test(NAME ${topic}_streamed_gpu COMMAND test_${topic} gpu,${few})
  set_tests_properties(${topic}_streamed_gpu PROPERTIES LABELS gpu SKIP_RETURN_CODE 77)
endforeach()

get_directory_property(tests TESTS)
set_tests_properties(${tests} PROPERTIES
  ENVIRONMENT "OPENBLAS_NUM_THREADS=1;OMP_WAIT_POLICY=passive"
  TIMEOUT 600)
