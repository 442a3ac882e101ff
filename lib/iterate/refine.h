/* One block of right-hand sides on its way to the tolerance, with its vectors on either side. */
#ifndef LIB_ITERATE_REFINE_H
#define LIB_ITERATE_REFINE_H
#include "lib/solve/solve.h"

typedef struct {
    double tolerance;
    int max_steps;     /* 0 for a bare solve, without a residual */
    bool tries_harder; /* than refinement, where that stalls */
} refinement;

typedef struct {
    double backward_error; /* the largest over the columns */
    int steps;             /* likewise */
} solve_summary;

/* In a block_solve, each column of x is the best of its iterates, and `error` is that one's. */
typedef struct {
    solve_context *work;
    refinement limits;
    const vector_side *side;
    dense_block b, x, r, trial;
    double floor; /* that the errors were found with, as in a residual_job */
    double error[GPU_MAX_COLUMNS];
    int steps, steps_left;
} block_solve;

/* low_floor returns the floor of a componentwise error. */
double low_floor(const runtime *run);

/* solve_block solves, and refines as far as the limits and the gains allow. If b is x, a copy takes
 * its place. It may be called again once the factors have changed. */
mf_status solve_block(block_solve *s);

/* find_residual sets r and the errors for the present x. */
void find_residual(block_solve *s);

/* falls_short says whether any column misses the tolerance where more than refinement may help. */
bool falls_short(const block_solve *s);

/* iterate_on_stalled runs GMRES on the factors for those columns. The vectors must be on the host.
 */
mf_status iterate_on_stalled(block_solve *s);

void add_solve_summary(solve_summary *summary, const block_solve *s);

#endif
