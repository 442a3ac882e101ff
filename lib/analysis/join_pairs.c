/* Makes one vertex of two that hold the halves of a 2×2 pivot, so that one front owns both. */
#include "lib/analysis/symbolic.h"

/* mate[v] becomes the vertex that v joins, or v. A supervariable joins one other at most. */
static void choose_mates(const merged_graph *merged, int32_t n, const int32_t *partner,
                         int32_t *mate) {
    for (int32_t v = 0; v < merged->graph.vertices; v++) mate[v] = v;
    for (int32_t i = 0; i < n; i++) {
        if (partner[i] < 0) continue;
        const int32_t u = merged->vertex_of[i], v = merged->vertex_of[partner[i]];
        if (mate[u] == u && mate[v] == v) mate[u] = v, mate[v] = u;
    }
}

typedef struct {
    const graph *g;
    int32_t *mate;
    int32_t *joint;      /* of each vertex */
    int32_t *first_half; /* of each joint vertex */
} joining;

static int64_t write_joint_row(const void *context, int32_t w, int32_t *neighbour) {
    const joining *j = context;
    const int32_t v = j->first_half[w];
    int64_t count = 0;
    for (int32_t half = v;; half = j->mate[v]) {
        for (int64_t p = j->g->start[half]; p < j->g->start[half + 1]; p++)
            neighbour[count++] = j->joint[j->g->neighbour[p]];
        if (half == j->mate[v]) return count;
    }
}

bool join_pairs(const runtime *run, int32_t n, const int32_t *partner, arena *scratch,
                merged_graph *merged) {
    const graph g = merged->graph;
    const int threads = threads_for(run, (double)count_edges(&g));
    const joining j = {
        .g = &g,
        .mate = allocate_zeros_in_parallel(scratch, g.vertices, sizeof(int32_t), threads),
        .joint = allocate_zeros_in_parallel(scratch, g.vertices, sizeof(int32_t), threads),
        .first_half = allocate_zeros_in_parallel(scratch, g.vertices, sizeof(int32_t), threads)};
    int32_t *weight = allocate_zeros_in_parallel(scratch, g.vertices, sizeof *weight, threads);
    int64_t *room = allocate_zeros_in_parallel(scratch, g.vertices + 1, sizeof *room, threads);
    if (scratch->failed) return false;

    choose_mates(merged, n, partner, j.mate);
    int32_t count = 0;
    for (int32_t v = 0; v < g.vertices; v++) {
        const int32_t u = j.mate[v];
        if (u < v) continue;
        j.first_half[j.joint[v] = j.joint[u] = count] = v;
        weight[count] = g.weight[v] + (u != v ? g.weight[u] : 0);
        room[count + 1] = room[count] + row_length(&g, v) + (u != v ? row_length(&g, u) : 0);
        count++;
    }
#pragma omp parallel for num_threads(threads)
    for (int32_t i = 0; i < n; i++) merged->vertex_of[i] = j.joint[merged->vertex_of[i]];
    merged->graph = (graph){.vertices = count, .weight = weight};
    return build_rows((graph_recipe){write_joint_row, &j, room}, threads, scratch, &merged->graph);
}
