/* With the vendor's libraries the factors agree with dense LAPACK, and their bits repeat. */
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
static void check_products(unsigned flags, const char *products) {
    typed_matrix a = with_random_phases(two_front_matrix(270, 300, 290, TINY_DIAGONAL), flags);
    void *values = packed(a.value, a.real.entries, flags);
    const dense_facts truth = find_dense_facts(&a);
    mf_solver *solver = solver_with_cublas();
    set(solver, "gpu_products", products);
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

static void check_type(unsigned flags) { check_products(flags, "cublas"); }
static void each_type(void) { for_each_type(check_type); }

static void emulated_doubles(void) {
    check_products(0, "emulated");
    check_products(MF_COMPLEX, "emulated");
}

/* A dense matrix is one root. Its second values have a negative pivot in the middle. */
static void check_root(unsigned flags) {
    if (flags & MF_COMPLEX) return;
    typed_matrix a = with_turned_unknowns(two_front_matrix(20, 30, 560, DEFINITE), flags);
    const dense_facts truth = find_dense_facts(&a);
    mf_solver *solver = solver_with_cublas();
    set(solver, "definite", "yes");
    CHECK_OK(solver, analyze_and_factor(solver, &a, 0));
    CHECK_NEAR(get(solver, "log_abs_determinant"), truth.log_abs_determinant,
               flags & MF_SINGLE ? 0.1 : 1e-8);
    number *b = random_numbers(a.real.n, flags), *x = allocate(a.real.n, sizeof *x);
    void *both = packed(b, a.real.n, flags);
    unpack(both, a.real.n, flags, b);
    CHECK_OK(solver, mf_solve(solver, 1, both, a.real.n, both, a.real.n, 0));
    unpack(both, a.real.n, flags, x);
    CHECK_AT_MOST(typed_backward_error(&a, b, x), tolerance_of(flags));
    CHECK_AT_MOST(get(solver, "iterations"), 1);
    free(b), free(x), free(both);
    for (int64_t k = 0; k < a.real.entries; k++)
        if (a.real.row[k] == 400 && a.real.column[k] == 400) a.value[k] *= 1e-9;
    CHECK_STATUS(solver, analyze_and_factor(solver, &a, 0), MF_NOT_DEFINITE);
    free_typed(&a);
}

static void definite_roots(void) { for_each_type(check_root); }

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
    const test_case cases[] = {CASE(each_type), CASE(emulated_doubles), CASE(definite_roots),
                               CASE(both_halves_of_an_lu)};
    return run_on_device(argc, argv, cases, COUNT(cases));
}
