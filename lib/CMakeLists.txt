# Each folder is a layer, which may use only those before it here. .ci/layers checks that.
set(objects $<TARGET_OBJECTS:mfsolve_ordering> ${MFSOLVE_HOST_KERNELS})

# add_layer(FOLDER SOURCES file... [TYPED file...]) compiles the second files once for each scalar
# type.
function(add_layer folder)
  cmake_parse_arguments(PARSE_ARGV 1 given "" "" "SOURCES;TYPED")
  list(TRANSFORM given_SOURCES PREPEND ${folder}/)
  list(TRANSFORM given_TYPED PREPEND ${folder}/)
  add_library(layer_${folder} OBJECT ${given_SOURCES})
  target_link_libraries(layer_${folder} PRIVATE mfsolve_internal)
  list(APPEND objects $<TARGET_OBJECTS:layer_${folder}>)
  if(given_TYPED)
    add_typed_objects(layer_${folder} objects LINK mfsolve_internal SOURCES ${given_TYPED})
  endif()
  set(objects ${objects} PARENT_SCOPE)
endfunction()

add_layer(base
  SOURCES checked_file.c copies.c guest.c machine.c memory.c pool.c progress.c ranges.c runtime.c
          sort.c spelling.c spread.c team.c temporary_files.c timeline.c)
# module.c, the way to the CUDA module, is left out: the tests replace it.
add_layer(device
  SOURCES link.c timing.c transfer.c)
add_layer(matrix
  SOURCES element_errors.c forms.c import_elements.c import_pattern.c on_gpu.c on_host.c scaling.c
          sparse.c values.c)
add_layer(analysis
  SOURCES analyze.c block_form.c block_tree.c blocks.c chains.c elimination_tree.c fronts.c graphs.c
          interleave.c join_pairs.c look.c order.c pairs.c reduce.c supernodes.c supervariables.c)
add_layer(schedule
  SOURCES jobs.c walk.c wave_memory.c waves.c)
add_layer(storage
  SOURCES factors.c front_memory.c gpu_factors.c load_factors.c load_tree.c out_of_core.c save.c)
add_layer(factor
  SOURCES factor.c forecast.c gpu.c gpu_memory.c gpu_streamed.c gpu_vendor.c handover.c host.c
          host_memory.c host_summary.c send_fronts.c)
add_layer(solve
  SOURCES blocks.c gpu.c host.c orientation.c plan.c pruned.c solve.c sparse.c vectors_gpu.c
          vectors_host.c)
add_layer(iterate
  SOURCES bicgstab.c cg.c gmres.c iteration.c recurrence.c refine.c solve.c space.c)
add_layer(queries
  SOURCES inverse_entries.c inverse_gpu.c inverse_host.c inverse_steps.c spectrum.c
  TYPED equilibrated.c null_pivots.c null_space.c null_vectors.c pivots.c range.c schur.c
        singular_vectors.c table.c)
add_layer(driver
  SOURCES analyze.c attempts.c forest.c inverse.c load.c options.c placement.c rank.c rank_of_ldu.c
          solve.c system.c)
add_layer(api
  SOURCES analyze.c batch.c batch_solve.c batch_statistics.c checks.c factor.c inverse.c ordering.c
          queries.c saved.c schur.c solve.c solver.c sparse_solve.c staging.c statistics.c tree.c)
target_compile_definitions(layer_api PRIVATE MFSOLVE_VERSION="${PROJECT_VERSION}")

set(MFSOLVE_OBJECTS ${objects} PARENT_SCOPE)
