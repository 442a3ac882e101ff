/* JOB = 2, with the null pivots, the determinant and the Schur complement. */
#include "mumps.h"

#include <math.h>
#include <stdlib.h>

/* CNTL(3) bounds the null pivots, and mfsolve's tolerance the null eigenvalues, of which there may
 * be more. The default tolerance finds no more than CNTL(3) would, so if the two counts agree, they
 * are MUMPS's. */
static bool factor_with_null_pivots(mumps_structure *id, linear_system *system,
                                    const scalar *values) {
    if (CNTL(3) < 0 && CNTL(3) != -1)
        return refuse(id, UNSUPPORTED, 0, "CNTL(3) < 0, an absolute threshold, is not supported");
    const double rounding = IS_SINGLE ? 1e-7 : 3e-15;
    const double bound = CNTL(3) > rounding ? fmin(CNTL(3), 1) : 0;
    mf_status status = factor_for_rank(system, values, bound);
    if (status != MF_SINGULAR || bound == 0) return succeeded(id, status, SINGULAR);
    const int64_t at_most = system->inertia.zero;
    status = factor_for_rank(system, values, 0);
    return succeeded(id, status, SINGULAR) &&
           (system->inertia.zero == at_most ||
            refuse(id, UNSUPPORTED, 0,
                   "CNTL(3) is not supported for this matrix, which has eigenvalues below it that "
                   "are not zero: with CNTL(3) = 0, the null pivots are those at rounding level"));
}

/* The left null vectors of a larger nullity would take too much memory for a mere test. */
enum { MOST_EQUAL_ROWS = 16 };

/* Where one row or column is a multiple of another, MUMPS's LU mostly leaves an exact zero
 * and ours a rounding. Each null vector then has two entries that are more than noise. */
static bool has_equal_rows(const linear_system *system) {
    const int64_t n = system->n, count = system->inertia.zero;
    if (has_local_null_space(system)) return true;
    if (count > MOST_EQUAL_ROWS) return false;
    const double noise = IS_SINGLE ? 1e-4 : 1e-9;
    scalar *left = malloc(sizeof *left * (size_t)(n * count));
    const bool is_found = left && mf.null_space(system->solver, left, n, MF_TRANSPOSE) >= MF_OK;
    int64_t rows = 0;
    for (int64_t i = 0; is_found && i < n; i++) {
        bool is_involved = false;
        for (int64_t j = 0; j < count; j++) is_involved |= magnitude(left[i + j * n]) > noise;
        rows += is_involved;
    }
    free(left);
    return is_found && rows <= 2 * count;
}

/* Under CNTL(4), MUMPS replaces a zero pivot and goes on. */
static bool factor_values(mumps_structure *id, mumps_instance *self, const scalar *values) {
    linear_system *system = &self->system;
    set_fraction(system, "pivot_threshold", CNTL(1) > 0 ? fmin(CNTL(1), 0.5) : 0.01);
    if (self->finds_null_pivots) return factor_with_null_pivots(id, system, values);
    const mf_status status = factor_as_regular(system, values, id->sym ? NULL : has_equal_rows);
    if (status != MF_SINGULAR || CNTL(4) >= 0) return succeeded(id, status, SINGULAR);
    return refuse(id, SINGULAR, id->n - self->schur_count - system->inertia.zero,
                  "the matrix is singular: a pivot is zero");
}

static bool factor_kept_values(mumps_structure *id, mumps_instance *self, const scalar *values) {
    scalar *kept = malloc(sizeof *kept * ((size_t)self->kept_count + 1));
    if (!kept) return out_of_memory(id);
    for (int64_t k = 0; k < self->kept_count; k++) kept[k] = values[self->kept[k]];
    const bool is_done = factor_values(id, self, kept);
    free(kept);
    return is_done;
}

/* Gaussian elimination on the null vectors picks a row for each, such that the matrix without
 * those rows has full rank. */
static void pick_rows(int64_t n, int64_t count, scalar *basis, MUMPS_INT *rows) {
    for (int64_t j = 0; j < count; j++) {
        const scalar *vector = basis + j * n;
        int64_t pivot = 0;
        for (int64_t i = 1; i < n; i++)
            if (magnitude(vector[i]) > magnitude(vector[pivot])) pivot = i;
        rows[j] = (MUMPS_INT)pivot + 1;
        for (scalar *later = basis + (j + 1) * n; later < basis + count * n; later += n) {
            const scalar multiple = later[pivot] / vector[pivot];
            for (int64_t i = 0; multiple != 0 && i < n; i++) later[i] -= multiple * vector[i];
        }
    }
}

static mf_status pick_from_basis(const linear_system *system, MUMPS_INT *rows) {
    const int64_t n = system->n, count = system->inertia.zero;
    scalar *basis = malloc(sizeof *basis * (size_t)n * (size_t)count);
    if (!basis) return lack_memory();
    const mf_status status =
        checked(system, mf.null_space(system->solver, basis, n, solve_flags(system, true, false)));
    if (status >= MF_OK) pick_rows(n, count, basis, rows);
    free(basis);
    return status;
}

static mf_status list_null_unknowns(const linear_system *system, MUMPS_INT *rows) {
    int64_t *unknowns = malloc(sizeof *unknowns * (size_t)system->inertia.zero);
    if (!unknowns) return lack_memory();
    const mf_status status = checked(system, mf.null_unknowns(system->solver, unknowns));
    for (int64_t k = 0; status >= MF_OK && k < system->inertia.zero; k++)
        rows[k] = (MUMPS_INT)unknowns[k];
    free(unknowns);
    return status;
}

/* Where the null space is just some empty rows, as it often is, they need no basis. */
static bool give_null_pivots(mumps_structure *id, mumps_instance *self) {
    const linear_system *system = &self->system;
    const int64_t count = system->inertia.zero;
    id->pivnul_list = self->pivnul_list = malloc(sizeof *self->pivnul_list * ((size_t)count + 1));
    if (!self->pivnul_list) return out_of_memory(id);
    INFO(18) = INFOG(28) = (MUMPS_INT)count;
    if (count == 0) return true;
    const bool are_empty = id->sym && (int64_t)statistic(system, "null_unknowns") == count;
    return succeeded(id,
                     (are_empty ? list_null_unknowns : pick_from_basis)(system, self->pivnul_list),
                     SINGULAR);
}

/* The determinant is (RINFOG(12) + i RINFOG(13)) 2^INFOG(34). */
static bool give_determinant(mumps_structure *id, const linear_system *system) {
    const double bits = statistic(system, "log_abs_determinant") / M_LN2;
    if (isinf(bits))
        return refuse(id, UNSUPPORTED, 33,
                      "ICNTL(33), the determinant without the null pivots, is not supported");
    const char *name = IS_COMPLEX ? "determinant_angle" : "determinant_sign";
    double value;
    if (!succeeded(id, checked(system, mf.get(system->solver, name, &value)), UNSUPPORTED))
        return false;
    const double complex unit = IS_COMPLEX ? cexp(I * value) : value;
    const double exponent = floor(bits) + 1;
    INFOG(34) = (MUMPS_INT)exponent;
    RINFOG(12) = (real)(creal(unit) * exp2(bits - exponent));
    RINFOG(13) = (real)(cimag(unit) * exp2(bits - exponent));
    return true;
}

/* ICNTL(19) = 1 asks for it by rows, and 2 and 3 by columns. Of a symmetric one, 1 and 2 have the
 * lower triangle alone. */
static bool give_schur(mumps_structure *id, const mumps_instance *self) {
    const linear_system *system = &self->system;
    const int64_t count = self->schur_count, ld = self->schur_mode == 1 ? count : id->schur_lld;
    scalar *schur = (scalar *)id->schur;
    if (!succeeded(id, checked(system, mf.get_schur(system->solver, schur, ld, 0)), SINGULAR))
        return false;
    for (int64_t j = 0; self->schur_mode < 3 && j < count; j++)
        for (int64_t i = 0; i < j; i++) {
            const scalar upper = id->sym ? 0 : schur[i + j * ld], lower = schur[j + i * ld];
            schur[i + j * ld] = self->schur_mode == 1 ? lower : upper;
            schur[j + i * ld] = self->schur_mode == 1 ? upper : lower;
        }
    return true;
}

static void give_statistics(mumps_structure *id, const linear_system *system) {
    INFO(9) = INFO(27) = INFOG(9) = INFOG(29) = large_count(statistic(system, "factor_entries"));
    INFO(12) = INFOG(12) = id->sym ? (MUMPS_INT)system->inertia.negative : 0;
    INFO(13) = INFOG(13) = large_count(statistic(system, "delayed_pivots"));
    INFO(16) = INFO(22) = INFOG(18) = INFOG(19) = INFOG(21) = INFOG(22) =
        large_count(statistic(system, "host_bytes") / 1e6 + 1);
    INFO(23) = id->n;
    INFOG(25) = CNTL(4) >= 0 ? (MUMPS_INT)system->inertia.zero : 0;
    RINFO(3) = RINFOG(3) = (real)statistic(system, "flops");
}

static bool factor_and_give(mumps_structure *id, mumps_instance *self) {
    const scalar *values = values_of(id, self);
    if (!self->is_analyzed) return refuse(id, BAD_JOB, id->job, "this JOB needs an analysis");
    if (id->n != self->system.n)
        return refuse(id, BAD_N, id->n, "N has changed since the analysis");
    if (!values) return lack_array(id, A_OR_A_ELT, self->format ? "A_ELT" : "A");
    if (self->schur_count && !id->schur) return lack_array(id, SCHUR, "SCHUR");
    if (self->schur_count && self->schur_mode > 1 && id->schur_lld < self->schur_count)
        return refuse(id, BAD_SCHUR_LLD, id->schur_lld, "SCHUR_LLD is less than SIZE_SCHUR");
    const bool has_new_pattern = self->distribution == 1 || self->distribution == 2;
    if (has_new_pattern && !take_pattern(id, self, true, values)) return false;

    if (!(self->kept ? factor_kept_values : factor_values)(id, self, values)) return false;
    give_statistics(id, &self->system);
    return (!self->finds_null_pivots || give_null_pivots(id, self)) &&
           (!ICNTL(33) || give_determinant(id, &self->system)) &&
           (!self->schur_count || give_schur(id, self));
}

/* ICNTL(56) came with MUMPS 5.7, and ICNTL had 40 entries before 5.2. */
bool run_factorization(mumps_structure *id, mumps_instance *self) {
    free(self->pivnul_list);
    free(self->condensed);
    id->pivnul_list = self->pivnul_list = NULL;
    self->condensed = NULL;
    INFO(18) = INFOG(28) = 0;
    self->finds_null_pivots = ICNTL(24) == 1 || ICNTL(LENGTH(id->icntl) < 56 ? 24 : 56) == 1;
    self->system.has_factors = factor_and_give(id, self);
    return self->system.has_factors;
}
