/* One level of coarsening: pair the vertices along heavy edges, and contract the pairs. */
#include "ordering/dissection/dissection.h"

#include <stdatomic.h>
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
    int32_t *choice; /* in a handshake; later the first vertex of each coarse one */
    int32_t *coarse_of;
    subgraph *coarse;
    atomic_bool out_of_memory;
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
static int32_t pair_up(coarsening *c) {
    const int32_t n = c->g->vertices;
    memset(c->mate, 0xFF, n * sizeof *c->mate);
    for (int round = 0; round < HANDSHAKES && is_large_graph(c->g); round++) {
        for_each_chunk(n, true, choose_partners, c);
        for_each_chunk(n, true, shake_hands, c);
    }
    int32_t singles = count_singles(c);
    if (singles > n / 3) pair_greedily(c), singles = count_singles(c);
    if (singles > STALLED_SHARE * n) pair_strangers(c), singles = count_singles(c);
    return (n + singles) / 2;
}

/* Each row's start leaves room for all the edges of its pair. */
static void number_pairs(const coarsening *c) {
    const subgraph *g = c->g;
    subgraph *coarse = c->coarse;
    coarse->first[0] = 0;
    coarse->total_weight = g->total_weight;
    for (int32_t v = 0, k = 0; v < g->vertices; v++) {
        const bool single = c->mate[v] == SINGLE;
        const int32_t u = single ? v : c->mate[v];
        if (u < v) continue;
        c->coarse_of[v] = c->coarse_of[u] = k;
        c->choice[k] = v;
        coarse->weight[k] = g->weight[v] + (single ? 0 : g->weight[u]);
        coarse->first[k + 1] = coarse->first[k] + g->degree[v] + (single ? 0 : g->degree[u]);
        k++;
    }
}

/* A coarse row in the making, apart from the graph until its length is known. */
typedef struct {
    int32_t *weight_to; /* each coarse vertex; zero between rows */
    int32_t *reached, count;
} coarse_row;

static inline void add_edges(const coarsening *c, int32_t v, coarse_row *row) {
    const subgraph *g = c->g;
    const int32_t *neighbour = g->neighbour + g->first[v], degree = g->degree[v];
    const int32_t *edge_weight = g->edge_weight ? g->edge_weight + g->first[v] : NULL;
    int32_t count = row->count;
    for (int32_t p = 0; p < degree; p++) {
        const int32_t k = row->reached[count] = c->coarse_of[neighbour[p]];
        const uint32_t sum =
            (uint32_t)row->weight_to[k] + (uint32_t)(edge_weight ? edge_weight[p] : 1);
        count += row->weight_to[k] == 0;
        row->weight_to[k] = sum < INT32_MAX ? (int32_t)sum : INT32_MAX;
    }
    row->count = count;
}

static int64_t contract_rows(void *context, chunk part) {
    coarsening *c = context;
    subgraph *coarse = c->coarse;
    int32_t *weight_to = allocate_array(coarse->host, coarse->vertices * sizeof *weight_to);
    if (!weight_to) {
        c->out_of_memory = true;
        return 0;
    }
    memset(weight_to, 0, coarse->vertices * sizeof *weight_to);
    const int64_t start = coarse->first[part.first];
    int64_t end = start;
    for (int32_t k = part.first; k < part.end; k++) {
        const int32_t v = c->choice[k];
        coarse_row row = {weight_to, coarse->neighbour + end, 0};
        weight_to[k] = 1; /* so that the pair's own edge is left out */
        add_edges(c, v, &row);
        if (c->mate[v] != SINGLE) add_edges(c, c->mate[v], &row);
        weight_to[k] = 0;
        for (int32_t p = 0; p < row.count; p++) {
            coarse->edge_weight[end + p] = weight_to[row.reached[p]];
            weight_to[row.reached[p]] = 0;
        }
        if (k > part.first) coarse->first[k] = end;
        coarse->degree[k] = row.count;
        end += row.count;
    }
    free_array(weight_to);
    return end - start;
}

bool coarsen(const subgraph *g, int64_t heaviest, uint64_t seed, int32_t *coarse_of,
             subgraph *coarse) {
    int32_t *work = allocate_array(g->host, (2 * (int64_t)g->vertices + 1) * sizeof *work);
    if (!work) return false;
    coarsening c = {g,         heaviest, (uint32_t)seed, work, work + g->vertices,
                    coarse_of, coarse,   false};
    bool done = allocate_subgraph(g->host, coarse, pair_up(&c), g->edges, true);
    if (done) {
        number_pairs(&c);
        coarse->edges = for_each_chunk(coarse->vertices, is_large_graph(g), contract_rows, &c);
        done = !c.out_of_memory;
    }
    if (!done) free_subgraph(coarse);
    free_array(work);
    return done;
}
