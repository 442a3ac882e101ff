/* A cheap look at a graph, by which `auto` chooses who orders it. */
#include "lib/analysis/order.h"

#include <math.h>

enum {
    /* A hub has this many times the mean degree. */
    HUB_MULTIPLE = 6,
    /* A mesh may have a hub among so many vertices, such as a supply rail or a master node. */
    VERTICES_A_HUB = 1000,
    /* A ball is the vertices nearest to one, up to this many, and up to this part of the graph. */
    BALL_VERTICES = 1000,
    BALLS_IN_GRAPH = 4
};

/* The flops of a plane mesh, over the cube of the rim that a ball of all its unknowns would have.
 */
#define FLOPS_A_CUBED_RIM 0.125

static bool is_hub(const graph *g, int32_t v) {
    return (int64_t)row_length(g, v) * g->vertices > HUB_MULTIPLE * count_edges(g);
}

bool is_network(const graph *g) {
    int32_t hubs = 0;
    for (int32_t v = 0; v < g->vertices; v++) hubs += is_hub(g, v);
    return hubs > g->vertices / VERTICES_A_HUB;
}

/* Each vertex's later neighbours must also be those of the first of them. */
bool is_free_of_fill(const graph *g) {
    for (int32_t v = 0; v < g->vertices; v++) {
        int32_t parent = -1;
        for (int64_t p = g->start[v]; p < g->start[v + 1]; p++) {
            const int32_t u = g->neighbour[p];
            if (u <= v) continue;
            if (parent < 0)
                parent = u;
            else if (!are_adjacent(g, parent, u))
                return false;
        }
    }
    return true;
}

/* flops_round grows a ball level by level, and extends its rim to the whole graph as in a plane. A
 * solid's rim is many times longer, and a bar's is shorter. `is_reached` is false between calls. */
static double flops_round(const graph *g, int32_t centre, int32_t *ball, bool *is_reached) {
    const int32_t enough = min32(BALL_VERTICES, g->vertices / BALLS_IN_GRAPH);
    int32_t inner = 0, size = 0;
    is_reached[ball[size++] = centre] = true;
    while (inner < size && size < enough)
        for (const int32_t end = size; inner < end; inner++) {
            const int32_t v = ball[inner];
            for (int64_t p = g->start[v]; p < g->start[v + 1] && !is_hub(g, v); p++)
                if (!is_reached[g->neighbour[p]]) is_reached[ball[size++] = g->neighbour[p]] = true;
        }
    double rim = 0;
    for (int32_t k = inner; k < size; k++) rim += g->weight[ball[k]];
    for (int32_t k = 0; k < size; k++) is_reached[ball[k]] = false;
    return FLOPS_A_CUBED_RIM * pow(rim * sqrt((double)g->vertices / size), 3);
}

/* The centres lie at odd fractions of the numbering, which in a grid are not on its faces. The
 * median of three passes over one that lies badly. */
double guess_flops(const graph *g, memory_counter *counter) {
    SCOPED arena scratch = {.counter = counter};
    int32_t *ball = arena_allocate(&scratch, g->vertices, sizeof *ball);
    bool *is_reached = arena_allocate_zeros(&scratch, g->vertices, sizeof *is_reached);
    if (scratch.failed) return 0;
    const double a = flops_round(g, (int32_t)(0.3183 * g->vertices), ball, is_reached),
                 b = flops_round(g, (int32_t)(0.5772 * g->vertices), ball, is_reached),
                 c = flops_round(g, (int32_t)(0.7071 * g->vertices), ball, is_reached);
    return fmax(fmin(a, b), fmin(fmax(a, b), c));
}
