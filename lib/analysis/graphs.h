/* What several steps of the analysis do with graphs. */
#ifndef LIB_ANALYSIS_GRAPHS_H
#define LIB_ANALYSIS_GRAPHS_H
#include "lib/base/ranges.h"
#include "lib/base/sort.h"
#include "ordering/ordering.h"

#include <string.h>

static inline int64_t count_edges(const graph *g) { return g->start[g->vertices]; }

/* row_length is the degree of v, and one more if v is among its own neighbours. */
static inline int32_t row_length(const graph *g, int32_t v) {
    return (int32_t)(g->start[v + 1] - g->start[v]);
}

static inline bool are_adjacent(const graph *g, int32_t v, int32_t u) {
    const int32_t *neighbour = g->neighbour + g->start[v];
    const int32_t place = count_below(neighbour, row_length(g, v), u);
    return place < row_length(g, v) && neighbour[place] == u;
}

/* have_same_row says whether u and v have the very same list, which then holds both or neither. */
static inline bool have_same_row(const graph *g, int32_t u, int32_t v) {
    const int32_t length = row_length(g, v), *a = g->neighbour + g->start[u],
                  *b = g->neighbour + g->start[v];
    return length > 0 && length == row_length(g, u) && *a == *b &&
           memcmp(a, b, length * sizeof *a) == 0;
}

/* A row_writer lists the neighbours of vertex v in any order, perhaps with repeats and with v
 * itself, and returns how many it has written. */
typedef int64_t row_writer(const void *context, int32_t v, int32_t *neighbour);

/* A graph_recipe says how to make the rows of a graph. Row v has room from room[v] to room[v + 1].
 */
typedef struct {
    row_writer *write_row;
    const void *context;
    const int64_t *room;
} graph_recipe;

/* build_rows gives g, which has its number of vertices, sorted rows without loops. It returns false
 * when memory runs out. */
bool build_rows(graph_recipe recipe, int threads, arena *memory, graph *g);

#endif
