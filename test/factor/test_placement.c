/* Under device=auto the GPU is taken where it pays, and not opened where no card could. */
#include "test/simulator/simulator.h"
#include "test/support/any_type.h"
#include "test/support/either_memory.h"
#include "test/support/models.h"

#include <string.h>

/* One core takes under a millisecond for this, */
static matrix small_matrix(void) { return grid_matrix(6, 6, 6, 3, DEFINITE); }
/* about a tenth of a second for this, which is less than a GPU takes to start, */
static matrix middling_matrix(void) { return grid_matrix(16, 15, 15, 3, DEFINITE); }
/* and many seconds for this, which fills in completely. It is only ever analyzed. */
static matrix large_matrix(void) { return arrow_matrix(10000, 1, DEFINITE); }

static mf_solver *automatic_solver(simulation card) {
    simulate(card);
    mf_solver *solver = new_solver();
    set(solver, "device", "auto");
    set(solver, "gpu_threshold", "auto");
    set(solver, "threads", "1");
    return solver;
}

typedef enum { NEVER_OPENED, OPENED_IN_VAIN, TAKEN } use;

/* Frees the matrix. */
static use use_of(simulation card, matrix a, unsigned flags) {
    mf_solver *solver = automatic_solver(card);
    analyze(solver, &a);
    CHECK_OK(solver, factor_from(solver, &a, flags));
    CHECK_EQUAL(strlen(mf_message(solver)), 0);
    check_solves(solver, &a);
    const bool taken = get(solver, "gpu_fronts") > 0;
    if (taken) CHECK_EQUAL(get(solver, "gpu_fronts"), get(solver, "fronts"));
    if (!taken) CHECK_EQUAL(get(solver, "bytes_to_gpu"), 0);
    CHECK_AT_MOST(simulated_so_far().opened, 1);
    mf_destroy(solver);
    free_matrix(&a);
    return taken ? TAKEN : simulated_so_far().opened ? OPENED_IN_VAIN : NEVER_OPENED;
}

static void small_problem_stays_on_the_host(void) {
    CHECK_EQUAL(use_of((simulation){0}, small_matrix(), 0), NEVER_OPENED);
    CHECK_EQUAL(use_of((simulation){.running = true}, small_matrix(), 0), NEVER_OPENED);
    CHECK_EQUAL(use_of((simulation){0}, small_matrix(), MF_ON_GPU), OPENED_IN_VAIN);
}

static void running_gpu_is_taken_sooner(void) {
    CHECK_EQUAL(use_of((simulation){0}, middling_matrix(), 0), NEVER_OPENED);
    CHECK_EQUAL(use_of((simulation){.running = true}, middling_matrix(), 0), TAKEN);
    CHECK_EQUAL(use_of((simulation){0}, middling_matrix(), MF_ON_GPU), TAKEN);
}

/* Only an open card tells its rates. */
static void slow_card_is_left_idle(void) {
    CHECK_EQUAL(use_of((simulation){.flops = 1e9}, middling_matrix(), 0), NEVER_OPENED);
    CHECK_EQUAL(use_of((simulation){.running = true, .flops = 1e9}, middling_matrix(), 0),
                OPENED_IN_VAIN);
    CHECK_EQUAL(use_of((simulation){.running = true, .bytes = 1e8}, middling_matrix(), 0),
                OPENED_IN_VAIN);
}

/* Returns whether the card got the fronts of a matrix of this type. */
static bool takes(simulation card, unsigned type, const char *precision) {
    typed_matrix a = with_turned_unknowns(middling_matrix(), type);
    mf_solver *solver = automatic_solver(card);
    set(solver, "precision", precision);
    CHECK_OK(solver, analyze_and_factor(solver, &a, 0));
    const bool taken = get(solver, "gpu_fronts") > 0;
    mf_destroy(solver);
    free_typed(&a);
    return taken;
}

/* A card for graphics is many times faster in floats than in doubles. */
static void floats_are_priced_at_their_own_rate(void) {
    const simulation for_floats = {.running = true, .flops = 1e9, .float_flops = 30e12};
    CHECK_EQUAL(takes(for_floats, 0, "native"), false);
    CHECK_EQUAL(takes(for_floats, 0, "mixed"), true);
    CHECK_EQUAL(takes(for_floats, MF_SINGLE, "native"), true);
    const simulation for_doubles = {.running = true, .flops = 30e12, .float_flops = 1e9};
    CHECK_EQUAL(takes(for_doubles, 0, "mixed"), false);
    CHECK_EQUAL(takes(for_doubles, MF_SINGLE, "native"), false);
}

/* It returns the GPU's share of the flops. */
static double share_of(simulation card, const char *device) {
    matrix a = grid_matrix(20, 20, 20, 3, DEFINITE);
    mf_solver *solver = automatic_solver(card);
    set(solver, "device", device);
    analyze(solver, &a);
    CHECK_OK(solver, mf_factor(solver, a.value, 0));
    check_solves(solver, &a);
    const double share = get(solver, "gpu_flops") / get(solver, "flops");
    mf_destroy(solver);
    free_matrix(&a);
    return share;
}

static void the_host_works_beside_weak_doubles(void) {
    const double share =
        share_of((simulation){.running = true, .flops = 3e10, .float_flops = 2e12}, "auto");
    CHECK_BELOW(0.2, share);
    CHECK_BELOW(share, 0.95);
    CHECK_EQUAL(simulated_so_far().emulated_products, 0);
    CHECK_EQUAL(share_of((simulation){.running = true}, "auto"), 1);
}

static void slow_products_of_weak_doubles_are_emulated(void) {
    CHECK_BELOW(0, share_of((simulation){.flops = 1e8, .float_flops = 2e12}, "gpu"));
    CHECK_BELOW(0, simulated_so_far().emulated_products);
}

/* The analysis sends the pattern ahead to a GPU that it expects to be taken. */
static use use_for_large_matrix(simulation card, const char *threads) {
    matrix a = large_matrix();
    mf_solver *solver = automatic_solver(card);
    set(solver, "ordering", "natural");
    set(solver, "threads", threads);
    CHECK_OK(solver, mf_analyze_coo(solver, a.n, a.entries, a.row, a.column, NULL, 0));
    const bool sent = get(solver, "bytes_to_gpu") > 0;
    mf_destroy(solver);
    free_matrix(&a);
    return sent ? TAKEN : simulated_so_far().opened ? OPENED_IN_VAIN : NEVER_OPENED;
}

static void large_problem_starts_the_gpu(void) {
    CHECK_EQUAL(use_for_large_matrix((simulation){0}, "1"), TAKEN);
    CHECK_EQUAL(use_for_large_matrix((simulation){.flops = 1e9}, "1"), OPENED_IN_VAIN);
    CHECK_EQUAL(use_for_large_matrix((simulation){0}, "128"), NEVER_OPENED);
}

static void the_users_word_overrules_the_model(void) {
    matrix a = small_matrix();
    mf_solver *solver = automatic_solver((simulation){.flops = 1e6});
    analyze(solver, &a);
    set(solver, "gpu_threshold", "1e30");
    CHECK_OK(solver, mf_factor(solver, a.value, 0));
    CHECK_EQUAL(simulated_so_far().opened, 0);
    CHECK_OK(solver, factor_placed(solver, &a, 0));
    set(solver, "gpu_threshold", "auto");
    set(solver, "device", "gpu");
    CHECK_OK(solver, mf_factor(solver, a.value, 0));
    CHECK_EQUAL(get(solver, "gpu_fronts"), get(solver, "fronts"));
    mf_destroy(solver);
    free_matrix(&a);
}

int main(int argc, char **argv) {
    const test_case cases[] = {CASE(small_problem_stays_on_the_host),
                               CASE(running_gpu_is_taken_sooner),
                               CASE(slow_card_is_left_idle),
                               CASE(floats_are_priced_at_their_own_rate),
                               CASE(the_host_works_beside_weak_doubles),
                               CASE(slow_products_of_weak_doubles_are_emulated),
                               CASE(large_problem_starts_the_gpu),
                               CASE(the_users_word_overrules_the_model)};
    return run_on_device(argc, argv, cases, COUNT(cases));
}
