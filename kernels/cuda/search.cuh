/* The complete test, for the candidates that failed in their panels.
 *
 * The search eliminates nothing. It tests all of a front's failed candidates at once, each against
 * its whole column, and makes the next panel of those that pass.
 *
 * A `Judge` derives from `remainder`. Its `judge` writes the verdicts on one candidate, with the
 * whole block; and its `choose` lists the next panel's candidates by `take`, with one warp, and
 * returns how many they are. */
#ifndef KERNELS_CUDA_SEARCH_CUH
#define KERNELS_CUDA_SEARCH_CUH
#include "kernels/cuda/progress.cuh"

namespace {

constexpr int SEARCH_THREADS = 256, SEARCH_WARPS = SEARCH_THREADS / WARP;

/* A verdict is one of these, or the row that makes a pivot with the candidate. */
enum { FAILS = -1, IS_NULL = -2, CHOSEN = -3 };

/* rank_among numbers the lanes that are `counted` from `count` on, and adds them to that. */
__device__ int32_t rank_among(bool counted, int32_t &count) {
    const unsigned all = __ballot_sync(WHOLE_WARP, counted);
    const int32_t rank = count + __popc(all & ((1U << lane()) - 1));
    count += __popc(all);
    return rank;
}

/* What remains of a front, as `assembled` holds it once it has seen all the pivots. */
struct remainder {
    gpu_front &front;
    symmetry kind;

    __device__ scalar operator()(int32_t i, int32_t j) const {
        const int32_t row = assembled_row(front, 0, i), column = assembled_row(front, 1, j);
        const scalar stored =
            columns_of(front, front.assembled[row < column])(max(row, column), min(row, column));
        return kind.mirror_if(row < column, stored);
    }

    /* The block finds the maximum of key(i) over the rows that remain above row `end`. */
    template <class Key>
    __device__ size_bits best_of(int32_t end, Key key) const {
        __shared__ size_bits of_warp[SEARCH_WARPS];
        size_bits best = 0;
#pragma unroll unrolled(4)
        for (int32_t i = front.progress.done + threadIdx.x; i < end; i += SEARCH_THREADS)
            best = max(best, key(i));
        best = max_over(WARP, best);
        __syncthreads();
        if (lane() == 0) of_warp[warp()] = best;
        __syncthreads();
        for (size_bits other : of_warp) best = max(best, other);
        return best;
    }

    /* The candidate but `skipped` with the largest entry of column j, to six digits; or -1. */
    __device__ int32_t strongest_in(int32_t j, int32_t skipped) const {
        const auto with_row = [&](int32_t i) {
            const size_bits key = bits_of(magnitude((*this)(i, j))) >> 32 << 32 | (unsigned)(i + 1);
            return i == skipped ? 0 : key;
        };
        return (int32_t)(unsigned)best_of(front.factor.candidates, with_row) - 1;
    }

    /* The warp counts the null rows of this half, and takes the first `wanted` of them. */
    __device__ int32_t take_nulls(int half, int32_t wanted) const {
        int32_t count = 0;
#pragma unroll 1
        for (int32_t base = front.progress.done; base < front.factor.candidates; base += WARP) {
            const int32_t j = base + lane();
            const bool is_null =
                j < front.factor.candidates && verdicts_of(front, half)[j] == IS_NULL;
            const int32_t place = rank_among(is_null, count);
            if (is_null && place < wanted) take(half, j, place);
        }
        return count;
    }

    /* take moves row j of a half to this place among the first failed ones. */
    __device__ void take(int half, int32_t j, int32_t place) const {
        verdicts_of(front, half)[j] = CHOSEN;
        record_of(front, half).moves[place] = {front.progress.done + place, j, j};
    }

    /* The candidates that held those places take the ones that became free. Returns all the moves.
     */
    __device__ int32_t make_way(int half, int32_t chosen) const {
        const int32_t first = front.progress.done;
        row_move *moves = record_of(front, half).moves;
        int32_t count = chosen, displaced = chosen;
        __syncwarp();
#pragma unroll 1
        for (int32_t k = lane(); k < GPU_TILE; k += WARP) {
            const int32_t freed = k < chosen ? moves[k].from_earlier : 0;
            const bool frees = freed >= first + chosen;
            const bool yields = k < chosen && verdicts_of(front, half)[first + k] != CHOSEN;
            row_move &into = moves[rank_among(frees, count)],
                     &out = moves[rank_among(yields, displaced)];
            if (frees) into.to = freed;
            if (yields) out.from_earlier = out.from_own = first + k;
        }
        return count;
    }
};

/* A block a candidate. */
template <class Judge>
__global__ void __launch_bounds__(SEARCH_THREADS) test_candidates(const wave_view wave) {
    follow_previous_kernel();
    wave.drain(SEARCHED_COLUMNS, [&](gpu_task task, auto) {
        gpu_front &front = wave.fronts[task.front];
        Judge{{front, wave.kind()}}.judge(front.progress.done + task.down, wave.rule);
    });
}

/* A warp for each large front. */
template <class Judge>
__global__ void __launch_bounds__(WARP) choose_panels(const wave_view wave) {
    follow_previous_kernel();
    const int32_t f = wave.own_front(LARGE_FRONTS);
    if (f < 0 || wave.fronts[f].progress.stage != AWAITING_SEARCH) return;
    gpu_front &front = wave.fronts[f];
    gpu_progress &p = front.progress;
    const int32_t done = p.done;
    const Judge judge = {{front, wave.kind()}};
    const int32_t chosen = judge.choose();
    __syncwarp();
    if (lane() == 0) {
        p.stage = chosen ? TRYING_PANELS : ELIMINATED;
        p.end = done + chosen;
        p.was_applied = p.step.first = done;
        p.searches++;
    }
    if (chosen == 0) return;
#pragma unroll 1
    for (int half = 0; half < wave.halves; half++)
        make_moves(wave, f, front, half, 0, judge.make_way(half, chosen), done);
    __syncwarp();
    queue_step(wave, f, {front.factor, p});
}

/* search_by is the operation `search`. */
template <class Judge>
void search_by(gpu *g, const gpu_factors *factors, const gpu_wave *wave) {
    const profiler_range range("search");
    const wave_view view = view_of(g, factors, wave);
    update_candidates(g, view);
    launch(g, test_candidates<Judge>, {blocks_to_drain(g, view, 4), SEARCH_THREADS}, view);
    launch(g, choose_panels<Judge>, {wave->total.of[LARGE_FRONTS], WARP}, view);
    move_rows(g, view);
}

} // namespace

#endif
