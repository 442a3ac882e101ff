/* The deep products, where most of the flops are: the update of a front's remaining candidates, and
 * its contribution. One launch serves fronts of all sizes, a block a tile. */
#include "kernels/cuda/children.cuh"
#include "kernels/cuda/product.cuh"

namespace {

template <class Shape, int STAGES, int BLOCKS>
struct tiling {
    using tile = front_tile<Shape>;
    using multiplier = product<Shape, STAGES, false>;
    /* A tile of complex doubles has room to leave the registers only by halves. */
    static constexpr int SIZE = Shape::SIZE, STAGED_COLUMNS = IS_WIDE ? SIZE / 2 : SIZE;
    struct shared {
        union {
            typename multiplier::shared ring;
            scalar staged[STAGED_COLUMNS][SIZE + PADDING / 2];
        };
        tile_children<SIZE> children;
        scalar *result[SIZE]; /* where each column would have the front's row 0 */
    };
    static constexpr int THREADS = Shape::THREADS, RESIDENT = BLOCKS;
    static constexpr bool LARGE = Shape::SIZE > GPU_TILE;

    /* t = −(the product over these pivots). What is then added to it comes from the cache:
     * `look_up` finds it as the first operands are on their way, and `prefetch` asks for it in
     * time. */
    template <class LookUp, class Prefetch>
    __device__ static void compute(tile &t, const gpu_front &front, span pivots, LookUp look_up,
                                   Prefetch prefetch) {
        multiplier all(shared_as<shared>().ring, front, t, pivots);
        look_up();
        if constexpr (LARGE) {
            all.subtract_without_pause(t, prefetch);
        } else {
            prefetch();
            all.subtract_from(t);
        }
    }
};

/* Small tiles hide their sums behind each other's products, but read twice as much a flop,
 * which is more than the cache delivers at the tensor cores' peak. Complex ones do not. */
using small_tiling = tiling<tile<GPU_TILE, 2, 2>, 3, resident(4)>;
using large_tiling = tiling<tile<2 * GPU_TILE, 2, 4>, 4, 1>;
static_assert(bytes_on_any_card<small_tiling::shared>() > 0);

template <class Tiling>
__global__ void __launch_bounds__(Tiling::THREADS, Tiling::RESIDENT)
    update_tiles(const wave_view wave) {
    follow_previous_kernel();
    wave.drain(UPDATE_TILES + Tiling::LARGE, [&](gpu_task task, auto draw_next) {
        const gpu_front &front = wave.fronts[task.front];
        const span pivots = {front.progress.was_applied, front.progress.applied};
        typename Tiling::tile t(wave, task, {pivots.end, front.factor.rows},
                                front.factor.candidates);

        Tiling::compute(t, front, pivots, draw_next, [&] { t.prefetch_assembled(front); });
        if (t.warp_has_work()) t.add_to_assembled(front, pivots.end);
    });
}

/* The block adds the children's to the tile, and stores it. The result starts at the front's row
 * and column `origin`. */
template <class Tiling>
__device__ void pass_on(typename Tiling::tile &t, const tile_place &place, int32_t origin,
                        const contribution &result) {
    auto &s = shared_as<typename Tiling::shared>();
    if (const int k = threadIdx.x; k < Tiling::SIZE)
        s.result[k] =
            (scalar *)result.values + column_offset(&result, t.left + k - origin) - origin;
#pragma unroll 1
    for (int left = 0; left < Tiling::SIZE; left += Tiling::STAGED_COLUMNS) {
        __syncthreads();
        if ((unsigned)(t.warp_left() - left) < Tiling::STAGED_COLUMNS)
            t.for_each(
                [&](scalar &v, int r, int c) { s.staged[t.column(c) - left][t.row(r)] = v; });
        __syncthreads();
#pragma unroll 1
        for (int k = warp() * BATCH_COLUMNS;
             k < min(length(place.columns) - left, Tiling::STAGED_COLUMNS);
             k += s.children.WARPS * BATCH_COLUMNS) {
            column_batch<Tiling::SIZE> sum;
            s.children.sum(left + k, sum);
            sum.for_each([&](scalar &v, int c, int r) { v += s.staged[k + c][lane() + r * WARP]; });
            sum.store(place, left + k, origin, [&](int j) { return s.result[j]; });
        }
    }
}

/* The border comes straight from the children. */
template <class Tiling>
__global__ void __launch_bounds__(Tiling::THREADS, Tiling::RESIDENT)
    contribution_tiles(const wave_view wave) {
    follow_previous_kernel();
    wave.drain(CONTRIBUTION_TILES + Tiling::LARGE, [&](gpu_task task, auto draw_next) {
        const gpu_front &front = wave.fronts[task.front];
        const int32_t pivots = front.factor.pivots, rows = front.factor.rows;
        const int32_t candidates = front.factor.candidates;
        typename Tiling::tile t(wave, task, {pivots, rows}, rows);
        const tile_place place = {{t.top, rows}, {t.left, rows}, t.half};
        auto &children = shared_as<typename Tiling::shared>().children;
        const bool only_gathers = is_left_to_vendor(&wave, front.own, rows - candidates);
        Tiling::compute(
            t, front, {0, only_gathers ? 0 : pivots},
            [&] { children.look_up(front, place, candidates), draw_next(); },
            [&] { children.prefetch(); });
        /* The delayed columns are complete in `assembled`, and replace what the tile has there. */
        if (max(t.left, pivots) < candidates && t.warp_has_work())
            t.visit_assembled(front, t.in_assembled(front, {pivots, candidates}),
                              load_entry_from());

        contribution result = contribution_shape(candidates - pivots, rows - candidates);
        result.values = wave.large_contributions + front.contribution_at +
                        t.half * gpu_contribution_bytes(result, sizeof(scalar));
        pass_on<Tiling>(t, place, pivots, result);
        contribution &recorded = wave.contributions[wave.tree.slot[task.front]];
        if (task.down == 0 && threadIdx.x == 0)
            (t.half ? recorded.upper : recorded.values) = result.values;
    });
}

template <class Tiling>
void multiply(gpu *g, void (*kernel)(wave_view), const wave_view &wave) {
    launch(g, kernel,
           {blocks_to_drain(g, wave, Tiling::RESIDENT), Tiling::THREADS,
            sizeof(typename Tiling::shared)},
           wave);
}

[[maybe_unused]] bool may_have_large_tiles(const wave_view &wave) {
    return wave.large_tiles && wave.total.of[MOST_CANDIDATES] >= LARGE_TILE_DEPTH;
}

} // namespace

bool has_large_tiles(const gpu *g) {
    return !IS_COMPLEX && g->shared_bytes > (int)sizeof(large_tiling::shared);
}

void update_candidates(gpu *g, const wave_view &wave) {
#if !IS_COMPLEX
    if (may_have_large_tiles(wave)) multiply<large_tiling>(g, update_tiles<large_tiling>, wave);
#endif
    multiply<small_tiling>(g, update_tiles<small_tiling>, wave);
}

void form_contributions(gpu *g, const wave_view &wave) {
#if !IS_COMPLEX
    if (may_have_large_tiles(wave))
        multiply<large_tiling>(g, contribution_tiles<large_tiling>, wave);
#endif
    multiply<small_tiling>(g, contribution_tiles<small_tiling>, wave);
    scatter_to_contributions(g, wave);
}
