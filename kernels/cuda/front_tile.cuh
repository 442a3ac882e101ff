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
        if (present) entry = __ldcg(place);
    }
};

struct add_entry_from {
    __device__ void operator()(scalar &entry, const scalar *place, bool present) const {
        entry += present ? __ldcg(place) : 0;
    }
};

struct store_entry_to {
    __device__ void operator()(scalar &entry, scalar *place, bool present) const {
        if (present) __stcg(place, entry);
    }
};

template <class Tile>
struct front_tile : Tile {
    using Tile::COLUMNS, Tile::ROWS;

    int32_t top, left;     /* in the front */
    int32_t bottom, right; /* where the tile is cut off */
    int half;
    bool whole; /* whether it also holds what lies above the diagonal */
    symmetry kind;

    __device__ front_tile(span rows, span columns, int in_half, bool both_triangles,
                          symmetry of_front)
        : top(rows.first), left(columns.first), bottom(rows.end), right(columns.end), half(in_half),
          whole(both_triangles), kind(of_front) {}

    /* The task's tile in the grid that starts on the diagonal at `origin`. */
    __device__ front_tile(const wave_view &wave, gpu_task task, int32_t origin, int32_t rows_end,
                          int32_t columns_end)
        : front_tile({origin + task.down * Tile::SIZE, rows_end},
                     {origin + task.across * Tile::SIZE, columns_end}, task.half, false,
                     wave.kind()) {}

    __device__ void mirror() { Tile::mirror(kind); }

    __device__ bool warp_has_work() const {
        const int32_t i = top + Tile::warp_top(), j = left + Tile::warp_left();
        return i < bottom && j < right && (whole || i + 8 * ROWS > j);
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

    __device__ places shifted_by(int32_t shift) const {
        return locate([=](int32_t k, bool inside) { return inside ? k + shift : -1; });
    }

    /* Visits the entries whose places lie at least `gap` below the other matrix's diagonal; and
     * with `lower_only`, which lie that far below the front's too. */
    template <class Column, class Visit>
    __device__ void visit_below(const places &at, Column column_at, Visit visit, bool lower_only,
                                int gap = 0) {
        const int32_t lead = top - left + Tile::row(0) - Tile::column(0) - gap;
#pragma unroll
        for (int c = 0; c < COLUMNS; c++) {
            scalar *column = column_at(at.j[c]);
            const int32_t j = (at.j[c] + (at.j[c] < 0 ? 0 : gap)) & INT32_MAX;
#pragma unroll
            for (int r = 0; r < ROWS; r++)
                visit(this->value[r][c], column + at.i[r],
                      (at.i[r] >= j) & (!lower_only || lead >= Tile::column_step(c) - 8 * r));
        }
    }

    /* And the others, at the mirror images of their places. Only a map that is out of order, or a
     * whole tile, has any. */
    template <class Visit>
    __device__ void visit_above(const places &at, matrix_view m, Visit visit, int gap = 0) {
        const int32_t lead = top - left + Tile::row(0) - Tile::column(0) - gap;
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
                visit(this->value[r][c], column + at.j[c],
                      (i < at.j[c]) & (whole || lead >= Tile::column_step(c) - 8 * r));
        }
        mirror();
    }

    /* The candidates' columns in their present order. The tile's columns must be candidates. */
    __device__ places in_assembled(const gpu_front &front) const {
        const int32_t moved = front.progress.reordered ? front.factor.candidates : 0;
        const auto by = [=](const int32_t *order) {
            return [=](int32_t k, bool inside) {
                int32_t row = inside ? k : -1;
                if (inside && k < moved) row = __ldcg(&order[k]);
                return row;
            };
        };
        return locate(by(front.order[half]), by(front.order[1 - half]));
    }

    template <class Visit>
    __device__ void visit_assembled(const gpu_front &front, const places &at, Visit visit) {
        const matrix_view assembled = columns_of(front, front.assembled[half]);
        const bool crosses = whole || front.progress.reordered;
        visit_below(
            at, [=](int32_t j) { return &assembled(0, j); }, visit, !whole, half);
        if (crosses) visit_above(at, columns_of(front, front.assembled[1 - half]), visit, half);
    }

    template <class Visit>
    __device__ void visit_contribution(const contribution &c, const places &at, Visit visit) {
        scalar *values = values_of(c, half);
        visit_below(
            at, [&](int32_t j) { return values + column_offset(&c, j); }, visit, false);
    }

    /* Into a tile of zeros, and in their order, so that every sum has one order. Delayed pivots
     * land behind the front's own, which concerns the candidates' columns alone. */
    template <bool OF_CANDIDATES>
    __device__ void sum_mapped_children(const gpu_front &front) {
        const int32_t count = min32(front.child_count, GPU_MAPPED_CHILDREN),
                      rows = front.factor.rows;
        const contribution *children = front.children;
        const int32_t *child_row = child_rows_of(front, 0);
        for (int32_t c = 0; c < count; c++, child_row += rows) {
            const contribution child = children[c];
            const places at =
                locate([=](int32_t k, bool inside) { return inside ? __ldg(&child_row[k]) : -1; });
            int32_t no_row = -1, no_column = -1;
            for (int32_t i : at.i) no_row &= i;
            for (int32_t j : at.j) no_column &= j;
            if (!__any_sync(WHOLE_WARP, (no_row | no_column) >= 0)) continue;
            /* A sum waits for its loads a few at a time, and the first child's need not. That takes
             * a second copy of the code, which complex numbers do without. */
            if (c == 0 && !IS_COMPLEX)
                visit_contribution(child, at, load_entry_from());
            else
                visit_contribution(child, at, add_entry_from());
            if (OF_CANDIDATES && child.delayed > 0)
                visit_above(at, {values_of(child, 1 - half), child.ld}, add_entry_from());
        }
    }
};

#endif
