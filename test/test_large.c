/* Matrices too large for a dense reference. Their inertia is known from how they are made. */
#include "test/models.h"
#include "test/random.h"
#include "test/solver.h"

#include <stdlib.h>

/* Without refinement, which could hide a wrong factorization. Frees the matrix. */
static void check_known(mf_solver *solver, matrix a, int32_t negative) {
    double *exact = random_vector(a.n), *b = multiply(&a, exact), *x = allocate(a.n, sizeof *x);
    set(solver, "refine", "0");
    analyze(solver, &a);
    for (int placement = 0; placement < count_placements(solver); placement++) {
        if (!CHECK_OK(solver, factor_placed(solver, &a, placement))) continue;
        CHECK_EQUAL(get(solver, "negative"), negative);
        CHECK_EQUAL(get(solver, "positive"), a.n - negative);
        CHECK_OK(solver, mf_solve(solver, 1, b, a.n, x, a.n, 0));
        CHECK_AT_MOST(backward_error(&a, b, x), 1e-11);
        CHECK_AT_MOST(forward_error(a.n, x, exact), 1e-8);
    }
    free(exact);
    free(b);
    free(x);
    free_matrix(&a);
}

/* A GPU hands the contribution of such a front, from 512 pivots and 2,048 rows, to cuBLAS. */
enum { PIVOTS = 530, BORDER = 2070, REST = 150 };

static void front_for_cublas(void) {
    mf_solver *solver = shared_solver();
    set(solver, "ordering", "natural");
    const matrix a = two_front_matrix(PIVOTS, BORDER, REST, MIXED_SIGNS);
    check_known(solver, a, negative_eigenvalues(a.n));
    CHECK_EQUAL(get(solver, "fronts"), 2);
}

/* The same front with children. Half of these multipliers find their partner in it, and the
 * others pass through it to the root, as delayed columns of the contribution. */
static void front_for_cublas_with_delays(void) {
    enum { MULTIPLIERS = 40 };
    matrix a = {.n = MULTIPLIERS};
    append_part(&a, two_front_matrix(PIVOTS, BORDER, REST, DEFINITE));
    for (int32_t i = 0; i < MULTIPLIERS; i++) {
        add_entry(&a, i, MULTIPLIERS + i, i % 2 ? 1000 : 1e-9);
        if (i % 2 == 0) add_entry(&a, i, MULTIPLIERS + PIVOTS + 7 * i, 1000);
    }
    mf_solver *solver = shared_solver();
    set(solver, "ordering", "natural");
    check_known(solver, a, MULTIPLIERS);
    CHECK_AT_MOST(0.5 * MULTIPLIERS, get(solver, "delayed_pivots"));
}

static void solid_with_constraints(void) {
    enum { CONSTRAINTS = 300 };
    mf_solver *solver = shared_solver();
    matrix a = grid_matrix(14, 14, 14, 3, DEFINITE);
    add_constraints(&a, CONSTRAINTS);
    check_known(solver, a, CONSTRAINTS);
    CHECK_BELOW(0, get(solver, "delayed_pivots"));
}

static void thousands_of_fronts(void) {
    mf_solver *solver = shared_solver();
    const matrix a = grid_matrix(250, 240, 1, 1, MIXED_SIGNS);
    check_known(solver, a, negative_eigenvalues(a.n));
    CHECK_BELOW(2000, get(solver, "fronts"));
}

int main(int argc, char **argv) {
    const test_case cases[] = {CASE(front_for_cublas), CASE(front_for_cublas_with_delays),
                               CASE(solid_with_constraints), CASE(thousands_of_fronts)};
    return run_on_device(argc, argv, cases, COUNT(cases));
}
