/* Reduction rules: vertices whose place in the order is plain are taken out of the graph.
 *
 * A simplicial vertex, whose neighbours are a clique, causes no fill and goes first. That may make
 * its neighbours simplicial. A vertex with two neighbours only turns its edges into one; a round
 * takes no two that are adjacent, so a long chain of them is halved again and again, and becomes a
 * low tree. Each round ends by building the graph that is left. */
#include "lib/analysis/order.h"

#include <string.h>

enum {
    /* The test for a clique takes the square of the degree. */
    MAX_SIMPLICIAL_DEGREE = 32,
    /* A low tree grows by so many simplicial vertices, one upon another, in a round. */
    LEVELS_A_ROUND = 4,
    /* A vertex with so few neighbours is tested whatever the mean is. */
    FEW_NEIGHBOURS = 3
};

/* A simplicial vertex has no more neighbours than any of them has. So the search starts only from
 * rows up to this share of the mean length, which spares it most of a mesh. */
#define SHORT_ROW_SHARE 0.75
/* A round costs a copy of the graph, and must take out this share of its vertices and edges. That
 * also keeps the time of all rounds linear. */
#define LEAST_SHARE 0.1

/* The states of a vertex. Those before SIMPLICIAL are still in the graph. */
enum { STAYS, QUEUED, BESIDE_LINK, SIMPLICIAL, LINK, DENSE };

typedef struct {
    const graph *g;
    uint8_t *state;
    int32_t *degree; /* without the loop and the simplicial neighbours */
    int32_t *queue;  /* a ring of those that are to be tested */
    _Atomic int64_t *found;
    int32_t *taken, taken_count;
    int64_t taken_size;
    int32_t *number; /* of each vertex that stays, in the next graph */
    int32_t *kept;   /* the inverse of that */
} round_state;

static bool stays(const round_state *r, int32_t v) { return r->state[v] < SIMPLICIAL; }

static bool is_simplicial(const round_state *r, int32_t v) {
    const graph *g = r->g;
    if (r->degree[v] <= 1) return true;
    if (r->degree[v] > MAX_SIMPLICIAL_DEGREE) return false;
    int32_t clique[MAX_SIMPLICIAL_DEGREE], size = 0;
    for (int64_t p = g->start[v]; size < r->degree[v]; p++) {
        const int32_t u = g->neighbour[p];
        if (u == v || !stays(r, u)) continue;
        for (int32_t k = 0; k < size; k++)
            if (!are_adjacent(g, clique[k], u)) return false;
        clique[size++] = u;
    }
    return true;
}

/* size_of returns about what the graph loses with v: the vertex, and its edges at both ends. */
static int64_t size_of(const round_state *r, int32_t v) {
    return 1 + 2 * (int64_t)row_length(r->g, v);
}

static bool is_worth_a_round(const graph *g, int64_t size) {
    return (double)size >= LEAST_SHARE * (double)(g->vertices + count_edges(g));
}

/* survey finds the degrees, sets queue[v] for each simplicial v, and sums what the rules apply to.
 */
static void survey(const void *context, span vertices) {
    const round_state *r = context;
    const graph *g = r->g;
    const double short_row = SHORT_ROW_SHARE * (double)count_edges(g) / g->vertices;
    int64_t found = 0;
    for (int32_t v = vertices.first; v < vertices.end; v++) {
        int32_t degree = 0;
        for (int64_t p = g->start[v]; p < g->start[v + 1]; p++) degree += g->neighbour[p] != v;
        r->degree[v] = degree;
        r->queue[v] =
            (degree <= FEW_NEIGHBOURS || row_length(g, v) <= short_row) && is_simplicial(r, v);
        if (r->queue[v] || degree == 2) found += size_of(r, v);
    }
    *r->found += found;
}

static void take(round_state *r, int32_t v, uint8_t state) {
    r->state[v] = state;
    r->taken[r->taken_count++] = v;
    r->taken_size += size_of(r, v);
}

/* take_simplicial goes level by level, so that a tree is taken from its leaves to its middle. */
static void take_simplicial(round_state *r, int32_t levels) {
    const graph *g = r->g;
    int32_t head = 0, waiting = 0;
    for (int32_t v = 0; v < g->vertices; v++)
        if (r->queue[v]) r->queue[waiting++] = v, r->state[v] = QUEUED;
    for (int32_t level = 0, tail = waiting % g->vertices; level < levels && waiting > 0; level++)
        for (int32_t left = waiting; left > 0; left--) {
            const int32_t v = r->queue[head];
            head = head + 1 < g->vertices ? head + 1 : 0, waiting--;
            r->state[v] = STAYS;
            if (level > 0 && !is_simplicial(r, v)) continue;
            take(r, v, SIMPLICIAL);
            for (int64_t p = g->start[v]; p < g->start[v + 1]; p++) {
                const int32_t u = g->neighbour[p];
                if (--r->degree[u] > MAX_SIMPLICIAL_DEGREE || r->state[u] != STAYS) continue;
                r->state[r->queue[tail] = u] = QUEUED;
                tail = tail + 1 < g->vertices ? tail + 1 : 0, waiting++;
            }
        }
}

static void take_links(round_state *r) {
    const graph *g = r->g;
    for (int32_t v = 0; v < g->vertices; v++) {
        if (r->state[v] >= BESIDE_LINK || r->degree[v] != 2) continue;
        take(r, v, LINK);
        for (int64_t p = g->start[v]; p < g->start[v + 1]; p++)
            if (stays(r, g->neighbour[p])) r->state[g->neighbour[p]] = BESIDE_LINK;
    }
}

/* across returns the other neighbour of a link beside v. */
static int32_t across(const round_state *r, int32_t link, int32_t v) {
    const int32_t *u = r->g->neighbour + r->g->start[link];
    while (*u == v || !stays(r, *u)) u++;
    return *u;
}

static int64_t write_reduced_row(const void *context, int32_t w, int32_t *neighbour) {
    const round_state *r = context;
    const int32_t v = r->kept[w];
    int64_t count = 0;
    for (int64_t p = r->g->start[v]; p < r->g->start[v + 1]; p++) {
        const int32_t u = r->g->neighbour[p];
        if (stays(r, u)) neighbour[count++] = r->number[u];
        if (r->state[u] == LINK) neighbour[count++] = r->number[across(r, u, v)];
    }
    return count;
}

/* shrink puts the taken vertices at `place` in the order, and builds the graph of the others. */
static bool shrink(reduced_graph *reduced, round_state *r, int32_t *place, int threads) {
    const graph *g = r->g;
    const int32_t count = g->vertices - r->taken_count;
    SCOPED arena scratch = {.counter = reduced->memory.counter};
    arena memory = {.counter = reduced->memory.counter};
    int64_t *room = arena_allocate(&scratch, count + 1, sizeof *room);
    int32_t *weight = arena_allocate(&memory, count, sizeof *weight);
    int32_t *name = arena_allocate(&memory, count, sizeof *name);
    graph next = {.vertices = count, .weight = weight};
    bool built = room && !memory.failed;
    if (built) {
        for (int32_t k = 0; k < r->taken_count; k++) place[k] = name_in(reduced, r->taken[k]);
        r->number = r->degree, r->kept = r->queue;
        room[0] = 0;
        for (int32_t v = 0, w = 0; w < count; v++) {
            if (!stays(r, v)) continue;
            r->kept[r->number[v] = w] = v;
            weight[w] = g->weight[v], name[w] = name_in(reduced, v);
            room[w + 1] = room[w] + row_length(g, v);
            w++;
        }
        built = build_rows((graph_recipe){write_reduced_row, r, room}, threads, &memory, &next);
    }
    arena_free(&reduced->memory);
    reduced->memory = memory, reduced->core = next, reduced->name = name;
    return built;
}

static round_state new_round(const reduced_graph *reduced, arena *scratch) {
    const int32_t n = reduced->core.vertices;
    return (round_state){.g = &reduced->core,
                         .state = arena_allocate(scratch, n, sizeof(uint8_t)),
                         .degree = arena_allocate(scratch, n, sizeof(int32_t)),
                         .taken = arena_allocate(scratch, n, sizeof(int32_t)),
                         .queue = arena_allocate(scratch, n, sizeof(int32_t))};
}

bool reduce_graph(const runtime *run, bool low_tree, reduced_graph *reduced) {
    SCOPED arena scratch = {.counter = reduced->memory.counter};
    round_state r = new_round(reduced, &scratch);
    if (scratch.failed) return false;
    for (int32_t n; (n = reduced->core.vertices) > 0;) {
        const int threads = threads_for(run, (double)count_edges(r.g));
        _Atomic int64_t found = 0;
        r.found = &found, r.taken_count = 0, r.taken_size = 0;
        memset(r.state, STAYS, n);
        for_each_range(n, threads, survey, &r);
        if (found == 0 || (low_tree && !is_worth_a_round(r.g, found))) break;
        take_simplicial(&r, low_tree ? LEVELS_A_ROUND : n);
        take_links(&r);
        if (!is_worth_a_round(r.g, r.taken_size)) break;
        if (!shrink(reduced, &r, reduced->order, threads)) return false;
        reduced->order += r.taken_count;
    }
    return true;
}

bool put_dense_rows_last(const runtime *run, reduced_graph *reduced) {
    const graph *g = &reduced->core;
    const int threads = threads_for(run, (double)count_edges(g));
    int32_t longest = 0;
#pragma omp parallel for num_threads(threads) reduction(max : longest)
    for (int32_t v = 0; v < g->vertices; v++) longest = max32(longest, row_length(g, v));
    const int64_t limit = DENSE_MULTIPLE * count_edges(g) / max32(g->vertices, 1);
    if (longest <= limit) return true;

    SCOPED arena scratch = {.counter = reduced->memory.counter};
    round_state r = new_round(reduced, &scratch);
    if (scratch.failed) return false;
    for (int32_t v = 0; v < g->vertices; v++) {
        r.state[v] = STAYS;
        if (row_length(g, v) > limit) take(&r, v, DENSE);
    }
    return shrink(reduced, &r, reduced->order + g->vertices - r.taken_count, threads);
}
