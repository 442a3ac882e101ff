/* A batch: many systems of one pattern, on the solver's one analysis.
 *
 * On the GPU they are one forest (lib/driver/forest.h). On the host each member has a solver of its
 * own, and the threads share the members out. A member that the forest cannot vouch for is set
 * apart in such a solver too, so that every verdict on a member is made as it would be alone. */
#ifndef LIB_API_BATCH_H
#define LIB_API_BATCH_H
#include "lib/api/solver.h"
#include "lib/driver/forest.h"

typedef struct {
    mf_solver *solver;          /* or NULL, until it is needed */
    bool is_apart;              /* that solver has been given the present values */
    bool is_due;                /* for the work at hand */
    mf_status factored, status; /* of its factorization, and of the last call */
    double error, steps;        /* of the last solve in the forest */
} member;

typedef struct batch {
    arena memory;
    int32_t count;
    member *members;
    mf_solver *forest; /* or NULL */
    bool is_factored, is_in_forest;
    factor_summary *summaries; /* of the members in the forest */
    bool has_summaries;
} batch;

static inline bool has_batch_factors(const mf_solver *s) {
    return s->batch && s->batch->is_factored;
}

/* begin_batch ends an analysis under the option "batch". clear_batch accepts a solver without one.
 */
mf_status begin_batch(mf_solver *s);
void clear_batch(mf_solver *s);
void free_batch_factors(mf_solver *s);

/* These two take arguments that have been checked. */
mf_status factor_batch(mf_solver *s, given_values values);
mf_status solve_batch(mf_solver *s, right_hand_sides given, unsigned flags);

/* end_batch_phase ends either, and records its seconds. */
mf_status end_batch_phase(mf_solver *s, mf_status status, statistic seconds, double start);

/* The rest is shared by the files of the batch. */

/* A member_work is one public call on member m's own solver. */
typedef mf_status member_work(mf_solver *own, int32_t m, const void *context);

/* work_on_members does that for each that is due, and keeps its status. */
void work_on_members(mf_solver *s, const char *phase, member_work *work, const void *context);
/* set_apart gives the members that are due their values, if they do not have them yet. Those are on
 * the host, or for NULL in the forest. */
mf_status set_apart(mf_solver *s, const void *values);
/* hand_down_progress gives the forest the solver's present callback, before each call on it. */
void hand_down_progress(mf_solver *s);
/* adopt_failure makes the failure of an inner solver the call's. */
mf_status adopt_failure(mf_solver *s, mf_solver *inner);
/* conclude_batch publishes the members' statistics from `first` on, and returns the worst status.
 */
mf_status conclude_batch(mf_solver *s, statistic first);

#endif
