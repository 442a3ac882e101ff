/* Iterative refinement, a block of right-hand sides at a time. */
#include "lib/solve.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

/* A step that does not cut the error to this share has stalled. */
#define LEAST_GAIN 0.5

static char *column_in(const substitution *work, dense_block block, int64_t c) {
    return (char *)block.values + c * block.ld * work->run->kernels->scalar_bytes;
}

static void copy_column(const substitution *work, dense_block to, dense_block from, int32_t c) {
    memcpy(column_in(work, to, c), column_in(work, from, c),
           to.rows * work->run->kernels->scalar_bytes);
}

static dense_block take_like(substitution *work, dense_block b) {
    const int64_t bytes = (int64_t)b.rows * b.columns * work->run->kernels->scalar_bytes;
    return (dense_block){pool_take(&work->vectors, bytes), b.rows, b.rows, b.columns};
}

static void find_residual(const substitution *work, dense_block b, dense_block x, dense_block r,
                          double *error) {
    const csr_matrix *a = &work->matrix->csr;
    work->run->kernels->residual(a, b, x, r, error,
                                 threads_for(work->run, (double)a->start[a->n] * b.columns));
}

/* Each column of x ends as the best of its iterates. Returns false when memory runs out. */
static bool refine(substitution *work, dense_block b, dense_block x, refinement limits,
                   solve_facts *facts) {
    double error[HOST_MAX_COLUMNS], trial_error[HOST_MAX_COLUMNS];
    bool active[HOST_MAX_COLUMNS], any_active = false;
    const dense_block r = take_like(work, b);
    dense_block trial = {0};
    if (!r.values || !substitute(work, b, NULL, x)) return false;
    find_residual(work, b, x, r, error);
    for (int32_t c = 0; c < b.columns; c++) any_active |= active[c] = error[c] > limits.tolerance;

    int steps = 0;
    for (; any_active && steps < limits.most_steps; steps++) {
        if (!trial.values) trial = take_like(work, b);
        if (!trial.values || !substitute(work, r, &x, trial)) return false;
        find_residual(work, b, trial, r, trial_error);
        any_active = false;
        for (int32_t c = 0; c < b.columns; c++) {
            active[c] &= trial_error[c] < error[c];
            if (!active[c]) continue;
            active[c] =
                trial_error[c] > limits.tolerance && trial_error[c] <= LEAST_GAIN * error[c];
            any_active |= active[c];
            error[c] = trial_error[c];
            copy_column(work, x, trial, c);
        }
    }
    if (steps > facts->steps) facts->steps = steps;
    for (int32_t c = 0; c < b.columns; c++)
        facts->backward_error = fmax(facts->backward_error, error[c]);
    return true;
}

static bool solve_block(substitution *work, dense_block b, dense_block x, refinement limits,
                        solve_facts *facts) {
    pool_reset(&work->vectors);
    if (limits.most_steps == 0) return substitute(work, b, NULL, x);
    if (b.values != x.values) return refine(work, b, x, limits, facts);

    const dense_block kept = take_like(work, b);
    if (!kept.values) return false;
    for (int32_t c = 0; c < b.columns; c++) copy_column(work, kept, b, c);
    return refine(work, kept, x, limits, facts);
}

static mf_status check_finite(const substitution *work, int64_t columns, dense_block b) {
    const int base = work->matrix->base, threads = threads_for(work->run, 0.1 * b.rows);
    for (int64_t c = 0; c < columns; c++) {
        const int64_t i =
            work->run->kernels->find_not_finite(column_in(work, b, c), b.rows, threads);
        if (i >= 0)
            return report(work->run, MF_BAD_INPUT,
                          "the right-hand side is NaN or infinite in row %" PRId64
                          ", column %" PRId64,
                          i + base, c + base);
    }
    return MF_OK;
}

mf_status solve_refined(substitution *work, int64_t columns, dense_block b, dense_block x,
                        refinement limits, solve_facts *facts) {
    *facts = (solve_facts){0};
    if (b.rows == 0) return MF_OK;
    const mf_status status = check_finite(work, columns, b);
    if (status != MF_OK) return status;

    for (int64_t first = 0; first < columns; first += HOST_MAX_COLUMNS) {
        const int32_t count = (int32_t)least64(HOST_MAX_COLUMNS, columns - first);
        if (!solve_block(work, (dense_block){column_in(work, b, first), b.ld, b.rows, count},
                         (dense_block){column_in(work, x, first), x.ld, x.rows, count}, limits,
                         facts))
            return out_of_memory(work->run, "solving");
    }
    if (facts->backward_error <= limits.tolerance) return MF_OK;
    return report(work->run, MF_INACCURATE,
                  "the backward error is %.1e after %d refinement steps, above the tolerance of %g",
                  facts->backward_error, facts->steps, limits.tolerance);
}
