/* Runs the jobs of a schedule. A job starts as soon as those that it depends on are done. */
#include "lib/schedule/walk.h"

#include <omp.h>
#include <sched.h>

void workspace_init(workspace *space, memory_counter *counter) {
    *space = (workspace){.memory.counter = counter};
    pool_init(&space->spare, host_source(counter));
}

static void clear_threads(workspace *space) {
    if (space->scratch)
        counted_free(space->memory.counter, space->scratch, space->threads * space->scratch_bytes);
    arena_free(&space->memory);
    space->scratch = NULL;
    space->threads = 0;
}

/* Taking one thread's scratch from the system again would be half of a tiny factorization. */
void workspace_clear(workspace *space) {
    if (space->threads > 1) clear_threads(space);
    pool_clear(&space->spare);
}

void workspace_destroy(workspace *space) {
    clear_threads(space);
    pool_clear(&space->spare);
}

/* A thread's pool borrows its chunks, and the shared pool's next reset takes them back. */
static void *borrow_chunk(void *shared, int64_t bytes) { return pool_allocate(shared, bytes); }

/* A small front needs two squares a half, and no tile is larger than the matrix. */
int64_t scratch_a_thread(const runtime *run, int32_t unknowns) {
    const host_front_kernels *kernels = run->front_kernels;
    const int64_t square = small_square_values(min32(unknowns, BAND_COLUMNS));
    return min64(kernels->thread_scratch_bytes,
                 2 * square * kernels->halves * kernels->scalar_bytes);
}

bool workspace_prepare(const runtime *run, workspace *space, pool *shared, int threads) {
    return workspace_fit(run, space, shared, threads, INT32_MAX);
}

bool workspace_fit(const runtime *run, workspace *space, pool *shared, int threads,
                   int32_t unknowns) {
    /* The kernels find another thread's scratch at the full size. */
    const int64_t bytes = scratch_a_thread(run, threads == 1 ? unknowns : INT32_MAX);
    if (threads > space->threads || bytes > space->scratch_bytes) {
        clear_threads(space);
        space->by_thread = arena_allocate(&space->memory, threads, sizeof(thread_space));
        space->scratch_bytes = bytes;
        /* Small fronts touch little of it, so it stays out of the arena's huge pages. */
        if (space->by_thread)
            space->scratch = counted_allocate(space->memory.counter, threads * bytes);
        if (!space->scratch) return false;
        space->threads = threads;
    }
    for (thread_space *own = space->by_thread; own < space->by_thread + threads; own++) {
        pool_init(&own->pool, (pool_source){.obtain = borrow_chunk, .context = shared});
        own->pool.for_large = shared;
        own->slab = (extent){NULL, 0};
    }
    space->shared = shared;
    pool_reset(shared);
    return true;
}

struct tree_walk {
    const schedule *plan;
    walk_job *jobs;
    workspace *space;
    visitor *visit;
    void *context;
};

static void run_job_on(const tree_walk *w, const walk_job *j, int thread, int threads) {
    const workspace *space = w->space;
    thread_space *mine = &space->by_thread[thread];
    w->visit(w->context, &(worker){.team = {j->shared ? threads : 1, space->scratch},
                                   .scratch = space->scratch + thread * space->scratch_bytes,
                                   .local = j->shared ? space->shared : &mine->pool,
                                   .shared = space->shared,
                                   .slab = &mine->slab,
                                   .fronts = {j->first, j->last + 1}});
}

static void run_job(const tree_walk *w, const walk_job *j) {
    run_job_on(w, j, omp_get_thread_num(), omp_get_num_threads());
}

/* A parallel region and the taming of BLAS take a few system calls, which is longer than a small
 * solve. The kernels find their scratch by the thread's number, though. */
static bool goes_alone(const schedule *plan) {
    return plan->threads == 1 && plan->avoids_blas && !plan->companion.run &&
           omp_get_thread_num() == 0;
}

/* Whoever finishes a job's last child goes on to that job. */
static void climb(const tree_walk *w, walk_job *j) {
    run_job(w, j);
    while (j->parent >= 0 && atomic_fetch_sub(&w->jobs[j->parent].waiting, 1) == 1) {
        j = &w->jobs[j->parent];
        run_job(w, j);
    }
}

static bool take_leaf(const tree_walk *w, walk_stage *s) {
    const int32_t k = s->taken < s->leaf_count ? atomic_fetch_add(&s->taken, 1) : s->leaf_count;
    if (k < s->leaf_count) climb(w, &w->jobs[w->plan->leaves[s->first_leaf + k]]);
    return k < s->leaf_count;
}

void help_walk(const tree_walk *w) {
    if (!take_leaf(w, w->plan->stages)) sched_yield();
}

void walk_up(const schedule *plan, workspace *space, visitor *visit, void *context) {
    const tree_walk w = {plan, plan->jobs, space, visit, context};
    if (goes_alone(plan)) {
        const unsigned callers_mode = plan->flushes_subnormals ? flush_subnormals_begin() : 0;
        for (int32_t j = 0; j < plan->count; j++) run_job_on(&w, &w.jobs[j], 0, 1);
        if (plan->flushes_subnormals) flush_subnormals_end(callers_mode);
        return;
    }
    for (int32_t j = 0; j < plan->count; j++) w.jobs[j].waiting = w.jobs[j].children;
    for (int32_t s = 0; s < plan->stage_count; s++) plan->stages[s].taken = 0;
    blas_serial_begin();
#pragma omp parallel num_threads(gather_team(plan->threads, plan->cost))
    {
        const thread_counts callers_setting = blas_thread_begin();
        const unsigned callers_mode = plan->flushes_subnormals ? flush_subnormals_begin() : 0;
        if (plan->companion.run && omp_get_thread_num() == 0)
            plan->companion.run(plan->companion.context, &w);
        for (walk_stage *s = plan->stages; s < plan->stages + plan->stage_count; s++) {
            while (take_leaf(&w, s)) {
            }
#pragma omp barrier
        }
        if (plan->flushes_subnormals) flush_subnormals_end(callers_mode);
        blas_thread_end(callers_setting);
    }
    blas_serial_end();
}

static void descend(const tree_walk *w, int32_t j);

/* Leaves the lighter siblings of job j to other threads, and returns j. */
static int32_t spawn_siblings(const tree_walk *w, int32_t j) {
    for (int32_t other = j < 0 ? j : w->jobs[j].sibling; other >= 0;
         other = w->jobs[other].sibling) {
#pragma omp task
        descend(w, other);
    }
    return j;
}

static void descend(const tree_walk *w, int32_t j) {
    for (; j >= 0; j = spawn_siblings(w, w->jobs[j].first_child)) run_job(w, &w->jobs[j]);
}

void walk_down(const schedule *plan, workspace *space, visitor *visit, void *context) {
    const tree_walk w = {plan, plan->jobs, space, visit, context};
    if (goes_alone(plan)) {
        for (int32_t j = plan->count - 1; j >= 0; j--) run_job_on(&w, &w.jobs[j], 0, 1);
        return;
    }
    blas_serial_begin();
#pragma omp parallel num_threads(gather_team(plan->threads, plan->cost))
    {
        const thread_counts callers_setting = blas_thread_begin();
        for (int32_t s = plan->stage_count - 1; s >= 0; s--) {
#pragma omp single
            descend(&w, spawn_siblings(&w, plan->stages[s].first_root));
        }
        blas_thread_end(callers_setting);
    }
    blas_serial_end();
}
