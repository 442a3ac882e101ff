/* The public interface: what the factors tell of the matrix. */
#include "lib/queries/queries.h"
#include "lib/api/solver.h"
#include "lib/queries/spectrum.h"

static mf_status begin_question(mf_solver *s, const public_call *call) {
    mf_status status = begin_phase(s, call->name, call->flags,
                                   call->kind == CALL_NULL_SPACE ? ORIENTING_FLAGS : 0);
    if (status == MF_OK) status = require_factors(s, call->name);
    return status == MF_OK ? require_present_factors(s, call->name) : status;
}

mf_status handle_null_space(mf_solver *s, const public_call *call) {
    const dense_block basis = call->vectors.x;
    const mf_status status = begin_question(s, call);
    if (status != MF_OK || !is_singular(&s->system.stored)) return status;
    if (!basis.values || basis.ld < s->system.tree.n)
        return report(run_of(s), MF_BAD_CALL, "mf_null_space: basis is NULL, or ld is below n");
    orient(&s->system.solving, call->flags);
    return end_phase(
        s, queries_of(run_of(s))->write_null_basis(&s->system.solving, basis.values, basis.ld));
}

mf_status mf_null_space(mf_solver *solver, void *basis, int64_t ld, unsigned flags) {
    return dispatch(solver, handle_null_space,
                    (public_call){CALL_NULL_SPACE, __func__, flags, .vectors.x = {basis, ld}});
}

mf_status handle_null_unknowns(mf_solver *s, const public_call *call) {
    int64_t *unknowns = call->result;
    const mf_status status = begin_question(s, call);
    if (status != MF_OK || !is_singular(&s->system.stored)) return status;
    if (!unknowns) return report(run_of(s), MF_BAD_CALL, "mf_null_unknowns: unknowns is NULL");
    for (int32_t i = 0; i < s->system.tree.n; i++)
        if (s->system.stored.null.involved[i]) *unknowns++ = i + s->system.matrix.base;
    return MF_OK;
}

mf_status mf_null_unknowns(mf_solver *solver, int64_t *unknowns) {
    return dispatch(solver, handle_null_unknowns,
                    (public_call){CALL_NULL_UNKNOWNS, __func__, .result = unknowns});
}

mf_status handle_condition(mf_solver *s, const public_call *call) {
    mf_status status = begin_question(s, call);
    if (status != MF_OK) return status;
    if (!call->result)
        return report(run_of(s), MF_BAD_CALL, "mf_estimate_condition: condition is NULL");
    double condition;
    const int64_t timed = begin_span(&s->system.run.times, "estimate the condition");
    status = estimate_condition(&s->system.solving, &condition);
    end_span(&s->system.run.times, timed);
    if (status == MF_OK) *(double *)call->result = s->system.stored.condition = condition;
    return end_phase(s, status);
}

mf_status mf_estimate_condition(mf_solver *solver, double *condition) {
    return dispatch(solver, handle_condition,
                    (public_call){CALL_ESTIMATE_CONDITION, __func__, .result = condition});
}

mf_status mf_get_pivots(mf_solver *solver, void *pivots, unsigned flags) {
    GUEST_CALL;
    mf_solver *s = solver;
    mf_status status = begin_phase_alone(s, __func__, flags, 0);
    if (status == MF_OK) status = require_whole_factors(s, __func__);
    if (status == MF_OK) status = require_present_factors(s, __func__);
    if (status != MF_OK || s->system.tree.n == 0) return status;
    if (!pivots) return report(run_of(s), MF_BAD_CALL, "mf_get_pivots: pivots is NULL");
    status = require_host_factors(&s->system);
    if (status == MF_OK) queries_of(run_of(s))->write_pivots(&s->system.solving, pivots);
    return end_phase(s, status);
}
