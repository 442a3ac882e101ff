/* What the values say before any is eliminated: how to scale them, and which pivots need a partner.
 */
#ifndef LIB_SCALING_H
#define LIB_SCALING_H
#include "lib/tree.h"

typedef struct {
    region memory;
    double *scale; /* S, by the caller's numbering */
    /* Of an unknown that can only be eliminated in a 2×2 pivot, the other one; else -1. */
    int32_t *partner;
    int32_t pairs;
    bool by_matching; /* whether the scale is other than the plain one */
    double *work;
} scaling;

/* Finds powers of two S that bring the largest entry of each row of S A S near 1, so that a pivot
 * test compares like with like and scaling rounds nothing. Returns false when memory runs out. */
bool equilibrate(runtime *run, const csr_matrix *a, scaling *s);

/* After that: the scale from the rows' largest entries alone, and no pairs. */
void equilibrate_plainly(const runtime *run, const csr_matrix *a, scaling *s);

/* True if the tree keeps so many partners apart that ordering anew costs less than their delays. */
bool worth_reordering(runtime *run, const csr_matrix *a, const scaling *s, const front_tree *tree);

#endif
