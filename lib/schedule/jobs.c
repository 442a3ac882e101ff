/* Cuts the tree into jobs, and orders them: the heaviest subtree first, which keeps few
 * contributions waiting, unless another has the critical path. */
#include "lib/schedule/walk.h"

#include <math.h>
#include <string.h>

/* More jobs balance better, and fewer keep more work inside one thread's cache. */
enum { JOBS_A_THREAD = 8 };

/* Of a shared front, this much cost keeps one more thread busy. */
#define COST_A_HELPER 1e6
#define MIN_STAGE_SHARE 0.1
/* No front of a twig costs more than the first, nor all but the heaviest of its subtrees together
 * more than the second, which is a few times the cost of handing them to a thread. */
#define TWIG_FRONT_COST 1e4
#define TWIG_BRANCH_COST 1e5

typedef struct {
    const assembly_tree *tree;
    front_cost *cost;
    const bool *skipped;
    double *subtree; /* the cost of each front and all below it */
    double limit;    /* of a job of whole subtrees */
    const bool *in_twig;
    int32_t *job_of; /* the fronts that end a job's subtrees */
} cutting;

/* True for the fronts that are above all jobs of whole subtrees. */
static bool is_upper(const cutting *c, int32_t f) {
    return f == c->tree->fronts || (c->subtree[f] > c->limit && !c->in_twig[f]);
}

/* No job of whole subtrees may have a skipped front in it. */
static void raise_skipped(const cutting *c) {
    for (int32_t f = 0; c->skipped && f < c->tree->fronts; f++)
        if (c->skipped[f] || isinf(c->subtree[f]))
            c->subtree[f] = c->subtree[c->tree->parent[f]] = INFINITY;
}

/* Makes the jobs, with the parent front in place of the parent job and their own cost for their
 * path, or only counts them. */
static int32_t cut(const cutting *c, walk_job *jobs) {
    const assembly_tree *tree = c->tree;
    int32_t count = 0, first = 0, open_parent = -1;
    double open_cost = 0;
    for (int32_t f = 0; f < tree->fronts; f++) {
        const int32_t parent = tree->parent[f];
        const bool upper = is_upper(c, f);
        if (!upper && !is_upper(c, parent)) continue;
        const bool joins = !upper && parent == open_parent && open_cost + c->subtree[f] <= c->limit;
        open_cost = upper ? c->cost(tree, f) : (joins ? open_cost : 0) + c->subtree[f];
        open_parent = upper ? -1 : parent;
        c->job_of[f] = -1;
        if (!(c->skipped && c->skipped[f])) {
            c->job_of[f] = joins ? count - 1 : count++;
            if (jobs && !joins)
                jobs[count - 1] = (walk_job){.first = first, .parent = parent, .shared = upper};
            if (jobs) jobs[count - 1].last = f, jobs[count - 1].path = open_cost;
        }
        first = f + 1;
    }
    c->job_of[tree->fronts] = -1;
    return count;
}

/* A stage may hold what each of its jobs holds at its worst. It always gets a small share of the
 * budget, so that the stages stay few where that is hopeless. */
static void cut_into_stages(schedule *plan) {
    const walk_budget *budget = &plan->budget;
    double waiting = 0, room = budget->bytes;
    plan->stage_count = plan->count > 0;
    for (walk_job *j = plan->jobs; j < plan->jobs + plan->count && budget->demand; j++) {
        double peak = 0, left = 0;
        for (int32_t f = j->first; f <= j->last; f++) {
            const front_demand own = budget->demand(budget->context, f);
            peak = fmax(peak, left + own.peak);
            left += own.left;
        }
        if (peak > room && j > plan->jobs) {
            plan->stage_count++;
            room = fmax(budget->bytes - waiting, MIN_STAGE_SHARE * budget->bytes);
        }
        j->stage = plan->stage_count - 1;
        room -= peak;
        waiting += left;
    }
}

static void link_jobs(const cutting *c, schedule *plan) {
    for (int32_t s = 0; s < plan->stage_count; s++) plan->stages[s].first_root = -1;
    for (int32_t j = plan->count - 1; j >= 0; j--) {
        walk_job *this = &plan->jobs[j];
        this->parent = c->job_of[this->parent];
        if (this->parent >= 0 && plan->jobs[this->parent].stage != this->stage) this->parent = -1;
        this->first_child = -1;
        int32_t *head = this->parent < 0 ? &plan->stages[this->stage].first_root
                                         : &plan->jobs[this->parent].first_child;
        this->sibling = *head;
        *head = j;
        if (this->parent >= 0) plan->jobs[this->parent].children++;
    }
}

/* Moves the job with the longest path to the head of this list, if it is longer by a job's worth,
 * and returns that path. */
static double put_critical_first(const cutting *c, walk_job *jobs, int32_t *head) {
    if (*head < 0) return 0;
    int32_t *link = head;
    for (int32_t *next = head; *next >= 0; next = &jobs[*next].sibling)
        if (jobs[*next].path > jobs[*link].path) link = next;
    const int32_t critical = *link;
    if (jobs[critical].path > jobs[*head].path + c->limit) {
        *link = jobs[critical].sibling;
        jobs[critical].sibling = *head;
        *head = critical;
    }
    return jobs[critical].path;
}

static void order_jobs(const cutting *c, schedule *plan) {
    walk_job *jobs = plan->jobs;
    for (walk_job *j = jobs; j < jobs + plan->count; j++) {
        if (j->shared) j->path /= fmin(1 + j->path / COST_A_HELPER, plan->threads);
        j->path += put_critical_first(c, jobs, &j->first_child);
    }
    int32_t listed = 0;
    for (walk_stage *s = plan->stages; s < plan->stages + plan->stage_count; s++) {
        put_critical_first(c, jobs, &s->first_root);
        s->first_leaf = listed;
        for (int32_t j = s->first_root; j >= 0; j = jobs[j].sibling) {
            while (jobs[j].first_child >= 0) j = jobs[j].first_child;
            plan->leaves[listed++] = j;
            while (jobs[j].sibling < 0 && jobs[j].parent >= 0) j = jobs[j].parent;
        }
        s->leaf_count = listed - s->first_leaf;
    }
}

/* weigh_subtrees finds their costs, and which are twigs. */
static void weigh_subtrees(const cutting *c, bool *in_twig) {
    const assembly_tree *tree = c->tree;
    memset(in_twig, true, tree->fronts + 1);
    for (int32_t f = 0; f < tree->fronts; f++) {
        const bool is_skipped = c->skipped && c->skipped[f];
        const double own = is_skipped ? 0 : c->cost(tree, f);
        const double branches = child_count(tree, f)
                                    ? c->subtree[f] - c->subtree[tree->child[tree->child_start[f]]]
                                    : 0;
        in_twig[f] &= !is_skipped && own <= TWIG_FRONT_COST && branches <= TWIG_BRANCH_COST;
        in_twig[tree->parent[f]] &= in_twig[f];
        c->subtree[f] += own;
        c->subtree[tree->parent[f]] += c->subtree[f];
    }
    in_twig[tree->fronts] = false;
}

bool plan_walk(const runtime *run, const assembly_tree *tree, front_cost *cost, const bool *skipped,
               schedule *plan) {
    arena_free(&plan->memory);
    arena scratch = {.counter = plan->memory.counter};
    plan->in_twig = arena_allocate(&plan->memory, tree->fronts + 1, sizeof(bool));
    cutting c = {.tree = tree,
                 .cost = cost,
                 .skipped = skipped,
                 .subtree = arena_allocate_zeros(&scratch, tree->fronts + 1, sizeof(double)),
                 .in_twig = plan->in_twig,
                 .job_of = arena_allocate(&scratch, tree->fronts + 1, sizeof(int32_t))};
    if (!scratch.failed && plan->in_twig) {
        weigh_subtrees(&c, plan->in_twig);
        const double total = c.subtree[tree->fronts];
        plan->cost = total;
        plan->threads = planned_threads(run, total);
        c.limit = plan->threads == 1 ? total : total / (JOBS_A_THREAD * plan->threads);
        raise_skipped(&c);
        plan->count = cut(&c, NULL);
        plan->jobs = arena_allocate(&plan->memory, plan->count, sizeof(walk_job));
        plan->stages = arena_allocate(&plan->memory, plan->count, sizeof(walk_stage));
        plan->leaves = arena_allocate(&plan->memory, plan->count, sizeof(int32_t));
    }
    const bool allocated = !scratch.failed && plan->in_twig && !plan->memory.failed;
    if (allocated) {
        cut(&c, plan->jobs);
        cut_into_stages(plan);
        link_jobs(&c, plan);
        order_jobs(&c, plan);
    }
    arena_free(&scratch);
    return allocated;
}
