/* Vectors on their way to factors in floats, and back. */
#include "kernels/host/sparse/fused.h"
#include "kernels/step.h"

void narrow_block(narrowed_block block, int threads) {
    const scalar *from = block.wide;
    narrow_scalar *to = block.narrow;
    const int32_t columns = block.columns;
    int32_t *exponent = block.exponent;
#pragma omp parallel for num_threads(threads) reduction(max : exponent[:columns])
    for (int64_t i = 0; i < block.rows; i++)
        for (int32_t c = 0; c < columns; c++)
            exponent[c] = max32(exponent[c], biased_exponent(from[i * columns + c]));
#pragma omp parallel for num_threads(threads)
    for (int64_t i = 0; i < block.rows; i++)
        for (int32_t c = 0; c < columns; c++)
            to[i * columns + c] = narrowed(from[i * columns + c], exponent[c]);
}

void widen_block(narrowed_block block, int threads) {
    const narrow_scalar *from = block.narrow;
    scalar *to = block.wide;
    const int32_t columns = block.columns;
#pragma omp parallel for num_threads(threads)
    for (int64_t i = 0; i < block.rows; i++)
        for (int32_t c = 0; c < columns; c++)
            to[i * columns + c] = widened(from[i * columns + c], block.exponent[c]);
}
