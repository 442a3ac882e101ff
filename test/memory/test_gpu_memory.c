/* Under gpu_memory the GPU still factors every front, within the cap, to the same factors. */
#include "test/support/either_memory.h"
#include "test/support/general.h"
#include "test/support/models.h"
#include "test/support/random.h"
#include "test/support/structures.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    double bytes, negative, delayed, flops, determinant;
} results;

static results factor_under(mf_solver *solver, const matrix *a, double cap, unsigned flags) {
    note(NOTE_OPTIONS, "gpu_memory=%.0f", cap);
    if (cap > 0) set_number(solver, "gpu_memory", cap);
    analyze(solver, a);
    for (int again = 0; again < 2; again++) {
        CHECK_OK(solver, factor_from(solver, a, flags));
        CHECK_EQUAL(strlen(mf_message(solver)), 0);
        check_solves(solver, a);
    }
    CHECK_EQUAL(get(solver, "gpu_fronts"), get(solver, "fronts"));
    CHECK_EQUAL(get(solver, "gpu_flops"), get(solver, "flops"));
    return (results){get(solver, "gpu_bytes"), get(solver, "negative"),
                     get(solver, "delayed_pivots"), get(solver, "flops"),
                     get(solver, "log_abs_determinant")};
}

/* From just too little for all, down to too little for the tree itself. */
static void check_each_cap(matrix a) {
    const results whole = factor_under(shared_solver(), &a, 0, 0);
    for (int k = 0; 0.9 * whole.bytes / pow(3, k) >= 4096; k++) {
        const double cap = floor(0.9 * whole.bytes / pow(3, k));
        const results capped = factor_under(shared_solver(), &a, cap, k % 2 ? MF_ON_GPU : 0);
        CHECK_AT_MOST(capped.bytes, cap);
        CHECK_EQUAL(capped.negative, whole.negative);
        /* A link of a chain has fewer candidates than its front had, so it may have to delay. */
        if (whole.negative == 0) CHECK_EQUAL(capped.delayed, 0);
        CHECK_NEAR(capped.flops / whole.flops, 1, whole.delayed + capped.delayed > 0 ? 0.1 : 0);
        CHECK_NEAR(capped.determinant, whole.determinant, 1e-11 * a.n);
    }
    free_matrix(&a);
}

static void a_definite_mesh(void) { check_each_cap(grid_matrix(11, 10, 9, 2, DEFINITE)); }

static void with_delayed_pivots(void) {
    matrix a = grid_matrix(8, 8, 7, 2, TINY_DIAGONAL);
    add_constraints(&a, 90);
    check_each_cap(a);
}

static void one_front_larger_than_the_cap(void) { check_each_cap(dense_matrix(400, INDEFINITE)); }

/* It keeps L D among its own later columns, here through passes and searches. */
static void a_large_root(void) {
    static const matrix_kind kinds[] = {DEFINITE, NO_DIAGONAL};
    for (int k = 0; k < COUNT(kinds); k++) {
        matrix a = dense_matrix(2100, kinds[k]);
        mf_solver *solver = shared_solver();
        set(solver, "refine", "3");
        set(solver, "pivot_threshold", "0.3");
        if (k == 0) set(solver, "gpu_memory", "90M");
        analyze(solver, &a);
        CHECK_OK(solver, mf_factor(solver, a.value, 0));
        check_solves(solver, &a);
        free_matrix(&a);
    }
}

static void many_parts(void) {
    matrix a = band_matrix(300, 70, MIXED_SIGNS);
    for (int k = 0; k < 20; k++) append_part(&a, dense_matrix(1 + 5 * k, INDEFINITE));
    check_each_cap(a);
}

/* With little fill, a cap that just holds the factors leaves no room for the vectors. */
static void no_cap_leaves_too_little_to_solve(void) {
    matrix a = band_matrix(600, 1, DEFINITE);
    for (int mixed = 0; mixed < 2; mixed++)
        for (int k = 0; k < 30; k++) {
            mf_solver *solver = shared_solver();
            set(solver, "precision", mixed ? "mixed" : "native");
            factor_under(solver, &a, floor(1e5 * pow(1.06, k)), 0);
        }
    free_matrix(&a);
}

typedef struct {
    int kept, split,
        streamed; /* the caps under which the GPU had all, some and none of the factors */
} tally;

static double fetched_share(mf_solver *solver, double before) {
    return (get(solver, "bytes_from_gpu") - before) / (8 * get(solver, "factor_entries"));
}

static void count_share(tally *t, double share) {
    ++*(share < 0.2 ? &t->kept : share < 1 ? &t->split : &t->streamed);
}

static void check_tally(tally t) {
    CHECK_BELOW(0, t.kept);
    CHECK_BELOW(0, t.split);
    CHECK_BELOW(0, t.streamed);
}

/* The caps fall from just too little for whole waves. */
static void check_what_is_kept(matrix a, int32_t nullity) {
    mf_solver *solver = shared_solver();
    const mf_status status = nullity ? MF_SINGULAR : MF_OK;
    double *x = random_vector(a.n), *b = multiply(&a, x);
    analyze(solver, &a);
    CHECK_STATUS(solver, mf_factor(solver, a.value, 0), status);
    const double whole = get(solver, "gpu_bytes"), negative = get(solver, "negative");
    tally t = {0};
    for (int k = 1; k <= 8; k++) {
        const double cap = floor(whole * pow(0.8, k));
        note(NOTE_OPTIONS, "gpu_memory=%.0f", cap);
        set_number(solver, "gpu_memory", cap);
        analyze(solver, &a);
        CHECK_STATUS(solver, mf_factor(solver, a.value, 0), status);
        const double before = get(solver, "bytes_from_gpu");
        CHECK_STATUS(solver, mf_factor(solver, a.value, 0), status);
        count_share(&t, fetched_share(solver, before));
        CHECK_AT_MOST(get(solver, "gpu_bytes"), cap);
        CHECK_EQUAL(get(solver, "gpu_flops"), get(solver, "flops"));
        CHECK_EQUAL(get(solver, "zero"), nullity);
        CHECK_EQUAL(get(solver, "negative"), negative);
        CHECK_OK(solver, mf_solve(solver, 1, b, a.n, x, a.n, 0));
        CHECK_AT_MOST(backward_error(&a, b, x), 1.1e-14);
    }
    if (!nullity) check_tally(t);
    free(x), free(b);
    free_matrix(&a);
}

static void the_gpu_keeps_what_it_has_room_for(void) {
    check_what_is_kept(grid_matrix(13, 13, 12, 2, TINY_DIAGONAL), 0);
    check_what_is_kept(neumann_matrix(16, 15, 15), 1);
}

static void an_lu_is_kept_in_part_too(void) {
    general a = empty_general(1000, 0);
    for (int32_t i = 0; i < a.n; i++)
        for (int k = 0; k < 4; k++)
            put(&a, i, (i + (int[]){1, 10, 100, 900}[k]) % a.n, random_entry());
    mf_solver *solver = shared_solver();
    CHECK_OK(solver, analyze_general(solver, &a, true));
    CHECK_OK(solver, factor_general(solver, &a));
    const double whole = get(solver, "gpu_bytes"), logarithm = get(solver, "log_abs_determinant");
    tally t = {0};
    for (int k = 1; k <= 8; k++) {
        note(NOTE_OPTIONS, "step %d", k);
        set_number(solver, "gpu_memory", floor(whole * pow(0.8, k)));
        CHECK_OK(solver, factor_general(solver, &a));
        const double before = get(solver, "bytes_from_gpu");
        CHECK_OK(solver, factor_general(solver, &a));
        count_share(&t, fetched_share(solver, before));
        CHECK_NEAR(get(solver, "log_abs_determinant"), logarithm, 1e-7);
        check_general_solves(solver, &a, 0);
        check_general_solves(solver, &a, MF_TRANSPOSE);
    }
    check_tally(t);
    free_general(&a);
}

/* The solver that shares the analysis keeps its one front. */
static void a_large_front_becomes_a_chain(void) {
    matrix a = dense_matrix(400, NO_DIAGONAL);
    mf_solver *solver = shared_solver(), *other = new_solver();
    set(solver, "gpu_memory", "2M");
    analyze(solver, &a);
    CHECK_OK(other, mf_share_analysis(other, solver));
    CHECK_OK(solver, mf_factor(solver, a.value, 0));
    CHECK_OK(other, mf_factor(other, a.value, 0));
    CHECK_BELOW(1, get(solver, "fronts"));
    CHECK_EQUAL(get(other, "fronts"), 1);
    CHECK_EQUAL(get(solver, "factor_entries"), get(other, "factor_entries"));
    CHECK_EQUAL(get(solver, "negative"), get(other, "negative"));
    check_solves(solver, &a);
    mf_destroy(other);
    free_matrix(&a);
}

static void with_fronts_on_the_host_too(void) {
    matrix a = grid_matrix(9, 8, 7, 2, TINY_DIAGONAL);
    mf_solver *solver = shared_solver();
    set(solver, "gpu_memory", "300K");
    analyze(solver, &a);
    for (int placement = 0; placement < count_placements(solver); placement++) {
        CHECK_OK(solver, factor_placed(solver, &a, placement));
        CHECK_AT_MOST(get(solver, "gpu_bytes"), 300 * 1024);
        check_solves(solver, &a);
    }
    free_matrix(&a);
}

static void the_cap_may_change_between_factorizations(void) {
    static const char *const caps[] = {"auto", "0.5M", "1G", "100K", "auto"};
    matrix a = grid_matrix(9, 8, 7, 2, MIXED_SIGNS);
    mf_solver *solver = shared_solver();
    analyze(solver, &a);
    for (int k = 0; k < COUNT(caps); k++) {
        set(solver, "gpu_memory", caps[k]);
        set(solver, "precision", k == 3 ? "mixed" : "native");
        const double before = get(solver, "bytes_from_gpu");
        CHECK_OK(solver, mf_factor(solver, a.value, 0));
        const bool fetched =
            get(solver, "bytes_from_gpu") - before > 4 * get(solver, "factor_entries");
        CHECK_EQUAL(fetched, k % 2);
        CHECK_EQUAL(get(solver, "negative"), negative_eigenvalues(a.n));
        check_solves(solver, &a);
    }
    free_matrix(&a);
}

static void a_pivot_that_is_not_positive_is_named(void) {
    matrix a = grid_matrix(8, 8, 7, 1, DEFINITE);
    for (int32_t e = 0; e < a.entries; e++)
        if (a.row[e] == 77 && a.column[e] == 77) a.value[e] *= -1;
    mf_solver *solver = shared_solver();
    set(solver, "gpu_memory", "64K");
    set(solver, "definite", "yes");
    analyze(solver, &a);
    CHECK_STATUS(solver, mf_factor(solver, a.value, 0), MF_NOT_DEFINITE);
    CHECK_EQUAL(get(solver, "failed_unknown"), 77);
    free_matrix(&a);
}

int main(int argc, char **argv) {
    const test_case cases[] = {CASE(a_definite_mesh),
                               CASE(with_delayed_pivots),
                               CASE(one_front_larger_than_the_cap),
                               CASE(a_large_root),
                               CASE(many_parts),
                               CASE(no_cap_leaves_too_little_to_solve),
                               CASE(the_gpu_keeps_what_it_has_room_for),
                               CASE(an_lu_is_kept_in_part_too),
                               CASE(a_large_front_becomes_a_chain),
                               CASE(with_fronts_on_the_host_too),
                               CASE(the_cap_may_change_between_factorizations),
                               CASE(a_pivot_that_is_not_positive_is_named)};
    return run_on_device(argc, argv, cases, COUNT(cases));
}
