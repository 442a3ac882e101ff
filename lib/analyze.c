/* The analysis: merge twins and pairs, order, find the elimination tree, relax it into fronts. */
#include "lib/symbolic.h"

#include <inttypes.h>
#include <pthread.h>
#include <time.h>

#define METIS_SECONDS_A_VERTEX 7e-6
#define METIS_SECONDS_AN_EDGE 6e-7
/* Up to here nobody waits for METIS, whose orderings are the reference. */
#define LITTLE_SECONDS 0.02

double metis_seconds(graph_size size) {
    return (double)size.vertices * METIS_SECONDS_A_VERTEX +
           (double)size.edges * METIS_SECONDS_AN_EDGE;
}

ordering_choice ordering_for(ordering_choice chosen, graph_size size) {
    if (chosen != ORDER_AUTO) return chosen;
    return metis_seconds(size) <= LITTLE_SECONDS ? ORDER_METIS : ORDER_PARALLEL;
}

typedef struct {
    runtime *run;
    const csr_matrix *a;
    front_tree *tree;
    region scratch;
    merged_graph merged;
    mf_status status;
} analysis;

static bool build_graph(analysis *work, const int32_t *partner) {
    front_tree *tree = work->tree;
    tree->partner = region_take(&tree->memory, tree->n, sizeof(int32_t));
    if (!tree->partner) return false;
    for (int32_t i = 0; i < tree->n; i++) tree->partner[i] = partner ? partner[i] : NONE;
    return merge_twins(work->run, work->a, tree->ordering != ORDER_NATURAL, &work->scratch,
                       &work->merged) &&
           (!partner || join_pairs(work->run, tree->n, partner, &work->scratch, &work->merged));
}

static graph_size size_of_graph(const analysis *work) {
    const graph *g = &work->merged.graph;
    return (graph_size){work->tree->n, g->vertices, g->start[g->vertices]};
}

static bool count_ordered(void *meter, int64_t unknowns) {
    return add_progress(meter, (double)unknowns);
}

static ordering_status order_vertices(const analysis *work, int32_t *order) {
    const graph *g = &work->merged.graph;
    const graph_size size = size_of_graph(work);
    const ordering_choice ordering = ordering_for(work->tree->ordering, size);
    if (!order) return ORDERING_NO_MEMORY;
    if (ordering == ORDER_METIS) return order_by_metis(g, order);
    if (ordering == ORDER_PARALLEL)
        return order_by_dissection(g, threads_for(work->run, 1e9 * metis_seconds(size)),
                                   (ordering_watch){count_ordered, &work->run->progress}, order);
    for (int32_t v = 0; v < g->vertices; v++) order[v] = v;
    return ORDERING_OK;
}

static mf_status build_tree(analysis *work) {
    runtime *run = work->run;
    region *scratch = &work->scratch;
    const graph *g = &work->merged.graph;
    elimination_tree e = {.vertex = region_take(scratch, work->a->n, sizeof(int32_t))};
    const ordering_status ordered = order_vertices(work, e.vertex);
    if (!add_progress(&run->progress, 0)) return cancelled(run);
    if (ordered == ORDERING_NO_MEMORY) return out_of_memory(run, "ordering");
    if (ordered == ORDERING_TOO_LARGE)
        return report(run, MF_BAD_INPUT,
                      "the graph has %" PRId64 " edges, too many for METIS; try ordering=parallel",
                      g->start[g->vertices]);

    supernodes s;
    if (!build_elimination_tree(run, g, scratch, &e) || !relax_supernodes(g, &e, scratch, &s) ||
        !build_fronts(run, work->a, &work->merged, &e, &s, scratch, work->tree))
        return out_of_memory(run, "building the tree");
    return MF_OK;
}

static void *build_tree_on_thread(void *argument) {
    analysis *work = argument;
    work->status = build_tree(work);
    return NULL;
}

/* The ordering counts its progress on that thread, and this one has to tell of it. */
static void join_attentively(pthread_t thread, progress_meter *progress) {
    const struct timespec pause = {0, 2000000};
    for (; progress->callback; nanosleep(&pause, NULL)) {
        if (pthread_tryjoin_np(thread, NULL) == 0) return;
        add_progress(progress, 0);
    }
    pthread_join(thread, NULL);
}

static mf_status build_tree_beside(analysis *work, const errand *meanwhile) {
    pthread_t thread;
    if (!meanwhile || !meanwhile->is_wanted(meanwhile->context, size_of_graph(work)) ||
        pthread_create(&thread, NULL, build_tree_on_thread, work) != 0)
        return build_tree(work);
    meanwhile->run(meanwhile->context);
    join_attentively(thread, &work->run->progress);
    return work->status;
}

mf_status analyze_pattern(runtime *run, const csr_matrix *a, ordering_choice ordering,
                          const int32_t *partner, const errand *meanwhile, front_tree *tree) {
    analysis work = {run, a, tree, {.book = &run->host_memory}};
    *tree = (front_tree){.memory = work.scratch, .ordering = ordering, .n = a->n};
    const mf_status status = build_graph(&work, ordering == ORDER_NATURAL ? NULL : partner)
                                 ? build_tree_beside(&work, meanwhile)
                                 : out_of_memory(run, "building the graph");
    region_clear(&work.scratch);
    return status;
}
