/* Builds the graph with one vertex for each supervariable: adjacent unknowns with the same other
 * neighbours, such as those of one node of a mesh. So an unknown only has to compare itself with
 * those of its neighbours that have the same hash. */
#include "lib/analysis/symbolic.h"

typedef struct {
    graph rows; /* of A */
    uint32_t *hash;
    int32_t *leader; /* the lowest unknown of each one's supervariable */
    int32_t *vertex_of;
    int64_t *start; /* of the merged graph's rows */
    int32_t *neighbour;
} merging;

static uint32_t scrambled(int32_t i) {
    const uint32_t bits = ((uint32_t)i + 1) * 0x9E3779B1U;
    return (bits ^ bits >> 15) * 0x85EBCA77U;
}

/* Most supervariables are consecutive rows with one list. hash_rows sets leader[i] to i − 1 for
 * those, and else to i. */
static void hash_rows(const void *context, span unknowns) {
    const merging *m = context;
    const graph *g = &m->rows;
    uint32_t hash = 0;
    for (int32_t i = unknowns.first; i < unknowns.end; m->hash[i++] = hash) {
        const bool follows =
            i > unknowns.first && have_same_row(g, i - 1, i) && are_adjacent(g, i, i);
        m->leader[i] = i - follows;
        if (follows) continue;
        hash = scrambled(i);
        for (int64_t p = g->start[i]; p < g->start[i + 1]; p++)
            hash += g->neighbour[p] != i ? scrambled(g->neighbour[p]) : 0;
    }
}

static bool are_indistinguishable(const graph *g, int32_t u, int32_t v) {
    const int32_t *a = g->neighbour + g->start[u], *a_end = g->neighbour + g->start[u + 1];
    const int32_t *b = g->neighbour + g->start[v], *b_end = g->neighbour + g->start[v + 1];
    if (have_same_row(g, u, v)) return true;
    for (;; a++, b++) {
        while (a < a_end && (*a == u || *a == v)) a++;
        while (b < b_end && (*b == u || *b == v)) b++;
        if (a == a_end || b == b_end) return a == a_end && b == b_end;
        if (*a != *b) return false;
    }
}

static void find_leaders(const void *context, span unknowns) {
    const merging *m = context;
    const graph *g = &m->rows;
    for (int32_t i = unknowns.first; i < unknowns.end; i++) {
        if (m->leader[i] != i) {
            m->leader[i] = m->leader[i - 1];
            continue;
        }
        for (int64_t p = g->start[i]; p < g->start[i + 1] && g->neighbour[p] < m->leader[i]; p++) {
            const int32_t j = g->neighbour[p];
            if (m->hash[j] == m->hash[i] && are_indistinguishable(g, j, i)) m->leader[i] = j;
        }
    }
}

/* list_leaders writes each leader's neighbours that are leaders too. Until there is a place for
 * them it counts them. */
static void list_leaders(const void *context, span unknowns) {
    const merging m = *(const merging *)context;
    for (int32_t i = unknowns.first; i < unknowns.end; i++) {
        if (m.leader[i] != i) continue;
        const int32_t v = m.vertex_of[i];
        int64_t count = 0;
        for (int64_t p = m.rows.start[i]; p < m.rows.start[i + 1]; p++) {
            const int32_t j = m.rows.neighbour[p];
            if (m.neighbour && m.leader[j] == j) m.neighbour[m.start[v] + count] = m.vertex_of[j];
            count += m.leader[j] == j;
        }
        if (!m.neighbour) m.start[v + 1] = count;
    }
}

static bool contract(merging *m, int threads, arena *memory, graph *g) {
    g->start = m->start = arena_allocate(memory, g->vertices + 1, sizeof(int64_t));
    if (!m->start) return false;
    for_each_range(m->rows.vertices, threads, list_leaders, m);
    m->start[0] = 0;
    for (int32_t v = 0; v < g->vertices; v++) m->start[v + 1] += m->start[v];
    g->neighbour = m->neighbour = arena_allocate(memory, count_edges(g), sizeof(int32_t));
    if (m->neighbour) for_each_range(m->rows.vertices, threads, list_leaders, m);
    return m->neighbour;
}

bool merge_supervariables(const runtime *run, const csr_matrix *a, bool merge, const int32_t *place,
                          arena *memory, merged_graph *merged) {
    const int threads = threads_for(run, (double)a->start[a->n]);
    SCOPED arena scratch = {.counter = memory->counter};
    merging m = {.rows = {a->n, a->start, a->column},
                 .hash = arena_allocate(&scratch, a->n, sizeof(uint32_t)),
                 .leader = arena_allocate(&scratch, a->n, sizeof(int32_t)),
                 .vertex_of = allocate_zeros_in_parallel(memory, a->n, sizeof(int32_t), threads)};
    int32_t *weight = allocate_zeros_in_parallel(memory, a->n, sizeof *weight, threads), count = 0;
    if (scratch.failed || memory->failed) return false;

    if (merge) for_each_range(a->n, threads, hash_rows, &m);
    if (merge) for_each_range(a->n, threads, find_leaders, &m);
    for (int32_t i = 0; i < a->n; i++) {
        if (!merge || (place && (place[i] >= 0 || place[m.leader[i]] >= 0))) m.leader[i] = i;
        m.vertex_of[i] = m.leader[i] != i ? m.vertex_of[m.leader[i]] : count++;
        weight[m.vertex_of[i]]++;
    }
    *merged = (merged_graph){{count, a->start, a->column, weight}, m.vertex_of};
    return count == a->n || contract(&m, threads, memory, &merged->graph);
}
