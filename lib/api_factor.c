/* The public interface: the factorization, and what it tells of the matrix. */
#include "lib/numerics.h"
#include "lib/solver.h"

#include <omp.h>
#include <string.h>

/* With the threshold test at exactly 1/2, rounding could fail every pivot of a root. */
#define HIGHEST_THRESHOLD 0.499

static void record_factors(mf_solver *s, const factor_facts *facts, double gpu_flops) {
    statistics *stats = &s->stats;
    s->stage = FACTORED;
    set_statistic(stats, STAT_FACTOR_ENTRIES, facts->entries);
    set_statistic(stats, STAT_FLOPS, facts->flops);
    set_statistic(stats, STAT_GPU_FRONTS, s->stored.gpu.plan.fronts);
    set_statistic(stats, STAT_GPU_FLOPS, gpu_flops);
    set_statistic(stats, STAT_ZERO, (double)facts->zero);
    set_statistic(stats, STAT_NULL_UNKNOWNS, s->stored.null.involved_count);
    set_statistic(stats, STAT_DELAYED_PIVOTS, (double)facts->delayed);
    set_statistic(stats, STAT_LOG_ABS_DETERMINANT,
                  facts->zero ? -INFINITY : facts->log_abs_determinant);
    set_statistic(stats, STAT_FACTOR_BITS, s->run.kernels->real_bits);
    if (s->run.kernels->type & COMPLEX_SYMMETRIC) return;
    set_statistic(stats, STAT_POSITIVE,
                  (double)(interior_unknowns(&s->tree) - facts->negative - facts->zero));
    set_statistic(stats, STAT_NEGATIVE, (double)facts->negative);
    set_statistic(stats, STAT_DETERMINANT_SIGN, facts->zero ? 0 : facts->negative % 2 ? -1 : 1);
}

/* Turns what the pivots say into what holds for the matrix. */
static mf_status judge_rank(mf_solver *s, int64_t enough, factor_facts *facts) {
    inertia counts = {facts->negative, facts->zero};
    const rank_question asked = {s->null_tolerance, facts->smallest_pivot, enough};
    const mf_status status =
        numerics_of(&s->run)->reveal_rank(&s->solving, &s->stored, asked, &counts);
    facts->negative = counts.negative;
    facts->zero = counts.zero;
    if (status != MF_OK) return status;
    if (s->rule.definite && counts.zero + counts.negative > 0)
        return report(
            &s->run, MF_NOT_DEFINITE,
            "the matrix is not positive definite: the pivot of unknown %d is zero but for rounding",
            facts->weakest_unknown);
    return counts.zero > 0 ? numerics_of(&s->run)->find_involved_unknowns(&s->solving, &s->stored)
                           : MF_OK;
}

/* Factors the values that the solver holds. The nullity is exact below `enough`. */
static mf_status factor(mf_solver *s, int64_t enough) {
    factor_facts facts;
    double gpu_flops = 0;
    mf_status status = factorize(&s->factoring, s->rule, s->forecast.flops, &facts, &gpu_flops);
    if (status == MF_OK) status = judge_rank(s, enough, &facts);
    if (link_error(&s->link)) status = MF_GPU_FAILED;

    if (status == MF_OK)
        record_factors(s, &facts, gpu_flops);
    else
        drop_factors(s);
    if (status == MF_NOT_DEFINITE)
        set_statistic(&s->stats, STAT_FAILED_UNKNOWN, facts.weakest_unknown);
    return status;
}

/* A scaling can make a matrix look more singular than it is, but never less. So one that looks
 * singular under the matching's scale gets the plain one too, and the lower nullity holds. */
static mf_status factor_in_better_scale(mf_solver *s) {
    const mf_status status = factor(s, s->tree.n);
    if (status != MF_OK || !is_singular(&s->stored) || !s->scaled.by_matching ||
        s->tree.schur_count)
        return status;
    const double nullity = s->stats.value[STAT_ZERO];
    equilibrate_plainly(&s->run, &s->matrix.csr, &s->scaled);
    s->link.matrix.scale = ON_HOST;
    if (factor(s, (int64_t)nullity) == MF_OK && s->stats.value[STAT_ZERO] < nullity) return MF_OK;
    drop_factors(s);
    s->run.message[0] = '\0';
    s->link.matrix.scale = ON_HOST;
    if (equilibrate(&s->run, &s->matrix.csr, &s->scaled)) return factor(s, s->tree.n);
    return out_of_memory(&s->run, "scaling");
}

static mf_status factor_unwatched(mf_solver *s) {
    progress_meter *meter = &s->run.progress;
    mf_progress_callback *callback = meter->callback;
    const bool was_cancelled = meter->cancelled;
    meter->callback = NULL;
    meter->cancelled = false;
    const mf_status status = factor(s, s->tree.n);
    meter->callback = callback;
    meter->cancelled = was_cancelled;
    return status;
}

mf_status factor_strictly(void *solver, bool *changed) {
    mf_solver *s = solver;
    const double before = s->rule.threshold, seconds = s->stats.value[STAT_FACTOR_SECONDS];
    *changed = false;
    if (s->rule.definite || before == HIGHEST_THRESHOLD) return MF_OK;
    s->rule.threshold = HIGHEST_THRESHOLD;
    *changed = factor(s, s->tree.n) == MF_OK;
    if (*changed)
        return report(&s->run, MF_OK,
                      "factored again with pivot_threshold=0.5, to reach the tolerance");

    /* Cancelled, or its delays did not fit. The caller still has a right to the first factors. */
    char reason[MESSAGE_BYTES];
    memcpy(reason, s->run.message, sizeof reason);
    s->rule.threshold = before;
    const mf_status status = factor_unwatched(s);
    if (status != MF_OK) return status;
    set_statistic(&s->stats, STAT_FACTOR_SECONDS, seconds);
    if (s->run.progress.cancelled) return cancelled(&s->run);
    return report(&s->run, MF_OK, "could not factor again with pivot_threshold=0.5: %s", reason);
}

static void choose_rule(mf_solver *s) {
    const double *value = s->settings.value, tolerance = value[OPTION_NULL_TOLERANCE];
    s->null_tolerance = tolerance == AUTOMATIC ? numerics_of(&s->run)->null_tolerance : tolerance;
    s->rule = (pivot_rule){fmin(value[OPTION_PIVOT_THRESHOLD], HIGHEST_THRESHOLD),
                           value[OPTION_DEFINITE] == DEFINITE_YES,
                           numerics_of(&s->run)->null_column_for(s->null_tolerance)};
}

static mf_status report_singular(mf_solver *s) {
    char list[MESSAGE_BYTES / 2];
    const int32_t count = s->stored.null.involved_count;
    describe_involved(&s->stored, s->tree.n, s->matrix.base, list, sizeof list);
    return report(
        &s->run, MF_SINGULAR,
        "the %s is singular%s: its null space has dimension %.0f and involves %d unknown%s: %s",
        s->tree.schur_count ? "interior" : "matrix",
        s->run.kernels->real_bits < 64 ? ", or too ill-conditioned for floats" : "",
        s->stats.value[STAT_ZERO], count, count == 1 ? "" : "s", list);
}

/* The whole factorization, with the fronts from this many flops on placed on the GPU. */
static mf_status factor_placed(mf_solver *s, const void *values, bool on_device, double threshold) {
    if (isinf(threshold)) link_free_memory(&s->link);
    mf_status status = place_fronts(&s->factoring, threshold, true);
    if (status == MF_OK) status = take_values(s, values, on_device);
    s->stored.scale = s->scaled.scale;
    if (status == MF_OK && !s->rule.definite && reorder_if_needed(s))
        status = place_fronts(&s->factoring, threshold, true);
    return end_phase(s, status == MF_OK ? factor_in_better_scale(s) : status);
}

/* Under device=auto the host stands in for a GPU that is absent, full or failing, and says so. */
static mf_status factor_where_it_pays(mf_solver *s, const void *values, bool on_device) {
    double threshold;
    mf_status status =
        choose_threshold(&s->settings, &s->forecast, &s->link, on_device, &threshold);
    const bool wanted_gpu = status != MF_OK || !isinf(threshold);
    if (status == MF_OK) status = factor_placed(s, values, on_device, threshold);
    if (!wanted_gpu || (status != MF_GPU_FAILED && status != MF_NO_MEMORY)) return status;
    forget_factors(s);
    link_free_memory(&s->link);
    if (s->settings.value[OPTION_DEVICE] == DEVICE_GPU || (on_device && !s->link.device))
        return status;

    char reason[MESSAGE_BYTES];
    memcpy(reason, s->run.message, sizeof reason);
    status = factor_placed(s, values, on_device, INFINITY);
    return status == MF_OK ? report(&s->run, MF_OK, "factored on the host, since %s", reason)
                           : status;
}

/* Opens the GPU for values that lie there. Factors on another one are lost by that, so it checks
 * first. */
static mf_status adopt_values(mf_solver *s, const void *values) {
    const int asked = (int)s->settings.value[OPTION_GPU_DEVICE];
    mf_status status = s->link.device ? MF_OK : open_gpu(&s->settings, &s->link);
    if (status == MF_OK)
        status = check_on_device(s, device_meant(&s->link, asked), "values", values);
    if (status == MF_OK) status = open_gpu(&s->settings, &s->link);
    if (status == MF_OK) follow_caller(s);
    return status;
}

mf_status mf_factor(mf_solver *solver, const void *values, unsigned flags) {
    const double start = omp_get_wtime();
    mf_solver *s = solver;
    mf_status status = begin_phase(s, __func__, flags, MF_ON_GPU);
    if (status == MF_OK) status = require_analysis(s, __func__);
    if (status != MF_OK) return status;
    if (!values && s->matrix.given_entries > 0)
        return report(&s->run, MF_BAD_CALL, "mf_factor: values is NULL");

    const bool on_device = flags & MF_ON_GPU && s->matrix.given_entries > 0;
    if (on_device) status = adopt_values(s, values);
    if (status != MF_BAD_CALL) drop_factors(s);
    if (status != MF_OK) return status;

    choose_rule(s);
    const int64_t timed = begin_span(&s->run.times, "factor");
    status = factor_where_it_pays(s, values, on_device);
    end_span(&s->run.times, timed);
    if (status != MF_OK) return status;
    set_statistic(&s->stats, STAT_FACTOR_SECONDS, omp_get_wtime() - start);
    return is_singular(&s->stored) ? report_singular(s) : MF_OK;
}

static mf_status begin_question(mf_solver *s, const char *call, unsigned flags) {
    const mf_status status = begin_phase(s, call, flags, 0);
    return status == MF_OK ? require_factors(s, call) : status;
}

mf_status mf_null_space(mf_solver *solver, void *basis, int64_t ld, unsigned flags) {
    const mf_status status = begin_question(solver, __func__, flags);
    if (status != MF_OK || !is_singular(&solver->stored)) return status;
    if (!basis || ld < solver->tree.n)
        return report(&solver->run, MF_BAD_CALL, "mf_null_space: basis is NULL, or ld is below n");
    return end_phase(solver,
                     numerics_of(&solver->run)->write_null_basis(&solver->solving, basis, ld));
}

mf_status mf_null_unknowns(mf_solver *solver, int64_t *unknowns) {
    const mf_status status = begin_question(solver, __func__, 0);
    if (status != MF_OK || !is_singular(&solver->stored)) return status;
    if (!unknowns) return report(&solver->run, MF_BAD_CALL, "mf_null_unknowns: unknowns is NULL");
    for (int32_t i = 0; i < solver->tree.n; i++)
        if (solver->stored.null.involved[i]) *unknowns++ = i + solver->matrix.base;
    return MF_OK;
}

mf_status mf_estimate_condition(mf_solver *solver, double *condition) {
    mf_status status = begin_question(solver, __func__, 0);
    if (status != MF_OK) return status;
    if (!condition)
        return report(&solver->run, MF_BAD_CALL, "mf_estimate_condition: condition is NULL");
    const int64_t timed = begin_span(&solver->run.times, "estimate the condition");
    status = end_phase(solver,
                       numerics_of(&solver->run)->estimate_condition(&solver->solving, condition));
    end_span(&solver->run.times, timed);
    if (status == MF_OK) set_statistic(&solver->stats, STAT_CONDITION_ESTIMATE, *condition);
    return status;
}

static mf_status move_factors_to_host(mf_solver *s) {
    const double seconds = s->stats.value[STAT_FACTOR_SECONDS];
    need_matrix(&s->solving);
    mf_status status = end_phase(s, MF_OK);
    if (status != MF_OK) return status;
    drop_factors(s);
    link_free_memory(&s->link);
    status = place_fronts(&s->factoring, INFINITY, true);
    if (status == MF_OK) status = factor(s, s->tree.n);
    if (status != MF_OK) return status;
    set_statistic(&s->stats, STAT_FACTOR_SECONDS, seconds);
    return report(&s->run, MF_OK, "factored again on the host, where the inverse is found");
}

mf_status mf_inverse_diagonal(mf_solver *solver, void *diagonal, unsigned flags) {
    mf_solver *s = solver;
    mf_status status = begin_phase(s, __func__, flags, 0);
    if (status == MF_OK) status = require_whole_factors(s, __func__);
    if (status == MF_OK) status = require_regular(s, __func__);
    if (status != MF_OK || s->tree.n == 0) return status;
    if (!diagonal) return report(&s->run, MF_BAD_CALL, "mf_inverse_diagonal: diagonal is NULL");
    if (has_gpu_fronts(&s->stored)) status = move_factors_to_host(s);
    if (status == MF_OK) status = require_regular(s, __func__);
    if (status == MF_OK)
        status = numerics_of(&s->run)->write_inverse_diagonal(&s->solving, diagonal);
    return end_phase(s, status);
}
