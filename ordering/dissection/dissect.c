/* The recursion: cut a subgraph, order its separator last, and go on with both sides. */
#include "ordering/dissection/dissection.h"

#include <stdatomic.h>
#include <stdlib.h>

enum { MIN_TASK = 1000 /* vertices */ };

typedef struct {
    const subgraph *whole; /* that the names refer to */
    atomic_bool stopped;
} dissection;

/* Writes the names on this side, and returns their end. */
static int32_t *list_side(const subgraph *g, const uint8_t *side, uint8_t wanted, int32_t *order) {
    for (int32_t v = 0; v < g->vertices; v++)
        if (side[v] == wanted) *order++ = name_of(g, v);
    return order;
}

static bool split(const dissection *d, subgraph *g, uint64_t seed, subgraph parts[2],
                  int32_t *order) {
    cut c = {malloc(g->vertices)};
    bool done[2] = {false, false};
    if (c.side && find_cut(g, is_large_graph(d->whole), seed, &c)) {
#pragma omp taskloop grainsize(1) shared(done) if (is_large_graph(g))
        for (int k = LEFT; k <= RIGHT; k++)
            done[k] = extract_subgraph(g, c.side, (uint8_t)k, &parts[k]);
        list_side(g, c.side, SEPARATOR, order + parts[LEFT].vertices + parts[RIGHT].vertices);
    }
    free(c.side);
    return done[LEFT] && done[RIGHT];
}

/* Frees g, unless it is the whole. */
static void dissect(dissection *d, subgraph g, uint64_t seed, int32_t *order) {
    subgraph parts[2] = {{0}, {0}};
    if (g.vertices <= LEAF_VERTICES)
        order_leaf(d->whole, &g, order);
    else if (d->stopped || !split(d, &g, seed, parts, order))
        d->stopped = true;
    const int64_t ordered = g.total_weight - parts[LEFT].total_weight - parts[RIGHT].total_weight;
    if (!g.host->count(g.host->context, ordered)) d->stopped = true;
    if (g.first != d->whole->first) free_subgraph(&g);
    for (int k = LEFT; k <= RIGHT; order += parts[k++].vertices) {
        subgraph part = parts[k];
        if (d->stopped || part.vertices == 0) {
            free_subgraph(&part);
            continue;
        }
        /* No `if` clause: LLVM's runtime, which conda puts in the place of gcc's, would run the
         * task without copying `part` into it. */
        if (part.vertices < MIN_TASK) {
            dissect(d, part, scramble(seed + k), order);
            continue;
        }
#pragma omp task
        dissect(d, part, scramble(seed + k), order);
    }
}

static bool order_whole(const subgraph *g, const uint8_t *side, int32_t *order) {
    subgraph whole;
    if (!extract_subgraph(g, side, LEFT, &whole)) return false;
    whole.name = NULL;
    dissection d = {&whole, false};
#pragma omp taskgroup
    dissect(&d, whole, 1, order);
    free_subgraph(&whole);
    return !d.stopped;
}

/* The graph, its sides, and the coarser graphs of one of them. */
int64_t dissection_bytes(const graph *g) {
    return 120 * (int64_t)g->vertices + 32 * g->start[g->vertices];
}

ordering_status order_by_dissection(const graph *g, int threads, const ordering_host *host,
                                    int32_t *order) {
    const int64_t n = g->vertices;
    const subgraph all = {.vertices = g->vertices,
                          .edges = g->start[n],
                          .first = (int64_t *)g->start,
                          .degree = malloc((n + 1) * sizeof(int32_t)),
                          .weight = (int32_t *)g->weight,
                          .neighbour = (int32_t *)g->neighbour,
                          .host = host};
    uint8_t *kind = calloc(n + 1, 1);
    bool done = all.degree && kind;
    if (done) {
        for (int32_t v = 0; v < n; v++) all.degree[v] = (int32_t)(g->start[v + 1] - g->start[v]);
#pragma omp parallel num_threads(threads)
#pragma omp single
        done = order_whole(&all, kind, order);
    }
    free(all.degree);
    free(kind);
    return done ? ORDERING_OK : ORDERING_NO_MEMORY;
}
