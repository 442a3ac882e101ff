/* Where the host has factored the children of a GPU front, their contributions go up the bus. */
#include "lib/factor/factor.h"

static bool crosses(const factorization *work, int32_t f) {
    const bool *on_gpu = work->result->gpu.holds;
    return !on_gpu[f] && on_gpu[work->tree->parent[f]];
}

static int64_t unknown_bytes(const contribution *c) {
    return c->delayed * (int64_t)sizeof(int32_t);
}

bool host_delays_to_gpu(const factorization *work) {
    for (int32_t f = 0; f < work->tree->fronts && work->handed_bytes > 0; f++)
        if (crosses(work, f) && work->contributions[work->tree->slot[f]].delayed > 0) return true;
    return false;
}

int64_t predict_handed_bytes(const factorization *work) {
    int64_t bytes = 0;
    for (int32_t f = 0; f < work->tree->fronts; f++)
        if (crosses(work, f))
            bytes += contribution_bytes(work->run, describe_contribution(work->tree, f, 0));
    return bytes;
}

/* The values go to `block`, and the delayed unknowns behind all of those, at `names`. */
static void upload_contributions(const factorization *work, char *block, char *names,
                                 contribution *described, int32_t *received) {
    const assembly_tree *tree = work->tree;
    const gpu_storage *stored = &work->result->gpu;
    for (int32_t f = 0; f < tree->fronts; f++) {
        if (!crosses(work, f)) continue;
        const contribution *c = &work->contributions[tree->slot[f]];
        contribution *there = &described[tree->slot[f]];
        *there = *c;
        there->values = block;
        if (c->upper) there->upper = block + contribution_bytes(work->run, *c) / 2;
        there->bands = NULL;
        there->parent_row = stored->device.tree.parent_row + tree->border_start[f];
        received[tree->parent[f]] += c->delayed;
        for (int32_t k = 0; k < count_pieces(work->run, c); k++) {
            const extent piece = piece_of(work->run, c, k);
            upload_later(stored->link, block, piece.data, piece.bytes);
            block += piece.bytes;
        }
    }
    for (int32_t f = 0; f < tree->fronts; f++) {
        if (!crosses(work, f)) continue;
        const contribution *c = &work->contributions[tree->slot[f]];
        described[tree->slot[f]].delayed_unknown = (int32_t *)names;
        upload_later(stored->link, names, c->delayed_unknown, unknown_bytes(c));
        names += unknown_bytes(c);
    }
    upload(stored->link, stored->device.contributions, described,
           tree->fronts * (int64_t)sizeof *described);
    upload(stored->link, stored->device.received, received,
           tree->fronts * (int64_t)sizeof *received);
}

mf_status hand_over_contributions(const factorization *work) {
    if (work->handed_bytes == 0) return MF_OK;
    const assembly_tree *tree = work->tree;
    gpu_link *link = work->result->gpu.link;
    int64_t values = 0, names = 0;
    for (int32_t f = 0; f < tree->fronts; f++) {
        if (!crosses(work, f)) continue;
        values += contribution_bytes(work->run, work->contributions[tree->slot[f]]);
        names += unknown_bytes(&work->contributions[tree->slot[f]]);
    }
    arena scratch = {.counter = &work->run->host_memory};
    contribution *described = arena_allocate_zeros(&scratch, tree->fronts, sizeof *described);
    int32_t *received = arena_allocate_zeros(&scratch, tree->fronts, sizeof *received);
    const bool spills = streams(&work->result->gpu) && values + names > link->space.capacity / 8;
    char *block =
        spills ? pool_allocate(&link->mapped, values + names) : link_borrow(link, values + names);
    mf_status status = MF_OK;
    prepare_staging(link, values);
    if (scratch.failed) {
        status = out_of_memory(work->run, "factoring");
    } else if (!block) {
        status = gpu_is_full(link, "hold the host's contributions");
    } else {
        const bool timed = begin_gpu_span(link, span_named("take contributions"));
        upload_contributions(work, block, block + values, described, received);
        end_gpu_span(link, timed);
    }
    arena_free(&scratch);
    return status;
}
