/* The copy of the sparse matrix on a GPU, where new values are checked and equilibrated. */
#include "lib/matrix/values.h"

/* A row is dense if it is this many times as long as the mean, and keeps a few warps busy. */
enum { DENSE_MULTIPLE = 16, LEAST_DENSE_LENGTH = 96 };
/* A few very long rows take several thread blocks each, or the GPU would wait for them. */
enum { ENTRIES_A_BLOCK = 4096, MAX_ROW_BLOCKS = 16, ENOUGH_BLOCKS = 1024 };

/* Of a forest, only the first member's rows are read. */
static int32_t *list_dense_rows(const runtime *run, const csr_matrix *a, arena *memory,
                                gpu_matrix *m) {
    const repetition *repeated = repetition_at(run->repeated, a->start);
    const int32_t rows = repeated ? (int32_t)repeated->period : a->n;
    int32_t *list = arena_allocate(memory, a->n / DENSE_MULTIPLE, sizeof *list);
    m->dense_length = (int32_t)min64(
        INT32_MAX, max64(LEAST_DENSE_LENGTH, DENSE_MULTIPLE * (m->entries / max32(a->n, 1) + 1)));
    int64_t longest = 0;
    for (int32_t i = 0; list && i < rows; i++) {
        const int64_t end = i + 1 < rows || !repeated ? a->start[i + 1] : repeated->step;
        if (end - a->start[i] > m->dense_length) list[m->dense_rows++] = i;
        longest = max64(longest, end - a->start[i]);
    }
    for (int32_t k = 0; k < m->dense_rows && list[k] < a->n - rows; k++)
        list[m->dense_rows++] = list[k] + rows;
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
    csr_matrix *transposed = &m->other.transposed;
    const int64_t columns = a->may_be_unsymmetric ? n : 0;
    SCOPED arena scratch = {.counter = &a->run->host_memory};
    const int32_t *dense_row = list_dense_rows(a->run, &a->csr, &scratch, m);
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
        {(void *)&transposed->values, NULL, columns ? entries : 0, a->run->kernels->scalar_bytes},
        {(void *)&transposed->unit, NULL, columns, sizeof(double)},
        {(void *)&transposed->row_sum, NULL, columns, sizeof(double)},
        {(void *)&transposed->scaled_sum, NULL, columns, sizeof(double)},
        {(void *)&m->other.cleared, NULL, columns, sizeof(bool)},
        {(void *)&m->work, NULL, n, sizeof(double)}};
    const bool placed = !scratch.failed && link_place(link, DEVICE_MEMORY, &a->gpu.block, arrays,
                                                      sizeof arrays / sizeof *arrays);
    if (!term_start) m->sources.start = NULL;
    if (!a->schur.count) a->gpu.schur_place = NULL;
    transposed->n = m->csr.n, transposed->start = m->csr.start, transposed->column = m->csr.column;
    transposed->column_unit = m->csr.unit;
    return placed;
}

gpu_matrix view_on_gpu(const sparse_matrix *a, bool transposed) {
    gpu_matrix view = a->gpu.device;
    if (a->form == PEELED_FORM) view.csr.cleared = view.other.cleared;
    if (a->form == GENERAL_FORM) view.csr.column_unit = view.other.transposed.unit;
    if (a->form == GENERAL_FORM && transposed) view.csr = view.other.transposed;
    return view;
}

static row_findings fetch_findings(gpu_link *link) {
    row_findings found = {0};
    download(link, &found, &link->results->rows, sizeof found);
    return found;
}

static row_findings step_on_gpu(void *matrix, const scaling_step *step) {
    const sparse_matrix *a = matrix;
    gpu_link *link = a->gpu.link;
    const gpu_matrix view = view_on_gpu(a, step->on_transpose);
    kernels_of(link)->scale_rows(link->device, &view, step);
    return has_findings(step->kind) ? fetch_findings(link) : (row_findings){0};
}

matrix_rows rows_on_gpu(sparse_matrix *a) {
    const gpu_matrix *there = &a->gpu.device;
    return (matrix_rows){a,           step_on_gpu,        there->csr.unit,
                         there->work, a->gpu.schur_place, there->other.transposed.unit};
}

static int32_t load(sparse_matrix *a, const void *values) {
    gpu_link *link = a->gpu.link;
    const gpu_kernels *kernels = kernels_of(link);
    (a->may_be_unsymmetric ? kernels->load_both : kernels->load_values)(link->device,
                                                                        &a->gpu.device, values);
    return fetch_findings(link).flags;
}

static void peel(sparse_matrix *a) {
    kernels_of(a->gpu.link)->peel(a->gpu.link->device, &a->gpu.device);
}

static bool is_symmetric(sparse_matrix *a, const void *values) {
    gpu_link *link = a->gpu.link;
    const gpu_matrix view = view_on_gpu(a, false);
    kernels_of(link)->find_asymmetry(link->device, &view, values);
    return fetch_findings(link).flags == 0;
}

/* The units of a general matrix start from the host's, which has done the matching. Those stay a
 * good start there too. */
static void take_on_gpu(sparse_matrix *a, const void *values) {
    static const value_side on_gpu = {ON_GPU, load, peel, is_symmetric, rows_on_gpu};
    const bool is_matched = a->form == GENERAL_FORM && a->scaled_on & ON_HOST;
    if (is_matched && !(a->scaled_on & ON_GPU)) {
        const gpu_matrix *there = &a->gpu.device;
        upload_array(a->gpu.link, there->csr.unit, a->csr.unit, a->csr.n, sizeof(double));
        upload_array(a->gpu.link, there->other.transposed.unit, a->other.transposed.unit, a->csr.n,
                     sizeof(double));
        a->scaled_on |= ON_GPU;
    }
    if (take_values(a, &on_gpu, values) == VALUES_TAKEN) a->valid = ON_GPU;
    if (is_matched && a->form == GENERAL_FORM) a->scaled_on |= ON_HOST;
}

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
        take_on_gpu(a, copy ? copy : given.array);
        end_gpu_span(link, timed);
    }
    link_return(link, borrowed);
    link_leave(link);
    return status == MF_OK ? link_status(link) : status;
}
