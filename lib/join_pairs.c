/* Makes one vertex of two that hold the halves of a 2×2 pivot, so that one front owns both. */
#include "lib/symbolic.h"

/* mate[v] becomes the vertex that v joins, or v. A vertex of twins joins one other at most. */
static void choose_mates(const merged_graph *merged, int32_t n, const int32_t *partner,
                         int32_t *mate) {
    for (int32_t v = 0; v < merged->graph.vertices; v++) mate[v] = v;
    for (int32_t i = 0; i < n; i++) {
        if (partner[i] < 0) continue;
        const int32_t u = merged->vertex_of[i], v = merged->vertex_of[partner[i]];
        if (mate[u] == u && mate[v] == v) mate[u] = v, mate[v] = u;
    }
}

/* Appends those of v's neighbours that joint vertex `owner` does not have yet. */
static int64_t append_neighbours(const graph *g, int32_t v, const int32_t *joint, int32_t owner,
                                 int32_t *last_owner, int32_t *neighbour, int64_t end) {
    for (int64_t p = g->start[v]; p < g->start[v + 1]; p++) {
        const int32_t w = joint[g->neighbour[p]];
        if (last_owner[w] != owner) neighbour[end++] = w;
        last_owner[w] = owner;
    }
    return end;
}

bool join_pairs(int32_t n, const int32_t *partner, region *scratch, merged_graph *merged) {
    const graph g = merged->graph;
    int32_t *mate = region_take(scratch, g.vertices, sizeof *mate);
    int32_t *joint = region_take(scratch, g.vertices, sizeof *joint);
    int32_t *last_owner = region_take(scratch, g.vertices, sizeof *last_owner);
    int32_t *weight = region_take_zeros(scratch, g.vertices, sizeof *weight);
    int64_t *start = region_take_zeros(scratch, g.vertices + 1, sizeof *start);
    int32_t *neighbour = region_take(scratch, g.start[g.vertices], sizeof *neighbour);
    if (scratch->failed) return false;

    choose_mates(merged, n, partner, mate);
    int32_t count = 0;
    for (int32_t v = 0; v < g.vertices; v++) {
        joint[v] = mate[v] < v ? joint[mate[v]] : count++;
        weight[joint[v]] += g.weight[v];
        last_owner[v] = NONE;
    }
    for (int32_t v = 0; v < g.vertices; v++) {
        if (mate[v] < v) continue;
        const int32_t w = joint[v];
        const int64_t end = append_neighbours(&g, v, joint, w, last_owner, neighbour, start[w]);
        start[w + 1] = append_neighbours(&g, mate[v], joint, w, last_owner, neighbour, end);
    }
    for (int32_t i = 0; i < n; i++) merged->vertex_of[i] = joint[merged->vertex_of[i]];
    merged->graph = (graph){count, start, neighbour, weight};
    return true;
}
