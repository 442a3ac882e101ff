foreach(topic krylov endings old_factors mixed)
  add_device_tests(${topic})
endforeach()

get_directory_property(tests TESTS)
set_tests_properties(${tests} PROPERTIES
  ENVIRONMENT "OPENBLAS_NUM_THREADS=1;OMP_WAIT_POLICY=passive"
  TIMEOUT 600)
