/* The result of the analysis: the tree of fronts as it is when no pivot is delayed. It holds no
 * values and never changes, so any number of factorizations can share it. */
#ifndef LIB_ANALYSIS_TREE_H
#define LIB_ANALYSIS_TREE_H
#include "lib/matrix/sparse.h"

/* An ordering_choice is a word of the option "ordering", or the caller's own. */
typedef enum {
    ORDER_AUTO,
    ORDER_MINIMUM_DEGREE,
    ORDER_METIS,
    ORDER_PARALLEL,
    ORDER_NATURAL,
    ORDER_GIVEN
} ordering_choice;

/* An ordering for which is_fixed holds is the caller's word: it pairs no pivots, and need not be a
 * dissection. */
static inline bool is_fixed(ordering_choice choice) {
    return choice == ORDER_NATURAL || choice == ORDER_GIVEN;
}

typedef struct {
    ordering_choice choice;
    /* Under ORDER_GIVEN the unknowns in their order. Else NULL, or an earlier tree's `original`, to
     * be kept unless it has become poor beside that tree's `fresh_flops`. */
    const int32_t *order;
    double fresh_flops;
    /* NULL, or a number for each unknown that is the same in a whole connected part. The parts'
     * trees then follow each other in its order. */
    const int32_t *level;
    int32_t gpu_copies; /* of the tree that a GPU is to get at once; it then needs few levels */
} ordering_request;

typedef enum { ROWS, COLUMNS } axis;

/* A coupling_list is the entries that lie between levels, by the tree's rows or by its columns. */
typedef struct {
    int64_t *start;
    int32_t *unknown; /* that each multiplies */
    int32_t *offset;  /* within the caller's row, or within the row of the transpose */
} coupling_list;

/* In an assembly_tree, unknowns are numbered in the order of elimination, and fronts in postorder
 * with the heaviest child first. The roots are the children of one more node, number `fronts`,
 * which is no front. */
typedef struct {
    arena memory;
    ordering_choice ordering;
    int32_t gpu_copies; /* as they were requested */
    bool kept;          /* whether the ordering is that of an earlier tree */
    double fresh_flops; /* of the ordering on the pattern that it was made for, without relaxing */
    int32_t *partner;   /* that each of the caller's unknowns was ordered with, or -1 */
    bool is_loaded; /* with saved factors: it has no partners and no entries, so it cannot factor */
    int32_t n, fronts;
    /* The last so many unknowns belong to no front. If there are any, they are the border of the
     * last front, which is then the only root. */
    int32_t schur_count;
    int32_t *schur_rows;          /* how many of them each border has; NULL if there are none */
    int32_t *original, *position; /* the caller's number of each unknown, and the inverse */

    int32_t *first; /* front f owns the unknowns first[f], ..., first[f + 1] − 1 */
    int32_t *parent;
    int32_t *child_start, *child;
    int32_t *slot; /* child[slot[f]] is f */

    int64_t *border_start;
    int32_t *border;     /* the unknown of each border row, ascending */
    int32_t *parent_row; /* and its row in the parent */

    int64_t *entry_start;  /* the lower triangle of A, by unknowns */
    int32_t *entry_row;    /* in the front that owns the column */
    int32_t *entry_offset; /* within the row `original[column]`; -1 for a diagonal that it lacks */

    /* The rest is for L D U, where `original` and `position` are of the rows. The lower half's
     * entries then lie in the rows `column_original` of Aᵀ, and the upper half's in A; -1 is for
     * any that is not there. */
    structure kind;
    int32_t *column_original, *column_position, *upper_offset;
    bool is_odd;   /* the permutation between rows and columns */
    bool is_whole; /* it was not to be cut into the blocks of its block triangular form */
    /* Level k has the fronts from level_start[k] on, and needs the solution of those before. There
     * are no levels if no entry lies outside the blocks. */
    int32_t levels, *level_start;
    coupling_list couplings[2]; /* by axis */
} assembly_tree;

static inline const int32_t *original_of(const assembly_tree *tree, axis along) {
    return along == COLUMNS && tree->kind == LDU ? tree->column_original : tree->original;
}

static inline const int32_t *position_of(const assembly_tree *tree, axis along) {
    return along == COLUMNS && tree->kind == LDU ? tree->column_position : tree->position;
}

static inline int64_t count_couplings(const assembly_tree *tree) {
    return tree->levels ? tree->couplings[ROWS].start[tree->n] : 0;
}

/* A graph_size is of the graph to be ordered, in which a supervariable or a pair is one vertex. An
 * edge counts at both ends.
 */
typedef struct {
    int64_t unknowns, vertices, edges;
} graph_size;

/* metis_seconds estimates the time of METIS on one core. */
double metis_seconds(graph_size size);
/* ordering_for returns who dissects such a graph under `auto`; any other choice stays. */
ordering_choice ordering_for(ordering_choice chosen, graph_size size);

/* An overlapped_task is work for the calling thread, if a graph of this size calls for it, while
 * another one orders. */
typedef struct {
    void *context;
    bool (*is_wanted)(void *context, graph_size size);
    void (*run)(void *context);
} overlapped_task;

/* analyze_pattern orders the pattern of `a` and builds `tree`, whose arena must be empty. Each
 * unknown shares a front with its `partner` where it can; that array may be NULL, and so may
 * `overlapped`. */
mf_status analyze_pattern(runtime *run, const sparse_matrix *a, ordering_request ordering,
                          const int32_t *partner, const overlapped_task *overlapped,
                          assembly_tree *tree);

/* link_fronts gives a tree its fronts, from their own unknowns' counts and their parents, and zeros
 * for `border_start`. It returns false when memory runs out. */
bool link_fronts(int32_t fronts, const int32_t *own, const int32_t *parent, assembly_tree *tree);

/* A front_limit is the entries in a front's own columns: that it should have at most, and that it
 * may have for the sake of deep products. */
typedef struct {
    double usual, largest;
} front_limit;

/* split_fronts turns each front over the limit into a chain of fronts, its links, which has the
 * same factors. It returns false, and leaves the fronts as they were, when memory runs out. */
bool has_fronts_over(const assembly_tree *tree, front_limit limit);
bool split_fronts(front_limit limit, assembly_tree *tree);

/* is_built is false after the analysis for an iteration without factors, which sets n alone. */
static inline bool is_built(const assembly_tree *tree) { return tree->original; }

static inline int32_t own_pivots(const assembly_tree *tree, int32_t f) {
    return tree->first[f + 1] - tree->first[f];
}

static inline int32_t border_rows(const assembly_tree *tree, int32_t f) {
    return (int32_t)(tree->border_start[f + 1] - tree->border_start[f]);
}

static inline int32_t child_count(const assembly_tree *tree, int32_t f) {
    return tree->child_start[f + 1] - tree->child_start[f];
}

static inline int32_t interior_unknowns(const assembly_tree *tree) {
    return tree->n - tree->schur_count;
}

static inline bool is_schur_root(const assembly_tree *tree, int32_t f) {
    return tree->schur_count > 0 && f == tree->fronts - 1;
}

static inline double front_flops(const assembly_tree *tree, int32_t f) {
    return count_flops(own_pivots(tree, f), border_rows(tree, f));
}

#endif
