/* Relaxed supernodes. From the leaves up, a child joins its parent when the zeros that the joint
 * front would then carry cost less than the child's front does by being one of its own. */
#include "lib/analysis/symbolic.h"

#include "lib/base/ranges.h"

#include <stdlib.h>

/* Costs, in flops of a large matrix product. */
#define FRONT_COST 5e3     /* the calls and the bookkeeping of a front */
#define ASSEMBLY_COST 60.0 /* writing one entry of a contribution and adding it to the parent */
#define ZERO_COST 30.0     /* storing a zero in L, and reading it in the solves */

/* The host has a kernel for small fronts, which spares them most of the bookkeeping but has dearer
 * flops; and it takes the tiniest in registers. A GPU has use for fewer fronts, however small. */
#define SMALL_FRONT_COST 1500.0
#define SMALL_ASSEMBLY_COST 10.0
#define TINY_FRONT_COST 120.0
/* From here on the zeros among a bunch of leaves cost more than its fronts did. */
enum { BUNCHED_PIVOTS = 4 };

typedef struct {
    double key;
    int32_t node;
} ranked;

static int by_falling_key(const void *left, const void *right) {
    const ranked *a = left, *b = right;
    if (a->key != b->key) return a->key > b->key ? -1 : 1;
    return a->node - b->node;
}

static void reverse(ranked *children, int32_t count) {
    for (int32_t k = 0; k < count / 2; k++) {
        const ranked first = children[count - 1 - k];
        children[count - 1 - k] = children[k], children[k] = first;
    }
}

/* Children are listed from the last. Most nodes have one or two, or a crowd of equals, and for
 * those a reversal at most is needed. */
static inline void sort_children(ranked *children, int32_t count) {
    int32_t rising = 1;
    while (rising < count && children[rising - 1].key <= children[rising].key) rising++;
    if (rising >= count)
        reverse(children, count);
    else if (count > 2)
        qsort(children, count, sizeof *children, by_falling_key);
}

static double cost(int32_t pivots, int32_t border) {
    return count_flops(pivots, border) + ZERO_COST * count_entries(pivots, border);
}

/* cost_of_zeros is what `cost` grows by if the border grows to so many rows. */
static double cost_of_zeros(double pivots, double border, double rows) {
    return pivots * (rows - border) * (rows + border + pivots + 1 + ZERO_COST);
}

/* The supernodes while they grow, each under its last step. */
typedef struct {
    int32_t *pivots;
    double *waste; /* the cost of the zeros along its dearest chain of merges */
    int32_t *host; /* the later step whose supernode has absorbed this one, or NONE */
    int32_t small_rows;
    const elimination_tree *e;
    ranked *children; /* scratch for each step */
} growth;

/* cost_apart is what a front costs by being one of its own. */
static double cost_apart(const growth *g, int32_t pivots, int32_t border) {
    const int32_t rows = pivots + border;
    if (rows > g->small_rows) return FRONT_COST + ASSEMBLY_COST * count_entries(border, 0);
    return rows > REGISTER_ROWS ? SMALL_FRONT_COST + SMALL_ASSEMBLY_COST * count_entries(border, 0)
                                : TINY_FRONT_COST;
}

/* Waste adds up along a chain of merges, which together save only the last contribution. Siblings
 * each save one of their own, so theirs does not. */
static inline void consider_merge(const growth *g, int32_t child, int32_t parent) {
    const elimination_tree *e = g->e;
    const int32_t border = e->below[child], rows = g->pivots[parent] + e->below[parent];
    const double waste = g->waste[child] + cost_of_zeros(g->pivots[child], border, rows);
    const bool pays = border >= rows || waste <= cost_apart(g, g->pivots[child], border);
    const int32_t first_kept = e->steps - e->kept_steps;
    if (parent >= first_kept ? child < first_kept : !pays) return;
    g->host[child] = parent;
    g->pivots[parent] += g->pivots[child];
    if (waste > g->waste[parent]) g->waste[parent] = waste;
}

/* Leaves that reach all rows of their parent have the same border, as under a few dense rows. On
 * the host several of them cost less as one front, though no entry joins them. */
static void bunch_leaves(const growth *g, int32_t k) {
    const elimination_tree *e = g->e;
    const int32_t border = e->weight[k] + e->below[k];
    for (int32_t c = k - 1, host = NONE; c > k - e->size[k]; c -= e->size[c]) {
        if (g->host[c] != NONE || e->size[c] > 1 || e->below[c] != border) continue;
        if (host != NONE && g->pivots[host] + g->pivots[c] <= BUNCHED_PIVOTS)
            g->pivots[g->host[c] = host] += g->pivots[c];
        else
            host = c;
    }
}

/* Children with the longest borders add the fewest zeros, so they are asked first. */
static inline void merge_children(const growth *g, int32_t k, ranked *children) {
    const elimination_tree *e = g->e;
    int32_t count = 0;
    for (int32_t c = k - 1; c > k - e->size[k]; c -= e->size[c])
        children[count++] = (ranked){e->below[c], c};
    sort_children(children, count);
    for (int32_t c = 0; c < count; c++) consider_merge(g, children[c].node, k);
    if (count > 2 && g->small_rows && k < e->steps - e->kept_steps) bunch_leaves(g, k);
}

static void grow_lower(const void *context, span steps) {
    const growth g = *(const growth *)context;
    for (int32_t k = steps.first; k < steps.end; k++) {
        g.pivots[k] = g.e->weight[k], g.waste[k] = 0, g.host[k] = NONE;
        if (!g.e->upper[k]) merge_children(&g, k, g.children + steps.first);
    }
}

static void grow(const growth *g) {
    for_each_range(g->e->steps, g->e->ranges, grow_lower, g);
    for (int32_t k = 0; k < g->e->steps && g->e->ranges > 1; k++)
        if (g->e->upper[k]) merge_children(g, k, g->children);
}

static bool allocate(supernodes *s, arena *scratch) {
    s->parent = arena_allocate(scratch, s->count, sizeof(int32_t));
    s->pivots = arena_allocate(scratch, s->count, sizeof(int32_t));
    s->border = arena_allocate(scratch, s->count, sizeof(int32_t));
    return !scratch->failed;
}

/* Numbers the supernodes in the order of their last steps. */
static bool collect(const elimination_tree *e, growth g, arena *scratch, supernodes *s) {
    s->count = 0;
    s->has_adopters = false;
    for (int32_t k = 0; k < e->steps; k++) s->count += g.host[k] == NONE;
    if (!allocate(s, scratch)) return false;
    int32_t f = s->of_step[e->steps] = s->count;
    for (int32_t k = e->steps - 1; k >= 0; k--) {
        s->of_step[k] = g.host[k] == NONE ? --f : s->of_step[g.host[k]];
        if (g.host[k] == NONE)
            s->parent[f] = s->of_step[e->parent[k]], s->pivots[f] = g.pivots[k],
            s->border[f] = e->below[k];
    }
    return true;
}

/* A front adds its children one after another, and a few dense rows can give it 100,000. In such a
 * crowd some children adopt the siblings before them, so that the sums form a tree. */
enum { LEAST_CROWD = 256, LEAST_ADOPTED = 12 };
/* The share of the adopted fronts' own cost that the adopter's longer border may add. */
#define ADOPTION_SHARE 0.25

/* thin_crowd makes one level of that tree, and returns how many children the parent keeps. */
static int32_t thin_crowd(supernodes *s, int32_t *child, int32_t count) {
    const int32_t parent = s->parent[child[0]], rows = s->pivots[parent] + s->border[parent];
    int32_t kept = 0, first = 0;
    for (int32_t c = 0; c < count; c++) {
        const int32_t f = child[c], pivots = s->pivots[f];
        const double added =
            cost_of_zeros(pivots, s->border[f], rows) + ASSEMBLY_COST * count_entries(rows, 0) / 2;
        if (c - first < LEAST_ADOPTED || added > ADOPTION_SHARE * FRONT_COST * (c - first))
            continue;
        while (first < c) s->parent[child[first++]] = f;
        child[kept++] = child[first++];
        s->has_adopters = true;
    }
    while (first < count) child[kept++] = child[first++];
    return kept;
}

static bool thin_crowds(supernodes *s, arena *scratch) {
    int32_t *count = arena_allocate_zeros(scratch, s->count + 1, sizeof *count);
    int32_t *waiting = arena_allocate(scratch, s->count, sizeof *waiting);
    if (scratch->failed) return false;
    for (int32_t f = 0; f < s->count; f++) count[s->parent[f]]++;
    for (int32_t f = 0, top = 0; f < s->count; waiting[top++] = f++) {
        top -= count[f];
        for (int32_t left = count[f], before = 0;
             count[f] >= LEAST_CROWD && left > 2 * LEAST_ADOPTED && left != before;)
            before = left, left = thin_crowd(s, waiting + top, left);
    }
    return true;
}

/* With the heaviest subtree first, few contributions wait at a time and long work starts early. */
static bool put_heaviest_first(const elimination_tree *e, const int32_t *level, arena *scratch,
                               supernodes *s) {
    const supernodes old = *s;
    const int32_t count = old.count;
    double *work = allocate_zeros_in_parallel(scratch, count + 1, sizeof *work, e->ranges);
    int32_t *size = allocate_zeros_in_parallel(scratch, count + 1, sizeof *size, e->ranges);
    int32_t *number = arena_allocate(scratch, count + 1, sizeof *number);
    ranked *children = arena_allocate(scratch, count, sizeof *children);
    if (!allocate(s, scratch)) return false;
    for (int32_t f = 0; f < count; f++) {
        work[old.parent[f]] += work[f] += cost(old.pivots[f], old.border[f]);
        size[old.parent[f]] += ++size[f];
    }
    for (int32_t k = e->steps - 1; level && k >= 0; k -= e->size[k])
        work[s->of_step[k]] = -level[e->vertex[k]] - 1 / (2 + work[s->of_step[k]]);
    size[count]++, number[count] = count;
    for (int32_t f = count; f >= 0; f--) {
        int32_t listed = 0, last = number[f] - size[f];
        for (int32_t c = f - 1; c > f - size[f]; c -= size[c])
            children[listed++] = (ranked){work[c], c};
        sort_children(children, listed);
        for (int32_t k = 0; k < listed; k++) {
            const int32_t c = children[k].node;
            number[c] = last += size[c];
            s->parent[last] = number[f];
            s->pivots[last] = old.pivots[c], s->border[last] = old.border[c];
        }
    }
    for (int32_t k = 0; k < e->steps; k++) s->of_step[k] = number[s->of_step[k]];
    return true;
}

bool relax_supernodes(const elimination_tree *e, const int32_t *level, bool is_light,
                      arena *scratch, supernodes *s) {
    const growth growing = {.pivots = arena_allocate(scratch, e->steps, sizeof(int32_t)),
                            .waste = arena_allocate(scratch, e->steps, sizeof(double)),
                            .host = arena_allocate(scratch, e->steps, sizeof(int32_t)),
                            .small_rows = is_light ? SMALL_ROWS : 0,
                            .e = e,
                            .children = arena_allocate(scratch, e->steps, sizeof(ranked))};
    s->of_step = allocate_zeros_in_parallel(scratch, e->steps + 1, sizeof(int32_t), e->ranges);
    if (scratch->failed) return false;
    grow(&growing);
    return collect(e, growing, scratch, s) && thin_crowds(s, scratch) &&
           put_heaviest_first(e, level, scratch, s);
}
