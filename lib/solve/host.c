/* The triangular solve on the host: forward up the tree, and backward down. As in the
 * factorization, a front passes its border's share to its parent alone, so no two threads write to
 * the same place. Inside a twig, which is one thread's, each front adds straight to the unknowns.
 */
#include "lib/solve/solve.h"

#include <string.h>

/* Factors of this size stay in any second-level cache. */
enum { CACHED_BYTES = 1 << 19 };

typedef struct {
    const solve_context *work;
    void *x;
    int32_t columns;
    mf_part part;
    int32_t scratch_rows; /* that a thread's scratch holds */
    bool is_cached;
} sweep;

static int64_t rows_bytes(const sweep *s, int32_t rows) {
    return s->work->run->front_kernels->scalar_bytes * rows * s->columns;
}

static bool takes_u(const sweep *s, int way) { return (way < 0) != s->work->transposed; }

/* fetch_front gets front f its L, and work rows from `memory`, unless any thread has failed. */
static mf_status fetch_front(const sweep *s, int32_t f, int way, const worker *w, pool *memory,
                             loaded_front *loaded, void **work) {
    const factors *stored = s->work->factors;
    *loaded = (loaded_front){stored->fronts[f]};
    mf_status status = status_of(s->work->run);
    if (status == MF_OK)
        status =
            load_front(&stored->disk, s->work->tree->fronts, f, way, w->team, w->local, loaded);
    if (status != MF_OK) return status;
    *work = pool_allocate(memory, rows_bytes(s, loaded->front.rows));
    return *work ? MF_OK : report_no_memory(&stored->disk, "solving");
}

/* leave_update tells front f's parent of the border in these work rows, or frees a root's. */
static void leave_update(const sweep *s, int32_t f, const worker *w, char *work) {
    const assembly_tree *tree = s->work->tree;
    const dense_front *front = &s->work->factors->fronts[f];
    s->work->updates[tree->slot[f]] =
        (contribution){.values = work + rows_bytes(s, front->candidates),
                       .border = border_rows(tree, f),
                       .parent_row = tree->parent_row + tree->border_start[f]};
    if (tree->parent[f] == tree->fronts)
        pool_free(pool_for_parent(w, tree, f), work, rows_bytes(s, front->rows));
}

static void forward_front(const sweep *s, int32_t f, const worker *w) {
    const assembly_tree *tree = s->work->tree;
    const dense_front *fronts = s->work->factors->fronts;
    const contribution *updates = s->work->updates;
    front_vectors v = {.x = s->x,
                       .columns = s->columns,
                       .first = tree->first[f],
                       .own = own_pivots(tree, f),
                       .unknown = fronts[f].order,
                       .skips_d = !includes(s->part, MF_DIAGONAL),
                       .is_cached = s->is_cached,
                       .row_unknown = takes_u(s, 1) ? NULL : fronts[f].row_order};
    loaded_front loaded;
    if (fetch_front(s, f, 1, w, pool_for_parent(w, tree, f), &loaded, &v.work) != MF_OK) return;
    const dense_front half = half_of_front(&loaded.front, takes_u(s, 1));
    s->work->run->front_kernels->forward(&half, &v, updates + tree->child_start[f],
                                         child_count(tree, f), w->team);
    pool_free(w->local, loaded.borrowed.data, loaded.borrowed.bytes);
    for (int32_t c = tree->child_start[f]; c < tree->child_start[f + 1]; c++) {
        if (!updates[c].values) continue;
        const dense_front *child = &fronts[tree->child[c]];
        pool_free(w->local, (char *)updates[c].values - rows_bytes(s, child->candidates),
                  rows_bytes(s, child->rows));
    }
    leave_update(s, f, w, v.work);
}

/* run_of_fronts works in the thread's scratch; but not for a team, since a thread that waits for
 * that may start another job. */
static front_run run_of_fronts(const sweep *s, span fronts, int way, const worker *w) {
    const assembly_tree *tree = s->work->tree;
    return (front_run){.fronts = s->work->factors->fronts + fronts.first,
                       .border_start = tree->border_start + fronts.first,
                       .border = tree->border,
                       .count = length(fronts),
                       .x = s->x,
                       .work = w->scratch,
                       .columns = s->columns,
                       .work_rows = w->team.size > 1 ? 0 : s->scratch_rows,
                       .takes_u = takes_u(s, way),
                       .skips_d = !includes(s->part, MF_DIAGONAL),
                       .is_cached = s->is_cached,
                       .end = tree->first[fronts.end]};
}

static int32_t pass_run(const sweep *s, const front_run *run, int way, const worker *w) {
    const host_front_kernels *kernels = s->work->run->front_kernels;
    return way > 0 ? kernels->forward_twig(run) : kernels->backward_run(run, w->team);
}

/* pass_alone takes front f, at which a run has stopped, with its L fetched and room of its own. */
static bool pass_alone(const sweep *s, front_run run, int32_t f, int way, const worker *w) {
    loaded_front loaded;
    if (fetch_front(s, f, way, w, w->local, &loaded, &run.work) != MF_OK) return false;
    run.fronts = &loaded.front, run.border_start = s->work->tree->border_start + f;
    run.count = 1, run.work_rows = loaded.front.rows;
    pass_run(s, &run, way, w);
    pool_free(w->local, run.work, rows_bytes(s, loaded.front.rows));
    pool_free(w->local, loaded.borrowed.data, loaded.borrowed.bytes);
    return true;
}

static void forward_twig(const sweep *s, span twig, const worker *w) {
    const assembly_tree *tree = s->work->tree;
    const int32_t root = twig.end - 1;
    const dense_front *top = &s->work->factors->fronts[root];
    front_run run = run_of_fronts(s, twig, 1, w);
    if (tree->parent[root] < tree->fronts || border_rows(tree, root) > 0) {
        char *work = pool_allocate(pool_for_parent(w, tree, root), rows_bytes(s, top->rows));
        if (!work) {
            report_no_memory(&s->work->factors->disk, "solving");
            return;
        }
        run.border = s->work->targets;
        run.passed = memset(work + rows_bytes(s, top->candidates), 0,
                            rows_bytes(s, border_rows(tree, root)));
    }
    for (int32_t f = twig.first; f < twig.end; f++) {
        run.fronts = s->work->factors->fronts + f, run.border_start = tree->border_start + f;
        run.count = twig.end - f;
        f += pass_run(s, &run, 1, w);
        if (f < twig.end && !pass_alone(s, run, f, 1, w)) return;
    }
    if (run.passed) leave_update(s, root, w, (char *)run.passed - rows_bytes(s, top->candidates));
}

static void visit_forward(void *context, const worker *w) {
    const sweep *s = context;
    const int32_t *twig_end = s->work->twig_end;
    for (int32_t f = w->fronts.first; f < w->fronts.end; f = max32(f + 1, twig_end[f]))
        if (twig_end[f] > 0)
            forward_twig(s, (span){f, twig_end[f]}, w);
        else
            forward_front(s, f, w);
}

static void visit_backward(void *context, const worker *w) {
    const sweep *s = context;
    for (span left = w->fronts; length(left) > 0; left.end--) {
        const front_run run = run_of_fronts(s, left, -1, w);
        left.end -= pass_run(s, &run, -1, w);
        if (length(left) > 0 && !pass_alone(s, run, left.end - 1, -1, w)) return;
    }
}

/* The host's updates for the other fronts go straight to their unknowns, and so travel with x. The
 * Schur unknowns get none, since their x stays zero. */
static void hand_over_updates(const sweep *s) {
    const assembly_tree *tree = s->work->tree;
    const bool *off_host = s->work->factors->off_host;
    const host_kernels *kernels = host_kernels_for(s->work->run->front_kernels->type);
    for (int32_t f = 0; f < tree->fronts; f++)
        if (!off_host[f] && off_host[tree->parent[f]])
            kernels->add_rows(s->work->updates[tree->slot[f]].values,
                              tree->border + tree->border_start[f],
                              border_rows(tree, f) - (tree->schur_rows ? tree->schur_rows[f] : 0),
                              s->columns, s->x);
}

/* divide_by_d is for MF_DIAGONAL alone: a whole solve divides on its way forward. */
static void divide_by_d(const sweep *s) {
    const factors *stored = s->work->factors;
#pragma omp parallel for num_threads(gather_team(s->work->walk.threads, s->work->tree->n))         \
    schedule(dynamic, 64)
    for (int32_t f = 0; f < s->work->tree->fronts; f++)
        if (!stored->off_host[f])
            s->work->run->front_kernels->divide(&stored->fronts[f], s->x, s->columns);
}

static void sweep_alone(sweep *s, span fronts) {
    workspace *space = s->work->space;
    const worker w = {.team = {1, space->scratch},
                      .scratch = space->scratch,
                      .local = &space->by_thread->pool,
                      .shared = &space->by_thread->pool,
                      .fronts = fronts};
    visit_forward(s, &w);
    visit_backward(s, &w);
}

/* sweep_levels is block substitution: each level takes out what those before it have solved for.
 * The transpose has them in reverse. */
static void sweep_levels(sweep *s) {
    const solve_context *work = s->work;
    const assembly_tree *tree = work->tree;
    const coupling_list *list = &tree->couplings[axis_of_b(work)];
    const couplings scaled = {list->start, list->unknown,
                              work->factors->couplings[axis_of_b(work)]};
    const host_kernels *kernels = host_kernels_for(work->run->front_kernels->type);
    blas_serial_begin();
    const thread_counts callers_setting = blas_thread_begin();
    for (int32_t k = 0; k < tree->levels; k++) {
        const int32_t level = work->transposed ? tree->levels - 1 - k : k;
        const span fronts = fronts_of_level(tree, level);
        const schedule *walk = work->level_walks[level];
        kernels->subtract_couplings(
            scaled, (span){tree->first[fronts.first], tree->first[fronts.end]}, s->columns, s->x);
        if (walk) {
            walk_up(walk, work->space, visit_forward, s);
            walk_down(walk, work->space, visit_backward, s);
        } else {
            sweep_alone(s, fronts);
        }
    }
    blas_thread_end(callers_setting);
    blas_serial_end();
    page_out_mapped(&work->factors->disk);
}

mf_status sweep_part(solve_context *work, void *x, int32_t columns, mf_part part) {
    runtime *run = work->run;
    if (count_progress(run, 0) != MF_OK || check_chunks(&work->factors->disk) != MF_OK)
        return status_of(run);
    if (run->remote) return run->remote->sweep(run->peers, x, columns, part);
    if (!has_host_fronts(work->factors, work->tree)) return sweep_on_gpu(work, x, columns, part);
    if (!plan_sweeps(work) ||
        !workspace_fit(run, work->space, &work->space->spare, work->walk.threads, work->tree->n))
        return out_of_memory(run, "solving");
    sweep s = {work, x, columns, part};
    s.scratch_rows = (int32_t)(work->space->scratch_bytes / rows_bytes(&s, 1));
    s.is_cached = work->factors->storage.capacity <= CACHED_BYTES;
    work->walk.avoids_blas = columns <= FEW_COLUMNS;
    if (work->tree->levels) {
        sweep_levels(&s);
        return status_of(run);
    }
    if (includes(part, MF_FORWARD)) walk_up(&work->walk, work->space, visit_forward, &s);
    if (part == MF_DIAGONAL) divide_by_d(&s);
    if (status_of(run) != MF_OK) return status_of(run);
    const bool on_gpu = has_gpu_fronts(work->factors);
    if (includes(part, MF_FORWARD) && (on_gpu || work->factors->elsewhere)) hand_over_updates(&s);
    if (on_gpu && sweep_on_gpu(work, x, columns, part) != MF_OK) return status_of(run);
    if (includes(part, MF_BACKWARD)) walk_down(&work->walk, work->space, visit_backward, &s);
    page_out_mapped(&work->factors->disk);
    return status_of(run);
}
