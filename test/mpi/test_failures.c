/* What goes wrong on one process is one status and one message on all, and the solver goes on. */
#include "test/mpi/spread.h"
#include "test/simulator/simulator.h"
#include "test/support/general.h"
#include "test/support/models.h"
#include "test/support/random.h"
#include "test/support/structures.h"

#include <errno.h>
#include <math.h>
#include <stdatomic.h>
#include <stdlib.h>

#define CHECK_FAILS(solver, call, status, words)                                                   \
    check_fails(SITE(#call), solver, call, status, words)

static void check_fails(check_site site, mf_solver *solver, mf_status got, mf_status wanted,
                        const char *words) {
    check_status(site, solver, got, wanted);
    check_contains(site, mf_message(solver), words);
    check_unanimous(solver, got);
}

static void check_recovers(mf_solver *solver, matrix *a) {
    CHECK_OK(solver, analyze_slices(solver, a));
    CHECK_OK(solver, factor_slices(solver, a));
    check_solves_slices(solver, a);
    mf_destroy(solver);
    free_matrix(a);
}

static void bad_input_on_the_last_process(void) {
    matrix a = grid_matrix(6, 5, 4, 2, DEFINITE);
    const int32_t last = a.entries - 1, row = a.row[last];
    const double value = a.value[last];
    mf_solver *solver = new_mpi_solver();
    a.row[last] = a.n;
    CHECK_FAILS(solver, analyze_slices(solver, &a), MF_BAD_INPUT, "out of range");
    CHECK_FAILS(solver, factor_slices(solver, &a), MF_BAD_CALL, "needs a successful mf_analyze");
    a.row[last] = row;
    CHECK_OK(solver, analyze_slices(solver, &a));
    a.value[last] = NAN;
    CHECK_FAILS(solver, factor_slices(solver, &a), MF_BAD_INPUT, "NaN");
    a.value[last] = value;
    CHECK_FAILS(solver, mf_factor(solver, is_last_process() ? NULL : a.value, 0), MF_BAD_CALL,
                "values is NULL");
    CHECK_OK(solver, factor_slices(solver, &a));
    double *b = random_vector(a.n);
    b[a.n - 1] = INFINITY;
    CHECK_FAILS(solver, solve_slices(solver, a.n, b, b), MF_BAD_INPUT, "right-hand side");
    CHECK_FAILS(solver, mf_solve(solver, 1, is_last_process() ? NULL : b, a.n, b, a.n, 0),
                MF_BAD_CALL, "on process");
    free(b);
    check_recovers(solver, &a);
}

/* A slab that is mapped for hosts has shared fronts, where one for GPUs has crossings. */
static mf_solver *solver_on(const char *device) {
    mf_solver *solver = new_mpi_solver();
    set(solver, "device", device);
    set(solver, "ordering", "parallel");
    return solver;
}

static mf_solver *solver_for_gpus(matrix *a, const char *mapping) {
    mf_solver *solver = solver_on(mapping);
    set(solver, "gpu_threshold", "0");
    set(solver, "gpu_products", "cublas");
    CHECK_OK(solver, analyze_slices(solver, a));
    set(solver, "device", "auto");
    return solver;
}

static void fail_gpu_at(int victim, int call) {
    simulate((simulation){.failing_call = this_process() == victim ? call : 0});
}

/* The calls are those of the subtrees, of the shared fronts and of the probing solve. */
static void fail_gpu_in_a_factorization(matrix a, const char *mapping, int victim) {
    for (int call = 1, is_reached = true; is_reached; call += 7) {
        note(NOTE_OPTIONS, "call %d of process %d, mapped for the %s", call, victim, mapping);
        mf_solver *solver = solver_for_gpus(&a, mapping);
        fail_gpu_at(victim, call);
        CHECK_OK(solver, factor_slices(solver, &a));
        is_reached = simulated_so_far().calls >= call;
        MPI_Bcast(&is_reached, 1, MPI_INT, victim, MPI_COMM_WORLD);
        CHECK(is_reached || call > 50);
        fail_gpu_at(victim, 0);
        check_solves_slices(solver, &a);
        mf_destroy(solver);
    }
    free_matrix(&a);
}

static void a_gpu_that_fails_in_a_factorization(void) {
    fail_gpu_in_a_factorization(grid_matrix(6, 6, 5, 3, INDEFINITE), "cpu", processes() - 1);
    for (int victim = 0; victim < processes(); victim++)
        fail_gpu_in_a_factorization(grid_matrix(24, 3, 3, 2, TINY_DIAGONAL), "gpu", victim);
}

static void fail_gpu_in_a_solve(matrix a, const char *mapping) {
    mf_solver *solver = solver_for_gpus(&a, mapping);
    set(solver, "pivot_threshold", "0.4");
    CHECK_OK(solver, factor_slices(solver, &a));
    CHECK(!*mf_message(solver));
    double *b = random_vector(a.n);
    fail_gpu_at(processes() - 1, 3);
    CHECK_FAILS(solver, solve_slices(solver, a.n, b, b), MF_GPU_FAILED, "GPU");
    fail_gpu_at(processes() - 1, 0);
    const slice own = own_slice(a.n);
    CHECK_FAILS(solver, mf_solve_part(solver, MF_DIAGONAL, 1, b, own.count, b, own.count, 0),
                MF_GPU_FAILED, "lost its factors");
    free(b);
    check_recovers(solver, &a);
}

static void a_gpu_that_fails_in_a_solve(void) {
    fail_gpu_in_a_solve(grid_matrix(8, 8, 8, 1, DEFINITE), "cpu");
    fail_gpu_in_a_solve(grid_matrix(34, 23, 1, 1, TINY_DIAGONAL), "gpu");
}

static void processes_that_disagree(void) {
    matrix a = grid_matrix(4, 4, 4, 1, DEFINITE);
    mf_solver *solver = new_mpi_solver();
    CHECK_FAILS(solver, mf_analyze_coo(solver, 5 + is_last_process(), 0, NULL, NULL, NULL, 0),
                MF_BAD_CALL, "an n other than on process 0");
    CHECK_OK(solver, mf_set_own_rows(solver, 7));
    CHECK_FAILS(solver, mf_analyze_coo(solver, 5, 0, NULL, NULL, NULL, 0), MF_BAD_CALL,
                "add up to");
    CHECK_OK(solver, analyze_slices(solver, &a));
    CHECK_FAILS(solver, is_last_process() ? mf_free_factors(solver) : factor_slices(solver, &a),
                MF_BAD_CALL, "while process 0 calls mf_factor");
    CHECK_OK(solver, factor_slices(solver, &a));
    double x[64] = {0};
    CHECK_FAILS(
        solver,
        mf_solve_part(solver, is_last_process() ? MF_FORWARD : MF_BACKWARD, 1, x, a.n, x, a.n, 0),
        MF_BAD_CALL, "a part other than on process 0");
    check_recovers(solver, &a);

    solver = new_mpi_solver();
    if (this_process() > 0) CHECK_STATUS(solver, mf_free_factors(solver), MF_BAD_CALL);
    mf_destroy(solver);
    CHECK_EQUAL(mf_create_mpi(MPI_COMM_NULL, &solver), MF_BAD_CALL);
}

/* Some of these pivots lie in subtrees, and some in shared fronts. */
static void negate_pivots_in_turn(matrix a, const char *device) {
    int64_t *order = allocate(a.n, sizeof *order);
    mf_solver *solver = solver_on(device);
    set(solver, "definite", "yes");
    CHECK_OK(solver, analyze_slices(solver, &a));
    CHECK_OK(solver, mf_get_ordering(solver, order));
    for (int32_t place = a.n - 1; place >= 0; place -= 150) {
        int32_t k = 0;
        while (a.row[k] != order[place] || a.column[k] != order[place]) k++;
        a.value[k] = -a.value[k];
        CHECK_FAILS(solver, factor_slices(solver, &a), MF_NOT_DEFINITE, "not positive");
        CHECK_EQUAL(get(solver, "failed_unknown"), order[place]);
        a.value[k] = -a.value[k];
    }
    free(order);
    check_recovers(solver, &a);
}

static void a_negative_pivot_anywhere(void) {
    negate_pivots_in_turn(grid_matrix(8, 8, 8, 3, DEFINITE), "cpu");
    negate_pivots_in_turn(grid_matrix(32, 4, 4, 3, DEFINITE), "gpu");
}

static void refusals_name_what_is_missing(void) {
    matrix a = grid_matrix(4, 4, 4, 1, DEFINITE);
    double x[64];
    mf_solver *solver = new_mpi_solver();
    CHECK_OK(solver, analyze_slices(solver, &a));
    CHECK_OK(solver, factor_slices(solver, &a));
    set(solver, "batch", "2");
    CHECK_FAILS(solver, analyze_slices(solver, &a), MF_BAD_CALL, "a batch is not available");
    set(solver, "batch", "1");
    CHECK_FAILS(solver, mf_factor(solver, a.value, MF_ON_GPU), MF_BAD_CALL,
                "MF_ON_GPU is not available");
    CHECK_FAILS(solver, mf_inverse_diagonal(solver, x, 0), MF_BAD_CALL,
                "mf_inverse_diagonal is not");
    CHECK_FAILS(solver, mf_set_schur(solver, 0, NULL, 0), MF_BAD_CALL, "mf_set_schur is not");
    CHECK_FAILS(solver, mf_share_analysis(solver, solver), MF_BAD_CALL, "mf_share_analysis is not");
    check_recovers(solver, &a);
}

static int cancel_in_turn(void *calls_left, const mf_progress *progress) {
    (void)progress;
    return --*(int *)calls_left < 0;
}

static mf_status run_all_phases(mf_solver *solver, const matrix *a, const double *b, double *x) {
    mf_status status = analyze_slices(solver, a);
    if (status == MF_OK) status = factor_slices(solver, a);
    if (status >= MF_OK) status = solve_slices(solver, a->n, b, x);
    check_unanimous(solver, status);
    return status;
}

static void cancel_at_each_call(matrix a, const char *device) {
    double *b = random_vector(a.n), *x = allocate(a.n, sizeof *x);
    mf_solver *solver = solver_on(device);
    int calls_left, turn = 0;
    CHECK_OK(solver, mf_set_progress(solver, cancel_in_turn, &calls_left));
    mf_status status = MF_CANCELLED;
    for (; status == MF_CANCELLED; turn += 1 + turn / 16) {
        calls_left = turn;
        status = run_all_phases(solver, &a, b, x);
    }
    CHECK_OK(solver, status);
    CHECK_BELOW(6, turn);
    CHECK_AT_MOST(backward_error(&a, b, x), 1.1e-14);
    mf_destroy(solver);
    free(x), free(b);
    free_matrix(&a);
}

static void cancelled_at_any_time(void) {
    cancel_at_each_call(grid_matrix(5, 5, 4, 3, DEFINITE), "cpu");
    cancel_at_each_call(grid_matrix(24, 3, 3, 2, DEFINITE), "gpu");
}

/* The allocation fails that takes this from 1 to 0. The linker sends the library's requests here.
 */
static atomic_long allocations_left;

int __real_posix_memalign(void **data, size_t alignment, size_t bytes);
int __wrap_posix_memalign(void **data, size_t alignment, size_t bytes);
int __wrap_posix_memalign(void **data, size_t alignment, size_t bytes) {
    return atomic_fetch_sub(&allocations_left, 1) == 1
               ? ENOMEM
               : __real_posix_memalign(data, alignment, bytes);
}

static void fail_each_allocation(matrix a, const char *device, const char *ordering, int victim) {
    double *x = random_vector(a.n), *b = multiply(&a, x);
    int refused = 0;
    for (int k = 1, was_reached = true; was_reached; k++) {
        note(NOTE_OPTIONS, "allocation %d of process %d", k, victim);
        mf_solver *solver = solver_on(device);
        set(solver, "ordering", ordering);
        allocations_left = this_process() == victim ? k : 0;
        const mf_status status = run_all_phases(solver, &a, b, x);
        was_reached = atomic_exchange(&allocations_left, 0) <= 0;
        MPI_Bcast(&was_reached, 1, MPI_INT, victim, MPI_COMM_WORLD);
        if (status == MF_OK)
            CHECK_AT_MOST(backward_error(&a, b, x), 1.1e-14);
        else
            refused += CHECK_STATUS(solver, status, MF_NO_MEMORY) && CHECK(was_reached);
        mf_destroy(solver);
    }
    CHECK_BELOW(40, refused);
    free(x), free(b);
    free_matrix(&a);
}

static void memory_runs_out_anywhere(void) {
    fail_each_allocation(two_front_matrix(150, 150, 60, INDEFINITE), "cpu", "natural",
                         processes() - 1);
    fail_each_allocation(neumann_matrix(5, 4, 3), "cpu", "natural", 0);
    for (int victim = 0; victim < 2; victim++)
        fail_each_allocation(grid_matrix(12, 3, 3, 3, INDEFINITE), "gpu", "parallel", victim);
}

/* The first process passes all, and the others serve. */
static void fail_each_allocation_of_lu(const char *option, const char *value, int victim) {
    general a = flow(4, 0);
    shuffle(&a);
    number *b = random_numbers(a.n, 0), *x = allocate(a.n, sizeof *x);
    int refused = 0;
    for (int k = 1, was_reached = true; was_reached; k++) {
        note(NOTE_OPTIONS, "%s=%s, allocation %d of process %d", option, value, k, victim);
        mf_solver *solver = new_mpi_solver();
        set(solver, option, value);
        set(solver, "preconditioner", "factor");
        allocations_left = this_process() == victim ? k : 0;
        mf_status status =
            this_process() > 0 ? mf_serve(solver) : analyze_general(solver, &a, false);
        if (this_process() == 0 && status == MF_OK) status = factor_general(solver, &a);
        if (this_process() == 0 && status == MF_OK) status = solve_general(solver, &a, 0, 1, b, x);
        if (status != MF_OK)
            refused += CHECK_STATUS(solver, status, MF_NO_MEMORY);
        else if (this_process() == 0)
            CHECK_BELOW(general_error(&a, 0, b, x), 1e-11);
        mf_destroy(solver);
        was_reached = atomic_exchange(&allocations_left, 0) <= 0;
        MPI_Bcast(&was_reached, 1, MPI_INT, victim, MPI_COMM_WORLD);
    }
    if (this_process() == 0) CHECK_BELOW(40, refused);
    free(x), free(b);
    free_general(&a);
}

static void memory_runs_out_in_an_lu(void) {
    fail_each_allocation_of_lu("precision", "mixed", 0);
    fail_each_allocation_of_lu("method", "gmres", processes() - 1);
}

int main(int argc, char **argv) {
    const test_case cases[] = {
        CASE(bad_input_on_the_last_process), CASE(a_gpu_that_fails_in_a_factorization),
        CASE(a_gpu_that_fails_in_a_solve),   CASE(processes_that_disagree),
        CASE(a_negative_pivot_anywhere),     CASE(refusals_name_what_is_missing),
        CASE(cancelled_at_any_time),         CASE(memory_runs_out_anywhere),
        CASE(memory_runs_out_in_an_lu)};
    return run_mpi_cases(argc, argv, cases, COUNT(cases));
}
