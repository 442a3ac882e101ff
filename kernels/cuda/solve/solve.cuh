/* A front as the solves see it.
 *
 * A block takes one tile of a front's rows, and subtracts its products with the front's other tiles
 * of pivots as the blocks before it finish those. A tile that holds pivots then solves with its
 * triangle. Forward, a row also takes the updates of the front's children, and the border passes
 * its own on; so no two blocks write to one place, and every sum has one order. A front's blocks
 * take its tiles in the order in which they start, so none waits for one that has not. Backward, a
 * block works on mirrored vectors, which spares it mirroring L.
 *
 * For several columns a counter says how many tiles are solved. For one, the values themselves do.
 *
 * A sweep takes one half of an L D U front, and calls that L. */
#ifndef KERNELS_CUDA_SOLVE_SOLVE_CUH
#define KERNELS_CUDA_SOLVE_SOLVE_CUH
#include "kernels/cuda/device.cuh"
#include "kernels/cuda/symmetry.cuh"

enum direction { FORWARD, BACKWARD };

/* A substitution takes or skips this many columns of its triangle at a time. */
constexpr int TRIANGLE_STEP = 16;

/* What one launch works on. */
struct sweep_view {
    gpu_front *fronts;
    const int32_t *border, *source;
    const int64_t *source_start;
    gpu_sweep vectors;
    const gpu_task *tasks, *light_fronts;
    int32_t task_count, light_count;
    symmetry kind;
    bool takes_u;
};

__device__ inline bool leaves_out(const gpu_sweep &sweep, int32_t f) {
    return f < sweep.fronts.first || f >= sweep.fronts.end;
}

/* A wave may have no front of the level. The next kernel must still wait for the one before. */
__device__ inline void sit_out() {
    if (blockIdx.x == 0) follow_previous_kernel();
}

/* A solved_front's `order` holds the unknowns of its `l`'s rows. */
struct solved_front : dense_front {
    const sweep_view &sweep;
    int32_t first, own;
    int64_t border_start, first_candidate;
    int32_t update_at;
    int32_t *solved;

    __device__ solved_front(const sweep_view &view, gpu_front &front)
        : dense_front(front.factor), sweep(view), first(front.first), own(front.own),
          border_start(front.border_start), first_candidate(front.first_candidate),
          update_at(front.update_at), solved(front.solved) {
        if (view.takes_u)
            l = u;
        else if (row_order)
            order = row_order;
    }

    __device__ const scalar &entry(int32_t i, int32_t k) const {
        return matrix_view((scalar *)l, ld)(i, k);
    }
    __device__ int32_t pivot_tiles() const { return count_tiles(pivots, GPU_TILE); }

    __device__ scalar mirror(scalar x) const { return sweep.kind.mirror(x); }

    /* Row i of D⁻¹; or of the identity, if it is no pivot's or the solve skips D. */
    __device__ pivot_row inverse(int32_t i) const {
        if (i >= pivots || sweep.vectors.skips_d) return {1, 0, i};
        return sweep.kind.inverse_row((const scalar *)d, i);
    }

    /* Of row i, or -1 past the last. */
    __device__ int32_t unknown(int32_t i) const {
        const int32_t *list = i < candidates ? order : sweep.border + border_start - candidates;
        return i < rows ? list[i] : -1;
    }

    /* Where a row of the right-hand sides lies. */
    __device__ scalar *in(const void *vectors, int64_t row) const {
        return (scalar *)vectors + row * sweep.vectors.columns;
    }
    __device__ scalar *x(int32_t unknown) const { return in(sweep.vectors.x, unknown); }
    __device__ scalar *y(int32_t k) const { return in(sweep.vectors.y, first_candidate + k); }

    /* The children's updates for row i, whose unknown this is if it is a candidate. A delayed pivot
     * has none: it has come through x. */
    struct sources {
        const int32_t *list;
        int32_t count;
    };
    __device__ sources sources_of(int32_t i, int32_t unknown) const {
        const int32_t row = i < candidates ? unknown - first : own + i - candidates;
        if (i >= rows || row < 0) return {nullptr, 0};
        const int64_t *start = sweep.source_start + first + border_start + row;
        return {sweep.source + start[0], (int32_t)(start[1] - start[0])};
    }

    /* Where the forward sweep leaves row i. */
    __device__ scalar *forward_result(int32_t i, int32_t unknown) const {
        if (i < pivots) return y(i);
        return i < candidates ? x(unknown) : in(sweep.vectors.passed, update_at + i - candidates);
    }

    /* Starts copying a tile's triangle into to(row, column), with zeros round it as far as the
     * substitution reads. Backward it is mirrored in its antidiagonal, so that both directions
     * substitute alike. */
    template <direction WAY, int THREADS, class Buffer>
    __device__ void fetch_triangle(Buffer &to, int32_t top) const {
        constexpr int LAST = GPU_TILE - 1, STRIDE = THREADS / GPU_TILE;
        const int i = threadIdx.x % GPU_TILE, width = top + i < rows ? min(i, pivots - top) : 0;
        const int32_t end =
            (int32_t)round_up(min(GPU_TILE, (WAY == FORWARD ? pivots : rows) - top), TRIANGLE_STEP);
        const scalar *from = &entry(top + i, top + threadIdx.x / GPU_TILE);
#pragma unroll unrolled(4)
        for (int k = threadIdx.x / GPU_TILE; k < min(end, (i | 31) + 1);
             k += STRIDE, from += STRIDE * ld)
            start_copy<1>(WAY == FORWARD ? &to(i, k) : &to(LAST - k, LAST - i), from, k < width);
        end_copy_group();
    }

    /* The columns of that buffer that are not all zero. */
    __device__ span triangle_columns(direction way, int32_t top) const {
        if (way == FORWARD) return {0, min(GPU_TILE, pivots - top)};
        return {max(0, top + GPU_TILE - rows), GPU_TILE};
    }

    /* One thread tells the later tiles that this one is solved. The first tile also clears the
     * other direction's count. */
    __device__ void announce(direction way, int32_t tile) const {
        if (tile == 0) solved[1 - way] = 0;
        raise_flag(&solved[way], way == FORWARD ? tile + 1 : pivot_tiles() - tile);
    }
};

/* draw_tile gives the block one of the tiles of its task's front. It comes before
 * follow_previous_kernel, and no block of the next kernel starts until all of these have passed
 * that, so the two sweeps can share a counter. */
__device__ inline int32_t draw_tile(const sweep_view &sweep, gpu_task task, direction way) {
    const int32_t tiles = task.down;
    const int32_t ticket = tiles > 1 ? draw_ticket(&sweep.fronts[task.front].tickets, tiles) : 0;
    return way == FORWARD ? ticket : tiles - 1 - ticket;
}

static void rename_delayed(gpu *g, direction way, gpu_front *fronts, const gpu_wave *wave,
                           gpu_sweep sweep);
static void sweep_one_column(gpu *g, direction way, const sweep_view &sweep);
static void sweep_many_columns(gpu *g, direction way, const sweep_view &sweep);

#endif
