/* What the instructions on real numbers do, for any scalar. */
#ifndef KERNELS_CUDA_ARITHMETIC_CUH
#define KERNELS_CUDA_ARITHMETIC_CUH
#include "kernels/cuda/instructions.cuh"

/* A complex double fills twice the registers that the tiles were made for, so half as many blocks
 * share a multiprocessor. */
constexpr bool IS_WIDE = sizeof(scalar) > sizeof(double);
__host__ __device__ constexpr int resident(int of_doubles) {
    return IS_WIDE ? (of_doubles + 1) / 2 : of_doubles;
}

/* A complex product is four real ones, so a complex loop hides its own overhead. Unrolled as far as
 * the real one, it would only take long to compile. */
__host__ __device__ constexpr int unrolled(int of_reals, int of_complex = 1) {
    return IS_COMPLEX ? of_complex : of_reals;
}

/* Between the columns of an operand in shared memory: keeps a warp's reads on different banks. */
constexpr int PADDING = 32 / sizeof(scalar);

/* Two neighbours in memory, which move as one. */
struct alignas(IS_WIDE ? 16 : 2 * sizeof(scalar)) scalar_pair {
    scalar x, y;
};

#if IS_COMPLEX
__device__ inline void add_if(bool wanted, scalar *place, scalar x) {
    add_if(wanted, &place->re, x.re), add_if(wanted, &place->im, x.im);
}

__device__ inline scalar reciprocal(scalar x) {
    return conjugate(x) * reciprocal(x.re * x.re + x.im * x.im);
}

__device__ inline scalar __shfl_sync(unsigned lanes, scalar x, int from, int width = WARP) {
    return {__shfl_sync(lanes, x.re, from, width), __shfl_sync(lanes, x.im, from, width)};
}

template <class T>
__device__ inline complex_of<T> __shfl_xor_sync(unsigned lanes, complex_of<T> x, int step) {
    return {__shfl_xor_sync(lanes, x.re, step), __shfl_xor_sync(lanes, x.im, step)};
}

using both_parts = BY_PRECISION(double2, float2);
__device__ inline scalar from_parts(both_parts x) { return {x.x, x.y}; }
__device__ inline scalar __ldcg(const scalar *from) {
    return from_parts(__ldcg((const both_parts *)from));
}
__device__ inline scalar __ldcs(const scalar *from) {
    return from_parts(__ldcs((const both_parts *)from));
}
__device__ inline void __stcg(scalar *to, scalar x) {
    __stcg((both_parts *)to, both_parts{x.re, x.im});
}

/* Four real products. */
__device__ inline void multiply_subtract(scalar *upper, scalar *lower, const scalar (&a)[2][2],
                                         const scalar (&b)[2]) {
    const real a_re[2][2] = {{a[0][0].re, a[0][1].re}, {a[1][0].re, a[1][1].re}};
    const real a_im[2][2] = {{a[0][0].im, a[0][1].im}, {a[1][0].im, a[1][1].im}};
    real re[4] = {upper[0].re, upper[1].re, lower[0].re, lower[1].re};
    real im[4] = {upper[0].im, upper[1].im, lower[0].im, lower[1].im};
    multiply_subtract(re, re + 2, a_re, {b[0].re, b[1].re});
    multiply_subtract(im, im + 2, a_re, {b[0].im, b[1].im});
    multiply_subtract(re, re + 2, a_im, {-b[0].im, -b[1].im});
    multiply_subtract(im, im + 2, a_im, {b[0].re, b[1].re});
    upper[0] = {re[0], im[0]}, upper[1] = {re[1], im[1]};
    lower[0] = {re[2], im[2]}, lower[1] = {re[3], im[3]};
}
#endif

#endif
