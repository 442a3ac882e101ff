/* The solve across processes. All of them refine or iterate in step, each on its own rows. What
 * that cannot settle goes to the leader, which takes the plain solver's further steps with the
 * others' factors: a singular matrix, a b that is not finite, and columns that miss the tolerance.
 */
#include "lib/mpi/mpi.h"

#include "lib/solve/blocks.h"

#include <omp.h>

/* A process without rows may have no array. */
static vectors from_column(const mpi_state *a, dense_block block, int64_t first) {
    return by_columns(&a->group, block.rows ? columns_at(&a->system->run, block, first, 1) : block);
}

typedef bool row_mover(group *g, const route *r, vectors from, vectors to, int32_t columns);

/* move_columns is fetch_rows or return_rows for any number of columns. */
static mf_status move_columns(mpi_state *a, row_mover *move, const route *r, dense_block from,
                              dense_block to, int64_t count) {
    for (int64_t done = 0; done < count; done += HOST_MAX_COLUMNS)
        if (!move(&a->group, r, from_column(a, from, done), from_column(a, to, done),
                  (int32_t)min64(HOST_MAX_COLUMNS, count - done)))
            return out_of_memory(a->group.run, "exchanging vectors");
    return MF_OK;
}

/* later_columns returns at most so many of the given ones, from `first` on. */
static right_hand_sides later_columns(const mpi_state *a, right_hand_sides given, int64_t first,
                                      int64_t most) {
    given.b.values = from_column(a, given.b, first).values;
    given.x.values = from_column(a, given.x, first).values;
    given.columns = min64(most, given.columns - first);
    given.first_column = first;
    return given;
}

static bool takes_guess(const mpi_state *a, unsigned flags) {
    return flags & MF_FIRST_GUESS && iterates(a->system);
}

/* An iteration that finds the matrix indefinite still gives its best x. */
static bool has_result(const mpi_state *a, mf_status status) {
    return status >= MF_OK || (status == MF_NOT_DEFINITE && iterates(a->system));
}

/* bring_to_owners gives `own` the callers' b, and their x if that is a guess. */
static mf_status bring_to_owners(mpi_state *a, right_hand_sides given, unsigned flags,
                                 arena *memory, right_hand_sides *own) {
    const int32_t rows = a->plan.owned.count;
    const dense_block shape = {NULL, rows, rows, (int32_t)min64(given.columns, HOST_MAX_COLUMNS)};
    *own = (right_hand_sides){given.columns, shape, shape};
    own->b.values = arena_allocate(memory, given.columns, rows * scalar_bytes_of(a));
    own->x.values = arena_allocate(memory, given.columns, rows * scalar_bytes_of(a));
    const route *callers = &a->plan.from_callers;
    mf_status status = agree_on_memory(&a->group, !memory->failed, "solving");
    if (status == MF_OK)
        status = move_columns(a, fetch_rows, callers, given.b, own->b, given.columns);
    if (status == MF_OK && takes_guess(a, flags))
        status = move_columns(a, fetch_rows, callers, given.x, own->x, given.columns);
    return status;
}

/* refine_on_owners leaves x and the summary as they were if it returns MF_INACCURATE. */
static mf_status refine_on_owners(mpi_state *a, right_hand_sides given, unsigned flags,
                                  solve_summary *summary) {
    SCOPED arena scratch = {.counter = &a->group.run->host_memory};
    right_hand_sides own;
    mf_status status = bring_to_owners(a, given, flags, &scratch, &own);
    if (status != MF_OK) return status;
    const vector_side side = owned_vectors();
    block_solve s = {&a->solving, refinement_of(a->system), &side, own.b, own.x};
    begin_steps(a, flags);
    reduce_b(s.work, &side, own.b);
    status = solve_block(&s);
    if (status == MF_OK) recover_x(s.work, &side, own.x);
    if (end_steps(a, status) != MF_OK) return status_of(a->group.run);
    solve_summary found = *summary;
    add_solve_summary(&found, &s);
    if (found.backward_error > s.limits.tolerance) return MF_INACCURATE;
    *summary = found;
    return move_columns(a, return_rows, &a->plan.from_callers, own.x, given.x, given.columns);
}

static mf_status iterate_on_owners(mpi_state *a, right_hand_sides given, unsigned flags,
                                   double start) {
    SCOPED arena scratch = {.counter = &a->group.run->host_memory};
    right_hand_sides own;
    mf_status status = bring_to_owners(a, given, flags, &scratch, &own);
    if (status != MF_OK) return status;
    const vector_side side = owned_vectors();
    begin_steps(a, flags);
    status = end_steps(a, iterate_and_record(a->solver, &a->solving, &side, own, flags, start));
    if (!has_result(a, status)) return status;
    const mf_status moved =
        move_columns(a, return_rows, &a->plan.from_callers, own.x, given.x, given.columns);
    return moved == MF_OK ? status : moved;
}

/* The leader runs `work` on whole vectors. They start as the callers', for a solve, and end in
 * their x. */
static mf_status through_leader(mpi_state *a, public_call call, call_handler *work) {
    group *g = &a->group;
    const right_hand_sides given = call.vectors;
    const route *callers = &a->plan.to_callers;
    const int32_t rows = is_leader(g) ? a->system->tree.n : 0;
    SCOPED arena scratch = {.counter = &g->run->host_memory};
    dense_block b = {arena_allocate(&scratch, given.columns, rows * scalar_bytes_of(a)), rows,
                     rows};
    dense_block x = b;
    const bool has_b = call.kind != CALL_NULL_SPACE, has_guess = takes_guess(a, call.flags);
    if (has_guess) x.values = arena_allocate(&scratch, given.columns, rows * scalar_bytes_of(a));
    mf_status status = agree_on_memory(g, !scratch.failed, "gathering vectors");
    if (status == MF_OK && has_b)
        status = move_columns(a, return_rows, callers, given.b, b, given.columns);
    if (status == MF_OK && has_guess)
        status = move_columns(a, return_rows, callers, given.x, x, given.columns);
    if (status != MF_OK) return status;
    call.vectors.b = b, call.vectors.x = x;
    status = run_on_leader(a, work, &call);
    if (!has_result(a, status)) return status;
    const mf_status moved = move_columns(a, fetch_rows, callers, x, given.x, given.columns);
    return moved == MF_OK ? status : moved;
}

static mf_status solve_whole(mf_solver *s, const public_call *call) {
    orient(&s->system.solving, call->flags);
    return solve_vectors(s, call->vectors, call->flags);
}

static mf_status iterate_on_leader(mpi_state *a, public_call call) {
    const mf_status status = through_leader(a, call, solve_whole);
    growing_list *history = &a->solver->residuals;
    int64_t count = history->count;
    bool fits = true;
    broadcast(&a->group, LEADER, &count, sizeof count);
    for (int64_t k = 0; k < count; k++) {
        mf_iterate step = is_leader(&a->group) ? *mf_history(a->solver, k) : (mf_iterate){0};
        broadcast(&a->group, LEADER, &step, sizeof step);
        if (!is_leader(&a->group)) fits = fits && append_item(history, &step, sizeof step);
    }
    if (status < MF_OK) return status;
    const mf_status kept = agree_on_memory(&a->group, fits, "keeping the history");
    return kept == MF_OK ? status : kept;
}

static mf_status prepare_iteration(mf_solver *s, const public_call *call) {
    (void)call;
    return check_iteration(s);
}

static bool is_finite(const mpi_state *a, dense_block block, int64_t columns) {
    for (int64_t c = 0; c < columns && block.rows > 0; c++)
        if (a->system->run.kernels->find_not_finite(from_column(a, block, c).values, block.rows,
                                                    1) >= 0)
            return false;
    return true;
}

static bool suits_owners(mpi_state *a, public_call call) {
    const right_hand_sides given = call.vectors;
    return holds_for_all(&a->group,
                         !(needs_factors(a->system) && is_singular(&a->system->stored)) &&
                             is_finite(a, given.b, given.columns) &&
                             (!takes_guess(a, call.flags) || is_finite(a, given.x, given.columns)));
}

/* refine_blocks advances `first`. It returns MF_INACCURATE if the leader is to go on there. */
static mf_status refine_blocks(mpi_state *a, public_call call, int64_t *first,
                               solve_summary *summary) {
    group *g = &a->group;
    const int64_t columns = call.vectors.columns;
    for (;; *first += min64(HOST_MAX_COLUMNS, columns - *first)) {
        const mf_status told =
            is_leader(g) ? report_progress(g->run, "solve", (double)*first, (double)columns)
                         : MF_OK;
        if (agree(g, told) != MF_OK) return status_of(g->run);
        if (*first == columns) return MF_OK;
        const mf_status status = refine_on_owners(
            a, later_columns(a, call.vectors, *first, HOST_MAX_COLUMNS), call.flags, summary);
        if (status != MF_OK) return status;
    }
}

static mf_status solve_by_factors(mpi_state *a, public_call call, double start) {
    mf_solver *s = a->solver;
    const statistics *stats = &s->stats;
    const int64_t timed = begin_span(&run_of(s)->times, "solve");
    solve_summary summary = {0};
    int64_t first = 0;
    mf_status status =
        suits_owners(a, call) ? refine_blocks(a, call, &first, &summary) : MF_INACCURATE;
    end_span(&run_of(s)->times, timed);
    if (status == MF_INACCURATE) {
        call.vectors = later_columns(a, call.vectors, first, INT64_MAX);
        status = through_leader(a, call, solve_whole);
    }
    if (status < MF_OK) return status;
    if (stats->known[STAT_BACKWARD_ERROR])
        summary.backward_error = fmax(summary.backward_error, stats->value[STAT_BACKWARD_ERROR]);
    if (stats->known[STAT_ITERATIONS])
        summary.steps = max32(summary.steps, (int)stats->value[STAT_ITERATIONS]);
    record_solve(s, summary, start);
    return status;
}

mf_status solve_collectively(mpi_state *a, public_call call) {
    mf_solver *s = a->solver;
    const double start = omp_get_wtime();
    call.vectors.b.rows = call.vectors.x.rows = (int32_t)a->given[a->group.rank].rows;
    mf_status status = is_leader(&a->group) ? require_system(s, call.name) : MF_OK;
    if (status == MF_OK) status = check_solve(s, call.name, call.vectors);
    status = agree(&a->group, status);
    if (status == MF_OK && iterates(a->system)) status = run_on_leader(a, prepare_iteration, &call);
    if (status != MF_OK) return status;
    forget_from(s, FIRST_OF_SOLVE);
    if (!iterates(a->system)) return solve_by_factors(a, call, start);
    return suits_owners(a, call) ? iterate_on_owners(a, call.vectors, call.flags, start)
                                 : iterate_on_leader(a, call);
}

mf_status solve_part_collectively(mpi_state *a, public_call call) {
    call.vectors.b.rows = call.vectors.x.rows = (int32_t)a->given[a->group.rank].rows;
    mf_status status = require_factors(a->solver, call.name);
    if (status == MF_OK) status = check_solve(a->solver, call.name, call.vectors);
    status = agree(&a->group, status);
    return status == MF_OK ? through_leader(a, call, handle_solve_part) : status;
}

mf_status null_space_collectively(mpi_state *a, public_call call) {
    mf_solver *s = a->solver;
    mf_status status = require_factors(s, "mf_null_space");
    if (status == MF_OK && is_leader(&a->group)) status = require_present_factors(s, call.name);
    status = agree(&a->group, status);
    if (status != MF_OK || s->stats.value[STAT_ZERO] == 0) return status;
    dense_block *basis = &call.vectors.x;
    basis->rows = (int32_t)a->given[a->group.rank].rows;
    call.vectors.columns = (int64_t)s->stats.value[STAT_ZERO];
    if (basis->rows > 0 && (!basis->values || basis->ld < basis->rows))
        status = report(run_of(s), MF_BAD_CALL,
                        "mf_null_space: basis is NULL, or ld is below the own rows");
    status = agree(&a->group, status);
    return status == MF_OK ? through_leader(a, call, handle_null_space) : status;
}
