/* The public interface: new values, with a factorization or without. */
#include "lib/api/batch.h"

#include <omp.h>

mf_status note_singular(linear_system *system) {
    char list[MESSAGE_BYTES / 2];
    const int32_t count = system->stored.null.involved_count;
    describe_involved(&system->stored, system->tree.n, system->matrix.base, list, sizeof list);
    add_note(&system->run,
             "the %s is singular, or too ill-conditioned for %s: its null space has dimension %.0f "
             "and involves %d unknown%s: %s",
             system->tree.schur_count ? "interior" : "matrix",
             system->run.kernels->real_bits < 64 ? "floats" : "doubles",
             (double)system->stored.summary.zero, count, count == 1 ? "" : "s", list);
    return MF_SINGULAR;
}

static given_values values_of(const mf_solver *s, const void *values, unsigned flags) {
    return (given_values){values, flags & MF_ON_GPU && s->system.matrix.given_entries > 0};
}

mf_status handle_factor(mf_solver *s, const public_call *call) {
    const double start = omp_get_wtime();
    linear_system *system = &s->system;
    mf_status status = begin_phase(s, call->name, call->flags, MF_ON_GPU);
    if (status == MF_OK) status = require_analysis(s, call->name);
    if (status == MF_OK) status = require_own_order(s, call->name);
    if (status != MF_OK) return status;
    if (!call->values && system->matrix.given_entries > 0 && !system->run.remote)
        return report(&system->run, MF_BAD_CALL, "mf_factor: values is NULL");
    const given_values values = values_of(s, call->values, call->flags);
    if (values.on_device) status = adopt_array(s, "values", values.array, true);
    if (status == MF_BAD_CALL) return status;

    forget_from(s, FIRST_OF_FACTORIZATION);
    drop_factors(&system->stored);
    forget_values(&system->matrix);
    if (s->batch)
        return end_batch_phase(s, status == MF_OK ? factor_batch(s, values) : status,
                               STAT_FACTOR_SECONDS, start);
    const int64_t timed = begin_span(&system->run.times, "factor");
    if (status == MF_OK && needs_factors(system))
        status = ensure_tree(s, values.on_device ? NULL : values.array);
    if (status == MF_OK) status = factor_new_values(system, values);
    end_span(&system->run.times, timed);
    status = end_phase(s, status);
    if (status != MF_OK) return status;
    set_statistic(&s->stats, STAT_FACTOR_SECONDS, omp_get_wtime() - start);
    if (system->tree.schur_count && system->settings.value[OPTION_METHOD] != METHOD_DIRECT)
        add_note(&system->run, "with Schur unknowns the method is the direct one");
    return is_singular(&system->stored) ? note_singular(system) : MF_OK;
}

mf_status mf_factor(mf_solver *solver, const void *values, unsigned flags) {
    return dispatch(solver, handle_factor,
                    (public_call){CALL_FACTOR, __func__, flags, .values = values});
}

mf_status handle_update(mf_solver *solver, const public_call *call) {
    const void *values = call->values;
    mf_status status = begin_phase(solver, call->name, call->flags, MF_ON_GPU);
    if (status != MF_OK) return status;
    sparse_matrix *a = &solver->system.matrix;
    if (!has_values(&solver->system)) return require_factors(solver, call->name);
    if (require_own_order(solver, call->name) != MF_OK) return MF_BAD_CALL;
    if (solver->system.tree.schur_count)
        return report(run_of(solver), MF_BAD_CALL,
                      "mf_update_values does not go with Schur unknowns");
    if (!values && a->given_entries > 0 && !run_of(solver)->remote)
        return report(run_of(solver), MF_BAD_CALL, "mf_update_values: values is NULL");
    const given_values given = values_of(solver, values, call->flags);
    if (given.on_device) status = adopt_array(solver, "values", values, false);
    if (status != MF_OK) return status;
    forget_from(solver, FIRST_OF_SOLVE);
    a->stays_general = has_factors(&solver->system) && solver->system.tree.kind == LDU;
    status = load_values(a, given, &solver->system.link, has_gpu_copy(a));
    a->stays_general = false;
    return end_phase(solver, status);
}

mf_status mf_update_values(mf_solver *solver, const void *values, unsigned flags) {
    return dispatch(solver, handle_update,
                    (public_call){CALL_UPDATE_VALUES, __func__, flags, .values = values});
}
