/* The moves of the candidates' values between x, where they lie by unknown, and their slots. A warp
 * moves those of one front. */
#include "kernels/cuda/solve/solve.cuh"

namespace {

constexpr int SLOT_THREADS = 256;

launch_shape shape_for_fronts(const gpu_wave *wave) {
    return {blocks_for((int64_t)wave->count * WARP, SLOT_THREADS), SLOT_THREADS};
}

/* front_of_warp returns null if the warp has none to sweep. */
__device__ gpu_front *front_of_warp(gpu_front *fronts, const gpu_wave &wave,
                                    const gpu_sweep &sweep) {
    if (thread_number() / WARP >= wave.count) return nullptr;
    const int32_t f = wave.front[thread_number() / WARP];
    return leaves_out(sweep, f) ? nullptr : fronts + f;
}

/* A solve by parts starts or ends between the two sweeps, where the pivots' values lie by slot. */
__global__ void __launch_bounds__(SLOT_THREADS)
    move_pivot_values(gpu_front *fronts, const gpu_wave wave, const gpu_sweep sweep, bool inward,
                      symmetry kind) {
    follow_previous_kernel();
    gpu_front *own = front_of_warp(fronts, wave, sweep);
    if (!own) return;
    gpu_front &front = *own;
    const int64_t columns = sweep.columns;
    scalar *x = (scalar *)sweep.x, *y = (scalar *)sweep.y + front.first_candidate * columns;
#pragma unroll 1
    for (int64_t at = lane(); at < front.factor.pivots * columns; at += WARP) {
        const int32_t k = (int32_t)(at / columns), c = (int32_t)(at % columns);
        scalar &by_unknown = x[front.factor.order[k] * columns + c];
        const pivot_row inverse = sweep.skips_d
                                      ? pivot_row{1, 0, k}
                                      : kind.inverse_row((const scalar *)front.factor.d, k);
        if (inward)
            y[at] = by_unknown;
        else
            by_unknown =
                y[at] * inverse.diagonal + y[inverse.partner * columns + c] * inverse.beside;
    }
    /* Each sweep leaves its count for the other to clear. */
    if (lane() < 2) front.solved[lane()] = 0;
}

/* A delayed row of L D U takes the unknown of its column. The sweeps with L know it by its own, so
 * its value changes places after the forward one and before the backward one, by way of its slot.
 */
__global__ void __launch_bounds__(SLOT_THREADS)
    move_delayed_values(gpu_front *fronts, const gpu_wave wave, const gpu_sweep sweep,
                        direction way) {
    const gpu_front *front = front_of_warp(fronts, wave, sweep);
    const dense_front factor = front ? front->factor : dense_front{};
    follow_previous_kernel();
    if (factor.pivots == factor.candidates) return;
    const int64_t columns = sweep.columns;
    scalar *x = (scalar *)sweep.x, *y = (scalar *)sweep.y + front->first_candidate * columns;
#pragma unroll 1
    for (int pass = 0; pass < 2; pass++) {
        const int32_t *unknown = (way == FORWARD) == (pass == 0) ? factor.row_order : factor.order;
#pragma unroll 1
        for (int64_t at = factor.pivots * columns + lane(); at < factor.candidates * columns;
             at += WARP) {
            scalar &by_unknown = x[unknown[at / columns] * columns + at % columns];
            pass == 0 ? y[at] = by_unknown : by_unknown = y[at];
        }
        __syncwarp();
    }
}

} // namespace

void rename_delayed(gpu *g, direction way, gpu_front *fronts, const gpu_wave *wave,
                    gpu_sweep sweep) {
    launch(g, move_delayed_values, shape_for_fronts(wave), fronts, *wave, sweep, way);
}

void move_candidates(gpu *g, const gpu_factors *factors, const gpu_wave *wave, gpu_sweep sweep,
                     bool inward) {
    launch(g, move_pivot_values, shape_for_fronts(wave), factors->fronts, *wave, sweep, inward,
           {factors->hermitian});
}
