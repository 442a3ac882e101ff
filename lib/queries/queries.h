/* The questions to the stored factors whose code knows the scalar type, and so is in one table for
 * each. "The matrix" is the equilibrated one, U A U. */
#ifndef LIB_QUERIES_QUERIES_H
#define LIB_QUERIES_QUERIES_H
#include "lib/solve/solve.h"

typedef struct {
    /* `prepare_pivots` is the first step to the rank. It lifts the tiniest pivots, lists those that
     * stay zero, and counts just those in the summary. */
    mf_status (*prepare_pivots)(solve_context *work, double tolerance, double null_column);
    /* `keep_units` gives the null space the present units, unless it has them. */
    mf_status (*keep_units)(solve_context *work);
    /* `find_null_vectors` looks in each connected part, with a block of this width, for eigenvalues
     * within `cutoff` of zero; or for singular values, if the matrix is complex symmetric. It
     * corrects the summary's inertia, and lists a part that it cannot settle as hidden. */
    mf_status (*find_null_vectors)(solve_context *work, double cutoff, int32_t width);
    /* `find_null_pairs` does so for L D U, with left and right singular vectors. They replace any
     * that it has found before. If the block is too narrow to hold them all for certain, they are
     * not settled. */
    mf_status (*find_null_pairs)(solve_context *work, double cutoff, int32_t width,
                                 bool *is_settled);
    /* `find_involved_unknowns` sets null.involved and its count. */
    mf_status (*find_involved_unknowns)(solve_context *work, double cutoff);
    /* `write_null_basis` writes a vector of length 1 for each zero eigenvalue, in the caller's
     * order and units. */
    mf_status (*write_null_basis)(solve_context *work, void *basis, int64_t ld);
    /* `has_no_solution` judges one column of a singular system on the host, and overwrites its r.
     */
    bool (*has_no_solution)(solve_context *work, const residual_job *column, double tolerance);

    /* `write_pivots` needs all the fronts on the host too. */
    void (*write_pivots)(const solve_context *work, void *pivots);

    /* The rest is for a matrix with Schur unknowns S and the interior I. */
    mf_status (*write_schur)(solve_context *work, dense_block result);
    /* `load_interior` sets to = b − A(:,S) known, where that is given, but zero on S. */
    void (*load_interior)(sparse_matrix *a, dense_block b, const dense_block *known,
                          dense_block to);
    /* `write_condensed` sets to = b(S) − A(S,I) interior. */
    void (*write_condensed)(sparse_matrix *a, dense_block b, dense_block interior, dense_block to);
    /* `write_expanded` sets to = interior, but `known` on S. */
    void (*write_expanded)(const sparse_matrix *a, dense_block known, dense_block interior,
                           dense_block to);
} typed_queries;

static inline const typed_queries *queries_of(const runtime *run) {
    extern const typed_queries EACH_TYPE(queries);
    static const typed_queries *const tables[] = {EACH_TYPE(&queries)};
    return tables[run->kernels->type];
}

#endif
