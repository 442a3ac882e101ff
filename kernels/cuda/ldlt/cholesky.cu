/* Turns a root's Cholesky factor C into L D Lᴴ, where D holds the squares of C's diagonal. */
#include "kernels/cuda/wave.cuh"

namespace {

constexpr int CHOLESKY_THREADS = 256;

/* A block a column. The front's `end` comes down to the first pivot that does not pass. */
__global__ void __launch_bounds__(CHOLESKY_THREADS)
    divide_by_diagonal(const gpu_factors factors, int32_t f, const int32_t *info) {
    follow_previous_kernel();
    gpu_front &front = factors.fronts[f];
    const int32_t j = blockIdx.x;
    const matrix_view c = columns_of(front, front.assembled[0]), l = factor_of(front, 0);
    const real root = real_part(c(j, j));
    for (int32_t i = j + threadIdx.x; i < front.factor.rows; i += CHOLESKY_THREADS)
        l(i, j) = i == j ? (scalar)1 : c(i, j) * (1 / root);
    if (threadIdx.x != 0) return;
    scalar *d = (scalar *)front.factor.d + 2 * (int64_t)j;
    d[0] = root * root, d[1] = 0;
    if (j + 1 == *info || !passes_in_order(d[0], factors.rule)) atomicMin(&front.progress.end, j);
}

__global__ void end_elimination(const gpu_factors factors, int32_t f) {
    follow_previous_kernel();
    gpu_progress &progress = factors.fronts[f].progress;
    progress.done = progress.end;
    progress.stage = ELIMINATED;
}

} // namespace

void adopt_cholesky(gpu *g, const gpu_factors *factors, int32_t f, int32_t order,
                    const int32_t *info) {
    launch(g, divide_by_diagonal, {order, CHOLESKY_THREADS}, *factors, f, info);
    launch(g, end_elimination, {1, 1}, *factors, f);
}
