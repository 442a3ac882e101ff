#include "lib/driver/forest.h"

bool suits_forest(const linear_system *member, int64_t members) {
    return is_built(&member->tree) && member->tree.n > 0 && !member->tree.levels &&
           members * member->tree.n <= MAX_UNKNOWNS &&
           members * member->tree.border_start[member->tree.fronts] <= INT32_MAX;
}

factor_forecast forecast_forest(const linear_system *member, int32_t members) {
    factor_forecast all = member->forecast;
    all.entries *= members, all.flops *= members, all.bytes *= members,
        all.contribution_entries *= members;
    return all;
}

static bool repeat_matrix(runtime *run, const sparse_matrix *one, int32_t members,
                          sparse_matrix *all) {
    const int64_t n = one->csr.n, entries = one->csr.start[n];
    const int64_t *term_start = one->sources.start;
    *all = (sparse_matrix){.run = run,
                           .memory.counter = &run->host_memory,
                           .csr.n = members * one->csr.n,
                           .sources.full = one->sources.full,
                           .may_be_unsymmetric = one->may_be_unsymmetric,
                           .is_forest = true,
                           .given_entries = members * one->given_entries};
    run->repeated = arena_allocate_zeros(&all->memory, 1, sizeof *run->repeated);
    if (!run->repeated) return false;
    const repeater later = {run->repeated, &all->memory, members};
    all->csr.start = repeat_starts(later, one->csr.start, n);
    all->csr.column = repeat_indices(later, one->csr.column, entries, n);
    all->sources.start = term_start ? repeat_starts(later, term_start, entries) : NULL;
    all->sources.term = repeat_terms(
        later, one->sources.term, term_start ? term_start[entries] : entries, one->given_entries);
    if (all->memory.failed || !allocate_values(run, all)) return false;
    share_units(one, all);
    return true;
}

static bool repeat_fronts(repeater c, const assembly_tree *one, assembly_tree *all) {
    SCOPED arena scratch = {.counter = c.memory->counter};
    const int32_t fronts = c.copies * one->fronts;
    int32_t *own = arena_allocate(&scratch, fronts, sizeof *own),
            *parent = arena_allocate(&scratch, fronts, sizeof *parent);
    if (scratch.failed) return false;
    for (int32_t first = 0; first < fronts; first += one->fronts)
        for (int32_t f = 0; f < one->fronts; f++) {
            own[first + f] = own_pivots(one, f);
            parent[first + f] = one->parent[f] < one->fronts ? first + one->parent[f] : fronts;
        }
    return link_fronts(fronts, own, parent, all);
}

static bool repeat_tree(runtime *run, const assembly_tree *one, int32_t members,
                        assembly_tree *all) {
    const int64_t n = one->n, borders = one->border_start[one->fronts],
                  entries = one->entry_start[n];
    *all = (assembly_tree){.memory.counter = &run->host_memory,
                           .ordering = one->ordering,
                           .fresh_flops = members * one->fresh_flops,
                           .n = members * one->n,
                           .kind = one->kind,
                           .is_odd = one->is_odd && members % 2,
                           .is_whole = true};
    const repeater now = {run->repeated, &all->memory, members, run->threads},
                   later = {run->repeated, &all->memory, members};
    if (!repeat_fronts(now, one, all)) return false;
    all->original = repeat_indices(later, one->original, n, n);
    all->position = repeat_indices(later, one->position, n, n);
    all->column_original = repeat_indices(later, one->column_original, n, n);
    all->column_position = repeat_indices(later, one->column_position, n, n);
    all->border_start = repeat_starts(now, one->border_start, one->fronts);
    all->partner = repeat_indices(later, one->partner, n, n);
    all->border = repeat_indices(later, one->border, borders, n);
    all->parent_row = repeat_indices(later, one->parent_row, borders, 0);
    all->entry_start = repeat_starts(later, one->entry_start, n);
    all->entry_row = repeat_indices(later, one->entry_row, entries, 0);
    all->entry_offset = repeat_indices(later, one->entry_offset, entries, 0);
    all->upper_offset = one->upper_offset == one->entry_offset
                            ? all->entry_offset
                            : repeat_indices(later, one->upper_offset, entries, 0);
    return !all->memory.failed;
}

mf_status plant_forest(linear_system *forest, const linear_system *member, int32_t members) {
    runtime *run = &forest->run;
    adopt_scalar_type(forest, member->run.kernels->type);
    adopt_front_type(forest, is_mixed(&member->run));
    assembly_tree tree = {0};
    if (!repeat_matrix(run, &member->matrix, members, &forest->matrix) ||
        !repeat_tree(run, &member->tree, members, &tree)) {
        arena_free(&tree.memory);
        forget_matrix(forest);
        return out_of_memory(run, "copying the analysis");
    }
    const factor_forecast forecast = forecast_forest(member, members);
    adopt_tree(forest, tree, member->fitness.is_matched, &forecast);
    prepare_gpu(forest);
    return MF_OK;
}

/* A permutation is odd if an odd number of its unknowns do not start a cycle. */
static void add_parities(const assembly_tree *tree, int32_t rows, bool *is_seen,
                         factor_summary *each) {
    for (int32_t first = 0; first < tree->n; first++)
        for (int32_t i = first; !is_seen[i]; i = tree->column_original[tree->position[i]]) {
            is_seen[i] = true;
            each[i / rows].negative += i != first;
        }
}

mf_status summarize_members(linear_system *forest, int32_t members, factor_summary *each) {
    const assembly_tree *tree = &forest->tree;
    factors *stored = &forest->stored;
    const int32_t rows = tree->n / members;
    SCOPED arena scratch = {.counter = &forest->run.host_memory};
    bool *is_seen = arena_allocate_zeros(&scratch, tree->n, sizeof *is_seen);
    if (!is_seen ||
        (has_gpu_fronts(stored) && !fetch_pivots(&stored->gpu, &scratch, stored->fronts)))
        return link_error(&forest->link) ? link_status(&forest->link)
                                         : out_of_memory(&forest->run, "summing up");
    need_whole_pattern(&forest->run);
    for (int32_t m = 0; m < members; m++) each[m] = empty_summary();
    for (int32_t f = 0; f < tree->fronts; f++) {
        factor_summary *own = &each[tree->original[tree->first[f]] / rows];
        add_sizes(own, &stored->fronts[f], tree->first[f]);
        forest->run.front_kernels->summarize(&stored->fronts[f], own);
    }
    for (axis along = ROWS; along <= COLUMNS; along++) {
        const double *scale = scale_on_host(stored, along);
        for (int32_t i = 0; i < tree->n; i++)
            each[i / rows].scale_exponents += exponent_of(scale[i]);
    }
    for (int32_t m = 0; m < members; m++)
        each[m].log_abs_determinant -= M_LN2 * (double)each[m].scale_exponents;
    if (tree->kind == LDU) add_parities(tree, rows, is_seen, each);
    return link_status(&forest->link);
}

mf_status find_member_errors(linear_system *forest, int32_t members, dense_block b, dense_block x,
                             double *error) {
    gpu_link *link = &forest->link;
    const int borrowed = link->borrowed_count;
    const int64_t bytes = members * (int64_t)sizeof *error;
    link_enter(link, "check the members");
    const member_job job = {
        .b = b,
        .x = x,
        .floor = low_floor(&forest->run),
        .members = members,
        .norms = link_borrow(link, (int64_t)sizeof(vector_norms) * members * b.columns),
        .error = link_borrow(link, bytes)};
    const bool has_room = job.norms && job.error;
    if (has_room) {
        const gpu_matrix a = matrix_on_gpu(&forest->matrix, forest->solving.transposed);
        upload(link, job.error, error, bytes);
        link->ops->clear(link->device, job.norms,
                         (int64_t)sizeof(vector_norms) * members * b.columns);
        kernels_of(link)->member_errors(link->device, &a, &job);
        download(link, error, job.error, bytes);
    }
    link_return(link, borrowed);
    link_leave(link);
    return has_room ? link_status(link) : gpu_is_full(link, "check the members");
}
