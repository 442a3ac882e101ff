/* Takes new values on the host, and says where they are at fault. */
#include "lib/matrix/elements.h"
#include "lib/matrix/values.h"

#include <inttypes.h>
#include <stdio.h>

/* Only the sources remember where the caller's value k lies. */
static mf_status report_not_finite(runtime *run, const sparse_matrix *a, int64_t k) {
    int64_t term = 0;
    while (a->sources.term[term] != k) term++;
    int64_t entry = a->sources.start ? 0 : term;
    while (a->sources.start && a->sources.start[entry + 1] <= term) entry++;
    int32_t row = 0;
    while (a->csr.start[row + 1] <= entry) row++;
    return report(run, MF_BAD_INPUT,
                  "the value of entry %" PRId64 " (row %d, column %d) is NaN or infinite",
                  k + a->base, row + a->base, a->csr.column[entry] + a->base);
}

typedef struct {
    char text[64];
} number_text;

static number_text spelled(const runtime *run, const double parts[2]) {
    const int type = run->kernels->type, digits = type & OF_FLOATS ? 9 : 17;
    number_text number;
    if (type < COMPLEX_SYMMETRIC)
        snprintf(number.text, sizeof number.text, "%.*g", digits, parts[0]);
    else
        snprintf(number.text, sizeof number.text, "%.*g%+.*gi", digits, parts[0], digits, parts[1]);
    return number;
}

static mf_status report_unequal(const sparse_matrix *a, unequal_pair pair) {
    runtime *run = a->run;
    const int32_t i = pair.row + a->base, j = pair.column + a->base;
    const sources_text elements = elements_of_entry(a, pair.row, pair.column);
    if (i == j)
        return report(run, MF_BAD_INPUT,
                      "the matrix is not Hermitian: A(%d,%d) is %s, which is not real%s", i, i,
                      spelled(run, pair.value).text, elements.text);
    return report(run, MF_BAD_INPUT,
                  "the matrix is not %s: A(%d,%d) is %s but A(%d,%d) is %s%s; see MF_UNSYMMETRIC",
                  run->kernels->type & COMPLEX_HERMITIAN ? "Hermitian" : "symmetric", i, j,
                  spelled(run, pair.value).text, j, i, spelled(run, pair.across).text,
                  elements.text);
}

/* Not all values of elements count, so those are judged by the rows that they sum to. */
static mf_status report_first_not_finite(const sparse_matrix *a, const void *values) {
    const int64_t k =
        has_elements(a) ? -1 : a->run->kernels->find_not_finite(values, a->given_entries, 1);
    if (k >= 0) return report_not_finite(a->run, a, k);
    const int64_t p = a->run->kernels->find_not_finite(a->csr.values, a->csr.start[a->csr.n], 1);
    int32_t row = 0;
    while (a->csr.start[row + 1] <= p) row++;
    if (has_elements(a) && check_elements_of_row(a, values, row) != MF_OK) return MF_BAD_INPUT;
    return report(a->run, MF_BAD_INPUT, "the sum of duplicate entries in row %d overflows",
                  row + a->base);
}

static row_findings step_on_host(void *matrix, const scaling_step *step) {
    const sparse_matrix *a = matrix;
    return a->run->kernels->scale_rows(step->on_transpose ? &a->other.transposed : &a->csr, step,
                                       threads_for(a->run, (double)a->csr.start[a->csr.n]));
}

matrix_rows rows_on_host(sparse_matrix *a) {
    return (matrix_rows){a,       step_on_host,   a->csr.unit,
                         a->work, a->schur.place, a->other.transposed.unit};
}

static int threads_to_load(const sparse_matrix *a) {
    return threads_for(a->run, (double)a->given_entries);
}

static int32_t load(sparse_matrix *a, const void *values) {
    const host_kernels *kernels = a->run->kernels;
    const int threads = threads_to_load(a);
    return a->may_be_unsymmetric
               ? kernels->load_both(&a->csr, &a->other, &a->sources, values, a->work, threads).flags
               : kernels->load_values(&a->csr, &a->sources, values, a->work, threads).flags;
}

static void peel(sparse_matrix *a) {
    a->run->kernels->peel(&a->csr, &a->other, threads_to_load(a));
}

static unequal_pair worst_pair(const sparse_matrix *a, const void *values) {
    return a->run->kernels->find_asymmetry(&a->csr, &a->sources, values, threads_to_load(a));
}

static bool is_symmetric(sparse_matrix *a, const void *values) {
    return worst_pair(a, values).row < 0;
}

const value_side host_side = {ON_HOST, load, peel, is_symmetric, rows_on_host};

static mf_status load_and_scale(sparse_matrix *a, const void *values) {
    const load_outcome outcome = take_values(a, &host_side, values);
    if (outcome != VALUES_TAKEN && a->is_forest)
        return report(a->run, MF_BAD_INPUT, "a member has bad values");
    if (outcome == VALUES_NOT_FINITE) return report_first_not_finite(a, values);
    return outcome == VALUES_TAKEN ? MF_OK : report_unequal(a, worst_pair(a, values));
}

mf_status load_on_host(sparse_matrix *a, const void *values) {
    const int64_t timed = begin_span(&a->run->times, "take values");
    need_whole_pattern(a->run);
    const mf_status status = load_and_scale(a, values);
    end_span(&a->run->times, timed);
    a->valid = status == MF_OK ? ON_HOST : 0;
    return status;
}

/* An entry goes to the first of its terms that lies on its own side. */
void recover_values(const sparse_matrix *a, span rows, int64_t first, void *values) {
    const csr_sources *sources = &a->sources;
    const int64_t bytes = a->run->kernels->scalar_bytes;
    for (int32_t i = rows.first; i < rows.end; i++)
        for (int64_t p = a->csr.start[i]; p < a->csr.start[i + 1]; p++) {
            const int64_t end = sources->start ? sources->start[p + 1] : p + 1;
            int64_t t = sources->start ? sources->start[p] : p;
            while (t < end && sources->term[t] < 0) t++;
            if (t < end)
                memcpy((char *)values + (sources->term[t] - first) * bytes, value_of_entry(a, i, p),
                       bytes);
        }
}

bool are_plain_values(sparse_matrix *a, const void *values, bool may_be_weak) {
    const int64_t timed = begin_span(&a->run->times, "check the values");
    const bool are_plain = a->run->kernels->are_plain(&a->csr, &a->sources, values, may_be_weak,
                                                      a->work, threads_to_load(a));
    end_span(&a->run->times, timed);
    return are_plain;
}
