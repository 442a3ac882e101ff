/* The multifrontal method on the GPU: for each wave, assemble, eliminate, pass on.
 *
 * Pivots that fail decide how many steps a wave takes, and the size of the next. So a synchronous
 * run reads a short report on each wave before it goes on. Once a factorization has gone through
 * with no such surprise, the next is queued whole, asynchronously. If that one meets any, it is run
 * again. A run that a caller watches, or that takes contributions from the host, is always
 * synchronous. */
#include "lib/factor/gpu.h"

/* survey closes what it can of `wave`, and learns the size of `next`. Either may be NULL. */
static void survey(gpu_factoring *state, planned_wave *wave, planned_wave *next) {
    gpu_link *link = state->link;
    if (state->device->asynchronous) next = NULL;
    front_kernels_of(link)->survey(link->device, state->device, wave ? &wave->device : NULL,
                                   next ? &next->device : NULL);
    if (state->device->asynchronous) return;
    download(link, &state->report, state->device->report, sizeof state->report);
    if (wave) wave->contribution_bytes = state->report.contribution_bytes;
    if (next) next->device.total = state->report.next;
}

static bool begin_stage(const gpu_factoring *state, const char *name, const planned_wave *wave) {
    return begin_gpu_span(state->link, (mf_span){.name = name,
                                                 .wave = (int)(wave - state->plan->waves),
                                                 .fronts = wave->device.count,
                                                 .flops = state->device->halves * wave->flops});
}

/* Where pivots have failed, more will. A step with nothing to do costs a tenth of a survey. */
enum { SPARE_STEPS = 2 };

/* eliminate_wave queues all the steps that are foreseen, and then those that failed pivots add. */
static mf_status eliminate_wave(gpu_factoring *state, planned_wave *wave, planned_wave *next) {
    gpu_link *link = state->link;
    const gpu_front_kernels *kernels = front_kernels_of(link);
    const bool timed = begin_stage(state, "eliminate", wave);
    kernels->eliminate(link->device, state->device, &wave->device,
                       foreseen_steps(&wave->device.total));
    mf_status status = factor_roots(state, wave);
    if (status == MF_OK) status = fetch_before(state, wave);
    for (survey(state, wave, next); state->report.open > 0 && status == MF_OK && !link_error(link);
         survey(state, wave, next)) {
        if (state->report.searching > 0)
            kernels->search(link->device, state->device, &wave->device);
        kernels->eliminate(link->device, state->device, &wave->device,
                           max32(state->report.steps, 1) + SPARE_STEPS);
    }
    end_gpu_span(link, timed);
    return status == MF_OK ? link_status(link) : status;
}

static mf_status unless_full(const gpu_factoring *state, bool has_room) {
    factors *result = state->work->result;
    return has_room                ? MF_OK
           : streams(&result->gpu) ? report_no_memory(&result->disk, "factoring on the GPU")
                                   : gpu_is_full(state->link, "hold the pivots that were delayed");
}

/* Where there is room for both, the wave before is fetched while this one is eliminated. */
static mf_status take_for_fronts(gpu_factoring *state, planned_wave *wave) {
    const mf_status status =
        may_overlap_fetching(&state->link->space, wave) ? MF_OK : fetch_before(state, wave);
    const bool follows_kept = wave > state->plan->waves + state->plan->first_kept;
    wave->device.first_candidate =
        follows_kept ? wave[-1].device.first_candidate + wave[-1].device.total.of[CANDIDATES] : 0;
    return status == MF_OK ? unless_full(state, allocate_for_fronts(pools_of(state), wave))
                           : status;
}

static mf_status factor_wave(gpu_factoring *state, planned_wave *wave, planned_wave *next) {
    gpu_link *link = state->link;
    factorization *work = state->work;
    mf_status status =
        count_delays(work, fmax(0, (double)wave->device.total.of[FLOPS] - wave->flops));
    if (status == MF_OK) status = take_for_fronts(state, wave);
    if (status != MF_OK) return status;
    bool timed = begin_stage(state, "assemble", wave);
    front_kernels_of(link)->assemble(link->device, state->device, &wave->device);
    end_gpu_span(link, timed);

    status = eliminate_wave(state, wave, work->handed_bytes ? NULL : next);
    if (status == MF_OK && !state->report.stuck)
        status = unless_full(state, allocate_for_contributions(pools_of(state), wave));
    if (status != MF_OK || state->report.stuck) return status;
    if (next || work->tree->schur_count || work->result->elsewhere) {
        timed = begin_stage(state, "contribute", wave);
        status = contribute(state, wave);
        end_gpu_span(link, timed);
    }
    free_wave(pools_of(state), state->plan, wave);
    give_to(pools_of(state), state->late_parcel.data, state->late_parcel.bytes);
    state->late_parcel.data = NULL;
    return status == MF_OK ? count_progress(work->run, wave->flops) : status;
}

/* A wave is measured as the one before it closes, unless it has children on the host to wait for.
 */
static mf_status factor_waves(gpu_factoring *state) {
    const factorization *work = state->work;
    planned_wave *first = state->plan->waves, *last = first + state->plan->count - 1;
    mf_status status = MF_OK;
    for (planned_wave *wave = first; wave <= last && status == MF_OK && !state->report.stuck;
         wave++) {
        if (work->handed_bytes) status = hand_over(state, wave);
        if (host_has_stopped(work)) return count_progress(work->run, 0);
        if (work->handed_bytes || wave == first) survey(state, NULL, wave);
        if (status == MF_OK) status = link_status(state->link);
        if (status == MF_OK) status = factor_wave(state, wave, wave < last ? wave + 1 : NULL);
    }
    if (status == MF_OK && state->device->asynchronous)
        download(state->link, &state->report, state->device->report, sizeof state->report);
    return status;
}

/* A host that has fronts has scaled the values of all. */
static void send_values(const factorization *work) {
    const gpu_storage *stored = &work->result->gpu;
    if (!streams(stored))
        upload(stored->link, stored->device.scale, work->result->scale[ROWS],
               (int64_t)sizeof(double) * work->run->front_kernels->halves * work->tree->n);
    const int64_t bytes =
        work->tree->entry_start[work->tree->n] * work->run->front_kernels->scalar_bytes;
    upload(stored->link, stored->device.values, work->values, bytes);
    if (work->tree->kind == LDU)
        upload(stored->link, stored->device.upper_values, work->upper_values, bytes);
}

static void factor_waves_beside(void *context, const tree_walk *beside) {
    gpu_factoring *state = context;
    state->beside = beside;
    state->link->stage.team.size = 1;
    send_values(state->work);
    factor_waves(state);
    state->link->stage.team.size = 0;
}

/* Factors that stream need the host's threads and its memory, so they wait for its own fronts. */
static mf_status factor_on_both_sides(gpu_factoring *state) {
    factorization *work = state->work;
    const bool overlaps = !streams(&work->result->gpu) && work->host_walk.stage_count == 1;
    mf_status status = begin_handover(state);
    if (status == MF_OK)
        status =
            factor_on_host(work, (walk_companion){overlaps ? factor_waves_beside : NULL, state});
    if (status != MF_OK || overlaps) return status;
    send_values(work);
    return factor_waves(state);
}

/* A wave may have delayed pivots if any wave that it feeds has more candidates than its own, or if
 * it feeds a front elsewhere. */
static void mark_delays(const wave_plan *plan, bool has_elsewhere) {
    for (int32_t w = plan->count - 1, receiver = plan->count + !has_elsewhere; w >= 0; w--) {
        planned_wave *wave = &plan->waves[w];
        wave->device.delays = receiver <= wave->last_reader;
        if (wave->device.total.of[CANDIDATES] > wave->own_pivots) receiver = w;
    }
}

/* The root's contribution keeps its memory until the next factorization. */
static mf_status find_root_sum(gpu_factoring *state) {
    const assembly_tree *tree = state->work->tree;
    if (tree->schur_count)
        download(state->link, &state->work->result->root_sum,
                 state->device->contributions + tree->slot[tree->fronts - 1], sizeof(contribution));
    return link_status(state->link);
}

static mf_status run_waves(factorization *work, gpu_factoring *state, bool asynchronous) {
    gpu_storage *stored = &work->result->gpu;
    gpu_link *link = stored->link;
    *state = (gpu_factoring){link,
                             &stored->plan,
                             &stored->device,
                             work,
                             .scratch.counter = &work->run->host_memory,
                             .room = work->room_for_waves};
    stored->device.rule = work->request.rule;
    stored->device.halves = work->run->front_kernels->halves;
    stored->device.hermitian = work->run->kernels->type >= COMPLEX_HERMITIAN;
    stored->device.asynchronous = asynchronous;
    pool_reset(&link->space);
    pool_reset(&link->mapped);
    link->ops->clear(link->device, stored->device.report, sizeof(gpu_report));
    link->ops->clear(link->device, stored->all.counters,
                     stored->plan.count * (int64_t)sizeof(wave_counters));
    link->ops->clear(link->device, stored->device.received,
                     (work->tree->fronts + 1) * (int64_t)sizeof(int32_t));
    const int borrowed = link->borrowed_count;
    if (has_host_fronts(work->result, work->tree))
        factor_on_both_sides(state);
    else
        factor_waves(state);
    link_return(link, borrowed);
    return status_of(work->run);
}

static factor_summary sum_up(gpu_storage *stored) {
    gpu_link *link = stored->link;
    factor_summary parts[GPU_SUMMARY_PARTS], summary = empty_summary();
    front_kernels_of(link)->summarize(link->device, &stored->device, &stored->all,
                                      stored->summary_parts);
    download(link, parts, stored->summary_parts, sizeof parts);
    for (int k = 0; k < GPU_SUMMARY_PARTS && !link_error(link); k++)
        add_summary(&summary, &parts[k]);
    return summary;
}

static mf_status finish(gpu_factoring *state, factor_summary *summary) {
    gpu_storage *stored = &state->work->result->gpu;
    mark_delays(state->plan, state->work->result->elsewhere);
    if (streams(stored)) return adopt_factors(state, summary);
    *summary = sum_up(stored);
    return find_root_sum(state);
}

/* gather scales these entries of the matrix's rows, or of its columns. */
static void gather(const factorization *work, axis along, gathered_entries list, void *to) {
    const gpu_storage *stored = &work->result->gpu;
    const gpu_matrix a = matrix_on_gpu(work->matrix, along == COLUMNS);
    const scaled_copy copy = {.scale = stored->along[along].scale,
                              .shift = work->request.shift,
                              .values = to,
                              .narrow = is_mixed(work->run),
                              .column_scale = stored->along[along == ROWS ? COLUMNS : ROWS].scale};
    list.row = stored->along[along].original;
    kernels_of(stored->link)->gather_scaled(stored->link->device, &a, list, copy);
}

void gather_on_gpu(const factorization *work) {
    const assembly_tree *tree = work->tree;
    const gpu_storage *stored = &work->result->gpu;
    const axis first = tree->kind == LDU ? ROWS : COLUMNS;
    for (axis along = first; along <= COLUMNS; along++) {
        const gpu_matrix a = matrix_on_gpu(work->matrix, along == COLUMNS);
        kernels_of(stored->link)->round_units(stored->link->device, &a, stored->along[along].scale);
    }
    for (axis along = first; along <= COLUMNS; along++) {
        const gpu_axis *maps = &stored->along[along];
        gather(work, along,
               (gathered_entries){NULL, stored->device.tree.entry_start, maps->entry_offset,
                                  tree->entry_start[tree->n]},
               along == COLUMNS ? stored->device.values : stored->device.upper_values);
        if (tree->levels)
            gather(work, along,
                   (gathered_entries){NULL, maps->couplings.start, maps->couplings.offset,
                                      count_couplings(tree)},
                   maps->coupling_values);
    }
}

static mf_status factor_entered(factorization *work, factor_summary *summary) {
    gpu_storage *stored = &work->result->gpu;
    gpu_link *link = stored->link;
    if (!has_host_fronts(work->result, work->tree)) gather_on_gpu(work);

    gpu_factoring state;
    const bool watched = work->run->progress.callback;
    const bool has_vendor = choose_vendor(work);
    const bool asynchronous = !has_vendor && work->gpu_history == ALWAYS_ON_PLAN && !watched &&
                              !has_host_fronts(work->result, work->tree);
    mf_status status = run_waves(work, &state, asynchronous);
    if (status == MF_OK && asynchronous && state.report.off_plan)
        status = run_waves(work, &state, false);
    const bool is_stuck_on_host = work->stuck_front < work->tree->fronts;
    if (status == MF_OK && !is_stuck_on_host && !state.report.stuck && !link_error(link))
        status = finish(&state, summary);
    arena_free(&state.scratch);
    /* The waves' totals are now partly those of values that may have been off-plan. */
    if (status == MF_CANCELLED && work->gpu_history == ALWAYS_ON_PLAN)
        work->gpu_history = NEVER_FACTORED;
    if (status == MF_CANCELLED) return status;
    const bool on_plan = status == MF_OK && !link_error(link) && !state.report.off_plan;
    work->gpu_history =
        on_plan && work->gpu_history != ONCE_OFF_PLAN ? ALWAYS_ON_PLAN : ONCE_OFF_PLAN;
    if (status != MF_OK || link_error(link)) return status;

    if (state.report.stuck && !is_stuck_on_host) {
        work->stuck_front = work->tree->fronts - (int32_t)(state.report.stuck >> 32);
        work->stuck_unknown = (int32_t)(uint32_t)state.report.stuck;
    }
    return MF_OK;
}

mf_status factor_on_gpu(factorization *work, factor_summary *summary) {
    gpu_link *link = work->result->gpu.link;
    link_enter(link, "factor");
    const mf_status status = factor_entered(work, summary);
    link_leave(link);
    return status == MF_OK ? link_status(link) : status;
}
