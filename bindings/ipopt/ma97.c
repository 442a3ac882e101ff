/* mfsolve in the place of Ipopt's linear solver ma97. */
#include "ma97.h"

#include <locale.h>
#include <math.h>
#include <mfsolve.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

/* `analysis` points to the latest of these, and `factors` to the one last factored. */
typedef struct {
    int n;
    mf_solver *solver;
    bool analyzed;
    ma97_report report; /* of the factorization: Ipopt reads the inertia again after a solve */
} kkt_system;

static void destroy(kkt_system *kkt) {
    if (kkt) mf_destroy(kkt->solver);
    free(kkt);
}

/* Ipopt would only say that the step computation failed, so the cause is printed here. */
static ma97_report failure(const char *cause) {
    fprintf(stderr, "mfsolve: %s\n", cause);
    return (ma97_report){.outcome = MA97_FAILED};
}

/* mf_set wants a decimal point, whatever the locale of the program. */
static mf_status set_number(mf_solver *solver, const char *option, double number) {
    const locale_t plain = newlocale(LC_NUMERIC_MASK, "C", (locale_t)0);
    const locale_t before = uselocale(plain);
    char text[32];
    snprintf(text, sizeof text, "%.17g", number);
    uselocale(before);
    if (plain) freelocale(plain);
    return mf_set(solver, option, text);
}

static mf_status apply_settings(mf_solver *solver, const ma97_settings *settings) {
    /* Ipopt refines on a larger system of its own, and raises the threshold if that stalls. */
    mf_status status = mf_set(solver, "refine", "0");
    if (status == MF_OK) status = set_number(solver, "pivot_threshold", settings->pivot_threshold);
    if (status == MF_OK) status = set_number(solver, "null_tolerance", settings->null_tolerance);
    return status;
}

/* 0 where there is none. */
static double statistic(mf_solver *solver, const char *name) {
    double value;
    return mf_get(solver, name, &value) == MF_OK ? value : 0;
}

static int largest_front(mf_solver *solver) {
    int64_t rows = 0;
    const mf_front *front;
    for (int64_t k = 0; (front = mf_describe_front(solver, k)); k++)
        if (front->pivots + front->border > rows) rows = front->pivots + front->border;
    return (int)rows;
}

static ma97_report describe_factors(const kkt_system *kkt, const ma97_settings *settings) {
    double negative;
    if (mf_get(kkt->solver, "negative", &negative) != MF_OK)
        return failure("Ipopt needs the inertia, which only method=direct gives: "
                       "see MFSOLVE_OPTIONS");
    const int zero = (int)statistic(kkt->solver, "zero");
    const int singular = settings->accept_singular ? MA97_SINGULAR : -MA97_SINGULAR;
    const ma97_report report = {.outcome = zero > 0 ? singular : MA97_DONE,
                                .rank = kkt->n - zero,
                                .largest_front = largest_front(kkt->solver),
                                .delayed_pivots = (int)statistic(kkt->solver, "delayed_pivots"),
                                .factor_entries = (long)statistic(kkt->solver, "factor_entries"),
                                .flops = (long)statistic(kkt->solver, "flops"),
                                .negative = (int)negative,
                                .fronts = (int)statistic(kkt->solver, "fronts"),
                                .ordering = MA97_DISSECTION};
    if (settings->print_level > 0)
        printf("mfsolve: n %d, negative %d, zero %d, threshold %.1e, delayed %d, entries %ld, "
               "%.3g s\n",
               kkt->n, report.negative, zero, settings->pivot_threshold, report.delayed_pivots,
               report.factor_entries, statistic(kkt->solver, "factor_seconds"));
    return report;
}

void ma97_default_control_d(ma97_settings *settings) {
    *settings =
        (ma97_settings){.accept_singular = 1, .null_tolerance = 1e-20, .pivot_threshold = 0.01};
}

/* The ordering of a KKT system depends on its values, so the work waits for the first of them.
 * The old *analysis is not looked at: under "ma97_order best" Ipopt leaves it uninitialized. */
void ma97_analyse_d(int check, int n, const int *start, const int *index, const double *values,
                    void **analysis, const ma97_settings *settings, ma97_report *report,
                    const int *order) {
    (void)check, (void)start, (void)index, (void)values, (void)settings, (void)order;
    kkt_system *kkt = malloc(sizeof *kkt);
    if (kkt) *kkt = (kkt_system){.n = n};
    *analysis = kkt;
    *report = kkt ? (ma97_report){.rank = n, .ordering = MA97_DISSECTION}
                  : failure("out of memory in the analysis");
}

static ma97_report factor(kkt_system *kkt, const int *start, const int *index, const double *values,
                          const ma97_settings *settings) {
    if (!kkt->solver && mf_create(&kkt->solver) != MF_OK)
        return failure("out of memory for a new solver");
    mf_status status = apply_settings(kkt->solver, settings);
    if (status == MF_OK && !kkt->analyzed) {
        status = mf_analyze_csr(kkt->solver, kkt->n, start, index, values,
                                settings->one_based ? MF_ONE_BASED : 0);
        kkt->analyzed = status == MF_OK;
    }
    if (status == MF_OK) status = mf_factor(kkt->solver, values, 0);
    return status < MF_OK ? failure(mf_message(kkt->solver)) : describe_factors(kkt, settings);
}

void ma97_factor_d(int kind, const int *start, const int *index, const double *values,
                   void **analysis, void **factors, const ma97_settings *settings,
                   ma97_report *report, const double *scale) {
    (void)kind, (void)scale;
    kkt_system *kkt = *analysis;
    if (*factors != kkt) destroy(*factors); /* Ipopt analyzes again without freeing */
    *factors = kkt;
    if (kkt)
        *report = kkt->report = factor(kkt, start, index, values, settings);
    else
        *report = failure("Ipopt skipped the analysis, as it does for ma97_order matched-amd or "
                          "matched-metis without an ma97_scaling");
}

void ma97_solve_d(int job, int columns, double *x, int ldx, void **analysis, void **factors,
                  const ma97_settings *settings, ma97_report *report) {
    (void)job, (void)analysis, (void)settings;
    const kkt_system *kkt = *factors;
    if (!kkt) {
        *report = failure("Ipopt asked for a solve before a factorization");
    } else if (mf_solve(kkt->solver, columns, x, ldx, x, ldx, 0) == MF_OK) {
        *report = kkt->report;
        report->outcome = MA97_DONE;
        return;
    } else {
        *report = failure(mf_message(kkt->solver));
    }
    /* Ipopt 3.11 ignores the outcome of a solve, and would take the right-hand side for a step. */
    for (int64_t k = 0; k < (int64_t)columns * ldx; k++) x[k] = NAN;
}

void ma97_factor_solve_d(int kind, const int *start, const int *index, const double *values,
                         int columns, double *x, int ldx, void **analysis, void **factors,
                         const ma97_settings *settings, ma97_report *report, const double *scale) {
    ma97_factor_d(kind, start, index, values, analysis, factors, settings, report, scale);
    const int outcome = report->outcome;
    if (outcome < MA97_DONE) return;
    ma97_solve_d(0, columns, x, ldx, analysis, factors, settings, report);
    if (report->outcome == MA97_DONE) report->outcome = outcome;
}

/* Ipopt calls this only for an analysis that it never factored. */
void ma97_free_akeep_d(void **analysis) {
    destroy(*analysis);
    *analysis = NULL;
}

void ma97_finalise_d(void **analysis, void **factors) {
    if (*factors != *analysis) destroy(*factors);
    *factors = NULL;
    ma97_free_akeep_d(analysis);
}
