/* Makes one vertex of each cluster, and one edge of all those between two. */
#include "ordering/dissection/dissection.h"

#include <stdatomic.h>
#include <string.h>

enum { NO_MORE = -1 };

typedef struct {
    const subgraph *g;
    const int32_t *coarse_of;
    subgraph *coarse;
    int32_t *first_member, *next_member;
    atomic_bool out_of_memory;
} contraction;

/* Each row's start leaves room for all the edges of its members. */
static void list_members(const contraction *c) {
    const subgraph *g = c->g;
    subgraph *coarse = c->coarse;
    coarse->total_weight = g->total_weight;
    memset(coarse->first, 0, (coarse->vertices + 1) * sizeof *coarse->first);
    memset(coarse->weight, 0, coarse->vertices * sizeof *coarse->weight);
    for (int32_t k = 0; k < coarse->vertices; k++) c->first_member[k] = NO_MORE;
    for (int32_t v = g->vertices - 1; v >= 0; v--) {
        const int32_t k = c->coarse_of[v];
        c->next_member[v] = c->first_member[k], c->first_member[k] = v;
        coarse->weight[k] += g->weight[v];
        coarse->first[k + 1] += g->degree[v];
    }
    for (int32_t k = 0; k < coarse->vertices; k++) coarse->first[k + 1] += coarse->first[k];
}

/* A coarse row in the making, apart from the graph until its length is known. */
typedef struct {
    int32_t *weight_to; /* each coarse vertex; zero between rows */
    int32_t *reached, count;
} coarse_row;

static inline void add_edges(const contraction *c, int32_t v, coarse_row *row) {
    const subgraph *g = c->g;
    const int32_t *neighbour = g->neighbour + g->first[v], degree = g->degree[v];
    const int32_t *edge_weight = g->edge_weight ? g->edge_weight + g->first[v] : NULL;
    int32_t count = row->count;
    for (int32_t p = 0; p < degree; p++) {
        const int32_t k = row->reached[count] = c->coarse_of[neighbour[p]];
        const uint32_t sum =
            (uint32_t)row->weight_to[k] + (uint32_t)(edge_weight ? edge_weight[p] : 1);
        count += row->weight_to[k] == 0;
        row->weight_to[k] = sum < INT32_MAX ? (int32_t)sum : INT32_MAX;
    }
    row->count = count;
}

static int64_t contract_rows(void *context, chunk part) {
    contraction *c = context;
    subgraph *coarse = c->coarse;
    int32_t *weight_to = allocate_array(coarse->host, coarse->vertices * sizeof *weight_to);
    if (!weight_to) {
        c->out_of_memory = true;
        return 0;
    }
    memset(weight_to, 0, coarse->vertices * sizeof *weight_to);
    const int64_t start = coarse->first[part.first];
    int64_t end = start;
    for (int32_t k = part.first; k < part.end; k++) {
        coarse_row row = {weight_to, coarse->neighbour + end, 0};
        weight_to[k] = 1; /* so that the cluster's own edges are left out */
        for (int32_t v = c->first_member[k]; v != NO_MORE; v = c->next_member[v])
            add_edges(c, v, &row);
        weight_to[k] = 0;
        for (int32_t p = 0; p < row.count; p++) {
            coarse->edge_weight[end + p] = weight_to[row.reached[p]];
            weight_to[row.reached[p]] = 0;
        }
        if (k > part.first) coarse->first[k] = end;
        coarse->degree[k] = row.count;
        end += row.count;
    }
    free_array(weight_to);
    return end - start;
}

bool contract(const subgraph *g, const int32_t *coarse_of, int32_t count, subgraph *coarse) {
    int32_t *lists = allocate_array(g->host, ((int64_t)count + g->vertices) * sizeof *lists);
    bool done = lists && allocate_subgraph(g->host, coarse, count, g->edges, true);
    if (done) {
        contraction c = {g, coarse_of, coarse, lists, lists + count, false};
        list_members(&c);
        coarse->edges = for_each_chunk(count, is_large_graph(g), contract_rows, &c);
        done = !c.out_of_memory;
    }
    if (!done) free_subgraph(coarse);
    free_array(lists);
    return done;
}
