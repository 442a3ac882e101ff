/* Iterative refinement, and GMRES on the factors where that stalls.
 *
 * The aim is a small componentwise backward error, in which no field can hide another. Entries of x
 * that should be zero come out as rounding noise, for which no such error is small; so entries
 * count as no smaller than a floor. Where even that stalls on the best factors that there are, the
 * floor is raised to ‖x‖∞, which makes the error normwise in the natural units. */
#include "lib/iterate/refine.h"

#include "lib/iterate/iteration.h"
#include "lib/solve/blocks.h"

/* A step that does not cut the error to this share has stalled. */
#define MIN_GAIN 0.5
#define NORMWISE 1.0
enum { GMRES_RESTART = 20, GMRES_STEPS = 3 * GMRES_RESTART };

/* One step of refinement takes the noise from the rounding level to well below this. */
double low_floor(const runtime *run) { return by_precision(run, 0x1p-40, 0x1p-16); }

/* Factors are rough if they are in floats, or of other values. */
static bool has_rough_factors(const block_solve *s) {
    return is_mixed(s->work->run) || is_outdated(s->work);
}

static bool is_open(const block_solve *s, int32_t c) { return s->error[c] > s->limits.tolerance; }

static bool any_open(const block_solve *s) {
    for (int32_t c = 0; c < s->b.columns; c++)
        if (is_open(s, c)) return true;
    return false;
}

static dense_block column_of(const block_solve *s, dense_block block, int32_t c) {
    return columns_at(s->work->run, block, c, 1);
}

/* consider takes the trial for column c if it is better, and says if another step is worthwhile. */
static bool consider(block_solve *s, int32_t c, double error) {
    if (!is_open(s, c) || !(error < s->error[c])) return false;
    const bool gained = error <= MIN_GAIN * s->error[c];
    s->error[c] = error;
    s->side->copy(s->work, column_of(s, s->trial, c), column_of(s, s->x, c));
    return gained && is_open(s, c);
}

void find_residual(block_solve *s) {
    s->side->residual(s->work, &(residual_job){s->b, s->x, s->r, s->floor}, s->error);
}

static mf_status refine(block_solve *s, double floor) {
    double error[GPU_MAX_COLUMNS];
    s->floor = floor;
    find_residual(s);
    for (bool going = any_open(s); going && s->steps_left > 0; s->steps_left--, s->steps++) {
        const mf_status status = s->side->substitute(s->work, s->r, &s->x, s->trial);
        if (status != MF_OK) return status;
        s->side->residual(s->work, &(residual_job){s->b, s->trial, s->r, floor}, error);
        going = false;
        for (int32_t c = 0; c < s->b.columns; c++) going |= consider(s, c, error[c]);
    }
    return MF_OK;
}

/* Rough factors go to the normwise error first, whose fall shows each step's gain. They never get
 * the raised floor in the end, since there are better factors to be had. */
static mf_status tighten(block_solve *s) {
    const bool is_due = has_rough_factors(s) && s->floor == NORMWISE && !any_open(s);
    return is_due ? refine(s, low_floor(s->work->run)) : MF_OK;
}

static mf_status allocate_vectors(block_solve *s) {
    if (s->b.values == s->x.values) {
        s->b = allocate_like(s->side, s->work, s->x);
        if (!s->b.values) return status_of(s->work->run);
        s->side->copy(s->work, s->x, s->b);
    }
    s->r = allocate_like(s->side, s->work, s->b);
    s->trial = allocate_like(s->side, s->work, s->b);
    return status_of(s->work->run);
}

mf_status solve_block(block_solve *s) {
    const bool is_bare = s->limits.max_steps == 0 && s->work->factors->null.part_count == 0;
    mf_status status = is_bare || s->r.values ? MF_OK : allocate_vectors(s);
    if (status == MF_OK) status = s->side->substitute(s->work, s->b, NULL, s->x);
    if (status != MF_OK || s->limits.max_steps == 0) return status;
    s->steps_left = s->limits.max_steps;
    if (!has_rough_factors(s)) {
        status = refine(s, low_floor(s->work->run));
        if (status != MF_OK || !any_open(s)) return status;
    }
    status = refine(s, NORMWISE);
    return status == MF_OK ? tighten(s) : status;
}

/* No effort takes an error below its own rounding. A singular system that stalls far above that has
 * no solution, rather than poor factors. */
static bool deserves_more(const block_solve *s, int32_t c) {
    const runtime *run = s->work->run;
    return s->limits.tries_harder && is_open(s, c) &&
           s->error[c] > 2 * by_precision(run, DBL_EPSILON, FLT_EPSILON) &&
           !(is_singular(s->work->factors) && s->error[c] > by_precision(run, 1e-9, 1e-4));
}

bool falls_short(const block_solve *s) {
    for (int32_t c = 0; c < s->b.columns; c++)
        if (deserves_more(s, c)) return true;
    return false;
}

/* run_gmres leaves its result for column c in the trial. It returns its steps. */
static int run_gmres(const block_solve *s, int32_t c) {
    const iteration_rules rules = {METHOD_GMRES, BY_FACTORS,    s->limits.tolerance,
                                   GMRES_STEPS,  GMRES_RESTART, .trusts_large_x = true};
    iteration it;
    if (open_iteration(&it, s->work, s->side, rules) == MF_OK) {
        s->side->copy(s->work, column_of(s, s->b, c), as_block(&it.space, it.b));
        s->side->copy(s->work, column_of(s, s->x, c), as_block(&it.space, it.best));
        iterate(&it);
        s->side->copy(s->work, as_block(&it.space, it.best), column_of(s, s->trial, c));
    }
    close_space(&it.space);
    return (int)it.count;
}

/* Outdated factors do not know whether the matrix is singular, where GMRES would find a huge x. */
mf_status iterate_on_stalled(block_solve *s) {
    int max_steps = 0;
    for (int32_t c = 0; c < s->b.columns && !is_outdated(s->work) && s->floor == NORMWISE; c++) {
        if (!isfinite(s->error[c]) || !deserves_more(s, c)) continue;
        max_steps = max32(max_steps, run_gmres(s, c));
        if (status_of(s->work->run) != MF_OK) return status_of(s->work->run);
        const residual_job job = {column_of(s, s->b, c), column_of(s, s->trial, c),
                                  column_of(s, s->r, c), NORMWISE};
        double error;
        s->side->residual(s->work, &job, &error);
        consider(s, c, error);
    }
    s->steps += max_steps;
    return tighten(s);
}

void add_solve_summary(solve_summary *summary, const block_solve *s) {
    summary->steps = max32(summary->steps, s->steps);
    for (int32_t c = 0; c < s->b.columns; c++)
        summary->backward_error = fmax(summary->backward_error, s->error[c]);
}
