/* The complete test of L D U, in which a pivot must pass against its column and its row. The
 * verdict on a column is the row of its pivot, and that on a row says only whether it is null. */
#include "kernels/cuda/search.cuh"

namespace {

struct rook_judge : remainder {
    static constexpr int ROWS = 0, COLUMNS = 1; /* the halves that have these as their rows */

    __device__ double largest_in(int half, int32_t line) const {
        return size_of(best_of(tested_rows(&front.factor), [&](int32_t k) {
            return bits_of(magnitude(half == ROWS ? (*this)(line, k) : (*this)(k, line)));
        }));
    }

    /* It prefers the diagonal, for which the ordering was made. */
    __device__ void judge(int32_t j, pivot_rule rule) const {
        const double in_column = largest_in(COLUMNS, j);
        int32_t verdict = in_column < rule.null_column ? IS_NULL : FAILS;
#pragma unroll 1
        for (int32_t i = j; i >= 0; i = verdict == FAILS && i == j ? strongest_in(j, j) : -1) {
            const double in_row = largest_in(ROWS, i), size = magnitude((*this)(i, j));
            if (i == j && threadIdx.x == 0)
                verdicts_of(front, ROWS)[j] = in_row < rule.null_column ? IS_NULL : FAILS;
            if (size >= rule.null_column && single_passes(size, in_column, rule.threshold) &&
                single_passes(size, in_row, rule.threshold))
                verdict = i;
        }
        if (threadIdx.x == 0) verdicts_of(front, COLUMNS)[j] = verdict;
    }

    /* The warp takes pivots that share no row. */
    __device__ int32_t take_pivots() const {
        const int32_t *of_row = verdicts_of(front, ROWS), *of_column = verdicts_of(front, COLUMNS);
        const int32_t end = front.factor.candidates;
        int32_t count = 0;
#pragma unroll 1
        for (int32_t base = front.progress.done; base < end && count < GPU_TILE; base += WARP) {
            const int32_t j = base + lane(), i = j < end ? of_column[j] : FAILS;
            bool is_free = i >= 0 && of_row[i] != CHOSEN;
#pragma unroll 4
            for (int k = 0; k < WARP; k++)
                is_free &= (__shfl_sync(WHOLE_WARP, i, k) != i) | (k >= lane());
            const int32_t place = rank_among(is_free, count);
            __syncwarp();
            if (is_free && place < GPU_TILE) take(ROWS, i, place), take(COLUMNS, j, place);
            __syncwarp();
        }
        return min(count, GPU_TILE);
    }

    /* It takes null columns with as many null rows, if there are both. */
    __device__ int32_t choose() const {
        int32_t nulls = min(take_nulls(COLUMNS, 0), GPU_TILE);
        if (nulls > 0) nulls = min(take_nulls(ROWS, nulls), nulls);
        const int32_t chosen = nulls > 0 ? min(take_nulls(COLUMNS, nulls), nulls) : take_pivots();
        if (lane() == 0)
            front.progress.chosen_nulls = nulls, front.progress.chosen_size = chosen > nulls;
        return chosen;
    }
};

} // namespace

void search_ldu(gpu *g, const gpu_factors *factors, const gpu_wave *wave) {
    search_by<rook_judge>(g, factors, wave);
}
