/* Threshold pivoting on a symmetric matrix that a block holds whole in a tile.
 *
 * Nothing is interchanged. A candidate's row, which mirrored is its column, is put into shared
 * memory, and there every warp takes every decision for itself, so a pivot costs one barrier. The
 * column stays there as L D. While candidates pass as they come, up to eight are tried at once. */
#ifndef KERNELS_CUDA_LDLT_PIVOTS_CUH
#define KERNELS_CUDA_LDLT_PIVOTS_CUH
#include "kernels/cuda/tile.cuh"

/* The pivot [a bᵀ; b c], relative to the scale of b so that no product overflows. */
struct pivot_pair {
    scalar over_b, phase, a, c, determinant;
    bool usable;

    __device__ pivot_pair(symmetry kind, scalar first, scalar b, scalar second)
        : over_b(reciprocal(kind.scale_of(b))), phase(kind.phase_of(b)),
          a(kind.diagonal(first) * over_b), c(kind.diagonal(second) * over_b),
          determinant(a * c - 1),
          usable(magnitude(b) >= NULL_COLUMN && magnitude(b) < 1 / NULL_COLUMN) {}

    /* Given the largest other entries of its columns. */
    __device__ bool passes(double beside_a, double beside_c, double u) const {
        const double size = magnitude(over_b);
        return usable && pair_passes({magnitude(a), magnitude(c), magnitude(determinant),
                                      beside_a * size, beside_c * size},
                                     u);
    }
};

template <class Tile>
struct pivot_search {
    static constexpr int SIZE = Tile::SIZE, A_LANE = SIZE / WARP;

    /* A whole tile of complex doubles does not fit the shared memory of every card. So only the
     * latest two runs of their columns are whole, and the live rows of each are packed away. */
    static constexpr bool PACKS = IS_WIDE && SIZE == GPU_TILE;
    static constexpr int WHOLE_COLUMNS = PACKS ? 2 * RUN : SIZE;

    struct shared {
        scalar column[WHOLE_COLUMNS][Tile::PITCH]; /* of each pivot, by the tile's rows */
        union {
            scalar tried[RUN + 1][Tile::PITCH]; /* a run's columns as they were, and one to spare */
            pivot_row inverse[SIZE];            /* once the search has ended */
        };
        packed_triangle<PACKS ? SIZE : 1> packed; /* by the tile's rows of an entry and its pivot */
        struct {
            scalar value, inverse;
        } run_pivot[RUN];
        int32_t passed[SIZE / WARP]; /* of a run's pivots, in the rows of each warp */
        scalar d[2 * SIZE];
        int32_t at[SIZE]; /* the tile's row in each place: pivots first, the others as they were */
    };

    Tile &a;
    const symmetry kind;
    shared &s;
    row_set live, candidates; /* `live` is all rows that are not eliminated */
    row_set unseen = 0;       /* the rows of Schur unknowns, which no test looks at */
    int32_t pivots = 0;

    __device__ pivot_search(Tile &matrix, symmetry of_matrix, shared &memory, int32_t rows,
                            int32_t candidate_count)
        : a(matrix), kind(of_matrix), s(memory), live(first_rows(rows)),
          candidates(first_rows(candidate_count)) {}

    /* Where a live row comes among the live ones. */
    __device__ int32_t rank_of(int32_t i) const { return __popcll(live & (only(i) - 1)); }

    /* The column of the pivot in this place, while that is among the latest. */
    __device__ scalar *column_at(int32_t place) const {
        return s.column[PACKS ? place % WHOLE_COLUMNS : place];
    }

    /* L D of any pivot, in a row of the tile that was live as the pivot was taken. */
    __device__ scalar scaled_entry(int32_t i, int32_t place) const {
        return PACKS ? s.packed(i, s.at[place]) : s.column[place][i];
    }

    /* Puts these rows, at most eight that share a register, into the columns from `to` on. */
    __device__ void publish(span rows, scalar *to) {
#pragma unroll
        for (int r = 0; r < Tile::ROWS; r++) {
            if (Tile::row(r) < rows.first || Tile::row(r) >= rows.end) continue;
#pragma unroll
            for (int c = 0; c < Tile::COLUMNS; c += 2)
                *(scalar_pair *)&to[(Tile::row(r) - rows.first) * Tile::PITCH + Tile::column(c)] = {
                    kind.mirror(a.value[r][c]), kind.mirror(a.value[r][c + 1])};
        }
        __syncthreads();
    }

    __device__ const scalar *publish(int32_t j, int32_t place) {
        publish({j, j + 1}, column_at(place));
        return column_at(place);
    }

    /* The maximum of key(leading bits of the magnitude, row) over some rows of a column. Those bits
     * sort as the magnitudes do, with NaN on top. */
    template <class Key>
    __device__ static int32_t best_of(const scalar *column, row_set rows, Key key) {
        int32_t best = -1;
#pragma unroll
        for (int k = 0; k < A_LANE; k++) {
            const int i = lane() + k * WARP;
            const int32_t found = key((int32_t)(bits_of(magnitude(column[i])) >> 32), i);
            best = rows >> i & 1 ? max(best, found) : best;
        }
        return -min_over_warp(-best);
    }

    /* To six digits, from above. */
    __device__ static double largest(const scalar *column, row_set rows) {
        const int32_t leading = best_of(column, rows, [](int32_t bits, int) { return bits; });
        return leading < 0 ? 0 : size_of((size_bits)leading << 32 | UINT32_MAX);
    }

    /* The row with the largest entry, to four digits, or -1. */
    __device__ static int32_t strongest(const scalar *column, row_set rows) {
        const int32_t key =
            best_of(column, rows, [](int32_t bits, int i) { return bits / SIZE * SIZE + i; });
        return key < 0 ? -1 : key % SIZE;
    }

    /* Whether test(magnitude) holds in all live rows of column j. Rounding leaves a Hermitian
     * diagonal an imaginary part, which can be all that there is of a null column. */
    template <class Test>
    __device__ bool holds_for_all(const scalar *column, int32_t j, Test test) const {
        bool holds = true;
#pragma unroll
        for (int k = 0; k < A_LANE; k++) {
            const int i = lane() + k * WARP;
            const scalar entry = i == j ? kind.diagonal(column[i]) : column[i];
            holds &= !((live & ~unseen) >> i & 1) | test(magnitude(entry));
        }
        return __all_sync(WHOLE_WARP, holds);
    }

    __device__ void record(int32_t place, int32_t j, scalar diagonal, scalar below) {
        s.at[place] = j;
        s.d[2 * place] = kind.diagonal(diagonal);
        s.d[2 * place + 1] = below;
    }

    /* The candidates of this run are the next pivots. */
    __device__ void retire(span run) {
        const int32_t i = threadIdx.x;
        if (PACKS && i < SIZE && live >> i & 1) {
            const int32_t end = i < run.first ? run.end : min(run.end, i + 1);
#pragma unroll 1
            for (int32_t j = run.first; j < end; j++)
                s.packed(i, j) = column_at(pivots + j - run.first)[i];
        }
        live &= ~(first_rows(length(run)) << run.first);
        pivots += length(run);
    }

    __device__ void note(int32_t j, scalar diagonal, scalar below) {
        if (threadIdx.x == 0) record(pivots, j, diagonal, below);
        retire({j, j + 1});
    }

    /* Subtracts l columnᵀ, where l_of gives l in a row. Rows that are not live take any value. */
    template <class Multiplier>
    __device__ void subtract(const scalar *column, Multiplier l_of) {
        scalar l[Tile::ROWS];
#pragma unroll
        for (int r = 0; r < Tile::ROWS; r++) l[r] = l_of(Tile::row(r));
#pragma unroll
        for (int c = 0; c < Tile::COLUMNS; c += 2) {
            const scalar_pair two = *(const scalar_pair *)&column[Tile::column(c)];
#pragma unroll
            for (int r = 0; r < Tile::ROWS; r++) {
                a.value[r][c] -= l[r] * kind.mirror(two.x);
                a.value[r][c + 1] -= l[r] * kind.mirror(two.y);
            }
        }
    }

    __device__ void take_pair(int32_t j, int32_t partner, const scalar *x, const scalar *y,
                              const pivot_pair &pair) {
        const scalar factor = pair.over_b * reciprocal(pair.determinant);
#pragma unroll unrolled(2)
        for (int second = 0; second < 2; second++) {
            const scalar *own = second ? y : x, *other = second ? x : y;
            const scalar diagonal = second ? pair.a : pair.c;
            const scalar phase = second ? kind.mirror(pair.phase) : pair.phase;
            subtract(own, [=](int i) { return (own[i] * diagonal - other[i] * phase) * factor; });
        }
        note(j, x[j], x[partner]);
        note(partner, y[partner], 0);
    }

    __device__ bool try_pair(int32_t j, const scalar *x, double u, bool certain) {
        const int32_t partner = certain ? j + 1 : strongest(x, live & candidates & ~only(j));
        if (partner < 0 || x[partner] == 0) return false;
        const scalar *y = publish(partner, pivots + 1);
        const row_set others = live & ~unseen & ~only(j) & ~only(partner);
        const pivot_pair pair(kind, x[j], x[partner], y[partner]);
        if (!certain && !pair.passes(largest(x, others), largest(y, others), u)) return false;
        take_pair(j, partner, x, y, pair);
        return true;
    }

    /* A null column is a pivot only if `whole_columns`: a diagonal block cannot tell. */
    __device__ bool try_candidate(int32_t j, pivot_rule rule, bool whole_columns,
                                  chosen_pivots chosen) {
        const scalar *x = publish(j, pivots);
        const scalar inverse = reciprocal(kind.diagonal(x[j]));
        const double pivot = magnitude(kind.diagonal(x[j])), level = rule.null_column,
                     u = rule.threshold;
        const bool certain = chosen.includes(pivots);
        if (certain ? chosen.nulls > 0 : pivot < level && holds_for_all(x, j, [=](double size) {
                                             return size < level;
                                         })) {
            if (whole_columns || certain) note(j, 0, 0);
            return whole_columns || certain;
        }
        if (certain ? chosen.size == 2 : !holds_for_all(x, j, [=](double size) {
                return single_passes(pivot, size, u);
            }))
            return try_pair(j, x, u, certain);
        subtract(x, [=](int i) { return x[i] * inverse; });
        note(j, x[j], 0);
        return true;
    }

    /* A thread a row: eliminates a run within its own columns, and returns how many of its pivots
     * pass in this warp's rows. Each thread factors the run's own block for itself, which takes
     * less time than passing it round. */
    __device__ int32_t test_run(span run, pivot_rule rule) {
        const int32_t i = threadIdx.x, count = length(run);
        const bool tested = (live & ~unseen) >> i & 1 && !rule.definite;
        scalar own[RUN], block[RUN][RUN];
#pragma unroll
        for (int k = 0; k < RUN; k++) {
            own[k] = s.tried[k][i];
#pragma unroll
            for (int j = k; j < RUN; j++) block[k][j] = s.tried[k][run.first + j];
        }
        int32_t passed = 0;
        bool passing = true;
#pragma unroll
        for (int k = 0; k < RUN; k++) {
            const scalar pivot = kind.diagonal(block[k][k]), inverse = reciprocal(pivot);
#pragma unroll
            for (int j = k + 1; j < RUN; j++) {
                const scalar l = kind.mirror(block[k][j]) * inverse;
#pragma unroll
                for (int q = j; q < RUN; q++) block[j][q] -= l * block[k][q];
                own[j] -= l * own[k];
            }
            const real size = pivot_size(pivot, rule);
            passing &= (size >= rule.null_column) & (size < 1 / NULL_COLUMN) &
                       (!tested | ((real)rule.threshold * magnitude(own[k]) <= size));
            passed += passing;
            if (k < count) column_at(pivots + k)[i] = own[k];
            if (i == 0) s.run_pivot[k] = {pivot, inverse};
        }
        return min_over_warp(min(passed, count));
    }

    /* Takes the candidates of a run as 1×1 pivots, up to the first that fails, and the tensor cores
     * subtract them together. Returns how many they were. */
    __device__ int32_t try_run(span run, pivot_rule rule) {
        publish(run, s.tried[0]);
        if (threadIdx.x < SIZE) {
            const int32_t passed = test_run(run, rule);
            if (lane() == 0) s.passed[warp()] = passed;
        }
        __syncthreads();
        const int32_t count = min(s.passed[0], s.passed[A_LANE - 1]), k = threadIdx.x;
        a.subtract(Tile::read(
            [&](int i, int q) {
                return q < count ? column_at(pivots + q)[i] * s.run_pivot[q].inverse : 0;
            },
            [&](int j, int q) { return q < count ? kind.mirror(column_at(pivots + q)[j]) : 0; }));
        if (k < count) record(pivots + k, run.first + k, s.run_pivot[k].value, 0);
        retire({run.first, run.first + count});
        return count;
    }

    __device__ void run(pivot_rule rule, bool whole_columns, chosen_pivots chosen = {}) {
        constexpr int32_t SHORTEST_RUN = 3; /* fewer go sooner one by one */
        /* Go round the candidates until all that remain have failed since the last pivot. */
        bool smooth = true; /* the last was a 1×1 pivot, so that the next may well be */
        for (row_set untried = live & candidates, ahead = untried; untried;) {
            const int32_t j = lowest(untried & ahead ? untried & ahead : untried), before = pivots;
            const span next = run_from(j, untried);
            const bool certain = chosen.includes(pivots);
            if (rule.definite || (!certain && smooth && length(next) >= SHORTEST_RUN)) {
                smooth = try_run(next, rule) == length(next);
                if (rule.definite && !smooth) break;
                ahead = ~0ULL << j;
            } else {
                if (!try_candidate(j, rule, whole_columns, chosen)) {
                    untried &= ~only(j);
                    __syncthreads();
                }
                smooth = certain || pivots == before + 1;
                ahead = ~1ULL << j;
            }
            if (pivots > before) untried = live & candidates;
        }
        __syncthreads();
        const int32_t i = threadIdx.x;
        if (i < pivots) s.inverse[i] = kind.inverse_row(s.d, i);
        if (i < SIZE && live >> i & 1) s.at[pivots + rank_of(i)] = i;
        __syncthreads();
    }

    /* Writes D, and the pivots' columns of L and, WITH_SCALED, of L D mirrored. */
    template <bool WITH_SCALED>
    __device__ void store(int32_t rows, scalar *d, matrix_view l, scalar *scaled = nullptr) const {
        constexpr int STRIDE = Tile::THREADS / SIZE, BATCH = unrolled(4, 2);
#pragma unroll 1
        for (int32_t k = threadIdx.x; k < 2 * pivots; k += Tile::THREADS) d[k] = s.d[k];
        const int32_t i = threadIdx.x % SIZE, end = i < rows ? min(pivots, i + 1) : 0;
        const int32_t source = s.at[min(i, rows - 1)];
        int64_t place = i + threadIdx.x / SIZE * l.ld;
#pragma unroll 1
        for (int32_t first = threadIdx.x / SIZE; first < end; first += BATCH * STRIDE) {
            scalar x[BATCH], value[BATCH];
#pragma unroll
            for (int b = 0; b < BATCH; b++) {
                const int32_t k = min(first + b * STRIDE, end - 1);
                const pivot_row inverse = s.inverse[k];
                x[b] = scaled_entry(source, k);
                value[b] = x[b] * inverse.diagonal +
                           scaled_entry(source, inverse.partner) * kind.mirror(inverse.beside);
                if (i <= max(k, inverse.partner)) value[b] = i == k;
            }
#pragma unroll
            for (int b = 0; b < BATCH; b++, place += STRIDE * l.ld) {
                if (first + b * STRIDE >= end) continue;
                __stcg(l.values + place, value[b]);
                if (WITH_SCALED) __stcg(scaled + place, kind.mirror(x[b]));
            }
        }
    }
};

#endif
