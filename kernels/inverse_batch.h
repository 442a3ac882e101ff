/* The steps of selected inversion as the GPU takes them: one step of each of many fronts at once.
 */
#ifndef KERNELS_INVERSE_BATCH_H
#define KERNELS_INVERSE_BATCH_H
#include "kernels/inverse.h"
#include "kernels/wave.h"

/* A thread block has a tile of one half, or so many candidates or entries. */
enum { ITEMS_A_BLOCK = 256 };

typedef struct {
    inverse_step step;
    int64_t first_block; /* of the batch's thread blocks that are its own */
} batched_step;

/* A step_batch is steps of one kind, on different fronts. */
typedef struct step_batch {
    inverse_step_kind kind;
    int32_t count;
    const batched_step *steps;
    int64_t blocks;
} step_batch;

static inline int64_t blocks_of_step(const inverted_front *front, const inverse_step *step) {
    if (step->kind == DIAGONAL_STEP) return 1;
    if (step->kind == PLACE_STEP) return count_tiles(front->factor.candidates, ITEMS_A_BLOCK);
    if (step->kind == PICK_STEP)
        return round_up(front->end_entry - front->first_entry, ITEMS_A_BLOCK) / ITEMS_A_BLOCK;
    return (int64_t)halves_of(&front->factor) * count_tiles(length(step->rows), GPU_TILE) *
           count_tiles(length(step->columns), GPU_TILE);
}

#endif
