/* Work on the rows of the sparse matrix, of which each gets a run of lanes that suits their length.
 */
#ifndef KERNELS_CUDA_SPARSE_ROWS_CUH
#define KERNELS_CUDA_SPARSE_ROWS_CUH
#include "kernels/cuda/device.cuh"
#include "kernels/step.h"

constexpr int ROW_THREADS = 256;
constexpr int ENTRIES_IN_FLIGHT = 4; /* that a lane asks for before it uses any */

/* A power of two that gives a lane some four entries. */
inline int lanes_for(int64_t entries, int32_t rows) {
    int lanes = 2;
    while (lanes < WARP && 4 * (int64_t)lanes * rows < entries) lanes *= 2;
    return lanes;
}

/* A dense row gets `row_blocks` whole blocks, at most the matrix's own number, and those come
 * first. */
inline launch_shape shape_for_rows(const gpu_matrix *a, int lanes, int32_t row_blocks) {
    return {(int64_t)a->dense_rows * row_blocks +
                blocks_for((int64_t)a->csr.n * lanes, ROW_THREADS),
            ROW_THREADS};
}

/* This lane's entries are first, first + step, ... Past the last row it has none. A kernel that
 * merges more than once, or more than a row_partial, must give a dense row one block. */
struct row_lanes {
    int32_t row, step, row_blocks;
    int64_t first, end;
    bool leads; /* one lane of each row */

    __device__ row_lanes(const gpu_matrix &a, int lanes, int32_t blocks_a_row)
        : row_blocks(blocks_a_row) {
        const int32_t dense_blocks = a.dense_rows * row_blocks;
        const bool has_block = (int32_t)blockIdx.x < dense_blocks;
        const int64_t number =
            has_block
                ? a.dense_row[blockIdx.x / row_blocks]
                : (thread_number() - (int64_t)dense_blocks * ROW_THREADS) >> (__ffs(lanes) - 1);
        step = has_block ? row_blocks * ROW_THREADS : lanes;
        const int place = has_block ? (int)(blockIdx.x % row_blocks * ROW_THREADS + threadIdx.x)
                                    : (int)threadIdx.x & (step - 1);
        row = number < a.csr.n ? (int32_t)number : a.csr.n - 1;
        const int64_t start = a.csr.start[row], stop = a.csr.start[row + 1];
        const bool is_mine = number < a.csr.n && (has_block || stop - start <= a.dense_length);
        first = start + place;
        end = is_mine ? stop : 0;
        leads = is_mine && place % ROW_THREADS == 0;
    }

    /* The last of a row's blocks to arrive merges all their findings, in one order, and leads. */
    template <class Found, class Merge>
    __device__ Found merged_across_blocks(const gpu_matrix &a, Found mine, Merge merge) {
        const uint32_t dense = blockIdx.x / row_blocks, last = row_blocks - 1;
        memcpy(&a.partials[blockIdx.x], &mine, sizeof mine);
        __threadfence();
        leads = atomicInc(&a.arrivals[dense], last) == last;
        __threadfence();
#pragma unroll 1
        for (int k = 0; leads && k < row_blocks; k++) {
            double words[sizeof(Found) / sizeof(double)];
#pragma unroll
            for (int w = 0; w < (int)(sizeof words / sizeof *words); w++)
                words[w] = __ldcg(&a.partials[dense * row_blocks + k].words[w]);
            Found other;
            memcpy(&other, words, sizeof words);
            mine = k == 0 ? other : merge(mine, other);
        }
        return mine;
    }

    /* `merged` joins what the row's lanes have found, in one order. The leading lane gets it. The
     * whole block must call it. */
    template <class Found, class Merge>
    __device__ Found merged(const gpu_matrix &a, Found mine, Merge merge) {
        constexpr int WORDS = sizeof(Found) / sizeof(double);
        __shared__ double of_warp[ROW_THREADS / WARP][WORDS];
        double words[WORDS];
        Found other;
#pragma unroll 1
        for (int distance = min(step, WARP) / 2; distance > 0; distance /= 2) {
            memcpy(words, &mine, sizeof words);
#pragma unroll
            for (double &word : words) word = __shfl_xor_sync(WHOLE_WARP, word, distance);
            memcpy(&other, words, sizeof words);
            mine = merge(mine, other);
        }
        if (step <= WARP) return mine;
        __syncthreads();
        if (lane() == 0) memcpy(of_warp[warp()], &mine, sizeof words);
        __syncthreads();
#pragma unroll 1
        for (int w = 1; threadIdx.x == 0 && w < ROW_THREADS / WARP; w++) {
            memcpy(&other, of_warp[w], sizeof words);
            mine = merge(mine, other);
        }
        if constexpr (sizeof(Found) <= sizeof(row_partial))
            if (leads && row_blocks > 1) return merged_across_blocks(a, mine, merge);
        return mine;
    }
};

/* A row of a list other than the matrix's own is long from this many entries for each of its lanes.
 */
constexpr int LONG_ROW = 32;

/* share_long_rows calls visit(number) with the whole block, for each of its threads that has a long
 * row, where `number` is that thread's in the grid. */
template <class Visit>
__device__ void share_long_rows(bool has_one, Visit visit) {
    __shared__ int32_t count, owners[ROW_THREADS];
    if (threadIdx.x == 0) count = 0;
    if (!__syncthreads_or(has_one)) return;
    if (has_one) owners[atomicAdd(&count, 1)] = threadIdx.x;
    __syncthreads();
#pragma unroll 1
    for (int k = 0; k < count; k++) visit((int64_t)blockIdx.x * ROW_THREADS + owners[k]);
}

/* sum_over_block gives all threads their sum, in one order. */
__device__ inline scalar sum_over_block(scalar mine) {
    __shared__ scalar of_warp[ROW_THREADS / WARP];
    mine = sum_over(WARP, mine);
    __syncthreads();
    if (lane() == 0) of_warp[warp()] = mine;
    __syncthreads();
    return sum_over(ROW_THREADS / WARP, of_warp[lane() % (ROW_THREADS / WARP)]);
}

/* Most threads find their flags raised already. */
__device__ inline void raise_flags(gpu_results *results, int32_t flags) {
    if (flags && flags & ~__ldcg(&results->rows.flags)) atomicOr(&results->rows.flags, flags);
}

#endif
