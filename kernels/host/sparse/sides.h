/* The operations of kernels/host.h on a matrix that may be unsymmetric. Memory bounds their speed,
 * so one variant serves all processors. */
#ifndef KERNELS_HOST_SPARSE_SIDES_H
#define KERNELS_HOST_SPARSE_SIDES_H
#include "kernels/matrix.h"
#include "kernels/scalar.h"

row_findings load_both_sides(const csr_matrix *a, const other_sides *other,
                             const csr_sources *sources, const void *values, double *first_unit,
                             int threads) TYPED(load_both_sides);
void peel_columns(const csr_matrix *a, const other_sides *other, int threads) TYPED(peel_columns);
void lift_block(const csr_matrix *a, const other_sides *other, bool transposed, dense_block block,
                int threads) TYPED(lift_block);
void conjugate_block(dense_block block) TYPED(conjugate_block);
void subtract_couplings(couplings list, span rows, int32_t columns, void *x)
    TYPED(subtract_couplings);

#endif
