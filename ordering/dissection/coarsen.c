/* One level of coarsening: pair the vertices along heavy edges. */
#include "ordering/dissection/dissection.h"

#include <string.h>

enum {
    SINGLE = NO_MORE,
    HANDSHAKES = 3,   /* each pairs about half of the vertices that are left */
    SHUFFLED = 1 << 8 /* vertices at a time, which stay in the cache */
};

/* With this share of single vertices the handshakes end, and above the next one thread goes on. */
#define CONTENTED_SHARE 0.15
#define IMPATIENT_SHARE 0.45
/* Pairs without an edge blur the graph, so they wait until this share of the vertices is single. */
#define STALLED_SHARE 0.8

typedef struct {
    const subgraph *g;
    int64_t heaviest;
    uint32_t seed;
    int32_t *mate;
    int32_t *choice; /* in a handshake */
    int32_t *coarse_of;
    int32_t first_pair[CHUNKS + 1]; /* the number of the first that each chunk leads */
} coarsening;

static bool is_in_chunk(chunk part, int32_t v) {
    return (uint32_t)(v - part.first) < (uint32_t)(part.end - part.first);
}

/* The single neighbour that v is best joined with, or v. Heavy edges between light vertices come
 * first, and both ends of an edge rank it alike: by the rating's leading bits, and then at random.
 * Outside the `known` vertices, all count as single. */
static inline int32_t best_partner(const coarsening *c, int32_t v, chunk known) {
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
        best = (c->mate[is_in_chunk(known, u) ? u : v] == SINGLE) & (u != v) & (weight <= room) &
                       (key > best)
                   ? key
                   : best;
    }
    return (int32_t)(uint32_t)best;
}

static void join(const coarsening *c, int32_t u, int32_t v) { c->mate[u] = v, c->mate[v] = u; }

static int64_t count_singles(const coarsening *c, chunk part) {
    int32_t singles = 0;
    for (int32_t v = part.first; v < part.end; v++) singles += c->mate[v] == SINGLE;
    return singles;
}

/* pair_greedily leaves a vertex single if its best partner is another chunk's. Like the other ways
 * of pairing, it returns how many of the chunk are single. */
static int64_t pair_greedily(const coarsening *c, chunk part) {
    const int32_t step = (int32_t)(c->seed % 64 * 2 + 65);
    for (int64_t base = part.first; base < part.end; base += SHUFFLED)
        for (int32_t k = 0; k < SHUFFLED; k++) {
            const int32_t v = (int32_t)base + k * step % SHUFFLED;
            if (v >= part.end || c->mate[v] != SINGLE) continue;
            const int32_t u = best_partner(c, v, part);
            if (u != v && is_in_chunk(part, u)) join(c, u, v);
        }
    return count_singles(c, part);
}

static int64_t start_pairing(void *context, chunk part) {
    const coarsening *c = context;
    for (int32_t v = part.first; v < part.end; v++) c->mate[v] = SINGLE;
    return pair_greedily(c, part);
}

static int64_t choose_partners(void *context, chunk part) {
    const coarsening *c = context;
    for (int32_t v = part.first; v < part.end; v++)
        if (c->mate[v] == SINGLE) c->choice[v] = best_partner(c, v, (chunk){0, c->g->vertices});
    return 0;
}

static int64_t shake_hands(void *context, chunk part) {
    const coarsening *c = context;
    for (int32_t v = part.first; v < part.end; v++)
        if (c->mate[v] == SINGLE && c->choice[v] != v && c->choice[c->choice[v]] == v)
            c->mate[v] = c->choice[v];
    return count_singles(c, part);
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

/* Threads pair within their chunks, which is nearly all if neighbours have near numbers. Then the
 * rest choose each other, which needs no order among the threads either. */
static void pair_up(coarsening *c) {
    const int32_t n = c->g->vertices;
    const bool shared = is_large_graph(c->g);
    int64_t singles = for_each_chunk(n, shared, start_pairing, c);
    for (int round = 0; shared && round < HANDSHAKES && (double)singles > CONTENTED_SHARE * n;
         round++) {
        for_each_chunk(n, true, choose_partners, c);
        singles = for_each_chunk(n, true, shake_hands, c);
    }
    if (shared && (double)singles > IMPATIENT_SHARE * n) singles = pair_greedily(c, (chunk){0, n});
    if ((double)singles > STALLED_SHARE * n) pair_strangers(c);
}

/* A pair is led by its lower vertex, and a single one by itself. */
static bool leads(const coarsening *c, int32_t v) { return (uint32_t)c->mate[v] > (uint32_t)v; }

static int64_t count_leaders(void *context, chunk part) {
    coarsening *c = context;
    int32_t count = 0;
    for (int32_t v = part.first; v < part.end; v++) count += leads(c, v);
    return c->first_pair[part.number + 1] = count;
}

/* number_pairs lists the leaders in `choice`, and the next members in the array after it. */
static int64_t number_pairs(void *context, chunk part) {
    const coarsening *c = context;
    int32_t *next_member = c->choice + c->g->vertices + 1;
    for (int32_t v = part.first, k = c->first_pair[part.number]; v < part.end; v++) {
        next_member[v] = leads(c, v) ? c->mate[v] : NO_MORE;
        if (!leads(c, v)) continue;
        c->coarse_of[v] = c->coarse_of[c->mate[v] == SINGLE ? v : c->mate[v]] = k;
        c->choice[k++] = v;
    }
    return 0;
}

bool coarsen(const subgraph *g, int64_t heaviest, uint64_t seed, int32_t *coarse_of,
             subgraph *coarse) {
    const int64_t n = g->vertices;
    int32_t *work = allocate_array(g->host, (3 * n + 1) * sizeof *work);
    if (!work) return false;
    coarsening c = {.g = g,
                    .heaviest = heaviest,
                    .seed = (uint32_t)seed,
                    .mate = work,
                    .choice = work + n,
                    .coarse_of = coarse_of};
    pair_up(&c);
    const int64_t pairs = for_each_chunk(g->vertices, is_large_graph(g), count_leaders, &c);
    for (int k = 0; k < CHUNKS; k++) c.first_pair[k + 1] += c.first_pair[k];
    for_each_chunk(g->vertices, is_large_graph(g), number_pairs, &c);
    const bool done =
        contract(g, (clustering){(int32_t)pairs, coarse_of, c.choice, c.choice + n + 1}, coarse);
    free_array(work);
    return done;
}
