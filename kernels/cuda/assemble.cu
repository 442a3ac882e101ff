/* Assembles the candidates' columns. A tile gathers from each child in turn through the inverse of
 * the child's map, so nothing is added atomically and every sum has one order. */
#include "kernels/cuda/tile.cuh"

namespace {

constexpr int MAP_THREADS = 256;

/* A block a front: starts its progress and its order, and inverts its first children's maps. */
__global__ void __launch_bounds__(MAP_THREADS) start_fronts(wave_view wave) {
    const gpu_front &front = wave.fronts[blockIdx.x];
    const int32_t rows = front.factor.rows, candidates = front.factor.candidates;
    const int32_t own = front.inputs.entries.own,
                  children = least(front.inputs.child_count, GPU_MAPPED_CHILDREN);
    if (threadIdx.x == 0) wave.progress[blockIdx.x] = gpu_progress{0, candidates, 0, {}};
    for (int32_t k = threadIdx.x; k < candidates; k += MAP_THREADS) front.factor.order[k] = k;
    for (int64_t k = threadIdx.x; k < (int64_t)children * rows; k += MAP_THREADS)
        front.child_row[k] = -1;
    __syncthreads();

    for (int32_t c = 0; c < children; c++) {
        const contribution child = front.inputs.children[c];
        int32_t *child_row = front.child_row + (int64_t)c * rows;
        for (int32_t k = threadIdx.x; k < child.delayed; k += MAP_THREADS)
            child_row[child.delayed_to + k] = k;
        for (int32_t k = threadIdx.x; k < child.border; k += MAP_THREADS)
            child_row[shifted_row(child.parent_row[k], own, candidates - own)] = child.delayed + k;
    }
}

/* A block for each of CANDIDATE_TILES. */
__global__ void __launch_bounds__(TILE_THREADS) sum_children(wave_view wave) {
    const tile_owner owner = find_tile(wave, CANDIDATE_TILES);
    tile t = candidate_tile(owner.front.factor, owner.tile, 0);
    if (is_empty(t) || !t.warp_has_work()) return;
    t.gather_children(owner.front, 0);
    t.store(columns_of(owner.front, owner.front.assembled), 0);
}

/* A block for each of ROW_TILES, which here stand for columns, and a warp a column. */
__global__ void __launch_bounds__(MAP_THREADS) add_entries(wave_view wave) {
    const tile_owner owner = find_tile(wave, ROW_TILES);
    const front_entries a = owner.front.inputs.entries;
    const matrix_view assembled = columns_of(owner.front, owner.front.assembled);
    const int32_t delayed = owner.front.factor.candidates - a.own, first = owner.tile * GPU_TILE;
    for (int32_t j = first + threadIdx.x / WARP; j < min(first + GPU_TILE, a.own);
         j += MAP_THREADS / WARP)
        for (int64_t k = a.start[j] + threadIdx.x % WARP; k < a.start[j + 1]; k += WARP)
            assembled(shifted_row(a.row[k], a.own, delayed), j) += ((const scalar *)a.values)[k];
}

} // namespace

void assemble_wave(gpu *g, const gpu_wave *wave) {
    launch(g, start_fronts, wave->count, MAP_THREADS, wave);
    launch(g, sum_children, tiles_in(wave, CANDIDATE_TILES), TILE_THREADS, wave);
    launch(g, add_entries, tiles_in(wave, ROW_TILES), MAP_THREADS, wave);
}
