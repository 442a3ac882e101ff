/* A separator by levels: coarsen, cut the coarse graph, and refine that cut on the finer one.
 * The first levels are most of the work, so the parts of a large graph skip them, by the clusters
 * that they made of that. */
#include "ordering/dissection/dissection.h"

#include <stdlib.h>
#include <string.h>

enum {
    COARSEST_VERTICES = 60,
    TRIALS = 2,
    /* Each inherited level saves time, and spoils the cuts of irregular graphs a little. That
     * matters less in small parts. */
    IRREGULAR_LEVELS = 1,
    REGULAR_LEVELS = 3,
    SMALL_PARTS_LEVELS = 4,
    MIN_CLUSTERS = 12,
    /* So many rivals descend from a graph that is this many times smaller, and no larger than this.
     */
    RIVALS = 6,
    FORKING_RATIO = 24,
    MAX_FORKING = 4000,
    /* They compete for the largest parts, whose separators cause most of the flops. */
    RIVALLED_PARTS = 12,
    MIN_SHARED_RIVAL = 200 /* vertices */
};

/* A level that keeps this share of the vertices is the last. */
#define STALLED_COARSENING 0.9

/* Grows the left side breadth first from a random vertex, with the separator as its rim. */
static bool grow_cut(const subgraph *g, uint64_t seed, cut *c) {
    int32_t *queue = malloc(g->vertices * sizeof *queue), head = 0, tail = 0;
    if (!queue) return false;
    memset(c->side, RIGHT, g->vertices);
    *c = (cut){c->side, {0, g->total_weight, 0}, c->effort};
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

static void copy_cut(const subgraph *g, const cut *from, cut *to) {
    memcpy(to->side, from->side, g->vertices);
    memcpy(to->weight, from->weight, sizeof to->weight);
}

static bool cut_coarsest(const subgraph *g, uint64_t seed, cut *c) {
    cut trial = {malloc(g->vertices)};
    bool found = trial.side && grow_cut(g, seed, c);
    for (int k = 1; found && k < TRIALS; k++) {
        found = grow_cut(g, scramble(seed + k), &trial);
        if (found && cost_of(trial.weight) < cost_of(c->weight)) copy_cut(g, &trial, c);
    }
    free(trial.side);
    return found;
}

/* Takes the cut of a coarse graph to g. In place, since no vertex has a lower number than its
 * coarse one. */
static bool project_cut(const subgraph *g, const int32_t *coarse_of, cut *c) {
    for (int32_t v = g->vertices - 1; v >= 0; v--) c->side[v] = c->side[coarse_of[v]];
    return refine_cut(g, c);
}

/* A descent says what else happens on the way down the levels of coarsening. */
typedef struct {
    subgraph *heir; /* whose clusters are what the next `bequeathed` levels join */
    int bequeathed;
    int32_t forks_at; /* from so few vertices on, several descents compete; 0 for none */
} descent;

static bool cut_by_levels(const subgraph *g, uint64_t seed, cut *c, descent rest);

/* Where a cut lies is settled on the coarse graphs, by luck, and those are little work. */
static bool cut_by_rivals(const subgraph *g, uint64_t seed, cut *c) {
    uint8_t *sides = malloc((size_t)RIVALS * g->vertices);
    if (!sides) return false;
    cut rival[RIVALS];
    bool found[RIVALS], all_found = true;
#pragma omp taskloop grainsize(1) shared(rival, found) if (g->vertices >= MIN_SHARED_RIVAL)
    for (int k = 0; k < RIVALS; k++) {
        rival[k] = (cut){sides + (size_t)k * g->vertices, .effort = c->effort};
        found[k] = cut_by_levels(g, scramble(seed + k), &rival[k], (descent){0});
    }
    for (int k = 0; k < RIVALS; k++) {
        all_found &= found[k];
        if (all_found && (k == 0 || cost_of(rival[k].weight) < cost_of(c->weight)))
            copy_cut(g, &rival[k], c);
    }
    free(sides);
    return all_found;
}

static void bequeath(const subgraph *g, const int32_t *coarse_of, int32_t count, subgraph *heir) {
    for (int32_t v = 0; v < heir->vertices; v++)
        heir->cluster_of[v] = coarse_of[g == heir ? v : heir->cluster_of[v]];
    heir->clusters = count, heir->cluster_levels++;
}

static bool cut_by_levels(const subgraph *g, uint64_t seed, cut *c, descent rest) {
    if (g->vertices <= COARSEST_VERTICES) return cut_coarsest(g, seed, c);
    if (g->vertices <= rest.forks_at) return cut_by_rivals(g, seed, c);
    int32_t *coarse_of = allocate_array(g->host, g->vertices * sizeof *coarse_of);
    subgraph coarse = {0};
    const int64_t heaviest = 3 * g->total_weight / 2 / COARSEST_VERTICES + 1;
    bool found = coarse_of && coarsen(g, heaviest, seed, coarse_of, &coarse);
    if (found && rest.bequeathed-- > 0) bequeath(g, coarse_of, coarse.vertices, rest.heir);
    if (found && coarse.vertices > STALLED_COARSENING * g->vertices)
        found = cut_coarsest(&coarse, scramble(seed), c);
    else if (found)
        found = cut_by_levels(&coarse, scramble(seed), c, rest);
    free_subgraph(&coarse);
    found = found && project_cut(g, coarse_of, c);
    free_array(coarse_of);
    return found;
}

/* cut_clusters starts from the inherited clusters, and may leave g with coarser ones. */
static bool cut_clusters(subgraph *g, uint64_t seed, cut *c, descent plan) {
    subgraph coarse = {0};
    int32_t *joined = allocate_array(g->host, g->clusters * sizeof *joined);
    bool found = joined && contract_inherited(g, &coarse);
    coarse.cluster_of = joined, plan.heir = &coarse;
    found = found && cut_by_levels(&coarse, seed, c, plan);
    free_subgraph(&coarse);
    found = found && project_cut(g, g->cluster_of, c);
    if (found && coarse.clusters > 0) {
        bequeath(&coarse, joined, coarse.clusters, g);
        g->cluster_levels += coarse.cluster_levels - 1;
    }
    free_array(joined);
    return found;
}

bool find_cut(subgraph *g, const subgraph *whole, uint64_t seed, cut *c) {
    if (g->clusters < MIN_CLUSTERS) g->clusters = g->cluster_levels = 0;
    descent plan = {.heir = g};
    int levels = SMALL_PARTS_LEVELS;
    if ((int64_t)g->vertices * RIVALLED_PARTS >= whole->vertices) {
        levels = whole->is_regular ? REGULAR_LEVELS : IRREGULAR_LEVELS;
        plan.forks_at = g->vertices / FORKING_RATIO;
        if (plan.forks_at > MAX_FORKING) plan.forks_at = MAX_FORKING;
    }
    if (is_large_graph(whole)) plan.bequeathed = levels - g->cluster_levels;
    return g->clusters ? cut_clusters(g, seed, c, plan) : cut_by_levels(g, seed, c, plan);
}
