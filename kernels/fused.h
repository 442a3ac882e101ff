/* Work on long vectors, for the iterations. A pass takes each row through several steps, so that a
 * vector is read once for all of them. What a step sums up goes to a table on the same side, from
 * which later passes take their coefficients: the host need not see it first. */
#ifndef KERNELS_FUSED_H
#define KERNELS_FUSED_H
#include "kernels/matrix.h"

enum {
    MAX_STEPS = 5,
    MAX_FUSED_PARTS = 2048, /* that the GPU sums up separately */
    NO_REDUCTION = -1
};

typedef struct {
    double re, im;
} reduction;

/* A coefficient is a constant, times one reduction and over another, where those are named. Over
 * zero it is zero. */
typedef struct {
    reduction constant;
    int32_t times, over;
} coefficient;

typedef enum {
    SET_SUM,             /* z = a x + b y, where NULL stands for zeros */
    SET_ENTRYWISE,       /* zᵢ = xᵢ yᵢ */
    SET_TIMES_NORM,      /* zᵢ = xᵢ ‖row i of A U‖₁, where an empty row counts as 1 */
    SET_OVER_NORM,       /* zᵢ = xᵢ / ‖row i of A U‖₁, likewise; 0 for a Schur unknown */
    SET_TIMES_UNIT,      /* z = U x */
    SET_OVER_UNIT,       /* z = U⁻¹ x; 0 for a Schur unknown */
    SET_FLIPPED,         /* z = x, conjugated if the matrix is complex symmetric */
    SET_RANDOM,          /* numbers in (−1, 1) that depend on their place alone */
    SET_JACOBI,          /* zᵢ = 1 / Aᵢᵢ, where the square of the unit stands in for 1 / 0 */
    SET_POSITIVE_JACOBI, /* the magnitudes of those */

    FIND_DOT,            /* xᴴ y */
    FIND_PAIRING,        /* xᵀ y, transposed as the matrix is */
    FIND_TOTAL,          /* ‖x‖₁ */
    FIND_LARGEST,        /* ‖x‖∞ */
    FIND_SCALED_LARGEST, /* ‖U⁻¹ x‖∞ */
    /* The normwise backward error, for the residual a x and the right-hand side y. The coefficient
     * b is the solution's FIND_LARGEST for the first, and its FIND_SCALED_LARGEST for the second.
     */
    FIND_ERROR,
    FIND_SCALED_ERROR,

    /* z = A x, and the pairing of x and z if it has a reduction. It is a pass by itself. */
    MULTIPLY
} step_kind;

HOST_AND_DEVICE bool finds_largest(step_kind kind) {
    return kind >= FIND_LARGEST && kind <= FIND_SCALED_ERROR;
}

typedef struct {
    step_kind kind;
    int32_t finds; /* this reduction, which no step of the same pass reads; or NO_REDUCTION */
    void *z;       /* may be x or y, but not to MULTIPLY */
    const void *x, *y;
    coefficient a, b;
} vector_step;

typedef struct {
    csr_matrix matrix;
    reduction *reductions;
    reduction *parts; /* on the GPU: MAX_FUSED_PARTS for each step */
    int32_t count;
    vector_step steps[MAX_STEPS];
} fused_kernel;

/* A narrowed_block holds vectors between the matrix's doubles and the floats of its factors. A
 * row's `columns` values lie together. Each column's floats are in units of a power of two, so that
 * no size is out of range. */
typedef struct {
    void *wide, *narrow;
    int64_t rows;
    int32_t columns;
    int32_t *exponent; /* by column: that of its largest value, plus EXPONENT_BIAS */
} narrowed_block;

enum { EXPONENT_BIAS = DBL_MAX_EXP };

#endif
