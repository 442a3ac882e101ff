/* The numeric factorization, and with it the analysis, which is better for seeing the values. */
#include "factor.h"

#include <string.h>

static const unsigned build_flags = (PetscDefined(USE_64BIT_INDICES) ? MF_INDEX64 : 0) |
                                    (PetscDefined(USE_REAL_SINGLE) ? MF_SINGLE : 0);

static PetscInt count_entries(const entries *matrix) { return matrix->start[matrix->rows]; }

static PetscBool same_pattern(const entries *a, const entries *b) {
    return a->start && !memcmp(a->start, b->start, sizeof(PetscInt) * (size_t)(b->rows + 1)) &&
           !memcmp(a->column, b->column, sizeof(PetscInt) * (size_t)count_entries(b));
}

static PetscBool all_real(const entries *matrix) {
    for (PetscInt k = 0; k < count_entries(matrix); k++)
        if (PetscImaginaryPart(matrix->values[k]) != 0) return PETSC_FALSE;
    return PETSC_TRUE;
}

/* A kinds list has the flags under which the library may accept a matrix, the likeliest first. */
typedef struct {
    int count;
    unsigned flags[3];
} kinds;

/* Complex values may be symmetric or Hermitian. Real ones are both, and as Hermitian they have an
 * inertia. Of one triangle only the caller can tell; of two, this is a first guess. */
static unsigned choose_symmetry(const factorization *self, Mat matrix, const entries *own,
                                PetscBool upper_triangle) {
    if (!PetscDefined(USE_COMPLEX)) return 0;
    if (matrix->hermitian == PETSC_BOOL3_TRUE || holds_for_all(self, all_real(own)))
        return MF_HERMITIAN;
    return !upper_triangle && self->flags & MF_HERMITIAN ? MF_HERMITIAN : MF_COMPLEX;
}

/* An analysis for an LU takes any later values, and the library sees if they are symmetric. */
static kinds list_kinds(Mat factor, unsigned symmetry, PetscBool upper_triangle,
                        PetscBool reusable) {
    const factorization *self = factor->data;
    const unsigned general = MF_UNSYMMETRIC | (symmetry ? MF_COMPLEX : 0);
    if (upper_triangle) return (kinds){1, {symmetry}};
    if (reusable && self->flags & MF_UNSYMMETRIC) return (kinds){1, {general}};
    kinds list = {1, {MF_FULL | symmetry}};
    if (symmetry) list.flags[list.count++] = MF_FULL | (symmetry ^ (MF_COMPLEX | MF_HERMITIAN));
    if (factor->factortype == MAT_FACTOR_LU) list.flags[list.count++] = general;
    return list;
}

/* `reusable` says whether the solver holds an analysis of this pattern, before and after. */
static mf_status factor_as(factorization *self, PetscInt n, const entries *own, unsigned flags,
                           PetscBool *reusable) {
    if (!*reusable || flags != self->flags) {
        const mf_status status =
            mf_analyze_csr(self->solver, n, own->start, own->column, own->values, flags);
        self->flags = flags;
        *reusable = status == MF_OK;
        if (status != MF_OK) return status;
    }
    return mf_factor(self->solver, own->values, 0);
}

/* Factors, and keeps the matrix if it was analyzed. */
static PetscErrorCode factor_entries(Mat factor, Mat matrix, PetscBool upper_triangle, entries *own,
                                     mf_status *status, PetscBool *not_finite) {
    PetscFunctionBegin;
    factorization *self = factor->data;
    PetscBool reusable = holds_for_all(self, same_pattern(&self->given, own));
    const kinds list = list_kinds(factor, choose_symmetry(self, matrix, own, upper_triangle),
                                  upper_triangle, reusable);
    *status = MF_BAD_INPUT;
    for (int k = 0; k < list.count && *status == MF_BAD_INPUT && !*not_finite; k++) {
        *status = factor_as(self, factor->rmap->N, own, build_flags | list.flags[k], &reusable);
        *not_finite = *status == MF_BAD_INPUT &&
                      !holds_for_all(self, all_finite(own->values, count_entries(own)));
    }

    PetscCall(free_entries(&self->given));
    if (reusable) {
        self->given = *own;
        *own = (entries){0};
    }
    PetscFunctionReturn(PETSC_SUCCESS);
}

/* PETSc keeps a numerical failure in the factor matrix, for a caller that can try other values. It
 * only ever clears a zero pivot, so a NaN is one too, as in its own factorizations. */
static PetscErrorCode report_failure(Mat factor, Mat matrix) {
    PetscFunctionBegin;
    const outcome *last = &((const factorization *)factor->data)->last;
    MPI_Comm ranks = communicator(factor);
    REQUIRE(last->status != MF_BAD_CALL, ranks, PETSC_ERR_ARG_WRONG, "mfsolve: %s", last->message);
    REQUIRE(last->status != MF_BAD_INPUT || last->not_finite, ranks, PETSC_ERR_SUP, "mfsolve: %s%s",
            last->message,
            factor->factortype == MAT_FACTOR_LU ? "" : "; -pc_type lu takes unsymmetric matrices");

    PetscErrorCode code = PETSC_ERR_LIB;
    factor->factorerrortype = MAT_FACTOR_OTHER;
    if (last->status == MF_NO_MEMORY) {
        factor->factorerrortype = MAT_FACTOR_OUTMEMORY;
    } else if (last->status == MF_SINGULAR || last->status == MF_NOT_DEFINITE || last->not_finite) {
        factor->factorerrortype = MAT_FACTOR_NUMERIC_ZEROPIVOT;
        factor->factorerror_zeropivot_row =
            (PetscInt)statistic_or(factor->data, "failed_unknown", -1);
        factor->factorerror_zeropivot_value = 0;
        code =
            factor->factortype == MAT_FACTOR_LU ? PETSC_ERR_MAT_LU_ZRPVT : PETSC_ERR_MAT_CH_ZRPVT;
    }
    /* Other values will not bring back a GPU, and PETSc would not say what went wrong. */
    REQUIRE(!matrix->erroriffailure && factor->factorerrortype != MAT_FACTOR_OTHER, ranks, code,
            "mfsolve: %s", last->message);
    PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode record_outcome(Mat factor, mf_status status, PetscBool not_finite) {
    PetscFunctionBegin;
    factorization *self = factor->data;
    self->last.status = status;
    self->last.not_finite = not_finite;
    PetscCall(PetscStrncpy(self->last.message, mf_message(self->solver), TEXT_BYTES));
    if (self->last.message[0]) PetscCall(PetscInfo(factor, "mfsolve: %s\n", self->last.message));
    PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode drop_derived(factorization *self) {
    PetscFunctionBegin;
    PetscCall(PetscFree(self->inverse_root));
    PetscCall(PetscFree(self->null_bases));
    self->longest_side = 0;
    PetscFunctionReturn(PETSC_SUCCESS);
}

/* A program that asks for a shift wants no stop at a singular matrix. Multigrid asks for one on its
 * coarse grid, but forgets that when an option changes the type of the coarse solver. */
static PetscBool wants_best_effort(Mat factor, const MatFactorInfo *info) {
    const char *prefix = ((PetscObject)factor)->prefix;
    return (int)info->shifttype != MAT_SHIFT_NONE || (prefix && strstr(prefix, "mg_coarse_"));
}

PetscErrorCode factor_numeric(Mat factor, Mat matrix, const MatFactorInfo *info) {
    PetscFunctionBegin;
    factorization *self = factor->data;
    PetscBool upper_triangle, not_finite = PETSC_FALSE;
    PetscCall(PetscObjectBaseTypeCompareAny((PetscObject)matrix, &upper_triangle, MATSEQSBAIJ,
                                            MATMPISBAIJ, ""));
    upper_triangle = upper_triangle || self->upper_triangle;

    entries own;
    mf_status status = MF_OK;
    PetscCall(drop_derived(self));
    PetscCall(read_entries(matrix, upper_triangle, &own));
    PetscCall(factor_entries(factor, matrix, upper_triangle, &own, &status, &not_finite));
    PetscCall(free_entries(&own));
    PetscCall(record_outcome(factor, status, not_finite));

    factor->assembled = PETSC_TRUE;
    factor->factorerrortype = MAT_FACTOR_NOERROR;
    self->singular = self->last.status == MF_SINGULAR;
    self->best_effort = wants_best_effort(factor, info);
    const PetscBool expected = self->singular && (self->best_effort || matrix->nullsp);
    if (self->last.status != MF_OK && !expected) PetscCall(report_failure(factor, matrix));
    PetscFunctionReturn(PETSC_SUCCESS);
}
