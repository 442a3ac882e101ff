/* The steps of selected inversion other than the products. kernels/inverse.h says what each does.
 */
#include "kernels/cuda/inverse/steps.cuh"

namespace {

constexpr int STEP_THREADS = ITEMS_A_BLOCK, STEP_WARPS = STEP_THREADS / WARP;
static_assert(INVERSE_BLOCK == WARP, "a lane has one row or one column of a block");

/* A thread has one row of the tile, in every fourth column. */
__global__ void __launch_bounds__(STEP_THREADS)
    inherit_tiles(const __grid_constant__ inversion z, step_batch batch) {
    constexpr int STRIDE = STEP_THREADS / GPU_TILE, TURNS = GPU_TILE / STRIDE;
    __shared__ int32_t source_column[GPU_TILE];
    follow_previous_kernel();
    const block_share share = find_share(z, batch);
    const inverted_front *front = share.front;
    const half_tile t(share);
    const int32_t pivots = front->factor.pivots, mine = threadIdx.x % GPU_TILE;
    const int32_t i = t.rows.first + mine, offset = threadIdx.x / GPU_TILE;
    if (const int32_t j = t.columns.first + mine; offset == 0 && j >= pivots && j < t.columns.end)
        source_column[mine] = row_in_parent(&z, front, other_half(front, t.half), j);
    __syncthreads();
    if (i >= t.rows.end) return;
#pragma unroll 1
    for (int32_t k = t.columns.first + offset; k < min32(t.columns.end, pivots); k += STRIDE)
        t.z(i, k) = first_value(&front->factor, i, k);
    if (i < pivots || t.columns.end <= pivots) return;

    const inverted_front &parent = z.fronts[front->parent];
    const matrix_view source = {(scalar *)parent.z[t.half] + row_in_parent(&z, front, t.half, i),
                                parent.ld};
    const span inherited = {max32(pivots - t.columns.first, 0), length(t.columns)};
    scalar value[TURNS];
#pragma unroll
    for (int turn = 0; turn < TURNS; turn++)
        if (const int c = offset + turn * STRIDE; c >= inherited.first && c < inherited.end)
            value[turn] = source(0, source_column[c]);
#pragma unroll
    for (int turn = 0; turn < TURNS; turn++)
        if (const int c = offset + turn * STRIDE; c >= inherited.first && c < inherited.end)
            t.z(i, t.columns.first + c) = value[turn];
}

/* A thread has one candidate, or one wanted entry. */
__global__ void __launch_bounds__(STEP_THREADS)
    place_or_pick(const __grid_constant__ inversion z, step_batch batch) {
    follow_previous_kernel();
    const block_share share = find_share(z, batch);
    const inverted_front *front = share.front;
    const int64_t k = share.number * ITEMS_A_BLOCK + threadIdx.x;
    if (batch.kind == PLACE_STEP && k < front->factor.candidates) note_place(&z, front, (int32_t)k);
    if (batch.kind == PICK_STEP && front->first_entry + k < front->end_entry)
        pick_entry(&z, front, front->first_entry + k);
}

/* A block_buffer holds a block by columns, padded so that its rows too lie on different banks. */
struct block_buffer {
    scalar values[INVERSE_BLOCK][INVERSE_BLOCK + 1];

    __device__ scalar &operator()(int i, int j) { return values[j][i]; }
};

/* A warp has some rows of the tile, and a lane one column of those. Each column in turn, from the
 * last, is finished, and goes by shuffles to the lanes before it. */
__global__ void __launch_bounds__(STEP_THREADS) solve_tiles(inversion z, step_batch batch) {
    constexpr int ROWS = GPU_TILE / STEP_WARPS;
    __shared__ block_buffer l;
    follow_previous_kernel();
    const block_share share = find_share(z, batch);
    const half_tile t(share);
    const int32_t width = length(t.columns), j = t.columns.first + lane();
    const int32_t top = t.rows.first + warp() * ROWS;
    const int32_t height = lane() < width ? t.rows.end - top : 0;
    scalar x[ROWS];
#pragma unroll
    for (int r = 0; r < ROWS; r++) x[r] = r < height ? t.z(top + r, j) : (scalar)0;
#pragma unroll
    for (int k = warp(); k < INVERSE_BLOCK; k += STEP_WARPS)
        l(lane(), k) = k < lane() && lane() < width ? t.l(j, t.columns.first + k) : (scalar)0;
    __syncthreads();
    if (top >= t.rows.end) return;
#pragma unroll 1
    for (int k = width - 1; k > 0; k--) {
        const scalar factor = l(k, lane());
#pragma unroll
        for (int r = 0; r < ROWS; r++) x[r] -= __shfl_sync(WHOLE_WARP, x[r], k) * factor;
    }
    const matrix_view other = {(scalar *)share.front->z[other_half(share.front, t.half)], t.z.ld};
#pragma unroll
    for (int r = 0; r < ROWS; r++)
        if (r < height) t.z(top + r, j) = x[r], other(j, top + r) = mirrored(x[r]);
}

/* finish_pivots is for one warp, in which lane i has row i and column i. `lu` has L below its
 * diagonal, and U above. */
__device__ void finish_pivots(block_buffer &z, block_buffer &lu, int order, int pivots,
                              bool is_symmetric) {
    const int i = lane();
#pragma unroll 1
    for (int k = pivots - 1; k >= 0; k--) {
        scalar term = 0;
        if (i > k && i < order) {
            scalar below = z(i, k), beside = z(k, i);
#pragma unroll unrolled(4)
            for (int j = k + 1; j < order; j++) {
                below -= z(i, j) * lu(j, k);
                if (!is_symmetric) beside -= lu(k, j) * z(j, i);
            }
            if (is_symmetric) beside = mirrored(below);
            z(i, k) = below, z(k, i) = beside;
            term = beside * lu(i, k);
        }
        term = sum_over(WARP, term);
        if (i == k) z(k, k) = on_diagonal(z(k, k) - term);
        __syncwarp();
    }
}

/* The block fetches both halves into one square, and its first warp finishes that. */
__global__ void __launch_bounds__(STEP_THREADS) finish_diagonals(inversion z, step_batch batch) {
    __shared__ block_buffer square, lu;
    follow_previous_kernel();
    const block_share share = find_share(z, batch);
    const inverted_front *front = share.front;
    const dense_front &factor = front->factor;
    const int32_t first = share.step.rows.first, order = length(share.step.rows), i = lane();
    const int32_t pivots = length(share.step.columns), other = other_half(front, 0);
    const auto block_of = [=](void *values, int64_t ld) {
        return matrix_view{(scalar *)values, ld}.from(first, first);
    };
    const matrix_view lower = block_of(front->z[0], front->ld),
                      upper = block_of(front->z[other], front->ld);
    const matrix_view l = block_of(factor.l, factor.ld),
                      u = other ? block_of(factor.u, factor.ld) : l;
#pragma unroll
    for (int j = warp(); j < INVERSE_BLOCK; j += STEP_WARPS) {
        if (i < j || i >= order) continue;
        square(i, j) = lower(i, j);
        if (i > j) square(j, i) = mirrored(upper(i, j));
        if (i > j && j < pivots) lu(i, j) = l(i, j), lu(j, i) = u(i, j);
    }
    __syncthreads();
    if (warp() == 0) finish_pivots(square, lu, order, pivots, other == 0);
    __syncthreads();
    for (int j = warp(); j < order && i < order; j += STEP_WARPS) {
        lower(i, j) = square(i, j);
        if (other) upper(i, j) = square(j, i);
    }
}

} // namespace

void take_inverse_steps(gpu *g, const inversion *z, const step_batch *batch) {
    if (batch->kind == PRODUCT_STEP) return subtract_inverse_products(g, z, batch);
    launch(g,
           batch->kind == INHERIT_STEP    ? inherit_tiles
           : batch->kind == SOLVE_STEP    ? solve_tiles
           : batch->kind == DIAGONAL_STEP ? finish_diagonals
                                          : place_or_pick,
           {batch->blocks, STEP_THREADS}, *z, *batch);
}
