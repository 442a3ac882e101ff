/* The maps that the GPU makes for itself, which is quicker than to send them. */
#include "kernels/cuda/gpu.cuh"
#include "kernels/cuda/instructions.cuh"

namespace {

constexpr int MAP_THREADS = 256;

__global__ void __launch_bounds__(MAP_THREADS) repeat_numbers(const repetition r) {
    follow_previous_kernel();
    const int64_t at = r.period + (int64_t)blockIdx.x * MAP_THREADS + threadIdx.x;
    if (at < r.count) repeat_number(&r, at / r.period, at % r.period);
}

/* The warp calls visit(row of the parent, update) on a child's border, unless that has no updates.
 */
template <class Visit>
__device__ void visit_updates(const gpu_tree &tree, int32_t child, Visit visit) {
    const int64_t first = tree.border_start[child], end = tree.border_start[child + 1];
    const int32_t update_at = tree.update_at[child];
    for (int64_t k = first + threadIdx.x % WARP; update_at >= 0 && k < end; k += WARP)
        visit(tree.parent_row[k], update_at + (int32_t)(k - first));
    __syncwarp();
}

/* A warp a front. It counts each row's sources, sums the counts, and fills the lists from the back.
 */
__global__ void __launch_bounds__(MAP_THREADS)
    list_updates(const gpu_tree tree, const int64_t *first) {
    follow_previous_kernel();
    const int64_t f = ((int64_t)blockIdx.x * MAP_THREADS + threadIdx.x) / WARP;
    if (f > tree.fronts) return;
    const int lane = threadIdx.x % WARP;
    int64_t *start = tree.source_start + tree.first[f] + tree.border_start[f], sum = first[f];
    if (f == tree.fronts) {
        if (lane == 0) *start = sum;
        return;
    }
    const int32_t rows = tree.first[f + 1] - tree.first[f] +
                         (int32_t)(tree.border_start[f + 1] - tree.border_start[f]);
    const span children = {tree.child_start[f], tree.child_start[f + 1]};
    for (int32_t i = lane; i < rows; i += WARP) start[i] = 0;
    __syncwarp();
    for (int32_t c = children.first; c < children.end; c++)
        visit_updates(tree, tree.child[c], [&](int32_t row, int32_t) { start[row]++; });
    for (int32_t i = lane; i - lane < rows; i += WARP) {
        int64_t so_far = i < rows ? start[i] : 0;
        for (int step = 1; step < WARP; step *= 2) {
            const int64_t before = __shfl_up_sync(WHOLE_WARP, so_far, step);
            if (lane >= step) so_far += before;
        }
        if (i < rows) start[i] = sum + so_far;
        sum += __shfl_sync(WHOLE_WARP, so_far, WARP - 1);
    }
    __syncwarp();
    for (int32_t c = children.end - 1; c >= children.first; c--)
        visit_updates(tree, tree.child[c],
                      [&](int32_t row, int32_t update) { tree.source[--start[row]] = update; });
}

__global__ void __launch_bounds__(MAP_THREADS)
    record_handed(const gpu_factors factors, const handed_contribution *list, int32_t count) {
    follow_previous_kernel();
    const int64_t k = (int64_t)blockIdx.x * MAP_THREADS + threadIdx.x;
    if (k >= count) return;
    factors.contributions[factors.tree.slot[list[k].front]] = list[k].there;
    atomicAdd(&factors.received[factors.tree.parent[list[k].front]], list[k].there.delayed);
}

launch_shape shape_for(int64_t threads) {
    return {(threads + MAP_THREADS - 1) / MAP_THREADS, MAP_THREADS};
}

} // namespace

void repeat(gpu *g, repetition r) { launch(g, repeat_numbers, shape_for(r.count - r.period), r); }

void list_sources(gpu *g, const gpu_tree *tree, const int64_t *first) {
    launch(g, list_updates, shape_for((tree->fronts + 1LL) * WARP), *tree, first);
}

void take_contributions(gpu *g, const gpu_factors *factors, const handed_contribution *list,
                        int32_t count) {
    launch(g, record_handed, shape_for(count), *factors, list, count);
}
