#include "lib/analysis/graphs.h"

#include <string.h>

/* tidy_row sorts the neighbours of v, drops the repeats and v, and returns how many are left. */
static int64_t tidy_row(int32_t v, int32_t *neighbour, int64_t count) {
    sort_numbers(neighbour, count);
    int64_t kept = 0;
    for (int64_t k = 0; k < count; k++)
        if (neighbour[k] != v && (kept == 0 || neighbour[k] != neighbour[kept - 1]))
            neighbour[kept++] = neighbour[k];
    return kept;
}

typedef struct {
    graph_recipe recipe;
    int32_t *loose; /* the rows, each in its room */
    int64_t *start;
    int32_t *neighbour;
} building;

static void write_rows(const void *context, span vertices) {
    const building *b = context;
    for (int32_t v = vertices.first; v < vertices.end; v++) {
        int32_t *row = b->loose + b->recipe.room[v];
        b->start[v + 1] = tidy_row(v, row, b->recipe.write_row(b->recipe.context, v, row));
    }
}

static void pack_rows(const void *context, span vertices) {
    const building *b = context;
    for (int32_t v = vertices.first; v < vertices.end; v++)
        memcpy(b->neighbour + b->start[v], b->loose + b->recipe.room[v],
               (b->start[v + 1] - b->start[v]) * sizeof *b->neighbour);
}

bool build_rows(graph_recipe recipe, int threads, arena *memory, graph *g) {
    SCOPED arena scratch = {.counter = memory->counter};
    const int32_t n = g->vertices;
    building b = {recipe, arena_allocate(&scratch, recipe.room[n], sizeof(int32_t)),
                  arena_allocate(memory, n + 1, sizeof(int64_t))};
    if (!b.loose || !b.start) return false;
    for_each_range(n, threads, write_rows, &b);
    b.start[0] = 0;
    for (int32_t v = 0; v < n; v++) b.start[v + 1] += b.start[v];
    g->start = b.start;
    g->neighbour = b.neighbour = arena_allocate(memory, b.start[n], sizeof(int32_t));
    if (b.neighbour) for_each_range(n, threads, pack_rows, &b);
    return b.neighbour;
}
