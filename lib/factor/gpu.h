/* One run of the factorization through the GPU's waves. */
#ifndef LIB_FACTOR_GPU_H
#define LIB_FACTOR_GPU_H
#include "lib/factor/factor.h"

typedef struct {
    gpu_link *link;
    const wave_plan *plan;
    gpu_factors *device;
    factorization *work;
    gpu_report report;
    arena scratch;
    const tree_walk *beside; /* the host's, while that is under way */
    extent late_parcel;      /* the present wave's, if the handover's block had no room */

    /* The rest serves while the factors stream. */
    struct fetched_wave *fetched; /* by wave */
    int32_t unfetched;            /* the first wave whose factors are still on the GPU */
    int64_t room;                 /* in memory, while there is a disk */
} gpu_factoring;

static inline wave_pools pools_of(const gpu_factoring *state) {
    gpu_link *link = state->link;
    return (wave_pools){&link->space, streams(&state->work->result->gpu) ? &link->mapped : NULL};
}

/* handover.c. begin_handover comes before the host's walk, and hand_over before a wave is measured.
 * That waits for the wave's children, unless the host has stopped. */
mf_status begin_handover(gpu_factoring *state);
mf_status hand_over(gpu_factoring *state, const planned_wave *wave);
bool host_has_stopped(const factorization *work);

/* gpu_vendor.c. choose_vendor says in each wave which fronts are left to the vendor's libraries,
 * and returns whether any may be. factor_roots eliminates such roots of a wave, and contribute
 * forms the contributions of all its large fronts.
 */
bool choose_vendor(const factorization *work);
mf_status factor_roots(gpu_factoring *state, const planned_wave *wave);
mf_status contribute(gpu_factoring *state, const planned_wave *wave);

/* gpu_streamed.c. fetch_before takes the wave before this one to the host, if it is to go and has
 * not gone. adopt_factors ends a run that streams, and sums up the factors that have stayed. */
mf_status fetch_before(gpu_factoring *state, const planned_wave *later);
mf_status adopt_factors(gpu_factoring *state, factor_summary *summary);

#endif
