/* Makes one vertex of each cluster, and one edge of all those between two. */
#include "ordering/dissection/dissection.h"

#include <stdatomic.h>
#include <string.h>

/* Edges weigh no more than this, so that the four between two pairs sum within 32 bits. */
enum { MAX_EDGE_WEIGHT = 1 << 29 };

typedef struct {
    const subgraph *g;
    clustering clusters;
    subgraph *coarse;
    int64_t start[CHUNKS + 1]; /* of each chunk's rows, with room for all edges of its members */
    atomic_bool out_of_memory;
} contraction;

static int64_t weigh_clusters(void *context, chunk part) {
    contraction *c = context;
    int64_t room = 0;
    for (int32_t k = part.first; k < part.end; k++) {
        int32_t weight = 0;
        for (int32_t v = c->clusters.first_member[k]; v != NO_MORE; v = c->clusters.next_member[v])
            weight += c->g->weight[v], room += c->g->degree[v];
        c->coarse->weight[k] = weight;
    }
    return c->start[part.number + 1] = room;
}

/* A coarse row in the making, apart from the graph until its length is known. */
typedef struct {
    uint32_t *weight_to; /* each coarse vertex; zero between rows */
    int32_t *reached, count;
} coarse_row;

static inline void add_edges(const contraction *c, int32_t v, coarse_row *row) {
    const subgraph *g = c->g;
    const int32_t *neighbour = g->neighbour + g->first[v], degree = g->degree[v];
    const int32_t *edge_weight = g->edge_weight ? g->edge_weight + g->first[v] : NULL;
    int32_t count = row->count;
    for (int32_t p = 0; p < degree; p++) {
        const int32_t k = row->reached[count] = c->clusters.coarse_of[neighbour[p]];
        const uint32_t before = row->weight_to[k];
        count += before == 0;
        row->weight_to[k] = before + (edge_weight ? edge_weight[p] : 1);
    }
    row->count = count;
}

static int64_t contract_rows(void *context, chunk part) {
    contraction *c = context;
    subgraph *coarse = c->coarse;
    uint32_t *weight_to = allocate_array(coarse->host, coarse->vertices * sizeof *weight_to);
    if (!weight_to) {
        c->out_of_memory = true;
        return 0;
    }
    memset(weight_to, 0, coarse->vertices * sizeof *weight_to);
    const int64_t start = c->start[part.number];
    int64_t end = start;
    for (int32_t k = part.first; k < part.end; k++) {
        coarse_row row = {weight_to, coarse->neighbour + end, 0};
        weight_to[k] = 1; /* so that the cluster's own edges are left out */
        for (int32_t v = c->clusters.first_member[k]; v != NO_MORE; v = c->clusters.next_member[v])
            add_edges(c, v, &row);
        weight_to[k] = 0;
        for (int32_t p = 0; p < row.count; p++) {
            coarse->edge_weight[end + p] =
                (int32_t)(weight_to[row.reached[p]] < MAX_EDGE_WEIGHT ? weight_to[row.reached[p]]
                                                                      : MAX_EDGE_WEIGHT);
            weight_to[row.reached[p]] = 0;
        }
        coarse->first[k] = end;
        coarse->degree[k] = row.count;
        end += row.count;
    }
    free_array(weight_to);
    return end - start;
}

bool contract(const subgraph *g, clustering clusters, subgraph *coarse) {
    if (!allocate_subgraph(g->host, coarse, clusters.count, g->edges, true)) return false;
    contraction c = {g, clusters, coarse};
    coarse->total_weight = g->total_weight;
    for_each_chunk(clusters.count, is_large_graph(g), weigh_clusters, &c);
    for (int k = 0; k < CHUNKS; k++) c.start[k + 1] += c.start[k];
    coarse->edges = for_each_chunk(clusters.count, is_large_graph(g), contract_rows, &c);
    if (c.out_of_memory) free_subgraph(coarse);
    return !c.out_of_memory;
}

bool contract_inherited(const subgraph *g, subgraph *coarse) {
    int32_t *lists = allocate_array(g->host, ((int64_t)g->clusters + g->vertices) * sizeof *lists);
    if (!lists) return false;
    const clustering c = {g->clusters, g->cluster_of, lists, lists + g->clusters};
    for (int32_t k = 0; k < c.count; k++) c.first_member[k] = NO_MORE;
    for (int32_t v = g->vertices - 1; v >= 0; v--)
        c.next_member[v] = c.first_member[c.coarse_of[v]], c.first_member[c.coarse_of[v]] = v;
    const bool done = contract(g, c, coarse);
    free_array(lists);
    return done;
}
