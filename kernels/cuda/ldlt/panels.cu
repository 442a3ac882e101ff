/* The panels of L D Lᵀ, whose diagonal blocks take 1×1 and 2×2 pivots. */
#include "kernels/cuda/ldlt/pivots.cuh"
#include "kernels/cuda/panels.cuh"

namespace {

struct symmetric_method {
    static constexpr int HALVES = 1;
    static constexpr bool HAS_PAIRS = true;
    using block_memory = pivot_search<row_tile>::shared;

    __device__ static block_outcome factor_block(const gpu_front &front, int panel, panel_tile &t,
                                                 pivot_rule rule, double good) {
        rule.threshold = fmax(rule.threshold, good);
        const int32_t first = t.left, width = t.right - first;
        const matrix_view l = factor_of(front, 0).from(first, first);
        scalar *scaled = &columns_of(front, front.scaled)(first, first);
        scalar *d = (scalar *)front.factor.d + 2 * (int64_t)first;
        int32_t *order = record_of(front, 0, panel).order;

        block_memory &memory = shared_as<block_memory>();
        pivot_search<row_tile> found(t, t.kind, memory, width, width);
        found.run(rule, false, {front.progress.chosen_nulls, front.progress.chosen_size});
        found.store<true>(width, d, l, scaled);
        const int32_t k = threadIdx.x, source = k < width ? memory.at[k] : k;
        if (k < GPU_TILE) order[k] = source;
        return {found.pivots, __syncthreads_or(source != k) != 0};
    }

    __device__ static bool tries_again(int32_t failed, int32_t eliminated) {
        return worth_another_round(failed, eliminated);
    }

    __device__ static pivot_row inverse_row(symmetry kind, const scalar *d, int32_t k) {
        return kind.inverse_row(d, k);
    }
};

} // namespace

void eliminate_ldlt(gpu *g, const gpu_factors *factors, const gpu_wave *wave, int32_t steps) {
    eliminate_by<symmetric_method>(g, factors, wave, steps);
}
