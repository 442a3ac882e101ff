/* The innermost product: a patch of PATCH_ROWS × PATCH_COLUMNS, summed in registers. */
#ifndef KERNELS_HOST_PATCH_H
#define KERNELS_HOST_PATCH_H
#include "kernels/host/variant.h"

/* PATCH_ROWS consecutive scalars of one column. */
typedef struct __attribute__((may_alias)) {
    vector upper, lower;
} strip;

/* A vector may be read and written as real numbers, but not as complex ones. */
enum { PARTS = IS_COMPLEX ? 2 : 1 };
static inline real *parts_of(strip *s) { return (real *)s; }

/* The first `rows` scalars at `from`, and zeros after them. */
static inline strip load_strip(const scalar *from, int32_t rows) {
    if (rows == PATCH_ROWS) return (strip){*(const vector *)from, *(const vector *)(from + LANES)};
    strip s = {{0}, {0}};
#pragma omp simd
    for (int32_t i = 0; i < PARTS * PATCH_ROWS; i++)
        if (i < PARTS * rows) parts_of(&s)[i] = ((const real *)from)[i];
    return s;
}

/* One strip of each of `count` columns. The hardware cannot follow so many streams at once, so this
 * also asks for the strips below. */
static inline void load_strips(const scalar *from, int64_t ld, int32_t rows, int32_t count,
                               strip *to) {
    for (int32_t k = 0; k < count; k++, from += ld) {
        __builtin_prefetch(from + PATCH_ROWS + PATCH_ROWS - 1, 0, 2);
        to[k] = load_strip(from, rows);
    }
}

static inline void store_strip(strip s, scalar *to, int32_t rows) {
    if (rows == PATCH_ROWS) {
        *(vector *)to = s.upper;
        *(vector *)(to + LANES) = s.lower;
        return;
    }
#pragma omp simd
    for (int32_t i = 0; i < PARTS * PATCH_ROWS; i++)
        if (i < PARTS * rows) ((real *)to)[i] = parts_of(&s)[i];
}

/* s − factor t */
static inline strip strip_minus(strip s, scalar factor, strip t) {
    return (strip){s.upper - times(t.upper, factor), s.lower - times(t.lower, factor)};
}

static inline strip difference(strip s, strip t) {
    return (strip){s.upper - t.upper, s.lower - t.lower};
}

/* sum_patch adds Σₖ a[k] b[k][j] to column j, where b holds PATCH_COLUMNS scalars for each k. */
static inline __attribute__((always_inline)) void
sum_patch(int32_t depth, const strip *a, const scalar *b, vector *upper, vector *lower) {
    for (const strip *end = a + depth; a < end; a++, b += PATCH_COLUMNS) {
#pragma GCC unroll 6
        for (int32_t j = 0; j < PATCH_COLUMNS; j++) {
            upper[j] += a->upper * real_part(b[j]);
            lower[j] += a->lower * real_part(b[j]);
        }
        if (!IS_COMPLEX) continue;
        const strip ia = {turned(a->upper), turned(a->lower)};
#pragma GCC unroll 6
        for (int32_t j = 0; j < PATCH_COLUMNS; j++) {
            upper[j] += ia.upper * imaginary_part(b[j]);
            lower[j] += ia.lower * imaginary_part(b[j]);
        }
    }
}

/* multiply_patch sets the patch to that sum. The loop needs nearly every register of AVX2: inlined,
 * it shares them with its caller and runs at two thirds the speed. */
static __attribute__((noinline)) void multiply_patch(int32_t depth, const strip *a, const scalar *b,
                                                     strip patch[PATCH_COLUMNS]) {
    vector upper[PATCH_COLUMNS] = {0}, lower[PATCH_COLUMNS] = {0};
    sum_patch(depth, a, b, upper, lower);
#pragma GCC unroll 6
    for (int32_t j = 0; j < PATCH_COLUMNS; j++) patch[j] = (strip){upper[j], lower[j]};
}

/* subtract_patch takes the sum from a whole patch of C, or from zero, straight from the registers.
 */
static __attribute__((noinline, unused)) void subtract_patch(int32_t depth, const strip *a,
                                                             const scalar *b, scalar *c, int64_t ld,
                                                             bool overwrite) {
    vector upper[PATCH_COLUMNS] = {0}, lower[PATCH_COLUMNS] = {0};
    sum_patch(depth, a, b, upper, lower);
#pragma GCC unroll 6
    for (int32_t j = 0; j < PATCH_COLUMNS; j++, c += ld) {
        set_vector(c, (overwrite ? (vector){0} : vector_at(c)) - upper[j]);
        set_vector(c + LANES, (overwrite ? (vector){0} : vector_at(c + LANES)) - lower[j]);
    }
}

#endif
