/* The updates of the shared fronts, on the process's GPU.
 *
 * A block starts there as zeros. Each panel goes up once, and cuBLAS subtracts its product from all
 * blocks that are left. A block comes to the host for its children, so the pivots are still chosen
 * there, and only a panel's last update is the host's. */
#include "lib/mpi/shared_fronts.h"

void begin_gpu_blocks(shared_factoring *state) {
    linear_system *own = &state->a->subtrees;
    if (own->stored.gpu.plan.fronts == 0) return;
    link_enter(&own->link, "update the shared fronts");
    if (start_shared_products(state->a))
        state->link = &own->link;
    else
        link_leave(&own->link);
}

static extent take(shared_factoring *state, int64_t bytes) {
    const extent piece = {pool_allocate_high(&state->link->space, bytes), bytes};
    if (!piece.data) gpu_is_full(state->link, "update the shared fronts");
    state->gpu_has_failed |= !piece.data;
    return piece;
}

static void give_back(const shared_factoring *state, extent *piece) {
    pool_free(&state->link->space, piece->data, piece->bytes);
    piece->data = NULL;
}

mf_status end_gpu_blocks(shared_factoring *state) {
    mpi_state *a = state->a;
    if (!state->link) return adopt_reports(a, MF_OK);
    for (const held_front *front = state->at_work; front; front = front->next)
        for (int32_t k = 0; k < front->plan->blocks; k++) give_back(state, &front->state[k].on_gpu);
    state->link->stage.team.size = 0;
    link_leave(state->link);
    state->gpu_has_failed |= link_error(state->link) != NULL;
    a->subtrees.stored.gpu_flops += state->gpu_flops;
    return adopt_reports(a, end_call(&a->subtrees, status_of(&a->subtrees.run)));
}

static dense_block shape_of_block(const held_front *front, int32_t k) {
    const int32_t first = first_column(front, k), rows = front->rows - first;
    return (dense_block){NULL, leading_dimension(rows), rows, first_column(front, k + 1) - first};
}

void place_on_gpu(shared_factoring *state, held_front *front) {
    gpu_link *link = state->link;
    for (int32_t k = 0; link && k < front->plan->blocks; k++) {
        if (front->plan->owner[k] != state->rank || updates_before_children(front->plan, k) == 0)
            continue;
        const dense_block block = shape_of_block(front, k);
        const extent there = front->state[k].on_gpu =
            take(state, halves_in(state) * block.ld * block.columns * front_bytes_of(state->a));
        if (!there.data) return;
        link->ops->clear(link->device, there.data, there.bytes);
    }
}

static void subtract(const shared_factoring *state, dense_product product) {
    product.type = shared_kernels(state->a)->type;
    product.emulated = emulation_of(state->link);
    state->link->ops->vendor->subtract_product(state->link->device, &product);
}

/* send_panel fills `there` with the pivots' columns of each half, and then with the last one's
 * times D, mirrored. */
static void send_panel(shared_factoring *state, const dense_front *panel, char *there) {
    gpu_link *link = state->link;
    const int64_t size = front_bytes_of(state->a), half_bytes = panel->ld * panel->pivots * size;
    const int64_t d_bytes = (int64_t)panel->pivots * panel->pivots * size;
    SCOPED arena scratch = {.counter = &link->run->host_memory};
    void *d = arena_allocate_zeros(&scratch, d_bytes, 1);
    state->mailbox.out_of_memory |= !d;
    if (!d) return;
    arithmetic_of(state)->expand_d(panel, d);
    prepare_staging(link, halves_in(state) * half_bytes * panel->rows / panel->candidates);
    for (int half = 0; half < halves_in(state); half++)
        upload(link, there + half * half_bytes, half_of_front(panel, half).l, half_bytes);
    char *scaled = there + halves_in(state) * half_bytes;
    upload(link, scaled + half_bytes, d, d_bytes);
    link->ops->clear(link->device, scaled, half_bytes);
    const int32_t below = panel->rows - panel->candidates;
    const dense_block result = {scaled + panel->candidates * size, panel->ld, below, panel->pivots};
    subtract(state, (dense_product){.rows = below,
                                    .columns = panel->pivots,
                                    .depth = panel->pivots,
                                    .a = (char *)result.values - half_bytes,
                                    .b = scaled + half_bytes,
                                    .c = result.values,
                                    .lda = panel->ld,
                                    .ldb = panel->pivots,
                                    .ldc = panel->ld});
    const int type = shared_kernels(state->a)->type;
    for (int32_t j = 0; type & COMPLEX_HERMITIAN && j < result.columns; j += GPU_MAX_COLUMNS)
        link->ops->kernels[type]->conjugate(
            link->device, (dense_block){(char *)result.values + j * result.ld * size, result.ld,
                                        below, min32(GPU_MAX_COLUMNS, result.columns - j)});
}

static void update_block(shared_factoring *state, const dense_front *panel, const char *sent,
                         dense_block block) {
    const int64_t size = front_bytes_of(state->a), half_bytes = panel->ld * panel->pivots * size;
    const char *l = sent + (panel->rows - block.rows) * size,
               *scaled = l + halves_in(state) * half_bytes;
    for (int half = 0; half < halves_in(state); half++)
        subtract(state,
                 (dense_product){.rows = block.rows,
                                 .columns = block.columns,
                                 .depth = panel->pivots,
                                 .a = half ? scaled : l,
                                 .b = half ? l : scaled,
                                 .c = (char *)block.values + half * block.ld * block.columns * size,
                                 .lda = panel->ld,
                                 .ldb = panel->ld,
                                 .ldc = block.ld,
                                 .transposes_b = true});
    state->gpu_flops += 2.0 * halves_in(state) * panel->pivots *
                        count_entries(block.columns, block.rows - block.columns);
}

void update_on_gpu(shared_factoring *state, held_front *front) {
    const int32_t number = front->sent++;
    const dense_front panel = front_in(state->a, front->block[number]);
    extent there = take(state, ((halves_in(state) + 1) * panel.ld + panel.pivots) * panel.pivots *
                                   front_bytes_of(state->a));
    if (!there.data) return;
    const int64_t timed = begin_span(&state->a->system->run.times, "send a panel to the GPU");
    if (panel.pivots > 0) send_panel(state, &panel, there.data);
    for (int32_t k = number + 1; k < front->plan->blocks; k++) {
        block_state *own = &front->state[k];
        if (!own->on_gpu.data || number >= updates_before_children(front->plan, k)) continue;
        dense_block block = shape_of_block(front, k);
        block.values = own->on_gpu.data;
        if (panel.pivots > 0) update_block(state, &panel, there.data, block);
        own->applied++;
    }
    give_back(state, &there);
    end_span(&state->a->system->run.times, timed);
}

void fetch_block(shared_factoring *state, held_front *front, int32_t k) {
    extent *there = &front->state[k].on_gpu;
    const int64_t timed = begin_span(&state->a->system->run.times, "fetch a block from the GPU");
    download(state->link, front->block[k]->body, there->data, there->bytes);
    end_span(&state->a->system->run.times, timed);
    state->gpu_has_failed |= link_error(state->link) != NULL;
    give_back(state, there);
}
