/* The numerical factorization. */
#ifndef LIB_FACTOR_H
#define LIB_FACTOR_H
#include "lib/factors.h"
#include "lib/gpu_link.h"
#include "lib/sparse.h"
#include "lib/walk.h"
#include "lib/waves.h"

/* All that factoring reads, writes and keeps for the next time. */
typedef struct {
    runtime *run;
    const sparse_matrix *matrix;
    const front_tree *tree;
    workspace *space;
    factors *result;

    region memory;
    void *values;                /* S A S, as the tree lists its entries */
    contribution *contributions; /* by slot */
    bool *on_gpu;                /* by front; holds the ancestors of every front in it */
    int32_t gpu_fronts;
    double placed_at;   /* the threshold that `on_gpu` and the two plans are for */
    int placed_threads; /* and the threads; 0 before the first time */
    schedule host_walk;
    wave_plan waves;

    pivot_rule rule;
    /* The lowest front that must eliminate a pivot and cannot, or `fronts`. */
    _Atomic int32_t stuck_front;
} factorization;

typedef struct {
    double entries, flops, bytes, largest_front_flops;
} factor_forecast;

/* What a factorization on the host will take if it delays no pivot. */
factor_forecast forecast_factors(const runtime *run, const front_tree *tree);

typedef struct {
    double entries, flops, gpu_flops, log_abs_determinant;
    int64_t negative, zero, delayed, gpu_fronts;
    double smallest_pivot;   /* that is not null */
    int32_t weakest_unknown; /* of that pivot, or of the one that was not definite, as the caller
                                counts */
} factor_facts;

void factorization_init(factorization *work, runtime *run, const sparse_matrix *matrix,
                        const front_tree *tree, workspace *space, factors *result);
void factorization_clear(factorization *work);

/* Factors the matrix's current values. Fronts of at least `gpu_threshold` flops, and their
 * ancestors, go over `link`, which may be NULL if that threshold is infinite. */
mf_status factorize(factorization *work, pivot_rule rule, gpu_link *link, double gpu_threshold,
                    factor_facts *facts);

/* The rest is shared by the factorization's own files. */

mf_status factor_on_host(factorization *work);
mf_status factor_on_gpu(factorization *work, gpu_link *link);

/* Gives each delayed pivot of f's children its row in f, and returns how many there are. */
int32_t receive_delayed(const factorization *work, int32_t f);

/* True if front f has candidates left that it may not delay, which it then records. */
bool note_if_stuck(factorization *work, int32_t f, const dense_front *front);

#endif
