/* The elimination tree (Liu) and its column counts (Gilbert, Ng and Peyton), with weights.
 * Both take nearly linear time in the edges. */
#include "lib/symbolic.h"

#include <string.h>

bool postorder(int32_t nodes, const int32_t *parent, const int32_t *preference, region *scratch,
               int32_t *order) {
    int32_t *first_child = region_take(scratch, nodes + 1, sizeof(int32_t));
    int32_t *sibling = region_take(scratch, nodes, sizeof(int32_t));
    if (scratch->failed) return false;
    for (int32_t k = 0; k <= nodes; k++) first_child[k] = NONE;
    for (int32_t k = nodes - 1; k >= 0; k--) {
        const int32_t node = preference ? preference[k] : k;
        sibling[node] = first_child[parent[node]];
        first_child[parent[node]] = node;
    }
    for (int32_t node = nodes, count = 0; count < nodes;) {
        const int32_t child = first_child[node];
        if (child == NONE) {
            order[count++] = node;
            node = parent[node];
        } else {
            first_child[node] = sibling[child];
            node = child;
        }
    }
    return true;
}

static void find_parents(const graph *g, const elimination_tree *e, int32_t *ancestor) {
    for (int32_t k = 0; k < e->steps; k++) {
        e->parent[k] = ancestor[k] = e->steps;
        const int32_t v = e->vertex[k];
        for (int64_t p = g->start[v]; p < g->start[v + 1]; p++)
            for (int32_t j = e->step_of[g->neighbour[p]]; j < k;) {
                const int32_t next = ancestor[j];
                ancestor[j] = k;
                if (next == e->steps) e->parent[j] = k;
                j = next;
            }
    }
}

/* Makes step order[k] the k-th. */
static void renumber(const elimination_tree *e, const int32_t *order, int32_t *work) {
    for (int32_t k = 0; k < e->steps; k++) e->step_of[e->vertex[order[k]]] = k;
    for (int32_t k = 0; k < e->steps; k++) {
        const int32_t parent = e->parent[order[k]];
        work[k] = parent == e->steps ? parent : e->step_of[e->vertex[parent]];
    }
    memcpy(e->parent, work, e->steps * sizeof *work);
    for (int32_t v = 0; v < e->steps; v++) e->vertex[e->step_of[v]] = v;
}

static int32_t find_set(int32_t *set, int32_t k) {
    while (set[k] != k) k = set[k] = set[set[k]];
    return k;
}

/* Row i of L covers the paths from its entries in A up to i. Put its weight on each such entry, and
 * take it off where that path meets the one before, and off i: a subtree then sums to its count. */
static void count_columns(const graph *g, const elimination_tree *e, int32_t *set,
                          int32_t *last_entry, int64_t *sum) {
    for (int32_t k = 0; k < e->steps; k++) set[k] = last_entry[k] = k;
    for (int32_t k = 0; k < e->steps; k++) {
        const int32_t v = e->vertex[k];
        for (int64_t p = g->start[v]; p < g->start[v + 1]; p++) {
            const int32_t i = e->step_of[g->neighbour[p]], weight = g->weight[g->neighbour[p]];
            if (i <= k) continue;
            sum[k] += weight;
            sum[find_set(set, last_entry[i])] -= weight;
            last_entry[i] = k;
        }
        e->below[k] = (int32_t)sum[k];
        sum[e->parent[k]] += sum[k];
        set[k] = e->parent[k];
    }
}

bool build_elimination_tree(const graph *g, region *scratch, elimination_tree *e) {
    const int32_t steps = e->steps = g->vertices;
    e->step_of = region_take(scratch, steps, sizeof(int32_t));
    e->parent = region_take(scratch, steps, sizeof(int32_t));
    e->below = region_take(scratch, steps, sizeof(int32_t));
    int32_t *work = region_take(scratch, steps, sizeof *work);
    int32_t *order = region_take(scratch, steps, sizeof *order);
    int64_t *sum = region_take_zeros(scratch, steps + 1, sizeof *sum);
    if (scratch->failed) return false;

    for (int32_t k = 0; k < steps; k++) e->step_of[e->vertex[k]] = k;
    find_parents(g, e, work);
    if (!postorder(steps, e->parent, NULL, scratch, order)) return false;
    renumber(e, order, work);
    count_columns(g, e, work, order, sum);
    return true;
}
