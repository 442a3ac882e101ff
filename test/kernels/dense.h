/* The dense reference for the front kernels: whole matrices of complex doubles, which BLAS
 * multiplies. All that it reads lies in the host's memory. */
#ifndef TEST_KERNELS_DENSE_H
#define TEST_KERNELS_DENSE_H
#include "kernels/summary.h"
#include "test/kernels/tree.h"

/* check_assembly compares the columns of front f with the sum of its entries and its children. */
void check_assembly(const test_tree *t, int32_t f, const int32_t *unknowns);

/* check_front checks that this sum is L D U plus the contribution of front f, that L and U obey the
 * threshold, and that each unknown has met the fate of its role. */
void check_front(const test_tree *t, int32_t f);

/* check_block checks that the block, which was `before`, has lost its part of front f's L D Lᵀ. */
void check_block(const test_tree *t, int32_t f, const dense_front *block, const number *before);

/* check_summary compares the summary of all fronts with their D, and with the roles. */
void check_summary(const test_tree *t, const factor_summary *summary);

/* The solve_parts are those from `first` to `last`, of the factors or of their transpose. */
typedef struct {
    mf_part first, last;
    bool transposed;
} solve_parts;

/* A tree_sweep applies the inverses of the parts to x, whose rows lie together. */
typedef void tree_sweep(const test_tree *t, void *x, int32_t columns, solve_parts parts);

/* check_sweeps checks that the sweep undoes the products with L, D and U, alone and together. */
void check_sweeps(const test_tree *t, tree_sweep *sweep, int32_t columns);

#endif
