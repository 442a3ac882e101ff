/* Threshold rook pivoting on a square matrix that a block holds whole in a tile.
 *
 * Nothing is interchanged in the tile. The columns and the rows of up to eight pivots are put into
 * shared memory. One warp factors the block in which they cross, a thread finishes and tests each
 * other row and each other column, and the tensor cores subtract the pivots that pass. L and Uᵀ go
 * straight to their places by the tile's own rows, and are put in order at the end if they need it.
 *
 * The lower half has the tile's rows as its rows, and the upper half its columns. Every warp takes
 * every decision for itself. */
#ifndef KERNELS_CUDA_LDU_PIVOTS_CUH
#define KERNELS_CUDA_LDU_PIVOTS_CUH
#include "kernels/cuda/tile.cuh"

/* The block_factors say where the factors of a tile go. `scaled` is D U transposed, or null. */
struct block_factors {
    scalar *l, *u, *scaled, *d;
    int64_t ld;
};

template <class Tile>
struct rook_search {
    static constexpr int SIZE = Tile::SIZE, A_LANE = SIZE / WARP;

    struct alignas(16) shared {
        scalar tried[2][RUN][Tile::PITCH]; /* by half, a run's columns: of A, and then of L D */
        scalar crossing[2][RUN][RUN];      /* the same in the run's own rows */
        scalar inverse[RUN];
        real size[RUN]; /* of each pivot; negative if no pivot may have that size */
        int32_t passed[Tile::THREADS / WARP]; /* of a run's pivots, in the rows of each warp */
        /* Once the search has ended: each half's row in each place, and the inverse. The pivots
         * come first, and the other columns follow as they were, each with its row. */
        int32_t at[2][SIZE], place[2][SIZE];
    };

    /* An attempt is `count` pivots on a diagonal, from this row and column on. */
    struct attempt {
        int32_t row, column, count;
        enum { TESTED, CERTAIN, AS_NULL } how;

        __device__ int32_t first(int half) const { return half ? column : row; }
    };

    Tile &a;
    shared &s;
    const block_factors out;
    const int32_t rows;
    const row_set candidates;
    row_set live_rows, live_columns; /* that are not eliminated */
    row_set unseen = 0;              /* the Schur unknowns, which no test looks at */
    int32_t pivots = 0;
    bool is_odd = false;
    /* Of the columns lane, lane + 32: the row on its diagonal, and its place once it is a pivot. */
    int32_t row_of[A_LANE], place_of[A_LANE];

    __device__ rook_search(Tile &matrix, shared &memory, block_factors to, int32_t row_count,
                           int32_t candidate_count)
        : a(matrix), s(memory), out(to), rows(row_count), candidates(first_rows(candidate_count)),
          live_rows(first_rows(row_count)), live_columns(live_rows) {
#pragma unroll
        for (int k = 0; k < A_LANE; k++) row_of[k] = place_of[k] = lane() + k * WARP;
    }

    __device__ row_set tested(int half) const {
        return (half ? live_columns : live_rows) & ~unseen;
    }

    __device__ int32_t diagonal_row(int32_t j) const {
        return __shfl_sync(WHOLE_WARP, j < WARP ? row_of[0] : row_of[A_LANE - 1], j % WARP);
    }

    __device__ void publish(attempt run) {
        __syncthreads();
#pragma unroll
        for (int c = 0; c < Tile::COLUMNS; c++) {
            const unsigned k = Tile::column(c) - run.column;
#pragma unroll
            for (int r = 0; r < Tile::ROWS; r++)
                if (k < (unsigned)run.count) s.tried[0][k][Tile::row(r)] = a.value[r][c];
        }
#pragma unroll
        for (int r = 0; r < Tile::ROWS; r++) {
            const unsigned k = Tile::row(r) - run.row;
            if (k >= (unsigned)run.count) continue;
#pragma unroll
            for (int c = 0; c < Tile::COLUMNS; c += 2)
                *(scalar_pair *)&s.tried[1][k][Tile::column(c)] = {a.value[r][c],
                                                                   a.value[r][c + 1]};
        }
        __syncthreads();
    }

    /* One warp factors the crossing, of which a lane holds two neighbours in a row. */
    __device__ void factor_crossing(attempt run, pivot_rule rule) {
        const int i = Tile::group(), j = 2 * Tile::member();
        scalar b[2], own_pivot = 0, own_inverse = 0;
#pragma unroll
        for (int e = 0; e < 2; e++)
            b[e] = max(i, j + e) < run.count ? s.tried[1][i][run.column + j + e] : 0;
        const int steps = run.how == attempt::AS_NULL ? 0 : run.count;
#pragma unroll unrolled(RUN)
        for (int k = 0; k < RUN; k++) {
            if (k >= steps) break;
            const scalar offered = k % 2 ? b[1] : b[0];
            const scalar pivot = __shfl_sync(WHOLE_WARP, offered, 4 * k + k / 2);
            const scalar inverse = reciprocal(pivot);
            const scalar l = __shfl_sync(WHOLE_WARP, offered, k / 2, 4) * inverse;
#pragma unroll
            for (int e = 0; e < 2; e++) {
                const scalar above = __shfl_sync(WHOLE_WARP, b[e], 4 * k + j / 2);
                if (min(i, j + e) > k) b[e] -= l * above;
            }
            if (lane() == k) own_pivot = pivot, own_inverse = inverse;
        }
#pragma unroll
        for (int e = 0; e < 2; e++) s.crossing[0][j + e][i] = s.crossing[1][i][j + e] = b[e];
        if (lane() >= RUN) return;
        const real size = magnitude(own_pivot);
        s.inverse[lane()] = own_inverse;
        s.size[lane()] = size >= rule.null_column && single_passes(size, 0, 0) ? size : -1;
        if (lane() < run.count)
            out.d[2 * (pivots + lane())] = own_pivot, out.d[2 * (pivots + lane()) + 1] = 0;
    }

    /* finish_row eliminates the run within row i of a half, and writes its factors there. It
     * returns how many of the pivots pass in that row. */
    __device__ int32_t finish_row(attempt run, int half, int32_t i, real u) {
        const unsigned within = i - run.first(half);
        const bool crosses = within < (unsigned)run.count, is_tested = tested(half) >> i & 1;
        const bool is_live = (half ? live_columns : live_rows) >> i & 1;
        const scalar *from = crosses ? &s.crossing[half][0][within] : &s.tried[half][0][i];
        scalar own[RUN];
#pragma unroll
        for (int k = 0; k < RUN; k++) own[k] = from[k * (crosses ? RUN : Tile::PITCH)];
        scalar *l = half ? out.u : out.l;
        int64_t place = i + pivots * out.ld;
        int32_t passed = 0;
        bool passing = true;
#pragma unroll
        for (int k = 0; k < RUN; k++, place += out.ld) {
            /* Between these exits, the loads of shared memory are under way together. */
            if ((k == 1 || k == RUN / 2) && k >= run.count) break;
            const scalar entry = own[k] * s.inverse[k], applied = crosses ? 0 : entry;
#pragma unroll
            for (int j = k + 1; j < RUN; j++) own[j] -= applied * s.crossing[1 - half][k][j];
            const bool is_below = is_live & !(within <= k);
            passing &= (is_below & is_tested ? u * magnitude(own[k]) : 0) <= s.size[k];
            passed += passing;
            if (i >= rows || k >= run.count) continue;
            __stcg(l + place, is_below ? entry : (scalar)(within == k));
            if (half && out.scaled) __stcg(out.scaled + place, is_below ? own[k] : 0);
        }
#pragma unroll
        for (int k = 0; k < RUN; k++) s.tried[half][k][i] = own[k];
        return passed;
    }

    /* retire makes the first `count` of a run the next pivots. The row that one off the diagonal
     * displaces goes to the column that has lost its own. */
    __device__ void retire(attempt run, int32_t count) {
        const int32_t displaced = diagonal_row(run.column);
#pragma unroll
        for (int k = 0; k < A_LANE; k++) {
            const unsigned within = lane() + k * WARP - run.column;
            if (within < (unsigned)count) place_of[k] = pivots + within;
            row_of[k] = within == 0 ? run.row : row_of[k] == run.row ? displaced : row_of[k];
        }
        is_odd ^= displaced != run.row;
        live_rows &= ~(first_rows(count) << run.row);
        live_columns &= ~(first_rows(count) << run.column);
        pivots += count;
    }

    /* try_run takes the pivots of a run up to the first that fails, and returns how many they are.
     * That one's column and row stay in `tried`, up to date. */
    __device__ int32_t try_run(attempt run, pivot_rule rule) {
        publish(run);
        if (warp() == 0) factor_crossing(run, rule);
        __syncthreads();
        int32_t count = run.count;
#pragma unroll 1
        for (int k = threadIdx.x; k < 2 * SIZE; k += Tile::THREADS)
            count = min(count, finish_row(run, k / SIZE, k % SIZE, (real)rule.threshold));
        count = min_over_warp(count);
        if (lane() == 0) s.passed[warp()] = count;
        __syncthreads();
        for (int32_t passed : s.passed) count = min(count, passed);
        if (run.how != attempt::TESTED) count = run.count;
        if (count == 0) return 0;
        a.subtract(Tile::read(
            [&](int i, int k) { return k < count ? s.tried[0][k][i] * s.inverse[k] : 0; },
            [&](int j, int k) { return k < count ? s.tried[1][k][j] : 0; }));
        retire(run, count);
        return count;
    }

    /* strongest returns the row of the set that has the largest entry of a column, to four digits
     * and with NaN on top. */
    __device__ static int32_t strongest(const scalar *column, row_set among) {
        int32_t best = -1;
#pragma unroll
        for (int k = 0; k < A_LANE; k++) {
            const int i = lane() + k * WARP;
            const int32_t bits = (int32_t)(bits_of(magnitude(column[i])) >> 32);
            if (among >> i & 1) best = max(best, bits / SIZE * SIZE + i);
        }
        return -min_over_warp(-best) % SIZE;
    }

    __device__ bool is_null(int half, int slot, pivot_rule rule) const {
        bool holds = true;
#pragma unroll
        for (int k = 0; k < A_LANE; k++) {
            const int i = lane() + k * WARP;
            holds &=
                !(tested(half) >> i & 1) | (magnitude(s.tried[half][slot][i]) < rule.null_column);
        }
        return __all_sync(WHOLE_WARP, holds);
    }

    /* next_row returns the attempt that follows in the column of a run's failed pivot, which is in
     * this slot; or one of no pivots. A null column looks for a null row among the `suspects`, and
     * drops the others from those. */
    __device__ attempt next_row(attempt run, int slot, pivot_rule rule, bool whole_front,
                                row_set &suspects) const {
        const int32_t i = run.row + slot, j = run.column + slot;
        if (whole_front && is_null(0, slot, rule)) {
            if (is_null(1, slot, rule)) return {i, j, 1, attempt::AS_NULL};
            suspects &= ~only(i);
            return {lowest(suspects), j, suspects != 0, attempt::TESTED};
        }
        const int32_t best = strongest(s.tried[0][slot], live_rows & candidates);
        return {best, j, best != i, attempt::TESTED};
    }

    /* first_attempt prefers the diagonal, for which the ordering was made. */
    __device__ attempt first_attempt(int32_t j, row_set followers, chosen_pivots chosen) const {
        const int32_t i = diagonal_row(j);
        if (pivots < chosen.nulls) return {i, j, min(chosen.nulls - pivots, RUN), attempt::AS_NULL};
        if (pivots < chosen.size) return {i, j, 1, attempt::CERTAIN};
        /* A column whose own row is still live has it on its diagonal. */
        return {i, j, max(length(run_from(j, followers & live_rows)), 1), attempt::TESTED};
    }

    /* run goes round the candidates' columns until all that remain have failed since the last
     * pivot. Null pivots count only in a `whole_front`: a diagonal block cannot tell. */
    __device__ void run(pivot_rule rule, bool whole_front, chosen_pivots chosen = {}) {
        row_set untried = live_columns & candidates, ahead = untried;
        row_set suspects = live_rows & candidates;
        bool smooth = true; /* the last attempt took a pivot, so several may pass together */
#pragma unroll 1
        for (attempt next = {}; untried;) {
            if (next.count == 0)
                next = first_attempt(lowest(untried & ahead ? untried & ahead : untried),
                                     smooth ? untried : 0, chosen);
            const int32_t taken = try_run(next, rule);
            smooth = taken > 0;
            if (taken > 0) untried = live_columns & candidates, suspects = live_rows & candidates;
            if (taken == next.count) {
                next.count = 0;
            } else {
                next = next_row(next, taken, rule, whole_front, suspects);
                if (next.count == 0) untried &= ~only(next.column);
            }
            ahead = ~1ULL << next.column;
        }
    }

    /* move_rows moves the rows of the pivots' columns to their places. A warp takes several columns
     * at a time, and reads all that moves before it writes any. */
    __device__ void move_rows(scalar *columns, const int32_t *at) const {
        constexpr int BATCH = unrolled(8, 2), WARPS = Tile::THREADS / WARP;
#pragma unroll 1
        for (int32_t first = warp() * BATCH; first < pivots; first += WARPS * BATCH) {
            scalar moved[BATCH][A_LANE];
            const auto for_each_move = [&](auto move) {
#pragma unroll
                for (int k = 0; k < BATCH * A_LANE; k++) {
                    const int32_t j = first + k / A_LANE, i = lane() + k % A_LANE * WARP;
                    if (j < pivots && at[i] != i)
                        move(moved[k / A_LANE][k % A_LANE], columns + j * out.ld, i);
                }
            };
            for_each_move(
                [=](scalar &v, scalar *column, int32_t i) { v = __ldcg(column + at[i]); });
            __syncwarp();
            for_each_move([](scalar &v, scalar *column, int32_t i) { __stcg(column + i, v); });
        }
    }

    /* finish ends the search, and returns whether any row or column has changed its place. */
    __device__ bool finish() {
        bool moves = false;
#pragma unroll
        for (int k = 0; k < A_LANE; k++) {
            const int32_t j = lane() + k * WARP, i = row_of[k];
            const int32_t place = live_columns >> j & 1
                                      ? pivots + __popcll(live_columns & (only(j) - 1))
                                      : place_of[k];
            moves |= place != j || i != j;
            if (warp() != 0) continue;
            s.at[0][place] = i, s.place[0][i] = place;
            s.at[1][place] = j, s.place[1][j] = place;
        }
        return __syncthreads_or(moves);
    }

    /* put_in_order then makes those changes in the factors. */
    __device__ void put_in_order() const {
#pragma unroll 1
        for (int k = 0; k < (out.scaled ? 3 : 2); k++)
            move_rows(k == 0 ? out.l : k == 1 ? out.u : out.scaled, s.at[k > 0]);
    }
};

#endif
