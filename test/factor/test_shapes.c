/* Sparse matrices of many shapes and kinds, against dense LAPACK. */
#include "test/support/models.h"
#include "test/support/random.h"
#include "test/support/reference.h"

#include <stdlib.h>

static const matrix_kind kinds[] = {DEFINITE, INDEFINITE, TINY_DIAGONAL, NO_DIAGONAL};

/* Also makes sure that a GPU gets to split the tree. */
static void compare_tree(mf_solver *solver, matrix a) {
    compare_with_lapack(solver, a);
    if (on_gpu()) CHECK_BELOW(1, count_placements(solver));
}

static void small_matrices(void) {
    for (int32_t n = 2; n <= 80; n += 2)
        for (int k = 0; k < COUNT(kinds); k++) {
            note(NOTE_MATRIX, "n = %d, %s", n, kind_name(kinds[k]));
            compare_with_lapack(shared_solver(), scattered_matrix(n, 4, kinds[k]));
        }
}

static void scattered(void) {
    for (int k = 0; k < COUNT(kinds); k++) {
        note(NOTE_MATRIX, "%s", kind_name(kinds[k]));
        compare_tree(shared_solver(), scattered_matrix(500, 3, kinds[k]));
    }
}

static void grids(void) {
    static const int32_t shapes[][4] = {{24, 22, 1, 1}, {8, 8, 8, 1}, {6, 6, 5, 3}, {10, 9, 1, 6}};
    for (int s = 0; s < COUNT(shapes); s++)
        for (int k = 0; k < COUNT(kinds); k++) {
            const int32_t *shape = shapes[s];
            note(NOTE_MATRIX, "grid %d, %s", s, kind_name(kinds[k]));
            compare_tree(shared_solver(),
                         grid_matrix(shape[0], shape[1], shape[2], shape[3], kinds[k]));
        }
}

static void saddle_points(void) {
    static const int32_t constraints[] = {1, 40, 200, 380};
    for (int c = 0; c < COUNT(constraints); c++) {
        note(NOTE_MATRIX, "%d constraints", constraints[c]);
        mf_solver *solver = shared_solver();
        matrix a = grid_matrix(7, 6, 5, 2, DEFINITE);
        add_constraints(&a, constraints[c]);
        compare_tree(solver, a);
        CHECK_EQUAL(get(solver, "negative"), constraints[c]);
    }
}

static void disconnected_parts(void) {
    matrix a = grid_matrix(6, 5, 4, 2, INDEFINITE);
    for (int part = 0; part < 60; part++) {
        append_part(&a, dense_matrix(2 + random_below(6), kinds[part % COUNT(kinds)]));
        append_part(&a, dense_matrix(1, INDEFINITE));
    }
    append_part(&a, dense_matrix(70, NO_DIAGONAL));
    compare_tree(shared_solver(), a);
}

static void dense_rows(void) {
    for (int32_t rows = 1; rows <= 25; rows *= 5) {
        note(NOTE_MATRIX, "%d dense rows", rows);
        for (int k = 0; k < 2; k++) {
            /* An arrow's tree is a chain of like fronts, so a split needs a lighter one beside it.
             */
            matrix a = arrow_matrix(400, rows, k ? INDEFINITE : DEFINITE);
            append_part(&a, dense_matrix(1, DEFINITE));
            compare_with_lapack(shared_solver(), a);
        }
    }
}

/* Pairs of unknowns that meet only in three hubs. All would be children of the hubs' front. */
static matrix star_matrix(int32_t pairs, matrix_kind kind) {
    enum { HUBS = 3 };
    matrix a = {.n = HUBS + 2 * pairs};
    for (int32_t i = HUBS; i < a.n; i += 2) {
        add_entry(&a, i + 1, i, 2 + random_entry());
        add_entry(&a, i, 0, random_entry());
        add_entry(&a, i + 1, 1 + random_below(HUBS - 1), random_entry());
    }
    add_diagonal(&a, kind);
    return a;
}

static void a_crowd_of_children_is_thinned(void) {
    enum { PAIRS = 20000, MOST_CHILDREN = 100 };
    mf_solver *solver = shared_solver();
    compare_with_lapack(solver, star_matrix(400, INDEFINITE));
    matrix a = star_matrix(PAIRS, MIXED_SIGNS);
    analyze(solver, &a);
    int32_t *children = allocate(a.n + 1, sizeof *children), most = 0;
    const mf_front *front;
    for (int64_t f = 0; (front = mf_describe_front(solver, f)); f++)
        if (++children[front->parent + 1] > most) most++;
    CHECK_AT_MOST(most, MOST_CHILDREN);

    double *b = allocate(a.n, sizeof *b), *x = allocate(a.n, sizeof *x);
    for (int32_t i = 0; i < a.n; i++) b[i] = random_entry();
    CHECK_OK(solver, mf_factor(solver, a.value, 0));
    CHECK_OK(solver, mf_solve(solver, 1, b, a.n, x, a.n, 0));
    CHECK_AT_MOST(backward_error(&a, b, x), 1e-13);
    CHECK_EQUAL(get(solver, "negative"), negative_eigenvalues(a.n));
    CHECK_AT_MOST(get(solver, "factor_entries"), 5 * a.n);
    free(children), free(b), free(x);
    free_matrix(&a);
}

static void bands_in_natural_order(void) {
    for (int k = 0; k < COUNT(kinds); k++) {
        note(NOTE_MATRIX, "%s", kind_name(kinds[k]));
        mf_solver *solver = shared_solver();
        set(solver, "ordering", "natural");
        compare_tree(solver, band_matrix(500, 70, kinds[k]));
    }
}

static void compare_rescaled(matrix a, double decades) {
    mf_solver *solver = shared_solver();
    reference truth = dense_reference(&a);
    rescale(&a, &truth, decades);
    analyze(solver, &a);
    check_against(solver, &a, &truth);
    free_reference(&truth);
    free_matrix(&a);
}

static void compare_kinds_rescaled(double decades) {
    for (int k = 0; k < COUNT(kinds); k++) {
        note(NOTE_MATRIX, "%g decades, %s", decades, kind_name(kinds[k]));
        compare_rescaled(grid_matrix(6, 5, 5, 2, kinds[k]), decades);
    }
    note(NOTE_MATRIX, "%g decades, saddle point", decades);
    matrix a = grid_matrix(6, 5, 5, 2, DEFINITE);
    add_constraints(&a, 80);
    compare_rescaled(a, decades);
}

static void wild_scaling(void) {
    compare_kinds_rescaled(3);
    compare_kinds_rescaled(8);
}

static void extreme_scaling(void) { compare_kinds_rescaled(50); }

int main(int argc, char **argv) {
    const test_case cases[] = {CASE(small_matrices),
                               CASE(scattered),
                               CASE(grids),
                               CASE(saddle_points),
                               CASE(dense_rows),
                               CASE(bands_in_natural_order),
                               CASE(disconnected_parts),
                               CASE(wild_scaling),
                               CASE(extreme_scaling),
                               CASE(a_crowd_of_children_is_thinned)};
    return run_on_device(argc, argv, cases, COUNT(cases));
}
