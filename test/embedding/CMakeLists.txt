# What a finite element code embeds the solver for.
foreach(topic elements given_ordering parts schur sharing)
  add_device_tests(${topic})
endforeach()

add_program(test_held_memory held_memory mfsolve_simulated)
target_link_options(test_held_memory PRIVATE LINKER:--wrap=posix_memalign,--wrap=free)
add_test(NAME held_memory COMMAND test_held_memory gpu)

get_directory_property(tests TESTS)
set_tests_properties(${tests} PROPERTIES
  ENVIRONMENT "OPENBLAS_NUM_THREADS=1;OMP_WAIT_POLICY=passive"
  TIMEOUT 600)
