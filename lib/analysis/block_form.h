/* The form in which an unsymmetric matrix is factored: its columns permuted so that the diagonal is
 * strong, and cut into the diagonal blocks of its block triangular form. Only those are factored.
 */
#ifndef LIB_ANALYSIS_BLOCK_FORM_H
#define LIB_ANALYSIS_BLOCK_FORM_H
#include "lib/analysis/pairs.h"

/* A block_form starts as {.memory.counter = ...}. A row and its column are one vertex, which has
 * the row's number. */
typedef struct {
    arena memory;
    uint8_t *sides;              /* of each entry */
    bool is_mirrored;            /* all entries have both sides */
    int32_t *column_of, *row_of; /* each row, and each column */
    bool is_permuted, is_whole;  /* the second, if it was not to be cut */
    /* A vertex's block needs the solutions of lower levels alone. Both are NULL for one block. */
    int32_t *block, *level;
    int32_t levels;
    int32_t *partner; /* as in pivot_pairs */
} block_form;

/* mark_sides fills those marks, unless they are NULL. It returns the share of the given entries off
 * the diagonal whose mirror is given too. */
double mark_sides(const sparse_matrix *a, uint8_t *sides);

/* find_block_form matches the matrix's values, which the host must have, and makes it keep the
 * units that come of that; or, if it has none, its pattern. A matrix that is to stay `whole` gets
 * one level, and under a `fixed` ordering it also keeps its diagonal. */
mf_status find_block_form(runtime *run, sparse_matrix *a, bool whole, bool fixed, block_form *form);

/* cut_into_blocks finds the blocks and levels of a form that has a complete matching. It returns
 * false when memory runs out. */
bool cut_into_blocks(const csr_matrix *a, block_form *form);

/* analyze_blocks is analyze_pattern for L D U. */
mf_status analyze_blocks(runtime *run, const sparse_matrix *a, const block_form *form,
                         ordering_request ordering, const overlapped_task *overlapped,
                         assembly_tree *tree);

/* adopt_block_form gives a tree without entries the columns and the levels of a form, whose `sides`
 * it fills first. It returns false when memory runs out. */
bool adopt_block_form(const sparse_matrix *a, block_form *form, assembly_tree *tree);

/* has_diagonal says whether the tree has the columns on its diagonal that the form has, or for NULL
 * the caller's. */
bool has_diagonal(const assembly_tree *tree, const block_form *form);

#endif
