/* The build compiles the host kernels once for each type and variant, with VARIANT (a name) and
 * VECTOR_BYTES set, and with the matching instruction set. */
#ifndef KERNELS_HOST_TARGET_H
#define KERNELS_HOST_TARGET_H
#include "kernels/scalar.h"

#include <string.h>

/* One register of scalars, at any scalar's address. */
typedef real vector __attribute__((vector_size(VECTOR_BYTES), aligned(sizeof(real)), may_alias));
enum { LANES = VECTOR_BYTES / sizeof(scalar) };

static inline vector vector_at(const scalar *from) { return *(const vector *)from; }
static inline void set_vector(scalar *to, vector v) { *(vector *)to = v; }

/* As TYPED, with the variant's name too. */
#define OF_VARIANT(name) __asm__(#name "_" QUOTED(VARIANT) "_" QUOTED(SCALAR_TYPE))

/* i v, for complex scalars. */
static inline vector turned(vector v) {
    vector swapped, sign;
#pragma GCC unroll 16
    for (int k = 0; k < (int)(VECTOR_BYTES / sizeof(real)); k++)
        swapped[k] = v[k ^ 1], sign[k] = k % 2 ? 1 : -1;
    return swapped * sign;
}

static inline vector times(vector v, scalar factor) {
    return IS_COMPLEX ? v * real_part(factor) + turned(v) * imaginary_part(factor)
                      : v * real_part(factor);
}

/* Lane by lane. */
static inline vector products(vector v, vector factors) {
    if (!IS_COMPLEX) return v * factors;
    vector re, im;
#pragma GCC unroll 16
    for (int k = 0; k < (int)(VECTOR_BYTES / sizeof(real)); k++)
        re[k] = factors[k & ~1], im[k] = factors[k | 1];
    return v * re + turned(v) * im;
}

static inline scalar sum_of_lanes(vector v) {
    scalar lanes[LANES];
    memcpy(lanes, &v, sizeof lanes);
#pragma GCC unroll 4
    for (int half = LANES / 2; half > 0; half /= 2)
        for (int k = 0; k < half; k++) lanes[k] += lanes[half + k];
    return lanes[0];
}

#endif
