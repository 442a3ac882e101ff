#include "ordering/dissection/dissection.h"

enum { LARGE_EDGES = 200000 };

bool allocate_subgraph(const ordering_host *host, subgraph *g, int32_t vertices, int64_t room,
                       bool coarse) {
    const int64_t n = vertices;
    *g = (subgraph){.vertices = vertices, .host = host};
    g->first = allocate_array(host, (n + 1) * sizeof(int64_t) +
                                        ((coarse ? 2 : 4) * n + (coarse ? 2 : 1) * (room + 1)) *
                                            sizeof(int32_t));
    if (!g->first) return false;
    g->degree = (int32_t *)(g->first + n + 1);
    g->weight = g->degree + n;
    g->name = coarse ? NULL : g->weight + n;
    g->cluster_of = coarse ? NULL : g->weight + 2 * n;
    g->neighbour = g->weight + (coarse ? 1 : 3) * n;
    g->edge_weight = coarse ? g->neighbour + room + 1 : NULL;
    return true;
}

void free_subgraph(subgraph *g) {
    free_array(g->first);
    g->first = NULL;
}

bool is_large_graph(const subgraph *g) { return g->edges >= LARGE_EDGES; }

int64_t for_each_chunk(int32_t vertices, bool shared, int64_t (*work)(void *context, chunk c),
                       void *context) {
    if (!shared) return work(context, (chunk){0, vertices});
    int64_t results[CHUNKS], sum = 0;
    /* clang 14 crashes unless the function is listed. */
#pragma omp taskloop grainsize(1) shared(results) firstprivate(work)
    for (int64_t k = 0; k < CHUNKS; k++)
        results[k] = work(context, (chunk){(int32_t)(vertices * k / CHUNKS),
                                           (int32_t)(vertices * (k + 1) / CHUNKS), (int)k});
    for (int k = 0; k < CHUNKS; k++) sum += results[k];
    return sum;
}

typedef struct {
    const subgraph *g;
    subgraph *part;
    int32_t *number; /* of each of g's vertices in the part, or -1 */
} extraction;

/* The part's names are still g's numbers, and each row's start leaves room for all of g's edges. */
static int64_t copy_rows(void *context, chunk c) {
    const extraction *e = context;
    const subgraph *g = e->g;
    subgraph *part = e->part;
    const int64_t start = part->first[c.first];
    int64_t end = start;
    for (int32_t k = c.first; k < c.end; k++) {
        const int32_t v = part->name[k], *neighbour = g->neighbour + g->first[v],
                      degree = g->degree[v];
        int32_t *row = part->neighbour + end, count = 0;
        for (int32_t p = 0; p < degree; p++) {
            const int32_t u = row[count] = e->number[neighbour[p]];
            count += (u >= 0) & (u != k);
        }
        if (k > c.first) part->first[k] = end;
        part->degree[k] = count;
        part->name[k] = name_of(g, v);
        end += count;
    }
    return end - start;
}

/* `number` is scratch for each of g's clusters. */
static void inherit_clusters(const subgraph *g, subgraph *part, int32_t *number) {
    for (int32_t k = 0; k < g->clusters; k++) number[k] = -1;
    int32_t count = 0;
    for (int32_t k = 0; k < part->vertices; k++) {
        int32_t *own = &number[g->cluster_of[part->name[k]]];
        const bool fresh = *own < 0;
        part->cluster_of[k] = *own = fresh ? count : *own;
        count += fresh;
    }
    part->clusters = count, part->cluster_levels = g->cluster_levels;
}

bool extract_subgraph(const subgraph *g, const uint8_t *side, uint8_t wanted, subgraph *part) {
    int32_t count = 0;
    int64_t room = 0;
    for (int32_t v = 0; v < g->vertices; v++) {
        count += side[v] == wanted;
        room += side[v] == wanted ? g->degree[v] : 0;
    }
    extraction e = {
        g, part,
        allocate_array(g->host, ((int64_t)g->vertices + g->clusters + 1) * sizeof(int32_t))};
    const bool allocated = allocate_subgraph(g->host, part, count, room, false) && e.number;
    if (allocated) {
        part->first[0] = 0;
        for (int32_t v = 0, k = 0; v < g->vertices; v++) {
            e.number[v] = side[v] == wanted ? k : -1;
            if (side[v] != wanted) continue;
            part->name[k] = v;
            part->total_weight += part->weight[k] = g->weight[v];
            part->first[k + 1] = part->first[k] + g->degree[v];
            k++;
        }
        if (g->clusters) inherit_clusters(g, part, e.number + g->vertices);
        part->edges = for_each_chunk(count, is_large_graph(g), copy_rows, &e);
    } else {
        free_subgraph(part);
    }
    free_array(e.number);
    return allocated;
}

bool extract_region(const subgraph *whole, const int32_t *vertices, int32_t count, int32_t *number,
                    subgraph *part) {
    int64_t room = 0;
    for (int32_t k = 0; k < count; k++) room += whole->degree[vertices[k]];
    if (!allocate_subgraph(whole->host, part, count, room, false)) return false;
    part->first[0] = 0;
    for (int32_t k = 0; k < count; k++) {
        const int32_t v = part->name[k] = vertices[k];
        number[v] = k;
        part->total_weight += part->weight[k] = whole->weight[v];
    }
    part->edges = copy_rows(&(extraction){whole, part, number}, (chunk){0, count});
    return true;
}
