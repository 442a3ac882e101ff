# Each example checks its own answer, and so is a test too.
foreach(name small_system cantilever)
  add_executable(${name} ${name}.c)
  target_link_libraries(${name} PRIVATE mfsolve m)
  if(MFSOLVE_TESTS)
    add_test(NAME example_${name} COMMAND ${name})
    set_tests_properties(example_${name} PROPERTIES
      ENVIRONMENT "OPENBLAS_NUM_THREADS=1;OMP_WAIT_POLICY=passive"
      TIMEOUT 600)
  endif()
endforeach()
