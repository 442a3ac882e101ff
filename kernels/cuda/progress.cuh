/* What follows a step or a search of a large front: its rows move, and its next work is queued. */
#ifndef KERNELS_CUDA_PROGRESS_CUH
#define KERNELS_CUDA_PROGRESS_CUH
#include "kernels/cuda/wave.cuh"

constexpr int32_t MOVED_WIDTH = 32; /* the columns of one task */

/* One warp calls each of these. */

__device__ inline int32_t panel_width(span untried) { return min(GPU_TILE, length(untried)); }

__device__ inline int32_t tiles_below(const dense_front &front, span untried) {
    return count_tiles(front.rows - untried.first - panel_width(untried), GPU_TILE);
}

/* For the step after `wave.step`: a task for each tile of each half. A task names only the front,
 * whose blocks share the tiles out by their tickets. */
__device__ inline void queue_panel(const wave_view &wave, int32_t f, const dense_front &front,
                                   span untried) {
    const int first = PANEL_TILES + 2 * ((wave.step + 1) % 2);
    const int32_t below = wave.halves * tiles_below(front, untried);
    const int32_t at =
        lane() < 2 ? atomicAdd(&wave.counters->queues[first + lane()].count, lane() ? below : 1)
                   : 0;
    if (lane() == 0) wave.tasks(first)[at] = {f, 0, 0, 0};
    gpu_task *rest = wave.tasks(first + 1) + __shfl_sync(WHOLE_WARP, at, 1);
#pragma unroll 1
    for (int32_t k = lane(); k < below; k += WARP) rest[k] = {f, 0, 0, 0};
}

/* Makes these moves in the order of a half now, and has them made in its eliminated columns. Those
 * from `own_first` on are the step's own. */
__device__ inline void make_moves(const wave_view &wave, int32_t f, int half, int32_t count,
                                  int32_t own_first, int32_t done) {
    gpu_front &front = wave.fronts[f];
    const row_move *moves = moves_of(front, half);
    int32_t *order = front.order[half];
    int32_t moved[MAX_MOVES / WARP];
    __syncwarp();
#pragma unroll
    for (int k = 0; k < MAX_MOVES / WARP; k++)
        if (k * WARP + lane() < count) moved[k] = order[moves[k * WARP + lane()].from_earlier];
    __syncwarp();
#pragma unroll
    for (int k = 0; k < MAX_MOVES / WARP; k++)
        if (k * WARP + lane() < count) order[moves[k * WARP + lane()].to] = moved[k];
    if (lane() == 0) {
        front.progress.step.first = own_first, front.progress.step.moves[half] = count;
        front.progress.reordered = true;
    }
    if (count > 0) wave.queue_run(MOVED_COLUMNS, f, count_tiles(done, MOVED_WIDTH), (int16_t)half);
}

#endif
