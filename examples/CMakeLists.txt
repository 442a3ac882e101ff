# Each example checks its own answer, and so is a test too.
function(add_example source)
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE ${ARGN})
  if(MFSOLVE_TESTS)
    add_test(NAME example_${name} COMMAND ${name})
    set_tests_properties(example_${name} PROPERTIES
      ENVIRONMENT "OPENBLAS_NUM_THREADS=1;OMP_WAIT_POLICY=passive"
      TIMEOUT 600)
  endif()
endfunction()

add_example(small_system.c mfsolve::mfsolve m)
add_example(cantilever.c mfsolve::mfsolve m)
if(TARGET mfsolve::fortran)
  add_example(springs.f90 mfsolve::fortran)
endif()
