/* The GPU's memory for a factorization: for all of it with the matrix, or for a plan that streams.
 */
#include "lib/factor/factor.h"

/* For the pivots that are delayed. */
#define MEMORY_MARGIN 1.03
/* Of what the card has free, some is left to CUDA itself. */
#define SHARE_OF_FREE 0.95
/* The most of the room that the tree may take, and the entries of A, which are read only once. */
#define TREE_SHARE 0.25
#define ENTRY_SHARE 0.125

static int64_t bytes_for_waves(const factorization *work) {
    const wave_plan *plan = &work->result->gpu.plan;
    return (int64_t)(MEMORY_MARGIN * (double)(plan->peak_bytes + work->handed_bytes));
}

/* bytes_to_solve is for one column with its refinement, or for the probe with its reductions. */
static int64_t bytes_to_solve(const factorization *work, int64_t candidates) {
    enum { VECTORS = 8, SLACK = 1 << 12 };
    const int64_t rows =
        VECTORS * (int64_t)work->tree->n + candidates + 2 * work->result->gpu.plan.max_updates;
    const int64_t reductions = (int64_t)MAX_STEPS * MAX_FUSED_PARTS;
    return rows * work->run->kernels->scalar_bytes + reductions * (int64_t)sizeof(reduction) +
           SLACK;
}

/* Where the fronts are tiny, a solve needs more beside the factors than the waves did. */
static int64_t bytes_to_keep(const factorization *work) {
    const int64_t stored = (int64_t)(MEMORY_MARGIN * (double)work->result->gpu.plan.stored_bytes);
    return max64(bytes_for_waves(work), stored + bytes_to_solve(work, work->tree->n));
}

/* All that the solver may have there, what it has included. */
static double room_on_gpu(gpu_link *link) {
    const double free_bytes = (double)link->ops->free_bytes(link->device);
    return fmin(link->run->limits.gpu, SHARE_OF_FREE * free_bytes + (double)link->memory.bytes);
}

static mf_status make_room_to_keep(factorization *work, bool for_factors) {
    gpu_storage *stored = &work->result->gpu;
    gpu_link *link = stored->link;
    const int64_t values = work->matrix->given_entries * work->run->kernels->scalar_bytes;
    const int64_t bytes = max64(values, bytes_to_keep(work));
    if (link->space.capacity < bytes && (double)bytes > room_on_gpu(link))
        return gpu_is_full(link, "hold the factors");
    if (!copy_pattern_to_gpu(work->matrix, link)) return gpu_is_full(link, "hold the matrix");
    const mf_status status = upload_maps(work->tree, stored);
    if (status != MF_OK || !for_factors) return status;
    pool_reset(&link->space);
    return pool_reserve(&link->space, bytes) ? MF_OK : gpu_is_full(link, "hold the factors");
}

/* The waves are planned anew for the pool that there is room for. */
static mf_status make_room_to_stream(factorization *work) {
    gpu_storage *stored = &work->result->gpu;
    gpu_link *link = stored->link;
    if (link->maps.data) return MF_OK;
    const double room = room_on_gpu(link);
    const double tree = (double)streamed_tree_bytes(work->tree);
    const double entries =
        (double)work->tree->entry_start[work->tree->n] *
        (double)(work->run->front_kernels->halves * work->run->front_kernels->scalar_bytes +
                 sizeof(int32_t));
    const bool has_tree = tree <= TREE_SHARE * room, has_entries = entries <= ENTRY_SHARE * room;
    const double left = room - (double)link->memory.bytes - has_tree * tree - has_entries * entries;
    int64_t bytes = (int64_t)fmin(left - 16 * CACHE_LINE, (double)bytes_for_waves(work));
    /* Another process may have been quicker. */
    while (bytes > 0 && !pool_reserve(&link->space, bytes)) bytes /= 2;
    if (!plan_waves(work->run, work->tree, stored->holds, max64(link->space.capacity, 1),
                    &stored->plan))
        return out_of_memory(work->run, "planning for the GPU");
    prepare_staging(link, stored->plan.fetched_bytes);
    /* In one chunk, if that can be had; the pool grows as it must in any case. */
    pool_reserve(&link->mapped, (int64_t)(MEMORY_MARGIN * (double)stored->plan.mapped_bytes));
    return upload_streamed_maps(work->tree, stored, has_tree, has_entries);
}

mf_status make_room_on_gpu(factorization *work, bool for_factors) {
    gpu_link *link = work->result->gpu.link;
    const int64_t schur = work->tree->schur_count;
    link_enter(link, "make room");
    const mf_status status = work->result->gpu.streams ? make_room_to_stream(work)
                                                       : make_room_to_keep(work, for_factors);
    prepare_staging(link, schur * schur * work->run->kernels->scalar_bytes);
    link_leave(link);
    return status;
}

/* Delayed pivots may have taken what was planned for it. */
mf_status make_room_to_solve(const factorization *work) {
    gpu_link *link = work->result->gpu.link;
    const wave_plan *plan = &work->result->gpu.plan;
    const gpu_wave *last = &plan->waves[plan->count - 1].device;
    const int64_t bytes = bytes_to_solve(work, last->first_candidate + last->total.of[CANDIDATES]);
    if (pool_largest_gap(&link->space) >= bytes) return MF_OK;
    link_enter(link, "make room");
    const bool has_room = link_borrow(link, bytes);
    link_return(link, link->borrowed_count - has_room);
    link_leave(link);
    return has_room ? MF_OK : gpu_is_full(link, "solve");
}
