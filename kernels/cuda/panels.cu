/* One step of every front in a wave, with the a-posteriori threshold test: update the next panel,
 * factor its diagonal block, finish and test the rows below, and keep the pivots before the first
 * failure. The fronts' progress lives on the device, so no step waits for the host. */
#include "kernels/cuda/pivots.cuh"

namespace {

constexpr int BLOCK_THREADS = 256, SEARCH_THREADS = 512, SWAP_THREADS = GPU_TILE;

/* A block a front, on a copy of the diagonal block in shared memory. */
__global__ void __launch_bounds__(BLOCK_THREADS) factor_blocks(wave_view wave) {
    constexpr int PITCH = GPU_TILE + 1; /* keeps the entries of a row on different banks */
    __shared__ scalar values[GPU_TILE * PITCH], d[2 * GPU_TILE];
    const gpu_front &front = wave.fronts[blockIdx.x];
    gpu_progress &progress = wave.progress[blockIdx.x];
    const int32_t first = progress.done, width = min(GPU_TILE, progress.end - first);
    const matrix_view block = {values, PITCH};
    const matrix_view scaled = columns_of(front, front.scaled).from(first, first);
    const int32_t i = threadIdx.x % GPU_TILE, stride = BLOCK_THREADS / GPU_TILE;

    for (int32_t j = threadIdx.x / GPU_TILE; j <= i && i < width; j += stride)
        block(i, j) = scaled(i, j);
    __syncthreads();
    pivot_search<BLOCK_THREADS> search = {block, width, width, d, front.swaps, 0, false};
    wave.rule.threshold = fmax(wave.rule.threshold, BLOCK_THRESHOLD);
    search.run(wave.rule, false);

    search.store_l(columns_of(front, front.factor.l).from(first, first));
    for (int32_t j = threadIdx.x / GPU_TILE; j <= i && i < width; j += stride)
        scaled(i, j) = block(i, j);
    if ((int32_t)threadIdx.x < 2 * search.pivots)
        ((scalar *)front.factor.d)[2 * (int64_t)first + threadIdx.x] = d[threadIdx.x];
    if (threadIdx.x == 0) {
        const uint64_t unfound = search.pivots < GPU_TILE ? ~0ULL << search.pivots : 0;
        progress.step = {first, width, progress.end, search.pivots, search.swapped, unfound};
    }
}

/* Which column of the panel the block's interchanges brought to place k. */
__device__ int32_t source_of(int32_t k, const int32_t *swaps, int32_t count) {
    for (int32_t s = count - 1; s >= 0; s--) k = k == s ? swaps[s] : k == swaps[s] ? s : k;
    return k;
}

/* The rows below the diagonal block: L D = A L₁₁⁻ᵀ, then L, then the test.
 * A block for each of ROW_TILES, and a thread a row, which it holds in registers. */
__global__ void __launch_bounds__(GPU_TILE) finish_rows(wave_view wave) {
    __shared__ __align__(16) scalar triangle[GPU_TILE][GPU_TILE];
    __shared__ pivot_row inverse[GPU_TILE];
    __shared__ int32_t source[GPU_TILE];
    const tile_owner owner = find_tile(wave, ROW_TILES);
    const gpu_front &front = owner.front;
    const int32_t first = owner.progress.step.first, width = owner.progress.step.pivots;
    const int32_t top = first + owner.progress.step.width + owner.tile * GPU_TILE, t = threadIdx.x;
    if (width == 0 || top >= front.factor.rows) return;
    const matrix_view l = columns_of(front, front.factor.l).from(0, first);
    const matrix_view scaled = columns_of(front, front.scaled).from(0, first);

#pragma unroll 16
    for (int32_t k = 0; k < width; k++) triangle[k][t] = t > k && t < width ? l(first + t, k) : 0;
    if (t < width) {
        inverse[t] = row_of_inverse((scalar *)front.factor.d + 2 * (int64_t)first, t);
        source[t] = owner.progress.step.swapped ? source_of(t, front.swaps, width) : t;
    }
    __syncthreads();
    const int32_t i = top + t;
    if (i >= front.factor.rows) return;

    scalar x[GPU_TILE];
#pragma unroll
    for (int k = 0; k < GPU_TILE; k++) x[k] = k < width ? scaled(i, source[k]) : 0;
#pragma unroll
    for (int k = 0; k < GPU_TILE; k++) {
        if (k >= width) continue;
#pragma unroll
        for (int j = k + 1; j < GPU_TILE; j++) x[j] -= x[k] * triangle[k][j];
    }

    const double u = wave.rule.definite ? 0 : wave.rule.threshold;
    unsigned long long failed = 0;
#pragma unroll
    for (int k = 0; k < GPU_TILE; k++) {
        if (k >= width) continue;
        const pivot_row row = inverse[k];
        scalar value = x[k] * row.diagonal;
        if (row.partner != k)
            value +=
                row.beside * (row.partner > k ? x[min(k + 1, GPU_TILE - 1)] : x[max(k - 1, 0)]);
        scaled(i, k) = x[k];
        l(i, k) = value;
        if (u * magnitude(value) > 1) failed |= 1ULL << k | 1ULL << row.partner;
    }
    if (failed) atomicOr((unsigned long long *)&owner.progress.step.failed, failed);
}

/* A block a front, on the failed candidates where they lie. */
__global__ void __launch_bounds__(SEARCH_THREADS) search_fronts(wave_view wave) {
    const gpu_front &front = wave.fronts[blockIdx.x];
    gpu_progress &progress = wave.progress[blockIdx.x];
    const int32_t first = progress.done;
    pivot_search<SEARCH_THREADS> search = {columns_of(front, front.scaled).from(first, first),
                                           front.factor.rows - first,
                                           front.factor.candidates - first,
                                           (scalar *)front.factor.d + 2 * (int64_t)first,
                                           front.swaps,
                                           0,
                                           false};
    search.run(wave.rule, true);
    search.store_l(columns_of(front, front.factor.l).from(first, first));
    if (threadIdx.x == 0)
        progress.step = {first,         search.pivots,  first + search.pivots,
                         search.pivots, search.swapped, 0};
}

/* What a step did to the order of the candidates. */
struct reordering {
    decltype(gpu_progress::step) step;
    const int32_t *swaps;

    __device__ int32_t kept() const {
        return step.failed ? __ffsll((long long)step.failed) - 1 : step.pivots;
    }

    template <class T>
    __device__ void follow_block(T *column) const {
        for (int32_t k = 0; step.swapped && k < step.pivots; k++)
            if (swaps[k] != k) exchange(column[step.first + k], column[step.first + swaps[k]]);
    }

    /* Moves the failed columns behind the candidates still worth trying. Returns their new end. */
    template <class T>
    __device__ int32_t move_failed(T *column) const {
        int32_t end = step.end;
        for (int32_t k = step.width - 1; k >= kept(); k--)
            if (step.failed >> k & 1) exchange(column[step.first + k], column[--end]);
        return end;
    }
};

__device__ void advance(const gpu_front &front, gpu_progress &progress, const reordering &change,
                        bool definite, bool last) {
    const int32_t done = change.step.first + change.kept(), candidates = front.factor.candidates;
    progress.done = done;
    if (definite) {
        if (change.kept() < change.step.width) progress.end = done;
        return;
    }
    change.follow_block(front.factor.order);
    progress.end = change.move_failed(front.factor.order);
    if (last || progress.end > done) return;
    if (worth_another_pass(candidates - done, done - progress.pass_start))
        progress.end = candidates;
    progress.pass_start = done;
}

/* A block for each of ROW_TILES, which here stand for columns: a thread reorders the rows of one
 * eliminated column. One thread a front also advances its progress, of which the rest read `step`.
 */
template <bool AFTER_SEARCH>
__global__ void __launch_bounds__(SWAP_THREADS) settle_step(wave_view wave) {
    const tile_owner owner = find_tile(wave, ROW_TILES);
    const gpu_front &front = owner.front;
    const reordering change = {owner.progress.step, front.swaps};
    const int32_t j = owner.tile * GPU_TILE + threadIdx.x, first = change.step.first;
    if (change.step.width == 0) return;
    if (j == 0) advance(front, owner.progress, change, wave.rule.definite, AFTER_SEARCH);
    if (wave.rule.definite || j >= first + change.kept()) return;

    scalar *l = &columns_of(front, front.factor.l)(0, j);
    scalar *scaled = &columns_of(front, front.scaled)(0, j);
    if (j < first) {
        change.follow_block(l);
        change.follow_block(scaled);
    }
    change.move_failed(l);
    change.move_failed(scaled);
}

} // namespace

void try_panels(gpu *g, const gpu_wave *wave) {
    const int32_t row_tiles = tiles_in(wave, ROW_TILES);
    update_panels(g, wave);
    launch(g, factor_blocks, wave->count, BLOCK_THREADS, wave);
    launch(g, finish_rows, row_tiles, GPU_TILE, wave);
    launch(g, settle_step<false>, row_tiles, SWAP_THREADS, wave);
}

void search_failed(gpu *g, const gpu_wave *wave) {
    update_failed(g, wave);
    launch(g, search_fronts, wave->count, SEARCH_THREADS, wave);
    launch(g, settle_step<true>, tiles_in(wave, ROW_TILES), SWAP_THREADS, wave);
}
