/* L D U against dense LAPACK: zero diagonals, wild units, reducible patterns and growth. */
#include "test/support/general.h"
#include "test/support/random.h"

#include <math.h>
#include <stdlib.h>

static const unsigned ways[] = {0, MF_TRANSPOSE, MF_CONJUGATE, MF_TRANSPOSE | MF_CONJUGATE};

static void check_factors(mf_solver *solver, const general *a) {
    if (!CHECK_OK(solver, factor_general(solver, a))) return;
    check_determinant(solver, a, a->flags & MF_SINGLE ? 0.05 : 1e-7);
    for (int k = 0; k < (a->flags & MF_COMPLEX ? 4 : 2); k++)
        check_general_solves(solver, a, ways[k]);
}

static general draw(int kind, unsigned flags) {
    switch (kind) {
    case 0:
        return scattered(1 + random_below(150), 1 + random_below(4), flags);
    case 1:
        return reducible(1 + random_below(150), flags);
    case 2:
        return convection(2 + random_below(14), pow(10, random_between(-1, 2)), flags);
    default:
        return flow(2 + random_below(12), flags);
    }
}

static void random_matrices(void) {
    enum { KINDS = 4, DRAWS = 128 };
    for (int k = 0; k < DRAWS; k++) {
        const unsigned flags = type_flags[k / KINDS % GENERAL_TYPES];
        const bool is_shuffled = k / 16 % 2, is_wild = k / 32 % 2, has_values = k / 64 % 2;
        note(NOTE_MATRIX, "draw %d, flags 0x%x", k, flags);
        general a = draw(k % KINDS, flags);
        if (is_shuffled) shuffle(&a);
        if (is_wild) change_units(&a, flags & MF_SINGLE ? 20 : 60);
        mf_solver *solver = shared_solver();
        CHECK_OK(solver, analyze_general(solver, &a, has_values));
        check_factors(solver, &a);
        if (on_gpu()) CHECK_EQUAL(get(solver, "gpu_fronts"), get(solver, "fronts"));
        change_units(&a, flags & MF_SINGLE ? 4 : 60);
        check_factors(solver, &a);
        free_general(&a);
    }
}

/* The caller's ordering keeps the diagonal, so that here every pivot lies beside it, and most are
 * delayed. */
static void delays_rows_and_columns(void) {
    for (int k = 0; k < 2 * GENERAL_TYPES; k++) {
        note(NOTE_MATRIX, "draw %d", k);
        general a = convection(k < GENERAL_TYPES ? 9 : 16, 0.5, type_flags[k % GENERAL_TYPES]);
        shuffle(&a);
        mf_solver *solver = shared_solver();
        set(solver, "ordering", "natural");
        set(solver, "gpu_threshold", k % 2 ? "0" : "2e4");
        CHECK_OK(solver, analyze_general(solver, &a, true));
        check_factors(solver, &a);
        CHECK_BELOW(0, get(solver, "delayed_pivots"));
        free_general(&a);
    }
}

/* Two dense blocks hang on a third. Their fronts are wider than a band, and their diagonals are
 * zero for longer than a panel. */
static void large_fronts(void) {
    enum { WIDE = 740, NARROW = 160, BORDER = 250, N = WIDE + NARROW + BORDER };
    general a = empty_general(N, 0);
    for (int32_t j = 0; j < N; j++)
        for (int32_t i = 0; i < N; i++) {
            const bool is_apart = i < N - BORDER && j < N - BORDER && (i < WIDE) != (j < WIDE);
            if (!is_apart) put(&a, i, j, i < 200 && j < 200 ? 0 : random_entry());
        }
    mf_solver *solver = shared_solver();
    CHECK_OK(solver, analyze_general(solver, &a, true));
    check_factors(solver, &a);
    free_general(&a);
}

/* With partial pivoting, the last column of this matrix doubles at every step. */
static void bounds_growth(void) {
    enum { N = 120 };
    general a = empty_general(N, 0);
    for (int32_t i = 0; i < N; i++) {
        for (int32_t j = 0; j < i; j++) put(&a, i, j, -1);
        put(&a, i, i, 1);
        put(&a, i, N - 1, 1);
    }
    mf_solver *solver = shared_solver();
    set(solver, "ordering", "natural");
    CHECK_OK(solver, analyze_general(solver, &a, true));
    check_factors(solver, &a);
    free_general(&a);
}

static void triangular_matrices_do_not_fill(void) {
    enum { N = 300 };
    general a = empty_general(N, 0);
    for (int32_t i = 0; i < N; i++) {
        for (int k = 0; k < 4; k++) put(&a, i, random_below(i + 1), random_entry() / 4);
        put(&a, i, i, 1 + random_between(0, 1));
    }
    shuffle(&a);
    mf_solver *solver = shared_solver();
    CHECK_OK(solver, analyze_general(solver, &a, true));
    check_factors(solver, &a);
    CHECK_EQUAL(get(solver, "factor_entries"), get(solver, "entries"));
    CHECK_EQUAL(get(solver, "predicted_factor_entries"), get(solver, "entries"));
    free_general(&a);
}

/* The first column and the last row are dense, and blocks of their own, so they are all couplings.
 */
static void dense_couplings(void) {
    enum { N = 330 };
    for (int type = 0; type < GENERAL_TYPES; type++) {
        general a = empty_general(N, type_flags[type]);
        note(NOTE_MATRIX, "flags %#x", a.flags);
        for (int32_t i = 1; i < N - 1; i++) {
            put(&a, i, 1 + i % (N - 2), random_number(a.flags));
            put(&a, i, 0, random_number(a.flags));
            put(&a, N - 1, i, random_number(a.flags));
        }
        for (int32_t i = 0; i < N; i++) put(&a, i, i, 4);
        mf_solver *solver = shared_solver();
        CHECK_OK(solver, analyze_general(solver, &a, true));
        check_factors(solver, &a);
        set(solver, "method", "gmres");
        CHECK_OK(solver, factor_general(solver, &a));
        check_general_solves(solver, &a, 0);
        check_general_solves(solver, &a, MF_TRANSPOSE);
        free_general(&a);
    }
}

/* Node 0 is a rail that feeds a ring. Node 1 has next to no conductance, and a gain from the rail.
 */
static void one_outlier_does_not_raise_a_dense_row(void) {
    enum { N = 600 };
    general a = empty_general(N, 0);
    put(&a, 0, 0, N), put(&a, 0, 1, -1e-22), put(&a, 1, 0, 1), put(&a, 1, 1, 1e-20);
    for (int32_t i = 2; i < N; i++) {
        const int32_t next = i + 1 < N ? i + 1 : 2;
        put(&a, i, 0, -1), put(&a, 0, i, -1);
        put(&a, i, i, 4), put(&a, i, next, -1), put(&a, next, i, -0.5);
    }
    mf_solver *solver = shared_solver();
    CHECK_OK(solver, analyze_general(solver, &a, true));
    check_factors(solver, &a);
    CHECK_BELOW(get(solver, "delayed_pivots"), 10);
    free_general(&a);
}

/* Two flows, of which the second depends on the first: each is a level that threads share. */
static void same_bits_on_any_threads(void) {
    general part = flow(27, 0), a = empty_general(2 * part.n, 0);
    for (int32_t j = 0; j < part.n; j++) {
        put(&a, part.n + j, j, 1);
        for (int32_t i = 0; i < part.n; i++) {
            if (entry_at_place(&part, i, j) == 0) continue;
            put(&a, i, j, entry_at_place(&part, i, j));
            put(&a, part.n + i, part.n + j, entry_at_place(&part, i, j));
        }
    }
    number *b = random_numbers(a.n, 0), *x[2];
    for (int k = 0; k < 2; k++) {
        mf_solver *solver = shared_solver();
        set(solver, "threads", k ? "3" : "1");
        CHECK_OK(solver, analyze_general(solver, &a, true));
        CHECK_OK(solver, factor_general(solver, &a));
        CHECK_OK(solver, solve_general(solver, &a, 0, 1, b, x[k] = allocate(a.n, sizeof(number))));
        check_general_solves(solver, &a, MF_TRANSPOSE);
    }
    CHECK_SAME_BITS((double *)x[0], (double *)x[1], 2 * (int64_t)a.n);
    free(b), free(x[0]), free(x[1]);
    free_general(&a), free_general(&part);
}

int main(int argc, char **argv) {
    const test_case cases[] = {CASE(random_matrices),
                               CASE(delays_rows_and_columns),
                               CASE(large_fronts),
                               CASE(bounds_growth),
                               CASE(triangular_matrices_do_not_fill),
                               CASE(dense_couplings),
                               CASE(one_outlier_does_not_raise_a_dense_row),
                               CASE(same_bits_on_any_threads)};
    return run_on_device(argc, argv, cases, COUNT(cases));
}
