/* One level of coarsening: pair the vertices along heavy edges. */
#include "ordering/dissection/dissection.h"

#include <string.h>

enum {
    SINGLE = -1,
    HANDSHAKES = 3,   /* each pairs about half of the vertices that are left */
    SHUFFLED = 1 << 8 /* vertices at a time, which stay in the cache */
};

/* Pairs without an edge blur the graph, so they wait until this share of the vertices is single. */
#define STALLED_SHARE 0.8

typedef struct {
    const subgraph *g;
    int64_t heaviest;
    uint32_t seed;
    int32_t *mate;
    int32_t *choice; /* in a handshake */
} coarsening;

/* The single neighbour that v is best joined with, or v. Heavy edges between light vertices come
 * first, and both ends of an edge rank it alike: by the rating's leading bits, and then at random.
 */
static inline int32_t best_partner(const coarsening *c, int32_t v) {
    const subgraph *g = c->g;
    const int32_t *neighbour = g->neighbour + g->first[v], degree = g->degree[v];
    const int32_t *edge_weight = g->edge_weight ? g->edge_weight + g->first[v] : NULL;
    const int64_t room = c->heaviest - g->weight[v];
    const float own = (float)g->weight[v];
    uint64_t best = (uint32_t)v;
    for (int32_t p = 0; p < degree; p++) {
        const int32_t u = neighbour[p], weight = g->weight[u];
        const float edge = edge_weight ? (float)edge_weight[p] : 1;
        const float rating = edge / (own * (float)weight);
        uint32_t bits;
        memcpy(&bits, &rating, sizeof bits);
        const uint32_t tie =
            ((uint32_t)u + (uint32_t)v + c->seed) * ((uint32_t)(u ^ v) * 0x9E3779B1U | 1) >> 20;
        const uint64_t key = (uint64_t)((bits & ~0xFFFU) | tie) << 32 | (uint32_t)u;
        best = (c->mate[u] == SINGLE) & (weight <= room) & (key > best) ? key : best;
    }
    return (int32_t)(uint32_t)best;
}

static void join(const coarsening *c, int32_t u, int32_t v) { c->mate[u] = v, c->mate[v] = u; }

static void pair_greedily(const coarsening *c) {
    const int32_t n = c->g->vertices, step = (int32_t)(c->seed % 64 * 2 + 65);
    for (int32_t base = 0; base < n; base += SHUFFLED)
        for (int32_t k = 0; k < SHUFFLED; k++) {
            const int32_t v = base + k * step % SHUFFLED;
            if (v >= n || c->mate[v] != SINGLE) continue;
            const int32_t u = best_partner(c, v);
            if (u != v) join(c, u, v);
        }
}

static int64_t choose_partners(void *context, chunk part) {
    const coarsening *c = context;
    for (int32_t v = part.first; v < part.end; v++)
        if (c->mate[v] == SINGLE) c->choice[v] = best_partner(c, v);
    return 0;
}

static int64_t shake_hands(void *context, chunk part) {
    const coarsening *c = context;
    for (int32_t v = part.first; v < part.end; v++)
        if (c->mate[v] == SINGLE && c->choice[v] != v && c->choice[c->choice[v]] == v)
            c->mate[v] = c->choice[v];
    return 0;
}

/* Round a hub only one vertex finds a partner, and one without edges finds none. So vertices pair
 * up with others that have the same first neighbour, or none. */
static void pair_strangers(const coarsening *c) {
    const subgraph *g = c->g;
    int32_t *waiting_at = c->choice;
    for (int32_t v = 0; v <= g->vertices; v++) waiting_at[v] = SINGLE;
    for (int32_t v = 0; v < g->vertices; v++) {
        if (c->mate[v] != SINGLE || 2 * (int64_t)g->weight[v] > c->heaviest) continue;
        int32_t *waiting = &waiting_at[g->degree[v] ? g->neighbour[g->first[v]] : g->vertices];
        if (*waiting != SINGLE) join(c, *waiting, v);
        *waiting = *waiting == SINGLE ? v : SINGLE;
    }
}

static int32_t count_singles(const coarsening *c) {
    int32_t singles = 0;
    for (int32_t v = 0; v < c->g->vertices; v++) singles += c->mate[v] == SINGLE;
    return singles;
}

/* Returns the number of coarse vertices. */
static int32_t pair_up(const coarsening *c) {
    const int32_t n = c->g->vertices;
    memset(c->mate, 0xFF, n * sizeof *c->mate);
    for (int round = 0; round < HANDSHAKES && is_large_graph(c->g); round++) {
        for_each_chunk(n, true, choose_partners, (void *)c);
        for_each_chunk(n, true, shake_hands, (void *)c);
    }
    int32_t singles = count_singles(c);
    if (singles > n / 3) pair_greedily(c), singles = count_singles(c);
    if (singles > STALLED_SHARE * n) pair_strangers(c), singles = count_singles(c);
    return (n + singles) / 2;
}

static void number_pairs(const coarsening *c, int32_t *coarse_of) {
    for (int32_t v = 0, k = 0; v < c->g->vertices; v++) {
        const int32_t u = c->mate[v] == SINGLE ? v : c->mate[v];
        if (u >= v) coarse_of[v] = coarse_of[u] = k++;
    }
}

bool coarsen(const subgraph *g, int64_t heaviest, uint64_t seed, int32_t *coarse_of,
             subgraph *coarse) {
    int32_t *work = allocate_array(g->host, (2 * (int64_t)g->vertices + 1) * sizeof *work);
    if (!work) return false;
    const coarsening c = {g, heaviest, (uint32_t)seed, work, work + g->vertices};
    const int32_t pairs = pair_up(&c);
    number_pairs(&c, coarse_of);
    free_array(work);
    return contract(g, coarse_of, pairs, coarse);
}
