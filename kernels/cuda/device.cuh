/* What the kernels share, which are compiled for each scalar type. */
#ifndef KERNELS_CUDA_DEVICE_CUH
#define KERNELS_CUDA_DEVICE_CUH
#include "kernels/cuda/arithmetic.cuh"
#include "kernels/cuda/gpu.cuh"
#include "kernels/cuda/operations.h"
#include "kernels/pivot.h"

/* Every card offers a block 64 KB of shared memory, of which the kernels' own variables take a
 * little. Only the large tiles of the products ask for more, and only where the card has it. */
template <class Memory>
constexpr size_t bytes_on_any_card() {
    static_assert(sizeof(Memory) <= 63 << 10, "the shared memory of the smallest card");
    return sizeof(Memory);
}

inline int64_t blocks_for(int64_t items, int a_block) { return (items + a_block - 1) / a_block; }

__device__ inline int lane() { return (int)(threadIdx.x % WARP); }
__device__ inline int warp() { return (int)(threadIdx.x / WARP); }
__device__ inline int64_t thread_number() { return (int64_t)blockIdx.x * blockDim.x + threadIdx.x; }

/* Sizes, which are never negative, sort as their bits do, with NaN on top. */
using size_bits = unsigned long long;
__device__ inline size_bits bits_of(double size) { return __double_as_longlong(fabs(size)); }
__device__ inline double size_of(size_bits bits) { return __longlong_as_double((long long)bits); }

/* Over each run of `lanes` lanes, a power of two. All get the result. */
template <class T>
__device__ inline T sum_over(int lanes, T mine) {
    for (int step = lanes / 2; step > 0; step /= 2) mine += __shfl_xor_sync(WHOLE_WARP, mine, step);
    return mine;
}

__device__ inline size_bits max_over(int lanes, size_bits mine) {
    for (int step = lanes / 2; step > 0; step /= 2)
        mine = max(mine, __shfl_xor_sync(WHOLE_WARP, mine, step));
    return mine;
}

__device__ inline int32_t min_over_warp(int32_t mine) {
#if __CUDA_ARCH__ >= 800
    return __reduce_min_sync(WHOLE_WARP, mine);
#else
    for (int step = WARP / 2; step > 0; step /= 2)
        mine = min(mine, __shfl_xor_sync(WHOLE_WARP, mine, step));
    return mine;
#endif
}

/* A matrix by columns, such as a front's. Each column is shorter than 2 GiB. */
struct matrix_view {
    scalar *values;
    int32_t ld;

    matrix_view() = default;
    __device__ matrix_view(scalar *first, int64_t leading) : values(first), ld((int32_t)leading) {}

    __device__ scalar &operator()(int32_t i, int32_t j) const {
        return *advanced(values + i, j, ld * (int32_t)sizeof(scalar));
    }
    __device__ matrix_view from(int32_t i, int32_t j) const { return {&(*this)(i, j), ld}; }
};

/* A packed_triangle has one place for each pair of indices, in whichever order they are given. */
template <int ORDER>
struct packed_triangle {
    scalar values[ORDER * (ORDER + 1) / 2];

    __device__ static int32_t count_for(int32_t rows) { return rows * (rows + 1) >> 1; }
    __device__ scalar &operator()(int32_t i, int32_t j) {
        return values[i > j ? count_for(i) + j : count_for(j) + i];
    }
};

/* A triangle_buffer holds the strictly lower triangle of a tile by columns, with zeros round it,
 * but without the quarter that is all above the diagonal. */
template <int PAD>
struct alignas(16) triangle_buffer {
    static constexpr int HALF = GPU_TILE / 2;
    scalar left[HALF][GPU_TILE + PAD], right[HALF][HALF + PAD];

    __device__ static bool has(int i, int k) { return k < HALF || i >= HALF; }
    __device__ static int pitch(int k) { return (k < HALF ? GPU_TILE : HALF) + PAD; }
    __device__ scalar &operator()(int i, int k) {
        return k < HALF ? left[k][i] : right[k - HALF][i - HALF];
    }
};

/* A product with the inverse of such a triangle, or of a block on its diagonal, is many times as
 * quick as a substitution. It loses accuracy as the entries of the inverse grow: up to these, at
 * most about a digit, which is less than threshold pivoting allows the factors to lose. */
constexpr real LARGEST_INVERSE = 16;

/* One of a front's matrices of rows × candidates. */
__device__ inline matrix_view columns_of(const gpu_front &front, void *values) {
    return {(scalar *)values, front.factor.ld};
}

/* draw_ticket numbers the blocks that share the counter in the order in which they come for one.
 * CUDA does not promise that blocks start in the order of blockIdx. If it is known how many they
 * are, the last leaves the counter at zero. */
__device__ inline int32_t draw_ticket(uint32_t *counter, int32_t blocks = INT32_MAX) {
    __shared__ int32_t ticket;
    if (threadIdx.x == 0) ticket = (int32_t)atomicInc(counter, blocks - 1);
    __syncthreads();
    return ticket;
}

/* The block waits until another has raised the flag this far, and returns where it then stood.
 * That other block must have an earlier ticket, or it might never get room to start. */
__device__ inline int32_t await(const int32_t *flag, int32_t wanted) {
    __shared__ int32_t seen;
    __syncthreads();
    if (warp() == 0) {
        const int32_t found = wait_for_flag(flag, wanted);
        if (lane() == 0) seen = found;
    }
    __syncthreads();
    return seen;
}

#endif
