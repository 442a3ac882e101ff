/* A pass over vectors, and the product with the matrix. As many blocks as the card holds at once go
 * over the rows together. Each leaves its part of a tally in memory, and the one that finishes last
 * merges those in their order, so the result does not depend on which that is. */
#include "kernels/cuda/rows.cuh"

namespace {

constexpr int ROW_WARPS = ROW_THREADS / WARP;
constexpr int PASS_BLOCKS = resident(4), PRODUCT_BLOCKS = resident(6); /* a multiprocessor */
constexpr int IN_FLIGHT = 4; /* rows or entries that a thread asks for before it uses any */

__device__ tally merged_over_warp(step_kind kind, tally mine) {
    for (int step = WARP / 2; step > 0; step /= 2)
        mine = merged(kind, mine,
                      {__shfl_xor_sync(WHOLE_WARP, mine.re, step),
                       IS_COMPLEX ? __shfl_xor_sync(WHOLE_WARP, mine.im, step) : 0});
    return mine;
}

/* Thread s gets the block's result for step s. */
template <int STEPS>
__device__ tally merged_over_block(const vector_pass &pass, const tally (&mine)[STEPS]) {
    __shared__ tally by_warp[STEPS][ROW_WARPS];
#pragma unroll
    for (int s = 0; s < STEPS; s++) {
        if (s >= pass.count || pass.steps[s].finds == NO_TALLY) continue;
        const tally ours = merged_over_warp(pass.steps[s].kind, mine[s]);
        if (lane() == 0) by_warp[s][warp()] = ours;
    }
    __syncthreads();
    tally all = {0, 0};
    if (threadIdx.x < pass.count && pass.steps[threadIdx.x].finds != NO_TALLY)
        for (int w = 0; w < ROW_WARPS; w++)
            all = merged(pass.steps[threadIdx.x].kind, all, by_warp[threadIdx.x][w]);
    return all;
}

template <int STEPS>
__device__ void write_tallies(const vector_pass &pass, tally (&mine)[STEPS], unsigned *arrivals) {
    const tally ours = merged_over_block(pass, mine);
    if (threadIdx.x < pass.count) {
        pass.parts[threadIdx.x * MOST_PASS_PARTS + blockIdx.x] = ours;
        __threadfence();
    }
    __syncthreads();
    bool is_last = false;
    if (threadIdx.x == 0) {
        is_last = atomicInc(arrivals, gridDim.x - 1) == gridDim.x - 1;
        __threadfence();
    }
    if (!__syncthreads_or(is_last)) return;

#pragma unroll
    for (int s = 0; s < STEPS; s++) {
        mine[s] = {0, 0};
        if (s >= pass.count || pass.steps[s].finds == NO_TALLY) continue;
#pragma unroll 4
        for (unsigned part = threadIdx.x; part < gridDim.x; part += ROW_THREADS) {
            const tally *theirs = &pass.parts[s * MOST_PASS_PARTS + part];
            mine[s] =
                merged(pass.steps[s].kind, mine[s], {__ldcg(&theirs->re), __ldcg(&theirs->im)});
        }
    }
    const tally all = merged_over_block(pass, mine);
    if (threadIdx.x < pass.count && pass.steps[threadIdx.x].finds != NO_TALLY)
        pass.tallies[pass.steps[threadIdx.x].finds] = all;
}

/* The steps that no iteration repeats often, out of line to keep the others' registers few. */
__device__ __noinline__ double take_rare_step(const vector_pass &pass, const vector_step &step,
                                              int64_t i, scalar a, scalar b) {
    const scalar x = entry_of(step.x, i), y = entry_of(step.y, i);
    if (!step.z) return size_of_row(&pass, step.kind, i, a, x, b, y);
    ((scalar *)step.z)[i] = value_of_row(&pass, step.kind, i, a, x, b, y);
    return 0;
}

/* For the rows first, first + ROW_THREADS, ... */
__device__ void take_step(const vector_pass &pass, const vector_step &step, int64_t first, scalar a,
                          scalar b, tally &found) {
    const step_kind kind = step.kind;
    const int64_t n = pass.matrix.n;
    if (kind != SET_SUM && kind != SET_ENTRYWISE && kind != FIND_DOT && kind != FIND_PAIRING) {
#pragma unroll 1
        for (int64_t i = first; i < min(n, first + IN_FLIGHT * ROW_THREADS); i += ROW_THREADS)
            found.re = wide_larger(found.re, take_rare_step(pass, step, i, a, b));
        return;
    }
    scalar x[IN_FLIGHT], y[IN_FLIGHT];
#pragma unroll
    for (int k = 0; k < IN_FLIGHT; k++) {
        const int64_t i = first + k * ROW_THREADS;
        x[k] = i < n ? entry_of(step.x, i) : 0;
        y[k] = i < n ? entry_of(step.y, i) : 0;
    }
#pragma unroll
    for (int k = 0; k < IN_FLIGHT; k++) {
        const int64_t i = first + k * ROW_THREADS;
        if (!step.z)
            found = merged(FIND_DOT, found, to_tally(term_of_row(kind, x[k], y[k])));
        else if (i < n)
            ((scalar *)step.z)[i] =
                value_of_row(&pass, kind == SET_SUM ? SET_SUM : SET_ENTRYWISE, i, a, x[k], b, y[k]);
    }
}

/* A thread takes the same rows through all the steps, so it reads only what it wrote itself. */
__global__ void __launch_bounds__(ROW_THREADS, PASS_BLOCKS)
    take_steps(const __grid_constant__ vector_pass pass, unsigned *arrivals) {
    __shared__ scalar factor[MOST_STEPS][2];
    follow_previous_kernel();
    if (threadIdx.x < 2 * pass.count) {
        const vector_step &step = pass.steps[threadIdx.x / 2];
        factor[threadIdx.x / 2][threadIdx.x % 2] =
            (scalar)evaluate(threadIdx.x % 2 ? step.b : step.a, pass.tallies);
    }
    __syncthreads();
    tally found[MOST_STEPS] = {};
    constexpr int64_t TILE = IN_FLIGHT * ROW_THREADS;
    for (int64_t first = blockIdx.x * TILE; first < pass.matrix.n; first += gridDim.x * TILE)
#pragma unroll
        for (int s = 0; s < MOST_STEPS; s++)
            if (s < pass.count)
                take_step(pass, pass.steps[s], first + threadIdx.x, factor[s][0], factor[s][1],
                          found[s]);
    if (arrivals) write_tallies(pass, found, arrivals);
}

/* A row has a run of lanes. The matrix is read as a stream, which leaves the cache to the vectors.
 */
__global__ void __launch_bounds__(ROW_THREADS, PRODUCT_BLOCKS)
    multiply_rows(const __grid_constant__ vector_pass pass, int lanes, unsigned *arrivals) {
    const csr_matrix &a = pass.matrix;
    const scalar *x = (const scalar *)pass.steps[0].x;
    const int shift = __ffs(lanes) - 1, place = (int)threadIdx.x & (lanes - 1);
    const unsigned n = a.n, stride = gridDim.x * ROW_THREADS >> shift;
    unsigned row = (unsigned)thread_number() >> shift;
    follow_previous_kernel();
    int64_t first = a.start[min(row, n)], end = a.start[min(row + 1, n)];
    tally found[1] = {};
    for (; __any_sync(WHOLE_WARP, row < n); row += stride) {
        const int32_t *columns = a.column + first;
        const scalar *values = (const scalar *)a.values + first;
        const int32_t count = (int32_t)(end - first);
        first = a.start[min(row + stride, n)], end = a.start[min(row + stride + 1, n)];
        scalar sum = 0;
        for (int32_t p = place; p < count; p += IN_FLIGHT * lanes) {
            int32_t column[IN_FLIGHT];
            scalar value[IN_FLIGHT];
#pragma unroll
            for (int k = 0; k < IN_FLIGHT; k++) {
                const bool exists = p + k * lanes < count;
                column[k] = exists ? __ldcs(&columns[p + k * lanes]) : -1;
                value[k] = exists ? __ldcs(&values[p + k * lanes]) : 0;
            }
#pragma unroll
            for (int k = 0; k < IN_FLIGHT; k++)
                sum += value[k] * (column[k] < 0 ? 0 : x[column[k]]);
        }
        sum = sum_over(lanes, sum);
        if (place > 0 || row >= n) continue;
        ((scalar *)pass.steps[0].z)[row] = sum;
        if (arrivals)
            found[0] =
                merged(FIND_PAIRING, found[0], to_tally(term_of_row(FIND_PAIRING, x[row], sum)));
    }
    if (arrivals) write_tallies(pass, found, arrivals);
}

launch_shape filling(const gpu *g, int64_t threads, int blocks_a_processor) {
    const int most_blocks = std::min<int>(g->processors * blocks_a_processor, MOST_PASS_PARTS);
    return {std::min<int64_t>(blocks_for(threads, ROW_THREADS), most_blocks), ROW_THREADS};
}

} // namespace

void run_pass(gpu *g, const gpu_matrix *a, const vector_pass *pass) {
    unsigned *arrivals = nullptr;
    for (int s = 0; s < pass->count; s++)
        if (pass->steps[s].finds != NO_TALLY) arrivals = &a->findings->arrivals;
    const int lanes = lanes_for(a->entries, a->csr.n);
    if (pass->steps[0].kind == MULTIPLY)
        launch(g, multiply_rows, filling(g, (int64_t)a->csr.n * lanes, PRODUCT_BLOCKS), *pass,
               lanes, arrivals);
    else
        launch(g, take_steps, filling(g, blocks_for(a->csr.n, IN_FLIGHT), PASS_BLOCKS), *pass,
               arrivals);
}
