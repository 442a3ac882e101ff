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

/* The first mirrors x, as the matrix's transpose does, and the second conjugates it. */
scalar pairing(int32_t n, const scalar *x, const scalar *y) TYPED(pairing);
scalar dot(int32_t n, const scalar *x, const scalar *y) TYPED(dot);
real norm(int32_t n, const scalar *x) TYPED(norm);
/* add_multiple sets y += factor x, and the next function x *= factor. */
void add_multiple(int32_t n, scalar factor, const scalar *x, scalar *y) TYPED(add_multiple);
void multiply_by(int32_t n, scalar factor, scalar *x) TYPED(multiply_by);
/* normalize gives x the length 1, unless it is zero, and returns the length that it had. */
double normalize(int32_t n, scalar *x) TYPED(normalize);

void copy_block(dense_block from, dense_block to) TYPED(copy_block);
void clear_block(dense_block block) TYPED(clear_block);
void flip_block(dense_block block) TYPED(flip_block);
/* fill_randomly writes numbers in (−1, 1) that depend on their place alone. */
void fill_randomly(dense_block block) TYPED(fill_randomly);

/* orthogonalize takes the orthonormal `basis` out of x, and adds to `parts`, unless NULL, how much
 * of each. */
void orthogonalize(dense_block basis, scalar *x, scalar *parts) TYPED(orthogonalize);
/* orthonormalize zeroes a column that depends on those before it. */
void orthonormalize(dense_block block) TYPED(orthonormalize);
/* find_basis does so for many columns that are independent, by LAPACK's QR. */
enum { BASIS_WORK = 65 }; /* scalars a column */
void find_basis(dense_block block, scalar *work) TYPED(find_basis);
/* product = aᵀ b, and result = a q. */
void pairings(dense_block a, dense_block b, dense_block product) TYPED(pairings);
void combine(dense_block a, const scalar *q, scalar *result) TYPED(combine);

/* Overwrites a small symmetric matrix with its eigenvectors, and finds the values, ascending; of a
 * complex symmetric one, the singular values and the right vectors. False if LAPACK fails. */
enum { EIGENPROBLEM_WORK = 6 }; /* scalars a row */
bool solve_eigenproblem(dense_block a, real *values, scalar *work) TYPED(solve_eigenproblem);

/* find_singular_vectors does the latter for any small square matrix, by Jacobi's method, which
 * finds tiny values to many digits. */
bool find_singular_vectors(dense_block a, real *values) TYPED(find_singular_vectors);

#endif
