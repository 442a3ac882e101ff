/* Sparse right-hand sides and chosen entries of x, against dense LAPACK. */
#include "test/support/general.h"
#include "test/support/models.h"
#include "test/support/random.h"
#include "test/support/structures.h"

#include <lapacke.h>
#include <math.h>
#include <stdlib.h>

enum { COLUMNS = 70, A_COLUMN = 3, WANTED = 9 };

static void check_against_lapack(mf_solver *solver, const general *a, unsigned way,
                                 bool wants_all) {
    const int32_t n = a->n, count = wants_all ? n : WANTED, ld = count + 1;
    int64_t start[COLUMNS + 1] = {0}, row[A_COLUMN * COLUMNS], wanted[WANTED];
    number *values = random_numbers((int64_t)A_COLUMN * COLUMNS, a->flags),
           *b = allocate((int64_t)n * COLUMNS, sizeof *b);
    for (int64_t c = 0; c < COLUMNS; c++) {
        start[c + 1] = start[c] + random_below(A_COLUMN + 1);
        for (int64_t k = start[c]; k < start[c + 1]; k++)
            b[c * n + (row[k] = random_below(c % 2 ? n : 2))] += values[k];
    }
    for (int k = 0; k < WANTED; k++) wanted[k] = random_below(n / 3);
    void *given = packed(values, start[COLUMNS], a->flags),
         *x = allocate((int64_t)ld * COLUMNS, bytes_of_scalar(a->flags));
    CHECK_OK(solver, mf_solve_sparse(solver, COLUMNS, start, row, given, WANTED,
                                     wants_all ? NULL : wanted, x, ld, way));

    general lu = copy_of_general(a);
    lapack_int *pivot = allocate(n, sizeof *pivot);
    CHECK_EQUAL(LAPACKE_zgetrf(LAPACK_COL_MAJOR, n, n, lu.value, n, pivot), 0);
    LAPACKE_zgetrs(LAPACK_COL_MAJOR,
                   way & MF_CONJUGATE ? 'C'
                   : way              ? 'T'
                                      : 'N',
                   n, COLUMNS, lu.value, n, pivot, b, n);
    number *truth = allocate((int64_t)ld * COLUMNS, sizeof *truth);
    for (int64_t c = 0; c < COLUMNS; c++)
        for (int32_t k = 0; k < count; k++)
            truth[c * ld + k] = b[c * n + (wants_all ? k : wanted[k])];
    CHECK_BELOW(relative_distance(x, a->flags, truth, (int64_t)ld * COLUMNS),
                1e4 * epsilon_of(a->flags));
    free(values), free(b), free(given), free(x), free(pivot), free(truth);
    free_general(&lu);
}

/* Without refinement the tree is pruned whatever the factors are like. */
static void many_kinds(void) {
    static const unsigned ways[] = {0, MF_TRANSPOSE, MF_TRANSPOSE | MF_CONJUGATE};
    for (int k = 0; k < 32; k++) {
        const unsigned flags = type_flags[k / 4 % GENERAL_TYPES];
        note(NOTE_MATRIX, "draw %d", k);
        general a = k % 4 == 3 ? reducible(100, flags) : convection(12, k % 4 ? 0.7 : 0, flags);
        mf_solver *solver = shared_solver();
        if (k % 4 == 2)
            shuffle(&a), set(solver, "ordering", "natural"), set(solver, "pivot_threshold", "0.3");
        set(solver, "refine", k < 16 ? "auto" : "0");
        CHECK_OK(solver, analyze_general(solver, &a, true));
        CHECK_OK(solver, factor_general(solver, &a));
        for (int way = 0; way < COUNT(ways); way++)
            check_against_lapack(solver, &a, ways[way], (k + way) % 5 == 0);
        free_general(&a);
    }
}

static void poor_factors_are_refined(void) {
    matrix lower = behind_a_tiny_pivot(1e-9);
    general a = empty_general(lower.n, 0);
    for (int32_t k = 0; k < lower.entries; k++)
        put(&a, lower.row[k], lower.column[k], lower.value[k]),
            put(&a, lower.column[k], lower.row[k], lower.value[k]);
    mf_solver *solver = shared_solver();
    set(solver, "pivot_threshold", "0");
    set(solver, "ordering", "natural");
    CHECK_OK(solver, analyze_general(solver, &a, true));
    CHECK_OK(solver, factor_general(solver, &a));
    check_against_lapack(solver, &a, 0, false);
    CHECK_BELOW(0, get(solver, "iterations"));
    free_matrix(&lower);
    free_general(&a);
}

static void bad_input(void) {
    const int32_t diagonal[] = {1, 2};
    const int64_t start[] = {1, 2}, two = 2, three = 3;
    double x = 0;
    mf_solver *solver = shared_solver();
    CHECK_OK(solver, mf_analyze_coo(solver, 2, 2, diagonal, diagonal, NULL, MF_ONE_BASED));
    CHECK_STATUS(solver, mf_solve_sparse(solver, 1, start, &two, &x, 1, &two, &x, 1, 0),
                 MF_BAD_CALL);
    CHECK_OK(solver, mf_factor(solver, (double[]){1, 4}, 0));
    CHECK_OK(solver, mf_solve_sparse(solver, 1, start, &two, &(double){2}, 1, &two, &x, 1, 0));
    CHECK_EQUAL(x, 0.5);
    CHECK_STATUS(solver, mf_solve_sparse(solver, 1, start, &three, &x, 1, &two, &x, 1, 0),
                 MF_BAD_INPUT);
    CHECK_CONTAINS(mf_message(solver), "row has 3 in place 1");
    CHECK_STATUS(solver, mf_solve_sparse(solver, 1, start, &two, &x, 1, &three, &x, 1, 0),
                 MF_BAD_INPUT);
    CHECK_STATUS(solver, mf_solve_sparse(solver, 1, (int64_t[]){0, 1}, &two, &x, 1, &two, &x, 1, 0),
                 MF_BAD_INPUT);
    CHECK_STATUS(solver, mf_solve_sparse(solver, 1, start, &two, &(double){NAN}, 1, &two, &x, 1, 0),
                 MF_BAD_INPUT);
    CHECK_EQUAL(x, 0.5);
    CHECK_STATUS(solver, mf_factor(solver, (double[]){1, 0}, 0), MF_SINGULAR);
    CHECK_STATUS(solver, mf_solve_sparse(solver, 1, start, &two, &x, 1, &two, &x, 1, 0),
                 MF_INACCURATE);
}

int main(int argc, char **argv) {
    const test_case cases[] = {CASE(many_kinds), CASE(poor_factors_are_refined), CASE(bad_input)};
    return run_on_device(argc, argv, cases, COUNT(cases));
}
