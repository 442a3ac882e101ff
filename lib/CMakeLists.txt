# All of the library but its way to the GPU, which the tests replace.
set(ordering
  dissection/arrays.c dissection/coarsen.c dissection/contract.c dissection/dissect.c
  dissection/leaves.c dissection/refine.c dissection/separate.c dissection/subgraph.c
  matching/match.c matching/search.c metis.c twins.c)
list(TRANSFORM ordering PREPEND ${PROJECT_SOURCE_DIR}/ordering/)
add_library(mfsolve_core OBJECT ${ordering}
  analyze.c api.c api_analyze.c api_factor.c api_findings.c api_ordering.c api_schur.c api_solve.c
  api_tree.c blame_elements.c blocks.c disk.c elimination_tree.c equilibrate.c factor.c
  factor_again.c factor_gpu.c factor_host.c factor_streamed.c factor_values.c factors.c forecast.c
  front_memory.c fronts.c gpu_factors.c gpu_link.c gpu_matrix.c gpu_staging.c gpu_timing.c
  hand_over.c import_elements.c import_pattern.c import_values.c join_pairs.c machine.c memory.c
  merge_twins.c options.c pieces.c placement.c pool.c progress.c reordering.c room_on_gpu.c
  room_on_host.c runtime.c scalar_types.c schedule.c scratch.c shares.c side_gpu.c side_host.c
  sparse.c spelling.c spread.c statistics.c substitute_gpu.c substitution.c supernodes.c
  take_values.c timeline.c walk.c waves.c
  krylov/bicgstab.c krylov/cg.c krylov/gmres.c krylov/history.c krylov/iteration.c
  krylov/recurrence.c krylov/refinement.c krylov/solve.c krylov/space.c)
target_compile_definitions(mfsolve_core PRIVATE MFSOLVE_VERSION="${PROJECT_VERSION}")
target_link_libraries(mfsolve_core PRIVATE mfsolve_internal)

set(objects $<TARGET_OBJECTS:mfsolve_core> ${MFSOLVE_HOST_KERNELS})
add_typed_objects(mfsolve_numerics objects LINK mfsolve_internal SOURCES
  typed/table.c typed/solve.c typed/substitute.c typed/refine.c typed/scaled.c
  typed/rank.c typed/null_pivots.c typed/null_space.c typed/schur.c typed/inverse.c)
set(MFSOLVE_OBJECTS ${objects} PARENT_SCOPE)
