/* The solve: substitution through the stored factors, and refinement on the caller's matrix. */
#ifndef LIB_SOLVE_H
#define LIB_SOLVE_H
#include "lib/factors.h"
#include "lib/sparse.h"
#include "lib/walk.h"

/* All that solving reads, and keeps for the next time. */
typedef struct {
    runtime *run;
    const sparse_matrix *matrix;
    const front_tree *tree;
    workspace *space;
    const factors *factors;

    pool vectors;
    region memory;
    contribution *updates; /* by slot: what the forward pass hands to each parent */
    schedule walk;
    int planned_threads; /* 0 before the first time */
    int64_t planned_division;
} substitution;

void substitution_init(substitution *work, runtime *run, const sparse_matrix *matrix,
                       const front_tree *tree, workspace *space, const factors *stored);
void substitution_clear(substitution *work);

/* Whatever reads the matrix's values or its scale on the host calls this first. */
void need_matrix(const substitution *work);

/* Where an mf_part is asked for, this stands for all three. */
#define WHOLE_SOLVE ((mf_part)0)

static inline bool includes(mf_part asked, mf_part part) {
    return asked == WHOLE_SOLVE || asked == part;
}

/* A part of the solve through the GPU's fronts, for x on the host. */
bool sweep_on_gpu(const substitution *work, void *x, int32_t columns, mf_part part);

/* As many of these columns as the GPU has room to sweep at a time, and at least one. */
int32_t columns_that_fit(const substitution *work, int32_t wanted);

/* What refinement does with blocks of vectors. */
typedef struct {
    /* A block of this shape, which lasts until the solve of the block ends; or one without values.
     */
    dense_block (*take_like)(substitution *work, dense_block shape);
    void (*copy)(const substitution *work, dense_block from, dense_block to);
    /* result = base + A⁻¹ b by the factors; and r = b − A x, with each column's backward error. */
    bool (*substitute)(substitution *work, dense_block b, const dense_block *base,
                       dense_block result);
    void (*residual)(const substitution *work, dense_block b, dense_block x, dense_block r,
                     double *error);
} vector_side;

/* It serves while all the fronts are on the GPU, and the link is entered. */
extern const vector_side gpu_vectors;

typedef struct {
    double tolerance;
    int most_steps; /* 0 for a bare solve, without a residual */
    /* Replaces the factors by more stable ones, if there can be any. If it is NULL, a solve goes no
     * further than refinement. */
    mf_status (*factor_strictly)(void *context, bool *changed);
    void *context;
} refinement;

typedef struct {
    double backward_error; /* the largest over the columns */
    int steps;             /* likewise */
    int64_t inconsistent;  /* the first column that has no solution, or -1 */
} solve_facts;

/* Any number of columns. b and x say where the first lies, and may be the same. */
typedef struct {
    int64_t columns;
    dense_block b, x;
    bool on_device; /* of the factors' link, which is then open */
} right_hand_sides;

#endif
