/* The values of the sparse matrix: from the caller's array to the rows of A, and on to the fronts.
 */
#include "kernels/cuda/sparse/rows.cuh"

namespace {

/* Of a row, one lane alone sees the diagonal entry. */
struct row_sums {
    double sum, first_unit;
};

__global__ void __launch_bounds__(ROW_THREADS)
    load_rows(const gpu_matrix a, const scalar *values, int lanes) {
    follow_previous_kernel();
    row_lanes mine(a, lanes, a.row_blocks);
    loaded_row row = {0, 0};
    double first_unit = 0;
#pragma unroll 1
    for (int64_t p = mine.first; p < mine.end; p += mine.step)
        load_entry(&a.csr, &a.sources, values, mine.row, p, &row, &first_unit);
    raise_flags(a.results, row.flags);
    const row_sums all = mine.merged(a, row_sums{row.sum, first_unit}, [](row_sums x, row_sums y) {
        return row_sums{x.sum + y.sum, x.first_unit + y.first_unit};
    });
    if (!mine.leads) return;
    a.csr.row_sum[mine.row] = finite_sum(all.sum);
    a.work[mine.row] = all.first_unit;
}

__global__ void __launch_bounds__(ROW_THREADS)
    compare_triangles(const gpu_matrix a, const scalar *values, int lanes) {
    follow_previous_kernel();
    const row_lanes mine(a, lanes, a.row_blocks);
#pragma unroll 1
    for (int64_t p = mine.first; p < mine.end; p += mine.step) {
        const two_sides given = entry_and_mirror(&a.csr, &a.sources, values, mine.row, p);
        if (asymmetry_of(&a.csr, given, mine.row, p) > 1) raise_flags(a.results, ROW_UNLIKE_COLUMN);
    }
}

__global__ void __launch_bounds__(ROW_THREADS) round_to_scale(const csr_matrix a, double *scale) {
    follow_previous_kernel();
    if (thread_number() < a.n) scale[thread_number()] = rounded_unit(a.unit[thread_number()]);
}

/* A dense row comes late in any good ordering, so its column of the lower triangle is short. Its
 * couplings may be many. */
__global__ void __launch_bounds__(ROW_THREADS)
    gather_columns(const csr_matrix a, const gathered_entries list, const scaled_copy copy,
                   int lanes) {
    follow_previous_kernel();
    const int shift = __ffs(lanes) - 1, place = (int)threadIdx.x & (lanes - 1);
    const auto copy_column = [&](int64_t j, int first, int step) {
        const int32_t i = list.row[j];
#pragma unroll 1
        for (int64_t k = list.start[j] + first; k < list.start[j + 1]; k += step)
            copy_scaled_entry(&a, &copy, i, list.offset[k], k);
    };
    const int64_t j = thread_number() >> shift;
    const bool is_long = j < a.n && list.start[j + 1] - list.start[j] > LONG_ROW * lanes;
    if (j < a.n && !is_long) copy_column(j, place, lanes);
    share_long_rows(is_long && place == 0,
                    [&](int64_t owner) { copy_column(owner >> shift, threadIdx.x, ROW_THREADS); });
}

} // namespace

void load_values(gpu *g, const gpu_matrix *a, const void *values) {
    const int lanes = lanes_for(a->entries, a->csr.n);
    clear(g, &a->results->rows, sizeof(row_findings));
    launch(g, load_rows, shape_for_rows(a, lanes, a->row_blocks), *a, (const scalar *)values,
           lanes);
}

void find_asymmetry(gpu *g, const gpu_matrix *a, const void *values) {
    const int lanes = lanes_for(a->entries, a->csr.n);
    clear(g, &a->results->rows, sizeof(row_findings));
    launch(g, compare_triangles, shape_for_rows(a, lanes, a->row_blocks), *a,
           (const scalar *)values, lanes);
}

void round_units(gpu *g, const gpu_matrix *a, double *scale) {
    launch(g, round_to_scale, {blocks_for(a->csr.n, ROW_THREADS), ROW_THREADS}, a->csr, scale);
}

void gather_scaled(gpu *g, const gpu_matrix *a, gathered_entries list, scaled_copy copy) {
    const int lanes = lanes_for(list.count, a->csr.n);
    launch(g, gather_columns, {blocks_for((int64_t)a->csr.n * lanes, ROW_THREADS), ROW_THREADS},
           a->csr, list, copy, lanes);
}
