/* The steps of the analysis. They work on a graph in which a supervariable is one weighted vertex,
 * which for three unknowns a node has a ninth of the edges. Each returns false when memory runs
 * out, and takes its work arrays from `scratch`. */
#ifndef LIB_ANALYSIS_SYMBOLIC_H
#define LIB_ANALYSIS_SYMBOLIC_H
#include "lib/analysis/graphs.h"
#include "lib/analysis/tree.h"

enum { NONE = -1 };

typedef struct {
    graph graph;
    int32_t *vertex_of; /* each unknown */
} merged_graph;

/* merge_supervariables builds that graph. Without `merge`, every unknown is a vertex; and with it,
 * those whose `place` is not negative, if that array is given. */
bool merge_supervariables(const runtime *run, const csr_matrix *a, bool merge, const int32_t *place,
                          arena *memory, merged_graph *merged);

/* join_pairs merges further, after the supervariables. */
bool join_pairs(const runtime *run, int32_t n, const int32_t *partner, arena *scratch,
                merged_graph *merged);

/* In an elimination_tree, step k eliminates vertex[k]; the steps are in postorder, and a root's
 * parent is `steps`. */
typedef struct {
    int32_t steps;
    int32_t kept_steps; /* the last so many, which are one chain above all the others */
    int32_t *vertex, *step_of;
    int32_t *parent;
    int32_t *weight; /* of each step's vertex */
    int32_t *below;  /* the unknowns in the step's column of L, without its own */
    int32_t *size;   /* the steps in its subtree */
    int ranges;      /* of the steps, one a thread */
    bool *upper;     /* whether its subtree reaches into an earlier range */
} elimination_tree;

/* build_elimination_tree takes e->kept_steps and e->vertex, reorders it without changing the fill,
 * and finds the rest. Threads help if most subtrees come as consecutive steps, as those of a
 * dissection do. */
bool build_elimination_tree(const runtime *run, const graph *g, arena *memory, elimination_tree *e);

/* The supernodes are numbered as the fronts that they become. */
typedef struct {
    int32_t count;
    int32_t *of_step;
    int32_t *parent, *pivots, *border;
    bool has_adopters; /* of siblings, whose borders are longer than `border` says */
} supernodes;

/* relax_supernodes sorts the roots by the `level` of their vertices, unless that is NULL. A
 * tree that `is_light` is work for the host's kernel of tiny fronts, and gets smaller ones. */
bool relax_supernodes(const elimination_tree *e, const int32_t *level, bool is_light,
                      arena *scratch, supernodes *s);

/* build_fronts numbers the unknowns and fills all of `tree`. */
bool build_fronts(const runtime *run, const csr_matrix *a, const merged_graph *merged,
                  const elimination_tree *e, const supernodes *s, arena *scratch,
                  assembly_tree *tree);

#endif
