/* The arithmetic on single entries and rows of the sparse matrix, for host and GPU. */
#ifndef KERNELS_ENTRY_H
#define KERNELS_ENTRY_H
#include "kernels/fused.h"
#include "kernels/scalar.h"

/* How far, in roundings of the equilibrated matrix, A(i,j) and A(j,i) may differ. */
enum { SYMMETRY_ROUNDINGS = 128 };

HOST_AND_DEVICE wide_scalar from_reduction(reduction t) {
#if !IS_COMPLEX
    return t.re;
#elif defined __cplusplus
    return {t.re, t.im};
#else
    return __builtin_complex(t.re, t.im);
#endif
}

HOST_AND_DEVICE reduction to_reduction(wide_scalar x) {
#if !IS_COMPLEX
    return (reduction){x, 0};
#elif defined __cplusplus
    return {x.re, x.im};
#else
    return (reduction){creal(x), cimag(x)};
#endif
}

/* The two_sides are what the caller gave for one entry, on its own side of the diagonal and on the
 * other, mirrored. */
typedef struct {
    scalar direct, across;
} two_sides;

HOST_AND_DEVICE two_sides sum_terms(const csr_sources *sources, const scalar *values,
                                    int64_t entry) {
    two_sides sum = {0, 0};
    const int64_t first = sources->start ? sources->start[entry] : entry;
    const int64_t end = sources->start ? sources->start[entry + 1] : entry + 1;
    for (int64_t t = first; t < end; t++) {
        const int64_t k = sources->term[t];
        const scalar value = values[k >= 0 ? k : ~k];
        if (k >= 0)
            sum.direct += value;
        else
            sum.across += mirrored(value);
    }
    return sum;
}

/* entry_and_mirror returns entry p, which lies in row i, and what symmetry says that it should
 * equal. */
HOST_AND_DEVICE two_sides entry_and_mirror(const csr_matrix *a, const csr_sources *sources,
                                           const scalar *values, int32_t i, int64_t p) {
    two_sides given = sum_terms(sources, values, p);
    if (sources->full && a->column[p] != i) return given;
    given.direct += given.across;
    given.across = a->column[p] == i ? mirrored(given.direct) : given.direct;
    return given;
}

/* A loaded_row is what loading has seen of a row so far. */
typedef struct {
    double sum;
    int32_t flags;
} loaded_row;

/* first_unit_of returns the unit that a diagonal entry gives its row, |A(i,i)|^(−1/2) with the
 * entry's sign; or 0. */
HOST_AND_DEVICE double first_unit_of(scalar diagonal) {
    const real re = real_part(diagonal), im = imaginary_part(diagonal);
    return diagonal == 0 ? 0 : copysign(1 / sqrt(full_magnitude(diagonal)), re != 0 ? re : im);
}

/* load_entry sets entry p, which lies in row i, from the caller's values. */
HOST_AND_DEVICE void load_entry(const csr_matrix *a, const csr_sources *sources,
                                const scalar *values, int32_t i, int64_t p, loaded_row *row,
                                double *first_unit) {
    const two_sides given = entry_and_mirror(a, sources, values, i, p);
    const double size = full_magnitude(given.direct);
    ((scalar *)a->values)[p] = given.direct;
    row->sum += size;
    if (!(size <= DBL_MAX)) row->flags |= ROW_NOT_FINITE;
    if (given.direct != given.across &&
        full_magnitude(given.direct - given.across) > SYMMETRY_ROUNDINGS * REAL_EPSILON * size)
        row->flags |= ROW_UNLIKE_COLUMN;
    if (a->column[p] == i) *first_unit = first_unit_of(given.direct);
}

/* finite_sum caps a norm. Too small a norm only overstates an error, and an infinite one would hide
 * any. */
HOST_AND_DEVICE double finite_sum(double sum) { return sum > DBL_MAX ? DBL_MAX : sum; }

/* asymmetry_of says how far entry p, of row i, is from its mirror image, where up to 1 is rounding.
 * A Schur unknown has no unit, so its entries are held against the norms of their rows. */
HOST_AND_DEVICE double asymmetry_of(const csr_matrix *a, two_sides given, int32_t i, int64_t p) {
    if (given.direct == given.across) return 0;
    const int32_t j = a->column[p];
    if (a->cleared && (a->cleared[i] || a->cleared[j])) return 0;
    const double difference = full_magnitude(given.direct - given.across);
    const double scaled = a->unit[i] > 0 && a->unit[j] > 0
                              ? difference * a->unit[i] * a->unit[j]
                              : difference / wide_larger(a->row_sum[i], a->row_sum[j]);
    return fmin(scaled, difference / full_magnitude(given.direct)) /
           (SYMMETRY_ROUNDINGS * REAL_EPSILON);
}

/* entry_at returns A(i, j), or 0 where that is no entry. */
HOST_AND_DEVICE scalar entry_at(const csr_matrix *a, int32_t i, int32_t j) {
    const int64_t start = a->start[i], end = a->start[i + 1];
    const int64_t p = start + count_below(a->column + start, (int32_t)(end - start), j);
    return p < end && a->column[p] == j ? ((const scalar *)a->values)[p] : 0;
}

/* copy_scaled_entry writes value k of the copy, which is the entry at this offset in row i. The
 * offset −1 stands for an entry that the matrix lacks. A Schur unknown's row is not
 * scaled. */
HOST_AND_DEVICE void copy_scaled_entry(const csr_matrix *a, const scaled_copy *copy, int32_t i,
                                       int32_t offset, int64_t k) {
    const int64_t p = a->start[i] + offset;
    const int32_t j = offset < 0 ? i : a->column[p];
    const double own = copy->scale[i],
                 other = (copy->column_scale ? copy->column_scale : copy->scale)[j];
    scalar value = offset < 0 ? 0 : mirrored(((const scalar *)a->values)[p]);
    value = (scalar)((wide_scalar)value * own * (other > 0 ? other : 1));
    if (j == i) value = on_diagonal(value);
    if (j == i && copy->shift != 0 && own > 0)
        value += (real)(copy->shift * (own / a->unit[i]) * (own / a->unit[i]));
    if (copy->narrow)
        ((narrow_scalar *)copy->values)[k] = (narrow_scalar)value;
    else
        ((scalar *)copy->values)[k] = value;
}

/* root_sum returns entry (k, c) of −A_SI A_II⁻¹ A_IS. */
HOST_AND_DEVICE scalar root_sum(const root_sums *root, int32_t k, int32_t c) {
    const int32_t i = root->row[k], j = root->row[c];
    const contribution half = half_of_contribution(&root->sums, i < j);
    const scalar sum = contributed_column(&half, min32(i, j))[max32(i, j)];
    return i < j ? mirrored(sum) : i == j ? on_diagonal(sum) : sum;
}

/* scaled_size returns |x|ᵢ in the unknown's natural unit. */
HOST_AND_DEVICE double scaled_size(const csr_matrix *a, int64_t i, scalar x) {
    const double unit = column_units(a)[i];
    return unit > 0 ? full_magnitude(x) / unit : 0;
}

/* rough_size estimates a magnitude from below, and within √2: a complex magnitude would cost more
 * than the product that it is of. */
HOST_AND_DEVICE double rough_size(wide_scalar x) {
    const reduction parts = to_reduction(x);
    return IS_COMPLEX ? 0.7071067811865475 * (fabs(parts.re) + fabs(parts.im)) : fabs(parts.re);
}

/* row_error returns a row's backward error, |r| / (size + |b|), where `size` is that of its
 * terms. */
HOST_AND_DEVICE double row_error(scalar r, scalar b, double size) {
    if (r == 0) return 0;
    const double share = full_magnitude(r) / finite_sum(size + full_magnitude(b));
    return isnan(share) ? INFINITY : share;
}

/* A row_product is row i of A x, and of |A| |x|. */
typedef struct {
    wide_scalar sum;
    double size;
} row_product;

HOST_AND_DEVICE void add_term(row_product *product, scalar entry, scalar x) {
    const wide_scalar term = (wide_scalar)entry * (wide_scalar)x;
    product->sum += term;
    product->size += rough_size(term);
}

/* finish_residual writes entry (i, c) of the residual, and returns its backward error. The floor is
 * never above the row's normwise size in the caller's own units. */
HOST_AND_DEVICE double finish_residual(const csr_matrix *a, const residual_job *job, int32_t i,
                                       int32_t c, row_product product, vector_norms norms) {
    const scalar b = ((const scalar *)job->b.values)[i + c * job->b.ld];
    const scalar r = a->unit[i] > 0 ? (scalar)((wide_scalar)b - product.sum) : 0;
    ((scalar *)job->r.values)[i + c * job->r.ld] = r;
    const double scaled = job->floor * a->scaled_sum[i] * norms.scaled;
    const double plain = a->row_sum[i] * norms.plain;
    return row_error(r, b, wide_larger(scaled < plain ? scaled : plain, product.size));
}

#endif
