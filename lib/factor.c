/* The factorization as a whole: place the fronts, and factor the host's subtrees and then the
 * GPU's top of the tree. */
#include "lib/factor.h"

#include "lib/machine.h"

#include <math.h>
#include <stdio.h>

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
    result->root_sum.values = NULL;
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
    result->off_host = region_take_zeros(&result->memory, tree->fronts + 1, sizeof(bool));
    result->fronts = region_take_zeros(&result->memory, tree->fronts, sizeof(dense_front));
    if (result->memory.failed) return false;
    for (int32_t f = 0; f < tree->fronts; f++) {
        on_gpu[f] |= front_flops(tree, f) >= gpu_threshold && !result->elsewhere;
        result->off_host[f] = on_gpu[f] || is_elsewhere(result, tree, f);
        on_gpu[tree->parent[f]] |= on_gpu[f];
    }
    on_gpu[tree->fronts] = false;
    work->handed_bytes = predict_handed_bytes(work);
    if (!plan_waves(work->run, tree, on_gpu, &result->gpu.plan)) return false;
    if (!has_host_fronts(result, tree)) return true;
    work->values = region_take(&work->memory, tree->entry_start[tree->n],
                               work->run->front_kernels->scalar_bytes);
    work->contributions = region_take(&work->memory, tree->fronts, sizeof(contribution));
    return !work->memory.failed;
}

/* One chunk: a pool that grows as it goes is left with pieces too small for the top fronts. */
static bool reserve_on_host(factorization *work) {
    const double need = predict_memory(work->run, work->tree, work->result->off_host);
    pool *storage = &work->result->storage;
    if (need >= (double)INT64_MAX / 2) return false;
    if (storage->capacity < (int64_t)need) pool_clear(storage);
    storage->thrifty = true;
    return pool_reserve(storage, (int64_t)need);
}

static mf_status report_no_room(factorization *work) {
    runtime *run = work->run;
    const bool *on_gpu = work->result->off_host;
    const double needed = predict_memory(run, work->tree, on_gpu);
    const double alone = predict_memory(&(runtime){run->kernels, run->front_kernels, .threads = 1},
                                        work->tree, on_gpu);
    const double available = available_memory("");
    char cause[80] = "the system refuses that much (see ulimit -v and -d)", fewer[60] = "";
    if (needed > available)
        snprintf(cause, sizeof cause, "%s is available", in_words(available).text);
    if (alone < 0.95 * needed && alone < available)
        snprintf(fewer, sizeof fewer, "fewer threads (one needs %s), ", in_words(alone).text);
    return report(run, MF_NO_MEMORY,
                  "the factorization needs %s more memory, but %s; try %s%sa GPU or a machine "
                  "with that much, or a coarser model",
                  in_words(needed).text, cause,
                  work->tree->ordering == ORDER_NATURAL ? "ordering=auto, " : "", fewer);
}

static mf_status plan(factorization *work, double gpu_threshold) {
    const bool divided = work->placed_threads && work->placed_at == gpu_threshold;
    if (divided && work->placed_threads == work->run->threads) return MF_OK;
    work->placed_threads = 0;
    if (!divided && !divide_fronts(work, gpu_threshold))
        return out_of_memory(work->run, "making room for the factors");
    if (has_host_fronts(work->result, work->tree)) {
        if (!plan_walk(work->run, work->tree, factor_cost, work->result->off_host,
                       &work->host_walk))
            return out_of_memory(work->run, "making room for the factors");
        if (!reserve_on_host(work)) return report_no_room(work);
    }
    work->placed_threads = work->run->threads;
    work->placed_at = gpu_threshold;
    return MF_OK;
}

mf_status place_fronts(factorization *work, double gpu_threshold, bool for_factors) {
    const mf_status status = plan(work, gpu_threshold);
    return status == MF_OK && has_gpu_fronts(work->result) ? make_room_on_gpu(work, for_factors)
                                                           : status;
}

static mf_status report_stuck(const factorization *work, int32_t unknown) {
    if (is_schur_root(work->tree, work->stuck_front))
        return report(work->run, MF_BAD_INPUT,
                      "the interior is singular, so there is no Schur complement");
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
