/* The one loop that factors. An attempt fixes the side, the precision, the scale and the pivot
 * threshold. Where it fails, `mend` chooses the next: this is the fallback from a full GPU to
 * smaller waves, to streaming and on to the host, and from floats to doubles. Nothing below tries
 * again by itself. */
#include "lib/driver/system.h"

#include "lib/queries/spectrum.h"

#include <stdio.h>

#define USUAL_THRESHOLD 0.01
/* An LU tests both its halves, and a circuit's gains would fail that by thousands. Refinement makes
 * up for the lower threshold, so it is only for doubles that are refined, and not for judging a
 * rank. */
#define THRESHOLD_OF_LDU 0.001
/* Nothing refines the inverse, and large entries of L cost it more than they do a solve. So factors
 * whose bare solve loses more roundings than this multiple of their threshold are made again for
 * it, with the next threshold. */
#define STABLE_ROUNDINGS 2e5
#define STABLE_THRESHOLD 0.1
/* With the threshold test at exactly 1/2, rounding could fail every pivot of a root. */
#define HIGHEST_THRESHOLD 0.499
/* Floats cannot tell whether an eigenvalue is this small, and their trial does not say. */
#define MAX_NULL_TOLERANCE_IN_FLOATS 1e-11
/* Rounding in the assembly of a singular matrix leaves its zeros up to about this. */
#define NULL_TOLERANCE_OF_DOUBLES 3e-15
#define NULL_TOLERANCE_OF_FLOATS 1e-7
/* Dropping a column moves the matrix by its size, which must stay well under the tolerance. */
#define NULL_COLUMN_SHARE (1.0 / 16)

attempt first_attempt(const linear_system *s, const char **why_doubles) {
    const double *value = s->settings.value, asked = value[OPTION_NULL_TOLERANCE];
    attempt a = {needs_factors(s) ? JUDGED_FACTORS : VALUES_ALONE,
                 .where = {s->run.remote ? INFINITY : NAN}, .is_whole = s->tree.is_whole};
    a.null_tolerance = asked != AUTOMATIC ? asked
                                          : by_precision(&s->run, NULL_TOLERANCE_OF_DOUBLES,
                                                         NULL_TOLERANCE_OF_FLOATS);
    const bool is_quasi = value[OPTION_DEFINITE] == DEFINITE_QUASI;
    a.may_lower_threshold =
        value[OPTION_PIVOT_THRESHOLD] == AUTOMATIC && s->matrix.schur.count == 0;
    a.request.rule =
        (pivot_rule){.threshold = value[OPTION_PIVOT_THRESHOLD] == AUTOMATIC
                                      ? USUAL_THRESHOLD
                                      : fmin(value[OPTION_PIVOT_THRESHOLD], HIGHEST_THRESHOLD),
                     .definite = is_quasi || value[OPTION_DEFINITE] == DEFINITE_YES,
                     .any_sign = is_quasi};
    if (value[OPTION_PRECISION] != PRECISION_MIXED || s->run.kernels->real_bits < 64) return a;
    if (s->matrix.schur.count > 0)
        *why_doubles = "a Schur complement cannot be refined";
    else if (a.null_tolerance > MAX_NULL_TOLERANCE_IN_FLOATS)
        *why_doubles = "single cannot judge the rank by so high a null_tolerance";
    else
        a.in_floats = true;
    return a;
}

static bool uses_gpu(const attempt *a) { return !isinf(a->where.gpu_threshold); }

static mf_status open_side(linear_system *s, attempt *a) {
    if (!isnan(a->where.gpu_threshold))
        return uses_gpu(a) && !s->link.device ? open_gpu(&s->settings, &s->link) : MF_OK;
    double threshold;
    const mf_status status = choose_side(s, a->values && a->values->on_device, &threshold);
    if (status == MF_OK) a->where.gpu_threshold = threshold;
    return status;
}

static mf_status take_values_alone(linear_system *s, const attempt *a) {
    if (s->factoring.placed_threads || !uses_gpu(a)) free_factor_memory(s);
    if (!uses_gpu(a)) leave_gpu(&s->matrix);
    return load_values(&s->matrix, *a->values, &s->link, uses_gpu(a));
}

/* The values go to the GPU if that has all the fronts, and into memory that those will take over.
 */
static mf_status place_and_load(linear_system *s, const attempt *a) {
    if (a->where.way > WHOLE_WAVES && a->goal == JUDGED_FACTORS) split_large_fronts(s);
    mf_status status = place_fronts(&s->factoring, a->where, true);
    if (status == MF_OK && a->values && !s->matrix.valid)
        status =
            load_values(&s->matrix, *a->values, &s->link, !has_host_fronts(&s->stored, &s->tree));
    const scaling_summary *scaling = &s->matrix.scaling;
    const bool thoroughly = a->units == THOROUGH_UNITS;
    if (status == MF_OK && (scaling->is_thorough != thoroughly ||
                            (scaling->is_followed && a->units != FOLLOWED_UNITS)))
        status = scale_again(&s->matrix, thoroughly);
    return status;
}

/* ensure_structure reshapes the tree if the values are of another form, or it came with saved
 * factors. For L D U it also does so when a matching is due, and else gives the delays a budget. */
static mf_status ensure_structure(linear_system *s, attempt *a) {
    const bool is_general = s->matrix.form == GENERAL_FORM;
    if (is_general && a->request.rule.definite)
        return report(&s->run, MF_BAD_INPUT,
                      "definite=%s needs a symmetric matrix, and these values are not",
                      a->request.rule.any_sign ? "quasi" : "yes");
    bool is_due = s->tree.kind != structure_of(&s->matrix) || s->tree.is_loaded;
    if (is_general && !is_due) {
        if (isfinite(a->request.spare_flops)) a->request.spare_flops = tolerated_flops(s, a);
        is_due = a->repairs_pairs || a->is_whole != s->tree.is_whole ||
                 s->fitness.wasted_flops >= a->request.spare_flops;
    }
    if (!is_due) return MF_OK;
    if (is_general) a->request.spare_flops = INFINITY;
    const mf_status status = reshape_tree(s, a->is_whole);
    a->repairs_pairs = false;
    a->is_whole = s->tree.is_whole;
    return status == MF_OK ? place_and_load(s, a) : status;
}

/* ensure_pairs repairs the tree if that is due, and else gives the delays a budget. */
static mf_status ensure_pairs(linear_system *s, attempt *a) {
    if (isinf(a->request.spare_flops)) return MF_OK;
    a->request.spare_flops = tolerated_flops(s, a);
    if (!a->repairs_pairs && s->fitness.wasted_flops < a->request.spare_flops) {
        /* Units that have lost track of the values show it by a jump in the delays. */
        const double jump = 2 * (double)s->factoring.delay_flops + s->forecast.flops;
        if (s->matrix.scaling.is_followed)
            a->request.spare_flops = fmin(a->request.spare_flops, jump);
        return MF_OK;
    }
    if (s->matrix.scaling.is_followed)
        return report_cause(&s->run, DOUBTFUL_UNITS, "too many pivots are delayed");
    a->request.spare_flops = INFINITY;
    const mf_status status = repair_pairs(s);
    return status == MF_OK ? place_and_load(s, a) : status;
}

/* Factors in floats cannot find a rank, so they serve only if the matrix is clearly regular. */
static mf_status judge_floats(linear_system *s) {
    const int64_t timed = begin_span(&s->run.times, "try the factors");
    bool converges = false;
    const mf_status status =
        s->stored.summary.zero > 0 ? MF_OK : try_refinement(&s->solving, &converges);
    end_span(&s->run.times, timed);
    return status != MF_OK || converges
               ? status
               : report_cause(&s->run, FLOATS_FALL_SHORT, "refinement diverges");
}

static double null_column_of(const linear_system *s, const attempt *a) {
    const double tolerance = a->in_floats ? NULL_TOLERANCE_OF_FLOATS : a->null_tolerance;
    return fmax(NULL_COLUMN_SHARE * tolerance,
                s->run.front_kernels->real_bits < 64 ? LEAST_FLOAT_PIVOT : LEAST_DOUBLE_PIVOT);
}

static factor_request request_of(const linear_system *s, const attempt *a) {
    factor_request request = a->request;
    if (a->may_lower_threshold && s->tree.kind == LDU && s->run.front_kernels->real_bits == 64)
        request.rule.threshold = THRESHOLD_OF_LDU;
    return request;
}

static mf_status make_attempt(linear_system *s, attempt *a) {
    drop_factors(&s->stored);
    adopt_front_type(s, a->in_floats);
    mf_status status = open_side(s, a);
    if (status != MF_OK) return status;
    if (a->goal == VALUES_ALONE) return take_values_alone(s, a);
    status = place_and_load(s, a);
    if (a->goal == BARE_FACTORS)
        return status == MF_OK ? factorize(&s->factoring, a->request, s->forecast.flops) : status;

    a->request.rule.null_column = null_column_of(s, a);
    if (status == MF_OK) status = ensure_structure(s, a);
    if (status == MF_OK && s->tree.kind == LDLT) status = ensure_pairs(s, a);
    if (status == MF_OK) status = factorize(&s->factoring, request_of(s, a), s->forecast.flops);
    if (status != MF_OK) return status;
    if (s->fitness.first_flops == 0) s->fitness.first_flops = s->stored.summary.flops;
    s->fitness.wasted_flops += fmax(0, s->stored.summary.flops - s->fitness.first_flops);
    return a->in_floats ? judge_floats(s) : judge_rank(s, a);
}

/* Under device=auto the host stands in for a GPU that is absent, full or failing. A GPU that has
 * failed takes the values with it, unless the caller's are at hand on the host. */
static bool may_leave_gpu(linear_system *s, const attempt *a) {
    if (!uses_gpu(a) || s->settings.value[OPTION_DEVICE] == DEVICE_GPU) return false;
    if (!link_error(&s->link)) return true;
    if (a->goal != BARE_FACTORS && (!a->values || a->values->on_device)) return false;
    s->matrix.valid = 0;
    free_factor_memory(s);
    leave_gpu(&s->matrix);
    link_close(&s->link);
    return true;
}

/* Why the attempts have departed from the first. */
typedef struct {
    char on_host[MESSAGE_BYTES], again[MESSAGE_BYTES];
    const char *in_doubles;
    bool pivots_after_all;
} reasons;

static void allow_pivoting(attempt *a) {
    a->request.rule.definite = a->request.rule.any_sign = false;
}

/* mend changes the attempt so that it may get past the last failure, or returns false. */
static bool mend(linear_system *s, attempt *a, reasons *why) {
    const failure_cause cause = s->run.failure.cause;
    const mf_status status = status_of(&s->run);
    const gpu_storage *placed = &s->stored.gpu;
    const bool pivots_failed =
        s->matrix.valid && (status == MF_NOT_DEFINITE || status == MF_BAD_INPUT);
    if (s->tree.kind == LDU &&
        (cause == TOO_MANY_DELAYS || cause == DOUBTFUL_UNITS || cause == SINGULAR_BLOCK)) {
        a->repairs_pairs = true;
        a->is_whole |= cause == SINGULAR_BLOCK;
        a->may_lower_threshold &= cause == TOO_MANY_DELAYS;
        return a->goal == JUDGED_FACTORS;
    }
    if (cause == STRETCHED_UNITS) {
        a->matched_nullity = s->stored.summary.zero;
        a->repairs_pairs = a->units == THOROUGH_UNITS;
        a->units = a->repairs_pairs ? QUICK_UNITS_AFTER_ALL : THOROUGH_UNITS;
        return true;
    }
    const bool is_followed = s->matrix.valid && s->matrix.scaling.is_followed;
    if (is_followed && a->units == FOLLOWED_UNITS &&
        (cause == DOUBTFUL_UNITS || cause == TOO_MANY_DELAYS || pivots_failed)) {
        a->units = QUICK_UNITS;
        return true;
    }
    if (cause == TOO_MANY_DELAYS) {
        a->repairs_pairs = true;
        return a->goal == JUDGED_FACTORS;
    }
    if (cause == DOUBTFUL_UNITS) {
        a->units = a->units < THOROUGH_UNITS ? THOROUGH_UNITS : QUICK_UNITS_AFTER_ALL;
    } else if (cause == FLOATS_FALL_SHORT || (a->in_floats && pivots_failed)) {
        a->in_floats = false;
        why->in_doubles = status == MF_NOT_DEFINITE
                              ? "a pivot in single precision was not positive"
                              : "the matrix is singular or too ill-conditioned for single";
    } else if (status == MF_NOT_DEFINITE && a->request.rule.any_sign && a->goal == JUDGED_FACTORS) {
        allow_pivoting(a);
        a->request.spare_flops = 0;
        why->pivots_after_all = true;
    } else if (cause == GPU_IS_FULL && placed->plan.fronts > 0 && placed->way < WHOLLY_STREAMED) {
        a->where.way = placed->way + 1;
    } else if ((status == MF_GPU_FAILED || status == MF_NO_MEMORY) && may_leave_gpu(s, a)) {
        a->where = (placement){INFINITY};
        snprintf(why->on_host, sizeof why->on_host, "%s", s->run.failure.text);
    } else if (status == MF_GPU_FAILED && s->run.remote && !why->again[0] &&
               s->settings.value[OPTION_DEVICE] == DEVICE_AUTO) {
        /* A process has lost its GPU in a probing solve. It opens that again, or takes its host. */
        snprintf(why->again, sizeof why->again, "%s", s->run.failure.text);
    } else {
        return false;
    }
    return true;
}

mf_status run_attempts(linear_system *s, attempt first) {
    runtime *run = &s->run;
    attempt a = first;
    reasons why = {.in_doubles = NULL};
    mf_status status;
    const bool transposed = s->solving.transposed; /* of a solve that has asked for these factors */
    s->solving.transposed = false;
    do {
        forgive(run);
        status = blame_gpu(s, make_attempt(s, &a));
    } while (status != MF_OK && mend(s, &a, &why));
    s->solving.transposed = transposed;
    if (status != MF_OK) {
        drop_factors(&s->stored);
        if (status == MF_NO_MEMORY && why.in_doubles)
            add_note(run, "the factors must be in double precision, since %s", why.in_doubles);
        return status;
    }
    if (a.goal != VALUES_ALONE) explain_memory(&s->factoring);
    if (why.in_doubles)
        add_note(run, "factored again in double precision, since %s", why.in_doubles);
    if (why.pivots_after_all)
        add_note(run, "factored again with pivoting, since a pivot in order was near zero");
    if (why.again[0]) add_note(run, "factored again, since %s", why.again);
    if (why.on_host[0])
        add_note(run, "%s on the host, since %s", a.goal == VALUES_ALONE ? "iterates" : "factored",
                 why.on_host);
    a.values = NULL;
    a.repairs_pairs = false;
    a.request.spare_flops = INFINITY;
    s->made_by = a;
    return MF_OK;
}

/* run_or_forget leaves no values without the factors that they were to get. */
static mf_status run_or_forget(linear_system *s, attempt a) {
    const mf_status status = run_attempts(s, a);
    if (status != MF_OK) forget_values(&s->matrix);
    return status;
}

mf_status factor_new_values(linear_system *s, given_values values) {
    const char *why_doubles = NULL;
    attempt a = first_attempt(s, &why_doubles);
    a.values = &values;
    s->matrix.valid = 0;
    leave_other_gpu(s);
    const mf_status status = run_or_forget(s, a);
    if (status == MF_NO_MEMORY && s->link.device) forget_factors(s);
    if (status == MF_OK && why_doubles && a.goal == JUDGED_FACTORS)
        add_note(&s->run, "factored in double precision, since %s", why_doubles);
    return status;
}

/* replace_factors tries for better ones. If those are cancelled, or do not fit, the caller still
 * has a right to the first, which it then makes again. */
static mf_status replace_factors(linear_system *s, attempt better, const char *how, bool *changed) {
    const mf_status tried = run_attempts(s, better);
    *changed = tried == MF_OK;
    if (*changed || link_error(&s->link)) return tried;
    const failure why = forgive(&s->run);
    progress_meter *meter = &s->run.progress;
    mf_progress_callback *callback = meter->callback;
    meter->callback = NULL;
    meter->cancelled = false;
    const mf_status status = run_or_forget(s, s->made_by);
    meter->callback = callback;
    if (status != MF_OK) return status;
    if (tried == MF_CANCELLED) return report(&s->run, tried, "%s", why.text);
    add_note(&s->run, "could not factor again %s: %s", how, why.text);
    return MF_OK;
}

static mf_status widen_factors(linear_system *s, const char *reason, bool *changed) {
    attempt a = s->made_by;
    a.in_floats = false;
    const mf_status status = replace_factors(s, a, "in double precision", changed);
    if (*changed) add_note(&s->run, "factored again in double precision, since %s", reason);
    return status;
}

mf_status factor_better(linear_system *s, bool *changed) {
    attempt a = s->made_by;
    *changed = false;
    if (a.units == FOLLOWED_UNITS) a.units = QUICK_UNITS;
    a.may_lower_threshold = false;
    if (is_outdated(&s->solving)) {
        a.request.spare_flops = 0;
        a.units = QUICK_UNITS;
        *changed = run_or_forget(s, a) == MF_OK;
        if (*changed)
            add_note(&s->run, "factored the new values, since the old factors do not serve them");
        return status_of(&s->run);
    }
    if (a.in_floats) return widen_factors(s, "single did not reach the tolerance", changed);
    const bool is_quasi = a.request.rule.any_sign;
    if (s->tree.kind == LDU && s->matrix.scaling.is_followed) {
        a.repairs_pairs = true;
        const mf_status status = replace_factors(s, a, "with a new matching", changed);
        if (*changed)
            add_note(&s->run, "factored again with a new matching, to reach the tolerance");
        return status;
    }
    if (is_quasi)
        allow_pivoting(&a);
    else if (a.request.rule.definite || a.request.rule.threshold == HIGHEST_THRESHOLD)
        return MF_OK;
    else
        a.request.rule.threshold = HIGHEST_THRESHOLD;
    const char *how = is_quasi ? "with pivoting" : "with pivot_threshold=0.5";
    const mf_status status = replace_factors(s, a, how, changed);
    if (*changed) add_note(&s->run, "factored again %s, to reach the tolerance", how);
    return status;
}

mf_status require_full_precision(linear_system *s) {
    bool changed = true;
    const mf_status status =
        is_mixed(&s->run) ? widen_factors(s, "this result is not refined", &changed) : MF_OK;
    return status != MF_OK || changed
               ? status
               : report(&s->run, MF_NO_MEMORY, "this result needs factors in double precision");
}

mf_status require_stable_factors(linear_system *s) {
    mf_status status = require_full_precision(s);
    attempt a = s->made_by;
    pivot_rule *rule = &a.request.rule;
    double error = 0;
    if (status == MF_OK && !rule->definite && rule->threshold < STABLE_THRESHOLD)
        status = measure_bare_error(&s->solving, &error);
    const double roundings = error / by_precision(&s->run, DBL_EPSILON, FLT_EPSILON);
    if (status != MF_OK || roundings <= STABLE_ROUNDINGS * request_of(s, &a).rule.threshold)
        return status;
    a.may_lower_threshold = false;
    rule->threshold = STABLE_THRESHOLD;
    bool changed;
    status = replace_factors(s, a, "with pivot_threshold=0.1", &changed);
    if (changed) add_note(&s->run, "factored again with pivot_threshold=0.1, for the inverse");
    return status;
}

mf_status require_one_level(linear_system *s) {
    if (!s->tree.levels) return MF_OK;
    attempt a = s->made_by;
    a.is_whole = true;
    const mf_status status = run_or_forget(s, a);
    if (status == MF_OK) add_note(&s->run, "factored again, as one block");
    return status;
}

mf_status require_host_factors(linear_system *s) {
    if (!has_gpu_fronts(&s->stored)) return require_full_precision(s);
    attempt a = s->made_by;
    const bool is_large = s->stored.gpu.way > WHOLE_WAVES;
    a.where =
        is_large ? (placement){a.where.gpu_threshold, WHOLLY_STREAMED} : (placement){INFINITY};
    a.in_floats = false;
    const mf_status status = run_or_forget(s, a);
    if (status == MF_OK)
        add_note(&s->run, "factored again %s the host, where this call reads the factors",
                 is_large ? "for" : "on");
    return status;
}
