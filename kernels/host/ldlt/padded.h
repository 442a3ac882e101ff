/* One pivot of L D Lᵀ on a few short columns that are padded to whole vectors. Each vector of the
 * pivot's columns is scaled, and then meets all later candidates while it is in a register. */
#ifndef KERNELS_HOST_LDLT_PADDED_H
#define KERNELS_HOST_LDLT_PADDED_H
#include "kernels/host/variant.h"

/* The rows of a column up to `ld` belong to its front, which is never a part of a larger one. */
static inline bool is_padded(const dense_front *front) {
    return front->rows <= SMALL_ROWS && front->ld % LANES == 0;
}

/* apply_single turns column k into L's, given the inverse of its pivot, and updates the rest. */
static inline __attribute__((always_inline)) void apply_single(dense_front front, int32_t k,
                                                               scalar inverse) {
    scalar *x = (scalar *)front.l + k * front.ld;
    for (int32_t i = (k + 1) & -LANES; i < front.rows; i += LANES) {
        const vector v = vector_at(x + i);
        set_vector(x + i, times(v, inverse));
        scalar *to = x + i + front.ld;
        for (int32_t j = k + 1; j < min32(front.candidates, i + LANES); j++, to += front.ld)
            set_vector(to, vector_at(to) - times(v, mirrored(x[j])));
    }
    x[k] = 1;
}

/* apply_pair does the same for columns k and k + 1, given the two rows of the inverse. */
static inline void apply_pair(dense_front front, int32_t k, pivot_row first, pivot_row second) {
    scalar *x = (scalar *)front.l + k * front.ld, *y = x + front.ld;
    for (int32_t i = (k + 2) & -LANES; i < front.rows; i += LANES) {
        const vector v = vector_at(x + i), w = vector_at(y + i);
        set_vector(x + i, times(v, first.diagonal) + times(w, mirrored(first.beside)));
        set_vector(y + i, times(w, second.diagonal) + times(v, mirrored(second.beside)));
        scalar *to = y + i + front.ld;
        for (int32_t j = k + 2; j < min32(front.candidates, i + LANES); j++, to += front.ld)
            set_vector(to, vector_at(to) - times(v, mirrored(x[j])) - times(w, mirrored(y[j])));
    }
    x[k] = 1, x[k + 1] = 0, y[k + 1] = 1;
}

#endif
