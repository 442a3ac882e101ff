/* The factorization on a GPU that cannot hold the factors. Each wave's go to the host, or on to its
 * disk, while the GPU works on the next wave; in the end they are like any of the host's fronts.
 * The last waves' stay, as far as there is room.
 *
 * What the GPU has no room for even then lies in the host's memory, mapped, and the same kernels
 * reach it over the bus. */
#include "lib/factor/gpu.h"

/* The buffer on the way to the disk has between so many bytes. */
enum { MIN_RELAY = 1 << 16, MAX_RELAY = 1 << 26 };

/* Where a wave's factors have gone. */
typedef struct fetched_wave {
    char *l, *pivots; /* the first is NULL for the disk */
    int64_t offset;
} fetched_wave;

static mf_status unless_full(const gpu_factoring *state, bool has_room) {
    return has_room
               ? MF_OK
               : report_no_memory(&state->work->result->disk, "taking the factors from the GPU");
}

static mf_status relay_to_disk(const gpu_factoring *state, extent from, int64_t offset) {
    pool *memory = &state->work->space->spare;
    const int64_t step = min64(max64(pool_largest_gap(memory), MIN_RELAY), MAX_RELAY);
    char *buffer = pool_allocate(memory, step);
    mf_status status = unless_full(state, buffer);
    for (int64_t done = 0; status == MF_OK && done < from.bytes; done += step) {
        const extent part = {buffer, min64(step, from.bytes - done)};
        download_beside(state->link, buffer, from.data + done, part.bytes);
        status = write_to_disk(&state->work->result->disk, offset + done, part);
    }
    pool_free(memory, buffer, step);
    return status;
}

/* Kernels that still read the wave's L come before any that reuse the memory. */
mf_status fetch_before(gpu_factoring *state, const planned_wave *later) {
    const planned_wave *wave = state->plan->waves + state->unfetched;
    if (wave == later || !wave->is_streamed) return MF_OK;
    if (!state->fetched)
        state->fetched =
            arena_allocate(&state->scratch, state->plan->first_kept, sizeof(fetched_wave));
    if (!state->fetched) return unless_full(state, false);
    factors *result = state->work->result;
    fetched_wave *here = &state->fetched[state->unfetched++];
    const gpu_wave *w = &wave->device;
    const extent l = {w->stored, w->total.of[L_BYTES]};
    const bool stays = !result->disk.places || l.bytes <= state->room;
    here->pivots = pool_allocate(&result->storage, w->total.of[PIVOT_BYTES]);
    here->l = stays ? pool_allocate(&result->storage, l.bytes) : NULL;
    if (!here->pivots || (stays && !here->l)) return unless_full(state, false);
    download_beside(state->link, here->pivots, w->pivots, w->total.of[PIVOT_BYTES]);
    free_wave_factors(pools_of(state), wave);
    if (!stays) return relay_to_disk(state, l, here->offset = claim_disk(&result->disk, l.bytes));
    state->room -= l.bytes;
    download_beside(state->link, here->l, l.data, l.bytes);
    return MF_OK;
}

static void adopt_fronts(const gpu_factoring *state, const gpu_front *records) {
    const wave_plan *plan = state->plan;
    factors *result = state->work->result;
    const int64_t scalar_bytes = state->link->run->front_kernels->scalar_bytes;
    const int32_t *f = plan->front;
    for (int32_t w = 0; w < plan->first_kept; w++) {
        const gpu_wave *there = &plan->waves[w].device;
        const fetched_wave here = state->fetched[w];
        for (int32_t k = 0; k < there->count; k++, f++) {
            dense_front *front = &result->fronts[*f];
            const dense_front *record = &records[*f].factor;
            *front = with_pivots_at(*record, there->pivots, here.pivots);
            const int64_t at = (char *)record->l - there->stored;
            const int64_t half_bytes =
                bytes_of_columns(front->rows, front->candidates, scalar_bytes);
            front->l = here.l ? here.l + at : NULL;
            front->u = here.l && record->u ? here.l + at + half_bytes : NULL;
            if (result->disk.places)
                result->disk.places[*f] =
                    (disk_place){here.offset + at, here.l ? 0 : halves_of(front) * half_bytes};
        }
    }
}

static bool fetch_half(const gpu_factoring *state, void **here, const void *there, int64_t bytes) {
    *here = pool_allocate_high(&state->work->result->storage, bytes);
    if (*here) download(state->link, *here, there, bytes);
    return *here;
}

/* The last contributions are that for the Schur unknowns, and those for parents elsewhere. */
static bool fetch_last_contributions(const gpu_factoring *state) {
    factorization *work = state->work;
    const assembly_tree *tree = work->tree;
    for (int32_t k = 0; k < state->plan->fronts; k++) {
        const int32_t f = state->plan->front[k];
        if (!leaves_the_factorization(work, f)) continue;
        const dense_front *front = &work->result->fronts[f];
        contribution there, *here = &work->contributions[tree->slot[f]];
        download(state->link, &there, state->device->contributions + tree->slot[f], sizeof there);
        if (link_error(state->link)) break;
        *here = describe_contribution(tree, f, there.delayed);
        here->delayed_unknown = front->order + front->pivots;
        const int64_t bytes = contribution_values(here) * work->run->front_kernels->scalar_bytes;
        prepare_staging(state->link, bytes);
        if (!fetch_half(state, &here->values, there.values, bytes) ||
            (front->row_order && !fetch_half(state, &here->upper, there.upper, bytes)))
            return false;
        if (is_schur_root(tree, f)) work->result->root_sum = *here;
    }
    return true;
}

static mf_status sum_up_kept(gpu_factoring *state, factor_summary *summary) {
    const factorization *work = state->work;
    dense_front *fronts = work->result->fronts;
    gpu_storage *stored = &work->result->gpu;
    if (!(stored->pivots = fetch_pivots(stored, &stored->pivot_memory, fronts)))
        return link_error(state->link) ? link_status(state->link) : unless_full(state, false);
    for (const int32_t *f = kept_fronts(state->plan); f < state->plan->front + state->plan->fronts;
         f++) {
        add_sizes(summary, &fronts[*f], work->tree->first[*f]);
        work->run->front_kernels->summarize(&fronts[*f], summary);
    }
    return MF_OK;
}

mf_status adopt_factors(gpu_factoring *state, factor_summary *summary) {
    const int64_t fronts = state->work->tree->fronts;
    gpu_front *records = arena_allocate(&state->scratch, fronts, sizeof *records);
    mf_status status = unless_full(state, records);
    if (status == MF_OK) status = fetch_before(state, state->plan->waves + state->plan->count);
    if (status != MF_OK) return status;
    download(state->link, records, state->device->fronts, fronts * (int64_t)sizeof *records);
    if (link_error(state->link)) return link_status(state->link);
    adopt_fronts(state, records);
    if (has_gpu_fronts(state->work->result)) status = sum_up_kept(state, summary);
    return status == MF_OK ? unless_full(state, fetch_last_contributions(state)) : status;
}
