/* The arithmetic on single entries and rows of the sparse matrix, for host and GPU. */
#ifndef KERNELS_ENTRY_H
#define KERNELS_ENTRY_H
#include "kernels/matrix.h"
#include "kernels/scalar.h"

/* How far, in roundings of the largest entry of their rows, A(i,j) and A(j,i) may differ. */
enum { SYMMETRY_ROUNDINGS = 128 };

/* What the caller gave for one entry, on its own side of the diagonal and on the other, mirrored.
 */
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

/* Of a row's magnitudes, and of its differences from its column. */
typedef struct {
    double largest, sum, difference;
} row_sizes;

/* Sets entry p, which lies in row i, from the caller's values. */
HOST_AND_DEVICE void load_entry(const csr_matrix *a, const csr_sources *sources,
                                const scalar *values, int32_t i, int64_t p, row_sizes *sizes) {
    const two_sides given = sum_terms(sources, values, p);
    scalar value = given.direct + given.across;
    if (IS_HERMITIAN && a->column[p] == i) {
        sizes->difference = wide_larger(sizes->difference, full_magnitude(value - mirrored(value)));
        value = value / 2 + mirrored(value) / 2; /* which keeps a NaN */
    } else if (sources->full && a->column[p] != i) {
        value = given.direct == given.across ? given.direct : given.direct / 2 + given.across / 2;
        sizes->difference =
            wide_larger(sizes->difference, full_magnitude(given.direct - given.across));
    }
    ((scalar *)a->values)[p] = value;
    sizes->largest = wide_larger(sizes->largest, full_magnitude(value));
    sizes->sum += full_magnitude(value);
}

/* Returns true if the row's own size does not excuse the differences from its column. */
HOST_AND_DEVICE bool finish_row(const csr_matrix *a, int32_t i, row_sizes sizes) {
    a->row_max[i] = sizes.largest;
    /* Too small a norm only overstates an error. */
    a->row_sum[i] = sizes.sum > DBL_MAX ? DBL_MAX : sizes.sum;
    return sizes.difference > SYMMETRY_ROUNDINGS * REAL_EPSILON * sizes.largest;
}

/* A(i, j), or 0 where that is no entry. */
HOST_AND_DEVICE scalar entry_at(const csr_matrix *a, int32_t i, int32_t j) {
    const int64_t start = a->start[i], end = a->start[i + 1];
    const int64_t p = start + count_below(a->column + start, (int32_t)(end - start), j);
    return p < end && a->column[p] == j ? ((const scalar *)a->values)[p] : 0;
}

/* |S A S|(i, j). */
HOST_AND_DEVICE double scaled_entry(const csr_matrix *a, const double *scale, int32_t i,
                                    int32_t j) {
    return full_magnitude(entry_at(a, i, j)) * scale[i] * scale[j];
}

/* Sets value k of an array of scalars, or of narrow ones. */
HOST_AND_DEVICE void store_value(void *values, int64_t k, scalar value, bool narrow) {
    if (narrow)
        ((narrow_scalar *)values)[k] = (narrow_scalar)value;
    else
        ((scalar *)values)[k] = value;
}

/* Entry (k, c) of −A_SI A_II⁻¹ A_IS. */
HOST_AND_DEVICE scalar root_sum(const root_sums *root, int32_t k, int32_t c) {
    const scalar *sums = (const scalar *)root->values;
    const int64_t i = root->rows[k].row, j = root->rows[c].row;
    const scalar sum = i < j ? mirrored(sums[j + i * root->ld]) : sums[i + j * root->ld];
    const scalar value = (scalar)((wide_scalar)sum * (root->rows[k].factor * root->rows[c].factor));
    return k == c ? on_diagonal(value) : value;
}

/* A row's backward error, |r| / (‖row‖₁ ‖x‖∞ + |b|). */
HOST_AND_DEVICE double row_error(scalar r, scalar b, double row_sum, double norm_x) {
    if (r == 0) return 0;
    /* An infinite divisor would hide any residual. */
    const double divisor = row_sum * norm_x + full_magnitude(b);
    const double share = full_magnitude(r) / (divisor < DBL_MAX ? divisor : DBL_MAX);
    return isnan(share) ? INFINITY : share;
}

#endif
