/* Nested dissection on all cores, by multilevel vertex separators.
 *
 * Subgraphs are OpenMP tasks. Inside a large one, so are the chunks of its coarsening and of
 * its sides' extraction. What is cut into tasks depends on sizes alone, and every random number on
 * the subgraph's place in the dissection, so the ordering is the same on any number of threads. A
 * function that returns a bool returns false when memory runs out. */
#ifndef ORDERING_DISSECTION_DISSECTION_H
#define ORDERING_DISSECTION_DISSECTION_H
#include "ordering/ordering.h"

#include <stdbool.h>
#include <stddef.h>

/* Without loops. There may be gaps between the rows, so that chunks of them can be written at once.
 */
typedef struct {
    int32_t vertices;
    int64_t edges; /* counted at both ends */
    int64_t total_weight;
    int64_t *first; /* of each row; all the arrays lie in this one's allocation */
    int32_t *degree, *weight, *neighbour;
    int32_t *edge_weight; /* of a coarse graph; else NULL, for ones */
    int32_t *name;        /* of each vertex in the whole graph; or NULL, for its own number */
    /* Vertices that an ancestor's coarsening joined, numbered as they first come; or 0 clusters. */
    int32_t clusters, *cluster_of;
    const ordering_host *host;
} subgraph;

static inline int32_t name_of(const subgraph *g, int32_t v) { return g->name ? g->name[v] : v; }

/* As malloc and free. */
void *allocate_array(const ordering_host *host, size_t bytes);
void free_array(void *array);

bool allocate_subgraph(const ordering_host *host, subgraph *g, int32_t vertices, int64_t room,
                       bool coarse);
void free_subgraph(subgraph *g);

/* The vertices whose `side` is `wanted`, and the edges between them. Loops in g are
 * dropped. */
bool extract_subgraph(const subgraph *g, const uint8_t *side, uint8_t wanted, subgraph *part);

/* The vertices first, ..., end − 1. */
typedef struct {
    int32_t first, end;
} chunk;

/* A graph that is worth sharing among threads. */
bool is_large_graph(const subgraph *g);
/* Works through these vertices, as tasks if `shared`. Returns the sum of what the chunks return. */
int64_t for_each_chunk(int32_t vertices, bool shared, int64_t (*work)(void *context, chunk c),
                       void *context);

static inline uint64_t scramble(uint64_t x) {
    x = (x ^ x >> 31) * 0x9E3779B97F4A7C15U + 1;
    x = (x ^ x >> 29) * 0xD1B54A32D192ED03U;
    return x ^ x >> 32;
}

/* Joins pairs of vertices, none heavier than `heaviest`. coarse_of[v] becomes v's coarse vertex. */
bool coarsen(const subgraph *g, int64_t heaviest, uint64_t seed, int32_t *coarse_of,
             subgraph *coarse);

/* Its second half, for any `coarse_of` that names `count` vertices. */
bool contract(const subgraph *g, const int32_t *coarse_of, int32_t count, subgraph *coarse);

enum { LEFT, RIGHT, SEPARATOR };

/* No edge joins LEFT and RIGHT. */
typedef struct {
    uint8_t *side;
    int64_t weight[3];
} cut;

/* Lower for a lighter separator, and for more even sides. */
double cost_of(const int64_t weight[3]);
/* Moves the separator to where it costs less. */
bool refine_cut(const subgraph *g, cut *c);
/* `side` must have room for g's vertices. If it `bequeaths`, it leaves g with clusters. */
bool find_cut(subgraph *g, bool bequeaths, uint64_t seed, cut *c);

enum { LEAF_VERTICES = 192 };

/* Orders a subgraph of at most that many vertices for little fill, and writes their names. */
void order_leaf(const subgraph *whole, const subgraph *leaf, int32_t *order);

#endif
