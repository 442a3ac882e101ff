/* The solver type "mfsolve": its entry in PETSc's table, and the life of a factor matrix. */
#include "factor.h"

static const char solver_type[] = "mfsolve";

static PetscErrorCode get_solver_type(Mat factor, MatSolverType *type) {
    (void)factor;
    *type = solver_type;
    return PETSC_SUCCESS;
}

/* Only now has the factor matrix its prefix. The analysis waits for the values. */
static PetscErrorCode cholesky_symbolic(Mat factor, Mat matrix, IS order,
                                        const MatFactorInfo *info) {
    (void)matrix, (void)order, (void)info;
    return read_options(factor);
}

static PetscErrorCode lu_symbolic(Mat factor, Mat matrix, IS row_order, IS column_order,
                                  const MatFactorInfo *info) {
    (void)column_order;
    return cholesky_symbolic(factor, matrix, row_order, info);
}

static PetscErrorCode destroy(Mat factor) {
    PetscFunctionBegin;
    factorization *self = factor->data;
    mf_destroy(self->solver);
    PetscCall(free_entries(&self->given));
    PetscCall(drop_derived(self));
    PetscCall(PetscFree(factor->data));
    PetscCall(PetscObjectComposeFunction((PetscObject)factor, "MatFactorGetSolverType_C", NULL));
    PetscFunctionReturn(PETSC_SUCCESS);
}

static void set_operations(MatOps operations) {
    operations->choleskyfactorsymbolic = cholesky_symbolic;
    operations->choleskyfactornumeric = factor_numeric;
    operations->lufactorsymbolic = lu_symbolic;
    operations->lufactornumeric = factor_numeric;
    operations->solve = solve_vector;
    operations->solvetranspose = solve_vector_transposed;
    operations->forwardsolve = solve_forward;
    operations->backwardsolve = solve_backward;
    operations->matsolve = solve_matrix;
    operations->matsolvetranspose = solve_matrix_transposed;
    operations->getinertia = get_inertia;
    operations->getinfo = get_info;
    operations->view = view;
    operations->destroy = destroy;
}

static PetscErrorCode create_factor(Mat matrix, MatFactorType kind, Mat *created) {
    PetscFunctionBegin;
    MPI_Comm ranks = communicator(matrix);
    REQUIRE(matrix->rmap->N == matrix->cmap->N, ranks, PETSC_ERR_ARG_SIZ,
            "mfsolve: the matrix is %" PetscInt_FMT " by %" PetscInt_FMT ", not square",
            matrix->rmap->N, matrix->cmap->N);
    Mat factor;
    PetscCall(MatCreate(ranks, &factor));
    PetscCall(PetscLayoutReference(matrix->rmap, &factor->rmap));
    PetscCall(PetscLayoutReference(matrix->cmap, &factor->cmap));
    PetscCall(PetscObjectChangeTypeName((PetscObject)factor, solver_type));
    PetscCall(PetscFree(factor->solvertype));
    PetscCall(PetscStrallocpy(solver_type, &factor->solvertype));
    PetscCall(PetscObjectComposeFunction((PetscObject)factor, "MatFactorGetSolverType_C",
                                         get_solver_type));
    factor->factortype = kind;
    factor->preallocated = PETSC_TRUE;
    factor->trivialsymbolic = PETSC_TRUE;
    factor->canuseordering = PETSC_FALSE;

    factorization *self;
    PetscCall(PetscNew(&self));
    factor->data = self;
    set_operations(factor->ops);
    self->ranks = communicator(factor);
    self->first_row = factor->rmap->rstart;
    PetscCallMPI(MPI_Comm_size(ranks, &self->rank_count));
    PetscCall(create_solver(self, factor->rmap->n));
    *created = factor;
    PetscFunctionReturn(PETSC_SUCCESS);
}

/* The loader joins this library to any PETSc, but the structures are those of one build. */
static PetscErrorCode check_build(void) {
    PetscFunctionBegin;
    size_t index_bytes;
    PetscDataType scalar;
    PetscBool same;
    PetscInt major = 0, minor = 0;
    PetscCall(PetscDataTypeGetSize(PETSC_INT, &index_bytes));
    PetscCall(PetscDataTypeFromString("scalar", &scalar, &same));
    same = same && scalar == PETSC_SCALAR && index_bytes == sizeof(PetscInt);
    if (same) PetscCall(PetscGetVersionNumber(&major, &minor, NULL, NULL));
    REQUIRE(major == PETSC_VERSION_MAJOR && minor == PETSC_VERSION_MINOR, PETSC_COMM_SELF,
            PETSC_ERR_LIB,
            "libmfsolve_petsc.so is for PETSc %d.%d with %s scalars of %zu bytes and indices of "
            "%zu; build it again for this PETSc",
            PETSC_VERSION_MAJOR, PETSC_VERSION_MINOR,
            PetscDefined(USE_COMPLEX) ? "complex" : "real", sizeof(PetscScalar), sizeof(PetscInt));
    PetscFunctionReturn(PETSC_SUCCESS);
}

/* PETSc calls this when -dll_append loads the library. */
PetscErrorCode PetscDLLibraryRegister_mfsolve_petsc(void) {
    PetscFunctionBegin;
    const MatType formats[] = {MATSEQAIJ,  MATMPIAIJ,   MATSEQBAIJ,
                               MATMPIBAIJ, MATSEQSBAIJ, MATMPISBAIJ};
    PetscCall(check_build());
    /* Left to PETSc 3.18's MatSolverTypeRegister, this comes too late: PETSc loses its own types.
     */
    PetscCall(MatInitializePackage());
    for (size_t k = 0; k < sizeof formats / sizeof *formats; k++) {
        PetscCall(
            MatSolverTypeRegister(solver_type, formats[k], MAT_FACTOR_CHOLESKY, create_factor));
        PetscCall(MatSolverTypeRegister(solver_type, formats[k], MAT_FACTOR_LU, create_factor));
    }
    PetscFunctionReturn(PETSC_SUCCESS);
}
