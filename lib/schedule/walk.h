/* Visits the fronts of a tree on the host's threads. Near the leaves, a thread takes a run of whole
 * subtrees as one job. Above those, each front is a job, and idle threads help with its tiles. */
#ifndef LIB_SCHEDULE_WALK_H
#define LIB_SCHEDULE_WALK_H
#include "lib/analysis/tree.h"
#include "lib/base/pool.h"

typedef struct {
    int32_t first, last;          /* fronts */
    int32_t parent;               /* job, or -1 */
    int32_t first_child, sibling; /* jobs, most urgent first, or -1 */
    int32_t children;
    int32_t stage;
    bool shared; /* one front, for the whole team */
    double path; /* the time from the start of its subtree to its own end, on idle threads */
    atomic_int waiting;
} walk_job;

/* A front_demand is the most bytes that a visit adds to those that wait, and what it leaves
 * added. */
typedef struct {
    double peak, left;
} front_demand;

typedef struct {
    front_demand (*demand)(const void *context, int32_t f); /* NULL for no limit */
    const void *context;
    double bytes;
} walk_budget;

/* A walk_stage is a run of jobs that stays within the budget however they overlap, and ends before
 * the next starts. To its jobs, those of other stages are no parents or children. */
typedef struct {
    int32_t first_root;
    int32_t first_leaf, leaf_count;
    atomic_int taken; /* of those leaves */
} walk_stage;

/* A walk_companion is other work for the calling thread, beside a walk up of one stage. Whenever it
 * must wait for the walk, it calls help_walk, since it may be the only thread. */
typedef struct tree_walk tree_walk;
typedef struct {
    void (*run)(void *context, const tree_walk *beside);
    void *context;
} walk_companion;

/* A schedule is the jobs of a walk, in postorder. Starts as {.memory.counter = ...}. */
typedef struct {
    arena memory;
    int threads;
    double cost;              /* of all its jobs */
    bool flushes_subnormals;  /* on the way up; set by the owner */
    walk_budget budget;       /* likewise */
    bool avoids_blas;         /* likewise; a walk on one thread then starts at no cost */
    walk_companion companion; /* likewise, or zero */
    /* A twig is a subtree of small fronts that has no branch worth a thread. Which fronts are in
     * one does not depend on the threads, and no job parts it. */
    bool *in_twig;
    int32_t count, stage_count;
    walk_job *jobs;
    walk_stage *stages;
    int32_t *leaves; /* the jobs without children, as they are to start */
} schedule;

typedef double front_cost(const assembly_tree *tree, int32_t f);

/* factor_cost estimates the cost of factoring a front. Small fronts run far below the rate of large
 * ones, so their entries count too. */
static inline double factor_cost(const assembly_tree *tree, int32_t f) {
    const double rows = own_pivots(tree, f) + border_rows(tree, f);
    return 0.05 * front_flops(tree, f) + rows * rows + 500;
}

/* plan_walk plans a walk over the fronts that are not `skipped`, which may be NULL. */
bool plan_walk(const runtime *run, const assembly_tree *tree, front_cost *cost, const bool *skipped,
               schedule *plan);

typedef struct {
    pool pool; /* for the small pieces that stay inside a walk_job */
    extent slab;
} thread_space;

/* A workspace is the memory that a walk borrows, kept from one to the next. */
typedef struct {
    arena memory;
    int threads;
    pool *shared; /* for all that is large, passes between jobs or serves a shared front */
    pool spare;   /* serves as that for a walk that brings none */
    thread_space *by_thread;
    char *scratch;
    int64_t scratch_bytes; /* of each thread */
} workspace;

void workspace_init(workspace *space, memory_counter *counter);
/* workspace_clear frees all but one thread's scratch, and workspace_destroy that too. */
void workspace_clear(workspace *space);
void workspace_destroy(workspace *space);
/* scratch_a_thread returns the bytes that factoring so many unknowns needs at most. */
int64_t scratch_a_thread(const runtime *run, int32_t unknowns);
/* workspace_prepare frees all that was taken, also from `shared`, and makes room for a walk on
 * these threads. */
bool workspace_prepare(const runtime *run, workspace *space, pool *shared, int threads);
/* workspace_fit does the same for a factorization or a sweep, whose scratch suits the unknowns. */
bool workspace_fit(const runtime *run, workspace *space, pool *shared, int threads,
                   int32_t unknowns);

/* A worker is what the visit of a job works with. */
typedef struct {
    host_team team;
    char *scratch; /* the thread's own part of the team's */
    pool *local;   /* the job's work space, and what its fronts' children leave for them */
    pool *shared;
    extent *slab; /* the thread's own, for the visitor to fill and use up; empty as a walk starts */
    span fronts;  /* of the job */
} worker;

/* pool_for_parent returns the pool for what front f leaves for its parent. */
static inline pool *pool_for_parent(const worker *w, const assembly_tree *tree, int32_t f) {
    return tree->parent[f] < w->fronts.end ? w->local : w->shared;
}

/* A visitor goes through the worker's fronts, upward or downward. */
typedef void visitor(void *context, const worker *w);

/* walk_up visits each job after its children, and walk_down before them. */
void walk_up(const schedule *plan, workspace *space, visitor *visit, void *context);
void walk_down(const schedule *plan, workspace *space, visitor *visit, void *context);
/* help_walk takes a leaf's job and those that it makes ready, or gives way to other threads. */
void help_walk(const tree_walk *w);

#endif
