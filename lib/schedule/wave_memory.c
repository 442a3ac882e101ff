/* The memory of the waves. Factors pile up from the pool's low end, with a wave's scratch on top of
 * them, and contributions come and go at its high end. So no gap opens among the factors.
 *
 * Where the pool cannot hold them all, those of the first waves stream to the host, and
 * contributions that would be in a large front's way wait in the host's memory. */
#include "lib/schedule/waves.h"

/* The rest is for the pivots that are delayed. */
#define DRY_RUN_SHARE 0.96
enum { MAX_DRY_RUNS = 4 };

static void *take_from(wave_pools pools, int64_t bytes, bool high, bool spills) {
    void *(*const take)(pool *, int64_t) = high ? pool_allocate_high : pool_allocate;
    const bool fits =
        !spills && pool_largest_gap(pools.device) >= max64(bytes, CACHE_LINE) + CACHE_LINE;
    return take(fits || !pools.mapped ? pools.device : pools.mapped, bytes);
}

void *allocate_passing(wave_pools pools, int64_t bytes) {
    return take_from(pools, bytes, true, false);
}

void give_to(wave_pools pools, void *data, int64_t bytes) {
    pool_free(!pools.mapped || pool_holds(pools.device, data) ? pools.device : pools.mapped, data,
              bytes);
}

/* A streamed wave's pivots lie before what it passes on, since the delayed ones must last as long.
 */
static int64_t passed_at(const planned_wave *wave) {
    return wave->is_streamed ? round_up(wave_pivot_bytes(&wave->device.total), CACHE_LINE) : 0;
}

static int64_t passed_bytes(const planned_wave *wave) {
    return passed_at(wave) + wave->device.total.of[CONTRIBUTION_BYTES];
}

static int64_t stored_bytes(const planned_wave *wave) {
    const demand *total = &wave->device.total;
    return wave->is_streamed ? total->of[L_BYTES] : wave_stored_bytes(total);
}

static int64_t bytes_at_work(const planned_wave *wave) {
    return stored_bytes(wave) + wave_scratch_bytes(&wave->device.total) + passed_bytes(wave) +
           6 * (int64_t)CACHE_LINE;
}

/* Factors that stay would leave a gap below them where the others were. */
bool may_overlap_fetching(const pool *device, const planned_wave *wave) {
    return wave->is_streamed && pool_largest_gap(device) >= bytes_at_work(wave);
}

/* The scratch is read more than an L that leaves, so it chooses first where there is no room for
 * both.
 */
bool allocate_for_fronts(wave_pools pools, planned_wave *wave) {
    gpu_wave *w = &wave->device;
    const bool l_is_first =
        !wave->is_streamed || pool_largest_gap(pools.device) >= bytes_at_work(wave);
    char *passed = take_from(pools, passed_bytes(wave), true, wave->spills);
    if (l_is_first) w->stored = take_from(pools, stored_bytes(wave), false, false);
    w->scratch = take_from(pools, wave_scratch_bytes(&w->total), false, false);
    if (!l_is_first) w->stored = take_from(pools, stored_bytes(wave), false, false);
    if (!passed || !w->stored || !w->scratch) return false;
    w->pivots = wave->is_streamed ? passed : w->stored + w->total.of[L_BYTES];
    w->passed = passed + passed_at(wave);
    return true;
}

bool allocate_for_contributions(wave_pools pools, planned_wave *wave) {
    wave->device.large_contributions =
        take_from(pools, wave->contribution_bytes, true, wave->spills);
    return wave->device.large_contributions;
}

static void give_back_contributions(wave_pools pools, const planned_wave *wave) {
    if (!wave->device.passed) return;
    give_to(pools, wave->device.passed - passed_at(wave), passed_bytes(wave));
    give_to(pools, wave->device.large_contributions, wave->contribution_bytes);
}

void free_wave(wave_pools pools, const wave_plan *plan, const planned_wave *wave) {
    give_to(pools, wave->device.scratch, wave_scratch_bytes(&wave->device.total));
    for (int32_t w = wave->first_ended; w >= 0; w = plan->waves[w].next_ended)
        give_back_contributions(pools, &plan->waves[w]);
}

void free_wave_factors(wave_pools pools, const planned_wave *wave) {
    give_to(pools, wave->device.stored, stored_bytes(wave));
}

static int64_t bytes_in_use(const pool *boundless) {
    return boundless->capacity - pool_largest_gap(boundless);
}

/* find_peak takes the waves through a pool that has no end and no memory, and sees how much its two
 * ends hold at most. A pool of that size then places everything alike. */
static int64_t find_peak(wave_plan *plan) {
    pool space;
    const wave_pools pools = {&space};
    pool_init_boundless(&space);
    int64_t peak = 0;
    for (planned_wave *wave = plan->waves; wave < plan->waves + plan->count; wave++) {
        if (!allocate_for_fronts(pools, wave) || !allocate_for_contributions(pools, wave))
            return space.capacity;
        peak = max64(peak, bytes_in_use(&space));
        free_wave(pools, plan, wave);
    }
    return peak;
}

static int64_t waiting_bytes(const planned_wave *wave) {
    return wave->device.total.of[CONTRIBUTION_BYTES] + wave->contribution_bytes;
}

/* choose_first_kept takes waves from the last one back, while their factors leave each of them room
 * for its work. */
static int32_t choose_first_kept(wave_limits limits, const wave_plan *plan) {
    int64_t waiting = 0, all = 0, kept = 0, needed = limits.to_solve;
    for (const planned_wave *wave = plan->waves; wave < plan->waves + plan->count; wave++) {
        all += stored_bytes(wave);
        if (wave->last_reader == plan->count) waiting += waiting_bytes(wave);
    }
    int32_t first = plan->count;
    for (; first > 0; first--) {
        const planned_wave *wave = &plan->waves[first - 1];
        for (int32_t w = wave->first_ended; w >= 0; w = plan->waves[w].next_ended)
            waiting += waiting_bytes(&plan->waves[w]);
        needed =
            stored_bytes(wave) + max64(needed, waiting + wave_scratch_bytes(&wave->device.total));
        if ((double)needed > DRY_RUN_SHARE * DRY_RUN_SHARE * (double)limits.for_kept) break;
        kept += stored_bytes(wave);
        waiting -= waiting_bytes(wave);
    }
    return (double)kept >= LEAST_KEPT_SHARE * (double)all ? first : plan->count;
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

/* stream_dry returns true if it had to move any contribution to the host, which changes the places
 * of others. */
static bool stream_dry(wave_plan *plan, int64_t capacity) {
    pool device, mapped;
    const wave_pools pools = {&device, &mapped};
    bool changed = false;
    plan->mapped_bytes = 0;
    pool_init_boundless(&mapped);
    pool_init_imaginary(&device, mapped.chunks[0].data + mapped.capacity + CACHE_LINE, capacity);
    for (int32_t now = 0; now < plan->count; now++) {
        planned_wave *wave = &plan->waves[now], *in_the_way;
        const bool has_l_before = now > 0 && wave[-1].is_streamed;
        const bool follows = has_l_before && may_overlap_fetching(&device, wave);
        if (has_l_before && !follows) free_wave_factors(pools, wave - 1);
        while (pool_largest_gap(&device) < worth_room(wave, capacity) &&
               (in_the_way = lowest_waiting(pools, plan, now)) != NULL) {
            give_back_contributions(pools, in_the_way);
            in_the_way->device.passed = NULL;
            changed = in_the_way->spills = true;
        }
        allocate_for_fronts(pools, wave);
        if (follows) free_wave_factors(pools, wave - 1);
        allocate_for_contributions(pools, wave);
        plan->mapped_bytes = max64(plan->mapped_bytes, bytes_in_use(&mapped));
        free_wave(pools, plan, wave);
    }
    return changed;
}

/* A solve's updates last as the contributions do. */
static void place_updates(wave_plan *plan) {
    planned_wave *waves = plan->waves;
    block_plan rows;
    begin_block_plan(&rows);
    for (int32_t now = plan->first_kept; now < plan->count; now++) {
        waves[now].first_update = plan_piece(&rows, now, waves[now].update_rows);
        for (int32_t w = waves[now].first_ended; w >= plan->first_kept; w = waves[w].next_ended)
            end_piece(&rows, waves[w].first_update, waves[w].update_rows);
    }
    for (int32_t w = plan->first_kept; w < plan->count; w++)
        waves[w].first_update = final_place(&rows, waves[w].first_update);
    plan->update_rows = rows.peak;
}

void plan_wave_memory(wave_limits limits, wave_plan *plan) {
    plan->first_kept = limits.capacity ? choose_first_kept(limits, plan) : 0;
    for (int32_t w = 0; w < plan->count; w++) {
        planned_wave *wave = &plan->waves[w];
        wave->is_streamed = w < plan->first_kept;
        *(wave->is_streamed ? &plan->fetched_bytes : &plan->kept_bytes) +=
            round_up(wave_stored_bytes(&wave->device.total), CACHE_LINE);
    }
    place_updates(plan);
    if (!limits.capacity) plan->peak_bytes = find_peak(plan);
    for (int k = 0; limits.capacity && k < MAX_DRY_RUNS; k++)
        if (!stream_dry(plan, (int64_t)(DRY_RUN_SHARE * (double)limits.capacity) & -CACHE_LINE))
            break;
}
