/* What the analysis predicts, against the factorization and against a naive elimination. */
#include "test/support/fingerprint.h"
#include "test/support/models.h"
#include "test/support/solver.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    double entries, flops;
} cost;

/* Eliminates the unknowns in their own order, on a dense table of which entries exist. */
static cost naive_cost(const matrix *a) {
    const int64_t n = a->n;
    bool *exists = allocate(n * n, sizeof *exists);
    for (int32_t k = 0; k < a->entries; k++) exists[a->row[k] + n * a->column[k]] = true;
    cost total = {0, 0};
    for (int64_t k = 0; k < n; k++) {
        double length = 1;
        for (int64_t j = k + 1; j < n; j++) {
            if (!exists[j + n * k]) continue;
            length++;
            for (int64_t i = j + 1; i < n; i++) exists[i + n * j] |= exists[i + n * k];
        }
        total.entries += length;
        total.flops += length * length;
    }
    free(exists);
    return total;
}

static cost predicted_cost(mf_solver *solver, const matrix *a, const char *ordering) {
    set(solver, "ordering", ordering);
    analyze(solver, a);
    return (cost){get(solver, "predicted_factor_entries"), get(solver, "predicted_flops")};
}

static void check_prediction_comes_true(matrix a) {
    static const char *const orderings[] = {"auto", "minimum_degree", "metis", "parallel",
                                            "natural"};
    for (int k = 0; k < COUNT(orderings); k++) {
        note(NOTE_OPTIONS, "n = %d, ordering=%s", a.n, orderings[k]);
        mf_solver *solver = shared_solver();
        const cost predicted = predicted_cost(solver, &a, orderings[k]);
        CHECK_OK(solver, mf_factor(solver, a.value, 0));
        CHECK_EQUAL(get(solver, "delayed_pivots"), 0);
        CHECK_EQUAL(get(solver, "factor_entries"), predicted.entries);
        CHECK_EQUAL(get(solver, "flops"), predicted.flops);
        CHECK_AT_MOST(a.entries, predicted.entries);
        CHECK_AT_MOST(sizeof(double) * predicted.entries, get(solver, "predicted_bytes"));
        CHECK_AT_MOST(sizeof(double) * predicted.entries, get(solver, "host_bytes"));
    }
    free_matrix(&a);
}

static void predictions_come_true(void) {
    check_prediction_comes_true(grid_matrix(9, 8, 7, 3, MIXED_SIGNS));
    check_prediction_comes_true(grid_matrix(50, 40, 1, 1, DEFINITE));
    check_prediction_comes_true(scattered_matrix(600, 2, DEFINITE));
    check_prediction_comes_true(arrow_matrix(300, 3, DEFINITE));
}

static void exact_for_dense_matrices(void) {
    for (int32_t order = 1; order < 400; order = 3 * order + 1) {
        matrix a = dense_matrix(order, DEFINITE);
        mf_solver *solver = shared_solver();
        const cost predicted = predicted_cost(solver, &a, "auto");
        const double n = order;
        CHECK_EQUAL(get(solver, "fronts"), 1);
        CHECK_EQUAL(predicted.entries, n * (n + 1) / 2);
        CHECK_EQUAL(predicted.flops, n * (n + 1) * (2 * n + 1) / 6);
        free_matrix(&a);
    }
}

/* Relaxed supernodes add zeros to the true fill, but only so many. */
static void check_near_naive(matrix a) {
    note(NOTE_MATRIX, "n = %d", a.n);
    const cost naive = naive_cost(&a), predicted = predicted_cost(shared_solver(), &a, "natural");
    CHECK_AT_MOST(naive.entries, predicted.entries);
    CHECK_AT_MOST(naive.flops, predicted.flops);
    CHECK_AT_MOST(predicted.entries, 2 * naive.entries);
    CHECK_AT_MOST(predicted.flops, 4 * naive.flops);
    free_matrix(&a);
}

static void natural_order_has_the_naive_fill(void) {
    check_near_naive(grid_matrix(8, 7, 6, 2, DEFINITE));
    check_near_naive(grid_matrix(30, 25, 1, 1, NO_DIAGONAL));
    check_near_naive(band_matrix(700, 60, DEFINITE));
    check_near_naive(arrow_matrix(200, 1, DEFINITE));
    check_near_naive(two_front_matrix(90, 40, 70, DEFINITE));
    for (int32_t n = 300; n < 320; n++) check_near_naive(scattered_matrix(n, 2, DEFINITE));
}

static void check_ordering_gains(matrix a, double gain) {
    CHECK_BELOW(gain * predicted_cost(shared_solver(), &a, "auto").flops, naive_cost(&a).flops);
    free_matrix(&a);
}

static void ordering_reduces_the_fill(void) {
    check_ordering_gains(arrow_matrix(500, 2, DEFINITE), 50);
    check_ordering_gains(grid_matrix(12, 12, 12, 1, DEFINITE), 1.5);
}

/* Multipliers tie every fourth node of a mesh to one master node. */
static void a_rigid_link_adds_little_fill(void) {
    matrix a = grid_matrix(150, 150, 1, 1, DEFINITE);
    const double alone = predicted_cost(shared_solver(), &a, "auto").flops;
    const int32_t master = a.n++;
    for (int32_t node = 0; node < master; node += 4) {
        const int32_t multiplier = a.n++;
        add_entry(&a, multiplier, node, 1);
        add_entry(&a, multiplier, master, -1);
    }
    CHECK_BELOW(predicted_cost(shared_solver(), &a, "auto").flops, 1.5 * alone);
    free_matrix(&a);
}

/* In natural order, a full first column fills the whole triangle. */
static void exact_beyond_32_bits(void) {
    matrix a = arrow_matrix(70000, 1, DEFINITE);
    mf_solver *solver = shared_solver();
    const double n = a.n, entries = predicted_cost(solver, &a, "natural").entries;
    CHECK_EQUAL(entries, n * (n + 1) / 2);
    CHECK_AT_MOST(sizeof(double) * entries, get(solver, "predicted_bytes"));
    free_matrix(&a);
}

typedef struct {
    int32_t row, column;
    double value;
} triplet;

static int by_rows(const void *left, const void *right) {
    const triplet *a = left, *b = right;
    return a->row != b->row ? a->row - b->row : a->column - b->column;
}

static void sort_entries(matrix *a) {
    triplet *all = allocate(a->entries, sizeof *all);
    for (int32_t k = 0; k < a->entries; k++)
        all[k] = (triplet){a->row[k], a->column[k], a->value[k]};
    qsort(all, a->entries, sizeof *all, by_rows);
    for (int32_t k = 0; k < a->entries; k++)
        a->row[k] = all[k].row, a->column[k] = all[k].column, a->value[k] = all[k].value;
    free(all);
}

/* The order of the triplets changes how they are imported, and nothing after that. */
static void check_same_on_any_threads(matrix a, const char *ordering) {
    static const int threads[] = {1, 3, 16};
    uint32_t bits = 0;
    double flops = 0;
    for (int k = 0; k < 2 * COUNT(threads); k++) {
        note(NOTE_OPTIONS, "n = %d, ordering=%s, turn %d", a.n, ordering, k);
        if (k == COUNT(threads)) sort_entries(&a);
        mf_solver *solver = shared_solver();
        set_number(solver, "threads", threads[k % COUNT(threads)]);
        const cost predicted = predicted_cost(solver, &a, ordering);
        CHECK_OK(solver, mf_factor(solver, a.value, 0));
        if (k == 0) bits = fingerprint(solver, &a), flops = predicted.flops;
        CHECK_EQUAL(predicted.flops, flops);
        CHECK_EQUAL(fingerprint(solver, &a), bits);
    }
    free_matrix(&a);
}

static void same_on_any_threads(void) {
    check_same_on_any_threads(grid_matrix(110, 100, 1, 2, DEFINITE), "auto");
    check_same_on_any_threads(grid_matrix(170, 170, 1, 1, NO_DIAGONAL), "auto");
    check_same_on_any_threads(arrow_matrix(20000, 3, DEFINITE), "auto");
    check_same_on_any_threads(band_matrix(8000, 30, DEFINITE), "natural");
    check_same_on_any_threads(dense_matrix(400, DEFINITE), "auto");
    matrix parts = {0};
    while (parts.n < 30000) append_part(&parts, scattered_matrix(150, 2, DEFINITE));
    check_same_on_any_threads(parts, "natural");
}

/* Of two bad entries that different threads meet, the message names the first. */
static void first_bad_entry_on_any_threads(void) {
    matrix a = band_matrix(8000, 30, DEFINITE);
    mf_solver *solver = shared_solver();
    a.row[70000] = -1;
    a.row[30000] = 5, a.column[30000] = 7;
    for (int threads = 1; threads <= 16; threads += 5) {
        set_number(solver, "threads", threads);
        CHECK_STATUS(solver, mf_analyze_coo(solver, a.n, a.entries, a.row, a.column, NULL, 0),
                     MF_BAD_INPUT);
        CHECK(strstr(mf_message(solver), "entry 30000 (row 5, column 7) lie on opposite"));
    }
    free_matrix(&a);
}

static void every_statistic_appears(void) {
    mf_solver *solver = shared_solver();
    matrix a = grid_matrix(4, 4, 4, 1, DEFINITE);
    set(solver, "method", "cg");
    set(solver, "preconditioner", "factor");
    analyze(solver, &a);
    CHECK_OK(solver, mf_factor(solver, a.value, 0));
    check_solves(solver, &a);
    double condition;
    CHECK_OK(solver, mf_estimate_condition(solver, &condition));
    CHECK_EQUAL(get(solver, "factor_bits"), 64);
    const char *absent = " failed_unknown processes largest_share factor_bytes_sent "
                         "factor_messages solve_bytes_sent solve_messages ";
    for (int k = 0; mf_describe_statistic(k); k++) {
        const char *name = mf_describe_statistic(k)->name;
        char word[64];
        snprintf(word, sizeof word, " %s ", name);
        if (!strstr(absent, word)) CHECK_AT_MOST(0, get(solver, name));
    }
    free_matrix(&a);
}

int main(int argc, char **argv) {
    const test_case cases[] = {CASE(predictions_come_true),
                               CASE(exact_for_dense_matrices),
                               CASE(natural_order_has_the_naive_fill),
                               CASE(ordering_reduces_the_fill),
                               CASE(a_rigid_link_adds_little_fill),
                               CASE(exact_beyond_32_bits),
                               CASE(same_on_any_threads),
                               CASE(first_bad_entry_on_any_threads),
                               CASE(every_statistic_appears)};
    return run_on_device(argc, argv, cases, COUNT(cases));
}
