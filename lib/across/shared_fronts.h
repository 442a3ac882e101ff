/* The factorization of the shared fronts, as one process sees it. */
#ifndef LIB_ACROSS_SHARED_FRONTS_H
#define LIB_ACROSS_SHARED_FRONTS_H
#include "lib/across/across.h"

typedef struct {
    front_watch watch; /* moves the post between a kernel's tiles */
    across *a;
    const front_tree *tree;
    const mapping *map;
    int rank;
    post post;
    pivot_rule rule;
    host_team team;
    void *scratch;
    int64_t scratch_bytes;

    held_front *at_work;
    int32_t unfinished;
    factor_facts facts;
    int32_t stuck_unknown; /* that must be eliminated and cannot; or -1 */
} shared_pass;

enum { UNFINISHED = -1 }; /* as the pivots of a block */

static inline int32_t first_column(const held_front *front, int32_t k) {
    const shared_front *plan = front->plan;
    if (k < plan->panels) return k * plan->panel_width;
    return least(plan->own + front->delayed + (k - plan->panels) * BLOCK_COLUMNS, front->rows);
}

static inline char *entry_of_block(const across *a, const dense_front *block, int32_t i,
                                   int32_t j) {
    return (char *)block->l + (i + j * block->ld) * scalar_bytes_of(a);
}

/* When memory runs out these just return, and the post says so. */

/* contributions.c. The first sends those of this process's subtrees, and the second what it has of
 * a finished front's. */
void send_subtree_contributions(shared_pass *pass);
void send_shared_contribution(shared_pass *pass, const held_front *front);
/* How many parcels each member of this front gets. */
int32_t count_inputs(const front_tree *tree, const mapping *map, int32_t f);
/* Once they have all arrived. */
void assemble_shared_front(shared_pass *pass, held_front *front);

/* panels.c. The first makes block k, of zeros, with room for more candidates in front. */
parcel *new_block(shared_pass *pass, const held_front *front, int32_t k, int32_t carried);
void eliminate_panel(shared_pass *pass, held_front *front, int32_t k);

typedef struct {
    int32_t block; /* that can take its next panel; or -1 */
    bool is_urgent;
    bool is_finished; /* the front: no block of this process needs any more */
} next_update;

next_update find_update(shared_pass *pass, held_front *front);
/* And eliminates it, if it is a panel and that was its last update. */
void update_block(shared_pass *pass, held_front *front, int32_t k);

#endif
