/* The public interface: checks each call, runs its phase, and records the statistics. */
#include "lib/placement.h"
#include "lib/solve.h"
#include "lib/statistics.h"

#include <inttypes.h>
#include <math.h>
#include <omp.h>
#include <stdlib.h>
#include <string.h>

/* Refinement stops by itself once it converges or stalls; this only bounds a slow crawl. */
enum { AUTOMATIC_REFINEMENT_STEPS = 10 };

struct mf_solver {
    runtime run;
    options settings;
    char environment_mistake[MESSAGE_BYTES];
    statistics stats;
    enum { CREATED, ANALYZED, FACTORED } stage;

    sparse_matrix matrix;
    front_tree tree;
    factor_forecast forecast;
    factors stored;

    workspace space;
    gpu_link link;
    factorization factoring;
    substitution solving;
};

const char *mf_version(void) { return MFSOLVE_VERSION; }

const char *mf_status_name(mf_status status) {
    static const char *const names[] = {"cancelled",    "io_failed", "gpu_failed", "no_memory",
                                        "not_definite", "bad_call",  "bad_input",  "ok",
                                        "singular",     "inaccurate"};
    const bool known = status >= MF_CANCELLED && status <= MF_INACCURATE;
    return known ? names[status - MF_CANCELLED] : "unknown";
}

static void record_totals(mf_solver *s) {
    set_statistic(&s->stats, STAT_BYTES_TO_GPU, (double)s->link.bytes_up);
    set_statistic(&s->stats, STAT_BYTES_FROM_GPU, (double)s->link.bytes_down);
    set_statistic(&s->stats, STAT_GPU_COPIES, (double)s->link.copies);
    if (s->stage != FACTORED) return;
    set_statistic(&s->stats, STAT_HOST_BYTES, (double)s->run.host_memory.peak);
    set_statistic(&s->stats, STAT_GPU_BYTES, (double)s->link.memory.peak);
}

mf_status mf_create(mf_solver **solver) {
    if (!solver) return MF_BAD_CALL;
    mf_solver *s = *solver = calloc(1, sizeof *s);
    if (!s) return MF_NO_MEMORY;
    s->run.kernels = host_kernels_for_double();
    workspace_init(&s->space, &s->run.host_memory);
    link_init(&s->link, &s->run);
    factorization_init(&s->factoring, &s->run, &s->matrix, &s->tree, &s->space, &s->stored);
    substitution_init(&s->solving, &s->run, &s->matrix, &s->tree, &s->space, &s->stored);
    record_totals(s);

    s->settings = default_options();
    const char *list = getenv("MFSOLVE_OPTIONS");
    if (list && set_options(&s->run, &s->settings, list) != MF_OK) {
        memcpy(s->environment_mistake, s->run.message, MESSAGE_BYTES);
        s->run.message[0] = '\0';
    }
    return MF_OK;
}

static void forget_matrix(mf_solver *s) {
    substitution_clear(&s->solving);
    factorization_clear(&s->factoring);
    link_free_memory(&s->link);
    workspace_clear(&s->space);
    region_clear(&s->tree.memory);
    region_clear(&s->matrix.memory);
    forget_statistics(&s->stats, FIRST_OF_ANALYSIS);
    s->run.host_memory.peak = s->run.host_memory.bytes;
    s->link.memory.peak = 0;
    s->stage = CREATED;
}

void mf_destroy(mf_solver *solver) {
    if (!solver) return;
    forget_matrix(solver);
    link_close(&solver->link);
    free(solver);
}

const char *mf_message(const mf_solver *solver) {
    return solver ? solver->run.message : "the solver is NULL";
}

mf_status mf_set(mf_solver *solver, const char *option_name, const char *value) {
    if (!solver) return MF_BAD_CALL;
    solver->run.message[0] = '\0';
    if (!option_name || !value)
        return report(&solver->run, MF_BAD_CALL, "mf_set: the option or its value is NULL");
    return set_option(&solver->run, &solver->settings, option_name, value);
}

mf_status mf_get(mf_solver *solver, const char *statistic_name, double *value) {
    if (!solver) return MF_BAD_CALL;
    if (!statistic_name || !value)
        return report(&solver->run, MF_BAD_CALL, "mf_get: the statistic or its place is NULL");
    return get_statistic(&solver->run, &solver->stats, statistic_name, value);
}

/* What every phase starts with. A call that is refused here or by its own checks changes nothing.
 */
static mf_status begin_phase(mf_solver *s, const char *call, unsigned flags, unsigned allowed) {
    if (!s) return MF_BAD_CALL;
    s->run.message[0] = '\0';
    const int threads = (int)s->settings.value[OPTION_THREADS];
    s->run.threads = threads ? threads : omp_get_max_threads();
    if (omp_get_active_level() >= omp_get_max_active_levels()) s->run.threads = 1;
    if (!(flags & ~allowed)) return MF_OK;
    return report(&s->run, MF_BAD_CALL, "%s does not take the flag bits 0x%x", call,
                  flags & ~allowed);
}

typedef struct {
    mf_solver *solver;
    mf_status status;
} tree_job;

static void *build_tree(void *argument) {
    tree_job *task = argument;
    mf_solver *s = task->solver;
    const ordering_choice ordering = (ordering_choice)s->settings.value[OPTION_ORDERING];
    task->status = analyze_pattern(&s->run, &s->matrix.csr, ordering, &s->tree);
    return NULL;
}

/* It is the GPU that starts on the caller's thread, since the current device is that thread's.
 * If it fails to, the factorization says so. */
static mf_status build_tree_and_start_gpu(mf_solver *s) {
    tree_job task = {s, MF_OK};
    pthread_t thread;
    if (!s->link.device && worth_starting_gpu(&s->settings, s->matrix.csr.n) &&
        pthread_create(&thread, NULL, build_tree, &task) == 0) {
        link_open(&s->link, (int)s->settings.value[OPTION_GPU_DEVICE]);
        pthread_join(thread, NULL);
    } else {
        build_tree(&task);
    }
    return task.status;
}

static mf_status analyze(mf_solver *s, const char *call, given_pattern given, const void *values) {
    const double start = omp_get_wtime();
    mf_status status = begin_phase(s, call, given.flags, MF_FULL | MF_ONE_BASED | MF_INDEX64);
    if (status != MF_OK) return status;
    if (s->environment_mistake[0])
        return report(&s->run, MF_BAD_CALL, "in MFSOLVE_OPTIONS: %s", s->environment_mistake);
    status = check_pattern(&s->run, &given);
    if (status == MF_BAD_CALL) return status;

    forget_matrix(s);
    if (status == MF_OK) status = import_pattern(&s->run, given, &s->matrix);
    if (status == MF_OK && values) status = import_values(&s->run, values, &s->matrix);
    if (status == MF_OK) status = build_tree_and_start_gpu(s);
    if (status != MF_OK) {
        forget_matrix(s);
        return status;
    }
    s->stage = ANALYZED;
    s->forecast = forecast_factors(&s->run, &s->tree);
    set_statistic(&s->stats, STAT_N, s->tree.n);
    set_statistic(&s->stats, STAT_ENTRIES, (double)s->matrix.given_entries);
    set_statistic(&s->stats, STAT_FRONTS, s->tree.fronts);
    set_statistic(&s->stats, STAT_PREDICTED_FACTOR_ENTRIES, s->forecast.entries);
    set_statistic(&s->stats, STAT_PREDICTED_FLOPS, s->forecast.flops);
    set_statistic(&s->stats, STAT_PREDICTED_BYTES, s->forecast.bytes);
    set_statistic(&s->stats, STAT_ANALYZE_SECONDS, omp_get_wtime() - start);
    return MF_OK;
}

mf_status mf_analyze_csr(mf_solver *solver, int64_t n, const void *row_start, const void *column,
                         const void *values, unsigned flags) {
    return analyze(solver, __func__, (given_pattern){BY_ROWS, n, 0, row_start, column, flags},
                   values);
}

mf_status mf_analyze_csc(mf_solver *solver, int64_t n, const void *column_start, const void *row,
                         const void *values, unsigned flags) {
    return analyze(solver, __func__, (given_pattern){BY_COLUMNS, n, 0, column_start, row, flags},
                   values);
}

mf_status mf_analyze_coo(mf_solver *solver, int64_t n, int64_t entries, const void *row,
                         const void *column, const void *values, unsigned flags) {
    return analyze(solver, __func__, (given_pattern){AS_TRIPLETS, n, entries, row, column, flags},
                   values);
}

static void record_factors(mf_solver *s, const factor_facts *facts) {
    statistics *stats = &s->stats;
    set_statistic(stats, STAT_FACTOR_ENTRIES, facts->entries);
    set_statistic(stats, STAT_FLOPS, facts->flops);
    set_statistic(stats, STAT_GPU_FRONTS, (double)facts->gpu_fronts);
    set_statistic(stats, STAT_GPU_FLOPS, facts->gpu_flops);
    set_statistic(stats, STAT_POSITIVE, (double)(s->tree.n - facts->negative - facts->zero));
    set_statistic(stats, STAT_NEGATIVE, (double)facts->negative);
    set_statistic(stats, STAT_ZERO, (double)facts->zero);
    set_statistic(stats, STAT_DELAYED_PIVOTS, (double)facts->delayed);
    set_statistic(stats, STAT_LOG_ABS_DETERMINANT,
                  facts->zero ? -INFINITY : facts->log_abs_determinant);
    set_statistic(stats, STAT_DETERMINANT_SIGN, facts->zero ? 0 : facts->negative % 2 ? -1 : 1);
    set_statistic(stats, STAT_FACTOR_BITS, s->run.kernels->real_bits);
}

mf_status mf_factor(mf_solver *solver, const void *values, unsigned flags) {
    const double start = omp_get_wtime();
    mf_solver *s = solver;
    mf_status status = begin_phase(s, __func__, flags, 0);
    if (status != MF_OK) return status;
    if (s->stage == CREATED)
        return report(&s->run, MF_BAD_CALL, "mf_factor needs a successful mf_analyze_* first");
    if (!values && s->matrix.given_entries > 0)
        return report(&s->run, MF_BAD_CALL, "mf_factor: values is NULL");

    s->stage = ANALYZED;
    forget_statistics(&s->stats, FIRST_OF_FACTORIZATION);
    factor_facts facts = {0};
    status = import_values(&s->run, values, &s->matrix);
    if (status == MF_OK)
        status = factorize_as_placed(&s->factoring, &s->settings, &s->forecast, &s->link, &facts);
    if (status == MF_NOT_DEFINITE)
        set_statistic(&s->stats, STAT_FAILED_UNKNOWN, facts.failed_unknown);
    if (status == MF_OK) {
        s->stage = FACTORED;
        record_factors(s, &facts);
        set_statistic(&s->stats, STAT_FACTOR_SECONDS, omp_get_wtime() - start);
    }
    record_totals(s);
    if (status != MF_OK || facts.zero == 0) return status;
    return report(&s->run, MF_SINGULAR, "the matrix is singular: it has %" PRId64 " null pivot%s",
                  facts.zero, facts.zero == 1 ? "" : "s");
}

static mf_status check_solve(mf_solver *s, int64_t columns, dense_block b, dense_block x) {
    runtime *run = &s->run;
    if (s->stage != FACTORED)
        return report(run, MF_BAD_CALL, "mf_solve needs a successful mf_factor first");
    if (columns < 0) return report(run, MF_BAD_CALL, "mf_solve: columns is %" PRId64, columns);
    if (columns == 0 || b.rows == 0) return MF_OK;
    if (!b.values || !x.values) return report(run, MF_BAD_CALL, "mf_solve: b or x is NULL");
    if (b.ld < b.rows || x.ld < x.rows)
        return report(run, MF_BAD_CALL,
                      "mf_solve: ldb is %" PRId64 " and ldx %" PRId64 ", but n is %d", b.ld, x.ld,
                      b.rows);
    if (b.values == x.values && b.ld != x.ld && columns > 1)
        return report(run, MF_BAD_CALL, "mf_solve: x is b, but ldx is not ldb");
    return MF_OK;
}

mf_status mf_solve(mf_solver *solver, int64_t columns, const void *b, int64_t ldb, void *x,
                   int64_t ldx, unsigned flags) {
    const double start = omp_get_wtime();
    mf_solver *s = solver;
    mf_status status = begin_phase(s, __func__, flags, 0);
    if (status != MF_OK) return status;
    const dense_block given = {(void *)b, ldb, s->tree.n, 0}, wanted = {x, ldx, s->tree.n, 0};
    status = check_solve(s, columns, given, wanted);
    if (status != MF_OK) return status;

    const int steps = (int)s->settings.value[OPTION_REFINE];
    const refinement limits = {s->settings.value[OPTION_TOLERANCE],
                               steps == AUTOMATIC ? AUTOMATIC_REFINEMENT_STEPS : steps};
    solve_facts facts;
    forget_statistics(&s->stats, FIRST_OF_SOLVE);
    status = solve_refined(&s->solving, columns, given, wanted, limits, &facts);
    record_totals(s);
    if (status < MF_OK) return status;
    if (limits.most_steps > 0) set_statistic(&s->stats, STAT_BACKWARD_ERROR, facts.backward_error);
    set_statistic(&s->stats, STAT_ITERATIONS, facts.steps);
    set_statistic(&s->stats, STAT_SOLVE_SECONDS, omp_get_wtime() - start);
    return status;
}
