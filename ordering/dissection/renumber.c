/* A mesh generator may number neighbours far apart. Every step of a dissection would then wait for
 * the memory, and its threads would find few pairs within their chunks. So such a graph is copied
 * in the order of a breadth-first search. */
#include "ordering/dissection/dissection.h"

#include <stdlib.h>
#include <string.h>

enum {
    CACHED_VERTICES = 20000,
    SAMPLED_VERTICES = 256,
    /* The search asks for the rows of vertices that are so far ahead in its queue. */
    AHEAD = 8
};

static int32_t middle_neighbour(const subgraph *g, int32_t v) {
    return g->degree[v] > 0 ? g->neighbour[g->first[v] + g->degree[v] / 2] : v;
}

/* Blocks of unknowns that each follow a mesh have distant neighbours too. But those of the next
 * vertex lie beside them. */
bool is_scattered(const subgraph *g) {
    if (g->vertices <= CACHED_VERTICES) return false;
    int32_t far = 0;
    for (uint64_t k = 0; k < SAMPLED_VERTICES; k++) {
        const int32_t v = (int32_t)(scramble(k) % (uint64_t)(g->vertices - 1));
        far += abs(middle_neighbour(g, v) - middle_neighbour(g, v + 1)) > g->vertices / CHUNKS;
    }
    return far > SAMPLED_VERTICES / 2;
}

/* The `name` of the copy is the search's queue, and a row is written as its vertex leaves that. */
bool renumber(const subgraph *g, subgraph *copy) {
    const int32_t n = g->vertices;
    int32_t *number = allocate_array(g->host, n * sizeof *number);
    if (!number || !allocate_subgraph(g->host, copy, n, g->edges, false)) {
        free_array(number);
        return false;
    }
    memset(number, 0xFF, n * sizeof *number);
    int32_t *queue = copy->name, *next = copy->neighbour;
    for (int32_t head = 0, tail = 0, start = 0; head < n; head++) {
        while (head == tail && number[start] >= 0) start++;
        if (head == tail) queue[number[start] = tail++] = start;
        if (head + 2 * AHEAD < tail) {
            __builtin_prefetch(g->first + queue[head + 2 * AHEAD]);
            __builtin_prefetch(g->degree + queue[head + 2 * AHEAD]);
            __builtin_prefetch(g->weight + queue[head + 2 * AHEAD]);
            __builtin_prefetch(g->neighbour + g->first[queue[head + AHEAD]]);
        }
        const int32_t v = queue[head], *neighbour = g->neighbour + g->first[v],
                      degree = g->degree[v];
        copy->first[head] = next - copy->neighbour;
        copy->degree[head] = degree, copy->weight[head] = g->weight[v];
        for (int32_t p = 0; p < degree; p++) {
            const int32_t u = neighbour[p];
            if (number[u] < 0) queue[number[u] = tail++] = u;
            *next++ = number[u];
        }
    }
    copy->edges = g->edges, copy->total_weight = g->total_weight, copy->is_regular = g->is_regular;
    free_array(number);
    return true;
}
