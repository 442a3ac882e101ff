/* The factorization and the verdict on a solve. */
#include "system.h"

#include <float.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

/* A Newton method may meet the same caveat at each of a thousand steps. */
enum { MOST_CAVEATS = 4 };

/* A statistic that is absent replaces the solver's message, so that is copied first. */
enum { LONGEST_MESSAGE = 512 };

void tell_caveat(linear_system *system, const char *text) {
    if (system->caveats < MOST_CAVEATS) tell("%s", text);
    if (system->caveats == MOST_CAVEATS) tell("further caveats on this pattern are not shown");
    system->caveats += system->caveats <= MOST_CAVEATS;
}

mf_status checked(const linear_system *system, mf_status status) {
    if (status < MF_OK) tell("%s", mf.message(system->solver));
    return status;
}

double statistic(const linear_system *system, const char *name) {
    double value;
    return mf.get(system->solver, name, &value) == MF_OK ? value : 0;
}

/* The text has no decimal point, which the program's locale could turn into a comma. */
mf_status set_fraction(const linear_system *system, const char *option, double value) {
    char text[48];
    snprintf(text, sizeof text, "%.0fe-30", value * 1e30);
    return checked(system, mf.set(system->solver, option, text));
}

size_t scalar_bytes(unsigned flags) {
    const size_t real = flags & MF_SINGLE ? sizeof(float) : sizeof(double);
    return flags & (MF_COMPLEX | MF_HERMITIAN) ? 2 * real : real;
}

/* A float or a double with all bits set is a NaN. */
void poison(void *x, size_t bytes) {
    if (x) memset(x, 0xff, bytes);
}

/* A value of 0 is the default. That of MFSOLVE_OPTIONS holds until another is needed. */
static void set_or_restore(linear_system *system, const char *option, double value, bool *is_set) {
    if (value > 0)
        set_fraction(system, option, value);
    else if (*is_set)
        mf.set(system->solver, option, "auto");
    *is_set = value > 0;
}

static mf_status factor(linear_system *system, const void *values, double null_tolerance,
                        double tolerance) {
    set_or_restore(system, "null_tolerance", null_tolerance, &system->has_null_tolerance);
    set_or_restore(system, "tolerance", tolerance, &system->has_tolerance);
    return mf.factor(system->solver, values, 0);
}

static inertia inertia_of(const linear_system *system) {
    return (inertia){.positive = (int64_t)statistic(system, "positive"),
                     .negative = (int64_t)statistic(system, "negative"),
                     .zero = (int64_t)statistic(system, "zero")};
}

static void record(linear_system *system, mf_status status, double seconds) {
    const bool looks_singular = status == MF_OK && system->inertia.zero > 0;
    add_to_log(
        "n=%lld entries=%.0f flops=%.3g status=%s analysis=%s device=%s analyze_seconds=%.6f "
        "factor_seconds=%.6f",
        (long long)system->n, statistic(system, "entries"), statistic(system, "flops"),
        mf.status_name(looks_singular ? MF_SINGULAR : status), system->is_new ? "new" : "kept",
        statistic(system, "gpu_fronts") > 0 ? "gpu" : "cpu",
        system->is_new ? statistic(system, "analyze_seconds") : 0, seconds);
    system->has_factors = status >= MF_OK;
    system->is_new = system->has_caveat = false;
}

bool has_local_null_space(const linear_system *system) {
    return statistic(system, "null_unknowns") <= 2 * statistic(system, "zero");
}

static double rounding_of(const linear_system *system) {
    return system->flags & MF_SINGLE ? FLT_EPSILON : DBL_EPSILON;
}

/* Singular factors take the null space out of some right-hand sides and not of others, while an
 * eigensolver needs one operator for all. So a matrix that looks singular is factored again. The
 * tolerance then lies far below one rounding, and far above the product of two: a pivot that small
 * would blow up even a solution that exists. Refinement would move each x along the null space by
 * its own amount, so only an x that would fail gets any. */
mf_status factor_as_regular(linear_system *system, const void *values, certainty_test *is_certain) {
    mf_status status = factor(system, values, 0, 0);
    char doubt[LONGEST_MESSAGE];
    snprintf(doubt, sizeof doubt, "%s", mf.message(system->solver));
    if (status != MF_NOT_DEFINITE) checked(system, status);
    system->inertia = inertia_of(system);
    system->takes_any_b = false;
    double seconds = statistic(system, "factor_seconds");
    if (status == MF_NOT_DEFINITE ||
        (status == MF_SINGULAR && !(is_certain && is_certain(system)))) {
        const double rounding = rounding_of(system);
        status = checked(system, factor(system, values, pow(rounding, 1.5), sqrt(rounding)));
        seconds += statistic(system, "factor_seconds");
    }
    if (status >= MF_OK && *doubt) tell_caveat(system, doubt);
    record(system, status, seconds);
    return status;
}

mf_status factor_for_rank(linear_system *system, const void *values, double null_tolerance) {
    const mf_status status = factor(system, values, null_tolerance, 0);
    if (checked(system, status) == MF_OK && *mf.message(system->solver))
        tell_caveat(system, mf.message(system->solver));
    system->inertia = inertia_of(system);
    system->takes_any_b = status == MF_SINGULAR;
    record(system, status, statistic(system, "factor_seconds"));
    return status;
}

/* Flags that change nothing are left out, since not every call takes them. */
unsigned solve_flags(const linear_system *system, bool transposed, bool conjugated) {
    if (system->flags & MF_HERMITIAN) return transposed != conjugated ? MF_CONJUGATE : 0;
    return (transposed && system->flags & MF_UNSYMMETRIC ? MF_TRANSPOSE : 0) |
           (conjugated && system->flags & MF_COMPLEX ? MF_CONJUGATE : 0);
}

/* An x with a small backward error is what the replaced library would give, however large it is:
 * a slender model's deflection, or a step of inverse iteration. The line is at half the digits. */
mf_status judge_solve(linear_system *system, mf_status status) {
    if (status != MF_INACCURATE) return checked(system, status);
    char why[LONGEST_MESSAGE];
    snprintf(why, sizeof why, "%s", mf.message(system->solver));
    double error;
    if (mf.get(system->solver, "backward_error", &error) != MF_OK) error = INFINITY;
    if (!(error <= sqrt(rounding_of(system))) && !system->takes_any_b) {
        tell("the solve has failed: %s", why);
        return MF_BAD_INPUT;
    }
    if (!system->has_caveat) tell_caveat(system, why);
    system->has_caveat = true;
    return status;
}
