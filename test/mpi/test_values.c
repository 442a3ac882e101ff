/* The values are summed and scaled where their rows are at home, and the first process sees them
 * only when it must. Neither may show in an answer. */
#include "test/mpi/spread.h"
#include "test/support/models.h"
#include "test/support/random.h"
#include "test/support/reference.h"
#include "test/support/structures.h"

#include <math.h>

static void check_factors(mf_solver *solver, const matrix *a, const reference *truth) {
    CHECK_OK(solver, factor_slices(solver, a));
    CHECK_EQUAL(get(solver, "negative"), truth->negative);
    CHECK_NEAR(get(solver, "log_abs_determinant"), truth->log_abs_determinant, 1e-6);
    check_solves_slices(solver, a);
}

static void append_triplet(matrix *list, int32_t i, int32_t j, double value) {
    add_entry(list, i, j, value);
    list->row[list->entries - 1] = i, list->column[list->entries - 1] = j;
}

/* Both triangles. Each entry is a sum of two, which lie far apart in the list. */
static matrix in_scattered_terms(const matrix *a) {
    matrix list = {.n = a->n};
    for (int term = 0; term < 4; term++)
        for (int32_t k = 0; k < a->entries; k++) {
            const double value = a->value[k] * (term < 2 ? 2 : -1);
            if (term % 2 == 0)
                append_triplet(&list, a->row[k], a->column[k], value);
            else if (a->row[k] != a->column[k])
                append_triplet(&list, a->column[k], a->row[k], value);
        }
    return list;
}

static void terms_are_summed_across_processes(void) {
    matrix a = grid_matrix(6, 5, 4, 3, MIXED_SIGNS), list = in_scattered_terms(&a);
    reference truth = dense_reference(&a);
    const slice own = own_slice(list.entries);
    mf_solver *solver = new_mpi_solver(), *plain = NULL;
    CHECK_OK(solver, mf_set_own_rows(solver, own_slice(a.n).count));
    CHECK_OK(solver, mf_analyze_coo(solver, a.n, own.count, list.row + own.first,
                                    list.column + own.first, NULL, MF_FULL));
    CHECK_OK(solver, factor_slices(solver, &list));
    CHECK_NEAR(get(solver, "log_abs_determinant"), truth.log_abs_determinant, 1e-9);
    check_solves_slices(solver, &a);

    list.value[list.entries - 1] += 1e-3;
    CHECK_STATUS(solver, factor_slices(solver, &list), MF_BAD_INPUT);
    check_unanimous(solver, MF_BAD_INPUT);
    CHECK_EQUAL(mf_create(&plain), MF_OK);
    CHECK_OK(plain, mf_analyze_coo(plain, a.n, list.entries, list.row, list.column, NULL, MF_FULL));
    CHECK_STATUS(plain, mf_factor(plain, list.value, 0), MF_BAD_INPUT);
    CHECK_CONTAINS(mf_message(solver), mf_message(plain));
    mf_destroy(plain), mf_destroy(solver);
    free_reference(&truth);
    free_matrix(&list), free_matrix(&a);
}

static int count_matchings(const mf_solver *solver) {
    int count = count_spans(solver, "match");
    MPI_Bcast(&count, 1, MPI_INT, 0, MPI_COMM_WORLD);
    return count;
}

/* The analysis has no values, so the first factorization may order anew. */
static void a_matching_is_kept_while_it_fits(void) {
    static const struct { double noise, decades; } steps[] = {{0, 0}, {1e-3, 0}, {0, 9}, {1e-3, 9}};
    mf_solver *solver = new_mpi_solver();
    set(solver, "timeline", "yes");
    for (int k = 0; k < COUNT(steps); k++) {
        note(NOTE_MATRIX, "step %d", k);
        seed_random(1);
        matrix a = grid_matrix(7, 6, 5, 2, DEFINITE);
        add_constraints(&a, 150);
        for (int32_t e = 0; e < a.entries; e++)
            a.value[e] *= 1 + steps[k].noise * random_between(-1, 1);
        reference truth = dense_reference(&a);
        rescale(&a, &truth, steps[k].decades);
        const slice own = own_slice(a.entries);
        CHECK_OK(solver, mf_set_own_rows(solver, own_slice(a.n).count));
        if (k == 0)
            CHECK_OK(solver, mf_analyze_coo(solver, a.n, own.count, a.row + own.first,
                                            a.column + own.first, a.value + own.first, 0));
        check_factors(solver, &a, &truth);
        CHECK_EQUAL(count_matchings(solver), 1);
        free_reference(&truth);
        free_matrix(&a);
    }
    mf_destroy(solver);
}

static void shift_diagonal(matrix *a, double shift) {
    for (int32_t k = 0; k < a->entries; k++)
        if (a->row[k] == a->column[k]) a->value[k] += shift;
}

/* The search for the rank and the estimate both work on the first process's copy of the values. */
static void decisions_use_the_present_values(void) {
    static const double shifts[] = {0, 1000, 0, 0.01};
    mf_solver *solver = new_mpi_solver(), *plain = NULL;
    CHECK_EQUAL(mf_create(&plain), MF_OK);
    set(plain, "device", "cpu");
    for (int k = 0; k < COUNT(shifts); k++) {
        note(NOTE_MATRIX, "step %d", k);
        matrix a = neumann_matrix(8, 7, 6);
        shift_diagonal(&a, shifts[k]);
        if (k == 0) CHECK_OK(solver, analyze_slices(solver, &a));
        CHECK_STATUS(solver, factor_slices(solver, &a), shifts[k] > 0 ? MF_OK : MF_SINGULAR);
        CHECK_EQUAL(get(solver, "zero"), shifts[k] == 0);
        check_solves_slices(solver, &a);
        if (shifts[k] > 0) {
            double across = NAN, alone = NAN;
            analyze(plain, &a);
            CHECK_OK(plain, mf_factor(plain, a.value, 0));
            CHECK_OK(plain, mf_estimate_condition(plain, &alone));
            CHECK_OK(solver, mf_estimate_condition(solver, &across));
            CHECK_NEAR(across, alone, 1e-6 * alone);
        }
        free_matrix(&a);
    }
    mf_destroy(plain), mf_destroy(solver);
}

/* Under the strictest threshold, shared fronts get delayed pivots from children of both kinds. */
static void delays_arrive_from_all_children(void) {
    matrix a = grid_matrix(7, 7, 7, 4, TINY_DIAGONAL);
    reference truth = dense_reference(&a);
    mf_solver *solver = new_mpi_solver();
    set(solver, "pivot_threshold", "0.5");
    CHECK_OK(solver, analyze_slices(solver, &a));
    check_factors(solver, &a, &truth);
    CHECK_BELOW(100, get(solver, "delayed_pivots"));
    mf_destroy(solver);
    free_reference(&truth);
    free_matrix(&a);
}

int main(int argc, char **argv) {
    const test_case cases[] = {
        CASE(terms_are_summed_across_processes), CASE(a_matching_is_kept_while_it_fits),
        CASE(decisions_use_the_present_values), CASE(delays_arrive_from_all_children)};
    return run_mpi_cases(argc, argv, cases, COUNT(cases));
}
