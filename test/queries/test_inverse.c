/* Entries of the inverse, against dense LAPACK. */
#include "test/support/general.h"
#include "test/support/gpu_arrays.h"
#include "test/support/models.h"
#include "test/support/random.h"

#include <lapacke.h>
#include <math.h>
#include <stdlib.h>

typedef struct {
    int64_t n;
    unsigned flags;
    number *value; /* by columns */
} inverse;

typedef struct {
    int64_t count, *row, *column;
    int base;
    bool is_analyzed; /* so that the library gets no lists */
} places;

/* invert takes `whole` over. */
static inverse invert(number *whole, int32_t n, unsigned flags) {
    lapack_int *swaps = allocate(n, sizeof *swaps);
    CHECK_EQUAL(LAPACKE_zgetrf(LAPACK_COL_MAJOR, n, n, whole, n, swaps), 0);
    CHECK_EQUAL(LAPACKE_zgetri(LAPACK_COL_MAJOR, n, whole, n, swaps), 0);
    free(swaps);
    return (inverse){n, flags, whole};
}

static inverse invert_general(const general *a) {
    general copy = copy_of_general(a);
    const inverse z = invert(copy.value, a->n, a->flags);
    copy.value = NULL;
    free_general(&copy);
    return z;
}

static places room_for(int64_t count) {
    return (places){0, allocate(count, sizeof(int64_t)), allocate(count, sizeof(int64_t))};
}

static void add_place(places *p, int64_t i, int64_t j) {
    p->row[p->count] = i + p->base, p->column[p->count++] = j + p->base;
}

static void free_places(places p) { free(p.row), free(p.column); }

/* check_values frees the library's array. A place before the first stands for the value 0. */
static void check_values(const inverse *z, places p, unsigned flags, void *got) {
    number *truth = allocate(p.count, sizeof *truth);
    for (int64_t k = 0; k < p.count; k++) {
        const int64_t i = p.row[k] - p.base, j = p.column[k] - p.base;
        if (i >= 0 && j >= 0)
            truth[k] = z->value[flags & MF_TRANSPOSE ? j + i * z->n : i + j * z->n];
        if (flags & MF_CONJUGATE) truth[k] = conj(truth[k]);
    }
    CHECK_AT_MOST(relative_distance(got, z->flags, truth, p.count),
                  z->flags & MF_SINGLE ? 2e-2 : 1e-10);
    free(truth), free(got);
}

static void check_places(mf_solver *solver, const inverse *z, places p, unsigned flags) {
    note(NOTE_PLACEMENT, "%ld places, flags 0x%x", (long)p.count, flags);
    double *got = allocate(2 * p.count, sizeof *got);
    for (int64_t k = 0; k < 2 * p.count; k++) got[k] = NAN;
    double *given = flags & MF_ON_GPU ? copy_to_gpu(got, 2 * p.count) : got;
    CHECK_OK(solver, mf_inverse_entries(solver, p.count, p.is_analyzed ? NULL : p.row,
                                        p.is_analyzed ? NULL : p.column, given, flags));
    if (given != got) copy_from_gpu(got, given, 2 * p.count), free_on_gpu(given);
    check_values(z, p, flags, got);
}

/* check_all_ways asks for the analyzed places, the diagonal, and random places in one row, and
 * anywhere. */
static void check_all_ways(mf_solver *solver, const inverse *z, places analyzed) {
    const unsigned there = on_gpu() ? MF_ON_GPU : 0;
    const double gpu_fronts = get(solver, "gpu_fronts");
    analyzed.is_analyzed = true;
    check_places(solver, z, analyzed, MF_TRANSPOSE | there);
    check_places(solver, z, analyzed, MF_CONJUGATE);

    places p = room_for(z->n);
    p.base = analyzed.base;
    for (int64_t i = 0; i < z->n; i++) add_place(&p, i, i);
    void *diagonal = allocate(z->n, sizeof(number));
    CHECK_OK(solver, mf_inverse_diagonal(solver, diagonal, 0));
    check_values(z, p, 0, diagonal);

    const int64_t count = z->n < 80 ? z->n : 80;
    for (p.count = 0; p.count < count;) add_place(&p, z->n / 2, random_below((int32_t)z->n));
    p.column[0] = p.row[0];
    check_places(solver, z, p, MF_CONJUGATE | there);
    for (p.count = 1; p.count < count;)
        add_place(&p, random_below((int32_t)z->n), random_below((int32_t)z->n));
    check_places(solver, z, p, 0);
    if (!has_more_options()) CHECK_EQUAL(get(solver, "gpu_fronts") > 0, gpu_fronts > 0);
    free_places(p);
}

/* split_fronts leaves about half of them to the host, from the next factorization on. */
static void split_fronts(mf_solver *solver) {
    set_number(solver, "gpu_threshold", get(solver, "flops") / get(solver, "fronts"));
}

/* check_symmetric frees the matrix. */
static void check_symmetric(mf_solver *solver, typed_matrix a) {
    inverse z = invert(whole_matrix(&a), a.real.n, a.flags);
    places p = room_for(a.real.entries);
    for (int32_t k = 0; k < a.real.entries; k++) add_place(&p, a.real.row[k], a.real.column[k]);
    for (int split = 0; split <= on_gpu(); split++) {
        if (split) split_fronts(solver);
        CHECK_OK(solver, analyze_and_factor(solver, &a, 0));
        check_all_ways(solver, &z, p);
    }
    free(z.value), free_places(p), free_typed(&a);
}

static void check_symmetric_type(unsigned flags) {
    check_symmetric(shared_solver(),
                    with_turned_unknowns(grid_matrix(7, 5, 4, 2, DEFINITE), flags));
    mf_solver *solver = shared_solver();
    set(solver, "pivot_threshold", "0.4");
    check_symmetric(solver, with_random_phases(grid_matrix(9, 8, 4, 1, INDEFINITE), flags));
    CHECK_BELOW(0, get(solver, "delayed_pivots"));
    matrix a = grid_matrix(5, 4, 3, 2, TINY_DIAGONAL);
    append_part(&a, band_matrix(40, 3, MIXED_SIGNS));
    check_symmetric(shared_solver(), with_random_phases(a, flags));
}

static void symmetric_matrices(void) { for_each_type(check_symmetric_type); }

static places stored_places(const general *a) {
    places p = room_for((int64_t)a->n * a->n);
    for (int64_t k = 0; k < (int64_t)a->n * a->n; k++)
        if (a->is_stored[k]) add_place(&p, k % a->n, k / a->n);
    return p;
}

/* check_general frees the matrix. */
static void check_general(mf_solver *solver, general a) {
    inverse z = invert_general(&a);
    const places p = stored_places(&a);
    for (int split = 0; split <= on_gpu(); split++) {
        if (split) split_fronts(solver);
        CHECK_OK(solver, analyze_general(solver, &a, true));
        CHECK_OK(solver, factor_general(solver, &a));
        check_all_ways(solver, &z, p);
    }
    free(z.value), free_places(p), free_general(&a);
}

static void unsymmetric_matrices(void) {
    for (int k = 0; k < 2 * GENERAL_TYPES; k++) {
        const unsigned flags = type_flags[k % GENERAL_TYPES];
        general all[] = {scattered(170, 3, flags), reducible(90, flags), flow(9, flags),
                         scattered(1 + k, 1, flags)};
        for (int kind = 0; kind < COUNT(all); kind++) {
            note(NOTE_MATRIX, "draw %d of kind %d", k, kind);
            if (k >= GENERAL_TYPES) shuffle(&all[kind]);
            check_general(shared_solver(), all[kind]);
        }
    }
}

/* The caller's ordering keeps the diagonal, so that every pivot lies beside it. */
static void delayed_rows_and_columns(void) {
    for (int k = 0; k < GENERAL_TYPES; k++) {
        general a = convection(12, 0.5, type_flags[k]);
        shuffle(&a);
        mf_solver *solver = shared_solver();
        set(solver, "ordering", "natural");
        check_general(solver, a);
        CHECK_BELOW(0, get(solver, "delayed_pivots"));
    }
}

/* The first front is wider than a band of L. */
static void large_fronts(void) {
    check_symmetric(shared_solver(),
                    with_random_phases(two_front_matrix(760, 130, 140, MIXED_SIGNS), 0));
    check_symmetric(shared_solver(),
                    with_random_phases(two_front_matrix(270, 70, 90, INDEFINITE), MF_HERMITIAN));
    check_general(shared_solver(), scattered(560, 12, 0));
}

/* Every fifth row is cleared but for its diagonal, and keeps its zeros. */
static void cleared_rows(void) {
    general a = convection(9, 0, MF_COMPLEX);
    for (int32_t i = 0; i < a.n; i += 5)
        for (int32_t j = 0; j < a.n; j++)
            if (a.is_stored[i + a.n * j]) put(&a, i, j, i == j ? 3 : 0);
    check_general(shared_solver(), a);
}

/* The gradient of a log-determinant needs no entry between the blocks of a block triangular form,
 * but the entries in A's own places do. */
static void block_triangular_form(void) {
    enum { N = 400 };
    general a = empty_general(N, 0);
    for (int32_t i = 0; i < N; i++) {
        put(&a, i, i, 2 + random_between(0, 1));
        if (i > 0) put(&a, i, i - 1, random_entry());
    }
    inverse z = invert_general(&a);
    const places p = stored_places(&a);
    mf_solver *solver = shared_solver();
    CHECK_OK(solver, analyze_general(solver, &a, true));
    CHECK_OK(solver, factor_general(solver, &a));
    check_places(solver, &z, p, MF_TRANSPOSE);
    CHECK_EQUAL(get(solver, "factor_entries"), p.count);
    check_places(solver, &z, p, 0);
    CHECK_CONTAINS(mf_message(solver), "as one block");
    free(z.value), free_places(p), free_general(&a);
}

/* Bars in a row, counted from 1. The first bar's first unknown is constrained. */
static void elements(void) {
    enum { BARS = 50 };
    for (int is_whole = 0; is_whole < 2; is_whole++) {
        int32_t start[BARS + 1] = {1}, unknown[2 * BARS];
        double values[4 * BARS];
        number *whole = allocate((int64_t)BARS * BARS, sizeof *whole);
        places p = room_for(COUNT(values));
        p.base = 1;
        for (int e = 0; e < BARS; e++) {
            start[e + 1] = start[e] + 2;
            for (int c = 0; c < 2; c++) unknown[2 * e + c] = e + c;
            for (int j = e - 1; j <= e; j++)
                for (int i = is_whole ? e - 1 : j; i <= e; i++) {
                    const double value = values[p.count] = (i == j ? 3 : 0) + random_entry() / 2;
                    add_place(&p, i, j);
                    if (i < 0 || j < 0) continue;
                    whole[i + BARS * j] += value;
                    if (!is_whole && i != j) whole[j + BARS * i] += value;
                }
        }
        inverse z = invert(whole, BARS, 0);
        mf_solver *solver = shared_solver();
        CHECK_OK(solver, mf_analyze_elements(solver, BARS, BARS, start, unknown, values,
                                             MF_ONE_BASED | (is_whole ? MF_UNSYMMETRIC : 0)));
        CHECK_OK(solver, mf_factor(solver, values, 0));
        check_all_ways(solver, &z, p);
        free(z.value), free_places(p);
    }
}

static void full_gpu_leaves_it_to_the_host(void) {
    if (!on_gpu() || has_more_options()) return;
    typed_matrix a = with_random_phases(grid_matrix(8, 8, 6, 1, MIXED_SIGNS), 0);
    inverse z = invert(whole_matrix(&a), a.real.n, 0);
    places p = room_for(z.n * z.n);
    for (int64_t k = 0; k < z.n * z.n; k++) add_place(&p, k % z.n, k / z.n);
    mf_solver *solver = new_solver();
    CHECK_OK(solver, analyze_and_factor(solver, &a, 0));
    set_number(solver, "gpu_memory", get(solver, "gpu_bytes"));
    check_places(solver, &z, p, MF_ON_GPU);
    CHECK_CONTAINS(mf_message(solver), "on the host");
    CHECK_CONTAINS(mf_message(solver), "too little free memory");
    mf_destroy(solver);
    free(z.value), free_places(p), free_typed(&a);
}

static void same_bits_on_any_threads(void) {
    matrix a = grid_matrix(13, 12, 11, 2, MIXED_SIGNS);
    double *got[2];
    for (int k = 0; k < 2; k++) {
        mf_solver *solver = shared_solver();
        set(solver, "threads", k ? "3" : "1");
        analyze(solver, &a);
        CHECK_OK(solver, mf_factor(solver, a.value, 0));
        got[k] = allocate(a.entries, sizeof(double));
        CHECK_OK(solver, mf_inverse_entries(solver, a.entries, NULL, NULL, got[k], 0));
    }
    CHECK_SAME_BITS(got[0], got[1], a.entries);
    free(got[0]), free(got[1]), free_matrix(&a);
}

static void refused_calls(void) {
    matrix a = grid_matrix(2, 2, 1, 1, DEFINITE);
    const int64_t inside[] = {0, 3}, outside[] = {1, 4}, negative[] = {-1, 0};
    double x[8];
    mf_solver *solver = shared_solver();
    analyze(solver, &a);
    CHECK_STATUS(solver, mf_inverse_entries(solver, 2, inside, inside, x, 0), MF_BAD_CALL);
    CHECK_OK(solver, mf_factor(solver, a.value, 0));
    CHECK_OK(solver, mf_inverse_entries(solver, 0, NULL, NULL, NULL, 0));
    CHECK_STATUS(solver, mf_inverse_entries(solver, 2, inside, outside, x, 0), MF_BAD_INPUT);
    CHECK_CONTAINS(mf_message(solver), "entry 1 of the inverse is at (3, 4)");
    CHECK_STATUS(solver, mf_inverse_entries(solver, 2, negative, inside, x, 0), MF_BAD_INPUT);
    CHECK_STATUS(solver, mf_inverse_entries(solver, -1, inside, inside, x, 0), MF_BAD_CALL);
    CHECK_STATUS(solver, mf_inverse_entries(solver, 2, inside, NULL, x, 0), MF_BAD_CALL);
    CHECK_STATUS(solver, mf_inverse_entries(solver, 2, inside, inside, NULL, 0), MF_BAD_CALL);
    CHECK_STATUS(solver, mf_inverse_entries(solver, 2, inside, inside, x, MF_FULL), MF_BAD_CALL);
    CHECK_STATUS(solver, mf_inverse_entries(solver, 2, NULL, NULL, x, 0), MF_BAD_CALL);
    CHECK_CONTAINS(mf_message(solver), "had 8 values");
    CHECK_OK(solver, mf_inverse_entries(solver, 8, NULL, NULL, x, 0));
    free_matrix(&a);
}

int main(int argc, char **argv) {
    const test_case cases[] = {CASE(symmetric_matrices),
                               CASE(unsymmetric_matrices),
                               CASE(delayed_rows_and_columns),
                               CASE(large_fronts),
                               CASE(cleared_rows),
                               CASE(block_triangular_form),
                               CASE(elements),
                               CASE(full_gpu_leaves_it_to_the_host),
                               CASE(same_bits_on_any_threads),
                               CASE(refused_calls)};
    return run_on_device(argc, argv, cases, COUNT(cases));
}
