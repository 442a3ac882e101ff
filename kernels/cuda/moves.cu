/* When candidates change places, their rows follow in the columns that are already eliminated. */
#include "kernels/cuda/progress.cuh"

namespace {

constexpr int MOVE_THREADS = 256, MOVE_WARPS = MOVE_THREADS / WARP;

/* A warp a column. It reads all that moves before it writes any. */
__device__ void move_in_column(scalar *column, const row_move (&moves)[MAX_MOVES / WARP],
                               bool own) {
    scalar moved[MAX_MOVES / WARP];
#pragma unroll
    for (int k = 0; k < MAX_MOVES / WARP; k++)
        if (moves[k].to >= 0) moved[k] = column[own ? moves[k].from_own : moves[k].from_earlier];
    __syncwarp();
#pragma unroll
    for (int k = 0; k < MAX_MOVES / WARP; k++)
        if (moves[k].to >= 0) column[moves[k].to] = moved[k];
}

/* `scaled` has the last half's rows, and is needed in those of the candidates only until
 * `assembled` has seen it. */
__global__ void __launch_bounds__(MOVE_THREADS) move_eliminated_rows(const wave_view wave) {
    follow_previous_kernel();
    wave.drain(MOVED_COLUMNS, [&](gpu_task task) {
        const gpu_front &front = wave.fronts[task.front];
        const gpu_progress p = front.progress;
        const int32_t count = front.progress.step.moves[task.half];
        const matrix_view l = factor_of(front, task.half);
        const matrix_view scaled = columns_of(front, front.scaled);
        row_move moves[MAX_MOVES / WARP];
#pragma unroll
        for (int k = 0; k < MAX_MOVES / WARP; k++)
            moves[k] = k * WARP + lane() < count ? moves_of(front, task.half)[k * WARP + lane()]
                                                 : row_move{-1, 0, 0};
        const int32_t first = task.down * MOVED_WIDTH, end = min(first + MOVED_WIDTH, p.done);
        for (int32_t j = first + warp(); j < end; j += MOVE_WARPS) {
            move_in_column(&l(0, j), moves, j >= p.step.first);
            if (j >= p.was_applied && task.half == wave.halves - 1)
                move_in_column(&scaled(0, j), moves, j >= p.step.first);
        }
    });
}

} // namespace

void move_rows(gpu *g, const wave_view &wave) {
    launch(g, move_eliminated_rows, {blocks_to_drain(g, wave, 2), MOVE_THREADS}, wave);
}
