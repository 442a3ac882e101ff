/* Plans the host's sweeps: their walks, and where the fronts of a twig add their borders. */
#include "lib/solve/solve.h"

static front_demand demand_to_load(const void *disk, int32_t f) {
    return (front_demand){(double)bytes_on_disk(disk, f), 0};
}

/* A solve reads each entry of L once a sweep. */
static double solve_cost(const assembly_tree *tree, int32_t f) {
    return 0.5 * count_entries(own_pivots(tree, f), border_rows(tree, f)) + 100;
}

/* Planning a walk takes a pass over all fronts, so only a level with this share of the cost gets
 * one. */
#define HEAVY_SHARE (1.0 / 64)

static bool plan_levels(solve_context *work) {
    const assembly_tree *tree = work->tree;
    bool *skipped = arena_allocate(&work->memory, tree->fronts + 1, sizeof *skipped);
    work->level_walks = arena_allocate_zeros(&work->memory, tree->levels, sizeof(schedule *));
    if (work->memory.failed) return false;
    work->planned_levels = tree->levels;
    for (int32_t level = 0; level < tree->levels; level++) {
        const span own = fronts_of_level(tree, level);
        double cost = 0;
        for (int32_t f = own.first; f < own.end; f++) cost += solve_cost(tree, f);
        if (cost < HEAVY_SHARE * work->walk.cost || planned_threads(work->run, cost) == 1) continue;
        schedule *walk = work->level_walks[level] = arena_allocate(&work->memory, 1, sizeof *walk);
        if (!walk) return false;
        *walk = (schedule){.memory.counter = work->memory.counter, .budget = work->walk.budget};
        for (int32_t f = 0; f <= tree->fronts; f++)
            skipped[f] = f < tree->fronts && (f < own.first || f >= own.end);
        if (!plan_walk(work->run, tree, solve_cost, skipped, walk)) return false;
    }
    return true;
}

/* aim_border gives each border row of front f, which is in a twig, its target. */
static void aim_border(const assembly_tree *tree, int32_t f, bool is_root, int32_t *targets) {
    const int32_t parent = tree->parent[f], own = is_root ? 0 : own_pivots(tree, parent);
    for (int64_t k = tree->border_start[f]; k < tree->border_start[f + 1]; k++) {
        const int32_t row = tree->parent_row[k];
        targets[k] = is_root     ? tree->first[f + 1] + (int32_t)(k - tree->border_start[f])
                     : row < own ? tree->first[parent] + row
                                 : targets[tree->border_start[parent] + row - own];
    }
}

/* A twig that passes nothing on needs no targets: its borders are those already. */
static bool map_twigs(solve_context *work) {
    const assembly_tree *tree = work->tree;
    const bool *in_twig = work->walk.in_twig;
    work->twig_end = arena_allocate(&work->memory, tree->fronts, sizeof(int32_t));
    work->targets = NULL;
    bool passes_on = false;
    for (int32_t f = tree->fronts - 1; f >= 0 && !work->memory.failed; f--) {
        const int32_t parent = tree->parent[f];
        const bool is_root = !in_twig[parent];
        work->twig_end[f] = !in_twig[f] ? 0 : is_root ? f + 1 : work->twig_end[parent];
        if (is_root) passes_on = in_twig[f] && (parent < tree->fronts || border_rows(tree, f) > 0);
        if (passes_on && !work->targets)
            work->targets =
                arena_allocate(&work->memory, tree->border_start[f + 1], sizeof(int32_t));
        if (passes_on && work->targets) aim_border(tree, f, is_root, work->targets);
    }
    return !work->memory.failed;
}

bool plan_sweeps(solve_context *work) {
    const factors *stored = work->factors;
    if (work->planned_threads == work->run->threads && work->planned_division == stored->division)
        return true;
    work->planned_division = stored->division;
    need_whole_pattern(work->run);
    work->walk.budget = (walk_budget){stored->disk.places ? demand_to_load : NULL, &stored->disk,
                                      0.75 * (double)work->space->spare.capacity};
    forget_plans(work);
    work->updates = arena_allocate(&work->memory, work->tree->fronts, sizeof(contribution));
    /* What a child elsewhere has for its parent comes in x. */
    for (int32_t f = 0; work->updates && stored->elsewhere && f < work->tree->fronts; f++)
        work->updates[f] = (contribution){0};
    const bool planned =
        work->updates &&
        plan_walk(work->run, work->tree, solve_cost, stored->off_host, &work->walk) &&
        map_twigs(work) && (!work->tree->levels || plan_levels(work));
    work->planned_threads = planned ? work->run->threads : 0;
    return planned;
}
