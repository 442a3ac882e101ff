/* A matrix that may be unsymmetric: its two sides, its cleared rows and its couplings. */
#include "kernels/sides.h"
#include "kernels/host/sparse/sides.h"
#include "kernels/host/tiles.h"

typedef struct {
    csr_matrix a;
    other_sides other;
    csr_sources sources;
    const scalar *values;
    double *first_unit;
    bool transposed;
    dense_block block;
} job;

static row_findings load_rows(const void *context, span rows) {
    const job j = *(const job *)context;
    int32_t flags = 0;
    for (int32_t i = rows.first; i < rows.end; i++) {
        loaded_cross cross = {0};
        for (int64_t p = j.a.start[i]; p < j.a.start[i + 1]; p++)
            load_both_entries(&j.a, &j.other, &j.sources, j.values, i, p, &cross);
        flags |= finish_cross(&j.a, &j.other, i, cross, j.first_unit);
    }
    return (row_findings){flags};
}

row_findings load_both_sides(const csr_matrix *a, const other_sides *other,
                             const csr_sources *sources, const void *values, double *first_unit,
                             int threads) {
    return for_all_rows(a->n, threads, load_rows, &(job){*a, *other, *sources, values, first_unit});
}

static row_findings peel_rows(const void *context, span rows) {
    const job *j = context;
    for (int32_t i = rows.first; i < rows.end; i++)
        for (int64_t p = j->a.start[i]; p < j->a.start[i + 1]; p++)
            peel_entry(&j->a, &j->other, i, p);
    return (row_findings){0};
}

void peel_columns(const csr_matrix *a, const other_sides *other, int threads) {
    for_all_rows(a->n, threads, peel_rows, &(job){*a, *other});
}

static row_findings lift_rows(const void *context, span rows) {
    const job *j = context;
    const int64_t *start = j->other.transposed.start;
    for (int32_t i = rows.first; i < rows.end; i++)
        for (int32_t c = 0; c < j->block.columns && is_lifted(&j->other, j->transposed, i); c++) {
            scalar *x = (scalar *)j->block.values + c * j->block.ld;
            wide_scalar sum = x[i];
            for (int64_t p = start[i]; p < start[i + 1]; p++)
                sum -= lifted_term(&j->a, &j->other, i, p, x);
            x[i] = sum;
        }
    return (row_findings){0};
}

void lift_block(const csr_matrix *a, const other_sides *other, bool transposed, dense_block block,
                int threads) {
    for_all_rows(a->n, threads, lift_rows,
                 &(job){*a, *other, .transposed = transposed, .block = block});
}

void conjugate_block(dense_block block) {
    for (int32_t c = 0; c < block.columns; c++) {
        scalar *x = (scalar *)block.values + c * block.ld;
        for (int32_t i = 0; i < block.rows; i++) x[i] = conjugate(x[i]);
    }
}

void subtract_couplings(couplings list, span rows, int32_t columns, void *x) {
    const scalar *value = list.values;
    for (int32_t i = rows.first; i < rows.end; i++) {
        scalar *restrict to = (scalar *)x + (int64_t)i * columns;
        for (int64_t k = list.start[i]; k < list.start[i + 1]; k++) {
            const scalar *restrict from = (const scalar *)x + (int64_t)list.unknown[k] * columns;
            for (int32_t c = 0; c < columns; c++) to[c] -= value[k] * from[c];
        }
    }
}
