/* Each call to the simulated GPU fails in turn, in every phase. The library says so or gets by,
 * leaks nothing, and works again afterwards. */
#include "test/faults/stories.h"
#include "test/simulator/simulator.h"
#include "test/support/either_memory.h"
#include "test/support/gpu_arrays.h"
#include "test/support/models.h"
#include "test/support/random.h"
#include "test/support/structures.h"

#include <stdlib.h>
#include <string.h>

typedef struct scenario scenario;

struct scenario {
    const matrix *a;
    /* Checks its result, if it has one. */
    mf_status (*phase)(mf_solver *solver, const scenario *s);
    int factorizations_before;
    unsigned flags;
    const char *device;
    double gpu_threshold;
    bool poor_factors, aliased;
    int32_t zero; /* eigenvalues */
    const char *option, *value;
    double flops; /* a second, of the GPU during the phase */
};

static bool has_fronts(const scenario *s) { return !s->option || strcmp(s->option, "method") != 0; }

static mf_status factor(mf_solver *solver, const scenario *s) {
    const mf_status status = factor_from(solver, s->a, s->flags);
    if (status < MF_OK) return status;
    CHECK_STATUS(solver, status, s->zero ? MF_SINGULAR : MF_OK);
    if (has_fronts(s)) CHECK_EQUAL(get(solver, "zero"), s->zero);
    return MF_OK;
}

static mf_status analyze_again(mf_solver *solver, const scenario *s) {
    analyze(solver, s->a);
    CHECK_EQUAL(strlen(mf_message(solver)), 0);
    return MF_OK;
}

static mf_status solve(mf_solver *solver, const scenario *s) {
    const int32_t n = s->a->n;
    seed_random(5);
    double *x = random_vector(n), *b = multiply(s->a, x);
    memcpy(x, b, n * sizeof *x);
    const mf_status status =
        solve_from(solver, (vectors){1, s->aliased ? x : b, n, x, n}, s->flags);
    if (status == MF_OK) CHECK_AT_MOST(backward_error(s->a, b, x), 1.1e-14);
    free(b);
    free(x);
    return status;
}

/* A direct solve then has to factor them. */
static mf_status solve_with_other_values(mf_solver *solver, const scenario *s) {
    matrix other = *s->a;
    other.value = allocate(other.entries, sizeof *other.value);
    for (int32_t e = 0; e < other.entries; e++) other.value[e] = -s->a->value[e];
    mf_status status = mf_update_values(solver, other.value, 0);
    if (status == MF_OK) status = solve(solver, &(scenario){&other, .flags = s->flags});
    free(other.value);
    if (status == MF_OK) return mf_update_values(solver, s->a->value, 0);
    return status;
}

static mf_status estimate_condition(mf_solver *solver, const scenario *s) {
    static double first;
    double condition = 0;
    const mf_status status = mf_estimate_condition(solver, &condition);
    (void)s;
    if (first == 0) first = condition;
    if (status == MF_OK) CHECK_NEAR(condition, first, 1e-6 * first);
    return status;
}

static mf_status find_null_space(mf_solver *solver, const scenario *s) {
    const int32_t n = s->a->n;
    double *basis = allocate((int64_t)s->zero * n, sizeof *basis),
           *zero = allocate(n, sizeof *zero);
    const mf_status status = mf_null_space(solver, basis, n, 0);
    for (int64_t c = 0; c < s->zero && status == MF_OK; c++)
        CHECK_AT_MOST(backward_error(s->a, zero, basis + c * n), 1e-12);
    free(basis);
    free(zero);
    return status;
}

/* The trace of A A⁻¹ is n. */
static mf_status invert(mf_solver *solver, const scenario *s) {
    const matrix *a = s->a;
    double *z = allocate(a->entries, sizeof *z), trace = 0;
    double *given = s->flags & MF_ON_GPU ? copy_to_gpu(z, a->entries) : z;
    const mf_status status = mf_inverse_entries(solver, a->entries, NULL, NULL, given, s->flags);
    if (given != z) copy_from_gpu(z, given, a->entries), free_on_gpu(given);
    for (int32_t e = 0; e < a->entries; e++)
        trace += (a->row[e] == a->column[e] ? 1 : 2) * a->value[e] * z[e];
    if (status == MF_OK) CHECK_NEAR(trace, a->n, 1e-9);
    free(z);
    return status;
}

static mf_solver *prepared(const scenario *s, uint64_t seed) {
    simulate((simulation){.seed = seed});
    mf_solver *solver = new_solver();
    if (s->device) set(solver, "device", s->device);
    set_number(solver, "gpu_threshold", s->gpu_threshold);
    if (s->option) set(solver, s->option, s->value);
    set(solver, "timeline", seed % 2 ? "yes" : "no");
    if (s->poor_factors) {
        set(solver, "ordering", "natural");
        set(solver, "pivot_threshold", "0");
    }
    if (s->phase != analyze_again || s->factorizations_before > 0) analyze(solver, s->a);
    for (int k = 0; k < s->factorizations_before; k++) CHECK_OK(solver, factor(solver, s));
    return solver;
}

static void check_is_clear(const mf_solver *solver, mf_status status) {
    if (status == MF_NO_MEMORY)
        CHECK_CONTAINS(mf_message(solver), "memory");
    else if (status != MF_OK && CHECK_STATUS(solver, status, MF_GPU_FAILED))
        CHECK_CONTAINS(mf_message(solver), "GPU");
}

/* Factors that the solver still admits to must be sound. */
static void check_recovers(mf_solver *solver, const scenario *s) {
    simulate((simulation){0});
    if (s->phase == solve_with_other_values) mf_update_values(solver, s->a->value, 0);
    if (mf_solve(solver, 0, NULL, s->a->n, NULL, s->a->n, 0) == MF_OK)
        CHECK_OK(solver, solve(solver, s));
    CHECK_OK(solver, factor(solver, s));
    CHECK_EQUAL(get(solver, has_fronts(s) ? "gpu_fronts" : "gpu_bytes") > 0,
                !s->device || strcmp(s->device, "cpu") != 0);
    CHECK_OK(solver, solve(solver, s));
}

/* Returns how many of the faults the phase reported. The timeline's stamps make more calls, so
 * each call fails twice: without them and with them. Poor factors take too many calls for that. */
static int fail_each_call(scenario s) {
    const int64_t held = simulated_so_far().bytes_held;
    int reported = 0;
    for (int timed = 0; timed < (s.poor_factors ? 1 : 2); timed++)
        for (int64_t call = 1, calls = 1; call <= calls + 1; call++) {
            note(NOTE_OPTIONS, "call %ld failing, timeline %d, flags %u, gpu_threshold=%g",
                 (long)call, timed, s.flags, s.gpu_threshold);
            mf_solver *solver = prepared(&s, 2 * call + timed);
            simulate((simulation){.seed = call, .failing_call = call, .flops = s.flops});
            const mf_status status = s.phase(solver, &s);
            calls = simulated_so_far().calls;
            if (calls < call) CHECK_OK(solver, status);
            if (calls < call && s.poor_factors)
                CHECK_CONTAINS(mf_message(solver), "factored again");
            reported += status != MF_OK;
            check_is_clear(solver, status);
            check_recovers(solver, &s);
            mf_destroy(solver);
            CHECK_EQUAL(simulated_so_far().bytes_held, held);
            if (calls < call) break;
        }
    return reported;
}

/* Flops that split the matrices here. */
#define SPLIT 2e4

static matrix delaying_matrix(void) { return grid_matrix(5, 4, 4, 2, TINY_DIAGONAL); }
static matrix nonsingular_matrix(void) { return grid_matrix(5, 4, 4, 2, MIXED_SIGNS); }

/* The analysis only sends the pattern ahead, and has nothing to report if it cannot. */
static void during_the_analysis(void) {
    matrix a = delaying_matrix();
    for (int before = 0; before < 2; before++)
        fail_each_call((scenario){&a, analyze_again, before});
    free_matrix(&a);
}

static void during_a_factorization_from_the_gpu(void) {
    matrix a = delaying_matrix();
    CHECK_BELOW(20, fail_each_call((scenario){&a, factor, 0, MF_ON_GPU}));
    CHECK_BELOW(20, fail_each_call((scenario){&a, factor, 0, MF_ON_GPU, "auto", SPLIT}));
    CHECK_BELOW(0, fail_each_call((scenario){&a, factor, 0, MF_ON_GPU, "cpu"}));
    free_matrix(&a);
}

static void during_an_asynchronous_factorization(void) {
    matrix a = nonsingular_matrix();
    CHECK_BELOW(20, fail_each_call((scenario){&a, factor, 1}));
    CHECK_EQUAL(fail_each_call((scenario){&a, factor, 1, 0, "auto"}), 0);
    free_matrix(&a);
}

static void during_the_search_for_the_rank(void) {
    matrix a = truss_matrix(3, UNSUPPORTED);
    add_pendulums(&a, 1);
    CHECK_BELOW(50, fail_each_call((scenario){&a, factor, .zero = 8}));
    CHECK_BELOW(0, fail_each_call((scenario){&a, solve, 1, MF_ON_GPU, .zero = 8}));
    fail_each_call((scenario){&a, find_null_space, 1, .zero = 8});
    free_matrix(&a);
}

/* So many null pivots stay null, and their vectors come from solves. */
static void while_writing_the_null_space(void) {
    matrix a = truss_matrix(3, SUPPORTED);
    add_pendulums(&a, 12);
    fail_each_call((scenario){&a, find_null_space, 1, .zero = 24});
    free_matrix(&a);
}

static void during_a_solve(void) {
    matrix a = delaying_matrix();
    for (int form = 0; form < 8; form++) {
        const scenario s = {&a,
                            solve,
                            1,
                            form & 1 ? MF_ON_GPU : 0,
                            .gpu_threshold = form & 2 ? SPLIT : 0,
                            .aliased = form & 4};
        CHECK_BELOW(5, fail_each_call(s));
    }
    CHECK_BELOW(0, fail_each_call((scenario){&a, solve, 1, MF_ON_GPU, "cpu"}));
    free_matrix(&a);
}

/* The first factors are regular, and the stricter ones delay a pivot. */
static void during_a_solve_that_factors_again(void) {
    matrix a = behind_a_tiny_pivot(5e-19);
    const scenario s = {&a, solve, 1, MF_ON_GPU, .poor_factors = true, .aliased = true};
    CHECK_BELOW(50, fail_each_call(s));
    free_matrix(&a);
}

static void during_an_iteration(void) {
    matrix a = grid_matrix(2, 2, 1, 1, DEFINITE);
    scenario s = {&a, factor, .option = "method", .value = "cg"};
    CHECK_BELOW(5, fail_each_call(s));
    s.phase = solve, s.factorizations_before = 1;
    CHECK_BELOW(20, fail_each_call(s));
    s.value = "gmres", s.flags = MF_ON_GPU;
    CHECK_BELOW(20, fail_each_call(s));
    free_matrix(&a);
}

static void in_mixed_precision(void) {
    matrix regular = grid_matrix(3, 3, 2, 1, MIXED_SIGNS), singular = neumann_matrix(3, 3, 2);
    scenario s = {&regular, factor, .option = "precision", .value = "mixed"};
    CHECK_BELOW(20, fail_each_call(s));
    s.phase = solve, s.factorizations_before = 1;
    CHECK_BELOW(20, fail_each_call(s));
    s.a = &singular, s.phase = factor, s.zero = 1;
    CHECK_BELOW(20, fail_each_call(s));
    free_matrix(&regular), free_matrix(&singular);
}

static void while_the_factors_stream(void) {
    matrix a = grid_matrix(4, 4, 3, 2, TINY_DIAGONAL);
    CHECK_BELOW(20, fail_each_call((scenario){&a, factor, .option = "gpu_memory", .value = "60K"}));
    free_matrix(&a);
}

static void after_new_values(void) {
    matrix a = grid_matrix(3, 3, 2, 1, MIXED_SIGNS);
    CHECK_BELOW(20, fail_each_call((scenario){&a, solve_with_other_values, 1, MF_ON_GPU}));
    free_matrix(&a);
}

static void during_the_estimate_of_the_condition(void) {
    matrix a = nonsingular_matrix();
    CHECK_BELOW(20, fail_each_call((scenario){&a, estimate_condition, 1}));
    CHECK_BELOW(5, fail_each_call((scenario){&a, estimate_condition, 1, .gpu_threshold = SPLIT}));
    free_matrix(&a);
}

/* On a card this slow, every product is worth cuBLAS. */
#define SLOW_FLOPS 1e3

static void while_inverting(void) {
    matrix a = grid_matrix(4, 4, 3, 2, TINY_DIAGONAL);
    CHECK_BELOW(10, fail_each_call((scenario){&a, invert, 1, .flops = SLOW_FLOPS}));
    CHECK_BELOW(10,
                fail_each_call((scenario){&a, invert, 1, MF_ON_GPU, .gpu_threshold = SPLIT / 4}));
    free_matrix(&a);
}

static void inverting_with_and_without_cublas(void) {
    matrix a = delaying_matrix();
    const scenario s = {&a, invert, 1};
    for (int k = 0; k < 3; k++) {
        mf_solver *solver = prepared(&s, 0);
        simulate((simulation){.flops = k < 2 ? SLOW_FLOPS : 0, .lacks_blas = k == 1});
        CHECK_OK(solver, invert(solver, &s));
        CHECK_EQUAL(simulated_so_far().vendor_products > 0, k == 0);
        CHECK_EQUAL(strlen(mf_message(solver)), 0);
        mf_destroy(solver);
    }
    free_matrix(&a);
}

/* The arrays claim to be on a GPU that is not there. Factors on the host outlive such a
 * solve, and must not outlive such a factorization. */
static void arrays_without_a_gpu(void) {
    static const char *const devices[] = {"auto", "cpu", "gpu"};
    matrix a = nonsingular_matrix();
    for (int k = 0; k < COUNT(devices); k++) {
        simulate((simulation){.absent = true});
        mf_solver *solver = new_solver();
        set(solver, "device", "cpu");
        analyze(solver, &a);
        CHECK_OK(solver, mf_factor(solver, a.value, 0));
        set(solver, "device", devices[k]);
        const scenario s = {&a, .flags = MF_ON_GPU};
        CHECK_STATUS(solver, solve(solver, &s), MF_GPU_FAILED);
        CHECK_CONTAINS(mf_message(solver), "no GPU can be used");
        check_solves(solver, &a);
        CHECK_STATUS(solver, factor(solver, &s), MF_GPU_FAILED);
        CHECK_CONTAINS(mf_message(solver), "no GPU can be used");
        CHECK_STATUS(solver, mf_solve(solver, 0, NULL, a.n, NULL, a.n, 0), MF_BAD_CALL);
        mf_destroy(solver);
    }
    simulate((simulation){0});
    free_matrix(&a);
}

static void in_unsymmetric_stories(void) {
    const int64_t held = simulated_so_far().bytes_held;
    for (story_kind kind = 0; kind < STORIES; kind++) {
        story s = new_story(kind);
        int reported = 0;
        for (int64_t call = 1, calls = 1; call <= calls + 1; call++) {
            note(NOTE_OPTIONS, "story %d, call %ld failing", kind, (long)call);
            simulate((simulation){.seed = call, .failing_call = call});
            mf_solver *solver = new_solver();
            if (call % 3 == 0) set(solver, "device", "auto");
            const mf_status status = tell_story(solver, &s);
            calls = status == MF_OK && simulated_so_far().calls < call ? 0 : call;
            reported += status != MF_OK;
            check_is_clear(solver, status);
            simulate((simulation){0});
            if (status == MF_OK || CHECK_OK(solver, tell_story(solver, &s))) check_story(&s);
            mf_destroy(solver);
            CHECK_EQUAL(simulated_so_far().bytes_held, held);
        }
        CHECK_BELOW(20, reported);
        free_story(&s);
    }
}

int main(int argc, char **argv) {
    const test_case cases[] = {CASE(during_the_analysis),
                               CASE(during_a_factorization_from_the_gpu),
                               CASE(during_an_asynchronous_factorization),
                               CASE(during_the_search_for_the_rank),
                               CASE(while_writing_the_null_space),
                               CASE(during_a_solve),
                               CASE(during_a_solve_that_factors_again),
                               CASE(during_an_iteration),
                               CASE(in_mixed_precision),
                               CASE(while_the_factors_stream),
                               CASE(after_new_values),
                               CASE(in_unsymmetric_stories),
                               CASE(during_the_estimate_of_the_condition),
                               CASE(while_inverting),
                               CASE(inverting_with_and_without_cublas),
                               CASE(arrays_without_a_gpu)};
    return run_on_device(argc, argv, cases, COUNT(cases));
}
