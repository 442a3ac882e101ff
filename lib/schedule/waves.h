/* The GPU's fronts, in waves, and the order in which the waves take and return device memory. */
#ifndef LIB_SCHEDULE_WAVES_H
#define LIB_SCHEDULE_WAVES_H
#include "kernels/gpu.h"
#include "lib/analysis/tree.h"
#include "lib/base/pool.h"

typedef struct {
    gpu_wave device;            /* its `total` is as last factored, or as planned before that */
    int64_t contribution_bytes; /* of its large fronts, likewise */
    double flops;               /* of one half, if no pivot is delayed */
    int64_t own_pivots;
    int32_t first_front;               /* in the plan's list */
    int64_t update_rows, first_update; /* of a solve */

    /* Its contributions serve until that wave, and then it is on that one's list of the ended,
     * whose end is -1. */
    int32_t last_reader, first_ended, next_ended;
    bool spills;      /* they wait in the host's memory */
    bool is_streamed; /* its factors go to the host */
} planned_wave;

/* In a wave_plan, a wave is the fronts at one depth, and the deepest goes first. So a contribution
 * is used by the very next wave, and the fronts of a dissection meet others of their own size.
 *
 * Where that takes too much memory, or would wait for all of the host's fronts, the fronts are
 * first cut, in their postorder, into pieces. A wave is then one depth of one piece, and
 * contributions wait for later pieces as on a stack. */
typedef struct {
    arena memory;
    int32_t count, fronts;
    planned_wave *waves;
    int32_t *front;      /* wave by wave, and most pivots first */
    int32_t *update_at;  /* by front, as in gpu_tree */
    int32_t *first_wave; /* that has a front of each of the tree's levels */
    bool is_cut;
    int32_t first_kept;  /* the factors of the waves before it stream to the host */
    bool *is_kept;       /* by front */
    int64_t update_rows; /* that a solve needs at a time */
    /* These are if no pivot is delayed: the factors that stay and those that stream; the pool's
     * peak, if all stay; and if not, the mapped memory's. */
    int64_t kept_bytes, fetched_bytes, peak_bytes, mapped_bytes;
} wave_plan;

/* Fewer of the factors are not worth splitting a solve for. */
#define LEAST_KEPT_SHARE 0.1

typedef struct {
    int64_t wave_bytes; /* at which a piece ends; 0 for no limit */
    int64_t capacity;   /* of a pool that not all factors are to stay in; else 0 */
    int64_t for_kept;   /* of that, for the last waves' factors together with their work */
    int64_t to_solve;   /* of that again, what they must leave in the end */
    int32_t parts;      /* 0, or of the unknowns: a piece also ends with each */
} wave_limits;

/* plan_waves sorts the fronts into waves. `on_gpu` holds the ancestors of every front in it, unless
 * all factors are to stream. */
bool plan_waves(const runtime *run, const assembly_tree *tree, const bool *on_gpu,
                wave_limits limits, wave_plan *plan);

/* kept_fronts returns the fronts of the waves that are kept, which end the plan's list. */
const int32_t *kept_fronts(const wave_plan *plan);

/* wave_memory.c. What the device has no room for comes from the mapped pool, unless that is NULL.
 */
typedef struct {
    pool *device, *mapped;
} wave_pools;

/* may_overlap_fetching says whether the wave may start before the last one's L has left. */
bool may_overlap_fetching(const pool *device, const planned_wave *wave);
/* allocate_for_fronts takes a wave's first memory; allocate_for_contributions that of the large
 * fronts' contributions, once they are eliminated; and free_wave returns what is dead once those
 * are queued. A streamed wave's L is returned once it has been fetched. */
bool allocate_for_fronts(wave_pools pools, planned_wave *wave);
bool allocate_for_contributions(wave_pools pools, planned_wave *wave);
void free_wave(wave_pools pools, const wave_plan *plan, const planned_wave *wave);
void free_wave_factors(wave_pools pools, const planned_wave *wave);
/* allocate_passing takes memory that no plan has foreseen, and give_to returns it. */
void *allocate_passing(wave_pools pools, int64_t bytes);
void give_to(wave_pools pools, void *data, int64_t bytes);

/* plan_wave_memory is the last step of plan_waves. */
void plan_wave_memory(wave_limits limits, wave_plan *plan);

#endif
