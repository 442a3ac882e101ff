/* Vectors on the host, and their way into the sweeps and out again. */
#include "lib/solve/blocks.h"

static void *allocate(solve_context *work, int64_t bytes) {
    void *data = pool_allocate(&work->vectors, bytes);
    if (!data) out_of_memory(work->run, "solving");
    return data;
}

static void release(solve_context *work, void *data, int64_t bytes) {
    pool_free(&work->vectors, data, bytes);
}

static void copy_bytes(const solve_context *work, void *to, const void *from, int64_t bytes) {
    (void)work;
    memmove(to, from, bytes);
}

static void copy(const solve_context *work, dense_block from, dense_block to) {
    const runtime *run = work->run;
    for (int32_t c = 0; c < to.columns; c++)
        memmove(columns_at(run, to, c, 1).values, columns_at(run, from, c, 1).values,
                to.rows * run->kernels->scalar_bytes);
}

static mf_status sweep_in_floats(solve_context *work, void *x, int32_t columns) {
    const runtime *run = work->run;
    const int64_t count = (int64_t)work->tree->n * columns;
    const int64_t bytes = count * run->front_kernels->scalar_bytes;
    int32_t exponent[HOST_MAX_COLUMNS] = {0};
    const narrowed_block block = {x, allocate(work, bytes), work->tree->n, columns, exponent};
    if (!block.narrow) return status_of(run);
    run->kernels->narrow(block, threads_for(run, (double)count));
    const mf_status status = sweep_part(work, block.narrow, columns, WHOLE_SOLVE);
    if (status == MF_OK) run->kernels->widen(block, threads_for(run, (double)count));
    release(work, block.narrow, bytes);
    return status;
}

/* The factors' tiny pivots would blow up the least rounding error along the null space. */
static void project(const solve_context *work, bool is_b, char *x, int32_t columns) {
    const null_space *null = &work->factors->null;
    const host_kernels *kernels = work->run->kernels;
    for (const singular_part *part = null->parts; part != end_of_parts(null); part++)
        kernels->project(is_b != work->transposed ? part->left : part->basis, is_b, columns,
                         x + kernels->scalar_bytes * part->unknowns.first * columns);
}

mf_status sweep_in_units(solve_context *work, void *x, int32_t columns) {
    double *const *rounding = work->factors->null.rounding;
    project(work, true, x, columns);
    work->run->kernels->multiply_rows(rounding[axis_of_b(work)], work->tree->n, columns, x);
    const mf_status status = sweep_part(work, x, columns, WHOLE_SOLVE);
    work->run->kernels->multiply_rows(rounding[axis_of_x(work)], work->tree->n, columns, x);
    project(work, false, x, columns);
    return status;
}

/* A passage is one way through the factors: the order and the scale on the way in and out, and the
 * sweep between. */
typedef struct {
    row_transform in, out;
    mf_part part;
    bool in_units;
} passage;

static row_transform scaled_order(solve_context *work, axis along) {
    return (row_transform){position_of(work->tree, along), scale_on_host(work->factors, along)};
}

static row_transform order_in_units(const solve_context *work, axis along) {
    return (row_transform){position_of(work->tree, along), work->factors->null.unit[along]};
}

static mf_status pass_through(solve_context *work, passage way, dense_block b,
                              const dense_block *base, dense_block result) {
    const host_kernels *kernels = work->run->kernels;

    const int threads = threads_for(work->run, (double)b.rows * b.columns);
    const int64_t bytes = kernels->scalar_bytes * b.rows * b.columns;
    void *x = allocate(work, bytes);
    if (!x) return status_of(work->run);
    kernels->to_tree_order(b, way.in, x, threads);
    const mf_status status = way.in_units          ? sweep_in_units(work, x, b.columns)
                             : is_mixed(work->run) ? sweep_in_floats(work, x, b.columns)
                                                   : sweep_part(work, x, b.columns, way.part);
    if (status == MF_OK) kernels->from_tree_order(x, way.out, base, result, threads);
    release(work, x, bytes);
    return status;
}

mf_status substitute_plainly(solve_context *work, dense_block b, const dense_block *base,
                             dense_block result) {
    const passage way = {scaled_order(work, axis_of_b(work)), scaled_order(work, axis_of_x(work)),
                         WHOLE_SOLVE};
    return pass_through(work, way, b, base, result);
}

static mf_status substitute(solve_context *work, dense_block b, const dense_block *base,
                            dense_block result) {
    if (work->factors->null.part_count == 0) return substitute_plainly(work, b, base, result);
    const passage way = {order_in_units(work, axis_of_b(work)),
                         order_in_units(work, axis_of_x(work)), WHOLE_SOLVE, true};
    return pass_through(work, way, b, base, result);
}

static void conjugate_vectors(const solve_context *work, dense_block block) {
    work->run->kernels->conjugate(block);
}

static void lift(const solve_context *work, dense_block block) {
    const csr_matrix *a = matrix_on_host(work->matrix);
    work->run->kernels->lift(a, &work->matrix->other, work->transposed, block,
                             threads_for(work->run, (double)a->start[a->n]));
}

/* In A = G D H the scales belong to G and H. Between the parts, a pivot lies at its column. */
mf_status solve_part(solve_context *work, mf_part part, right_hand_sides given) {
    const int32_t n = given.b.rows;
    const int32_t width = columns_that_fit(work, (int32_t)min64(given.columns, HOST_MAX_COLUMNS));
    double *ones = allocate(work, n * (int64_t)sizeof *ones);
    if (!ones) return status_of(work->run);
    for (int32_t i = 0; i < n; i++) ones[i] = 1;
    const row_transform between = {position_of(work->tree, COLUMNS), ones};
    const passage way = {part == MF_FORWARD ? scaled_order(work, axis_of_b(work)) : between,
                         part == MF_BACKWARD ? scaled_order(work, axis_of_x(work)) : between, part};
    mf_status status = MF_OK;
    for (int64_t first = 0; status == MF_OK && first < given.columns; first += width) {
        const int32_t count = (int32_t)min64(width, given.columns - first);
        const dense_block x = columns_at(work->run, given.x, first, count);
        copy(work, columns_at(work->run, given.b, first, count), x);
        if (part == MF_FORWARD) reduce_b(work, &host_vectors, x);
        if (part != MF_FORWARD && work->conjugated) conjugate_vectors(work, x);
        status = pass_through(work, way, x, NULL, x);
        if (part == MF_BACKWARD) recover_x(work, &host_vectors, x);
        if (part != MF_BACKWARD && work->conjugated) conjugate_vectors(work, x);
    }
    release(work, ones, n * (int64_t)sizeof *ones);
    return status;
}

static void residual(const solve_context *work, const residual_job *job, double *error) {
    const csr_matrix *a = oriented_on_host(work->matrix, work->transposed);
    const int threads = threads_for(work->run, (double)a->start[a->n] * job->x.columns);
    vector_norms norms[HOST_MAX_COLUMNS];
    work->run->kernels->find_norms(a, job->x, norms, threads);
    work->run->kernels->residual(a, job, norms, error, threads);
}

/* All fused kernels get the product's threads, so that each finds its rows in its own cache. */
static void run_fused(const solve_context *work, fused_kernel *kernel) {
    (kernel->steps[0].kind == MULTIPLY ? matrix_on_host : units_on_host)(work->matrix);
    const csr_matrix *a = oriented(work->matrix, work->transposed);
    kernel->matrix = *a;
    work->run->kernels->run_fused(kernel, threads_for(work->run, (double)a->start[a->n]));
}

const vector_side host_vectors = {.allocate = allocate,
                                  .release = release,
                                  .read = copy_bytes,
                                  .copy = copy,
                                  .substitute = substitute,
                                  .residual = residual,
                                  .run_fused = run_fused,
                                  .conjugate = conjugate_vectors,
                                  .lift = lift};
