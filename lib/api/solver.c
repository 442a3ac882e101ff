/* The public interface: a solver's life, its options, its message and its statistics. */
#include "lib/api/batch.h"

#include <stdio.h>
#include <stdlib.h>

const char *mf_version(void) { return MFSOLVE_VERSION; }

const char *mf_status_name(mf_status status) {
    static const char *const names[] = {"cancelled",    "io_failed", "gpu_failed", "no_memory",
                                        "not_definite", "bad_call",  "bad_input",  "ok",
                                        "singular",     "inaccurate"};
    const bool known = status >= MF_CANCELLED && status <= MF_INACCURATE;
    return known ? names[status - MF_CANCELLED] : "unknown";
}

mf_status mf_create(mf_solver **solver) {
    GUEST_CALL;
    if (!solver) return MF_BAD_CALL;
    mf_solver *s = *solver = calloc(1, sizeof *s);
    if (!s) return MF_NO_MEMORY;
    init_system(&s->system);
    s->residuals.memory.counter = &s->system.run.host_memory;
    const char *list = getenv("MFSOLVE_OPTIONS");
    if (list && set_options(run_of(s), &s->system.settings, list) != MF_OK)
        memcpy(s->environment_mistake, forgive(run_of(s)).text, MESSAGE_BYTES);
    return end_phase(s, MF_OK);
}

mf_status handle_free_factors(mf_solver *s, const public_call *call) {
    const mf_status status = begin_phase(s, call->name, 0, 0);
    if (status != MF_OK) return status;
    forget_factors(&s->system);
    if (s->batch) free_batch_factors(s);
    forget_from(s, FIRST_OF_FACTORIZATION);
    return end_phase(s, MF_OK);
}

mf_status mf_free_factors(mf_solver *solver) {
    return dispatch(solver, handle_free_factors, (public_call){CALL_FREE_FACTORS, __func__});
}

void mf_destroy(mf_solver *solver) {
    GUEST_CALL;
    if (!solver) return;
    const runtime *run = run_of(solver);
    if (run->remote) run->remote->call(run->peers, &(public_call){CALL_DESTROY});
    clear_batch(solver);
    clear_list(&solver->residuals);
    arena_free(&solver->given.memory);
    arena_free(&solver->schur.memory);
    destroy_system(&solver->system);
    free(solver);
}

/* The message is composed here alone: the call's first failure, and then its notes. */
const char *mf_message(const mf_solver *solver) {
    if (!solver) return "the solver is NULL";
    const char *failed = solver->system.run.failure.text, *notes = solver->system.run.notes;
    if (!*failed || !*notes) return *failed ? failed : notes;
    snprintf((char *)solver->message, sizeof solver->message, "%s; %s", failed, notes);
    return solver->message;
}

mf_status mf_set(mf_solver *solver, const char *option_name, const char *value) {
    GUEST_CALL;
    if (!solver) return MF_BAD_CALL;
    clear_reports(run_of(solver));
    if (!option_name || !value)
        return report(run_of(solver), MF_BAD_CALL, "mf_set: the option or its value is NULL");
    return set_option(run_of(solver), &solver->system.settings, option_name, value);
}

mf_status mf_get(mf_solver *solver, const char *statistic_name, double *value) {
    if (!solver) return MF_BAD_CALL;
    return get_statistic(run_of(solver), &solver->stats, statistic_name, value);
}

mf_status mf_set_progress(mf_solver *solver, mf_progress_callback *callback, void *context) {
    if (!solver) return MF_BAD_CALL;
    clear_reports(run_of(solver));
    solver->system.run.progress.callback = callback;
    solver->system.run.progress.context = context;
    return MF_OK;
}

mf_status mf_set_stream(mf_solver *solver, void *stream) {
    if (!solver) return MF_BAD_CALL;
    clear_reports(run_of(solver));
    solver->system.link.callers_stream = stream;
    return MF_OK;
}

const mf_span *mf_timeline(const mf_solver *solver, int64_t index) {
    const bool exists = solver && index >= 0 && index < solver->system.run.times.spans.count;
    return exists ? span_at(&solver->system.run.times, index) : NULL;
}

const mf_iterate *mf_history(const mf_solver *solver, int64_t index) {
    const bool exists = solver && index >= 0 && index < solver->residuals.count;
    return exists ? (const mf_iterate *)solver->residuals.items + index : NULL;
}

mf_status dispatch(mf_solver *s, call_handler *handler, public_call call) {
    GUEST_CALL;
    if (!s) return MF_BAD_CALL;
    const runtime *run = run_of(s);
    const mf_status status = run->remote ? run->remote->call(run->peers, &call) : handler(s, &call);
    if (call.kind == CALL_FACTOR || call.kind == CALL_SOLVE) s->status = status;
    return status;
}

mf_status begin_phase(mf_solver *s, const char *call, unsigned flags, unsigned allowed) {
    if (!s) return MF_BAD_CALL;
    begin_call(&s->system);
    if (!(flags & ~allowed)) return MF_OK;
    return report(run_of(s), MF_BAD_CALL, "%s does not take the flag bits 0x%x", call,
                  flags & ~allowed);
}

mf_status begin_phase_alone(mf_solver *s, const char *call, unsigned flags, unsigned allowed) {
    const mf_status status = begin_phase(s, call, flags, allowed);
    if (status != MF_OK || !s->system.run.remote) return status;
    return report(run_of(s), MF_BAD_CALL, "%s is not available across processes", call);
}

mf_status end_phase(mf_solver *s, mf_status status) {
    status = end_call(&s->system, status);
    if (!has_batch_factors(s)) publish_statistics(&s->stats, &s->system, status);
    return status;
}

void forget_from(mf_solver *s, statistic first) {
    forget_statistics(&s->stats, first);
    clear_list(&s->residuals);
}
