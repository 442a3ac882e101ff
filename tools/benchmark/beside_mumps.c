/* mpirun -n 2 beside_mumps EXAMPLE definite|indefinite
 *
 * Times mfsolve and the parallel MUMPS on one of the command's examples, which process 0 passes
 * whole. MUMPS runs twice: with its own choice of ordering, and with mfsolve's. */
#include "tools/mfsolve/models/example.h"

#include <dmumps_c.h>
#include <math.h>
#include <mfsolve_mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { REPEATS = 3 };

typedef struct {
    struct triplets a; /* on process 0 */
    bool is_definite;
    double *b, *x;
    int64_t *order;
} problem;

/* The best times, in seconds. */
typedef struct {
    double analyze, factor, solve, flops;
} result;

static void require(bool holds, const char *what) {
    if (holds) return;
    fprintf(stderr, "beside_mumps: %s\n", what);
    MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
    exit(EXIT_FAILURE);
}

static void *zeros(int64_t count, size_t size) {
    void *data = calloc(count + 1, size);
    require(data, "out of memory");
    return data;
}

static double now(void) {
    MPI_Barrier(MPI_COMM_WORLD);
    return MPI_Wtime();
}

static void print_result(const char *name, const problem *p, result r) {
    if (p->a.rows == 0) return;
    double *image = zeros(p->a.rows, sizeof(double)), distance = 0, size = 0;
    triplets_multiply(&p->a, false, p->x, image);
    for (int64_t i = 0; i < p->a.rows; i++) {
        distance = hypot(distance, image[i] - p->b[i]);
        size = hypot(size, p->b[i]);
    }
    printf("%-26s analyze %6.2f s  factor %6.2f s  solve %6.3f s  flops %.2e  residual %.0e\n",
           name, r.analyze, r.factor, r.solve, r.flops, distance / size);
    free(image);
}

static result run_mfsolve(problem *p) {
    const struct triplets *a = &p->a;
    int64_t n = a->rows;
    MPI_Bcast(&n, 1, MPI_INT64_T, 0, MPI_COMM_WORLD);
    mf_solver *solver;
    require(mf_create_mpi(MPI_COMM_WORLD, &solver) == MF_OK, "no solver");
    mf_set(solver, "device", "cpu");
    mf_set(solver, "refine", "0");
    mf_set(solver, "definite", p->is_definite ? "yes" : "no");
    double start = now();
    mf_status status =
        mf_analyze_coo(solver, n, a->entries, a->row, a->column, a->value, MF_ONE_BASED);
    result r = {now() - start, INFINITY, INFINITY};
    for (int k = 0; k < REPEATS && status == MF_OK; k++) {
        start = now();
        status = mf_factor(solver, a->value, 0);
        r.factor = fmin(r.factor, now() - start);
        start = now();
        if (status == MF_OK) status = mf_solve(solver, 1, p->b, n, p->x, n, 0);
        r.solve = fmin(r.solve, now() - start);
    }
    require(status == MF_OK, mf_message(solver));
    mf_get(solver, "flops", &r.flops);
    if (a->rows > 0) mf_get_ordering(solver, p->order);
    mf_destroy(solver);
    return r;
}

static double time_job(DMUMPS_STRUC_C *mumps, int job) {
    const double start = now();
    mumps->job = job;
    dmumps_c(mumps);
    require(mumps->infog[0] >= 0, "MUMPS has failed");
    return now() - start;
}

static result run_mumps(problem *p, bool takes_ordering) {
    enum { START = -1, END = -2, ANALYZE = 1, FACTOR = 2, SOLVE = 3 };
    enum { ERRORS = 0, WARNINGS = 1, STATISTICS = 2, ORDERING = 6, MORE_WORKSPACE = 13 };
    const struct triplets *a = &p->a;
    DMUMPS_STRUC_C mumps = {
        .sym = p->is_definite ? 1 : 2, .par = 1, .comm_fortran = MPI_Comm_c2f(MPI_COMM_WORLD)};
    time_job(&mumps, START);
    mumps.icntl[ERRORS] = mumps.icntl[WARNINGS] = mumps.icntl[STATISTICS] = -1;
    mumps.icntl[MORE_WORKSPACE] = 100;
    mumps.n = (int)a->rows, mumps.nnz = a->entries;
    mumps.irn = a->row, mumps.jcn = a->column, mumps.a = a->value, mumps.rhs = p->x;
    int *position = zeros(a->rows, sizeof *position);
    for (int k = 0; k < a->rows; k++) position[p->order[k] - 1] = k + 1;
    if (takes_ordering) mumps.icntl[ORDERING] = 1, mumps.perm_in = position;
    result r = {time_job(&mumps, ANALYZE), INFINITY, INFINITY};
    for (int k = 0; k < REPEATS; k++) {
        r.factor = fmin(r.factor, time_job(&mumps, FACTOR));
        memcpy(p->x, p->b, a->rows * sizeof(double));
        r.solve = fmin(r.solve, time_job(&mumps, SOLVE));
    }
    r.flops = mumps.rinfog[2];
    time_job(&mumps, END);
    free(position);
    return r;
}

int main(int argc, char **argv) {
    int thread_support, rank;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &thread_support);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    require(argc == 3, "usage: beside_mumps EXAMPLE definite|indefinite");
    problem p = {.is_definite = strcmp(argv[2], "definite") == 0};
    struct outcome outcome = {0};
    require(rank > 0 || make_example(argv[1], &p.a, &outcome), "no such example");
    p.b = zeros(p.a.rows, sizeof(double));
    p.x = zeros(p.a.rows, sizeof(double));
    p.order = zeros(p.a.rows, sizeof(int64_t));
    for (int64_t i = 0; i < p.a.rows; i++) p.x[i] = sin((double)i);
    triplets_multiply(&p.a, false, p.x, p.b);

    print_result("mfsolve", &p, run_mfsolve(&p));
    print_result("MUMPS " MUMPS_VERSION, &p, run_mumps(&p, false));
    print_result("with mfsolve's ordering", &p, run_mumps(&p, true));
    free(p.order), free(p.x), free(p.b);
    triplets_free(&p.a);
    MPI_Finalize();
    return EXIT_SUCCESS;
}
