/* Which process has what. Every process works this out for itself, from the tree alone.
 *
 * A subtree belongs to one process. So may a front above several, whose other children's
 * contributions then cross to it. The fronts above all those are shared: their columns are cut
 * into blocks, which are dealt out. The blocks of candidates, the panels, come first, and the last
 * of those also takes the pivots that the children delayed. So no delay changes an owner. */
#ifndef LIB_MPI_MAPPING_H
#define LIB_MPI_MAPPING_H
#include "lib/analysis/tree.h"

/* BLOCK_COLUMNS is a block's greatest width. Wider ones gain little, and deal out unevenly. */
enum { BLOCK_COLUMNS = 192 };

typedef struct {
    int32_t process, last_block;
} member;

typedef struct {
    int32_t front, own;
    int32_t panel_width;
    int32_t panels, blocks;
    int32_t first_panel; /* its number among those of all shared fronts */
    int32_t *owner;      /* of each block */
    span processes;      /* that have any of it, or of the fronts below it */
    int32_t member_count;
    member *members;         /* that have a block */
    double time, time_after; /* its own work over its processes, and that of its ancestors */
} shared_front;

typedef struct {
    int32_t *owner;  /* by front: its process, or -1 if it is shared */
    int32_t *number; /* by front: its place in `shared`, or -1 */
    int32_t shared_count, panel_count;
    shared_front *shared; /* in postorder */
    int32_t *row_owner;   /* by unknown: the process that assembles its column, and has its row */
    int32_t crossing_count;
    int32_t
        *crossing; /* the fronts whose parents are another process's own, the highest owner first */
} mapping;

/* map_tree maps the assembly tree to the processes, and `for_gpus` shares fewer fronts. It returns
 * false when memory runs out. */
bool map_tree(const assembly_tree *tree, int processes, bool for_gpus, arena *memory, mapping *map);

static inline const shared_front *shared_front_of(const mapping *map, int32_t f) {
    return map->number[f] < 0 ? NULL : &map->shared[map->number[f]];
}

/* planned_column returns the first column of block k, without delays. block_of inverts it. */
static inline int32_t planned_column(const shared_front *front, int32_t k) {
    return k < front->panels ? k * front->panel_width
                             : front->own + (k - front->panels) * BLOCK_COLUMNS;
}

static inline int32_t block_of(const shared_front *front, int32_t column) {
    return column < front->own ? column / front->panel_width
                               : front->panels + (column - front->own) / BLOCK_COLUMNS;
}

/* end_of_bundle returns the slot after the last child that goes with the one in `slot`:
 * neighbouring subtrees of one process send their contribution blocks together. */
int32_t end_of_bundle(const assembly_tree *tree, const mapping *map, int32_t slot);

#endif
