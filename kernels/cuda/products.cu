/* The products with earlier pivots, where nearly all the flops are: for a panel, for the candidates
 * that failed, and for the contribution. One launch serves fronts of all sizes, a block a tile. */
#include "kernels/cuda/tile.cuh"

namespace {

/* From here on a contribution fills the GPU alone. cuBLAS then makes up for the extra pass over it
 * on an H100, and it is tuned for the other cards too. */
constexpr int32_t BLAS_LEAST_ORDER = 2048, BLAS_LEAST_DEPTH = 512;

__host__ __device__ bool goes_to_blas(const dense_front &front) {
    return front.rows - front.pivots >= BLAS_LEAST_ORDER && front.pivots >= BLAS_LEAST_DEPTH;
}

__device__ void update_tile(tile t, const gpu_front &front, int32_t done) {
    if (is_empty(t)) return;
    t.gather_assembled(front);
    t.subtract_product(front, done);
    t.store(columns_of(front, front.scaled), 0);
}

__global__ void __launch_bounds__(TILE_THREADS, 4) update_panel_tiles(wave_view wave) {
    const tile_owner owner = find_tile(wave, ROW_TILES);
    const int32_t done = owner.progress.done;
    update_tile(
        tile(done + owner.tile * GPU_TILE, done, owner.front.factor.rows, owner.progress.end),
        owner.front, done);
}

__global__ void __launch_bounds__(TILE_THREADS, 4) update_failed_tiles(wave_view wave) {
    const tile_owner owner = find_tile(wave, CANDIDATE_TILES);
    const int32_t done = owner.progress.done;
    update_tile(candidate_tile(owner.front.factor, owner.tile, done), owner.front, done);
}

/* The tiles of a lower triangle are numbered along its rows. */
__device__ int32_t row_in_triangle(int32_t index) {
    return (int32_t)((sqrt(8.0 * index + 1) - 1) / 2);
}

/* The delayed columns come from what was assembled, and the border straight from the children. */
__global__ void __launch_bounds__(TILE_THREADS, 4) form_contribution_tiles(wave_view wave) {
    const tile_owner owner = find_tile(wave, CONTRIBUTION_TILES);
    const gpu_front &front = owner.front;
    const int32_t pivots = front.factor.pivots, rows = front.factor.rows;
    const int32_t down = row_in_triangle(owner.tile), across = owner.tile - down * (down + 1) / 2;
    tile t(pivots + down * GPU_TILE, pivots + across * GPU_TILE, rows, rows);
    if (t.warp_has_work()) {
        if (t.left < front.factor.candidates) t.gather_assembled(front);
        t.gather_children(front, front.factor.candidates);
    }
    if (!goes_to_blas(front.factor)) t.subtract_product(front, pivots);
    t.store({(scalar *)front.result.values, front.result.ld}, pivots);
}

/* The lower triangle of c −= a bᵀ. */
void subtract_by_blas(gpu *g, int order, int depth, const scalar *a, const scalar *b, int64_t ld,
                      scalar *c, int64_t ldc) {
    const scalar minus_one = -1, one = 1;
    check(g,
          cublasDsyrkx(g->blas, CUBLAS_FILL_MODE_LOWER, CUBLAS_OP_N, order, depth, &minus_one, a,
                       (int)ld, b, (int)ld, &one, c, (int)ldc),
          "forming a contribution");
}

} // namespace

void update_panels(gpu *g, const gpu_wave *wave) {
    launch(g, update_panel_tiles, tiles_in(wave, ROW_TILES), TILE_THREADS, wave);
}

void update_failed(gpu *g, const gpu_wave *wave) {
    launch(g, update_failed_tiles, tiles_in(wave, CANDIDATE_TILES), TILE_THREADS, wave);
}

void contribute_wave(gpu *g, const gpu_wave *wave) {
    launch(g, form_contribution_tiles, tiles_in(wave, CONTRIBUTION_TILES), TILE_THREADS, wave);
    for (int32_t k = 0; k < wave->count && !g->error[0]; k++) {
        const gpu_front &front = wave->on_host[k];
        const int32_t pivots = front.factor.pivots;
        if (goes_to_blas(front.factor))
            subtract_by_blas(g, front.factor.rows - pivots, pivots,
                             (scalar *)front.factor.l + pivots, (scalar *)front.scaled + pivots,
                             front.factor.ld, (scalar *)front.result.values, front.result.ld);
    }
}

void warm_up_blas(gpu *g) {
    const int order = BLAS_LEAST_ORDER, depth = BLAS_LEAST_DEPTH;
    const size_t bytes = sizeof(scalar) * order * (order + depth);
    const cudaStream_t stream = g->streams[COMPUTE_STREAM];
    scalar *a;
    if (!check(g, cudaMalloc(&a, bytes), "starting")) return;
    check(g, cudaMemsetAsync(a, 0, bytes, stream), "starting");
    subtract_by_blas(g, order, depth, a, a, order, a + order * depth, order);
    check(g, cudaStreamSynchronize(stream), "starting");
    check(g, cudaFree(a), "starting");
}
