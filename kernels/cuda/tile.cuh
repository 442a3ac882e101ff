/* A square piece of a matrix in the registers of a block, laid out as the tensor cores want
 * it.
 *
 * The warps stand in a grid, DOWN × ACROSS. Of its warp's part, a lane holds the ROWS rows
 * lane / 4 + {0, 8, ...}, and the COLUMNS columns 2 (lane % 4) + {0, 1} + {0, 8, ...}. */
#ifndef KERNELS_CUDA_TILE_CUH
#define KERNELS_CUDA_TILE_CUH
#include "kernels/cuda/device.cuh"
#include "kernels/cuda/symmetry.cuh"

template <int ORDER, int DOWN, int ACROSS>
struct tile {
    static constexpr int SIZE = ORDER, THREADS = WARP * DOWN * ACROSS;
    static constexpr int ROWS = SIZE / DOWN / 8, COLUMNS = SIZE / ACROSS / 4;
    static constexpr int PITCH = SIZE + PADDING;

    scalar value[ROWS][COLUMNS] = {};

    __device__ static int group() { return lane() / 4; }
    __device__ static int member() { return lane() % 4; }
    __device__ static int warp_top() { return warp() / ACROSS % DOWN * 8 * ROWS; }
    /* Every second row of warps runs backwards. Those that share a tensor core then have as much to
     * do as the others, also where the tile is cut off or lies on the diagonal. */
    __device__ static int warp_left() {
        return (warp() / ACROSS % 2 ? ACROSS - 1 - warp() % ACROSS : warp() % ACROSS) * 4 * COLUMNS;
    }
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

    __device__ void mirror(symmetry kind) {
        for_each([=](scalar &v, int, int) { v = kind.mirror(v); });
    }

    /* rotate sends the warp's first eight columns to the back. Registers have no addresses, so this
     * is how a loop that is not unrolled gets at all of them. */
    __device__ void rotate() {
        const tile before = *this;
        for_each([&](scalar &v, int r, int c) { v = before.value[r][(c + 2) % COLUMNS]; });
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

    /* Subtracts a bᵀ, at least from these of a lane's rows. */
    __device__ void subtract(const operands &o, span rows = {0, ROWS}) {
#pragma unroll
        for (int r = 0; r < ROWS; r += 2) {
            if (r + 1 < rows.first || r >= rows.end) continue;
#pragma unroll
            for (int c = 0; c < COLUMNS; c += 2)
                multiply_subtract(&value[r][c], &value[r + 1][c], o.down[r / 2], o.across[c / 2]);
        }
    }
};

/* A row_set has a bit for each row of a tile. */
using row_set = unsigned long long;

__device__ inline row_set first_rows(int32_t count) {
    return count < 64 ? (1ULL << count) - 1 : ~0ULL;
}
__device__ inline row_set only(int32_t i) { return 1ULL << i; }
__device__ inline int32_t lowest(row_set rows) { return __ffsll((long long)rows) - 1; }

/* Up to RUN pivots are tried at once, which is the depth of one product on the tensor cores. */
constexpr int RUN = 8;

/* run_from returns the rows from j on that follow each other in the set, and share a register. */
__device__ inline span run_from(int32_t j, row_set among) {
    return {j, j + min(__ffs(~(int)(among >> j) | 1 << RUN) - 1, RUN - j % RUN)};
}

/* The first rows may be taken untested: as this many null pivots, or as one pivot of this size. */
struct chosen_pivots {
    int32_t nulls, size;

    __device__ bool includes(int32_t place) const {
        return (unsigned)place < (unsigned)(nulls + size);
    }
};

/* run_best_first has a search take the pivots that reach the threshold `good`, and then any that
 * pass. */
template <class Search>
__device__ void run_best_first(Search &search, int32_t candidates, pivot_rule rule, double good,
                               bool whole_front, chosen_pivots chosen = {}) {
    pivot_rule asked = rule;
    asked.threshold = fmax(rule.threshold, good);
#pragma unroll 1
    for (;; asked = rule) {
        search.run(asked, whole_front, chosen);
        if (search.pivots == candidates || asked.threshold == rule.threshold) break;
    }
}

/* Each warp has 16 whole rows, and so can substitute without the others. */
using row_tile = tile<GPU_TILE, 4, 1>;
using tile_triangle = triangle_buffer<PADDING>;

/* t = t L⁻ᵀ, for a unit lower L that is transposed but not mirrored. Its columns outside `columns`
 * must be zero as far as the next multiples of eight. The first eight columns of the tile are
 * finished by shuffles, the tensor cores take them out of the rest, and then they go to the back.
 * UNROLLED is how many such turns the code spells out.
 */
template <int UNROLLED>
__device__ void substitute(row_tile &t, tile_triangle &l, span columns) {
    const int g = t.group(), m = t.member();
#pragma unroll UNROLLED
    for (int left = 0; left < GPU_TILE; left += 8, t.rotate()) {
        if (left >= columns.end || left + 8 <= columns.first) continue;
        const scalar *first = &l(left, left);
        const int pitch = l.pitch(left);
#pragma unroll
        for (int k = 0; k < 7; k++) {
            const scalar_pair two = *(const scalar_pair *)&first[k * pitch + 2 * m];
#pragma unroll
            for (int r = 0; r < 2; r++) {
                const scalar x = __shfl_sync(WHOLE_WARP, t.value[r][k % 2], k / 2, 4);
                t.value[r][0] -= x * two.x;
                t.value[r][1] -= x * two.y;
            }
        }
        const scalar done[2][2] = {{t.value[0][0], t.value[1][0]}, {t.value[0][1], t.value[1][1]}};
        const scalar *below = &first[2 * m * pitch + g];
#pragma unroll
        for (int c = 2; c < row_tile::COLUMNS; c += 2) {
            if (left + 4 * c >= GPU_TILE) break;
            multiply_subtract(&t.value[0][c], &t.value[1][c], done,
                              {below[4 * c], below[4 * c + pitch]});
        }
    }
}

#endif
