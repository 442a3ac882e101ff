/* Each process has its own rows of an unsymmetric A, of b and of x, for every way to solve. */
#include "test/mpi/spread.h"
#include "test/support/general.h"
#include "test/support/random.h"

#include <stdlib.h>

typedef struct {
    int32_t *start, *column;
    double *value;
} own_rows;

static own_rows rows_of(const general *a) {
    const slice own = own_slice(a->n);
    const int64_t most = (int64_t)own.count * a->n;
    own_rows rows = {allocate(own.count + 1, sizeof(int32_t)), allocate(most, sizeof(int32_t)),
                     allocate(most, sizeof(double))};
    for (int32_t i = 0, k = 0; i < own.count; rows.start[++i] = k)
        for (int32_t j = 0; j < a->n; j++)
            if (a->is_stored[own.first + i + (int64_t)j * a->n])
                rows.column[k] = j, rows.value[k++] = creal(entry_at_place(a, own.first + i, j));
    return rows;
}

typedef mf_status value_call(mf_solver *solver, const void *values, unsigned flags);

/* Without a call it analyzes. */
static void give(mf_solver *solver, const general *a, value_call *call) {
    const own_rows rows = rows_of(a);
    CHECK_OK(solver, mf_set_own_rows(solver, own_slice(a->n).count));
    CHECK_OK(solver,
             call ? call(solver, rows.value, 0)
                  : mf_analyze_csr(solver, a->n, rows.start, rows.column, NULL, MF_UNSYMMETRIC));
    free(rows.start), free(rows.column), free(rows.value);
}

/* check_both_ways returns the iterations of the last solve. */
static double check_both_ways(mf_solver *solver, const general *a, double accuracy) {
    double *b = random_vector(a->n), *x = allocate(a->n, sizeof *x);
    number *wide = allocate(2 * (int64_t)a->n, sizeof *wide);
    const slice own = own_slice(a->n);
    for (unsigned way = 0; way <= MF_TRANSPOSE; way += MF_TRANSPOSE) {
        CHECK_OK(solver,
                 mf_solve(solver, 1, b + own.first, own.count, x + own.first, own.count, way));
        join_slices(x, a->n, sizeof *x);
        unpack(b, a->n, 0, wide), unpack(x, a->n, 0, wide + a->n);
        CHECK_BELOW(general_error(a, way, wide, wide + a->n), accuracy);
    }
    free(b), free(x), free(wide);
    return get(solver, "iterations");
}

/* The shuffled matrix has its pivots' columns on other processes than their rows. */
static void factors_in_either_precision(void) {
    for (int k = 0; k < 4; k++) {
        note(NOTE_MATRIX, "draw %d", k);
        general a = convection(24, 0.7, 0);
        if (k % 2) shuffle(&a);
        mf_solver *solver = new_mpi_solver();
        set(solver, "precision", k / 2 ? "mixed" : "native");
        set(solver, "device", k == 1 ? "gpu" : "cpu");
        give(solver, &a, NULL);
        give(solver, &a, mf_factor);
        CHECK_EQUAL(get(solver, "factor_bits"), k / 2 ? 32 : 64);
        CHECK_EQUAL(get(solver, "gpu_fronts") > 0, k == 1);
        CHECK_BELOW(get(solver, "largest_share"), 0.75);
        check_determinant(solver, &a, k / 2 ? 1e-2 : 1e-8);
        check_both_ways(solver, &a, 2e-14);
        mf_destroy(solver);
        free_general(&a);
    }
}

static void old_factors_serve_new_values(void) {
    general first = convection(16, 2, 0), next = convection(16, 2.01, 0);
    mf_solver *solver = new_mpi_solver();
    give(solver, &first, NULL);
    give(solver, &first, mf_factor);
    give(solver, &next, mf_update_values);
    CHECK_BELOW(1, check_both_ways(solver, &next, 2e-14));
    CHECK_EQUAL(*mf_message(solver), 0);
    CHECK_STATUS(solver, mf_null_space(solver, NULL, 0, 0), MF_BAD_CALL);
    CHECK_CONTAINS(mf_message(solver), "needs mf_factor after");
    mf_destroy(solver);
    free_general(&first), free_general(&next);
}

/* A symmetric matrix with cleared rows is one that CG can take. */
static void iterations_match_the_plain_solvers(void) {
    static const char *const methods[] = {"cg", "gmres", "bicgstab"};
    for (int k = 0; k < COUNT(methods); k++) {
        note(NOTE_OPTIONS, "method=%s", methods[k]);
        general a = convection(14, k ? 0.5 : 0, 0);
        for (int32_t i = 0; i < a.n; i += 9)
            for (int32_t j = 0; j < a.n; j++)
                if (entry_at_place(&a, i, j) != 0) put(&a, i, j, i == j ? 5 : 0);
        mf_solver *solver = new_mpi_solver(), *plain = new_solver();
        set(solver, "method", methods[k]), set(plain, "method", methods[k]);
        give(solver, &a, NULL);
        give(solver, &a, mf_factor);
        const double across = check_both_ways(solver, &a, 1e-11);
        CHECK(mf_history(solver, (int64_t)across));
        CHECK_OK(plain, analyze_general(plain, &a, false));
        CHECK_OK(plain, factor_general(plain, &a));
        number *b = random_numbers(a.n, 0);
        CHECK_OK(plain, solve_general(plain, &a, MF_TRANSPOSE, 1, b, b));
        CHECK_NEAR(across / get(plain, "iterations"), 1, 0.25);
        mf_destroy(plain), mf_destroy(solver);
        free(b);
        free_general(&a);
    }
}

int main(int argc, char **argv) {
    const test_case cases[] = {CASE(factors_in_either_precision),
                               CASE(old_factors_serve_new_values),
                               CASE(iterations_match_the_plain_solvers)};
    return run_mpi_cases(argc, argv, cases, COUNT(cases));
}
