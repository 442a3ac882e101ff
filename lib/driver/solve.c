/* The direct method. It takes the caller's right-hand sides a block at a time to the side that
 * solves.
 *
 * That is the GPU while it has all the fronts and the matrix is regular. Otherwise, and for a block
 * that refinement there leaves short of the tolerance, the vectors are on the host, and only the
 * sweeps through the GPU's fronts go there. */
#include "lib/driver/system.h"
#include "lib/queries/queries.h"
#include "lib/solve/blocks.h"

#include <inttypes.h>

/* Refinement stops by itself once it converges or stalls; these only bound a slow crawl. Factors in
 * floats, or of other values, leave more to it. */
enum { AUTOMATIC_REFINEMENT_STEPS = 10, STEPS_ON_ROUGH_FACTORS = 30 };
/* A backward error of so many roundings may be b's own. */
#define ROUNDINGS_IN_B 1e3

double asked_tolerance(const linear_system *s) {
    const double tolerance = s->settings.value[OPTION_TOLERANCE];
    return tolerance == AUTOMATIC ? by_precision(&s->run, 1e-14, 1e-6) : tolerance;
}

refinement refinement_of(const linear_system *s) {
    const int steps = (int)s->settings.value[OPTION_REFINE];
    const bool rough = is_mixed(&s->run) || is_outdated(&s->solving);
    const int automatic = rough ? STEPS_ON_ROUGH_FACTORS : AUTOMATIC_REFINEMENT_STEPS;
    return (refinement){asked_tolerance(s), steps == AUTOMATIC ? automatic : steps,
                        steps == AUTOMATIC};
}

/* The null space of other values would only mislead. */
mf_status renew_if_singular(linear_system *s) {
    return is_outdated(&s->solving) && is_singular(&s->stored) ? factor_better(s, &(bool){false})
                                                               : MF_OK;
}

typedef struct {
    linear_system *system;
    refinement limits;
    solve_summary *summary;
    bool on_device;       /* the caller's arrays */
    int64_t first;        /* the number of the block's first column */
    int64_t unsolvable;   /* the first column that has no solution, or -1 */
    int64_t first_column; /* as in right_hand_sides */
} request;

/* solve_as_regular solves for column c with the plain factors, and refines. */
static void solve_as_regular(const block_solve *s, const residual_job *column, int32_t c) {
    vector_side plain = host_vectors;
    plain.substitute = substitute_plainly;
    solve_block(&(block_solve){s->work, s->limits, &plain, column->b, column->x, column->r,
                               columns_at(s->work->run, s->trial, c, 1)});
}

/* A solve takes the null vectors out of b and x. That is right only where b has no more than
 * rounding in them. Any other column gets what the factors give, as it would were the matrix called
 * regular: that is a slender model's deflection, and what inverse iteration needs. */
static mf_status check_range(request *q, block_solve *s, int64_t first) {
    runtime *run = s->work->run;
    const null_space *null = &s->work->factors->null;
    const bool has_basis =
        s->work->factors->summary.zero > null->dropped_count + null->hidden_count;
    const double rounding = fmax(q->limits.tolerance,
                                 ROUNDINGS_IN_B * by_precision(run, DBL_EPSILON, FLT_EPSILON / 10));
    bool has_changed = false;
    s->floor = s->floor > 0 ? s->floor : 1;
    find_residual(s);
    for (int32_t c = 0; c < s->b.columns && status_of(run) == MF_OK; c++) {
        const residual_job column = {columns_at(run, s->b, c, 1), columns_at(run, s->x, c, 1),
                                     columns_at(run, s->r, c, 1)};
        const bool has_stalled = has_basis && q->limits.tries_harder && s->error[c] > rounding;
        if (!has_stalled &&
            !queries_of(run)->has_no_solution(s->work, &column, q->limits.tolerance))
            continue;
        if (q->unsolvable < 0) q->unsolvable = first + c;
        if (has_basis) solve_as_regular(s, &column, c);
        has_changed |= has_basis;
    }
    if (has_changed) find_residual(s);
    return status_of(run);
}

static mf_status solve_on_host(request *q, dense_block b, dense_block x, int64_t first) {
    solve_context *work = &q->system->solving;
    block_solve s = {work, q->limits, &host_vectors, b, x};
    pool_reset(&work->vectors);
    if (reduces(work)) {
        host_vectors.copy(work, b, x);
        reduce_b(work, &host_vectors, s.b = x);
    }
    mf_status status = solve_block(&s);
    for (bool changed = true; status == MF_OK && changed && falls_short(&s);) {
        status = iterate_on_stalled(&s);
        if (status != MF_OK || !falls_short(&s)) break;
        status = factor_better(q->system, &changed);
        if (status == MF_OK && changed) status = solve_block(&s);
    }
    if (status == MF_OK && s.r.values && is_singular(work->factors) && !is_outdated(work))
        status = check_range(q, &s, first);
    if (status == MF_OK) recover_x(work, &host_vectors, x);
    add_solve_summary(q->summary, &s);
    return status;
}

static mf_status fetch_block(linear_system *s, dense_block b, arena *scratch,
                             dense_block *fetched) {
    *fetched = (dense_block){
        arena_allocate(scratch, (int64_t)b.rows * b.columns, s->run.kernels->scalar_bytes), b.rows,
        b.rows, b.columns};
    if (!fetched->values) return out_of_memory(&s->run, "solving");
    move_block(&s->link, FROM_DEVICE, b, *fetched);
    return link_status(&s->link);
}

/* solve_on_gpu sets `solved` if that is all. If not, and x has overwritten b, it fetches its copy.
 */
static mf_status solve_on_gpu(const request *q, dense_block b, dense_block x, arena *scratch,
                              dense_block *fetched, bool *solved) {
    linear_system *system = q->system;
    gpu_link *link = &system->link;
    const int borrowed = link->borrowed_count;
    block_solve s = {&system->solving, q->limits, &gpu_vectors, b, x};
    link_enter(link, "solve");
    const bool works_apart = !q->on_device || reduces(s.work);
    if (works_apart) s.b = s.x = allocate_like(&gpu_vectors, s.work, b);
    if (works_apart && s.b.values) {
        q->on_device ? gpu_vectors.copy(s.work, b, s.b) : move_block(link, TO_DEVICE, b, s.b);
        reduce_b(s.work, &gpu_vectors, s.b);
    }
    *solved = s.x.values && solve_block(&s) == MF_OK && !falls_short(&s);
    if (system->run.failure.cause == GPU_IS_FULL) forgive(&system->run);
    if (*solved) add_solve_summary(q->summary, &s);
    if (*solved && works_apart) {
        recover_x(s.work, &gpu_vectors, s.x);
        q->on_device ? gpu_vectors.copy(s.work, s.x, x) : move_block(link, FROM_DEVICE, s.x, x);
    }
    if (!*solved && !works_apart && s.b.values && s.b.values != b.values)
        fetch_block(system, s.b, scratch, fetched);
    link_return(link, borrowed);
    link_leave(link);
    link_status(link);
    return status_of(&system->run);
}

static mf_status solve_columns(request *q, dense_block b, dense_block x, arena *scratch) {
    linear_system *s = q->system;
    dense_block fetched = {0};
    bool solved = false;
    mf_status status = solves_on_gpu(&s->solving) && !is_singular(&s->stored)
                           ? solve_on_gpu(q, b, x, scratch, &fetched, &solved)
                           : MF_OK;
    if (solved) return status;
    if (status == MF_OK && q->on_device && !fetched.values)
        status = fetch_block(s, b, scratch, &fetched);
    for (int32_t first = 0; status == MF_OK && first < b.columns; first += HOST_MAX_COLUMNS) {
        const int32_t count = min32(HOST_MAX_COLUMNS, b.columns - first);
        status = solve_on_host(q, columns_at(&s->run, q->on_device ? fetched : b, first, count),
                               columns_at(&s->run, q->on_device ? fetched : x, first, count),
                               q->first_column + q->first + first);
    }
    if (status == MF_OK && q->on_device) move_block(&s->link, TO_DEVICE, fetched, x);
    return status == MF_OK ? link_status(&s->link) : status;
}

static mf_status conclude(const request *q) {
    runtime *run = &q->system->run;
    if (q->unsolvable >= 0)
        add_note(run,
                 "column %" PRId64
                 " of the right-hand side is not in the range of the matrix: either that is "
                 "singular and there is no solution, or it is too ill-conditioned and x has few "
                 "right digits",
                 q->unsolvable + q->system->matrix.base);
    else if (q->summary->backward_error > q->limits.tolerance && q->limits.max_steps > 0)
        add_note(run,
                 "the backward error is %.1e after %d refinement steps, above the tolerance of %g",
                 q->summary->backward_error, q->summary->steps, q->limits.tolerance);
    else
        return MF_OK;
    return MF_INACCURATE;
}

mf_status solve_directly(linear_system *s, right_hand_sides given, solve_summary *summary) {
    request q = {s, refinement_of(s), summary, given.on_device, 0, -1, given.first_column};
    *summary = (solve_summary){0};
    if (given.b.rows == 0) return MF_OK;
    mf_status status = check_finite(&s->solving, given, given.b, "the right-hand side");
    if (status == MF_OK && q.limits.max_steps > 0) status = renew_if_singular(s);
    for (int32_t count = 0; status == MF_OK; q.first += count) {
        status = report_progress(&s->run, "solve", (double)q.first, (double)given.columns);
        if (status != MF_OK || q.first == given.columns) break;
        count =
            columns_that_fit(&s->solving, (int32_t)min64(GPU_MAX_COLUMNS, given.columns - q.first));
        arena scratch = {.counter = &s->run.host_memory};
        status = solve_columns(&q, columns_at(&s->run, given.b, q.first, count),
                               columns_at(&s->run, given.x, q.first, count), &scratch);
        arena_free(&scratch);
    }
    return status == MF_OK ? conclude(&q) : status;
}
