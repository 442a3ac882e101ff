/* Complex numbers for the CUDA code, laid out as C's. Unlike the standard ones they need no
 * constructor, so they can lie in shared memory and in unions, and they load in one piece. */
#ifndef KERNELS_CUDA_COMPLEX_CUH
#define KERNELS_CUDA_COMPLEX_CUH
#include <cuda_runtime.h>

#define ON_BOTH __host__ __device__

template <class T>
struct alignas(2 * sizeof(T)) complex_of {
    using self = complex_of;
    T re, im;

    complex_of() = default;
    ON_BOTH complex_of(T x, T y = 0) : re(x), im(y) {}
    template <class Other>
    ON_BOTH explicit complex_of(complex_of<Other> z) : re((T)z.re), im((T)z.im) {}

    ON_BOTH friend bool operator==(self a, self b) { return (a.re == b.re) & (a.im == b.im); }
    ON_BOTH friend bool operator!=(self a, self b) { return !(a == b); }
    ON_BOTH friend self operator-(self a) { return {-a.re, -a.im}; }
    ON_BOTH friend self operator+(self a, self b) { return {a.re + b.re, a.im + b.im}; }
    ON_BOTH friend self operator-(self a, self b) { return {a.re - b.re, a.im - b.im}; }
    ON_BOTH friend self operator*(self a, T b) { return {a.re * b, a.im * b}; }
    ON_BOTH friend self operator*(self a, self b) {
        return {a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
    }
    ON_BOTH friend self operator/(self a, T b) { return {a.re / b, a.im / b}; }
    /* The divisor is brought near 1 first, so that its square stays in range. */
    ON_BOTH friend self operator/(self a, self b) {
        const T shrink = 1 / (fabs(b.re) + fabs(b.im));
        b = b * shrink;
        return a * self(b.re, -b.im) * (shrink / (b.re * b.re + b.im * b.im));
    }
    ON_BOTH self &operator+=(self b) { return *this = *this + b; }
    ON_BOTH self &operator-=(self b) { return *this = *this - b; }
};

#endif
