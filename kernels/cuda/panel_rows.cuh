/* The rows of a panel below its diagonal block, a tile at a time: L D = A U₁₁⁻¹, then L, then the
 * threshold test. In the upper half, read Uᵀ for L and Lᵀ for U. */
#ifndef KERNELS_CUDA_PANEL_ROWS_CUH
#define KERNELS_CUDA_PANEL_ROWS_CUH
#include "kernels/cuda/front_tile.cuh"

namespace {

constexpr int PANEL_THREADS = row_tile::THREADS;
using panel_tile = front_tile<row_tile>;

struct block_outcome {
    int32_t pivots;
    bool swapped;
};

struct rows_memory {
    union {
        scalar buffer[GPU_TILE][GPU_TILE / 2 + PADDING]; /* by columns, one row of each lane */
        tile_triangle triangle;
    };
    pivot_row inverse[GPU_TILE];
    int32_t at[GPU_TILE];
};

/* In column k, the row that the lane has put in the buffer. */
__device__ scalar &buffered(rows_memory &s, int32_t k) { return s.buffer[k][threadIdx.x / 4]; }

/* The four lanes that share row r of the tile show each other their columns. */
__device__ void put_in_buffer(panel_tile &t, int r, rows_memory &s) {
    __syncwarp();
#pragma unroll
    for (int c = 0; c < row_tile::COLUMNS; c++) buffered(s, t.column(c)) = t.value[r][c];
    __syncwarp();
}

/* Brings the tile's columns into the diagonal block's order. */
__device__ void follow_interchanges(panel_tile &t, const int32_t *order, rows_memory &s) {
    if (threadIdx.x < GPU_TILE) s.at[threadIdx.x] = order[threadIdx.x];
    __syncthreads();
#pragma unroll
    for (int r = 0; r < row_tile::ROWS; r++) {
        put_in_buffer(t, r, s);
#pragma unroll
        for (int c = 0; c < row_tile::COLUMNS; c++) t.value[r][c] = buffered(s, s.at[t.column(c)]);
    }
    __syncthreads();
}

/* Returns whether the block has any 2×2 pivot. */
template <class Method>
__device__ bool fetch_block(rows_memory &s, matrix_view l, const scalar *d, int32_t pivots,
                            symmetry kind) {
    constexpr int STRIDE = PANEL_THREADS / GPU_TILE;
    const int32_t i = threadIdx.x % GPU_TILE, below = i < pivots ? i : 0;
    const int32_t first = threadIdx.x / GPU_TILE % STRIDE;
    const matrix_view from = l.from(i, first);
#pragma unroll unrolled(4)
    for (int base = 0; base < GPU_TILE; base += 16) {
        if (base >= pivots || !s.triangle.has(i, base)) break;
        scalar *to = &s.triangle(i, base) + first * s.triangle.pitch(base);
#pragma unroll
        for (int k = 0; k < 16; k += STRIDE)
            start_copy<1>(to + k * s.triangle.pitch(base), &from(0, base + k),
                          base + k < below - first);
    }
    end_copy_group();
    const pivot_row inverse =
        (int32_t)threadIdx.x < pivots ? Method::inverse_row(kind, d, i) : pivot_row{0, 0, i};
    if (threadIdx.x < GPU_TILE) s.inverse[i] = inverse;
    finish_copies<0>();
    return __syncthreads_or(inverse.partner != i);
}

/* The triangle has blocks of RUN rows on its diagonal. invert_diagonal replaces each such block L
 * with I − L⁻¹, or returns false. A thread takes a column. */
__device__ bool invert_diagonal(tile_triangle &l, int32_t pivots) {
    const int left = threadIdx.x / RUN * RUN, own = threadIdx.x % RUN, pitch = l.pitch(left);
    scalar *block = &l(left, left), x[RUN];
    bool is_tame = true;
    if (left < pivots) {
#pragma unroll
        for (int i = 0; i < RUN; i++) x[i] = block[own * pitch + i];
#pragma unroll
        for (int k = 1; k < RUN; k++) {
            is_tame &= magnitude(x[k]) <= LARGEST_INVERSE;
#pragma unroll
            for (int i = k + 1; i < RUN; i++) x[i] -= block[k * pitch + i] * x[k];
        }
    }
    if (!__syncthreads_and(is_tame)) return false;
#pragma unroll
    for (int i = 1; i < RUN && left < pivots; i++) block[own * pitch + i] = x[i];
    __syncthreads();
    return true;
}

/* It does what `substitute` does, with a triangle whose diagonal is so inverted. */
__device__ void multiply_by_inverse(row_tile &t, tile_triangle &l, int32_t pivots) {
#pragma unroll
    for (int c = 0; c < row_tile::COLUMNS; c += 2) {
        if (4 * c >= pivots) break;
        const int pitch = l.pitch(4 * c);
        const scalar *column = &l(4 * c + t.group(), 4 * c) + 2 * t.member() * pitch;
#pragma unroll
        for (int later = c; later < row_tile::COLUMNS; later += 2) {
            const scalar known[2][2] = {{t.value[0][c], t.value[1][c]},
                                        {t.value[0][c + 1], t.value[1][c + 1]}};
            multiply_subtract(&t.value[0][later], &t.value[1][later], known,
                              {column[4 * (later - c)], column[4 * (later - c) + pitch]});
        }
    }
}

/* A row_writer writes a lane's entries of L D and L, and notes which pivots fail in them. */
struct row_writer {
    panel_tile &t;
    rows_memory &s;
    matrix_view l, scaled; /* from the lane's first row on */
    bool writes_scaled;
    int32_t pivots;
    real limit;          /* of an entry of L */
    int32_t tested;      /* the front's rows before those of the Schur unknowns */
    unsigned failed = 0; /* a bit for each of the lane's columns */

    __device__ void write(int r, int c, scalar times_d, scalar value) {
        const int32_t k = t.column(c), i = t.top + t.row(r);
        const int32_t written = i < t.bottom ? pivots : 0, judged = i < tested ? written : 0;
        store_if(k < (writes_scaled ? written : 0), &scaled(0, k) + 8 * r, t.kind.mirror(times_d));
        store_if(k < written, &l(0, k) + 8 * r, value);
        if ((k < judged) & (magnitude(value) > limit)) failed |= 1U << c;
    }

    /* With 1×1 pivots alone, straight from the registers. */
    __device__ void write_singles() {
#pragma unroll
        for (int c = 0; c < row_tile::COLUMNS; c++) {
            if (c % 4 == 0 && 4 * c >= pivots) break;
            const scalar inverse = s.inverse[t.column(c)].diagonal;
#pragma unroll
            for (int r = 0; r < row_tile::ROWS; r++)
                write(r, c, t.value[r][c], t.value[r][c] * inverse);
        }
    }

    /* With any pivots. A pair's columns can lie in two lanes, so all go through the buffer. */
    __device__ void write_any() {
        __syncthreads();
#pragma unroll
        for (int r = 0; r < row_tile::ROWS; r++) {
            put_in_buffer(t, r, s);
#pragma unroll unrolled(4, 2)
            for (int c = 0; c < count_tiles(pivots, 16) * 4; c++) {
                const pivot_row inverse = s.inverse[t.column(c)];
                const scalar own = buffered(s, t.column(c));
                write(r, c, own,
                      own * inverse.diagonal +
                          buffered(s, inverse.partner) * t.kind.mirror(inverse.beside));
            }
        }
    }

    /* A bit for each pivot of the panel that has failed. */
    __device__ unsigned long long failed_pivots() const {
        unsigned long long all = 0;
        for (unsigned left = failed; left; left &= left - 1) {
            const int32_t k = t.column(__ffs((int)left) - 1);
            all |= 1ULL << k | 1ULL << s.inverse[k].partner;
        }
        return all;
    }
};

/* finish_rows takes a tile that has seen all earlier pivots, and returns those of its panel that
 * fail in this lane's entries. */
template <class Method>
__device__ row_set finish_rows(const gpu_front &front, int panel, block_outcome found,
                               pivot_rule rule, panel_tile &t) {
    rows_memory &s = shared_as<rows_memory>();
    const int last = Method::HALVES - 1;
    const matrix_view l = factor_of(front, t.half).from(t.top + t.row(0), t.left);
    const matrix_view block = factor_of(front, last - t.half).from(t.left, t.left);
    const matrix_view scaled = columns_of(front, front.scaled).from(t.top + t.row(0), t.left);
    const scalar *d = (scalar *)front.factor.d + 2 * (int64_t)t.left;
    const int32_t pivots = found.pivots;

    if (found.swapped) follow_interchanges(t, record_of(front, 1 - t.half, panel).order, s);
    const bool pairs = fetch_block<Method>(s, block, d, pivots, t.kind);
    if (pivots % 8) t.for_each([&](scalar &v, int, int c) { v = t.column(c) < pivots ? v : 0; });
    t.mirror();
    /* Complex doubles have no registers to spare for the quicker way. */
    const bool is_inverted = !IS_WIDE && invert_diagonal(s.triangle, pivots);
    if (t.warp_has_work())
        is_inverted ? multiply_by_inverse(t, s.triangle, pivots)
                    : substitute<1>(t, s.triangle, {0, pivots});
    t.mirror();

    const real limit =
        rule.definite || rule.threshold == 0 ? INFINITY : reciprocal((real)rule.threshold);
    row_writer rows = {t, s, l, scaled, t.half == last, pivots, limit, tested_rows(&front.factor)};
    /* The short cut is long code, and complex numbers gain little by it. */
    (Method::HAS_PAIRS && pairs) || IS_COMPLEX ? rows.write_any() : rows.write_singles();
    return rows.failed_pivots() & ~first_rows(front.progress.chosen_size);
}

} // namespace

#endif
