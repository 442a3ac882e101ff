/* The libraries that we were linked with are themselves unfit. This program holds the library, so
 * the functions here are its own BLAS and METIS. It looks at them once, so each case needs a run.
 */
#include "kernels/host/blas_width.h"
#include "test/support/models.h"
#include "test/support/solver.h"

#include <metis.h>
#include <stdatomic.h>
#include <string.h>

static bool is_serial, has_wide_blas, has_wide_metis;
static atomic_int products, orderings;

int openblas_get_parallel(void);
int openblas_get_parallel(void) { return is_serial ? 0 : 2; }

const char *openblas_get_corename(void);
const char *openblas_get_corename(void) { return "SkylakeX"; }

double ddot_(const int32_t *n, const double *x, const int32_t *x_step, const double *y,
             const int32_t *y_step) {
    (void)x_step, (void)y_step;
    int64_t length = *n;
    if (has_wide_blas) memcpy(&length, n, sizeof length);
    return length == 1 ? *x * *y : 0;
}

/* It leaves the factors wrong. */
void dgemm_(void);
void dgemm_(void) { products++; }

int METIS_SetDefaultOptions(idx_t *options) {
    memset(options, 0xff, sizeof(idx_t) * METIS_NOPTIONS * (has_wide_metis ? 2 : 1));
    return METIS_OK;
}

/* NOLINTBEGIN(readability-non-const-parameter): the header declares them. */
int METIS_NodeND(idx_t *nvtxs, idx_t *xadj, idx_t *adjncy, idx_t *vwgt, idx_t *options, idx_t *perm,
                 idx_t *iperm) {
    (void)nvtxs, (void)xadj, (void)adjncy, (void)vwgt, (void)options, (void)perm, (void)iperm;
    orderings++;
    return METIS_ERROR_INPUT;
}
/* NOLINTEND(readability-non-const-parameter) */

static int count_products(void) {
    matrix a = two_front_matrix(100, 700, 100, MIXED_SIGNS);
    mf_solver *solver = shared_solver();
    set(solver, "ordering", "natural");
    set(solver, "threads", "2");
    analyze(solver, &a);
    mf_factor(solver, a.value, 0);
    if (products == 0) check_solves(solver, &a);
    free_matrix(&a);
    return products;
}

static void a_fit_blas_is_called(void) { CHECK_BELOW(0, count_products()); }

static void a_serial_openblas_is_not(void) {
    is_serial = true;
    CHECK_EQUAL(count_products(), 0);
}

static void a_wide_blas_is_not(void) {
    has_wide_blas = true;
    CHECK_EQUAL(count_products(), 0);
}

static void check_falls_back(const char *reason) {
    matrix a = grid_matrix(9, 9, 9, 3, DEFINITE);
    mf_solver *solver = shared_solver();
    set(solver, "ordering", "parallel");
    analyze(solver, &a);
    const double flops = get(solver, "predicted_flops");
    set(solver, "ordering", "auto");
    analyze(solver, &a);
    CHECK(!*mf_message(solver));
    CHECK_EQUAL(get(solver, "predicted_flops"), flops);
    set(solver, "ordering", "metis");
    analyze(solver, &a);
    CHECK_CONTAINS(mf_message(solver), reason);
    CHECK_EQUAL(get(solver, "predicted_flops"), flops);
    free_matrix(&a);
}

static void a_failing_metis_is_replaced(void) {
    check_falls_back("METIS has failed");
    CHECK_EQUAL(orderings, 2);
}

static void a_wide_metis_is_not_called(void) {
    has_wide_metis = true;
    check_falls_back("another METIS");
    CHECK_EQUAL(orderings, 0);
}

int main(int argc, char **argv) {
    const test_case cases[] = {CASE(a_fit_blas_is_called), CASE(a_serial_openblas_is_not),
                               CASE(a_wide_blas_is_not), CASE(a_failing_metis_is_replaced),
                               CASE(a_wide_metis_is_not_called)};
    return run_on_device(argc, argv, cases, COUNT(cases));
}
