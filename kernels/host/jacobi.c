/* Each rotation J clears one entry of Vᴴ A V, and V becomes V J. For singular values, the matrix is
 * rotated from the right alone, until the columns of A V are orthogonal. See Golub and Van Loan,
 * Matrix Computations, 4th edition, sections 8.5 and 8.6.3. */
#include "kernels/host/jacobi.h"

#include <stdlib.h>

/* Beside a largest entry of 1, this much is zero even between two values that are tiny. */
#define NEGLIGIBLE (REAL_EPSILON * REAL_EPSILON * REAL_EPSILON * REAL_EPSILON)
/* The convergence is quadratic, and takes about ten. */
enum { MAX_JACOBI_SWEEPS = 60 };

/* The Hermitian matrix [first, between; conj(between), second]. */
typedef struct {
    real first, second;
    scalar between;
} plane;

static plane plane_of(dense_block a, bool one_sided, int32_t p, int32_t q) {
    const scalar *x = vector_of(a, p), *y = vector_of(a, q);
    if (!one_sided) return (plane){real_part(x[p]), real_part(y[q]), y[p]};
    return (plane){real_part(dot(a.rows, x, x)), real_part(dot(a.rows, y, y)), dot(a.rows, x, y)};
}

static void rotate_columns(dense_block a, int32_t p, int32_t q, real cosine, scalar sine) {
    scalar *x = vector_of(a, p), *y = vector_of(a, q);
    for (int32_t i = 0; i < a.rows; i++) {
        const scalar old_x = x[i];
        x[i] = cosine * old_x - conjugate(sine) * y[i];
        y[i] = sine * old_x + cosine * y[i];
    }
}

/* Returns false if the plane of p and q is diagonal already. */
static bool rotate(dense_block a, dense_block v, bool one_sided, int32_t p, int32_t q) {
    const plane m = plane_of(a, one_sided, p, q);
    const double size = full_magnitude(m.between);
    const double rounding = REAL_EPSILON * (one_sided ? sqrt(a.rows) : 1);
    if (size <= NEGLIGIBLE + rounding * sqrt(fabs((double)m.first * m.second))) return false;
    const double ratio = ((double)m.second - m.first) / (2 * size);
    const double tangent = copysign(1, ratio) / (fabs(ratio) + hypot(1, ratio));
    const real cosine = 1 / hypot(1, tangent);
    const scalar sine = m.between * (real)(tangent * cosine / size);
    rotate_columns(a, p, q, cosine, sine);
    rotate_columns(v, p, q, cosine, sine);
    if (one_sided) return true;
    scalar *x = vector_of(a, p), *y = vector_of(a, q);
    x[p] = m.first - tangent * size;
    y[q] = m.second + tangent * size;
    x[q] = y[p] = 0;
    for (int32_t i = 0; i < a.rows; i++) {
        vector_of(a, i)[p] = conjugate(x[i]);
        vector_of(a, i)[q] = conjugate(y[i]);
    }
    return true;
}

static bool diagonalize(dense_block a, dense_block v, bool one_sided) {
    for (int sweep = 0; sweep < MAX_JACOBI_SWEEPS; sweep++) {
        bool rotated = false;
        for (int32_t p = 0; p < a.rows; p++)
            for (int32_t q = p + 1; q < a.rows; q++) rotated |= rotate(a, v, one_sided, p, q);
        if (!rotated) return true;
    }
    return false;
}

/* scale_down makes the largest entry 1. It returns the divisor, which is not finite if an entry is
 * not. */
static double scale_down(dense_block a) {
    double largest = REAL_MIN;
    for (int32_t j = 0; j < a.rows; j++)
        for (int32_t i = 0; i < a.rows; i++) {
            const double size = full_magnitude(vector_of(a, j)[i]);
            if (!isfinite(size)) return size;
            largest = wide_larger(size, largest);
        }
    for (int32_t j = 0; j < a.rows; j++)
        for (int32_t i = 0; i < a.rows; i++) vector_of(a, j)[i] /= (real)largest;
    return largest;
}

/* Moves the columns of v to a, in the ascending order of their values. */
static void sort_into(dense_block v, real *values, dense_block a) {
    for (int32_t c = 0; c < a.rows; c++) {
        int32_t least = c;
        for (int32_t k = c + 1; k < a.rows; k++)
            if (values[k] < values[least]) least = k;
        const real value = values[least];
        values[least] = values[c], values[c] = value;
        copy_block(one_column(v, least), one_column(a, c));
        if (least != c) copy_block(one_column(v, c), one_column(v, least));
    }
}

static bool decompose(dense_block a, bool one_sided, real *values) {
    const int32_t n = a.rows;
    const double scale = scale_down(a);
    if (n == 0 || !isfinite(scale)) return n == 0;
    const dense_block v = {calloc((size_t)n * n, sizeof(scalar)), n, n, n};
    if (!v.values) return false;
    for (int32_t c = 0; c < n; c++) vector_of(v, c)[c] = 1;
    const bool converged = diagonalize(a, v, one_sided);
    for (int32_t c = 0; c < n; c++)
        values[c] = scale * (one_sided ? norm(n, vector_of(a, c)) : real_part(vector_of(a, c)[c]));
    sort_into(v, values, a);
    free(v.values);
    return converged;
}

bool solve_by_rotations(dense_block a, real *values) {
    for (int32_t j = 0; j < a.rows; j++)
        for (int32_t i = j; i < a.rows; i++) vector_of(a, i)[j] = mirrored(vector_of(a, j)[i]);
    return decompose(a, IS_COMPLEX && !IS_HERMITIAN, values);
}

bool find_singular_vectors(dense_block a, real *values) { return decompose(a, true, values); }
