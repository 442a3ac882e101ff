/* Fused kernels on vectors, and their way to floats and back, by the host's kernels. */
#include "test/simulator/typed.h"

static void expect_reduction(const gpu *g, const fused_kernel *kernel, int32_t number) {
    if (number != NO_REDUCTION) EXPECT_ARRAY(g, kernel->reductions + number, 1);
}

static void expect_coefficient(const gpu *g, const fused_kernel *kernel, coefficient c) {
    expect_reduction(g, kernel, c.times);
    expect_reduction(g, kernel, c.over);
    for (const vector_step *step = kernel->steps; step < kernel->steps + kernel->count; step++)
        insist(step->finds == NO_REDUCTION || (step->finds != c.times && step->finds != c.over),
               "no reduction that its own kernel reads");
}

void run_queued_fused(gpu *g, const command *c) {
    const fused_kernel *kernel = &c->kernel;
    const int32_t n = c->a.csr.n;
    expect_matrix(g, &c->a);
    insist(kernel->matrix.values == c->a.csr.values, "a fused kernel with the GPU's own matrix");
    spoil(g, kernel->parts, sizeof(reduction) * MAX_STEPS * MAX_FUSED_PARTS, "room for the parts");
    for (const vector_step *step = kernel->steps; step < kernel->steps + kernel->count; step++) {
        insist(step->kind != MULTIPLY || (kernel->count == 1 && step->z != step->x),
               "a product by itself, into another vector");
        if (step->x) EXPECT_SCALARS(g, step->x, n);
        if (step->y) EXPECT_SCALARS(g, step->y, n);
        if (step->z) EXPECT_SCALARS(g, step->z, n);
        expect_reduction(g, kernel, step->finds);
        expect_coefficient(g, kernel, step->a);
        expect_coefficient(g, kernel, step->b);
    }
    host_kernels_for(SCALAR_TYPE)->run_fused(kernel, 1);
}

static narrowed_block expected(const gpu *g, narrowed_block block) {
    insist(block.columns > 0 && block.columns <= GPU_MAX_COLUMNS, "columns that the kernels take");
    EXPECT_SCALARS(g, block.wide, block.rows * block.columns);
    EXPECT_ARRAY(g, (narrow_scalar *)block.narrow, block.rows * block.columns);
    EXPECT_ARRAY(g, block.exponent, block.columns);
    return block;
}

void run_narrow(gpu *g, const command *c) {
    const narrowed_block block = expected(g, c->narrowed);
    for (int32_t k = 0; k < block.columns; k++) block.exponent[k] = 0;
    host_kernels_for(SCALAR_TYPE)->narrow(block, 1);
}

void run_widen(gpu *g, const command *c) {
    host_kernels_for(SCALAR_TYPE)->widen(expected(g, c->narrowed), 1);
}
