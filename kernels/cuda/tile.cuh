/* A GPU_TILE × GPU_TILE piece of a front, held in the registers of four warps.
 *
 * Each warp has a 32 × 32 quarter, laid out as the FP64 tensor cores want it: a lane holds the rows
 * lane / 4 + {0, 8, 16, 24}, and the columns 2 (lane % 4) + {0, 1} + {0, 8, 16, 24}. A tile gathers
 * its first values, subtracts a product, and is written once. */
#ifndef KERNELS_CUDA_TILE_CUH
#define KERNELS_CUDA_TILE_CUH
#include "kernels/cuda/device.cuh"

#include <cuda_pipeline.h>

constexpr int TILE_THREADS = 128;

struct tile {
    static constexpr int ROWS = 4, COLUMNS = 8; /* of one lane */
    static constexpr int LAYER = 8, STAGES = 4; /* the product's depth goes by in layers */
    static constexpr int PITCH = GPU_TILE + 4;  /* keeps a warp's reads on different banks */

    using layer = scalar[LAYER][PITCH];

    int32_t top, left;             /* in the front */
    int32_t bottom, right;         /* where the tile is cut off */
    scalar negated[ROWS][COLUMNS]; /* the tensor cores add, and we subtract */

    __device__ tile(int32_t first_row, int32_t first_column, int32_t rows_end, int32_t columns_end)
        : top(first_row), left(first_column), bottom(rows_end), right(columns_end), negated{} {}

    __device__ static int warp_top() { return (int)threadIdx.x / WARP % 2 * WARP; }
    __device__ static int warp_left() { return (int)threadIdx.x / WARP / 2 * WARP; }
    __device__ static int group() { return (int)threadIdx.x % WARP / 4; }
    __device__ static int member() { return (int)threadIdx.x % 4; }
    __device__ int32_t row(int r) const { return top + warp_top() + group() + 8 * r; }
    __device__ int32_t column(int c) const {
        return left + warp_left() + 2 * member() + c % 2 + 8 * (c / 2);
    }
    __device__ bool has(int r, int c) const {
        return row(r) < bottom && column(c) < right && row(r) >= column(c);
    }
    __device__ bool warp_has_work() const {
        return top + warp_top() < bottom && left + warp_left() < right &&
               top + warp_top() + WARP > left + warp_left();
    }

    /* Adds source(row_of(i), column_of(j)), where neither is negative. */
    template <class RowMap, class ColumnMap>
    __device__ void gather(matrix_view source, RowMap row_of, ColumnMap column_of) {
        int32_t i[ROWS], j[COLUMNS];
#pragma unroll
        for (int r = 0; r < ROWS; r++) i[r] = row(r) < bottom ? row_of(row(r)) : -1;
#pragma unroll
        for (int c = 0; c < COLUMNS; c++) j[c] = column(c) < right ? column_of(column(c)) : -1;
#pragma unroll
        for (int c = 0; c < COLUMNS; c++)
#pragma unroll
            for (int r = 0; r < ROWS; r++)
                if (i[r] >= 0 && j[c] >= 0 && row(r) >= column(c))
                    negated[r][c] -= __ldg(&source.lower(i[r], j[c]));
    }

    __device__ static bool reaches(const gpu_front &front, const contribution &child,
                                   int32_t first) {
        const int32_t own = front.inputs.entries.own;
        return (child.delayed_to < first + WARP && first < child.delayed_to + child.delayed) ||
               length(landing_in(&child, {first, first + WARP}, own,
                                 front.factor.candidates - own)) > 0;
    }

    /* A bit for each of the next 32 children that has entries in this warp's quarter. */
    __device__ unsigned children_in_reach(const gpu_front &front, int32_t first_child) const {
        const int32_t c = first_child + threadIdx.x % WARP;
        return __ballot_sync(WHOLE_WARP,
                             c < front.inputs.child_count &&
                                 reaches(front, front.inputs.children[c], left + warp_left()) &&
                                 reaches(front, front.inputs.children[c], top + warp_top()));
    }

    /* The child's row that lands in row i of the front, or -1. */
    __device__ static int32_t search_row(const gpu_front &front, const contribution &child,
                                         int32_t i) {
        const int32_t own = front.inputs.entries.own, candidates = front.factor.candidates;
        if (i >= own && i < candidates)
            return i >= child.delayed_to && i < child.delayed_to + child.delayed
                       ? i - child.delayed_to
                       : -1;
        const int32_t row = i < own ? i : i - (candidates - own), k = rows_above(&child, row);
        return k < child.border && child.parent_row[k] == row ? child.delayed + k : -1;
    }

    template <class RowMap>
    __device__ void gather_child(const contribution &child, int32_t first, RowMap row_of) {
        gather({(scalar *)child.values, child.ld}, row_of,
               [&](int32_t j) { return j < first ? -1 : row_of(j); });
    }

    /* Adds the children's contributions, in their order, to the columns from `first` on. */
    __device__ void gather_children(const gpu_front &front, int32_t first) {
        const contribution *children = front.inputs.children;
        for (int32_t c = 0; c < least(front.inputs.child_count, GPU_MAPPED_CHILDREN); c++) {
            const int32_t *child_row = front.child_row + (int64_t)c * front.factor.rows;
            gather_child(children[c], first, [=](int32_t i) { return child_row[i]; });
        }
        for (int32_t batch = GPU_MAPPED_CHILDREN; batch < front.inputs.child_count; batch += WARP)
            for (unsigned todo = children_in_reach(front, batch); todo; todo &= todo - 1) {
                const contribution &child = children[batch + __ffs((int)todo) - 1];
                gather_child(child, first, [&](int32_t i) { return search_row(front, child, i); });
            }
    }

    /* Adds the assembled values of the columns that are candidates, in their present order. */
    __device__ void gather_assembled(const gpu_front &front) {
        const int32_t candidates = front.factor.candidates, *order = front.factor.order;
        gather(
            columns_of(front, front.assembled),
            [=](int32_t i) { return i < candidates ? order[i] : i; },
            [=](int32_t j) { return j < candidates ? order[j] : -1; });
    }

    /* Starts copying the columns k, ..., k + LAYER − 1 of this thread's row, with zeros past
     * `depth`. */
    __device__ static void fetch(layer &to, const scalar *from, int64_t ld, int32_t k,
                                 int32_t depth) {
        const int i = threadIdx.x % GPU_TILE;
#pragma unroll
        for (int step = 0; step < LAYER; step += TILE_THREADS / GPU_TILE) {
            const int q = step + (int)threadIdx.x / GPU_TILE;
            if (k + q < depth)
                __pipeline_memcpy_async(&to[q][i], from + (k + q) * ld, sizeof(scalar));
            else
                to[q][i] = 0;
        }
    }

    /* negated += a bᵀ, for four columns of a layer from k on. */
    __device__ void multiply(const layer &a, const layer &b, int k) {
#if __CUDA_ARCH__ >= 800
        scalar down[ROWS], across[COLUMNS / 2];
#pragma unroll
        for (int r = 0; r < ROWS; r++) down[r] = a[k + member()][warp_top() + group() + 8 * r];
#pragma unroll
        for (int c = 0; c < COLUMNS; c += 2) {
            across[c / 2] = b[k + member()][warp_left() + group() + 4 * c];
#if __CUDA_ARCH__ >= 900
#pragma unroll
            for (int r = 0; r < ROWS; r += 2)
                asm("mma.sync.aligned.m16n8k4.row.col.f64.f64.f64.f64 "
                    "{%0, %1, %2, %3}, {%4, %5}, {%6}, {%0, %1, %2, %3};"
                    : "+d"(negated[r][c]), "+d"(negated[r][c + 1]), "+d"(negated[r + 1][c]),
                      "+d"(negated[r + 1][c + 1])
                    : "d"(down[r]), "d"(down[r + 1]), "d"(across[c / 2]));
#else
#pragma unroll
            for (int r = 0; r < ROWS; r++)
                asm("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0, %1}, {%2}, {%3}, {%0, "
                    "%1};"
                    : "+d"(negated[r][c]), "+d"(negated[r][c + 1])
                    : "d"(down[r]), "d"(across[c / 2]));
#endif
        }
#else
        for (int q = k; q < k + 4; q++)
#pragma unroll
            for (int c = 0; c < COLUMNS; c++)
#pragma unroll
                for (int r = 0; r < ROWS; r++)
                    negated[r][c] += a[q][row(r) - top] * b[q][column(c) - left];
#endif
    }

    /* Subtracts L (L D)ᵀ over the first `depth` pivots. The whole block calls it together. */
    __device__ void subtract_product(const gpu_front &front, int32_t depth) {
        __shared__ layer a[STAGES], b[STAGES];
        const int64_t ld = front.factor.ld;
        const int32_t i = threadIdx.x % GPU_TILE, layers = count_tiles(depth, LAYER);
        const scalar *l = (scalar *)front.factor.l + min(top + i, bottom - 1);
        const scalar *scaled = (scalar *)front.scaled + min(left + i, right - 1);
        const bool working = warp_has_work();
        for (int32_t next = 0; next < layers + STAGES - 1; next++) {
            const int32_t now = next - (STAGES - 1);
            if (now >= 0) {
                __pipeline_wait_prior(STAGES - 2);
                __syncthreads();
            }
            if (next < layers) {
                fetch(a[next % STAGES], l, ld, next * LAYER, depth);
                fetch(b[next % STAGES], scaled, ld, next * LAYER, depth);
            }
            __pipeline_commit();
            if (now < 0 || !working) continue;
#pragma unroll
            for (int k = 0; k < LAYER; k += 4) multiply(a[now % STAGES], b[now % STAGES], k);
        }
    }

    /* Writes (i, j) to target(i − origin, j − origin). */
    __device__ void store(matrix_view target, int32_t origin) const {
#pragma unroll
        for (int c = 0; c < COLUMNS; c++)
#pragma unroll
            for (int r = 0; r < ROWS; r++)
                if (has(r, c)) target(row(r) - origin, column(c) - origin) = -negated[r][c];
    }
};

/* Tile number `index` of CANDIDATE_TILES, moved down the diagonal to `first`. */
__device__ inline tile candidate_tile(const dense_front &front, int32_t index, int32_t first) {
    const int32_t down = count_tiles(front.rows, GPU_TILE);
    return tile(first + index % down * GPU_TILE, first + index / down * GPU_TILE, front.rows,
                front.candidates);
}

__device__ inline bool is_empty(const tile &t) {
    return t.top < t.left || t.top >= t.bottom || t.left >= t.right;
}

#endif
