/* Gives the GPU factors that it has not made, laid out as its own kernels would have left them. */
#include "lib/factor/factor.h"
#include "lib/storage/saved.h"

/* Delayed columns have room on the GPU, but none in a file. Beyond this share of the rest, they
 * keep the factors on the host. */
#define MAX_DELAYED_SHARE 4.0

static demand demand_of_front(const factorization *work, int32_t f) {
    const host_front_kernels *kernels = work->run->front_kernels;
    return demand_of(work->result->fronts[f].candidates, border_rows(work->tree, f),
                     child_count(work->tree, f), kernels->halves, kernels->scalar_bytes);
}

static bool is_mostly_delays(const factorization *work) {
    double delayed = 0, kept = 0;
    for (const dense_front *front = work->result->fronts;
         front < work->result->fronts + work->tree->fronts; front++) {
        kept += (double)front->rows * front->pivots + GPU_TILE * GPU_TILE;
        delayed += (double)front->rows * (front->candidates - front->pivots);
    }
    return delayed > MAX_DELAYED_SHARE * kept;
}

/* measure_waves returns the bytes that all take. */
static int64_t measure_waves(const factorization *work) {
    const wave_plan *plan = &work->result->gpu.plan;
    const int32_t *f = plan->front;
    int64_t bytes = 0, candidates = 0;
    for (planned_wave *wave = plan->waves; wave < plan->waves + plan->count; wave++) {
        gpu_wave *w = &wave->device;
        w->total = (demand){{0}};
        w->first_candidate = candidates;
        for (int32_t k = 0; k < w->count; k++, f++) {
            const demand more = demand_of_front(work, *f);
            add_demand(&w->total, &more);
            w->delays |= work->result->fronts[*f].pivots < work->result->fronts[*f].candidates;
        }
        candidates += w->total.of[CANDIDATES];
        bytes += round_up(wave_stored_bytes(&w->total), CACHE_LINE);
    }
    return bytes;
}

static dense_front factor_in(const factorization *work, int32_t f, char *stored,
                             const demand *total, const demand *start) {
    const dense_front *front = &work->result->fronts[f];
    dense_front factor = gpu_factor_at(
        stored + start->of[L_BYTES], stored + total->of[L_BYTES] + start->of[PIVOT_BYTES],
        front->rows, front->candidates, halves_of(front), work->run->front_kernels->scalar_bytes);
    factor.pivots = front->pivots;
    return factor;
}

static void copy_front(const dense_front *from, const dense_front *to, int64_t scalar_bytes) {
    memcpy(to->d, from->d, 2 * scalar_bytes * from->pivots);
    for (int32_t h = 0; h < halves_of(from); h++) {
        const dense_front source = half_of_front(from, h), target = half_of_front(to, h);
        memcpy(target.order, source.order, from->candidates * sizeof(int32_t));
        for (int32_t j = 0; j < from->pivots; j++)
            memcpy(column_at(&target, j, scalar_bytes) + j * scalar_bytes,
                   column_at(&source, j, scalar_bytes) + j * scalar_bytes,
                   (from->rows - j) * scalar_bytes);
    }
}

/* fill_wave writes the image of the wave's memory, and the records of its fronts. */
static void fill_wave(const factorization *work, const gpu_wave *w, const int32_t *fronts,
                      char *image, gpu_front *records) {
    const assembly_tree *tree = work->tree;
    demand start = {{0}};
    for (const int32_t *f = fronts; f < fronts + w->count; f++) {
        const demand own = demand_of_front(work, *f);
        const dense_front copy = factor_in(work, *f, image, &w->total, &start);
        copy_front(&work->result->fronts[*f], &copy, work->run->front_kernels->scalar_bytes);
        records[*f] = (gpu_front){.factor = factor_in(work, *f, w->stored, &w->total, &start),
                                  .first = tree->first[*f],
                                  .own = own_pivots(tree, *f),
                                  .border_start = tree->border_start[*f],
                                  .first_candidate = w->first_candidate + start.of[CANDIDATES],
                                  .update_at = work->result->gpu.plan.update_at[*f]};
        for (demand_kind kind = FORWARD_TASKS; kind <= LIGHT_FRONTS; kind++) {
            gpu_task *tasks =
                (gpu_task *)(image + w->total.of[L_BYTES] + solve_tasks_at(&w->total, kind)) +
                start.of[kind];
            for (int64_t k = 0; k < own.of[kind]; k++)
                tasks[k] = (gpu_task){*f, (int32_t)own.of[kind]};
        }
        add_demand(&start, &own);
    }
}

static mf_status send_waves(const factorization *work) {
    gpu_storage *stored = &work->result->gpu;
    gpu_link *link = stored->link;
    const wave_plan *plan = &stored->plan;
    SCOPED arena scratch = {.counter = &work->run->host_memory};
    gpu_front *records = arena_allocate(&scratch, work->tree->fronts, sizeof *records);
    if (!records) return out_of_memory(work->run, "loading");
    const int64_t all_bytes = is_mostly_delays(work) ? -1 : measure_waves(work);
    if (all_bytes < 0 || !pool_reserve(&link->space, all_bytes))
        return gpu_is_full(link, "hold the factors");
    prepare_staging(link, all_bytes);
    const int32_t *fronts = plan->front;
    for (int32_t k = 0; k < plan->count; fronts += plan->waves[k++].device.count) {
        gpu_wave *w = &plan->waves[k].device;
        const int64_t bytes = wave_stored_bytes(&w->total);
        SCOPED arena of_wave = {.counter = scratch.counter};
        char *image = arena_allocate_zeros(&of_wave, bytes, 1);
        if (!image) return out_of_memory(work->run, "loading");
        if (!(w->stored = pool_allocate(&link->space, bytes)))
            return gpu_is_full(link, "hold the factors");
        w->pivots = w->stored + w->total.of[L_BYTES];
        fill_wave(work, w, fronts, image, records);
        upload(link, w->stored, image, bytes);
    }
    upload(link, stored->device.fronts, records, work->tree->fronts * (int64_t)sizeof *records);
    gather_on_gpu(work);
    return link_status(link);
}

mf_status send_fronts(const factorization *work) {
    gpu_storage *stored = &work->result->gpu;
    stored->device.halves = work->run->front_kernels->halves;
    stored->device.hermitian = work->run->kernels->type >= COMPLEX_HERMITIAN;
    link_enter(stored->link, "send the factors");
    const mf_status status = send_waves(work);
    link_leave(stored->link);
    pool_clear(&work->result->storage);
    return status == MF_OK ? make_room_to_solve(work) : status;
}
