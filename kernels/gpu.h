/* The GPU's table of operations. kernels/cuda fills it, and so does the tests' simulated GPU.
 *
 * Pointers in the structures here are to device memory, and the structures themselves are read
 * during the call alone. Copies and computations only join the device's one queue. The first
 * failure is kept for `error`, and whatever is asked after it may do nothing. No operation gives
 * other bits from one run to the next. */
#ifndef KERNELS_GPU_H
#define KERNELS_GPU_H
#include "kernels/fused.h"
#include "kernels/repetition.h"
#include "kernels/summary.h"
#include "kernels/types.h"
#include "kernels/wave.h"

#include <stddef.h>

enum {
    GPU_INTERFACE = 13, /* changes with anything here or in the headers above */
    GPU_EVENTS = 4,

    GPU_MAX_COLUMNS = GPU_TILE, /* right-hand sides at a time */
    GPU_SUMMARY_PARTS = 256
};

/* Mapped memory is the host's, and serves in place of the device's for all but copies. */
typedef enum { DEVICE_MEMORY, PINNED_MEMORY, MAPPED_MEMORY } gpu_memory;
typedef enum { TO_DEVICE, FROM_DEVICE } gpu_direction;

/* The gpu_rates are what the card can do at best, a second. */
typedef struct {
    double double_flops, float_flops, bytes;
} gpu_rates;

/* The gpu_results are what the operations on the matrix and on vectors find. Each clears what it
 * then sets. */
typedef struct {
    row_findings rows;
    uint32_t arrivals;                 /* of a pass's blocks; zero between passes */
    int32_t exponent[GPU_MAX_COLUMNS]; /* of a narrowed_block */
    int64_t not_finite; /* rows × columns, less the place of the first such value; or 0 */
    vector_norms norms[GPU_MAX_COLUMNS];
    double error[GPU_MAX_COLUMNS];
} gpu_results;

typedef struct {
    double words[6];
} row_partial;

typedef struct {
    csr_matrix csr;
    other_sides other; /* if it may be unsymmetric */
    csr_sources sources;
    int64_t entries;
    double *work; /* a second array of units */
    /* The rows of more than `dense_length` entries are listed, and each gets `row_blocks` thread
     * blocks. Those leave their findings in `partials`, and the last to arrive merges them. */
    const int32_t *dense_row;
    int32_t dense_rows, dense_length, row_blocks;
    uint32_t *arrivals; /* for each dense row; zero between kernels */
    row_partial *partials;
    gpu_results *results;
} gpu_matrix;

/* Column j of the gathered_entries has from a matrix's row `row[j]` the entries at offset[k], for
 * start[j] ≤ k < start[j + 1]. */
typedef struct {
    const int32_t *row;
    const int64_t *start;
    const int32_t *offset;
    int64_t count;
} gathered_entries;

/* A gpu_report says how the factorization stands. The first two last, and the rest is of the last
 * `survey`. */
typedef struct {
    /* For the lowest front f that must eliminate a pivot and cannot: (fronts − f) << 32 | unknown
     */
    uint64_t stuck;
    int32_t off_plan;  /* a pivot was delayed, or a front took more steps than its size says */
    int32_t open;      /* fronts */
    int32_t searching; /* of those */
    int32_t steps;     /* that the others are likely to need */
    int64_t contribution_bytes;
    demand next;
} gpu_report;

typedef struct {
    gpu_tree tree;
    gpu_front *fronts;
    contribution *contributions; /* by slot */
    int32_t *received;           /* the pivots delayed to each front; zero at the start */
    void *values;                /* S A S, as the tree lists its entries */
    void *upper_values;          /* its transpose, for L D U */
    double *scale;      /* S, by the caller's numbering; for L D U, that of the columns follows */
    gpu_report *report; /* zero at the start */
    pivot_rule rule;
    /* These two are as the table is, whose kernels may serve other tables too. */
    int32_t halves;
    bool hermitian;
    /* The host does not look at the reports, and gives each wave what it took the last time. So
     * once the report is `off_plan`, no later wave may be touched. */
    bool asynchronous;
} gpu_factors;

/* A handed_contribution is that of a front which the host has factored. */
typedef struct {
    int32_t front;
    contribution there;
} handed_contribution;

/* A gpu_sweep holds right-hand sides on their way through the waves. A row's `columns` values lie
 * together. */
typedef struct {
    int32_t columns;
    void *x;              /* by unknown: b, and in the end the solution */
    void *y;              /* by slot: L⁻¹ b */
    void *posted;         /* for one column: two scalars a slot, all zero bits as a solve starts */
    const void *received; /* the updates of earlier waves */
    void *passed;         /* and of this one, which may lie elsewhere in the same array */
    span fronts;          /* the others of a wave are left out */
    bool skips_d;
    bool transposed; /* the halves of L D U change places */
} gpu_sweep;

/* A member_job asks for the backward error of each member of a batch, as a residual_job does. */
typedef struct {
    dense_block b, x;
    double floor;
    int32_t members;
    vector_norms *norms; /* by column and member; zero at the start */
    double *error;       /* by member; it is only raised */
} member_job;

typedef struct gpu gpu;
struct inversion;
struct step_batch;
struct vendor_operations;

/* The gpu_front_kernels are the operations on the fronts of a wave, for one structure and one
 * scalar type. */
typedef struct {
    /* Lays the wave out and assembles it. Its tiny and small fronts go all the way, and close. */
    void (*assemble)(gpu *g, const gpu_factors *factors, const gpu_wave *wave);
    /* Each step tries the next panels of every front that is TRYING_PANELS. */
    void (*eliminate)(gpu *g, const gpu_factors *factors, const gpu_wave *wave, int32_t steps);
    /* Of each front AWAITING_SEARCH: makes a panel of the failed candidates that pass the complete
     * test, whose first pivot is then certain; or, if none does, leaves them to be delayed. */
    void (*search)(gpu *g, const gpu_factors *factors, const gpu_wave *wave);
    /* Closes the fronts that are ELIMINATED, and reports. `next` means something once none is open.
     * Either wave may be NULL, and needs no more than its fronts if it is the second. */
    void (*survey)(gpu *g, const gpu_factors *factors, const gpu_wave *wave, const gpu_wave *next);
    /* Forms the contributions of the large fronts that are closed. */
    void (*contribute)(gpu *g, const gpu_factors *factors, const gpu_wave *wave);
    /* For a root that is_left_to_vendor: eliminates it, once its `assembled` holds a Cholesky
     * factor. Then `info` is 0, or the number from 1 of the pivot that was not positive. */
    void (*adopt_cholesky)(gpu *g, const gpu_factors *factors, int32_t f, int32_t order,
                           const int32_t *info);
    /* The facts of these fronts, in GPU_SUMMARY_PARTS. */
    void (*summarize)(gpu *g, const gpu_factors *factors, const gpu_wave *all,
                      factor_summary *parts);

    /* `forward` applies a wave's L⁻¹, and `backward` its U⁻¹ D⁻¹. They alternate, wave for wave. */
    void (*forward)(gpu *g, const gpu_factors *factors, const gpu_wave *wave, gpu_sweep sweep);
    void (*backward)(gpu *g, const gpu_factors *factors, const gpu_wave *wave, gpu_sweep sweep);

    /* In place of `forward`, copies the pivots' x to y; and not `inward`, in place of `backward`,
     * sets their x to D⁻¹ y. */
    void (*move_candidates)(gpu *g, const gpu_factors *factors, const gpu_wave *wave,
                            gpu_sweep sweep, bool inward);
} gpu_front_kernels;

/* The gpu_kernels are the operations on the sparse matrix and on vectors, for one scalar type. */
typedef struct {
    /* These five are the host's, with a->work for the first units. They leave what they find in
     * the results, where an asymmetry is ROW_UNLIKE_COLUMN. */
    void (*load_values)(gpu *g, const gpu_matrix *a, const void *values);
    void (*load_both)(gpu *g, const gpu_matrix *a, const void *values);
    void (*peel)(gpu *g, const gpu_matrix *a);
    void (*scale_rows)(gpu *g, const gpu_matrix *a, const scaling_step *step);
    void (*find_asymmetry)(gpu *g, const gpu_matrix *a, const void *values);
    /* `round_units` makes a scale of the rows' units, and `gather_scaled` is the host's. */
    void (*round_units)(gpu *g, const gpu_matrix *a, double *scale);
    void (*gather_scaled)(gpu *g, const gpu_matrix *a, gathered_entries list, scaled_copy copy);

    /* As on the host, for at most GPU_MAX_COLUMNS. */
    void (*to_tree_order)(gpu *g, dense_block b, row_transform transform, void *x);
    void (*from_tree_order)(gpu *g, const void *x, row_transform transform, const dense_block *base,
                            dense_block result);
    void (*residual)(gpu *g, const gpu_matrix *a, const residual_job *job);
    void (*member_errors)(gpu *g, const gpu_matrix *a, const member_job *job);
    void (*find_not_finite)(gpu *g, gpu_results *results, dense_block b);
    void (*copy_block)(gpu *g, dense_block from, dense_block to);
    void (*conjugate)(gpu *g, dense_block block);
    void (*lift)(gpu *g, const gpu_matrix *a, bool transposed, dense_block block);
    void (*subtract_couplings)(gpu *g, couplings list, span rows, int32_t columns, void *x);
    void (*run_fused)(gpu *g, const gpu_matrix *a, const fused_kernel *kernel);
    void (*narrow)(gpu *g, narrowed_block block);
    void (*widen)(gpu *g, narrowed_block block);
    /* The columns of the sums from number `first` on. */
    void (*write_root_sums)(gpu *g, root_sums root, int32_t first, dense_block result);
    /* `invert` takes steps of selected inversion (kernels/inverse_batch.h), for either structure.
     */
    void (*invert)(gpu *g, const struct inversion *z, const struct step_batch *batch);

    /* `load_code` brings all kernels of this scalar type to the card, so that the first need not
     * wait. */
    void (*load_code)(gpu *g);
} gpu_kernels;

typedef struct {
    int interface; /* GPU_INTERFACE */

    /* The calling thread's, or 0. */
    int (*current_device)(void);
    /* Returns NULL, and says why, if there is no such GPU or it cannot run our kernels. */
    gpu *(*open)(int device, char *why, size_t why_bytes);
    void (*close)(gpu *g);
    gpu_rates (*rates)(gpu *g);
    const char *(*error)(gpu *g); /* NULL while all is well */
    /* All the rest are called between these two, which keep the thread's own current device, and
     * show profilers a range of this name. */
    void (*enter)(gpu *g, const char *doing);
    void (*leave)(gpu *g);

    /* A full memory gives NULL, and is no error. Nothing queued may still use what is released. */
    void *(*allocate)(gpu *g, gpu_memory kind, int64_t bytes);
    void (*release)(gpu *g, gpu_memory kind, void *data);
    int64_t (*free_bytes)(gpu *g);
    /* Whether this is memory of the device of that number, which may be another. */
    bool (*is_on_device)(gpu *g, int device, const void *data);
    /* The queue waits for the caller's work on this stream, or for NULL on the legacy default one.
     */
    void (*follow_caller)(gpu *g, void *stream);
    /* Between device and pinned memory, inside one allocation of each. */
    void (*copy)(gpu *g, gpu_direction way, void *to, const void *from, int64_t bytes);
    /* From the device, beside the queue and with no wait for it; and then it records the event. */
    void (*copy_beside)(gpu *g, void *to, const void *from, int64_t bytes, int event);
    /* From pinned memory, on any thread, beside the queue. It returns once the bytes are there; or
     * false, which is no error. */
    bool (*send_at_once)(gpu *g, void *to, const void *from, int64_t bytes);
    void (*clear)(gpu *g, void *data, int64_t bytes);
    /* Writes the numbers after the first period. */
    void (*repeat)(gpu *g, repetition r);
    /* Writes the tree's `source_start` and `source`, where front f's sources begin at first[f]. */
    void (*list_sources)(gpu *g, const gpu_tree *tree, const int64_t *first);
    /* Records each as a front on the GPU would have, for a parent that is not yet measured. */
    void (*take_contributions)(gpu *g, const gpu_factors *factors, const handed_contribution *list,
                               int32_t count);
    void (*record)(gpu *g, int event);
    void (*wait)(gpu *g, int event);
    /* Notes the time at this place in the queue. Stamps are numbered from 0 without gaps. */
    void (*stamp)(gpu *g, int64_t number);
    double (*seconds_between)(gpu *g, int64_t earlier, int64_t later); /* once both have passed */

    const gpu_kernels *kernels[SCALAR_TYPES];
    const gpu_front_kernels *front_kernels[STRUCTURES][SCALAR_TYPES];
    const struct vendor_operations *vendor; /* kernels/vendor.h */
} gpu_operations;

#endif
