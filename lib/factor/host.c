/* The multifrontal method on the host: for each front, assemble, eliminate, pass on.
 *
 * One pool holds the factors, from its low end, and the contributions and scratch, from its high
 * end, so those lie where later fronts will be stored. Where some L goes to the disk, the work has
 * a pool of its own.
 *
 * A small front takes all three steps in one kernel. Its contribution goes on a stack in the
 * thread's scratch, and moves to the pool only if a large front or the job's end finds it there. */
#include "lib/factor/factor.h"

#include <string.h>

enum { SMALLEST_SLAB = 1 << 14, LARGEST_SLAB = 1 << 20, SLABS_A_THREAD = 128 };

/* Small fronts are counted for the progress once they come to so many flops. */
#define FLOPS_WORTH_COUNTING 1e4

typedef struct {
    factorization *work;
    int64_t slab_bytes;
} host_factoring;

/* A job is one thread's way through its fronts. */
typedef struct {
    factorization *work;
    const worker *w;
    front_source lasting, passing; /* for a front that stays in memory, and one that leaves it */
    front_inputs inputs;           /* of the present front */
    char *top;                     /* of the stack, which starts at the worker's scratch */
    int32_t first_stacked;         /* no front before this one has its contribution there */
    double uncounted_flops;
} job;

static void find_inputs(job *j, int32_t f) {
    const assembly_tree *tree = j->work->tree;
    j->inputs.entries.own = own_pivots(tree, f);
    j->inputs.entries.start = tree->entry_start + tree->first[f];
    j->inputs.children = j->work->contributions + tree->child_start[f];
    j->inputs.child_count = child_count(tree, f);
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

static bool is_stacked(const job *j, const contribution *c) {
    return (uintptr_t)c->values - (uintptr_t)j->w->scratch <
           (uintptr_t)j->work->space->scratch_bytes;
}

static pool *pool_for_contribution(const job *j, int32_t f) {
    return leaves_the_factorization(j->work, f) ? &j->work->result->storage
                                                : pool_for_parent(j->w, j->work->tree, f);
}

/* clear_stack moves the contributions that wait for front `next`, or a later one, to the pool. */
static bool clear_stack(job *j, int32_t next) {
    const runtime *run = j->work->run;
    const assembly_tree *tree = j->work->tree;
    for (int32_t f = j->first_stacked; f < next; f++) {
        if (tree->parent[f] < next) continue;
        contribution *passed = &j->work->contributions[tree->slot[f]];
        const contribution stacked = *passed;
        const int64_t bytes = stacked.ld * stacked.ld * run->front_kernels->scalar_bytes;
        passed->values = passed->upper = NULL;
        if (bytes == 0) continue;
        if (!allocate_contribution(run, pool_for_contribution(j, f), passed)) return false;
        memcpy(passed->values, stacked.values, bytes);
        if (passed->upper) memcpy(passed->upper, stacked.upper, bytes);
    }
    j->top = j->w->scratch;
    j->first_stacked = next;
    return true;
}

/* free_children frees the contributions of front f's first children, unless they are lent. */
static void free_children(const job *j, int32_t f, int32_t count) {
    const factorization *work = j->work;
    const assembly_tree *tree = work->tree;
    for (int32_t c = tree->child_start[f]; c < tree->child_start[f] + count; c++)
        if (!is_elsewhere(work->result, tree, tree->child[c]))
            free_contribution(work->run, j->w->local, &work->contributions[c]);
}

/* factor_small leaves front f's contribution on the stack, in the place of its children's. Its
 * square lies at the other end of the scratch. It returns false if memory runs out. */
static bool factor_small(job *j, int32_t f, const front_inputs *inputs, dense_front *front) {
    const factorization *work = j->work;
    const host_front_kernels *kernels = work->run->front_kernels;
    const int64_t entry_bytes = kernels->halves * kernels->scalar_bytes;
    const int64_t square_bytes = small_square_values(front->rows) * entry_bytes;
    char *square = j->w->scratch + work->space->scratch_bytes - square_bytes;
    if (square - j->top < square_bytes && !clear_stack(j, f)) return false;

    int32_t pooled = 0;
    while (pooled < inputs->child_count && !is_stacked(j, &inputs->children[pooled])) pooled++;
    contribution *passed = &work->contributions[work->tree->slot[f]];
    *passed = describe_contribution(work->tree, f, 0);
    passed->values = pooled < inputs->child_count ? inputs->children[pooled].values : j->top;
    kernels->factor_small(front, inputs, &work->request.rule, square, passed);
    j->top = (char *)passed->values + passed->ld * passed->ld * entry_bytes;
    free_children(j, f, pooled);
    return true;
}

/* pass_on forms front f's contribution, which starts with the pivots that it has delayed. */
static bool pass_on(const job *j, int32_t f, const front_inputs *inputs, host_team team) {
    const factorization *work = j->work;
    const dense_front *front = &work->result->fronts[f];
    contribution *passed = &work->contributions[work->tree->slot[f]];
    *passed = describe_contribution(work->tree, f, front->candidates - front->pivots);
    if (front->rows > front->pivots) {
        if (!allocate_contribution(work->run, pool_for_contribution(j, f), passed)) return false;
        work->run->front_kernels->contribute(front, inputs, passed, team);
    }
    free_children(j, f, inputs->child_count);
    return true;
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

static bool is_stuck(const factorization *work, int32_t f, const dense_front *front) {
    return front->pivots < front->candidates &&
           (work->request.rule.definite || work->tree->parent[f] == work->tree->fronts);
}

/* factor_large returns false if memory runs out. It passes nothing on if it is stuck or cancelled.
 */
static __attribute__((noinline)) bool factor_large(job *j, int32_t f, const front_inputs *inputs,
                                                   dense_front *front) {
    const factorization *work = j->work;
    const host_front_kernels *kernels = work->run->front_kernels;
    const int64_t scratch_bytes = kernels->eliminate_scratch_bytes(front->rows, front->candidates);
    void *scratch = clear_stack(j, f) ? pool_allocate_high(j->w->local, scratch_bytes) : NULL;
    if (!scratch) return false;
    j->first_stacked = f + 1;
    progress_meter *meter = &work->run->progress;
    const double flops = kernels->halves * front_flops(work->tree, f);
    watched_front watched = {{count_flops_of}, meter, (int64_t)flops};
    host_team team = j->w->team;
    if (meter->callback) team.watch = &watched.watch;

    kernels->assemble(front, inputs, team);
    kernels->eliminate(front, work->request.rule, scratch, team);
    pool_free(j->w->local, scratch, scratch_bytes);
    if (meter->cancelled || is_stuck(work, f, front)) return true;
    if (!pass_on(j, f, inputs, team)) return false;
    may_spend(team, flops);
    return true;
}

static void count_small(job *j, int32_t f) {
    runtime *run = j->work->run;
    j->uncounted_flops += run->front_kernels->halves * front_flops(j->work->tree, f);
    if (j->uncounted_flops < FLOPS_WORTH_COUNTING) return;
    add_progress(&run->progress, j->uncounted_flops);
    j->uncounted_flops = 0;
}

static void note_stuck(factorization *work, int32_t f) {
    int32_t lowest = work->stuck_front;
    while (f < lowest && !atomic_compare_exchange_weak(&work->stuck_front, &lowest, f)) {
    }
}

static mf_status factor_front(job *j, int32_t f) {
    factorization *work = j->work;
    runtime *run = work->run;
    const assembly_tree *tree = work->tree;
    find_inputs(j, f);
    const int32_t delayed = receive_delayed(work, f), candidates = own_pivots(tree, f) + delayed;
    const front_size size = {candidates + border_rows(tree, f), candidates, delayed};
    if (delayed && count_delays(work, count_flops(candidates, border_rows(tree, f)) -
                                          front_flops(tree, f)) != MF_OK)
        return status_of(run);
    disk_store *disk = &work->result->disk;
    const bool leaves = disk->places && l_bytes(run, size) >= disk->min_bytes;
    dense_front *front = &work->result->fronts[f];
    const bool small = is_small(size);
    const front_source *source = leaves ? &j->passing : &j->lasting;
    if (!(small ? allocate_small_front(run->front_kernels, source, size, front)
                : allocate_front(run, *source, size, front)))
        return report_no_memory(disk, "factoring");
    if (tree->schur_rows) front->schur_rows = tree->schur_rows[f];

    if (!(small ? factor_small(j, f, &j->inputs, front) : factor_large(j, f, &j->inputs, front)))
        return report_no_memory(disk, "factoring");
    if (small && run->progress.callback) count_small(j, f);
    if (run->progress.cancelled) return count_progress(run, 0);
    name_candidates(tree, work->result, f);
    if (is_stuck(work, f, front)) {
        note_stuck(work, f);
        return MF_OK;
    }

    if (disk->places) disk->places[f].bytes = 0;
    if (leaves && (store_front(disk, f, front) != MF_OK ||
                   !keep_pivots_alone(run, j->w->local, j->lasting, size, front)))
        return report_no_memory(disk, "factoring");
    if (leaves && j->w->team.size > 1) page_out_mapped(disk);
    work->contributions[tree->slot[f]].delayed_unknown = front->order + front->pivots;
    return MF_OK;
}

/* Fronts below a stuck one go on, so that the same one is reported whatever the timing. */
static void visit_fronts(void *context, const worker *w) {
    const host_factoring *state = context;
    factorization *work = state->work;
    job j = {.work = work,
             .w = w,
             .lasting = {&work->result->storage, w->slab, state->slab_bytes},
             .passing = {w->local},
             .inputs.entries = {.row = work->tree->entry_row,
                                .values = work->values,
                                .upper_values = work->upper_values},
             .top = w->scratch,
             .first_stacked = w->fronts.first};
    for (int32_t f = w->fronts.first; f < w->fronts.end; f++)
        if (status_of(work->run) != MF_OK || work->run->progress.cancelled ||
            f > work->stuck_front || factor_front(&j, f) != MF_OK)
            return;
    add_progress(&work->run->progress, j.uncounted_flops);
    if (!clear_stack(&j, w->fronts.end))
        report_no_memory(&work->result->disk, "factoring");
    else if (work->stuck_front >= w->fronts.end)
        send_contributions(work, w);
}

mf_status factor_on_host(factorization *work, walk_companion companion) {
    runtime *run = work->run;
    const assembly_tree *tree = work->tree;
    pool *storage = &work->result->storage;
    pool_reset(storage);
    if (!workspace_fit(run, work->space, work->result->disk.places ? &work->space->spare : storage,
                       work->host_walk.threads, tree->n))
        return out_of_memory(run, "making room for the factors");
    const int64_t timed = begin_span(&run->times, "factor on the host");
    const int64_t stored = storage->capacity / SLABS_A_THREAD / work->host_walk.threads;
    host_factoring state = {work, max64(SMALLEST_SLAB, min64(stored, LARGEST_SLAB))};
    work->host_walk.avoids_blas = tree->n < BLAS_LEAST_ROWS;
    work->host_walk.companion = companion;
    walk_up(&work->host_walk, work->space, visit_fronts, &state);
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
