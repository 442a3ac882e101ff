/* Vectors on the GPU. */
#include "lib/solve/solve.h"

static void *allocate(solve_context *work, int64_t bytes) {
    void *data = link_borrow(link_of(work), bytes);
    if (!data) gpu_is_full(link_of(work), "hold the vectors");
    return data;
}

static void release(solve_context *work, void *data, int64_t bytes) {
    (void)data, (void)bytes;
    link_return(link_of(work), link_of(work)->borrowed_count - 1);
}

static void fetch(const solve_context *work, void *to, const void *from, int64_t bytes) {
    download(link_of(work), to, from, bytes);
}

static void copy(const solve_context *work, dense_block from, dense_block to) {
    kernels_of(link_of(work))->copy_block(link_of(work)->device, from, to);
}

static mf_status sweep_in_floats(solve_context *work, void *x, int32_t columns) {
    gpu_link *link = link_of(work);
    const int32_t n = work->tree->n;
    const narrowed_block block = {
        x, allocate(work, work->run->front_kernels->scalar_bytes * n * columns), n, columns,
        link->results->exponent};
    if (!block.narrow) return status_of(work->run);
    kernels_of(link)->narrow(link->device, block);
    const mf_status status = sweep_waves(work, block.narrow, columns, WHOLE_SOLVE);
    if (status == MF_OK) kernels_of(link)->widen(link->device, block);
    return status;
}

static row_transform scaled_order(const solve_context *work, axis along) {
    const gpu_axis *maps = &work->factors->gpu.along[along];
    return (row_transform){maps->position, maps->scale};
}

static mf_status substitute(solve_context *work, dense_block b, const dense_block *base,
                            dense_block result) {
    gpu_link *link = link_of(work);

    const int borrowed = link->borrowed_count;
    void *x = allocate_like(&gpu_vectors, work, b).values;
    if (!x) return status_of(work->run);
    kernels_of(link)->to_tree_order(link->device, b, scaled_order(work, axis_of_b(work)), x);
    const mf_status status = is_mixed(work->run) ? sweep_in_floats(work, x, b.columns)
                                                 : sweep_waves(work, x, b.columns, WHOLE_SOLVE);
    if (status == MF_OK)
        kernels_of(link)->from_tree_order(link->device, x, scaled_order(work, axis_of_x(work)),
                                          base, result);
    link_return(link, borrowed);
    return status;
}

static void residual(const solve_context *work, const residual_job *job, double *error) {
    gpu_link *link = link_of(work);
    const gpu_matrix a = matrix_on_gpu(work->matrix, work->transposed);
    const bool timed = begin_gpu_span(link, span_named("residual"));
    kernels_of(link)->residual(link->device, &a, job);
    end_gpu_span(link, timed);
    download(link, error, link->results->error, job->x.columns * (int64_t)sizeof *error);
    if (link_error(link)) memset(error, 0, job->x.columns * sizeof *error);
}

static void run_fused(const solve_context *work, fused_kernel *kernel) {
    const gpu_matrix a = matrix_on_gpu(work->matrix, work->transposed);
    kernel->matrix = a.csr;
    kernels_of(link_of(work))->run_fused(link_of(work)->device, &a, kernel);
}

static void conjugate_vectors(const solve_context *work, dense_block block) {
    kernels_of(link_of(work))->conjugate(link_of(work)->device, block);
}

static void lift(const solve_context *work, dense_block block) {
    const gpu_matrix a = matrix_on_gpu(work->matrix, false);
    kernels_of(link_of(work))->lift(link_of(work)->device, &a, work->transposed, block);
}

const vector_side gpu_vectors = {.on_gpu = true,
                                 .allocate = allocate,
                                 .release = release,
                                 .read = fetch,
                                 .copy = copy,
                                 .substitute = substitute,
                                 .residual = residual,
                                 .run_fused = run_fused,
                                 .conjugate = conjugate_vectors,
                                 .lift = lift};
