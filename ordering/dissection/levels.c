/* Dissection of a lattice, as finite differences make it, by distances from a few far vertices.
 *
 * The vertices at one distance from a source are a separator of every subgraph. In a lattice they
 * lie on a diagonal plane, which is the lightest cut there is, and which coarsening hides. So the
 * distances serve as coordinates, and a region is cut without a look at its edges. */
#include "ordering/dissection/dissection.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    /* Larger distances are cut down to this, and their level is then a separator still. */
    FAR = UINT16_MAX - 1,
    UNREACHED = UINT16_MAX,
    SAMPLED_VERTICES = 256,
    /* With more neighbours than this, a vertex is not one of a lattice. */
    MAX_LATTICE_DEGREE = 12,
    /* A search asks for the rows of vertices that are so far ahead in its queue. */
    AHEAD = 8
};

/* A lattice may have this share of other vertices, at its boundary or its constraints. */
#define ODD_SHARE 0.1

static bool lies_on_triangle(const subgraph *g, int32_t v) {
    const int32_t *own = g->neighbour + g->first[v];
    for (int32_t p = 0; p < g->degree[v]; p++) {
        const int32_t u = own[p], *other = g->neighbour + g->first[u];
        for (int32_t q = 0; u != v && q < g->degree[u] && q < MAX_LATTICE_DEGREE; q++)
            for (int32_t k = 0; other[q] != u && other[q] != v && k < g->degree[v]; k++)
                if (other[q] == own[k]) return true;
    }
    return false;
}

bool looks_like_lattice(const subgraph *g) {
    int32_t odd = 0;
    for (uint64_t k = 0; k < SAMPLED_VERTICES; k++) {
        const int32_t v = (int32_t)(scramble(k) % (uint64_t)g->vertices);
        odd += g->degree[v] > MAX_LATTICE_DEGREE || lies_on_triangle(g, v);
    }
    return odd <= ODD_SHARE * SAMPLED_VERTICES;
}

/* measure_distances searches breadth first. `queue` ends as the vertices reached, by distance, and
 * their number is returned. */
static int32_t measure_distances(const subgraph *g, int32_t source, uint16_t *distance,
                                 int32_t *queue) {
    memset(distance, 0xFF, g->vertices * sizeof *distance);
    int32_t tail = 0;
    distance[queue[tail++] = source] = 0;
    for (int32_t head = 0; head < tail; head++) {
        if (head + 2 * AHEAD < tail) {
            __builtin_prefetch(g->first + queue[head + 2 * AHEAD]);
            __builtin_prefetch(g->degree + queue[head + 2 * AHEAD]);
            __builtin_prefetch(g->neighbour + g->first[queue[head + AHEAD]]);
        }
        const int32_t v = queue[head], *neighbour = g->neighbour + g->first[v];
        const uint16_t next = (uint16_t)(distance[v] + (distance[v] < FAR));
        for (int32_t p = 0, degree = g->degree[v]; p < degree; p++)
            if (distance[neighbour[p]] == UNREACHED) distance[queue[tail++] = neighbour[p]] = next;
    }
    return tail;
}

static bool is_summit(const subgraph *g, const uint16_t *distance, int32_t v) {
    for (int32_t p = 0; p < g->degree[v]; p++)
        if (distance[g->neighbour[g->first[v] + p]] > distance[v]) return false;
    return true;
}

/* The sources are corners: vertices from which no edge leads further from an inner one. If there
 * are too many, they are taken evenly from the numbering, which tends to spread them. */
static int choose_sources(const subgraph *g, uint16_t *distance, int32_t *corner,
                          int32_t source[SOURCES]) {
    int32_t inner = (int32_t)(scramble(1) % (uint64_t)g->vertices), corners = 0;
    for (uint64_t k = 2; k < SAMPLED_VERTICES; k++) {
        const int32_t v = (int32_t)(scramble(k) % (uint64_t)g->vertices);
        if (g->degree[v] > g->degree[inner]) inner = v;
    }
    measure_distances(g, inner, distance, corner);
    for (int32_t v = 0; v < g->vertices; v++)
        if ((g->degree[v] < g->degree[inner] || corners == 0) && distance[v] != UNREACHED &&
            is_summit(g, distance, v))
            corner[corners++] = v;
    const int count = corners < SOURCES ? corners : SOURCES;
    for (int k = 0; k < count; k++) source[k] = corner[(int64_t)k * corners / count];
    return count;
}

typedef struct {
    const subgraph *g;
    int sources;
    uint16_t *distance; /* from each source in turn */
    point *points;
} survey;

static int64_t fill_points(void *context, chunk c) {
    const survey *s = context;
    const int64_t n = s->g->vertices;
    for (int32_t v = c.first; v < c.end; v++) {
        s->points[v] = (point){.vertex = v, .weight = s->g->weight[v]};
        for (int k = 0; k < s->sources; k++) s->points[v].level[k] = s->distance[k * n + v];
    }
    return 0;
}

bool locate_vertices(const subgraph *g, point *points) {
    const int64_t n = g->vertices;
    int32_t *queues = allocate_array(g->host, SOURCES * n * (sizeof(int32_t) + sizeof(uint16_t)));
    if (!queues) return false;
    int32_t source[SOURCES];
    uint16_t *distance = (uint16_t *)(queues + SOURCES * n);
    survey s = {g, choose_sources(g, distance, queues, source), distance, points};
#pragma omp taskloop grainsize(1) shared(source)
    for (int k = 0; k < s.sources; k++)
        measure_distances(g, source[k], distance + k * n, queues + k * n);
    for_each_chunk(g->vertices, true, fill_points, &s);
    free_array(queues);
    return true;
}

/* best_level improves on `best` by a level from `lowest` on, of which `count` have these weights.
 */
static void best_level(const int32_t *weight, int32_t count, int source, int32_t lowest,
                       level_cut *best) {
    int64_t sides[3] = {0};
    for (int32_t k = 0; k < count; k++) sides[RIGHT] += weight[k];
    for (int32_t k = 0; k < count; sides[LEFT] += weight[k++]) {
        sides[RIGHT] -= sides[SEPARATOR] = weight[k];
        const double cost = sides[LEFT] && sides[RIGHT] ? cost_of(sides) : INFINITY;
        if (cost < best->cost) *best = (level_cut){source, lowest + k, weight[k], cost};
    }
}

level_cut find_level_cut(const point *points, int32_t count) {
    uint16_t lowest[SOURCES], highest[SOURCES] = {0};
    memset(lowest, 0xFF, sizeof lowest);
    for (const point *p = points; p < points + count; p++)
        for (int k = 0; k < SOURCES; k++) {
            lowest[k] = p->level[k] < lowest[k] ? p->level[k] : lowest[k];
            highest[k] = p->level[k] > highest[k] ? p->level[k] : highest[k];
        }
    int32_t start[SOURCES + 1] = {0};
    for (int k = 0; k < SOURCES; k++) start[k + 1] = start[k] + highest[k] - lowest[k] + 1;
    level_cut best = {.cost = INFINITY};
    int32_t *weight = calloc(start[SOURCES], sizeof *weight);
    if (!weight) return (level_cut){.cost = NAN};
    for (int k = 0; k < SOURCES; k++) {
        int32_t *of_level = weight + start[k];
        if (highest[k] - lowest[k] < 2) continue;
        for (const point *p = points; p < points + count; p++)
            of_level[p->level[k] - lowest[k]] += p->weight;
        best_level(of_level, start[k + 1] - start[k], k, lowest[k], &best);
    }
    free(weight);
    return best;
}

/* move_to_front moves the points whose level is below or above the cut's, and counts them. */
static int32_t move_to_front(point *points, int32_t count, level_cut c, int sign) {
    int32_t moved = 0;
    for (int32_t k = 0; k < count; k++) {
        const point p = points[k];
        points[k] = points[moved], points[moved] = p;
        moved += sign * (p.level[c.source] - c.level) > 0;
    }
    return moved;
}

void sort_by_side(point *points, int32_t count, level_cut c, int32_t sizes[2]) {
    sizes[LEFT] = move_to_front(points, count, c, -1);
    sizes[RIGHT] = move_to_front(points + sizes[LEFT], count - sizes[LEFT], c, 1);
}
