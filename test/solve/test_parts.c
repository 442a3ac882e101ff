/* The three parts of a solve, the diagonal of the inverse and the pivots, against dense LAPACK. */
#include "test/support/any_type.h"
#include "test/support/models.h"
#include "test/support/structures.h"

#include <lapacke.h>
#include <math.h>
#include <stdlib.h>

static number *dense_inverse(const typed_matrix *a) {
    const lapack_int n = a->real.n;
    number *whole = whole_matrix(a);
    lapack_int *swaps = allocate(n, sizeof *swaps);
    CHECK_EQUAL(LAPACKE_zgetrf(LAPACK_COL_MAJOR, n, n, whole, n, swaps), 0);
    CHECK_EQUAL(LAPACKE_zgetri(LAPACK_COL_MAJOR, n, whole, n, swaps), 0);
    free(swaps);
    return whole;
}

/* Of the identity's first columns, after these parts in turn. The caller frees it. */
static void *apply_parts(mf_solver *solver, const typed_matrix *a, int64_t columns, mf_part first,
                         mf_part last) {
    const int64_t n = a->real.n;
    number *identity = allocate(n * columns, sizeof *identity);
    for (int64_t c = 0; c < columns; c++) identity[c + c * n] = 1;
    void *x = packed(identity, n * columns, a->flags);
    for (mf_part part = first; part <= last; part++)
        CHECK_OK(solver, mf_solve_part(solver, part, columns, x, n, x, n, 0));
    free(identity);
    return x;
}

/* The backward part is the forward one's transpose, and D has one entry beside its diagonal at
 * most. */
static void check_parts_alone(mf_solver *solver, const typed_matrix *a, double accuracy) {
    const int64_t n = a->real.n;
    void *forward = apply_parts(solver, a, n, MF_FORWARD, MF_FORWARD),
         *backward = apply_parts(solver, a, n, MF_BACKWARD, MF_BACKWARD);
    void *diagonal = apply_parts(solver, a, n, MF_DIAGONAL, MF_DIAGONAL);
    number *g = allocate(n * n, sizeof *g), *turned = allocate(n * n, sizeof *turned);
    unpack(forward, n * n, a->flags, g);
    for (int64_t k = 0; k < n * n; k++) turned[k] = mirror_image(g[k / n + k % n * n], a->flags);
    CHECK_AT_MOST(relative_distance(backward, a->flags, turned, n * n), accuracy);
    unpack(diagonal, n * n, a->flags, g);
    for (int64_t j = 0; j < n; j++) {
        int beside = 0;
        for (int64_t i = 0; i < n; i++) beside += i != j && g[i + j * n] != 0;
        CHECK_AT_MOST(beside, 1);
    }
    free(forward), free(backward), free(diagonal), free(g), free(turned);
}

static void check_pivots(mf_solver *solver, const typed_matrix *a, double accuracy) {
    const int64_t n = a->real.n;
    void *got = allocate(n, sizeof(number));
    number *pivots = allocate(n, sizeof *pivots);
    CHECK_OK(solver, mf_get_pivots(solver, got, 0));
    unpack(got, n, a->flags, pivots);
    dense_facts found = {0};
    for (int64_t k = 0; k < n; k++) {
        found.log_abs_determinant += log(cabs(pivots[k]));
        found.negative += creal(pivots[k]) < 0;
    }
    const dense_facts facts = find_dense_facts(a);
    const double summing = sqrt((double)n) * epsilon_of(0) * fabs(facts.log_abs_determinant);
    CHECK_NEAR(found.log_abs_determinant, facts.log_abs_determinant, accuracy + summing);
    if (!(a->flags & MF_COMPLEX)) CHECK_EQUAL(found.negative, facts.negative);
    free(got), free(pivots);
}

/* Frees the matrix. */
static void check_against_inverse(typed_matrix a) {
    const int64_t n = a.real.n;
    const double accuracy = 300 * epsilon_of(a.flags) * find_dense_facts(&a).condition;
    number *inverse = dense_inverse(&a), *diagonal = allocate(n, sizeof *diagonal);
    for (int64_t i = 0; i < n; i++) diagonal[i] = inverse[i + i * n];
    mf_solver *solver = shared_solver();
    for (int split = 0; split <= on_gpu(); split++) {
        if (split)
            set_number(solver, "gpu_threshold", get(solver, "flops") / get(solver, "fronts"));
        CHECK_OK(solver, analyze_and_factor(solver, &a, 0));
        check_parts_alone(solver, &a, accuracy);
        for (int64_t columns = 1; columns <= 40; columns += 39) {
            void *x = apply_parts(solver, &a, columns, MF_FORWARD, MF_BACKWARD);
            CHECK_AT_MOST(relative_distance(x, a.flags, inverse, n * columns), accuracy);
            free(x);
        }
        void *got = allocate(n, sizeof(number));
        CHECK_OK(solver, mf_inverse_diagonal(solver, got, 0));
        CHECK_AT_MOST(relative_distance(got, a.flags, diagonal, n), accuracy);
        free(got);
    }
    check_pivots(solver, &a, accuracy);
    free(inverse), free(diagonal);
    free_typed(&a);
}

static void check_type(unsigned flags) {
    check_against_inverse(with_random_phases(grid_matrix(6, 5, 4, 2, MIXED_SIGNS), flags));
    check_against_inverse(with_random_phases(grid_matrix(5, 4, 4, 2, TINY_DIAGONAL), flags));
}

static void each_type(void) { for_each_type(check_type); }

static void large_fronts_and_separate_parts(void) {
    matrix a = two_front_matrix(200, 150, 120, INDEFINITE);
    append_part(&a, beam_matrix(5, SUPPORTED));
    check_against_inverse(with_random_phases(a, 0));
}

static void refused_calls(void) {
    matrix a = neumann_matrix(3, 3, 1);
    double x[9] = {0};
    mf_solver *solver = shared_solver();
    analyze(solver, &a);
    CHECK_STATUS(solver, mf_inverse_diagonal(solver, x, 0), MF_BAD_CALL);
    CHECK_STATUS(solver, mf_factor(solver, a.value, 0), MF_SINGULAR);
    CHECK_STATUS(solver, mf_inverse_diagonal(solver, x, 0), MF_BAD_CALL);
    CHECK_STATUS(solver, mf_solve_part(solver, MF_FORWARD, 1, x, 9, x, 9, 0), MF_BAD_CALL);
    CHECK_CONTAINS(mf_message(solver), "singular");
    a.value[a.entries - 1] *= 2;
    CHECK_OK(solver, mf_factor(solver, a.value, 0));
    CHECK_STATUS(solver, mf_solve_part(solver, (mf_part)0, 1, x, 9, x, 9, 0), MF_BAD_CALL);
    CHECK_STATUS(solver, mf_inverse_diagonal(solver, NULL, 0), MF_BAD_CALL);
    CHECK_STATUS(solver, mf_get_pivots(solver, NULL, 0), MF_BAD_CALL);
    CHECK_OK(solver, mf_solve_part(solver, MF_FORWARD, 1, x, 9, x, 9, 0));
    check_solves(solver, &a);
    free_matrix(&a);
}

int main(int argc, char **argv) {
    const test_case cases[] = {CASE(each_type), CASE(large_fronts_and_separate_parts),
                               CASE(refused_calls)};
    return run_on_device(argc, argv, cases, COUNT(cases));
}
