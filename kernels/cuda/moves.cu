/* When candidates change places, their rows follow in the columns that are already eliminated. */
#include "kernels/cuda/progress.cuh"

namespace {

constexpr int MOVE_THREADS = 256, MOVE_WARPS = MOVE_THREADS / WARP;

constexpr int MOVES_A_LANE = MAX_MOVES / WARP, MOVED_A_WARP = MOVED_WIDTH / MOVE_WARPS;

/* The warp reads all that moves in its columns before it writes any. Those from `own` on are the
 * panel's own. */
__device__ void move_in_columns(matrix_view m, span columns, int32_t own,
                                const row_move (&moves)[MOVES_A_LANE]) {
    scalar moved[MOVED_A_WARP][MOVES_A_LANE];
#pragma unroll
    for (int c = 0; c < MOVED_A_WARP; c++)
#pragma unroll
        for (int k = 0; k < MOVES_A_LANE; k++)
            if (const int32_t j = columns.first + c; j < columns.end && moves[k].to >= 0)
                moved[c][k] = m(j >= own ? moves[k].from_own : moves[k].from_earlier, j);
    __syncwarp();
#pragma unroll
    for (int c = 0; c < MOVED_A_WARP; c++)
#pragma unroll
        for (int k = 0; k < MOVES_A_LANE; k++)
            if (columns.first + c < columns.end && moves[k].to >= 0)
                m(moves[k].to, columns.first + c) = moved[c][k];
}

/* A task has the moves of one panel. `scaled` has the last half's rows, and is needed in those of
 * the candidates only until `assembled` has seen it. */
__global__ void __launch_bounds__(MOVE_THREADS) move_eliminated_rows(const wave_view wave) {
    follow_previous_kernel();
    wave.drain(MOVED_COLUMNS, [&](gpu_task task, auto) {
        const gpu_front &front = wave.fronts[task.front];
        const gpu_progress p = front.progress;
        const panel_record &record = record_of(front, task.half, task.across);
        const int32_t count = record.move_count, own = p.step.first + task.across * GPU_TILE;
        row_move moves[MOVES_A_LANE];
#pragma unroll
        for (int k = 0; k < MOVES_A_LANE; k++) {
            moves[k] = record.moves[k * WARP + lane()];
            if (k * WARP + lane() >= count) moves[k].to = -1;
        }
        const int32_t first = task.down * MOVED_WIDTH + warp() * MOVED_A_WARP;
        const int32_t end = min(first + MOVED_A_WARP, min(own + GPU_TILE, p.done));
        move_in_columns(factor_of(front, task.half), {first, end}, own, moves);
        if (task.half == wave.halves - 1)
            move_in_columns(columns_of(front, front.scaled), {max(first, p.was_applied), end}, own,
                            moves);
    });
}

} // namespace

void move_rows(gpu *g, const wave_view &wave) {
    launch(g, move_eliminated_rows, {blocks_to_drain(g, wave, 2), MOVE_THREADS}, wave);
}
