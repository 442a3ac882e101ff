/* The arithmetic of a step on one row, for host and GPU. */
#ifndef KERNELS_STEP_H
#define KERNELS_STEP_H
#include "kernels/entry.h"
#include "kernels/fused.h"

HOST_AND_DEVICE wide_scalar evaluate(coefficient c, const reduction *reductions) {
    const wide_scalar times = c.times == NO_REDUCTION ? 1 : from_reduction(reductions[c.times]);
    const wide_scalar over = c.over == NO_REDUCTION ? 1 : from_reduction(reductions[c.over]);
    return over == 0 ? over : from_reduction(c.constant) * (times / over);
}

HOST_AND_DEVICE double row_norm(const csr_matrix *a, int64_t i) {
    return a->scaled_sum[i] > 0 ? a->scaled_sum[i] : 1;
}

HOST_AND_DEVICE scalar inverse_diagonal(const csr_matrix *a, int32_t i) {
    const scalar diagonal = entry_at(a, i, i), one = 1;
    const scalar inverse = diagonal == 0 ? one : one / diagonal;
    if (diagonal != 0 && isfinite(full_magnitude(inverse))) return inverse;
    const real square = (real)(a->unit[i] * column_units(a)[i]);
    return square >= REAL_MIN && isfinite(square) ? (scalar)square : one;
}

HOST_AND_DEVICE scalar entry_of(const void *vector, int64_t i) {
    return vector ? ((const scalar *)vector)[i] : 0;
}

HOST_AND_DEVICE scalar times_double(scalar x, double factor) {
    return (scalar)((wide_scalar)x * factor);
}

/* value_of_row returns zᵢ, for a step that sets it. */
HOST_AND_DEVICE scalar value_of_row(const fused_kernel *kernel, step_kind kind, int64_t i, scalar a,
                                    scalar x, scalar b, scalar y) {
    const double *unit = kernel->matrix.unit;
    switch (kind) {
    case SET_SUM:
        return a * x + b * y;
    case SET_ENTRYWISE:
        return x * y;
    case SET_TIMES_NORM:
        return times_double(x, row_norm(&kernel->matrix, i));
    case SET_OVER_NORM:
        return unit[i] > 0 ? (scalar)((wide_scalar)x / row_norm(&kernel->matrix, i)) : 0;
    case SET_TIMES_UNIT:
        return times_double(x, unit[i]);
    case SET_OVER_UNIT:
        return unit[i] > 0 ? (scalar)((wide_scalar)x / unit[i]) : 0;
    case SET_FLIPPED:
        return flipped(x);
    case SET_RANDOM:
        return (real)random_at((uint64_t)i);
    case SET_JACOBI:
        return inverse_diagonal(&kernel->matrix, (int32_t)i);
    default:
        return (real)full_magnitude(inverse_diagonal(&kernel->matrix, (int32_t)i));
    }
}

/* term_of_row returns what row i adds to a product of two vectors; and to any other reduction,
 * where NaN counts as infinite. */
HOST_AND_DEVICE wide_scalar term_of_row(step_kind kind, scalar x, scalar y) {
    return (wide_scalar)(kind == FIND_DOT ? conjugate(x) : mirrored(x)) * (wide_scalar)y;
}

HOST_AND_DEVICE double size_of_row(const fused_kernel *kernel, step_kind kind, int64_t i, scalar a,
                                   scalar x, scalar b, scalar y) {
    const csr_matrix *m = &kernel->matrix;
    if (kind == FIND_ERROR || kind == FIND_SCALED_ERROR)
        return row_error(a * x, y,
                         (kind == FIND_ERROR ? m->row_sum : m->scaled_sum)[i] * real_part(b));
    const double size = kind == FIND_SCALED_LARGEST ? scaled_size(m, i, x) : full_magnitude(x);
    return isnan(size) ? INFINITY : size;
}

HOST_AND_DEVICE wide_scalar merged(step_kind kind, wide_scalar a, wide_scalar b) {
    if (!finds_largest(kind)) return a + b;
    return wide_larger(to_reduction(a).re, to_reduction(b).re);
}

/* biased_exponent serves a narrowed_block. */
HOST_AND_DEVICE int32_t biased_exponent(scalar x) {
    return exponent_of(full_magnitude(x)) + EXPONENT_BIAS;
}

HOST_AND_DEVICE narrow_scalar narrowed(scalar x, int32_t exponent) {
    return (narrow_scalar)times_double(x, shifted_scale(1, EXPONENT_BIAS - exponent));
}

HOST_AND_DEVICE scalar widened(narrow_scalar x, int32_t exponent) {
    return times_double((scalar)x, shifted_scale(1, exponent - EXPONENT_BIAS));
}

#endif
