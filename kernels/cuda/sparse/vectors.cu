/* Right-hand sides outside the tree: checking, permuting and scaling them, and the residual. */
#include "kernels/cuda/sparse/rows.cuh"

namespace {

__device__ scalar &entry_in(const dense_block &block, int32_t i, int32_t c) {
    return ((scalar *)block.values)[i + c * block.ld];
}

/* The caller's blocks lie by columns and the tree's by rows, so a thread block turns some rows
 * round in shared memory: as many as fill it with this number of columns. */
struct turning {
    static constexpr int VALUES = 2048;
    int32_t columns, height;

    explicit turning(dense_block block)
        : columns(block.columns), height(min32(VALUES / block.columns / WARP * WARP, 512)) {}

    launch_shape shape(int32_t rows) const { return {blocks_for(rows, height), ROW_THREADS}; }

    /* Calls visit(kept, row, column), with the lanes along the columns or along the rows. */
    template <class Visit>
    __device__ void for_each(int32_t rows, bool along_rows, Visit visit) const {
        scalar *kept = &shared_as<scalar>();
#pragma unroll 4
        for (int32_t k = threadIdx.x; k < height * columns; k += ROW_THREADS) {
            const int32_t i = along_rows ? k / columns : k % height;
            const int32_t c = along_rows ? k % columns : k / height;
            const int64_t row = (int64_t)blockIdx.x * height + i;
            if (row < rows) visit(kept[c * (height + 1) + i], (int32_t)row, c);
        }
    }
};

__global__ void __launch_bounds__(ROW_THREADS)
    permute_in(dense_block b, row_transform transform, scalar *x, turning turn) {
    follow_previous_kernel();
    turn.for_each(b.rows, false, [&](scalar &kept, int32_t i, int32_t c) {
        kept = __ldcg(&entry_in(b, i, c)) * __ldg(&transform.scale[i]);
    });
    __syncthreads();
    turn.for_each(b.rows, true, [&](scalar &kept, int32_t i, int32_t c) {
        x[(int64_t)__ldg(&transform.position[i]) * b.columns + c] = kept;
    });
}

__global__ void __launch_bounds__(ROW_THREADS)
    permute_out(const scalar *x, row_transform transform, dense_block base, dense_block result,
                turning turn) {
    follow_previous_kernel();
    turn.for_each(result.rows, true, [&](scalar &kept, int32_t i, int32_t c) {
        kept = __ldcg(&x[(int64_t)__ldg(&transform.position[i]) * result.columns + c]);
    });
    __syncthreads();
    turn.for_each(result.rows, false, [&](scalar &kept, int32_t i, int32_t c) {
        const scalar value = kept * __ldg(&transform.scale[i]);
        entry_in(result, i, c) = base.values ? entry_in(base, i, c) + value : value;
    });
}

/* The kernels below give each thread block a stretch of one column. */
constexpr int STRETCH = 8 * ROW_THREADS;

launch_shape shape_for_stretches(dense_block block) {
    return {blocks_for(block.rows, STRETCH) * block.columns, ROW_THREADS};
}

__device__ int32_t own_column(dense_block block) { return (int32_t)blockIdx.x % block.columns; }

template <class Visit>
__device__ void for_stretch(dense_block block, Visit visit) {
    const int64_t first = (int64_t)(blockIdx.x / block.columns) * STRETCH + threadIdx.x;
#pragma unroll
    for (int k = 0; k < STRETCH; k += ROW_THREADS)
        if (first + k < block.rows) visit((int32_t)(first + k), own_column(block));
}

/* Most warps find the maximum already above their own. */
__device__ void raise_to(void *maximum, size_bits mine) {
    mine = max_over(WARP, mine);
    if (lane() == 0 && mine > __ldcg((size_bits *)maximum)) atomicMax((size_bits *)maximum, mine);
}

__global__ void __launch_bounds__(ROW_THREADS) check_values(dense_block b, gpu_results *results) {
    follow_previous_kernel();
    size_bits from_end = 0;
    for_stretch(b, [&](int32_t i, int32_t c) {
        if (!isfinite(full_magnitude(entry_in(b, i, c))))
            from_end = max(from_end, (size_bits)(b.columns - c) * b.rows - i);
    });
    if (from_end) atomicMax((size_bits *)&results->not_finite, from_end);
}

__global__ void __launch_bounds__(ROW_THREADS) copy_values(dense_block from, dense_block to) {
    follow_previous_kernel();
    for_stretch(from, [&](int32_t i, int32_t c) { entry_in(to, i, c) = entry_in(from, i, c); });
}

__global__ void __launch_bounds__(ROW_THREADS) conjugate_values(dense_block x) {
    follow_previous_kernel();
    for_stretch(x, [&](int32_t i, int32_t c) { entry_in(x, i, c) = conjugate(entry_in(x, i, c)); });
}

__global__ void __launch_bounds__(ROW_THREADS) find_norms(const gpu_matrix a, dense_block x) {
    follow_previous_kernel();
    size_bits plain = 0, scaled = 0;
    for_stretch(x, [&](int32_t i, int32_t c) {
        const scalar value = entry_in(x, i, c);
        plain = max(plain, bits_of(full_magnitude(value)));
        scaled = max(scaled, bits_of(scaled_size(&a.csr, i, value)));
    });
    raise_to(&a.results->norms[own_column(x)].plain, plain);
    raise_to(&a.results->norms[own_column(x)].scaled, scaled);
}

/* find_residuals reads the matrix once for WIDTH columns. */
template <int WIDTH>
__global__ void __launch_bounds__(ROW_THREADS)
    find_residuals(const gpu_matrix a, const residual_job job, int lanes, int32_t row_blocks) {
    struct products {
        row_product of[WIDTH];
    };
    follow_previous_kernel();
    row_lanes mine(a, lanes, row_blocks);
    const int32_t columns = job.x.columns;
    for (int32_t first = 0; first < columns; first += WIDTH) {
        products sums = {};
#pragma unroll(WIDTH == 1 ? 2 : 1)
        for (int64_t p = mine.first; p < mine.end; p += mine.step) {
            const scalar value = ((const scalar *)a.csr.values)[p];
            const int32_t j = a.csr.column[p];
#pragma unroll
            for (int k = 0; k < WIDTH; k++)
                add_term(&sums.of[k], value, entry_in(job.x, j, min(first + k, columns - 1)));
        }
        sums = mine.merged(a, sums, [](products x, const products &y) {
#pragma unroll
            for (int k = 0; k < WIDTH; k++)
                x.of[k].sum += y.of[k].sum, x.of[k].size += y.of[k].size;
            return x;
        });
#pragma unroll 1
        for (int32_t c = first; c < min(first + WIDTH, columns); c++) {
            const double error = mine.leads ? finish_residual(&a.csr, &job, mine.row, c, sums.of[0],
                                                              a.results->norms[c])
                                            : 0;
            raise_to(&a.results->error[c], bits_of(error));
#pragma unroll
            for (int next = 1; next < WIDTH; next++) sums.of[next - 1] = sums.of[next];
        }
    }
}

launch_shape with_room(launch_shape shape, turning turn) {
    shape.shared_bytes = sizeof(scalar) * turn.columns * (turn.height + 1);
    return shape;
}

} // namespace

void to_tree_order(gpu *g, dense_block b, row_transform transform, void *x) {
    const turning turn(b);
    launch(g, permute_in, with_room(turn.shape(b.rows), turn), b, transform, (scalar *)x, turn);
}

void from_tree_order(gpu *g, const void *x, row_transform transform, const dense_block *base,
                     dense_block result) {
    const turning turn(result);
    launch(g, permute_out, with_room(turn.shape(result.rows), turn), (const scalar *)x, transform,
           base ? *base : dense_block{}, result, turn);
}

void residual(gpu *g, const gpu_matrix *a, const residual_job *job) {
    const profiler_range range("residual");
    const int lanes = lanes_for(a->entries, a->csr.n);
    clear(g, a->results->norms, sizeof(gpu_results) - offsetof(gpu_results, norms));
    launch(g, find_norms, shape_for_stretches(job->x), *a, job->x);
    const bool is_single = job->x.columns == 1;
    const int32_t row_blocks = is_single ? a->row_blocks : 1;
    launch(g, is_single ? find_residuals<1> : find_residuals<8>,
           shape_for_rows(a, lanes, row_blocks), *a, *job, lanes, row_blocks);
}

void find_not_finite(gpu *g, gpu_results *results, dense_block b) {
    clear(g, &results->not_finite, sizeof(int64_t));
    launch(g, check_values, shape_for_stretches(b), b, results);
}

void copy_block(gpu *g, dense_block from, dense_block to) {
    launch(g, copy_values, shape_for_stretches(from), from, to);
}

void conjugate_block(gpu *g, dense_block block) {
    launch(g, conjugate_values, shape_for_stretches(block), block);
}
