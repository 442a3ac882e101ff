/* Solves, for a vector or the columns of a dense matrix. */
#include "factor.h"

/* Column-major right-hand sides and solutions. x may be b. */
typedef struct {
    PetscInt rows, columns;
    const PetscScalar *b;
    PetscInt ldb;
    PetscScalar *x;
    PetscInt ldx;
} block;

typedef enum { WHOLE, TRANSPOSED, FORWARD_HALF, BACKWARD_HALF } operation;

static void fill_with_infinity(block sides) {
    for (PetscInt j = 0; j < sides.columns; j++)
        for (PetscInt i = 0; i < sides.rows; i++) sides.x[(size_t)j * sides.ldx + i] = INFINITY;
}

static PetscBool has_finite_sides(block sides) {
    for (PetscInt j = 0; j < sides.columns; j++)
        if (!all_finite(sides.b + (size_t)j * sides.ldb, sides.rows)) return PETSC_FALSE;
    return PETSC_TRUE;
}

/* The halves are for one vector. */
static PetscErrorCode solve_finite(factorization *self, operation kind, block sides,
                                   mf_status *status) {
    PetscFunctionBegin;
    if (kind == FORWARD_HALF || kind == BACKWARD_HALF)
        PetscCall(solve_half(self, kind == FORWARD_HALF ? MF_FORWARD : MF_BACKWARD, sides.b,
                             sides.x, status));
    else if (self->singular)
        for (size_t j = 0; j < (size_t)sides.columns && *status == MF_OK; j++)
            PetscCall(solve_singular(self, kind == TRANSPOSED, sides.b + j * sides.ldb,
                                     sides.x + j * sides.ldx, status));
    else
        *status = mf_solve(self->solver, sides.columns, sides.b, sides.ldb, sides.x, sides.ldx,
                           kind == TRANSPOSED ? MF_TRANSPOSE : 0);
    PetscFunctionReturn(PETSC_SUCCESS);
}

/* `failed` is left to the caller, which first has arrays to give back. */
static PetscErrorCode solve_block(Mat factor, operation kind, block part, PetscBool *failed) {
    PetscFunctionBegin;
    factorization *self = factor->data;
    *failed = PETSC_FALSE;
    /* PETSc's solvers expect a NaN to come out again, and take it as the sign to back off. */
    if (factor->factorerrortype != MAT_FACTOR_NOERROR ||
        !holds_for_all(self, has_finite_sides(part))) {
        fill_with_infinity(part);
        PetscFunctionReturn(PETSC_SUCCESS);
    }
    mf_status status = MF_OK;
    if (factor->rmap->N > 0 && part.columns > 0) PetscCall(solve_finite(self, kind, part, &status));
    PetscCall(record_outcome(factor, status, PETSC_FALSE));
    *failed = self->last.status != MF_OK;
    PetscFunctionReturn(PETSC_SUCCESS);
}

/* A failure has to be an error: -ksp_type preonly reports convergence whatever is left in x. */
static PetscErrorCode refuse_if(PetscBool failed, Mat factor) {
    PetscFunctionBegin;
    const outcome *last = &((const factorization *)factor->data)->last;
    REQUIRE(!failed, communicator(factor),
            last->status == MF_INACCURATE ? PETSC_ERR_NOT_CONVERGED : PETSC_ERR_LIB, "mfsolve: %s",
            last->message);
    PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode solve_for_vector(Mat factor, operation kind, Vec b, Vec x) {
    PetscFunctionBegin;
    const PetscInt rows = factor->rmap->n;
    PetscInt rows_of_b, rows_of_x;
    PetscCall(VecGetLocalSize(b, &rows_of_b));
    PetscCall(VecGetLocalSize(x, &rows_of_x));
    REQUIRE(rows_of_b == rows && rows_of_x == rows, PETSC_COMM_SELF, PETSC_ERR_ARG_SIZ,
            "mfsolve: b and x must be spread over the ranks as the matrix's rows are");
    block part = {.rows = rows, .columns = 1, .ldb = rows, .ldx = rows};
    PetscBool failed;
    PetscCall(VecGetArrayRead(b, &part.b));
    PetscCall(VecGetArrayWrite(x, &part.x));
    PetscCall(solve_block(factor, kind, part, &failed));
    PetscCall(VecRestoreArrayWrite(x, &part.x));
    PetscCall(VecRestoreArrayRead(b, &part.b));
    PetscCall(refuse_if(failed, factor));
    PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode check_dense(Mat factor, Mat sides) {
    PetscFunctionBegin;
    PetscBool dense;
    PetscCall(
        PetscObjectBaseTypeCompareAny((PetscObject)sides, &dense, MATSEQDENSE, MATMPIDENSE, ""));
    REQUIRE(dense, communicator(factor), PETSC_ERR_ARG_WRONG,
            "mfsolve: B and X must be dense matrices, not %s", ((PetscObject)sides)->type_name);
    REQUIRE(sides->rmap->n == factor->rmap->n, PETSC_COMM_SELF, PETSC_ERR_ARG_SIZ,
            "mfsolve: B and X must be spread over the ranks as the matrix's rows are");
    PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode solve_for_matrix(Mat factor, operation kind, Mat b, Mat x) {
    PetscFunctionBegin;
    PetscCall(check_dense(factor, b));
    PetscCall(check_dense(factor, x));
    block part = {.rows = factor->rmap->n, .columns = b->cmap->N};
    PetscBool failed;
    PetscCall(MatDenseGetLDA(b, &part.ldb));
    PetscCall(MatDenseGetLDA(x, &part.ldx));
    PetscCall(MatDenseGetArrayRead(b, &part.b));
    PetscCall(MatDenseGetArray(x, &part.x));
    PetscCall(solve_block(factor, kind, part, &failed));
    PetscCall(MatDenseRestoreArray(x, &part.x));
    PetscCall(MatDenseRestoreArrayRead(b, &part.b));
    PetscCall(refuse_if(failed, factor));
    PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode solve_vector(Mat factor, Vec b, Vec x) {
    return solve_for_vector(factor, WHOLE, b, x);
}

PetscErrorCode solve_vector_transposed(Mat factor, Vec b, Vec x) {
    return solve_for_vector(factor, TRANSPOSED, b, x);
}

PetscErrorCode solve_forward(Mat factor, Vec b, Vec x) {
    return solve_for_vector(factor, FORWARD_HALF, b, x);
}

PetscErrorCode solve_backward(Mat factor, Vec b, Vec x) {
    return solve_for_vector(factor, BACKWARD_HALF, b, x);
}

PetscErrorCode solve_matrix(Mat factor, Mat b, Mat x) {
    return solve_for_matrix(factor, WHOLE, b, x);
}

PetscErrorCode solve_matrix_transposed(Mat factor, Mat b, Mat x) {
    return solve_for_matrix(factor, TRANSPOSED, b, x);
}
