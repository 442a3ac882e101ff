/* A wave's turn in a solve. */
#include "kernels/cuda/solve/solve.cuh"

namespace {

/* The tiles of the light fronts follow those of the others, and serve for several columns. */
void sweep_wave(gpu *g, direction way, const gpu_factors *factors, const gpu_wave *wave,
                gpu_sweep vectors) {
    const demand &total = wave->total;
    const auto list = [&](demand_kind kind) {
        return (const gpu_task *)(wave->pivots + solve_tasks_at(&total, kind));
    };
    const demand_kind tiles = way == FORWARD ? FORWARD_TASKS : BACKWARD_TASKS;
    const bool one = vectors.columns == 1, is_ldu = factors->halves > 1;
    const bool takes_u = is_ldu && (way == BACKWARD) != vectors.transposed;
    const bool renames = is_ldu && !takes_u && wave->delays;
    const sweep_view sweep = {factors->fronts,
                              factors->tree.border,
                              factors->tree.source,
                              factors->tree.source_start,
                              vectors,
                              list(tiles),
                              list(LIGHT_FRONTS),
                              (int32_t)(total.of[tiles] + (one ? 0 : total.of[tiles + 1])),
                              (int32_t)total.of[LIGHT_FRONTS],
                              {factors->hermitian},
                              takes_u};
    if (renames && way == BACKWARD) rename_delayed(g, way, factors->fronts, wave, vectors);
    one ? sweep_one_column(g, way, sweep) : sweep_many_columns(g, way, sweep);
    if (renames && way == FORWARD) rename_delayed(g, way, factors->fronts, wave, vectors);
}

} // namespace

void forward(gpu *g, const gpu_factors *factors, const gpu_wave *wave, gpu_sweep sweep) {
    const profiler_range range("forward");
    sweep_wave(g, FORWARD, factors, wave, sweep);
}

void backward(gpu *g, const gpu_factors *factors, const gpu_wave *wave, gpu_sweep sweep) {
    const profiler_range range("backward");
    sweep_wave(g, BACKWARD, factors, wave, sweep);
}
