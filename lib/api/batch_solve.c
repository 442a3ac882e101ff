/* A batch's solve. Column c of member m is column m × columns + c of the caller's arrays. */
#include "lib/api/batch.h"

#include "lib/solve/blocks.h"

typedef struct {
    mf_solver *solver;
    right_hand_sides given;
    unsigned flags;
    linear_system *forest;
    double *error; /* by member */
    int steps;
} request;

/* move_members copies column c of every member between the caller's array and a column of the
 * forest. */
static void move_members(const request *q, bool inward, dense_block callers, int64_t c,
                         dense_block column) {
    const runtime *run = &q->forest->run;
    const int32_t count = q->solver->batch->count;
    callers = columns_at(run, callers, c, count);
    callers.ld *= q->given.columns;
    const dense_block ours = {column.values, callers.rows, callers.rows, count};
    if (!q->given.on_device) {
        move_block(&q->forest->link, inward ? TO_DEVICE : FROM_DEVICE, inward ? callers : ours,
                   inward ? ours : callers);
        return;
    }
    for (int32_t m = 0; m < count; m += GPU_MAX_COLUMNS) {
        const int32_t some = min32(GPU_MAX_COLUMNS, count - m);
        gpu_vectors.copy(&q->forest->solving, columns_at(run, inward ? callers : ours, m, some),
                         columns_at(run, inward ? ours : callers, m, some));
    }
}

/* The forest's own check is on all of x at once, in which a large member could hide a small one. */
static mf_status check_members(request *q, dense_block b, dense_block x) {
    solve_context *work = &q->forest->solving;
    reduce_b(work, &gpu_vectors, b);
    if (work->conjugated) gpu_vectors.conjugate(work, x);
    return find_member_errors(q->forest, q->solver->batch->count, b, x, q->error);
}

/* solve_columns needs no copies where the caller's one column is the forest's already. */
static mf_status solve_columns(request *q, dense_block out, int64_t first, int32_t count) {
    linear_system *forest = q->forest;
    const right_hand_sides *given = &q->given;
    const int32_t rows = forest->tree.n;
    dense_block b = {given->b.values, rows, rows, count}, x = {out.values, rows, rows, count};
    const bool copies = given->columns > 1 || !given->on_device || given->b.ld != given->b.rows ||
                        out.ld != out.rows || reduces(&forest->solving);
    if (copies)
        b = allocate_like(&gpu_vectors, &forest->solving, b),
        x = allocate_like(&gpu_vectors, &forest->solving, x);
    if (!b.values || !x.values) return MF_NO_MEMORY;
    for (int32_t c = 0; c < count && copies; c++)
        move_members(q, true, given->b, first + c, columns_at(&forest->run, b, c, 1));
    solve_summary summary;
    const mf_status status =
        solve_directly(forest, (right_hand_sides){count, b, x, true}, &summary);
    if (status < MF_OK) return status;
    q->steps = max32(q->steps, summary.steps);
    for (int32_t c = 0; c < count && copies; c++)
        move_members(q, false, out, first + c, columns_at(&forest->run, x, c, 1));
    return refinement_of(forest).max_steps > 0 ? check_members(q, b, x) : MF_OK;
}

/* solve_forest leaves those members due that it has not solved for. The forest never tries harder
 * than refinement, which is for each member to do. */
static mf_status solve_forest(request *q) {
    batch *all = q->solver->batch;
    linear_system *forest = q->forest = &all->forest->system;
    const refinement limits = refinement_of(&q->solver->system);
    forest->settings.value[OPTION_REFINE] = limits.max_steps;
    forest->settings.value[OPTION_TOLERANCE] = limits.tolerance;
    hand_down_progress(q->solver);
    begin_call(forest);
    orient(&forest->solving, q->flags);
    if (!solves_on_gpu(&forest->solving) ||
        (forest->matrix.form == PEELED_FORM && forest->solving.transposed))
        return MF_OK;

    mf_status status = MF_OK;
    link_enter(&forest->link, "solve the batch");
    const int borrowed = forest->link.borrowed_count;
    const int32_t width = max32(
        1,
        columns_that_fit(&forest->solving, (int32_t)min64(q->given.columns, GPU_MAX_COLUMNS)) / 2);
    for (int64_t first = 0; status == MF_OK && first < q->given.columns; first += width) {
        status =
            solve_columns(q, q->given.x, first, (int32_t)min64(width, q->given.columns - first));
        link_return(&forest->link, borrowed);
    }
    link_leave(&forest->link);
    all->is_factored = !link_error(&forest->link);
    status = end_phase(all->forest, status);
    if (!all->is_factored || status == MF_CANCELLED) return adopt_failure(q->solver, all->forest);
    for (int32_t m = 0; m < all->count && status == MF_OK; m++) {
        member *own = &all->members[m];
        own->error = q->error[m], own->steps = q->steps;
        own->is_due = own->is_apart || !(own->error <= limits.tolerance);
    }
    return MF_OK;
}

static dense_block share_of(const request *q, dense_block all, int32_t m) {
    return columns_at(run_of(q->solver), all, m * q->given.columns, 1);
}

/* A member that has no solution to give leaves no plausible x. */
static mf_status solve_member(mf_solver *own, int32_t m, const void *context) {
    const request *q = context;
    const dense_block b = share_of(q, q->given.b, m), x = share_of(q, q->given.x, m);
    mf_status status = q->solver->batch->members[m].factored;
    if (status >= MF_OK)
        status =
            mf_solve(own, q->given.columns, b.values, b.ld, x.values, x.ld, q->flags & ~MF_ON_GPU);
    for (int64_t c = 0; status < MF_OK && c < q->given.columns; c++)
        memset(columns_at(run_of(own), x, c, 1).values, 0xFF,
               x.rows * run_of(own)->kernels->scalar_bytes);
    return status;
}

static dense_block all_columns(const request *q, dense_block block) {
    block.columns = (int32_t)(q->given.columns * q->solver->batch->count);
    return block;
}

static dense_block allocate_on_host(const request *q, arena *memory) {
    const dense_block b = all_columns(q, q->given.b);
    return (dense_block){arena_allocate(memory, (int64_t)b.rows * b.columns,
                                        run_of(q->solver)->kernels->scalar_bytes),
                         b.rows, b.rows, b.columns};
}

/* copy_to_host returns a copy of one of the caller's arrays, whose values are NULL without memory.
 */
static dense_block copy_to_host(const request *q, dense_block block, arena *memory) {
    linear_system *one = &q->solver->system;
    const dense_block copy = allocate_on_host(q, memory);
    if (copy.values && q->given.on_device)
        move_block(&one->link, FROM_DEVICE, all_columns(q, block), copy);
    if (copy.values && !q->given.on_device)
        host_vectors.copy(&one->solving, all_columns(q, block), copy);
    return copy;
}

/* solve_apart takes a copy of b on the host, if one has been made. */
static mf_status solve_apart(request *q, dense_block kept_b, arena *scratch) {
    mf_solver *s = q->solver;
    request here = *q;
    bool any_due = false;
    for (int32_t m = 0; m < s->batch->count; m++) any_due |= s->batch->members[m].is_due;
    if (!any_due || set_apart(s, NULL) != MF_OK) return status_of(run_of(s));
    if (q->given.on_device) here.given.x = copy_to_host(q, q->given.x, scratch);
    if (kept_b.values || q->given.on_device)
        here.given.b = kept_b.values ? kept_b : copy_to_host(q, q->given.b, scratch);
    if (scratch->failed) return out_of_memory(run_of(s), "solving");
    if (link_status(&s->system.link) == MF_OK) work_on_members(s, "solve", solve_member, &here);
    if (q->given.on_device && status_of(run_of(s)) == MF_OK)
        move_block(&s->system.link, TO_DEVICE, here.given.x, all_columns(q, q->given.x));
    return link_error(&s->system.link) ? link_status(&s->system.link) : status_of(run_of(s));
}

mf_status solve_batch(mf_solver *s, right_hand_sides given, unsigned flags) {
    batch *all = s->batch;
    if (given.columns > INT32_MAX / all->count)
        return report(run_of(s), MF_BAD_CALL, "mf_solve: the batch has too many columns");
    if (given.columns == 0 || given.b.rows == 0) return MF_OK;
    SCOPED arena scratch = {.counter = &run_of(s)->host_memory};
    request q = {s, given, flags,
                 .error = arena_allocate_zeros(&scratch, all->count, sizeof(double))};
    for (member *m = all->members; m < all->members + all->count; m++)
        m->is_due = true, m->status = MF_OK;
    const bool in_forest = all->is_in_forest && !iterates(&s->system);
    /* The forest overwrites x before it knows which members will need their b again. */
    const dense_block kept_b = in_forest && given.b.values == given.x.values
                                   ? copy_to_host(&q, given.b, &scratch)
                                   : (dense_block){0};
    if (scratch.failed) return out_of_memory(run_of(s), "solving");
    mf_status status = in_forest ? solve_forest(&q) : MF_OK;
    if (status == MF_OK) status = solve_apart(&q, kept_b, &scratch);
    for (member *m = all->members; status != MF_OK && m < all->members + all->count; m++)
        if (m->is_due) m->status = status;
    return status == MF_OK ? conclude_batch(s, FIRST_OF_SOLVE) : status;
}
