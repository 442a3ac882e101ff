/* The recursion on a lattice's points, and the trials that decide whether its levels are fit for
 * it. */
#include "ordering/dissection/dissection.h"

#include <math.h>
#include <stdlib.h>

/* The first level must cost no more than this share of a hasty general cut. A diagonal plane costs
 * three quarters of one along the axes. */
#define FIRST_TRIAL_SHARE 0.9
/* After so many cuts, a level must cost no more than this many times a thorough general one. */
enum { DEEP_TRIAL_CUTS = 6 };
#define DEEP_TRIAL_SHARE 1.2
/* A region's level is no cut for it if it is this many times as heavy as the two cuts before. */
#define SUSPECT_GROWTH 1.3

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

/* split_region orders the separator, and returns its weight. */
static int64_t split_region(const dissection *d, region r, level_cut c, region sides[2]) {
    int32_t sizes[2], first = 0;
    sort_by_side(r.points, r.count, c, sizes);
    for (int k = LEFT; k <= RIGHT; first += sizes[k++])
        sides[k] =
            (region){r.points + first, sizes[k], r.order + first, {c.weight, r.last_cuts[0]}};
    for (int32_t k = first; k < r.count; k++) d->number[r.points[k].vertex] = -1;
    return list_points(r, first);
}

static void dissect_region(dissection *d, region r);

static void cut_region(dissection *d, region r, level_cut c) {
    region sides[2];
    count_ordered(d, split_region(d, r, c, sides));
    for (int k = LEFT; k <= RIGHT && !d->stopped; k++) {
        const region side = sides[k];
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

/* passes_deep_trial follows one way down. Too few sources, as in a periodic grid, would make a good
 * first cut and then only slice it into sheets. */
static bool passes_deep_trial(dissection *d, region r, level_cut c) {
    for (int k = 0; k < DEEP_TRIAL_CUTS && r.count > LEAF_VERTICES && isfinite(c.cost); k++) {
        region sides[2];
        split_region(d, r, c, sides);
        r = sides[k % 2];
        c = find_level_cut(r.points, r.count);
    }
    subgraph g = {0};
    cut general = {malloc(r.count)};
    list_points(r, 0);
    if (isnan(c.cost) || !general.side ||
        !extract_region(d->whole, r.order, r.count, d->number, &g) ||
        !find_cut(&g, &g, 1, &general))
        d->stopped = true;
    free(general.side);
    free_subgraph(&g);
    return !d->stopped && c.cost <= DEEP_TRIAL_SHARE * cost_of(general.weight);
}

/* find_first_level returns a cut of infinite cost unless the levels pass the deep trial. */
static level_cut find_first_level(dissection *d, region all) {
    const level_cut first = locate_vertices(d->whole, all.points)
                                ? find_level_cut(all.points, all.count)
                                : (level_cut){.cost = NAN};
    if (isnan(first.cost)) d->stopped = true;
    return isfinite(first.cost) && passes_deep_trial(d, all, first) ? first
                                                                    : (level_cut){.cost = INFINITY};
}

void dissect_lattice(dissection *d, int32_t *order) {
    subgraph g = *d->whole;
    d->effort = PATIENT;
    point *points = allocate_array(g.host, g.vertices * (sizeof(point) + sizeof(int32_t)));
    const region all = {points, g.vertices, order};
    cut general = {malloc(g.vertices), .effort = HASTY};
    level_cut level = {.cost = INFINITY};
    if (points && general.side) {
        d->number = (int32_t *)(points + g.vertices);
#pragma omp task shared(level)
        level = find_first_level(d, all);
        if (!find_cut(&g, d->whole, 1, &general)) d->stopped = true;
#pragma omp taskwait
    } else {
        d->stopped = true;
    }
    if (points && !d->stopped && level.cost <= FIRST_TRIAL_SHARE * cost_of(general.weight)) {
        free(general.side);
#pragma omp taskgroup
        cut_region(d, all, level);
        free_array(points);
        return;
    }
    free_array(points);
    general.effort = PATIENT;
    if (!d->stopped && !refine_cut(&g, &general)) d->stopped = true;
    dissect_sides(d, g, general, 1, order);
}
