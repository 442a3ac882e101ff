/* Assembles the large fronts, with every sum in one order.
 *
 * A tile gathers from the first children, through the inverses of their maps. Then the entries of
 * A and any further children are scattered, by warps that have a few columns to themselves. */
#include "kernels/cuda/children.cuh"
#include "kernels/cuda/progress.cuh"

namespace {

using assembly_children = tile_children<GPU_TILE>;
constexpr int GATHERING_BLOCKS = 5, SCATTERING_BLOCKS = 4; /* on a multiprocessor */
constexpr int SCATTER_THREADS = 256, COLUMNS_A_WARP = SCATTERED_WIDTH / (SCATTER_THREADS / WARP);

/* One warp gives the delayed pivots their rows, child by child. */
__device__ void receive_delayed(const gpu_front &front) {
    int32_t next = front.own;
    for (int32_t c = lane(); next < front.factor.candidates; c += WARP) {
        const int32_t delayed = c < front.child_count ? front.children[c].delayed : 0;
        int32_t end = delayed;
        for (int step = 1; step < WARP; step *= 2) {
            const int32_t before = __shfl_up_sync(WHOLE_WARP, end, step);
            if (lane() >= step) end += before;
        }
        if (delayed > 0) front.children[c].delayed_to = next + end - delayed;
#pragma unroll 1
        for (int32_t k = 0; k < delayed; k++)
            front.factor.order[next + end - delayed + k] = front.children[c].delayed_unknown[k];
        next += __shfl_sync(WHOLE_WARP, end, WARP - 1);
    }
}

/* The block starts a front's orders, inverts its first children's maps, and queues its work. */
__device__ void start_front(const wave_view &wave, int32_t f) {
    const gpu_front front = wave.fronts[f];
    const int32_t rows = front.factor.rows, candidates = front.factor.candidates;
    const int32_t mapped = min32(front.child_count, GPU_MAPPED_CHILDREN);
    if (warp() == 0) receive_delayed(front);
    if (warp() == 1)
        wave.queue_tiles(ASSEMBLY_TILES, f, count_tiles(rows, GPU_TILE),
                         count_tiles(candidates, GPU_TILE));
    if (warp() == 2)
        wave.queue_runs_of_halves(SCATTERED_COLUMNS, f, count_tiles(candidates, SCATTERED_WIDTH));
    if (warp() == 3 && (rows > candidates || !is_left_to_vendor(&wave, front.own, 0)))
        queue_step(wave, f, {front.factor, front.progress});
    if (const int32_t k = threadIdx.x; k < panels_of_step(candidates))
        record_of(front, 0, k).factored = record_of(front, 0, k).solved =
            record_of(front, 1, k).solved = 0;

#pragma unroll 1
    for (int32_t k = threadIdx.x; k < candidates; k += blockDim.x) {
        front.order[0][k] = front.order[1][k] = k;
        if (k < front.own) front.factor.order[k] = front.first + k;
    }
#pragma unroll 1
    for (int64_t k = threadIdx.x; k < (int64_t)mapped * rows; k += blockDim.x)
        child_rows_of(front, 0)[k] = -1;
    __syncthreads();
    for (int32_t c = 0; c < mapped; c++) {
        const contribution child = front.children[c];
        for (int32_t k = threadIdx.x; k < child.delayed + child.border; k += blockDim.x)
            child_rows_of(front, c)[landing_row(&child, k, front.own, candidates - front.own)] = k;
    }
}

__global__ void start_fronts(const wave_view wave) {
    wave.with_own_front(LARGE_FRONTS, [&](int32_t f) { start_front(wave, f); });
}

__global__ void __launch_bounds__(assembly_children::THREADS, GATHERING_BLOCKS)
    gather_children(const wave_view wave) {
    __shared__ assembly_children children;
    follow_previous_kernel();
    wave.drain(ASSEMBLY_TILES, [&](gpu_task task, auto) {
        const gpu_front &front = wave.fronts[task.front];
        const tile_place t = {{task.down * GPU_TILE, front.factor.rows},
                              {task.across * GPU_TILE, front.factor.candidates},
                              task.half};
        const matrix_view assembled = columns_of(front, front.assembled[task.half]);
        children.look_up(front, t, 0);
#pragma unroll 1
        for (int first = warp() * BATCH_COLUMNS; first < min(length(t.columns), GPU_TILE);
             first += children.WARPS * BATCH_COLUMNS) {
            assembly_children::batch sum;
            children.sum(first, sum);
            children.add_crossing(wave.kind(), t.half, first, sum);
            sum.store(t, first, 0, [=](int j) { return &assembled(0, t.columns.first + j); });
        }
    });
}

/* The warp adds what the unmapped children have for these columns of a half to target(row, column).
 * Its lanes look at 32 children at a time, of which few have anything. */
template <class Target>
__device__ void scatter_children(const wave_view &wave, const gpu_front &front, int half,
                                 span columns, Target target) {
    const int32_t own = front.own, delayed = front.factor.candidates - own;
    const auto delayed_in = [=](const contribution &child) {
        return span{max(columns.first - child.delayed_to, 0),
                    min(columns.end - child.delayed_to, child.delayed)};
    };
    const auto add_column = [&](const contribution &child, int32_t j) {
        const int32_t column = landing_row(&child, j, own, delayed);
        for (int32_t i = (child.delayed ? 0 : j) + lane(); i < child.delayed + child.border;
             i += WARP) {
            const int32_t row = landing_row(&child, i, own, delayed);
            if (row < column) continue;
            const scalar stored =
                values_of(child, half ^ (i < j))[column_offset(&child, min(i, j)) + max(i, j)];
            add_if(true, &target(row, column), wave.kind().mirror_if(i < j, stored));
        }
    };
    for (int32_t batch = GPU_MAPPED_CHILDREN; batch < front.child_count; batch += WARP) {
        const contribution *mine = front.children + min(batch + lane(), front.child_count - 1);
        const span landing = landing_in(mine, columns, own, delayed);
        const bool reaches = batch + lane() < front.child_count &&
                             (length(landing) > 0 || length(delayed_in(*mine)) > 0);
        for (unsigned todo = __ballot_sync(WHOLE_WARP, reaches); todo; todo &= todo - 1) {
            const int finder = __ffs((int)todo) - 1;
            const contribution child = front.children[batch + finder];
            const int32_t first = __shfl_sync(WHOLE_WARP, landing.first, finder);
            const int32_t end = __shfl_sync(WHOLE_WARP, landing.end, finder);
            /* The columns of its delayed pivots, and then those of its border. */
            const span early = delayed_in(child);
#pragma unroll 1
            for (int32_t k = min(-length(early), 0); k < max(end - first, 0); k++)
                add_column(child, k < 0 ? early.end + k : child.delayed + first + k);
            __syncwarp();
        }
    }
}

__device__ span columns_of_warp(gpu_task task, span all) {
    const int32_t first = all.first + task.down * SCATTERED_WIDTH + warp() * COLUMNS_A_WARP;
    return {first, min(first + COLUMNS_A_WARP, all.end)};
}

__global__ void __launch_bounds__(SCATTER_THREADS) scatter_candidates(const wave_view wave) {
    follow_previous_kernel();
    wave.drain(SCATTERED_COLUMNS, [&](gpu_task task, auto) {
        constexpr int LANES = WARP / COLUMNS_A_WARP;
        const gpu_front &front = wave.fronts[task.front];
        const int32_t own = front.own, candidates = front.factor.candidates;
        const matrix_view assembled = columns_of(front, front.assembled[task.half]);
        const span columns = columns_of_warp(task, {0, candidates});
        if (length(columns) <= 0) return;
        const int32_t j = columns.first + lane() / LANES;
        if (j < own) {
            const scalar *values = (const scalar *)(task.half ? wave.upper_values : wave.values);
            const int64_t *start = wave.tree.entry_start + front.first + j, end = start[1];
            for (int64_t k = start[0] + lane() % LANES; k < end; k += LANES)
                add_if(true,
                       &assembled(shifted_row(wave.tree.entry_row[k], own, candidates - own), j),
                       values[k]);
        }
        __syncwarp();
        scatter_children(wave, front, task.half, columns, assembled);
    });
}

__global__ void __launch_bounds__(SCATTER_THREADS) scatter_borders(const wave_view wave) {
    follow_previous_kernel();
    wave.drain(SCATTERED_COLUMNS, [&](gpu_task task, auto) {
        const gpu_front &front = wave.fronts[task.front];
        const contribution result = wave.contributions[wave.tree.slot[task.front]];
        const int32_t pivots = front.factor.pivots;
        const span columns = columns_of_warp(task, {front.factor.candidates, front.factor.rows});
        if (length(columns) <= 0) return;
        scatter_children(wave, front, task.half, columns, [&](int32_t i, int32_t j) -> scalar & {
            return values_of(result, task.half)[column_offset(&result, j - pivots) + i - pivots];
        });
    });
}

} // namespace

void assemble_large_fronts(gpu *g, const wave_view &wave) {
    launch(g, start_fronts, {wave.total.of[LARGE_FRONTS], threads_for_fronts(wave)}, wave);
    launch(g, gather_children,
           {blocks_to_drain(g, wave, GATHERING_BLOCKS), assembly_children::THREADS}, wave);
    launch(g, scatter_candidates, {blocks_to_drain(g, wave, SCATTERING_BLOCKS), SCATTER_THREADS},
           wave);
}

void scatter_to_contributions(gpu *g, const wave_view &wave) {
    if (wave.total.of[CROWDED_FRONTS] > 0)
        launch(g, scatter_borders, {blocks_to_drain(g, wave, SCATTERING_BLOCKS), SCATTER_THREADS},
               wave);
}
