/* Approximate minimum fill on a leaf of the dissection, with a set of bits for each vertex's
 * neighbours. The sets include the leaf's halo, the separators round it: a vertex beside those
 * fills more than the leaf alone would show, and so goes late. */
#include "ordering/dissection/dissection.h"

#include <string.h>

/* Of a larger halo, the rest only adds to the degrees. */
enum { MAX_MEMBERS = 1024, WORDS = MAX_MEMBERS / 64, SLOTS = 2 * MAX_MEMBERS };

/* The leaf's vertices and then its halo, numbered through a hash table of their names. */
typedef struct {
    int32_t count;
    int32_t name[MAX_MEMBERS];
    int16_t slot[SLOTS];
} members;

/* Or -1, once the table is full. */
static int32_t number_of(members *m, int32_t name) {
    uint32_t k = (uint32_t)name * 0x9E3779B1U >> 16 & (SLOTS - 1);
    for (; m->slot[k] >= 0; k = (k + 1) % SLOTS)
        if (m->name[m->slot[k]] == name) return m->slot[k];
    if (m->count == MAX_MEMBERS) return -1;
    m->name[m->count] = name;
    m->slot[k] = (int16_t)m->count;
    return m->count++;
}

static int32_t count_bits(uint64_t x) {
    x -= x >> 1 & 0x5555555555555555U;
    x = (x & 0x3333333333333333U) + (x >> 2 & 0x3333333333333333U);
    return (int32_t)(((x + (x >> 4)) & 0x0F0F0F0F0F0F0F0FU) * 0x0101010101010101U >> 56);
}

static int32_t count_pairs(int32_t count) {
    const int32_t bounded = count < INT16_MAX ? count : INT16_MAX;
    return bounded * (bounded - 1) / 2;
}

typedef struct {
    int32_t vertices, words;
    uint64_t adjacent[LEAF_VERTICES][WORDS]; /* each with itself */
    int32_t degree[LEAF_VERTICES];
    /* The pairs of neighbours, less those of its latest clique; INT32_MAX once eliminated. */
    int32_t fill[LEAF_VERTICES];
} leaf_graph;

static void list_neighbours(const subgraph *whole, const int32_t *names, int32_t count,
                            leaf_graph *l) {
    members m;
    m.count = 0;
    memset(m.slot, 0xFF, sizeof m.slot);
    for (int32_t v = 0; v < count; v++) number_of(&m, names[v]);
    for (int32_t v = 0; v < count; v++) {
        const int32_t name = names[v];
        memset(l->adjacent[v], 0, sizeof l->adjacent[v]);
        l->adjacent[v][v / 64] = (uint64_t)1 << v % 64;
        l->degree[v] = whole->degree[name];
        for (int32_t p = 0; p < whole->degree[name]; p++) {
            const int32_t u = number_of(&m, whole->neighbour[whole->first[name] + p]);
            l->degree[v] -= u == v;
            if (u >= 0) l->adjacent[v][u / 64] |= (uint64_t)1 << u % 64;
        }
        l->fill[v] = count_pairs(l->degree[v]);
    }
    l->vertices = count;
    l->words = (m.count + 63) / 64;
}

/* Its neighbours become each other's. */
static void eliminate(leaf_graph *l, int32_t v) {
    uint64_t *clique = l->adjacent[v];
    const uint64_t own_bit = (uint64_t)1 << v % 64;
    const int32_t known = count_pairs(l->degree[v] - 1);
    clique[v / 64] &= ~own_bit;
    l->fill[v] = INT32_MAX;
    for (int32_t w = 0; 64 * w < l->vertices; w++)
        for (uint64_t bits = clique[w]; bits; bits &= bits - 1) {
            const int32_t u = 64 * w + __builtin_ctzll(bits);
            if (u >= l->vertices) break;
            int32_t degree = l->degree[u] - 1;
            l->adjacent[u][v / 64] &= ~own_bit;
            for (int32_t k = 0; k < l->words; k++) {
                degree += count_bits(clique[k] & ~l->adjacent[u][k]);
                l->adjacent[u][k] |= clique[k];
            }
            l->degree[u] = degree;
            l->fill[u] = count_pairs(degree) - known;
        }
}

void order_leaf(const subgraph *whole, int32_t *vertices, int32_t count) {
    leaf_graph l;
    int32_t names[LEAF_VERTICES];
    memcpy(names, vertices, count * sizeof *names);
    list_neighbours(whole, names, count, &l);
    for (int32_t k = 0; k < l.vertices; k++) {
        int32_t least = INT32_MAX, v = 0;
        for (int32_t u = 0; u < l.vertices; u++) least = l.fill[u] < least ? l.fill[u] : least;
        while (l.fill[v] != least) v++;
        vertices[k] = names[v];
        eliminate(&l, v);
    }
}
