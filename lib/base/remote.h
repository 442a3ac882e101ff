/* The one table by which lib/mpi plugs in. Process 0 runs the code of a plain solver, and where
 * that needs the values or the factors, which are spread over all processes, it calls these. */
#ifndef LIB_BASE_REMOTE_H
#define LIB_BASE_REMOTE_H
#include "kernels/front.h"

#include <mfsolve.h>

struct mpi_state;
struct public_call;

/* A factor_request is what one factorization is asked for. */
typedef struct {
    pivot_rule rule;
    double shift;       /* that it adds to the eigenvalues of the equilibrated matrix */
    double spare_flops; /* that delayed pivots may add before it gives up; may be infinite */
} factor_request;

typedef struct {
    /* `call` runs on every process, in place of a public function. */
    mf_status (*call)(struct mpi_state *peers, const struct public_call *call);
    /* `load_values` gives each process its rows of the caller's values, and process 0 their form
     * and the units. It first hands the tree out again, if that is new. */
    mf_status (*load_values)(struct mpi_state *peers);
    /* `scale_again` replaces those units. */
    mf_status (*scale_again)(struct mpi_state *peers, bool thoroughly);
    /* `fetch_matrix` brings all values to process 0. */
    void (*fetch_matrix)(struct mpi_state *peers);
    /* `factor` first hands out a tree or values that process 0 alone has. It leaves the summary of
     * all factors there. */
    mf_status (*factor)(struct mpi_state *peers, factor_request request);
    /* `sweep` does a triangular solve, or a part of it, for vectors that process 0 has. */
    mf_status (*sweep)(struct mpi_state *peers, void *x, int32_t columns, mf_part part);
    /* `lend_pivots` gives process 0 a record of each front, with D and no L, until `return_pivots`
     * takes D back. It also finds the row that each column's pivot has eliminated. */
    mf_status (*lend_pivots)(struct mpi_state *peers, const int32_t **row_of_pivot);
    void (*return_pivots)(struct mpi_state *peers);
} remote_operations;

#endif
