/* From the children to a shared front. Each column of a child's border goes straight from the
 * process that has it to the one that owns the column it lands in; both ends know which those are.
 * The delayed columns go to all members, since some of their entries cross the diagonal.
 *
 * For each of its children a parcel has the number of delayed pivots and their unknowns, and then
 * the columns, each from its diagonal down. */
#include "lib/across/shared_fronts.h"

#include "lib/front_memory.h"

/* Whether column j of a child, whose delayed pivots come first, goes from `sender` to `receiver`.
 */
static bool travels(const shared_pass *pass, int32_t child, const contribution *c, int32_t j,
                    int sender, int receiver) {
    if (j < c->delayed) return true;
    const shared_front *from = shared_front_of(pass->map, child);
    const shared_front *to = shared_front_of(pass->map, pass->tree->parent[child]);
    return to->owner[block_of(to, c->parent_row[j - c->delayed])] == receiver &&
           (!from || from->owner[block_of(from, from->own + j - c->delayed)] == sender);
}

static int64_t heading_bytes(int32_t delayed) {
    return round_up((1 + (int64_t)delayed) * (int64_t)sizeof(int32_t), 2 * sizeof(double));
}

static int64_t column_bytes(const shared_pass *pass, const contribution *c, int32_t j) {
    return (c->delayed + c->border - j) * scalar_bytes_of(pass->a);
}

/* The diagonal entry of a column of a front, which is in a block of this process. */
static char *diagonal_in(const across *a, const held_front *front, int32_t j) {
    const shared_front *plan = front->plan;
    const int32_t k = block_of(plan, j < plan->own ? j : most(j - front->delayed, plan->own - 1));
    const dense_front block = front_in(a, front->block[k]);
    const int32_t there = j - (front->rows - block.rows);
    return entry_of_block(a, &block, there, there);
}

/* Of a child that is shared, or else of a subtree's root. */
static const char *diagonal_of(const across *a, const held_front *shared, const contribution *c,
                               int32_t j) {
    if (shared && j >= c->delayed)
        return diagonal_in(a, shared, shared->rows - c->border + j - c->delayed);
    if (shared) {
        const dense_front last = front_in(a, shared->block[shared->plan->panels - 1]);
        return entry_of_block(a, &last, last.pivots + j, last.pivots + j);
    }
    const int64_t cut = rows_cut(c, j), size = scalar_bytes_of(a);
    if (!c->bands || cut == 0) return (char *)c->values + (column_offset(c, j) + j) * size;
    return (char *)c->bands[cut / BAND_COLUMNS] +
           ((j - c->delayed - cut) * (c->ld - cut) + j - cut) * size;
}

/* The delayed pivots of a shared front are with its last panel. */
static contribution contribution_in(const shared_pass *pass, const held_front *shared,
                                    int32_t slot) {
    if (!shared) return pass->a->subtrees->factoring.contributions[slot];
    const shared_front *plan = shared->plan;
    if (plan->owner[plan->panels - 1] != pass->rank)
        return describe_contribution(pass->tree, plan->front, 0);
    const dense_front last = front_in(pass->a, shared->block[plan->panels - 1]);
    contribution c = describe_contribution(pass->tree, plan->front, last.candidates - last.pivots);
    c.delayed_unknown = last.order + last.pivots;
    return c;
}

/* Measures the parcel, and fills its body if there is one. */
static parcel_label pack(const shared_pass *pass, const held_front *shared, int32_t first_slot,
                         int receiver, char *body) {
    const front_tree *tree = pass->tree;
    const int32_t end = end_of_bundle(tree, pass->map, first_slot);
    parcel_label label = {CONTRIBUTIONS, tree->parent[tree->child[first_slot]], first_slot,
                          .sender = pass->rank};
    for (int32_t slot = first_slot; slot < end; slot++) {
        const contribution c = contribution_in(pass, shared, slot);
        if (body) {
            int32_t *heading = memset(body + label.bytes, 0, heading_bytes(c.delayed));
            heading[0] = c.delayed;
            for (int32_t k = 0; k < c.delayed; k++) heading[1 + k] = c.delayed_unknown[k];
        }
        label.bytes += heading_bytes(c.delayed);
        label.delayed += c.delayed;
        for (int32_t j = 0; j < c.delayed + c.border; j++) {
            if (!travels(pass, tree->child[slot], &c, j, pass->rank, receiver)) continue;
            const int64_t bytes = column_bytes(pass, &c, j);
            if (body) memcpy(body + label.bytes, diagonal_of(pass->a, shared, &c, j), bytes);
            label.bytes += bytes;
        }
    }
    return label;
}

/* Each sender starts at another member, so that they do not all queue at one. */
static void send_to_parent(shared_pass *pass, const held_front *shared, int32_t slot) {
    const front_tree *tree = pass->tree;
    const shared_front *parent = shared_front_of(pass->map, tree->parent[tree->child[slot]]);
    for (int32_t m = 0; parent && m < parent->member_count; m++) {
        const int to = parent->members[(m + pass->rank) % parent->member_count].process;
        parcel *item = new_parcel(&pass->post, pack(pass, shared, slot, to, NULL), false);
        if (!item) return;
        pack(pass, shared, slot, to, item->body);
        send_parcel(&pass->post, to, item);
        release_parcel(&pass->post, item);
        move_post(&pass->post);
    }
}

void send_subtree_contributions(shared_pass *pass) {
    const front_tree *tree = pass->tree;
    for (int32_t number = 0; number < pass->map->shared_count; number++) {
        const int32_t f = pass->map->shared[number].front;
        for (int32_t slot = tree->child_start[f]; slot < tree->child_start[f + 1];
             slot = end_of_bundle(tree, pass->map, slot))
            if (pass->map->owner[tree->child[slot]] == pass->rank) send_to_parent(pass, NULL, slot);
    }
}

void send_shared_contribution(shared_pass *pass, const held_front *front) {
    send_to_parent(pass, front, pass->tree->slot[front->plan->front]);
}

int32_t count_inputs(const front_tree *tree, const mapping *map, int32_t f) {
    int32_t count = 0;
    for (int32_t slot = tree->child_start[f]; slot < tree->child_start[f + 1];
         slot = end_of_bundle(tree, map, slot)) {
        const shared_front *child = shared_front_of(map, tree->child[slot]);
        count += child ? child->member_count : 1;
    }
    return count;
}

/* A delayed pivot precedes the child's border but follows the parent's own pivots. */
static void add_crossing_entries(const shared_pass *pass, const held_front *front,
                                 const contribution *c, int32_t j, const char *column) {
    const shared_front *plan = front->plan;
    const int64_t size = scalar_bytes_of(pass->a);
    for (int32_t i = 0; i < c->border && c->parent_row[i] < plan->own; i++) {
        const int32_t own = c->parent_row[i];
        if (plan->owner[block_of(plan, own)] != pass->rank) continue;
        arithmetic_of(&pass->a->solver->run)
            ->add_mirrored(column + (c->delayed + i - j) * size,
                           diagonal_in(pass->a, front, own) + (c->delayed_to + j - own) * size);
    }
}

/* `next_row` is that of its first delayed pivot. */
static void add_parcel(const shared_pass *pass, const held_front *front, const parcel *item,
                       int32_t next_row) {
    const front_tree *tree = pass->tree;
    const shared_front *plan = front->plan;
    const arithmetic *typed = arithmetic_of(&pass->a->solver->run);
    const bool has_last_panel = plan->owner[plan->panels - 1] == pass->rank;
    const char *next = item->body;
    for (int32_t slot = item->label.index; next < item->body + item->label.bytes; slot++) {
        const int32_t *heading = (const int32_t *)next;
        contribution c = describe_contribution(tree, tree->child[slot], heading[0]);
        c.delayed_to = next_row;
        next_row += c.delayed;
        next += heading_bytes(c.delayed);
        memcpy(front->unknown + c.delayed_to, heading + 1, c.delayed * sizeof(int32_t));
        for (int32_t j = 0; j < c.delayed + c.border; j++) {
            if (!travels(pass, tree->child[slot], &c, j, item->label.sender, pass->rank)) continue;
            const int32_t column = landing_row(&c, j, plan->own, front->delayed);
            if (j < c.delayed) add_crossing_entries(pass, front, &c, j, next);
            if (j >= c.delayed || has_last_panel)
                typed->add_column(&c, j, next, plan->own, front->delayed,
                                  diagonal_in(pass->a, front, column), column);
            next += column_bytes(pass, &c, j);
        }
    }
}

static void place_entries(const shared_pass *pass, const held_front *front) {
    const front_tree *tree = pass->tree;
    const shared_front *plan = front->plan;
    const int64_t size = scalar_bytes_of(pass->a),
                  *start = tree->entry_start + tree->first[plan->front];
    for (int32_t j = 0; j < plan->own; j++)
        for (int64_t k = start[j]; k < start[j + 1]; k++)
            memcpy(diagonal_in(pass->a, front, j) +
                       (shifted_row(tree->entry_row[k], plan->own, front->delayed) - j) * size,
                   (char *)pass->a->plan.home.entries + k * size, size);
}

static bool make_blocks(shared_pass *pass, held_front *front) {
    const front_tree *tree = pass->tree;
    const shared_front *plan = front->plan;
    const int32_t f = plan->front, border = border_rows(tree, f);
    front->rows = plan->own + front->delayed + border;
    front->unknown = region_take_zeros(&pass->a->factors.memory, front->rows, sizeof(int32_t));
    pass->post.out_of_memory |= !front->unknown;
    if (!front->unknown) return false;
    for (int32_t j = 0; j < plan->own; j++) front->unknown[j] = tree->first[f] + j;
    memcpy(front->unknown + front->rows - border, tree->border + tree->border_start[f],
           border * sizeof(int32_t));
    for (int32_t k = 0; k < plan->blocks; k++) {
        if (plan->owner[k] != pass->rank) continue;
        front->block[k] = new_block(pass, front, k, 0);
        if (!front->block[k]) return false;
        move_post(&pass->post);
    }
    return true;
}

/* Child by child, so that no sum depends on the order in which the parcels came. */
void assemble_shared_front(shared_pass *pass, held_front *front) {
    const shared_front *plan = front->plan;
    if (!make_blocks(pass, front)) return;
    place_entries(pass, front);
    const int32_t *slots = pass->tree->child_start + plan->front;
    for (int32_t slot = slots[0], next_row = plan->own; slot < slots[1]; slot++)
        for (parcel *item = pass->a->factors.inputs[slot], *next; item; item = next) {
            add_parcel(pass, front, item, next_row);
            next_row += item->label.delayed;
            next = item->next;
            release_parcel(&pass->post, item);
            move_post(&pass->post);
        }
    if (plan->owner[plan->panels - 1] != pass->rank) return;
    const dense_front last = front_in(pass->a, front->block[plan->panels - 1]);
    memcpy(last.order + last.candidates - front->delayed, front->unknown + plan->own,
           front->delayed * sizeof(int32_t));
}
