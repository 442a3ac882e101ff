/* The analysis: merge twins and pairs, order, find the elimination tree, relax it into fronts. */
#include "lib/symbolic.h"

#include <inttypes.h>

static ordering_status order_vertices(const graph *g, ordering_choice ordering, int32_t *order) {
    if (ordering != ORDER_NATURAL) return order_by_metis(g, order);
    for (int32_t v = 0; v < g->vertices; v++) order[v] = v;
    return ORDERING_OK;
}

static mf_status analyze(runtime *run, const csr_matrix *a, const int32_t *partner, region *scratch,
                         front_tree *tree) {
    const ordering_choice ordering = tree->ordering;
    merged_graph merged;
    const graph *g = &merged.graph;
    elimination_tree e = {.vertex = region_take(scratch, a->n, sizeof(int32_t))};
    tree->partner = region_take(&tree->memory, a->n, sizeof(int32_t));
    if (!e.vertex || !tree->partner ||
        !merge_twins(run, a, ordering != ORDER_NATURAL, scratch, &merged) ||
        (partner && !join_pairs(a->n, partner, scratch, &merged)))
        return out_of_memory(run, "building the graph");
    for (int32_t i = 0; i < a->n; i++) tree->partner[i] = partner ? partner[i] : NONE;

    const ordering_status ordered = order_vertices(g, ordering, e.vertex);
    if (ordered == ORDERING_NO_MEMORY) return out_of_memory(run, "ordering");
    if (ordered == ORDERING_TOO_LARGE)
        return report(run, MF_BAD_INPUT, "the graph has %" PRId64 " edges, too many for METIS",
                      g->start[g->vertices]);

    supernodes s;
    if (!build_elimination_tree(g, scratch, &e) || !relax_supernodes(g, &e, scratch, &s) ||
        !build_fronts(run, a, &merged, &e, &s, scratch, tree))
        return out_of_memory(run, "building the tree");
    return MF_OK;
}

mf_status analyze_pattern(runtime *run, const csr_matrix *a, ordering_choice ordering,
                          const int32_t *partner, front_tree *tree) {
    region scratch = {.book = &run->host_memory};
    *tree = (front_tree){.memory = scratch, .ordering = ordering, .n = a->n};
    const mf_status status =
        analyze(run, a, ordering == ORDER_NATURAL ? NULL : partner, &scratch, tree);
    region_clear(&scratch);
    return status;
}
