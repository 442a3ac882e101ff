/* What follows a step or a search of a large front: its rows move, and its next work is queued. */
#ifndef KERNELS_CUDA_PROGRESS_CUH
#define KERNELS_CUDA_PROGRESS_CUH
#include "kernels/cuda/wave.cuh"

constexpr int32_t MOVED_WIDTH = 32; /* the columns of one task */
constexpr int32_t MAX_MOVES = sizeof panel_record::moves / sizeof(row_move);

/* A step_shape is the panels that a step tries, and the strips of rows below them all. Its tasks
 * are the diagonal block of each panel, and a strip in each half for the rows of each panel but the
 * first, and for those below. */
struct step_shape {
    span columns;
    int32_t panels, rows, origin, strips_below;

    __device__ step_shape(const dense_front &front, const gpu_progress &p)
        : columns{p.done, min(p.done + p.reach * GPU_TILE, p.end)},
          panels(count_tiles(length(columns), GPU_TILE)), rows(front.rows),
          origin(grid_origin({columns.end, rows}, GPU_TILE)),
          strips_below(columns.end < rows ? count_tiles(rows - origin, GPU_TILE) : 0) {}

    __device__ span panel(int32_t k) const {
        const int32_t first = columns.first + k * GPU_TILE;
        return {first, min(first + GPU_TILE, columns.end)};
    }

    __device__ span strip_below(int32_t k) const {
        const int32_t top = origin + k * GPU_TILE;
        return {max(top, columns.end), min(top + GPU_TILE, rows)};
    }

    __device__ int32_t tasks(int32_t halves) const {
        return panels + halves * (panels - 1 + strips_below);
    }
};

/* One warp calls each of these. */

/* For the step after `wave.step`. A task names only the front, whose blocks share the work out by
 * their tickets. The rounds go as the tickets do: a diagonal block, the next panel's strips, and so
 * on, with the strips below in the last. So in a wave of many fronts, no block need wait. */
__device__ inline void queue_step(const wave_view &wave, int32_t f, const step_shape &shape) {
    constexpr int LAST = STEP_ROUNDS - 1;
    const int queue = PANEL_TILES + (wave.step + 1) % 2, round = lane();
    const int32_t below = wave.halves * shape.strips_below;
    const int32_t count = round == LAST                   ? below
                          : round >= 2 * shape.panels - 1 ? 0
                          : round % 2                     ? wave.halves
                                                          : 1;
    const int32_t at =
        count ? atomicAdd(&wave.counters->queues[wave.counter_of(queue) + round].count, count) : 0;
#pragma unroll 1
    for (int32_t k = 0; round < LAST && k < count; k++)
        wave.tasks(queue, round)[at + k] = {f, 0, 0, 0};
    gpu_task *rest = wave.tasks(queue, LAST) + __shfl_sync(WHOLE_WARP, at, LAST);
#pragma unroll 1
    for (int32_t k = lane(); k < below; k += WARP) rest[k] = {f, 0, 0, 0};
}

/* Makes a panel's first `count` moves in the order of a half now, and has them made in its columns
 * before `done`. */
__device__ inline void make_moves(const wave_view &wave, int32_t f, const gpu_front &front,
                                  int half, int panel, int32_t count, int32_t done) {
    panel_record &record = record_of(front, half, panel);
    const row_move *moves = record.moves;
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
    if (lane() == 0) record.move_count = count, wave.fronts[f].progress.reordered = true;
    if (count > 0)
        wave.queue_run(MOVED_COLUMNS, f, count_tiles(done, MOVED_WIDTH), (int16_t)half,
                       (int16_t)panel);
}

#endif
