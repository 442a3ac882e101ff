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
    const int32_t *front; /* the first of the present wave, in the plan */

    /* The rest serves while the factors stream. */
    struct fetched_wave *fetched; /* by wave */
    int32_t unfetched;            /* the first wave whose factors are still on the GPU */
    int64_t room;                 /* in memory, while there is a disk */
} gpu_factoring;

static inline wave_pools pools_of(const gpu_factoring *state) {
    gpu_link *link = state->link;
    return (wave_pools){&link->space, streams(&state->work->result->gpu) ? &link->mapped : NULL};
}

/* gpu_vendor.c. choose_vendor says in each wave which fronts are left to the vendor's library, and
 * returns whether any may be. contribute forms the contributions of the present wave's large
 * fronts.
 */
bool choose_vendor(const factorization *work);
mf_status contribute(gpu_factoring *state, const planned_wave *wave);

/* gpu_streamed.c. fetch_before takes the wave before this one to the host, if it is to go and has
 * not gone. adopt_factors ends a run that streams, and sums up the factors that have stayed. */
mf_status fetch_before(gpu_factoring *state, const planned_wave *later);
mf_status adopt_factors(gpu_factoring *state, factor_summary *summary);

#endif
