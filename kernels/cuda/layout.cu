/* The bookkeeping of a wave: measuring its fronts, giving them their memory, and closing them. */
#include "kernels/cuda/wave.cuh"

namespace {

/* A thread's accesses are all its own, so small blocks spread them over more multiprocessors. */
constexpr int LAYOUT_THREADS = WARP;

/* Of the wave's front number `index`; nothing past the last. */
__device__ demand demand_at(const gpu_factors &factors, const gpu_wave &wave, int64_t index) {
    if (index >= wave.count) return {};
    const gpu_tree &tree = factors.tree;
    const int32_t f = wave.front[index];
    return demand_of(tree.first[f + 1] - tree.first[f] + factors.received[f],
                     (int32_t)(tree.border_start[f + 1] - tree.border_start[f]),
                     tree.child_start[f + 1] - tree.child_start[f], factors.halves, sizeof(scalar));
}

/* Adds a warp's demands to `sum`, and returns where each lane's share of that begins. */
__device__ demand claim(demand *sum, const demand &mine) {
    demand start = {};
    int64_t of_warp = 0; /* lane k keeps kind k, so that all kinds are added at once */
#pragma unroll
    for (int k = 0; k < MOST_CANDIDATES; k++) {
        int64_t so_far = mine.of[k];
        for (int step = 1; step < WARP; step *= 2) {
            const int64_t before = __shfl_up_sync(WHOLE_WARP, so_far, step);
            if (lane() >= step) so_far += before;
        }
        start.of[k] = so_far - mine.of[k];
        so_far = __shfl_sync(WHOLE_WARP, so_far, WARP - 1);
        if (lane() == k) of_warp = so_far;
    }
    const int64_t base = of_warp ? atomicAdd((unsigned long long *)&sum->of[lane()], of_warp) : 0;
#pragma unroll
    for (int k = 0; k < MOST_CANDIDATES; k++) start.of[k] += __shfl_sync(WHOLE_WARP, base, k);
    return start;
}

/* A thread a front. */
__global__ void __launch_bounds__(LAYOUT_THREADS)
    measure_fronts(gpu_factors factors, gpu_wave wave) {
    follow_previous_kernel();
    const demand mine = demand_at(factors, wave, thread_number());
    demand *sum = &factors.report->next;
    claim(sum, mine);
    const size_bits most = max_over(WARP, mine.of[MOST_CANDIDATES]);
    if (lane() == 0) atomicMax((size_bits *)&sum->of[MOST_CANDIDATES], most);
}

/* A front has a task for each of its tiles, and each says in `down` how many they are. */
__device__ void list_solve_tasks(const wave_view &wave, int32_t f, const demand &mine,
                                 const demand &start) {
#pragma unroll
    for (int kind = FORWARD_TASKS; kind <= LIGHT_FRONTS; kind++) {
        gpu_task *tasks =
            (gpu_task *)(wave.pivots + solve_tasks_at(&wave.total, (demand_kind)kind));
        const int32_t count = (int32_t)mine.of[kind];
#pragma unroll 1
        for (int32_t k = 0; k < count; k++) tasks[start.of[kind] + k] = {f, count, 0, 0};
    }
}

/* place_scratch lays out what a large front needs while it is eliminated. */
__device__ void place_scratch(gpu_front &front, const dense_front &factor, char *scratch,
                              int32_t halves) {
    const int64_t half_bytes = bytes_of_columns(factor.rows, factor.candidates, sizeof(scalar));
    const bool shares = keeps_scaled_in_l(factor.candidates, factor.rows - factor.candidates);
    scalar *last_half = (scalar *)half_of_front(&factor, 1).l;
    int32_t *order = (int32_t *)(scratch + (halves + !shares) * half_bytes);
    front.assembled[0] = scratch;
    front.assembled[1] = scratch + (halves - 1) * half_bytes;
    front.scaled =
        shares ? (void *)(last_half + SCALED_LEAD * factor.ld) : scratch + halves * half_bytes;
    front.order[0] = order;
    front.order[1] = order + (halves - 1) * indices_a_half(factor.candidates);
}

/* A thread a front. Where a front lies varies from run to run, which no value depends on. */
__global__ void __launch_bounds__(LAYOUT_THREADS) place_fronts(const wave_view wave) {
    follow_previous_kernel();
    if (wave.asynchronous && wave.report->off_plan) return;
    const demand mine = demand_at(wave, wave, thread_number());
    const demand start = claim(&wave.counters->claimed, mine);
    if (thread_number() >= wave.count) return;

    const gpu_tree &tree = wave.tree;
    const int32_t f = wave.front[thread_number()], candidates = (int32_t)mine.of[CANDIDATES];
    const int32_t rows = candidates + (int32_t)(tree.border_start[f + 1] - tree.border_start[f]);
    dense_front factor =
        gpu_factor_at(wave.stored + start.of[L_BYTES], wave.pivots + start.of[PIVOT_BYTES], rows,
                      candidates, wave.halves, sizeof(scalar));
    if (tree.schur_rows) factor.schur_rows = tree.schur_rows[f];
    const int32_t first = tree.first[f], own = tree.first[f + 1] - first,
                  update_at = tree.update_at[f];
    const int64_t border_start = tree.border_start[f];
    const span children = {tree.child_start[f], tree.child_start[f + 1]};
    gpu_front &front = wave.fronts[f];
    front.factor = factor;
    front.first = first, front.own = own;
    front.border_start = border_start;
    front.first_candidate = wave.first_candidate + start.of[CANDIDATES];
    front.update_at = update_at;
    front.solved[0] = front.solved[1] = front.tickets = 0;
    front.contribution_at = start.of[CONTRIBUTION_BYTES];
    if (is_large(rows)) {
        front.child_count = length(children);
        front.children = wave.contributions + children.first;
        place_scratch(front, factor, wave.scratch + start.of[SCRATCH_BYTES], wave.halves);
        front.progress = {};
        front.progress.end = candidates, front.progress.reach = STEP_PANELS;
    }
#pragma unroll
    for (int size = TINY_FRONTS; size <= LARGE_FRONTS; size++)
        if (mine.of[size]) wave.front_list((demand_kind)size)[start.of[size]] = f;
    list_solve_tasks(wave, f, mine, start);
}

/* The block finds whether the rows are an odd permutation of the columns. That is so if an odd
 * number of them are not the least of their cycles. */
__device__ bool has_odd_rows(const gpu_front &front) {
    const int32_t candidates = front.factor.candidates;
    int32_t *next = verdicts_of(front, 0);
#pragma unroll 1
    for (int32_t k = threadIdx.x; k < candidates; k += blockDim.x)
        next[front.order[0][k]] = front.order[1][k];
    __syncthreads();
    bool odd = false;
#pragma unroll 1
    for (int32_t k = threadIdx.x; k < candidates; k += blockDim.x) {
        int32_t later = next[k];
        while (later > k) later = next[later];
        odd ^= later < k;
    }
    return __syncthreads_count(odd) % 2;
}

/* Until now `factor.order` has held the unknown of each assembled row. */
__device__ void name_candidates(const gpu_front &front) {
    const int32_t candidates = front.factor.candidates;
    int32_t *unknown = front.factor.order, *named = verdicts_of(front, 1);
    for (int32_t k = threadIdx.x; k < candidates; k += blockDim.x) {
        named[k] = unknown[front.order[1][k]];
        if (front.factor.row_order) front.factor.row_order[k] = unknown[front.order[0][k]];
    }
    __syncthreads();
    for (int32_t k = threadIdx.x; k < candidates; k += blockDim.x) unknown[k] = named[k];
    __syncthreads();
}

/* The front is expected to keep the pace of its `steps` so far. */
__device__ void report_open(gpu_report *report, const gpu_progress &progress, int32_t steps) {
    const int32_t pace = max(GPU_TILE, progress.done / steps);
    report->off_plan = true;
    atomicAdd(&report->open, 1);
    if (progress.stage == AWAITING_SEARCH) atomicAdd(&report->searching, 1);
    atomicMax(&report->steps, count_tiles(progress.end - progress.done, pace));
}

/* A block for each large front. */
__global__ void close_fronts(const wave_view wave) {
    follow_previous_kernel();
    const int32_t f = wave.own_front(LARGE_FRONTS);
    if (f < 0) return;
    gpu_front &front = wave.fronts[f];
    const front_stage stage = front.progress.stage;
    if (stage < ELIMINATED && threadIdx.x == 0) report_open(wave.report, front.progress, wave.step);
    if (stage != ELIMINATED) return;
    const bool is_odd = wave.halves > 1 && front.progress.reordered && has_odd_rows(front);
    name_candidates(front);

    const int32_t pivots = front.progress.done, rows = front.factor.rows;
    const int32_t candidates = front.factor.candidates;
    if (threadIdx.x == 0) {
        front.progress.stage = CLOSED;
        front.factor.pivots = pivots, front.factor.is_odd = is_odd;
        wave.record_contribution(f, front.factor, nullptr, nullptr);
    }
    /* Asynchronous, there is no room for a delayed pivot. */
    if (warp() != 0 || rows == pivots || (wave.asynchronous && pivots < candidates)) return;
    if (lane() == 0)
        front.contribution_at =
            pivots % LINE_ROWS * sizeof(scalar) +
            atomicAdd((unsigned long long *)&wave.counters->contribution_bytes,
                      wave.halves * gpu_contribution_bytes(
                                        contribution_shape(candidates - pivots, rows - candidates),
                                        sizeof(scalar)));
    wave.queue_product(CONTRIBUTION_TILES, f, {pivots, rows}, rows, pivots);
    if (front.child_count > GPU_MAPPED_CHILDREN)
        wave.queue_runs_of_halves(SCATTERED_COLUMNS, f,
                                  count_tiles(rows - candidates, SCATTERED_WIDTH));
}

__global__ void report_contributions(const wave_view wave) {
    follow_previous_kernel();
    wave.report->contribution_bytes = wave.counters->contribution_bytes;
}

} // namespace

void lay_out(gpu *g, const wave_view &wave) {
    launch(g, place_fronts, {blocks_for(wave.count, LAYOUT_THREADS), LAYOUT_THREADS}, wave);
}

void close_large_fronts(gpu *g, const wave_view &wave) {
    if (wave.total.of[LARGE_FRONTS] == 0) return;
    launch(g, close_fronts, {wave.total.of[LARGE_FRONTS], threads_for_fronts(wave)}, wave);
    if (!wave.asynchronous) launch(g, report_contributions, {1, 1}, wave);
}

void measure_wave(gpu *g, const gpu_factors *factors, const gpu_wave *wave) {
    launch(g, measure_fronts, {blocks_for(wave->count, LAYOUT_THREADS), LAYOUT_THREADS}, *factors,
           *wave);
}
