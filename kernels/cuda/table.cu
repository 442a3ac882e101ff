/* The table of one scalar type. */
#include "kernels/cuda/device.cuh"

static bool run_on(const gpu *g) { return g->shared_bytes >= SHARED_BYTES_NEEDED; }

extern "C" const gpu_kernels table TYPED(cuda_kernels);

const gpu_kernels table = {
    .run_on = run_on,
    .load_values = load_values,
    .sweep_scale = sweep_scale,
    .scaled_entries = scaled_entries,
    .gather_scaled = gather_scaled,
    .assemble = assemble,
    .eliminate = eliminate,
    .search = search,
    .survey = survey,
    .contribute = contribute,
    .summarize = summarize,
    .forward = forward,
    .backward = backward,
    .to_tree_order = to_tree_order,
    .from_tree_order = from_tree_order,
    .residual = residual,
    .find_not_finite = find_not_finite,
    .copy_block = copy_block,
};
