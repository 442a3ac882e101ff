/* The numerical factorization. */
#ifndef LIB_FACTOR_FACTOR_H
#define LIB_FACTOR_FACTOR_H
#include "lib/matrix/values.h"
#include "lib/schedule/walk.h"
#include "lib/storage/factors.h"
#include "lib/storage/front_memory.h"

/* A handover is the host's contributions on their way to the GPU. */
typedef struct {
    extent block; /* on the GPU */
    _Atomic int64_t claimed;
    bool has_couriers;
    char *_Atomic *place; /* by front: NULL until its contribution is complete */
} handover;

typedef struct factorization factorization;

/* A contribution_source waits for the contributions that fronts elsewhere have for those here, and
 * gives each to adopt_contribution. The values stay its own. */
typedef struct {
    mf_status (*receive)(void *context, factorization *work); /* NULL if there are none */
    void *context;
} contribution_source;

/* A factorization is all that factoring reads, writes and keeps for the next time. */
struct factorization {
    runtime *run;
    sparse_matrix *matrix;
    const assembly_tree *tree;
    workspace *space;
    factors *result;

    arena memory;
    void *values;                /* S A S, as the tree lists its entries, for the host's fronts */
    void *upper_values;          /* its transpose, for L D U */
    bool are_given;              /* those two are lib/mpi's, which fills them */
    contribution_source inflow;  /* likewise */
    bool *off_walk;              /* by front: not factored by this host */
    int64_t room_for_waves;      /* in memory, for factors that stream from the GPU */
    memory_limits placed_limits; /* that the plans are for */
    contribution *contributions; /* by slot; those for parents elsewhere outlast `factorize` */
    double placed_at;            /* the threshold that the plans are for */
    int placed_threads;          /* and the threads; 0 before the first time */
    schedule host_walk;
    int64_t handed_bytes; /* of contributions from the host to the GPU, if no pivot is delayed */
    enum { NEVER_FACTORED, ALWAYS_ON_PLAN, ONCE_OFF_PLAN } gpu_history;

    factor_request request;
    handover handed;
    bool awaits_inflow;
    _Atomic int64_t delay_flops; /* that delayed pivots have added so far */
    /* stuck_front is the lowest front that must eliminate a pivot and cannot, or `fronts`. */
    _Atomic int32_t stuck_front;
    int32_t stuck_unknown;
};

typedef struct {
    double entries, flops, bytes, largest_front_flops;
    double contribution_entries;
    double depth, chained_pivots; /* the most fronts, and pivots, between a leaf and a root */
} factor_forecast;

/* forecast_factors finds what a factorization on the host will take if it delays no pivot. */
factor_forecast forecast_factors(const runtime *run, const assembly_tree *tree);

void factorization_init(factorization *work, runtime *run, sparse_matrix *matrix,
                        const assembly_tree *tree, workspace *space, factors *result);
/* factorization_clear frees the plans, and with them the factors. */
void factorization_clear(factorization *work);

/* Each level of a block triangular form takes a GPU a few launches in every solve. With more than
 * these, the host solves sooner. */
enum { MAX_GPU_LEVELS = 256 };

/* A placement says which side factors which fronts. */
typedef struct {
    double gpu_threshold; /* fronts of so many flops go to the GPU, and their ancestors with them */
    gpu_way way;
} placement;

/* place_fronts plans for a placement, whose GPU must be open. Factors that have had to take a
 * later way keep to it. With `for_factors` it also reserves their memory, which ends the life of
 * earlier ones.
 */
mf_status place_fronts(factorization *work, placement where, bool for_factors);

/* limit_fronts says how large a front the GPU has room to work on. */
front_limit limit_fronts(const factorization *work);

/* factorize factors the matrix's present values once, as they are placed. After MF_NOT_DEFINITE the
 * summary's weakest unknown is the pivot at fault. */
mf_status factorize(factorization *work, factor_request request, double predicted_flops);

/* place_loaded_fronts makes room for the records of saved factors, which are to end up on this
 * side. Once they are read, adopt_loaded_fronts makes them those of the matrix's present values. */
mf_status place_loaded_fronts(factorization *work, bool on_gpu);
mf_status adopt_loaded_fronts(factorization *work);

/* adopt_contribution records that of front f, which is elsewhere, as if it had been made here. */
void adopt_contribution(factorization *work, int32_t f, contribution c);

/* report_stuck_pivot reports that this unknown of the tree could be neither eliminated nor delayed.
 */
mf_status report_stuck_pivot(const factorization *work, pivot_rule rule, int32_t unknown);

/* explain_memory adds notes on factors that lie elsewhere than the caller would expect. */
void explain_memory(const factorization *work);

/* The rest is shared by the factorization's own files. */

/* Memory is planned with this margin, for a few delayed pivots. */
#define DELAY_MARGIN 1.01

/* A footprint is the bytes of one front: what it keeps, what it passes on, and what its children
 * passed to it. */
typedef struct {
    double stored, passed, received;
    double at_work; /* the most that it needs beside `stored` */
} footprint;

footprint footprint_of(const runtime *run, const assembly_tree *tree, const bool *on_gpu,
                       int32_t f);
/* predict_memory returns the bytes to reserve for the host's factors, contributions and scratch. */
double predict_memory(const runtime *run, const assembly_tree *tree, const bool *on_gpu);

/* count_delays adds to the flops of delayed pivots those of one half, and fails once those exceed
 * the spare ones. */
mf_status count_delays(factorization *work, double flops);

/* await_inflow returns once the contributions from elsewhere are here. It is for the calling
 * thread. */
mf_status await_inflow(factorization *work);

/* leaves_the_factorization says whether front f's contribution is a result. */
static inline bool leaves_the_factorization(const factorization *work, int32_t f) {
    return is_schur_root(work->tree, f) ||
           is_elsewhere(work->result, work->tree, work->tree->parent[f]);
}

/* gather_for_host fills the scaled values for the host's fronts. */
void gather_for_host(const factorization *work);
/* gather_on_gpu does so there, and sets the scale. */
void gather_on_gpu(const factorization *work);
/* send_fronts moves loaded fronts from the host to the GPU. */
mf_status send_fronts(const factorization *work);
/* Both of these succeed if a front is stuck. factor_on_gpu has the host factor its share too, and
 * sums up the factors that stay on the GPU. */
mf_status factor_on_host(factorization *work, walk_companion companion);
mf_status factor_on_gpu(factorization *work, factor_summary *summary);
factor_summary sum_up_on_host(const factorization *work);
mf_status make_room_on_host(factorization *work);
mf_status make_room_to_solve(const factorization *work);
mf_status make_room_on_gpu(factorization *work, bool for_factors);

int64_t predict_handed_bytes(const factorization *work);
/* send_contributions ends a job on the host. */
void send_contributions(factorization *work, const worker *w);

#endif
