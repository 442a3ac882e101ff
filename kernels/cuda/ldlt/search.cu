/* The complete test of L D Lᵀ. A candidate's verdict is its partner, which is itself for a 1×1
 * pivot. */
#include "kernels/cuda/ldlt/pivots.cuh"
#include "kernels/cuda/search.cuh"

namespace {

struct symmetric_judge : remainder {
    __device__ double largest_beside(int32_t j, int32_t skipped) const {
        return size_of(best_of(tested_rows(&front.factor), [&](int32_t i) {
            const size_bits size = bits_of(magnitude((*this)(i, j)));
            return i == j || i == skipped ? 0 : size;
        }));
    }

    __device__ int32_t verdict_on(int32_t j, pivot_rule rule) const {
        const remainder &a = *this;
        const double pivot = magnitude(kind.diagonal(a(j, j))), beside = largest_beside(j, j);
        if (pivot < rule.null_column && beside < rule.null_column) return IS_NULL;
        if (single_passes(pivot, beside, rule.threshold)) return j;
        const int32_t other = strongest_in(j, j);
        if (other < 0 || a(other, j) == 0) return FAILS;
        const double beside_own = largest_beside(j, other), beside_other = largest_beside(other, j);
        const pivot_pair pair(kind, a(j, j), a(other, j), a(other, other));
        return pair.passes(beside_own, beside_other, rule.threshold) ? other : FAILS;
    }

    __device__ void judge(int32_t j, pivot_rule rule) const {
        const int32_t verdict = verdict_on(j, rule);
        if (threadIdx.x == 0) verdicts_of(front, 0)[j] = verdict;
    }

    /* One lane takes pivots that share no candidate. */
    __device__ int32_t take_pivots() const {
        gpu_progress &p = front.progress;
        const int32_t *verdict = verdicts_of(front, 0);
        int32_t count = 0;
#pragma unroll 1
        for (int32_t j = p.done; j < front.factor.candidates && count < GPU_TILE - 1; j++) {
            const int32_t partner = verdict[j];
            if (partner < 0 || verdict[partner] == CHOSEN) continue;
            if (count == 0) p.chosen_size = partner == j ? 1 : 2;
            take(0, j, count++);
            if (partner != j) take(0, partner, count++);
        }
        return count;
    }

    /* It takes the null columns if there are any. */
    __device__ int32_t choose() const {
        const int32_t nulls = min(take_nulls(0, GPU_TILE), GPU_TILE);
        __syncwarp();
        if (lane() == 0) front.progress.chosen_nulls = nulls;
        return nulls > 0 ? nulls : __shfl_sync(WHOLE_WARP, lane() == 0 ? take_pivots() : 0, 0);
    }
};

} // namespace

void search_ldlt(gpu *g, const gpu_factors *factors, const gpu_wave *wave) {
    search_by<symmetric_judge>(g, factors, wave);
}
