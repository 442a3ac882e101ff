/* The triangular solves with the stored factors, and the vectors that they work on. */
#ifndef LIB_SOLVE_SOLVE_H
#define LIB_SOLVE_SOLVE_H
#include "lib/matrix/values.h"
#include "lib/schedule/walk.h"
#include "lib/storage/factors.h"

/* A solve_context is all that solving reads, and keeps for the next time. */
typedef struct {
    runtime *run;
    sparse_matrix *matrix;
    const assembly_tree *tree;
    workspace *space;
    factors *factors;
    bool transposed, conjugated; /* the matrix of the system at hand */

    pool vectors;
    arena memory;
    contribution *updates; /* by slot: what the forward sweep hands to each parent */
    schedule walk;
    schedule **level_walks; /* of the levels that are worth a team; else NULL */
    int planned_threads;    /* 0 before the first time */
    int32_t planned_levels;
    int32_t *twig_end; /* by front: the front after its twig, or 0 if it is in none */
    int32_t *targets;  /* in the place of the tree's `border`, as a front_run takes it for a twig */
    int64_t planned_division;
} solve_context;

void solve_context_init(solve_context *work, runtime *run, sparse_matrix *matrix,
                        const assembly_tree *tree, workspace *space, factors *stored);
void solve_context_clear(solve_context *work);
void forget_plans(solve_context *work);

/* plan_sweeps makes the host's plans, unless they still hold. It returns false without memory. */
bool plan_sweeps(solve_context *work);

static inline span fronts_of_level(const assembly_tree *tree, int32_t level) {
    return (span){tree->level_start[level], tree->level_start[level + 1]};
}

static inline gpu_link *link_of(const solve_context *work) { return work->factors->gpu.link; }

/* axis_of_b returns the axis of A by which b is numbered and scaled, and axis_of_x the other. */
static inline axis axis_of_b(const solve_context *work) {
    return work->transposed ? COLUMNS : ROWS;
}
static inline axis axis_of_x(const solve_context *work) {
    return work->transposed ? ROWS : COLUMNS;
}

/* is_outdated says whether the matrix has had new values since it was factored. */
static inline bool is_outdated(const solve_context *work) {
    return work->factors->version != work->matrix->version;
}

/* solves_on_gpu says whether a solve's vectors can stay there. */
static inline bool solves_on_gpu(const solve_context *work) {
    return !has_host_fronts(work->factors, work->tree) && work->factors->null.part_count == 0;
}

/* Where an mf_part is asked for, WHOLE_SOLVE stands for all three, and UPWARD_HALF for the first
 * two. Like MF_FORWARD, that adds to x what it has for the fronts elsewhere. */
#define WHOLE_SOLVE ((mf_part)0)
#define UPWARD_HALF ((mf_part)4)

static inline bool includes(mf_part asked, mf_part part) {
    return asked == WHOLE_SOLVE || asked == part || (asked == UPWARD_HALF && part != MF_BACKWARD);
}

/* A sweep works on x in the order of elimination, and each row's `columns` values lie together. */

/* sweep_part applies a part of (S A S)⁻¹ to x, which is on the host and in the factors' own type.
 */
mf_status sweep_part(solve_context *work, void *x, int32_t columns, mf_part part);
/* sweep_on_gpu does so with the GPU's fronts alone, and sweep_waves for an x in device memory. */
mf_status sweep_on_gpu(const solve_context *work, void *x, int32_t columns, mf_part part);
mf_status sweep_waves(const solve_context *work, void *x, int32_t columns, mf_part part);
/* sweep_in_units applies (U A U)⁻¹, with the null space's basis taken out before and after. */
mf_status sweep_in_units(solve_context *work, void *x, int32_t columns);

/* columns_that_fit returns as many of these as there is room to sweep at a time, and at least 1. */
int32_t columns_that_fit(const solve_context *work, int32_t wanted);

/* A vector_side is what refinement and the iterations do with vectors, on one side. */
typedef struct {
    bool on_gpu;
    /* `allocate` reports it, and returns NULL, when memory runs out. The last piece is released
     * first. */
    void *(*allocate)(solve_context *work, int64_t bytes);
    void (*release)(solve_context *work, void *data, int64_t bytes);
    void (*read)(const solve_context *work, void *to_host, const void *from, int64_t bytes);
    void (*copy)(const solve_context *work, dense_block from, dense_block to);
    /* `substitute` sets result = base + A⁻¹ b by the factors, where `base` may be NULL and the
     * blocks the same. If it fails, `result` is untouched. */
    mf_status (*substitute)(solve_context *work, dense_block b, const dense_block *base,
                            dense_block result);
    /* `residual` does the job, and finds each column's backward error. */
    void (*residual)(const solve_context *work, const residual_job *job, double *error);
    /* `run_fused` fills in the kernel's matrix, and runs it. */
    void (*run_fused)(const solve_context *work, fused_kernel *kernel);
    /* These two work in place. kernels/sides.h explains the second. */
    void (*conjugate)(const solve_context *work, dense_block block);
    void (*lift)(const solve_context *work, dense_block block);
} vector_side;

/* These take HOST_MAX_COLUMNS and GPU_MAX_COLUMNS. The second serves while the link is entered. */
extern const vector_side host_vectors, gpu_vectors;

/* orientation.c turns the caller's system into the one that the matrix and the factors are of. */

/* orient takes MF_TRANSPOSE and MF_CONJUGATE from the flags, for the rest of the call. */
void orient(solve_context *work, unsigned flags);
/* reduces says whether b and x are not that system's own. reduce_b and recover_x convert them in
 * place. */
bool reduces(const solve_context *work);
void reduce_b(const solve_context *work, const vector_side *side, dense_block b);
void recover_x(const solve_context *work, const vector_side *side, dense_block x);

/* substitute_plainly is the host's `substitute`, but leaves the null space in b and in the result.
 */
mf_status substitute_plainly(solve_context *work, dense_block b, const dense_block *base,
                             dense_block result);

/* allocate_like returns a block of b's shape, whose values are NULL if memory runs out. */
static inline dense_block allocate_like(const vector_side *side, solve_context *work,
                                        dense_block b) {
    const int64_t bytes = work->run->kernels->scalar_bytes * b.rows * b.columns;
    return (dense_block){side->allocate(work, bytes), b.rows, b.rows, b.columns};
}

/* The right_hand_sides are the caller's vectors, of any number of columns. b and x say where the
 * first lies, and may be the same. */
typedef struct {
    int64_t columns;
    dense_block b, x;
    bool on_device;       /* of the factors' link, which is then open */
    int64_t first_column; /* of the caller's, by which messages count */
} right_hand_sides;

/* solve_part is mf_solve_part, for a regular matrix and arrays on the host. */
mf_status solve_part(solve_context *work, mf_part part, right_hand_sides given);

#endif
