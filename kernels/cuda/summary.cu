/* Sums up what the fronts say. All sums have one order. */
#include "kernels/cuda/device.cuh"

namespace {

constexpr int SUMMARY_THREADS = 512, SUMMARY_WARPS = GPU_SUMMARY_PARTS * SUMMARY_THREADS / WARP;

/* This thread is number `mine` of the `team` that shares the front. */
__device__ void add_front(factor_summary *summary, const gpu_factors &factors, int32_t f, int mine,
                          int team) {
    const gpu_front &front = factors.fronts[f];
    const dense_front factor = front.factor;
    if (mine == 0) add_sizes(summary, &factor, front.first);
    add_pivots(summary, &factor, mine, team);
#pragma unroll 1
    for (int32_t j = mine; j < front.own; j += team) {
        const double *scale = factors.scale + factors.tree.original[front.first + j];
        summary->scale_exponents +=
            exponent_of(*scale) + (factors.halves > 1 ? exponent_of(scale[factors.tree.n]) : 0);
    }
}

/* The last fronts are the top of the tree, and get a block each, in its warps' last turn. */
__global__ void __launch_bounds__(SUMMARY_THREADS)
    sum_summaries(gpu_factors factors, gpu_wave all, factor_summary *parts) {
    __shared__ factor_summary of_thread[SUMMARY_THREADS];
    follow_previous_kernel();
    const int32_t top = max(all.count - GPU_SUMMARY_PARTS, 0), own = top + (int32_t)blockIdx.x;
    factor_summary summary = empty_summary();
    const int32_t end = own < all.count ? top + SUMMARY_WARPS : top;
#pragma unroll 1
    for (int64_t k = thread_number() / WARP; k < end; k += SUMMARY_WARPS) {
        const int team = k < top ? WARP : SUMMARY_THREADS;
        add_front(&summary, factors, all.front[k < top ? k : own], threadIdx.x & (team - 1), team);
    }
    of_thread[threadIdx.x] = summary;
#pragma unroll 1
    for (unsigned half = SUMMARY_THREADS / 2; half > 0; half /= 2) {
        __syncthreads();
        if (threadIdx.x < half)
            add_summary(&of_thread[threadIdx.x], &of_thread[threadIdx.x + half]);
    }
    if (threadIdx.x == 0) parts[blockIdx.x] = of_thread[0];
}

} // namespace

void summarize(gpu *g, const gpu_factors *factors, const gpu_wave *all, factor_summary *parts) {
    launch(g, sum_summaries, {GPU_SUMMARY_PARTS, SUMMARY_THREADS}, *factors, *all, parts);
}
