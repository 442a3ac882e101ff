/* A fused kernel on vectors, and the product with the matrix. As many blocks as the card holds at
 * once go over the rows together. */
#include "kernels/cuda/sparse/reductions.cuh"

namespace {

/* On a multiprocessor. More blocks of the product push each other's rows out of its cache. */
constexpr int FUSED_BLOCKS = resident(8), PRODUCT_BLOCKS = resident(5);

/* The steps that no iteration repeats often, out of line to keep the others' registers few. */
__device__ __noinline__ double take_rare_step(const fused_kernel &kernel, const vector_step &step,
                                              int64_t i, scalar a, scalar x, scalar b, scalar y) {
    if (!step.z) return size_of_row(&kernel, step.kind, i, a, x, b, y);
    ((scalar *)step.z)[i] = value_of_row(&kernel, step.kind, i, a, x, b, y);
    return 0;
}

__device__ void take_step(const fused_kernel &kernel, const vector_step &step, int64_t i, scalar a,
                          scalar b, wide_scalar &found) {
    const scalar x = entry_of(step.x, i), y = entry_of(step.y, i);
    if (step.kind == SET_SUM)
        ((scalar *)step.z)[i] = value_of_row(&kernel, SET_SUM, i, a, x, b, y);
    else if (step.kind == SET_ENTRYWISE)
        ((scalar *)step.z)[i] = value_of_row(&kernel, SET_ENTRYWISE, i, a, x, b, y);
    else if (step.kind == FIND_DOT || step.kind == FIND_PAIRING)
        found += term_of_row(step.kind, x, y);
    else
        found = merged(step.kind, found, take_rare_step(kernel, step, i, a, x, b, y));
}

/* A thread takes a row through all the steps, so it reads only what it wrote itself. */
__global__ void __launch_bounds__(ROW_THREADS, blocks_that_fit(ROW_THREADS, FUSED_BLOCKS))
    take_steps(const __grid_constant__ fused_kernel kernel, unsigned *arrivals) {
    __shared__ vector_step steps[MAX_STEPS];
    __shared__ scalar factor[MAX_STEPS][2];
    __shared__ found_by_thread found[MAX_STEPS];
    if (threadIdx.x < sizeof steps / sizeof(uint64_t))
        ((uint64_t *)steps)[threadIdx.x] = ((const uint64_t *)kernel.steps)[threadIdx.x];
    for (int s = 0; s < kernel.count; s++) found[s][threadIdx.x] = 0;
    __syncthreads();
    follow_previous_kernel();
    if (threadIdx.x < 2 * kernel.count) {
        const vector_step &step = steps[threadIdx.x / 2];
        factor[threadIdx.x / 2][threadIdx.x % 2] =
            (scalar)evaluate(threadIdx.x % 2 ? step.b : step.a, kernel.reductions);
    }
    __syncthreads();
    for (unsigned i = (unsigned)thread_number(); i < kernel.matrix.n; i += gridDim.x * ROW_THREADS)
#pragma unroll 1
        for (int s = 0; s < kernel.count; s++)
            take_step(kernel, steps[s], i, factor[s][0], factor[s][1], found[s][threadIdx.x]);
    if (arrivals) write_reductions(kernel, found, arrivals);
}

/* part_of_product sums every step-th of these entries, from the one at `place` on, times x. The
 * matrix is read as a stream, which leaves the cache to the vectors. */
__device__ scalar part_of_product(const csr_matrix &a, const scalar *x, int64_t first,
                                  unsigned count, unsigned place, unsigned step) {
    const int32_t *columns = a.column + first;
    const scalar *values = (const scalar *)a.values + first;
    scalar sum = 0;
    for (unsigned p = place; p < count; p += ENTRIES_IN_FLIGHT * step) {
        int32_t column[ENTRIES_IN_FLIGHT];
        scalar value[ENTRIES_IN_FLIGHT];
#pragma unroll
        for (int k = 0; k < ENTRIES_IN_FLIGHT; k++) {
            const bool exists = p + k * step < count;
            column[k] = exists ? __ldcs(&columns[p + k * step]) : -1;
            value[k] = exists ? __ldcs(&values[p + k * step]) : 0;
        }
#pragma unroll
        for (int k = 0; k < ENTRIES_IN_FLIGHT; k++)
            sum += value[k] * (column[k] < 0 ? 0 : x[column[k]]);
    }
    return sum;
}

/* The dense_list is that of a gpu_matrix. */
struct dense_list {
    const int32_t *row;
    int32_t count;
    unsigned length;
};

/* A row has a run of lanes, and a dense one a block. */
__global__ void __launch_bounds__(ROW_THREADS, blocks_that_fit(ROW_THREADS, PRODUCT_BLOCKS))
    multiply_rows(const __grid_constant__ fused_kernel kernel, dense_list dense, int lanes,
                  unsigned *arrivals) {
    __shared__ found_by_thread found;
    follow_previous_kernel();
    const csr_matrix &a = kernel.matrix;
    const scalar *x = (const scalar *)kernel.steps[0].x;
    scalar *z = (scalar *)kernel.steps[0].z;
    wide_scalar pairing = 0;
#pragma unroll 1
    for (int32_t k = blockIdx.x; k < dense.count; k += gridDim.x) {
        const int32_t i = dense.row[k];
        const scalar sum = sum_over_block(part_of_product(
            a, x, a.start[i], (unsigned)(a.start[i + 1] - a.start[i]), threadIdx.x, ROW_THREADS));
        if (threadIdx.x == 0) pairing += term_of_row(FIND_PAIRING, x[i], z[i] = sum);
    }
    const int shift = __ffs(lanes) - 1, place = (int)threadIdx.x & (lanes - 1);
    const unsigned n = a.n, stride = gridDim.x * ROW_THREADS >> shift;
    unsigned row = (unsigned)thread_number() >> shift;
    int64_t first = a.start[min(row, n)], end = a.start[min(row + 1, n)];
    for (; __any_sync(WHOLE_WARP, row < n); row += stride) {
        const int64_t start = first;
        const unsigned count = (unsigned)(end - first);
        const bool is_dense = count > dense.length;
        first = a.start[min(row + stride, n)], end = a.start[min(row + stride + 1, n)];
        const scalar own = x[min(row, n - 1)];
        const scalar sum =
            sum_over(lanes, part_of_product(a, x, start, is_dense ? 0 : count, place, lanes));
        if (place > 0 || row >= n || is_dense) continue;
        z[row] = sum;
        pairing += term_of_row(FIND_PAIRING, own, sum);
    }
    found[threadIdx.x] = pairing;
    if (arrivals) write_reductions(kernel, &found, arrivals);
}

launch_shape filling(const gpu *g, int64_t threads, int blocks_a_processor) {
    const int max_blocks = min32(g->processors * blocks_a_processor, MAX_FUSED_PARTS);
    return {min32((int32_t)blocks_for(threads, ROW_THREADS), max_blocks), ROW_THREADS};
}

} // namespace

void run_fused(gpu *g, const gpu_matrix *a, const fused_kernel *kernel) {
    unsigned *arrivals = nullptr;
    for (int s = 0; s < kernel->count; s++)
        if (kernel->steps[s].finds != NO_REDUCTION) arrivals = &a->results->arrivals;
    const int lanes = lanes_for(a->entries, a->csr.n);
    if (kernel->steps[0].kind == MULTIPLY)
        launch(g, multiply_rows, filling(g, (int64_t)a->csr.n * lanes, PRODUCT_BLOCKS), *kernel,
               {a->dense_row, a->dense_rows, (unsigned)a->dense_length}, lanes, arrivals);
    else
        launch(g, take_steps, filling(g, a->csr.n, FUSED_BLOCKS), *kernel, arrivals);
}
