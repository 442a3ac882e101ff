/* The few instructions that C++ has no words for, each with its twin for older cards. */
#ifndef KERNELS_CUDA_INSTRUCTIONS_CUH
#define KERNELS_CUDA_INSTRUCTIONS_CUH
#include "kernels/scalar.h"

#include <cuda_runtime.h>
#include <type_traits>

constexpr int WARP = 32;
constexpr unsigned WHOLE_WARP = ~0U;

/* The block's dynamic shared memory. */
template <class T>
__device__ inline T &shared_as() {
    extern __shared__ __align__(128) char shared_bytes[];
    return *reinterpret_cast<T *>(shared_bytes);
}

/* acquire lets the thread see what others have released. It empties the multiprocessor's cache. */
__device__ inline void acquire() {
#if __CUDA_ARCH__ >= 900 && __CUDACC_VER_MAJOR__ >= 13
    asm volatile("fence.acquire.gpu;" ::: "memory");
#else
    __threadfence();
#endif
}

/* Every kernel starts with this. On Hopper a kernel is set up while the one before still runs. */
__device__ inline void follow_previous_kernel() {
#if __CUDA_ARCH__ >= 900
    asm volatile("griddepcontrol.wait;" ::: "memory");
    asm volatile("griddepcontrol.launch_dependents;");
#endif
}

/* A kernel that needs nothing of the one before may start with this instead, and then runs beside
 * it. That one has waited for all earlier ones before any block of this one starts. One block must
 * end with follow_previous_kernel, so that the next kernel waits for both. */
__device__ inline void run_beside_previous_kernel() {
#if __CUDA_ARCH__ >= 900
    asm volatile("griddepcontrol.launch_dependents;");
    acquire();
#endif
}

/* Adds 1, or wraps from `last` to 0, and returns the count before. What the block has written is
 * seen by whoever counts later. */
__device__ inline unsigned count_arrival(unsigned *count, unsigned last) {
    unsigned before;
    asm volatile("atom.acq_rel.gpu.inc.u32 %0, [%1], %2;"
                 : "=r"(before)
                 : "l"(count), "r"(last)
                 : "memory");
    return before;
}

/* Of those wanted on a multiprocessor. Only the cards for data centres hold 2048 threads. */
constexpr int blocks_that_fit(int threads, int wanted) {
#if __CUDA_ARCH__ % 100 == 0 && __CUDA_ARCH__ <= 1000
    constexpr int MAX_THREADS = 2048;
#else
    constexpr int MAX_THREADS = 1024;
#endif
    return wanted * threads <= MAX_THREADS ? wanted : MAX_THREADS / threads;
}

/* Starts copying COUNT scalars, one or an aligned two, to shared memory; or zeros, unless `valid`.
 */
template <int COUNT>
__device__ inline void start_copy(scalar *to, const scalar *from, bool valid) {
#if __CUDA_ARCH__ >= 800
    const unsigned target = (unsigned)__cvta_generic_to_shared(to);
    constexpr int BYTES = COUNT * sizeof(scalar);
    if constexpr (BYTES < 16)
        asm volatile("cp.async.ca.shared.global [%0], [%1], %2, %3;" ::"r"(target), "l"(from),
                     "n"(BYTES), "r"(valid ? BYTES : 0));
    else
        for (int k = 0; k < BYTES; k += 16)
            asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(target + k),
                         "l"((const char *)from + k), "r"(valid ? 16 : 0));
#else
    for (int k = 0; k < COUNT; k++) to[k] = valid ? from[k] : 0;
#endif
}

__device__ inline void end_copy_group() {
#if __CUDA_ARCH__ >= 800
    asm volatile("cp.async.commit_group;" ::: "memory");
#endif
}

/* Waits for this thread's groups of copies, but for the last PENDING. */
template <int PENDING>
__device__ inline void finish_copies() {
#if __CUDA_ARCH__ >= 800
    asm volatile("cp.async.wait_group %0;" ::"n"(PENDING) : "memory");
#endif
}

__device__ inline void prefetch(const void *data) {
    asm volatile("prefetch.global.L2 [%0];" ::"l"(data));
}

__device__ inline void prefetch_run(const scalar *first, int32_t count) {
    const uintptr_t start = (uintptr_t)first & ~(uintptr_t)15, end = (uintptr_t)(first + count);
    if (count <= 0) return;
#if __CUDA_ARCH__ >= 900
    asm volatile("cp.async.bulk.prefetch.L2.global [%0], %1;" ::"l"(start),
                 "r"((unsigned)(end - start + 15) & ~15U));
#else
    for (uintptr_t at = start; at < end; at += 64) prefetch((const void *)at);
#endif
}

/* advanced returns the address so many steps of so many bytes on, by one instruction. */
template <class T>
__device__ inline T *advanced(T *from, int32_t steps, int32_t bytes) {
    asm("mad.wide.s32 %0, %1, %2, %0;" : "+l"(from) : "r"(steps), "r"(bytes));
    return from;
}

/* The next three pass by the multiprocessor's cache, and do nothing unless `wanted`. Given that
 * condition in C++, the compiler often loads into another register and copies it at once. The warp
 * then waits for each few loads in turn. */
#define IF_WANTED(instruction) "{.reg .pred p; setp.ne.s32 p, %2, 0; @p " instruction ";}"

template <class T>
using word_of = std::conditional_t<sizeof(T) == 4, uint32_t, uint64_t>;

/* What is read ONCE is the first to leave the second cache too. */
template <bool ONCE = false, class T>
__device__ inline void load_if(bool wanted, const T *place, T &to) {
    word_of<T> w[sizeof(T) / sizeof(word_of<T>)];
    memcpy(w, &to, sizeof to);
#define LOAD(cache)                                                                                \
    if constexpr (sizeof(T) == 4)                                                                  \
        asm volatile(IF_WANTED("ld.global." cache ".b32 %0, [%1]")                                 \
                     : "+r"(w[0])                                                                  \
                     : "l"(place), "r"((int)wanted));                                              \
    else if constexpr (sizeof(T) == 8)                                                             \
        asm volatile(IF_WANTED("ld.global." cache ".b64 %0, [%1]")                                 \
                     : "+l"(w[0])                                                                  \
                     : "l"(place), "r"((int)wanted));                                              \
    else                                                                                           \
        asm volatile(IF_WANTED("ld.global." cache ".v2.b64 {%0, %1}, [%3]")                        \
                     : "+l"(w[0]), "+l"(w[1])                                                      \
                     : "r"((int)wanted), "l"(place))
    if constexpr (ONCE) {
        LOAD("cs");
    } else {
        LOAD("cg");
    }
#undef LOAD
    memcpy((void *)&to, w, sizeof to);
}

template <class T>
__device__ inline void store_if(bool wanted, T *place, T x) {
    word_of<T> w[sizeof(T) / sizeof(word_of<T>)];
    memcpy(w, &x, sizeof x);
    if constexpr (sizeof(T) == 4)
        asm volatile(IF_WANTED("st.global.cg.b32 [%0], %1")::"l"(place), "r"(w[0]),
                     "r"((int)wanted));
    else if constexpr (sizeof(T) == 8)
        asm volatile(IF_WANTED("st.global.cg.b64 [%0], %1")::"l"(place), "l"(w[0]),
                     "r"((int)wanted));
    else
        asm volatile(IF_WANTED("st.global.cg.v2.b64 [%0], {%1, %3}")::"l"(place), "l"(w[0]),
                     "r"((int)wanted), "l"(w[1]));
}

/* It does not wait for the memory. */
__device__ inline void add_if(bool wanted, real *place, real x) {
    asm volatile(IF_WANTED("red.global.add.f" BY_PRECISION("64", "32") " [%0], %1")::"l"(place),
                 BY_PRECISION("d", "f")(x), "r"((int)wanted));
}
#undef IF_WANTED

/* 1 / x to a unit in the last place, without the branches that the ends of the range would need. */
__device__ inline double reciprocal(double x) {
    double y;
    asm("rcp.approx.ftz.f64 %0, %1;" : "=d"(y) : "d"(x));
    const double error = fma(-x, y, 1.0);
    return fma(y, fma(error, error, error), y);
}

__device__ inline float reciprocal(float x) {
    float y;
    asm("rcp.approx.ftz.f32 %0, %1;" : "=f"(y) : "f"(x));
    return y;
}

/* What was written before a flag is raised, in this block and up to a barrier, is seen by whoever
 * has waited for it. */
__device__ inline void raise_flag(int32_t *flag, int32_t value) {
    asm volatile("red.release.gpu.global.max.s32 [%0], %1;" ::"l"(flag), "r"(value) : "memory");
}

/* Waits until the flag is at least `wanted`, and returns it. An acquiring load empties the
 * multiprocessor's cache, so spinning on one would slow the blocks beside this one. */
__device__ inline int32_t wait_for_flag(const int32_t *flag, int32_t wanted) {
    int32_t value;
    do {
        asm volatile("ld.relaxed.gpu.global.s32 %0, [%1];" : "=r"(value) : "l"(flag) : "memory");
    } while (value < wanted);
    acquire();
    return value;
}

__device__ inline void pause_for([[maybe_unused]] unsigned nanoseconds) {
#if __CUDA_ARCH__ >= 700
    __nanosleep(nanoseconds);
#endif
}

/* Adds one to a counter, as both of those at once, and returns the count before. */
__device__ inline int32_t count_in(int32_t *counter) {
    int32_t before;
    asm volatile("atom.acq_rel.gpu.global.add.s32 %0, [%1], 1;"
                 : "=r"(before)
                 : "l"(counter)
                 : "memory");
    return before;
}

#if __CUDA_ARCH__ < 800
struct two_by_two {
    real at[2][2];
};

/* subtract_by_shuffles is multiply_subtract without tensor cores. It must stay out of line: a
 * kernel has hundreds of these products, and ptxas needs minutes for that many loops or shuffles.
 */
static __device__ __noinline__ two_by_two subtract_by_shuffles(two_by_two c, two_by_two a, real b0,
                                                               real b1) {
    const int column = 2 * (threadIdx.x % 4);
#pragma unroll
    for (int k = 0; k < 8; k++) {
        const int h = k / 4, m = k % 4;
        const real b[2] = {__shfl_sync(WHOLE_WARP, h ? b1 : b0, 4 * column + m),
                           __shfl_sync(WHOLE_WARP, h ? b1 : b0, 4 * column + 4 + m)};
#pragma unroll
        for (int r = 0; r < 2; r++) {
            const real factor = __shfl_sync(WHOLE_WARP, a.at[h][r], m, 4);
            c.at[r][0] -= factor * b[0];
            c.at[r][1] -= factor * b[1];
        }
    }
    return c;
}
#endif

/* c −= a bᵀ, by a whole warp, for a of 16 × 8 and b of 8 × 8. With g = lane / 4 and m = lane % 4,
 * a lane holds a[h][r] = a(g + 8 r, m + 4 h) and b[h] = b(g, m + 4 h). It holds c(g, 2 m) and
 * c(g, 2 m + 1) in `upper`, and the same of row g + 8 in `lower`.
 *
 * The tensor cores take floats to 11 bits, so each is split in two, and three products count. They
 * round their sums toward zero, so a long sum stays outside them. */
__device__ inline void multiply_subtract(real *upper, real *lower, const real (&a)[2][2],
                                         const real (&b)[2]) {
#if __CUDA_ARCH__ >= 800 && IS_SINGLE
    const auto part = [](float x, bool low) {
        const unsigned high = (__float_as_uint(x) + 0x1000) & ~0x1FFFU;
        return low ? __float_as_uint(x - __uint_as_float(high)) : high;
    };
    float c[4] = {0, 0, 0, 0};
#pragma unroll
    for (int k = 0; k < 3; k++)
        asm("mma.sync.aligned.m16n8k8.row.col.f32.tf32.tf32.f32 "
            "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
            : "+f"(c[0]), "+f"(c[1]), "+f"(c[2]), "+f"(c[3])
            : "r"(part(a[0][0], k == 0)), "r"(part(a[0][1], k == 0)), "r"(part(a[1][0], k == 0)),
              "r"(part(a[1][1], k == 0)), "r"(part(b[0], k == 1)), "r"(part(b[1], k == 1)));
    upper[0] -= c[0], upper[1] -= c[1], lower[0] -= c[2], lower[1] -= c[3];
#elif __CUDA_ARCH__ >= 900
    asm("mma.sync.aligned.m16n8k8.row.col.f64.f64.f64.f64 "
        "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
        : "+d"(upper[0]), "+d"(upper[1]), "+d"(lower[0]), "+d"(lower[1])
        : "d"(-a[0][0]), "d"(-a[0][1]), "d"(-a[1][0]), "d"(-a[1][1]), "d"(b[0]), "d"(b[1]));
#elif __CUDA_ARCH__ >= 800
#pragma unroll
    for (int k = 0; k < 4; k++) {
        const int h = k / 2, r = k % 2;
        real *c = r ? lower : upper;
        asm("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0, %1}, {%2}, {%3}, {%0, %1};"
            : "+d"(c[0]), "+d"(c[1])
            : "d"(-a[h][r]), "d"(b[h]));
    }
#else
    const two_by_two c =
        subtract_by_shuffles({{{upper[0], upper[1]}, {lower[0], lower[1]}}},
                             {{{a[0][0], a[0][1]}, {a[1][0], a[1][1]}}}, b[0], b[1]);
    upper[0] = c.at[0][0], upper[1] = c.at[0][1], lower[0] = c.at[1][0], lower[1] = c.at[1][1];
#endif
}

#endif
