/* A matrix that may be unsymmetric: its two sides, its cleared rows and its couplings. */
#include "kernels/cuda/sparse/rows.cuh"

namespace {

__global__ void __launch_bounds__(ROW_THREADS)
    load_crosses(const gpu_matrix a, const scalar *values, int lanes) {
    follow_previous_kernel();
    row_lanes mine(a, lanes, a.row_blocks);
    loaded_cross cross = {};
#pragma unroll 1
    for (int64_t p = mine.first; p < mine.end; p += mine.step)
        load_both_entries(&a.csr, &a.other, &a.sources, values, mine.row, p, &cross);
    cross = mine.merged(a, cross, [](loaded_cross x, loaded_cross y) {
        return loaded_cross{x.row_sum + y.row_sum,       x.column_sum + y.column_sum,
                            x.first_unit + y.first_unit, x.beside + y.beside,
                            x.unlike + y.unlike,         x.flags | y.flags};
    });
    if (mine.leads) raise_flags(a.results, finish_cross(&a.csr, &a.other, mine.row, cross, a.work));
}

__global__ void __launch_bounds__(ROW_THREADS) peel_entries(const gpu_matrix a, int lanes) {
    follow_previous_kernel();
    const row_lanes mine(a, lanes, a.row_blocks);
#pragma unroll 1
    for (int64_t p = mine.first; p < mine.end; p += mine.step)
        peel_entry(&a.csr, &a.other, mine.row, p);
}

__global__ void __launch_bounds__(ROW_THREADS)
    lift_rows(const gpu_matrix a, bool transposed, dense_block block, int lanes) {
    follow_previous_kernel();
    row_lanes mine(a, lanes, 1);
    const bool changes = is_lifted(&a.other, transposed, mine.row);
    /* Few rows have any peeled entry, and the others need not be read again for each column. */
    bool has_terms = false;
#pragma unroll 1
    for (int64_t p = mine.first; changes && p < mine.end; p += mine.step)
        has_terms |= ((const scalar *)a.other.transposed.values)[p] != 0;
    if (!__syncthreads_or(has_terms)) return;
#pragma unroll 1
    for (int32_t c = 0; c < block.columns; c++) {
        scalar *x = (scalar *)block.values + c * block.ld;
        wide_scalar sum = 0;
#pragma unroll 1
        for (int64_t p = mine.first; has_terms && p < mine.end; p += mine.step)
            sum += lifted_term(&a.csr, &a.other, mine.row, p, x);
        sum = mine.merged(a, sum, [](wide_scalar u, wide_scalar v) { return u + v; });
        if (mine.leads && changes) x[mine.row] = (scalar)((wide_scalar)x[mine.row] - sum);
    }
}

/* A thread takes one value of x. Most rows have a coupling or none, and a long one gets the block.
 */
__global__ void __launch_bounds__(ROW_THREADS)
    take_out_couplings(const couplings list, span rows, int32_t columns, scalar *x) {
    const auto sum_of = [=](int64_t number, int first, int step) {
        const int64_t row = rows.first + number / columns, end = list.start[row + 1];
        const scalar *column = x + number % columns;
        scalar sum = 0;
#pragma unroll unrolled(4)
        for (int64_t k = list.start[row] + first; k < end; k += step)
            sum += ((const scalar *)list.values)[k] * column[(int64_t)list.unknown[k] * columns];
        return sum;
    };
    scalar *changed = x + (int64_t)rows.first * columns;
    const int64_t row = rows.first + thread_number() / columns;
    const int64_t count = row < rows.end ? list.start[row + 1] - list.start[row] : 0;
    follow_previous_kernel();
    if (count > 0 && count <= LONG_ROW) changed[thread_number()] -= sum_of(thread_number(), 0, 1);
    share_long_rows(count > LONG_ROW, [&](int64_t owner) {
        const scalar sum = sum_over_block(sum_of(owner, threadIdx.x, ROW_THREADS));
        if (threadIdx.x == 0) changed[owner] -= sum;
    });
}

} // namespace

void load_both_sides(gpu *g, const gpu_matrix *a, const void *values) {
    const int lanes = lanes_for(a->entries, a->csr.n);
    clear(g, &a->results->rows, sizeof(row_findings));
    launch(g, load_crosses, shape_for_rows(a, lanes, a->row_blocks), *a, (const scalar *)values,
           lanes);
}

void peel_columns(gpu *g, const gpu_matrix *a) {
    const int lanes = lanes_for(a->entries, a->csr.n);
    launch(g, peel_entries, shape_for_rows(a, lanes, a->row_blocks), *a, lanes);
}

void lift_block(gpu *g, const gpu_matrix *a, bool transposed, dense_block block) {
    const int lanes = lanes_for(a->entries, a->csr.n);
    launch(g, lift_rows, shape_for_rows(a, lanes, 1), *a, transposed, block, lanes);
}

void subtract_couplings(gpu *g, couplings list, span rows, int32_t columns, void *x) {
    launch(g, take_out_couplings,
           {blocks_for((int64_t)length(rows) * columns, ROW_THREADS), ROW_THREADS}, list, rows,
           columns, (scalar *)x);
}
