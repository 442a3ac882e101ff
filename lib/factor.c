/* The factorization as a whole: place the fronts, factor the host's subtrees and then the
 * GPU's top of the tree, and sum up what was found. */
#include "lib/factor.h"

#include <math.h>

/* Room for some delayed pivots. Pages that stay untouched cost nothing. */
#define STORAGE_MARGIN 1.1
/* Contributions take more than their peak on one thread: for the gaps between them, and with each
 * doubling of the threads for the subtrees under way at once. */
#define WAITING_MARGIN 1.5
#define WAITING_GROWTH 0.15

int32_t receive_delayed(const factorization *work, int32_t f) {
    const front_tree *tree = work->tree;
    int32_t delayed = 0;
    for (int32_t c = tree->child_start[f]; c < tree->child_start[f + 1]; c++) {
        work->contributions[c].delayed_to = own_pivots(tree, f) + delayed;
        delayed += work->contributions[c].delayed;
    }
    return delayed;
}

bool note_if_stuck(factorization *work, int32_t f, const dense_front *front) {
    const bool may_delay = !work->rule.definite && work->tree->parent[f] != work->tree->fronts;
    if (front->pivots == front->candidates || may_delay) return false;
    int32_t lowest = work->stuck_front;
    while (f < lowest && !atomic_compare_exchange_weak(&work->stuck_front, &lowest, f)) {
    }
    return true;
}

/* The bytes to reserve for the stored factors, and for the contributions of the host's fronts. */
typedef struct {
    double stored, waiting;
} memory_need;

static memory_need predict_memory(const runtime *run, const front_tree *tree, const bool *on_gpu) {
    memory_need need = {0, 0};
    double waiting = 0;
    for (int32_t f = 0; f < tree->fronts; f++) {
        const int32_t own = own_pivots(tree, f), border = border_rows(tree, f);
        need.stored += STORAGE_MARGIN * (double)stored_bytes(run, own + border, own, 0);
        if (on_gpu && on_gpu[f]) continue;
        waiting += (double)contribution_bytes(
            run, describe_contribution(tree, f, 0, !(on_gpu && on_gpu[tree->parent[f]])));
        need.waiting = fmax(need.waiting, waiting);
        for (int32_t c = tree->child_start[f]; c < tree->child_start[f + 1]; c++)
            waiting -= (double)contribution_bytes(
                run, describe_contribution(tree, tree->child[c], 0, true));
    }
    need.waiting *= WAITING_MARGIN + WAITING_GROWTH * log2(run->threads);
    return need;
}

factor_forecast forecast_factors(const runtime *run, const front_tree *tree) {
    const memory_need need = predict_memory(run, tree, NULL);
    const int64_t arrays = tree->entry_start[tree->n] * run->kernels->scalar_bytes +
                           (int64_t)(sizeof(double) * 2 * tree->n) +
                           (int64_t)((sizeof(dense_front) + sizeof(contribution)) * tree->fronts) +
                           run->threads * run->kernels->thread_scratch_bytes;
    factor_forecast forecast = {.bytes = (double)(run->host_memory.bytes + arrays) + need.stored +
                                         need.waiting};
    for (int32_t f = 0; f < tree->fronts; f++) {
        forecast.entries += count_entries(own_pivots(tree, f), border_rows(tree, f));
        forecast.flops += front_flops(tree, f);
        forecast.largest_front_flops = fmax(forecast.largest_front_flops, front_flops(tree, f));
    }
    forecast.bytes = ceil(forecast.bytes);
    return forecast;
}

void factorization_init(factorization *work, runtime *run, const sparse_matrix *matrix,
                        const front_tree *tree, workspace *space, factors *result) {
    const region empty = {.book = &run->host_memory};
    *work = (factorization){run,
                            matrix,
                            tree,
                            space,
                            result,
                            empty,
                            .host_walk = {.memory = empty, .flushes_subnormals = true},
                            .waves.memory = empty};
    result->memory = result->null.memory = empty;
    pool_init(&result->storage, host_source(&run->host_memory));
}

static void forget_null_space(null_space *null) {
    region_clear(&null->memory);
    *null = (null_space){.memory = null->memory};
}

void factorization_clear(factorization *work) {
    forget_null_space(&work->result->null);
    region_clear(&work->memory);
    region_clear(&work->host_walk.memory);
    region_clear(&work->waves.memory);
    region_clear(&work->result->memory);
    pool_clear(&work->result->storage);
    work->placed_threads = 0;
}

static bool allocate(factorization *work) {
    const front_tree *tree = work->tree;
    factors *result = work->result;
    factorization_clear(work);
    work->values =
        region_take(&work->memory, tree->entry_start[tree->n], work->run->kernels->scalar_bytes);
    work->contributions = region_take(&work->memory, tree->fronts, sizeof(contribution));
    work->on_gpu = region_take(&work->memory, tree->fronts + 1, sizeof(bool));
    result->fronts = region_take(&result->memory, tree->fronts, sizeof(dense_front));
    return !work->memory.failed && !result->memory.failed;
}

/* One chunk each: a pool that grows as it goes is left with pieces too small for the top fronts. */
static bool reserve_pools(factorization *work) {
    const memory_need need = predict_memory(work->run, work->tree, work->on_gpu);
    return need.stored + need.waiting < (double)INT64_MAX / 2 &&
           pool_reserve(&work->result->storage, (int64_t)need.stored) &&
           pool_reserve(&work->space->shared, (int64_t)need.waiting);
}

/* Small fronts run far below the rate of large ones, so their entries count too. */
static double factor_cost(const front_tree *tree, int32_t f) {
    const double rows = own_pivots(tree, f) + border_rows(tree, f);
    return 0.05 * front_flops(tree, f) + rows * rows + 500;
}

/* A front follows its children to the GPU, so that contributions only ever travel one way. */
static bool place_fronts(factorization *work, double gpu_threshold) {
    const front_tree *tree = work->tree;
    if (work->placed_threads == work->run->threads && work->placed_at == gpu_threshold) return true;
    if (!work->placed_threads && !allocate(work)) return false;
    work->gpu_fronts = 0;
    for (int32_t f = 0; f <= tree->fronts; f++)
        work->on_gpu[f] = f < tree->fronts && front_flops(tree, f) >= gpu_threshold;
    for (int32_t f = 0; f < tree->fronts; f++) {
        if (!work->on_gpu[f]) continue;
        work->on_gpu[tree->parent[f]] = true;
        work->gpu_fronts++;
    }
    const bool planned = plan_walk(work->run, tree, factor_cost, work->on_gpu, &work->host_walk) &&
                         plan_waves(work->run, tree, work->on_gpu, &work->waves) &&
                         reserve_pools(work);
    work->placed_threads = planned ? work->run->threads : 0;
    work->placed_at = gpu_threshold;
    return planned;
}

/* The unknown of a front's candidate k, as the caller counts. */
static int32_t caller_number(const factorization *work, const dense_front *front, int32_t k) {
    return work->tree->original[front->order[k]] + work->matrix->base;
}

static mf_status report_stuck(const factorization *work, factor_facts *facts) {
    const dense_front *front = &work->result->fronts[work->stuck_front];
    const int32_t unknown = caller_number(work, front, front->pivots);
    if (!work->rule.definite)
        return report(work->run, MF_BAD_INPUT,
                      "the factorization overflowed at unknown %d; raise pivot_threshold", unknown);
    facts->weakest_unknown = unknown;
    return report(work->run, MF_NOT_DEFINITE,
                  "the matrix is not positive definite: the pivot of unknown %d is not positive",
                  unknown);
}

static void add_facts(factor_facts *sum, factor_facts more) {
    sum->entries += more.entries;
    sum->flops += more.flops;
    sum->gpu_flops += more.gpu_flops;
    sum->log_abs_determinant += more.log_abs_determinant;
    sum->negative += more.negative;
    sum->zero += more.zero;
    sum->delayed += more.delayed;
    if (more.smallest_pivot < sum->smallest_pivot) {
        sum->smallest_pivot = more.smallest_pivot;
        sum->weakest_unknown = more.weakest_unknown;
    }
}

static factor_facts facts_of_front(const factorization *work, int32_t f) {
    const front_tree *tree = work->tree;
    const dense_front *front = &work->result->fronts[f];
    const pivot_summary pivots = work->run->kernels->summarize(front);
    const double flops = count_flops(front->pivots, front->rows - front->pivots);
    factor_facts facts = {.entries = count_entries(front->pivots, front->rows - front->pivots),
                          .flops = flops,
                          .gpu_flops = work->on_gpu[f] ? flops : 0,
                          .log_abs_determinant = pivots.log_abs_determinant,
                          .negative = pivots.negative,
                          .zero = pivots.zero,
                          .smallest_pivot = pivots.smallest,
                          .weakest_unknown = caller_number(work, front, pivots.smallest_at)};
    for (int32_t k = front->pivots; k < front->candidates; k++)
        facts.delayed += front->order[k] >= tree->first[f];
    return facts;
}

static factor_facts sum_up_fronts(const factorization *work, int32_t first, int32_t end) {
    const front_tree *tree = work->tree;
    factor_facts facts = {.smallest_pivot = INFINITY};
    for (int32_t f = first; f < end; f++) add_facts(&facts, facts_of_front(work, f));
    int64_t scale_exponents = 0;
    for (int32_t j = tree->first[first]; j < tree->first[end]; j++)
        scale_exponents += ilogb(work->result->scale[j]);
    facts.log_abs_determinant -= 2 * M_LN2 * (double)scale_exponents;
    return facts;
}

/* In a fixed number of parts, so that the sums round alike on any number of threads. */
static factor_facts sum_up(const factorization *work) {
    enum { PARTS = 64 };
    const int64_t fronts = work->tree->fronts;
    factor_facts parts[PARTS], facts = {.smallest_pivot = INFINITY, .gpu_fronts = work->gpu_fronts};
#pragma omp parallel for num_threads(threads_for(work->run, work->tree->n)) schedule(dynamic)
    for (int k = 0; k < PARTS; k++)
        parts[k] =
            sum_up_fronts(work, (int32_t)(fronts * k / PARTS), (int32_t)(fronts * (k + 1) / PARTS));
    for (int k = 0; k < PARTS; k++) add_facts(&facts, parts[k]);
    return facts;
}

mf_status factorize(factorization *work, pivot_rule rule, gpu_link *link, double gpu_threshold,
                    factor_facts *facts) {
    runtime *run = work->run;
    const front_tree *tree = work->tree;
    const csr_matrix *a = &work->matrix->csr;
    if (!place_fronts(work, gpu_threshold) ||
        !workspace_prepare(run, work->space, work->host_walk.threads))
        return out_of_memory(run, "making room for the factors");
    pool_reset(&work->result->storage);
    forget_null_space(&work->result->null);
    work->rule = rule;
    work->stuck_front = tree->fronts;

    run->kernels->gather_scaled(a, work->result->scale, tree->original, tree->entry_start,
                                tree->entry_offset, work->values,
                                threads_for(run, (double)a->start[a->n]));

    mf_status status = factor_on_host(work);
    if (status == MF_OK && work->stuck_front == tree->fronts && work->gpu_fronts > 0)
        status = factor_on_gpu(work, link);
    if (status != MF_OK) return status;
    if (work->stuck_front < tree->fronts) return report_stuck(work, facts);
    *facts = sum_up(work);
    return MF_OK;
}
