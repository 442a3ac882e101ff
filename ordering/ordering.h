/* Orderings and matchings: a graph in, a permutation out. */
#ifndef ORDERING_ORDERING_H
#define ORDERING_ORDERING_H
#include <stdbool.h>
#include <stdint.h>

/* A graph is undirected, with sorted neighbours. A vertex may be among its own neighbours. */
typedef struct {
    int32_t vertices;
    const int64_t *start;
    const int32_t *neighbour;
    const int32_t *weight; /* the unknowns that a vertex stands for */
} graph;

/* A row is dense if it is this many times as long as the mean. */
enum { DENSE_MULTIPLE = 20 };

typedef enum {
    ORDERING_OK,
    ORDERING_NO_MEMORY,
    /* Only the libraries end in these. */
    ORDERING_TOO_LARGE,
    ORDERING_REPLACED, /* by another library of the program's */
    ORDERING_FAILED
} ordering_status;

/* order_by_minimum_degree finds an approximate minimum degree ordering, without regard to the
 * weights: order[k] is the vertex to eliminate k-th. */
ordering_status order_by_minimum_degree(const graph *g, int32_t *work, int32_t *order);
int64_t minimum_degree_work_size(const graph *g);

/* order_by_metis finds a nested dissection. */
ordering_status order_by_metis(const graph *g, int32_t *order);

/* An ordering_host is what the dissection asks of its caller, on any thread. */
typedef struct {
    void *(*allocate)(void *context, int64_t bytes);
    void (*release)(void *context, void *data, int64_t bytes);
    /* This weight of vertices is ordered. False stops the rest, as if the memory had run out. */
    bool (*count)(void *context, int64_t weight);
    void *context;
} ordering_host;

/* dissection_bytes says about what the dissection takes from its host at a time. */
int64_t dissection_bytes(const graph *g);

/* order_by_dissection finds our own nested dissection, on these threads. It does not depend on
 * their number, and touches no state of the process. */
ordering_status order_by_dissection(const graph *g, int threads, const ordering_host *host,
                                    int32_t *order);

/* A matching is of the rows and columns of a matrix that has a graph's pattern. The potentials of a
 * row and a column add up to the cost between them where they are matched, and to no more
 * elsewhere, as long as every row is matched. */
typedef struct {
    int32_t *column_of; /* each row, or -1 */
    int32_t *row_potential, *column_potential;
} matching;

enum { NO_EDGE = UINT16_MAX };

/* match_cheaply matches rows at the least cost, in time linear in the graph: a large one may keep
 * some rows unmatched that a longer search would match. `cost` goes with g->neighbour. The result
 * does not depend on the threads. */
void match_cheaply(const graph *g, const uint16_t *cost, int threads, int64_t *work,
                   matching result);
/* match_completely searches on until no more rows can be matched. */
void match_completely(const graph *g, const uint16_t *cost, int threads, int64_t *work,
                      matching result);
int64_t matching_work_size(int32_t vertices, int threads);

#endif
