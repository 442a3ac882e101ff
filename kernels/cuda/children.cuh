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

    template <class Visit>
    __device__ void for_each(Visit visit) {
#pragma unroll
        for (int c = 0; c < BATCH_COLUMNS; c++)
#pragma unroll
            for (int r = 0; r < ROWS; r++) visit(value[c][r], c, r);
    }

    __device__ void add(const column_batch &more) {
        for_each([&](scalar &v, int c, int r) { v += more.value[c][r]; });
    }

    /* The batch begins at the tile's column `first`. It leaves out the front's columns before
     * `origin`. column_at(k) is where the tile's column k would have the front's row 0. */
    template <class Column>
    __device__ void store(const tile_place &t, int first, int32_t origin, Column column_at) {
        const int32_t top = t.rows.first + lane();
#pragma unroll
        for (int c = 0; c < BATCH_COLUMNS; c++) {
            const int32_t j = t.columns.first + first + c;
            const int32_t diagonal = origin <= j && j < t.columns.end ? j : INT32_MAX;
            scalar *place = advanced(column_at(first + c), top, sizeof(scalar));
#pragma unroll
            for (int r = 0; r < ROWS; r++) {
                const int32_t i = top + r * WARP < t.rows.end ? top + r * WARP : -1;
                store_if(i >= diagonal, place + r * WARP, value[c][r]);
            }
        }
    }
};

/* It lies in shared memory, so that one trip to memory brings the maps of all children. The block
 * has a thread for each row and each column. */
template <int SIZE>
struct tile_children {
    static constexpr int THREADS = 2 * SIZE, WARPS = THREADS / WARP;
    using batch = column_batch<SIZE>;

    /* These stand for a row or a column that the child lacks. No such entry lies in its lower
     * triangle. */
    static constexpr int32_t NO_ROW = -1, NO_COLUMN = INT32_MAX;

    /* By child: its own numbers of the tile's rows and columns, and where it has the latter. */
    alignas(16) int32_t row[GPU_MAPPED_CHILDREN][SIZE], column[GPU_MAPPED_CHILDREN][SIZE];
    alignas(16) const scalar *values[GPU_MAPPED_CHILDREN][SIZE];
    contribution child[GPU_MAPPED_CHILDREN];
    int32_t count;

    /* The front's rows and columns before `first_column` get nothing. */
    __device__ void look_up(const gpu_front &front, const tile_place &t, int32_t first_column) {
        const int32_t mapped = min32(front.child_count, GPU_MAPPED_CHILDREN);
        const int across = threadIdx.x / SIZE, k = threadIdx.x % SIZE;
        const int32_t i = (across ? t.columns : t.rows).first + k;
        const bool is_inside = i < (across ? t.columns : t.rows).end && i >= first_column;
        int32_t found[GPU_MAPPED_CHILDREN];
#pragma unroll
        for (int c = 0; c < GPU_MAPPED_CHILDREN; c++)
            load_if(c < mapped && is_inside, child_rows_of(front, c) + i, found[c] = NO_ROW);
        if (threadIdx.x < mapped * sizeof(contribution) / sizeof(int64_t))
            ((int64_t *)child)[threadIdx.x] = ((const int64_t *)front.children)[threadIdx.x];
#pragma unroll
        for (int c = 0; c < GPU_MAPPED_CHILDREN; c++)
            (across ? column : row)[c][k] = across ? found[c] & NO_COLUMN : found[c];
        if (threadIdx.x == 0) count = mapped;
        __syncthreads();
#pragma unroll 1
        for (int c = across; c < mapped; c += 2)
            if (const int32_t j = column[c][k]; j != NO_COLUMN)
                values[c][k] = values_of(child[c], t.half) + column_offset(&child[c], j);
        __syncthreads();
    }

    /* A child's rows keep their order, so each of its columns has one run for the tile. */
    __device__ void prefetch() const {
        constexpr int COLUMNS_A_WARP = SIZE / WARPS;
        const int k = warp() * COLUMNS_A_WARP + lane() % COLUMNS_A_WARP;
#pragma unroll 1
        for (int32_t c = 0; c < count; c++) {
            int32_t first = INT32_MAX, last = -1;
#pragma unroll
            for (int r = 0; r < batch::ROWS; r++) {
                const int32_t i = row[c][lane() + r * WARP];
                first = min(first, i & INT32_MAX), last = max(last, i);
            }
            first = max(min_over_warp(first), column[c][k]), last = -min_over_warp(-last);
            if (lane() < COLUMNS_A_WARP && first <= last)
                prefetch_run(values[c][k] + first, last + 1 - first);
        }
    }

    /* It returns false, and leaves zeros, if the child has nothing for these columns. */
    __device__ bool load(int32_t c, int first, batch &to) const {
        to.for_each([](scalar &v, int, int) { v = 0; });
        if (c >= count ||
            __all_sync(WHOLE_WARP, column[c][first + lane() % BATCH_COLUMNS] == NO_COLUMN))
            return false;
        to.for_each([&](scalar &v, int k, int r) {
            const int32_t i = row[c][lane() + r * WARP];
            load_if(i >= column[c][first + k], advanced(values[c][first + k], i, sizeof(scalar)),
                    v);
        });
        return true;
    }

    /* The children go in their order, so that every sum has one. */
    __device__ void sum(int first, batch &to) const {
        load(0, first, to);
#pragma unroll 1
        for (int32_t c = 1; c < count; c++)
            if (batch more; load(c, first, more)) to.add(more);
    }

    /* Delayed pivots land behind the front's own, so some of their entries cross the diagonal. That
     * concerns the candidates' columns alone. */
    __device__ void add_crossing(symmetry kind, int half, int first, batch &to) const {
#pragma unroll 1
        for (int32_t c = 0; c < count; c++) {
            const int32_t delayed = child[c].delayed;
            const matrix_view other = {values_of(child[c], 1 - half), child[c].ld};
            if (delayed == 0) continue;
            batch more;
            more.for_each([&](scalar &v, int k, int r) {
                const int32_t i = row[c][lane() + r * WARP], j = column[c][first + k];
                load_if((j != NO_COLUMN) & ((uint32_t)i < (uint32_t)min(j, delayed)), &other(j, i),
                        v = 0);
            });
            more.for_each([&](scalar &v, int, int) { v = kind.mirror(v); });
            to.add(more);
        }
    }
};

#endif
