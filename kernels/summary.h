/* What a factorization found, as sums over its fronts. */
#ifndef KERNELS_SUMMARY_H
#define KERNELS_SUMMARY_H
#include "kernels/front.h"

#include <math.h>

typedef struct {
    double entries, flops;
    double log_abs_determinant; /* of the pivots that are not null */
    double smallest_pivot;      /* of those: its eigenvalue, in magnitude and roughly */
    double phase;               /* of their determinant, in radians, if they are complex */
    /* L D U has no inertia. Its odd fronts count as `negative` too, for the determinant's sign. */
    int64_t negative, zero, delayed;
    int64_t scale_exponents; /* of the fronts' own unknowns, in each half */
    int32_t weakest_unknown; /* of the smallest pivot */
} factor_summary;

HOST_AND_DEVICE factor_summary empty_summary(void) {
    return (factor_summary){0, 0, 0, INFINITY, 0, 0, 0, 0, 0, 0};
}

HOST_AND_DEVICE void add_summary(factor_summary *sum, const factor_summary *more) {
    sum->entries += more->entries;
    sum->flops += more->flops;
    sum->log_abs_determinant += more->log_abs_determinant;
    sum->phase += more->phase;
    sum->negative += more->negative;
    sum->zero += more->zero;
    sum->delayed += more->delayed;
    sum->scale_exponents += more->scale_exponents;
    if (more->smallest_pivot < sum->smallest_pivot) {
        sum->smallest_pivot = more->smallest_pivot;
        sum->weakest_unknown = more->weakest_unknown;
    }
}

/* add_sizes counts a pivot as delayed once, in the front whose unknowns start at `first_own`. */
HOST_AND_DEVICE void add_sizes(factor_summary *sum, const dense_front *front, int32_t first_own) {
    sum->entries += count_stored(halves_of(front), front->pivots, front->rows - front->pivots);
    sum->flops += halves_of(front) * count_flops(front->pivots, front->rows - front->pivots);
    sum->negative += front->is_odd;
    for (int32_t k = front->pivots; k < front->candidates; k++)
        sum->delayed += front->order[k] >= first_own;
}

#endif
