/* The elimination tree (Liu) and its column counts (Gilbert, Ng and Peyton), with weights.
 * Both take nearly linear time in the edges.
 *
 * In both, each thread takes the subtrees that lie within its range of the steps. The upper steps,
 * which in a dissection are a few separators, follow row by row. */
#include "lib/analysis/symbolic.h"

/* The steps jump about the graph, so each would wait for three loads in a row. Those are asked
 * for in stages, this many steps apart, unless the graph is so small that it stays in the cache. */
enum { AHEAD = 4, CACHED_STEPS = 1 << 14 };

/* A compiler may drop a call that only prefetches. */
__attribute__((always_inline)) static inline void
fetch_ahead(const graph *g, const elimination_tree *e, int32_t k) {
    if (e->steps < CACHED_STEPS || k + 3 * AHEAD >= e->steps) return;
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

/* adopt_trees makes step k the parent of the trees that hold its earlier neighbours. It returns
 * true if it had to leave one out, for lying before step `first` or under an upper step. */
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

/* The upper_rows are the upper steps, each with its earlier neighbours. */
typedef struct {
    int32_t count, *step, *length;
    int64_t *start;
    int32_t *entry;
} upper_rows;

/* list_upper_rows gives each neighbour j as stand_in[j], unless that array is NULL. */
static bool list_upper_rows(const graph *g, const elimination_tree *e, const int32_t *stand_in,
                            arena *memory, upper_rows *rows) {
    *rows = (upper_rows){0};
    if (e->ranges == 1) return true;
    for (int32_t k = 0; k < e->steps; k++) rows->count += e->upper[k];
    rows->step = arena_allocate(memory, rows->count + 1, sizeof(int32_t));
    rows->length = arena_allocate(memory, rows->count, sizeof(int32_t));
    rows->start = arena_allocate_zeros(memory, rows->count + 1, sizeof(int64_t));
    if (memory->failed) return false;
    for (int32_t k = 0, r = 0; k < e->steps; r += e->upper[k++]) rows->step[r] = k;
    for (int32_t r = 0; r < rows->count; r++)
        rows->start[r + 1] = rows->start[r] + row_length(g, e->vertex[rows->step[r]]);
    rows->entry = arena_allocate(memory, rows->start[rows->count], sizeof(int32_t));
    if (!rows->entry) return false;
#pragma omp parallel for num_threads(e->ranges)
    for (int32_t r = 0; r < rows->count; r++) {
        const int32_t k = rows->step[r], v = e->vertex[k];
        int32_t *entry = rows->entry + rows->start[r], length = 0;
        for (int64_t p = g->start[v]; p < g->start[v + 1]; p++) {
            const int32_t j = e->step_of[g->neighbour[p]];
            if (j >= k) continue;
            entry[length] = stand_in ? stand_in[j] : j;
            length += length == 0 || entry[length] != entry[length - 1];
        }
        rows->length[r] = length;
    }
    return true;
}

typedef struct {
    const graph *g;
    const elimination_tree *e;
    int32_t *ancestor;
} tree_search;

/* find_lower_parents leaves each step's ancestor as the root of its tree so far. */
static void find_lower_parents(const void *context, span steps) {
    const tree_search *s = context;
    const elimination_tree *e = s->e;
    for (int32_t k = steps.first; k < steps.end; k++) {
        e->parent[k] = e->steps, s->ancestor[k] = k, e->upper[k] = false;
        e->upper[k] = adopt_trees(s->g, e, k, steps.first, s->ancestor);
    }
    for (int32_t k = steps.end - 1; k >= steps.first && e->ranges > 1; k--)
        s->ancestor[k] = s->ancestor[s->ancestor[k]];
}

static bool find_parents(const graph *g, const elimination_tree *e, int32_t *ancestor,
                         memory_counter *counter) {
    for_each_range(e->steps, e->ranges, find_lower_parents, &(tree_search){g, e, ancestor});
    SCOPED arena scratch = {.counter = counter};
    upper_rows rows;
    if (!list_upper_rows(g, e, ancestor, &scratch, &rows)) return false;
    for (int32_t r = 0; r < rows.count; r++)
        for (int32_t p = 0; p < rows.length[r]; p++) {
            const int32_t root = find_root(ancestor, rows.entry[rows.start[r] + p]);
            if (root != rows.step[r]) e->parent[root] = ancestor[root] = rows.step[r];
        }
    return true;
}

/* The last step before the kept ones becomes the root of all others. A longer way to the root
 * changes no count below it. */
static void chain_kept_steps(const elimination_tree *e) {
    const int32_t root = e->steps - e->kept_steps - 1;
    for (int32_t k = 0; k < e->steps && e->kept_steps > 0; k++)
        e->parent[k] = k < root ? min32(e->parent[k], root) : k + 1;
}

/* A postorder keeps siblings ascending. Its arrays are by the steps' numbers as they were given. */
typedef struct {
    const elimination_tree *e;
    const int32_t *parent;
    int32_t *size;
    int32_t *first; /* the place where each subtree begins */
} postorder;

/* place_subtrees takes `size` as zeros. A subtree begins after its elder siblings'. */
static void place_subtrees(postorder p, int32_t steps) {
    for (int32_t k = 0; k < steps; k++) {
        p.first[k] = p.size[p.parent[k]];
        p.size[p.parent[k]] += ++p.size[k];
    }
    p.first[steps] = 0, p.size[steps]++;
    for (int32_t k = steps - 1; k >= 0; k--) p.first[k] += p.first[p.parent[k]];
}

static void move_steps(const void *context, span given) {
    const postorder p = *(const postorder *)context;
    const elimination_tree *e = p.e;
    for (int32_t old = given.first; old < given.end; old++) {
        const int32_t k = p.first[old] + p.size[old] - 1, v = e->weight[old];
        e->vertex[k] = v, e->step_of[v] = k, e->size[k] = p.size[old];
        e->parent[k] = p.first[p.parent[old]] + p.size[p.parent[old]] - 1;
    }
}

static void invert_order(const void *context, span steps) {
    const elimination_tree *e = context;
    for (int32_t k = steps.first; k < steps.end; k++) e->step_of[e->weight[k] = e->vertex[k]] = k;
}

/* Row i of L covers the paths from its entries in A up to i. Put its weight on each such entry, and
 * take it off where that path meets the one before, and off i: a subtree then sums to its count.
 * The sums may wrap round on the way. */
typedef struct {
    const graph *g;
    const elimination_tree *e;
    int32_t *ancestor;   /* of each step, but none past the column at hand */
    int32_t *last_entry; /* of each row */
    uint32_t *sum;       /* of the weights at each step */
} row_paths;

/* In postorder, the paths from j and from a later k meet at j's first ancestor from k on. */
static int32_t meeting_step(int32_t *ancestor, int32_t j, int32_t k) {
    for (; j < k; j = ancestor[j])
        if (ancestor[j] < k) ancestor[j] = ancestor[ancestor[j]];
    return j;
}

/* weigh_lower_rows goes column by column. It leaves each step's ancestor as the top of its heavy
 * path, on which each step has most of its parent's subtree. The way to a root meets few of those.
 */
static void weigh_lower_rows(const void *context, span steps) {
    const row_paths paths = *(const row_paths *)context;
    const graph *g = paths.g;
    const elimination_tree *e = paths.e;
    for (int32_t k = steps.first; k < steps.end; k++) {
        paths.ancestor[k] = e->parent[k], paths.last_entry[k] = k, paths.sum[k] = 0;
        e->weight[k] = g->weight[e->vertex[k]];
        e->upper[k] = k + 1 - e->size[k] < steps.first;
    }
    for (int32_t k = steps.first; k < steps.end; k++) {
        fetch_ahead(g, e, k);
        for (int64_t p = g->start[e->vertex[k]], end = g->start[e->vertex[k] + 1]; p < end; p++) {
            const int32_t i = e->step_of[g->neighbour[p]];
            if (!is_in((span){k + 1, steps.end}, i) || e->upper[i]) continue;
            paths.sum[k] += e->weight[i];
            paths.sum[meeting_step(paths.ancestor, paths.last_entry[i], k)] -= e->weight[i];
            paths.last_entry[i] = k;
        }
    }
    for (int32_t k = steps.end - 1; k >= steps.first && e->ranges > 1; k--) {
        const int32_t parent = e->parent[k];
        const bool is_heavy = parent < steps.end && e->size[k] > e->size[parent] / 2;
        paths.ancestor[k] = is_heavy ? paths.ancestor[parent] : k;
    }
}

static int32_t common_ancestor(const int32_t *top, const int32_t *parent, int32_t j, int32_t k) {
    while (top[j] != top[k])
        if (top[j] < top[k])
            j = parent[top[j]];
        else
            k = parent[top[k]];
    return max32(j, k);
}

static void weigh_upper_row(row_paths paths, int32_t i, int32_t *entry, int32_t length) {
    const elimination_tree *e = paths.e;
    sort_numbers(entry, length);
    for (int32_t p = 0; p < length; p++) {
        const int32_t meeting =
            p > 0 ? common_ancestor(paths.ancestor, e->parent, entry[p - 1], entry[p]) : i;
#pragma omp atomic
        paths.sum[entry[p]] += e->weight[i];
#pragma omp atomic
        paths.sum[meeting] -= e->weight[i];
    }
}

static bool count_columns(row_paths paths, memory_counter *counter) {
    const elimination_tree *e = paths.e;
    for_each_range(e->steps, e->ranges, weigh_lower_rows, &paths);
    SCOPED arena scratch = {.counter = counter};
    upper_rows rows;
    if (!list_upper_rows(paths.g, e, NULL, &scratch, &rows)) return false;
    if (rows.count > 0) {
#pragma omp parallel for num_threads(e->ranges)
        for (int32_t r = 0; r < rows.count; r++)
            weigh_upper_row(paths, rows.step[r], rows.entry + rows.start[r], rows.length[r]);
    }
    for (int32_t k = 0; k < e->steps; k++) paths.sum[e->parent[k]] += paths.sum[k];
    return true;
}

bool build_elimination_tree(const runtime *run, const graph *g, arena *memory,
                            elimination_tree *e) {
    const int32_t steps = e->steps = g->vertices;
    const int threads = e->ranges = threads_for(run, (double)count_edges(g));
    SCOPED arena scratch = {.counter = memory->counter};
    e->step_of = arena_allocate(memory, steps, sizeof(int32_t));
    e->parent = arena_allocate(memory, steps, sizeof(int32_t));
    e->below = arena_allocate(memory, steps + 1, sizeof(int32_t));
    e->size = arena_allocate(memory, steps, sizeof(int32_t));
    e->weight = arena_allocate(memory, steps, sizeof(int32_t));
    e->upper = arena_allocate(memory, steps, sizeof(bool));
    /* Until they are found, `below` holds the given steps' parents, and `weight` their vertices. */
    const postorder order = {
        e, e->below, allocate_zeros_in_parallel(&scratch, steps + 1, sizeof(int32_t), threads),
        arena_allocate(&scratch, steps + 1, sizeof(int32_t))};
    if (memory->failed || scratch.failed) return false;

    for_each_range(steps, threads, invert_order, e);
    elimination_tree given = *e;
    given.parent = e->below;
    if (!find_parents(g, &given, order.first, scratch.counter)) return false;
    chain_kept_steps(&given);
    place_subtrees(order, steps);
    for_each_range(steps, threads, move_steps, &order);
    e->below[steps] = 0;
    if (!count_columns((row_paths){g, e, order.first, order.size, (uint32_t *)e->below},
                       scratch.counter))
        return false;
    if (e->kept_steps > 0 && e->kept_steps < e->steps)
        e->below[e->steps - e->kept_steps - 1] = e->kept_steps;
    return true;
}
