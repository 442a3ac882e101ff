/* The products of selected inversion, for fronts of any sizes at once. A thread block has one tile
 * of Z in its registers, and the operands go by in layers, through a ring in shared memory. */
#include "kernels/cuda/inverse/steps.cuh"
#include "kernels/cuda/tile.cuh"

namespace {

using z_tile = tile<GPU_TILE, 2, 2>;
constexpr int Z_STAGES = 3, Z_LAYER = IS_COMPLEX ? 8 : 16;

/* Each operand lies as it does in the front, by columns, and is padded against bank conflicts. */
struct z_layer {
    scalar z[Z_LAYER][z_tile::PITCH], l[GPU_TILE][Z_LAYER + 4];
};

struct z_ring {
    z_layer stage[Z_STAGES];
};

/* fetch_layer starts to copy the first layer of this depth, with zeros for all that is outside. */
__device__ inline void fetch_layer(z_layer &to, const half_tile &t, span depth) {
    constexpr int Z_STRIDE = z_tile::THREADS / GPU_TILE, L_STRIDE = z_tile::THREADS / Z_LAYER;
    const int i = threadIdx.x % GPU_TILE, first_k = threadIdx.x / GPU_TILE;
    const scalar *from = &t.z(t.rows.first + i, depth.first + first_k);
#pragma unroll
    for (int k = 0; k < Z_LAYER; k += Z_STRIDE, from += Z_STRIDE * t.z.ld)
        start_copy<1>(&to.z[first_k + k][i], from,
                      i < length(t.rows) && first_k + k < length(depth));
    const int k = threadIdx.x % Z_LAYER, first_j = threadIdx.x / Z_LAYER;
    from = &t.l(depth.first + k, t.columns.first + first_j);
#pragma unroll
    for (int j = 0; j < GPU_TILE; j += L_STRIDE, from += L_STRIDE * t.l.ld)
        start_copy<1>(&to.l[first_j + j][k], from,
                      first_j + j < length(t.columns) && k < length(depth));
}

__global__ void __launch_bounds__(z_tile::THREADS, resident(3))
    subtract_from_tiles(inversion z, step_batch batch) {
    follow_previous_kernel();
    const block_share share = find_share(z, batch);
    const half_tile t(share);
    if (t.rows.end <= t.columns.first) return;
    z_ring &ring = shared_as<z_ring>();
    const int32_t height = length(t.rows), width = length(t.columns);
    const bool has_work = z_tile::warp_top() < height && z_tile::warp_left() < width;
    const int32_t layers = count_tiles(length(share.step.depth), Z_LAYER);
    span unfetched = share.step.depth;
    z_tile sum;
#pragma unroll 1
    for (int32_t layer = 1 - Z_STAGES; layer < layers; layer++, unfetched.first += Z_LAYER) {
        finish_copies<Z_STAGES - 2>();
        __syncthreads();
        if (length(unfetched) > 0)
            fetch_layer(ring.stage[(layer + Z_STAGES - 1) % Z_STAGES], t, unfetched);
        end_copy_group();
        if (layer < 0 || !has_work) continue;
        const z_layer &from = ring.stage[layer % Z_STAGES];
#pragma unroll
        for (int base = 0; base < Z_LAYER; base += 8)
            sum.subtract(z_tile::read([&](int i, int k) { return from.z[base + k][i]; },
                                      [&](int j, int k) { return from.l[j][base + k]; }));
    }
    /* All loads go before the stores, so that none waits for another. */
    const matrix_view c = t.z.from(t.rows.first, t.columns.first);
    const auto is_inside = [=](int r, int k) {
        return z_tile::row(r) < height && z_tile::column(k) < width;
    };
    sum.for_each([&](scalar &value, int r, int k) {
        if (is_inside(r, k)) value += c(z_tile::row(r), z_tile::column(k));
    });
    sum.for_each([&](scalar &value, int r, int k) {
        if (is_inside(r, k)) c(z_tile::row(r), z_tile::column(k)) = value;
    });
}

} // namespace

void subtract_inverse_products(gpu *g, const inversion *z, const step_batch *batch) {
    launch(g, subtract_from_tiles, {batch->blocks, z_tile::THREADS, bytes_on_any_card<z_ring>()},
           *z, *batch);
}
