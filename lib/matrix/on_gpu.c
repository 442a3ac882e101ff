/* The copy of the sparse matrix on a GPU, where new values are checked and equilibrated. */
#include "lib/matrix/values.h"

/* A row is dense if it is this many times as long as the mean, and keeps a few warps busy. */
enum { DENSE_MULTIPLE = 16, LEAST_DENSE_LENGTH = 96 };
/* A few very long rows take several thread blocks each, or the GPU would wait for them. */
enum { ENTRIES_A_BLOCK = 4096, MAX_ROW_BLOCKS = 16, ENOUGH_BLOCKS = 1024 };

static int32_t *list_dense_rows(const csr_matrix *a, arena *memory, gpu_matrix *m) {
    int32_t *list = arena_allocate(memory, a->n / DENSE_MULTIPLE, sizeof *list);
    m->dense_length = (int32_t)min64(
        INT32_MAX, max64(LEAST_DENSE_LENGTH, DENSE_MULTIPLE * (m->entries / max32(a->n, 1) + 1)));
    int64_t longest = 0;
    for (int32_t i = 0; list && i < a->n; i++) {
        if (a->start[i + 1] - a->start[i] > m->dense_length) list[m->dense_rows++] = i;
        longest = max64(longest, a->start[i + 1] - a->start[i]);
    }
    m->row_blocks = 1 + (int32_t)min64(min64(longest / ENTRIES_A_BLOCK, MAX_ROW_BLOCKS - 1),
                                       ENOUGH_BLOCKS / (m->dense_rows + 1));
    return list;
}

bool copy_pattern_to_gpu(sparse_matrix *a, gpu_link *link) {
    if (has_gpu_copy(a)) return true;
    const int64_t n = a->csr.n, entries = a->csr.start[n], *term_start = a->sources.start;
    a->gpu = (gpu_copy){.link = link,
                        .device = {.csr.n = a->csr.n,
                                   .sources.full = a->sources.full,
                                   .entries = entries,
                                   .results = link->results}};
    gpu_matrix *m = &a->gpu.device;
    SCOPED arena scratch = {.counter = &a->run->host_memory};
    const int32_t *dense_row = list_dense_rows(&a->csr, &scratch, m);
    const uint32_t *zeros = arena_allocate_zeros(&scratch, m->dense_rows, sizeof *zeros);
    const device_array arrays[] = {
        {(void *)&m->arrivals, zeros, m->dense_rows, sizeof(uint32_t)},
        {(void *)&m->partials, NULL, (int64_t)m->dense_rows * m->row_blocks, sizeof(row_partial)},
        {(void *)&m->dense_row, dense_row, m->dense_rows, sizeof(int32_t)},
        {(void *)&m->csr.start, a->csr.start, n + 1, sizeof(int64_t)},
        {(void *)&m->csr.column, a->csr.column, entries, sizeof(int32_t)},
        {(void *)&m->sources.term, a->sources.term, term_start ? term_start[entries] : entries,
         sizeof(int64_t)},
        {(void *)&m->sources.start, term_start, term_start ? entries + 1 : 0, sizeof(int64_t)},
        {(void *)&a->gpu.schur_place, a->schur.place, a->schur.count ? n : 0, sizeof(int32_t)},
        {(void *)&m->csr.values, NULL, entries, a->run->kernels->scalar_bytes},
        {(void *)&m->csr.unit, NULL, n, sizeof(double)},
        {(void *)&m->csr.row_sum, NULL, n, sizeof(double)},
        {(void *)&m->csr.scaled_sum, NULL, n, sizeof(double)},
        {(void *)&m->work, NULL, n, sizeof(double)}};
    const bool placed = !scratch.failed && link_place(link, DEVICE_MEMORY, &a->gpu.block, arrays,
                                                      sizeof arrays / sizeof *arrays);
    if (!term_start) m->sources.start = NULL;
    if (!a->schur.count) a->gpu.schur_place = NULL;
    return placed;
}

static row_findings fetch_findings(gpu_link *link) {
    row_findings found = {0};
    download(link, &found, &link->results->rows, sizeof found);
    return found;
}

static row_findings step_on_gpu(void *copy, const scaling_step *step) {
    const gpu_copy *there = copy;
    kernels_of(there->link)->scale_rows(there->link->device, &there->device, step);
    return has_findings(step->kind) ? fetch_findings(there->link) : (row_findings){0};
}

matrix_rows rows_on_gpu(sparse_matrix *a) {
    gpu_copy *there = &a->gpu;
    return (matrix_rows){there, step_on_gpu, there->device.csr.unit, there->device.work,
                         there->schur_place};
}

static int32_t load(sparse_matrix *a, const void *values) {
    gpu_link *link = a->gpu.link;
    kernels_of(link)->load_values(link->device, &a->gpu.device, values);
    return fetch_findings(link).flags;
}

static bool is_symmetric(sparse_matrix *a, const void *values) {
    gpu_link *link = a->gpu.link;
    kernels_of(link)->find_asymmetry(link->device, &a->gpu.device, values);
    return fetch_findings(link).flags == 0;
}

static const value_side on_gpu = {ON_GPU, load, NULL, is_symmetric, rows_on_gpu};

mf_status load_on_gpu(sparse_matrix *a, given_values given, gpu_link *link) {
    const int borrowed = link->borrowed_count;
    const int64_t bytes = a->given_entries * a->run->kernels->scalar_bytes;
    link_enter(link, "take values");
    const mf_status status =
        copy_pattern_to_gpu(a, link) ? MF_OK : gpu_is_full(link, "hold the matrix");
    void *copy = status != MF_OK || given.on_device ? NULL : link_borrow(link, bytes);
    if (status == MF_OK && (given.on_device || copy)) {
        const bool timed = begin_gpu_span(link, span_named("take values"));
        if (copy) upload(link, copy, given.array, bytes);
        if (take_values(a, &on_gpu, copy ? copy : given.array) == VALUES_TAKEN) a->valid = ON_GPU;
        end_gpu_span(link, timed);
    }
    link_return(link, borrowed);
    link_leave(link);
    return status == MF_OK ? link_status(link) : status;
}
