/* A square piece of a matrix in the registers of a block, laid out as the tensor cores want
 * it.
 *
 * The warps stand in a grid, DOWN × ACROSS. Of its warp's part, a lane holds the ROWS rows
 * lane / 4 + {0, 8, ...}, and the COLUMNS columns 2 (lane % 4) + {0, 1} + {0, 8, ...}. */
#ifndef KERNELS_CUDA_TILE_CUH
#define KERNELS_CUDA_TILE_CUH
#include "kernels/cuda/device.cuh"

template <int ORDER, int DOWN, int ACROSS>
struct tile {
    static constexpr int SIZE = ORDER, THREADS = WARP * DOWN * ACROSS;
    static constexpr int ROWS = SIZE / DOWN / 8, COLUMNS = SIZE / ACROSS / 4;
    static constexpr int PITCH = SIZE + PADDING;

    scalar value[ROWS][COLUMNS] = {};

    __device__ static int group() { return lane() / 4; }
    __device__ static int member() { return lane() % 4; }
    __device__ static int warp_top() { return warp() % DOWN * 8 * ROWS; }
    __device__ static int warp_left() { return warp() / DOWN % ACROSS * 4 * COLUMNS; }
    __device__ static int row(int r) { return warp_top() + group() + 8 * r; }
    __device__ static int column_step(int c) { return c % 2 + 8 * (c / 2); }
    __device__ static int column(int c) { return warp_left() + 2 * member() + column_step(c); }

    /* Calls visit(entry, r, c) on this lane's entries. */
    template <class Visit>
    __device__ void for_each(Visit visit) {
#pragma unroll
        for (int c = 0; c < COLUMNS; c++)
#pragma unroll
            for (int r = 0; r < ROWS; r++) visit(value[r][c], r, c);
    }

    __device__ void mirror() {
        for_each([](scalar &v, int, int) { v = mirrored(v); });
    }

    /* A lane's share of two operands of depth 8, a(row, k) and b(column, k). */
    struct operands {
        scalar down[ROWS / 2][2][2], across[COLUMNS / 2][2];
    };

    template <class A, class B>
    __device__ static operands read(A a, B b) {
        operands o;
#pragma unroll
        for (int h = 0; h < 2; h++) {
#pragma unroll
            for (int c = 0; c < COLUMNS / 2; c++)
                o.across[c][h] = b(warp_left() + 8 * c + group(), member() + 4 * h);
#pragma unroll
            for (int r = 0; r < ROWS; r++) o.down[r / 2][h][r % 2] = a(row(r), member() + 4 * h);
        }
        return o;
    }

    /* Subtracts a bᵀ. */
    __device__ void subtract(const operands &o) {
#pragma unroll
        for (int r = 0; r < ROWS; r += 2)
#pragma unroll
            for (int c = 0; c < COLUMNS; c += 2)
                multiply_subtract(&value[r][c], &value[r + 1][c], o.down[r / 2], o.across[c / 2]);
    }
};

/* Each warp has 16 whole rows, and so can substitute without the others. */
using row_tile = tile<GPU_TILE, 4, 1>;
using tile_buffer = scalar[GPU_TILE][row_tile::PITCH];

/* The strictly lower triangle of a tile by columns, with zeros round it, but without the quarter
 * that is all above the diagonal. */
struct alignas(16) triangle_buffer {
    static constexpr int HALF = GPU_TILE / 2;
    scalar left[HALF][GPU_TILE + PADDING], right[HALF][HALF + PADDING];

    __device__ static bool has(int i, int k) { return k < HALF || i >= HALF; }
    __device__ scalar &operator()(int i, int k) {
        return k < HALF ? left[k][i] : right[k - HALF][i - HALF];
    }
};

/* t = t L⁻ᵀ, for a unit lower L that is transposed but not mirrored. Its columns outside `columns`
 * must be zero as far as the next multiples of eight. Eight columns are finished by shuffles, and
 * then the tensor cores take them out of the rest. */
__device__ inline void substitute(row_tile &t, triangle_buffer &l, span columns) {
    const int g = t.group(), m = t.member();
#pragma unroll
    for (int c = 0; c < row_tile::COLUMNS; c += 2) {
        const int left = 4 * c;
        if (left >= columns.end || left + 8 <= columns.first) continue;
#pragma unroll
        for (int k = 0; k < 7; k++) {
            const scalar_pair two = *(const scalar_pair *)&l(left + 2 * m, left + k);
#pragma unroll
            for (int r = 0; r < 2; r++) {
                const scalar x = __shfl_sync(WHOLE_WARP, t.value[r][c + k % 2], k / 2, 4);
                t.value[r][c] -= x * two.x;
                t.value[r][c + 1] -= x * two.y;
            }
        }
        const scalar done[2][2] = {{t.value[0][c], t.value[1][c]},
                                   {t.value[0][c + 1], t.value[1][c + 1]}};
#pragma unroll
        for (int later = c + 2; later < row_tile::COLUMNS; later += 2) {
            const int i = 4 * later + g;
            multiply_subtract(&t.value[0][later], &t.value[1][later], done,
                              {l(i, left + 2 * m), l(i, left + 2 * m + 1)});
        }
    }
}

#endif
