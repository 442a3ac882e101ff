/* The triangular solve on the host: forward up the tree, and backward down. As in the
 * factorization, a front passes its border's share to its parent alone, so no two threads write to
 * the same place. */
#include "lib/solve/solve.h"

typedef struct {
    const solve_context *work;
    void *x;
    int32_t columns;
    mf_part part;
} sweep;

static int64_t rows_bytes(const sweep *s, int32_t rows) {
    return s->work->run->front_kernels->scalar_bytes * rows * s->columns;
}

/* prepare_front gets the half of front f that this way takes, and work rows from `memory`, unless
 * any thread has failed. */
static mf_status prepare_front(const sweep *s, int32_t f, int way, worker w, pool *memory,
                               loaded_front *loaded, front_vectors *v) {
    const assembly_tree *tree = s->work->tree;
    const factors *stored = s->work->factors;
    *loaded = (loaded_front){stored->fronts[f]};
    mf_status status = status_of(s->work->run);
    if (status == MF_OK)
        status = load_front(&stored->disk, tree->fronts, f, way, w.team, w.local, loaded);
    if (status != MF_OK) return status;
    const dense_front *front = &stored->fronts[f];
    const bool takes_u = (way < 0) != s->work->transposed;
    if (takes_u && front->row_order) loaded->front = half_of_front(&loaded->front, 1);
    *v = (front_vectors){s->x,
                         s->columns,
                         tree->first[f],
                         own_pivots(tree, f),
                         front->order,
                         tree->border + tree->border_start[f],
                         pool_allocate(memory, rows_bytes(s, loaded->front.rows)),
                         !includes(s->part, MF_DIAGONAL),
                         takes_u ? NULL : front->row_order};
    return v->work ? MF_OK : report_no_memory(&stored->disk, "solving");
}

static void visit_forward(void *context, int32_t f, worker w) {
    const sweep *s = context;
    const assembly_tree *tree = s->work->tree;
    const dense_front *fronts = s->work->factors->fronts;
    contribution *updates = s->work->updates;
    loaded_front loaded;
    front_vectors v;
    if (prepare_front(s, f, 1, w, w.for_parent, &loaded, &v) != MF_OK) return;

    s->work->run->front_kernels->forward(&loaded.front, &v, updates + tree->child_start[f],
                                         child_count(tree, f), w.team);
    pool_free(w.local, loaded.borrowed.data, loaded.borrowed.bytes);
    updates[tree->slot[f]] =
        (contribution){.values = (char *)v.work + rows_bytes(s, fronts[f].candidates),
                       .border = border_rows(tree, f),
                       .parent_row = tree->parent_row + tree->border_start[f]};
    for (int32_t c = tree->child_start[f]; c < tree->child_start[f + 1]; c++) {
        const dense_front *child = &fronts[tree->child[c]];
        pool_free(w.local, (char *)updates[c].values - rows_bytes(s, child->candidates),
                  rows_bytes(s, child->rows));
    }
    if (tree->parent[f] == tree->fronts)
        pool_free(w.for_parent, v.work, rows_bytes(s, fronts[f].rows));
}

static void visit_backward(void *context, int32_t f, worker w) {
    const sweep *s = context;
    loaded_front loaded;
    front_vectors v;
    if (prepare_front(s, f, -1, w, w.local, &loaded, &v) != MF_OK) return;
    s->work->run->front_kernels->backward(&loaded.front, &v, w.team);
    pool_free(w.local, v.work, rows_bytes(s, loaded.front.rows));
    pool_free(w.local, loaded.borrowed.data, loaded.borrowed.bytes);
}

static front_demand demand_to_load(const void *disk, int32_t f) {
    return (front_demand){(double)bytes_on_disk(disk, f), 0};
}

/* A solve reads each entry of L once a sweep. */
static double solve_cost(const assembly_tree *tree, int32_t f) {
    return 0.5 * count_entries(own_pivots(tree, f), border_rows(tree, f)) + 100;
}

/* Planning a walk takes a pass over all fronts, so only a level with this share of the cost gets
 * one.
 */
#define HEAVY_SHARE (1.0 / 64)

static span fronts_of_level(const assembly_tree *tree, int32_t level) {
    return (span){tree->level_start[level], tree->level_start[level + 1]};
}

static bool plan_levels(solve_context *work) {
    const assembly_tree *tree = work->tree;
    bool *skipped = arena_allocate(&work->memory, tree->fronts + 1, sizeof *skipped);
    work->level_walks = arena_allocate_zeros(&work->memory, tree->levels, sizeof(schedule *));
    if (work->memory.failed) return false;
    work->planned_levels = tree->levels;
    for (int32_t level = 0; level < tree->levels; level++) {
        const span own = fronts_of_level(tree, level);
        double cost = 0;
        for (int32_t f = own.first; f < own.end; f++) cost += solve_cost(tree, f);
        if (cost < HEAVY_SHARE * work->walk.cost || planned_threads(work->run, cost) == 1) continue;
        schedule *walk = work->level_walks[level] = arena_allocate(&work->memory, 1, sizeof *walk);
        if (!walk) return false;
        *walk = (schedule){.memory.counter = work->memory.counter, .budget = work->walk.budget};
        for (int32_t f = 0; f <= tree->fronts; f++)
            skipped[f] = f < tree->fronts && (f < own.first || f >= own.end);
        if (!plan_walk(work->run, tree, solve_cost, skipped, walk)) return false;
    }
    return true;
}

static bool plan(solve_context *work) {
    const factors *stored = work->factors;
    if (work->planned_threads == work->run->threads && work->planned_division == stored->division)
        return true;
    work->planned_division = stored->division;
    work->walk.budget = (walk_budget){stored->disk.places ? demand_to_load : NULL, &stored->disk,
                                      0.75 * (double)work->space->spare.capacity};
    forget_plans(work);
    work->updates = arena_allocate(&work->memory, work->tree->fronts, sizeof(contribution));
    const bool planned =
        work->updates &&
        plan_walk(work->run, work->tree, solve_cost, stored->off_host, &work->walk) &&
        (!work->tree->levels || plan_levels(work));
    work->planned_threads = planned ? work->run->threads : 0;
    return planned;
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
    pool *memory = &space->by_thread->pool;
    const worker w = {{1, space->scratch}, memory, memory, &space->by_thread->slab};
    for (int32_t f = fronts.first; f < fronts.end; f++) visit_forward(s, f, w);
    for (int32_t f = fronts.end - 1; f >= fronts.first; f--) visit_backward(s, f, w);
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
    const int callers_setting = blas_thread_begin();
    for (int32_t k = 0; k < tree->levels; k++) {
        const int32_t level = work->transposed ? tree->levels - 1 - k : k;
        const span fronts = fronts_of_level(tree, level);
        const schedule *walk = work->level_walks[level];
        kernels->subtract_couplings(
            scaled, (span){tree->first[fronts.first], tree->first[fronts.end]}, s->columns, s->x);
        if (walk) {
            walk_up(tree, walk, work->space, visit_forward, s);
            walk_down(tree, walk, work->space, visit_backward, s);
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
    if (run->remote) return run->remote->sweep(run->peers, x, columns);
    if (!has_host_fronts(work->factors, work->tree)) return sweep_on_gpu(work, x, columns, part);
    if (!plan(work) ||
        !workspace_prepare(run, work->space, &work->space->spare, work->walk.threads))
        return out_of_memory(run, "solving");
    sweep s = {work, x, columns, part};
    if (work->tree->levels) {
        sweep_levels(&s);
        return status_of(run);
    }
    if (includes(part, MF_FORWARD))
        walk_up(work->tree, &work->walk, work->space, visit_forward, &s);
    if (part == MF_DIAGONAL) divide_by_d(&s);
    if (status_of(run) != MF_OK) return status_of(run);
    const bool on_gpu = has_gpu_fronts(work->factors);
    if (includes(part, MF_FORWARD) && (on_gpu || work->factors->elsewhere)) hand_over_updates(&s);
    if (on_gpu && sweep_on_gpu(work, x, columns, part) != MF_OK) return status_of(run);
    if (includes(part, MF_BACKWARD))
        walk_down(work->tree, &work->walk, work->space, visit_backward, &s);
    page_out_mapped(&work->factors->disk);
    return status_of(run);
}
