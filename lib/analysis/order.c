/* Who orders a graph: AMD, METIS or our own dissection. */
#include "lib/analysis/order.h"

#include "lib/base/pool.h"

#define METIS_SECONDS_A_VERTEX 7e-6
#define METIS_SECONDS_AN_EDGE 6e-7
/* Up to here nobody waits for METIS, whose dissections are the reference. */
#define LITTLE_SECONDS 0.02

/* A dissection takes longer than minimum degree, and saves some 40% of the flops. That pays within
 * a few factorizations from this many flops for each vertex and edge. */
#define DISSECTED_FLOPS_AN_ITEM 1e3

enum {
    /* From these sizes on, one thread's ordering and its tall tree would hold the others up. */
    LARGE_FOR_THREADS = 250000,
    LARGE_FOR_GPU = 2000,
    /* A smaller core than this is too soon ordered to be worth a look. */
    TINY_CORE = 500,
    /* A larger core than this is dissected whatever it looks like, if it is a mesh. */
    LARGE_CORE = 100000
};

double metis_seconds(graph_size size) {
    return (double)size.vertices * METIS_SECONDS_A_VERTEX +
           (double)size.edges * METIS_SECONDS_AN_EDGE;
}

ordering_choice ordering_for(ordering_choice chosen, graph_size size) {
    if (chosen != ORDER_AUTO) return chosen;
    return metis_seconds(size) <= LITTLE_SECONDS ? ORDER_METIS : ORDER_PARALLEL;
}

static graph_size size_of(const graph *g) {
    return (graph_size){.vertices = g->vertices, .edges = count_edges(g)};
}

bool needs_low_tree(const graph *g, int32_t gpu_copies) {
    return g->vertices >= LARGE_FOR_THREADS || (int64_t)g->vertices * gpu_copies >= LARGE_FOR_GPU;
}

bool dissection_may_pay(const graph *g, double flops) {
    return flops > DISSECTED_FLOPS_AN_ITEM * (double)(g->vertices + count_edges(g));
}

static ordering_choice choose(const graph *core, bool low_tree, memory_counter *counter) {
    const bool is_dissected = core->vertices > TINY_CORE && !is_network(core) &&
                              (low_tree || core->vertices > LARGE_CORE ||
                               dissection_may_pay(core, guess_flops(core, counter)));
    return is_dissected ? ordering_for(ORDER_AUTO, size_of(core)) : ORDER_MINIMUM_DEGREE;
}

typedef struct {
    pool arrays;
    progress_meter *progress;
} dissecting;

static void *take_array(void *d, int64_t bytes) {
    return pool_allocate(&((dissecting *)d)->arrays, bytes);
}
static void give_array(void *d, void *data, int64_t bytes) {
    pool_free(&((dissecting *)d)->arrays, data, bytes);
}
static bool count_ordered(void *d, int64_t unknowns) {
    return add_progress(((dissecting *)d)->progress, (double)unknowns);
}

static ordering_status dissect_graph(runtime *run, const graph *g, int32_t *order) {
    const int threads = threads_for(run, 1e9 * metis_seconds(size_of(g)));
    dissecting d = {.progress = &run->progress};
    const ordering_host host = {take_array, give_array, count_ordered, &d};
    pool_init(&d.arrays, host_source(&run->host_memory));
    const ordering_status status = pool_reserve(&d.arrays, dissection_bytes(g))
                                       ? order_by_dissection(g, threads, &host, order)
                                       : ORDERING_NO_MEMORY;
    pool_clear(&d.arrays);
    return status;
}

static ordering_status call_amd(runtime *run, const graph *g, int32_t *order) {
    SCOPED arena scratch = {.counter = &run->host_memory};
    int32_t *work = arena_allocate(&scratch, minimum_degree_work_size(g), sizeof *work);
    return work ? order_by_minimum_degree(g, work, order) : ORDERING_NO_MEMORY;
}

/* Our dissection stands in for a library that fails. That is worth a note only to a user who has
 * asked for the library. */
static ordering_status order_core(runtime *run, const graph *g, ordering_method method,
                                  int32_t *order) {
    static const char *const reasons[] = {
        [ORDERING_NO_MEMORY] = "took ordering=parallel, since %s has too little memory",
        [ORDERING_TOO_LARGE] = "took ordering=parallel, since the graph has too many edges for %s",
        [ORDERING_REPLACED] =
            "took ordering=parallel, since the program has loaded another %s in the place of ours",
        [ORDERING_FAILED] = "took ordering=parallel, since %s has failed"};
    if (g->vertices == 0) return ORDERING_OK;
    if (method.choice == ORDER_PARALLEL) return dissect_graph(run, g, order);
    const bool by_metis = method.choice == ORDER_METIS;
    const ordering_status status = by_metis ? order_by_metis(g, order) : call_amd(run, g, order);
    if (status == ORDERING_OK || (status == ORDERING_NO_MEMORY && !by_metis)) return status;
    if (method.is_users_choice) add_note(run, reasons[status], by_metis ? "METIS" : "AMD");
    return dissect_graph(run, g, order);
}

/* reduce_for applies the rules, and settles the method once it has seen what they leave. */
static bool reduce_for(runtime *run, ordering_method *method, reduced_graph *reduced) {
    const bool is_tiny = method->choice == ORDER_AUTO && reduced->core.vertices <= TINY_CORE;
    if (!is_tiny && !reduce_graph(run, method->low_tree, reduced)) return false;
    if (method->choice == ORDER_AUTO)
        method->choice = choose(&reduced->core, method->low_tree, &run->host_memory);
    if (method->choice == ORDER_MINIMUM_DEGREE) return true;
    const int32_t before = reduced->core.vertices;
    return put_dense_rows_last(run, reduced) &&
           (reduced->core.vertices == before || reduce_graph(run, method->low_tree, reduced));
}

/* keep_order takes a graph's own order if that causes no fill, as in a band. */
static bool keep_order(const graph *g, ordering_method *method, int32_t *order) {
    if (method->choice != ORDER_AUTO || method->low_tree || !is_free_of_fill(g)) return false;
    for (int32_t v = 0; v < g->vertices; v++) order[v] = v;
    method->choice = ORDER_NATURAL;
    return true;
}

bool order_graph(runtime *run, const graph *g, ordering_method *method, timeline *times,
                 int32_t *order) {
    if (keep_order(g, method, order)) return true;
    reduced_graph reduced = {.memory.counter = &run->host_memory, .core = *g, .order = order};
    int64_t timed = begin_span(times, "reduce the graph");
    ordering_status status = reduce_for(run, method, &reduced) ? ORDERING_OK : ORDERING_NO_MEMORY;
    end_span(times, timed);
    timed = begin_span(times, "order");
    if (status == ORDERING_OK) status = order_core(run, &reduced.core, *method, reduced.order);
    for (int32_t k = 0; status == ORDERING_OK && reduced.name && k < reduced.core.vertices; k++)
        reduced.order[k] = reduced.name[reduced.order[k]];
    const bool is_scattered = method->choice != ORDER_MINIMUM_DEGREE && reduced.order > order &&
                              reduced.core.vertices > 0;
    arena_free(&reduced.memory);
    const bool done =
        status == ORDERING_OK &&
        (!is_scattered || interleave(run, g, (int32_t)(reduced.order - order), order));
    end_span(times, timed);
    return done;
}
