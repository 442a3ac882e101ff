/* The entries of A in a process's fronts. An unknown's lie in its own row, but for the lower half
 * of an L D U: those lie in the column that the matching has given it, whose owner sends them. */
#include "lib/mpi/mpi.h"

static const char doing[] = "receiving the pattern";

/* scatter_list gives this process a number for each of its entries. `run` is as in `runs`. */
static mf_status scatter_list(mpi_state *a, int32_t *whole, const int32_t *run,
                              const int64_t *start, int32_t **own) {
    const int64_t count = start[a->plan.owned.count];
    *own = arena_allocate(&a->plan.memory, count, sizeof **own);
    const mf_status status = agree_on_memory(&a->group, *own, doing);
    if (status == MF_OK)
        scatter(a, (runs){whole, sizeof **own, a->system->tree.entry_start, run}, *own, count);
    return status;
}

static mf_status count_entries_of(mpi_state *a, const int32_t *run, arena *scratch,
                                  int64_t **start) {
    const int32_t count = a->plan.owned.count;
    int64_t *ends = arena_allocate(scratch, count, sizeof *ends);
    *start = arena_allocate(&a->plan.memory, count + 1, sizeof **start);
    const mf_status status = agree_on_memory(&a->group, ends && *start, doing);
    if (status == MF_OK)
        scatter_starts(a, (runs){a->system->tree.entry_start, sizeof **start, NULL, run}, count,
                       ends, *start);
    return status;
}

/* plan_moves tells each pivot's owner where its lower entries start at the owner of its column. */
static mf_status plan_moves(mpi_state *a, arena *scratch) {
    group *g = &a->group;
    const assembly_tree *tree = &a->system->tree;
    const owned_rows *owned = &a->plan.owned;
    owned_entries *entries = &a->plan.entries;
    const int64_t count = entries->start[owned->count];
    const bool fits = max64(count, entries->lower_start[owned->count]) <= INT32_MAX;
    int32_t *first = arena_allocate(scratch, tree->n, sizeof *first);
    row_place *wanted = fits ? arena_allocate(scratch, count, sizeof *wanted) : NULL;
    const mf_status status = agree_on_memory(g, first && wanted, doing);
    if (status != MF_OK) return status;
    for (int32_t k = 0; k < owned->count; k++)
        first[owned->unknown[k]] = (int32_t)entries->lower_start[k];
    const vectors firsts = {first, 1, 1, sizeof *first};
    if (!return_rows(g, &a->plan.from_pivots, firsts, firsts, 1))
        return out_of_memory(g->run, doing);
    for (int32_t k = 0; k < owned->count; k++) {
        const int32_t j = owned->unknown[k];
        const int32_t holder = a->plan.map.row_owner[tree->position[tree->column_original[j]]];
        for (int32_t e = (int32_t)entries->start[k], there = first[j]; e < entries->start[k + 1];
             e++)
            wanted[e] = (row_place){holder, there++, e};
    }
    return plan_route(g, wanted, (int32_t)count, &a->plan.memory, &entries->to_fronts);
}

static mf_status plan_lower_half(mpi_state *a, arena *scratch) {
    const assembly_tree *tree = &a->system->tree;
    owned_entries *entries = &a->plan.entries;
    entries->lower_start = entries->start;
    if (!has_moved_columns(a))
        return scatter_list(a, tree->entry_offset, NULL, entries->start, &entries->lower_offset);
    int32_t *pivot = arena_allocate(scratch, tree->n, sizeof *pivot);
    mf_status status = agree_on_memory(&a->group, pivot, doing);
    if (status != MF_OK) return status;
    for (int32_t j = 0; j < tree->n; j++) pivot[j] = tree->column_position[tree->original[j]];
    status = count_entries_of(a, pivot, scratch, &entries->lower_start);
    if (status == MF_OK)
        status = scatter_list(a, tree->entry_offset, pivot, entries->lower_start,
                              &entries->lower_offset);
    return status == MF_OK ? plan_moves(a, scratch) : status;
}

/* The system of the subtrees has the tree with the entries of this process's columns alone. */
mf_status plan_entries(mpi_state *a, arena *scratch) {
    const assembly_tree *whole = &a->system->tree;
    const owned_rows *owned = &a->plan.owned;
    owned_entries *entries = &a->plan.entries;
    arena *memory = &a->plan.memory;
    assembly_tree *tree = &a->subtrees.tree;
    *tree = *whole;
    tree->memory = (arena){.counter = memory->counter};
    tree->is_odd = false; /* the sum over the processes counts that once */
    mf_status status = count_entries_of(a, NULL, scratch, &entries->start);
    if (status == MF_OK)
        status = scatter_list(a, whole->entry_row, NULL, entries->start, &tree->entry_row);
    if (status == MF_OK && tree->kind == LDU)
        status = scatter_list(a, whole->upper_offset, NULL, entries->start, &tree->upper_offset);
    if (status == MF_OK) status = plan_lower_half(a, scratch);
    if (status != MF_OK) return status;
    tree->entry_offset = entries->lower_offset;

    const int64_t count = entries->start[owned->count];
    tree->entry_start = arena_allocate_zeros(memory, tree->n + 1, sizeof(int64_t));
    entries->values[0] = arena_allocate(memory, max64(count, entries->lower_start[owned->count]),
                                        scalar_bytes_of(a));
    if (tree->kind == LDU) entries->values[1] = arena_allocate(memory, count, scalar_bytes_of(a));
    for (axis along = ROWS; along <= COLUMNS; along++)
        entries->scale[along] =
            arena_allocate(memory, owned->count + owned->ghosts, sizeof(double));
    status = agree_on_memory(&a->group, !memory->failed, doing);
    if (status != MF_OK) return status;
    for (int32_t k = 0; k < owned->count; k++)
        tree->entry_start[owned->unknown[k] + 1] = entries->start[k + 1] - entries->start[k];
    for (int32_t j = 0; j < tree->n; j++) tree->entry_start[j + 1] += tree->entry_start[j];
    factorization *work = &a->subtrees.factoring;
    work->are_given = true, work->values = entries->values[0],
    work->upper_values = entries->values[1];
    return MF_OK;
}

static void gather(const mpi_state *a, axis along, const int64_t *start, const int32_t *offset,
                   double shift) {
    const owned_rows *owned = &a->plan.owned;
    const owned_entries *entries = &a->plan.entries;
    const scaled_copy copy = {.scale = entries->scale[along],
                              .shift = shift,
                              .values = entries->values[along == ROWS],
                              .narrow = is_mixed(&a->subtrees.run),
                              .column_scale = entries->scale[along == ROWS ? COLUMNS : ROWS]};
    a->group.run->kernels->gather_scaled(oriented(&owned->matrix, along == COLUMNS),
                                         owned->diagonal.column, start, offset, copy,
                                         threads_for_rows(a));
}

mf_status scale_entries(mpi_state *a, double shift) {
    const owned_rows *owned = &a->plan.owned;
    const owned_entries *entries = &a->plan.entries;
    for (int32_t k = 0; k < owned->count + owned->ghosts; k++) {
        entries->scale[ROWS][k] = rounded_unit(owned->matrix.csr.unit[k]);
        entries->scale[COLUMNS][k] = rounded_unit(column_units(&owned->matrix.csr)[k]);
    }
    gather(a, COLUMNS, entries->lower_start, entries->lower_offset, shift);
    if (a->subtrees.tree.kind == LDU)
        gather(a, ROWS, entries->start, a->subtrees.tree.upper_offset, shift);
    const vectors lower = swept_rows(a, entries->values[0], 1);
    if (!has_moved_columns(a) || fetch_rows(&a->group, &entries->to_fronts, lower, lower, 1))
        return MF_OK;
    return out_of_memory(a->group.run, "sending the entries");
}
