/* A separator by levels: coarsen, cut the coarse graph, and refine that cut on the finer one. */
#include "ordering/dissection/dissection.h"

#include <stdlib.h>
#include <string.h>

enum { COARSEST_VERTICES = 60, TRIALS = 3 };

/* A level that keeps this share of the vertices is the last. */
#define STALLED_COARSENING 0.9

/* Grows the left side breadth first from a random vertex, with the separator as its rim. */
static bool grow_cut(const subgraph *g, uint64_t seed, cut *c) {
    int32_t *queue = malloc(g->vertices * sizeof *queue), head = 0, tail = 0;
    if (!queue) return false;
    memset(c->side, RIGHT, g->vertices);
    *c = (cut){c->side, {0, g->total_weight, 0}};
    for (int32_t start = (int32_t)(seed % (uint64_t)g->vertices);
         c->weight[LEFT] < c->weight[RIGHT];) {
        while (head == tail && c->side[start] != RIGHT) start = (start + 1) % g->vertices;
        const int32_t v = head == tail ? start : queue[head++];
        c->weight[c->side[v]] -= g->weight[v];
        c->weight[c->side[v] = LEFT] += g->weight[v];
        for (int32_t p = 0; p < g->degree[v]; p++) {
            const int32_t u = g->neighbour[g->first[v] + p];
            if (c->side[u] != RIGHT) continue;
            c->weight[RIGHT] -= g->weight[u];
            c->weight[c->side[u] = SEPARATOR] += g->weight[u];
            queue[tail++] = u;
        }
    }
    free(queue);
    return refine_cut(g, c);
}

static bool cut_coarsest(const subgraph *g, uint64_t seed, cut *c) {
    cut trial = {malloc(g->vertices)};
    bool found = trial.side && grow_cut(g, seed, c);
    for (int k = 1; found && k < TRIALS; k++) {
        found = grow_cut(g, scramble(seed + k), &trial);
        if (!found || cost_of(trial.weight) >= cost_of(c->weight)) continue;
        memcpy(c->side, trial.side, g->vertices);
        memcpy(c->weight, trial.weight, sizeof c->weight);
    }
    free(trial.side);
    return found;
}

bool find_cut(const subgraph *g, uint64_t seed, cut *c) {
    if (g->vertices <= COARSEST_VERTICES) return cut_coarsest(g, seed, c);
    int32_t *coarse_of = allocate_array(g->host, g->vertices * sizeof *coarse_of);
    subgraph coarse = {0};
    const int64_t heaviest = 3 * g->total_weight / 2 / COARSEST_VERTICES + 1;
    bool found = coarse_of && coarsen(g, heaviest, seed, coarse_of, &coarse);
    const bool stalled = coarse.vertices > STALLED_COARSENING * g->vertices;
    found = found && (stalled ? cut_coarsest : find_cut)(&coarse, scramble(seed), c);
    free_subgraph(&coarse);
    /* In place, since no vertex has a lower number than its coarse one. */
    for (int32_t v = g->vertices - 1; found && v >= 0; v--) c->side[v] = c->side[coarse_of[v]];
    free_array(coarse_of);
    return found && refine_cut(g, c);
}
