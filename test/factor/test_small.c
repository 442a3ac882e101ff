/* Small fronts, which the host takes in one kernel and keeps on a stack, and the solves that add
 * straight to x. */
#include "test/support/any_type.h"
#include "test/support/fingerprint.h"
#include "test/support/models.h"
#include "test/support/random.h"
#include "test/support/reference.h"

#include <stdlib.h>

static const matrix_kind kinds[] = {DEFINITE, INDEFINITE, TINY_DIAGONAL};

/* Each of the `leaves` is a dense block of unknowns that meets all of a dense hub. */
static matrix star_matrix(int32_t leaves, int32_t pivots, int32_t hub, matrix_kind kind) {
    matrix a = {0};
    for (int32_t k = 0; k < leaves; k++) append_part(&a, dense_matrix(pivots, NO_DIAGONAL));
    append_part(&a, dense_matrix(hub, NO_DIAGONAL));
    for (int32_t j = 0; j < a.n - hub; j++)
        for (int32_t i = a.n - hub; i < a.n; i++) add_entry(&a, i, j, random_entry());
    add_diagonal(&a, kind);
    return a;
}

/* Each unknown meets the `ancestors` nearest ones in a binary tree. */
static matrix tree_matrix(int32_t n, int32_t ancestors, matrix_kind kind) {
    matrix a = {.n = n};
    for (int32_t i = 2; i <= n; i++)
        for (int32_t up = 1; up <= ancestors && i >> up; up++)
            add_entry(&a, n - i, n - (i >> up), random_entry());
    add_diagonal(&a, kind);
    return a;
}

static void at_the_edges_of_small(void) {
    static const int32_t shapes[][2] = {{31, 32}, {32, 32}, {33, 31}, {32, 33}, {9, 55}, {9, 56}};
    for (int s = 0; s < COUNT(shapes); s++)
        for (int k = 0; k < COUNT(kinds); k++) {
            note(NOTE_MATRIX, "%d pivots, border %d, %s", shapes[s][0], shapes[s][1],
                 kind_name(kinds[k]));
            mf_solver *solver = shared_solver();
            set(solver, "ordering", "natural");
            compare_with_lapack(solver,
                                two_front_matrix(shapes[s][0], shapes[s][1], 120, kinds[k]));
            CHECK_EQUAL(get(solver, "fronts"), 2);
        }
}

static void more_contributions_than_the_stack_holds(void) {
    mf_solver *solver = shared_solver();
    set(solver, "ordering", "natural");
    compare_with_lapack(solver, star_matrix(40, 12, 50, MIXED_SIGNS));
    CHECK_BELOW(30, get(solver, "fronts"));
}

static void leaves_under_dense_rows_share_fronts(void) {
    for (int k = 0; k < 2; k++) {
        note(NOTE_MATRIX, "%s", kind_name(kinds[k]));
        mf_solver *solver = shared_solver();
        compare_with_lapack(solver, star_matrix(240, 1, 3, kinds[k]));
        CHECK_BELOW(get(solver, "fronts"), 80);
    }
}

static void trees_with_pivots_that_fail(void) {
    for (int32_t ancestors = 1; ancestors <= 5; ancestors++)
        for (int k = 0; k < 2; k++) {
            note(NOTE_MATRIX, "%d ancestors, %s", ancestors, kind_name(kinds[k]));
            compare_with_lapack(shared_solver(), tree_matrix(520, ancestors, kinds[k]));
        }
}

/* Without refinement, which could hide a wrong solve. The tree is large enough for many twigs. */
static void check_columns(unsigned flags) {
    enum { N = 6000, MOST = 6 };
    typed_matrix a = with_turned_unknowns(tree_matrix(N, 3, MIXED_SIGNS), flags);
    mf_solver *solver = shared_solver();
    set(solver, "refine", "0");
    CHECK_OK(solver, analyze_and_factor(solver, &a, 0));
    for (int64_t columns = 1; columns <= MOST; columns++) {
        note(NOTE_OPTIONS, "%d columns", (int)columns);
        number *b = random_numbers(columns * N, flags), *x = allocate(columns * N, sizeof *x);
        void *given = packed(b, columns * N, flags);
        CHECK_OK(solver, mf_solve(solver, columns, given, N, given, N, 0));
        unpack(given, columns * N, flags, x);
        for (int64_t c = 0; c < columns; c++)
            CHECK_AT_MOST(typed_backward_error(&a, b + c * N, x + c * N), tolerance_of(flags));
        free(b), free(x), free(given);
    }
    free_typed(&a);
}

static void a_few_columns_of_every_type(void) { for_each_type(check_columns); }

static void the_bits_do_not_depend_on_the_threads(void) {
    matrix a = tree_matrix(20000, 2, INDEFINITE);
    uint32_t bits[4];
    for (int k = 0; k < COUNT(bits); k++) {
        mf_solver *solver = shared_solver();
        set_number(solver, "threads", 1 + 2 * k);
        analyze(solver, &a);
        CHECK_OK(solver, mf_factor(solver, a.value, 0));
        bits[k] = fingerprint(solver, &a);
        CHECK_EQUAL(bits[k], bits[0]);
    }
    free_matrix(&a);
}

int main(int argc, char **argv) {
    const test_case cases[] = {CASE(at_the_edges_of_small),
                               CASE(more_contributions_than_the_stack_holds),
                               CASE(leaves_under_dense_rows_share_fronts),
                               CASE(trees_with_pivots_that_fail),
                               CASE(a_few_columns_of_every_type),
                               CASE(the_bits_do_not_depend_on_the_threads)};
    return run_on_device(argc, argv, cases, COUNT(cases));
}
