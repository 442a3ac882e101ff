/* The reduction rules take vertices from all over the graph. Put back among the others, they leave
 * each subtree of a dissection in one piece, for one thread to take. */
#include "lib/analysis/order.h"

enum { UNSEEN = -2, SEEN = -1 };

/* anchor_part searches the connected part of reduced vertices round `seed`. The part is a subtree
 * of its first neighbour in the core, whose place becomes its anchor. */
static void anchor_part(const graph *g, int32_t seed, int32_t *anchor, int32_t *part) {
    int32_t size = 0, earliest = g->vertices - 1;
    anchor[part[size++] = seed] = SEEN;
    for (int32_t k = 0; k < size; k++)
        for (int64_t p = g->start[part[k]]; p < g->start[part[k] + 1]; p++) {
            const int32_t u = g->neighbour[p];
            if (anchor[u] == UNSEEN) anchor[part[size++] = u] = SEEN;
            if (anchor[u] >= 0) earliest = min32(earliest, anchor[u]);
        }
    for (int32_t k = 0; k < size; k++) anchor[part[k]] = earliest;
}

bool interleave(runtime *run, const graph *g, int32_t reduced, int32_t *order) {
    const int32_t n = g->vertices;
    const int threads = threads_for(run, (double)count_edges(g));
    SCOPED arena scratch = {.counter = &run->host_memory};
    int32_t *anchor = arena_allocate(&scratch, n, sizeof *anchor); /* the place to go before */
    int32_t *next = allocate_zeros_in_parallel(&scratch, n + 1, sizeof *next, threads);
    int32_t *given = arena_allocate(&scratch, n, sizeof *given);
    if (scratch.failed) return false;
#pragma omp parallel for num_threads(threads)
    for (int32_t k = 0; k < n; k++) anchor[given[k] = order[k]] = k < reduced ? UNSEEN : k;
    for (int32_t k = 0; k < reduced; k++) {
        if (anchor[given[k]] == UNSEEN) anchor_part(g, given[k], anchor, order);
        next[anchor[given[k]] + 1]++;
    }
    for (int32_t k = reduced; k < n; k++) {
        next[k + 1] += next[k] + 1;
        order[next[k + 1] - 1] = given[k];
    }
    for (int32_t k = 0; k < reduced; k++) order[next[anchor[given[k]]]++] = given[k];
    return true;
}
