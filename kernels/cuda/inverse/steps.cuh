/* How a thread block finds its share of a batch of steps. */
#ifndef KERNELS_CUDA_INVERSE_STEPS_CUH
#define KERNELS_CUDA_INVERSE_STEPS_CUH
#include "kernels/cuda/device.cuh"

/* A block_share is a step, and the block's number among that step's. */
struct block_share {
    inverse_step step;
    const inverted_front *front;
    int64_t number;
};

__device__ inline block_share find_share(const inversion &z, const step_batch &batch) {
    int32_t low = 0;
    for (int32_t high = batch.count; high - low > 1;) {
        const int32_t middle = low + (high - low) / 2;
        (batch.steps[middle].first_block <= blockIdx.x ? low : high) = middle;
    }
    const batched_step found = batch.steps[low];
    return {found.step, &z.fronts[found.step.front], blockIdx.x - found.first_block};
}

/* A half_tile is a block's share of a step that goes by tiles. Neighbouring blocks have the same
 * rows, and so read the same rows of Z. */
struct half_tile {
    int32_t half;
    span rows, columns;
    matrix_view z, l; /* of that half */

    __device__ explicit half_tile(const block_share &share) {
        const inverse_step &step = share.step;
        const dense_front &factor = share.front->factor;
        const int32_t across = count_tiles(length(step.columns), GPU_TILE);
        const int32_t down = count_tiles(length(step.rows), GPU_TILE);
        const int32_t number = (int32_t)share.number, row = number / across;
        const int32_t top = step.rows.first + row % down * GPU_TILE;
        const int32_t left = step.columns.first + number % across * GPU_TILE;
        half = row / down;
        rows = {top, min32(top + GPU_TILE, step.rows.end)};
        columns = {left, min32(left + GPU_TILE, step.columns.end)};
        z = {(scalar *)share.front->z[half], share.front->ld};
        l = {(scalar *)(half ? factor.u : factor.l), factor.ld};
    }
};

#endif
