/* The values of the sparse matrix: from the caller's array to the rows of A, and on to the fronts.
 */
#include "kernels/entry.h"
#include "kernels/host/tiles.h"
#include "kernels/host/variant.h"

enum { ROWS_A_CHUNK = 512 };

static int64_t count_not_finite(const scalar *value, int64_t first, int64_t end) {
    int64_t found = 0;
#pragma omp simd reduction(+ : found)
    for (int64_t k = first; k < end; k++) found += !(full_magnitude(value[k]) <= DBL_MAX);
    return found;
}

int64_t first_not_finite(const void *values, int64_t count, int threads) {
    const scalar *value = values;
    int64_t found = threads == 1 ? count_not_finite(value, 0, count) : 0;
    if (threads > 1) {
#pragma omp parallel for num_threads(threads) reduction(+ : found)
        for (int t = 0; t < threads; t++)
            found += count_not_finite(value, count * t / threads, count * (t + 1) / threads);
    }
    for (int64_t k = 0; found; k++)
        if (!isfinite(full_magnitude(value[k]))) return k;
    return -1;
}

typedef struct {
    csr_matrix a;
    csr_sources sources;
    const scalar *values;
    double *first_unit;
} loading;

/* copy_row is load_entry for a row whose entries each have one term, and no mirror image to be held
 * against. It returns false if that row is not plainly finite. */
static inline bool copy_row(const loading *job, int32_t i) {
    scalar *entry = job->a.values, diagonal = 0;
    double sum = 0;
    for (int64_t p = job->a.start[i]; p < job->a.start[i + 1]; p++) {
        const int64_t k = job->sources.term[p];
        entry[p] = job->values[k >= 0 ? k : ~k];
        sum += full_magnitude(entry[p]);
        diagonal = job->a.column[p] == i ? entry[p] : diagonal;
    }
    job->first_unit[i] = first_unit_of(diagonal);
    job->a.row_sum[i] = sum;
    return sum <= DBL_MAX;
}

static row_findings load_part(const void *context, span rows) {
    const loading job = *(const loading *)context;
    const bool is_plain = !IS_HERMITIAN && !job.sources.start && !job.sources.full;
    int32_t flags = 0;
    for (int32_t i = rows.first; i < rows.end; i++) {
        if (is_plain && copy_row(&job, i)) continue;
        loaded_row row = {0, 0};
        job.first_unit[i] = 0;
        for (int64_t p = job.a.start[i]; p < job.a.start[i + 1]; p++)
            load_entry(&job.a, &job.sources, job.values, i, p, &row, &job.first_unit[i]);
        job.a.row_sum[i] = finite_sum(row.sum);
        flags |= row.flags;
    }
    return (row_findings){flags};
}

row_findings load_matrix(const csr_matrix *a, const csr_sources *sources, const void *values,
                         double *first_unit, int threads) {
    return for_all_rows(a->n, threads, load_part, &(loading){*a, *sources, values, first_unit});
}

static double asymmetry_of_row(const csr_matrix *a, const csr_sources *sources,
                               const scalar *values, int32_t i, int64_t *worst_entry) {
    double worst = 0;
    for (int64_t p = a->start[i]; p < a->start[i + 1]; p++) {
        const double asymmetry = asymmetry_of(a, entry_and_mirror(a, sources, values, i, p), i, p);
        if (asymmetry > worst) worst = asymmetry, *worst_entry = p;
    }
    return worst;
}

/* Of several pairs that are as bad, it names the last, and so one below the diagonal. */
unequal_pair find_worst_pair(const csr_matrix *a, const csr_sources *sources, const void *values,
                             int threads) {
    double worst = 0;
#pragma omp parallel for num_threads(threads) schedule(dynamic, ROWS_A_CHUNK) reduction(max : worst)
    for (int32_t i = 0; i < a->n; i++)
        worst = wide_larger(asymmetry_of_row(a, sources, values, i, &(int64_t){0}), worst);
    if (worst <= 1) return (unequal_pair){.row = -1};
    int32_t i = a->n - 1;
    int64_t p = 0;
    while (asymmetry_of_row(a, sources, values, i, &p) < wide_larger(worst / 2, 1)) i--;
    const two_sides given = entry_and_mirror(a, sources, values, i, p);
    const scalar across = mirrored(given.across);
    return (unequal_pair){.row = i,
                          .column = a->column[p],
                          .value = {real_part(given.direct), imaginary_part(given.direct)},
                          .across = {real_part(across), imaginary_part(across)}};
}

typedef struct {
    csr_matrix a;
    const int32_t *row;
    const int64_t *start;
    const int32_t *offset;
    scaled_copy copy;
} gathering;

static inline __attribute__((always_inline)) void gather_columns(gathering job, span columns) {
    for (int32_t j = columns.first; j < columns.end; j++)
        for (int64_t k = job.start[j]; k < job.start[j + 1]; k++)
            copy_scaled_entry(&job.a, &job.copy, job.row[j], job.offset[k], k);
}

/* The usual copy gets a loop of its own, which knows that it has no shift and is not narrow. */
static row_findings gather_part(const void *context, span columns) {
    gathering job = *(const gathering *)context;
    if (job.copy.shift != 0 || job.copy.narrow) {
        gather_columns(job, columns);
    } else {
        job.copy.shift = 0, job.copy.narrow = false;
        gather_columns(job, columns);
    }
    return (row_findings){0};
}

void gather_scaled_columns(const csr_matrix *a, const int32_t *row, const int64_t *start,
                           const int32_t *offset, scaled_copy copy, int threads) {
    for_all_rows(a->n, threads, gather_part, &(gathering){*a, row, start, offset, copy});
}
