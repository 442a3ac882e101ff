/* With gpu_products=cublas the factors agree with dense LAPACK, and their bits repeat. */
#include "test/support/general.h"
#include "test/support/models.h"
#include "test/support/random.h"
#include "test/support/structures.h"

#include <math.h>
#include <stdlib.h>

static mf_solver *solver_with_cublas(void) {
    mf_solver *solver = shared_solver();
    set(solver, "ordering", "natural");
    set(solver, "gpu_products", "cublas");
    return solver;
}

/* The border has two bands, and under the tiny diagonal some pivots are delayed ahead of it. */
static void check_type(unsigned flags) {
    typed_matrix a = with_random_phases(two_front_matrix(270, 300, 290, TINY_DIAGONAL), flags);
    void *values = packed(a.value, a.real.entries, flags);
    const dense_facts truth = find_dense_facts(&a);
    mf_solver *solver = solver_with_cublas();
    set(solver, "pivot_threshold", "0.5");
    CHECK_OK(solver, mf_analyze_coo(solver, a.real.n, a.real.entries, a.real.row, a.real.column,
                                    NULL, flags));
    double first = NAN;
    for (int again = 0; again < 2; again++) {
        CHECK_OK(solver, mf_factor(solver, values, 0));
        if (again == 0) first = get(solver, "log_abs_determinant");
        CHECK_EQUAL(get(solver, "log_abs_determinant"), first);
    }
    CHECK_BELOW(0, get(solver, "delayed_pivots"));
    CHECK_NEAR(first, truth.log_abs_determinant, flags & MF_SINGLE ? 0.1 : 1e-8);
    if (truth.negative >= 0) CHECK_EQUAL(get(solver, "negative"), truth.negative);
    free(values);
    free_typed(&a);
}

static void each_type(void) { for_each_type(check_type); }

/* Two dense blocks hang on a third. */
static void both_halves_of_an_lu(void) {
    enum { BLOCK = 260 };
    general a = empty_general(3 * BLOCK, 0);
    for (int32_t i = 0; i < a.n; i++)
        for (int32_t j = 0; j < a.n; j++)
            if (i / BLOCK == j / BLOCK || i / BLOCK == 2 || j / BLOCK == 2)
                put(&a, i, j, random_entry());
    mf_solver *solver = solver_with_cublas();
    CHECK_OK(solver, analyze_general(solver, &a, true));
    CHECK_OK(solver, factor_general(solver, &a));
    check_determinant(solver, &a, 1e-7);
    check_general_solves(solver, &a, MF_TRANSPOSE);
    free_general(&a);
}

int main(int argc, char **argv) {
    const test_case cases[] = {CASE(each_type), CASE(both_halves_of_an_lu)};
    return run_on_device(argc, argv, cases, COUNT(cases));
}
