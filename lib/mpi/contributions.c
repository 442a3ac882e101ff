/* What a child sends to its shared parent. shared_fronts.h has the messages. */
#include "lib/mpi/shared_fronts.h"

/* diagonal_of returns the diagonal entry of column j of a contribution block, delayed pivots first.
 * The column lies in `block`, or without one at a subtree's root. */
static const char *diagonal_of(const mpi_state *a, const dense_front *block,
                               const contribution *both, int half, int32_t j) {
    if (block) {
        const dense_front columns = half_of_front(block, half);
        const int32_t there = j + block->rows - both->delayed - both->border;
        return entry_of_block(a, &columns, there, there);
    }
    const contribution part = half_of_contribution(both, half), *c = &part;
    const int64_t cut = rows_cut(c, j), size = front_bytes_of(a);
    if (!c->bands || cut == 0) return (char *)c->values + (column_offset(c, j) + j) * size;
    return (char *)c->bands[cut / BAND_COLUMNS] +
           ((j - c->delayed - cut) * (c->ld - cut) + j - cut) * size;
}

/* Of a shared child's, only the last panel knows the delayed pivots, and only it needs to. */
static contribution contribution_in(const shared_factoring *state, const dense_front *block,
                                    int32_t slot) {
    if (!block) return state->a->subtrees.factoring.contributions[slot];
    const bool is_panel = block->pivots != UNFINISHED;
    contribution c = describe_contribution(state->tree, state->tree->child[slot],
                                           is_panel ? block->candidates - block->pivots : 0);
    if (is_panel) c.delayed_unknown = block->order + block->pivots;
    return c;
}

enum { COLUMNS_A_TILE = 8, LEAST_SHARED_ROWS = 1024 };

static int64_t bytes_before(const packed_columns *p, int32_t j) {
    const int32_t order = p->child.delayed + p->child.border;
    return (int64_t)count_entries(j - p->columns.first, order - j) * halves_in(p->state) *
           front_bytes_of(p->state->a);
}

static void visit_tile(void *context, int32_t tile) {
    const packed_columns *p = context;
    const int32_t first = p->columns.first + tile * COLUMNS_A_TILE;
    for (int32_t j = first; j < min32(first + COLUMNS_A_TILE, p->columns.end); j++)
        p->visit(p, j, p->body + bytes_before(p, j));
}

int64_t visit_packed(packed_columns p) {
    if (length(p.columns) <= 0) return 0;
    const host_team team = p.child.border < LEAST_SHARED_ROWS ? (host_team){1} : p.state->team;
    if (p.body) for_each_tile(team, count_tiles(length(p.columns), COLUMNS_A_TILE), visit_tile, &p);
    return bytes_before(&p, p.columns.end);
}

static void pack_column(const packed_columns *p, int32_t j, char *values) {
    const int64_t bytes = column_bytes(p->state, &p->child, j);
    for (int half = 0; half < halves_in(p->state); half++)
        memcpy(values + half * bytes, diagonal_of(p->state->a, p->context, &p->child, half, j),
               bytes);
}

/* pack measures the message with this label, and fills its body if there is one. */
static message_label pack(const shared_factoring *state, const dense_front *block,
                          message_label label, char *body) {
    const int32_t end = end_of_bundle(state->tree, state->map, label.slot);
    for (int32_t slot = label.slot; slot < end; slot++) {
        const contribution c = contribution_in(state, block, slot);
        span columns = {0, c.delayed};
        if (label.kind == COLUMN_BLOCK) {
            columns = columns_in_message(state, &c, &label);
        } else {
            int32_t *heading =
                body ? memset(body + label.bytes, 0, heading_bytes(c.delayed)) : NULL;
            if (heading) *heading++ = c.delayed;
            for (int32_t k = 0; heading && k < c.delayed; k++) heading[k] = c.delayed_unknown[k];
            label.bytes += heading_bytes(c.delayed);
            label.delayed += c.delayed;
        }
        label.bytes += visit_packed((packed_columns){
            state, c, columns, body ? body + label.bytes : NULL, pack_column, block});
    }
    return label;
}

static void send_delays(shared_factoring *state, const dense_front *panel, int32_t slot) {
    const message_label label = {DELAYS, state->tree->parent[state->tree->child[slot]],
                                 .slot = slot};
    const shared_front *parent = shared_front_of(state->map, label.front);
    if (!parent) return;
    const message_label measured = pack(state, panel, label, NULL);
    message *item = new_message(&state->mailbox, measured.delayed ? measured : label, false);
    if (!item) return;
    if (measured.delayed) pack(state, panel, label, item->body);
    for (int32_t m = 0; m < parent->member_count; m++)
        send_message(&state->mailbox, parent->members[m].process, item);
    release_message(&state->mailbox, item);
}

/* The parent's first blocks go first, since it can start on them alone. */
static void send_columns(shared_factoring *state, const dense_front *block, int32_t slot,
                         span offered) {
    message_label label = {COLUMN_BLOCK, state->tree->parent[state->tree->child[slot]],
                           .slot = slot, .offered = offered};
    const shared_front *parent = shared_front_of(state->map, label.front);
    for (; parent && label.block < parent->blocks; label.block++) {
        const message_label measured = pack(state, block, label, NULL);
        if (measured.bytes == 0) continue;
        message *item = new_message(&state->mailbox, measured, false);
        if (!item) return;
        pack(state, block, label, item->body);
        send_message(&state->mailbox, parent->owner[label.block], item);
        release_message(&state->mailbox, item);
        poll_mailbox(&state->mailbox);
    }
}

void send_subtree_contributions(shared_factoring *state) {
    const assembly_tree *tree = state->tree;
    for (int32_t number = 0; number < state->map->shared_count; number++) {
        const int32_t f = state->map->shared[number].front;
        for (int32_t slot = tree->child_start[f]; slot < tree->child_start[f + 1];
             slot = end_of_bundle(tree, state->map, slot)) {
            if (state->map->owner[tree->child[slot]] != state->rank) continue;
            send_delays(state, NULL, slot);
            send_columns(state, NULL, slot, (span){0, INT32_MAX});
        }
    }
}

void send_block_to_parent(shared_factoring *state, const held_front *front, int32_t k) {
    const shared_front *plan = front->plan;
    const dense_front block = front_in(state->a, front->block[k]);
    const int32_t slot = state->tree->slot[plan->front], first = (k - plan->panels) * BLOCK_COLUMNS;
    if (k < plan->panels)
        send_delays(state, &block, slot);
    else
        send_columns(state, &block, slot, (span){first, first + block.candidates});
}
