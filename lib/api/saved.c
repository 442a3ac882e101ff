/* The public interface: saved factors. */
#include "lib/api/solver.h"

#include "lib/storage/saved.h"

#include <omp.h>

static mf_status begin_with_path(mf_solver *s, const char *call, const char *path) {
    const mf_status status = begin_phase_alone(s, call, 0, 0);
    return status != MF_OK || path ? status
                                   : report(run_of(s), MF_BAD_CALL, "%s: path is NULL", call);
}

mf_status mf_save(mf_solver *solver, const char *path) {
    GUEST_CALL;
    mf_status status = begin_with_path(solver, __func__, path);
    if (status == MF_OK) status = require_whole_factors(solver, __func__);
    if (status == MF_OK) status = require_present_factors(solver, __func__);
    if (status != MF_OK) return status;
    linear_system *s = &solver->system;
    return end_phase(solver, save_factors(&s->run, &s->matrix, &s->tree, &s->stored, path));
}

mf_status mf_load(mf_solver *solver, const char *path) {
    GUEST_CALL;
    const double start = omp_get_wtime();
    mf_status status = begin_with_path(solver, __func__, path);
    if (status == MF_OK) status = check_environment(solver);
    if (status != MF_OK) return status;
    forget_analysis(solver);
    status = load_system(&solver->system, path);
    if (status != MF_OK) forget_matrix(&solver->system);
    status = end_phase(solver, status);
    if (status != MF_OK) return status;
    set_statistic(&solver->stats, STAT_FACTOR_SECONDS, omp_get_wtime() - start);
    return is_singular(&solver->system.stored) ? note_singular(&solver->system) : MF_OK;
}

mf_status mf_get_matrix(mf_solver *solver, int64_t *row, int64_t *column, void *values,
                        unsigned *flags) {
    GUEST_CALL;
    const mf_status status = begin_phase_alone(solver, __func__, 0, 0);
    if (status != MF_OK) return status;
    sparse_matrix *a = &solver->system.matrix;
    if (!a->is_loaded || !has_values(&solver->system))
        return report(run_of(solver), MF_BAD_CALL,
                      "mf_get_matrix needs a successful mf_load first");
    const csr_matrix *csr = matrix_on_host(a);
    const int type = run_of(solver)->kernels->type;
    if (flags)
        *flags = (type & OF_FLOATS ? MF_SINGLE : 0) | (type & COMPLEX_SYMMETRIC ? MF_COMPLEX : 0) |
                 (type & COMPLEX_HERMITIAN ? MF_HERMITIAN : 0) | (a->base ? MF_ONE_BASED : 0) |
                 (a->may_be_unsymmetric ? MF_UNSYMMETRIC
                  : a->sources.full     ? MF_FULL
                                        : 0);
    if (values) recover_values(a, (span){0, csr->n}, 0, values);
    for (int32_t i = 0; i < csr->n; i++)
        for (int64_t p = csr->start[i]; p < csr->start[i + 1]; p++) {
            if (!(sides_of(&a->sources, p) & GIVEN)) continue;
            if (row) *row++ = i + a->base;
            if (column) *column++ = csr->column[p] + a->base;
        }
    return end_phase(solver, MF_OK);
}
