#include "lib/schedule/waves.h"

static demand planned_demand(const runtime *run, const assembly_tree *tree, int32_t f) {
    return demand_of(own_pivots(tree, f), border_rows(tree, f), child_count(tree, f),
                     run->front_kernels->halves, run->front_kernels->scalar_bytes);
}

static int64_t planned_contribution_bytes(const runtime *run, const assembly_tree *tree,
                                          int32_t f) {
    return run->front_kernels->halves *
           gpu_contribution_bytes(contribution_shape(0, border_rows(tree, f)),
                                  run->front_kernels->scalar_bytes);
}

static void measure_wave(const runtime *run, const assembly_tree *tree, const int32_t *wave_of,
                         const int32_t *front, planned_wave *wave) {
    for (const int32_t *f = front; f < front + wave->device.count; f++) {
        const int32_t own = own_pivots(tree, *f), border = border_rows(tree, *f);
        const demand more = planned_demand(run, tree, *f);
        add_demand(&wave->device.total, &more);
        if (is_large(own + border))
            wave->contribution_bytes += planned_contribution_bytes(run, tree, *f);
        wave->own_pivots += own;
        wave->flops += front_flops(tree, *f);
        wave->update_rows += border;
        if (tree->parent[*f] < tree->fronts || tree->schur_count)
            wave->last_reader = max32(wave->last_reader, wave_of[tree->parent[*f]]);
    }
}

static void measure(const runtime *run, const assembly_tree *tree, const int32_t *wave_of,
                    wave_plan *plan) {
#pragma omp parallel for num_threads(threads_for(run, 30.0 * plan->fronts)) schedule(dynamic)
    for (int32_t w = 0; w < plan->count; w++) {
        planned_wave wave = plan->waves[w];
        wave.last_reader = w + 1;
        measure_wave(run, tree, wave_of, plan->front + wave.first_front, &wave);
        plan->waves[w] = wave;
    }
}

static void list_ended(wave_plan *plan) {
    for (int32_t w = 0; w < plan->count; w++) plan->waves[w].first_ended = -1;
    for (int32_t w = 0; w < plan->count; w++) {
        planned_wave *wave = &plan->waves[w];
        if (wave->last_reader == plan->count) continue;
        wave->next_ended = plan->waves[wave->last_reader].first_ended;
        plan->waves[wave->last_reader].first_ended = w;
    }
}

const int32_t *kept_fronts(const wave_plan *plan) {
    return plan->front + (plan->first_kept < plan->count ? plan->waves[plan->first_kept].first_front
                                                         : plan->fronts);
}

static void list_kept(const runtime *run, const assembly_tree *tree, wave_plan *plan) {
    for (int32_t f = 0; f < tree->fronts; f++) plan->update_at[f] = -1;
#pragma omp parallel for num_threads(threads_for(run, 5.0 * plan->fronts)) schedule(dynamic)
    for (int32_t w = plan->first_kept; w < plan->count; w++) {
        const planned_wave *wave = &plan->waves[w];
        const int32_t *f = plan->front + wave->first_front;
        for (int64_t k = 0, row = wave->first_update; k < wave->device.count; k++, f++) {
            plan->is_kept[*f] = true;
            plan->update_at[*f] = (int32_t)row;
            row += border_rows(tree, *f);
        }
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

static bool cuts(wave_limits limits) { return limits.wave_bytes > 0 || limits.parts > 1; }

/* Pieces are numbered downwards from the number of fronts. */
static bool cut_into_pieces(const runtime *run, const assembly_tree *tree, const bool *on_gpu,
                            const int32_t *depth, wave_limits limits, arena *scratch,
                            int32_t *piece) {
    struct {
        int32_t piece;
        int64_t bytes;
    } *waves = arena_allocate_zeros(scratch, tree->fronts + 1, sizeof *waves); /* by depth */
    if (!waves) return false;
    for (int32_t f = 0, current = tree->fronts, part = 0; f < tree->fronts; f++) {
        if (!on_gpu[f]) continue;
        const demand d = planned_demand(run, tree, f);
        const int64_t bytes = wave_stored_bytes(&d) + wave_scratch_bytes(&d) +
                              d.of[CONTRIBUTION_BYTES] + planned_contribution_bytes(run, tree, f);
        const int64_t before = waves[depth[f]].piece == current ? waves[depth[f]].bytes : 0;
        const int32_t last_part = part;
        part = (int32_t)((int64_t)tree->first[f] * limits.parts / tree->n);
        const bool overflows = part > last_part || (limits.wave_bytes && before > 0 &&
                                                    before + bytes > limits.wave_bytes);
        piece[f] = waves[depth[f]].piece = current -= overflows;
        waves[depth[f]].bytes = (overflows ? 0 : before) + bytes;
    }
    return true;
}

/* By front, to sort by. Within a piece, those whose parent lies outside it go after the others of
 * their depth, so that their contributions do not keep the others' memory. */
typedef struct {
    int32_t *piece, *level, *pivots;
} front_keys;

static bool find_keys(const runtime *run, const assembly_tree *tree, const bool *on_gpu,
                      wave_limits limits, arena *scratch, front_keys *keys) {
    int32_t *depth = arena_allocate_zeros(scratch, tree->fronts + 1, sizeof *depth);
    *keys = (front_keys){arena_allocate_zeros(scratch, tree->fronts + 1, sizeof(int32_t)),
                         arena_allocate(scratch, tree->fronts, sizeof(int32_t)),
                         arena_allocate(scratch, tree->fronts, sizeof(int32_t))};
    if (scratch->failed) return false;
    for (int32_t f = tree->fronts - 1; f >= 0; f--) depth[f] = depth[tree->parent[f]] + 1;
    if (cuts(limits) && !cut_into_pieces(run, tree, on_gpu, depth, limits, scratch, keys->piece))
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
        (plan->is_cut && !sort_falling(front, plan->fronts, keys.piece, scratch)))
        return false;

    for (int32_t k = 0; k < plan->fronts; k++) {
        plan->count += k == 0 || keys.level[front[k]] != keys.level[front[k - 1]] ||
                       keys.piece[front[k]] != keys.piece[front[k - 1]];
        wave_of[front[k]] = plan->count - 1;
    }
    plan->waves = arena_allocate_zeros(&plan->memory, plan->count, sizeof(planned_wave));
    plan->update_at = arena_allocate(&plan->memory, tree->fronts, sizeof(int32_t));
    plan->is_kept = arena_allocate_zeros(&plan->memory, tree->fronts, sizeof(bool));
    if (plan->memory.failed) return false;
    for (int32_t f = 0; f <= tree->fronts; f++)
        if (on_gpu[f])
            plan->waves[wave_of[f]].device.count++;
        else
            wave_of[f] = plan->count;
    for (planned_wave *wave = plan->waves + 1; wave < plan->waves + plan->count; wave++)
        wave->first_front = wave[-1].first_front + wave[-1].device.count;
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

bool plan_waves(const runtime *run, const assembly_tree *tree, const bool *on_gpu,
                wave_limits limits, wave_plan *plan) {
    arena_free(&plan->memory);
    *plan = (wave_plan){.memory = plan->memory, .is_cut = cuts(limits)};
    for (int32_t f = 0; f < tree->fronts; f++) plan->fronts += on_gpu[f];
    if (plan->fronts == 0) return true;

    SCOPED arena scratch = {.counter = plan->memory.counter};
    int32_t *wave_of = arena_allocate(&scratch, tree->fronts + 1, sizeof *wave_of);
    front_keys keys;
    if (!wave_of || !find_keys(run, tree, on_gpu, limits, &scratch, &keys) ||
        !list_waves(tree, on_gpu, keys, &scratch, wave_of, plan) ||
        !find_first_waves(tree, wave_of, plan))
        return false;
    measure(run, tree, wave_of, plan);
    list_ended(plan);
    plan_wave_memory(limits, plan);
    list_kept(run, tree, plan);
    return true;
}
