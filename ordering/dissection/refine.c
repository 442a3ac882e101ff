/* Refinement of a separator in the manner of Fiduccia and Mattheyses.
 *
 * A pass pushes the separator one way. A vertex that leaves it pulls in its neighbours on the far
 * side; the one that pulls least goes first, also at a loss, and in the end the pass goes back to
 * the best state that it saw. */
#include "ordering/dissection/dissection.h"

#include <math.h>

typedef struct {
    int64_t key; /* the gain, and below it the time, so that the latest of equals goes first */
    int32_t vertex;
} entry;

typedef struct {
    const subgraph *g;
    cut *c;
    entry *heap;
    int32_t *place; /* in the heap */
    int32_t heap_size;
    uint32_t time;
    int32_t *separator, count;
    int32_t *log, logged; /* v as it left the separator, and ~v as it was pulled in */
} refinement;

/* The sides' difference, as a share of all: the cost has no bound as it nears this. */
#define MAX_IMBALANCE 0.8
#define IMBALANCE_COST 0.3
/* A pass gives up where the cost has risen by this many vertices times the root of their number,
 * which is about the edge of a sheet; and refinement does where a pass gains less than this share.
 */
#define HIGHEST_CLIMB 1.5
#define MIN_GAIN 0.005

enum { MAX_PASSES = 8 };

/* A pass makes so many moves without a gain, for each vertex of the separator. */
static const double patience_of[] = {[HASTY] = 0.125, [USUAL] = 2, [PATIENT] = 8};

double cost_of(const int64_t weight[3]) {
    const double total = (double)(weight[LEFT] + weight[RIGHT] + weight[SEPARATOR]);
    const double imbalance = (double)(weight[LEFT] - weight[RIGHT]) / (MAX_IMBALANCE * total);
    const double square = imbalance * imbalance;
    if (square >= 1) return 1e30 * square;
    return ((double)weight[SEPARATOR] + 0.5) * (1 + IMBALANCE_COST * square) /
           (1 - square * square);
}

static int64_t key_of(refinement *r, int64_t gain) { return gain * ((int64_t)1 << 32) + r->time++; }

static void put(refinement *r, int32_t place, entry e) {
    r->heap[place] = e;
    r->place[e.vertex] = place;
}

static void sift_up(refinement *r, int32_t place, entry e) {
    for (; place > 0 && r->heap[(place - 1) / 2].key < e.key; place = (place - 1) / 2)
        put(r, place, r->heap[(place - 1) / 2]);
    put(r, place, e);
}

static int32_t pop(refinement *r) {
    const int32_t top = r->heap[0].vertex, size = --r->heap_size;
    int32_t place = 0;
    for (int64_t child = 1; child < size; place = (int32_t)child, child = 2 * child + 1) {
        child += (child + 1 < size) & (r->heap[child + 1].key > r->heap[child].key);
        put(r, place, r->heap[child]);
    }
    sift_up(r, place, r->heap[size]);
    return top;
}

static void move(refinement *r, int32_t v, uint8_t to) {
    r->c->weight[r->c->side[v]] -= r->g->weight[v];
    r->c->weight[to] += r->g->weight[v];
    r->c->side[v] = to;
}

static void enqueue(refinement *r, int32_t v, uint8_t far) {
    const subgraph *g = r->g;
    const int32_t *neighbour = g->neighbour + g->first[v];
    const uint8_t *side = r->c->side;
    int32_t gain = g->weight[v];
    for (int32_t p = 0; p < g->degree[v]; p++)
        gain -= g->weight[neighbour[p]] & -(side[neighbour[p]] == far);
    sift_up(r, r->heap_size++, (entry){key_of(r, gain), v});
}

/* Its neighbours in the separator now have that much less to pull. */
static void pull_in(refinement *r, int32_t v, uint8_t far) {
    const subgraph *g = r->g;
    const int32_t *neighbour = g->neighbour + g->first[v], degree = g->degree[v];
    move(r, v, SEPARATOR);
    r->log[r->logged++] = ~v;
    for (int32_t p = 0; p < degree; p++) {
        const int32_t u = neighbour[p];
        if (r->c->side[u] != SEPARATOR || u == v) continue;
        const int64_t gain = (r->heap[r->place[u]].key >> 32) + g->weight[v];
        sift_up(r, r->place[u], (entry){key_of(r, gain), u});
    }
    enqueue(r, v, far);
}

static void go_back(refinement *r, int32_t kept, uint8_t far) {
    while (r->logged > kept) {
        const int32_t v = r->log[--r->logged];
        move(r, v < 0 ? ~v : v, v < 0 ? far : SEPARATOR);
    }
    int32_t count = 0;
    for (int32_t k = 0; k < r->count; k++)
        if (r->c->side[r->separator[k]] == SEPARATOR) r->separator[count++] = r->separator[k];
    for (int32_t k = 0; k < kept; k++)
        if (r->log[k] < 0 && r->c->side[~r->log[k]] == SEPARATOR)
            r->separator[count++] = ~r->log[k];
    r->count = count;
}

/* Returns the new cost. */
static double push_separator(refinement *r, uint8_t near) {
    const subgraph *g = r->g;
    const uint8_t far = near == LEFT ? RIGHT : LEFT;
    const int64_t patience = (int64_t)(patience_of[r->c->effort] * (r->count + 1)) + 1;
    const double highest = 1 + HIGHEST_CLIMB / sqrt(r->count + 1);
    r->heap_size = r->logged = 0;
    r->time = 0;
    for (int32_t k = 0; k < r->count; k++) enqueue(r, r->separator[k], far);
    double best = cost_of(r->c->weight);
    int32_t kept = 0;
    for (int64_t losses = 0; r->heap_size > 0 && losses < patience; losses++) {
        const int32_t v = pop(r), *neighbour = g->neighbour + g->first[v], degree = g->degree[v];
        move(r, v, near);
        r->log[r->logged++] = v;
        for (int32_t p = 0; p < degree; p++)
            if (r->c->side[neighbour[p]] == far) pull_in(r, neighbour[p], far);
        const double cost = cost_of(r->c->weight);
        if (cost < best) best = cost, kept = r->logged, losses = -1;
        if (cost > highest * best) break;
    }
    go_back(r, kept, far);
    return best;
}

bool refine_cut(const subgraph *g, cut *c) {
    const int64_t n = g->vertices;
    refinement r = {g, c, allocate_array(g->host, (n + 1) * (sizeof(entry) + 4 * sizeof(int32_t)))};
    if (!r.heap) return false;
    r.place = (int32_t *)(r.heap + n + 1);
    r.separator = r.place + n + 1;
    r.log = r.separator + n + 1;
    for (int32_t v = 0; v < n; v++) {
        r.separator[r.count] = v;
        r.count += c->side[v] == SEPARATOR;
    }
    uint8_t near = c->weight[LEFT] < c->weight[RIGHT] ? LEFT : RIGHT;
    double cost = cost_of(c->weight);
    for (int pass = 0; pass < MAX_PASSES; pass++, near = near == LEFT ? RIGHT : LEFT) {
        const double before = cost;
        cost = push_separator(&r, near);
        if (pass > 0 && cost >= (1 - MIN_GAIN) * before) break;
    }
    free_array(r.heap);
    return true;
}
