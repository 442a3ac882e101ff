/* What the files of this folder share that are compiled once for each scalar type. */
#ifndef LIB_QUERIES_TYPED_H
#define LIB_QUERIES_TYPED_H
#include "kernels/subspace.h"
#include "lib/queries/queries.h"

/* Each connected part of the matrix is a tree of its own, and so a run of fronts and of unknowns.
 */
static inline int32_t count_parts(const assembly_tree *tree) {
    return child_count(tree, tree->fronts);
}

static inline span fronts_of_part(const assembly_tree *tree, int32_t part) {
    const int32_t *root = tree->child + tree->child_start[tree->fronts];
    return (span){part ? root[part - 1] + 1 : 0, root[part] + 1};
}

static inline span unknowns_of_part(const assembly_tree *tree, int32_t part) {
    const span fronts = fronts_of_part(tree, part);
    return (span){tree->first[fronts.first], tree->first[fronts.end]};
}

/* allocate_block returns an empty block when `memory` fails. */
static inline dense_block allocate_block(arena *memory, int32_t rows, int32_t columns) {
    void *values = arena_allocate(memory, (int64_t)rows * columns, sizeof(scalar));
    return values ? (dense_block){values, rows, rows, columns} : (dense_block){0};
}

/* equilibrated.c has U A U as an operator, on vectors in the order of elimination. */

/* keep_units gives the null space its `unit` and `rounding`, which the other two need. */
mf_status keep_units(solve_context *work) TYPED(keep_units);
/* multiply_equilibrated sets y = U A U x, where both hold just these unknowns: whole parts. */
void multiply_equilibrated(const solve_context *work, span unknowns, const scalar *x, scalar *y)
    TYPED(multiply_equilibrated);
/* solve_equilibrated sets x = (U A U)⁻¹ x by the factors, for any number of columns. */
mf_status solve_equilibrated(solve_context *work, dense_block x) TYPED(solve_equilibrated);

/* The rest are the members of the table in queries.h. */
mf_status prepare_pivots(solve_context *work, double tolerance, double null_column)
    TYPED(prepare_pivots);
mf_status find_null_vectors(solve_context *work, double cutoff, int32_t width)
    TYPED(find_null_vectors);
mf_status find_null_pairs(solve_context *work, double cutoff, int32_t width, bool *is_settled)
    TYPED(find_null_pairs);
mf_status find_involved_unknowns(solve_context *work, double cutoff) TYPED(find_involved_unknowns);
mf_status write_null_basis(solve_context *work, void *basis, int64_t ld) TYPED(write_null_basis);
bool has_no_solution(solve_context *work, const residual_job *column, double tolerance)
    TYPED(has_no_solution);
void write_pivots(const solve_context *work, void *pivots) TYPED(write_pivots);
mf_status write_schur(solve_context *work, dense_block result) TYPED(write_schur);
void load_interior(sparse_matrix *a, dense_block b, const dense_block *known, dense_block to)
    TYPED(load_interior);
void write_condensed(sparse_matrix *a, dense_block b, dense_block interior, dense_block to)
    TYPED(write_condensed);
void write_expanded(const sparse_matrix *a, dense_block known, dense_block interior, dense_block to)
    TYPED(write_expanded);

#endif
