/* The state of one factorization on the GPU. */
#ifndef LIB_GPU_PASS_H
#define LIB_GPU_PASS_H
#include "lib/factor.h"

/* For delayed pivots, for gaps in the pool, and for factors on their way home. */
#define MEMORY_MARGIN 1.2

typedef struct {
    extent stored, scratch, contributions;
} wave_memory;

typedef struct {
    factorization *work;
    gpu_link *link;
    const wave_plan *plan;
    front_entries entries; /* of the whole tree, on the device */
    const int32_t *parent_row;

    wave_memory *memory; /* by wave */
    int32_t idle_waves;  /* those before this have no work left in the queue */
    int32_t home_waves;  /* and those before this have given back their factors' memory too */
    bool host_is_full, device_is_full;

    /* The wave at hand. */
    int32_t index;
    const int32_t *front;
    gpu_wave wave;
    gpu_front *fronts;
    contribution *children;
    gpu_progress *progress;
} gpu_pass;

/* Each of these that can fail does so because a memory is full, and notes which. */

/* Reserves the device's memory, and uploads the values and, the first time, the assembly maps. */
bool upload_matrix(gpu_pass *pass);
/* Sizes and places the fronts of the wave at hand, and uploads what they need. Returns where their
 * factors will lie on the host, or NULL. */
char *set_up_wave(gpu_pass *pass);
/* Sizes and places their contributions, once their pivots are known. */
bool set_up_contributions(gpu_pass *pass);
/* Frees what earlier waves no longer need, once the GPU has finished all their work. */
void retire_earlier_waves(gpu_pass *pass);

#endif
