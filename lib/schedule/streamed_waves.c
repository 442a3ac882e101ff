/* Waves for a GPU that cannot hold the factors. The fronts are cut, in their postorder, into pieces
 * whose waves each take a small share of its memory. Contributions then wait for later pieces as on
 * a stack, and those that would be in a large front's way wait in the host's memory. */
#include "lib/schedule/waves.h"

/* Of the memory, for one wave: two are alive at a time, beside the waiting contributions. */
#define WAVE_SHARE 0.25
/* The rest is for the pivots that are delayed. */
#define DRY_RUN_SHARE 0.96
enum { MAX_DRY_RUNS = 4 };

bool cut_into_pieces(const runtime *run, const assembly_tree *tree, const bool *on_gpu,
                     const int32_t *depth, int64_t capacity, arena *scratch, int32_t *piece) {
    struct {
        int32_t piece;
        int64_t bytes;
    } *waves = arena_allocate_zeros(scratch, tree->fronts + 1, sizeof *waves); /* by depth */
    if (!waves) return false;
    for (int32_t f = 0, current = tree->fronts; f < tree->fronts; f++) {
        if (!on_gpu[f]) continue;
        const demand d = planned_demand(run, tree, f);
        const int64_t bytes = wave_stored_bytes(&d) + wave_scratch_bytes(&d) +
                              d.of[CONTRIBUTION_BYTES] + planned_contribution_bytes(run, tree, f);
        const int64_t before = waves[depth[f]].piece == current ? waves[depth[f]].bytes : 0;
        const bool overflows =
            before > 0 && (double)(before + bytes) > WAVE_SHARE * (double)capacity;
        piece[f] = waves[depth[f]].piece = current -= overflows;
        waves[depth[f]].bytes = (overflows ? 0 : before) + bytes;
    }
    return true;
}

static void *take_from(wave_pools pools, int64_t bytes, bool high, bool spills) {
    void *(*const take)(pool *, int64_t) = high ? pool_allocate_high : pool_allocate;
    const bool fits =
        !spills && pool_largest_gap(pools.device) >= max64(bytes, CACHE_LINE) + CACHE_LINE;
    return take(fits ? pools.device : pools.mapped, bytes);
}

static void give_to(wave_pools pools, void *data, int64_t bytes) {
    pool_free(pool_holds(pools.device, data) ? pools.device : pools.mapped, data, bytes);
}

static int64_t small_bytes(const gpu_wave *w) {
    return round_up(wave_pivot_bytes(&w->total), CACHE_LINE) + w->total.of[CONTRIBUTION_BYTES];
}

int64_t bytes_at_work(const planned_wave *wave) {
    const gpu_wave *w = &wave->device;
    return w->total.of[L_BYTES] + wave_scratch_bytes(&w->total) + small_bytes(w) +
           6 * (int64_t)CACHE_LINE;
}

/* The scratch is read more than L, so it chooses first where there is no room for both. */
bool allocate_for_streamed_fronts(wave_pools pools, planned_wave *wave) {
    gpu_wave *w = &wave->device;
    const bool all_fits = pool_largest_gap(pools.device) >= bytes_at_work(wave);
    w->pivots = take_from(pools, small_bytes(w), true, wave->spills);
    if (all_fits) w->stored = take_from(pools, w->total.of[L_BYTES], false, false);
    w->scratch = take_from(pools, wave_scratch_bytes(&w->total), false, false);
    if (!all_fits) w->stored = take_from(pools, w->total.of[L_BYTES], false, false);
    if (!w->pivots || !w->stored || !w->scratch) return false;
    w->passed = w->pivots + round_up(wave_pivot_bytes(&w->total), CACHE_LINE);
    return true;
}

bool allocate_for_streamed_contributions(wave_pools pools, planned_wave *wave) {
    wave->device.large_contributions =
        take_from(pools, wave->contribution_bytes, true, wave->spills);
    return wave->device.large_contributions;
}

static void give_back_contributions(wave_pools pools, const planned_wave *wave) {
    give_to(pools, wave->device.pivots, small_bytes(&wave->device));
    give_to(pools, wave->device.large_contributions, wave->contribution_bytes);
}

void free_streamed_wave(wave_pools pools, const wave_plan *plan, const planned_wave *wave) {
    give_to(pools, wave->device.scratch, wave_scratch_bytes(&wave->device.total));
    for (int32_t w = wave->first_ended; w >= 0; w = plan->waves[w].next_ended)
        give_back_contributions(pools, &plan->waves[w]);
}

void free_wave_factors(wave_pools pools, const planned_wave *wave) {
    give_to(pools, wave->device.stored, wave->device.total.of[L_BYTES]);
}

/* The most of a wave's own memory that the device could have. */
static int64_t worth_room(const planned_wave *wave, int64_t capacity) {
    const int64_t all = bytes_at_work(wave), l = wave->device.total.of[L_BYTES];
    const int64_t scratch = wave_scratch_bytes(&wave->device.total);
    return all <= capacity             ? all
           : all - l <= capacity       ? all - l
           : all - scratch <= capacity ? all - scratch
                                       : 0;
}

/* Of the waves before this one whose contributions wait on the device, the one that lies lowest. */
static planned_wave *lowest_waiting(wave_pools pools, const wave_plan *plan, int32_t now) {
    planned_wave *lowest = NULL;
    for (planned_wave *wave = plan->waves; wave < plan->waves + now; wave++)
        if (wave->last_reader >= now && !wave->spills &&
            pool_holds(pools.device, wave->device.large_contributions) &&
            (!lowest || wave->device.large_contributions < lowest->device.large_contributions))
            lowest = wave;
    return lowest;
}

/* Returns true if it had to move any contribution to the host, which changes the places of others.
 */
static bool dry_run(wave_plan *plan, int64_t capacity) {
    pool device, mapped;
    const wave_pools pools = {&device, &mapped};
    bool changed = false;
    plan->mapped_bytes = 0;
    pool_init_boundless(&mapped);
    pool_init_imaginary(&device, mapped.chunks[0].data + mapped.capacity + CACHE_LINE, capacity);
    for (int32_t now = 0; now < plan->count; now++) {
        planned_wave *wave = &plan->waves[now], *in_the_way;
        const bool follows = now > 0 && pool_largest_gap(&device) >= bytes_at_work(wave);
        if (now > 0 && !follows) free_wave_factors(pools, wave - 1);
        while (pool_largest_gap(&device) < worth_room(wave, capacity) &&
               (in_the_way = lowest_waiting(pools, plan, now)) != NULL) {
            give_back_contributions(pools, in_the_way);
            in_the_way->device.pivots = in_the_way->device.large_contributions = NULL;
            changed = in_the_way->spills = true;
        }
        allocate_for_streamed_fronts(pools, wave);
        if (follows) free_wave_factors(pools, wave - 1);
        allocate_for_streamed_contributions(pools, wave);
        plan->mapped_bytes = max64(plan->mapped_bytes, mapped.capacity - pool_largest_gap(&mapped));
        free_streamed_wave(pools, plan, wave);
    }
    return changed;
}

void plan_streaming(const assembly_tree *tree, const int32_t *wave_of, int64_t capacity,
                    wave_plan *plan) {
    const int32_t *front = plan->front;
    for (int32_t w = 0; w < plan->count; w++) plan->waves[w].first_ended = -1;
    for (int32_t w = 0; w < plan->count; w++) {
        planned_wave *wave = &plan->waves[w];
        wave->last_reader = w + 1;
        for (int32_t k = 0; k < wave->device.count; k++, front++)
            if (tree->parent[*front] < tree->fronts || tree->schur_count)
                wave->last_reader = max32(wave->last_reader, wave_of[tree->parent[*front]]);
        plan->fetched_bytes += round_up(wave_stored_bytes(&wave->device.total), CACHE_LINE);
        if (wave->last_reader == plan->count) continue;
        wave->next_ended = plan->waves[wave->last_reader].first_ended;
        plan->waves[wave->last_reader].first_ended = w;
    }
    for (int k = 0; k < MAX_DRY_RUNS; k++)
        if (!dry_run(plan, (int64_t)(DRY_RUN_SHARE * (double)capacity) & -CACHE_LINE)) break;
}
