/* The factorization as a whole: place the fronts, and factor the host's subtrees and the
 * GPU's top of the tree. */
#include "lib/factor/factor.h"

#include "lib/base/ranges.h"

void factorization_init(factorization *work, runtime *run, sparse_matrix *matrix,
                        const assembly_tree *tree, workspace *space, factors *result) {
    const arena empty = {.counter = &run->host_memory};
    *work = (factorization){run,
                            matrix,
                            tree,
                            space,
                            result,
                            empty,
                            .host_walk = {.memory = empty, .flushes_subnormals = true}};
}

void factorization_clear(factorization *work) {
    const disk_store *disk = &work->result->disk;
    if (disk->places || disk->mapped_count > 0) workspace_clear(work->space);
    free_factors(work->result);
    arena_free(&work->memory);
    arena_free(&work->host_walk.memory);
    work->placed_threads = 0;
    work->gpu_history = NEVER_FACTORED;
}

/* levels_need_host says whether the levels are too many for the GPU, or have fronts on both sides,
 * between which each would have to cross twice. */
static bool levels_need_host(const assembly_tree *tree, double gpu_threshold) {
    return tree->levels > (gpu_threshold > 0 ? 0 : MAX_GPU_LEVELS);
}

/* The GPU starts on each part of the tree as the host ends it. More parts would keep it less busy.
 */
static int32_t parts_to_overlap(const factorization *work) {
    enum { MAX_PARTS = 8, MIN_BYTES_A_PART = 1 << 20 };
    return (int32_t)min64(MAX_PARTS, work->handed_bytes / MIN_BYTES_A_PART);
}

/* A front follows its children to the GPU, so that contributions only ever travel one way. */
static bool divide_fronts(factorization *work, double gpu_threshold, gpu_way way) {
    const assembly_tree *tree = work->tree;
    factors *result = work->result;
    factorization_clear(work);
    result->division++;
    bool *on_gpu = result->gpu.holds =
        arena_allocate_zeros(&result->memory, tree->fronts + 1, sizeof(bool));
    result->off_host = arena_allocate_zeros(&result->memory, tree->fronts + 1, sizeof(bool));
    work->off_walk = arena_allocate_zeros(&work->memory, tree->fronts + 1, sizeof(bool));
    result->fronts = allocate_zeros_in_parallel(&result->memory, tree->fronts, sizeof(dense_front),
                                                threads_for(work->run, 10.0 * tree->fronts));
    if (result->memory.failed || work->memory.failed) return false;
    for (int32_t f = 0; f < tree->fronts; f++) {
        const bool is_other = is_elsewhere(result, tree, f);
        on_gpu[f] = !is_other && (on_gpu[f] || front_flops(tree, f) >= gpu_threshold);
        result->off_host[f] = work->off_walk[f] = is_other || on_gpu[f];
        on_gpu[tree->parent[f]] |= on_gpu[f];
    }
    on_gpu[tree->fronts] = false;
    work->handed_bytes = predict_handed_bytes(work);
    if (!plan_waves(work->run, tree, on_gpu, (wave_limits){.parts = parts_to_overlap(work)},
                    &result->gpu.plan))
        return false;
    result->gpu.way = result->gpu.plan.fronts > 0 ? way : WHOLE_WAVES;
    if (!has_host_fronts(result, tree)) return true;
    const int64_t entries = tree->entry_start[tree->n],
                  size = work->run->front_kernels->scalar_bytes;
    if (!work->are_given) {
        work->values = arena_allocate(&work->memory, entries, size);
        work->upper_values =
            tree->kind == LDU ? arena_allocate(&work->memory, entries, size) : NULL;
    }
    for (axis along = ROWS; along <= COLUMNS && tree->levels; along++)
        result->couplings[along] = arena_allocate(&result->memory, count_couplings(tree), size);
    work->contributions = arena_allocate(&work->memory, tree->fronts, sizeof(contribution));
    return !work->memory.failed && !result->memory.failed;
}

/* Neither levels nor a Schur complement can have factors on both sides. Subtrees of a tree that
 * lies elsewhere have no matrix for the GPU. */
static gpu_way way_for(const factorization *work, placement where) {
    const assembly_tree *tree = work->tree;
    const bool keeps_none = levels_need_host(tree, where.gpu_threshold) ||
                            (where.way == PARTLY_STREAMED && (tree->levels || tree->schur_count));
    if (keeps_none) return WHOLLY_STREAMED;
    return work->result->elsewhere && where.way < PARTLY_STREAMED ? PARTLY_STREAMED : where.way;
}

mf_status place_fronts(factorization *work, placement where, bool for_factors) {
    runtime *run = work->run;
    const factors *result = work->result;
    if (run->remote) return MF_OK; /* each process places its own */
    const memory_limits *before = &work->placed_limits;
    const bool divided = work->placed_threads && work->placed_at == where.gpu_threshold &&
                         before->gpu == run->limits.gpu && !is_inherited(&result->disk) &&
                         where.way <= result->gpu.way;
    const bool planned =
        divided && work->placed_threads == run->threads && before->host == run->limits.host;
    work->placed_threads = 0;
    if (!divided && !divide_fronts(work, where.gpu_threshold, way_for(work, where)))
        return out_of_memory(run, "making room for the factors");
    work->placed_at = where.gpu_threshold;
    work->placed_limits = run->limits;
    if (has_host_fronts(result, work->tree)) leave_gpu(work->matrix);

    mf_status status = result->gpu.plan.fronts ? make_room_on_gpu(work, for_factors) : MF_OK;
    if (status == MF_OK && !planned && has_host_fronts(result, work->tree))
        status = make_room_on_host(work);
    if (status == MF_OK) work->placed_threads = run->threads;
    return status;
}

mf_status count_delays(factorization *work, double flops) {
    flops *= work->run->front_kernels->halves;
    const int64_t before = atomic_fetch_add(&work->delay_flops, (int64_t)flops);
    if ((double)(before + (int64_t)flops) <= work->request.spare_flops) return MF_OK;
    return report_cause(work->run, TOO_MANY_DELAYS, "too many pivots are delayed");
}

mf_status await_inflow(factorization *work) {
    if (!work->awaits_inflow) return MF_OK;
    work->awaits_inflow = false;
    return work->inflow.receive(work->inflow.context, work);
}

void adopt_contribution(factorization *work, int32_t f, contribution c) {
    work->contributions[work->tree->slot[f]] = c;
    work->result->fronts[f] =
        (dense_front){.candidates = c.delayed, .order = (int32_t *)c.delayed_unknown};
}

mf_status report_stuck_pivot(const factorization *work, pivot_rule rule, int32_t unknown) {
    need_whole_pattern(work->run);
    const int32_t number = original_of(work->tree, COLUMNS)[unknown] + work->matrix->base;
    work->result->summary.weakest_unknown = unknown;
    if (!rule.definite)
        return report(work->run, MF_BAD_INPUT,
                      "the factorization overflowed at unknown %d; raise pivot_threshold", number);
    return report(work->run, MF_NOT_DEFINITE,
                  "the matrix is not positive definite: the pivot of unknown %d is not positive",
                  number);
}

void explain_memory(const factorization *work) {
    runtime *run = work->run;
    const factors *result = work->result;
    if (run->remote) return;
    const wave_plan *plan = &result->gpu.plan;
    if (plan->fetched_bytes > 0 && streams(&result->gpu) && isinf(run->limits.gpu) &&
        !levels_need_host(work->tree, work->placed_at))
        add_note(run, "%s%sthe factors are on the host, since the GPU has too little free memory",
                 plan->kept_bytes ? in_words((double)plan->fetched_bytes).text : "",
                 plan->kept_bytes ? " of " : "");
    if (result->disk.places && isinf(run->limits.host))
        add_note(run, "%s of the factors are in the scratch folder %.200s, for want of memory",
                 in_words((double)result->disk.file_bytes).text,
                 scratch_folder(run->limits.scratch));
    if ((double)run->host_memory.bytes > run->limits.host || result->disk.mapped_count > 0)
        add_note(
            run,
            "host_memory is too low for the matrix and the fronts at work%s: the solver holds %s, "
            "and %s more in mapped files",
            result->summary.delayed ? ", with their delayed pivots" : "",
            in_words((double)run->host_memory.bytes).text,
            in_words((double)result->disk.mapped_bytes).text);
}

/* gather scales these entries of the matrix's rows, or of its columns. */
static void gather(const factorization *work, axis along, const int64_t *start,
                   const int32_t *offset, void *to) {
    const runtime *run = work->run;
    double *const *scale = work->result->scale;
    const scaled_copy copy = {.scale = scale[along],
                              .shift = work->request.shift,
                              .values = to,
                              .narrow = is_mixed(run),
                              .column_scale = scale[along == ROWS ? COLUMNS : ROWS]};
    run->kernels->gather_scaled(oriented_on_host(work->matrix, along == COLUMNS),
                                original_of(work->tree, along), start, offset, copy,
                                threads_for(run, 2 * (double)start[work->tree->n]));
}

void gather_for_host(const factorization *work) {
    const assembly_tree *tree = work->tree;
    gather(work, COLUMNS, tree->entry_start, tree->entry_offset, work->values);
    if (tree->kind == LDU)
        gather(work, ROWS, tree->entry_start, tree->upper_offset, work->upper_values);
    for (axis along = ROWS; along <= COLUMNS && tree->levels; along++)
        gather(work, along, tree->couplings[along].start, tree->couplings[along].offset,
               work->result->couplings[along]);
}

static mf_status factor_on_both(factorization *work) {
    const assembly_tree *tree = work->tree;
    factors *result = work->result;
    work->stuck_front = tree->fronts;
    work->delay_flops = 0;
    work->awaits_inflow = work->inflow.receive;
    factor_summary on_gpu = empty_summary();
    mf_status status = open_disk(&result->disk);
    if (status == MF_OK && has_host_fronts(result, tree) && !work->are_given) gather_for_host(work);
    /* The GPU's waves wait for other processes only when they must. The host's threads cannot. */
    if (status == MF_OK && work->host_walk.count > 0) status = await_inflow(work);
    if (status == MF_OK)
        status = result->gpu.plan.fronts > 0 ? factor_on_gpu(work, &on_gpu)
                                             : factor_on_host(work, (walk_companion){0});
    record_disk(&result->disk);
    page_out_mapped(&result->disk);
    if (status != MF_OK) return status;
    if (work->stuck_front < tree->fronts)
        return report_stuck_pivot(work, work->request.rule, work->stuck_unknown);

    result->summary = has_host_fronts(result, tree) ? sum_up_on_host(work) : empty_summary();
    add_summary(&result->summary, &on_gpu);
    result->summary.entries += (double)count_couplings(tree);
    result->summary.negative += tree->is_odd;
    result->gpu_fronts = result->gpu.plan.fronts;
    result->gpu_flops = on_gpu.flops;
    for (int32_t f = 0; f < tree->fronts && streams(&result->gpu); f++)
        if (result->gpu.holds[f] && !result->off_host[f])
            result->gpu_flops += halves_of(&result->fronts[f]) *
                                 count_flops(result->fronts[f].pivots,
                                             result->fronts[f].rows - result->fronts[f].pivots);
    return has_gpu_fronts(result) ? make_room_to_solve(work) : MF_OK;
}

/* S rounds the matrix's units to powers of two. It returns the sum of their exponents. */
static int64_t set_scale(const factorization *work, axis along) {
    const csr_matrix *a = units_on_host(work->matrix);
    const double *unit = along == ROWS ? a->unit : column_units(a);
    double *scale = work->result->scale[along];
    int64_t exponents = 0;
    for (int32_t i = 0; i < work->tree->n; i++) {
        scale[i] = rounded_unit(unit[i]);
        if (scale[i] > 0) exponents += exponent_of(scale[i]);
    }
    return exponents;
}

/* set_scales returns that sum over the rows and the columns. */
static int64_t set_scales(const factorization *work) {
    const int64_t of_rows = set_scale(work, ROWS);
    return of_rows + (work->tree->kind == LDU ? set_scale(work, COLUMNS) : of_rows);
}

static mf_status make_room_for_scales(const factorization *work) {
    factors *result = work->result;
    result->lacks_scale = work->are_given || !has_host_fronts(result, work->tree);
    if (result->scale[ROWS] || work->are_given) return MF_OK;
    const int64_t n = work->tree->n, halves = work->run->front_kernels->halves;
    double *scale = result->scale[ROWS] =
        arena_allocate(&result->memory, halves * n, sizeof(double));
    if (!scale) return out_of_memory(work->run, "making room for the factors");
    result->scale[COLUMNS] = scale + (halves - 1) * n;
    return MF_OK;
}

static void mark_as_present(const factorization *work) {
    work->result->version = work->matrix->version;
    work->result->has_inertia = work->matrix->form == SYMMETRIC_FORM;
}

mf_status place_loaded_fronts(factorization *work, bool on_gpu) {
    if (on_gpu) return place_fronts(work, (placement){0}, false);
    if (!divide_fronts(work, INFINITY, WHOLE_WAVES)) return out_of_memory(work->run, "loading");
    work->result->disk.cap = work->run->limits.host;
    return MF_OK;
}

mf_status adopt_loaded_fronts(factorization *work) {
    factors *result = work->result;
    work->request = (factor_request){0};
    mf_status status = make_room_for_scales(work);
    if (status == MF_OK && result->lacks_scale) {
        status = send_fronts(work);
    } else if (status == MF_OK) {
        set_scales(work);
        gather_for_host(work);
    }
    result->gpu_fronts = result->gpu.plan.fronts;
    result->gpu_flops = 0;
    if (status == MF_OK) mark_as_present(work);
    return status;
}

mf_status factorize(factorization *work, factor_request request, double predicted_flops) {
    runtime *run = work->run;
    factors *result = work->result;
    drop_factors(result);
    work->request = request;
    if (make_room_for_scales(work) != MF_OK) return status_of(run);
    int64_t exponents = result->lacks_scale ? 0 : set_scales(work);

    mf_status status = report_progress(run, "factor", 0, predicted_flops);
    if (status == MF_OK)
        status = run->remote ? run->remote->factor(run->peers, request) : factor_on_both(work);
    if (status == MF_OK) status = report_progress(run, "factor", predicted_flops, predicted_flops);
    if (status != MF_OK) return status;
    if (result->lacks_scale)
        exponents = 2 / run->front_kernels->halves * result->summary.scale_exponents;
    result->summary.log_abs_determinant -= M_LN2 * (double)exponents;
    mark_as_present(work);
    return MF_OK;
}
