/* The public interface: entries of the inverse. */
#include "lib/driver/inverse.h"
#include "lib/api/solver.h"

#include <inttypes.h>

static mf_status begin_inverting(mf_solver *s, const char *call, unsigned flags) {
    mf_status status = begin_phase_alone(s, call, flags, MF_ON_GPU | ORIENTING_FLAGS);
    if (status == MF_OK) status = require_whole_factors(s, call);
    if (status == MF_OK) status = require_present_factors(s, call);
    return status == MF_OK ? require_nonsingular(s, call) : status;
}

static mf_status invert(mf_solver *s, entry_list list, void *values, unsigned flags) {
    const int64_t timed = begin_span(&s->system.run.times, "invert");
    mf_status status = flags & MF_ON_GPU ? adopt_array(s, "the result", values, false) : MF_OK;
    if (status == MF_OK) status = find_inverse_entries(&s->system, list, values, flags);
    end_span(&s->system.run.times, timed);
    return end_phase(s, status);
}

mf_status mf_inverse_diagonal(mf_solver *solver, void *diagonal, unsigned flags) {
    GUEST_CALL;
    const mf_status status = begin_inverting(solver, __func__, flags);
    if (status != MF_OK || solver->system.tree.n == 0) return status;
    runtime *run = run_of(solver);
    const int32_t n = solver->system.tree.n;
    if (!diagonal) return report(run, MF_BAD_CALL, "mf_inverse_diagonal: diagonal is NULL");
    SCOPED arena scratch = {.counter = &run->host_memory};
    int32_t *unknown = arena_allocate(&scratch, n, sizeof *unknown);
    if (!unknown) return out_of_memory(run, "inverting");
    for (int32_t i = 0; i < n; i++) unknown[i] = i;
    return invert(solver, (entry_list){n, unknown, unknown}, diagonal, flags);
}

static mf_status copy_places(mf_solver *s, const int64_t *row, const int64_t *column,
                             entry_list list) {
    const int64_t base = s->system.matrix.base, last = s->system.tree.n - 1 + base;
    for (int64_t k = 0; k < list.count; k++) {
        if (min64(row[k], column[k]) < base || max64(row[k], column[k]) > last)
            return report(run_of(s), MF_BAD_INPUT,
                          "entry %" PRId64 " of the inverse is at (%" PRId64 ", %" PRId64
                          "), outside %" PRId64 " to %" PRId64,
                          k + base, row[k], column[k], base, last);
        list.row[k] = (int32_t)(row[k] - base), list.column[k] = (int32_t)(column[k] - base);
    }
    return MF_OK;
}

mf_status mf_inverse_entries(mf_solver *solver, int64_t count, const int64_t *row,
                             const int64_t *column, void *values, unsigned flags) {
    GUEST_CALL;
    const mf_status status = begin_inverting(solver, __func__, flags);
    if (status != MF_OK || count == 0) return status;
    runtime *run = run_of(solver);
    const sparse_matrix *a = &solver->system.matrix;
    if (count < 0 || !values || !row != !column)
        return report(run, MF_BAD_CALL,
                      "mf_inverse_entries: count is %" PRId64
                      ", or values is NULL, or just one of row and column is",
                      count);
    if (!row && count != a->given_entries)
        return report(run, MF_BAD_CALL,
                      "mf_inverse_entries: count is %" PRId64 ", but the analysis had %" PRId64
                      " values",
                      count, a->given_entries);
    SCOPED arena scratch = {.counter = &run->host_memory};
    const entry_list list = {count, arena_allocate(&scratch, count, sizeof(int32_t)),
                             arena_allocate(&scratch, count, sizeof(int32_t))};
    if (scratch.failed) return out_of_memory(run, "inverting");
    if (!row)
        list_analyzed_entries(a, list);
    else if (copy_places(solver, row, column, list) != MF_OK)
        return status_of(run);
    return invert(solver, list, values, flags);
}
