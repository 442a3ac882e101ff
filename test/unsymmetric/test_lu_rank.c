/* Singular unsymmetric matrices, whose nullity is known by their making; and regular ones that only
 * look singular. */
#include "test/support/general.h"
#include "test/support/random.h"

#include <math.h>
#include <stdlib.h>

/* check_null_space checks that the basis is independent, that A takes it to zero, and that the
 * listed unknowns are those which it involves. It returns the sum of the basis. */
static number *check_null_space(mf_solver *solver, const general *a, unsigned way,
                                int32_t nullity) {
    const int64_t n = a->n;
    void *given = allocate(n * nullity, bytes_of_scalar(a->flags));
    number *basis = allocate(n * nullity, sizeof *basis), *sum = allocate(n, sizeof *sum);
    const double *unit = a->unit + (way & MF_TRANSPOSE ? 0 : n),
                 *unit_of_b = a->unit + (way & MF_TRANSPOSE ? n : 0);
    CHECK_OK(solver, mf_null_space(solver, given, n, way));
    unpack(given, n * nullity, a->flags, basis);
    for (int32_t c = 0; c < nullity; c++) {
        number *v = basis + c * n, *image = general_product(a, way, v);
        double size = 0, left = 0;
        for (int32_t i = 0; i < n; i++)
            size = fmax(size, cabs(v[i]) / unit[i]),
            left = fmax(left, cabs(image[i]) * unit_of_b[i]);
        CHECK_BELOW(left, (a->flags & MF_SINGLE ? 1e-2 : 1e-9) * size);
        for (int32_t i = 0; i < n; i++) sum[i] += v[i] /= unit[i] * size;
        free(image);
    }
    for (int32_t c = 0; c < nullity; c++) { /* Gram and Schmidt */
        number *v = basis + c * n;
        double square = 0;
        for (int32_t i = 0; i < n; i++) square += creal(v[i] * conj(v[i]));
        CHECK_BELOW(1e-20, square);
        for (number *w = v + n; w < basis + nullity * n; w += n) {
            number part = 0;
            for (int32_t i = 0; i < n; i++) part += conj(v[i]) * w[i] / square;
            for (int32_t i = 0; i < n; i++) w[i] -= part * v[i];
        }
    }
    free(given), free(basis);
    return sum;
}

static void check_singular(const general *a, int32_t nullity) {
    mf_solver *solver = shared_solver();
    CHECK_OK(solver, analyze_general(solver, a, true));
    CHECK_STATUS(solver, factor_general(solver, a), MF_SINGULAR);
    if (!CHECK_EQUAL(get(solver, "zero"), nullity)) return;
    CHECK_EQUAL(get(solver, "log_abs_determinant"), -INFINITY);
    for (unsigned way = 0; way <= MF_TRANSPOSE; way += MF_TRANSPOSE) {
        note(NOTE_OPTIONS, "way 0x%x", way);
        check_general_solves(solver, a, way);
        /* No b that has a part along a null vector of the adjoint has a solution. */
        number *b = check_null_space(solver, a, (way ^ MF_TRANSPOSE) | MF_CONJUGATE, nullity);
        for (int32_t i = 0; i < a->n; i++) b[i] /= a->unit[(way ? a->n : 0) + i];
        CHECK_STATUS(solver, solve_general(solver, a, way, 1, b, b), MF_INACCURATE);
        free(b);
    }
}

/* Every third row, for a while, becomes a sum of two others. Their entries are eighths, so that is
 * exact.
 */
static void make_rows_depend(general *a, int32_t count) {
    for (int32_t j = 0; j < a->n; j++)
        for (int32_t i = 0; i < a->n; i++) {
            const number value = 8 * entry_at_place(a, i, j);
            if (value != 0) put(a, i, j, (round(creal(value)) + I * round(cimag(value))) / 8);
        }
    for (int32_t i = 0; i < 3 * count; i += 3) {
        const int32_t first = 3 * random_below(a->n / 3) + 1,
                      second = 3 * random_below(a->n / 3) + 2;
        for (int32_t j = 0; j < a->n; j++) {
            const number sum = entry_at_place(a, first, j) + 2 * entry_at_place(a, second, j);
            if (sum != 0 || entry_at_place(a, i, j) != 0) put(a, i, j, sum);
        }
    }
}

static void dependent_rows(void) {
    static const int32_t nullities[] = {1, 3, 12, 50};
    for (int k = 0; k < 48; k++) {
        const unsigned flags = type_flags[k / 4 % GENERAL_TYPES];
        note(NOTE_MATRIX, "draw %d, flags 0x%x", k, flags);
        general a = k < 16   ? convection(13, 0.7, flags)
                    : k < 32 ? scattered(160, 2, flags)
                             : reducible(160, flags);
        make_rows_depend(&a, nullities[k % 4]);
        if (k % 3 == 1) shuffle(&a);
        if (k % 3 == 2) change_units(&a, flags & MF_SINGLE ? 4 : 10);
        check_singular(&a, nullities[k % 4]);
        free_general(&a);
    }
}

/* The generator of a Markov chain has rows that sum to zero, up to their rounding. */
static void rounded_generator(void) {
    general a = convection(20, 0.2, 0);
    for (int32_t i = 0; i < a.n; i++) {
        number sum = 0;
        for (int32_t j = 0; j < a.n; j++) sum += j == i ? 0 : entry_at_place(&a, i, j);
        put(&a, i, i, -sum);
    }
    check_singular(&a, 1);
    free_general(&a);
}

static void empty_rows_and_columns(void) {
    general a = empty_general(6, 0);
    put(&a, 0, 1, 2), put(&a, 1, 2, 3), put(&a, 4, 2, 1), put(&a, 5, 5, -1);
    check_singular(&a, 3);
    mf_solver *solver = shared_solver();
    int64_t unknowns[6] = {0};
    CHECK_STATUS(solver, factor_general(solver, &a), MF_SINGULAR);
    CHECK_OK(solver, mf_null_unknowns(solver, unknowns));
    CHECK_EQUAL(get(solver, "null_unknowns"), 3);
    CHECK(unknowns[0] == 0 && unknowns[1] == 3 && unknowns[2] == 4);
    free_general(&a);
}

/* Both diagonal blocks are singular, but their coupling leaves one null vector. */
static void singular_blocks_share_a_vector(void) {
    general a = empty_general(4, 0);
    for (int32_t first = 0; first < 4; first += 2)
        for (int32_t k = 0; k < 4; k++) put(&a, first + k % 2, first + k / 2, 1 + k % 2);
    put(&a, 2, 0, 1);
    check_singular(&a, 1);
    free_general(&a);
}

/* This is the second difference in units that double from each unknown to the next. Its smallest
 * singular value is near 2 to the power −n, in any units that make its diagonal the largest
 * entries. */
static void poor_units_are_not_singular(void) {
    enum { N = 48 };
    general a = empty_general(N, 0);
    for (int32_t i = 0; i < N; i++) {
        put(&a, i, i, 2);
        if (i > 0) put(&a, i, i - 1, -2), put(&a, i - 1, i, -0.5);
    }
    mf_solver *solver = shared_solver();
    CHECK_OK(solver, analyze_general(solver, &a, true));
    CHECK_OK(solver, factor_general(solver, &a));
    CHECK_NEAR(get(solver, "log_abs_determinant"), log(N + 1), 1e-9);
    check_general_solves(solver, &a, 0);
    free_general(&a);
}

int main(int argc, char **argv) {
    const test_case cases[] = {CASE(dependent_rows), CASE(rounded_generator),
                               CASE(empty_rows_and_columns), CASE(singular_blocks_share_a_vector),
                               CASE(poor_units_are_not_singular)};
    return run_on_device(argc, argv, cases, COUNT(cases));
}
