/* Each allocation of the library fails in turn, in every call: alone, and with all after it. The
 * call says so or gets by, and the solver works afterwards. LeakSanitizer finds what is lost. */
#include "test/faults/stories.h"
#include "test/simulator/simulator.h"
#include "test/support/models.h"
#include "test/support/random.h"
#include "test/support/solver.h"
#include "test/support/structures.h"

#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

static struct {
    atomic_bool armed;
    _Atomic int64_t count;
    int64_t first_failing, last_failing;
} faults;

static bool fails(void) {
    if (!faults.armed) return false;
    const int64_t count = ++faults.count;
    return count >= faults.first_failing && count <= faults.last_failing;
}

/* NOLINTBEGIN(bugprone-reserved-identifier): the linker's names for what it wraps. */
void *__real_malloc(size_t bytes);
void *__real_calloc(size_t count, size_t size);
int __real_posix_memalign(void **data, size_t alignment, size_t bytes);
int __real_pthread_create(pthread_t *thread, const pthread_attr_t *how, void *(*run)(void *),
                          void *with);

void *__wrap_malloc(size_t bytes) { return fails() ? NULL : __real_malloc(bytes); }
void *__wrap_calloc(size_t count, size_t size) {
    return fails() ? NULL : __real_calloc(count, size);
}
int __wrap_posix_memalign(void **data, size_t alignment, size_t bytes) {
    return fails() ? ENOMEM : __real_posix_memalign(data, alignment, bytes);
}
int __wrap_pthread_create(pthread_t *thread, const pthread_attr_t *how, void *(*run)(void *),
                          void *with) {
    return fails() ? EAGAIN : __real_pthread_create(thread, how, run, with);
}
/* NOLINTEND(bugprone-reserved-identifier) */

typedef struct {
    matrix a;
    const char *options[12]; /* name, value, ... */
    int32_t zero;            /* eigenvalues */
    bool without_values;
    bool as_elements;
    const int64_t *order;
    const mf_solver *source; /* of an analysis to share */
    bool analyzes_again;     /* after that */
    bool schur;
    bool ends_with_solve;
    double *b, *x;
} scenario;

enum { ANALYZE, FACTOR, SOLVE, ESTIMATE, NULL_SPACE, PART, INVERSE, ENTRIES, CALLS };
enum { COLUMNS = 2 };

/* Each entry is an element of two unknowns; on the diagonal the second is constrained. */
static mf_status call_with_elements(mf_solver *solver, const matrix *a, int which) {
    enum { MOST = 1000 };
    int32_t start[MOST + 1] = {0}, unknown[MOST][2];
    double values[MOST][3] = {{0}};
    if (!CHECK_AT_MOST(a->entries, MOST)) return MF_BAD_CALL;
    for (int32_t e = 0; e < a->entries; e++) {
        const bool off_diagonal = a->row[e] != a->column[e];
        start[e + 1] = start[e] + 2;
        unknown[e][0] = a->row[e], unknown[e][1] = off_diagonal ? a->column[e] : -1;
        values[e][off_diagonal] = a->value[e];
    }
    return which == ANALYZE
               ? mf_analyze_elements(solver, a->n, a->entries, start, unknown, values, 0)
               : mf_factor(solver, values, 0);
}

static mf_status analyze_scenario(mf_solver *solver, const scenario *s) {
    const matrix *a = &s->a;
    mf_status status = s->source ? mf_share_analysis(solver, s->source) : MF_OK;
    if (s->source && !s->analyzes_again) return status;
    if (s->schur) status = mf_set_schur(solver, 3, (int64_t[]){5, 0, 17}, 0);
    if (status == MF_OK && s->order) status = mf_set_ordering(solver, a->n, s->order, 0);
    if (status != MF_OK) return status;
    return mf_analyze_coo(solver, a->n, a->entries, a->row, a->column,
                          s->without_values ? NULL : a->value, 0);
}

static mf_status call(mf_solver *solver, const scenario *s, int which) {
    const matrix *a = &s->a;
    double condition;
    if (s->as_elements && which <= FACTOR) return call_with_elements(solver, a, which);
    switch (which) {
    case ANALYZE:
        return analyze_scenario(solver, s);
    case FACTOR:
        return mf_factor(solver, a->value, 0);
    case SOLVE:
        if (s->schur) return mf_condense(solver, COLUMNS, s->b, a->n, s->x, a->n, 0);
        return mf_solve(solver, COLUMNS, s->b, a->n, s->x, a->n, 0);
    case ESTIMATE:
        return mf_estimate_condition(solver, &condition);
    case PART:
        return s->zero || s->schur
                   ? MF_OK
                   : mf_solve_part(solver, MF_FORWARD, COLUMNS, s->b, a->n, s->x, a->n, 0);
    case INVERSE:
        return s->zero || s->schur ? MF_OK : mf_inverse_diagonal(solver, s->x, 0);
    case ENTRIES: /* the far corner takes a solve */
        return s->zero || s->schur ? MF_OK
                                   : mf_inverse_entries(solver, 2, (int64_t[]){1, 0},
                                                        (int64_t[]){1, a->n - 1}, s->x, 0);
    default:
        return mf_null_space(solver, s->x, a->n, 0);
    }
}

static void check_result(mf_solver *solver, const scenario *s, int which, mf_status status) {
    if (!CHECK_STATUS(solver, status, which == FACTOR && s->zero ? MF_SINGULAR : MF_OK)) return;
    if (which == FACTOR && !s->ends_with_solve) CHECK_EQUAL(get(solver, "zero"), s->zero);
    for (int64_t c = 0; c < COLUMNS && which == SOLVE && !s->schur; c++)
        CHECK_AT_MOST(backward_error(&s->a, s->b + c * s->a.n, s->x + c * s->a.n), 1.1e-14);
}

/* A call that fails is made again with the memory back; a solve that factored again may have lost
 * the factors. Returns whether any did fail. */
static bool make_all_calls(const scenario *s) {
    mf_solver *solver = new_solver();
    for (const char *const *option = s->options; *option; option += 2)
        set(solver, option[0], option[1]);
    bool failed = false;
    for (int which = ANALYZE; which < (s->ends_with_solve ? ESTIMATE : CALLS); which++) {
        faults.armed = !failed;
        mf_status status = call(solver, s, which);
        faults.armed = false;
        if ((status == MF_NO_MEMORY || status == MF_INACCURATE) && !failed) {
            failed = true;
            CHECK_CONTAINS(mf_message(solver), "memory");
            if (which >= SOLVE && mf_solve(solver, 0, NULL, s->a.n, NULL, s->a.n, 0) != MF_OK)
                check_result(solver, s, FACTOR, call(solver, s, FACTOR));
            status = call(solver, s, which);
        }
        check_result(solver, s, which, status);
    }
    faults.armed = !failed;
    CHECK_OK(solver, mf_free_factors(solver));
    faults.armed = false;
    mf_destroy(solver);
    return failed;
}

/* Only under the address sanitizer is each small array of an arena an allocation of its own. */
#ifdef __SANITIZE_ADDRESS__
enum { ARRAYS_AN_ALLOCATION = 1 };
#else
enum { ARRAYS_AN_ALLOCATION = 3 };
#endif

static void fail_each_allocation(scenario s, int64_t least_failures) {
    const int64_t n = s.a.n;
    s.b = allocate(COLUMNS * n, sizeof *s.b);
    s.x = allocate((COLUMNS + s.zero) * n, sizeof *s.x);
    for (int64_t c = 0; c < COLUMNS; c++) {
        double *x = random_vector(n), *b = multiply(&s.a, x);
        for (int64_t i = 0; i < n; i++) s.b[c * n + i] = b[i];
        free(x), free(b);
    }
    simulate((simulation){0});
    const int64_t held = simulated_so_far().bytes_held;
    for (int lasting = 0; lasting < 2; lasting++) {
        int64_t failures = 0, k = 0;
        do {
            note(NOTE_OPTIONS, "allocation %ld failing%s", (long)++k,
                 lasting ? ", and all later" : "");
            faults.count = 0;
            faults.first_failing = k;
            faults.last_failing = lasting ? INT64_MAX : k;
            failures += make_all_calls(&s);
        } while (faults.count >= k);
        CHECK_AT_MOST(least_failures, ARRAYS_AN_ALLOCATION * failures);
    }
    CHECK_EQUAL(simulated_so_far().bytes_held, held);
    free(s.b), free(s.x);
    free_matrix(&s.a);
}

static void creating_a_solver(void) {
    mf_solver *solver;
    faults.count = 0;
    faults.first_failing = faults.last_failing = 1;
    faults.armed = true;
    const mf_status status = mf_create(&solver);
    faults.armed = false;
    CHECK(status == MF_NO_MEMORY && !solver);
}

static matrix saddle_point(void) {
    matrix a = grid_matrix(5, 4, 4, 2, TINY_DIAGONAL);
    add_constraints(&a, 20);
    return a;
}

static void with_pairs_and_delays(void) {
    fail_each_allocation((scenario){saddle_point(), {"device", "cpu", "timeline", "yes"}}, 60);
}

static void ordering_anew(void) {
    fail_each_allocation(
        (scenario){grid_matrix(8, 8, 6, 1, NO_DIAGONAL), {"device", "cpu"}, .without_values = true},
        60);
}

static void on_the_gpu(void) {
    fail_each_allocation((scenario){saddle_point(), {"timeline", "yes"}}, 60);
}

static void split_between_both(void) {
    fail_each_allocation((scenario){saddle_point(), {"device", "auto", "gpu_threshold", "2e4"}},
                         60);
}

/* With few pendulums the null vectors are kept, and with many they come from solves. */
static void singular(void) {
    for (int k = 0; k < 4; k++) {
        matrix a = truss_matrix(3, k % 2 ? SUPPORTED : UNSUPPORTED);
        add_pendulums(&a, k % 2 ? 12 : 1);
        fail_each_allocation((scenario){a, {"device", k < 2 ? "cpu" : "gpu"}, k % 2 ? 24 : 8}, 60);
    }
}

static void solve_that_factors_again(void) {
    fail_each_allocation(
        (scenario){behind_a_tiny_pivot(5e-19),
                   {"device", "cpu", "ordering", "natural", "pivot_threshold", "0"}},
        60);
}

static void with_schur_unknowns(void) {
    for (int k = 0; k < 2; k++)
        fail_each_allocation(
            (scenario){saddle_point(), {"device", k ? "gpu" : "cpu"}, .schur = true}, 60);
}

static void iterating(void) {
    static const char *const methods[] = {"cg", "gmres", "bicgstab"};
    for (int k = 0; k < 6; k++)
        fail_each_allocation((scenario){grid_matrix(4, 3, 3, 1, DEFINITE),
                                        {"device", k < 3 ? "cpu" : "gpu", "method", methods[k % 3],
                                         "preconditioner", k % 2 ? "factor" : "jacobi"},
                                        .ends_with_solve = true},
                             10);
}

static void in_mixed_precision(void) {
    for (int k = 0; k < 4; k++)
        fail_each_allocation(
            (scenario){k % 2 ? truss_matrix(3, UNSUPPORTED) : grid_matrix(4, 3, 3, 1, MIXED_SIGNS),
                       {"device", k < 2 ? "cpu" : "gpu", "precision", "mixed"},
                       k % 2 * 6},
            60);
}

static void beyond_the_memories(void) {
    for (int k = 0; k < 2; k++)
        fail_each_allocation((scenario){grid_matrix(5, 4, 4, 2, TINY_DIAGONAL),
                                        {"device", k ? "gpu" : "cpu", "gpu_memory", "100K",
                                         "host_memory", "1M", "threads", "2"}},
                             60);
}

static void on_threads(void) {
    fail_each_allocation((scenario){grid_matrix(9, 8, 8, 3, MIXED_SIGNS),
                                    {"device", "cpu", "threads", "3", "ordering", "parallel"}},
                         150);
}

static void from_elements(void) {
    fail_each_allocation((scenario){grid_matrix(4, 4, 3, 2, MIXED_SIGNS), .as_elements = true}, 60);
}

static void on_a_shared_analysis(void) {
    const matrix a = saddle_point();
    mf_solver *source = new_solver();
    set(source, "device", "cpu");
    CHECK_OK(source, mf_analyze_coo(source, a.n, a.entries, a.row, a.column, NULL, 0));
    fail_each_allocation((scenario){a, .source = source}, 20);
    mf_destroy(source);
}

static void with_a_given_ordering(void) {
    enum { N = 48 };
    int64_t order[N];
    for (int k = 0; k < N; k++) order[k] = 7 * k % N;
    fail_each_allocation((scenario){grid_matrix(4, 4, 3, 1, MIXED_SIGNS), .order = order}, 60);
}

/* The ordering of a grid suits that grid, and is poor for a matrix with more entries. */
static void keeping_the_ordering(void) {
    matrix last = grid_matrix(4, 4, 3, 1, DEFINITE);
    mf_solver *source = new_solver();
    set(source, "device", "cpu");
    analyze(source, &last);
    for (int poor = 0; poor < 2; poor++) {
        const matrix a =
            poor ? scattered_matrix(last.n, 8, DEFINITE) : grid_matrix(4, 4, 3, 1, DEFINITE);
        fail_each_allocation(
            (scenario){a, {"keep_ordering", "yes"}, .source = source, .analyzes_again = true}, 60);
    }
    mf_destroy(source);
    free_matrix(&last);
}

static void unsymmetric_stories(void) {
    simulate((simulation){0});
    const int64_t held = simulated_so_far().bytes_held;
    for (int k = 0; k < 2 * STORIES; k++) {
        story s = new_story(k / 2);
        int64_t failures = 0;
        faults.count = faults.first_failing = 0;
        while (faults.count >= faults.first_failing) {
            mf_solver *solver = new_solver();
            set(solver, "device", k % 2 ? "gpu" : "cpu");
            note(NOTE_OPTIONS, "story %d, allocation %ld failing", k, (long)++faults.first_failing);
            faults.last_failing = faults.first_failing % 2 ? INT64_MAX : faults.first_failing;
            faults.count = 0;
            faults.armed = true;
            const mf_status status = tell_story(solver, &s);
            faults.armed = false;
            failures += status != MF_OK;
            if (status != MF_OK && CHECK_STATUS(solver, status, MF_NO_MEMORY))
                CHECK_CONTAINS(mf_message(solver), "memory");
            if (status == MF_OK || CHECK_OK(solver, tell_story(solver, &s))) check_story(&s);
            mf_destroy(solver);
        }
        CHECK_AT_MOST(10, failures);
        free_story(&s);
    }
    CHECK_EQUAL(simulated_so_far().bytes_held, held);
}

int main(int argc, char **argv) {
    const test_case cases[] = {CASE(creating_a_solver),
                               CASE(with_pairs_and_delays),
                               CASE(ordering_anew),
                               CASE(on_the_gpu),
                               CASE(split_between_both),
                               CASE(singular),
                               CASE(solve_that_factors_again),
                               CASE(with_schur_unknowns),
                               CASE(iterating),
                               CASE(in_mixed_precision),
                               CASE(beyond_the_memories),
                               CASE(on_threads),
                               CASE(unsymmetric_stories),
                               CASE(from_elements),
                               CASE(on_a_shared_analysis),
                               CASE(with_a_given_ordering),
                               CASE(keeping_the_ordering)};
    return run_on_device(argc, argv, cases, COUNT(cases));
}
