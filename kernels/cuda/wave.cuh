/* A wave as the factorization's kernels see it, and its queues of tasks.
 *
 * The host does not know how far each front is. So a kernel queues the tasks of the next, whose
 * blocks, as many as fill the GPU, draw from the queue until it is empty. Which block does a task
 * varies from run to run, and what the task computes does not. */
#ifndef KERNELS_CUDA_WAVE_CUH
#define KERNELS_CUDA_WAVE_CUH
#include "kernels/cuda/device.cuh"
#include "kernels/cuda/symmetry.cuh"

/* The products' queues have their twin for large tiles. So has that of the panels, since a step
 * fills the next one's. */
enum queue_name {
    UPDATE_TILES,
    CONTRIBUTION_TILES = UPDATE_TILES + 2,
    ASSEMBLY_TILES = CONTRIBUTION_TILES + 2,
    SCATTERED_COLUMNS,
    MOVED_COLUMNS,
    SEARCHED_COLUMNS,
    PANEL_TILES,
    QUEUE_NAMES = PANEL_TILES + 2
};
static_assert((int)QUEUE_NAMES == (int)GPU_QUEUES, "the wave's memory has room for each queue");

/* A smaller product has too few large tiles, and a shallower one is all gathering. */
constexpr int32_t LARGE_TILE_ROWS = 640, LARGE_TILE_DEPTH = 128;

/* grid_origin returns where the tiles of these rows begin: on the line of the first, unless that
 * would add a tile to only a few. It is always even. */
__device__ inline int32_t grid_origin(span rows, int32_t tile) {
    constexpr int32_t FEW_TILES = 8;
    const int32_t on_line = rows.first & -LINE_ROWS, even = rows.first & -2;
    const int32_t tiles = count_tiles(rows.end - even, tile);
    return tiles < FEW_TILES && tiles * tile < rows.end - on_line ? even : on_line;
}

struct wave_view : gpu_factors, gpu_wave {
    int32_t step;     /* of panels, from 1 */
    bool large_tiles; /* whether the card has the shared memory for them */

    __device__ symmetry kind() const { return {hermitian}; }

    __device__ int32_t *front_list(demand_kind size) const {
        return (int32_t *)(scratch + front_list_at(&total, size));
    }

    /* The kernels that begin a wave's fronts go from the small to the tiny and the large ones, and
     * all but the first run beside each other. with_own_front is the whole of such a kernel. */
    template <class Work>
    __device__ void with_own_front(demand_kind size, Work work) const {
        const bool beside = (size != SMALL_FRONTS && total.of[SMALL_FRONTS] > 0) ||
                            (size == LARGE_FRONTS && total.of[TINY_FRONTS] > 0);
        beside ? run_beside_previous_kernel() : follow_previous_kernel();
        const int32_t f = own_front(size);
        if (f >= 0) work(f);
        if (beside && blockIdx.x == 0) follow_previous_kernel();
    }

    /* In a grid of a block for each front of this size: this block's, or -1 if the wave is void. */
    __device__ int32_t own_front(demand_kind size) const {
        return blockIdx.x < counters->claimed.of[size] ? front_list(size)[blockIdx.x] : -1;
    }

    /* Each round but the last has room for a task in each half of each front. */
    __device__ gpu_task *tasks(int queue, int round = 0) const {
        return (gpu_task *)(scratch + total.of[SCRATCH_BYTES]) + queue * total.of[QUEUED_TASKS] +
               round * halves * total.of[LARGE_FRONTS];
    }

    /* The counter of a queue's first round. */
    __device__ static int counter_of(int queue) {
        return queue <= PANEL_TILES ? queue : PANEL_TILES + STEP_ROUNDS;
    }

    /* Room for this many more tasks. The whole warp calls it, and the functions below it. */
    __device__ gpu_task *extend(int queue, int32_t more) const {
        const int32_t at = lane() == 0 ? atomicAdd(&counters->queues[queue].count, more) : 0;
        return tasks(queue) + __shfl_sync(WHOLE_WARP, at, 0);
    }

    __device__ void queue_run(int queue, int32_t f, int32_t length, int16_t half = 0,
                              int16_t across = 0) const {
        gpu_task *added = extend(queue, length);
#pragma unroll 1
        for (int32_t k = lane(); k < length; k += WARP) added[k] = {f, k, across, half};
    }

    __device__ void queue_runs_of_halves(int queue, int32_t f, int32_t length) const {
#pragma unroll 1
        for (int16_t half = 0; half < halves; half++) queue_run(queue, f, length, half);
    }

    /* The tiles on and below the diagonal of each half. They go by strips of columns, so that those
     * under way together share their operands in the cache. */
    __device__ void queue_tiles(int queue, int32_t f, int32_t down, int32_t across) const {
        constexpr int32_t STRIP = 8;
        gpu_task *added = extend(queue, halves * (across * down - across * (across - 1) / 2));
#pragma unroll 1
        for (int16_t half = 0; half < halves; half++)
            for (int32_t left = 0; left < across; left += STRIP) {
                const int32_t width = min(STRIP, across - left), upper = width * (width - 1) / 2;
#pragma unroll 1
                for (int32_t i = lane(); i < down - left; i += WARP) {
                    gpu_task *row = added + (i < width ? i * (i + 1) / 2 : i * width - upper);
#pragma unroll 1
                    for (int32_t j = 0; j < min(i + 1, width); j++)
                        row[j] = {f, left + i, (int16_t)(left + j), half};
                }
                added += (down - left) * width - upper;
            }
    }

    /* The same for a product, in the tiles that suit it. Its columns begin where its rows do. */
    __device__ void queue_product(int queue, int32_t f, span rows, int32_t columns_end,
                                  int32_t depth) const {
        const bool large =
            large_tiles && length(rows) >= LARGE_TILE_ROWS && depth >= LARGE_TILE_DEPTH;
        const int32_t size = large ? 2 * GPU_TILE : GPU_TILE, origin = grid_origin(rows, size);
        queue_tiles(queue + large, f, count_tiles(rows.end - origin, size),
                    count_tiles(columns_end - origin, size));
    }

    /* The block does the tasks of this queue, round by round, until there are none. It begins with
     * the one of its own number, which spreads them over the multiprocessors, and then draws. So
     * the tasks may begin in any order. The last block to end empties the queue.
     *
     * It calls work(task, draw_next). A draw takes two trips to memory, so the work may call
     * draw_next where it would wait anyway. That does nothing near the end of the queue, where
     * another block may be free sooner. */
    template <int ROUNDS = 1, class Work>
    __device__ void drain(int queue, Work work) const {
        constexpr int32_t LAST_TURNS = 3;
        __shared__ gpu_task drawn[2];
        __shared__ int32_t queued, latest, count[ROUNDS];
        __shared__ bool has_next;
        const auto counter = [&] { return counters->queues + counter_of(queue); };
        const auto take = [&](int32_t k, int turn) {
            int32_t round = 0, place = latest = k;
            while (round < ROUNDS - 1 && place >= count[round]) place -= count[round++];
            drawn[turn] = k < queued ? tasks(queue, round)[place] : gpu_task{-1, 0, 0, 0};
        };
        const auto draw = [&](int turn) { take(gridDim.x + atomicAdd(&counter()->next, 1), turn); };
        if (threadIdx.x == 0) {
            int32_t all = 0;
#pragma unroll
            for (int r = 0; r < ROUNDS; r++) all += count[r] = counter()[r].count;
            queued = all, has_next = false;
            take(blockIdx.x, 0);
        }
        __syncthreads();
#pragma unroll 1
        for (int turn = 0; drawn[turn].front >= 0; turn ^= 1) {
            work(drawn[turn], [&] {
                if (threadIdx.x == 0 &&
                    (has_next = queued - latest > LAST_TURNS * (int32_t)gridDim.x))
                    draw(turn ^ 1);
            });
            if (queued <= (int32_t)gridDim.x) break;
            if (threadIdx.x == 0 && !has_next) draw(turn ^ 1);
            __syncthreads();
        }
        if (threadIdx.x == 0 && queued > 0 &&
            atomicAdd(&counter()->ended, 1) == (int32_t)gridDim.x - 1)
            for (int r = 0; r < ROUNDS; r++) counter()[r] = {0, 0, 0};
    }

    /* For a front that has closed with its `factor` complete. One thread calls it. */
    __device__ void record_contribution(int32_t f, const dense_front &factor, void *lower,
                                        void *upper) const {
        const int32_t delayed = factor.candidates - factor.pivots, parent = tree.parent[f];
        contribution result = contribution_shape(delayed, factor.rows - factor.candidates);
        result.values = lower, result.upper = upper;
        result.parent_row = tree.parent_row + tree.border_start[f];
        result.delayed_unknown = factor.order + factor.pivots;
        contributions[tree.slot[f]] = result;
        if (delayed == 0) return;
        report->off_plan = true;
        atomicAdd(&received[parent], delayed);
        if (rule.definite || parent == tree.fronts)
            atomicMax((unsigned long long *)&report->stuck,
                      (unsigned long long)(tree.fronts - f) << 32 | result.delayed_unknown[0]);
    }
};

/* Enough blocks to fill the GPU with this many on a multiprocessor, unless the queue is shorter. */
inline int64_t blocks_to_drain(const gpu *g, const wave_view &wave, int resident) {
    return min((int64_t)g->processors * resident, wave.total.of[QUEUED_TASKS]);
}

/* For a kernel with a block for each large front: where those are few, they are also the largest.
 */
inline int threads_for_fronts(const wave_view &wave) {
    return wave.total.of[LARGE_FRONTS] <= 256 ? 512 : 128;
}

/* What lies behind the order of a large front's half. */
__device__ inline int32_t *verdicts_of(const gpu_front &front, int half) {
    return front.order[half] + front.factor.candidates;
}
__device__ inline panel_record &record_of(const gpu_front &front, int half, int panel = 0) {
    return ((panel_record *)(verdicts_of(front, half) + front.factor.candidates))[panel];
}
__device__ inline int32_t *child_rows_of(const gpu_front &front, int32_t child) {
    return front.order[1] + indices_a_half(front.factor.candidates) +
           (int64_t)child * front.factor.rows;
}

/* assembled_row returns the row in which the present row i of that half was assembled. */
__device__ inline int32_t assembled_row(const gpu_front &front, int half, int32_t i) {
    return i < front.factor.candidates ? front.order[half][i] : i;
}

/* factor_of returns the L of a front's lower half, or the Uᵀ of its upper one. */
__device__ inline matrix_view factor_of(const gpu_front &front, int half) {
    return columns_of(front, half ? front.factor.u : front.factor.l);
}

/* values_of returns a half of a contribution. A symmetric one has the same twice. */
__device__ inline scalar *values_of(const contribution &c, int half) {
    return (scalar *)(half && c.upper ? c.upper : c.values);
}

/* A warp adds the entries of A and the unmapped children to a few columns, and a block to these. */
constexpr int32_t SCATTERED_WIDTH = 32;

/* These steps of the operations are the same for each way to eliminate. */
wave_view view_of(const gpu *g, const gpu_factors *factors, const gpu_wave *wave);
bool has_large_tiles(const gpu *g);
void measure_wave(gpu *g, const gpu_factors *factors, const gpu_wave *wave);
void lay_out(gpu *g, const wave_view &wave);
void assemble_large_fronts(gpu *g, const wave_view &wave);
void move_rows(gpu *g, const wave_view &wave);
void update_candidates(gpu *g, const wave_view &wave);
void close_large_fronts(gpu *g, const wave_view &wave);
void form_contributions(gpu *g, const wave_view &wave);
void scatter_to_contributions(gpu *g, const wave_view &wave);
/* assemble_wave is the operation `assemble`, given how to factor the fronts that fit a tile. */
void assemble_wave(gpu *g, const gpu_factors *factors, const gpu_wave *wave,
                   void (*factor_small_fronts)(gpu *g, const wave_view &wave));

#endif
