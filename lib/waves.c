#include "lib/waves.h"

#include "lib/factors.h"

#include <stdlib.h>

static int64_t panel_bytes(const runtime *run, int32_t rows, int32_t candidates) {
    return round_up(leading_dimension(rows) * candidates * run->kernels->scalar_bytes, CACHE_LINE);
}

int64_t front_scratch_bytes(const runtime *run, int32_t rows, int32_t candidates,
                            int32_t children) {
    const int64_t indices = candidates + (int64_t)least(children, GPU_MAPPED_CHILDREN) * rows;
    return 2 * panel_bytes(run, rows, candidates) +
           round_up(indices * (int64_t)sizeof(int32_t), CACHE_LINE);
}

void place_scratch(const runtime *run, gpu_front *front, char *scratch) {
    const int64_t panel = panel_bytes(run, front->factor.rows, front->factor.candidates);
    front->assembled = scratch;
    front->scaled = scratch + panel;
    front->swaps = (int32_t *)(scratch + 2 * panel);
    front->child_row = front->swaps + front->factor.candidates;
}

typedef struct {
    int32_t depth, pivots, front;
} placed_front;

static int by_wave(const void *left, const void *right) {
    const placed_front *a = left, *b = right;
    if (a->depth != b->depth) return b->depth - a->depth;
    return a->pivots != b->pivots ? b->pivots - a->pivots : a->front - b->front;
}

typedef struct {
    int64_t stored, scratch, contributions;
    int32_t children;
} wave_size;

static wave_size measure_wave(const runtime *run, const front_tree *tree, const bool *on_gpu,
                              const int32_t *front, int32_t count) {
    wave_size size = {0};
    for (int32_t k = 0; k < count; k++) {
        const int32_t f = front[k], own = own_pivots(tree, f), border = border_rows(tree, f);
        size.stored += stored_bytes(run, own + border, own, 0);
        size.scratch += front_scratch_bytes(run, own + border, own, child_count(tree, f)) +
                        (int64_t)(sizeof(gpu_front) + sizeof(gpu_progress));
        size.contributions += contribution_bytes(run, describe_contribution(tree, f, 0, false));
        size.children += child_count(tree, f);
        for (int32_t c = tree->child_start[f]; c < tree->child_start[f + 1]; c++)
            if (!on_gpu[tree->child[c]])
                size.scratch +=
                    contribution_bytes(run, describe_contribution(tree, tree->child[c], 0, false));
    }
    return size;
}

/* A wave is set up while the one before still forms its contributions from its own children's. */
static void measure(const runtime *run, const front_tree *tree, const bool *on_gpu,
                    wave_plan *plan) {
    wave_size last = {0}, before_last = {0};
    for (int32_t w = 0; w < plan->count; w++) {
        const int32_t count = plan->start[w + 1] - plan->start[w];
        const wave_size size = measure_wave(run, tree, on_gpu, plan->front + plan->start[w], count);
        const int64_t held = size.stored + size.scratch + last.stored + last.contributions;
        plan->peak_bytes =
            most64(plan->peak_bytes,
                   held + most64(size.contributions, last.scratch + before_last.contributions));
        plan->stored_bytes += size.stored;
        plan->most_fronts = most(plan->most_fronts, count);
        plan->most_children = most(plan->most_children, size.children);
        before_last = last;
        last = size;
    }
}

static void sort_into_waves(const front_tree *tree, const bool *on_gpu, int32_t *depth,
                            placed_front *placed, wave_plan *plan) {
    int32_t count = 0;
    depth[tree->fronts] = 0;
    for (int32_t f = tree->fronts - 1; f >= 0; f--) {
        depth[f] = depth[tree->parent[f]] + 1;
        if (on_gpu[f]) placed[count++] = (placed_front){depth[f], own_pivots(tree, f), f};
    }
    qsort(placed, count, sizeof *placed, by_wave);
    for (int32_t k = 0; k < count; k++) {
        if (k == 0 || placed[k].depth != placed[k - 1].depth) plan->start[plan->count++] = k;
        plan->front[k] = placed[k].front;
    }
    plan->start[plan->count] = count;
}

bool plan_waves(const runtime *run, const front_tree *tree, const bool *on_gpu, wave_plan *plan) {
    region_clear(&plan->memory);
    *plan = (wave_plan){.memory = plan->memory};
    int32_t count = 0;
    for (int32_t f = 0; f < tree->fronts; f++) count += on_gpu[f];
    if (count == 0) return true;

    region scratch = {.book = plan->memory.book};
    int32_t *depth = region_take(&scratch, tree->fronts + 1, sizeof *depth);
    placed_front *placed = region_take(&scratch, count, sizeof *placed);
    plan->start = region_take(&plan->memory, count + 1, sizeof(int32_t));
    plan->front = region_take(&plan->memory, count, sizeof(int32_t));
    const bool allocated = !scratch.failed && !plan->memory.failed;
    if (allocated) {
        sort_into_waves(tree, on_gpu, depth, placed, plan);
        measure(run, tree, on_gpu, plan);
    }
    region_clear(&scratch);
    return allocated;
}
