/* The analysis: merge supervariables and pairs, order, find the elimination tree, relax it into
 * fronts. */
#include "lib/analysis/symbolic.h"

#include "lib/base/pool.h"

#include <pthread.h>
#include <time.h>

#define METIS_SECONDS_A_VERTEX 7e-6
#define METIS_SECONDS_AN_EDGE 6e-7
/* Up to here nobody waits for METIS, whose orderings are the reference. */
#define LITTLE_SECONDS 0.02
/* A kept ordering is poor once its flops have grown by this factor. New entries raise a new
 * ordering's too, so a small growth does not say that one would be better. */
#define TOLERATED_GROWTH 1.5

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
    const schur_list *schur;
    assembly_tree *tree;
    arena scratch;
    ordering_request ordering;
    const int32_t *partner;
    merged_graph merged;
    mf_status status;
} analysis;

static bool build_graph(analysis *work) {
    const int32_t *partner = work->partner;
    assembly_tree *tree = work->tree;
    tree->partner = arena_allocate(&tree->memory, tree->n, sizeof(int32_t));
    if (!tree->partner) return false;
    for (int32_t i = 0; i < tree->n; i++) tree->partner[i] = partner ? partner[i] : NONE;
    return merge_supervariables(work->run, work->a, tree->ordering != ORDER_NATURAL,
                                work->schur->place, &work->scratch, &work->merged) &&
           (!partner || join_pairs(work->run, tree->n, partner, &work->scratch, &work->merged));
}

static graph_size size_of_graph(const analysis *work) {
    const graph *g = &work->merged.graph;
    return (graph_size){work->tree->n, g->vertices, g->start[g->vertices]};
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

static ordering_status dissect_graph(runtime *run, const graph *g, int threads, int32_t *order) {
    dissecting d = {.progress = &run->progress};
    const ordering_host host = {take_array, give_array, count_ordered, &d};
    pool_init(&d.arrays, host_source(&run->host_memory));
    const ordering_status status = pool_reserve(&d.arrays, dissection_bytes(g))
                                       ? order_by_dissection(g, threads, &host, order)
                                       : ORDERING_NO_MEMORY;
    pool_clear(&d.arrays);
    return status;
}

/* A failure is worth a note only to a user who has asked for METIS. */
static bool try_metis(const analysis *work, int32_t *order) {
    static const char *const reasons[] = {
        [ORDERING_NO_MEMORY] = "METIS has too little memory",
        [ORDERING_TOO_LARGE] = "the graph has too many edges for METIS",
        [ORDERING_REPLACED] = "the program has loaded another METIS in the place of ours",
        [ORDERING_FAILED] = "METIS has failed"};
    const ordering_status status = order_by_metis(&work->merged.graph, order);
    if (status != ORDERING_OK && work->tree->ordering == ORDER_METIS)
        add_note(work->run, "took ordering=parallel, since %s", reasons[status]);
    return status == ORDERING_OK;
}

static ordering_status order_vertices(const analysis *work, int32_t *order) {
    const graph *g = &work->merged.graph;
    const graph_size size = size_of_graph(work);
    const ordering_choice ordering = ordering_for(work->tree->ordering, size);
    if (ordering == ORDER_METIS && try_metis(work, order)) return ORDERING_OK;
    if (ordering == ORDER_METIS || ordering == ORDER_PARALLEL)
        return dissect_graph(work->run, g, threads_for(work->run, 1e9 * metis_seconds(size)),
                             order);
    for (int32_t v = 0; v < g->vertices; v++) order[v] = v;
    return ORDERING_OK;
}

/* A supervariable takes the place of its first unknown, which adds no fill: once one is eliminated,
 * the others' neighbours are a clique. A pair takes the place of its last, as a delayed pivot
 * would. */
static ordering_status follow_unknowns(analysis *work, const int32_t *unknowns, int32_t *order) {
    const graph *g = &work->merged.graph;
    int32_t *met = arena_allocate_zeros(&work->scratch, g->vertices, sizeof *met);
    if (!met) return ORDERING_NO_MEMORY;
    for (int32_t k = 0; k < work->a->n; k++) {
        const int32_t v = work->merged.vertex_of[unknowns[k]];
        if (++met[v] == (work->partner ? g->weight[v] : 1)) *order++ = v;
    }
    return ORDERING_OK;
}

/* Each Schur unknown is a vertex by itself. */
static bool put_schur_last(analysis *work, elimination_tree *e) {
    const int32_t vertices = work->merged.graph.vertices;
    e->kept_steps = work->schur->count;
    if (e->kept_steps == 0) return true;
    bool *kept = arena_allocate_zeros(&work->scratch, vertices, sizeof *kept);
    if (!kept) return false;
    for (int32_t k = 0; k < e->kept_steps; k++)
        kept[work->merged.vertex_of[work->schur->unknown[k]]] = true;
    int32_t *next = e->vertex;
    for (int32_t k = 0; k < vertices; k++)
        if (!kept[e->vertex[k]]) *next++ = e->vertex[k];
    for (int32_t k = 0; k < e->kept_steps; k++)
        *next++ = work->merged.vertex_of[work->schur->unknown[k]];
    return true;
}

/* For the unknowns in this order; or for NULL, in a new one. */
static mf_status find_elimination_tree(analysis *work, const int32_t *unknowns,
                                       elimination_tree *e) {
    runtime *run = work->run;
    const graph *g = &work->merged.graph;
    e->vertex = arena_allocate(&work->scratch, g->vertices, sizeof(int32_t));
    if (!e->vertex) return out_of_memory(run, "ordering");
    const ordering_status ordered =
        unknowns ? follow_unknowns(work, unknowns, e->vertex) : order_vertices(work, e->vertex);
    if (count_progress(run, 0) != MF_OK) return status_of(run);
    if (ordered == ORDERING_NO_MEMORY) return out_of_memory(run, "ordering");
    return put_schur_last(work, e) && build_elimination_tree(run, g, &work->scratch, e)
               ? MF_OK
               : out_of_memory(run, "building the tree");
}

static double elimination_flops(const graph *g, const elimination_tree *e) {
    double flops = 0;
    for (int32_t k = 0; k < e->steps - e->kept_steps; k++)
        flops += count_flops(g->weight[e->vertex[k]], e->below[k]);
    return flops;
}

/* The Schur unknowns have been a last front, whose one child now becomes the root. Its border is
 * all of them, so its contribution is the Schur complement. */
static bool cut_off_schur_front(assembly_tree *tree) {
    const int32_t fronts = --tree->fronts;
    tree->schur_rows = arena_allocate(&tree->memory, fronts, sizeof(int32_t));
    for (int32_t f = 0; tree->schur_rows && f < fronts; f++)
        tree->schur_rows[f] =
            border_rows(tree, f) - count_below(tree->border + tree->border_start[f],
                                               border_rows(tree, f), interior_unknowns(tree));
    return tree->schur_rows;
}

static mf_status build_tree(analysis *work) {
    const ordering_request *asked = &work->ordering;
    const graph *g = &work->merged.graph;
    assembly_tree *tree = work->tree;
    elimination_tree e = {0};
    mf_status status = find_elimination_tree(work, asked->order, &e);
    if (status == MF_OK && asked->order && asked->choice != ORDER_GIVEN) {
        tree->kept = elimination_flops(g, &e) <= TOLERATED_GROWTH * asked->fresh_flops;
        if (!tree->kept) status = find_elimination_tree(work, NULL, &e);
    }
    if (status != MF_OK) return status;
    tree->fresh_flops = tree->kept ? asked->fresh_flops : elimination_flops(g, &e);

    int32_t *level =
        asked->level ? arena_allocate(&work->scratch, g->vertices, sizeof *level) : NULL;
    for (int32_t i = 0; level && i < tree->n; i++)
        level[work->merged.vertex_of[i]] = asked->level[i];
    supernodes s;
    if (!relax_supernodes(g, &e, level, &work->scratch, &s) ||
        !build_fronts(work->run, work->a, &work->merged, &e, &s, &work->scratch, tree) ||
        (tree->schur_count > 0 && !cut_off_schur_front(tree)))
        return out_of_memory(work->run, "building the tree");
    return MF_OK;
}

static void *build_tree_on_thread(void *argument) {
    analysis *work = argument;
    work->status = build_tree(work);
    return NULL;
}

/* The ordering counts its progress on that thread, and this one has to tell of it. */
static void join_with_progress(pthread_t thread, progress_meter *progress) {
    const struct timespec pause = {0, 2000000};
    for (; progress->callback; nanosleep(&pause, NULL)) {
        if (pthread_tryjoin_np(thread, NULL) == 0) return;
        add_progress(progress, 0);
    }
    pthread_join(thread, NULL);
}

static mf_status build_tree_beside(analysis *work, const overlapped_task *overlapped) {
    pthread_t thread;
    if (!overlapped || !overlapped->is_wanted(overlapped->context, size_of_graph(work)) ||
        pthread_create(&thread, NULL, build_tree_on_thread, work) != 0)
        return build_tree(work);
    overlapped->run(overlapped->context);
    join_with_progress(thread, &work->run->progress);
    return work->status;
}

mf_status analyze_pattern(runtime *run, const sparse_matrix *a, ordering_request ordering,
                          const int32_t *partner, const overlapped_task *overlapped,
                          assembly_tree *tree) {
    analysis work = {run,
                     &a->csr,
                     &a->schur,
                     tree,
                     {.counter = &run->host_memory},
                     ordering,
                     is_fixed(ordering.choice) ? NULL : partner};
    *tree = (assembly_tree){.memory = work.scratch,
                            .ordering = ordering.choice,
                            .n = a->csr.n,
                            .schur_count = a->schur.count};
    const mf_status status = build_graph(&work) ? build_tree_beside(&work, overlapped)
                                                : out_of_memory(run, "building the graph");
    arena_free(&work.scratch);
    return status;
}
