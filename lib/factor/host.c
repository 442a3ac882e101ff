/* The multifrontal method on the host: for each front, assemble, eliminate, pass on.
 *
 * One pool holds the factors, from its low end, and the contributions and scratch, from its high
 * end, so those lie where later fronts will be stored. Where some L goes to the disk, the work has
 * a pool of its own. */
#include "lib/factor/factor.h"

enum { LARGEST_SLAB = 1 << 20, SLABS_A_THREAD = 128 };

typedef struct {
    factorization *work;
    int64_t slab_bytes;
} host_factoring;

static front_inputs inputs_of(const factorization *work, int32_t f) {
    const assembly_tree *tree = work->tree;
    const front_entries entries = {own_pivots(tree, f), tree->entry_start + tree->first[f],
                                   tree->entry_row, scaled_values(work), work->upper_values};
    return (front_inputs){entries, work->contributions + tree->child_start[f],
                          child_count(tree, f)};
}

/* receive_delayed gives each delayed pivot of f's children its row in f, and returns how many there
 * are. */
static int32_t receive_delayed(const factorization *work, int32_t f) {
    const assembly_tree *tree = work->tree;
    int32_t delayed = 0;
    for (int32_t c = tree->child_start[f]; c < tree->child_start[f + 1]; c++) {
        work->contributions[c].delayed_to = own_pivots(tree, f) + delayed;
        delayed += work->contributions[c].delayed;
    }
    return delayed;
}

/* note_if_stuck records it, and returns true, if front f has candidates left that it may not delay.
 */
static bool note_if_stuck(factorization *work, int32_t f, const dense_front *front) {
    const bool may_delay =
        !work->request.rule.definite && work->tree->parent[f] != work->tree->fronts;
    if (front->pivots == front->candidates || may_delay) return false;
    int32_t lowest = work->stuck_front;
    while (f < lowest && !atomic_compare_exchange_weak(&work->stuck_front, &lowest, f)) {
    }
    return true;
}

/* pass_on forms front f's contribution, which starts with the pivots that it has delayed. */
static bool pass_on(const factorization *work, int32_t f, const front_inputs *inputs, worker w) {
    const dense_front *front = &work->result->fronts[f];
    contribution *passed = &work->contributions[work->tree->slot[f]];
    *passed = describe_contribution(work->tree, f, front->candidates - front->pivots);
    if (front->rows > front->pivots) {
        pool *memory = leaves_the_factorization(work, f) ? &work->result->storage : w.for_parent;
        if (!allocate_contribution(work->run, memory, passed)) return false;
        work->run->front_kernels->contribute(front, inputs, passed, w.team);
    }
    for (int32_t c = 0; c < inputs->child_count; c++)
        free_contribution(work->run, w.local, &inputs->children[c]);
    return true;
}

static mf_status factor_front(host_factoring *state, int32_t f, worker w) {
    factorization *work = state->work;
    runtime *run = work->run;
    const host_front_kernels *kernels = run->front_kernels;
    const assembly_tree *tree = work->tree;
    const front_inputs inputs = inputs_of(work, f);

    const int32_t delayed = receive_delayed(work, f), candidates = own_pivots(tree, f) + delayed;
    const front_size size = {candidates + border_rows(tree, f), candidates, delayed};
    if (delayed && count_delays(work, count_flops(candidates, border_rows(tree, f)) -
                                          front_flops(tree, f)) != MF_OK)
        return status_of(run);
    const int64_t scratch_bytes = kernels->eliminate_scratch_bytes(size.rows, candidates);
    disk_store *disk = &work->result->disk;
    const bool leaves = disk->places && l_bytes(run, size) >= disk->min_bytes;
    const front_source lasting = {&work->result->storage, w.slab, state->slab_bytes};
    dense_front *front = &work->result->fronts[f];
    void *scratch = pool_allocate_high(w.local, scratch_bytes);
    if (!scratch || !allocate_front(run, leaves ? (front_source){w.local} : lasting, size, front))
        return report_no_memory(disk, "factoring");
    if (tree->schur_rows) front->schur_rows = tree->schur_rows[f];

    kernels->assemble(front, &inputs, w.team);
    kernels->eliminate(front, work->request.rule, scratch, w.team);
    pool_free(w.local, scratch, scratch_bytes);
    if (run->progress.cancelled) return count_progress(run, 0);
    name_candidates(tree, work->result, f);
    if (note_if_stuck(work, f, front)) return MF_OK;
    if (!pass_on(work, f, &inputs, w)) return report_no_memory(disk, "factoring");

    if (disk->places) disk->places[f].bytes = 0;
    if (leaves && (store_front(disk, f, front) != MF_OK ||
                   !keep_pivots_alone(run, w.local, lasting, size, front)))
        return report_no_memory(disk, "factoring");
    if (leaves && w.team.size > 1) page_out_mapped(disk);
    work->contributions[tree->slot[f]].delayed_unknown = front->order + front->pivots;
    return MF_OK;
}

/* A watched_front counts its tiles as they are done, up to the flops that the analysis predicted.
 */
typedef struct {
    front_watch watch;
    progress_meter *meter;
    _Atomic int64_t flops_left;
} watched_front;

static bool count_flops_of(front_watch *watch, double flops) {
    watched_front *front = (watched_front *)watch;
    const int64_t left = atomic_fetch_sub(&front->flops_left, (int64_t)flops);
    return add_progress(front->meter, fmin(flops, (double)max64(left, 0)));
}

/* Fronts below a stuck one go on, so that the same one is reported whatever the timing. */
static void visit_front(void *context, int32_t f, worker w) {
    host_factoring *state = context;
    progress_meter *meter = &state->work->run->progress;
    if (status_of(state->work->run) != MF_OK || meter->cancelled || f > state->work->stuck_front)
        return;
    const double flops =
        state->work->run->front_kernels->halves * front_flops(state->work->tree, f);
    watched_front front = {{count_flops_of}, meter, (int64_t)flops};
    if (meter->callback) w.team.watch = &front.watch;
    if (factor_front(state, f, w) == MF_OK) may_spend(w.team, flops);
}

static factor_summary sum_up_fronts(const factorization *work, int32_t first, int32_t end) {
    const assembly_tree *tree = work->tree;
    const factors *result = work->result;
    factor_summary summary = empty_summary();
    for (int32_t f = first; f < end; f++) {
        if (result->off_host[f]) continue;
        add_sizes(&summary, &result->fronts[f], tree->first[f]);
        work->run->front_kernels->summarize(&result->fronts[f], &summary);
    }
    return summary;
}

/* The fronts are summed up in a fixed number of parts, so that the sums round alike on any number
 * of threads. */
factor_summary sum_up_on_host(const factorization *work) {
    enum { PARTS = 64 };
    const int64_t fronts = work->tree->fronts;
    factor_summary parts[PARTS], summary = empty_summary();
#pragma omp parallel for num_threads(threads_for(work->run, work->tree->n)) schedule(dynamic)
    for (int k = 0; k < PARTS; k++)
        parts[k] =
            sum_up_fronts(work, (int32_t)(fronts * k / PARTS), (int32_t)(fronts * (k + 1) / PARTS));
    for (int k = 0; k < PARTS; k++) add_summary(&summary, &parts[k]);
    return summary;
}

mf_status factor_on_host(factorization *work) {
    runtime *run = work->run;
    const assembly_tree *tree = work->tree;
    pool *storage = &work->result->storage;
    pool_reset(storage);
    if (!workspace_prepare(run, work->space,
                           work->result->disk.places ? &work->space->spare : storage,
                           work->host_walk.threads))
        return out_of_memory(run, "making room for the factors");
    const int64_t timed = begin_span(&run->times, "factor on the host");
    if (!work->given_values) gather_for_host(work);

    const int64_t stored = storage->capacity / SLABS_A_THREAD / work->host_walk.threads;
    host_factoring state = {work, min64(stored, LARGEST_SLAB)};
    walk_up(tree, &work->host_walk, work->space, visit_front, &state);
    end_span(&run->times, timed);
    if (count_progress(run, 0) != MF_OK || status_of(run) != MF_OK) return status_of(run);
    if (work->stuck_front == tree->fronts) {
        if (tree->schur_count && tree->fronts && !work->off_walk[tree->fronts - 1])
            work->result->root_sum = work->contributions[tree->slot[tree->fronts - 1]];
    } else {
        const dense_front *stuck = &work->result->fronts[work->stuck_front];
        work->stuck_unknown = stuck->order[stuck->pivots];
    }
    return MF_OK;
}
