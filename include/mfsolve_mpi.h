/* mfsolve across processes. Link libmfsolve_mpi in place of libmfsolve: it has all of mfsolve.h
 * too.
 *
 * These calls on such a solver are collective, and return the same status, message and statistics
 * on every process: mf_analyze_*, mf_factor, mf_update_values, mf_solve, mf_solve_part,
 * mf_free_factors, mf_null_space, mf_null_unknowns, mf_estimate_condition and mf_destroy. All give
 * the same n, flags, columns and part. The options, the ordering and the progress callback of
 * process 0 hold for all.
 *
 * The matrix is the sum of what the processes give, in global indices: any triplets or elements, or
 * in CSR and CSC the lines of the own rows alone. b, x and a null space have the own rows too. */
#ifndef MFSOLVE_MPI_H
#define MFSOLVE_MPI_H
#include <mfsolve.h>
#include <mpi.h>

#ifdef __cplusplus
extern "C" {
#endif

/* In place of mf_create, on all processes of the communicator, which it duplicates. Only the thread
 * that calls the solver calls MPI. Destroy the solver before MPI_Finalize. */
mf_status mf_create_mpi(MPI_Comm communicator, mf_solver **solver);

/* Before mf_analyze_*. This process has so many rows, which follow those of the lower ranks. One
 * that does not say has none; and if none says, process 0 has all. */
mf_status mf_set_own_rows(mf_solver *solver, int64_t count);

/* For any process but 0. Takes part in all that process 0 calls, with no entries and no rows, and
 * returns when that destroys its solver. This one is then good only for mf_get, mf_timeline and
 * mf_destroy. */
mf_status mf_serve(mf_solver *solver);

#ifdef __cplusplus
}
#endif
#endif
