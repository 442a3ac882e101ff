/* Where refinement stalls, refine=auto tries harder, and a given number of steps does not. */
#include "test/models.h"
#include "test/random.h"
#include "test/solver.h"

#include <stdlib.h>

/* The first unknown has a tiny diagonal and no partner in its front, only a wide border. Taken as a
 * pivot, it swamps the root, whose entries lose the more digits the smaller it is. */
static matrix behind_a_tiny_pivot(double pivot) {
    enum { PIVOTS = 100 };
    matrix a = two_front_matrix(PIVOTS, 80, 150, DEFINITE);
    for (int32_t k = 0; k < a.entries; k++)
        if (a.column[k] == 0 && a.row[k] < PIVOTS) a.value[k] = a.row[k] == 0 ? pivot : 0;
    return a;
}

/* Returns the solver as the solve under refine=auto left it. */
static mf_solver *solved_only_with_effort(double pivot) {
    mf_solver *solver = shared_solver();
    matrix a = behind_a_tiny_pivot(pivot);
    double *b = random_vector(a.n), *x = allocate(a.n, sizeof *x);
    set(solver, "ordering", "natural");
    set(solver, "pivot_threshold", "0");
    analyze(solver, &a);
    CHECK_OK(solver, factor_placed(solver, &a, 0));

    set(solver, "refine", "10");
    CHECK_STATUS(solver, mf_solve(solver, 1, b, a.n, x, a.n, 0), MF_INACCURATE);
    CHECK_BELOW(1e-14, backward_error(&a, b, x));
    CHECK_EQUAL(get(solver, "delayed_pivots"), 0);

    set(solver, "refine", "auto");
    CHECK_OK(solver, mf_solve(solver, 1, b, a.n, x, a.n, 0));
    CHECK_AT_MOST(backward_error(&a, b, x), 1.1e-14);
    free(b);
    free(x);
    free_matrix(&a);
    return solver;
}

static void poor_factors_serve_gmres(void) {
    mf_solver *solver = solved_only_with_effort(5e-17);
    CHECK(mf_message(solver)[0] == '\0');
    CHECK_EQUAL(get(solver, "delayed_pivots"), 0);
}

/* The statistics must follow the new factors. */
static void useless_factors_are_replaced(void) {
    mf_solver *solver = solved_only_with_effort(1e-19);
    CHECK_CONTAINS(mf_message(solver), "factored again");
    CHECK_EQUAL(get(solver, "delayed_pivots"), 1);
    CHECK_EQUAL(get(solver, "negative"), 1);
}

int main(int argc, char **argv) {
    const test_case cases[] = {CASE(poor_factors_serve_gmres), CASE(useless_factors_are_replaced)};
    return run_on_device(argc, argv, cases, COUNT(cases));
}
