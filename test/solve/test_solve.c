/* The solve: many columns, leading dimensions, solving in place, and refinement. */
#include "test/support/models.h"
#include "test/support/random.h"
#include "test/support/solver.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* It has 2×2 pivots, delayed pivots and fronts of more than one panel. */
static matrix factored_matrix(mf_solver *solver) {
    matrix a = grid_matrix(8, 8, 7, 3, INDEFINITE);
    add_constraints(&a, 101);
    analyze(solver, &a);
    CHECK_OK(solver, factor_placed(solver, &a, count_placements(solver) - 1));
    CHECK_BELOW(0, get(solver, "delayed_pivots"));
    return a;
}

/* Column-major, with one column to spare. What lies outside the columns is NaN, so that reading it
 * shows as well as writing it. */
typedef struct {
    int64_t rows, columns, ld;
    double *values;
} block;

static int64_t size_of(block b) { return b.ld * (b.columns + 1); }
static double *column_of(block b, int64_t c) { return b.values + c * b.ld; }
static bool is_inside(block b, int64_t k) { return k % b.ld < b.rows && k / b.ld < b.columns; }

static block random_block(int64_t rows, int64_t columns, int64_t padding) {
    block b = {rows, columns, rows + padding, NULL};
    b.values = random_vector(size_of(b));
    for (int64_t k = 0; k < size_of(b); k++)
        if (!is_inside(b, k)) b.values[k] = NAN;
    return b;
}

static block copy_of(block b) {
    block copy = b;
    copy.values =
        memcpy(allocate(size_of(b), sizeof(double)), b.values, size_of(b) * sizeof(double));
    return copy;
}

static mf_status solve(mf_solver *solver, block b, block x) {
    return mf_solve(solver, b.columns, b.values, b.ld, x.values, x.ld, 0);
}

/* Checks the padding too. Returns the largest backward error. */
static double check_columns(const matrix *a, block b, block x, double tolerance) {
    int64_t overwritten = 0;
    for (int64_t k = 0; k < size_of(x); k++) overwritten += !is_inside(x, k) && !isnan(x.values[k]);
    CHECK_EQUAL(overwritten, 0);
    double largest = 0;
    for (int64_t c = 0; c < b.columns; c++) {
        const double error = backward_error(a, column_of(b, c), column_of(x, c));
        CHECK_AT_MOST(error, tolerance);
        largest = fmax(largest, error);
    }
    return largest;
}

static void check_counts_of_columns(const char *refine, double tolerance) {
    static const int counts[] = {0, 1, 2, 3, 4, 5, 8, 9, 16, 17, 31, 32, 33, 70};
    mf_solver *solver = shared_solver();
    matrix a = factored_matrix(solver);
    set(solver, "refine", refine);
    for (int k = 0; k < COUNT(counts); k++) {
        note(NOTE_OPTIONS, "%d columns", counts[k]);
        const block b = random_block(a.n, counts[k], k % 2 ? 3 : 0), in_place = copy_of(b);
        const block x = random_block(a.n, counts[k], k % 3 ? 7 : 0);
        CHECK_OK(solver, solve(solver, b, x));
        CHECK_SAME_BITS(b.values, in_place.values, size_of(b));
        check_columns(&a, b, x, tolerance);

        CHECK_OK(solver, solve(solver, in_place, in_place));
        check_columns(&a, b, in_place, tolerance);
        free(b.values);
        free(x.values);
        free(in_place.values);
    }
    free_matrix(&a);
}

static void columns_refined(void) { check_counts_of_columns("auto", 1.1e-14); }
static void columns_bare(void) { check_counts_of_columns("0", 1e-10); }

static void zero_columns_of_b(void) {
    mf_solver *solver = shared_solver();
    matrix a = factored_matrix(solver);
    const block b = random_block(a.n, 5, 0), x = random_block(a.n, 5, 0);
    for (int64_t c = 0; c < b.columns; c += 2) memset(column_of(b, c), 0, a.n * sizeof(double));
    CHECK_OK(solver, solve(solver, b, x));
    check_columns(&a, b, x, 1.1e-14);
    for (int64_t c = 0; c < b.columns; c += 2)
        for (int32_t i = 0; i < a.n; i++) CHECK_EQUAL(column_of(x, c)[i], 0);

    CHECK_OK(solver, mf_solve(solver, 1, b.values, a.n, x.values, a.n, 0));
    CHECK_EQUAL(get(solver, "backward_error"), 0);
    CHECK_EQUAL(get(solver, "iterations"), 0);
    free(b.values);
    free(x.values);
    free_matrix(&a);
}

static void tolerance_out_of_reach(void) {
    mf_solver *solver = shared_solver();
    matrix a = factored_matrix(solver);
    const block b = random_block(a.n, 2, 0), x = random_block(a.n, 2, 0);
    set(solver, "tolerance", "0");
    set(solver, "refine", "1000");
    CHECK_STATUS(solver, solve(solver, b, x), MF_INACCURATE);
    CHECK_CONTAINS(mf_message(solver), "backward error");
    CHECK_BELOW(get(solver, "iterations"), 10); /* it sees that it has stalled */
    check_columns(&a, b, x, 1e-15);             /* and x is still the best that it found */

    double error;
    set(solver, "refine", "0");
    CHECK_OK(solver, solve(solver, b, x));
    CHECK_EQUAL(get(solver, "iterations"), 0);
    CHECK_STATUS(solver, mf_get(solver, "backward_error", &error), MF_BAD_CALL);
    free(b.values);
    free(x.values);
    free_matrix(&a);
}

/* Tiny pivots, each alone in its front and taken as it comes, give factors so poor that a step of
 * refinement gains only a few digits. */
static matrix poorly_factored_matrix(mf_solver *solver) {
    enum { TINY_PIVOTS = 10 };
    matrix a = {.n = TINY_PIVOTS};
    append_part(&a, dense_matrix(200, DEFINITE));
    for (int32_t i = 0; i < TINY_PIVOTS; i++) {
        add_entry(&a, i, i, 1e-14);
        add_entry(&a, i, TINY_PIVOTS + 2 * i, random_entry());
        add_entry(&a, i, TINY_PIVOTS + 2 * i + 1, random_entry());
    }
    set(solver, "ordering", "natural");
    set(solver, "pivot_threshold", "0");
    analyze(solver, &a);
    CHECK_OK(solver, mf_factor(solver, a.value, 0));
    return a;
}

static double worst_componentwise(const matrix *a, block b, block x) {
    double worst = 0;
    for (int64_t c = 0; c < b.columns; c++)
        worst = fmax(worst, componentwise_error(a, b.values + c * b.ld, x.values + c * x.ld));
    return worst;
}

/* The errors are far above rounding here, so the reported ones must match to several digits. */
static void refinement_keeps_its_limits(void) {
    mf_solver *solver = shared_solver();
    matrix a = poorly_factored_matrix(solver);
    const block b = random_block(a.n, 40, 0), x = random_block(a.n, 40, 0);

    set(solver, "tolerance", "1");
    CHECK_OK(solver, solve(solver, b, x));
    CHECK_EQUAL(get(solver, "iterations"), 0);
    const double unrefined = check_columns(&a, b, x, 1);
    CHECK_NEAR(get(solver, "backward_error"), worst_componentwise(&a, b, x), 1e-15);

    set(solver, "tolerance", "1e-14");
    set(solver, "refine", "1");
    CHECK_STATUS(solver, solve(solver, b, x), MF_INACCURATE);
    CHECK_EQUAL(get(solver, "iterations"), 1);
    check_reported_error(solver, check_columns(&a, b, x, unrefined / 2),
                         worst_componentwise(&a, b, x));

    set(solver, "refine", "auto");
    CHECK_OK(solver, solve(solver, b, x));
    CHECK_BELOW(1, get(solver, "iterations"));
    check_columns(&a, b, x, 1.1e-14);
    free(b.values);
    free(x.values);
    free_matrix(&a);
}

/* A = L Lᵀ is one dense front. L has blocks of 64 on its diagonal, with `below` under their unit
 * diagonals. The inverse of such a block is tame for a small value, and grows to 50,000 for −0.22.
 */
static void check_triangles(double below) {
    enum { BLOCK = 64, N = 6 * BLOCK };
    matrix a = {.n = N};
    for (int32_t j = 0; j < N; j++)
        for (int32_t i = j; i < N; i++)
            add_entry(&a, i, j,
                      i / BLOCK > j / BLOCK ? 0 : j % BLOCK * below * below + (i == j ? 1 : below));
    double *x = random_vector(N), *b = multiply(&a, x);
    mf_solver *solver = new_solver();
    set(solver, "ordering", "natural");
    set(solver, "definite", "yes");
    set(solver, "refine", "0");
    analyze(solver, &a);
    CHECK_OK(solver, mf_factor(solver, a.value, 0));
    CHECK_OK(solver, mf_solve(solver, 1, b, N, x, N, 0));
    CHECK_AT_MOST(backward_error(&a, b, x), 2e-15);
    mf_destroy(solver);
    free(x), free(b);
    free_matrix(&a);
}

static void triangles_with_any_inverse(void) {
    check_triangles(-0.02);
    check_triangles(-0.22);
}

int main(int argc, char **argv) {
    const test_case cases[] = {CASE(triangles_with_any_inverse),
                               CASE(columns_refined),
                               CASE(columns_bare),
                               CASE(zero_columns_of_b),
                               CASE(tolerance_out_of_reach),
                               CASE(refinement_keeps_its_limits)};
    return run_on_device(argc, argv, cases, COUNT(cases));
}
