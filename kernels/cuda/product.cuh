/* Subtracts L (D U) over some pivots from a tile, with the whole block; or its transpose, from a
 * tile of the upper half, for which the two operands change places.
 * The operands go by in layers of pivots, through a ring of STAGES in shared memory. */
#ifndef KERNELS_CUDA_PRODUCT_CUH
#define KERNELS_CUDA_PRODUCT_CUH
#include "kernels/cuda/front_tile.cuh"

/* Unless ANY_ROW, the tile starts at an even row and column. */
template <class Tile, int STAGES, bool ANY_ROW>
struct product {
    /* A complex layer has four times the products between two barriers, so half as deep will do. */
    static constexpr int LAYER = IS_COMPLEX && Tile::SIZE == GPU_TILE ? 8 : 16;
    static constexpr int PAIRS = Tile::SIZE / 2, STRIDE = Tile::THREADS / PAIRS;
    /* A copy is quickest from a whole line of the cache to a whole line of shared memory. So
     * padding cannot keep the four columns that a warp reads on different banks. Instead each has
     * the quarters of its lines in another order. */
    static constexpr int LINE = 4 * PADDING, PITCH = Tile::SIZE + ANY_ROW * LINE;
    __device__ static int place(int i, int k) { return i ^ k % 4 * PADDING; }
    struct layer {
        scalar down[LAYER][PITCH], across[LAYER][PITCH];
    };
    struct shared {
        layer stage[STAGES];
    };

    /* A tile's rows of an operand. They are copied in aligned pairs, so from one row earlier
     * if the first is odd. The pair that this adds to each column is copied apart. */
    struct operand {
        const int32_t odd;
        const scalar *next; /* this thread's pair */

        __device__ static const scalar *pair_of(matrix_view m, int32_t first_row, int pair,
                                                int32_t k) {
            return &m(min((first_row & ~1) + 2 * pair, m.ld - 2), k);
        }

        __device__ operand(matrix_view m, int32_t first_row, int32_t first_pivot)
            : odd(ANY_ROW ? first_row & 1 : 0),
              next(pair_of(m, first_row, threadIdx.x % PAIRS, first_pivot + threadIdx.x / PAIRS)) {}

        __device__ void fetch(scalar (&to)[LAYER][PITCH], int32_t step, int32_t columns) {
            const int pair = threadIdx.x % PAIRS, column = threadIdx.x / PAIRS;
#pragma unroll
            for (int k = 0; k < LAYER; k += STRIDE)
                start_copy<2>(&to[k + column][place(2 * pair, k % 4 + column)],
                              advanced(next, k, step), k + column < columns);
            next = advanced(next, LAYER, step);
        }
    };

    shared &ring;
    const int32_t step; /* the bytes from column to column */
    const int32_t depth;
    int32_t unfetched;
    operand down, across;
    const scalar *added_pair; /* of `down` in the first LAYER threads, and then of `across` */

    /* Past the depth, with zeros. */
    __device__ void fetch(layer &to) {
        down.fetch(to.down, step, unfetched);
        across.fetch(to.across, step, unfetched);
        const int k = threadIdx.x % LAYER;
        if (threadIdx.x < 2 * LAYER && (threadIdx.x < LAYER ? down.odd : across.odd))
            start_copy<2>(&(threadIdx.x < LAYER ? to.down : to.across)[k][place(Tile::SIZE, k)],
                          added_pair, k < unfetched);
        added_pair = advanced(added_pair, LAYER, step);
        unfetched -= LAYER;
    }

    /* The operand that has the rows of this half. */
    __device__ static matrix_view operand_of(const gpu_front &front, int half) {
        return columns_of(front, half ? front.scaled : front.factor.l);
    }

    /* Starts the first copies, so that the tile can gather meanwhile. */
    __device__ product(shared &memory, const gpu_front &front, const front_tile<Tile> &t,
                       span pivots)
        : ring(memory), step((int32_t)(front.factor.ld * sizeof(scalar))), depth(length(pivots)),
          unfetched(depth), down(operand_of(front, t.half), t.top, pivots.first),
          across(operand_of(front, 1 - t.half), t.left, pivots.first) {
        const int32_t k = pivots.first + lane() % LAYER;
        added_pair = lane() < LAYER
                         ? operand::pair_of(operand_of(front, t.half), t.top, PAIRS, k)
                         : operand::pair_of(operand_of(front, 1 - t.half), t.left, PAIRS, k);
#pragma unroll 1
        for (int stage = 0; stage < STAGES - 1; stage++) {
            if (unfetched > 0) fetch(ring.stage[stage]);
            end_copy_group();
        }
    }

    __device__ typename Tile::operands read(int stage, int base) const {
        const layer &from = ring.stage[stage];
        /* Written so, the rows of a lane differ by constants from those in its first line. */
        const auto at = [](int i, int odd) {
            const int first = i - Tile::group();
            return (first & -LINE) +
                   place((first & (LINE - 1)) + Tile::group() + odd, Tile::member());
        };
        return Tile::read([&](int i, int k) { return from.down[base + k][at(i, down.odd)]; },
                          [&](int j, int k) { return from.across[base + k][at(j, across.odd)]; });
    }

    __device__ static int after(int stage) { return stage + 1 < STAGES ? stage + 1 : 0; }

    /* For blocks that share a multiprocessor, and fill each other's pauses. */
    __device__ void subtract_from(front_tile<Tile> &t) {
        const bool working = t.warp_has_work();
        for (int32_t k = 0, stage = 0, spent = STAGES - 1; k < depth;
             k += LAYER, spent = stage, stage = after(stage)) {
            finish_copies<STAGES - 2>();
            __syncthreads();
            if (unfetched > 0) fetch(ring.stage[spent]);
            end_copy_group();
            if (!working) continue;
            t.subtract(read(stage, 0));
            if (LAYER > 8) t.subtract(read(stage, 8));
        }
    }

    /* For a block that has one to itself. Each barrier vouches for the next layer too, so that
     * operands are always read ahead, and nothing branches between the products.
     * It gives notice of its end in time to fetch from memory what follows, and not so early that
     * the cache would lose that again. */
    template <class Notice>
    __device__ void subtract_without_pause(front_tile<Tile> &t, Notice give_notice) {
        constexpr int NOTICE_DEPTH = 128;
        const span rows = t.rows_with_work();
        static_assert(LAYER == 16, "each turn takes two halves of a layer");
        finish_copies<STAGES - 2>();
        __syncthreads();
        auto first = read(0, 0);
#pragma unroll 1
        for (int32_t k = 0, stage = 0, spent = STAGES - 1; k < depth;
             k += LAYER, spent = stage, stage = after(stage)) {
            if (k == max(0, depth - NOTICE_DEPTH) / LAYER * LAYER) give_notice();
            finish_copies<STAGES - 3>();
            __syncthreads();
            const auto second = read(stage, 8);
            t.subtract(first, rows);
            fetch(ring.stage[spent]);
            end_copy_group();
            first = read(after(stage), 0);
            t.subtract(second, rows);
        }
        finish_copies<0>();
    }
};

#endif
