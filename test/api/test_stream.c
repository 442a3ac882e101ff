/* The caller's stream, on a real GPU. A gate on a stream holds back the work behind it. */
#include "test/support/gpu_arrays.h"
#include "test/support/models.h"
#include "test/support/random.h"
#include "test/support/solver.h"

#include <dlfcn.h>
#include <math.h>
#include <omp.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

enum { BLOCKING_STREAM, NON_BLOCKING_STREAM };

static struct {
    int (*retain_context)(void **context, int device);
    int (*set_context)(void *context);
    int (*create_stream)(void **stream, unsigned kind);
    int (*queue_call)(void *stream, void (*function)(void *), void *argument);
    int (*queue_copy)(double *to, const double *from, size_t bytes, void *stream);
    int (*wait)(void *stream);
} cuda;

static void *new_stream(unsigned kind) {
    void *driver = dlopen("libcuda.so.1", RTLD_NOW), *context = NULL, *stream = NULL;
    *(void **)&cuda.retain_context = dlsym(driver, "cuDevicePrimaryCtxRetain");
    *(void **)&cuda.set_context = dlsym(driver, "cuCtxSetCurrent");
    *(void **)&cuda.create_stream = dlsym(driver, "cuStreamCreate");
    *(void **)&cuda.queue_call = dlsym(driver, "cuLaunchHostFunc");
    *(void **)&cuda.queue_copy = dlsym(driver, "cuMemcpyDtoDAsync_v2");
    *(void **)&cuda.wait = dlsym(driver, "cuStreamSynchronize");
    CHECK_EQUAL(cuda.retain_context(&context, 0), 0);
    CHECK_EQUAL(cuda.set_context(context), 0);
    CHECK_EQUAL(cuda.create_stream(&stream, kind), 0);
    return stream;
}

/* A gate opens when it is told to, or by itself after so many seconds. */
typedef struct {
    double seconds;
    atomic_bool is_open;
} gate;

static void wait_at_gate(void *context) {
    gate *g = context;
    for (const double end = omp_get_wtime() + g->seconds; !g->is_open && omp_get_wtime() < end;)
        usleep(1000);
    g->is_open = true;
}

static double *not_numbers_on_gpu(int64_t count) {
    double *values = allocate(count, sizeof *values);
    for (int64_t k = 0; k < count; k++) values[k] = NAN;
    double *array = copy_to_gpu(values, count);
    free(values);
    return array;
}

static void copy_late(void *stream, gate *g, double *to, const double *from, int64_t count) {
    CHECK_EQUAL(cuda.queue_call(stream, wait_at_gate, g), 0);
    CHECK_EQUAL(cuda.queue_copy(to, from, count * sizeof *to, stream), 0);
}

static void follows_the_callers_stream(void) {
    matrix a = grid_matrix(8, 8, 8, 1, MIXED_SIGNS);
    double *b = random_vector(a.n), *x = allocate(a.n, sizeof *x);
    double *values = copy_to_gpu(a.value, a.entries), *late_values = not_numbers_on_gpu(a.entries);
    double *load = copy_to_gpu(b, a.n), *late_load = not_numbers_on_gpu(a.n);
    void *stream = new_stream(NON_BLOCKING_STREAM);
    mf_solver *solver = new_solver();
    analyze(solver, &a);
    CHECK_OK(solver, mf_set_stream(solver, stream));
    CHECK_OK(solver, mf_factor(solver, values, MF_ON_GPU));
    CHECK_OK(solver, mf_solve(solver, 1, b, a.n, x, a.n, 0));

    gate gates[2] = {{0.2}, {0.2}};
    copy_late(stream, &gates[0], late_values, values, a.entries);
    CHECK_OK(solver, mf_factor(solver, late_values, MF_ON_GPU));
    copy_late(stream, &gates[1], late_load, load, a.n);
    CHECK_OK(solver, mf_solve(solver, 1, late_load, a.n, late_load, a.n, MF_ON_GPU));
    CHECK_EQUAL(cuda.wait(stream), 0);
    copy_from_gpu(x, late_load, a.n);
    CHECK_AT_MOST(backward_error(&a, b, x), 1.1e-14);
    mf_destroy(solver);
    free_on_gpu(values), free_on_gpu(late_values), free_on_gpu(load), free_on_gpu(late_load);
    free(b), free(x), free_matrix(&a);
}

/* Even the legacy default stream would wait for the blocking one. The first rounds take the memory,
 * and load the kernels. */
static void check_beside_a_gate(matrix a, unsigned flags, const char *precision) {
    void *own = new_stream(NON_BLOCKING_STREAM), *other = new_stream(BLOCKING_STREAM);
    double *b = random_vector(2 * (int64_t)a.n);
    double *values = copy_to_gpu(a.value, a.entries), *x = copy_to_gpu(b, 2 * (int64_t)a.n);
    mf_solver *solver = new_solver();
    set(solver, "precision", precision);
    CHECK_OK(solver, mf_set_stream(solver, own));
    CHECK_OK(solver, mf_analyze_coo(solver, a.n, a.entries, a.row, a.column, a.value, flags));
    gate g = {10};
    for (int round = 0; round < 5; round++) {
        if (round == 3) CHECK_EQUAL(cuda.queue_call(other, wait_at_gate, &g), 0);
        const bool is_there = round % 2;
        const unsigned where = is_there ? MF_ON_GPU : 0;
        CHECK_OK(solver, mf_factor(solver, is_there ? values : a.value, where));
        for (int64_t columns = 1; columns <= 2; columns++)
            CHECK_OK(solver, mf_solve(solver, columns, is_there ? x : b, a.n, is_there ? x : b, a.n,
                                      where));
    }
    CHECK(!g.is_open);
    g.is_open = true;
    CHECK_EQUAL(cuda.wait(other), 0);
    mf_destroy(solver);
    free_on_gpu(values), free_on_gpu(x), free(b), free_matrix(&a);
}

/* with_upper_triangle gives the matrix one that is unlike its lower. */
static matrix with_upper_triangle(matrix a) {
    for (int32_t k = 0, entries = a.entries; k < entries; k++) {
        if (a.row[k] == a.column[k]) continue;
        add_entry(&a, a.row[k], a.column[k], a.value[k] / 2);
        a.row[k] = a.column[k], a.column[k] = a.row[a.entries - 1];
    }
    return a;
}

static void waits_for_no_other_stream(void) {
    check_beside_a_gate(grid_matrix(16, 16, 16, 1, DEFINITE), 0, "native");
    check_beside_a_gate(grid_matrix(16, 16, 16, 1, DEFINITE), 0, "mixed");
    check_beside_a_gate(grid_matrix(10, 10, 10, 2, TINY_DIAGONAL), 0, "native");
    check_beside_a_gate(with_upper_triangle(grid_matrix(16, 16, 16, 1, MIXED_SIGNS)),
                        MF_UNSYMMETRIC, "native");
}

int main(int argc, char **argv) {
    const test_case cases[] = {CASE(follows_the_callers_stream), CASE(waits_for_no_other_stream)};
    return run_on_device(argc, argv, cases, COUNT(cases));
}
