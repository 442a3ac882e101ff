/* The recursion: cut a subgraph, order its separator last, and go on with both sides. */
#include "ordering/dissection/dissection.h"

#include <stdlib.h>

/* A smaller lattice is soon dissected in the general way. */
enum { MIN_LATTICE = 4000 };

/* No numbering brings the neighbours of a network together. Its hubs have this many times the mean
 * degree. */
enum { HUB_MULTIPLE = 10 };

/* A graph is regular if its mean degree is this share of the highest. */
#define REGULAR_SHARE 0.8

void count_ordered(dissection *d, int64_t weight) {
    if (!d->whole->host->count(d->whole->host->context, weight)) d->stopped = true;
}

void dissect_sides(dissection *d, subgraph g, cut c, uint64_t seed, int32_t *order) {
    subgraph parts[2] = {{0}, {0}};
    const bool is_cut = !d->stopped && c.side;
    if (is_cut) {
#pragma omp taskloop grainsize(1) shared(parts) if (is_large_graph(&g))
        for (int k = LEFT; k <= RIGHT; k++)
            if (!extract_subgraph(&g, c.side, (uint8_t)k, &parts[k])) d->stopped = true;
    }
    int32_t *next = order + parts[LEFT].vertices + parts[RIGHT].vertices;
    for (int32_t v = 0, end = is_cut ? g.vertices : 0; v < end; v++)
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

void dissect(dissection *d, subgraph g, uint64_t seed, int32_t *order) {
    if (g.vertices <= LEAF_VERTICES) {
        for (int32_t v = 0; v < g.vertices; v++) order[v] = name_of(&g, v);
        order_leaf(d->whole, order, g.vertices);
        count_ordered(d, g.total_weight);
        if (g.first != d->whole->first) free_subgraph(&g);
        return;
    }
    cut c = {calloc(g.vertices, 1), .effort = d->effort};
    if (d->stopped || !c.side || !find_cut(&g, d->whole, seed, &c)) d->stopped = true;
    dissect_sides(d, g, c, seed, order);
}

/* The graph, its sides, and the coarser graphs of one of them. */
int64_t dissection_bytes(const graph *g) {
    return 120 * (int64_t)g->vertices + 32 * g->start[g->vertices];
}

static bool dissect_whole(const subgraph *whole, int threads, int32_t *order) {
    dissection d = {.whole = whole};
#pragma omp parallel num_threads(threads)
#pragma omp single
    if (whole->vertices >= MIN_LATTICE && looks_like_lattice(whole))
        dissect_lattice(&d, order);
    else
        dissect(&d, *whole, 1, order);
    return !d.stopped;
}

static bool dissect_renumbered(const subgraph *g, int threads, int32_t *order) {
    subgraph whole;
    if (!renumber(g, &whole)) return false;
    const int32_t *name = whole.name;
    whole.name = NULL;
    const bool is_done = dissect_whole(&whole, threads, order);
    for (int32_t k = 0; is_done && k < g->vertices; k++) order[k] = name[order[k]];
    free_subgraph(&whole);
    return is_done;
}

ordering_status order_by_dissection(const graph *g, int threads, const ordering_host *host,
                                    int32_t *order) {
    const int32_t n = g->vertices;
    int32_t *degree = allocate_array(host, 2 * (size_t)n * sizeof *degree);
    if (!degree) return ORDERING_NO_MEMORY;
    int64_t weight = 0;
    int32_t highest = 0;
#pragma omp parallel for num_threads(threads) reduction(+ : weight) reduction(max : highest)
    for (int32_t v = 0; v < n; v++) {
        degree[v] = (int32_t)(g->start[v + 1] - g->start[v]);
        weight += g->weight[v];
        highest = degree[v] > highest ? degree[v] : highest;
    }
    const subgraph whole = {.vertices = n,
                            .edges = g->start[n],
                            .total_weight = weight,
                            .first = (int64_t *)g->start,
                            .degree = degree,
                            .weight = (int32_t *)g->weight,
                            .neighbour = (int32_t *)g->neighbour,
                            .cluster_of = degree + n,
                            .is_regular = (double)g->start[n] >= REGULAR_SHARE * highest * n,
                            .host = host};
    const bool has_hubs = (int64_t)highest * n > HUB_MULTIPLE * whole.edges;
    const bool is_done = !has_hubs && is_scattered(&whole)
                             ? dissect_renumbered(&whole, threads, order)
                             : dissect_whole(&whole, threads, order);
    free_array(degree);
    return is_done ? ORDERING_OK : ORDERING_NO_MEMORY;
}
