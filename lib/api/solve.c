/* The public interface: the solve. */
#include "lib/api/batch.h"
#include "lib/solve/blocks.h"

#include <omp.h>

/* Without rounding, n iterations would do. */
enum { ITERATIONS_AN_UNKNOWN = 10, MIN_ITERATIONS = 1000, MAX_ITERATIONS = 100000 };

void record_solve(mf_solver *s, solve_summary summary, double start) {
    if (refinement_of(&s->system).max_steps > 0)
        set_statistic(&s->stats, STAT_BACKWARD_ERROR, summary.backward_error);
    set_statistic(&s->stats, STAT_ITERATIONS, summary.steps);
    set_statistic(&s->stats, STAT_SOLVE_SECONDS, omp_get_wtime() - start);
}

mf_status solve_and_record(mf_solver *s, right_hand_sides given, double start) {
    solve_summary summary;
    forget_from(s, FIRST_OF_SOLVE);
    const int64_t timed = begin_span(&s->system.run.times, "solve");
    const mf_status status = end_phase(s, solve_directly(&s->system, given, &summary));
    end_span(&s->system.run.times, timed);
    if (status >= MF_OK) record_solve(s, summary, start);
    return status;
}

static iteration_rules rules_of(const mf_solver *s, unsigned flags) {
    const double *value = s->system.settings.value, limit = value[OPTION_MAX_ITERATIONS];
    const int64_t automatic = max64(
        MIN_ITERATIONS, min64(ITERATIONS_AN_UNKNOWN * (int64_t)s->system.tree.n, MAX_ITERATIONS));
    return (iteration_rules){.method = (method_choice)value[OPTION_METHOD],
                             .preconditioner = (preconditioner_choice)value[OPTION_PRECONDITIONER],
                             .tolerance = asked_tolerance(&s->system),
                             .max_iterations = limit == AUTOMATIC ? automatic : (int64_t)limit,
                             .restart = (int32_t)value[OPTION_RESTART],
                             .takes_guess = flags & MF_FIRST_GUESS,
                             .waits_for_gpu = value[OPTION_GPU_SYNC] != 0};
}

static mf_status check_preconditioner(linear_system *system, method_choice method) {
    const mf_status status = renew_if_singular(system);
    const int64_t negative =
        system->run.kernels->type & COMPLEX_SYMMETRIC ? 0 : system->stored.summary.negative;
    if (status != MF_OK || method != METHOD_CG || negative == 0) return status;
    return report(&system->run, MF_NOT_DEFINITE,
                  "cg needs a positive definite matrix, but the factored one has %.0f negative "
                  "eigenvalues; %s",
                  (double)negative,
                  is_outdated(&system->solving) ? "call mf_factor anew"
                                                : "try method=gmres or direct");
}

mf_status check_iteration(mf_solver *s) {
    const iteration_rules rules = rules_of(s, 0);
    if (rules.method == METHOD_CG && s->system.matrix.form == GENERAL_FORM)
        return report(run_of(s), MF_BAD_CALL,
                      "method=cg needs a symmetric matrix; try gmres, bicgstab or direct");
    forget_from(s, FIRST_OF_SOLVE);
    const mf_status status =
        rules.preconditioner == BY_FACTORS ? check_preconditioner(&s->system, rules.method) : MF_OK;
    return status == MF_OK ? MF_OK : end_phase(s, status);
}

mf_status iterate_and_record(mf_solver *s, solve_context *work, const vector_side *side,
                             right_hand_sides given, unsigned flags, double start) {
    iteration_summary summary;
    const int64_t timed = begin_span(&s->system.run.times, "solve");
    const mf_status status = end_phase(
        s, solve_iteratively(work, side, given, rules_of(s, flags), &s->residuals, &summary));
    end_span(&s->system.run.times, timed);
    if (status < MF_OK && status != MF_NOT_DEFINITE) return status;
    set_statistic(&s->stats, STAT_BACKWARD_ERROR, summary.backward_error);
    set_statistic(&s->stats, STAT_ITERATIONS, (double)summary.iterations);
    set_statistic(&s->stats, STAT_SOLVE_SECONDS, omp_get_wtime() - start);
    if (!summary.is_timed) return status;
    set_statistic(&s->stats, STAT_PRODUCT_SECONDS, summary.seconds.products);
    set_statistic(&s->stats, STAT_SUBSTITUTION_SECONDS, summary.seconds.factors);
    set_statistic(&s->stats, STAT_VECTOR_SECONDS, summary.seconds.vectors);
    return status;
}

mf_status solve_vectors(mf_solver *s, right_hand_sides given, unsigned flags) {
    const double start = omp_get_wtime();
    if (!iterates(&s->system)) return solve_and_record(s, given, start);
    const mf_status status = check_iteration(s);
    return status == MF_OK ? iterate_and_record(s, &s->system.solving, NULL, given, flags, start)
                           : status;
}

static mf_status handle_solve(mf_solver *s, const public_call *call) {
    const double start = omp_get_wtime();
    right_hand_sides given = call->vectors;
    given.b.rows = given.x.rows = s->system.tree.n;
    given.on_device = call->flags & MF_ON_GPU && given.columns > 0 && s->system.tree.n > 0;
    mf_status status =
        begin_phase(s, call->name, call->flags, MF_ON_GPU | MF_FIRST_GUESS | ORIENTING_FLAGS);
    if (status == MF_OK && s->batch && !has_batch_factors(s))
        status = report(run_of(s), MF_BAD_CALL, "mf_solve needs mf_factor first");
    if (status == MF_OK && !s->batch) status = require_system(s, call->name);
    if (status == MF_OK) status = check_solve(s, call->name, given);
    if (status == MF_OK && given.on_device) status = adopt_array(s, "b", given.b.values, false);
    if (status == MF_OK && given.on_device) status = adopt_array(s, "x", given.x.values, false);
    if (status != MF_OK) return status;
    orient(&s->system.solving, call->flags);
    if (!s->batch) return solve_vectors(s, given, call->flags);
    forget_from(s, FIRST_OF_SOLVE);
    return end_batch_phase(s, solve_batch(s, given, call->flags), STAT_SOLVE_SECONDS, start);
}

mf_status mf_solve(mf_solver *solver, int64_t columns, const void *b, int64_t ldb, void *x,
                   int64_t ldx, unsigned flags) {
    return dispatch(solver, handle_solve,
                    (public_call){CALL_SOLVE, __func__, flags,
                                  .vectors = {columns, {(void *)b, ldb}, {x, ldx}}});
}

/* solve_part_staged takes arrays on the GPU, a block of columns at a time. */
static mf_status solve_part_staged(mf_solver *s, mf_part part, right_hand_sides given) {
    mf_status status = adopt_array(s, "x", given.x.values, false);
    for (int64_t first = 0; status == MF_OK && first < given.columns; first += GPU_MAX_COLUMNS) {
        SCOPED arena scratch = {.counter = &run_of(s)->host_memory};
        const int32_t count = (int32_t)min64(GPU_MAX_COLUMNS, given.columns - first);
        dense_block staged = columns_at(run_of(s), given.b, first, count);
        status = stage_block(s, "b", true, &scratch, &staged);
        if (status == MF_OK)
            status =
                solve_part(&s->system.solving, part, (right_hand_sides){count, staged, staged});
        status = deliver_block(s, status, staged, columns_at(run_of(s), given.x, first, count));
    }
    return status;
}

mf_status handle_solve_part(mf_solver *s, const public_call *call) {
    const unsigned flags = call->flags;
    const mf_part part = call->part;
    mf_status status = begin_phase(s, call->name, flags, MF_ON_GPU | ORIENTING_FLAGS);
    if (status != MF_OK) return status;
    right_hand_sides given = call->vectors;
    given.b.rows = given.x.rows = s->system.tree.n;
    status = require_whole_factors(s, call->name);
    if (status == MF_OK) status = check_solve(s, call->name, given);
    if (status == MF_OK) status = require_nonsingular(s, call->name);
    if (status == MF_OK && (part < MF_FORWARD || part > MF_BACKWARD))
        status = report(run_of(s), MF_BAD_CALL, "mf_solve_part: there is no part %d", (int)part);
    if (status != MF_OK || given.columns == 0 || s->system.tree.n == 0) return status;
    if (is_mixed(run_of(s)) || s->system.matrix.may_be_unsymmetric)
        status = require_present_factors(s, call->name);
    if (status == MF_OK) status = require_one_level(&s->system);
    if (status == MF_OK) status = require_full_precision(&s->system);
    if (status == MF_OK) status = require_nonsingular(s, call->name);
    orient(&s->system.solving, flags);
    if (status == MF_OK)
        status = flags & MF_ON_GPU ? solve_part_staged(s, part, given)
                                   : solve_part(&s->system.solving, part, given);
    return end_phase(s, status);
}

mf_status mf_solve_part(mf_solver *solver, mf_part part, int64_t columns, const void *b,
                        int64_t ldb, void *x, int64_t ldx, unsigned flags) {
    return dispatch(solver, handle_solve_part,
                    (public_call){CALL_SOLVE_PART, __func__, flags,
                                  .vectors = {columns, {(void *)b, ldb}, {x, ldx}}, part});
}
