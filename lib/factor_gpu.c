/* The multifrontal method on the GPU: for each wave, assemble, eliminate, pass on.
 *
 * Delayed pivots decide the size of what comes next, so the host looks at a wave's progress before
 * it goes on. While it waits for that, it brings the finished factors of earlier waves home. */
#include "lib/gpu_pass.h"

/* Waits for the queued work, and fetches the wave's progress. */
static bool catch_up(gpu_pass *pass) {
    gpu_link *link = pass->link;
    link_copy(link, COMPUTE_STREAM,
              (transfer){(char *)pass->progress, (char *)pass->wave.progress,
                         pass->wave.count * (int64_t)sizeof(gpu_progress)});
    link->ops->record(link->device, COMPUTE_STREAM, COMPUTE_EVENT);
    while (!link->ops->reached(link->device, COMPUTE_EVENT) && advance_downloads(link)) {
    }
    link->ops->wait(link->device, COMPUTE_EVENT);
    retire_earlier_waves(pass);
    return !link->ops->error(link->device);
}

/* Queues the panels that remain if none fails; a step leaves out the last fronts, which are the
 * narrowest, once they are through. Returns false if none remained. */
static bool queue_panels(const gpu_pass *pass) {
    gpu_wave active = pass->wave;
    for (int32_t tried = 0;; tried += GPU_TILE) {
        while (active.count > 0 &&
               pass->progress[active.count - 1].end - pass->progress[active.count - 1].done <=
                   tried)
            active.count--;
        if (active.count == 0) return tried > 0;
        pass->link->ops->try_panels(pass->link->device, &active);
    }
}

static bool eliminate_wave(gpu_pass *pass) {
    while (queue_panels(pass))
        if (!catch_up(pass)) return false;
    bool any_failed = false;
    for (int32_t k = 0; k < pass->wave.count; k++)
        any_failed |= pass->progress[k].done < pass->fronts[k].factor.candidates;
    if (!any_failed || pass->wave.rule.definite) return true;
    pass->link->ops->search(pass->link->device, &pass->wave);
    return catch_up(pass);
}

/* Notes each front's pivots. Returns false if one is stuck. */
static bool take_results(gpu_pass *pass) {
    factorization *work = pass->work;
    bool stuck = false;
    for (int32_t k = 0; k < pass->wave.count; k++) {
        const int32_t f = pass->front[k];
        gpu_front *front = &pass->fronts[k];
        front->factor.pivots = work->result->fronts[f].pivots = pass->progress[k].done;

        stuck |= note_if_stuck(work, f, &front->factor);
    }
    return !stuck;
}

/* Returns false if no later wave can follow. */
static bool factor_wave(gpu_pass *pass, int32_t index) {
    const wave_plan *plan = pass->plan;
    pass->index = index;
    pass->front = plan->front + plan->start[index];
    pass->wave.count = plan->start[index + 1] - plan->start[index];
    char *home = set_up_wave(pass);
    if (!home) return false;

    pass->link->ops->assemble(pass->link->device, &pass->wave);
    if (!eliminate_wave(pass)) return false;
    download(pass->link, home, pass->memory[index].stored.data, pass->memory[index].stored.bytes);
    if (!take_results(pass) || !set_up_contributions(pass)) return false;
    pass->link->ops->contribute(pass->link->device, &pass->wave);
    return true;
}

static mf_status verdict(const gpu_pass *pass) {
    const gpu_link *link = pass->link;
    const char *error = link->ops->error(link->device);
    if (error) return report(link->run, MF_GPU_FAILED, "the GPU failed: %s", error);
    if (pass->host_is_full) return out_of_memory(link->run, "factoring");
    if (!pass->device_is_full) return MF_OK;
    return report(link->run, MF_NO_MEMORY,
                  "the GPU has too little free memory: this factorization needs %.3g GB or more",
                  1e-9 * MEMORY_MARGIN * (double)pass->plan->peak_bytes);
}

static void factor_waves(gpu_pass *pass) {
    const wave_plan *plan = pass->plan;
    gpu_link *link = pass->link;
    pass->host_is_full = !pass->memory || !pass->fronts || !pass->children ||
                         !prepare_staging(link, plan->stored_bytes) ||
                         !link_reserve(link, PINNED_MEMORY, &link->progress,
                                       plan->most_fronts * (int64_t)sizeof(gpu_progress));
    pool_reset(&link->fronts);
    if (pass->host_is_full || !upload_matrix(pass)) return;
    pass->progress = (gpu_progress *)link->progress.data;
    for (int32_t index = 0; index < plan->count && factor_wave(pass, index);) index++;
    while (advance_downloads(link)) {
    }
}

mf_status factor_on_gpu(factorization *work, gpu_link *link) {
    const wave_plan *plan = &work->waves;
    region lists = {.book = &work->run->host_memory};
    gpu_pass pass = {.work = work, .link = link, .plan = plan, .wave.rule = work->rule};
    pass.memory = region_take_zeros(&lists, plan->count, sizeof(wave_memory));
    pass.wave.on_host = pass.fronts = region_take(&lists, plan->most_fronts, sizeof(gpu_front));
    pass.children = region_take(&lists, plan->most_children, sizeof(contribution));

    link->ops->enter(link->device);
    factor_waves(&pass);
    link_settle(link);
    const mf_status status = verdict(&pass);
    link->ops->leave(link->device);
    region_clear(&lists);

    for (int32_t k = 0; status == MF_OK && k < plan->start[pass.index + 1]; k++)
        name_candidates(work->tree, work->result, plan->front[k]);
    return status;
}
