/* Takes the caller's right-hand sides through an iterative method, one at a time. Each crosses to
 * the side that iterates once, and its solution back. */
#include "lib/iterate/iteration.h"
#include "lib/solve/blocks.h"

#include <inttypes.h>
#include <stdio.h>

typedef struct {
    iteration it;
    right_hand_sides given;
    iteration_summary *summary;
    mf_status verdict;         /* the worst of the columns' */
    char words[MESSAGE_BYTES]; /* for the first column that has it */
} request;

static void transfer(request *q, bool inward, dense_block callers, void *ours) {
    vector_space *v = &q->it.space;
    const dense_block there =
        columns_at(v->work->run, callers, q->it.column - v->work->matrix->base, 1);
    const dense_block from = inward ? there : as_block(v, ours),
                      to = inward ? as_block(v, ours) : there;
    if (q->given.on_device == v->side->on_gpu)
        v->side->copy(v->work, from, to);
    else
        move_block(v->work->factors->gpu.link, inward == v->side->on_gpu ? TO_DEVICE : FROM_DEVICE,
                   from, to);
}

static void describe_ending(request *q, ending end) {
    const iteration *it = &q->it;
    const bool by_factors = it->rules.preconditioner == BY_FACTORS;
    const char *remedy =
        by_factors ? "call mf_factor anew, or try method=direct" : "try method=direct";
    char what[MESSAGE_BYTES / 2], column[40] = "";
    if (q->given.columns > 1) snprintf(column, sizeof column, " in column %" PRId64, it->column);
    if (end == NOT_DEFINITE) {
        snprintf(what, sizeof what, "needs a positive definite matrix, but found %s < 0",
                 it->breakdown);
        remedy = "try method=gmres or direct";
    } else if (end == BROKE_DOWN) {
        snprintf(what, sizeof what, "broke down: %s was zero or overflowed", it->breakdown);
    } else if (end == EXHAUSTED) {
        snprintf(what, sizeof what, "ran out of iterations");
        remedy = "raise max_iterations or tolerance, or try method=direct";
    } else if (end == STALLED) {
        snprintf(what, sizeof what, "stalled");
    } else {
        snprintf(what, sizeof what,
                 "found only a huge x, as if the matrix were singular and b not in its range");
    }
    q->verdict = end == NOT_DEFINITE ? MF_NOT_DEFINITE : MF_INACCURATE;
    snprintf(q->words, sizeof q->words,
             "%s %s%s; after %" PRId64 " iterations the backward error is %.1e, and the "
             "tolerance %g; %s",
             method_of(&it->rules)->name, what, column, it->count, it->error, it->rules.tolerance,
             remedy);
}

static void solve_column(request *q) {
    iteration *it = &q->it;
    const solve_context *work = it->space.work;
    transfer(q, true, q->given.b, it->b);
    reduce_b(work, it->space.side, as_block(&it->space, it->b));
    if (it->rules.takes_guess)
        transfer(q, true, q->given.x, it->best);
    else
        set_multiple(&it->space, it->best, 0, NULL);
    if (it->rules.takes_guess && work->conjugated)
        it->space.side->conjugate(work, as_block(&it->space, it->best));
    const ending end = iterate(it);
    if (end == FAILED) return;
    recover_x(work, it->space.side, as_block(&it->space, it->best));
    transfer(q, false, q->given.x, it->best);
    q->summary->iterations = max64(q->summary->iterations, it->count);
    q->summary->backward_error = fmax(q->summary->backward_error, it->error);
    if (end == NOT_DEFINITE ? q->verdict != MF_NOT_DEFINITE : end != REACHED && q->verdict == MF_OK)
        describe_ending(q, end);
}

/* solve_columns takes an iteration that has been opened, well or not, and closes it. */
static mf_status solve_columns(request *q, growing_list *log) {
    vector_space *v = &q->it.space;
    runtime *run = v->work->run;
    q->it.log = log;
    for (int64_t c = 0; is_sound(v); c++) {
        if (report_progress(run, "solve", (double)c, (double)q->given.columns) != MF_OK ||
            c == q->given.columns)
            break;
        q->it.column = c + v->work->matrix->base;
        solve_column(q);
    }
    q->summary->is_timed = v->waits || !v->side->on_gpu;
    q->summary->seconds = v->seconds;
    close_space(v);
    if (!is_sound(v) || q->verdict == MF_OK) return status_of(run);
    if (q->verdict < MF_OK) return report(run, q->verdict, "%s", q->words);
    add_note(run, "%s", q->words);
    return q->verdict;
}

mf_status solve_iteratively(solve_context *work, const vector_side *side, right_hand_sides given,
                            iteration_rules rules, growing_list *log, iteration_summary *summary) {
    *summary = (iteration_summary){0};
    if (work->tree->n == 0 || given.columns == 0) return MF_OK;
    mf_status status = check_finite(work, given, given.b, "the right-hand side");
    if (status == MF_OK && rules.takes_guess)
        status = check_finite(work, given, given.x, "the first guess");
    if (status != MF_OK) return status;

    const bool suits_gpu =
        rules.preconditioner == BY_FACTORS ? solves_on_gpu(work) : work->matrix->valid & ON_GPU;
    if (!side) side = suits_gpu ? &gpu_vectors : &host_vectors;
    request q = {.given = given, .summary = summary};
    status = open_iteration(&q.it, work, side, rules);
    if (status == MF_NO_MEMORY && side->on_gpu) {
        close_space(&q.it.space);
        forgive(work->run);
        if (open_iteration(&q.it, work, &host_vectors, rules) == MF_OK)
            add_note(work->run, "iterated on the host, since the GPU has no room for the vectors");
    }
    return solve_columns(&q, log);
}
