/* A batch's life, and its factorization. */
#include "lib/api/batch.h"

#include "lib/solve/blocks.h"

#include <omp.h>

/* An inner solver follows the caller's options, but is one system on one side. */
static void hand_down_options(const mf_solver *s, mf_solver *inner, int device, int threads) {
    options *settings = &inner->system.settings;
    *settings = s->system.settings;
    settings->value[OPTION_BATCH] = 1;
    settings->value[OPTION_DEVICE] = device;
    settings->value[OPTION_THREADS] = threads;
    settings->value[OPTION_TIMELINE] = 0;
    inner->environment_mistake[0] = '\0';
}

mf_status adopt_failure(mf_solver *s, mf_solver *inner) {
    return report(run_of(s), status_of(run_of(inner)), "%s", mf_message(inner));
}

/* ensure_forest plants it if the GPU is to have the batch. It sets `serves` if so. */
static mf_status ensure_forest(mf_solver *s, bool arrays_on_gpu, bool *serves) {
    batch *b = s->batch;
    const linear_system *one = &s->system;
    *serves = false;
    if (iterates(one) || one->settings.value[OPTION_DEVICE] == DEVICE_CPU ||
        !suits_forest(one, b->count))
        return MF_OK;
    if (!b->forest && mf_create(&b->forest) != MF_OK)
        return out_of_memory(run_of(s), "copying the analysis");
    linear_system *forest = &b->forest->system;
    hand_down_options(s, b->forest, DEVICE_GPU, one->run.threads);
    forest->settings.value[OPTION_GPU_THRESHOLD] = 0;
    begin_call(forest);
    if (!is_analyzed(forest)) adopt_scalar_type(forest, one->run.kernels->type);
    const factor_forecast forecast = forecast_forest(one, b->count);
    double threshold;
    mf_status status =
        choose_threshold(&one->settings, NULL, &forecast, &forest->link, arrays_on_gpu, &threshold);
    if (status == MF_OK && isfinite(threshold) && !is_analyzed(forest))
        status = plant_forest(forest, one, b->count);
    *serves = status == MF_OK && isfinite(threshold);
    return status == MF_OK || one->settings.value[OPTION_DEVICE] != DEVICE_GPU
               ? MF_OK
               : adopt_failure(s, b->forest);
}

mf_status begin_batch(mf_solver *s) {
    const int32_t count = (int32_t)s->system.settings.value[OPTION_BATCH];
    if (s->system.matrix.schur.count > 0)
        return report(run_of(s), MF_BAD_CALL, "a batch does not go with Schur unknowns");
    arena memory = {.counter = &run_of(s)->host_memory};
    batch *b = arena_allocate(&memory, 1, sizeof *b);
    member *members = arena_allocate_zeros(&memory, count, sizeof *members);
    factor_summary *summaries = arena_allocate(&memory, count, sizeof *summaries);
    if (memory.failed) {
        arena_free(&memory);
        return out_of_memory(run_of(s), "making room for the batch");
    }
    *(s->batch = b) =
        (batch){.memory = memory, .count = count, .members = members, .summaries = summaries};
    /* As for one system, the factorization meets any failure of the GPU again. */
    ensure_forest(s, false, &(bool){false});
    forgive(run_of(s));
    return MF_OK;
}

void clear_batch(mf_solver *s) {
    if (!s->batch) return;
    for (int32_t m = 0; m < s->batch->count; m++) mf_destroy(s->batch->members[m].solver);
    mf_destroy(s->batch->forest);
    arena memory = s->batch->memory;
    arena_free(&memory);
    s->batch = NULL;
}

void free_batch_factors(mf_solver *s) {
    batch *b = s->batch;
    for (int32_t m = 0; m < b->count; m++) mf_free_factors(b->members[m].solver);
    mf_free_factors(b->forest);
    b->is_factored = false;
}

static mf_status work_on_member(mf_solver *s, int32_t m, int threads, member_work *work,
                                const void *context) {
    mf_solver **own = &s->batch->members[m].solver;
    if (run_of(s)->progress.cancelled) return MF_CANCELLED;
    if (!*own && mf_create(own) != MF_OK) return MF_NO_MEMORY;
    hand_down_options(s, *own, DEVICE_CPU, threads);
    double *cap = &(*own)->system.settings.value[OPTION_HOST_MEMORY];
    if (*cap != AUTOMATIC) *cap /= s->batch->count;
    const mf_status status = is_analyzed(&(*own)->system) ? MF_OK : mf_share_analysis(*own, s);
    return status == MF_OK ? work(*own, m, context) : status;
}

/* With fewer members than threads, all threads take one member after another. */
void work_on_members(mf_solver *s, const char *phase, member_work *work, const void *context) {
    runtime *run = run_of(s);
    member *members = s->batch->members;
    int32_t due = 0;
    for (int32_t m = 0; m < s->batch->count; m++) due += members[m].is_due;
    if (due == 0 || report_progress(run, phase, 0, due) != MF_OK) return;
    const int sharing =
        due < run->threads ? 1 : threads_for(run, due * (s->system.forecast.entries + 1e3));
    blas_serial_begin();
#pragma omp parallel for num_threads(sharing) schedule(dynamic)
    for (int32_t m = 0; m < s->batch->count; m++) {
        if (!members[m].is_due) continue;
        members[m].status = work_on_member(s, m, sharing > 1 ? 1 : run->threads, work, context);
        count_progress(run, 1);
    }
    blas_serial_end();
    report_progress(run, phase, due, due);
}

static mf_status factor_member(mf_solver *own, int32_t m, const void *all_values) {
    const int64_t bytes = own->system.matrix.given_entries * own->system.run.kernels->scalar_bytes;
    return mf_factor(own, all_values ? (const char *)all_values + m * bytes : NULL, 0);
}

static mf_status factor_from_forest(mf_solver *own, int32_t m, const void *forest) {
    const sparse_matrix *a = &own->system.matrix;
    SCOPED arena scratch = {.counter = &run_of(own)->host_memory};
    void *values = arena_allocate_zeros(&scratch, a->given_entries, a->run->kernels->scalar_bytes);
    if (!values) return out_of_memory(run_of(own), "fetching the values");
    recover_values(forest, (span){m * a->csr.n, (m + 1) * a->csr.n}, m * a->given_entries, values);
    return mf_factor(own, values, 0);
}

mf_status set_apart(mf_solver *s, const void *values) {
    batch *b = s->batch;
    SCOPED arena scratch = {.counter = &run_of(s)->host_memory};
    bool *was_due = arena_allocate(&scratch, b->count, sizeof *was_due), is_needed = false;
    if (!was_due) return out_of_memory(run_of(s), "factoring");
    for (int32_t m = 0; m < b->count; m++) {
        was_due[m] = b->members[m].is_due;
        is_needed |= b->members[m].is_due &= !b->members[m].is_apart;
    }
    if (is_needed && b->is_in_forest) {
        matrix_on_host(&b->forest->system.matrix);
        if (link_status(&b->forest->system.link) != MF_OK) return adopt_failure(s, b->forest);
    }
    work_on_members(s, "factor", b->is_in_forest ? factor_from_forest : factor_member,
                    b->is_in_forest ? &b->forest->system.matrix : values);
    for (int32_t m = 0; m < b->count && status_of(run_of(s)) == MF_OK; m++) {
        member *own = &b->members[m];
        if (own->is_due) own->is_apart = true, own->factored = own->status;
        own->is_due = was_due[m];
    }
    return status_of(run_of(s));
}

void hand_down_progress(mf_solver *s) {
    mf_set_progress(s->batch->forest, run_of(s)->progress.callback, run_of(s)->progress.context);
}

/* factor_forest sets is_in_forest unless some member needs a verdict of its own. */
static mf_status factor_forest(mf_solver *s, given_values values) {
    mf_solver *forest = s->batch->forest;
    hand_down_progress(s);
    const mf_status status = mf_factor(forest, values.array, values.on_device ? MF_ON_GPU : 0);
    s->batch->is_in_forest = status == MF_OK;
    const bool needs_gpu = s->system.settings.value[OPTION_DEVICE] == DEVICE_GPU;
    if (status == MF_CANCELLED ||
        (needs_gpu && (status == MF_GPU_FAILED || status == MF_NO_MEMORY)))
        return adopt_failure(s, forest);
    if (status != MF_OK)
        add_note(run_of(s),
                 "factored each member by itself on the host, since the GPU's batch ended as %s",
                 mf_status_name(status));
    else if (*mf_message(forest))
        add_note(run_of(s), "%s", mf_message(forest));
    return MF_OK;
}

static mf_status factor_apart(mf_solver *s, given_values values) {
    linear_system *one = &s->system;
    SCOPED arena scratch = {.counter = &one->run.host_memory};
    if (values.on_device) {
        const int64_t bytes =
            s->batch->count * one->matrix.given_entries * one->run.kernels->scalar_bytes;
        void *copy = arena_allocate(&scratch, bytes, 1);
        if (!copy) return out_of_memory(&one->run, "fetching the values");
        link_enter(&one->link, "fetch the values");
        prepare_staging(&one->link, bytes);
        download(&one->link, copy, values.array, bytes);
        link_leave(&one->link);
        values.array = copy;
    }
    return link_status(&one->link) == MF_OK ? set_apart(s, values.array) : status_of(&one->run);
}

mf_status factor_batch(mf_solver *s, given_values values) {
    batch *b = s->batch;
    b->is_factored = b->is_in_forest = b->has_summaries = false;
    for (member *m = b->members; m < b->members + b->count; m++)
        *m = (member){m->solver, .is_due = true};
    bool in_forest = false;
    mf_status status = needs_factors(&s->system) ? ensure_tree(s, NULL) : MF_OK;
    if (status == MF_OK) status = ensure_forest(s, values.on_device, &in_forest);
    if (status == MF_OK && in_forest) status = factor_forest(s, values);
    if (status == MF_OK && !b->is_in_forest) status = factor_apart(s, values);
    b->is_factored = status == MF_OK;
    return status == MF_OK ? conclude_batch(s, FIRST_OF_FACTORIZATION) : status;
}

mf_status end_batch_phase(mf_solver *s, mf_status status, statistic seconds, double start) {
    status = end_call(&s->system, status);
    if (s->batch->is_factored) set_statistic(&s->stats, seconds, omp_get_wtime() - start);
    return status;
}
