/* The GPU's fronts, in waves, and where a wave's data lie in device memory. */
#ifndef LIB_WAVES_H
#define LIB_WAVES_H
#include "kernels/gpu.h"
#include "lib/pool.h"
#include "lib/tree.h"

/* A wave is the fronts at one depth, and the deepest goes first. So a contribution is used by the
 * very next wave, and the fronts of a dissection meet others of their own size. */
typedef struct {
    region memory;
    int32_t count;
    int32_t *start, *front; /* within a wave, most pivots first */
    int32_t most_fronts, most_children;
    int64_t stored_bytes; /* of all factors, if no pivot is delayed */
    int64_t peak_bytes;   /* of device memory, likewise */
} wave_plan;

/* `on_gpu` holds the ancestors of every front in it. */
bool plan_waves(const runtime *run, const front_tree *tree, const bool *on_gpu, wave_plan *plan);

/* The scratch of one front, from the start of which `place_scratch` sets its pointers. */
int64_t front_scratch_bytes(const runtime *run, int32_t rows, int32_t candidates, int32_t children);
void place_scratch(const runtime *run, gpu_front *front, char *scratch);

#endif
