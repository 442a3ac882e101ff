/* Eliminates a shared front, right-looking and by fan-out.
 *
 * A panel's owner has its whole columns, so it factors the panel as a front of its own, with the
 * usual threshold test and search. The candidates that fail there travel with the panel, and join
 * the next one; those that fail in the last are delayed to the parent. So no row is ever exchanged
 * between processes, and at a root the last panel meets all that is left. */
#include "lib/mpi/shared_fronts.h"

/* The leftmost block goes first, since others wait for it, but only so many panels ahead of the
 * rest: those in between must be stored. */
enum { LOOKAHEAD = 12 };

/* new_block returns block k, with room for `carried` more candidates in front. It is zeros, but for
 * what the GPU has of it. */
static message *new_block(shared_factoring *state, const held_front *front, int32_t k,
                          int32_t carried) {
    const int32_t first = first_column(front, k), rows = carried + front->rows - first;
    const int32_t columns = carried + first_column(front, k + 1) - first;
    const message_label label = {PANEL,
                                 front->plan->front,
                                 k,
                                 rows,
                                 columns,
                                 UNFINISHED,
                                 .bytes = block_bytes(state->a, rows, columns)};
    message *block = new_message(&state->mailbox, label, k < front->plan->panels);
    if (!block) return NULL;
    const extent there = front->state[k].on_gpu;
    const int64_t fetched = there.data ? there.bytes : 0;
    memset(block->body + fetched, 0, label.bytes - fetched);
    const dense_front both = front_in(state->a, block);
    const size_t bytes = (columns - carried) * sizeof(int32_t);
    memcpy(both.order + carried, front->unknown + first, bytes);
    if (both.row_order) memcpy(both.row_order + carried, front->unknown + first, bytes);
    return block;
}

/* copy_columns copies those from `first` on, which have the same last row in both blocks. Each row
 * takes the unknown of its column. */
static void copy_columns(const mpi_state *a, const dense_front *from, int32_t first,
                         const dense_front *to) {
    for (int half = 0; half < halves_of(from); half++) {
        const dense_front source = half_of_front(from, half), target = half_of_front(to, half);
        for (int32_t j = first; j < from->candidates; j++) {
            const int32_t there = j + to->rows - from->rows;
            memcpy(entry_of_block(a, &target, there, there), entry_of_block(a, &source, j, j),
                   (from->rows - j) * front_bytes_of(a));
            target.order[there] = from->order[j];
        }
    }
}

static bool take_failed_candidates(shared_factoring *state, held_front *front, int32_t k) {
    const mpi_state *a = state->a;
    const dense_front before = front_in(a, front->block[k - 1]), own = front_in(a, front->block[k]);
    if (before.pivots == before.candidates) return true;
    message *wider = new_block(state, front, k, before.candidates - before.pivots);
    if (!wider) return false;
    const dense_front panel = front_in(a, wider);
    copy_columns(a, &before, before.pivots, &panel);
    copy_columns(a, &own, 0, &panel);
    release_message(&state->mailbox, front->block[k]);
    front->block[k] = wider;
    return true;
}

static bool reserve_scratch(shared_factoring *state, int64_t bytes) {
    if (bytes <= state->scratch_bytes) return true;
    pool_free(state->mailbox.memory, state->scratch, state->scratch_bytes);
    state->scratch = pool_allocate_high(state->mailbox.memory, bytes);
    state->scratch_bytes = state->scratch ? bytes : 0;
    state->mailbox.out_of_memory |= !state->scratch;
    return state->scratch;
}

/* The owner of the next block is the first to need it. */
static void send_panel(shared_factoring *state, const held_front *front, int32_t k) {
    const shared_front *plan = front->plan;
    const int next = k + 1 < plan->blocks ? plan->owner[k + 1] : state->rank;
    if (next != state->rank) send_message(&state->mailbox, next, front->block[k]);
    for (const member *m = plan->members; m < plan->members + plan->member_count; m++)
        if (m->last_block > k && m->process != state->rank && m->process != next)
            send_message(&state->mailbox, m->process, front->block[k]);
}

static void eliminate_panel(shared_factoring *state, held_front *front, int32_t k) {
    const host_front_kernels *kernels = shared_kernels(state->a);
    if (k > 0 && !take_failed_candidates(state, front, k)) return;
    dense_front panel = front_in(state->a, front->block[k]);
    if (!reserve_scratch(state, kernels->eliminate_scratch_bytes(panel.rows, panel.candidates)))
        return;
    kernels->eliminate(&panel, state->rule, state->scratch, state->team);
    front->block[k]->label.pivots = panel.pivots;

    const int32_t f = front->plan->front;
    const bool is_last = k == front->plan->panels - 1;
    const bool is_root = state->tree->parent[f] == state->tree->fronts;
    if (panel.pivots < panel.candidates && (state->rule.definite || (is_last && is_root))) {
        state->stuck_unknown = panel.order[panel.pivots];
        return;
    }
    send_panel(state, front, k);
    if (is_last) send_block_to_parent(state, front, k);
    add_sizes(&state->summary, &panel, is_last ? state->tree->first[f] : INT32_MAX);
    kernels->summarize(&panel, &state->summary);
}

static bool assembles_next(const held_front *front, int32_t k) {
    const block_state *state = &front->state[k];
    return !state->is_assembled && state->applied == updates_before_children(front->plan, k);
}

static bool is_finished(const held_front *front, int32_t k) {
    return front->state[k].is_assembled && front->state[k].applied == min32(k, front->plan->panels);
}

static bool can_advance(const held_front *front, int32_t k) {
    const block_state *state = &front->state[k];
    if (assembles_next(front, k)) return state->awaited == 0;
    const message *panel = front->block[state->applied];
    return panel && panel->label.pivots != UNFINISHED &&
           (state->on_gpu.data || state->applied < front->released + LOOKAHEAD);
}

static void release_panels_before(shared_factoring *state, held_front *front, int32_t end) {
    for (; front->released < end; front->released++) {
        message **panel = &front->block[front->released];
        if (!*panel || front->plan->owner[front->released] == state->rank) continue;
        release_message(&state->mailbox, *panel);
        *panel = NULL;
    }
}

static bool is_pending(const shared_factoring *state, const held_front *front, int32_t k) {
    return front->plan->owner[k] == state->rank && !is_finished(front, k);
}

next_step find_step(shared_factoring *state, held_front *front) {
    const shared_front *plan = front->plan;
    int32_t leftmost = plan->blocks, needed = plan->panels;
    for (int32_t k = plan->blocks - 1; k >= front->released; k--)
        if (is_pending(state, front, k))
            leftmost = k, needed = min32(needed, front->state[k].applied);
    release_panels_before(state, front, needed);
    for (int32_t k = leftmost; k < plan->blocks; k++)
        if (is_pending(state, front, k) && can_advance(front, k))
            return (next_step){
                front->state[k].on_gpu.data && !assembles_next(front, k) ? STEP_ON_GPU : k,
                .is_urgent = k == leftmost && k < plan->panels};
    return (next_step){NO_STEP, .is_finished = leftmost == plan->blocks};
}

void advance_block(shared_factoring *state, held_front *front, int32_t k) {
    block_state *own = &front->state[k];
    timeline *times = &state->a->system->run.times;
    if (!front->block[k]) {
        front->block[k] = new_block(state, front, k, 0);
        if (!front->block[k]) return;
        if (own->on_gpu.data) fetch_block(state, front, k);
        if (state->gpu_has_failed) return;
        place_entries(state, front, k);
    }
    if (assembles_next(front, k)) {
        const int64_t timed = begin_span(times, "assemble a shared front");
        assemble_block(state, front, k);
        end_span(times, timed);
        own->is_assembled = true;
    } else {
        const dense_front panel = front_in(state->a, front->block[own->applied++]);
        const dense_front block = front_in(state->a, front->block[k]);
        shared_kernels(state->a)->update_block(&panel, &block, state->team);
    }
    if (!is_finished(front, k)) return;
    if (k < front->plan->panels) {
        const int64_t timed = begin_span(times, "eliminate a shared panel");
        eliminate_panel(state, front, k);
        end_span(times, timed);
        return;
    }
    const int64_t timed = begin_span(times, "send contributions");
    send_block_to_parent(state, front, k);
    end_span(times, timed);
    release_message(&state->mailbox, front->block[k]);
}
