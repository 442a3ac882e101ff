/* The GPU's memory for a factorization: for all of it with the matrix, or for a plan that streams.
 */
#include "lib/factor/factor.h"

/* For the pivots that are delayed. */
#define MEMORY_MARGIN 1.03
/* A plan that may stream leaves more of its pool unused. With this much more, it can keep all. */
#define STREAMING_MARGIN 1.15
/* Of what the card has free, this share is left to CUDA itself, up to so many bytes. */
#define CUDA_SHARE 0.05
#define CUDA_BYTES 1.5e9
/* The most of the room that the tree may take, and the entries of A, which are read only once. */
#define TREE_SHARE 0.25
#define ENTRY_SHARE 0.125
/* Of the pool, for one wave whose factors stream: two are alive at a time, beside the contributions
 * that wait. */
#define WAVE_SHARE 0.25
/* Smaller waves leave more room for factors, and keep the card less busy. They are cut by this
 * step, so many times at most. */
enum { WAVE_STEP = 4, WAVE_STEPS = 3 };

/* Of all the room, a front at work should take the first share, and may take the second: each link
 * of a chain passes the whole contribution on, perhaps over the bus, which deep links pay for. */
#define USUAL_FRONT_SHARE (1.0 / 128)
#define LARGEST_FRONT_SHARE 0.55

static int64_t bytes_for_waves(const factorization *work) {
    const wave_plan *plan = &work->result->gpu.plan;
    return (int64_t)(MEMORY_MARGIN * (double)(plan->peak_bytes + work->handed_bytes));
}

/* bytes_to_solve is for one column with its refinement, or for the probe with its reductions. */
static int64_t bytes_to_solve(const factorization *work, int64_t candidates) {
    enum { VECTORS = 8, SLACK = 1 << 12 };
    const int64_t rows =
        VECTORS * (int64_t)work->tree->n + 3 * candidates + work->result->gpu.plan.update_rows;
    const int64_t reductions = (int64_t)MAX_STEPS * MAX_FUSED_PARTS;
    return rows * work->run->kernels->scalar_bytes + reductions * (int64_t)sizeof(reduction) +
           SLACK;
}

/* Where the fronts are tiny, a solve needs more beside the factors than the waves did. */
static int64_t bytes_to_keep(const factorization *work) {
    const int64_t stored = (int64_t)(MEMORY_MARGIN * (double)work->result->gpu.plan.kept_bytes);
    return max64(bytes_for_waves(work), stored + bytes_to_solve(work, work->tree->n));
}

/* All that the solver may have there, what it has included. */
static double room_on_gpu(gpu_link *link) {
    const double free_bytes = (double)link->ops->free_bytes(link->device);
    return fmin(link->run->limits.gpu, free_bytes - fmin(CUDA_SHARE * free_bytes, CUDA_BYTES) +
                                           (double)link->memory.bytes);
}

front_limit limit_fronts(const factorization *work) {
    gpu_link *link = work->result->gpu.link;
    const host_front_kernels *kernels = work->run->front_kernels;
    link_enter(link, "make room");
    const double entries =
        room_on_gpu(link) / (double)((2 * kernels->halves + 1) * kernels->scalar_bytes);
    link_leave(link);
    return (front_limit){USUAL_FRONT_SHARE * entries, LARGEST_FRONT_SHARE * entries};
}

static mf_status plan_anew(factorization *work, wave_limits limits) {
    factors *result = work->result;
    limits.wave_bytes = max64(limits.wave_bytes, 1);
    if (!plan_waves(work->run, work->tree, result->gpu.holds, limits, &result->gpu.plan))
        return out_of_memory(work->run, "planning for the GPU");
    for (int32_t f = 0; f < work->tree->fronts; f++)
        if (result->gpu.holds[f]) result->off_host[f] = result->gpu.plan.is_kept[f];
    return MF_OK;
}

/* cut_waves plans the largest waves that fit beside the matrix, if the GPU has that, and the maps.
 */
static mf_status cut_waves(factorization *work) {
    gpu_link *link = work->result->gpu.link;
    const map_sizes maps = measure_maps(work->run, work->tree);
    const double room = room_on_gpu(link) - (double)link->memory.bytes - maps.factoring -
                        maps.solving - maps.entries - maps.gathering;
    int64_t wave_bytes = (int64_t)(room - (double)work->result->gpu.plan.kept_bytes);
    for (int step = 0; step < WAVE_STEPS && wave_bytes > 0; step++, wave_bytes /= WAVE_STEP) {
        const mf_status status = plan_anew(work, (wave_limits){wave_bytes});
        if (status != MF_OK || (double)bytes_to_keep(work) <= room) return status;
    }
    return gpu_is_full(link, "hold the factors");
}

static int64_t bytes_for_pool(const factorization *work) {
    return max64(work->matrix->given_entries * work->run->kernels->scalar_bytes,
                 bytes_to_keep(work));
}

static mf_status make_room_to_keep(factorization *work, bool for_factors) {
    gpu_storage *stored = &work->result->gpu;
    gpu_link *link = stored->link;
    const bool is_to_be_cut = stored->way == CUT_WAVES && !link->maps.data;
    const int64_t least = is_to_be_cut ? stored->plan.kept_bytes : bytes_for_pool(work);
    if (link->space.capacity < least && (double)least > room_on_gpu(link))
        return gpu_is_full(link, "hold the factors");
    if (!has_host_fronts(work->result, work->tree) && !copy_pattern_to_gpu(work->matrix, link))
        return gpu_is_full(link, "hold the matrix");
    mf_status status = is_to_be_cut ? cut_waves(work) : MF_OK;
    if (status == MF_OK) status = upload_maps(work->tree, stored);
    if (status != MF_OK || !for_factors) return status;
    pool_reset(&link->space);
    return pool_reserve(&link->space, bytes_for_pool(work)) ? MF_OK
                                                            : gpu_is_full(link, "hold the factors");
}

/* plan_streaming cuts the waves finer as long as that keeps a twentieth more of the factors. */
static mf_status plan_streaming(factorization *work, bool may_keep) {
    const wave_plan *plan = &work->result->gpu.plan;
    const int64_t capacity = max64(work->result->gpu.link->space.capacity, 1);
    wave_limits best = {(int64_t)(WAVE_SHARE * (double)capacity), capacity,
                        may_keep ? capacity - work->handed_bytes : 0,
                        bytes_to_solve(work, work->tree->n)};
    mf_status status = plan_anew(work, best);
    for (int step = 1; step < WAVE_STEPS && may_keep && status == MF_OK; step++) {
        const int64_t wanted = plan->kept_bytes + (plan->kept_bytes + plan->fetched_bytes) / 20;
        wave_limits finer = best;
        finer.wave_bytes /= WAVE_STEP;
        status = plan_anew(work, finer);
        if (status == MF_OK && plan->kept_bytes < wanted) return plan_anew(work, best);
        best = finer;
    }
    return status;
}

/* The waves are planned anew for the pool that there is room for. */
static mf_status make_room_to_stream(factorization *work) {
    gpu_storage *stored = &work->result->gpu;
    gpu_link *link = stored->link;
    if (link->maps.data) return MF_OK;
    const map_sizes maps = measure_maps(work->run, work->tree);
    const double room = room_on_gpu(link);
    const bool may_keep = stored->way == PARTLY_STREAMED &&
                          maps.factoring + maps.solving <= TREE_SHARE * room &&
                          room >= LEAST_KEPT_SHARE * (double)stored->plan.kept_bytes;
    const double tree = maps.factoring + may_keep * maps.solving;
    const bool has_tree = tree <= TREE_SHARE * room,
               has_entries = maps.entries <= ENTRY_SHARE * room;
    const double left =
        room - (double)link->memory.bytes - has_tree * tree - has_entries * maps.entries;
    const double wanted = (may_keep ? STREAMING_MARGIN : 1) * (double)bytes_to_keep(work);
    int64_t bytes = (int64_t)fmin(left - 20 * CACHE_LINE, wanted);
    /* Another process may have been quicker. */
    while (bytes > 0 && !pool_reserve(&link->space, bytes)) bytes /= 2;
    const mf_status status = plan_streaming(work, may_keep);
    if (status != MF_OK) return status;
    prepare_staging(link, stored->plan.fetched_bytes);
    /* In one chunk, if that can be had; the pool grows as it must in any case. */
    pool_reserve(&link->mapped, (int64_t)(MEMORY_MARGIN * (double)stored->plan.mapped_bytes));
    return upload_streamed_maps(work->tree, stored, has_tree, has_entries);
}

mf_status make_room_on_gpu(factorization *work, bool for_factors) {
    gpu_link *link = work->result->gpu.link;
    const int64_t schur = work->tree->schur_count;
    link_enter(link, "make room");
    const mf_status status = streams(&work->result->gpu) ? make_room_to_stream(work)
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
