/* Sparse right-hand sides, and chosen entries of x. */
#ifndef LIB_SOLVE_PRUNED_H
#define LIB_SOLVE_PRUNED_H
#include "lib/solve/solve.h"

/* A sparse_system is the arguments of mf_solve_sparse, once they are checked. */
typedef struct {
    int64_t columns;
    const int64_t *start, *row,
        *wanted; /* all count from the matrix's base; the last may be NULL */
    const void *values;
    dense_block x;
} sparse_system;

/* can_prune says whether a sweep on the host is all that there is to a solve. */
static inline bool can_prune(const solve_context *work) {
    return !has_gpu_fronts(work->factors) && !is_singular(work->factors) && !is_outdated(work) &&
           !is_mixed(work->run) && !reduces(work) && !work->tree->levels;
}

/* add_column adds these values, in the places of column c's, to a dense vector. */
void add_column(const solve_context *work, const sparse_system *given, int64_t c,
                const void *values, void *dense);

/* solve_pruned solves by the factors alone, without a residual. */
mf_status solve_pruned(solve_context *work, const sparse_system *given);

/* The rest is shared by sparse.c and pruned.c. */

typedef struct {
    int32_t *front; /* ascending */
    int32_t count;
} front_list;

/* list_ancestors lists the fronts that own these of the tree's unknowns, and all above them. There
 * must be room for all fronts. It returns their number. */
int32_t list_ancestors(const assembly_tree *tree, const int32_t *unknowns, int32_t count,
                       int32_t *fronts);

/* In a pruned_sweep, only the rows of x that its fronts have mean anything. */
typedef struct {
    front_list forward, backward;
    void *x;
    int32_t columns;
} pruned_sweep;

/* clear_pruned sets those rows to zero. */
void clear_pruned(const solve_context *work, const pruned_sweep *sweep);
mf_status sweep_pruned(solve_context *work, const pruned_sweep *sweep);

#endif
