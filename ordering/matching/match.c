/* Matching of least cost by shortest augmenting paths, as in the method of Duff and Koster. Costs
 * are small whole numbers, so most edges tie at zero, a greedy start matches nearly everything, and
 * most searches that remain stay local.
 *
 * Threads search for a batch of rows at once, all on the matching as it was. Then the paths are
 * taken in order, and one that crosses an earlier one is searched again. The batches depend on the
 * graph alone, so the result does not depend on the threads. */
#include "ordering/matching/search.h"

#include <string.h>

enum {
    /* The last few rows of a large mesh would each search most of it, and take longer than the
     * factorization. So every row looks through the edges of a few rows of the mean length, and
     * wider searches share a reserve. Edges are counted, since a dense row has as many as all
     * others. */
    NEARBY_ROWS = 32,
    MIN_RESERVE = 1 << 19,
    EDGES_A_SPARE_EDGE = 8,

    VERTICES_A_ROW_IN_BATCH = 256, /* so that few paths cross */
    MIN_BATCH = 64,
    LARGEST_BATCH = 2048,
    MAX_THREADS = 8, /* each needs an array over all columns */
    THREAD_ROOM = 1024,
    LONGEST_PROPOSAL = 40
};

typedef struct {
    search_outcome outcome;
    augmentation path;
    visit columns[LONGEST_PROPOSAL];
} proposal;

typedef struct {
    partial_matching m;
    searcher main;
    int32_t *changed_in; /* the last batch, counted from 1, that changed each column */
    int32_t *free_rows;
    proposal *proposals;
    int64_t *thread_work;
} matcher;

static int32_t batch_size(int32_t vertices) {
    const int32_t size = vertices / VERTICES_A_ROW_IN_BATCH;
    return size < MIN_BATCH ? 0 : size < LARGEST_BATCH ? size : LARGEST_BATCH;
}

static int64_t proposals_size(int32_t vertices) {
    return batch_size(vertices) * (int64_t)(sizeof(proposal) / sizeof(int64_t));
}

static int searching_threads(int threads) { return threads < MAX_THREADS ? threads : MAX_THREADS; }

int64_t matching_work_size(int32_t vertices, int threads) {
    const int64_t of_threads = searching_threads(threads) * searcher_size(vertices, THREAD_ROOM);
    return (3 * (int64_t)vertices + 1) / 2 + searcher_size(vertices, vertices) +
           proposals_size(vertices) + (batch_size(vertices) ? of_threads : 0);
}

static bool is_free_of_cost(const partial_matching *m, int32_t i, int32_t j) {
    int64_t low = m->g->start[i];
    for (int64_t high = m->g->start[i + 1]; high - low > 1;) {
        const int64_t middle = low + (high - low) / 2;
        *(m->g->neighbour[middle] <= j ? &low : &high) = middle;
    }
    return m->cost[low] == 0;
}

/* Loops that cost nothing, and then pairs, which may take a vertex from its loop. */
static void match_greedily(const partial_matching *m, int threads) {
    const graph *g = m->g;
#pragma omp parallel for num_threads(threads)
    for (int32_t i = 0; i < g->vertices; i++) {
        m->row_potential[i] = m->column_potential[i] = 0;
        m->row_of[i] = m->column_of[i] = FREE;
        for (int64_t p = g->start[i]; p < g->start[i + 1] && g->neighbour[p] <= i; p++)
            if (g->neighbour[p] == i && m->cost[p] == 0) m->row_of[i] = m->column_of[i] = i;
    }
    for (int32_t i = 0; i < g->vertices; i++)
        for (int64_t p = g->start[i]; p < g->start[i + 1] && m->row_of[i] == FREE; p++) {
            const int32_t j = g->neighbour[p];
            if (m->cost[p] != 0 || (m->row_of[j] != FREE && m->row_of[j] != j) ||
                !is_free_of_cost(m, j, i))
                continue;
            m->row_of[i] = m->column_of[i] = j;
            m->row_of[j] = m->column_of[j] = i;
        }
}

static int64_t nearby_edges(const graph *g) {
    return NEARBY_ROWS * (1 + g->start[g->vertices] / g->vertices);
}

static void take_path(matcher *w, augmentation path, int32_t batch) {
    augment(&w->m, path);
    for (int32_t k = 0; k < path.count; k++) w->changed_in[path.columns[k].column] = batch;
}

static void match_row(matcher *w, int32_t root, int64_t reach, int32_t batch) {
    augmentation path;
    const search_outcome outcome = find_path(&w->main, root, reach, &path);
    if (outcome == FOUND) take_path(w, path, batch);
    if (outcome == NO_PATH) shun_seen_columns(&w->main);
}

static void propose(searcher *s, int32_t root, proposal *p) {
    p->outcome = find_path(s, root, nearby_edges(s->m->g), &p->path);
    if (p->outcome == FOUND && p->path.count > LONGEST_PROPOSAL) p->outcome = NO_ROOM;
    if (p->outcome == FOUND)
        p->path.columns = memcpy(p->columns, p->path.columns, p->path.count * sizeof(visit));
}

static void consider(matcher *w, int32_t root, const proposal *p, int32_t batch) {
    bool holds = p->outcome == FOUND;
    for (int32_t k = 0; holds && k < p->path.count; k++)
        holds = w->changed_in[p->columns[k].column] != batch;
    if (holds)
        take_path(w, p->path, batch);
    else if (p->outcome != TOO_FAR)
        match_row(w, root, nearby_edges(w->m.g), batch);
}

/* A batch takes rows from all over the list, since neighbours there are often so in the graph. */
static void match_in_batches(matcher *w, int32_t count, int32_t batches, int threads) {
    const int32_t n = w->m.g->vertices;
    const int searching = searching_threads(threads);
    searcher own[MAX_THREADS];
#pragma omp parallel num_threads(threads)
    {
#pragma omp for schedule(static)
        for (int t = 0; t < searching; t++)
            own[t] = new_searcher(&w->m, THREAD_ROOM,
                                  w->thread_work + t * searcher_size(n, THREAD_ROOM));
        for (int32_t batch = 0; batch < batches; batch++) {
            const int32_t *rows = w->free_rows + batch, size = (count - batch - 1) / batches + 1;
#pragma omp for schedule(static)
            for (int t = 0; t < searching; t++) {
                searcher s = own[t];
                for (int64_t k = size * t / searching; k < size * (t + 1) / searching; k++)
                    propose(&s, rows[k * batches], &w->proposals[k]);
            }
#pragma omp single
            for (int64_t k = 0; k < size; k++)
                consider(w, rows[k * batches], &w->proposals[k], batch + 1);
        }
    }
}

static void match_within(int64_t reserve, const graph *g, const uint16_t *cost, int threads,
                         int64_t *work, matching result) {
    const int32_t n = g->vertices;
    int32_t *lists = (int32_t *)work;
    matcher w = {{g, cost, result.row_potential, result.column_potential, lists, result.column_of},
                 .changed_in = memset(lists + n, 0, n * sizeof *lists),
                 .free_rows = lists + 2 * (int64_t)n};
    work += (3 * (int64_t)n + 1) / 2;
    w.main = new_searcher(&w.m, n, work);
    work += searcher_size(n, n);
    w.proposals = (proposal *)work;
    w.thread_work = work + proposals_size(n);

    match_greedily(&w.m, threads);
    int32_t count = 0;
    for (int32_t i = 0; i < n; i++)
        if (result.column_of[i] == FREE) w.free_rows[count++] = i;
    if (batch_size(n) > 0 && count >= MIN_BATCH)
        match_in_batches(&w, count, (count - 1) / batch_size(n) + 1, threads);
    else
        for (int32_t k = 0; k < count; k++) match_row(&w, w.free_rows[k], nearby_edges(g), 0);

    for (int32_t k = 0; k < count && reserve > 0; k++) {
        if (result.column_of[w.free_rows[k]] != FREE) continue;
        match_row(&w, w.free_rows[k], reserve, 0);
        reserve -= w.main.edges_seen;
    }
}

void match_cheaply(const graph *g, const uint16_t *cost, int threads, int64_t *work,
                   matching result) {
    match_within(MIN_RESERVE + g->start[g->vertices] / EDGES_A_SPARE_EDGE, g, cost, threads, work,
                 result);
}

void match_completely(const graph *g, const uint16_t *cost, int threads, int64_t *work,
                      matching result) {
    match_within(INT64_MAX, g, cost, threads, work, result);
}
