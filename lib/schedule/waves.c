#include "lib/schedule/waves.h"

/* The factors pile up from the pool's low end, with a wave's scratch on top of them, and the
 * contributions come and go at its high end. So no gap opens among the factors. */

bool allocate_for_fronts(pool *space, planned_wave *wave) {
    gpu_wave *w = &wave->device;
    w->stored = pool_allocate(space, wave_stored_bytes(&w->total));
    w->scratch = pool_allocate(space, wave_scratch_bytes(&w->total));
    w->passed = pool_allocate_high(space, w->total.of[CONTRIBUTION_BYTES]);
    if (w->stored) w->pivots = w->stored + w->total.of[L_BYTES];
    return w->stored && w->scratch && w->passed;
}

bool allocate_for_contributions(pool *space, planned_wave *wave) {
    wave->device.large_contributions = pool_allocate_high(space, wave->contribution_bytes);
    return wave->device.large_contributions;
}

void free_wave(pool *space, const planned_wave *wave, const planned_wave *before) {
    pool_free(space, wave->device.scratch, wave_scratch_bytes(&wave->device.total));
    if (!before) return;
    pool_free(space, before->device.passed, before->device.total.of[CONTRIBUTION_BYTES]);
    pool_free(space, before->device.large_contributions, before->contribution_bytes);
}

/* Takes the waves through a pool that has no end and no memory, and sees how much its two ends
 * hold at most. A pool of that size then places everything alike. */
static int64_t dry_run(wave_plan *plan) {
    pool space;
    pool_init_boundless(&space);
    int64_t peak = 0;
    for (planned_wave *wave = plan->waves; wave < plan->waves + plan->count; wave++) {
        if (!allocate_for_fronts(&space, wave) || !allocate_for_contributions(&space, wave))
            return space.capacity;
        peak = max64(peak, space.capacity - pool_largest_gap(&space));
        free_wave(&space, wave, wave > plan->waves ? wave - 1 : NULL);
    }
    return peak;
}

demand planned_demand(const runtime *run, const assembly_tree *tree, int32_t f) {
    return demand_of(own_pivots(tree, f), border_rows(tree, f), child_count(tree, f),
                     run->front_kernels->halves, run->front_kernels->scalar_bytes);
}

int64_t planned_contribution_bytes(const runtime *run, const assembly_tree *tree, int32_t f) {
    return run->front_kernels->halves *
           gpu_contribution_bytes(contribution_shape(0, border_rows(tree, f)),
                                  run->front_kernels->scalar_bytes);
}

static void measure(const runtime *run, const assembly_tree *tree, wave_plan *plan) {
    const int32_t *front = plan->front;
    for (planned_wave *wave = plan->waves; wave < plan->waves + plan->count; wave++) {
        int64_t updates = 0;
        for (int32_t k = 0; k < wave->device.count; k++) {
            const int32_t f = *front++, own = own_pivots(tree, f), border = border_rows(tree, f);
            const demand more = planned_demand(run, tree, f);
            add_demand(&wave->device.total, &more);
            if (is_large(own + border))
                wave->contribution_bytes += planned_contribution_bytes(run, tree, f);
            wave->own_pivots += own;
            wave->flops += front_flops(tree, f);
            plan->update_at[f] = (int32_t)updates;
            updates += border;
        }
        plan->stored_bytes += round_up(wave_stored_bytes(&wave->device.total), CACHE_LINE);
        plan->max_updates = max64(plan->max_updates, updates);
    }
}

/* A counting sort: the highest key first, and equal ones as they were. */
static bool sort_falling(int32_t *front, int32_t count, const int32_t *key, arena *scratch) {
    int32_t highest = 0;
    for (int32_t k = 0; k < count; k++) highest = max32(highest, key[front[k]]);
    int32_t *next = arena_allocate_zeros(scratch, highest + 2, sizeof *next);
    int32_t *given = arena_allocate(scratch, count, sizeof *given);
    if (scratch->failed) return false;
    for (int32_t k = 0; k < count; k++) next[highest - key[given[k] = front[k]] + 1]++;
    for (int32_t rank = 0; rank < highest; rank++) next[rank + 1] += next[rank];
    for (int32_t k = 0; k < count; k++) front[next[highest - key[given[k]]]++] = given[k];
    return true;
}

/* By front, to sort by. Within a piece, those whose parent lies outside it go after the others of
 * their depth, so that their contributions do not keep the others' memory. */
typedef struct {
    int32_t *piece, *level, *pivots;
} front_keys;

static bool find_keys(const runtime *run, const assembly_tree *tree, const bool *on_gpu,
                      int64_t capacity, arena *scratch, front_keys *keys) {
    int32_t *depth = arena_allocate_zeros(scratch, tree->fronts + 1, sizeof *depth);
    *keys = (front_keys){arena_allocate_zeros(scratch, tree->fronts + 1, sizeof(int32_t)),
                         arena_allocate(scratch, tree->fronts, sizeof(int32_t)),
                         arena_allocate(scratch, tree->fronts, sizeof(int32_t))};
    if (scratch->failed) return false;
    for (int32_t f = tree->fronts - 1; f >= 0; f--) depth[f] = depth[tree->parent[f]] + 1;
    if (capacity && !cut_into_pieces(run, tree, on_gpu, depth, capacity, scratch, keys->piece))
        return false;
    for (int32_t f = 0; f < tree->fronts; f++) {
        keys->level[f] = 2 * (depth[f] - 1) + (keys->piece[f] == keys->piece[tree->parent[f]]);
        keys->pivots[f] = own_pivots(tree, f);
    }
    return true;
}

static bool list_waves(const assembly_tree *tree, const bool *on_gpu, front_keys keys,
                       arena *scratch, int32_t *wave_of, wave_plan *plan) {
    int32_t *front = plan->front = arena_allocate(&plan->memory, plan->fronts, sizeof(int32_t));
    if (!front) return false;
    for (int32_t f = 0, k = 0; f < tree->fronts; f++)
        if (on_gpu[f]) front[k++] = f;
    if (!sort_falling(front, plan->fronts, keys.pivots, scratch) ||
        !sort_falling(front, plan->fronts, keys.level, scratch) ||
        !sort_falling(front, plan->fronts, keys.piece, scratch))
        return false;

    for (int32_t k = 0; k < plan->fronts; k++) {
        plan->count += k == 0 || keys.level[front[k]] != keys.level[front[k - 1]] ||
                       keys.piece[front[k]] != keys.piece[front[k - 1]];
        wave_of[front[k]] = plan->count - 1;
    }
    plan->waves = arena_allocate_zeros(&plan->memory, plan->count, sizeof(planned_wave));
    plan->update_at = arena_allocate_zeros(&plan->memory, tree->fronts, sizeof(int32_t));
    if (plan->memory.failed) return false;
    for (int32_t f = 0; f <= tree->fronts; f++)
        if (on_gpu[f])
            plan->waves[wave_of[f]].device.count++;
        else
            wave_of[f] = plan->count;
    return true;
}

static bool find_first_waves(const assembly_tree *tree, const int32_t *wave_of, wave_plan *plan) {
    if (!tree->levels) return true;
    plan->first_wave = arena_allocate(&plan->memory, tree->levels, sizeof(int32_t));
    for (int32_t level = 0; plan->first_wave && level < tree->levels; level++) {
        int32_t first = plan->count;
        for (int32_t f = tree->level_start[level]; f < tree->level_start[level + 1]; f++)
            first = min32(first, wave_of[f]);
        plan->first_wave[level] = first;
    }
    return plan->first_wave;
}

bool plan_waves(const runtime *run, const assembly_tree *tree, const bool *on_gpu, int64_t capacity,
                wave_plan *plan) {
    arena_free(&plan->memory);
    *plan = (wave_plan){.memory = plan->memory};
    for (int32_t f = 0; f < tree->fronts; f++) plan->fronts += on_gpu[f];
    if (plan->fronts == 0) return true;

    arena scratch = {.counter = plan->memory.counter};
    int32_t *wave_of = arena_allocate(&scratch, tree->fronts + 1, sizeof *wave_of);
    front_keys keys;
    const bool listed = wave_of && find_keys(run, tree, on_gpu, capacity, &scratch, &keys) &&
                        list_waves(tree, on_gpu, keys, &scratch, wave_of, plan) &&
                        find_first_waves(tree, wave_of, plan);
    if (listed) measure(run, tree, plan);
    if (listed && capacity) plan_streaming(tree, wave_of, capacity, plan);
    if (listed && !capacity) plan->peak_bytes = dry_run(plan);
    arena_free(&scratch);
    return listed;
}
