/* MatForwardSolve and MatBackwardSolve, the two halves of a solve that -ksp_pc_side symmetric puts
 * on either side of the matrix. With A = G D H, they are
 *
 *     D^(−1/2) G⁻¹  and  H⁻¹ D^(−1/2)   for a positive definite A, as with a Cholesky factor;
 *     G⁻¹           and  H⁻¹ D⁻¹        for any other, whose D has no real root. */
#include "factor.h"

static mf_status apply(const factorization *self, mf_part part, const PetscScalar *b,
                       PetscScalar *x) {
    const PetscInt n = self->given.rows;
    return mf_solve_part(self->solver, part, 1, b, n, x, n, 0);
}

static PetscBool is_positive_definite(const factorization *self) {
    return statistic_or(self, "positive", -1) == statistic_or(self, "n", 0);
}

/* Weights from 1 to 2, which the golden ratio keeps far apart for neighbouring unknowns. */
static PetscReal weight(const factorization *self, PetscInt row) {
    return 1 + fmod(0.6180339887498949 * (self->first_row + row), 1);
}

/* Sets `sums` to D⁻¹ times ones. That is the diagonal of D⁻¹ unless D has 2×2 blocks, which show
 * in that D⁻¹ does not commute with the weights. */
static mf_status probe_diagonal(const factorization *self, PetscScalar *sums, PetscScalar *weighted,
                                PetscBool *has_blocks) {
    const PetscReal rounding = 16 * PETSC_MACHINE_EPSILON;
    for (PetscInt i = 0; i < self->given.rows; i++) sums[i] = 1, weighted[i] = weight(self, i);
    mf_status status = apply(self, MF_DIAGONAL, sums, sums);
    if (status == MF_OK) status = apply(self, MF_DIAGONAL, weighted, weighted);
    *has_blocks = PETSC_FALSE;
    for (PetscInt i = 0; i < self->given.rows && status == MF_OK; i++)
        if (PetscAbsScalar(weighted[i] / weight(self, i) - sums[i]) >
            rounding * PetscAbsScalar(sums[i]))
            *has_blocks = PETSC_TRUE;
    *has_blocks = !holds_for_all(self, !*has_blocks);
    return status;
}

/* Pivots in order make D diagonal. The option was not "yes" before, or D would have no blocks. */
static mf_status factor_in_order(const factorization *self) {
    mf_set(self->solver, "definite", "yes");
    const mf_status status = mf_factor(self->solver, self->given.values, 0);
    mf_set(self->solver, "definite", "auto");
    return status;
}

static PetscErrorCode find_inverse_root(factorization *self, mf_status *status) {
    PetscFunctionBegin;
    PetscScalar *root, *scratch;
    PetscBool has_blocks;
    PetscCall(PetscMalloc1(self->given.rows + 1, &root));
    PetscCall(PetscMalloc1(self->given.rows + 1, &scratch));
    *status = probe_diagonal(self, root, scratch, &has_blocks);
    if (has_blocks) *status = factor_in_order(self);
    if (has_blocks && *status == MF_OK) *status = probe_diagonal(self, root, scratch, &has_blocks);
    if (*status == MF_OK) {
        for (PetscInt i = 0; i < self->given.rows; i++)
            root[i] = PetscSqrtReal(PetscRealPart(root[i]));
        self->inverse_root = root;
    } else {
        PetscCall(PetscFree(root));
    }
    PetscCall(PetscFree(scratch));
    PetscFunctionReturn(PETSC_SUCCESS);
}

static void scale_by_root(const factorization *self, const PetscScalar *b, PetscScalar *x) {
    for (PetscInt i = 0; i < self->given.rows; i++) x[i] = self->inverse_root[i] * b[i];
}

PetscErrorCode solve_half(factorization *self, mf_part half, const PetscScalar *b, PetscScalar *x,
                          mf_status *status) {
    PetscFunctionBegin;
    *status = MF_OK;
    if (!self->inverse_root && is_positive_definite(self))
        PetscCall(find_inverse_root(self, status));
    if (*status != MF_OK) PetscFunctionReturn(PETSC_SUCCESS);

    if (half == MF_FORWARD) {
        *status = apply(self, MF_FORWARD, b, x);
        if (*status == MF_OK && self->inverse_root) scale_by_root(self, x, x);
    } else {
        if (self->inverse_root)
            scale_by_root(self, b, x);
        else
            *status = apply(self, MF_DIAGONAL, b, x);
        if (*status == MF_OK) *status = apply(self, MF_BACKWARD, x, x);
    }
    PetscFunctionReturn(PETSC_SUCCESS);
}
