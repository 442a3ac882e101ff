/* The factored matrix Â = P S A S Pᵀ as an operator, on vectors in the order of elimination.
 * There each connected part of the matrix, a tree of its own, is a run of consecutive unknowns. */
#ifndef LIB_SCALED_H
#define LIB_SCALED_H
#include "kernels/subspace.h"
#include "lib/solve.h"

static inline int32_t count_parts(const front_tree *tree) {
    return child_count(tree, tree->fronts);
}
span fronts_of_part(const front_tree *tree, int32_t part);
span unknowns_of_part(const front_tree *tree, int32_t part);

/* An empty block when `memory` fails. */
dense_block take_block(region *memory, int32_t rows, int32_t columns);

/* y = Â x, where both hold just these unknowns, which are whole parts. */
void multiply_scaled(const substitution *work, span unknowns, const scalar *x, scalar *y);

/* x = Â⁻¹ x by the factors, for any number of columns. Returns false when memory runs out. */
bool solve_scaled(substitution *work, dense_block x);

/* S rounds the equilibration to powers of two; T Â T has it exactly. */
typedef struct {
    real *t;
    real norm; /* ‖T Â T‖₂, from below */
} equilibrium;

/* Its `t` is NULL when `memory` fails. */
equilibrium find_equilibrium(const substitution *work, region *memory);

/* The 2-norm condition number of the equilibrated matrix outside its null space, from below. */
mf_status estimate_condition(substitution *work, double *condition);

#endif
