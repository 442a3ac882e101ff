#include "lib/storage/factors.h"

#include <stdio.h>

enum { LISTED_RUNS = 8 };

void init_factors(factors *stored, gpu_link *link) {
    const arena empty = {.counter = &link->run->host_memory};
    *stored = (factors){.null.memory = empty,
                        .memory = empty,
                        .gpu = {link, .plan.memory = empty, .pivot_memory = empty}};
    disk_init(&stored->disk, link->run);
    pool_init(&stored->storage, capped_source(&stored->disk));
}

void drop_factors(factors *stored) {
    arena_free(&stored->null.memory);
    stored->null = (null_space){.memory = stored->null.memory};
    arena_free(&stored->gpu.pivot_memory);
    stored->version = 0;
    stored->condition = 0;
}

void free_factors(factors *stored) {
    drop_factors(stored);
    arena_free(&stored->gpu.plan.memory);
    arena_free(&stored->memory);
    pool_clear(&stored->storage);
    disk_clear(&stored->disk);
    link_free_factors(stored->gpu.link);
    stored->scale[ROWS] = stored->couplings[ROWS] = NULL;
    stored->gpu.plan.fronts = 0;
    stored->gpu.way = WHOLE_WAVES;
}

const double *scale_on_host(factors *stored, axis along) {
    need_whole_pattern(stored->gpu.link->run);
    if (!stored->lacks_scale) return stored->scale[along];
    const gpu_factors *there = &stored->gpu.device;
    link_enter(stored->gpu.link, "fetch the scale");
    download(stored->gpu.link, stored->scale[ROWS], there->scale,
             (int64_t)there->halves * there->tree.n * (int64_t)sizeof(double));
    link_leave(stored->gpu.link);
    stored->lacks_scale = false;
    return stored->scale[along];
}

void name_candidates(const assembly_tree *tree, const factors *result, int32_t f) {
    const dense_front *front = &result->fronts[f];
    const int32_t own = own_pivots(tree, f);
    int32_t *received = front->order + front->candidates, count = 0;
    for (int32_t c = tree->child_start[f]; own + count < front->candidates; c++) {
        const dense_front *child = &result->fronts[tree->child[c]];
        for (int32_t k = child->pivots; k < child->candidates; k++)
            received[count++] = child->order[k];
    }
    for (int32_t half = 0; half < halves_of(front); half++) {
        int32_t *order = half ? front->row_order : front->order;
        for (int32_t k = 0; k < front->candidates; k++)
            order[k] = order[k] < own ? tree->first[f] + order[k] : received[order[k] - own];
    }
}

void follow_rows(const dense_front *front, int32_t *row, int32_t *work) {
    for (int32_t k = 0; k < front->candidates; k++) work[k] = row[front->row_order[k]];
    for (int32_t k = 0; k < front->candidates; k++) row[front->order[k]] = work[k];
}

void describe_involved(const factors *stored, int32_t n, int base, char *text, size_t bytes) {
    const bool *involved = stored->null.involved;
    size_t used = 0;
    text[0] = '\0';
    for (int32_t i = 0, runs = 0; i < n && runs <= LISTED_RUNS && used < bytes; i++) {
        if (!involved[i]) continue;
        const int32_t first = i;
        while (i + 1 < n && involved[i + 1]) i++;
        const char *comma = runs ? ", " : "";
        if (runs++ == LISTED_RUNS)
            used += snprintf(text + used, bytes - used, ", ...");
        else if (first == i)
            used += snprintf(text + used, bytes - used, "%s%d", comma, i + base);
        else
            used += snprintf(text + used, bytes - used, "%s%d-%d", comma, first + base, i + base);
    }
}
