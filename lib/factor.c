/* The factorization as a whole: place the fronts, and factor the host's subtrees and then the
 * GPU's top of the tree. */
#include "lib/factor.h"

#include <math.h>

void factorization_init(factorization *work, runtime *run, const sparse_matrix *matrix,
                        const front_tree *tree, workspace *space, factors *result) {
    const region empty = {.book = &run->host_memory};
    *work = (factorization){run,
                            matrix,
                            tree,
                            space,
                            result,
                            empty,
                            .host_walk = {.memory = empty, .flushes_subnormals = true}};
    result->memory = result->null.memory = result->gpu.plan.memory = empty;
    pool_init(&result->storage, host_source(&run->host_memory));
}

static void forget_null_space(null_space *null) {
    region_clear(&null->memory);
    *null = (null_space){.memory = null->memory};
}

void factorization_clear(factorization *work) {
    factors *result = work->result;
    forget_null_space(&result->null);
    region_clear(&work->memory);
    region_clear(&work->host_walk.memory);
    region_clear(&result->gpu.plan.memory);
    region_clear(&result->memory);
    pool_clear(&result->storage);
    link_free_factors(result->gpu.link);
    result->gpu.plan.fronts = work->placed_threads = 0;
    work->gpu_history = NEVER_FACTORED;
}

/* A front follows its children to the GPU, so that contributions only ever travel one way. */
static bool divide_fronts(factorization *work, double gpu_threshold) {
    const front_tree *tree = work->tree;
    factors *result = work->result;
    factorization_clear(work);
    result->division++;
    bool *on_gpu = result->gpu.holds =
        region_take_zeros(&result->memory, tree->fronts + 1, sizeof(bool));
    result->fronts = region_take(&result->memory, tree->fronts, sizeof(dense_front));
    if (result->memory.failed) return false;
    for (int32_t f = 0; f < tree->fronts; f++) {
        on_gpu[f] |= front_flops(tree, f) >= gpu_threshold;
        on_gpu[tree->parent[f]] |= on_gpu[f];
    }
    on_gpu[tree->fronts] = false;
    work->handed_bytes = predict_handed_bytes(work);
    if (!plan_waves(work->run, tree, on_gpu, &result->gpu.plan)) return false;
    if (!has_host_fronts(result, tree)) return true;
    work->values =
        region_take(&work->memory, tree->entry_start[tree->n], work->run->kernels->scalar_bytes);
    work->contributions = region_take(&work->memory, tree->fronts, sizeof(contribution));
    return !work->memory.failed;
}

/* Small fronts run far below the rate of large ones, so their entries count too. */
static double factor_cost(const front_tree *tree, int32_t f) {
    const double rows = own_pivots(tree, f) + border_rows(tree, f);
    return 0.05 * front_flops(tree, f) + rows * rows + 500;
}

/* One chunk: a pool that grows as it goes is left with pieces too small for the top fronts. */
static bool plan_for_host(factorization *work) {
    const bool *on_gpu = work->result->gpu.holds;
    const memory_need need = predict_memory(work->run, work->tree, on_gpu);
    pool *storage = &work->result->storage;
    if (need.bytes >= (double)INT64_MAX / 2) return false;
    if (storage->capacity < (int64_t)need.bytes) pool_clear(storage);
    storage->thrifty = true;
    storage->headroom = (int64_t)need.headroom;
    return plan_walk(work->run, work->tree, factor_cost, on_gpu, &work->host_walk) &&
           pool_reserve(storage, (int64_t)need.bytes);
}

static bool plan(factorization *work, double gpu_threshold) {
    const bool divided = work->placed_threads && work->placed_at == gpu_threshold;
    if (divided && work->placed_threads == work->run->threads) return true;
    const bool planned = (divided || divide_fronts(work, gpu_threshold)) &&
                         (!has_host_fronts(work->result, work->tree) || plan_for_host(work));
    work->placed_threads = planned ? work->run->threads : 0;
    work->placed_at = gpu_threshold;
    return planned;
}

mf_status place_fronts(factorization *work, double gpu_threshold, bool for_factors) {
    if (!plan(work, gpu_threshold)) return out_of_memory(work->run, "making room for the factors");
    return has_gpu_fronts(work->result) ? make_room_on_gpu(work, for_factors) : MF_OK;
}

static mf_status report_stuck(const factorization *work, int32_t unknown) {
    if (!work->rule.definite)
        return report(work->run, MF_BAD_INPUT,
                      "the factorization overflowed at unknown %d; raise pivot_threshold", unknown);
    return report(work->run, MF_NOT_DEFINITE,
                  "the matrix is not positive definite: the pivot of unknown %d is not positive",
                  unknown);
}

mf_status factorize(factorization *work, pivot_rule rule, double predicted_flops,
                    factor_facts *facts, double *gpu_flops) {
    const front_tree *tree = work->tree;
    forget_null_space(&work->result->null);
    work->rule = rule;
    work->stuck_front = tree->fronts;

    factor_facts on_gpu = *facts = no_facts();
    progress_meter *progress = &work->run->progress;
    if (!set_progress(progress, "factor", 0, predicted_flops)) return cancelled(work->run);
    mf_status status = has_host_fronts(work->result, tree) ? factor_on_host(work, facts) : MF_OK;
    if (status == MF_OK && work->stuck_front == tree->fronts && has_gpu_fronts(work->result)) {
        status = factor_on_gpu(work, &on_gpu);
        if (work->stuck_front < tree->fronts) *facts = on_gpu;
    }
    if (status != MF_OK) return status;
    add_facts(facts, &on_gpu);
    *gpu_flops = on_gpu.flops;
    facts->log_abs_determinant -= 2 * M_LN2 * (double)facts->scale_exponents;
    if (tree->n > 0)
        facts->weakest_unknown = tree->original[facts->weakest_unknown] + work->matrix->base;
    if (work->stuck_front < tree->fronts) return report_stuck(work, facts->weakest_unknown);
    return set_progress(progress, "factor", predicted_flops, predicted_flops)
               ? MF_OK
               : cancelled(work->run);
}
