/* MF_ON_GPU: arrays on the GPU give all that arrays on the host give, bit for bit and word for
 * word, wherever the fronts are. */
#include "test/support/either_memory.h"
#include "test/support/gpu_arrays.h"
#include "test/support/models.h"
#include "test/support/random.h"
#include "test/support/structures.h"

#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define UNTOUCHED (-7.25)

typedef enum { ALL_ON_GPU, SPLIT, ALL_ON_HOST, PLACES } place;

typedef struct {
    const matrix *a;
    const matrix *given; /* the entries as the library gets them, if otherwise */
    unsigned analysis_flags;
    int64_t columns, padding;
    bool aliased;
    const double *b; /* without padding */
} problem;

/* All that a caller sees of a phase. */
typedef struct {
    mf_status status;
    char message[600];
    double statistics[6];
} verdict;

typedef struct {
    verdict factored, solved;
    int64_t ld;
    double *x;
} outcome;

static verdict verdict_of(mf_solver *solver, mf_status status) {
    static const char *const names[] = {"negative",       "zero",       "log_abs_determinant",
                                        "delayed_pivots", "iterations", "backward_error"};
    verdict v = {status};
    snprintf(v.message, sizeof v.message, "%s", mf_message(solver));
    for (int k = 0; k < COUNT(names); k++) mf_get(solver, names[k], &v.statistics[k]);
    return v;
}

static void check_same_verdict(const verdict *on_gpu, const verdict *on_host) {
    CHECK_EQUAL(on_gpu->status, on_host->status);
    CHECK_CONTAINS(on_gpu->message, on_host->message);
    CHECK_CONTAINS(on_host->message, on_gpu->message);
    CHECK_SAME_BITS(on_gpu->statistics, on_host->statistics, COUNT(on_gpu->statistics));
}

/* The padding of b is NaN, which must be neither read nor reported. */
static double *padded(problem p, int64_t ld, const double *values, double filling) {
    double *block = allocate(ld * p.columns, sizeof *block);
    for (int64_t k = 0; k < ld * p.columns; k++)
        block[k] = values && k % ld < p.a->n ? values[k / ld * p.a->n + k % ld] : filling;
    return block;
}

static void factor_at(mf_solver *solver, problem p, place where, unsigned flags, verdict *seen) {
    const matrix *given = p.given ? p.given : p.a;
    set(solver, "device", where == ALL_ON_HOST ? "cpu" : "gpu");
    CHECK_OK(solver, mf_analyze_coo(solver, given->n, given->entries, given->row, given->column,
                                    NULL, p.analysis_flags));
    const double fronts = get(solver, "fronts");
    set_number(solver, "gpu_threshold",
               where == SPLIT ? get(solver, "predicted_flops") / fronts : 0);
    *seen = verdict_of(solver, factor_from(solver, given, flags));
    if (seen->status < MF_OK) return;
    CHECK_EQUAL(get(solver, "gpu_fronts") > 0, where != ALL_ON_HOST);
    CHECK_EQUAL(get(solver, "gpu_fronts") == get(solver, "fronts"), where == ALL_ON_GPU);
}

static outcome factor_and_solve(mf_solver *solver, problem p, place where, unsigned flags) {
    const int64_t n = p.a->n, ldb = n + p.padding;
    outcome seen = {.ld = p.aliased ? ldb : n + 2 * p.padding};
    double *b = padded(p, ldb, p.b, NAN);
    seen.x = p.aliased ? b : padded(p, seen.ld, NULL, UNTOUCHED);
    factor_at(solver, p, where, flags, &seen.factored);
    seen.solved = verdict_of(
        solver, solve_from(solver, (vectors){p.columns, b, ldb, seen.x, seen.ld}, flags));
    if (!p.aliased) free(b);
    return seen;
}

/* A solve that is refused writes nothing, and none writes the padding. */
static void check_x(problem p, const outcome *seen, double tolerance) {
    double *before = padded(p, seen->ld, p.aliased ? p.b : NULL, p.aliased ? NAN : UNTOUCHED);
    const int64_t written = seen->solved.status < MF_OK ? 0 : p.a->n;
    for (int64_t c = 0; c < p.columns; c++) {
        const double *x = seen->x + c * seen->ld;
        CHECK_SAME_BITS(x + written, before + c * seen->ld + written, seen->ld - written);
        if (seen->solved.status == MF_OK)
            CHECK_AT_MOST(backward_error(p.a, p.b + c * p.a->n, x), tolerance);
    }
    free(before);
}

/* Returns the verdicts alone. */
static outcome compare_at(mf_solver *solver, problem p, place where, double tolerance) {
    static const char *const names[] = {"all on the GPU", "split", "all on the host"};
    note(NOTE_PLACEMENT, "%s, %d columns, padding %d%s", names[where], (int)p.columns,
         (int)p.padding, p.aliased ? ", x is b" : "");
    outcome on_host = factor_and_solve(solver, p, where, 0);
    outcome on_gpu = factor_and_solve(solver, p, where, MF_ON_GPU);
    check_same_verdict(&on_gpu.factored, &on_host.factored);
    check_same_verdict(&on_gpu.solved, &on_host.solved);
    CHECK_SAME_BITS(on_gpu.x, on_host.x, p.columns * on_gpu.ld);
    check_x(p, &on_gpu, tolerance);
    free(on_host.x);
    free(on_gpu.x);
    on_gpu.x = NULL;
    return on_gpu;
}

typedef struct {
    mf_status factored, solved;
    const char *words; /* of the first phase that is not MF_OK, or of the solve if both are not */
} expectation;

static void compare_everywhere(mf_solver *solver, problem p, expectation expected) {
    for (place where = 0; where < PLACES; where++) {
        const outcome seen = compare_at(solver, p, where, 1.1e-14);
        CHECK_EQUAL(seen.factored.status, expected.factored);
        CHECK_EQUAL(seen.solved.status, expected.solved);
        const bool by_solve = expected.factored >= MF_OK && expected.solved != MF_OK;
        CHECK_CONTAINS(by_solve ? seen.solved.message : seen.factored.message, expected.words);
    }
}

static const expectation success = {MF_OK, MF_OK, ""};

static matrix saddle_point(void) {
    matrix a = grid_matrix(6, 5, 5, 3, DEFINITE);
    add_constraints(&a, 41);
    return a;
}

static void any_columns_in_any_layout(void) {
    static const int64_t widths[] = {1, 2, 17, 64, 65, 130};
    matrix a = saddle_point();
    double *b = random_vector((int64_t)130 * a.n);
    for (int k = 0; k < COUNT(widths); k++)
        for (int layout = 0; layout < 4; layout++) {
            const problem p = {&a, .columns = widths[k], .padding = layout % 2 ? 3 : 0,
                               .aliased = layout / 2, .b = b};
            compare_everywhere(shared_solver(), p, success);
        }
    free(b);
    free_matrix(&a);
}

/* Refinement could hide a wrong sweep. */
static void without_refinement(void) {
    static const int64_t widths[] = {1, 2, 17, 65};
    matrix a = grid_matrix(6, 5, 5, 3, MIXED_SIGNS);
    double *b = random_vector((int64_t)65 * a.n);
    mf_solver *solver = shared_solver();
    set(solver, "refine", "0");
    for (int k = 0; k < COUNT(widths); k++)
        for (place where = 0; where < PLACES; where++) {
            const problem p = {&a, .columns = widths[k], .padding = 1, .aliased = k % 2, .b = b};
            CHECK_EQUAL(compare_at(solver, p, where, 1e-13).solved.status, MF_OK);
            CHECK_EQUAL(get(solver, "negative"), negative_eigenvalues(a.n));
        }
    free(b);
    free_matrix(&a);
}

/* From factors that one refinement mends to factors that must be made again. */
static void poor_factors(void) {
    static const double pivots[] = {1e-8, 1e-14, 1e-15, 3e-16, 1e-16, 3e-17, 1e-17, 1e-20};
    int refined = 0, factored_again = 0;
    for (int k = 0; k < COUNT(pivots); k++) {
        note(NOTE_MATRIX, "a pivot of %g", pivots[k]);
        matrix a = behind_a_tiny_pivot(pivots[k]);
        append_part(&a, dense_matrix(3, DEFINITE));
        const int64_t columns = k == COUNT(pivots) - 1 ? 67 : 2;
        double *b = random_vector(columns * a.n);
        mf_solver *solver = shared_solver();
        set(solver, "ordering", "natural");
        set(solver, "pivot_threshold", "0");
        for (int run = 0; run < 2 * PLACES; run++) {
            const problem p = {&a, .columns = columns, .padding = 2, .aliased = run % 2, .b = b};
            const verdict solved = compare_at(solver, p, run / 2, 1.1e-14).solved;
            CHECK_EQUAL(solved.status, MF_OK);
            if (run / 2 != ALL_ON_GPU) continue;
            const bool again = strstr(solved.message, "factored again");
            factored_again += again;
            refined += !again && get(solver, "iterations") > 0;
        }
        free(b);
        free_matrix(&a);
    }
    CHECK_BELOW(0, refined);
    CHECK_BELOW(0, factored_again);
}

static void tolerance_out_of_reach(void) {
    matrix a = saddle_point();
    double *b = random_vector((int64_t)3 * a.n);
    for (int aliased = 0; aliased < 2; aliased++) {
        mf_solver *solver = shared_solver();
        set(solver, "tolerance", "0");
        compare_everywhere(solver, (problem){&a, .columns = 3, .aliased = aliased, .b = b},
                           (expectation){MF_OK, MF_INACCURATE, "above the tolerance"});
    }
    free(b);
    free_matrix(&a);
}

static void singular_systems(void) {
    enum { COLUMNS = 66 };
    matrix a = truss_matrix(5, UNSUPPORTED);
    double *b = random_vector((int64_t)COLUMNS * a.n);
    for (double *column = b; column < b + (int64_t)(COLUMNS - 1) * a.n; column += a.n) {
        double *in_range = multiply(&a, column);
        memcpy(column, in_range, a.n * sizeof *b);
        free(in_range);
    }
    for (int aliased = 0; aliased < 2; aliased++) {
        problem p = {&a, .columns = COLUMNS - 1, .padding = 1, .aliased = aliased, .b = b};
        compare_everywhere(shared_solver(), p, (expectation){MF_SINGULAR, MF_OK, "dimension 6"});
        p.columns = COLUMNS;
        compare_everywhere(shared_solver(), p,
                           (expectation){MF_SINGULAR, MF_INACCURATE, "column 65 "});
    }
    free(b);
    free_matrix(&a);
}

static void numbers_that_are_not_finite(void) {
    enum { COLUMNS = 70 };
    const double spoilers[] = {NAN, INFINITY, -INFINITY};
    matrix a = saddle_point();
    double *b = random_vector((int64_t)COLUMNS * a.n);
    for (int k = 0; k < COUNT(spoilers); k++) {
        const problem p = {&a, .columns = COLUMNS, .padding = 3, .aliased = k == 1, .b = b};
        const int32_t entry = k * (a.entries - 1) / 2, row = k * (a.n - 1) / 2;
        char words[60];
        const double value = a.value[entry];
        a.value[entry] = spoilers[k];
        snprintf(words, sizeof words, "entry %d (row %d, column %d)", entry, a.row[entry],
                 a.column[entry]);
        compare_everywhere(shared_solver(), p, (expectation){MF_BAD_INPUT, MF_BAD_CALL, words});
        a.value[entry] = value;

        /* It is the first that is named: this one, and not those of the rounds before. */
        const int column = COLUMNS - 1 - 3 * k;
        b[(int64_t)column * a.n + row] = spoilers[k];
        snprintf(words, sizeof words, "row %d, column %d", row, column);
        compare_everywhere(shared_solver(), p, (expectation){MF_OK, MF_BAD_INPUT, words});
    }
    free(b);
    free_matrix(&a);
}

/* Each entry as this many equal terms, and for MF_FULL on both sides of the diagonal. */
static matrix spelled_out(const matrix *a, int terms, unsigned flags) {
    matrix given = {.n = a->n};
    for (int term = 0; term < terms; term++)
        for (int32_t k = 0; k < a->entries; k++) {
            add_entry(&given, a->row[k], a->column[k], a->value[k] / terms);
            if (!(flags & MF_FULL) || a->row[k] == a->column[k]) continue;
            add_entry(&given, a->row[k], a->column[k], a->value[k] / terms);
            given.row[given.entries - 1] = a->column[k];
            given.column[given.entries - 1] = a->row[k];
        }
    return given;
}

static void both_triangles_and_duplicates(void) {
    matrix a = saddle_point();
    double *b = random_vector(a.n);
    for (int form = 1; form < 4; form++) {
        const unsigned flags = form % 2 ? MF_FULL : 0;
        const int terms = 1 + form / 2;
        note(NOTE_MATRIX, "%d terms an entry, flags %u", terms, flags);
        matrix given = spelled_out(&a, terms, flags);
        if (!given.value) abort();
        const problem p = {&a, &given, flags, .columns = 1, .b = b};
        compare_everywhere(shared_solver(), p, success);
        if (flags) {
            given.value[0] *= 1 + 4 * DBL_EPSILON;
            compare_everywhere(shared_solver(), p, success);
            given.value[0] *= 1.001;
            compare_everywhere(shared_solver(), p,
                               (expectation){MF_BAD_INPUT, MF_BAD_CALL, "not symmetric"});
        } else {
            given.value[0] = given.value[a.entries] = DBL_MAX;
            compare_everywhere(shared_solver(), p, (expectation){MF_BAD_INPUT, MF_BAD_CALL, "row"});
        }
        free_matrix(&given);
    }
    free(b);
    free_matrix(&a);
}

static void check_not_adopted(mf_solver *solver, mf_status status, const char *words) {
    CHECK_STATUS(solver, status, MF_BAD_CALL);
    CHECK_CONTAINS(mf_message(solver), words);
}

static void host_pointers_change_nothing(void) {
    matrix a = saddle_point();
    const int32_t n = a.n;
    double *b = random_vector(n), *first = allocate(n, sizeof *b), *x = allocate(n, sizeof *b);
    double *there = copy_to_gpu(b, n);
    mf_solver *solver = shared_solver();
    for (place where = 0; where < PLACES; where++) {
        verdict factored;
        factor_at(solver, (problem){&a}, where, 0, &factored);
        const verdict before = verdict_of(solver, mf_solve(solver, 1, b, n, first, n, 0));
        memcpy(x, b, n * sizeof *x);
        check_not_adopted(solver, mf_factor(solver, a.value, MF_ON_GPU), "but values is not");
        check_not_adopted(solver, mf_solve(solver, 1, b, n, there, n, MF_ON_GPU), "but b is not");
        check_not_adopted(solver, mf_solve(solver, 1, there, n, x, n, MF_ON_GPU), "but x is not");
        check_not_adopted(solver, mf_solve(solver, 1, x, n, x, n, MF_ON_GPU), "but b is not");
        CHECK_SAME_BITS(x, b, n);
        copy_from_gpu(x, there, n);
        CHECK_SAME_BITS(x, b, n);
        const verdict after = verdict_of(solver, MF_OK);
        CHECK_SAME_BITS(after.statistics, before.statistics, COUNT(after.statistics));
        CHECK_OK(solver, mf_solve(solver, 1, b, n, x, n, 0));
        CHECK_SAME_BITS(x, first, n);
    }
    free_on_gpu(there);
    free(b);
    free(first);
    free(x);
    free_matrix(&a);
}

/* The flag belongs to one call. Under device=cpu it is the solve that opens the GPU here. */
static void memories_may_alternate(void) {
    matrix a = saddle_point();
    double *b = random_vector(a.n), *x = allocate(a.n, sizeof *x);
    for (place where = 0; where < PLACES; where++) {
        mf_solver *solver = new_solver();
        verdict factored;
        factor_at(solver, (problem){&a}, where, 0, &factored);
        for (int round = 0; round < 4; round++) {
            note(NOTE_PLACEMENT, "place %d, round %d", where, round);
            const unsigned flags = round % 2 ? 0 : MF_ON_GPU;
            CHECK_OK(solver, solve_from(solver, (vectors){1, b, a.n, x, a.n}, flags));
            CHECK_AT_MOST(backward_error(&a, b, x), 1.1e-14);
            for (int32_t k = 0; k < a.entries; k++) a.value[k] *= random_between(0.95, 1.05);
            CHECK_OK(solver, factor_from(solver, &a, flags));
        }
        mf_destroy(solver);
    }
    free(b);
    free(x);
    free_matrix(&a);
}

enum { GET_SCHUR, CONDENSE, EXPAND, SOLVE_PART, INVERSE_DIAGONAL, OTHER_CALLS };
enum { OTHER_COLUMNS = 70 };

/* make_other_call reads `in`, whose first rows serve as y too. Both arrays have the same ld. */
static mf_status make_other_call(mf_solver *solver, int call, const double *in, double *out,
                                 int64_t ld, unsigned flags) {
    switch (call) {
    case GET_SCHUR:
        return mf_get_schur(solver, out, ld, flags);
    case CONDENSE:
        return mf_condense(solver, OTHER_COLUMNS, in, ld, out, ld, flags);
    case EXPAND:
        return mf_expand(solver, OTHER_COLUMNS, in, ld, in, ld, out, ld, flags);
    case SOLVE_PART:
        return mf_solve_part(solver, MF_FORWARD, OTHER_COLUMNS, in, ld, out, ld, flags);
    default:
        return mf_inverse_diagonal(solver, out, flags);
    }
}

static void schur_calls_parts_and_inverse(void) {
    matrix a = grid_matrix(5, 4, 3, 2, MIXED_SIGNS);
    const int64_t ld = a.n + 3, count = ld * OTHER_COLUMNS;
    double *in = random_vector(count), *in_there = copy_to_gpu(in, count);
    for (int k = 0; k < 2 * OTHER_CALLS; k++) {
        const int call = k % OTHER_CALLS;
        note(NOTE_OPTIONS, "call %d", k);
        mf_solver *solver = new_solver();
        set(solver, "device", k < OTHER_CALLS ? "gpu" : "cpu");
        CHECK_OK(solver, mf_set_schur(solver, call < SOLVE_PART ? 3 : 0, (int64_t[]){9, 2, 40}, 0));
        analyze(solver, &a);
        CHECK_OK(solver, mf_factor(solver, a.value, 0));
        double *out = random_vector(count), *out_there = copy_to_gpu(out, count);
        double *fetched = allocate(count, sizeof *fetched);
        CHECK_STATUS(solver, make_other_call(solver, call, in_there, out, ld, MF_ON_GPU),
                     MF_BAD_CALL);
        CHECK_CONTAINS(mf_message(solver), "not in the memory of GPU");
        CHECK_OK(solver, make_other_call(solver, call, in, out, ld, 0));
        CHECK_OK(solver, make_other_call(solver, call, in_there, out_there, ld, MF_ON_GPU));
        copy_from_gpu(fetched, out_there, count);
        CHECK_SAME_BITS(fetched, out, count);
        mf_destroy(solver);
        free(out), free(fetched), free_on_gpu(out_there);
    }
    free(in), free_on_gpu(in_there), free_matrix(&a);
}

int main(int argc, char **argv) {
    const test_case cases[] = {CASE(any_columns_in_any_layout),
                               CASE(without_refinement),
                               CASE(poor_factors),
                               CASE(tolerance_out_of_reach),
                               CASE(singular_systems),
                               CASE(numbers_that_are_not_finite),
                               CASE(both_triangles_and_duplicates),
                               CASE(host_pointers_change_nothing),
                               CASE(memories_may_alternate),
                               CASE(schur_calls_parts_and_inverse)};
    return run_on_device(argc, argv, cases, COUNT(cases));
}
