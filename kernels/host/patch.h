/* The innermost product: a patch of PATCH_ROWS × PATCH_COLUMNS, summed in registers. */
#ifndef KERNELS_HOST_PATCH_H
#define KERNELS_HOST_PATCH_H
#include "kernels/host/variant.h"

/* PATCH_ROWS consecutive scalars of one column. */
typedef struct {
    vector upper, lower;
} strip;

static inline scalar *scalars_of(strip *s) { return (scalar *)s; }

/* The first `rows` scalars at `from`, and zeros after them. */
static inline strip load_strip(const scalar *from, int32_t rows) {
    if (rows == PATCH_ROWS) return (strip){*(const vector *)from, *(const vector *)(from + LANES)};
    strip s = {{0}, {0}};
#pragma omp simd
    for (int32_t i = 0; i < PATCH_ROWS; i++)
        if (i < rows) scalars_of(&s)[i] = from[i];
    return s;
}

static inline void store_strip(strip s, scalar *to, int32_t rows) {
    if (rows == PATCH_ROWS) {
        *(vector *)to = s.upper;
        *(vector *)(to + LANES) = s.lower;
        return;
    }
#pragma omp simd
    for (int32_t i = 0; i < PATCH_ROWS; i++)
        if (i < rows) to[i] = scalars_of(&s)[i];
}

/* s − factor t */
static inline strip strip_minus(strip s, scalar factor, strip t) {
    return (strip){s.upper - factor * t.upper, s.lower - factor * t.lower};
}

/* patch[j] −= Σₖ a[k] b[k][j], where b holds PATCH_COLUMNS scalars for each k. */
static inline __attribute__((always_inline)) void
subtract_patch(strip patch[PATCH_COLUMNS], int32_t depth, const strip *a, const scalar *b) {
#pragma GCC unroll 2
    for (int32_t k = 0; k < depth; k++, b += PATCH_COLUMNS) {
#pragma GCC unroll 6
        for (int32_t j = 0; j < PATCH_COLUMNS; j++) patch[j] = strip_minus(patch[j], b[j], a[k]);
    }
}

#endif
