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

    /* While the factors stream. Its contributions serve until that wave, and then it is on that
     * one's list of the ended, whose end is -1. */
    int32_t last_reader, first_ended, next_ended;
    bool spills; /* they wait in the host's memory */
} planned_wave;

/* In a wave_plan, a wave is the fronts at one depth, and the deepest goes first. So a contribution
 * is used by the very next wave, and the fronts of a dissection meet others of their own size. */
typedef struct {
    arena memory;
    int32_t count, fronts;
    planned_wave *waves;
    int32_t *front;       /* wave by wave, and most pivots first */
    int32_t *update_at;   /* by front, as in gpu_tree */
    int32_t *first_wave;  /* that has a front of each of the tree's levels */
    int64_t max_updates;  /* of a wave */
    int64_t peak_bytes;   /* of the pool, if no pivot is delayed and the factors stay there */
    int64_t stored_bytes; /* of those factors */
    int64_t fetched_bytes, mapped_bytes; /* if they stream: all of them, and that pool's peak */
} wave_plan;

/* plan_waves sorts the fronts into waves. `on_gpu` holds the ancestors of every front in it, unless
 * the factors are to stream through a pool of this `capacity`; which is 0 otherwise. */
bool plan_waves(const runtime *run, const assembly_tree *tree, const bool *on_gpu, int64_t capacity,
                wave_plan *plan);

/* allocate_for_fronts takes a wave's first memory; allocate_for_contributions that of the large
 * fronts' contributions, once they are eliminated; and free_wave returns what is dead once those
 * are queued. `before` is NULL for the first wave. */
bool allocate_for_fronts(pool *space, planned_wave *wave);
bool allocate_for_contributions(pool *space, planned_wave *wave);
void free_wave(pool *space, const planned_wave *wave, const planned_wave *before);

/* The wave_pools serve a wave while the factors stream. Its L is returned once it has been
 * fetched. */
typedef struct {
    pool *device, *mapped;
} wave_pools;

int64_t bytes_at_work(const planned_wave *wave);
bool allocate_for_streamed_fronts(wave_pools pools, planned_wave *wave);
bool allocate_for_streamed_contributions(wave_pools pools, planned_wave *wave);
void free_streamed_wave(wave_pools pools, const wave_plan *plan, const planned_wave *wave);
void free_wave_factors(wave_pools pools, const planned_wave *wave);

/* planned_demand and planned_contribution_bytes are of front f, if no pivot is delayed. */
demand planned_demand(const runtime *run, const assembly_tree *tree, int32_t f);
int64_t planned_contribution_bytes(const runtime *run, const assembly_tree *tree, int32_t f);

/* cut_into_pieces and plan_streaming are steps of plan_waves. Pieces are numbered downwards from
 * the number of fronts. `wave_of` is the plan's count for a front that it does not have. */
bool cut_into_pieces(const runtime *run, const assembly_tree *tree, const bool *on_gpu,
                     const int32_t *depth, int64_t capacity, arena *scratch, int32_t *piece);
void plan_streaming(const assembly_tree *tree, const int32_t *wave_of, int64_t capacity,
                    wave_plan *plan);

#endif
