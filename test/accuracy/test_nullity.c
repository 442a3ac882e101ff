/* A singular matrix is found whatever its pivots look like, and in a few factorizations whatever
 * its nullity. */
#include "test/accuracy/systems.h"
#include "test/support/models.h"
#include "test/support/random.h"

#include <lapacke.h>
#include <math.h>
#include <stdlib.h>

/* factor_and_count checks the verdict and its cost, and returns the solver with the factors. */
static mf_solver *factor_and_count(const typed_matrix *a, int32_t negative, int32_t zero) {
    mf_solver *solver = shared_solver();
    set(solver, "timeline", "yes");
    CHECK_STATUS(solver, analyze_and_factor(solver, a, 0), zero ? MF_SINGULAR : MF_OK);
    CHECK_EQUAL(get(solver, "zero"), zero);
    if (!(a->flags & MF_COMPLEX)) CHECK_EQUAL(get(solver, "negative"), negative);
    CHECK_BELOW(0, count_factorizations(solver));
    CHECK_AT_MOST(count_factorizations(solver), MOST_FACTORIZATIONS);
    return solver;
}

/* b is rounded to the matrix's type. */
static mf_status solve_typed(mf_solver *solver, const typed_matrix *a, number *b, number *x) {
    const int32_t n = a->real.n;
    void *both = packed(b, n, a->flags);
    unpack(both, n, a->flags, b);
    const mf_status status = mf_solve(solver, 1, both, n, both, n, 0);
    unpack(both, n, a->flags, x);
    free(both);
    return status;
}

static void check_consistent_load(mf_solver *solver, const typed_matrix *a) {
    number *x = random_numbers(a->real.n, a->flags), *b = allocate(a->real.n, sizeof *b);
    multiply_typed(a, x, b);
    CHECK_OK(solver, solve_typed(solver, a, b, x));
    CHECK_AT_MOST(typed_backward_error(a, b, x), tolerance_of(a->flags));
    free(x), free(b);
}

static void check_lone_load(mf_solver *solver, const typed_matrix *a, int32_t loose) {
    number *x = allocate(a->real.n, sizeof *x), *b = allocate(a->real.n, sizeof *b);
    b[loose] = 1;
    CHECK_STATUS(solver, solve_typed(solver, a, b, x), MF_INACCURATE);
    CHECK_CONTAINS(mf_message(solver), "no solution");
    free(x), free(b);
}

/* Darcy flow has no outlet from three layers, whose permeabilities span so many decades. */
static matrix layered_neumann(int32_t edge, double decades) {
    const int32_t stride[] = {1, edge, edge * edge}, n = edge * edge * edge;
    double *resistance = allocate(n, sizeof *resistance);
    squares s = new_squares(n);
    for (int32_t i = 0; i < n; i++) {
        const int32_t level = i / stride[2];
        resistance[i] = pow(10, decades / 2 * ((level > 0.2 * edge) + (level > 0.35 * edge)));
        for (int axis = 0; axis < 3; axis++) {
            const int32_t j = i - stride[axis];
            if (i / stride[axis] % edge > 0)
                add_square(&s, 2 / (resistance[i] + resistance[j]), 2, (int32_t[]){i, j},
                           (double[]){1, -1});
        }
    }
    free(resistance);
    return sum_squares(s);
}

static void check_layers(double decades, unsigned flags) {
    for (int32_t edge = 8; edge <= 20; edge += 6) {
        note(NOTE_MATRIX, "an edge of %d", edge);
        typed_matrix a = with_turned_unknowns(layered_neumann(edge, decades), flags);
        mf_solver *solver = factor_and_count(&a, 0, 1);
        check_consistent_load(solver, &a);
        check_lone_load(solver, &a, 0);
        check_lone_load(solver, &a, a.real.n - 1);
        free_typed(&a);
    }
}

static void layers_in_doubles(void) { check_layers(9, 0); }
static void layers_in_floats(void) { check_layers(4, MF_SINGLE); }

static double length_of(int32_t n, const number *v) {
    double sum = 0;
    for (int32_t i = 0; i < n; i++) sum += creal(v[i] * conj(v[i]));
    return sqrt(sum);
}

/* Dependent vectors of length 1 would have a singular value of about 1e-16. */
static void check_basis(mf_solver *solver, const typed_matrix *a, int32_t zero) {
    const int32_t n = a->real.n;
    const int64_t count = (int64_t)n * zero;
    if (get(solver, "zero") != zero) return;
    void *given = allocate(count, bytes_of_scalar(a->flags));
    number *basis = allocate(count + n, sizeof *basis), *image = allocate(n, sizeof *image);
    double *values = allocate(2 * (int64_t)zero, sizeof *values);
    CHECK_OK(solver, mf_null_space(solver, given, n, 0));
    unpack(given, count, a->flags, basis);
    for (const number *v = basis; v < basis + count; v += n) {
        multiply_typed(a, v, image);
        CHECK_NEAR(length_of(n, v), 1, 1e-12);
        CHECK_AT_MOST(length_of(n, image), 1e-10);
    }
    CHECK_EQUAL(LAPACKE_zgesvd(LAPACK_COL_MAJOR, 'N', 'N', n, zero, basis, n, values, NULL, 1, NULL,
                               1, values + zero),
                0);
    CHECK_BELOW(1e-8, values[zero - 1]);
    free(given), free(basis), free(image), free(values);
}

/* The involved unknowns must be the first `count`. */
static void check_involved(mf_solver *solver, int32_t count) {
    if (!CHECK_EQUAL(get(solver, "null_unknowns"), count)) return;
    int64_t *unknowns = allocate(count, sizeof *unknowns);
    CHECK_OK(solver, mf_null_unknowns(solver, unknowns));
    for (int32_t k = 0; k < count; k++) CHECK_EQUAL(unknowns[k], k);
    free(unknowns);
}

/* A sound part lies beside the singular one. */
static void check_curl_curl(unsigned flags) {
    model m = curl_curl(5);
    const int32_t edges = m.a.n;
    append_part(&m.a, grid_matrix(4, 4, 3, 1, DEFINITE));
    const typed_matrix a = with_turned_unknowns(m.a, flags);
    mf_solver *solver = factor_and_count(&a, 0, m.zero);
    check_consistent_load(solver, &a);
    check_lone_load(solver, &a, edges / 2);
    check_involved(solver, edges);
    CHECK_AT_MOST(count_factorizations(solver), MOST_FACTORIZATIONS);
    check_basis(solver, &a, m.zero);
    set(solver, "gpu_products", "cublas"); /* a GPU then leaves the QR to cuSOLVER */
    check_basis(solver, &a, m.zero);
    free(a.value);
    free_model(&m);
}

static void real_curl_curl(void) { check_curl_curl(0); }
static void hermitian_curl_curl(void) { check_curl_curl(MF_HERMITIAN); }
static void complex_symmetric_curl_curl(void) { check_curl_curl(MF_COMPLEX); }

static void curl_curl_with_a_little_mass(void) {
    model m = curl_curl(5);
    for (int32_t k = 0; k < m.a.entries; k++)
        m.a.value[k] += m.a.row[k] == m.a.column[k] ? 1e-12 : 0;
    const typed_matrix a = with_turned_unknowns(m.a, 0);
    check_consistent_load(factor_and_count(&a, 0, 0), &a);
    free(a.value);
    free_model(&m);
}

enum { VARIABLES = 450, INDEPENDENT = 150, DEPENDENT = 90 };

/* Each dependent constraint is a combination of two of the others, up to rounding. */
static matrix with_dependent_constraints(double regularization) {
    matrix a = band_matrix(VARIABLES, 2, DEFINITE);
    double(*rows)[VARIABLES] = allocate(INDEPENDENT + DEPENDENT, sizeof *rows);
    for (int32_t c = 0; c < INDEPENDENT; c++) {
        rows[c][c] = random_between(2.5, 4);
        rows[c][c + 1] = random_between(0.5, 2);
        rows[c][c + INDEPENDENT] = random_between(0.5, 2);
    }
    for (int32_t c = 0; c < DEPENDENT; c++) {
        const double first = random_between(0.5, 2), second = random_between(0.5, 2);
        for (int32_t j = 0; j < VARIABLES; j++)
            rows[INDEPENDENT + c][j] = first * rows[c][j] + second * rows[c + 1][j];
    }
    for (int32_t c = 0; c < INDEPENDENT + DEPENDENT; c++, a.n++) {
        for (int32_t j = 0; j < VARIABLES; j++)
            if (rows[c][j] != 0) add_entry(&a, a.n, j, rows[c][j]);
        add_entry(&a, a.n, a.n, -regularization);
    }
    free(rows);
    return a;
}

static void dependent_constraints(void) {
    typed_matrix a = with_turned_unknowns(with_dependent_constraints(0), 0);
    mf_solver *solver = factor_and_count(&a, INDEPENDENT, DEPENDENT);
    check_consistent_load(solver, &a);
    check_lone_load(solver, &a, a.real.n - 1);
    check_basis(solver, &a, DEPENDENT);
    free_typed(&a);
}

static void regularized_dependent_constraints(void) {
    typed_matrix a = with_turned_unknowns(with_dependent_constraints(1e-12), 0);
    check_consistent_load(factor_and_count(&a, INDEPENDENT + DEPENDENT, 0), &a);
    free_typed(&a);
}

int main(int argc, char **argv) {
    const test_case cases[] = {CASE(layers_in_doubles),
                               CASE(layers_in_floats),
                               CASE(real_curl_curl),
                               CASE(hermitian_curl_curl),
                               CASE(complex_symmetric_curl_curl),
                               CASE(curl_curl_with_a_little_mass),
                               CASE(dependent_constraints),
                               CASE(regularized_dependent_constraints)};
    return run_on_device(argc, argv, cases, COUNT(cases));
}
