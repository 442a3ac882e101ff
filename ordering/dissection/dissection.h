/* Nested dissection on all cores, by multilevel vertex separators.
 *
 * Subgraphs are OpenMP tasks. Inside a large one, so are the chunks of its coarsening and of
 * its sides' extraction. What is cut into tasks depends on sizes alone, and every random number on
 * the subgraph's place in the dissection, so the ordering is the same on any number of threads. A
 * function that returns a bool returns false when memory runs out. */
#ifndef ORDERING_DISSECTION_DISSECTION_H
#define ORDERING_DISSECTION_DISSECTION_H
#include "ordering/ordering.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>

/* Only the whole graph may have loops. There may be gaps between the rows, so that chunks of them
 * can be written at once.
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
    int cluster_levels; /* of coarsening, that they stand for */
    bool is_regular;    /* whether nearly all vertices have one degree; of the whole graph alone */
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
/* extract_region takes the listed vertices of the whole graph. `number` is −1 for their other
 * neighbours, and scratch for themselves. */
bool extract_region(const subgraph *whole, const int32_t *vertices, int32_t count, int32_t *number,
                    subgraph *part);

/* is_scattered says whether the numbers of a large graph owe nothing to its edges. renumber makes a
 * copy in which neighbours have near numbers. */
bool is_scattered(const subgraph *g);
bool renumber(const subgraph *g, subgraph *copy);

/* The vertices first, ..., end − 1. */
typedef struct {
    int32_t first, end;
    int number; /* among the CHUNKS */
} chunk;

enum { CHUNKS = 32 };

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

enum { NO_MORE = -1 };

/* A clustering gives each vertex a coarse one, and lists the members of each of those. */
typedef struct {
    int32_t count;
    const int32_t *coarse_of;
    int32_t *first_member, *next_member;
} clustering;

/* contract makes one vertex of each cluster, and contract_inherited of each that g came with. */
bool contract(const subgraph *g, clustering clusters, subgraph *coarse);
bool contract_inherited(const subgraph *g, subgraph *coarse);

enum { LEFT, RIGHT, SEPARATOR };

/* The effort of a refinement says how long it goes on without a gain. It takes several sweeps
 * through a lattice to turn a cut along the axes into a diagonal one, which is a quarter smaller.
 */
typedef enum { USUAL, HASTY, PATIENT } effort;

/* No edge joins LEFT and RIGHT. */
typedef struct {
    uint8_t *side;
    int64_t weight[3];
    effort effort;
} cut;

/* Lower for a lighter separator, and for more even sides. */
double cost_of(const int64_t weight[3]);
/* Moves the separator to where it costs less. */
bool refine_cut(const subgraph *g, cut *c);
/* `side` must have room for g's vertices. In a large whole, it leaves g with clusters. */
bool find_cut(subgraph *g, const subgraph *whole, uint64_t seed, cut *c);

/* A lattice is cut by the distances from up to so many sources: one in each corner of a box. */
enum { SOURCES = 8 };

/* A point is a vertex with its distances. */
typedef struct {
    uint16_t level[SOURCES];
    int32_t vertex, weight;
} point;

/* A level_cut is the points at one distance from one source. */
typedef struct {
    int source;
    int32_t level, weight;
    double cost; /* INFINITY if no level parts the points, and NaN if memory has run out */
} level_cut;

/* looks_like_lattice says whether a sample of the vertices has low degrees and no triangles. */
bool looks_like_lattice(const subgraph *g);
/* locate_vertices makes a point of each vertex. */
bool locate_vertices(const subgraph *g, point *points);
level_cut find_level_cut(const point *points, int32_t count);
/* sort_by_side puts the left points first and the separator last, and gives the sides' sizes. */
void sort_by_side(point *points, int32_t count, level_cut c, int32_t sizes[2]);

enum { LEAF_VERTICES = 192 };

/* order_leaf sorts at most that many vertices of the whole graph for little fill. */
void order_leaf(const subgraph *whole, int32_t *vertices, int32_t count);

/* A subgraph of fewer vertices is no task of its own. */
enum { MIN_TASK = 1000 };

/* A dissection is what all its tasks share. It is stopped when memory runs out, or by its host. */
typedef struct {
    const subgraph *whole; /* that the names refer to */
    effort effort;
    atomic_bool stopped;
    int32_t *number; /* in a lattice, −1 for the vertices of its separators */
} dissection;

/* count_ordered tells the host that this weight of vertices has its place. */
void count_ordered(dissection *d, int64_t weight);
/* dissect writes g's names to `order`, in tasks that may outlast it. It frees g, unless that is the
 * whole. */
void dissect(dissection *d, subgraph g, uint64_t seed, int32_t *order);
/* dissect_sides goes on from a cut of g, and frees that too. */
void dissect_sides(dissection *d, subgraph g, cut c, uint64_t seed, int32_t *order);
/* dissect_lattice cuts the whole graph by levels if trials speak for that, and else as any other.
 */
void dissect_lattice(dissection *d, int32_t *order);

#endif
