# What can be tested in the build folder. The scripts named `check` test what is installed.
set(environment OPENBLAS_NUM_THREADS=1 OMP_WAIT_POLICY=passive)
if(TARGET mfsolve::fortran)
  add_executable(test_fortran fortran/test_calls.f90)
  target_link_libraries(test_fortran PRIVATE mfsolve::fortran)
  add_test(NAME fortran_calls COMMAND test_fortran)
  set_tests_properties(fortran_calls PROPERTIES ENVIRONMENT "${environment}" TIMEOUT 60)
endif()

# standins/check builds these. Here they only enter compile_commands.json, for the linter.
if(TARGET mfsolve_mumps)
  add_library(standin_clients OBJECT EXCLUDE_FROM_ALL standins/mumps_program.c standins/perturb.c)
  target_compile_definitions(standin_clients PRIVATE _GNU_SOURCE)
  target_include_directories(standin_clients SYSTEM PRIVATE ${MFSOLVE_MUMPS_HEADERS})
endif()

find_package(Python3 3.8 COMPONENTS Interpreter)
if(Python3_Interpreter_FOUND)
  add_test(NAME fortran_declarations
           COMMAND Python3::Interpreter -B -m unittest fortran/test_declarations.py
           WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
endif()
