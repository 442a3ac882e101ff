/* The public interface: sparse right-hand sides, and chosen entries of x.
 *
 * A pruned solve has no residual. So one random combination of the columns is solved in full first,
 * and the tree is pruned only if the factors meet the tolerance on that without refinement.
 * Otherwise all columns are solved in full, a block at a time. */
#include "lib/api/solver.h"
#include "lib/solve/blocks.h"
#include "lib/solve/pruned.h"

#include <inttypes.h>
#include <omp.h>

static mf_status check_indices(mf_solver *s, const char *name, const int64_t *index,
                               int64_t count) {
    const int64_t base = s->system.matrix.base, last = s->system.tree.n - 1 + base;
    for (int64_t k = 0; k < count; k++)
        if (index[k] < base || index[k] > last)
            return report(run_of(s), MF_BAD_INPUT,
                          "%s has %" PRId64 " in place %" PRId64
                          ", which is out of range: unknowns run from %" PRId64 " to %" PRId64,
                          name, index[k], k + base, base, last);
    return MF_OK;
}

static mf_status check_system(mf_solver *s, const sparse_system *given) {
    runtime *run = run_of(s);
    const int base = s->system.matrix.base;
    if (!given->start || (given->x.rows > 0 && !given->x.values) || given->x.ld < given->x.rows)
        return report(run, MF_BAD_CALL,
                      "mf_solve_sparse: column_start or x is NULL, or ldx is below %d",
                      given->x.rows);
    for (int64_t c = 0; c < given->columns; c++)
        if (given->start[c + 1] < given->start[c] || given->start[0] != base)
            return report(run, MF_BAD_INPUT,
                          "column %" PRId64 " of the right-hand side starts at %" PRId64
                          " and ends at %" PRId64 ", but the starts must ascend from %d",
                          c + base, given->start[c], given->start[c + 1], base);
    const int64_t entries = given->start[given->columns] - base;
    if (entries > 0 && !(given->row && given->values))
        return report(run, MF_BAD_CALL, "mf_solve_sparse: row or values is NULL");
    if (check_indices(s, "row", given->row, entries) != MF_OK ||
        check_indices(s, "wanted", given->wanted, given->wanted ? given->x.rows : 0) != MF_OK)
        return status_of(run);
    const int64_t k = run->kernels->find_not_finite(given->values, entries, 1);
    return k < 0 ? MF_OK
                 : report(run, MF_BAD_INPUT,
                          "the right-hand side is NaN or infinite in entry %" PRId64
                          " (row %" PRId64 ")",
                          k + base, given->row[k]);
}

static dense_block zero_block(mf_solver *s, arena *memory, int32_t columns) {
    const int32_t n = s->system.tree.n;
    return (dense_block){
        arena_allocate_zeros(memory, (int64_t)n * columns, run_of(s)->kernels->scalar_bytes), n, n,
        columns};
}

/* try_combination sets `serves` if the factors alone have solved it. */
static mf_status try_combination(mf_solver *s, const sparse_system *given, bool *serves) {
    const host_kernels *kernels = run_of(s)->kernels;
    const int base = s->system.matrix.base;
    const int64_t entries = given->start[given->columns] - base;
    SCOPED arena scratch = {.counter = &run_of(s)->host_memory};
    char *weighted = arena_allocate(&scratch, entries, kernels->scalar_bytes);
    const dense_block b = zero_block(s, &scratch, 1);
    if (scratch.failed) return out_of_memory(run_of(s), "solving");
    if (entries > 0) memcpy(weighted, given->values, entries * kernels->scalar_bytes);
    for (int64_t c = 0; c < given->columns; c++) {
        for (int64_t k = given->start[c] - base; k < given->start[c + 1] - base; k++)
            kernels->multiply_rows(&(double){(2 + random_at(c)) / 4}, 1, 1,
                                   weighted + k * kernels->scalar_bytes);
        add_column(&s->system.solving, given, c, weighted, b.values);
    }
    const mf_status status = solve_vectors(s, (right_hand_sides){1, b, b}, 0);
    *serves =
        status == MF_OK && s->stats.value[STAT_ITERATIONS] == 0 && can_prune(&s->system.solving);
    if (status == MF_INACCURATE || status == MF_BAD_INPUT) clear_reports(run_of(s));
    return status_of(run_of(s));
}

static void copy_wanted(mf_solver *s, const sparse_system *given, dense_block from, int64_t first) {
    const int64_t bytes = run_of(s)->kernels->scalar_bytes, base = s->system.matrix.base;
    for (int32_t c = 0; c < from.columns; c++) {
        const char *all = columns_at(run_of(s), from, c, 1).values;
        char *to = columns_at(run_of(s), given->x, first + c, 1).values;
        for (int64_t k = 0; k < given->x.rows; k++)
            memcpy(to + k * bytes, all + (given->wanted ? given->wanted[k] - base : k) * bytes,
                   bytes);
    }
}

static mf_status solve_in_full(mf_solver *s, const sparse_system *given, solve_summary *all) {
    mf_status verdict = MF_OK;
    for (int64_t first = 0; first < given->columns; first += GPU_MAX_COLUMNS) {
        SCOPED arena scratch = {.counter = &run_of(s)->host_memory};
        const dense_block b =
            zero_block(s, &scratch, (int32_t)min64(GPU_MAX_COLUMNS, given->columns - first));
        if (!b.values) return out_of_memory(run_of(s), "solving");
        for (int32_t c = 0; c < b.columns; c++)
            add_column(&s->system.solving, given, first + c, given->values,
                       columns_at(run_of(s), b, c, 1).values);
        const mf_status status =
            solve_vectors(s, (right_hand_sides){b.columns, b, b, .first_column = first}, 0);
        if (status < MF_OK) return status;
        if (status != MF_OK) verdict = status;
        all->backward_error = fmax(all->backward_error, s->stats.value[STAT_BACKWARD_ERROR]);
        all->steps = max32(all->steps, (int32_t)s->stats.value[STAT_ITERATIONS]);
        copy_wanted(s, given, b, first);
    }
    return verdict;
}

mf_status mf_solve_sparse(mf_solver *solver, int64_t columns, const int64_t *column_start,
                          const int64_t *row, const void *values, int64_t count,
                          const int64_t *wanted, void *x, int64_t ldx, unsigned flags) {
    GUEST_CALL;
    const double start = omp_get_wtime();
    mf_solver *s = solver;
    mf_status status = begin_phase_alone(s, __func__, flags, ORIENTING_FLAGS);
    if (status == MF_OK) status = require_system(s, __func__);
    if (status != MF_OK) return status;
    if (columns < 0 || (wanted && (count < 0 || count > INT32_MAX)))
        return report(run_of(s), MF_BAD_CALL,
                      "mf_solve_sparse: columns is %" PRId64 ", and count %" PRId64, columns,
                      count);
    const sparse_system given = {columns, column_start,
                                 row,     wanted,
                                 values,  {x, ldx, wanted ? (int32_t)count : s->system.tree.n}};
    if (columns == 0 || check_system(s, &given) != MF_OK || given.x.rows == 0)
        return status_of(run_of(s));

    solve_context *work = &s->system.solving;
    orient(work, flags);
    bool prunes = !iterates(&s->system) && can_prune(work);
    solve_summary summary = {0};
    if (prunes && refinement_of(&s->system).max_steps > 0 &&
        try_combination(s, &given, &prunes) != MF_OK)
        return status_of(run_of(s));
    if (prunes) summary.backward_error = s->stats.value[STAT_BACKWARD_ERROR];
    status = prunes ? solve_pruned(work, &given) : solve_in_full(s, &given, &summary);
    forget_from(s, FIRST_OF_SOLVE);
    if (status >= MF_OK) record_solve(s, summary, start);
    return end_phase(s, status);
}
