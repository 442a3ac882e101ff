/* The elimination tree (Liu) and its column counts (Gilbert, Ng and Peyton), with weights.
 * Both take nearly linear time in the edges.
 *
 * In both, each thread takes the subtrees that lie within its range of the steps. One thread then
 * takes the upper steps, which in a dissection are a few separators. */
#include "lib/analysis/symbolic.h"

#include "lib/base/ranges.h"

/* The steps jump about the graph, so each would wait for three loads in a row. Those are asked
 * for in stages, this many steps apart. */
enum { AHEAD = 4 };

/* A compiler may drop a call that only prefetches. */
__attribute__((always_inline)) static inline void
fetch_ahead(const graph *g, const elimination_tree *e, int32_t k) {
    if (k + 3 * AHEAD >= e->steps) return;
    __builtin_prefetch(g->start + e->vertex[k + 3 * AHEAD]);
    __builtin_prefetch(g->neighbour + g->start[e->vertex[k + 2 * AHEAD]]);
    const int32_t v = e->vertex[k + AHEAD];
    for (int64_t p = g->start[v]; p < g->start[v + 1]; p++)
        __builtin_prefetch(e->step_of + g->neighbour[p]);
}

static int32_t find_root(int32_t *ancestor, int32_t k) {
    while (ancestor[k] != k) k = ancestor[k] = ancestor[ancestor[k]];
    return k;
}

/* Makes step k the parent of the trees that hold its earlier neighbours. Returns true if it had to
 * leave one out, for lying before step `first` or under an upper step. */
static bool adopt_trees(const graph *g, const elimination_tree *e, int32_t k, int32_t first,
                        int32_t *ancestor) {
    const int32_t v = e->vertex[k];
    fetch_ahead(g, e, k);
    bool left_out = false;
    for (int64_t p = g->start[v]; p < g->start[v + 1]; p++) {
        const int32_t j = e->step_of[g->neighbour[p]];
        if (j >= k) continue;
        const int32_t root = j < first ? NONE : find_root(ancestor, j);
        if (root == NONE || e->upper[root])
            left_out = true;
        else if (root != k)
            e->parent[root] = ancestor[root] = k;
    }
    return left_out;
}

static void find_parents(const graph *g, const elimination_tree *e, int32_t *ancestor) {
#pragma omp parallel for num_threads(e->ranges)
    for (int t = 0; t < e->ranges; t++) {
        const span range = range_of(e->steps, t, e->ranges);
        for (int32_t k = range.first; k < range.end; k++) {
            e->parent[k] = e->steps, ancestor[k] = k, e->upper[k] = false;
            e->upper[k] = adopt_trees(g, e, k, range.first, ancestor);
        }
    }
    for (int32_t k = 0; k < e->steps; k++) {
        if (!e->upper[k]) continue;
        e->upper[k] = false;
        adopt_trees(g, e, k, 0, ancestor);
    }
}

/* The last step before the kept ones becomes the root of all others. A longer way to the root
 * changes no count below it. */
static void chain_kept_steps(const elimination_tree *e) {
    const int32_t root = e->steps - e->kept_steps - 1;
    for (int32_t k = 0; k < e->steps && e->kept_steps > 0; k++)
        e->parent[k] = k < root ? min32(e->parent[k], root) : k + 1;
}

/* Finds each step's size, and its place in the postorder that keeps siblings ascending. Both arrays
 * come in as zeros. A subtree begins after its elder siblings', counted from its parent's. */
static void number_in_postorder(const elimination_tree *e, int32_t *size, int32_t *place) {
    for (int32_t k = 0; k < e->steps; k++) {
        place[k] = size[e->parent[k]];
        size[e->parent[k]] += ++size[k];
    }
    for (int32_t k = e->steps - 1; k >= 0; k--) place[k] += place[e->parent[k]];
#pragma omp parallel for num_threads(e->ranges)
    for (int32_t k = 0; k < e->steps; k++) place[k] += size[k] - 1;
    place[e->steps] = e->steps;
}

/* Moves each step to its place. `parent` and `size` are by the old numbers. */
static void renumber(const graph *g, const elimination_tree *e, const int32_t *place,
                     const int32_t *parent, const int32_t *size) {
#pragma omp parallel num_threads(e->ranges)
    {
#pragma omp for
        for (int32_t v = 0; v < e->steps; v++) {
            const int32_t old = e->step_of[v], k = e->step_of[v] = place[old];
            e->vertex[k] = v, e->parent[k] = place[parent[old]], e->size[k] = size[old];
            e->weight[k] = g->weight[v];
        }
#pragma omp for
        for (int t = 0; t < e->ranges; t++) {
            const span range = range_of(e->steps, t, e->ranges);
            for (int32_t k = range.first; k < range.end; k++)
                e->upper[k] = k + 1 - e->size[k] < range.first;
        }
    }
}

/* Row i of L covers the paths from its entries in A up to i. Put its weight on each such entry, and
 * take it off where that path meets the one before, and off i: a subtree then sums to its count. */
typedef struct {
    int32_t *ancestor;   /* of each step, but none past the column at hand */
    int32_t *last_entry; /* of each row */
    int64_t *sum;        /* of the weights at each step */
    bool *in_upper_row;  /* whether a column has an entry there */
} row_paths;

/* In postorder, the paths from j and from a later k meet at j's first ancestor from k on. */
static int32_t meeting_step(int32_t *ancestor, int32_t j, int32_t k) {
    for (; j < k; j = ancestor[j])
        if (ancestor[j] < k) ancestor[j] = ancestor[ancestor[j]];
    return j;
}

/* Takes column k's entries in the upper rows, or in the others. Returns true if it has more. */
static bool weigh_column(const graph *g, const elimination_tree *e, row_paths paths, int32_t k,
                         bool upper) {
    const int32_t v = e->vertex[k];
    fetch_ahead(g, e, k);
    bool more = false;
    for (int64_t p = g->start[v]; p < g->start[v + 1]; p++) {
        const int32_t i = e->step_of[g->neighbour[p]];
        if (i <= k) continue;
        more |= e->upper[i] != upper;
        if (e->upper[i] != upper) continue;
        const int32_t weight = g->weight[g->neighbour[p]];
        paths.sum[k] += weight;
        paths.sum[meeting_step(paths.ancestor, paths.last_entry[i], k)] -= weight;
        paths.last_entry[i] = k;
    }
    return more;
}

static void count_columns(const graph *g, const elimination_tree *e, row_paths paths) {
#pragma omp parallel for num_threads(e->ranges)
    for (int t = 0; t < e->ranges; t++) {
        const span range = range_of(e->steps, t, e->ranges);
        for (int32_t k = range.first; k < range.end; k++)
            paths.ancestor[k] = e->parent[k], paths.last_entry[k] = k;
        for (int32_t k = range.first; k < range.end; k++)
            paths.in_upper_row[k] = weigh_column(g, e, paths, k, false);
        for (int32_t k = range.first; k < range.end; k++) paths.ancestor[k] = e->parent[k];
    }
    for (int32_t k = 0; k < e->steps; k++) {
        if (paths.in_upper_row[k]) weigh_column(g, e, paths, k, true);
        e->below[k] = (int32_t)paths.sum[k];
        paths.sum[e->parent[k]] += paths.sum[k];
    }
}

bool build_elimination_tree(const runtime *run, const graph *g, arena *scratch,
                            elimination_tree *e) {
    const int32_t steps = e->steps = g->vertices;
    const int threads = e->ranges = threads_for(run, (double)g->start[steps]);
    e->step_of = allocate_zeros_in_parallel(scratch, steps, sizeof(int32_t), threads);
    e->parent = arena_allocate(scratch, steps, sizeof(int32_t));
    e->below = arena_allocate(scratch, steps, sizeof(int32_t));
    e->size = allocate_zeros_in_parallel(scratch, steps, sizeof(int32_t), threads);
    e->weight = allocate_zeros_in_parallel(scratch, steps, sizeof(int32_t), threads);
    e->upper = arena_allocate(scratch, steps, sizeof(bool));
    int32_t *size = allocate_zeros_in_parallel(scratch, steps + 1, sizeof *size, threads);
    int32_t *place = allocate_zeros_in_parallel(scratch, steps + 1, sizeof *place, threads);
    int64_t *sum = allocate_zeros_in_parallel(scratch, steps + 1, sizeof *sum, threads);
    bool *in_upper_row = arena_allocate(scratch, steps, sizeof(bool));
    if (scratch->failed) return false;

#pragma omp parallel for num_threads(threads)
    for (int32_t k = 0; k < steps; k++) e->step_of[e->vertex[k]] = k;
    elimination_tree given = *e;
    given.parent = e->below; /* which is free until the counts, as e->parent is until the move */
    find_parents(g, &given, e->parent);
    chain_kept_steps(&given);
    number_in_postorder(&given, size, place);
    renumber(g, e, place, given.parent, size);
    count_columns(g, e, (row_paths){place, size, sum, in_upper_row});
    if (e->kept_steps > 0 && e->kept_steps < e->steps)
        e->below[e->steps - e->kept_steps - 1] = e->kept_steps;
    return true;
}
