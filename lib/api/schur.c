/* The public interface: the Schur complement, and the right-hand sides that go with it. */
#include "lib/api/solver.h"
#include "lib/queries/queries.h"

#include <inttypes.h>
#include <omp.h>

mf_status mf_set_schur(mf_solver *solver, int64_t count, const int64_t *unknowns, unsigned flags) {
    GUEST_CALL;
    const mf_status status = begin_phase_alone(solver, __func__, flags, MF_ONE_BASED);
    if (status != MF_OK) return status;
    runtime *run = run_of(solver);
    if (count < 0 || count > INT32_MAX || (count > 0 && !unknowns))
        return report(run, MF_BAD_CALL, "mf_set_schur: count is %" PRId64 ", or unknowns is NULL",
                      count);
    const int base = flags & MF_ONE_BASED ? 1 : 0;
    for (int64_t k = 0; k < count; k++)
        if (unknowns[k] < base || unknowns[k] >= INT32_MAX)
            return report(run, MF_BAD_INPUT,
                          "the Schur unknown %" PRId64 " in place %" PRId64 " is out of range",
                          unknowns[k], k + base);
    held_list copy = {{.counter = &run->host_memory}, (int32_t)count};
    copy.order = arena_allocate(&copy.memory, count, sizeof(int32_t));
    if (!copy.order) return out_of_memory(run, "copying the Schur unknowns");
    for (int64_t k = 0; k < count; k++) copy.order[k] = (int32_t)(unknowns[k] - base);
    arena_free(&solver->schur.memory);
    solver->schur = copy;
    return MF_OK;
}

static mf_status begin_schur_call(mf_solver *s, const char *call, unsigned flags) {
    mf_status status = begin_phase_alone(s, call, flags, MF_ON_GPU);
    if (status == MF_OK) status = require_factors(s, call);
    if (status != MF_OK) return status;
    if (s->system.tree.schur_count == 0)
        return report(run_of(s), MF_BAD_CALL, "%s needs mf_set_schur before the analysis", call);
    if (is_singular(&s->system.stored))
        return report(run_of(s), MF_BAD_CALL,
                      "%s: there is no Schur complement, since the interior is singular", call);
    return MF_OK;
}

mf_status mf_get_schur(mf_solver *solver, void *schur, int64_t ld, unsigned flags) {
    GUEST_CALL;
    mf_status status = begin_schur_call(solver, __func__, flags);
    if (status != MF_OK) return status;
    const int32_t count = solver->system.tree.schur_count;
    if (!schur || ld < count)
        return report(run_of(solver), MF_BAD_CALL, "mf_get_schur: schur is NULL, or ld is below %d",
                      count);
    SCOPED arena scratch = {.counter = &run_of(solver)->host_memory};
    const dense_block given = {schur, ld, count, count};
    dense_block result = given;
    if (flags & MF_ON_GPU) status = stage_block(solver, "schur", false, &scratch, &result);
    if (status == MF_OK)
        status = queries_of(run_of(solver))->write_schur(&solver->system.solving, result);
    return end_phase(solver, deliver_block(solver, status, result, given));
}

/* solve_interior finds the interior's solution for b less what is `known` on the Schur unknowns, if
 * anything is; and from that either the condensed right-hand sides, or the whole solution. */
static mf_status solve_interior(mf_solver *s, dense_block b, const dense_block *known,
                                dense_block result, arena *scratch) {
    const typed_queries *typed = queries_of(run_of(s));
    const dense_block interior = {
        arena_allocate(scratch, (int64_t)b.rows * b.columns, s->system.run.kernels->scalar_bytes),
        b.rows, b.rows, b.columns};
    if (!interior.values) return out_of_memory(run_of(s), "solving");
    typed->load_interior(&s->system.matrix, b, known, interior);
    const mf_status status =
        solve_and_record(s, (right_hand_sides){b.columns, interior, interior}, omp_get_wtime());
    if (status >= MF_OK && known)
        typed->write_expanded(&s->system.matrix, *known, interior, result);
    if (status >= MF_OK && !known) typed->write_condensed(&s->system.matrix, b, interior, result);
    return status;
}

/* check_and_solve gives the caller's blocks their columns, and takes them from either memory. */
static mf_status check_and_solve(mf_solver *s, const char *call, unsigned flags, int64_t columns,
                                 dense_block b, dense_block *known, dense_block given) {
    if (columns < 0 || columns > INT32_MAX)
        return report(run_of(s), MF_BAD_CALL, "%s: columns is %" PRId64, call, columns);
    if (columns == 0) return MF_OK;
    if (!b.values || b.ld < b.rows || !given.values || given.ld < given.rows ||
        (known && (!known->values || known->ld < known->rows)))
        return report(run_of(s), MF_BAD_CALL, "%s: an array is NULL, or has an ld below its rows",
                      call);
    b.columns = given.columns = (int32_t)columns;
    if (known) known->columns = b.columns;
    SCOPED arena scratch = {.counter = &s->system.run.host_memory};
    dense_block result = given;
    mf_status status = MF_OK;
    if (flags & MF_ON_GPU) {
        status = stage_block(s, "b", true, &scratch, &b);
        if (status == MF_OK && known) status = stage_block(s, "y", true, &scratch, known);
        if (status == MF_OK) status = stage_block(s, known ? "x" : "g", false, &scratch, &result);
    }
    if (status == MF_OK) status = solve_interior(s, b, known, result, &scratch);
    return end_phase(s, deliver_block(s, status, result, given));
}

mf_status mf_condense(mf_solver *solver, int64_t columns, const void *b, int64_t ldb, void *g,
                      int64_t ldg, unsigned flags) {
    GUEST_CALL;
    const mf_status status = begin_schur_call(solver, __func__, flags);
    if (status != MF_OK) return status;
    return check_and_solve(solver, __func__, flags, columns,
                           (dense_block){(void *)b, ldb, solver->system.tree.n}, NULL,
                           (dense_block){g, ldg, solver->system.tree.schur_count});
}

mf_status mf_expand(mf_solver *solver, int64_t columns, const void *b, int64_t ldb, const void *y,
                    int64_t ldy, void *x, int64_t ldx, unsigned flags) {
    GUEST_CALL;
    const mf_status status = begin_schur_call(solver, __func__, flags);
    if (status != MF_OK) return status;
    return check_and_solve(solver, __func__, flags, columns,
                           (dense_block){(void *)b, ldb, solver->system.tree.n},
                           &(dense_block){(void *)y, ldy, solver->system.tree.schur_count},
                           (dense_block){x, ldx, solver->system.tree.n});
}
