/* The units of a matrix with a weak diagonal follow those of the last values. Whatever those were,
 * the status, the inertia and x are as good as a new solver's. */
#include "test/accuracy/systems.h"
#include "test/support/fingerprint.h"

#include <math.h>
#include <stdlib.h>

enum { STEPS = 12 };

/* Followed units may delay about as many flops again as there are, before they are dropped. */
#define FLOPS_GROWTH 3.0

static mf_solver *factored(const matrix *a) {
    mf_solver *solver = new_solver();
    analyze(solver, a);
    CHECK(mf_factor(solver, a->value, 0) >= MF_OK);
    return solver;
}

static void check_like_new(mf_solver *solver, const matrix *a) {
    mf_solver *fresh = factored(a);
    CHECK_STATUS(solver, mf_factor(solver, a->value, 0), get(fresh, "zero") ? MF_SINGULAR : MF_OK);
    CHECK_EQUAL(get(solver, "negative"), get(fresh, "negative"));
    CHECK_EQUAL(get(solver, "zero"), get(fresh, "zero"));
    CHECK_AT_MOST(get(solver, "flops"), FLOPS_GROWTH * get(fresh, "flops"));
    if (get(fresh, "zero") == 0) {
        check_solves(solver, a);
        const uint32_t bits = fingerprint(solver, a);
        CHECK_OK(solver, mf_factor(solver, a->value, 0));
        CHECK_EQUAL(fingerprint(solver, a), bits);
    }
    mf_destroy(fresh);
}

static void follow_units(model m, double decades) {
    mf_solver *solver = factored(&m.a);
    for (int step = 0; step < STEPS; step++) {
        note(NOTE_MATRIX, "%s, units within %g decades, step %d", m.name, decades, step);
        double *unit = random_units(&m, decades);
        matrix scaled = in_units(&m.a, unit);
        check_like_new(solver, &scaled);
        free_matrix(&scaled), free(unit);
    }
    mf_destroy(solver);
    free_model(&m);
}

static void the_units_of_the_fields_change(void) {
    for (int decades = 1; decades <= 12; decades += 11) {
        follow_units(stokes_flow(12), decades);
        follow_units(mixed_elements(12), decades);
        follow_units(regularized_kkt(12), decades);
        follow_units(poroelasticity(12), decades);
        follow_units(enclosed_flow(10), decades);
    }
}

static void barrier_terms_drift(void) {
    model m = stokes_flow(12);
    mf_solver *solver = factored(&m.a);
    for (int step = 0; step < STEPS; step++) {
        note(NOTE_MATRIX, "step %d", step);
        for (int32_t k = 0; k < m.a.entries; k++)
            if (m.a.row[k] == m.a.column[k] && m.a.row[k] % 3 == 0) m.a.value[k] *= 7;
        check_like_new(solver, &m.a);
    }
    mf_destroy(solver);
    free_model(&m);
}

/* The last two unknowns are constraints on the first two, and differ by `gap`. */
static matrix twin_constraints(double gap) {
    matrix a = {.n = 4};
    add_entry(&a, 0, 0, 1), add_entry(&a, 1, 1, 2);
    add_entry(&a, 2, 0, 0.1), add_entry(&a, 2, 1, 0.3);
    add_entry(&a, 3, 0, 0.7), add_entry(&a, 3, 1, 2.1 + gap);
    return a;
}

static void the_matrix_turns_singular_and_back(void) {
    static const double gaps[] = {1, 0.5, 0, 0, 0.5, 1e-5, 0, 1};
    matrix first = twin_constraints(1);
    mf_solver *solver = factored(&first);
    for (int k = 0; k < COUNT(gaps); k++) {
        matrix a = twin_constraints(gaps[k]);
        check_like_new(solver, &a);
        CHECK_EQUAL(get(solver, "zero"), gaps[k] == 0);
        free_matrix(&a);
    }
    mf_destroy(solver);
    free_matrix(&first);
}

int main(int argc, char **argv) {
    const test_case cases[] = {CASE(the_units_of_the_fields_change), CASE(barrier_terms_drift),
                               CASE(the_matrix_turns_singular_and_back)};
    return run_on_device(argc, argv, cases, COUNT(cases));
}
