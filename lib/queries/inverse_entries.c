/* Finds the front whose Z has an entry of A⁻¹. That is the owner of the earlier of its two
 * unknowns, if the later one is among its rows. Delayed pivots only add rows, so the analysis can
 * tell. A⁻¹ has its rows where A has its columns. */
#include "lib/queries/inverse.h"

enum { ZERO_ENTRY = -1 };

void list_analyzed_entries(const sparse_matrix *a, entry_list list) {
    const int64_t *start = a->sources.start;
#pragma omp parallel num_threads(threads_for(a->run, (double)list.count))
    {
#pragma omp for
        for (int64_t k = 0; k < list.count; k++) list.row[k] = list.column[k] = -1;
#pragma omp for schedule(dynamic, 1024)
        for (int32_t i = 0; i < a->csr.n; i++)
            for (int64_t p = a->csr.start[i]; p < a->csr.start[i + 1]; p++)
                for (int64_t t = start ? start[p] : p; t < (start ? start[p + 1] : p + 1); t++) {
                    const int64_t k = a->sources.term[t];
                    if (k >= 0) list.row[k] = i, list.column[k] = a->csr.column[p];
                }
    }
}

typedef struct {
    const assembly_tree *tree;
    int32_t *owner; /* the front of each unknown */
    int32_t *root;  /* above each front */
    const bool *cleared;
    const double *scale[2];
} locator;

static void fill_locator(const locator *maps, int threads) {
    const assembly_tree *tree = maps->tree;
#pragma omp parallel for num_threads(threads)
    for (int32_t f = 0; f < tree->fronts; f++)
        for (int32_t u = tree->first[f]; u < tree->first[f + 1]; u++) maps->owner[u] = f;
    for (int32_t f = tree->fronts - 1; f >= 0; f--)
        maps->root[f] = tree->parent[f] == tree->fronts ? f : maps->root[tree->parent[f]];
}

/* row_of returns the row of front f that has this unknown, which is no earlier one's; or -1. */
static int32_t row_of(const assembly_tree *tree, int32_t f, int32_t unknown) {
    if (unknown < tree->first[f + 1]) return unknown - tree->first[f];
    const int32_t *border = tree->border + tree->border_start[f];
    const int32_t k = count_below(border, border_rows(tree, f), unknown);
    return k < border_rows(tree, f) && border[k] == unknown ? own_pivots(tree, f) + k : -1;
}

static int32_t level_of(const assembly_tree *tree, int32_t f) {
    return count_below(tree->level_start, tree->levels, f + 1);
}

/* locate returns the group of entry (i, j), or ZERO_ENTRY. For a front it also sets the rows there.
 * The factors of a peeled matrix lack the columns of its cleared rows. */
static int32_t locate(const locator *maps, int32_t i, int32_t j, wanted_entry *entry) {
    const assembly_tree *tree = maps->tree;
    if (i < 0) return ZERO_ENTRY;
    if (maps->cleared && i != j && (maps->cleared[i] || maps->cleared[j]))
        return maps->cleared[i] ? ZERO_ENTRY : tree->fronts;
    const int32_t of_x = position_of(tree, COLUMNS)[i], of_b = position_of(tree, ROWS)[j];
    const int32_t f = maps->owner[min32(of_x, of_b)];
    const int32_t row = row_of(tree, f, of_x), column = row_of(tree, f, of_b);
    if (row >= 0 && column >= 0) {
        entry->row = row, entry->column = column;
        return f;
    }
    const int32_t x_root = maps->root[maps->owner[of_x]], b_root = maps->root[maps->owner[of_b]];
    const bool is_reached = x_root == b_root || level_of(tree, x_root) > level_of(tree, b_root);
    return is_reached ? tree->fronts : ZERO_ENTRY;
}

/* scatter_entries advances next[g] over the entries of group g, and writes them if it is given
 * `entries`. Their order within a group changes no result. */
static void scatter_entries(const locator *maps, entry_list list, int64_t *next,
                            wanted_entry *entries, int threads) {
#pragma omp parallel for num_threads(threads)
    for (int64_t k = 0; k < list.count; k++) {
        const int32_t i = list.row[k], j = list.column[k];
        wanted_entry entry = {k, i, j};
        const int32_t group = locate(maps, i, j, &entry);
        if (group == ZERO_ENTRY) continue;
        int64_t slot;
#pragma omp atomic capture
        slot = next[group]++;
        if (!entries) continue;
        entry.scale = maps->scale[COLUMNS][i] * maps->scale[ROWS][j];
        entries[slot] = entry;
    }
}

mf_status sort_entries(solve_context *work, entry_list list, sorted_entries *sorted) {
    const assembly_tree *tree = work->tree;
    runtime *run = work->run;
    SCOPED arena scratch = {.counter = &run->host_memory};
    const locator maps = {
        .tree = tree,
        .owner = arena_allocate(&scratch, tree->n, sizeof(int32_t)),
        .root = arena_allocate(&scratch, tree->fronts, sizeof(int32_t)),
        .cleared = work->matrix->form == PEELED_FORM ? matrix_on_host(work->matrix)->cleared : NULL,
        .scale = {scale_on_host(work->factors, ROWS), scale_on_host(work->factors, COLUMNS)}};
    if (link_status(link_of(work)) != MF_OK) return status_of(run);
    arena_free(&sorted->memory);
    int64_t *start = sorted->start =
        arena_allocate_zeros(&sorted->memory, tree->fronts + 3, sizeof *start);
    if (scratch.failed || !start) return out_of_memory(run, "inverting");

    const int threads = threads_for(run, 10 * (double)list.count + tree->n);
    fill_locator(&maps, threads);
    scatter_entries(&maps, list, start + 2, NULL, threads);
    for (int32_t group = 0; group <= tree->fronts; group++) start[group + 2] += start[group + 1];
    sorted->entries =
        arena_allocate(&sorted->memory, start[tree->fronts + 2], sizeof(wanted_entry));
    if (!sorted->entries) return out_of_memory(run, "inverting");
    scatter_entries(&maps, list, start + 1, sorted->entries, threads);
    return MF_OK;
}
