/* What else a caller can do with an unsymmetric matrix, and what is refused. */
#include "test/support/general.h"
#include "test/support/random.h"

#include <lapacke.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static mf_solver *factored(const general *a) {
    mf_solver *solver = shared_solver();
    CHECK_OK(solver, analyze_general(solver, a, true));
    CHECK_OK(solver, factor_general(solver, a));
    return solver;
}

static void check_every_way(mf_solver *solver, const general *a) {
    for (unsigned k = 0; k < 4; k++) check_general_solves(solver, a, k * MF_TRANSPOSE);
}

static bool has_inertia(mf_solver *solver) {
    return mf_get(solver, "negative", &(double){0}) == MF_OK;
}

static void clear_rows(general *a, int32_t step) {
    for (int32_t i = 0; i < a->n; i += step)
        for (int32_t j = 0; j < a->n; j++)
            if (entry_at_place(a, i, j) != 0) put(a, i, j, i == j ? 7 : 0);
}

static void structure_follows_the_values(void) {
    for (int type = 0; type < GENERAL_TYPES; type++) {
        const unsigned flags = type_flags[type];
        general forms[] = {convection(12, 0, flags), convection(12, 3, flags),
                           convection(12, 0, flags)};
        clear_rows(&forms[2], 5);
        mf_solver *solver = factored(&forms[0]);
        const double of_one_half = get(solver, "flops");
        for (int k = 0; k < 6; k++) {
            const int form = (int[]){0, 1, 2, 0, 2, 1}[k];
            note(NOTE_MATRIX, "flags 0x%x, step %d", flags, k);
            CHECK_OK(solver, factor_general(solver, &forms[form]));
            CHECK_NEAR(get(solver, "flops") / of_one_half, form == 1 ? 2 : 1, 0.3);
            CHECK_EQUAL(has_inertia(solver), form == 0 && !(flags & MF_COMPLEX));
            check_determinant(solver, &forms[form], flags & MF_SINGLE ? 1e-3 : 1e-10);
            check_every_way(solver, &forms[form]);
        }
        for (int form = 0; form < 3; form++) free_general(&forms[form]);
    }
}

static void hermitian_transposes(void) {
    const int32_t row[] = {0, 1, 1}, column[] = {0, 0, 1};
    const number values[] = {2, I, 3}, b[] = {1, 1};
    mf_solver *solver = shared_solver();
    CHECK_OK(solver, mf_analyze_coo(solver, 2, 3, row, column, values, MF_HERMITIAN));
    CHECK_OK(solver, mf_factor(solver, values, 0));
    for (unsigned k = 0; k < 4; k++) {
        number x[2];
        const number below = k == 1 || k == 2 ? -I : I;
        CHECK_OK(solver, mf_solve(solver, 1, b, 2, x, 2, k * MF_TRANSPOSE));
        CHECK_BELOW(cabs(below * x[0] + 3 * x[1] - 1), 1e-15);
    }
}

static void parts_make_a_solve(void) {
    general forms[] = {reducible(80, MF_COMPLEX), flow(7, MF_COMPLEX),
                       convection(7, 0, MF_COMPLEX)};
    shuffle(&forms[0]);
    clear_rows(&forms[2], 4);
    for (unsigned k = 0; k < 12; k++) {
        const general *a = &forms[k / 4];
        const unsigned way = k % 4 * MF_TRANSPOSE;
        note(NOTE_MATRIX, "matrix %u, way 0x%x", k / 4, way);
        mf_solver *solver = factored(a);
        number *b = random_numbers(a->n, a->flags), *x = allocate(a->n, sizeof *x);
        for (mf_part part = MF_FORWARD; part <= MF_BACKWARD; part++)
            CHECK_OK(solver, mf_solve_part(solver, part, 1, part == MF_FORWARD ? b : x, a->n, x,
                                           a->n, way));
        CHECK_BELOW(general_error(a, way, b, x), 1e-11);
        free(b), free(x);
    }
    for (int form = 0; form < 3; form++) free_general(&forms[form]);
}

static void schur_complement(void) {
    enum { KEPT = 9 };
    general a = scattered(120, 3, MF_COMPLEX), dense = copy_of_general(&a);
    const int32_t n = a.n, interior = n - KEPT;
    int64_t unknowns[KEPT];
    for (int k = 0; k < KEPT; k++) unknowns[k] = interior + k;
    mf_solver *solver = new_solver();
    CHECK_OK(solver, mf_set_schur(solver, KEPT, unknowns, 0));
    CHECK_OK(solver, analyze_general(solver, &a, true));
    CHECK_OK(solver, factor_general(solver, &a));

    number schur[KEPT * KEPT], truth[KEPT * KEPT], g[KEPT];
    lapack_int *pivot = allocate(n, sizeof *pivot);
    CHECK_EQUAL(LAPACKE_zgesv(LAPACK_COL_MAJOR, interior, KEPT, dense.value, n, pivot,
                              dense.value + (int64_t)n * interior, n),
                0);
    for (int k = 0; k < KEPT * KEPT; k++) {
        const int32_t i = interior + k % KEPT, j = interior + k / KEPT;
        truth[k] = entry_at_place(&a, i, j);
        for (int32_t m = 0; m < interior; m++)
            truth[k] -= entry_at_place(&a, i, m) * entry_at_place(&dense, m, j);
    }
    CHECK_OK(solver, mf_get_schur(solver, schur, KEPT, 0));
    CHECK_BELOW(relative_distance(schur, a.flags, truth, (int64_t)KEPT * KEPT), 1e-11);

    number *b = random_numbers(n, a.flags), *x = allocate(n, sizeof *x);
    CHECK_OK(solver, mf_condense(solver, 1, b, n, g, KEPT, 0));
    CHECK_EQUAL(LAPACKE_zgesv(LAPACK_COL_MAJOR, KEPT, 1, schur, KEPT, pivot, g, KEPT), 0);
    CHECK_OK(solver, mf_expand(solver, 1, b, n, g, KEPT, x, n, 0));
    CHECK_BELOW(general_error(&a, 0, b, x), 1e-11);
    mf_destroy(solver);
    free(b), free(x), free(pivot);
    free_general(&a), free_general(&dense);
}

static void elements(void) {
    enum { ELEMENTS = 30, N = ELEMENTS + 2 };
    int32_t start[ELEMENTS + 1] = {0}, unknown[3 * ELEMENTS];
    double values[9 * ELEMENTS];
    general a = empty_general(N, 0);
    for (int32_t e = 0; e < ELEMENTS; e++) {
        start[e + 1] = 3 * (e + 1);
        for (int k = 0; k < 3; k++) unknown[3 * e + k] = e + (k + 1) % 3;
        for (int k = 0; k < 9; k++) {
            const int32_t i = unknown[3 * e + k % 3], j = unknown[3 * e + k / 3];
            put(&a, i, j,
                entry_at_place(&a, i, j) + (values[9 * e + k] = random_entry() + 2 * (i == j)));
        }
    }
    mf_solver *solver = shared_solver();
    CHECK_OK(solver,
             mf_analyze_elements(solver, N, ELEMENTS, start, unknown, NULL, MF_UNSYMMETRIC));
    CHECK_OK(solver, mf_factor(solver, values, 0));
    check_every_way(solver, &a);
    free_general(&a);
}

static void shared_analyses(void) {
    general a = reducible(100, 0);
    shuffle(&a);
    change_units(&a, 30);
    mf_solver *first = new_solver(), *second = shared_solver();
    CHECK_OK(first, analyze_general(first, &a, true));
    set(second, "timeline", "yes");
    CHECK_OK(second, mf_share_analysis(second, first));
    mf_destroy(first);
    CHECK_OK(second, factor_general(second, &a));
    CHECK_EQUAL(count_spans(second, "match"), 0);
    check_every_way(second, &a);
    free_general(&a);
}

static void old_factors(void) {
    general forms[] = {convection(12, 2, 0), convection(12, 2.01, 0), convection(12, 0, 0),
                       convection(12, 30, 0)};
    mf_solver *solver = factored(&forms[0]);
    for (int form = 1; form < 4; form++) {
        note(NOTE_MATRIX, "values %d", form);
        CHECK_OK(solver, update_general(solver, &forms[form]));
        check_general_solves(solver, &forms[form], MF_TRANSPOSE);
        CHECK_EQUAL(strstr(mf_message(solver), "factored the new values") != NULL, form > 1);
    }
    CHECK_OK(solver, factor_general(solver, &forms[2]));
    CHECK_OK(solver, update_general(solver, &forms[0]));
    check_every_way(solver, &forms[0]);
    for (int form = 0; form < 4; form++) free_general(&forms[form]);
}

static void mixed_precision(void) {
    for (unsigned flags = 0; flags <= MF_COMPLEX; flags += MF_COMPLEX) {
        general a = reducible(150, flags);
        shuffle(&a);
        change_units(&a, 100);
        mf_solver *solver = shared_solver();
        set(solver, "precision", "mixed");
        CHECK_OK(solver, analyze_general(solver, &a, true));
        CHECK_OK(solver, factor_general(solver, &a));
        check_every_way(solver, &a);
        CHECK_EQUAL(get(solver, "factor_bits"), 32);
        free_general(&a);
    }
}

static void iterations(void) {
    general forms[] = {convection(10, 0.8, MF_COMPLEX), convection(10, 0, MF_COMPLEX)};
    clear_rows(&forms[1], 7);
    for (unsigned k = 0; k < 16; k++) {
        const general *a = &forms[k / 8];
        const unsigned way = k % 2 * (MF_TRANSPOSE | MF_CONJUGATE);
        note(NOTE_OPTIONS, "case %u", k);
        mf_solver *solver = shared_solver();
        set(solver, "method", k / 2 % 2 ? "gmres" : "bicgstab");
        set(solver, "preconditioner", k / 4 % 2 ? "factor" : "jacobi");
        CHECK_OK(solver, analyze_general(solver, a, true));
        CHECK_OK(solver, factor_general(solver, a));
        number *b = random_numbers(a->n, a->flags), *x = allocate(a->n, sizeof *x);
        CHECK_OK(solver, solve_general(solver, a, way, 1, b, x));
        CHECK_BELOW(general_error(a, way, b, x), 1e-11);
        free(b), free(x);
    }
    free_general(&forms[0]), free_general(&forms[1]);
}

/* The rows and columns all have the largest entry 1, so the matrix is its own equilibration. */
static void condition_estimate(void) {
    enum { N = 60 };
    general a = empty_general(N, 0);
    for (int32_t i = 0; i < N; i++) {
        put(&a, i, i, 1);
        if (i > 0) put(&a, i, i - 1, -0.9), put(&a, i - 1, i, -0.1);
    }
    double estimate = 0, values[2 * N];
    mf_solver *solver = factored(&a);
    CHECK_OK(solver, mf_estimate_condition(solver, &estimate));
    number *dense = allocate((int64_t)N * (N + 1), sizeof *dense);
    memcpy(dense, a.value, sizeof(number[N][N]));
    CHECK_EQUAL(LAPACKE_zgesvd(LAPACK_COL_MAJOR, 'N', 'N', N, N, dense, N, values, NULL, 1, NULL, 1,
                               values + N),
                0);
    CHECK_NEAR(estimate / (values[0] / values[N - 1]), 0.8, 0.2);
    free(dense);
    free_general(&a);
}

static void refusals(void) {
    general a = convection(4, 2, 0);
    number *b = random_numbers(a.n, 0);
    mf_solver *solver = factored(&a);
    CHECK(!has_inertia(solver));
    CHECK_CONTAINS(mf_message(solver), "symmetric");
    set(solver, "method", "cg");
    CHECK_STATUS(solver, solve_general(solver, &a, 0, 1, b, b), MF_BAD_CALL);
    CHECK_CONTAINS(mf_message(solver), "method=cg needs a symmetric matrix");
    set(solver, "method", "direct");
    set(solver, "definite", "yes");
    CHECK_STATUS(solver, factor_general(solver, &a), MF_BAD_INPUT);
    CHECK_CONTAINS(mf_message(solver), "definite=yes needs a symmetric matrix");

    const int32_t row[] = {0, 1, 0}, column[] = {0, 0, 1};
    CHECK_STATUS(solver, mf_analyze_coo(solver, 2, 3, row, column, (double[]){1, 2, 3}, MF_FULL),
                 MF_BAD_INPUT);
    CHECK_CONTAINS(mf_message(solver), "MF_UNSYMMETRIC");
    CHECK_STATUS(solver,
                 mf_analyze_coo(solver, 2, 3, row, column, (double[]){1, 2, NAN}, MF_UNSYMMETRIC),
                 MF_BAD_INPUT);
    CHECK_CONTAINS(mf_message(solver), "(row 0, column 1) is NaN");
    CHECK_STATUS(solver,
                 mf_analyze_coo(solver, 2, 3, row, column, NULL, MF_UNSYMMETRIC | MF_HERMITIAN),
                 MF_BAD_CALL);
    CHECK_OK(solver, mf_analyze_coo(solver, 0, 0, NULL, NULL, NULL, MF_UNSYMMETRIC));
    CHECK_OK(solver, mf_factor(solver, NULL, 0));
    free(b);
    free_general(&a);
}

int main(int argc, char **argv) {
    const test_case cases[] = {CASE(structure_follows_the_values),
                               CASE(hermitian_transposes),
                               CASE(parts_make_a_solve),
                               CASE(schur_complement),
                               CASE(elements),
                               CASE(shared_analyses),
                               CASE(old_factors),
                               CASE(mixed_precision),
                               CASE(iterations),
                               CASE(condition_estimate),
                               CASE(refusals)};
    return run_on_device(argc, argv, cases, COUNT(cases));
}
