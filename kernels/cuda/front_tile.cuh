/* A tile of one half of a large front, and its ways to and from the matrices that it is made of.
 *
 * An entry whose place lies above such a matrix's diagonal is found in the other half, which in a
 * symmetric matrix is the same one, mirrored. The diagonal belongs to the lower half. */
#ifndef KERNELS_CUDA_FRONT_TILE_CUH
#define KERNELS_CUDA_FRONT_TILE_CUH
#include "kernels/cuda/tile.cuh"
#include "kernels/cuda/wave.cuh"

/* What to do with an entry of a tile and its place in memory, if it has one. */
struct load_entry_from {
    __device__ void operator()(scalar &entry, const scalar *place, bool present) const {
        load_if(present, place, entry);
    }
};

/* No other thread adds there, so the order is fixed. */
struct add_entry_to {
    __device__ void operator()(scalar &entry, scalar *place, bool present) const {
        add_if(present, place, entry);
    }
};

struct store_entry_to {
    __device__ void operator()(scalar &entry, scalar *place, bool present) const {
        store_if(present, place, entry);
    }
};

/* What a tile holds of its square: both triangles of the front; what lies in the lower one; or all,
 * since it is known to lie below the diagonal. */
enum tile_extent { BOTH_TRIANGLES, LOWER_TRIANGLE, BELOW_DIAGONAL };

template <class Tile>
struct front_tile : Tile {
    using Tile::COLUMNS, Tile::ROWS;

    int32_t top, left;     /* in the front */
    int32_t bottom, right; /* where the tile is cut off */
    int half;
    tile_extent extent;
    symmetry kind;

    __device__ front_tile(span rows, span columns, int in_half, tile_extent holds,
                          symmetry of_front)
        : top(rows.first), left(columns.first), bottom(rows.end), right(columns.end), half(in_half),
          extent(holds), kind(of_front) {}

    /* The task's tile of a product. The first ones may begin before its rows and columns do. */
    __device__ front_tile(const wave_view &wave, gpu_task task, span rows, int32_t columns_end)
        : front_tile({grid_origin(rows, Tile::SIZE) + task.down * Tile::SIZE, rows.end},
                     {grid_origin(rows, Tile::SIZE) + task.across * Tile::SIZE, columns_end},
                     task.half, LOWER_TRIANGLE, wave.kind()) {}

    __device__ void mirror() { Tile::mirror(kind); }

    __device__ bool warp_has_work() const {
        const int32_t i = top + Tile::warp_top(), j = left + Tile::warp_left();
        return i < bottom && j < right && (extent != LOWER_TRIANGLE || i + 8 * ROWS > j);
    }

    /* For a tile of the lower triangle. The rows count as a lane's do. */
    __device__ span rows_with_work() const {
        const int32_t i = top + Tile::warp_top(), j = left + Tile::warp_left();
        return {max(0, j - i) / 8, j < right ? count_tiles(max(0, bottom - i), 8) : 0};
    }

    /* The rows and columns of another matrix that a lane's entries stand for, or -1. */
    struct places {
        int32_t i[ROWS], j[COLUMNS];
    };

    template <class RowMap, class ColumnMap>
    __device__ places locate(RowMap of_row, ColumnMap of_column) const {
        places at;
#pragma unroll
        for (int r = 0; r < ROWS; r++)
            at.i[r] = of_row(top + Tile::row(r), top + Tile::row(r) < bottom);
#pragma unroll
        for (int c = 0; c < COLUMNS; c++)
            at.j[c] = of_column(left + Tile::column(c), left + Tile::column(c) < right);
        return at;
    }

    template <class Map>
    __device__ places locate(Map map) const {
        return locate(map, map);
    }

    /* has_entry says whether the tile holds this one of a lane's, which must lie `gap` below the
     * front's diagonal if the tile is cut off there. */
    __device__ bool has_entry(int r, int c, int gap) const {
        const int32_t lead = top - left + Tile::row(0) - Tile::column(0) - gap;
        return extent != LOWER_TRIANGLE || lead >= Tile::column_step(c) - 8 * r;
    }

    /* Visits the entries whose places lie at least `gap` below the other matrix's diagonal. */
    template <class Visit>
    __device__ void visit_below(const places &at, matrix_view m, Visit visit, int gap = 0) {
#pragma unroll
        for (int c = 0; c < COLUMNS; c++) {
            const int32_t j = at.j[c] < 0 ? INT32_MAX : at.j[c] + gap;
#pragma unroll
            for (int r = 0; r < ROWS; r++)
                visit(this->value[r][c], &m(at.i[r], at.j[c]),
                      (at.i[r] >= j) & has_entry(r, c, gap));
        }
    }

    /* And the others, at the mirror images of their places. Only a map that is out of order, or a
     * tile of both triangles, has any. */
    template <class Visit>
    __device__ void visit_above(const places &at, matrix_view m, Visit visit, int gap = 0) {
        uint32_t highest = UINT32_MAX;
        int32_t rightmost = 0;
        for (int32_t i : at.i) highest = min(highest, (uint32_t)i);
        for (int32_t j : at.j) rightmost = max(rightmost, j);
        if (!__any_sync(WHOLE_WARP, highest < (uint32_t)(rightmost + gap))) return;
        mirror();
#pragma unroll
        for (int r = 0; r < ROWS; r++) {
            scalar *column = &m(0, at.i[r]);
            const int32_t i = (at.i[r] & INT32_MAX) - gap;
#pragma unroll
            for (int c = 0; c < COLUMNS; c++)
                visit(this->value[r][c], advanced(column, at.j[c], sizeof(scalar)),
                      (i < at.j[c]) & has_entry(r, c, gap));
        }
        mirror();
    }

    /* The candidates' columns in their present order. The tile's columns must be candidates. */
    __device__ places in_assembled(const gpu_front &front) const {
        const int32_t moved = front.progress.reordered ? front.factor.candidates : 0;
        const auto by = [=](const int32_t *order) {
            return [=](int32_t k, bool inside) {
                int32_t row = inside ? k : -1;
                load_if((uint32_t)row < (uint32_t)moved, &order[k], row);
                return row;
            };
        };
        return locate(by(front.order[half]), by(front.order[1 - half]));
    }

    /* The same for these columns alone. */
    __device__ places in_assembled(const gpu_front &front, span columns) const {
        places at = in_assembled(front);
#pragma unroll
        for (int c = 0; c < COLUMNS; c++)
            if ((unsigned)(left + Tile::column(c) - columns.first) >= (unsigned)length(columns))
                at.j[c] = -1;
        return at;
    }

    template <class Visit>
    __device__ void visit_assembled(const gpu_front &front, const places &at, Visit visit) {
        visit_below(at, columns_of(front, front.assembled[half]), visit, half);
        if (extent == BOTH_TRIANGLES || front.progress.reordered)
            visit_above(at, columns_of(front, front.assembled[1 - half]), visit, half);
    }

    /* A sum that may be absent takes a branch, which most warps can do without. */
    __device__ void add_to_assembled(const gpu_front &front, int32_t first_column) {
        const places at = in_assembled(front, {first_column, right});
        int32_t highest = INT32_MAX, rightmost = 0;
        for (int32_t i : at.i) highest = min(highest, i);
        for (int32_t j : at.j) rightmost = max(rightmost, j & INT32_MAX);
        if (!__all_sync(WHOLE_WARP, highest > rightmost && has_entry(0, COLUMNS - 1, half)))
            return visit_assembled(front, at, add_entry_to());
        const matrix_view own = columns_of(front, front.assembled[half]);
        this->for_each([&](scalar &v, int r, int c) { add_if(true, &own(at.i[r], at.j[c]), v); });
    }

    /* Where the tile lies unless candidates have moved. Each warp asks for a few columns. */
    __device__ void prefetch_assembled(const gpu_front &front) const {
        constexpr int COLUMNS_A_WARP = Tile::SIZE * WARP / Tile::THREADS;
        const int32_t j = left + warp() * COLUMNS_A_WARP + lane(), i = max(top, j);
        if (lane() < COLUMNS_A_WARP && j < right)
            prefetch_run(&columns_of(front, front.assembled[half])(i, j),
                         min(top + Tile::SIZE, bottom) - i);
    }
};

#endif
