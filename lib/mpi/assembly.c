/* Assembles the blocks of a shared front: the entries of A, and the extend-add of its children. */
#include "lib/mpi/shared_fronts.h"

int32_t count_bundles(const assembly_tree *tree, const mapping *map, int32_t f) {
    int32_t count = 0;
    for (int32_t slot = tree->child_start[f]; slot < tree->child_start[f + 1];
         slot = end_of_bundle(tree, map, slot))
        count++;
    return count;
}

int32_t count_inputs(const shared_factoring *state, const shared_front *plan, int32_t k) {
    const assembly_tree *tree = state->tree;
    int32_t count = 0;
    for (int32_t slot = tree->child_start[plan->front]; slot < tree->child_start[plan->front + 1];
         slot++) {
        const contribution c = describe_contribution(tree, tree->child[slot], 0);
        const span landing = landing_in_block(&c, plan, k);
        if (length(landing) == 0) continue;
        if (shared_front_of(state->map, tree->child[slot])) {
            count += (landing.end - 1) / BLOCK_COLUMNS - landing.first / BLOCK_COLUMNS + 1;
        } else {
            count++;
            slot = end_of_bundle(tree, state->map, slot) - 1;
        }
    }
    return count;
}

/* diagonal_in returns the diagonal entry of the front's column j, which is in block k. */
static char *diagonal_in(const shared_factoring *state, const held_front *front, int32_t k,
                         int half, int32_t j) {
    const dense_front both = front_in(state->a, front->block[k]),
                      block = half_of_front(&both, half);
    const int32_t there = j - (front->rows - block.rows);
    return entry_of_block(state->a, &block, there, there);
}

/* One child's part of a message of DELAYS. */
typedef struct {
    const message *item;
    const char *columns, *next;
    int32_t slot;
    contribution child;
} delayed_part;

static delayed_part before_delays(const held_front *front) {
    return (delayed_part){front->delays, .child.delayed_to = front->plan->own};
}

static bool next_delays(const shared_factoring *state, delayed_part *part) {
    if (part->item && part->next == part->item->body + part->item->label.bytes)
        part->item = part->item->next, part->next = NULL;
    if (!part->item) return false;
    part->slot = part->next ? part->slot + 1 : part->item->label.slot;
    const int32_t *heading = (const int32_t *)(part->next ? part->next : part->item->body);
    const int32_t row = part->child.delayed_to + part->child.delayed;
    contribution *c = &part->child;
    *c = describe_contribution(state->tree, state->tree->child[part->slot], heading[0]);
    c->delayed_to = row;
    c->delayed_unknown = heading + 1;
    part->next = part->columns = (const char *)heading + heading_bytes(c->delayed);
    for (int32_t j = 0; j < c->delayed; j++)
        part->next += halves_in(state) * column_bytes(state, c, j);
    return true;
}

bool name_rows(shared_factoring *state, held_front *front) {
    const assembly_tree *tree = state->tree;
    const shared_front *plan = front->plan;
    const int32_t f = plan->front, border = border_rows(tree, f);
    front->rows = plan->own + front->delayed + border;
    front->unknown = arena_allocate(&state->a->factors.memory, front->rows, sizeof(int32_t));
    state->mailbox.out_of_memory |= !front->unknown;
    if (!front->unknown) return false;
    for (int32_t j = 0; j < plan->own; j++) front->unknown[j] = tree->first[f] + j;
    for (delayed_part part = before_delays(front); next_delays(state, &part);)
        memcpy(front->unknown + part.child.delayed_to, part.child.delayed_unknown,
               part.child.delayed * sizeof(int32_t));
    memcpy(front->unknown + front->rows - border, tree->border + tree->border_start[f],
           border * sizeof(int32_t));
    return true;
}

void place_entries(const shared_factoring *state, const held_front *front, int32_t k) {
    const assembly_tree *tree = state->tree;
    const shared_front *plan = front->plan;
    const int64_t size = front_bytes_of(state->a),
                  *start = tree->entry_start + tree->first[plan->front];
    for (int32_t j = planned_column(plan, k); j < min32(planned_column(plan, k + 1), plan->own);
         j++)
        for (int64_t e = start[j]; e < start[j + 1]; e++)
            for (int half = 0; half < halves_in(state); half++)
                arithmetic_of(state)->add_entry(
                    (char *)state->a->plan.entries.values[half] + e * size,
                    diagonal_in(state, front, k, half, j) +
                        (shifted_row(tree->entry_row[e], plan->own, front->delayed) - j) * size,
                    false);
}

/* add_column extend-adds a child's column j. */
static void add_column(const shared_factoring *state, const held_front *front, int32_t k,
                       const contribution *c, int32_t j, const char *values) {
    const int32_t own = front->plan->own, column = landing_row(c, j, own, front->delayed);
    for (int half = 0; half < halves_in(state); half++, values += column_bytes(state, c, j))
        arithmetic_of(state)->add_column(c, j, values, own, front->delayed,
                                         diagonal_in(state, front, k, half, column), column);
}

typedef struct {
    const held_front *front;
    int32_t block;
} landing_place;

static void add_packed(const packed_columns *p, int32_t j, char *values) {
    const landing_place *place = p->context;
    add_column(p->state, place->front, place->block, &p->child, j, values);
}

static void add_columns(const shared_factoring *state, const held_front *front, message *item) {
    const landing_place place = {front, item->label.block};
    char *next = item->body;
    for (int32_t slot = item->label.slot; next < item->body + item->label.bytes; slot++) {
        const contribution c = describe_contribution(state->tree, state->tree->child[slot], 0);
        next += visit_packed((packed_columns){state, c, columns_in_message(state, &c, &item->label),
                                              next, add_packed, &place});
    }
}

/* A delayed pivot precedes the child's border but follows the parent's own pivots, so any panel may
 * have entries of its column, in the other half. The last has the rest. */
static void add_delays(const shared_factoring *state, const held_front *front, int32_t k,
                       const contribution *c, const char *column) {
    const int64_t size = front_bytes_of(state->a);
    const span crossing = landing_in_block(c, front->plan, k);
    const int halves = halves_in(state);
    for (int32_t j = 0; j < c->delayed; column += halves * column_bytes(state, c, j++)) {
        for (int half = 0; half < halves; half++) {
            const char *across = column + (halves - 1 - half) * column_bytes(state, c, j);
            for (int32_t i = crossing.first; i < crossing.end; i++) {
                const int32_t own = c->parent_row[i];
                arithmetic_of(state)->add_entry(across + (c->delayed + i - j) * size,
                                                diagonal_in(state, front, k, half, own) +
                                                    (c->delayed_to + j - own) * size,
                                                true);
            }
        }
        if (k == front->plan->panels - 1) add_column(state, front, k, c, j, column);
    }
}

void assemble_block(shared_factoring *state, held_front *front, int32_t k) {
    for (message *item = front->state[k].inputs; item; item = item->next)
        add_columns(state, front, item);
    release_messages(&state->mailbox, &front->state[k].inputs);
    if (k >= front->plan->panels) return;
    for (delayed_part part = before_delays(front); next_delays(state, &part);)
        add_delays(state, front, k, &part.child, part.columns);
}
