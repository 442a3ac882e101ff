/* The solve and its parts, with and without a Schur complement. All work in place on x. */
#include "pardiso.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* A solution is the right-hand sides on their way to being solved. */
typedef struct {
    linear_system *system;
    char *x;
    int64_t n, columns;
    size_t scalar;  /* the bytes of an entry */
    unsigned flags; /* of the solve */
} solution;

static char *entry(const solution *s, int64_t row, int64_t column) {
    return s->x + s->scalar * (size_t)(row + column * s->n);
}

static mf_status solve_whole(const solution *s) {
    return judge_solve(s->system,
                       mf.solve(s->system->solver, s->columns, s->x, s->n, s->x, s->n, s->flags));
}

static mf_status solve_part(const solution *s, mf_part part) {
    return checked(s->system, mf.solve_part(s->system->solver, part, s->columns, s->x, s->n, s->x,
                                            s->n, s->flags));
}

/* Real k of an array is a real entry, or one part of a complex one. */
static double real_at(const solution *s, const void *array, int64_t k) {
    return s->system->flags & MF_SINGLE ? ((const float *)array)[k] : ((const double *)array)[k];
}

static void set_real(const solution *s, void *array, int64_t k, double value) {
    if (s->system->flags & MF_SINGLE)
        ((float *)array)[k] = (float)value;
    else
        ((double *)array)[k] = value;
}

static int reals_in_entry(const solution *s) { return s->system->flags & MF_HERMITIAN ? 2 : 1; }

/* The halves are the root of D⁻¹ times ones. Both parts of a complex entry get that real number. */
static mf_status find_halves(pardiso_matrix *matrix, const solution *s) {
    const solution ones = {
        .system = s->system, .x = malloc(s->scalar * (size_t)s->n), .n = s->n, .columns = 1};
    if (!ones.x) return lack_memory();
    const int64_t reals = s->n * reals_in_entry(s);
    for (int64_t k = 0; k < reals; k++) set_real(s, ones.x, k, 1);
    const mf_status status = solve_part(&ones, MF_DIAGONAL);
    for (int64_t k = 0; k < reals; k++) set_real(s, ones.x, k, sqrt(real_at(s, ones.x, k)));
    if (status == MF_OK)
        matrix->halves = ones.x;
    else
        free(ones.x);
    return status;
}

static mf_status apply_halves(pardiso_matrix *matrix, const solution *s) {
    const mf_status status = matrix->halves ? MF_OK : find_halves(matrix, s);
    for (int64_t column = 0; status == MF_OK && column < s->columns; column++) {
        char *x = entry(s, 0, column);
        for (int64_t k = 0; k < s->n * reals_in_entry(s); k++)
            set_real(s, x, k, real_at(s, x, k) * real_at(s, matrix->halves, k));
    }
    return status;
}

/* MKL's factors are L Lᵀ for a definite type and L U for an unsymmetric one. There its phase 332
 * does nothing, and a program may skip it, so D goes into the other two. */
static mf_status solve_phase(pardiso_matrix *matrix, const pardiso_call *call, const solution *s) {
    const bool is_split = is_definite(call->mtype), is_lu = s->system->flags & MF_UNSYMMETRIC;
    mf_status status = MF_OK;
    if (call->phase == FORWARD) status = solve_part(s, MF_FORWARD);
    if (status == MF_OK && is_split && call->phase != DIAGONAL) status = apply_halves(matrix, s);
    if (status == MF_OK && !is_split && call->phase == (is_lu ? FORWARD : DIAGONAL))
        status = solve_part(s, MF_DIAGONAL);
    if (status == MF_OK && call->phase == BACKWARD) status = solve_part(s, MF_BACKWARD);
    return status;
}

/* move_schur_rows copies the rows of the Schur unknowns between `whole` and `part`. */
static void move_schur_rows(const pardiso_handle *handle, const solution *whole,
                            const solution *part, bool to_part) {
    const int base = whole->system->flags & MF_ONE_BASED ? 1 : 0;
    for (int64_t column = 0; column < whole->columns; column++)
        for (int64_t k = 0; k < part->n; k++) {
            char *there = entry(whole, handle->schur[k] - base, column),
                 *here = entry(part, k, column);
            memcpy(to_part ? here : there, to_part ? there : here, whole->scalar);
        }
}

/* Between the phases the Schur rows hold the condensed b, and then their solution. The interior
 * rows keep b. */
static mf_status solve_by_schur(const pardiso_handle *handle, pardiso_matrix *matrix,
                                const pardiso_call *call, const solution *s) {
    const bool is_whole = call->phase < FORWARD;
    if ((is_whole || call->phase == DIAGONAL) && handle->schur_mode != SCHUR_AND_SOLVES)
        return REFUSE("phase %" PRId64 " with a Schur complement needs iparm[35] = 2", call->phase);
    if (s->flags) return REFUSE("iparm[11] with a Schur complement is not supported");
    solution y = *s;
    y.system = &matrix->complement;
    y.n = handle->schur_count;
    y.x = malloc(s->scalar * (size_t)y.n * (size_t)s->columns);
    if (!y.x) return lack_memory();
    move_schur_rows(handle, s, &y, true);

    mf_solver *solver = s->system->solver;
    mf_status status = MF_OK;
    if (is_whole || call->phase == FORWARD)
        status = judge_solve(s->system, mf.condense(solver, s->columns, s->x, s->n, y.x, y.n, 0));
    if (status >= MF_OK && (is_whole || call->phase == DIAGONAL)) status = solve_whole(&y);
    if (status >= MF_OK && (is_whole || call->phase == BACKWARD))
        status = judge_solve(s->system,
                             mf.expand(solver, s->columns, s->x, s->n, y.x, y.n, s->x, s->n, 0));
    move_schur_rows(handle, s, &y, false);
    free(y.x);
    return status;
}

/* The complement is one element, which has all of its unknowns. */
static mf_status factor_complement(const pardiso_handle *handle, pardiso_matrix *matrix,
                                   const void *values) {
    const int64_t count = handle->schur_count, start[] = {0, count};
    int64_t *unknown = malloc(sizeof *unknown * (size_t)count);
    if (!unknown) return lack_memory();
    for (int64_t k = 0; k < count; k++) unknown[k] = k;
    const unsigned kind = matrix->system.flags & ~MF_ONE_BASED;
    const pattern dense = {.form = BY_ELEMENTS,
                           .flags = kind | MF_INDEX64 | (kind & MF_UNSYMMETRIC ? 0 : MF_FULL),
                           .is_definite = is_definite(handle->mtype),
                           .n = count,
                           .count = 1,
                           .first = start,
                           .second = unknown};
    const mf_status status = analyze_system(&matrix->complement, &dense, values, NULL);
    free(unknown);
    return status == MF_OK ? factor_as_regular(&matrix->complement, values, NULL) : status;
}

mf_status give_schur(const pardiso_handle *handle, pardiso_matrix *matrix, pardiso_call *call) {
    const int64_t count = handle->schur_count;
    const size_t scalar = scalar_bytes(matrix->system.flags), bytes = scalar * count * count;
    const solution by_columns = {.x = malloc(bytes), .n = count, .scalar = scalar};
    const solution by_rows = {
        .x = call->phase % 10 == 2 ? call->x : NULL, .n = count, .scalar = scalar};
    mf_status status =
        by_columns.x
            ? checked(&matrix->system, mf.get_schur(matrix->system.solver, by_columns.x, count, 0))
            : lack_memory();
    for (int64_t i = 0; status == MF_OK && by_rows.x && i < count; i++)
        for (int64_t j = 0; j < count; j++)
            memcpy(entry(&by_rows, j, i), entry(&by_columns, i, j), scalar);
    if (status < MF_OK) poison(by_rows.x, bytes);
    if (status == MF_OK && handle->schur_mode == SCHUR_AND_SOLVES) {
        status = factor_complement(handle, matrix, by_columns.x);
        const inertia rest = matrix->complement.inertia;
        call->iparm[PERTURBED_PIVOTS] += rest.zero;
        if (call->mtype < 0) call->iparm[POSITIVE] += rest.positive;
        if (call->mtype < 0) call->iparm[NEGATIVE] += rest.negative;
    }
    free(by_columns.x);
    return status;
}

/* Under iparm[30] = 1 or 2, b counts as zero wherever perm is not 1. All of x is computed. */
static mf_status clear_unmarked(const pardiso_call *call, const solution *s) {
    if (!call->perm) return REFUSE("perm is NULL");
    for (int64_t column = 0; column < s->columns; column++)
        for (int64_t k = 0; k < s->n; k++)
            if (integer_at(call->perm, k, call->is_wide) != 1)
                memset(entry(s, k, column), 0, s->scalar);
    return MF_OK;
}

mf_status solve(const pardiso_handle *handle, pardiso_matrix *matrix, pardiso_call *call) {
    int64_t *iparm = call->iparm;
    linear_system *system = &matrix->system;
    const solution s = {
        .system = system,
        .x = iparm[SOLUTION_IN_B] == 1 ? call->b : call->x,
        .n = call->n,
        .columns = call->nrhs,
        .scalar = scalar_bytes(system->flags),
        .flags = solve_flags(system, iparm[TRANSPOSITION] != 0, iparm[TRANSPOSITION] == 1)};
    if (!system->has_factors)
        return REFUSE("phase %" PRId64 " needs a factorization that has succeeded", call->phase);
    if (call->nrhs < 0) return REFUSE("nrhs is %" PRId64, call->nrhs);
    if (call->nrhs == 0) return MF_OK;
    if (!call->b || !s.x) return REFUSE("b or x is NULL");
    if (s.x != call->b) memmove(s.x, call->b, s.scalar * (size_t)s.n * (size_t)s.columns);

    mf_status status = MF_OK;
    if ((iparm[PARTIAL_SOLVE] == 1 || iparm[PARTIAL_SOLVE] == 2) && call->phase <= FORWARD)
        status = clear_unmarked(call, &s);
    /* Under iparm[3], phase 33 is to solve with the present values, from the old factors. */
    if (status == MF_OK && iparm[ITERATION] && call->phase == 33)
        status = checked(system, mf.update_values(system->solver, call->a, 0));
    if (status != MF_OK) return status;

    if (handle->schur_count) return solve_by_schur(handle, matrix, call, &s);
    if (call->phase >= FORWARD) return solve_phase(matrix, call, &s);
    status = solve_whole(&s);
    iparm[REFINEMENT_STEPS] = (int64_t)statistic(system, "iterations");
    if (iparm[ITERATION]) iparm[ITERATIONS] = iparm[REFINEMENT_STEPS] + 1;
    return status;
}
