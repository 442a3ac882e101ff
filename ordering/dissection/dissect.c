/* The recursion: cut a subgraph, order its separator last, and go on with both sides. */
#include "ordering/dissection/dissection.h"

#include <math.h>
#include <stdatomic.h>
#include <stdlib.h>

enum {
    MIN_TASK = 1000, /* vertices */
    /* A smaller lattice is soon dissected in the general way. */
    MIN_LATTICE = 4000
};

/* A region's level is no cut for it if it is this many times as heavy as the two cuts before. */
#define SUSPECT_GROWTH 1.3

typedef struct {
    const subgraph *whole; /* that the names refer to */
    atomic_bool stopped;
    int32_t *number; /* in a lattice, −1 for the vertices of its separators */
} dissection;

static void count_ordered(dissection *d, int64_t weight) {
    if (!d->whole->host->count(d->whole->host->context, weight)) d->stopped = true;
}

static void dissect(dissection *d, subgraph g, uint64_t seed, int32_t *order);

/* dissect_sides orders the separator and then both sides. It frees g, unless that is the whole, and
 * the cut. */
static void dissect_sides(dissection *d, subgraph g, cut c, uint64_t seed, int32_t *order) {
    subgraph parts[2] = {{0}, {0}};
    if (!d->stopped) {
#pragma omp taskloop grainsize(1) shared(parts) if (is_large_graph(&g))
        for (int k = LEFT; k <= RIGHT; k++)
            if (!extract_subgraph(&g, c.side, (uint8_t)k, &parts[k])) d->stopped = true;
    }
    int32_t *next = order + parts[LEFT].vertices + parts[RIGHT].vertices;
    for (int32_t v = 0, end = d->stopped ? 0 : g.vertices; v < end; v++)
        if (c.side[v] == SEPARATOR) *next++ = name_of(&g, v);
    count_ordered(d, c.weight[SEPARATOR]);
    free(c.side);
    if (g.first != d->whole->first) free_subgraph(&g);
    for (int k = LEFT; k <= RIGHT; order += parts[k++].vertices) {
        subgraph part = parts[k];
        if (d->stopped || part.vertices == 0) {
            free_subgraph(&part);
            continue;
        }
        /* No `if` clause: LLVM's runtime, which conda puts in the place of gcc's, would run the
         * task without copying `part` into it. */
        if (part.vertices < MIN_TASK) {
            dissect(d, part, scramble(seed + k), order);
            continue;
        }
#pragma omp task
        dissect(d, part, scramble(seed + k), order);
    }
}

/* dissect frees g, unless it is the whole. */
static void dissect(dissection *d, subgraph g, uint64_t seed, int32_t *order) {
    if (g.vertices <= LEAF_VERTICES) {
        for (int32_t v = 0; v < g.vertices; v++) order[v] = name_of(&g, v);
        order_leaf(d->whole, order, g.vertices);
        count_ordered(d, g.total_weight);
        if (g.first != d->whole->first) free_subgraph(&g);
        return;
    }
    cut c = {malloc(g.vertices)};
    if (d->stopped || !c.side || !find_cut(&g, d->whole, seed, &c)) d->stopped = true;
    dissect_sides(d, g, c, seed, order);
}

/* A region is some points of a lattice, and their places in the order. */
typedef struct {
    point *points;
    int32_t count, *order;
    int32_t last_cuts[2]; /* the weights of the two separators before it */
} region;

/* list_points writes the region's vertices from `first` on, and returns their weight. */
static int64_t list_points(region r, int32_t first) {
    int64_t weight = 0;
    for (int32_t k = first; k < r.count; k++)
        r.order[k] = r.points[k].vertex, weight += r.points[k].weight;
    return weight;
}

static void dissect_region(dissection *d, region r);

static void cut_region(dissection *d, region r, level_cut c) {
    int32_t sizes[2];
    sort_by_side(r.points, r.count, c, sizes);
    count_ordered(d, list_points(r, sizes[LEFT] + sizes[RIGHT]));
    for (int32_t k = sizes[LEFT] + sizes[RIGHT]; k < r.count; k++) d->number[r.order[k]] = -1;
    for (int32_t k = LEFT, first = 0; k <= RIGHT && !d->stopped; first += sizes[k++]) {
        const region side = {
            r.points + first, sizes[k], r.order + first, {c.weight, r.last_cuts[0]}};
        if (side.count < MIN_TASK) {
            dissect_region(d, side);
            continue;
        }
#pragma omp task
        dissect_region(d, side);
    }
}

/* dissect_region goes on in the general way where no level makes a good cut. */
static void dissect_region(dissection *d, region r) {
    if (r.count <= LEAF_VERTICES) {
        count_ordered(d, list_points(r, 0));
        order_leaf(d->whole, r.order, r.count);
        return;
    }
    const level_cut c = find_level_cut(r.points, r.count);
    if (c.cost <= SUSPECT_GROWTH * fmax(r.last_cuts[0], r.last_cuts[1])) {
        cut_region(d, r, c);
        return;
    }
    subgraph g;
    list_points(r, 0);
    if (!isnan(c.cost) && extract_region(d->whole, r.order, r.count, d->number, &g))
        dissect(d, g, scramble(r.order[0]), r.order);
    else
        d->stopped = true;
}

/* dissect_lattice cuts by levels if the first of them beats a hasty cut of the general kind. */
static void dissect_lattice(dissection *d, subgraph g, int32_t *order) {
    point *points = allocate_array(g.host, g.vertices * (sizeof(point) + sizeof(int32_t)));
    cut general = {malloc(g.vertices), .is_hasty = true};
    level_cut level = {.cost = NAN};
    if (points && general.side) {
#pragma omp task shared(level)
        if (locate_vertices(d->whole, points)) level = find_level_cut(points, d->whole->vertices);
        if (!find_cut(&g, d->whole, 1, &general)) d->stopped = true;
#pragma omp taskwait
    }
    if (isnan(level.cost)) d->stopped = true;
    if (!d->stopped && level.cost <= cost_of(general.weight)) {
        free(general.side);
        d->number = (int32_t *)(points + g.vertices);
#pragma omp taskgroup
        cut_region(d, (region){points, g.vertices, order, {level.weight, level.weight}}, level);
        free_array(points);
        return;
    }
    free_array(points);
    general.is_hasty = false;
    if (!d->stopped && !refine_cut(&g, &general)) d->stopped = true;
    dissect_sides(d, g, general, 1, order);
}

/* The graph, its sides, and the coarser graphs of one of them. */
int64_t dissection_bytes(const graph *g) {
    return 120 * (int64_t)g->vertices + 32 * g->start[g->vertices];
}

ordering_status order_by_dissection(const graph *g, int threads, const ordering_host *host,
                                    int32_t *order) {
    const int32_t n = g->vertices;
    int32_t *degree = allocate_array(host, 2 * (size_t)n * sizeof *degree);
    if (!degree) return ORDERING_NO_MEMORY;
    int64_t weight = 0;
#pragma omp parallel for num_threads(threads) reduction(+ : weight)
    for (int32_t v = 0; v < n; v++) {
        degree[v] = (int32_t)(g->start[v + 1] - g->start[v]);
        weight += g->weight[v];
    }
    const subgraph whole = {.vertices = n,
                            .edges = g->start[n],
                            .total_weight = weight,
                            .first = (int64_t *)g->start,
                            .degree = degree,
                            .weight = (int32_t *)g->weight,
                            .neighbour = (int32_t *)g->neighbour,
                            .cluster_of = degree + n,
                            .host = host};
    dissection d = {.whole = &whole};
#pragma omp parallel num_threads(threads)
#pragma omp single
    if (n >= MIN_LATTICE && looks_like_lattice(&whole))
        dissect_lattice(&d, whole, order);
    else
        dissect(&d, whole, 1, order);
    free_array(degree);
    return d.stopped ? ORDERING_NO_MEMORY : ORDERING_OK;
}
