/* Each mistake gets its status and a message that says where, and leaves the solver usable. */
#include "test/support/solver.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Uses the `solver` in scope. */
#define CHECK_REFUSED(call, status, words)                                                         \
    (CHECK_STATUS(solver, call, status), CHECK_CONTAINS(mf_message(solver), words))

/* The lower triangle of [4 1 0; 1 5 2; 0 2 6], whose rows sum to `row_sums`. */
enum { N = 3, ENTRIES = 5 };
static const int32_t start[] = {0, 1, 3, 5}, row[] = {0, 1, 1, 2, 2}, column[] = {0, 0, 1, 1, 2};
static const double values[] = {4, 1, 5, 2, 6}, row_sums[] = {5, 8, 8};

static void check_solves_to_ones(mf_solver *solver) {
    double x[N] = {0};
    CHECK_OK(solver, mf_solve(solver, 1, row_sums, N, x, N, 0));
    CHECK_EQUAL(strlen(mf_message(solver)), 0);
    for (int i = 0; i < N; i++) CHECK_NEAR(x[i], 1, 1e-14);
}

static mf_solver *factored(mf_solver *solver) {
    CHECK_OK(solver, mf_analyze_csr(solver, N, start, column, values, 0));
    CHECK_OK(solver, mf_factor(solver, values, 0));
    return solver;
}

static void bad_indices(void) {
    mf_solver *solver = shared_solver();
    const int32_t too_high[] = {0, 0, 1, 3, 2}, negative[] = {0, -1, 1, 1, 2};
    CHECK_REFUSED(mf_analyze_csr(solver, N, start, too_high, values, 0), MF_BAD_INPUT,
                  "entry 3 (row 2, column 3)");
    CHECK_REFUSED(mf_analyze_csc(solver, N, start, too_high, values, 0), MF_BAD_INPUT,
                  "entry 3 (row 3, column 2)");
    CHECK_REFUSED(mf_analyze_coo(solver, N, ENTRIES, row, negative, values, 0), MF_BAD_INPUT,
                  "entry 1 (row 1, column -1)");
    CHECK_REFUSED(mf_analyze_coo(solver, N, ENTRIES, row, column, values, MF_ONE_BASED),
                  MF_BAD_INPUT, "entry 1 (row 0, column 0)");

    const int64_t zero = 0, zero_in_32_bits = INT64_C(1) << 32, lowest = INT64_MIN;
    CHECK_REFUSED(mf_analyze_coo(solver, N, 1, &zero_in_32_bits, &zero, values, MF_INDEX64),
                  MF_BAD_INPUT, "row 4294967296");
    CHECK_REFUSED(mf_analyze_coo(solver, N, 1, &lowest, &lowest, values, MF_INDEX64 | MF_ONE_BASED),
                  MF_BAD_INPUT, "row -9223372036854775808");
    check_solves_to_ones(factored(solver));
}

static void bad_starts_and_sizes(void) {
    mf_solver *solver = shared_solver();
    const int32_t falling[] = {0, 3, 1, 5}, from_one[] = {1, 2, 4, 6};
    CHECK_REFUSED(mf_analyze_csr(solver, N, falling, column, values, 0), MF_BAD_INPUT, "row 1 ");
    CHECK_REFUSED(mf_analyze_csc(solver, N, falling, column, values, 0), MF_BAD_INPUT, "column 1 ");
    CHECK_REFUSED(mf_analyze_csr(solver, N, from_one, column, values, 0), MF_BAD_INPUT,
                  "MF_ONE_BASED");
    CHECK_REFUSED(mf_analyze_csr(solver, N, start, column, values, MF_ONE_BASED), MF_BAD_INPUT,
                  "starts at 0");
    CHECK_REFUSED(mf_analyze_csr(solver, -1, start, column, values, 0), MF_BAD_INPUT, "n is -1");
    CHECK_REFUSED(mf_analyze_coo(solver, INT64_C(1) << 32, ENTRIES, row, column, values, 0),
                  MF_BAD_INPUT, "n is 4294967296");
    CHECK_REFUSED(mf_analyze_coo(solver, N, -2, row, column, values, 0), MF_BAD_INPUT, "-2");
    check_solves_to_ones(factored(solver));
}

static void values_that_are_not_finite(void) {
    const double spoilers[] = {NAN, INFINITY, -INFINITY};
    for (int k = 0; k < COUNT(spoilers); k++) {
        mf_solver *solver = shared_solver();
        const double spoiled[] = {4, 1, 5, spoilers[k], 6}, b[] = {1, 1, 1, 1, 1, spoilers[k]};
        double x[2 * N];
        CHECK_REFUSED(mf_analyze_csr(solver, N, start, column, spoiled, 0), MF_BAD_INPUT,
                      "entry 3 (row 2, column 1)");
        CHECK_REFUSED(mf_factor(factored(solver), spoiled, 0), MF_BAD_INPUT,
                      "entry 3 (row 2, column 1)");
        CHECK_REFUSED(mf_solve(solver, 1, row_sums, N, x, N, 0), MF_BAD_CALL, "mf_factor");
        CHECK_OK(solver, mf_factor(solver, values, 0));
        CHECK_REFUSED(mf_solve(solver, 2, b, N, x, N, 0), MF_BAD_INPUT, "row 2, column 1");
        check_solves_to_ones(solver);
    }
}

static void duplicates_that_overflow(void) {
    mf_solver *solver = shared_solver();
    const int32_t index[] = {0, 1, 1};
    const double huge[] = {1, DBL_MAX, DBL_MAX};
    CHECK_REFUSED(mf_analyze_coo(solver, 2, 3, index, index, huge, 0), MF_BAD_INPUT, "row 1");
    check_solves_to_ones(factored(solver));
}

static void unsymmetric_input(void) {
    mf_solver *solver = shared_solver();
    const int32_t starts[] = {1, 3, 5}, columns[] = {1, 2, 1, 2};
    const double symmetric[] = {4, 1, 1, 5}, unsymmetric[] = {4, 1, 1 + 1e-10, 5};
    const unsigned full = MF_FULL | MF_ONE_BASED;
    CHECK_REFUSED(mf_analyze_csr(solver, 2, starts, columns, symmetric, MF_ONE_BASED), MF_BAD_INPUT,
                  "entry 3 (row 2, column 1)");
    CHECK_CONTAINS(mf_message(solver), "MF_FULL");
    CHECK_REFUSED(mf_analyze_csr(solver, 2, starts, columns, unsymmetric, full), MF_BAD_INPUT,
                  "A(1,2) is 1");
    CHECK_OK(solver, mf_analyze_csr(solver, 2, starts, columns, NULL, full));
    CHECK_REFUSED(mf_factor(solver, unsymmetric, 0), MF_BAD_INPUT, "A(2,1) is 1.0000000001");
    CHECK_OK(solver, mf_factor(solver, symmetric, 0));

    CHECK_REFUSED(mf_analyze_csr(solver, N, start, column, values, MF_FULL), MF_BAD_INPUT,
                  "not symmetric");
    check_solves_to_ones(factored(solver));
}

static void calls_out_of_order(void) {
    mf_solver *solver = new_solver();
    double x[N], value;
    CHECK_REFUSED(mf_factor(solver, values, 0), MF_BAD_CALL, "mf_analyze");
    CHECK_REFUSED(mf_solve(solver, 1, row_sums, N, x, N, 0), MF_BAD_CALL, "mf_factor");
    CHECK_REFUSED(mf_get(solver, "n", &value), MF_BAD_CALL, "analysis");
    CHECK_REFUSED(mf_get(factored(solver), "iterations", &value), MF_BAD_CALL, "solve");

    /* A new analysis ends the old factors, and one that fails ends the old analysis too. */
    CHECK_OK(solver, mf_analyze_csr(solver, N, start, column, values, 0));
    CHECK_REFUSED(mf_solve(solver, 1, row_sums, N, x, N, 0), MF_BAD_CALL, "mf_factor");
    CHECK_REFUSED(mf_get(solver, "negative", &value), MF_BAD_CALL, "factorization");
    CHECK_REFUSED(mf_analyze_coo(solver, 2, ENTRIES, row, column, values, 0), MF_BAD_INPUT,
                  "row 2");
    CHECK_REFUSED(mf_factor(solver, values, 0), MF_BAD_CALL, "mf_analyze");
    check_solves_to_ones(factored(solver));
    mf_destroy(solver);
}

static void null_solver(void) {
    double x[N];
    CHECK_EQUAL(mf_create(NULL), MF_BAD_CALL);
    CHECK_EQUAL(mf_set(NULL, "threads", "1"), MF_BAD_CALL);
    CHECK_EQUAL(mf_get(NULL, "n", x), MF_BAD_CALL);
    CHECK_EQUAL(mf_analyze_csr(NULL, N, start, column, values, 0), MF_BAD_CALL);
    CHECK_EQUAL(mf_analyze_csc(NULL, N, start, column, values, 0), MF_BAD_CALL);
    CHECK_EQUAL(mf_analyze_coo(NULL, N, ENTRIES, row, column, values, 0), MF_BAD_CALL);
    CHECK_EQUAL(mf_factor(NULL, values, 0), MF_BAD_CALL);
    CHECK_EQUAL(mf_solve(NULL, 1, row_sums, N, x, N, 0), MF_BAD_CALL);
    CHECK_CONTAINS(mf_message(NULL), "NULL");
    mf_destroy(NULL);
}

/* The factors outlive all of these. */
static void bad_arguments(void) {
    mf_solver *solver = factored(shared_solver());
    double x[4 * N] = {0};
    CHECK_REFUSED(mf_set(solver, NULL, "1"), MF_BAD_CALL, "NULL");
    CHECK_REFUSED(mf_set(solver, "threads", NULL), MF_BAD_CALL, "NULL");
    CHECK_REFUSED(mf_get(solver, NULL, x), MF_BAD_CALL, "NULL");
    CHECK_REFUSED(mf_get(solver, "n", NULL), MF_BAD_CALL, "NULL");
    CHECK_REFUSED(mf_analyze_csr(solver, N, NULL, column, values, 0), MF_BAD_CALL, "NULL");
    CHECK_REFUSED(mf_analyze_csc(solver, N, start, NULL, values, 0), MF_BAD_CALL, "NULL");
    CHECK_REFUSED(mf_analyze_coo(solver, N, ENTRIES, NULL, column, values, 0), MF_BAD_CALL, "NULL");
    CHECK_REFUSED(mf_factor(solver, NULL, 0), MF_BAD_CALL, "NULL");
    CHECK_REFUSED(mf_solve(solver, 1, NULL, N, x, N, 0), MF_BAD_CALL, "NULL");
    CHECK_REFUSED(mf_solve(solver, 1, row_sums, N, NULL, N, 0), MF_BAD_CALL, "NULL");
    CHECK_REFUSED(mf_solve(solver, -1, row_sums, N, x, N, 0), MF_BAD_CALL, "columns is -1");
    CHECK_REFUSED(mf_solve(solver, 1, row_sums, N - 1, x, N, 0), MF_BAD_CALL, "ldb is 2");
    CHECK_REFUSED(mf_solve(solver, 1, row_sums, N, x, N - 1, 0), MF_BAD_CALL, "ldx 2");
    CHECK_REFUSED(mf_solve(solver, 2, x, N, x, N + 1, 0), MF_BAD_CALL, "x is b");
    check_solves_to_ones(solver);
}

static void mistyped_names_get_the_nearest(void) {
    mf_solver *solver = shared_solver();
    double value;
    CHECK_STATUS(solver, mf_set(solver, "pivot_treshold", "0.1"), MF_BAD_CALL);
    CHECK_CONTAINS(mf_message(solver), "did you mean pivot_threshold?");
    CHECK_STATUS(solver, mf_get(solver, "Negatives", &value), MF_BAD_CALL);
    CHECK_CONTAINS(mf_message(solver), "did you mean negative?");
    CHECK_STATUS(solver, mf_set(solver, "colour", "red"), MF_BAD_CALL);
    CHECK(!strchr(mf_message(solver), '?'));
}

static void unknown_flags(void) {
    static const struct {
        unsigned flag;
        const char *shown;
    } unknown[] = {{1U << 20, "0x100000"}, {1U << 31, "0x80000000"}};
    mf_solver *solver = factored(shared_solver());
    double x[N];
    for (int k = 0; k < COUNT(unknown); k++) {
        const unsigned flag = unknown[k].flag;
        const char *shown = unknown[k].shown;
        CHECK_REFUSED(mf_analyze_csr(solver, N, start, column, values, flag), MF_BAD_CALL, shown);
        CHECK_REFUSED(mf_factor(solver, values, flag), MF_BAD_CALL, shown);
        CHECK_REFUSED(mf_solve(solver, 1, row_sums, N, x, N, flag), MF_BAD_CALL, shown);
    }
    CHECK_REFUSED(mf_factor(solver, values, MF_SINGLE), MF_BAD_CALL, "0x8");
    CHECK_REFUSED(mf_analyze_csr(solver, N, start, column, values, MF_COMPLEX | MF_HERMITIAN),
                  MF_BAD_CALL, "MF_HERMITIAN");
    CHECK_REFUSED(mf_factor(solver, values, MF_FULL), MF_BAD_CALL, "0x1");
    CHECK_REFUSED(mf_analyze_csr(solver, N, start, column, values, MF_ON_GPU), MF_BAD_CALL, "0x40");
    check_solves_to_ones(solver);
}

/* Whether there is a GPU or not, these arrays are not on it. */
static void host_arrays_said_to_be_on_the_gpu(void) {
    mf_solver *solver = factored(shared_solver());
    double x[N] = {0};
    const mf_status status = mf_solve(solver, 1, row_sums, N, x, N, MF_ON_GPU);
    const bool has_gpu = on_gpu() || status == MF_BAD_CALL;
    const mf_status refusal = has_gpu ? MF_BAD_CALL : MF_GPU_FAILED;
    const char *words = has_gpu ? "MF_ON_GPU" : "no GPU can be used";
    CHECK_REFUSED(status, refusal, words);
    CHECK_EQUAL(x[0], 0);
    CHECK_OK(solver, mf_solve(solver, 0, NULL, N, NULL, N, MF_ON_GPU));
    check_solves_to_ones(solver);
    CHECK_REFUSED(mf_factor(solver, values, MF_ON_GPU), refusal, words);
    CHECK_STATUS(solver, mf_solve(solver, 1, row_sums, N, x, N, 0), has_gpu ? MF_OK : MF_BAD_CALL);
}

static void bad_names_and_values(void) {
    static const char *const refused[][2] = {
        {"device", "GPU"},           {"device", "cp"},
        {"device", "auto|cpu"},      {"ordering", ""},
        {"definite", "1"},           {"threads", "-1"},
        {"threads", "1.5"},          {"threads", "2x"},
        {"gpu_device", "-1"},        {"gpu_threshold", "-1"},
        {"pivot_threshold", "0.6"},  {"pivot_threshold", "nan"},
        {"pivot_threshold", "none"}, {"tolerance", "inf"},
        {"tolerance", ""},           {"refine", "1e10"}};
    mf_solver *solver = shared_solver();
    for (int k = 0; k < COUNT(refused); k++) {
        note(NOTE_OPTIONS, "%s=%s", refused[k][0], refused[k][1]);
        CHECK_REFUSED(mf_set(solver, refused[k][0], refused[k][1]), MF_BAD_CALL, refused[k][0]);
    }
    double value = 7;
    CHECK_REFUSED(mf_set(solver, "thread", "1"), MF_BAD_CALL, "\"thread\"");
    CHECK_REFUSED(mf_get(solver, "colour", &value), MF_BAD_CALL, "\"colour\"");
    CHECK_EQUAL(value, 7);
    CHECK_OK(solver, mf_get(solver, "gpu_copies", &value)); /* which keeps the message */
    CHECK_CONTAINS(mf_message(solver), "\"colour\"");
    check_solves_to_ones(factored(solver));
}

static mf_solver *solver_in_environment(const char *options) {
    mf_solver *solver = NULL;
    setenv("MFSOLVE_OPTIONS", options, 1);
    CHECK_EQUAL(mf_create(&solver), MF_OK);
    unsetenv("MFSOLVE_OPTIONS");
    return solver;
}

static void options_in_the_environment(void) {
    static const char *const mistakes[][2] = {
        {"threads=1 colour=red", "\"colour\""}, {"threads", "\"threads\""}, {"refine=x", "\"x\""}};
    for (int k = 0; k < COUNT(mistakes); k++) {
        mf_solver *solver = solver_in_environment(mistakes[k][0]);
        CHECK_REFUSED(mf_analyze_csr(solver, N, start, column, values, 0), MF_BAD_CALL,
                      mistakes[k][1]);
        CHECK_CONTAINS(mf_message(solver), "MFSOLVE_OPTIONS");
        mf_destroy(solver);
    }
    const double indefinite[] = {4, 1, -5, 2, 6};
    mf_solver *solver = factored(solver_in_environment(" pivot-threshold=0.1\tdefinite=yes "));
    CHECK_STATUS(solver, mf_factor(solver, indefinite, 0), MF_NOT_DEFINITE);
    set(solver, "definite", "auto");
    CHECK_OK(solver, mf_factor(solver, indefinite, 0));
    mf_destroy(solver);
}

int main(int argc, char **argv) {
    const test_case cases[] = {CASE(bad_indices),
                               CASE(bad_starts_and_sizes),
                               CASE(values_that_are_not_finite),
                               CASE(duplicates_that_overflow),
                               CASE(unsymmetric_input),
                               CASE(calls_out_of_order),
                               CASE(null_solver),
                               CASE(bad_arguments),
                               CASE(mistyped_names_get_the_nearest),
                               CASE(unknown_flags),
                               CASE(host_arrays_said_to_be_on_the_gpu),
                               CASE(bad_names_and_values),
                               CASE(options_in_the_environment)};
    return run_on_device(argc, argv, cases, COUNT(cases));
}
