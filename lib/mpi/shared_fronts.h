/* The factorization of the shared fronts, as one process sees it. */
#ifndef LIB_MPI_SHARED_FRONTS_H
#define LIB_MPI_SHARED_FRONTS_H
#include "kernels/host/tiles.h"
#include "lib/mpi/mpi.h"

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

    gpu_link *link;      /* that updates the blocks, or NULL */
    bool gpu_has_failed; /* or has had no room */
    double gpu_flops;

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

/* The children are added at a fixed step, so that no sum depends on when they came; and at a late
 * one, so that they have time. But a panel's last update is on everybody's path. */
static inline int32_t updates_before_children(const shared_front *plan, int32_t k) {
    return k < plan->panels ? max32(0, k - 1) : plan->panels;
}

static inline const arithmetic *arithmetic_of(const shared_factoring *state) {
    extern const arithmetic EACH_TYPE(arithmetic);
    static const arithmetic *const tables[] = {EACH_TYPE(&arithmetic)};
    return tables[shared_kernels(state->a)->type];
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

/* The packed_columns are some of a child's, as a message has them from `body` on. */
typedef struct packed_columns {
    const shared_factoring *state;
    contribution child;
    span columns;
    char *body;
    void (*visit)(const struct packed_columns *p, int32_t j, char *values);
    const void *context;
} packed_columns;

/* visit_packed has the team visit each, unless `body` is NULL. It returns their bytes. */
int64_t visit_packed(packed_columns p);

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
/* place_entries adds A to a block; assemble_block extend-adds its inputs to it. */
void place_entries(const shared_factoring *state, const held_front *front, int32_t k);
void assemble_block(shared_factoring *state, held_front *front, int32_t k);

/* gpu_blocks.c. begin_gpu_blocks sets the state's link if the GPU is to serve, and end_gpu_blocks
 * returns its status. */
void begin_gpu_blocks(shared_factoring *state);
mf_status end_gpu_blocks(shared_factoring *state);
void place_on_gpu(shared_factoring *state, held_front *front);
/* update_on_gpu applies the next panel to all blocks there, and fetch_block brings one to the host.
 */
void update_on_gpu(shared_factoring *state, held_front *front);
void fetch_block(shared_factoring *state, held_front *front, int32_t k);

/* panels.c */
enum { NO_STEP = -1, STEP_ON_GPU = -2 };

typedef struct {
    int32_t block; /* that has the inputs for its next step; or one of the above */
    bool is_urgent;
    bool is_finished; /* the front: no block of this process has a step left */
} next_step;

next_step find_step(shared_factoring *state, held_front *front);
/* advance_block takes a block's next step. After the last, it eliminates a panel and sends it. */
void advance_block(shared_factoring *state, held_front *front, int32_t k);

#endif
