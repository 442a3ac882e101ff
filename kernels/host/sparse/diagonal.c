/* A look at the caller's values that stores none of them: all that an analysis needs of most. */
#include "kernels/entry.h"
#include "kernels/host/tiles.h"
#include "kernels/host/variant.h"

/* No scaled entry of a definite matrix exceeds 1. The scaling takes up to this one as it is. */
#define LARGEST_PLAIN_ENTRY 2.0
/* Up to this one the diagonal may be a regularization, which serves once a neighbour has gone. */
#define LARGEST_WEAK_ENTRY 1e5

typedef struct {
    csr_matrix a;
    csr_sources sources;
    const scalar *values;
    double *unit;
    double largest; /* of the scaled entries */
} inspection;

/* size_of_entry is NaN for an entry that differs from its mirror image. */
static inline double size_of_entry(const inspection *job, int32_t i, int64_t p) {
    const two_sides given = entry_and_mirror(&job->a, &job->sources, job->values, i, p);
    return given.direct == given.across ? full_magnitude(given.direct) : NAN;
}

static row_findings find_units(const void *context, span rows) {
    const inspection job = *(const inspection *)context;
    for (int32_t i = rows.first; i < rows.end; i++) {
        const int64_t start = job.a.start[i], end = job.a.start[i + 1];
        const int64_t p = start + count_below(job.a.column + start, (int32_t)(end - start), i);
        const double size = p < end && job.a.column[p] == i ? size_of_entry(&job, i, p) : 0;
        if (!(size > 0 && size <= DBL_MAX)) return (row_findings){ROW_WEAK_DIAGONAL};
        job.unit[i] = 1 / sqrt(size);
    }
    return (row_findings){0};
}

/* Of an entry and its mirror image, check_entries takes the one whose values lie side by side. */
static row_findings check_entries(const void *context, span rows) {
    const inspection job = *(const inspection *)context;
    const bool has_single_terms = !job.sources.start && !job.sources.full;
    bool is_plain = true;
    for (int32_t i = rows.first; i < rows.end && is_plain; i++) {
        const double bound = job.largest / job.unit[i];
        for (int64_t p = job.a.start[i]; p < job.a.start[i + 1]; p++) {
            const int64_t k = has_single_terms ? job.sources.term[p] : job.a.column[p] - i;
            if (k < 0) continue;
            const double size =
                has_single_terms ? full_magnitude(job.values[k]) : size_of_entry(&job, i, p);
            is_plain &= size * job.unit[job.a.column[p]] <= bound;
        }
    }
    return (row_findings){is_plain ? 0 : ROW_WEAK_DIAGONAL};
}

bool has_plain_diagonal(const csr_matrix *a, const csr_sources *sources, const void *values,
                        bool may_be_weak, double *work, int threads) {
    const inspection job = {*a, *sources, values, work,
                            may_be_weak ? LARGEST_WEAK_ENTRY : LARGEST_PLAIN_ENTRY};
    return !for_all_rows(a->n, threads, find_units, &job).flags &&
           !for_all_rows(a->n, threads, check_entries, &job).flags;
}
