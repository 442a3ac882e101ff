/* The public interface: the analysis. */
#include "lib/api/batch.h"
#include "lib/matrix/elements.h"

#include <omp.h>

enum { TYPE_FLAGS = MF_SINGLE | MF_COMPLEX | MF_HERMITIAN };

mf_status ensure_tree(mf_solver *s, const void *values) {
    if (is_built(&s->system.tree)) return MF_OK;
    const double unknowns = s->system.tree.n;
    ordering_plan plan = {.memory.counter = &s->system.run.host_memory};
    mf_status status = plan_ordering(s, s->system.tree.n, &plan);
    if (status == MF_OK) status = report_progress(run_of(s), "analyze", 0, unknowns);
    if (status == MF_OK) status = order_system(&s->system, values, plan.request, true);
    return status == MF_OK ? report_progress(run_of(s), "analyze", unknowns, unknowns) : status;
}

void forget_analysis(mf_solver *s) {
    forget_from(s, FIRST_OF_ANALYSIS);
    clear_batch(s);
    forget_matrix(&s->system);
}

static bool wants_batch(const mf_solver *s) { return s->system.settings.value[OPTION_BATCH] > 1; }

/* Every analysis, made or shared, runs between begin_analysis and end_analysis. One that fails
 * leaves no matrix. The first returns a span of the timeline, for the second. */
static int64_t begin_analysis(mf_solver *s) {
    forget_analysis(s);
    return begin_span(&s->system.run.times, "analyze");
}

static mf_status end_analysis(mf_solver *s, double start, int64_t timed, mf_status status) {
    if (status == MF_OK && wants_batch(s)) status = begin_batch(s);
    if (status != MF_OK) {
        forget_matrix(&s->system);
        return status;
    }
    if (!s->batch) prepare_gpu(&s->system);
    end_span(&s->system.run.times, timed);
    set_statistic(&s->stats, STAT_ANALYZE_SECONDS, omp_get_wtime() - start);
    return end_phase(s, MF_OK);
}

/* An iteration without factors has no use for a tree, unless that spreads the rows over processes.
 * Bad values are still refused now. */
static mf_status import_and_order(mf_solver *s, given_pattern given, const void *values,
                                  ordering_request ordering) {
    runtime *run = run_of(s);
    sparse_matrix *a = &s->system.matrix;
    const double unknowns = (double)given.n;
    adopt_scalar_type(&s->system, type_of(given.flags));
    spread_threads(threads_for(run, 2 * (double)given.entries));
    mf_status status = report_progress(run, "analyze", 0, unknowns);
    const int64_t timed = begin_span(&run->times, "import the pattern");
    if (status == MF_OK)
        status = given.layout == BY_ELEMENTS ? import_elements(run, given, a)
                                             : import_pattern(run, given, a);
    end_span(&run->times, timed);
    if (status == MF_OK) status = mark_schur_unknowns(run, s->schur.order, s->schur.n, a);
    if (status != MF_OK) return status;
    const bool wants_tree = needs_factors(&s->system) || run->remote;
    status = order_system(&s->system, values, ordering, wants_tree);
    if (status == MF_BAD_INPUT && wants_batch(s)) { /* the first member's fault is its own */
        forgive(run);
        status = order_system(&s->system, NULL, ordering, wants_tree);
    }
    return status == MF_OK ? report_progress(run, "analyze", unknowns, unknowns) : status;
}

mf_status handle_analysis(mf_solver *s, const public_call *call) {
    const double start = omp_get_wtime();
    given_pattern given = call->pattern;
    mf_status status =
        begin_phase(s, call->name, given.flags,
                    MF_FULL | MF_UNSYMMETRIC | MF_ONE_BASED | MF_INDEX64 | TYPE_FLAGS);
    if (status == MF_OK && given.flags & MF_UNSYMMETRIC && given.flags & MF_HERMITIAN)
        status = report(run_of(s), MF_BAD_CALL,
                        "MF_UNSYMMETRIC goes with MF_COMPLEX, not with MF_HERMITIAN");
    if (status == MF_OK && given.flags & MF_COMPLEX && given.flags & MF_HERMITIAN)
        status = report(run_of(s), MF_BAD_CALL,
                        "MF_COMPLEX means symmetric, so it cannot go with MF_HERMITIAN");
    if (status == MF_OK) status = check_environment(s);
    if (status == MF_OK) status = check_pattern(run_of(s), &given);
    ordering_plan plan = {.memory.counter = &s->system.run.host_memory};
    if (status == MF_OK) status = plan_ordering(s, given.n, &plan);
    if (status == MF_BAD_CALL) return status;

    const int64_t timed = begin_analysis(s);
    if (status == MF_OK) status = import_and_order(s, given, call->values, plan.request);
    arena_free(&plan.memory);
    status = end_analysis(s, start, timed, status);
    if (status == MF_OK && plan.why_not_kept && !s->system.tree.kept && is_built(&s->system.tree))
        add_note(run_of(s), "ordered anew, since %s", plan.why_not_kept);
    return status;
}

static mf_status analyze_given(mf_solver *s, const char *call, given_pattern given,
                               const void *values) {
    return dispatch(s, handle_analysis,
                    (public_call){CALL_ANALYZE, call, given.flags, given, values});
}

mf_status mf_analyze_csr(mf_solver *solver, int64_t n, const void *row_start, const void *column,
                         const void *values, unsigned flags) {
    return analyze_given(solver, __func__, (given_pattern){BY_ROWS, n, 0, row_start, column, flags},
                         values);
}

mf_status mf_analyze_csc(mf_solver *solver, int64_t n, const void *column_start, const void *row,
                         const void *values, unsigned flags) {
    return analyze_given(solver, __func__,
                         (given_pattern){BY_COLUMNS, n, 0, column_start, row, flags}, values);
}

mf_status mf_analyze_coo(mf_solver *solver, int64_t n, int64_t entries, const void *row,
                         const void *column, const void *values, unsigned flags) {
    return analyze_given(solver, __func__,
                         (given_pattern){AS_TRIPLETS, n, entries, row, column, flags}, values);
}

mf_status mf_analyze_elements(mf_solver *solver, int64_t n, int64_t elements,
                              const void *element_start, const void *unknown, const void *values,
                              unsigned flags) {
    return analyze_given(
        solver, __func__,
        (given_pattern){BY_ELEMENTS, n, 0, element_start, unknown, flags, elements}, values);
}

mf_status mf_share_analysis(mf_solver *solver, const mf_solver *source) {
    GUEST_CALL;
    const double start = omp_get_wtime();
    mf_solver *s = solver;
    mf_status status = begin_phase_alone(s, __func__, 0, 0);
    if (status == MF_OK) status = check_environment(s);
    if (status != MF_OK) return status;
    if (!source || source == s)
        return report(run_of(s), MF_BAD_CALL,
                      "mf_share_analysis: source is NULL, or the solver itself");
    if (source->system.run.remote)
        return report(run_of(s), MF_BAD_CALL,
                      "mf_share_analysis is not available across processes");
    if (!is_analyzed(&source->system) || source->system.matrix.is_loaded)
        return report(run_of(s), MF_BAD_CALL, "mf_share_analysis: source has no analysis");
    const int64_t timed = begin_analysis(s);
    return end_analysis(s, start, timed, share_system(&s->system, &source->system));
}
