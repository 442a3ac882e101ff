/* Across processes the answers are those of dense LAPACK, however the matrix is given. */
#include "test/mpi/spread.h"
#include "test/simulator/simulator.h"
#include "test/support/any_type.h"
#include "test/support/models.h"
#include "test/support/random.h"
#include "test/support/reference.h"
#include "test/support/structures.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* The first process passes all, and the others serve. */
static void agrees_with_lapack(void) {
    mf_solver *solver = new_mpi_solver();
    if (this_process() > 0) CHECK_OK(solver, mf_serve(solver));
    for (matrix_kind kind = DEFINITE; kind <= NO_DIAGONAL && this_process() == 0; kind++) {
        note(NOTE_MATRIX, "%s", kind_name(kind));
        compare_with_lapack(solver, dense_matrix(2, kind));
        compare_with_lapack(solver, dense_matrix(330, kind));
        compare_with_lapack(solver, grid_matrix(6, 5, 5, 4, kind));
        compare_with_lapack(solver, arrow_matrix(300, 4, kind));
        set(solver, "ordering", "natural");
        compare_with_lapack(solver, two_front_matrix(170, 310, 120, kind));
        set(solver, "ordering", "auto");
    }
    mf_destroy(solver);
}

/* The partners of the first 300 unknowns lie two panels on. */
static void failed_pivots_pass_from_panel_to_panel(void) {
    matrix a = {.n = 600};
    for (int32_t i = 300; i < 600; i++)
        for (int32_t j = 0; j < 300; j++) add_entry(&a, i, j, random_between(-1, 1));
    for (int32_t i = 1; i < 300; i++) add_entry(&a, i, i - 1, 0);
    mf_solver *solver = new_mpi_solver();
    set(solver, "ordering", "natural");
    CHECK_OK(solver, analyze_slices(solver, &a));
    CHECK_OK(solver, factor_slices(solver, &a));
    CHECK_EQUAL(get(solver, "negative"), 300);
    CHECK_BELOW(0, get(solver, "delayed_pivots"));
    check_solves_slices(solver, &a);
    mf_destroy(solver);
    free_matrix(&a);
}

static void check_type_on(const char *device, unsigned flags) {
    enum { COLUMNS = 35 };
    typed_matrix a = with_random_phases(grid_matrix(4, 4, 3, 14, TINY_DIAGONAL), flags);
    const int32_t n = a.real.n;
    const int64_t size = bytes_of_scalar(flags);
    const slice entries = own_slice(a.real.entries), rows = own_slice(n);
    number *b = random_numbers((int64_t)n * COLUMNS, flags), *x = allocate(n, sizeof *x);
    char *values = packed(a.value + entries.first, entries.count, flags);
    char *in_place = packed(b, (int64_t)n * COLUMNS, flags), *own = in_place + rows.first * size;
    mf_solver *solver = new_mpi_solver();
    set(solver, "device", device);
    set(solver, "gpu_products", "cublas");
    CHECK_OK(solver, mf_set_own_rows(solver, rows.count));
    CHECK_OK(solver, mf_analyze_coo(solver, n, entries.count, a.real.row + entries.first,
                                    a.real.column + entries.first, NULL, flags));
    CHECK_OK(solver, mf_factor(solver, values, 0));
    const dense_facts truth = find_dense_facts(&a);
    if (truth.negative >= 0) CHECK_EQUAL(get(solver, "negative"), truth.negative);
    CHECK_NEAR(get(solver, "log_abs_determinant"), truth.log_abs_determinant,
               n * truth.condition * epsilon_of(flags));
    CHECK_OK(solver, mf_solve(solver, COLUMNS, own, n, own, n, 0));
    for (int64_t c = 0; c < COLUMNS; c++) {
        join_slices(in_place + c * n * size, n, size);
        unpack(in_place + c * n * size, n, flags, x);
        CHECK_AT_MOST(typed_backward_error(&a, b + c * n, x), tolerance_of(flags));
    }
    mf_destroy(solver);
    free(in_place), free(values), free(x), free(b);
    free_typed(&a);
}

static void check_type(unsigned flags) {
    check_type_on("cpu", flags);
    check_type_on("gpu", flags);
}

static void every_type(void) { for_each_type(check_type); }

static void own_rows_in_csr(void) {
    matrix a = grid_matrix(7, 6, 5, 2, MIXED_SIGNS);
    const slice rows = own_slice(a.n);
    int64_t *start = allocate(rows.count + 1, sizeof *start), count = 0;
    int64_t *column = allocate(a.entries, sizeof *column);
    double *value = allocate(a.entries, sizeof *value);
    for (int32_t i = 0; i <= rows.count; i++) {
        start[i] = count + 1;
        for (int32_t k = 0; k < a.entries && i < rows.count; k++)
            if (a.row[k] == rows.first + i)
                column[count] = a.column[k] + 1, value[count++] = a.value[k];
    }
    mf_solver *solver = new_mpi_solver();
    CHECK_OK(solver, mf_set_own_rows(solver, rows.count));
    CHECK_OK(solver, mf_analyze_csr(solver, a.n, start, column, value, MF_ONE_BASED | MF_INDEX64));
    CHECK_OK(solver, mf_factor(solver, value, 0));
    CHECK_EQUAL(get(solver, "negative"), negative_eigenvalues(a.n));
    check_solves_slices(solver, &a);
    mf_destroy(solver);
    free(value), free(column), free(start);
    free_matrix(&a);
}

/* Springs in a row from a wall: a unit load at the end moves node i by i + 1. */
static void own_elements(void) {
    enum { N = 60 };
    const slice own = own_slice(N);
    int32_t start[N + 1] = {0}, unknown[N][2];
    double value[N][3], b[N] = {[N - 1] = 1}, x[N];
    for (int32_t e = 0; e < own.count; e++) {
        start[e + 1] = 2 * (e + 1);
        unknown[e][0] = own.first + e - 1, unknown[e][1] = own.first + e;
        value[e][0] = value[e][2] = 1, value[e][1] = -1;
    }
    mf_solver *solver = new_mpi_solver();
    CHECK_OK(solver, mf_set_own_rows(solver, own.count));
    CHECK_OK(solver, mf_analyze_elements(solver, N, own.count, start, unknown, NULL, 0));
    CHECK_OK(solver, mf_factor(solver, value, 0));
    CHECK_OK(solver, solve_slices(solver, N, b, x));
    for (int i = 0; i < N; i++) CHECK_NEAR(x[i], i + 1, 1e-9);
    mf_destroy(solver);
}

static void check_null_space(mf_solver *solver, const matrix *a, int32_t nullity) {
    const slice rows = own_slice(a->n);
    double *basis = allocate((int64_t)a->n * nullity, sizeof *basis),
           *zero = allocate(a->n, sizeof *zero);
    CHECK_OK(solver, mf_null_space(solver, basis + rows.first, a->n, 0));
    for (int64_t c = 0; c < nullity; c++) {
        double *v = basis + c * a->n, square = 0;
        join_slices(v, a->n, sizeof *v);
        for (int32_t i = 0; i < a->n; i++) square += v[i] * v[i];
        CHECK_NEAR(square, 1, 1e-12);
        CHECK_BELOW(backward_error(a, zero, v), 1e-11);
    }
    free(zero), free(basis);
}

static void singular_matrices(void) {
    matrix a = truss_matrix(7, UNSUPPORTED);
    append_part(&a, (matrix){.n = 2});
    append_part(&a, neumann_matrix(6, 5, 4));
    mf_solver *solver = new_mpi_solver();
    CHECK_OK(solver, analyze_slices(solver, &a));
    CHECK_STATUS(solver, factor_slices(solver, &a), MF_SINGULAR);
    check_unanimous(solver, MF_SINGULAR);
    CHECK_EQUAL(get(solver, "zero"), 9);
    CHECK_EQUAL(get(solver, "negative"), 0);
    check_null_space(solver, &a, 9);
    int64_t *unknowns = allocate(a.n, sizeof *unknowns);
    CHECK_OK(solver, mf_null_unknowns(solver, unknowns));
    CHECK_EQUAL(unknowns[a.n - 1], a.n - 1);
    check_solves_slices(solver, &a);
    double *b = random_vector(a.n);
    CHECK_STATUS(solver, solve_slices(solver, a.n, b, b), MF_INACCURATE);
    CHECK_CONTAINS(mf_message(solver), "there is no solution");
    set(solver, "method", "gmres");
    set(solver, "preconditioner", "factor");
    check_solves_slices(solver, &a);
    CHECK(mf_history(solver, (int64_t)get(solver, "iterations")));
    mf_destroy(solver);
    free(b), free(unknowns);
    free_matrix(&a);
}

static void a_stalled_solve_factors_again(void) {
    matrix a = behind_a_tiny_pivot(1e-30);
    mf_solver *solver = new_mpi_solver();
    set(solver, "ordering", "natural");
    set(solver, "pivot_threshold", "0");
    set(solver, "null_tolerance", "0");
    CHECK_OK(solver, analyze_slices(solver, &a));
    CHECK_AT_MOST(MF_OK, factor_slices(solver, &a));
    check_solves_slices(solver, &a);
    CHECK_CONTAINS(mf_message(solver), "factored again");
    mf_destroy(solver);
    free_matrix(&a);
}

/* Neither the order in which messages arrive nor the threads change a bit. */
static void shares_are_even_and_bits_repeat(void) {
    matrix a = grid_matrix(14, 14, 14, 3, MIXED_SIGNS);
    double *b = random_vector(a.n), *x = allocate(2 * (int64_t)a.n, sizeof *x);
    mf_solver *solver = new_mpi_solver();
    CHECK_OK(solver, analyze_slices(solver, &a));
    for (int64_t run = 0; run < 2; run++) {
        set_number(solver, "threads", (double)run + 1);
        CHECK_OK(solver, factor_slices(solver, &a));
        CHECK_OK(solver, solve_slices(solver, a.n, b, x + run * a.n));
        CHECK_EQUAL(get(solver, "negative"), negative_eigenvalues(a.n));
        CHECK_EQUAL(get(solver, "factor_entries"), get(solver, "predicted_factor_entries"));
        CHECK_BELOW(get(solver, "largest_share"), 1.5 / processes());
        CHECK_EQUAL(get(solver, "factor_bytes_sent") > 0, processes() > 1);
        CHECK_OK(solver, mf_free_factors(solver));
    }
    CHECK_SAME_BITS(x, x + a.n, a.n);
    CHECK_AT_MOST(backward_error(&a, b, x), 1.1e-14);
    mf_destroy(solver);
    free(x), free(b);
    free_matrix(&a);
}

static void check_answers(mf_solver *solver, const matrix *a, const reference *truth) {
    CHECK_EQUAL(get(solver, "negative"), truth->negative);
    CHECK_NEAR(get(solver, "log_abs_determinant"), truth->log_abs_determinant, 1e-6);
    check_solves_slices(solver, a);
}

static void subtrees_go_to_the_gpu(void) {
    matrix a = grid_matrix(8, 8, 6, 2, TINY_DIAGONAL);
    reference truth = dense_reference(&a);
    mf_solver *solver = new_mpi_solver();
    set(solver, "device", "gpu");
    CHECK_OK(solver, analyze_slices(solver, &a));
    for (int split = 0; split < 2; split++) {
        set(solver, "gpu_threshold", split ? "1e4" : "0");
        CHECK_OK(solver, factor_slices(solver, &a));
        CHECK_BELOW(0, get(solver, "gpu_fronts"));
        check_answers(solver, &a, &truth);
    }
    mf_destroy(solver);
    free_reference(&truth);
    free_matrix(&a);
}

/* A sheet's top fronts are small. Each goes whole to one GPU, whose host then does no flop. */
static void small_top_fronts_are_not_shared(void) {
    static const char *const ways[][2] = {{"gpu_threshold", "0"},
                                          {"gpu_threshold", "2e4"},
                                          {"gpu_memory", "100K"},
                                          {"device", "cpu"}};
    matrix a = grid_matrix(40, 36, 1, 1, TINY_DIAGONAL);
    reference truth = dense_reference(&a);
    for (int k = 0; k < COUNT(ways); k++) {
        note(NOTE_OPTIONS, "%s=%s", ways[k][0], ways[k][1]);
        mf_solver *solver = new_mpi_solver();
        set(solver, "device", "gpu");
        set(solver, "ordering", "parallel");
        set(solver, "pivot_threshold", "0.4");
        CHECK_OK(solver, analyze_slices(solver, &a));
        set(solver, ways[k][0], ways[k][1]);
        for (int turn = 0; turn < 2; turn++) CHECK_OK(solver, factor_slices(solver, &a));
        if (k == 0 && processes() == 2) CHECK_EQUAL(get(solver, "gpu_flops"), get(solver, "flops"));
        CHECK_BELOW(get(solver, "largest_share"), 2.0 / processes());
        CHECK_BELOW(0, get(solver, "delayed_pivots"));
        check_answers(solver, &a, &truth);
        mf_destroy(solver);
    }
    free_reference(&truth);
    free_matrix(&a);
}

/* Without cuBLAS, or without room, the hosts keep them. */
static void shared_fronts_go_to_the_gpu(void) {
    matrix a = scattered_matrix(1200, 8, TINY_DIAGONAL);
    double share[4], determinant[4];
    for (int k = 0; k < 4; k++) {
        simulate((simulation){.lacks_blas = k == 2});
        mf_solver *solver = new_mpi_solver();
        set(solver, "device", "gpu");
        set(solver, "gpu_products", "cublas");
        if (k == 3) set(solver, "gpu_memory", "100K");
        CHECK_OK(solver, analyze_slices(solver, &a));
        CHECK_OK(solver, factor_slices(solver, &a));
        CHECK_EQUAL(strstr(mf_message(solver), "cuBLAS cannot") != NULL, k == 2);
        CHECK_EQUAL(strstr(mf_message(solver), "on the hosts") != NULL, k == 3);
        share[k] = get(solver, "gpu_flops") / get(solver, "flops");
        determinant[k] = get(solver, "log_abs_determinant");
        check_solves_slices(solver, &a);
        mf_destroy(solver);
    }
    CHECK_BELOW(share[2] + 0.05, share[0]);
    CHECK_EQUAL(determinant[1], determinant[0]);
    CHECK_NEAR(determinant[2], determinant[0], 1e-6);
    free_matrix(&a);
}

static void many_columns_on_a_full_gpu(void) {
    enum { COLUMNS = 32 };
    matrix a = grid_matrix(50, 50, 1, 1, DEFINITE);
    const slice rows = own_slice(a.n);
    double *b = random_vector((int64_t)a.n * COLUMNS),
           *x = allocate((int64_t)a.n * COLUMNS, sizeof *x);
    mf_solver *solver = new_mpi_solver();
    set(solver, "device", "gpu");
    set(solver, "gpu_memory", "1500K");
    CHECK_OK(solver, analyze_slices(solver, &a));
    CHECK_OK(solver, factor_slices(solver, &a));
    CHECK_OK(solver, mf_solve(solver, COLUMNS, b + rows.first, a.n, x + rows.first, a.n, 0));
    for (int64_t c = 0; c < COLUMNS; c++) {
        join_slices(x + c * a.n, a.n, sizeof *x);
        CHECK_AT_MOST(backward_error(&a, b + c * a.n, x + c * a.n), 1.1e-14);
    }
    mf_destroy(solver);
    free(x), free(b);
    free_matrix(&a);
}

static void no_unknowns(void) {
    mf_solver *solver = new_mpi_solver();
    CHECK_OK(solver, mf_analyze_coo(solver, 0, 0, NULL, NULL, NULL, 0));
    CHECK_OK(solver, mf_factor(solver, NULL, 0));
    CHECK_OK(solver, mf_solve(solver, 2, NULL, 0, NULL, 0, 0));
    mf_destroy(solver);
}

int main(int argc, char **argv) {
    const test_case cases[] = {CASE(agrees_with_lapack),
                               CASE(failed_pivots_pass_from_panel_to_panel),
                               CASE(every_type),
                               CASE(own_rows_in_csr),
                               CASE(own_elements),
                               CASE(singular_matrices),
                               CASE(a_stalled_solve_factors_again),
                               CASE(shares_are_even_and_bits_repeat),
                               CASE(subtrees_go_to_the_gpu),
                               CASE(small_top_fronts_are_not_shared),
                               CASE(shared_fronts_go_to_the_gpu),
                               CASE(many_columns_on_a_full_gpu),
                               CASE(no_unknowns)};
    return run_mpi_cases(argc, argv, cases, COUNT(cases));
}
