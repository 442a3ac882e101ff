/* Dense work on a few long vectors, for the iterations that are built on the factors. It runs on
 * the calling thread: beside the solves between its calls, it takes little time. */
#ifndef KERNELS_SUBSPACE_H
#define KERNELS_SUBSPACE_H
#include "kernels/host.h"
#include "kernels/scalar.h"

static inline scalar *vector_of(dense_block block, int32_t c) {
    return (scalar *)block.values + c * block.ld;
}

static inline dense_block sub_block(dense_block block, span rows, span columns) {
    return (dense_block){vector_of(block, columns.first) + rows.first, block.ld, length(rows),
                         length(columns)};
}

static inline dense_block one_column(dense_block block, int32_t c) {
    return sub_block(block, (span){0, block.rows}, (span){c, c + 1});
}

scalar dot(int32_t n, const scalar *x, const scalar *y);
real norm(int32_t n, const scalar *x);
/* y += factor x, and x *= factor. */
void add_multiple(int32_t n, scalar factor, const scalar *x, scalar *y);
void multiply_by(int32_t n, scalar factor, scalar *x);
/* Gives x the length 1, unless it is zero, and returns the length that it had. */
real normalize(int32_t n, scalar *x);

void copy_block(dense_block from, dense_block to);
void clear_block(dense_block block);
/* With numbers in (−1, 1) that depend on their place alone. */
void fill_randomly(dense_block block);

/* Takes the orthonormal `basis` out of x, and adds to `parts`, unless NULL, how much of each. */
void orthogonalize(dense_block basis, scalar *x, scalar *parts);
/* The same for `columns` vectors, at most HOST_MAX_COLUMNS, whose rows lie together. */
void orthogonalize_rows(dense_block basis, scalar *x, int32_t columns);
/* A column that depends on those before it becomes zero. */
void orthonormalize(dense_block block);
/* product = aᵀ b, and result = a q. */
void inner_products(dense_block a, dense_block b, dense_block product);
void combine(dense_block a, const scalar *q, scalar *result);

/* Solves a q = λ metric q, for small symmetric matrices of which `metric`, if given, is definite.
 * Both are overwritten, a with the vectors. `work` has room for 3 × order. False if LAPACK fails.
 */
bool solve_eigenproblem(dense_block a, const dense_block *metric, real *values, scalar *work);

#endif
