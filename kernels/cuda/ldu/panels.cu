/* The panels of L D U, whose diagonal blocks exchange their rows and their columns apart. */
#include "kernels/cuda/ldu/pivots.cuh"
#include "kernels/cuda/panels.cuh"

namespace {

struct rook_method {
    static constexpr int HALVES = 2;
    static constexpr bool HAS_PAIRS = false;
    using block_memory = rook_search<row_tile>::shared;

    __device__ static block_outcome factor_block(const gpu_front &front, int panel, panel_tile &t,
                                                 pivot_rule rule, double good) {
        const int32_t first = t.left, width = t.right - first;
        const block_factors out = {&factor_of(front, 0)(first, first),
                                   &factor_of(front, 1)(first, first),
                                   &columns_of(front, front.scaled)(first, first),
                                   (scalar *)front.factor.d + 2 * (int64_t)first, front.factor.ld};
        const int half = threadIdx.x / GPU_TILE, k = threadIdx.x % GPU_TILE;
        int32_t *order = record_of(front, half, panel).order;

        block_memory &memory = shared_as<block_memory>();
        rook_search<row_tile> found(t, memory, out, width, width);
        run_best_first(found, width, rule, good, false,
                       {front.progress.chosen_nulls, front.progress.chosen_size});
        const bool swapped = found.finish();
        if (swapped) found.put_in_order();
        order[k] = memory.at[half][k];
        __syncthreads();
        return {found.pivots, swapped};
    }

    /* A step that meets a failure keeps few pivots, so the search is quicker unless most pass. */
    __device__ static bool tries_again(int32_t failed, int32_t eliminated) {
        return failed > 4 * GPU_TILE && eliminated > 2 * failed;
    }

    __device__ static pivot_row inverse_row(symmetry, const scalar *d, int32_t k) {
        return {d[2 * k] == 0 ? 0 : reciprocal(d[2 * k]), 0, k};
    }
};

} // namespace

void eliminate_ldu(gpu *g, const gpu_factors *factors, const gpu_wave *wave, int32_t steps) {
    eliminate_by<rook_method>(g, factors, wave, steps);
}
