/* From supernodes to fronts: their unknowns, their borders, and the maps that assemble them. */
#include "lib/symbolic.h"

#include <omp.h>
#include <string.h>

static bool link_fronts(const supernodes *s, front_tree *tree) {
    const int32_t fronts = tree->fronts = s->count;
    region *memory = &tree->memory;
    tree->first = region_take_zeros(memory, fronts + 1, sizeof(int32_t));
    tree->border_start = region_take_zeros(memory, fronts + 1, sizeof(int64_t));
    tree->parent = region_take(memory, fronts, sizeof(int32_t));
    tree->child_start = region_take_zeros(memory, fronts + 2, sizeof(int32_t));
    tree->child = region_take(memory, fronts, sizeof(int32_t));
    tree->slot = region_take(memory, fronts, sizeof(int32_t));
    if (memory->failed) return false;

    for (int32_t f = 0; f < fronts; f++) {
        tree->first[f + 1] = tree->first[f] + s->pivots[f];
        tree->border_start[f + 1] = tree->border_start[f] + s->border[f];
        tree->parent[f] = s->parent[f];
        tree->slot[f] = tree->child_start[s->parent[f] + 1]++;
    }
    for (int32_t f = 0; f <= fronts; f++) tree->child_start[f + 1] += tree->child_start[f];
    for (int32_t f = 0; f < fronts; f++) {
        tree->slot[f] += tree->child_start[s->parent[f]];
        tree->child[tree->slot[f]] = f;
    }
    return true;
}

/* A front's unknowns keep the order of their steps, and twins stay together. */
static bool number_unknowns(const merged_graph *merged, const elimination_tree *e,
                            const supernodes *s, region *scratch, front_tree *tree) {
    int32_t *next_in_front = region_take(scratch, s->count, sizeof(int32_t));
    int32_t *next_in_vertex = region_take(scratch, e->steps, sizeof(int32_t));
    tree->original = region_take(&tree->memory, tree->n, sizeof(int32_t));
    tree->position = region_take(&tree->memory, tree->n, sizeof(int32_t));
    if (scratch->failed || tree->memory.failed) return false;

    memcpy(next_in_front, tree->first, s->count * sizeof(int32_t));
    for (int32_t k = 0; k < e->steps; k++) {
        next_in_vertex[e->vertex[k]] = next_in_front[s->of_step[k]];
        next_in_front[s->of_step[k]] += merged->graph.weight[e->vertex[k]];
    }
    for (int32_t i = 0; i < tree->n; i++) {
        tree->position[i] = next_in_vertex[merged->vertex_of[i]]++;
        tree->original[tree->position[i]] = i;
    }
    return true;
}

/* Unknown i is in the border of every front on the way from an earlier neighbour up to its own.
 * Taking the unknowns in order leaves each border sorted. */
static bool find_borders(const merged_graph *merged, const elimination_tree *e, const supernodes *s,
                         region *scratch, front_tree *tree) {
    const graph *g = &merged->graph;
    int64_t *end = region_take(scratch, tree->fronts, sizeof *end);
    tree->border = region_take(&tree->memory, tree->border_start[tree->fronts], sizeof(int32_t));
    if (!end || !tree->border) return false;
    memcpy(end, tree->border_start, tree->fronts * sizeof *end);

    for (int32_t i = 0, weight; i < tree->n; i += weight) {
        const int32_t v = merged->vertex_of[tree->original[i]], owner = s->of_step[e->step_of[v]];
        weight = g->weight[v];
        for (int64_t p = g->start[v]; p < g->start[v + 1]; p++)
            for (int32_t f = s->of_step[e->step_of[g->neighbour[p]]]; f < owner;
                 f = tree->parent[f]) {
                if (end[f] > tree->border_start[f] && tree->border[end[f] - 1] >= i) break;
                for (int32_t twin = 0; twin < weight; twin++) tree->border[end[f]++] = i + twin;
            }
    }
    return true;
}

static void count_entries_by_column(const csr_matrix *a, int threads, const front_tree *tree) {
#pragma omp parallel for num_threads(threads)
    for (int32_t i = 0; i < a->n; i++) {
        int64_t count = 0;
        for (int64_t p = a->start[i]; p < a->start[i + 1]; p++)
            count += tree->position[a->column[p]] >= tree->position[i];
        tree->entry_start[tree->position[i] + 1] = count;
    }
    tree->entry_start[0] = 0;
    for (int32_t j = 0; j < a->n; j++) tree->entry_start[j + 1] += tree->entry_start[j];
}

/* Finds the rows of front f for its entries of A and for its children's borders. */
static void map_front(const csr_matrix *a, const front_tree *tree, int32_t f, int32_t *row_of) {
    int32_t rows = 0;
    for (int32_t j = tree->first[f]; j < tree->first[f + 1]; j++) row_of[j] = rows++;
    for (int64_t b = tree->border_start[f]; b < tree->border_start[f + 1]; b++)
        row_of[tree->border[b]] = rows++;

    for (int32_t c = tree->child_start[f]; c < tree->child_start[f + 1]; c++) {
        const int64_t *start = tree->border_start + tree->child[c];
        for (int64_t b = start[0]; b < start[1]; b++) tree->parent_row[b] = row_of[tree->border[b]];
    }
    for (int32_t j = tree->first[f]; j < tree->first[f + 1]; j++) {
        const int64_t *start = a->start + tree->original[j];
        for (int64_t p = start[0], k = tree->entry_start[j]; p < start[1]; p++) {
            const int32_t i = tree->position[a->column[p]];
            if (i < j) continue;
            tree->entry_row[k] = row_of[i];
            tree->entry_offset[k++] = (int32_t)(p - start[0]);
        }
    }
}

static bool build_maps(const csr_matrix *a, int threads, region *scratch, front_tree *tree) {
    region *memory = &tree->memory;
    tree->entry_start = region_take(memory, tree->n + 1, sizeof(int64_t));
    if (memory->failed) return false;
    count_entries_by_column(a, threads, tree);
    tree->entry_row = region_take(memory, tree->entry_start[tree->n], sizeof(int32_t));
    tree->entry_offset = region_take(memory, tree->entry_start[tree->n], sizeof(int32_t));
    tree->parent_row = region_take(memory, tree->border_start[tree->fronts], sizeof(int32_t));
    int32_t *row_of = region_take(scratch, (int64_t)threads * tree->n, sizeof *row_of);
    if (memory->failed || !row_of) return false;
#pragma omp parallel for num_threads(threads) schedule(dynamic, 16)
    for (int32_t f = 0; f < tree->fronts; f++)
        map_front(a, tree, f, row_of + (int64_t)omp_get_thread_num() * tree->n);
    return true;
}

bool build_fronts(const runtime *run, const csr_matrix *a, const merged_graph *merged,
                  const elimination_tree *e, const supernodes *s, region *scratch,
                  front_tree *tree) {
    return link_fronts(s, tree) && number_unknowns(merged, e, s, scratch, tree) &&
           find_borders(merged, e, s, scratch, tree) &&
           build_maps(a, threads_for(run, (double)a->start[a->n]), scratch, tree);
}
