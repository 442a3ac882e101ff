/* What cannot be solved must end in a diverged reason or in an error that names the cause. */
#include <string.h>

#include "grid.h"

enum { SIDE = 12 };

typedef struct {
    Mat matrix;
    Vec wanted, b, x;
    KSP solver;
} trial;

/* `options` have the prefix "my_". */
static PetscErrorCode begin(grid shape, const char *options, trial *test) {
    PetscCall(PetscOptionsClear(NULL));
    PetscCall(PetscOptionsInsertString(NULL, "-my_ksp_type preonly -my_pc_type lu "
                                             "-my_pc_factor_mat_solver_type mfsolve"));
    PetscCall(PetscOptionsInsertString(NULL, options));
    PetscCall(create_grid(shape, &test->matrix));
    PetscCall(create_system(test->matrix, PETSC_FALSE, &test->wanted, &test->b));
    PetscCall(VecDuplicate(test->b, &test->x));
    PetscCall(KSPCreate(PETSC_COMM_WORLD, &test->solver));
    PetscCall(KSPSetOptionsPrefix(test->solver, "my_"));
    PetscCall(KSPSetOperators(test->solver, test->matrix, test->matrix));
    return KSPSetFromOptions(test->solver);
}

static PetscErrorCode end(trial *test) {
    PetscCall(KSPDestroy(&test->solver));
    PetscCall(VecDestroy(&test->x));
    PetscCall(VecDestroy(&test->b));
    PetscCall(VecDestroy(&test->wanted));
    return MatDestroy(&test->matrix);
}

/* An error handler that prints nothing, and looks for `words` in the message. */
typedef struct {
    const char *words;
    PetscBool heard;
} listener;

static PetscErrorCode hear(MPI_Comm ranks, int line, const char *function, const char *file,
                           PetscErrorCode code, PetscErrorType type, const char *message,
                           void *context) {
    (void)ranks, (void)line, (void)function, (void)file, (void)type;
    listener *ear = context;
    if (message && strstr(message, ear->words)) ear->heard = PETSC_TRUE;
    return code;
}

#define EXPECT_ERROR(call, code, text)                                                             \
    do {                                                                                           \
        listener ear = {text, PETSC_FALSE};                                                        \
        PetscCall(PetscPushErrorHandler(hear, &ear));                                              \
        const PetscErrorCode returned = call;                                                      \
        PetscCall(PetscPopErrorHandler());                                                         \
        EXPECT(returned == (code) && ear.heard);                                                   \
    } while (0)

static PetscErrorCode expect_solution(const trial *test) {
    PetscReal error;
    KSPConvergedReason reason;
    PetscCall(KSPSolve(test->solver, test->b, test->x));
    PetscCall(KSPGetConvergedReason(test->solver, &reason));
    PetscCall(relative_error(test->x, test->wanted, &error));
    EXPECT(reason > 0 && error < 1e-10);
    return 0;
}

static PetscErrorCode expect_zero_pivot(const trial *test, Mat *factor) {
    PC preconditioner;
    PCFailedReason failure;
    KSPConvergedReason reason;
    PetscCall(KSPSolve(test->solver, test->b, test->x));
    PetscCall(KSPGetConvergedReason(test->solver, &reason));
    PetscCall(KSPGetPC(test->solver, &preconditioner));
    PetscCall(PCGetFailedReason(preconditioner, &failure));
    EXPECT(reason == KSP_DIVERGED_PC_FAILED && failure == PC_FACTOR_NUMERIC_ZEROPIVOT);
    return PCFactorGetMatrix(preconditioner, factor);
}

/* Gives the matrix the values of another, and the system a right-hand side to match. */
static PetscErrorCode change_values(const trial *test, grid shape) {
    Mat other;
    PetscCall(create_grid(shape, &other));
    PetscCall(MatCopy(other, test->matrix, SAME_NONZERO_PATTERN));
    PetscCall(MatMult(other, test->wanted, test->b));
    return MatDestroy(&other);
}

static PetscErrorCode check_setup_error(grid shape, const char *options, PetscErrorCode code,
                                        const char *words) {
    trial test;
    PetscCall(begin(shape, options, &test));
    EXPECT_ERROR(KSPSetUp(test.solver), code, words);
    return end(&test);
}

static PetscErrorCode check_recovery(void) {
    trial test;
    Mat factor;
    PetscInt negative, zero;
    PetscCall(begin((grid){SIDE, .floating = PETSC_TRUE}, "", &test));
    PetscCall(expect_zero_pivot(&test, &factor));
    PetscCall(MatGetInertia(factor, &negative, &zero, NULL));
    EXPECT(negative == 0 && zero == 1);
    PetscCall(change_values(&test, (grid){SIDE}));
    PetscCall(expect_solution(&test));

    PetscCall(change_values(&test, (grid){SIDE, .shift = NAN}));
    PetscCall(expect_zero_pivot(&test, &factor));
    EXPECT_ERROR(MatGetInertia(factor, &negative, NULL, NULL), PETSC_ERR_LIB, "no inertia");
    PetscCall(change_values(&test, (grid){SIDE, .shift = 1}));
    PetscCall(expect_solution(&test));

    PetscReal length;
    PetscCall(VecSet(test.b, NAN));
    PetscCall(MatSolve(factor, test.b, test.x));
    PetscCall(VecNorm(test.x, NORM_1, &length));
    EXPECT(PetscIsInfOrNanReal(length));
    return end(&test);
}

static PetscErrorCode check_not_definite(void) {
    trial test;
    Mat factor;
    PetscReal pivot;
    PetscInt row;
    PetscCall(begin((grid){SIDE}, "-my_mat_mfsolve_definite", &test));
    PetscCall(MatSetValue(test.matrix, 100, 100, -4, INSERT_VALUES));
    PetscCall(MatAssemblyBegin(test.matrix, MAT_FINAL_ASSEMBLY));
    PetscCall(MatAssemblyEnd(test.matrix, MAT_FINAL_ASSEMBLY));
    PetscCall(expect_zero_pivot(&test, &factor));
    PetscCall(MatFactorGetErrorZeroPivot(factor, &pivot, &row));
    EXPECT(row == 100);
    return end(&test);
}

static PetscErrorCode check_null_space(void) {
    trial test;
    MatNullSpace constants;
    PC preconditioner;
    Mat factor;
    PetscCall(begin((grid){SIDE, .floating = PETSC_TRUE}, "", &test));
    PetscCall(MatNullSpaceCreate(PETSC_COMM_WORLD, PETSC_TRUE, 0, NULL, &constants));
    PetscCall(MatSetNullSpace(test.matrix, constants));
    PetscCall(MatNullSpaceDestroy(&constants));
    PetscCall(expect_solution(&test));

    PetscCall(KSPGetPC(test.solver, &preconditioner));
    PetscCall(PCFactorGetMatrix(preconditioner, &factor));
    PetscCall(VecSet(test.b, 1));
    EXPECT_ERROR(MatSolve(factor, test.b, test.x), PETSC_ERR_NOT_CONVERGED, "no solution");
    return end(&test);
}

/* Under a shift, a load that does not balance gets the x of its balanced part, and no huge one. */
static PetscErrorCode check_least_squares(void) {
    trial test;
    PetscCall(
        begin((grid){SIDE, .floating = PETSC_TRUE}, "-my_pc_factor_shift_type nonzero", &test));
    PetscCall(VecShift(test.b, 0.1));
    PetscCall(expect_solution(&test));
    return end(&test);
}

/* With its rows scaled by w, the floating grid has the constants as its null space, and 1 / w as
 * that of its transpose. Neither may show in x, nor disturb it from b. */
static PetscErrorCode check_unsymmetric_least_squares(void) {
    trial test;
    Vec w, inverse;
    PetscReal error;
    PetscCall(
        begin((grid){SIDE, .floating = PETSC_TRUE}, "-my_pc_factor_shift_type nonzero", &test));
    PetscCall(VecDuplicate(test.b, &w));
    PetscCall(VecDuplicate(test.b, &inverse));
    PetscCall(VecSetRandom(w, NULL));
    PetscCall(VecShift(w, 1));
    PetscCall(VecCopy(w, inverse));
    PetscCall(VecReciprocal(inverse));
    PetscCall(MatDiagonalScale(test.matrix, w, NULL));
    PetscCall(MatMult(test.matrix, test.wanted, test.b));
    PetscCall(VecAXPY(test.b, 0.1, inverse));
    PetscCall(expect_solution(&test));

    PetscCall(VecPointwiseMult(test.wanted, test.wanted, w)); /* now orthogonal to 1 / w */
    PetscCall(MatMultTranspose(test.matrix, test.wanted, test.b));
    PetscCall(VecShift(test.b, 0.1));
    PetscCall(KSPSolveTranspose(test.solver, test.b, test.x));
    PetscCall(relative_error(test.x, test.wanted, &error));
    EXPECT(error < 1e-10);
    PetscCall(VecDestroy(&inverse));
    PetscCall(VecDestroy(&w));
    return end(&test);
}

/* The right-hand side is that of the symmetric matrix with the same upper triangle. */
static PetscErrorCode check_upper_triangle(void) {
    trial test;
    Mat symmetric;
    PetscCall(begin((grid){SIDE, .below = 0.5}, "-my_mat_mfsolve_upper_triangle", &test));
    PetscCall(create_grid((grid){SIDE}, &symmetric));
    PetscCall(MatMult(symmetric, test.wanted, test.b));
    PetscCall(MatDestroy(&symmetric));
    PetscCall(expect_solution(&test));
    return end(&test);
}

/* An iterative method solves, but counts no eigenvalues. */
static PetscErrorCode check_iterative(void) {
    trial test;
    PC preconditioner;
    Mat factor;
    PetscInt negative;
    PetscCall(begin((grid){SIDE}, "-my_mat_mfsolve_method cg", &test));
    PetscCall(expect_solution(&test));
    PetscCall(KSPGetPC(test.solver, &preconditioner));
    PetscCall(PCFactorGetMatrix(preconditioner, &factor));
    EXPECT_ERROR(MatGetInertia(factor, &negative, NULL, NULL), PETSC_ERR_SUP, "method=direct");
    return end(&test);
}

int main(int count, char **arguments) {
    PetscCall(PetscInitialize(&count, &arguments, NULL, NULL));
    PetscCall(check_recovery());
    PetscCall(check_not_definite());
    PetscCall(check_null_space());
    PetscCall(check_least_squares());
    PetscCall(check_unsymmetric_least_squares());
    PetscCall(check_upper_triangle());
    PetscCall(check_iterative());
    PetscCall(check_setup_error((grid){SIDE, .below = 1e-6}, "-my_pc_type cholesky", PETSC_ERR_SUP,
                                "not symmetric: A("));
    PetscCall(check_setup_error((grid){SIDE}, "-my_mat_mfsolve_ordering best", PETSC_ERR_ARG_WRONG,
                                "-my_mat_mfsolve_ordering: option ordering takes one of"));
    PetscCall(check_setup_error((grid){SIDE, .floating = PETSC_TRUE},
                                "-my_ksp_error_if_not_converged", PETSC_ERR_MAT_LU_ZRPVT,
                                "singular"));
    PetscCall(PetscPrintf(PETSC_COMM_WORLD, "result: every failure is reported\n"));
    return PetscFinalize();
}
