/* Ordering a graph: reduction rules first, then a library or our own dissection for what is left.
 * A function that returns a bool returns false when memory runs out. */
#ifndef LIB_ANALYSIS_ORDER_H
#define LIB_ANALYSIS_ORDER_H
#include "lib/analysis/graphs.h"
#include "lib/analysis/tree.h"

/* A reduced_graph is an ordering in the making. It starts with the whole graph as its core, without
 * names, and with an empty arena. */
typedef struct {
    arena memory;
    graph core;          /* the vertices that have no place yet */
    const int32_t *name; /* of each of them in the whole graph; or NULL, for its own number */
    int32_t *order;      /* the places that are left for them */
} reduced_graph;

static inline int32_t name_in(const reduced_graph *reduced, int32_t v) {
    return reduced->name ? reduced->name[v] : v;
}

/* reduce_graph gives the first places to simplicial vertices and to those with two neighbours. For
 * a `low_tree` it accepts a little fill, where the fill-free order would be a long chain. */
bool reduce_graph(const runtime *run, bool low_tree, reduced_graph *reduced);

/* put_dense_rows_last gives the last places to vertices that would spoil every separator, such as
 * the master node of a rigid link. */
bool put_dense_rows_last(const runtime *run, reduced_graph *reduced);

/* interleave moves the first so many vertices of an order as late as they can go with the same
 * fill. */
bool interleave(runtime *run, const graph *g, int32_t reduced, int32_t *order);

/* is_network says whether g has many hubs, which no mesh has. */
bool is_network(const graph *g);
/* is_free_of_fill says whether eliminating the vertices as they come adds no edge. */
bool is_free_of_fill(const graph *g);

/* guess_flops estimates the flops of a mesh from a few small parts of it, to within ten times. It
 * returns 0 if memory runs out. */
double guess_flops(const graph *g, memory_counter *counter);

/* An ordering_method is how a graph is to be ordered. */
typedef struct {
    ordering_choice choice; /* ORDER_AUTO, or a library, or ORDER_PARALLEL */
    bool low_tree;
    bool is_users_choice;
} ordering_method;

/* needs_low_tree says whether the tree must give a GPU, or many threads, work at once. */
bool needs_low_tree(const graph *g, int32_t gpu_copies);

/* order_graph fills `order` with the vertices of g. It replaces ORDER_AUTO by what it has taken,
 * and records its stages in `times`. */
bool order_graph(runtime *run, const graph *g, ordering_method *method, timeline *times,
                 int32_t *order);

/* dissection_may_pay says whether a graph with these flops under minimum degree is worth a try. */
bool dissection_may_pay(const graph *g, double flops);

#endif
