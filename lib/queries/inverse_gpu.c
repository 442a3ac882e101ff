/* Selected inversion on the GPU, wave by wave from the roots down. A wave's Z lasts until all
 * its children have theirs, so of whole waves two have one at a time.
 *
 * The host lists the steps of a wave's fronts, and sorts them into rounds. The steps of one kind in
 * one round are a batch, and take one launch; only a large product goes to cuBLAS by itself. Fronts
 * end in the same round, so that their whole panels, which come last, keep in step. */
#include "kernels/inverse_batch.h"
#include "kernels/vendor.h"
#include "lib/queries/inverse.h"

enum {
    PANEL_WIDTH = 256,
    BY_VENDOR = STEP_KINDS, /* the last batch of a round */
    BATCHES_A_ROUND,
    MAX_ARRAYS = 6
};

/* A product goes to cuBLAS if it takes so long, and if all such together are worth starting that.
 */
#define MIN_VENDOR_PRODUCT 15e-6
#define MIN_VENDOR_SECONDS 0.005

typedef struct {
    solve_context *work;
    gpu_link *link;
    const wave_plan *plan;
    inverted_front *fronts; /* on the host, with the device's addresses */
    inversion z;            /* on the device */

    int32_t *step_count; /* by front */
    int64_t most_steps;  /* of a wave */
    int32_t most_rounds;
    int64_t *z_bytes, *z_at; /* by wave */
    double seconds_a_term;   /* of a product, at the best rate of the card */
    double vendor_seconds;   /* of the large products of one half */
    bool has_vendor;

    batched_step *steps, *steps_there;
    int64_t *batch_start;
    extent owned[MAX_ARRAYS];
    int owned_count;
} gpu_descent;

/* A wave_fronts is the numbers of a wave's fronts. */
typedef struct {
    const int32_t *first, *end;
} wave_fronts;

static wave_fronts fronts_of_wave(const wave_plan *plan, int32_t w) {
    const int32_t *first = plan->front + plan->waves[w].first_front;
    return (wave_fronts){first, first + plan->waves[w].device.count};
}

/* seconds_for_vendor returns the time of a step's product if that is large, and else 0. */
static double seconds_for_vendor(const gpu_descent *state, const inverse_step *step) {
    const double seconds =
        state->seconds_a_term * length(step->rows) * length(step->columns) * length(step->depth);
    return seconds >= MIN_VENDOR_PRODUCT ? seconds : 0;
}

static void count_step(void *context, const inverse_step *step) {
    gpu_descent *state = context;
    state->step_count[step->front]++;
    state->vendor_seconds += seconds_for_vendor(state, step);
}

/* measure_waves describes the fronts, whose sizes only the GPU knows so far. */
static mf_status measure_waves(gpu_descent *state, const sorted_entries *sorted) {
    const assembly_tree *tree = state->work->tree;
    const gpu_factors *device = &state->work->factors->gpu.device;
    runtime *run = state->work->run;
    SCOPED arena scratch = {.counter = &run->host_memory};
    gpu_front *records = arena_allocate(&scratch, tree->fronts, sizeof *records);
    if (!records) return out_of_memory(run, "inverting");
    download(state->link, records, device->fronts, tree->fronts * (int64_t)sizeof *records);
    if (link_error(state->link)) return link_status(state->link);

    for (int32_t w = state->plan->count - 1; w >= 0; w--) {
        const wave_fronts wave = fronts_of_wave(state->plan, w);
        int64_t bytes = 0, steps = 0;
        for (const int32_t *f = wave.first; f < wave.end; f++) {
            inverted_front *front = &state->fronts[*f];
            *front = describe_front(tree, sorted, *f, records[*f].factor);
            front->parent_row = device->tree.parent_row + tree->border_start[*f];
            take_steps(&(step_taker){count_step, state, PANEL_WIDTH}, *f, front);
            bytes += bytes_of_z(run, front);
            steps += state->step_count[*f];
            state->most_rounds = max32(state->most_rounds, state->step_count[*f]);
        }
        state->z_bytes[w] = bytes;
        state->most_steps = max64(state->most_steps, steps);
    }
    return MF_OK;
}

/* place_waves gives the waves their places in one block, and returns its
 * size. Until a wave has its place, `z_at` holds the last wave with a parent of it or of any before
 * it. */
static int64_t place_waves(gpu_descent *state) {
    const wave_plan *plan = state->plan;
    block_plan block;
    begin_block_plan(&block);
    for (int32_t w = 0, last = 0; w < plan->count; w++)
        state->z_at[w] = last = max32(last, plan->waves[w].last_reader);
    for (int32_t w = plan->count - 1, alive = w; w >= 0; w--) {
        for (; alive > state->z_at[w]; alive--)
            end_piece(&block, state->z_at[alive], state->z_bytes[alive]);
        state->z_at[w] = plan_piece(&block, w, state->z_bytes[w]);
    }
    for (int32_t w = 0; w < plan->count; w++) state->z_at[w] = final_place(&block, state->z_at[w]);
    return block.peak;
}

/* obtain lends what the factors have left free, or allocates for this call alone: the Z of two
 * waves can be larger than the factors, and is not to stay with them. */
static void *obtain(gpu_descent *state, int64_t bytes) {
    gpu_link *link = state->link;
    if (bytes + CACHE_LINE <= pool_largest_gap(&link->space)) return link_borrow(link, bytes);
    extent *block = &state->owned[state->owned_count++];
    return link_reserve(link, DEVICE_MEMORY, block, bytes + 1) ? block->data : NULL;
}

static bool make_room(gpu_descent *state, inverse_request request) {
    const assembly_tree *tree = state->work->tree;
    const runtime *run = state->work->run;
    const int64_t front_bytes = tree->fronts * (int64_t)sizeof(inverted_front);
    const int64_t entry_bytes = request.sorted->start[tree->fronts] * (int64_t)sizeof(wanted_entry);
    const int64_t value_bytes = request.count * run->kernels->scalar_bytes;
    wanted_entry *entries = obtain(state, entry_bytes);
    int32_t *place = obtain(state, 2 * (int64_t)sizeof *place * tree->n);
    inversion *z = &state->z;
    *z = (inversion){.fronts = obtain(state, front_bytes),
                     .place = {place, place ? place + tree->n : NULL},
                     .entries = entries,
                     .conjugates = request.conjugates};
    z->values = request.on_device ? request.values : obtain(state, value_bytes);
    state->steps_there = obtain(state, state->most_steps * (int64_t)sizeof(batched_step));
    char *memory = obtain(state, place_waves(state));
    if (!entries || !place || !z->fronts || !z->values || !state->steps_there || !memory)
        return false;

    for (int32_t w = state->plan->count - 1; w >= 0; w--) {
        const wave_fronts wave = fronts_of_wave(state->plan, w);
        char *next = memory + state->z_at[w];
        for (const int32_t *f = wave.first; f < wave.end; f++) {
            give_z(run, &state->fronts[*f], next);
            next += bytes_of_z(run, &state->fronts[*f]);
        }
    }
    prepare_staging(state->link, entry_bytes + front_bytes);
    upload(state->link, entries, request.sorted->entries, entry_bytes);
    upload(state->link, z->fronts, state->fronts, front_bytes);
    state->link->ops->clear(state->link->device, z->values, value_bytes);
    return true;
}

/* A step_sorter takes the steps of a wave's fronts twice: to count, and then to place them. */
typedef struct {
    const gpu_descent *state;
    int32_t rounds, round;
    int64_t *next; /* by batch */
    batched_step *sorted;
} step_sorter;

static void sort_step(void *context, const inverse_step *step) {
    step_sorter *sorter = context;
    const int32_t round = step->kind <= PLACE_STEP  ? 0
                          : step->kind == PICK_STEP ? sorter->rounds - 1
                                                    : sorter->round++;
    const bool by_vendor = sorter->state->has_vendor && seconds_for_vendor(sorter->state, step) > 0;
    const int64_t slot =
        sorter->next[round * BATCHES_A_ROUND + (by_vendor ? BY_VENDOR : step->kind)]++;
    if (sorter->sorted)
        sorter->sorted[slot] =
            (batched_step){*step, blocks_of_step(&sorter->state->fronts[step->front], step)};
}

static void scatter_steps(step_sorter sorter, wave_fronts wave) {
    for (const int32_t *f = wave.first; f < wave.end; f++) {
        const inverted_front *front = &sorter.state->fronts[*f];
        sorter.round =
            sorter.rounds - sorter.state->step_count[*f] + (front->first_entry < front->end_entry);
        take_steps(&(step_taker){sort_step, &sorter, PANEL_WIDTH}, *f, front);
    }
}

/* sort_steps returns the number of batches. */
static int32_t sort_steps(const gpu_descent *state, wave_fronts wave) {
    int32_t rounds = 0;
    for (const int32_t *f = wave.first; f < wave.end; f++)
        rounds = max32(rounds, state->step_count[*f]);
    const int32_t batches = rounds * BATCHES_A_ROUND;
    int64_t *start = memset(state->batch_start, 0, (batches + 2) * sizeof *start);
    scatter_steps((step_sorter){state, rounds, .next = start + 2}, wave);
    for (int32_t b = 0; b < batches; b++) start[b + 2] += start[b + 1];
    scatter_steps((step_sorter){state, rounds, .next = start + 1, state->steps}, wave);
    for (int32_t b = 0; b < batches; b++)
        for (int64_t k = start[b], blocks = 0; k < start[b + 1]; k++) {
            const int64_t own = state->steps[k].first_block;
            state->steps[k].first_block = blocks;
            blocks += own;
        }
    return batches;
}

static void subtract_by_vendor(const gpu_descent *state, const inverse_step *step) {
    const inverted_front *front = &state->fronts[step->front];
    const host_kernels *kernels = state->work->run->kernels;
    const int64_t size = kernels->scalar_bytes, ld = front->factor.ld;
    for (int32_t half = 0; half < halves_of(&front->factor); half++) {
        char *rows = (char *)front->z[half] + step->rows.first * size;
        const char *l = half_of_front(&front->factor, half).l;
        const dense_product product = {.type = kernels->type,
                                       .rows = length(step->rows),
                                       .columns = length(step->columns),
                                       .depth = length(step->depth),
                                       .a = rows + step->depth.first * front->ld * size,
                                       .b = l +
                                            (step->depth.first + step->columns.first * ld) * size,
                                       .c = rows + step->columns.first * front->ld * size,
                                       .lda = front->ld,
                                       .ldb = ld,
                                       .ldc = front->ld};
        state->link->ops->vendor->subtract_product(state->link->device, &product);
    }
}

static void queue_wave(const gpu_descent *state, wave_fronts wave) {
    gpu_link *link = state->link;
    const int32_t batches = sort_steps(state, wave);
    const int64_t *start = state->batch_start;
    upload(link, state->steps_there, state->steps, start[batches] * (int64_t)sizeof(batched_step));
    for (int32_t b = 0; b < batches; b++) {
        if (b % BATCHES_A_ROUND == BY_VENDOR) {
            for (int64_t k = start[b]; k < start[b + 1]; k++)
                subtract_by_vendor(state, &state->steps[k].step);
        } else if (start[b] < start[b + 1]) {
            const batched_step *last = &state->steps[start[b + 1] - 1];
            const step_batch batch = {
                last->step.kind, (int32_t)(start[b + 1] - start[b]), state->steps_there + start[b],
                last->first_block + blocks_of_step(&state->fronts[last->step.front], &last->step)};
            kernels_of(link)->invert(link->device, &state->z, &batch);
        }
    }
}

/* hand_to_host copies the Z of those of a wave's fronts that have a child on the host. */
static mf_status hand_to_host(const gpu_descent *state, wave_fronts wave, const inversion *host,
                              arena *memory) {
    const assembly_tree *tree = state->work->tree;
    runtime *run = state->work->run;
    for (const int32_t *f = wave.first; f < wave.end; f++) {
        int32_t c = tree->child_start[*f];
        while (c < tree->child_start[*f + 1] && state->work->factors->off_host[tree->child[c]]) c++;
        if (c == tree->child_start[*f + 1]) continue;
        const inverted_front *front = &state->fronts[*f];
        void *copy = arena_allocate(memory, bytes_of_z(run, front), 1);
        if (!copy) return out_of_memory(run, "inverting");
        download(state->link, copy, front->z[0], bytes_of_z(run, front));
        host->fronts[*f] = *front;
        give_z(run, &host->fronts[*f], copy);
    }
    return MF_OK;
}

static void start_vendor(gpu_descent *state) {
    gpu_link *link = state->link;
    runtime *run = link->run;
    if (state->vendor_seconds * run->front_kernels->halves < MIN_VENDOR_SECONDS) return;
    const int64_t timed = begin_span(&run->times, "start cuBLAS");
    state->has_vendor = link->ops->vendor->start_blas(link->device, false);
    end_span(&run->times, timed);
}

static mf_status descend(gpu_descent *state, inverse_request request, const inversion *host,
                         arena *memory) {
    gpu_link *link = state->link;
    runtime *run = link->run;
    const assembly_tree *tree = state->work->tree;
    const gpu_rates rates = link->ops->rates(link->device);
    state->seconds_a_term = (run->kernels->type >= COMPLEX_SYMMETRIC ? 8 : 2) /
                            by_precision(run, rates.double_flops, rates.float_flops);
    if (measure_waves(state, request.sorted) != MF_OK) return status_of(run);
    SCOPED arena scratch = {.counter = &run->host_memory};
    state->steps = arena_allocate(&scratch, state->most_steps, sizeof(batched_step));
    state->batch_start =
        arena_allocate(&scratch, state->most_rounds * BATCHES_A_ROUND + 2, sizeof(int64_t));
    if (scratch.failed) return out_of_memory(run, "inverting");
    if (!make_room(state, request)) return gpu_is_full(link, "invert");
    start_vendor(state);

    for (int32_t w = state->plan->count - 1; w >= 0; w--) {
        const wave_fronts wave = fronts_of_wave(state->plan, w);
        const bool timed =
            begin_gpu_span(link, (mf_span){"invert", .wave = w, (double)(wave.end - wave.first)});
        queue_wave(state, wave);
        end_gpu_span(link, timed);
        if (host && hand_to_host(state, wave, host, memory) != MF_OK) return status_of(run);
    }
    if (host)
        download(link, host->place[0], state->z.place[0], 2 * (int64_t)sizeof(int32_t) * tree->n);
    if (!request.on_device)
        download(link, request.values, state->z.values, request.count * run->kernels->scalar_bytes);
    return MF_OK;
}

mf_status invert_on_gpu(solve_context *work, inverse_request request, const inversion *host,
                        arena *memory) {
    gpu_link *link = link_of(work);
    if (streams(&work->factors->gpu)) return gpu_is_full(link, "invert");
    SCOPED arena scratch = {.counter = &work->run->host_memory};
    gpu_descent state = {
        .work = work,
        .link = link,
        .plan = &work->factors->gpu.plan,
        .fronts = arena_allocate_zeros(&scratch, work->tree->fronts, sizeof(inverted_front)),
        .z_bytes = arena_allocate(&scratch, work->factors->gpu.plan.count, sizeof(int64_t)),
        .z_at = arena_allocate(&scratch, work->factors->gpu.plan.count, sizeof(int64_t)),
        .step_count = arena_allocate_zeros(&scratch, work->tree->fronts, sizeof(int32_t))};
    if (scratch.failed) return out_of_memory(work->run, "inverting");
    const int borrowed = link->borrowed_count;
    link_enter(link, "invert");
    const mf_status status = descend(&state, request, host, memory);
    link_return(link, borrowed);
    for (int k = 0; k < state.owned_count; k++) link_free_block(link, &state.owned[k]);
    link_leave(link);
    return status == MF_OK ? link_status(link) : status;
}
