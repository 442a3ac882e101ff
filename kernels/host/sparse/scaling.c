/* The steps that find the units of the sparse matrix, and its entries in those units. */
#include "kernels/scaling.h"
#include "kernels/host/tiles.h"
#include "kernels/host/variant.h"

enum { ROWS_A_CHUNK = 512 };

typedef struct {
    const csr_matrix *a;
    scaling_step step;
} scaling_job;

/* With the kind as a constant, the loop over a row loses its branches. */
static inline __attribute__((always_inline)) row_findings
scale_some_rows(csr_matrix a, scaling_kind kind, scaling_step step, span rows) {
    row_findings all = {0, 0};
    for (int32_t i = rows.first; i < rows.end; i++) {
        row_survey s = empty_survey();
        if (reads_row(kind, &step, step.from[i]))
            for (int64_t p = a.start[i]; p < a.start[i + 1]; p++)
                survey_entry(kind, &step, i, step.from[i], read_entry(&a, &step, p), &s);
        const row_findings found = finish_scaling(&a, kind, &step, i, s);
        all = (row_findings){all.flags | found.flags, all.sign_balance + found.sign_balance};
    }
    return all;
}

/* The frequent steps each get their own copy of the loop, for a matrix without Schur unknowns. */
static row_findings scale_part(const void *context, span rows) {
    const scaling_job *job = context;
    const scaling_step step = job->step, plain = {step.kind, step.argument, step.from, step.to,
                                                  .across = step.across};
    switch (step.schur_place ? START_UNITS : step.kind) {
    case SURVEY_ROWS:
        return scale_some_rows(*job->a, SURVEY_ROWS, plain, rows);
    case CHOOSE_ANCHORS:
        return scale_some_rows(*job->a, CHOOSE_ANCHORS, plain, rows);
    case BID_FOR_ANCHORS:
        return scale_some_rows(*job->a, BID_FOR_ANCHORS, plain, rows);
    case CLIP_ANCHORS:
        return scale_some_rows(*job->a, CLIP_ANCHORS, plain, rows);
    case BALANCE_MEANS:
        return scale_some_rows(*job->a, BALANCE_MEANS, plain, rows);
    case BALANCE_SUMS:
        return step.argument
                   ? scale_some_rows(*job->a, BALANCE_SUMS, plain, rows)
                   : scale_some_rows(
                         *job->a, BALANCE_SUMS,
                         (scaling_step){.from = step.from, .to = step.to, .across = step.across},
                         rows);
    case BALANCE_MAXIMA:
        return scale_some_rows(*job->a, BALANCE_MAXIMA, plain, rows);
    default:
        return scale_some_rows(*job->a, step.kind, step, rows);
    }
}

row_findings take_scaling_step(const csr_matrix *a, const scaling_step *step, int threads) {
    return for_all_rows(a->n, threads, scale_part, &(scaling_job){a, *step});
}

void find_scaled_entries(const csr_matrix *a, const int32_t *column, double *size, int threads) {
#pragma omp parallel for num_threads(threads)
    for (int32_t i = 0; i < a->n; i++) {
        const int32_t j = column ? column[i] : i;
        size[i] = j < 0 ? 0 : full_magnitude(entry_at(a, i, j)) * a->unit[i] * column_units(a)[j];
    }
}

void find_doublings(const csr_matrix *a, int exponent, uint16_t *doublings, int threads) {
    const scalar *values = a->values;
#pragma omp parallel for num_threads(threads) schedule(dynamic, ROWS_A_CHUNK)
    for (int32_t i = 0; i < a->n; i++)
        for (int64_t p = a->start[i]; p < a->start[i + 1]; p++) {
            const double size =
                full_magnitude(values[p]) * a->unit[i] * column_units(a)[a->column[p]];
            doublings[p] =
                size == 0 ? UINT16_MAX : (uint16_t)max32(0, exponent - exponent_of(size));
        }
}
