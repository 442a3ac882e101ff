/* What a front's mapped children have for one of its tiles.
 *
 * Here a warp takes a few whole columns of the tile at a time, and a lane every 32nd row. So each
 * access covers whole lines of the cache, which the tensor cores' layout does not. */
#ifndef KERNELS_CUDA_CHILDREN_CUH
#define KERNELS_CUDA_CHILDREN_CUH
#include "kernels/cuda/wave.cuh"

/* A tile_place is the rows and the columns of a front that a tile has, in one half. */
struct tile_place {
    span rows, columns;
    int half;
};

constexpr int BATCH_COLUMNS = IS_WIDE ? 4 : 8;

/* A column_batch is a warp's columns of a tile of SIZE rows. */
template <int SIZE>
struct column_batch {
    static constexpr int ROWS = SIZE / WARP;
    scalar value[BATCH_COLUMNS][ROWS];

    /* Each lane speaks for one column. */
    __device__ static int own_column() { return lane() % BATCH_COLUMNS; }

    template <class Visit>
    __device__ void for_each(Visit visit) {
#pragma unroll
        for (int c = 0; c < BATCH_COLUMNS; c++)
#pragma unroll
            for (int r = 0; r < ROWS; r++) visit(value[c][r], c, r);
    }

    /* Calls visit(entry, place, present) for another matrix's lower triangle. That has the lane's
     * rows as i, and its own column as j, which starts at `column`. Either may be -1. */
    template <class Visit>
    __device__ void visit_below(const int32_t (&i)[ROWS], int32_t j, scalar *column, Visit visit) {
#pragma unroll
        for (int c = 0; c < BATCH_COLUMNS; c++) {
            scalar *start = (scalar *)__shfl_sync(WHOLE_WARP, (uintptr_t)column, c);
            const int32_t top = __shfl_sync(WHOLE_WARP, j & INT32_MAX, c);
#pragma unroll
            for (int r = 0; r < ROWS; r++) visit(value[c][r], start + i[r], i[r] >= top);
        }
    }

    /* The batch begins at the tile's column `first`. column_at(j) is where the front's column j
     * would have its row 0, for j from `origin` on. */
    template <class Column>
    __device__ void store(const tile_place &t, int first, int32_t origin, Column column_at) {
        int32_t i[ROWS];
#pragma unroll
        for (int r = 0; r < ROWS; r++) {
            i[r] = t.rows.first + lane() + r * WARP;
            if (i[r] >= t.rows.end) i[r] = -1;
        }
        const int32_t j = t.columns.first + first + own_column();
        visit_below(i, origin <= j && j < t.columns.end ? j : -1, column_at(j),
                    [](scalar &entry, scalar *place, bool present) {
                        if (present) __stcg(place, entry);
                    });
    }
};

/* It lies in shared memory, so that one trip to memory brings the maps of all children. The block
 * has a thread for each row and each column. */
template <int SIZE>
struct tile_children {
    static constexpr int THREADS = 2 * SIZE, WARPS = THREADS / WARP;
    using batch = column_batch<SIZE>;

    int32_t count;
    contribution child[GPU_MAPPED_CHILDREN];
    int32_t row[GPU_MAPPED_CHILDREN][2]
               [SIZE]; /* the child's, or -1: for the rows, and the columns */

    /* The front's rows and columns before `first_column` get nothing. */
    __device__ void look_up(const gpu_front &front, const tile_place &t, int32_t first_column) {
        const int32_t mapped = min32(front.child_count, GPU_MAPPED_CHILDREN);
        const int across = threadIdx.x / SIZE, k = threadIdx.x % SIZE;
        const int32_t i = (across ? t.columns : t.rows).first + k;
        const bool is_inside = i < (across ? t.columns : t.rows).end && i >= first_column;
        int32_t found[GPU_MAPPED_CHILDREN];
#pragma unroll
        for (int c = 0; c < GPU_MAPPED_CHILDREN; c++)
            found[c] = c < mapped && is_inside ? __ldg(child_rows_of(front, c) + i) : -1;
        if (threadIdx.x < mapped * sizeof(contribution) / sizeof(int64_t))
            ((int64_t *)child)[threadIdx.x] = ((const int64_t *)front.children)[threadIdx.x];
#pragma unroll
        for (int c = 0; c < GPU_MAPPED_CHILDREN; c++) row[c][across][k] = found[c];
        if (threadIdx.x == 0) count = mapped;
        __syncthreads();
    }

    /* A child's rows keep their order, so each of its columns has one run for the tile. */
    __device__ void prefetch(int half) const {
        constexpr int COLUMNS_A_WARP = SIZE / WARPS;
#pragma unroll 1
        for (int32_t c = 0; c < count; c++) {
            int32_t first = INT32_MAX, last = -1;
#pragma unroll
            for (int r = 0; r < batch::ROWS; r++) {
                const int32_t i = row[c][0][lane() + r * WARP];
                first = min(first, i & INT32_MAX), last = max(last, i);
            }
            const int32_t j =
                lane() < COLUMNS_A_WARP ? row[c][1][warp() * COLUMNS_A_WARP + lane()] : -1;
            first = max(min_over_warp(first), j), last = -min_over_warp(-last);
            if (j >= 0 && first <= last)
                prefetch_run(values_of(child[c], half) + column_offset(&child[c], j) + first,
                             last + 1 - first);
        }
    }

    /* It returns false, and leaves zeros, if the child has nothing for these columns. */
    __device__ bool load(int32_t c, int half, int first, batch &to) const {
        to.for_each([](scalar &v, int, int) { v = 0; });
        const int32_t j = c < count ? row[c][1][first + batch::own_column()] : -1;
        if (!__any_sync(WHOLE_WARP, j >= 0)) return false;
        int32_t i[batch::ROWS];
#pragma unroll
        for (int r = 0; r < batch::ROWS; r++) i[r] = row[c][0][lane() + r * WARP];
        to.visit_below(i, j, values_of(child[c], half) + column_offset(&child[c], j),
                       [](scalar &entry, const scalar *place, bool present) {
                           if (present) entry = __ldcg(place);
                       });
        return true;
    }

    /* The children go in their order, so that every sum has one. */
    __device__ void sum(int half, int first, batch &to) const {
        load(0, half, first, to);
#pragma unroll 1
        for (int32_t c = 1; c < count; c++)
            if (batch more; load(c, half, first, more))
                to.for_each([&](scalar &v, int k, int r) { v += more.value[k][r]; });
    }

    /* Delayed pivots land behind the front's own, so some of their entries cross the diagonal. That
     * concerns the candidates' columns alone. */
    __device__ void add_crossing(symmetry kind, int half, int first, batch &to) const {
#pragma unroll 1
        for (int32_t c = 0; c < count; c++) {
            const int32_t delayed = child[c].delayed;
            const matrix_view other = {values_of(child[c], 1 - half), child[c].ld};
            if (delayed == 0) continue;
            to.for_each([&](scalar &v, int k, int r) {
                const int32_t i = row[c][0][lane() + r * WARP], j = row[c][1][first + k];
                v += kind.mirror((i >= 0) & (i < min(j, delayed)) ? __ldcg(&other(j, i)) : 0);
            });
        }
    }
};

#endif
