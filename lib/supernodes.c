/* Relaxed supernodes. From the leaves up, a child joins its parent when the zeros that the joint
 * front would then carry cost less than the child's front does by being one of its own. */
#include "lib/symbolic.h"

#include <math.h>
#include <stdlib.h>

/* Costs, in flops of a large matrix product. */
#define FRONT_COST 5e3     /* the calls and the bookkeeping of any front */
#define ASSEMBLY_COST 60.0 /* writing one entry of a contribution and adding it to the parent */
#define ZERO_COST 30.0     /* storing a zero in L, and reading it in the solves */

typedef struct {
    double key;
    int32_t node;
} ranked;

static int by_falling_key(const void *left, const void *right) {
    const ranked *a = left, *b = right;
    if (a->key != b->key) return a->key > b->key ? -1 : 1;
    return a->node - b->node;
}

static double cost(int32_t pivots, int32_t border) {
    return count_flops(pivots, border) + ZERO_COST * count_entries(pivots, border);
}

/* The supernodes while they grow, each under its last step. */
typedef struct {
    int32_t *pivots;
    double *waste;  /* the cost of the zeros along its dearest chain of merges */
    bool *absorbed; /* into its parent's */
} growth;

/* Waste adds up along a chain of merges, which together save only the last contribution. Siblings
 * each save one of their own, so theirs does not. */
static void consider_merge(const elimination_tree *e, growth g, int32_t child, int32_t parent) {
    const int32_t border = e->below[child], rows = g.pivots[parent] + e->below[parent];
    const double waste =
        g.waste[child] + cost(g.pivots[child], rows) - cost(g.pivots[child], border);
    if (border < rows && waste > FRONT_COST + ASSEMBLY_COST * count_entries(border, 0)) return;
    g.absorbed[child] = true;
    g.pivots[parent] += g.pivots[child];
    g.waste[parent] = fmax(g.waste[parent], waste);
}

/* Children with the longest borders add the fewest zeros, so they are asked first. */
static bool merge_children(const elimination_tree *e, growth g, region *scratch) {
    int32_t *end = region_take_zeros(scratch, e->steps + 2, sizeof *end);
    ranked *children = region_take(scratch, e->steps, sizeof *children);
    if (scratch->failed) return false;
    for (int32_t k = 0; k < e->steps; k++) end[e->parent[k] + 1]++;
    for (int32_t k = 0; k < e->steps; k++) end[k + 1] += end[k];
    for (int32_t k = 0; k < e->steps; k++) children[end[e->parent[k]]++] = (ranked){e->below[k], k};

    for (int32_t k = 0, first = 0; k < e->steps; first = end[k++]) {
        qsort(children + first, end[k] - first, sizeof *children, by_falling_key);
        for (int32_t c = first; c < end[k]; c++) consider_merge(e, g, children[c].node, k);
    }
    return true;
}

static bool allocate(supernodes *s, region *scratch) {
    s->parent = region_take(scratch, s->count, sizeof(int32_t));
    s->pivots = region_take(scratch, s->count, sizeof(int32_t));
    s->border = region_take(scratch, s->count, sizeof(int32_t));
    return !scratch->failed;
}

/* Numbers the supernodes in the order of their last steps. */
static bool collect(const elimination_tree *e, growth g, region *scratch, supernodes *s) {
    s->count = 0;
    for (int32_t k = 0; k < e->steps; k++) s->count += !g.absorbed[k];
    if (!allocate(s, scratch)) return false;
    int32_t f = s->of_step[e->steps] = s->count;
    for (int32_t k = e->steps - 1; k >= 0; k--) {
        const int32_t parent = s->of_step[e->parent[k]];
        s->of_step[k] = g.absorbed[k] ? parent : --f;
        if (!g.absorbed[k])
            s->parent[f] = parent, s->pivots[f] = g.pivots[k], s->border[f] = e->below[k];
    }
    return true;
}

/* With the heaviest subtree first, few contributions wait at a time and long work starts early. */
static bool put_heaviest_first(int32_t steps, region *scratch, supernodes *s) {
    const supernodes old = *s;
    ranked *subtrees = region_take_zeros(scratch, old.count + 1, sizeof *subtrees);
    int32_t *number = region_take(scratch, old.count + 1, sizeof *number);
    int32_t *order = region_take(scratch, old.count, sizeof *order);
    if (!allocate(s, scratch)) return false;
    for (int32_t f = 0; f < old.count; f++) {
        subtrees[f] = (ranked){subtrees[f].key + cost(old.pivots[f], old.border[f]), f};
        subtrees[old.parent[f]].key += subtrees[f].key;
    }
    qsort(subtrees, old.count, sizeof *subtrees, by_falling_key);
    for (int32_t k = 0; k < old.count; k++) number[k] = subtrees[k].node;
    if (!postorder(old.count, old.parent, number, scratch, order)) return false;

    number[old.count] = old.count;
    for (int32_t f = old.count - 1; f >= 0; f--) {
        number[order[f]] = f;
        s->parent[f] = number[old.parent[order[f]]];
        s->pivots[f] = old.pivots[order[f]];
        s->border[f] = old.border[order[f]];
    }
    for (int32_t k = 0; k < steps; k++) s->of_step[k] = number[s->of_step[k]];
    return true;
}

bool relax_supernodes(const graph *g, const elimination_tree *e, region *scratch, supernodes *s) {
    const growth growing = {region_take(scratch, e->steps, sizeof(int32_t)),
                            region_take_zeros(scratch, e->steps, sizeof(double)),
                            region_take_zeros(scratch, e->steps, sizeof(bool))};
    s->of_step = region_take(scratch, e->steps + 1, sizeof(int32_t));
    if (scratch->failed) return false;
    for (int32_t k = 0; k < e->steps; k++) growing.pivots[k] = g->weight[e->vertex[k]];
    return merge_children(e, growing, scratch) && collect(e, growing, scratch, s) &&
           put_heaviest_first(e->steps, scratch, s);
}
