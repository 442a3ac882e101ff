/* The analysis: merge supervariables and pairs, order, find the elimination tree, relax it into
 * fronts. */
#include "lib/analysis/symbolic.h"

#include "lib/analysis/order.h"

#include <math.h>
#include <pthread.h>
#include <time.h>

/* A kept ordering is poor once its flops have grown by this factor. New entries raise a new
 * ordering's too, so a small growth does not say that one would be better. */
#define TOLERATED_GROWTH 1.5

typedef struct {
    runtime *run;
    const csr_matrix *a;
    const schur_list *schur;
    assembly_tree *tree;
    arena scratch;
    ordering_request ordering;
    const int32_t *partner;
    merged_graph merged;
    bool low_tree;
    timeline *times; /* of the thread that builds the tree */
    mf_status status;
} analysis;

static bool build_graph(analysis *work) {
    const int32_t *partner = work->partner;
    assembly_tree *tree = work->tree;
    tree->partner = arena_allocate(&tree->memory, tree->n, sizeof(int32_t));
    if (!tree->partner) return false;
    for (int32_t i = 0; i < tree->n; i++) tree->partner[i] = partner ? partner[i] : NONE;
    const int64_t timed = begin_span(work->times, "build the graph");
    const bool built =
        merge_supervariables(work->run, work->a, tree->ordering != ORDER_NATURAL,
                             work->schur->place, &work->scratch, &work->merged) &&
        (!partner || join_pairs(work->run, tree->n, partner, &work->scratch, &work->merged));
    end_span(work->times, timed);
    work->low_tree = built && needs_low_tree(&work->merged.graph, tree->gpu_copies);
    return built;
}

static graph_size size_of_graph(const analysis *work) {
    const graph *g = &work->merged.graph;
    return (graph_size){work->tree->n, g->vertices, g->start[g->vertices]};
}

/* A supervariable takes the place of its first unknown, which adds no fill: once one is eliminated,
 * the others' neighbours are a clique. A pair takes the place of its last, as a delayed pivot
 * would. `unknowns` is NULL for their natural order. */
static bool follow_unknowns(analysis *work, const int32_t *unknowns, int32_t *order) {
    const graph *g = &work->merged.graph;
    int32_t *met = arena_allocate_zeros(&work->scratch, g->vertices, sizeof *met);
    if (!met) return false;
    for (int32_t k = 0; k < work->a->n; k++) {
        const int32_t v = work->merged.vertex_of[unknowns ? unknowns[k] : k];
        if (++met[v] == (work->partner ? g->weight[v] : 1)) *order++ = v;
    }
    return true;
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

/* A candidate is an ordering, with its elimination tree and its flops without relaxing. */
typedef struct {
    elimination_tree e;
    double flops;
} candidate;

/* estimate_flops takes each vertex's columns to be as long as its middle one. */
static double estimate_flops(const elimination_tree *e) {
    double flops = 0;
    for (int32_t k = 0; k < e->steps - e->kept_steps; k++) {
        const double weight = e->weight[k], length = e->below[k] + (weight + 1) / 2;
        flops += weight * length * length;
    }
    return flops;
}

static mf_status find_elimination_tree(analysis *work, candidate *c) {
    const graph *g = &work->merged.graph;
    elimination_tree *e = &c->e;
    const int64_t timed = begin_span(work->times, "find the elimination tree");
    const bool found =
        put_schur_last(work, e) && build_elimination_tree(work->run, g, &work->scratch, e);
    c->flops = found ? estimate_flops(e) : 0;
    end_span(work->times, timed);
    return found ? MF_OK : out_of_memory(work->run, "building the tree");
}

static bool allocate_order(analysis *work, candidate *c) {
    c->e.vertex = arena_allocate(&work->scratch, work->merged.graph.vertices, sizeof(int32_t));
    return c->e.vertex;
}

static mf_status try_given_order(analysis *work, candidate *c) {
    if (!allocate_order(work, c) || !follow_unknowns(work, work->ordering.order, c->e.vertex))
        return out_of_memory(work->run, "ordering");
    return count_progress(work->run, 0) == MF_OK ? find_elimination_tree(work, c)
                                                 : status_of(work->run);
}

static mf_status try_method(analysis *work, ordering_method *method, candidate *c) {
    const bool ordered = allocate_order(work, c) && order_graph(work->run, &work->merged.graph,
                                                                method, work->times, c->e.vertex);
    if (count_progress(work->run, 0) != MF_OK) return status_of(work->run);
    return ordered ? find_elimination_tree(work, c) : out_of_memory(work->run, "ordering");
}

/* order_anew lets a dissection compete, where minimum degree was a guess that left much work. */
static mf_status order_anew(analysis *work, candidate *best) {
    const ordering_choice asked = work->ordering.choice;
    ordering_method method = {asked, work->low_tree && asked != ORDER_MINIMUM_DEGREE,
                              asked != ORDER_AUTO};
    mf_status status = try_method(work, &method, best);
    if (status != MF_OK || method.is_users_choice || method.choice != ORDER_MINIMUM_DEGREE ||
        !dissection_may_pay(&work->merged.graph, best->flops))
        return status;
    candidate dissected = {0};
    method.choice = ordering_for(ORDER_AUTO, size_of_graph(work));
    status = try_method(work, &method, &dissected);
    if (status == MF_OK && dissected.flops < best->flops) *best = dissected;
    return status;
}

static mf_status find_ordering(analysis *work, candidate *found) {
    const ordering_request *asked = &work->ordering;
    assembly_tree *tree = work->tree;
    const bool is_free = !is_fixed(asked->choice);
    mf_status status = asked->order || !is_free ? try_given_order(work, found) : MF_OK;
    tree->kept = is_free && asked->order && found->flops <= TOLERATED_GROWTH * asked->fresh_flops;
    if (status == MF_OK && is_free && !tree->kept) status = order_anew(work, found);
    tree->fresh_flops = tree->kept ? asked->fresh_flops : found->flops;
    return status;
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

static bool find_supernodes(analysis *work, const candidate *ordered, supernodes *s) {
    const elimination_tree *e = &ordered->e;
    const bool is_light =
        !work->low_tree && !dissection_may_pay(&work->merged.graph, ordered->flops);
    const int32_t *given = work->ordering.level;
    int32_t *level = given ? arena_allocate(&work->scratch, e->steps, sizeof *level) : NULL;
    for (int32_t i = 0; level && i < work->tree->n; i++)
        level[work->merged.vertex_of[i]] = given[i];
    const int64_t timed = begin_span(work->times, "relax the supernodes");
    const bool found = relax_supernodes(e, level, is_light, &work->scratch, s);
    end_span(work->times, timed);
    return found;
}

static mf_status build_tree(analysis *work) {
    assembly_tree *tree = work->tree;
    candidate ordered = {0};
    supernodes s;
    const mf_status status = find_ordering(work, &ordered);
    if (status != MF_OK) return status;
    bool built = find_supernodes(work, &ordered, &s);
    const int64_t timed = begin_span(work->times, "build the fronts");
    built = built &&
            build_fronts(work->run, work->a, &work->merged, &ordered.e, &s, &work->scratch, tree) &&
            (tree->schur_count == 0 || cut_off_schur_front(tree));
    end_span(work->times, timed);
    return built ? MF_OK : out_of_memory(work->run, "building the tree");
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

/* The host's spans may not overlap, so each stage counts only from the end of the calling thread's
 * last span: that of the GPU's start. */
static void append_stages(timeline *times, int64_t first, const timeline *stages) {
    double earliest = 0;
    for (int64_t k = first; k < times->spans.count; k++) {
        const mf_span *own = span_at(times, k);
        if (!own->on_gpu) earliest = fmax(earliest, own->start + own->seconds);
    }
    for (int64_t k = 0; k < stages->spans.count; k++) {
        mf_span stage = *span_at(stages, k);
        const double end = stage.start + stage.seconds;
        stage.start = fmax(stage.start, earliest);
        stage.seconds = end - stage.start;
        if (stage.seconds >= 0) append_item(&times->spans, &stage, sizeof stage);
    }
}

static mf_status build_tree_beside(analysis *work, const overlapped_task *overlapped) {
    if (!overlapped || !overlapped->is_wanted(overlapped->context, size_of_graph(work)))
        return build_tree(work);
    timeline *times = work->times;
    timeline stages = {{.memory.counter = work->scratch.counter}, times->recording, times->origin};
    const int64_t first = times->spans.count;
    pthread_t thread;
    work->times = &stages;
    if (pthread_create(&thread, NULL, build_tree_on_thread, work) == 0) {
        overlapped->run(overlapped->context);
        join_with_progress(thread, &work->run->progress);
    } else {
        build_tree_on_thread(work);
    }
    work->times = times;
    append_stages(times, first, &stages);
    clear_list(&stages.spans);
    return work->status;
}

mf_status analyze_pattern(runtime *run, const sparse_matrix *a, ordering_request ordering,
                          const int32_t *partner, const overlapped_task *overlapped,
                          assembly_tree *tree) {
    analysis work = {.run = run,
                     .a = &a->csr,
                     .schur = &a->schur,
                     .tree = tree,
                     .scratch.counter = &run->host_memory,
                     .ordering = ordering,
                     .partner = is_fixed(ordering.choice) ? NULL : partner,
                     .times = &run->times};
    *tree = (assembly_tree){.memory = work.scratch,
                            .ordering = ordering.choice,
                            .gpu_copies = ordering.gpu_copies,
                            .n = a->csr.n,
                            .schur_count = a->schur.count};
    const mf_status status = build_graph(&work) ? build_tree_beside(&work, overlapped)
                                                : out_of_memory(run, "building the graph");
    arena_free(&work.scratch);
    return status;
}
