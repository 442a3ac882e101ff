/* The public interface: the statistics and the status of a batch, and of each member. */
#include "lib/api/batch.h"

#include <inttypes.h>

/* member_statistics returns those of member m, which it may put into `room`; or NULL if it fails.
 */
static const statistics *member_statistics(mf_solver *s, int32_t m, statistics *room) {
    batch *b = s->batch;
    const member *own = &b->members[m];
    if (own->is_apart && own->solver) return &own->solver->stats;
    *room = s->stats;
    forget_statistics(room, FIRST_OF_FACTORIZATION);
    if (!b->is_factored || own->is_apart) return room;
    linear_system *forest = &b->forest->system;
    if (!b->has_summaries) {
        begin_call(forest);
        b->has_summaries =
            end_call(forest, summarize_members(forest, b->count, b->summaries)) == MF_OK;
        b->is_factored = has_factors(forest);
        if (!b->has_summaries) return NULL;
    }
    publish_summary(room, forest, &b->summaries[m], s->system.tree.n);
    set_statistic(room, STAT_NULL_UNKNOWNS, 0);
    if (s->stats.known[STAT_BACKWARD_ERROR]) set_statistic(room, STAT_BACKWARD_ERROR, own->error);
    if (s->stats.known[STAT_ITERATIONS]) set_statistic(room, STAT_ITERATIONS, own->steps);
    return room;
}

mf_status mf_get_member(mf_solver *solver, int64_t number, const char *name, double *value) {
    GUEST_CALL;
    if (!solver) return MF_BAD_CALL;
    runtime *run = run_of(solver);
    const int32_t count = solver->batch ? solver->batch->count : 1;
    if (number < 0 || number >= count) {
        clear_reports(run);
        return report(run, MF_BAD_CALL,
                      "mf_get_member: there is no member %" PRId64 ": they run from 0 to %d",
                      number, count - 1);
    }
    if (name && value && strcmp(name, "status") == 0) {
        *value = solver->batch && solver->batch->is_factored ? solver->batch->members[number].status
                                                             : solver->status;
        return MF_OK;
    }
    statistics room;
    const statistics *stats =
        solver->batch ? member_statistics(solver, (int32_t)number, &room) : &solver->stats;
    if (stats) return get_statistic(run, stats, name, value);
    clear_reports(run);
    return adopt_failure(solver, solver->batch->forest);
}

static double combined(statistic which, double so_far, double more) {
    switch (which) {
    case STAT_DETERMINANT_SIGN:
        return so_far * more;
    case STAT_DETERMINANT_ANGLE:
        return remainder(so_far + more, 2 * M_PI);
    case STAT_FACTOR_BITS:
    case STAT_FAILED_UNKNOWN:
    case STAT_BACKWARD_ERROR:
    case STAT_ITERATIONS:
        return fmax(so_far, more);
    default:
        return so_far + more;
    }
}

static void add_statistics(statistics *all, const statistics *more, span which) {
    for (int k = which.first; k < which.end; k++)
        if (more->known[k])
            set_statistic(all, k,
                          all->known[k] ? combined(k, all->value[k], more->value[k])
                                        : more->value[k]);
}

/* A failure is worse than any caveat. */
static int badness(mf_status status) { return status < MF_OK ? MF_INACCURATE - status : status; }

static mf_status worst_status(mf_solver *s) {
    const member *members = s->batch->members;
    int32_t worst = 0, troubled = 0;
    for (int32_t m = 0; m < s->batch->count; m++) {
        troubled += members[m].status != MF_OK;
        if (badness(members[m].status) > badness(members[worst].status)) worst = m;
    }
    const mf_status status = members[worst].status;
    if (status == MF_OK) return status;
    if (troubled > 1)
        add_note(run_of(s), "%d members in all have a status other than ok", troubled);
    const char *words = members[worst].solver ? mf_message(members[worst].solver) : "out of memory";
    if (status < MF_OK) return report(run_of(s), status, "member %d: %s", worst, words);
    add_note(run_of(s), "member %d: %s", worst, words);
    return status;
}

mf_status conclude_batch(mf_solver *s, statistic first) {
    const batch *b = s->batch;
    const span which = {first, first == FIRST_OF_SOLVE ? FIRST_OF_ANY_PHASE : FIRST_OF_SOLVE};
    const bool is_checked = refinement_of(&s->system).max_steps > 0;
    if (b->is_in_forest && first != FIRST_OF_SOLVE)
        add_statistics(&s->stats, &b->forest->stats, which);
    for (const member *m = b->members; m < b->members + b->count; m++) {
        statistics in_forest = {0};
        if (is_checked) set_statistic(&in_forest, STAT_BACKWARD_ERROR, m->error);
        set_statistic(&in_forest, STAT_ITERATIONS, m->steps);
        add_statistics(&s->stats, m->is_apart && m->solver ? &m->solver->stats : &in_forest, which);
    }
    return worst_status(s);
}
