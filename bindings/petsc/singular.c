/* Solves with a singular matrix that the program expects, such as that of a coarse grid.
 *
 * The residuals of an iteration have a part in the null space, if only from rounding. The library
 * answers that with an x that is huge along the null space, and would ruin the iteration. So from
 * the first such right-hand side on, x = A⁺ b: b loses its part in the null space of Aᴴ, and x
 * its part in that of A. */
#include "factor.h"

/* The part in the null space that rounding explains, as a share of the longest right-hand side so
 * far: a residual keeps the errors of the one that it came from, however small it gets. */
#define ROUNDING_SHARE PETSC_SQRT_MACHINE_EPSILON

static PetscScalar dot(const factorization *self, const PetscScalar *u, const PetscScalar *v) {
    PetscScalar sum = 0;
    for (PetscInt i = 0; i < self->given.rows; i++) sum += PetscConj(u[i]) * v[i];
    return sum_over_ranks(self, sum);
}

static PetscReal length(const factorization *self, const PetscScalar *v) {
    return PetscSqrtReal(PetscRealPart(dot(self, v, v)));
}

static void conjugate(PetscInt n, PetscScalar *v) {
    for (PetscInt i = 0; i < n; i++) v[i] = PetscConj(v[i]);
}

/* v −= Q Qᴴ v for the first `count` columns of the basis Q, and again for what rounding left.
 * It returns the length of what it removed. */
static PetscReal project(const factorization *self, const PetscScalar *basis, PetscInt count,
                         PetscScalar *v) {
    const PetscInt n = self->given.rows;
    PetscReal square = 0;
    for (PetscInt k = 0; k < 2 * count; k++) {
        const PetscScalar *q = basis + (size_t)(k % count) * n;
        const PetscScalar share = dot(self, q, v);
        for (PetscInt i = 0; i < n; i++) v[i] -= share * q[i];
        square += PetscRealPart(PetscConj(share) * share);
    }
    return PetscSqrtReal(square);
}

static unsigned flags_of(PetscBool adjoint) { return adjoint ? MF_TRANSPOSE | MF_CONJUGATE : 0; }

static PetscScalar *basis_of(const factorization *self, PetscBool adjoint) {
    return self->null_bases + (adjoint ? (size_t)self->given.rows * self->nullity : 0);
}

/* Forms the library's basis of a null space, and makes it orthonormal by Gram and Schmidt. */
static mf_status form_basis(const factorization *self, PetscBool adjoint) {
    const PetscInt n = self->given.rows;
    PetscScalar *basis = basis_of(self, adjoint);
    const mf_status status = mf_null_space(self->solver, basis, n, flags_of(adjoint));
    for (PetscInt k = 0; k < self->nullity && status >= MF_OK; k++) {
        PetscScalar *q = basis + (size_t)k * n;
        project(self, basis, k, q);
        const PetscReal size = length(self, q);
        for (PetscInt i = 0; i < n; i++) q[i] /= size;
    }
    return status;
}

static PetscErrorCode find_null_bases(factorization *self, mf_status *status) {
    PetscFunctionBegin;
    double zero = 0;
    *status = mf_get(self->solver, "zero", &zero);
    self->nullity = (PetscInt)zero;
    PetscCall(PetscMalloc1(2 * (size_t)self->given.rows * self->nullity + 1, &self->null_bases));
    if (*status == MF_OK) *status = form_basis(self, PETSC_FALSE);
    if (*status >= MF_OK) *status = form_basis(self, PETSC_TRUE);
    if (*status < MF_OK) PetscCall(PetscFree(self->null_bases));
    PetscFunctionReturn(PETSC_SUCCESS);
}

/* b and x are apart. */
static mf_status solve_projected(const factorization *self, PetscBool adjoint, const PetscScalar *b,
                                 PetscScalar *x) {
    const PetscInt n = self->given.rows;
    for (PetscInt i = 0; i < n; i++) x[i] = b[i];
    const PetscReal unbalanced = project(self, basis_of(self, !adjoint), self->nullity, x);
    /* Where the program wants a true solution, the library says why there is none. */
    if (!self->best_effort && unbalanced > ROUNDING_SHARE * self->longest_side)
        return mf_solve(self->solver, 1, b, n, x, n, flags_of(adjoint));
    const mf_status status = mf_solve(self->solver, 1, x, n, x, n, flags_of(adjoint));
    project(self, basis_of(self, adjoint), self->nullity, x);
    return status;
}

/* The transpose is solved for as the adjoint, between two conjugations. */
PetscErrorCode solve_singular(factorization *self, PetscBool transposed, const PetscScalar *b,
                              PetscScalar *x, mf_status *status) {
    PetscFunctionBegin;
    const PetscInt n = self->given.rows;
    PetscScalar *side;
    PetscCall(PetscMalloc1(n + 1, &side));
    PetscCall(PetscArraycpy(side, b, n));
    if (transposed) conjugate(n, side);
    self->longest_side = PetscMax(self->longest_side, length(self, side));
    if (!self->null_bases) {
        *status = mf_solve(self->solver, 1, side, n, x, n, flags_of(transposed));
        if (*status == MF_INACCURATE) PetscCall(find_null_bases(self, status));
    }
    if (self->null_bases) *status = solve_projected(self, transposed, side, x);
    if (transposed) conjugate(n, x);
    if (*status == MF_INACCURATE && self->best_effort) *status = MF_OK;
    PetscCall(PetscFree(side));
    PetscFunctionReturn(PETSC_SUCCESS);
}
