/* Runs cases of a plain solver's test across processes: PROGRAM cpu|gpu CASE...
 * The first solver of each case is spread over all processes, and the others serve it. */
#include "test/support/solver.h"

#include <mfsolve_mpi.h>
#include <stdlib.h>

/* NOLINTBEGIN(bugprone-reserved-identifier): the linker's names for what it wraps. */
int __real_main(int argc, char **argv);
int __wrap_main(int argc, char **argv);
mf_status __real_mf_create(mf_solver **solver);
mf_status __wrap_mf_create(mf_solver **solver);

static mf_solver *unclaimed;

mf_status __wrap_mf_create(mf_solver **solver) {
    if (!unclaimed) return __real_mf_create(solver);
    *solver = unclaimed;
    unclaimed = NULL;
    return MF_OK;
}

int __wrap_main(int argc, char **argv) {
    int thread_support, rank, failures = 0;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &thread_support);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    for (int k = 2; k < argc; k++) {
        mf_solver *solver = NULL;
        if (mf_create_mpi(MPI_COMM_WORLD, &solver) != MF_OK)
            MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
        unclaimed = solver;
        failures += rank == 0 ? __real_main(3, (char *[]){argv[0], argv[1], argv[k], NULL}) != 0
                              : mf_serve(solver) != MF_OK;
        failures += rank == 0 && unclaimed;
        mf_destroy(unclaimed);
        unclaimed = NULL;
    }
    MPI_Finalize();
    return failures > 0 || argc < 3 ? EXIT_FAILURE : EXIT_SUCCESS;
}
/* NOLINTEND(bugprone-reserved-identifier) */
