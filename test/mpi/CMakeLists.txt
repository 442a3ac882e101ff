if(NOT TARGET mfsolve_mpi)
  return()
endif()
find_package(MPI REQUIRED QUIET COMPONENTS C)

# On the simulated GPU.
add_library(mpi_support OBJECT spread.c)
target_link_libraries(mpi_support PUBLIC test_support MPI::MPI_C)
get_target_property(mpi_objects mfsolve_mpi MPI_OBJECTS)
foreach(topic answers codes failures memory own_rows values verdicts)
  add_executable(test_mpi_${topic} test_${topic}.c ${mpi_objects})
  target_link_libraries(test_mpi_${topic} PRIVATE mpi_support test_support mfsolve_simulated)
endforeach()
target_link_libraries(test_mpi_verdicts PRIVATE accuracy_systems)
target_link_options(test_mpi_failures PRIVATE LINKER:--wrap=posix_memalign)
target_link_options(test_mpi_memory PRIVATE LINKER:--wrap=available_memory)

# On the shared library, as a user has it.
add_executable(mpi_client client.c)
target_link_libraries(mpi_client PRIVATE mfsolve::mpi m)

# Open MPI must be told that it may run as root, and more processes than there are cores. It also
# keeps memory to the end.
set(environment OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_pml=ob1
    OMPI_MCA_btl=self,vader OMPI_MCA_rmaps_base_oversubscribe=1 OMPI_MCA_mpi_yield_when_idle=1
    OMPI_MCA_hwloc_base_binding_policy=none ASAN_OPTIONS=detect_leaks=0
    OPENBLAS_NUM_THREADS=1 OMP_WAIT_POLICY=passive)
function(add_mpi_test name processes target)
  add_test(NAME mpi_${name}_${processes}
           COMMAND ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} ${processes}
                   $<TARGET_FILE:${target}> ${ARGN})
  set_tests_properties(mpi_${name}_${processes} PROPERTIES ENVIRONMENT "${environment}" LABELS mpi
                                                           PROCESSORS 2 TIMEOUT 300)
endfunction()
add_mpi_test(answers 2 test_mpi_answers)
add_mpi_test(answers 5 test_mpi_answers)
add_mpi_test(codes 2 test_mpi_codes)
add_mpi_test(memory 3 test_mpi_memory)
add_mpi_test(failures 3 test_mpi_failures)
add_mpi_test(own_rows 3 test_mpi_own_rows)
add_mpi_test(values 4 test_mpi_values)
add_mpi_test(verdicts 3 test_mpi_verdicts)

# add_served_test(PROCESSES TEST CASE...) runs those cases of a plain solver's test across processes.
function(add_served_test processes test)
  get_filename_component(name ${test} NAME)
  add_executable(${name}_served ../${test}.c served.c ${mpi_objects})
  target_link_libraries(${name}_served PRIVATE test_support mfsolve_simulated MPI::MPI_C)
  target_link_options(${name}_served PRIVATE LINKER:--wrap=main,--wrap=mf_create)
  add_mpi_test(${name} ${processes} ${name}_served cpu ${ARGN})
endfunction()
add_served_test(3 unsymmetric/test_lu random_matrices delays_rows_and_columns large_fronts
                bounds_growth)
add_served_test(2 unsymmetric/test_lu_features structure_follows_the_values hermitian_transposes
                parts_make_a_solve elements old_factors mixed_precision iterations
                condition_estimate refusals)
add_served_test(3 unsymmetric/test_lu_rank dependent_rows rounded_generator empty_rows_and_columns
                singular_blocks_share_a_vector poor_units_are_not_singular)
set(gpus gpu,gpu_products=cublas)
add_mpi_test(lu_on_gpus 3 test_lu_served ${gpus} delays_rows_and_columns large_fronts)
add_mpi_test(lu_features_on_gpus 2 test_lu_features_served ${gpus} hermitian_transposes
             parts_make_a_solve mixed_precision)
add_mpi_test(lu_rank_on_gpus 2 test_lu_rank_served ${gpus} dependent_rows rounded_generator)
add_served_test(2 iterate/test_endings running_out_of_iterations cg_on_an_indefinite_matrix
                breakdowns singular_systems one_bad_column_spoils_no_other
                a_long_iteration_can_be_cancelled)
add_served_test(2 iterate/test_krylov each_type each_shape indefinite_systems cg_is_the_textbooks
                columns_guesses_and_memories an_empty_matrix)
add_served_test(2 iterate/test_mixed each_type columns_of_any_size_in_each_placement
                the_inertia_is_never_that_of_the_rounding singular_matrices_get_their_rank
                the_precision_follows_the_option_and_the_values)
add_served_test(2 iterate/test_old_factors stiffness_that_changes_by_a_hundredth
                a_direct_solve_renews_factors_that_do_not_serve to_and_from_a_singular_matrix
                an_iteration_renews_singular_factors refused_values_lose_no_factors without_factors)

add_mpi_test(client 3 mpi_client)
add_mpi_test(command 1 mfsolve_mpi_cli --example cylinders:0.15 --device cpu)

add_test(NAME mpi_exported_symbols
         COMMAND ${CMAKE_COMMAND} -DNM=${CMAKE_NM} -DLIBRARY=$<TARGET_FILE:mfsolve_mpi>
                 -DMORE=${CMAKE_CURRENT_SOURCE_DIR}/exported_symbols.txt
                 -P ${PROJECT_SOURCE_DIR}/test/api/exported_symbols.cmake)
add_test(NAME mpi_is_not_in_the_plain_library
         COMMAND ${CMAKE_OBJDUMP} --private-headers --dynamic-syms $<TARGET_FILE:mfsolve>)
set_tests_properties(mpi_is_not_in_the_plain_library PROPERTIES FAIL_REGULAR_EXPRESSION "MPI_|libmpi")
