/* The stored factors, P S A S Pᵀ = L D Lᵀ, or L D U with two scales: the one place where factoring
 * and solving meet. */
#ifndef LIB_STORAGE_FACTORS_H
#define LIB_STORAGE_FACTORS_H
#include "lib/storage/gpu_factors.h"
#include "lib/storage/out_of_core.h"

/* A singular_part is one connected part of the matrix that has zero eigenvalues. */
typedef struct {
    span unknowns;
    dense_block basis; /* of null vectors of U A U, orthonormal; no columns if they are hidden */
    dense_block left;  /* the same of the transpose */
    bool may_be_sound; /* an eigenvalue is under the cutoff, but above the rounding of one entry */
} singular_part;

/* A zero eigenvalue is a vector of a part's basis, or a pivot that is zero in D, or hidden: it has
 * been counted, and only mf_null_space looks for its vector. */
typedef struct {
    arena memory;
    int32_t part_count, dropped_count, hidden_count, involved_count;
    singular_part *parts;
    int32_t *dropped[2]; /* by axis: the unknowns of the zero pivots */
    bool *involved;      /* in any null vector, by the caller's numbering */
    double *unit[2];     /* by axis: U when the factors were made, by the caller's numbering */
    double *rounding[2]; /* S / U, in the order of elimination */
} null_space;

static inline const singular_part *end_of_parts(const null_space *null) {
    return null->parts ? null->parts + null->part_count : NULL;
}

typedef struct {
    int64_t version;        /* of the values that were factored; 0 if there are no factors */
    factor_summary summary; /* its inertia is the matrix's, once the rank has been judged */
    bool has_inertia;       /* the values were symmetric */
    double gpu_fronts, gpu_flops;
    double condition; /* 0 until it is estimated */
    null_space null;

    arena memory;
    pool storage;        /* what the host's fronts point into, and their contributions */
    dense_front *fronts; /* of the host; `order` holds the unknown of each candidate */
    double *scale[2];    /* by axis: S, by the caller's numbering; read it through scale_on_host */
    void *couplings[2];  /* by axis: the scaled values of the tree's, if the host has the fronts */
    bool lacks_scale;    /* the GPU alone has it so far */
    disk_store disk;
    gpu_storage gpu;
    /* `elsewhere` is NULL, or marks the fronts that are left to other processes, and with each its
     * ancestors, or else its descendants. Its owner sets it while the factors have no memory. */
    const bool *elsewhere;
    bool *off_host;        /* by front: stored on the GPU or elsewhere */
    int64_t division;      /* changes whenever the fronts are divided anew between the two */
    contribution root_sum; /* −A_SI A_II⁻¹ A_IS for the Schur unknowns, on the root's own side */
} factors;

void init_factors(factors *stored, gpu_link *link);
/* drop_factors ends the life of the factors, and keeps their memory for the next. */
void drop_factors(factors *stored);
/* free_factors gives that memory back too, on the host, on the GPU and on the disk. */
void free_factors(factors *stored);

/* scale_on_host returns S, which it fetches from the GPU the first time. */
const double *scale_on_host(factors *stored, axis along);

static inline bool is_elsewhere(const factors *stored, const assembly_tree *tree, int32_t f) {
    return stored->elsewhere && f < tree->fronts && stored->elsewhere[f];
}

/* has_gpu_fronts and has_host_fronts say where the factors lie, not who made them. */
static inline bool has_gpu_fronts(const factors *stored) {
    return stored->gpu.plan.fronts > 0 && stored->gpu.plan.first_kept < stored->gpu.plan.count;
}

/* has_host_fronts counts an empty tree as the host's, and any whose factors may stream. */
static inline bool has_host_fronts(const factors *stored, const assembly_tree *tree) {
    return streams(&stored->gpu) || stored->gpu.plan.fronts < max32(tree->fronts, 1);
}

static inline bool is_singular(const factors *stored) {
    return stored->null.part_count + stored->null.dropped_count > 0;
}

/* describe_involved lists the first few unknowns that the null space involves, as in "3, 7-12,
 * ...". */
void describe_involved(const factors *stored, int32_t n, int base, char *text, size_t bytes);

/* A delayed row takes the unknown of its column. follow_rows takes the row that each unknown stands
 * for through one front of an L D U. `work` has a place for each of its candidates. */
void follow_rows(const dense_front *front, int32_t *row, int32_t *work);

/* name_candidates turns front f's orders into unknowns. Its children must have had their turn. */
void name_candidates(const assembly_tree *tree, const factors *result, int32_t f);

#endif
