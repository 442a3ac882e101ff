/* The factorization of the shared fronts, as one process sees it. */
#ifndef LIB_MPI_SHARED_FRONTS_H
#define LIB_MPI_SHARED_FRONTS_H
#include "lib/mpi/mpi.h"
#include "lib/storage/front_memory.h"

typedef struct {
    front_watch watch; /* moves the mailbox between a kernel's tiles */
    mpi_state *a;
    const assembly_tree *tree;
    const mapping *map;
    int rank;
    mailbox mailbox;
    pivot_rule rule;
    host_team team;
    void *scratch;
    int64_t scratch_bytes;

    held_front *at_work;
    int32_t unfinished;
    factor_summary summary;
    int32_t stuck_unknown; /* that must be eliminated and cannot; or -1 */
} shared_factoring;

enum { UNFINISHED = -1 }; /* as the pivots of a block */

static inline int32_t first_column(const held_front *front, int32_t k) {
    const int32_t column = planned_column(front->plan, k);
    return min32(shifted_row(column, front->plan->own, front->delayed), front->rows);
}

static inline char *entry_of_block(const mpi_state *a, const dense_front *block, int32_t i,
                                   int32_t j) {
    return (char *)block->l + (i + j * block->ld) * front_bytes_of(a);
}

/* The messages from children to a shared front. Each is from one shared child, or from a bundle of
 * subtrees, child after child. Its columns are packed from their diagonals down, and in an
 * L D U each is followed by the upper half's.
 *
 * DELAYS go to all members, since they say how many rows the front has, and some of their entries
 * cross the diagonal. For each child there is the number of delayed pivots, their unknowns and
 * their columns; or there is no body, if no child has any.
 *
 * COLUMN_BLOCK are those of a child's border that land in one block, and go to its owner as soon as
 * they are finished. Both ends know which they are. */

static inline int64_t heading_bytes(int32_t delayed) {
    return round_up((1 + (int64_t)delayed) * (int64_t)sizeof(int32_t), 2 * sizeof(double));
}

static inline int halves_in(const shared_factoring *state) {
    return shared_kernels(state->a)->halves;
}

/* column_bytes is of one half. */
static inline int64_t column_bytes(const shared_factoring *state, const contribution *c,
                                   int32_t j) {
    return (c->delayed + c->border - j) * front_bytes_of(state->a);
}

/* landing_in_block returns the columns of a child's border that land in its parent's block k. */
static inline span landing_in_block(const contribution *c, const shared_front *parent, int32_t k) {
    return (span){rows_above(c, planned_column(parent, k)),
                  rows_above(c, planned_column(parent, k + 1))};
}

/* columns_in_message counts the columns of a message from the child's first delayed pivot. */
static inline span columns_in_message(const shared_factoring *state, const contribution *c,
                                      const message_label *label) {
    const span landing =
        landing_in_block(c, shared_front_of(state->map, label->front), label->block);
    return (span){c->delayed + max32(landing.first, label->offered.first),
                  c->delayed + min32(landing.end, label->offered.end)};
}

/* When memory runs out the functions below just return, and the mailbox says so. */

/* contributions.c. send_block_to_parent takes a finished block: the last panel, or a later one. */
void send_subtree_contributions(shared_factoring *state);
void send_block_to_parent(shared_factoring *state, const held_front *front, int32_t k);

/* assembly.c. A member gets count_bundles messages of DELAYS, a block count_inputs of COLUMN_BLOCK.
 */
int32_t count_bundles(const assembly_tree *tree, const mapping *map, int32_t f);
int32_t count_inputs(const shared_factoring *state, const shared_front *plan, int32_t k);
/* name_rows lists the unknowns of a front, once the delays have arrived. */
bool name_rows(shared_factoring *state, held_front *front);
/* place_entries puts A into a block of zeros; assemble_block extend-adds its inputs to it. */
void place_entries(const shared_factoring *state, const held_front *front, int32_t k);
void assemble_block(shared_factoring *state, held_front *front, int32_t k);

/* panels.c */
typedef struct {
    int32_t block; /* that has the inputs for its next step; or -1 */
    bool is_urgent;
    bool is_finished; /* the front: no block of this process has a step left */
} next_step;

next_step find_step(shared_factoring *state, held_front *front);
/* advance_block takes a block's next step. After the last, it eliminates a panel and sends it. */
void advance_block(shared_factoring *state, held_front *front, int32_t k);

#endif
