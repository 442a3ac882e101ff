/* Matching of least cost by shortest augmenting paths (Dijkstra on reduced costs), as in the method
 * of Duff and Koster. Costs are small whole numbers, so most edges tie at zero, a greedy start
 * matches nearly everything, and most searches that remain stay local. */
#include "ordering/ordering.h"

#include <stdbool.h>

enum { FREE = -1 };
enum { UNSEEN = -1, SETTLED = -2, EXHAUSTED = -3 }; /* places in the heap that are none */

/* The last few rows of a large mesh would each search most of it, and take longer than the
 * factorization. So every row looks NEARBY, and wider searches share a reserve of columns. */
enum { NEARBY = 32, LEAST_RESERVE = 1 << 17 };

typedef struct {
    const graph *g;
    const uint16_t *cost;
    int32_t *row_potential, *column_potential; /* their sum never exceeds an edge's cost */
    int32_t *row_of, *column_of;

    /* One search, by columns. Equal distances leave the heap in the order that they came. */
    int64_t *key; /* distance << 32 | arrival */
    int32_t *from_row, *place, *heap, *seen;
    int32_t heap_size, seen_count;
    int32_t goal; /* the nearest free column so far */
} matcher;

int64_t matching_work_size(int32_t vertices) { return 4 * (int64_t)vertices; }

static int32_t distance(const matcher *m, int32_t j) { return (int32_t)(m->key[j] >> 32); }

static void put(matcher *m, int32_t place, int32_t j) { m->place[m->heap[place] = j] = place; }

static void sift_up(matcher *m, int32_t j) {
    int32_t place = m->place[j];
    for (; place > 0 && m->key[m->heap[(place - 1) / 2]] > m->key[j]; place = (place - 1) / 2)
        put(m, place, m->heap[(place - 1) / 2]);
    put(m, place, j);
}

static int32_t settle_nearest(matcher *m) {
    const int32_t nearest = m->heap[0], last = m->heap[--m->heap_size];
    int64_t place = 0;
    for (int64_t child = 1; child < m->heap_size; place = child, child = 2 * child + 1) {
        child += child + 1 < m->heap_size && m->key[m->heap[child + 1]] < m->key[m->heap[child]];
        if (m->key[m->heap[child]] > m->key[last]) break;
        put(m, (int32_t)place, m->heap[child]);
    }
    put(m, (int32_t)place, last);
    m->place[nearest] = SETTLED;
    return nearest;
}

static bool beats_goal(const matcher *m, int64_t length) {
    return length < (m->goal == FREE ? INT32_MAX / 4 : distance(m, m->goal));
}

/* True while a shorter path may yet turn up. */
static bool is_open(const matcher *m) {
    return m->heap_size > 0 && beats_goal(m, distance(m, m->heap[0]));
}

static void relax_edges(matcher *m, int32_t i, int32_t so_far) {
    for (int64_t p = m->g->start[i]; p < m->g->start[i + 1] && beats_goal(m, so_far); p++) {
        const int32_t j = m->g->neighbour[p];
        if (m->cost[p] == NO_EDGE || m->place[j] < UNSEEN) continue;
        const int64_t length =
            (int64_t)so_far + m->cost[p] - m->row_potential[i] - m->column_potential[j];
        if (!beats_goal(m, length) || (m->place[j] != UNSEEN && length >= distance(m, j))) continue;
        if (m->place[j] == UNSEEN) {
            m->key[j] = m->seen_count;
            m->seen[m->seen_count++] = j;
            m->place[j] = m->heap_size++;
        }
        m->key[j] = length << 32 | (m->key[j] & INT32_MAX);
        m->from_row[j] = i;
        sift_up(m, j);
        if (m->row_of[j] == FREE) m->goal = j;
    }
}

/* Makes the path to the goal tight, and moves each of its rows to the next column. */
static void augment(matcher *m, int32_t root) {
    const int32_t length = distance(m, m->goal);
    m->row_potential[root] += length;
    for (int32_t k = 0; k < m->seen_count; k++) {
        const int32_t j = m->seen[k];
        if (m->place[j] != SETTLED) continue;
        m->column_potential[j] -= length - distance(m, j);
        m->row_potential[m->row_of[j]] += length - distance(m, j);
    }
    for (int32_t j = m->goal; j != FREE;) {
        const int32_t i = m->from_row[j], next = m->column_of[i];
        m->row_of[m->column_of[i] = j] = i;
        j = next;
    }
}

/* Gives up once it has seen more than `reach` columns. The columns of a search that fails short of
 * that lead to no free one, then or later, and are not seen again. */
static void match_row(matcher *m, int32_t root, int64_t reach) {
    m->heap_size = m->seen_count = 0;
    m->goal = FREE;
    relax_edges(m, root, 0);
    reach += m->seen_count;
    while (is_open(m) && m->seen_count <= reach) {
        const int32_t j = settle_nearest(m);
        relax_edges(m, m->row_of[j], distance(m, j));
    }
    if (!is_open(m) && m->goal != FREE) augment(m, root);
    for (int32_t k = 0; k < m->seen_count; k++)
        m->place[m->seen[k]] = m->heap_size == 0 ? EXHAUSTED : UNSEEN;
}

/* Loops that cost nothing, and then pairs, which may take a vertex from its loop. */
static void match_greedily(matcher *m) {
    const graph *g = m->g;
    for (int32_t i = 0; i < g->vertices; i++)
        for (int64_t p = g->start[i]; p < g->start[i + 1] && g->neighbour[p] <= i; p++)
            if (g->neighbour[p] == i && m->cost[p] == 0) m->row_of[i] = m->column_of[i] = i;
    for (int32_t i = 0; i < g->vertices; i++)
        for (int64_t p = g->start[i]; p < g->start[i + 1] && m->row_of[i] == FREE; p++) {
            const int32_t j = g->neighbour[p];
            if (m->cost[p] != 0 || (m->row_of[j] != FREE && m->row_of[j] != j)) continue;
            m->row_of[i] = m->column_of[i] = j;
            m->row_of[j] = m->column_of[j] = i;
        }
}

void match_cheaply(const graph *g, const uint16_t *cost, int64_t *work, matching result) {
    const int64_t n = g->vertices;
    int32_t *lists = (int32_t *)(work + n);
    matcher m = {g,
                 cost,
                 result.row_potential,
                 result.column_potential,
                 lists,
                 result.column_of,
                 work,
                 lists + n,
                 lists + 2 * n,
                 lists + 3 * n,
                 lists + 4 * n};
    for (int32_t i = 0; i < n; i++) {
        m.row_potential[i] = m.column_potential[i] = 0;
        m.row_of[i] = m.column_of[i] = FREE;
        m.place[i] = UNSEEN;
    }
    match_greedily(&m);
    for (int32_t i = 0; i < n; i++)
        if (m.column_of[i] == FREE) match_row(&m, i, NEARBY);
    int64_t reserve = LEAST_RESERVE + n;
    for (int32_t i = 0; i < n && reserve > 0; i++) {
        if (m.column_of[i] != FREE) continue;
        match_row(&m, i, reserve);
        reserve -= m.seen_count;
    }
}
