/* Threshold pivoting by one thread block, right-looking, on columns in shared or in global memory.
 *
 * Every thread takes every decision, from the same values. An eliminated column stays as L D, and
 * the interchanges are recorded as in LAPACK: step k exchanged k with swaps[k]. */
#ifndef KERNELS_CUDA_PIVOTS_CUH
#define KERNELS_CUDA_PIVOTS_CUH
#include "kernels/cuda/device.cuh"

template <int THREADS>
struct pivot_search {
    static constexpr int WARPS = THREADS / WARP;
    using bits = unsigned long long;

    matrix_view a;
    int32_t rows, candidates;
    scalar *d;
    int32_t *swaps;
    int32_t pivots;
    bool swapped;

    __device__ static bits block_max(bits mine) {
        __shared__ bits of_warp[WARPS];
        for (int step = WARP / 2; step > 0; step /= 2)
            mine = max(mine, __shfl_xor_sync(WHOLE_WARP, mine, step));
        __syncthreads();
        if (threadIdx.x % WARP == 0) of_warp[threadIdx.x / WARP] = mine;
        __syncthreads();
        for (int w = 0; w < WARPS; w++) mine = max(mine, of_warp[w]);
        return mine;
    }

    /* Magnitudes sort as their bits do, with NaN on top. */
    __device__ bits size_at(int32_t i, int32_t j) const {
        return __double_as_longlong(magnitude(a.lower(i, j)));
    }

    /* The largest entry of column j off the diagonal, outside row `skipped`. */
    __device__ double largest_beside(int32_t j, int32_t skipped) const {
        bits largest = 0;
        for (int32_t i = pivots + threadIdx.x; i < rows; i += THREADS)
            if (i != j && i != skipped) largest = max(largest, size_at(i, j));
        return __longlong_as_double(block_max(largest));
    }

    /* The other candidate with the largest entry in column j, to six digits, or -1. */
    __device__ int32_t find_partner(int32_t j) const {
        bits best = 0;
        for (int32_t i = pivots + threadIdx.x; i < candidates; i += THREADS)
            if (i != j) best = max(best, size_at(i, j) >> 32 << 32 | (unsigned)(i + 1));
        return (int32_t)(unsigned)block_max(best) - 1;
    }

    __device__ bool passes_alone(int32_t j, double u) const {
        const double pivot = magnitude(a(j, j));
        bool fails = !single_passes(pivot, 0, u);
        for (int32_t i = pivots + threadIdx.x; i < rows; i += THREADS)
            fails |= !single_passes(pivot, magnitude(a.lower(i, j)), u);
        return !__syncthreads_or(fails);
    }

    __device__ bool passes_with(int32_t j, int32_t partner, double u) const {
        const scalar b = a.lower(j, partner);
        if (!(magnitude(b) >= NULL_COLUMN)) return false;
        const scalar first = a(j, j) / b, second = a(partner, partner) / b;
        const double beside_first = largest_beside(j, partner) / magnitude(b);
        const double beside_second = largest_beside(partner, j) / magnitude(b);
        return pair_passes({magnitude(first), magnitude(second), magnitude(first * second - 1),
                            beside_first, beside_second},
                           u);
    }

    __device__ bool is_null(int32_t j, double level) const {
        return magnitude(a(j, j)) < level && largest_beside(j, j) < level;
    }

    /* Each test above ends on a barrier after its last read, so this may write at once. */
    __device__ void bring_to(int32_t k, int32_t j) {
        if (threadIdx.x == 0) swaps[k] = j;
        if (j == k) return;
        for (int32_t i = threadIdx.x; i < rows; i += THREADS)
            if (i != j) exchange(a.lower(k, i), i == k ? a(j, j) : a.lower(j, i));
        swapped = true;
        __syncthreads();
    }

    /* Eliminates the next SIZE candidates as one pivot. A warp updates a column at a time. */
    template <int SIZE>
    __device__ void eliminate(bool null = false) {
        const int32_t k = pivots, last = k + SIZE - 1;
        const scalar pivot[4] = {null ? 0 : a(k, k), SIZE == 2 ? a(last, k) : 0, a(last, last), 0};
        if (threadIdx.x == 0)
            for (int q = 0; q < 2 * SIZE; q++) d[2 * k + q] = pivot[q];
        const pivot_row first = SIZE == 2 ? inverse_of_pair(pivot[1], pivot[0], pivot[2], 1)
                                          : inverse_of_single(pivot[0], 0);
        const pivot_row second =
            SIZE == 2 ? inverse_of_pair(pivot[1], pivot[2], pivot[0], 0) : first;

        for (int32_t j = last + 1 + threadIdx.x / WARP; j < candidates && !null; j += WARPS) {
            const scalar x = a(j, k), y = a(j, last);
            const scalar lx =
                SIZE == 2 ? x * first.diagonal + y * first.beside : x * first.diagonal;
            const scalar ly = y * second.diagonal + x * second.beside;
            for (int32_t i = j + threadIdx.x % WARP; i < rows; i += WARP)
                a(i, j) -= SIZE == 2 ? a(i, k) * lx + a(i, last) * ly : a(i, k) * lx;
        }
        pivots += SIZE;
        __syncthreads();
    }

    __device__ bool try_candidate(int32_t j, pivot_rule rule, bool whole_columns) {
        const double u = rule.threshold;
        const bool null = is_null(j, rule.null_column);
        if (null && !whole_columns) return false;
        if (null || passes_alone(j, u)) {
            bring_to(pivots, j);
            eliminate<1>(null);
            return true;
        }
        const int32_t partner = find_partner(j);
        if (partner < 0 || !passes_with(j, partner, u)) return false;
        bring_to(pivots, min(j, partner));
        bring_to(pivots + 1, max(j, partner));
        eliminate<2>();
        return true;
    }

    /* A null column is a pivot only if `whole_columns`: a diagonal block cannot tell. */
    __device__ void run(pivot_rule rule, bool whole_columns) {
        if (rule.definite) {
            while (pivots < candidates && is_positive(a(pivots, pivots), rule)) {
                bring_to(pivots, pivots);
                eliminate<1>();
            }
            return;
        }
        /* Go round the candidates until all that remain have failed in a row. */
        for (int32_t j = 0, failures = 0; failures < candidates - pivots;) {
            failures = try_candidate(j, rule, whole_columns) ? 0 : failures + 1;
            j = j + 1 < candidates ? max(j + 1, pivots) : pivots;
        }
    }

    /* Writes the eliminated columns of L. */
    __device__ void store_l(matrix_view l) const {
        for (int32_t k = threadIdx.x / WARP; k < pivots; k += WARPS) {
            const pivot_row inverse = row_of_inverse(d, k);
            const int32_t below = max(k, inverse.partner) + 1;
            for (int32_t i = k + threadIdx.x % WARP; i < rows; i += WARP)
                l(i, k) = i < below
                              ? scalar(i == k)
                              : a(i, k) * inverse.diagonal + a(i, inverse.partner) * inverse.beside;
        }
    }
};

#endif
