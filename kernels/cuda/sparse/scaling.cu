/* One step of the scaling, on all rows. lib/matrix/scaling.c has the method. */
#include "kernels/cuda/sparse/rows.cuh"

namespace {

__global__ void __launch_bounds__(ROW_THREADS)
    take_scaling_step(const gpu_matrix a, const scaling_step step, int lanes) {
    follow_previous_kernel();
    row_lanes mine(a, lanes, a.row_blocks);
    const double own = step.from[mine.row];
    const int64_t end = reads_row(step.kind, &step, own) ? mine.end : 0;
    row_survey s = empty_survey();
#pragma unroll 1
    for (int64_t first = mine.first; first < end; first += ENTRIES_IN_FLIGHT * mine.step) {
        row_entry entry[ENTRIES_IN_FLIGHT];
#pragma unroll
        for (int k = 0; k < ENTRIES_IN_FLIGHT; k++)
            entry[k] = read_entry(&a.csr, &step, min(first + k * mine.step, end - 1));
            /* The entries move up through the registers, so that one copy of the survey serves all.
             */
#pragma unroll 1
        for (int k = 0; k < ENTRIES_IN_FLIGHT && first + k * mine.step < end; k++) {
            survey_entry(step.kind, &step, mine.row, own, entry[0], &s);
#pragma unroll
            for (int next = 1; next < ENTRIES_IN_FLIGHT; next++) entry[next - 1] = entry[next];
        }
    }
    s = mine.merged(a, s, [](row_survey x, row_survey y) { return merge_surveys(x, y); });
    const row_findings found =
        mine.leads ? finish_scaling(&a.csr, step.kind, &step, mine.row, s) : row_findings{0, 0};
    raise_flags(a.results, found.flags);
    if (step.kind != SURVEY_ROWS) return;
    const int32_t balance =
        __syncthreads_count(found.sign_balance > 0) - __syncthreads_count(found.sign_balance < 0);
    if (threadIdx.x == 0) atomicAdd(&a.results->rows.sign_balance, balance);
}

} // namespace

void scale_rows(gpu *g, const gpu_matrix *a, const scaling_step *step) {
    const int lanes = lanes_for(a->entries, a->csr.n);
    if (has_findings(step->kind)) clear(g, &a->results->rows, sizeof(row_findings));
    launch(g, take_scaling_step, shape_for_rows(a, lanes, a->row_blocks), *a, *step, lanes);
}
