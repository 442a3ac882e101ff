/* Where the host has factored the children of a GPU front, their contributions go up the bus. Each
 * thread sends its own while they are in its cache, to a block with room for them all, and the
 * GPU's waves follow as their children arrive. What delayed pivots have left no room for goes with
 * its wave, as do the contributions of other processes. */
#include "lib/factor/gpu.h"

/* A contribution's place says this if it is complete, but still on the host. */
static char still_here;

static bool crosses(const factorization *work, int32_t f) {
    const bool *on_gpu = work->result->gpu.holds;
    return !on_gpu[f] && on_gpu[work->tree->parent[f]];
}

static contribution *contribution_of(const factorization *work, int32_t f) {
    return &work->contributions[work->tree->slot[f]];
}

int64_t predict_handed_bytes(const factorization *work) {
    int64_t bytes = 0;
    for (int32_t f = 0; f < work->tree->fronts; f++)
        if (crosses(work, f))
            bytes += contribution_bytes(work->run, describe_contribution(work->tree, f, 0)) +
                     (int64_t)sizeof(handed_contribution) + 2 * (int64_t)CACHE_LINE;
    return round_up(bytes, GPU_LINE);
}

mf_status begin_handover(gpu_factoring *state) {
    factorization *work = state->work;
    gpu_link *link = state->link;
    handover *h = &work->handed;
    const int64_t bytes = work->handed_bytes;
    if (bytes == 0) return MF_OK;
    const bool spills = streams(&work->result->gpu) && bytes > link->space.capacity / 8;
    h->place = arena_allocate_zeros(&state->scratch, work->tree->fronts, sizeof *h->place);
    if (!h->place) return out_of_memory(work->run, "factoring");
    h->block =
        (extent){spills ? pool_allocate(&link->mapped, bytes) : link_borrow(link, bytes), bytes};
    if (!h->block.data) return gpu_is_full(link, "hold the host's contributions");
    h->claimed = 0;
    h->has_couriers = !spills && work->host_walk.count > 0 &&
                      prepare_couriers(link, work->host_walk.threads, bytes);
    return MF_OK;
}

static char *claim(handover *h, int64_t bytes) {
    bytes = whole_lines(bytes);
    const int64_t at = atomic_fetch_add(&h->claimed, bytes);
    return at + bytes <= h->block.bytes ? h->block.data + at : NULL;
}

/* send_all returns where the contributions of these fronts now begin, or NULL. */
static char *send_all(factorization *work, span fronts) {
    int64_t bytes = 0;
    for (int32_t f = fronts.first; f < fronts.end; f++)
        if (crosses(work, f)) bytes += contribution_bytes(work->run, *contribution_of(work, f));
    char *const first = bytes > 0 && work->handed.has_couriers ? claim(&work->handed, bytes) : NULL;
    if (!first) return NULL;
    courier c = courier_to(work->result->gpu.link, first);
    for (int32_t f = fronts.first; f < fronts.end; f++)
        for (int32_t k = 0;
             crosses(work, f) && k < count_pieces(work->run, contribution_of(work, f)); k++)
            carry(&c, piece_of(work->run, contribution_of(work, f), k));
    return finish_carrying(&c) ? first : NULL;
}

void send_contributions(factorization *work, const worker *w) {
    if (work->handed_bytes == 0) return;
    char *next = send_all(work, w->fronts);
    for (int32_t f = w->fronts.first; f < w->fronts.end; f++) {
        if (!crosses(work, f)) continue;
        work->handed.place[f] = next ? next : &still_here;
        if (!next) continue;
        next += contribution_bytes(work->run, *contribution_of(work, f));
        free_contribution(work->run, w->shared, contribution_of(work, f));
    }
}

bool host_has_stopped(const factorization *work) {
    return status_of(work->run) != MF_OK || work->run->progress.cancelled ||
           work->stuck_front < work->tree->fronts;
}

/* await_children lists those of the wave that cross, unless the host stops. */
static bool await_children(const gpu_factoring *state, const planned_wave *wave,
                           growing_list *list) {
    factorization *work = state->work;
    const assembly_tree *tree = work->tree;
    const int32_t *fronts = state->plan->front + wave->first_front;
    for (const int32_t *f = fronts; f < fronts + wave->device.count; f++)
        for (int32_t slot = tree->child_start[*f]; slot < tree->child_start[*f + 1]; slot++) {
            const handed_contribution child = {tree->child[slot]};
            if (!crosses(work, child.front)) continue;
            if (is_elsewhere(work->result, tree, child.front) && await_inflow(work) == MF_OK)
                work->handed.place[child.front] = &still_here;
            while (!work->handed.place[child.front] && count_progress(work->run, 0) == MF_OK &&
                   !host_has_stopped(work))
                help_walk(state->beside);
            if (host_has_stopped(work)) return false;
            if (!append_item(list, &child, sizeof child)) out_of_memory(work->run, "factoring");
        }
    return !host_has_stopped(work);
}

/* send_rest uploads the values that are still here, and returns where they end. */
static char *send_rest(const factorization *work, handed_contribution *h, char *next) {
    const contribution *c = contribution_of(work, h->front);
    char *const place = work->handed.place[h->front];
    h->there = *c;
    h->there.values = place == &still_here ? next : place;
    if (c->upper) h->there.upper = (char *)h->there.values + contribution_bytes(work->run, *c) / 2;
    h->there.bands = NULL;
    h->there.parent_row =
        work->result->gpu.device.tree.parent_row + work->tree->border_start[h->front];
    for (int32_t k = 0; place == &still_here && k < count_pieces(work->run, c); k++) {
        const extent piece = piece_of(work->run, c, k);
        upload_later(work->result->gpu.link, next, piece.data, piece.bytes);
        next += piece.bytes;
    }
    return next;
}

/* A wave's parcel has those values, then the delayed unknowns, and then the records. */
static void send_parcel(gpu_factoring *state, handed_contribution *first, int32_t count) {
    factorization *work = state->work;
    gpu_link *link = state->link;
    handed_contribution *const end = first + count;
    int64_t records_at = 0;
    for (const handed_contribution *h = first; h < end; h++) {
        const contribution *c = contribution_of(work, h->front);
        records_at += name_bytes(c);
        if (work->handed.place[h->front] == &still_here)
            records_at += contribution_bytes(work->run, *c);
    }
    records_at = round_up(records_at, _Alignof(handed_contribution));
    const int64_t record_bytes = count * (int64_t)sizeof *first, bytes = records_at + record_bytes;
    char *parcel = claim(&work->handed, bytes);
    if (!parcel)
        state->late_parcel = (extent){parcel = allocate_passing(pools_of(state), bytes), bytes};
    if (!parcel) {
        gpu_is_full(link, "hold the host's contributions");
        return;
    }
    prepare_staging(link, bytes);
    const bool timed = begin_gpu_span(link, span_named("take contributions"));
    char *next = parcel;
    for (handed_contribution *h = first; h < end; h++) next = send_rest(work, h, next);
    for (handed_contribution *h = first; h < end; next += name_bytes(&h++->there)) {
        upload_later(link, next, h->there.delayed_unknown, name_bytes(&h->there));
        h->there.delayed_unknown = (int32_t *)next;
    }
    upload(link, parcel + records_at, first, record_bytes);
    link->ops->take_contributions(link->device, state->device,
                                  (handed_contribution *)(parcel + records_at), count);
    end_gpu_span(link, timed);
}

mf_status hand_over(gpu_factoring *state, const planned_wave *wave) {
    runtime *run = state->work->run;
    growing_list list = {.memory.counter = &run->host_memory};
    if (await_children(state, wave, &list) && list.count > 0)
        send_parcel(state, list.items, (int32_t)list.count);
    clear_list(&list);
    return status_of(run);
}
