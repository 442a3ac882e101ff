/* Fronts that fit a tile. One block assembles a front in shared memory, eliminates it in registers
 * with the complete pivot test, and writes its factors and its contribution.
 *
 * A `Front` derives from small_front, and adds the elimination as `factorize`. */
#ifndef KERNELS_CUDA_SMALL_FRONT_CUH
#define KERNELS_CUDA_SMALL_FRONT_CUH
#include "kernels/cuda/front_tile.cuh"

namespace {

using tiny_tile = tile<GPU_TILE / 2, 1, 1>;

template <class Tile, int HALVES, class SearchMemory>
struct small_front {
    static constexpr int SIZE = Tile::SIZE, THREADS = Tile::THREADS;
    /* Not every card has the shared memory for both halves of a tile of complex doubles. */
    static constexpr int AT_ONCE = IS_WIDE && SIZE == GPU_TILE ? 1 : HALVES;

    struct shared {
        union {
            packed_triangle<SIZE> assembled[AT_ONCE];
            SearchMemory pivots;
        };
        int32_t unknown[SIZE];
    };

    const wave_view &wave;
    shared &s;
    const int32_t f, first, own;
    dense_front factor;

    __device__ symmetry kind() const { return {HALVES == 1 && wave.hermitian}; }

    /* These sum AT_ONCE halves, from the half `base` on. */
    __device__ static bool is_summed(int half, int base) {
        return AT_ONCE == HALVES || half == base;
    }

    __device__ void add_entries(int base) const {
        constexpr int LANES = 4; /* of a column */
        const int64_t *start = wave.tree.entry_start + first;
        for (int32_t j = threadIdx.x / LANES; j < own; j += THREADS / LANES)
            for (int64_t k = start[j] + threadIdx.x % LANES; k < start[j + 1]; k += LANES) {
                const int32_t i = shifted_row(wave.tree.entry_row[k], own, factor.candidates - own);
                scalar read[AT_ONCE];
#pragma unroll
                for (int h = 0; h < AT_ONCE; h++)
                    read[h] = ((const scalar *)(base + h ? wave.upper_values : wave.values))[k];
#pragma unroll
                for (int h = 0; h < AT_ONCE; h++) s.assembled[h](i, j) = read[h];
            }
    }

    /* A thread takes one row of the child, and reads several entries with their places before
     * it adds any. */
    __device__ void add_child(const contribution &child, int base) const {
        constexpr int STRIDE = THREADS / SIZE, BATCH = unrolled(8, 4 / HALVES);
        const int32_t i = threadIdx.x % SIZE, order = child.delayed + child.border;
        const auto landing = [&](int32_t k) {
            return landing_row(&child, min(k, i), own, factor.candidates - own);
        };
        const int32_t row = i < order ? landing(i) : 0;
        if ((int32_t)threadIdx.x < child.delayed)
            s.unknown[child.delayed_to + i] = child.delayed_unknown[i];
        __syncthreads();
        for (int32_t j = threadIdx.x / SIZE; j <= i && i < order; j += BATCH * STRIDE) {
            scalar read[HALVES][BATCH];
            int32_t columns[BATCH];
#pragma unroll
            for (int k = 0; k < BATCH; k++) columns[k] = landing(j + k * STRIDE);
#pragma unroll
            for (int h = 0; h < HALVES; h++) {
                const matrix_view values = {(scalar *)(h ? child.upper : child.values), child.ld};
#pragma unroll
                for (int k = 0; k < BATCH; k++)
                    load_if(j + k * STRIDE + h <= i, &values(i, j + k * STRIDE), read[h][k] = 0);
            }
#pragma unroll
            for (int k = 0; k < BATCH; k++) {
                if (j + k * STRIDE > i) continue;
                const int32_t column = columns[k];
                const bool crosses = row < column;
#pragma unroll
                for (int h = 0; h < AT_ONCE; h++) {
                    const bool from_upper = (base + h > 0) != crosses;
                    s.assembled[h](row, column) +=
                        kind().mirror_if(crosses, from_upper ? read[HALVES - 1][k] : read[0][k]);
                }
            }
        }
    }

    /* prefetch_inputs asks the cache for what would else be waited for child after child. */
    __device__ void prefetch_inputs(span children) const {
        const int32_t c = children.first + threadIdx.x;
        if (c >= children.end) return;
        const contribution &child = wave.contributions[c];
        prefetch(child.parent_row);
        prefetch(child.values);
        if (HALVES > 1) prefetch(child.upper);
    }

    __device__ void sum_halves(Tile &t, int base) const {
        const span children = {wave.tree.child_start[f], wave.tree.child_start[f + 1]};
        prefetch_inputs(children);
#pragma unroll 1
        for (int32_t k = threadIdx.x; k < s.assembled[0].count_for(factor.rows); k += THREADS)
            for (auto &half : s.assembled) half.values[k] = 0;
        __syncthreads();
        add_entries(base);
        int32_t delayed_to = own;
        for (int32_t c = children.first; c < children.end; c++) {
            contribution child = wave.contributions[c];
            child.delayed_to = delayed_to;
            delayed_to += child.delayed;
            add_child(child, base);
        }
        __syncthreads();
        t.for_each([&](scalar &v, int r, int c) {
            const int32_t i = Tile::row(r), j = Tile::column(c), half = i < j ? HALVES - 1 : 0;
            if (max(i, j) < factor.rows && is_summed(half, base))
                v = kind().mirror_if(i < j, s.assembled[half % AT_ONCE](i, j));
        });
        __syncthreads();
    }

    /* assemble fills a tile of zeros. */
    __device__ void assemble(Tile &t) const {
        if ((int32_t)threadIdx.x < own) s.unknown[threadIdx.x] = first + threadIdx.x;
#pragma unroll 1
        for (int base = 0; base < HALVES; base += AT_ONCE) sum_halves(t, base);
    }

    template <class Search>
    __device__ void eliminate(Search &search) {
        search.unseen = ~first_rows(tested_rows(&factor));
        run_best_first(search, factor.candidates, wave.rule, BLOCK_THRESHOLD, true);
        factor.pivots = search.pivots;
    }

    /* passed returns the place for a half of the contribution. */
    __device__ matrix_view passed(int half) const {
        return {(scalar *)(wave.passed + wave.fronts[f].contribution_at +
                           half * room_to_pass(factor.rows, sizeof(scalar))),
                factor.rows - factor.pivots};
    }

    __device__ void close(scalar *lower, scalar *upper) const {
        __syncthreads();
        if (threadIdx.x != 0) return;
        wave.fronts[f].factor.pivots = factor.pivots;
        wave.fronts[f].factor.is_odd = factor.is_odd;
        wave.record_contribution(f, factor, lower, upper);
    }
};

template <class Front>
__global__ void __launch_bounds__(Front::THREADS, resident(512 / Front::THREADS))
    factor_whole_fronts(const wave_view wave, demand_kind size) {
    wave.with_own_front(size, [&](int32_t f) {
        const gpu_front &front = wave.fronts[f];
        Front{{wave, shared_as<typename Front::shared>(), f, front.first, front.own, front.factor}}
            .factorize();
    });
}

template <class Front>
void factor_all(gpu *g, const wave_view &wave, demand_kind size) {
    launch(g, factor_whole_fronts<Front>,
           {wave.total.of[size], Front::THREADS, bytes_on_any_card<typename Front::shared>()}, wave,
           size);
}

template <template <class Tile> class Front>
void factor_small_fronts(gpu *g, const wave_view &wave) {
    factor_all<Front<row_tile>>(g, wave, SMALL_FRONTS);
    factor_all<Front<tiny_tile>>(g, wave, TINY_FRONTS);
}

} // namespace

#endif
