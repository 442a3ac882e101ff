#include "lib/storage/gpu_factors.h"

#include <string.h>

/* Which updates of a solve each row of each front receives, as gpu_tree describes them. */
typedef struct {
    int64_t *start;
    int32_t *source;
} source_lists;

/* start[i] comes in as zero for the front's rows, whose sources begin at `first`. */
static void list_sources_of(const assembly_tree *tree, const gpu_storage *stored, int32_t f,
                            int64_t first, source_lists lists) {
    int64_t *start = lists.start + tree->first[f] + tree->border_start[f];
    const int32_t *children = tree->child + tree->child_start[f];
    for (int32_t c = 0; c < child_count(tree, f); c++) {
        const int32_t *row = tree->parent_row + tree->border_start[children[c]];
        if (!stored->plan.is_kept[children[c]]) continue;
        for (int32_t k = 0; k < border_rows(tree, children[c]); k++) start[row[k]]++;
    }
    for (int32_t i = 0; i < own_pivots(tree, f) + border_rows(tree, f); i++)
        start[i] = first += start[i];
    for (int32_t c = child_count(tree, f) - 1; c >= 0; c--) {
        const int32_t *row = tree->parent_row + tree->border_start[children[c]];
        if (!stored->plan.is_kept[children[c]]) continue;
        for (int32_t k = 0; k < border_rows(tree, children[c]); k++)
            lists.source[--start[row[k]]] = stored->plan.update_at[children[c]] + k;
    }
}

static source_lists list_sources(const assembly_tree *tree, const gpu_storage *stored,
                                 arena *scratch) {
    const int64_t borders = tree->border_start[tree->fronts],
                  rows = interior_unknowns(tree) + borders;
    int64_t *first = arena_allocate_zeros(scratch, tree->fronts + 2, sizeof *first);
    const source_lists lists = {arena_allocate(scratch, rows + 1, sizeof(int64_t)),
                                arena_allocate(scratch, borders, sizeof(int32_t))};
    if (scratch->failed) return lists;
    for (int32_t f = 0; f < tree->fronts; f++) {
        if (stored->plan.is_kept[f]) first[tree->parent[f] + 1] += border_rows(tree, f);
        first[f + 1] += first[f];
    }
    lists.start[rows] = first[tree->fronts];
#pragma omp parallel for num_threads(threads_for(stored->link->run, (double)rows))                 \
    schedule(dynamic, 256)
    for (int32_t f = 0; f < tree->fronts; f++) {
        memset(lists.start + tree->first[f] + tree->border_start[f], 0,
               (own_pivots(tree, f) + border_rows(tree, f)) * sizeof(int64_t));
        list_sources_of(tree, stored, f, first[f], lists);
    }
    return lists;
}

/* complete_axes fills in what the axes share with each other and with the kernels' own records. */
static void complete_axes(const assembly_tree *tree, gpu_storage *stored) {
    gpu_axis *rows = &stored->along[ROWS], *columns = &stored->along[COLUMNS];
    stored->device.tree.original = rows->original;
    rows->scale = stored->device.scale;
    columns->scale = rows->scale + (tree->kind == LDU ? tree->n : 0);
    if (tree->kind != LDU) columns->original = rows->original, columns->position = rows->position;
}

/* place_maps places all that factoring needs but the entries of A; if there are `lists`, what
 * solving needs; and unless the factors stream, the rest. */
static bool place_maps(const assembly_tree *tree, const source_lists *lists, gpu_memory kind,
                       gpu_storage *stored) {
    enum { FOR_FACTORING = 15, FOR_SOLVING = 18 };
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
        {(void *)&t->source_start, lists ? lists->start : NULL, rows + 1, wide},
        {(void *)&t->source, lists ? lists->source : NULL, lists ? lists->start[rows] : 0, narrow},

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
                    : lists          ? FOR_SOLVING
                                     : FOR_FACTORING))
        return false;
    if (!tree->schur_rows) t->schur_rows = NULL;
    if (!streams(stored)) complete_axes(tree, stored);
    for (int32_t w = 0, first = 0; w < plan->count; first += plan->waves[w++].device.count) {
        plan->waves[w].device.front = stored->all.front + first;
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
    return (map_sizes){.factoring = (tree->fronts + 8) * a_front + n * wide + borders * narrow,
                       .solving = n * wide + borders * (wide + 2 * narrow),
                       .entries =
                           entries * (halves * (double)run->front_kernels->scalar_bytes + narrow),
                       .gathering = halves * (entries * narrow + 2 * n * wide) +
                                    sizeof(factor_summary[GPU_SUMMARY_PARTS])};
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
    const source_lists sources =
        keeps_any ? list_sources(tree, stored, &scratch) : (source_lists){0};
    const source_lists *lists = keeps_any ? &sources : NULL;
    if (scratch.failed) return out_of_memory(link->run, "planning for the GPU");
    const bool placed =
        ((tree_on_device && place_maps(tree, lists, DEVICE_MEMORY, stored)) ||
         place_maps(tree, lists, MAPPED_MEMORY, stored)) &&
        ((entries_on_device && link_place(link, DEVICE_MEMORY, &link->entries, entries, arrays)) ||
         link_place(link, MAPPED_MEMORY, &link->entries, entries, arrays));
    return placed ? MF_OK : gpu_is_full(link, "hold the tree, and the host cannot lend it any");
}

mf_status upload_maps(const assembly_tree *tree, gpu_storage *stored) {
    gpu_link *link = stored->link;
    if (link->maps.data) return MF_OK;
    SCOPED arena scratch = {.counter = &link->run->host_memory};
    const source_lists lists = list_sources(tree, stored, &scratch);
    if (scratch.failed) return out_of_memory(link->run, "planning for the GPU");
    return place_maps(tree, &lists, DEVICE_MEMORY, stored) ? MF_OK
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
    gpu_front *records = arena_allocate(memory, all_fronts, sizeof *records);
    char *copy = arena_allocate(memory, bytes, 1), *next = copy;
    if (memory->failed) return NULL;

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
