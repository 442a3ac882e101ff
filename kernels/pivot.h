/* The arithmetic of 1×1 and 2×2 pivots, for host and GPU: the threshold tests, D and its inverse.
 */
#ifndef KERNELS_PIVOT_H
#define KERNELS_PIVOT_H
#include "kernels/scalar.h"
#include "kernels/summary.h"

/* The pair_magnitudes describe the pivot [a b; b c]. All are magnitudes, and all but b are divided
 * by |b|, so that no product overflows. `beside_*` is the largest entry of that column outside the
 * pivot. */
typedef struct {
    double a, c, determinant, beside_a, beside_c;
} pair_magnitudes;

/* pair_passes is true if the determinant did not cancel and |pivot⁻¹| beside ≤ 1/u. False for any
 * NaN. */
HOST_AND_DEVICE bool pair_passes(pair_magnitudes pair, double u) {
    return pair.determinant >= 0.5 && pair.determinant >= 0.5 * pair.a * pair.c &&
           pair.determinant < 1 / NULL_COLUMN &&
           u * (pair.c * pair.beside_a + pair.beside_c) <= pair.determinant &&
           u * (pair.beside_a + pair.a * pair.beside_c) <= pair.determinant;
}

/* single_passes is true if a 1×1 pivot of this magnitude may divide a column whose largest entry is
 * `beside`. */
HOST_AND_DEVICE bool single_passes(real pivot, real beside, real u) {
    return pivot >= NULL_COLUMN && pivot < 1 / NULL_COLUMN && u * beside <= pivot;
}

/* pivot_size is negative for a pivot whose sign the rule forbids. */
HOST_AND_DEVICE real pivot_size(scalar pivot, pivot_rule rule) {
    return rule.definite && !rule.any_sign ? real_part(pivot) : magnitude(pivot);
}

HOST_AND_DEVICE bool passes_in_order(scalar pivot, pivot_rule rule) {
    const real size = pivot_size(pivot, rule);
    return size >= rule.null_column && single_passes(size, 0, 0);
}

/* The entry beside a 2×2 pivot's diagonal is its scale times its phase, and the pivot's determinant
 * is that of the diagonal less the square of the scale. */
HOST_AND_DEVICE scalar pair_scale(scalar beside) {
    return IS_HERMITIAN ? (scalar)magnitude(beside) : beside;
}
HOST_AND_DEVICE scalar pair_phase(scalar beside) {
    return IS_HERMITIAN ? beside / magnitude(beside) : (scalar)1;
}

/* A pivot_row is row k of D or of D⁻¹: `diagonal` in column k, and `beside` in column `partner`. */
typedef struct {
    scalar diagonal, beside;
    int32_t partner; /* k itself for a 1×1 pivot */
} pivot_row;

HOST_AND_DEVICE pivot_row row_of_d(const scalar *d, int32_t k) {
    const scalar *pivot = d + 2 * (int64_t)k;
    if (pivot[1] != 0) return (pivot_row){pivot[0], mirrored(pivot[1]), k + 1};
    if (k > 0 && pivot[-1] != 0) return (pivot_row){pivot[0], pivot[-1], k - 1};
    return (pivot_row){pivot[0], 0, k};
}

/* inverse_of_single gives a null pivot the inverse zero, which picks one solution of a singular
 * system. */
HOST_AND_DEVICE pivot_row inverse_of_single(scalar pivot, int32_t k) {
    return (pivot_row){pivot == 0 ? 0 : 1 / pivot, 0, k};
}

/* inverse_of_pair returns the first row of [own beside; besideᵀ other]⁻¹, given the scale and the
 * phase of `beside`. */
HOST_AND_DEVICE pivot_row inverse_of_pair(scalar scale, scalar phase, scalar own, scalar other,
                                          int32_t partner) {
    const scalar ratio = other / scale, divisor = ratio * own - scale;
    return (pivot_row){ratio / divisor, -phase / divisor, partner};
}

HOST_AND_DEVICE pivot_row row_of_inverse(const scalar *d, int32_t k) {
    const pivot_row row = row_of_d(d, k);
    if (row.partner == k) return inverse_of_single(row.diagonal, k);
    return inverse_of_pair(pair_scale(row.beside), pair_phase(row.beside), row.diagonal,
                           d[2 * (int64_t)row.partner], row.partner);
}

/* inverse_unless returns row k of D⁻¹, or of the identity for a solve by parts. */
HOST_AND_DEVICE pivot_row inverse_unless(bool skipped, const scalar *d, int32_t k) {
    return skipped ? (pivot_row){1, 0, k} : row_of_inverse(d, k);
}

/* signed_size returns a magnitude with its sign, but for a complex symmetric matrix, which has no
 * inertia. */
HOST_AND_DEVICE double signed_size(scalar x) {
    return IS_COMPLEX && !IS_HERMITIAN ? full_magnitude(x) : real_part(x);
}

/* phase_of returns the angle that signed_size leaves out. */
HOST_AND_DEVICE double phase_of(scalar x) {
    return IS_COMPLEX && !IS_HERMITIAN ? atan2((double)imaginary_part(x), (double)real_part(x)) : 0;
}

/* multiply_pivots is add_pivots, but takes and returns the product of the pivots whose logarithm is
 * still to be added. */
HOST_AND_DEVICE double multiply_pivots(factor_summary *summary, const dense_front *front,
                                       int32_t first, int32_t step, double product) {
    const scalar *d = (const scalar *)front->d;
    for (int32_t k = first; k < front->pivots; k += step) {
        const pivot_row row = row_of_d(d, k);
        /* A 2×2 pivot [a b; b c] has the determinant b (a c / b − b). */
        double factor = signed_size(row.diagonal);
        if (row.partner > k) factor = magnitude(row.beside);
        double eigenvalue = fabs(factor);
        if (row.partner == k) summary->phase += phase_of(row.diagonal);
        if (row.partner < k) {
            const real size = magnitude(row.beside);
            const scalar other = d[2 * (int64_t)row.partner];
            const scalar scale = pair_scale(row.beside);
            const scalar rest = (other / scale * row.diagonal - scale) * (scale / size);
            factor = signed_size(rest);
            summary->phase += phase_of(rest);
            if (factor > 0 && signed_size(row.diagonal) < 0) summary->negative += 2;
            eigenvalue = fabs(factor) * size /
                         larger(size, larger(magnitude(row.diagonal), magnitude(other)));
        }
        if (factor != 0 && eigenvalue < summary->smallest_pivot)
            summary->smallest_pivot = eigenvalue, summary->weakest_unknown = front->order[k];
        summary->negative += factor < 0;
        summary->zero += factor == 0;
        if (factor != 0) product *= fabs(factor);
        if (product < 1e-100 || product > 1e100) {
            summary->log_abs_determinant += log(product);
            product = 1;
        }
    }
    return product;
}

/* add_pivots adds what the pivots first, first + step, ... say. The front's `order` holds
 * unknowns. */
HOST_AND_DEVICE void add_pivots(factor_summary *summary, const dense_front *front, int32_t first,
                                int32_t step) {
    const double product = multiply_pivots(summary, front, first, step, 1);
    if (product != 1) summary->log_abs_determinant += log(product);
}

#endif
