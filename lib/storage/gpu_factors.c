#include "lib/storage/gpu_factors.h"

/* first_sources returns where each front's sources begin, as gpu_tree has them; or NULL. */
static int64_t *first_sources(const assembly_tree *tree, const wave_plan *plan, arena *scratch) {
    int64_t *first = arena_allocate_zeros(scratch, tree->fronts + 2, sizeof *first);
    for (int32_t f = 0; first && f < tree->fronts; f++) {
        if (plan->is_kept[f]) first[tree->parent[f] + 1] += border_rows(tree, f);
        first[f + 1] += first[f];
    }
    return first;
}

/* complete_axes fills in what the axes share with each other and with the kernels' own records. */
static void complete_axes(const assembly_tree *tree, gpu_storage *stored) {
    gpu_axis *rows = &stored->along[ROWS], *columns = &stored->along[COLUMNS];
    stored->device.tree.original = rows->original;
    rows->scale = stored->device.scale;
    columns->scale = rows->scale + (tree->kind == LDU ? tree->n : 0);
    if (tree->kind != LDU) columns->original = rows->original, columns->position = rows->position;
}

/* place_maps places all that factoring needs but the entries of A; if there are `sources`,
 * what solving needs; and unless the factors stream, the rest. */
static bool place_maps(const assembly_tree *tree, const int64_t *sources, gpu_memory kind,
                       gpu_storage *stored) {
    enum { FOR_FACTORING = 15, FOR_SOLVING = 20 };
    const int64_t n = tree->n, fronts = tree->fronts;
    const int64_t borders = tree->border_start[fronts], entries = tree->entry_start[n];
    const int64_t rows = interior_unknowns(tree) + borders;
    const int64_t narrow = sizeof(int32_t), wide = sizeof(int64_t);
    const host_front_kernels *kernels = stored->link->run->front_kernels;
    const int64_t upper_entries = (kernels->halves - 1) * entries,
                  column_count = (kernels->halves - 1) * n;
    const int64_t coupled = count_couplings(tree), starts = tree->levels ? n + 1 : 0;
    gpu_axis *of_rows = &stored->along[ROWS], *of_columns = &stored->along[COLUMNS];
    const wave_plan *plan = &stored->plan;
    gpu_factors *device = &stored->device;
    gpu_tree *t = &device->tree;
    *t = (gpu_tree){.n = tree->n, .fronts = tree->fronts};
    stored->all = (gpu_wave){.count = plan->fronts};
    const int64_t *sources_there = NULL;
    const device_array arrays[] = {
        {(void *)&t->first, tree->first, fronts + 1, narrow},
        {(void *)&t->parent, tree->parent, fronts, narrow},
        {(void *)&t->child_start, tree->child_start, fronts + 2, narrow},
        {(void *)&t->slot, tree->slot, fronts, narrow},
        {(void *)&t->border_start, tree->border_start, fronts + 1, wide},
        {(void *)&t->entry_start, tree->entry_start, n + 1, wide},
        {(void *)&t->parent_row, tree->parent_row, borders, narrow},
        {(void *)&t->schur_rows, tree->schur_rows, tree->schur_rows ? fronts : 0, narrow},
        {(void *)&t->update_at, plan->update_at, fronts, narrow},
        {(void *)&stored->all.front, plan->front, plan->fronts, narrow},
        {(void *)&stored->all.counters, NULL, plan->count, sizeof(wave_counters)},
        {(void *)&device->fronts, NULL, fronts, sizeof(gpu_front)},
        {(void *)&device->contributions, NULL, fronts, sizeof(contribution)},
        {(void *)&device->received, NULL, fronts + 1, narrow},
        {(void *)&device->report, NULL, 1, sizeof(gpu_report)},

        {(void *)&t->border, tree->border, borders, narrow},
        {(void *)&t->child, tree->child, fronts, narrow},
        {(void *)&sources_there, sources, fronts + 1, wide},
        {(void *)&t->source_start, NULL, rows + 1, wide},
        {(void *)&t->source, NULL, sources ? sources[fronts] : 0, narrow},

        {(void *)&t->entry_row, tree->entry_row, entries, narrow},
        {(void *)&device->values, NULL, entries, kernels->scalar_bytes},
        {(void *)&device->upper_values, NULL, upper_entries, kernels->scalar_bytes},
        {(void *)&of_columns->entry_offset, tree->entry_offset, entries, narrow},
        {(void *)&of_rows->entry_offset, tree->upper_offset, upper_entries, narrow},
        {(void *)&of_rows->original, tree->original, n, narrow},
        {(void *)&of_rows->position, tree->position, n, narrow},
        {(void *)&of_columns->original, tree->column_original, column_count, narrow},
        {(void *)&of_columns->position, tree->column_position, column_count, narrow},
        {(void *)&of_rows->couplings.start, tree->couplings[ROWS].start, starts, wide},
        {(void *)&of_rows->couplings.unknown, tree->couplings[ROWS].unknown, coupled, narrow},
        {(void *)&of_rows->couplings.offset, tree->couplings[ROWS].offset, coupled, narrow},
        {(void *)&of_rows->coupling_values, NULL, coupled, kernels->scalar_bytes},
        {(void *)&of_columns->couplings.start, tree->couplings[COLUMNS].start, starts, wide},
        {(void *)&of_columns->couplings.unknown, tree->couplings[COLUMNS].unknown, coupled, narrow},
        {(void *)&of_columns->couplings.offset, tree->couplings[COLUMNS].offset, coupled, narrow},
        {(void *)&of_columns->coupling_values, NULL, coupled, kernels->scalar_bytes},
        {(void *)&device->scale, NULL, n + column_count, sizeof(double)},
        {(void *)&stored->summary_parts, NULL, GPU_SUMMARY_PARTS, sizeof(factor_summary)}};
    if (!link_place(stored->link, kind, &stored->link->maps, arrays,
                    !streams(stored) ? (int)(sizeof arrays / sizeof *arrays)
                    : sources        ? FOR_SOLVING
                                     : FOR_FACTORING))
        return false;
    if (sources) stored->link->ops->list_sources(stored->link->device, t, sources_there);
    if (!tree->schur_rows) t->schur_rows = NULL;
    if (!streams(stored)) complete_axes(tree, stored);
    for (int32_t w = 0; w < plan->count; w++) {
        plan->waves[w].device.front = stored->all.front + plan->waves[w].first_front;
        plan->waves[w].device.counters = stored->all.counters + w;
    }
    return true;
}

/* There are no more waves than fronts. */
map_sizes measure_maps(const runtime *run, const assembly_tree *tree) {
    const double n = tree->n, borders = (double)tree->border_start[tree->fronts];
    const double entries = (double)(tree->entry_start[tree->n] + count_couplings(tree));
    const double narrow = sizeof(int32_t), wide = sizeof(int64_t),
                 halves = run->front_kernels->halves;
    const double a_front =
        sizeof(gpu_front) + sizeof(contribution) + sizeof(wave_counters) + 10 * narrow;
    return (map_sizes){
        .factoring = (tree->fronts + 8) * a_front + n * wide + borders * narrow,
        .solving = tree->fronts * (wide + narrow) + n * wide + borders * (wide + 2 * narrow),
        .entries = entries * (halves * (double)run->front_kernels->scalar_bytes + narrow),
        .gathering =
            halves * (entries * narrow + 2 * n * wide) + sizeof(factor_summary[GPU_SUMMARY_PARTS])};
}

mf_status upload_streamed_maps(const assembly_tree *tree, gpu_storage *stored, bool tree_on_device,
                               bool entries_on_device) {
    gpu_link *link = stored->link;
    const int64_t count = tree->entry_start[tree->n];
    const host_front_kernels *kernels = link->run->front_kernels;
    const int arrays = 1 + kernels->halves;
    const device_array entries[] = {
        {(void *)&stored->device.tree.entry_row, tree->entry_row, count, sizeof(int32_t)},
        {(void *)&stored->device.values, NULL, count, kernels->scalar_bytes},
        {(void *)&stored->device.upper_values, NULL, count, kernels->scalar_bytes}};
    SCOPED arena scratch = {.counter = &link->run->host_memory};
    const bool keeps_any = stored->plan.first_kept < stored->plan.count;
    const int64_t *sources = keeps_any ? first_sources(tree, &stored->plan, &scratch) : NULL;
    if (scratch.failed) return out_of_memory(link->run, "planning for the GPU");
    const bool placed =
        ((tree_on_device && place_maps(tree, sources, DEVICE_MEMORY, stored)) ||
         place_maps(tree, sources, MAPPED_MEMORY, stored)) &&
        ((entries_on_device && link_place(link, DEVICE_MEMORY, &link->entries, entries, arrays)) ||
         link_place(link, MAPPED_MEMORY, &link->entries, entries, arrays));
    return placed ? MF_OK : gpu_is_full(link, "hold the tree, and the host cannot lend it any");
}

mf_status upload_maps(const assembly_tree *tree, gpu_storage *stored) {
    gpu_link *link = stored->link;
    if (link->maps.data) return MF_OK;
    SCOPED arena scratch = {.counter = &link->run->host_memory};
    const int64_t *sources = first_sources(tree, &stored->plan, &scratch);
    if (scratch.failed) return out_of_memory(link->run, "planning for the GPU");
    return place_maps(tree, sources, DEVICE_MEMORY, stored) ? MF_OK
                                                            : gpu_is_full(link, "hold the tree");
}

static extent pivots_of(const planned_wave *wave) {
    const gpu_wave *w = &wave->device;
    return (extent){w->pivots, w->total.of[PIVOT_BYTES]};
}

dense_front with_pivots_at(dense_front given, const char *there, char *here) {
    given.l = given.u = NULL;
    given.d = here + ((char *)given.d - there);
    given.order = (int32_t *)(here + ((char *)given.order - there));
    if (given.row_order) given.row_order = (int32_t *)(here + ((char *)given.row_order - there));
    return given;
}

/* A wave's pivots follow its L. */
static extent part_of(const planned_wave *wave, bool with_l) {
    const extent pivots = pivots_of(wave);
    const int64_t more = with_l ? wave->device.total.of[L_BYTES] : 0;
    return (extent){pivots.data - more, pivots.bytes + more};
}

static char *fetch(const gpu_storage *stored, bool with_l, arena *memory, dense_front *fronts) {
    const wave_plan *plan = &stored->plan;
    const int64_t all_fronts = stored->device.tree.fronts;
    int64_t bytes = 0;
    for (int32_t w = plan->first_kept; w < plan->count; w++)
        bytes += part_of(&plan->waves[w], with_l).bytes;
    SCOPED arena scratch = {.counter = memory->counter};
    gpu_front *records = arena_allocate(&scratch, all_fronts, sizeof *records);
    char *copy = arena_allocate(memory, bytes, 1), *next = copy;
    if (!records || !copy) return NULL;

    link_enter(stored->link, "fetch the factors");
    if (with_l) prepare_staging(stored->link, bytes);
    download(stored->link, records, stored->device.fronts, all_fronts * (int64_t)sizeof *records);
    const int32_t *f = kept_fronts(plan);
    for (int32_t w = plan->first_kept; w < plan->count && !link_error(stored->link); w++) {
        const extent there = part_of(&plan->waves[w], with_l);
        download(stored->link, next, there.data, there.bytes);
        for (int32_t k = 0; k < plan->waves[w].device.count; k++, f++) {
            const dense_front *given = &records[*f].factor;
            fronts[*f] = with_pivots_at(*given, there.data, next);
            if (with_l) fronts[*f].l = next + ((char *)given->l - there.data);
            if (with_l && given->u) fronts[*f].u = next + ((char *)given->u - there.data);
        }
        next += there.bytes;
    }
    link_leave(stored->link);
    return link_error(stored->link) ? NULL : copy;
}

char *fetch_pivots(const gpu_storage *stored, arena *memory, dense_front *fronts) {
    return fetch(stored, false, memory, fronts);
}

bool fetch_fronts(const gpu_storage *stored, arena *memory, dense_front *fronts) {
    return fetch(stored, true, memory, fronts);
}

void restore_pivots(const gpu_storage *stored, const char *copy) {
    link_enter(stored->link, "restore the pivots");
    for (int32_t w = stored->plan.first_kept; w < stored->plan.count; w++) {
        const extent there = pivots_of(&stored->plan.waves[w]);
        upload(stored->link, there.data, copy, there.bytes);
        copy += there.bytes;
    }
    link_leave(stored->link);
}
