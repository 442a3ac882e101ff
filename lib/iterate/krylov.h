/* The iterative methods, as the rest of the library uses them. */
#ifndef LIB_ITERATE_KRYLOV_H
#define LIB_ITERATE_KRYLOV_H

#include "lib/iterate/space.h"

/* These two are the words of the options "method" and "preconditioner". */
typedef enum { METHOD_DIRECT, METHOD_CG, METHOD_GMRES, METHOD_BICGSTAB } method_choice;
typedef enum { BY_JACOBI, BY_NOTHING, BY_FACTORS } preconditioner_choice;

typedef struct {
    method_choice method;
    preconditioner_choice preconditioner;
    double tolerance;
    int64_t max_iterations;
    int32_t restart;
    bool trusts_large_x; /* since something else knows whether the matrix is singular */
    bool takes_guess, waits_for_gpu;
} iteration_rules;

typedef struct {
    double backward_error; /* the largest over the columns */
    int64_t iterations;    /* likewise */
    bool is_timed;
    operation_seconds seconds;
} iteration_summary;

/* solve_iteratively runs on this side. For NULL that is the GPU if it has the matrix, and the
 * factors that are needed; and else the host. It appends an mf_iterate to `log` for each iteration.
 */
mf_status solve_iteratively(solve_context *work, const vector_side *side, right_hand_sides given,
                            iteration_rules rules, growing_list *log, iteration_summary *summary);

#endif
