/* Batches: each member gets what it would get alone, whatever the others are. */
#include "test/support/general.h"
#include "test/support/gpu_arrays.h"
#include "test/support/random.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MEMBERS = 7 };

typedef struct {
    general a[MEMBERS];
    int32_t n, count, *row, *column;
    unsigned flags;
} family;

/* Each member has the model's entries, times numbers of its own: symmetric ones if the model is. */
static family family_of(general model, bool is_symmetric) {
    family f = {.n = model.n, .flags = model.flags};
    const int64_t n = model.n;
    f.row = allocate(n * n, sizeof *f.row), f.column = allocate(n * n, sizeof *f.column);
    for (int64_t p = 0; p < n * n; p++)
        if (model.is_stored[p])
            f.row[f.count] = (int32_t)(p % n), f.column[f.count++] = (int32_t)(p / n);
    for (int m = 0; m < MEMBERS; m++) {
        f.a[m] = copy_of_general(&model);
        for (int32_t k = 0; k < f.count; k++) {
            const int32_t i = f.row[k], j = f.column[k];
            const double factor =
                (i == j && i % MEMBERS < m ? -1 : 1) * random_between(0.8, 1.2) * ldexp(1, 9 * m);
            put(&f.a[m], i, j,
                is_symmetric && i < j ? entry_at_place(&f.a[m], j, i)
                                      : factor * entry_at_place(&model, i, j));
        }
    }
    free_general(&model);
    return f;
}

static void free_family(family *f) {
    for (int m = 0; m < MEMBERS; m++) free_general(&f->a[m]);
    free(f->row), free(f->column);
}

static int64_t doubles_in(int64_t count, unsigned flags) {
    return (count * bytes_of_scalar(flags) + 7) / 8;
}

static mf_status factor_family(mf_solver *solver, const family *f, bool analyzes, unsigned where) {
    const int64_t count = (int64_t)MEMBERS * f->count;
    number *values = allocate(count, sizeof *values);
    for (int64_t k = 0; k < count; k++)
        values[k] =
            entry_at_place(&f->a[k / f->count], f->row[k % f->count], f->column[k % f->count]);
    double *given = packed(values, count, f->flags),
           *there = where ? copy_to_gpu(given, doubles_in(count, f->flags)) : given;
    set_number(solver, "batch", MEMBERS);
    if (analyzes)
        CHECK_OK(solver, mf_analyze_coo(solver, f->n, f->count, f->row, f->column, given,
                                        f->flags | MF_UNSYMMETRIC));
    const mf_status status = mf_factor(solver, there, where);
    if (where) free_on_gpu(there);
    free(values), free(given);
    return status;
}

static double of_member(mf_solver *solver, int m, const char *name) {
    double value = NAN;
    CHECK_OK(solver, mf_get_member(solver, m, name, &value));
    return value;
}

typedef struct {
    int32_t columns, padding;
    unsigned flags;
    bool in_place;
    int spoiled; /* the member whose b has a NaN, counted from 1 */
} solving;

/* check_solve judges each member by its status: MF_OK by the tests' own residual, and a failure by
 * its NaN. */
static mf_status check_solve(mf_solver *solver, const family *f, solving how) {
    const int64_t ld = f->n + how.padding, count = ld * how.columns * MEMBERS,
                  doubles = doubles_in(count, f->flags);
    const unsigned way = how.flags & ~MF_ON_GPU;
    number *b = random_numbers(count, f->flags), *x = allocate(count, sizeof *x);
    if (how.spoiled) b[(how.spoiled - 1) * ld * how.columns] = NAN;
    double *given = packed(b, count, f->flags), *result = packed(b, count, f->flags);
    double *to = how.flags & MF_ON_GPU ? copy_to_gpu(result, doubles) : result;
    double *from = how.in_place ? to : how.flags & MF_ON_GPU ? copy_to_gpu(given, doubles) : given;
    const mf_status status = mf_solve(solver, how.columns, from, ld, to, ld, how.flags);
    if (to != result) copy_from_gpu(result, to, doubles), free_on_gpu(to);
    if (to != result && !how.in_place) free_on_gpu(from);
    unpack(result, count, f->flags, x);
    for (int64_t c = 0; c < (int64_t)MEMBERS * how.columns; c++) {
        const int m = (int)(c / how.columns);
        const double error = general_error(&f->a[m], way, b + c * ld, x + c * ld);
        if (of_member(solver, m, "status") < MF_OK) CHECK(isnan(creal(x[c * ld])));
        if (of_member(solver, m, "status") != MF_OK) continue;
        CHECK_AT_MOST(error, 1.5 * tolerance_of(f->flags));
        CHECK_AT_MOST(error, of_member(solver, m, "backward_error") + 4 * epsilon_of(f->flags));
        CHECK_AT_MOST(of_member(solver, m, "backward_error"), get(solver, "backward_error"));
    }
    free(b), free(x), free(given), free(result);
    return status;
}

static void check_like_alone(mf_solver *solver, const family *f) {
    static const char *const names[] = {"negative", "zero", "log_abs_determinant",
                                        "determinant_sign"};
    double sums[COUNT(names)] = {0, 0, 0, 1}, value;
    mf_solver *alone = new_solver();
    set(alone, "device", "cpu");
    for (int m = 0; m < MEMBERS; m++) {
        CHECK_OK(alone, analyze_general(alone, &f->a[m], true));
        CHECK_EQUAL(factor_general(alone, &f->a[m]), of_member(solver, m, "status"));
        CHECK_NEAR(
            remainder(of_member(solver, m, "determinant_angle") - get(alone, "determinant_angle"),
                      2 * M_PI),
            0, 1e-2);
        for (int k = 0; k < COUNT(names); k++) {
            if (mf_get(alone, names[k], &value) != MF_OK) continue;
            CHECK_NEAR(of_member(solver, m, names[k]), value, 1e-2);
            sums[k] = k == 3 ? sums[k] * value : sums[k] + value;
            if (m == MEMBERS - 1) CHECK_NEAR(get(solver, names[k]), sums[k], 1e-1);
        }
    }
    mf_destroy(alone);
}

static void members_of_every_kind(void) {
    for (int k = 0; k < 16; k++) {
        const unsigned flags = type_flags[k / 4], where = on_gpu() && k % 3 ? MF_ON_GPU : 0;
        note(NOTE_MATRIX, "draw %d", k);
        general model = k % 4 == 0   ? flow(6, flags)
                        : k % 4 == 1 ? reducible(40, flags)
                                     : convection(7, k % 2, flags);
        if (k % 4 == 1) shuffle(&model);
        family f = family_of(model, k % 2 == 0);
        for (int m = 0; m < MEMBERS && k % 8 == 2; m++)
            put(&f.a[m], 0, 1, 0), put(&f.a[m], 0, 7, 0);
        mf_solver *solver = shared_solver();
        set(solver, "threads", k % 2 ? "2" : "8");
        CHECK_OK(solver, factor_family(solver, &f, true, where));
        CHECK_EQUAL(get(solver, "gpu_fronts"), on_gpu() * MEMBERS * get(solver, "fronts"));
        CHECK_EQUAL(get(solver, "n"), f.n);
        check_like_alone(solver, &f);
        for (unsigned way = 0; way < 4; way++)
            CHECK_OK(solver,
                     check_solve(solver, &f,
                                 (solving){1 + 2 * (way / 2), (k + way) % 2,
                                           way * MF_TRANSPOSE | where, (k + way) % 3 == 0}));
        free_family(&f);
    }
}

static void a_bad_member_spoils_no_other(void) {
    for (unsigned where = 0; where <= (on_gpu() ? MF_ON_GPU : 0); where += MF_ON_GPU) {
        family f = family_of(convection(6, 1, 0), false);
        mf_solver *solver = shared_solver();
        CHECK_OK(solver, factor_family(solver, &f, true, where));
        CHECK_STATUS(solver, check_solve(solver, &f, (solving){2, 0, where, true, 4}),
                     MF_BAD_INPUT);
        CHECK_CONTAINS(mf_message(solver), "member 3: the right-hand side is NaN");
        for (int m = 0; m < MEMBERS; m++)
            CHECK_EQUAL(of_member(solver, m, "status"), m == 3 ? MF_BAD_INPUT : MF_OK);
        CHECK_OK(solver, check_solve(solver, &f, (solving){1, 0, where}));

        for (int32_t k = 0; k < f.count; k++)
            if (f.row[k] == 5) put(&f.a[2], 5, f.column[k], 0);
        CHECK_STATUS(solver, factor_family(solver, &f, false, where), MF_SINGULAR);
        CHECK_CONTAINS(mf_message(solver), "member 2: the matrix is singular");
        check_like_alone(solver, &f);
        CHECK_STATUS(solver, check_solve(solver, &f, (solving){1, 0, where}), MF_INACCURATE);

        put(&f.a[0], 1, 1, NAN);
        CHECK_STATUS(solver, factor_family(solver, &f, true, where), MF_BAD_INPUT);
        CHECK_CONTAINS(mf_message(solver), "member 0: the value of entry");
        CHECK_STATUS(solver, check_solve(solver, &f, (solving){1, 0, where}), MF_BAD_INPUT);
        for (int m = 0; m < MEMBERS; m++)
            CHECK_EQUAL(of_member(solver, m, "status"), m == 0   ? MF_BAD_INPUT
                                                        : m == 2 ? MF_INACCURATE
                                                                 : MF_OK);
        free_family(&f);
    }
}

/* The GPU takes such a row apart from the others, in every member. */
static void members_with_a_dense_row(void) {
    general model = convection(13, 1, 0);
    for (int32_t j = 0; j + 1 < model.n; j++)
        put(&model, model.n - 1, j, 0.01), put(&model, j, model.n - 1, 0.02);
    family f = family_of(model, false);
    mf_solver *solver = shared_solver();
    const unsigned where = on_gpu() ? MF_ON_GPU : 0;
    CHECK_OK(solver, factor_family(solver, &f, true, where));
    CHECK_OK(solver, check_solve(solver, &f, (solving){1, 0, where}));
    check_like_alone(solver, &f);
    free_family(&f);
}

static void other_options(void) {
    static const char *const options[][2] = {
        {"precision", "mixed"}, {"pivot_threshold", "0"}, {"gpu_memory", "64K"}};
    for (int k = 0; k < COUNT(options); k++) {
        note(NOTE_OPTIONS, "%s", options[k][0]);
        family f = family_of(flow(7, 0), false);
        mf_solver *solver = shared_solver();
        set(solver, options[k][0], options[k][1]);
        CHECK_OK(solver, factor_family(solver, &f, true, 0));
        CHECK_OK(solver, check_solve(solver, &f, (solving){2}));
        free_family(&f);
    }
}

static int cancel(void *context, const mf_progress *progress) {
    (void)progress;
    return *(bool *)context;
}

static void a_solve_hears_the_present_callback(void) {
    family f = family_of(convection(5, 1, 0), false);
    mf_solver *solver = new_solver();
    bool cancels = false;
    mf_set_progress(solver, cancel, &cancels);
    CHECK_OK(solver, factor_family(solver, &f, true, 0));
    cancels = true;
    mf_set_progress(solver, NULL, NULL);
    CHECK_OK(solver, check_solve(solver, &f, (solving){1}));
    mf_set_progress(solver, cancel, &cancels);
    double *b = random_vector((int64_t)MEMBERS * f.n);
    CHECK_STATUS(solver, mf_solve(solver, 1, b, f.n, b, f.n, 0), MF_CANCELLED);
    CHECK_EQUAL(of_member(solver, MEMBERS - 1, "status"), MF_CANCELLED);
    free(b);
    mf_destroy(solver);
    free_family(&f);
}

static void calls(void) {
    family f = family_of(convection(3, 1, 0), false);
    mf_solver *solver = new_solver();
    double value;
    CHECK_OK(solver, factor_family(solver, &f, true, 0));
    CHECK_STATUS(solver, mf_get_member(solver, MEMBERS, "zero", &value), MF_BAD_CALL);
    CHECK_STATUS(solver, mf_get_member(solver, 0, "backward_error", &value), MF_BAD_CALL);
    CHECK_STATUS(solver, mf_estimate_condition(solver, &value), MF_BAD_CALL);
    CHECK_CONTAINS(mf_message(solver), "not available for a batch");
    CHECK_OK(solver, mf_free_factors(solver));
    CHECK_STATUS(solver, mf_solve(solver, 0, NULL, f.n, NULL, f.n, 0), MF_BAD_CALL);
    CHECK_OK(solver, factor_family(solver, &f, false, 0));
    CHECK_OK(solver, check_solve(solver, &f, (solving){1}));

    set(solver, "batch", "1");
    CHECK_OK(solver, analyze_general(solver, &f.a[0], true));
    CHECK_OK(solver, factor_general(solver, &f.a[0]));
    CHECK_EQUAL(of_member(solver, 0, "status"), MF_OK);
    CHECK_EQUAL(of_member(solver, 0, "flops"), get(solver, "flops"));
    mf_destroy(solver);
    free_family(&f);
}

int main(int argc, char **argv) {
    const test_case cases[] = {CASE(members_of_every_kind),
                               CASE(a_bad_member_spoils_no_other),
                               CASE(members_with_a_dense_row),
                               CASE(other_options),
                               CASE(a_solve_hears_the_present_callback),
                               CASE(calls)};
    return run_on_device(argc, argv, cases, COUNT(cases));
}
