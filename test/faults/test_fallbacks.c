/* The simulated GPU lacks something: a library, a way to copy, the right number, or room. The
 * solver takes another way, or says why it has none. */
#include "test/simulator/simulator.h"
#include "test/support/either_memory.h"
#include "test/support/gpu_arrays.h"
#include "test/support/models.h"
#include "test/support/random.h"

#include <stdlib.h>
#include <string.h>

#define SPLITTING_FLOPS (2e4 / 4)

static mf_solver *solver_on_gpu(bool lacks_blas) {
    simulate((simulation){.lacks_blas = lacks_blas});
    mf_solver *solver = new_solver();
    set(solver, "device", "gpu");
    return solver;
}

static void products_go_to_cublas_if_asked_and_there(void) {
    matrix a = two_front_matrix(270, 300, 290, DEFINITE);
    for (int k = 0; k < 3; k++) {
        mf_solver *solver = solver_on_gpu(k == 1);
        set(solver, "ordering", "natural");
        set(solver, "gpu_products", k < 2 ? "cublas" : "own");
        analyze(solver, &a);
        CHECK_OK(solver, mf_factor(solver, a.value, 0));
        CHECK_EQUAL(simulated_so_far().vendor_products > 0, k == 0);
        CHECK_EQUAL(strstr(mf_message(solver), "cuBLAS cannot be loaded") != NULL, k == 1);
        check_solves(solver, &a);
        mf_destroy(solver);
    }
    free_matrix(&a);
}

static void definite_roots_go_to_cusolver_likewise(void) {
    matrix a = two_front_matrix(20, 30, 560, DEFINITE);
    for (int k = 0; k < 4; k++) {
        mf_solver *solver = solver_on_gpu(k == 1);
        set(solver, "definite", k == 3 ? "auto" : "yes");
        set(solver, "gpu_products", k == 2 ? "auto" : "cublas");
        analyze(solver, &a);
        CHECK_OK(solver, mf_factor(solver, a.value, 0));
        CHECK_EQUAL(simulated_so_far().vendor_jobs, k == 0);
        CHECK_EQUAL(strstr(mf_message(solver), "cuSOLVER cannot be loaded") != NULL, k == 1);
        check_solves(solver, &a);
        mf_destroy(solver);
    }
    free_matrix(&a);
}

/* Where the host's threads cannot send their contributions, those go with the waves. */
static void threads_that_cannot_send(void) {
    matrix a = grid_matrix(5, 4, 4, 2, TINY_DIAGONAL);
    double sent[2];
    for (int k = 0; k < 2; k++) {
        simulate((simulation){.sends_nothing = k});
        mf_solver *solver = new_solver();
        analyze(solver, &a);
        CHECK_OK(solver, factor_placed(solver, &a, SPLITTING_FLOPS));
        sent[k] = get(solver, "bytes_to_gpu");
        check_solves(solver, &a);
        mf_destroy(solver);
    }
    CHECK_BELOW(sent[0], sent[1]);
    free_matrix(&a);
}

static void another_device_is_meant(void) {
    matrix a = grid_matrix(5, 4, 4, 2, MIXED_SIGNS);
    simulate((simulation){0});
    mf_solver *solver = new_solver();
    analyze(solver, &a);
    CHECK_OK(solver, mf_factor(solver, a.value, 0));
    set(solver, "gpu_device", "0");
    CHECK_STATUS(solver, mf_factor(solver, a.value, MF_ON_GPU), MF_BAD_CALL);
    check_solves(solver, &a);
    CHECK_EQUAL(simulated_so_far().opened, 1);

    set(solver, "gpu_device", "auto");
    simulate((simulation){.current_device = 1});
    CHECK_STATUS(solver, factor_from(solver, &a, MF_ON_GPU), MF_BAD_CALL);
    CHECK_CONTAINS(mf_message(solver), "GPU 1");
    check_solves(solver, &a);
    CHECK_STATUS(solver, mf_factor(solver, a.value, 0), MF_GPU_FAILED);
    simulate((simulation){0});
    mf_destroy(solver);
    free_matrix(&a);
}

static void full_gpu_takes_fewer_columns_at_a_time(void) {
    enum { COLUMNS = 64 };
    matrix a = grid_matrix(30, 30, 1, 1, MIXED_SIGNS);
    const int64_t n = a.n;
    double *b = random_vector(n * COLUMNS), *x = allocate(n * COLUMNS, sizeof *x);
    simulate((simulation){0});
    mf_solver *solver = new_solver();
    analyze(solver, &a);
    CHECK_OK(solver, mf_factor(solver, a.value, 0));
    const double held = get(solver, "gpu_bytes");
    simulate((simulation){.memory_cap = (int64_t)held});
    CHECK_OK(solver, mf_solve(solver, COLUMNS, b, n, x, n, 0));
    for (int c = 0; c < COLUMNS; c++)
        CHECK_AT_MOST(backward_error(&a, b + c * n, x + c * n), 1.1e-14);
    simulate((simulation){0});
    CHECK_OK(solver, mf_solve(solver, COLUMNS, b, n, x, n, 0));
    CHECK_BELOW(held, get(solver, "gpu_bytes"));
    mf_destroy(solver);
    free(b);
    free(x);
    free_matrix(&a);
}

int main(int argc, char **argv) {
    const test_case cases[] = {CASE(products_go_to_cublas_if_asked_and_there),
                               CASE(definite_roots_go_to_cusolver_likewise),
                               CASE(threads_that_cannot_send), CASE(another_device_is_meant),
                               CASE(full_gpu_takes_fewer_columns_at_a_time)};
    return run_on_device(argc, argv, cases, COUNT(cases));
}
