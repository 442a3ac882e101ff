/* The triangular solve on the GPU: forward through the waves, and backward. Its kernels are in
 * kernels/cuda/solve. */
#include "lib/solve/solve.h"

static int64_t bytes_of(const solve_context *work, int64_t rows, int32_t columns) {
    return rows * columns * work->run->front_kernels->scalar_bytes;
}

/* What a sweep needs beside x. */
typedef struct {
    void *y, *updates;
    extent posted;
} sweep_memory;

static bool borrow_for_sweep(const solve_context *work, int32_t columns, sweep_memory *memory) {
    const gpu_storage *stored = &work->factors->gpu;
    const gpu_wave *last = &stored->plan.waves[stored->plan.count - 1].device;
    const int64_t slots = last->first_candidate + last->total.of[CANDIDATES];
    const int64_t posted_bytes = columns == 1 ? bytes_of(work, slots, 2) : 0;
    memory->y = link_borrow(stored->link, bytes_of(work, slots, columns));
    memory->posted = (extent){link_borrow(stored->link, posted_bytes), posted_bytes};
    memory->updates = link_borrow(stored->link, bytes_of(work, stored->plan.update_rows, columns));
    return memory->y && memory->posted.data && memory->updates;
}

int32_t columns_that_fit(const solve_context *work, int32_t wanted) {
    enum { BLOCKS = 5 }; /* b, the residual, a trial, the sweep's own, and its updates */
    const double room =
        work->factors->disk.cap - (double)(work->run->host_memory.bytes - work->vectors.capacity);
    const double a_column = BLOCKS * (double)work->run->kernels->scalar_bytes * work->tree->n;
    wanted = (int32_t)fmin(wanted, fmax(1, room / a_column));
    if (!has_gpu_fronts(work->factors) || wanted <= 1) return wanted;
    gpu_link *link = work->factors->gpu.link;
    const int borrowed = link->borrowed_count;
    sweep_memory memory;
    link_enter(link, "make room");
    /* A pool that has grown places the same pieces otherwise, so it is tried again. */
    while (wanted > 1) {
        const int64_t capacity = link->space.capacity;
        const bool fits = link_borrow(link, bytes_of(work, work->tree->n, wanted)) &&
                          borrow_for_sweep(work, wanted, &memory);
        link_return(link, borrowed);
        if (fits && link->space.capacity == capacity) break;
        if (!fits) wanted /= 2;
    }
    link_leave(link);
    return wanted;
}

/* sweep_fronts goes up the waves from `first` on, and down again. */
static void sweep_fronts(const solve_context *work, gpu_sweep sweep, int32_t first, mf_part part) {
    const gpu_storage *stored = &work->factors->gpu;
    const wave_plan *plan = &stored->plan;
    gpu_link *link = stored->link;
    const gpu_front_kernels *kernels = front_kernels_of(link);
    bool timed = begin_gpu_span(link, span_named("forward"));
    for (int32_t w = first; w < plan->count; w++)
        if (includes(part, MF_FORWARD))
            kernels->forward(link->device, &stored->device, &plan->waves[w].device, sweep);
        else
            kernels->move_candidates(link->device, &stored->device, &plan->waves[w].device, sweep,
                                     true);
    end_gpu_span(link, timed);
    timed = begin_gpu_span(link, span_named("backward"));
    for (int32_t w = plan->count - 1; w >= first; w--)
        if (includes(part, MF_BACKWARD))
            kernels->backward(link->device, &stored->device, &plan->waves[w].device, sweep);
        else
            kernels->move_candidates(link->device, &stored->device, &plan->waves[w].device, sweep,
                                     false);
    end_gpu_span(link, timed);
}

/* sweep_levels is block substitution, as on the host. Unless the waves are cut, all roots
 * are in the last, so a level of small blocks has only the last few. */
static void sweep_levels(const solve_context *work, gpu_sweep sweep) {
    const assembly_tree *tree = work->tree;
    const gpu_storage *stored = &work->factors->gpu;
    const gpu_axis *maps = &stored->along[axis_of_b(work)];
    const couplings list = {maps->couplings.start, maps->couplings.unknown, maps->coupling_values};
    const gpu_kernels *kernels = stored->link->ops->kernels[work->run->front_kernels->type];
    for (int32_t k = 0; k < tree->levels; k++) {
        const int32_t level = work->transposed ? tree->levels - 1 - k : k;
        sweep.fronts = (span){tree->level_start[level], tree->level_start[level + 1]};
        const span rows = {tree->first[sweep.fronts.first], tree->first[sweep.fronts.end]};
        if (k > 0)
            kernels->subtract_couplings(stored->link->device, list, rows, sweep.columns, sweep.x);
        sweep_fronts(work, sweep, stored->plan.first_wave[level], WHOLE_SOLVE);
    }
}

static void sweep_all(const solve_context *work, void *x, int32_t columns, mf_part part,
                      sweep_memory memory) {
    gpu_link *link = link_of(work);
    const gpu_sweep sweep = {.columns = columns,
                             .x = x,
                             .y = memory.y,
                             .posted = memory.posted.data,
                             .received = memory.updates,
                             .passed = memory.updates,
                             .fronts = {0, work->tree->fronts},
                             .skips_d = !includes(part, MF_DIAGONAL),
                             .transposed = work->transposed};
    if (columns == 1) link->ops->clear(link->device, memory.posted.data, memory.posted.bytes);
    work->tree->levels ? sweep_levels(work, sweep)
                       : sweep_fronts(work, sweep, work->factors->gpu.plan.first_kept, part);
}

mf_status sweep_waves(const solve_context *work, void *x, int32_t columns, mf_part part) {
    gpu_link *link = link_of(work);
    const int borrowed = link->borrowed_count;
    sweep_memory memory;
    const bool has_room = borrow_for_sweep(work, columns, &memory);
    if (has_room) sweep_all(work, x, columns, part, memory);
    link_return(link, borrowed);
    return has_room ? MF_OK : gpu_is_full(link, "solve");
}

/* The updates for fronts elsewhere go straight to their unknowns, as the host's do. */
static mf_status fetch_last_updates(const solve_context *work, const char *updates, void *x,
                                    int32_t columns) {
    const assembly_tree *tree = work->tree;
    const wave_plan *plan = &work->factors->gpu.plan;
    for (const int32_t *f = kept_fronts(plan); f < plan->front + plan->fronts; f++) {
        if (!is_elsewhere(work->factors, tree, tree->parent[*f])) continue;
        const int64_t bytes = bytes_of(work, border_rows(tree, *f), columns);
        SCOPED arena scratch = {.counter = &work->run->host_memory};
        void *here = arena_allocate(&scratch, bytes, 1);
        if (!here) return out_of_memory(work->run, "solving");
        download(link_of(work), here, updates + bytes_of(work, plan->update_at[*f], columns),
                 bytes);
        host_kernels_for(work->run->front_kernels->type)
            ->add_rows(here, tree->border + tree->border_start[*f], border_rows(tree, *f), columns,
                       x);
    }
    return MF_OK;
}

mf_status sweep_on_gpu(const solve_context *work, void *x, int32_t columns, mf_part part) {
    gpu_link *link = work->factors->gpu.link;
    const int64_t bytes = bytes_of(work, work->tree->n, columns);
    const int borrowed = link->borrowed_count;
    link_enter(link, "solve");
    void *there = link_borrow(link, bytes);
    sweep_memory memory = {0};
    mf_status status =
        there && borrow_for_sweep(work, columns, &memory) ? MF_OK : gpu_is_full(link, "solve");
    if (status == MF_OK) {
        upload(link, there, x, bytes);
        sweep_all(work, there, columns, part, memory);
        download(link, x, there, bytes);
        if (work->factors->elsewhere && includes(part, MF_FORWARD))
            status = fetch_last_updates(work, memory.updates, x, columns);
    }
    link_return(link, borrowed);
    link_leave(link);
    return status == MF_OK ? link_status(link) : status;
}
