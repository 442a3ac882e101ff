/* What the host and the GPU agree on: the sparse matrix, its scale, and blocks of vectors. */
#ifndef KERNELS_MATRIX_H
#define KERNELS_MATRIX_H
#include "kernels/front.h"

#include <float.h>
#include <math.h>
#include <string.h>

/* A csr_matrix has the pattern of A + Aᵀ, by sorted rows. The values are as the caller gave them,
 * so a symmetric matrix's triangles may differ by rounding. */
typedef struct {
    int32_t n;
    int64_t *start;
    int32_t *column;
    void *values;
    /* The natural unit of each unknown: U A U is equilibrated, whatever units the caller chose. A
     * Schur unknown has the unit 0, which leaves it out of the system. */
    double *unit;
    double *row_sum;    /* of each row's magnitudes */
    double *scaled_sum; /* of the magnitudes in each row of A U */
    /* NULL, or the units of the columns, where `unit` is of the rows alone. */
    const double *column_unit;
    /* NULL, or marks the rows that have nothing but their diagonal. The rest of their columns has
     * then been peeled off, so that a symmetric matrix is left. */
    const bool *cleared;
} csr_matrix;

HOST_AND_DEVICE const double *column_units(const csr_matrix *a) {
    return a->column_unit ? a->column_unit : a->unit;
}

/* The other_sides are what loading fills beside a matrix that may be unsymmetric. */
typedef struct {
    csr_matrix transposed;
    bool *cleared;
} other_sides;

/* The csr_sources say which of the caller's values make up each entry of a csr_matrix. */
typedef struct {
    int64_t *start; /* an entry's terms; NULL if each has exactly one */
    int64_t *term;  /* k for the caller's value k, and ~k where that lies across the diagonal */
    bool full;      /* both triangles are given */
} csr_sources;

/* A dense_block is right-hand sides or solutions as the caller has them: by columns, in the
 * original order. */
typedef struct {
    void *values;
    int64_t ld;
    int32_t rows, columns;
} dense_block;

/* In a row_transform, row i of a dense_block is row position[i] of the factored matrix, times
 * scale[i]. */
typedef struct {
    const int32_t *position;
    const double *scale;
} row_transform;

/* A scaling_kind is one of the steps that find the units. lib/matrix/scaling.c explains them. */
typedef enum {
    START_UNITS,
    SURVEY_ROWS,
    CHOOSE_ANCHORS,
    BID_FOR_ANCHORS,
    CLIP_ANCHORS,
    FILL_UNITS,
    BALANCE_COUPLINGS,
    BALANCE_MEANS,
    BALANCE_SUMS,
    BALANCE_MAXIMA
} scaling_kind;

HOST_AND_DEVICE bool has_findings(scaling_kind kind) {
    return kind == SURVEY_ROWS || kind == CHOOSE_ANCHORS || kind == BID_FOR_ANCHORS ||
           kind == BALANCE_MAXIMA;
}

/* A scaling_step is one step on all rows, from one array of units to another. */
typedef struct {
    scaling_kind kind;
    /* CHOOSE_ANCHORS takes the sign of their diagonal, and the three balances of p-norms the number
     * of square roots that they take of each entry. */
    int32_t argument;
    const double *from;
    double *to;
    const int32_t *schur_place; /* not negative for a Schur unknown; NULL if there are none */
    /* NULL, or the columns' units, for a step on the rows alone of A, or of its transpose. */
    const double *across;
    bool on_transpose;
} scaling_step;

/* What loading the values, or a scaling step, can find in a row. */
enum {
    ROW_NOT_FINITE = 1 << 0,
    ROW_UNLIKE_COLUMN = 1 << 1,
    ROW_FAR_FROM_COLUMN = 1 << 14, /* by more than rounding or a cleared row could explain */
    ROW_CLEARED = 1 << 15,         /* and its column is not */
    ROW_UNBALANCED = 1 << 2,       /* its largest scaled entry is not near 1 */
    ROW_WEAK_DIAGONAL = 1 << 3,    /* so that its pivot may need a partner */
    ROW_WIDE_RANGE = 1 << 4,       /* of a constraint's scaled entries */
    ROW_UNREACHED = 1 << 5,        /* no anchor has given it a unit */
    ROW_REGULARIZED = 1 << 6,      /* its diagonal has the other sign than the anchors' */
    ROW_NOISY = 1 << 7,        /* its diagonal, or another of the anchors' sign, is far too small */
    ROW_NOT_DOMINANT = 1 << 8, /* its diagonal exceeds the rest by under DOMINANCE_MARGIN */
    ROW_CHANGED = 1 << 9       /* its scaled sum is not that of the last survey */
};

/* A symmetric matrix with no ROW_NOT_DOMINANT has no eigenvalue below this in natural units, by
 * Gershgorin's theorem on U² A. */
#define DOMINANCE_MARGIN 1e-6

typedef struct {
    int32_t flags;        /* that any row has */
    int32_t sign_balance; /* the positive diagonal entries, less the negative ones */
} row_findings;

/* A scaled_copy says where the scaled matrix S A S + shift (S / U)² goes, by the columns of the
 * tree. That is U A U with `shift` added to its eigenvalues, but scaled by powers of two, which
 * round nothing. */
typedef struct {
    const double *scale; /* S */
    double shift;
    void *values;
    bool narrow;                /* whether those are built on floats, whatever the matrix is */
    const double *column_scale; /* NULL, or the S on the right */
} scaled_copy;

/* The couplings are the scaled entries between the levels of a block triangular form, by the rows
 * of the tree. */
typedef struct {
    const int64_t *start;
    const int32_t *unknown;
    const void *values;
} couplings;

/* The vector_norms are of one column of x, for the backward error. */
typedef struct {
    double plain, scaled; /* ‖x‖∞ and ‖U⁻¹ x‖∞ */
} vector_norms;

/* A residual_job asks for r = b − A x. The backward error takes entries of x for no smaller than
 * `floor` times the largest, in natural units: 0 makes it componentwise, and 1 normwise. */
typedef struct {
    dense_block b, x, r;
    double floor;
} residual_job;

/* The root_sums are the lower triangle of −A_SI A_II⁻¹ A_IS, which is the root's contribution. */
typedef struct {
    contribution sums;
    const int32_t *row; /* there, of each unknown in the caller's list */
} root_sums;

/* A scale stays within 2 to this power either way, so its products with sane data are finite. */
enum { WIDEST_EXPONENT = 900 };

/* exponent_of returns ilogb, without the call; a subnormal number counts as the largest of them. */
HOST_AND_DEVICE int exponent_of(double positive) {
    uint64_t bits;
    memcpy(&bits, &positive, sizeof bits);
    return (int)(bits >> (DBL_MANT_DIG - 1)) - (DBL_MAX_EXP - 1);
}

HOST_AND_DEVICE double shifted_scale(double scale, int exponent) {
    exponent = max32(-WIDEST_EXPONENT, min32(exponent_of(scale) + exponent, WIDEST_EXPONENT));
    const uint64_t bits = (uint64_t)(exponent + DBL_MAX_EXP - 1) << (DBL_MANT_DIG - 1);
    memcpy(&scale, &bits, sizeof scale);
    return scale;
}

/* rounded_unit returns the power of two that is nearest to a unit, or 0 for 0. */
HOST_AND_DEVICE double rounded_unit(double unit) {
    return unit == 0 ? 0 : shifted_scale(1.4142135623730951 * unit, 0);
}

/* random_at returns a number in (−1, 1) that depends on its place alone. */
HOST_AND_DEVICE double random_at(uint64_t place) {
    uint64_t bits = place + 1;
    for (int round = 0; round < 3; round++) bits = (bits ^ bits >> 31) * 0x9E3779B97F4A7C15U;
    return ((double)(bits >> 12) + 0.5) * 0x1p-51 - 1;
}

#endif
