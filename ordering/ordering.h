/* Fill-reducing orderings: a graph in, a permutation out. */
#ifndef ORDERING_ORDERING_H
#define ORDERING_ORDERING_H
#include <stdint.h>

/* Undirected, with sorted neighbours. A vertex may be among its own neighbours, to no effect. */
typedef struct {
    int32_t vertices;
    const int64_t *start;
    const int32_t *neighbour;
    const int32_t *weight; /* the unknowns that a vertex stands for */
} graph;

typedef enum { ORDERING_OK, ORDERING_NO_MEMORY, ORDERING_TOO_LARGE } ordering_status;

/* Twins are adjacent vertices with the same other neighbours, such as the unknowns of one node of a
 * mesh. leader[v] becomes the lowest twin of v, or v. `hash` is scratch for each vertex. */
void find_twins(const graph *g, int32_t *leader, uint64_t *hash, int threads);

/* Nested dissection by METIS: order[k] is the vertex to eliminate k-th. */
ordering_status order_by_metis(const graph *g, int32_t *order);

#endif
