/* The arithmetic on a matrix that may be unsymmetric, for host and GPU: loading both sides of its
 * entries, and peeling off the columns of cleared rows.
 *
 * Such rows are how many finite element codes prescribe an unknown. With S for what is left, and C
 * for what was peeled off, A = (I + C S⁻¹) S, and C S⁻¹ needs only S's diagonal. */
#ifndef KERNELS_SIDES_H
#define KERNELS_SIDES_H
#include "kernels/entry.h"

/* A row that differs from its column by this share of its sum is not symmetric in any likely units.
 */
#define FAR_SHARE BY_PRECISION(1e-6, 1e-3)

/* A loaded_cross is what loading has seen of a row and its column so far. Its members add up, but
 * for the flags. */
typedef struct {
    double row_sum, column_sum, first_unit;
    double beside,
        unlike; /* the row off its diagonal; and its distance from the column's entries */
    int32_t flags;
} loaded_cross;

/* load_both_entries sets entry p, which lies in row i, of A and of its transpose. */
HOST_AND_DEVICE void load_both_entries(const csr_matrix *a, const other_sides *other,
                                       const csr_sources *sources, const scalar *values, int32_t i,
                                       int64_t p, loaded_cross *cross) {
    const two_sides given = entry_and_mirror(a, sources, values, i, p);
    const double size = full_magnitude(given.direct),
                 distance = full_magnitude(given.direct - given.across);
    ((scalar *)a->values)[p] = given.direct;
    ((scalar *)other->transposed.values)[p] = given.across;
    cross->row_sum += size;
    cross->column_sum += full_magnitude(given.across);
    cross->unlike += given.across == 0 ? 0 : distance;
    if (!(size <= DBL_MAX)) cross->flags |= ROW_NOT_FINITE;
    if (distance > SYMMETRY_ROUNDINGS * REAL_EPSILON * size) cross->flags |= ROW_UNLIKE_COLUMN;
    if (a->column[p] == i)
        cross->first_unit = first_unit_of(given.direct);
    else
        cross->beside += size;
}

/* finish_cross writes what belongs to row i as a whole, and returns its flags. */
HOST_AND_DEVICE int32_t finish_cross(const csr_matrix *a, const other_sides *other, int32_t i,
                                     loaded_cross cross, double *first_unit) {
    a->row_sum[i] = finite_sum(cross.row_sum);
    other->transposed.row_sum[i] = finite_sum(cross.column_sum);
    first_unit[i] = cross.first_unit;
    other->cleared[i] = cross.beside == 0 && cross.row_sum > 0;
    if (other->cleared[i]) return cross.flags | (cross.unlike > 0 ? ROW_CLEARED : 0);
    return cross.flags | (cross.unlike > FAR_SHARE * cross.row_sum ? ROW_FAR_FROM_COLUMN : 0);
}

/* peel_entry leaves entry p of S in A, and that of C + Cᵀ in the place of the transpose. */
HOST_AND_DEVICE void peel_entry(const csr_matrix *a, const other_sides *other, int32_t i,
                                int64_t p) {
    scalar *value = (scalar *)a->values + p, *peeled = (scalar *)other->transposed.values + p;
    const int32_t j = a->column[p];
    const bool is_peeled = j != i && (other->cleared[i] || other->cleared[j]);
    *peeled = is_peeled ? *value + *peeled : (scalar)0;
    if (is_peeled) *value = 0;
}

/* To lift a vector is to apply I − C S⁻¹ to it, or the transpose of that. It changes the rows for
 * which is_lifted holds, and reads only the others. */
HOST_AND_DEVICE bool is_lifted(const other_sides *other, bool transposed, int32_t i) {
    return other->cleared[i] == transposed;
}

/* lifted_term returns what entry p, of such a row i, takes from x. Of `a` it reads the diagonal
 * alone. */
HOST_AND_DEVICE wide_scalar lifted_term(const csr_matrix *a, const other_sides *other, int32_t i,
                                        int64_t p, const scalar *x) {
    const scalar peeled = ((const scalar *)other->transposed.values)[p];
    if (peeled == 0) return 0;
    const int32_t j = other->transposed.column[p], cleared = other->cleared[i] ? i : j;
    return (wide_scalar)peeled * ((wide_scalar)x[j] / (wide_scalar)entry_at(a, cleared, cleared));
}

#endif
