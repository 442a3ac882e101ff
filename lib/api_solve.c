/* The public interface: the solve. */
#include "lib/numerics.h"
#include "lib/solver.h"

#include <inttypes.h>
#include <omp.h>

/* Refinement stops by itself once it converges or stalls; this only bounds a slow crawl. */
enum { AUTOMATIC_REFINEMENT_STEPS = 10 };

static mf_status check_solve(mf_solver *s, const char *call, int64_t columns, dense_block b,
                             dense_block x) {
    runtime *run = &s->run;
    if (require_whole_factors(s, call) != MF_OK) return MF_BAD_CALL;
    if (columns < 0) return report(run, MF_BAD_CALL, "%s: columns is %" PRId64, call, columns);
    if (columns == 0 || b.rows == 0) return MF_OK;
    if (!b.values || !x.values) return report(run, MF_BAD_CALL, "%s: b or x is NULL", call);
    if (b.ld < b.rows || x.ld < x.rows)
        return report(run, MF_BAD_CALL, "%s: ldb is %" PRId64 " and ldx %" PRId64 ", but n is %d",
                      call, b.ld, x.ld, b.rows);
    if (b.values == x.values && b.ld != x.ld && columns > 1)
        return report(run, MF_BAD_CALL, "%s: x is b, but ldx is not ldb", call);
    return MF_OK;
}

/* Their GPU is the one that has the factors, if any has. */
static mf_status adopt_vectors(mf_solver *s, const void *b, const void *x) {
    mf_status status = has_gpu_fronts(&s->stored) ? MF_OK : open_gpu(&s->settings, &s->link);
    if (status == MF_OK) status = check_on_device(s, s->link.number, "b", b);
    if (status == MF_OK) status = check_on_device(s, s->link.number, "x", x);
    if (status == MF_OK) follow_caller(s);
    return status;
}

mf_status solve_checked(mf_solver *s, right_hand_sides given, double start) {
    const int steps = (int)s->settings.value[OPTION_REFINE];
    const double tolerance = s->settings.value[OPTION_TOLERANCE];
    const refinement limits = {tolerance == AUTOMATIC ? numerics_of(&s->run)->tolerance : tolerance,
                               steps == AUTOMATIC ? AUTOMATIC_REFINEMENT_STEPS : steps,
                               steps == AUTOMATIC ? factor_strictly : NULL, s};
    solve_facts facts;
    forget_statistics(&s->stats, FIRST_OF_SOLVE);
    const int64_t timed = begin_span(&s->run.times, "solve");
    mf_status status = numerics_of(&s->run)->solve(&s->solving, given, limits, &facts);
    status = end_phase(s, status);
    end_span(&s->run.times, timed);
    if (status < MF_OK) return status;
    if (limits.most_steps > 0) set_statistic(&s->stats, STAT_BACKWARD_ERROR, facts.backward_error);
    set_statistic(&s->stats, STAT_ITERATIONS, facts.steps);
    set_statistic(&s->stats, STAT_SOLVE_SECONDS, omp_get_wtime() - start);
    return status;
}

mf_status mf_solve(mf_solver *solver, int64_t columns, const void *b, int64_t ldb, void *x,
                   int64_t ldx, unsigned flags) {
    const double start = omp_get_wtime();
    mf_solver *s = solver;
    mf_status status = begin_phase(s, __func__, flags, MF_ON_GPU);
    if (status != MF_OK) return status;
    const dense_block given = {(void *)b, ldb, s->tree.n, 0}, wanted = {x, ldx, s->tree.n, 0};
    const bool on_device = flags & MF_ON_GPU && columns > 0 && s->tree.n > 0;
    status = check_solve(s, __func__, columns, given, wanted);
    if (status == MF_OK && on_device) status = adopt_vectors(s, b, x);
    return status == MF_OK
               ? solve_checked(s, (right_hand_sides){columns, given, wanted, on_device}, start)
               : status;
}

mf_status mf_solve_part(mf_solver *solver, mf_part part, int64_t columns, const void *b,
                        int64_t ldb, void *x, int64_t ldx, unsigned flags) {
    mf_solver *s = solver;
    mf_status status = begin_phase(s, __func__, flags, 0);
    if (status != MF_OK) return status;
    const right_hand_sides given = {columns, {(void *)b, ldb, s->tree.n}, {x, ldx, s->tree.n}};
    status = check_solve(s, __func__, columns, given.b, given.x);
    if (status == MF_OK) status = require_regular(s, __func__);
    if (status == MF_OK && (part < MF_FORWARD || part > MF_BACKWARD))
        status = report(&s->run, MF_BAD_CALL, "mf_solve_part: there is no part %d", (int)part);
    if (status != MF_OK || columns == 0 || s->tree.n == 0) return status;
    return end_phase(s, numerics_of(&s->run)->solve_part(&s->solving, part, given));
}
