/* Selected inversion and the vendor's libraries, by the host's kernels. */
#include "kernels/host/blas.h"
#include "test/simulator/device.h"

static void run_steps(gpu *g, const command *c) {
    const step_batch *batch = &c->batch;
    EXPECT_ARRAY(g, batch->steps, batch->count);
    int64_t blocks = 0;
    for (const batched_step *s = batch->steps; s < batch->steps + batch->count; s++) {
        const inverted_front *front = &c->inverse.fronts[s->step.front];
        EXPECT_ARRAY(g, front, 1);
        const host_front_kernels *kernels =
            host_front_kernels_for(front->factor.row_order ? LDU : LDLT, (int)c->count);
        for (int32_t half = 0; half < kernels->halves; half++)
            expect_on_device(g, front->z[half],
                             front->ld * front->factor.rows * kernels->scalar_bytes,
                             "Z in device memory");
        insist(s->step.kind == batch->kind && s->first_block == blocks,
               "steps of one kind, whose blocks follow each other");
        blocks += blocks_of_step(front, &s->step);
        kernels->invert(&c->inverse, &s->step, g->team);
    }
    insist(blocks == batch->blocks, "as many blocks as the steps need");
}

void queue_inverse_steps(gpu *g, int type, const inversion *z, const step_batch *batch) {
    enqueue(g, (command){run_steps, .count = type, .inverse = *z, .batch = *batch});
}

static bool start_blas(gpu *g, bool must_emulate) {
    (void)must_emulate;
    return g->has_blas = !call_fails(g) && !simulated.lacks_blas;
}

static bool start_solver(gpu *g) { return g->has_solver = !call_fails(g) && !simulated.lacks_blas; }

static void run_product(gpu *g, const command *c) {
    const dense_product *p = &c->product;
    const int64_t size = host_kernels_for(p->type)->scalar_bytes;
    expect_on_device(g, p->a, (p->lda * (p->depth - 1) + p->rows) * size, "A in device memory");
    const int64_t of_b = p->transposes_b ? p->ldb * (p->depth - 1) + p->columns
                                         : p->ldb * (p->columns - 1) + p->depth;
    expect_on_device(g, p->b, of_b * size, "B in device memory");
    expect_on_device(g, p->c, (p->ldc * (p->columns - 1) + p->rows) * size, "C in device memory");
    insist(blas_is_safe(), "a BLAS to simulate with");
    blas_subtract(
        p->type,
        (product_shape){p->rows, p->columns, p->depth, p->lda, p->ldb, p->ldc, p->transposes_b},
        p->a, p->b, p->c);
}

static void subtract_product(gpu *g, const dense_product *product) {
    insist(g->has_blas, "cuBLAS to have been started");
    simulated_counts.vendor_products++;
    simulated_counts.emulated_products += product->emulated != NEVER_EMULATED;
    enqueue(g, (command){run_product, .product = *product});
}

static int64_t work_bytes(gpu *g, const dense_job *job) {
    insist(g->has_solver, "cuSOLVER to have been started");
    return 1000 + job->a.columns;
}

static void run_job(gpu *g, const dense_job *job) {
    extern operation EACH_TYPE(run_dense_job);
    static operation *const runs[] = {EACH_TYPE(run_dense_job)};
    insist(job->work_bytes == work_bytes(g, job), "the work that was asked for");
    simulated_counts.vendor_jobs++;
    enqueue(g, (command){runs[job->type], .job = *job});
}

const vendor_operations simulated_vendor = {start_blas, start_solver, subtract_product, work_bytes,
                                            run_job};
