/* Hand-made assembly trees with random values, in which the fate of each pivot is known. They owe
 * nothing to the analysis, and serve the tests of the front kernels on the host and on the GPU. */
#ifndef TEST_KERNELS_TREE_H
#define TEST_KERNELS_TREE_H
#include "kernels/front.h"
#include "kernels/types.h"
#include "test/support/any_type.h"

enum { MAX_FRONTS = 12 };

/* An unknown's role decides its row and its column. */
typedef enum {
    PLAIN,  /* a strong diagonal: a 1×1 pivot */
    FAINT,  /* the same, but the smallest pivot of the tree */
    PAIRED, /* no diagonal, and a strong partner in its own front: half of a 2×2 pivot, or in L D U
               a pivot off the diagonal */
    WEAK,   /* no diagonal, and a strong partner in the border: it is delayed to that one's front */
    ANCHOR, /* a strong diagonal, and the partner of a weak unknown */
    VOID,   /* all but zero: a null pivot */
    SPARE,  /* in L D U, the same as paired, but its row is all but zero in its void partner's stead
             */
    SCHUR   /* in the root's border, with entries that would fail any pivot test */
} role;

/* A test_tree has the arrays of lib/analysis/tree.h, and room for what the kernels make of them. */
typedef struct {
    structure kind;
    int halves, type;
    unsigned flags;
    pivot_rule rule;
    double strength; /* of a strong entry; the ordinary ones are below 1 */
    int32_t n, interior, fronts;
    int32_t first[MAX_FRONTS + 1], parent[MAX_FRONTS], schur_rows[MAX_FRONTS];
    int32_t child_start[MAX_FRONTS + 2], child[MAX_FRONTS], slot[MAX_FRONTS];
    int64_t border_start[MAX_FRONTS + 1], *entry_start;
    int32_t *border, *parent_row, *entry_row;
    void *values, *upper_values;
    role *role;
    /* The row of the strong entry in each column, and the column of that in each row. They differ
     * in L D U alone, and an anchor's name its diagonal. */
    int32_t *partner, *across;

    dense_front front[MAX_FRONTS];          /* with unknowns in their orders */
    contribution contributions[MAX_FRONTS]; /* by slot */
} test_tree;

static inline int32_t own_of(const test_tree *t, int32_t f) {
    return t->first[f + 1] - t->first[f];
}

static inline int32_t border_of(const test_tree *t, int32_t f) {
    return (int32_t)(t->border_start[f + 1] - t->border_start[f]);
}

static inline bool has_null_row(const test_tree *t, int32_t u) {
    return t->role[u] == SPARE || (t->role[u] == VOID && t->across[u] == u);
}

/* unknown_at returns the unknown in this row of front f, were no pivot delayed. */
int32_t unknown_at(const test_tree *t, int32_t f, int32_t row);

/* A tree_check factors the tree, and checks what it gets. */
typedef void tree_check(test_tree *t);

/* run_on_trees runs the check on each tree in each structure and scalar type, and returns the exit
 * status. Each tree is a case, of which `only` may name one. */
int run_on_trees(tree_check *check, const char *only);

#endif
