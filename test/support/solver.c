#include "test/support/solver.h"

#include "test/support/random.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { UNSPLIT, LOW_SPLIT, HIGH_SPLIT, PLACEMENTS };

/* In a smaller tree every leaf may well be above the average front. */
enum { FEWEST_FRONTS_TO_SPLIT = 6 };

static const char *device = "cpu";
static const char *more_options = "";
static mf_solver *shared;

bool on_gpu(void) { return strcmp(device, "gpu") == 0; }

bool has_more_options(void) { return *more_options; }

bool check_status(check_site site, const mf_solver *solver, mf_status got, mf_status wanted) {
    return check_that(site, got == wanted, "gave %s, not %s (\"%s\")", mf_status_name(got),
                      mf_status_name(wanted), mf_message(solver));
}

void set(mf_solver *solver, const char *option, const char *value) {
    CHECK_OK(solver, mf_set(solver, option, value));
}

void set_number(mf_solver *solver, const char *option, double value) {
    char text[32];
    snprintf(text, sizeof text, "%.17g", value);
    set(solver, option, text);
}

double get(mf_solver *solver, const char *statistic) {
    double value = NAN;
    CHECK_OK(solver, mf_get(solver, statistic, &value));
    return value;
}

int count_spans(const mf_solver *solver, const char *name) {
    int count = 0;
    for (int64_t k = 0; mf_timeline(solver, k); k++)
        count += strcmp(mf_timeline(solver, k)->name, name) == 0;
    return count;
}

static mf_solver *with_options_reset(mf_solver *solver) {
    for (int k = 0; mf_describe_option(k); k++) {
        const mf_description *option = mf_describe_option(k);
        char preset[32];
        snprintf(preset, sizeof preset, "%.*s", (int)strcspn(option->values, "|"), option->values);
        set(solver, option->name, preset);
    }
    set(solver, "device", device);
    set(solver, "gpu_threshold", "0");
    char name[32], value[32];
    int length = 0;
    for (const char *rest = more_options;
         sscanf(rest, ",%31[^=]=%31[^,]%n", name, value, &length) == 2; rest += length)
        set(solver, name, value);
    return solver;
}

mf_solver *new_solver(void) {
    mf_solver *solver = NULL;
    if (!CHECK(mf_create(&solver) == MF_OK)) exit(EXIT_FAILURE);
    return with_options_reset(solver);
}

mf_solver *shared_solver(void) {
    if (!shared) shared = new_solver();
    return with_options_reset(shared);
}

void analyze(mf_solver *solver, const matrix *a) {
    CHECK_OK(solver, mf_analyze_coo(solver, a->n, a->entries, a->row, a->column, a->value, 0));
}

void check_solves(mf_solver *solver, const matrix *a) {
    double *b = random_vector(a->n), *x = allocate(a->n, sizeof *x);
    CHECK_OK(solver, mf_solve(solver, 1, b, a->n, x, a->n, 0));
    CHECK_AT_MOST(backward_error(a, b, x), 1.1e-14); /* the library's residual is rounded too */
    free(b);
    free(x);
}

/* A split needs a leaf below the average, which a chain of links does not have. */
int count_placements(mf_solver *solver) {
    if (!on_gpu() || get(solver, "fronts") < FEWEST_FRONTS_TO_SPLIT) return 1;
    const double average = get(solver, "predicted_flops") / get(solver, "fronts");
    for (int64_t f = 0, parent_of_last = -1; mf_describe_front(solver, f); f++) {
        const mf_front *front = mf_describe_front(solver, f);
        if (parent_of_last != f && front->flops < average) return PLACEMENTS;
        parent_of_last = front->parent;
    }
    return 1;
}

static mf_status factor_at(mf_solver *solver, const matrix *a, double gpu_threshold) {
    note(NOTE_PLACEMENT, "device=%s gpu_threshold=%g", device, gpu_threshold);
    set_number(solver, "gpu_threshold", gpu_threshold);
    return mf_factor(solver, a->value, 0);
}

/* Some front is above the average. The high split comes down until it first catches one. */
static mf_status factor_split(mf_solver *solver, const matrix *a, int placement) {
    const double flops = get(solver, "predicted_flops"), average = flops / get(solver, "fronts");
    double threshold = placement == LOW_SPLIT ? average : flops;
    mf_status status;
    do {
        threshold = fmax(threshold / 4, average);
        status = factor_at(solver, a, threshold);
    } while (status >= MF_OK && get(solver, "gpu_fronts") == 0 && threshold > average);
    return status;
}

mf_status factor_placed(mf_solver *solver, const matrix *a, int placement) {
    const mf_status status =
        placement == UNSPLIT ? factor_at(solver, a, 0) : factor_split(solver, a, placement);
    if (status < MF_OK) return status;
    if (placement == UNSPLIT) {
        CHECK_EQUAL(get(solver, "gpu_fronts"), on_gpu() ? get(solver, "fronts") : 0);
        CHECK_EQUAL(get(solver, "gpu_flops"), on_gpu() ? get(solver, "flops") : 0);
    } else {
        CHECK_BELOW(0, get(solver, "gpu_fronts"));
        CHECK_BELOW(get(solver, "gpu_fronts"), get(solver, "fronts"));
        CHECK_AT_MOST(get(solver, "gpu_flops"), get(solver, "flops"));
    }
    return status;
}

void check_reported_error(mf_solver *solver, double normwise, double componentwise) {
    const double reported = get(solver, "backward_error");
    CHECK_AT_MOST(normwise, 1e-15 + (1 + 1e-6) * reported);
    CHECK_AT_MOST(reported, 1e-15 + (1 + 1e-6) * componentwise);
}

/* A GPU that opens and then fails has other words, and is left for the cases to find. */
static bool gpu_is_missing(void) {
    mf_solver *solver = shared_solver();
    const int32_t index = 0;
    const double value = 1;
    const bool missing = mf_analyze_coo(solver, 1, 1, &index, &index, &value, 0) == MF_OK &&
                         mf_factor(solver, &value, 0) == MF_GPU_FAILED &&
                         strstr(mf_message(solver), "no GPU can be used");
    if (missing) printf("skipped: %s\n", mf_message(solver));
    return missing;
}

int run_on_device(int argc, char **argv, const test_case *cases, int count) {
    if (argc < 2 || argc > 3 ||
        (strncmp(argv[1], "cpu", 3) != 0 && strncmp(argv[1], "gpu", 3) != 0)) {
        printf("usage: %s cpu|gpu[,OPTION=VALUE...] [CASE]\n", argv[0]);
        return EXIT_FAILURE;
    }
    device = argv[1][0] == 'g' ? "gpu" : "cpu";
    more_options = argv[1] + 3;
    unsetenv("MFSOLVE_OPTIONS");
    const int status =
        on_gpu() && gpu_is_missing() ? EXIT_SKIPPED : run_cases(cases, count, argv[2]);
    mf_destroy(shared);
    shared = NULL;
    return status;
}
