/* The operations of a factor matrix, for every format and kind of factorization. */
#include "grid.h"

enum { SIDE = 12, COLUMNS = 3 };
static const PetscReal SHIFT = 2.5, TOLERANCE = 1e-10;

static PetscErrorCode factor_again(Mat factor, Mat matrix) {
    MatFactorType kind;
    PetscCall(MatGetFactorType(factor, &kind));
    return kind == MAT_FACTOR_LU ? MatLUFactorNumeric(factor, matrix, NULL)
                                 : MatCholeskyFactorNumeric(factor, matrix, NULL);
}

static PetscErrorCode create_factor(Mat matrix, MatFactorType kind, Mat *factor) {
    PetscCall(MatGetFactor(matrix, "mfsolve", kind, factor));
    PetscCall(kind == MAT_FACTOR_LU ? MatLUFactorSymbolic(*factor, matrix, NULL, NULL, NULL)
                                    : MatCholeskyFactorSymbolic(*factor, matrix, NULL, NULL));
    return factor_again(*factor, matrix);
}

static PetscErrorCode check_vector(Mat factor, Mat witness, PetscBool transposed) {
    Vec wanted, b, x;
    PetscReal error;
    PetscCall(create_system(witness, transposed, &wanted, &b));
    PetscCall(VecDuplicate(b, &x));
    PetscCall(transposed ? MatSolveTranspose(factor, b, x) : MatSolve(factor, b, x));
    PetscCall(relative_error(x, wanted, &error));
    EXPECT(error < TOLERANCE);
    PetscCall(VecDestroy(&x));
    PetscCall(VecDestroy(&b));
    return VecDestroy(&wanted);
}

/* X has a leading dimension of its own. */
static PetscErrorCode check_columns(Mat factor, Mat witness, PetscBool transposed) {
    Mat wanted, b, x;
    PetscInt n, rows;
    PetscScalar room[(SIDE * SIDE + 5) * COLUMNS];
    PetscCall(MatGetSize(witness, &n, NULL));
    PetscCall(MatGetLocalSize(witness, &rows, NULL));
    PetscCall(MatCreateDense(PETSC_COMM_WORLD, rows, PETSC_DECIDE, n, COLUMNS, NULL, &wanted));
    PetscCall(MatCreateDense(PETSC_COMM_WORLD, rows, PETSC_DECIDE, n, COLUMNS, room, &x));
    PetscCall(MatDenseSetLDA(x, rows + 5));
    PetscCall(MatSetRandom(wanted, NULL));
    PetscCall((transposed ? MatTransposeMatMult : MatMatMult)(witness, wanted, MAT_INITIAL_MATRIX,
                                                              PETSC_DEFAULT, &b));
    PetscCall(transposed ? MatMatSolveTranspose(factor, b, x) : MatMatSolve(factor, b, x));
    PetscReal error;
    PetscCall(MatAXPY(wanted, -1, x, SAME_NONZERO_PATTERN));
    PetscCall(MatNorm(wanted, NORM_FROBENIUS, &error));
    EXPECT(error < TOLERANCE * SIDE);
    PetscCall(MatDestroy(&x));
    PetscCall(MatDestroy(&b));
    return MatDestroy(&wanted);
}

/* The backward half after the forward one is a solve. Those of a definite matrix are also adjoint:
 * the forward one F gives ‖F b‖² = bᴴ A⁻¹ b. */
static PetscErrorCode check_halves(Mat factor, Mat witness, PetscBool definite) {
    Vec wanted, b, middle, x;
    PetscReal error, length;
    PetscScalar energy;
    PetscCall(create_system(witness, PETSC_FALSE, &wanted, &b));
    PetscCall(VecDuplicate(b, &middle));
    PetscCall(VecDuplicate(b, &x));
    PetscCall(MatForwardSolve(factor, b, middle));
    PetscCall(MatBackwardSolve(factor, middle, x));
    PetscCall(relative_error(x, wanted, &error));
    EXPECT(error < 100 * TOLERANCE);
    PetscCall(VecNorm(middle, NORM_2, &length));
    PetscCall(VecDot(b, wanted, &energy));
    EXPECT(!definite || PetscAbsScalar(length * length / energy - 1) < TOLERANCE);
    PetscCall(VecDestroy(&x));
    PetscCall(VecDestroy(&middle));
    PetscCall(VecDestroy(&b));
    return VecDestroy(&wanted);
}

/* The products come from the same matrix as AIJ. */
static PetscErrorCode check_solves(Mat factor, grid shape) {
    Mat witness;
    shape.format = MATAIJ;
    PetscCall(create_grid(shape, &witness));
    for (int transposed = 0; transposed < 2; transposed++) {
        PetscCall(check_vector(factor, witness, transposed));
        PetscCall(check_columns(factor, witness, transposed));
    }
    PetscCall(check_halves(factor, witness, shape.shift == 0 && shape.above == 0));
    return MatDestroy(&witness);
}

static PetscErrorCode check_inertia(Mat factor, PetscReal shift) {
    PetscInt negative, zero, positive;
    PetscCall(MatGetInertia(factor, &negative, &zero, &positive));
    EXPECT(negative == eigenvalues_below(SIDE, shift, NULL));
    EXPECT(zero == 0 && positive == SIDE * SIDE - negative);
    return MatGetInertia(factor, NULL, NULL, &positive);
}

/* A definite matrix, and then an indefinite one of the same pattern. */
static PetscErrorCode check_format(grid shape, MatFactorType kind) {
    Mat matrix, factor;
    PetscCall(create_grid(shape, &matrix));
    PetscCall(create_factor(matrix, kind, &factor));
    PetscCall(check_solves(factor, shape));
    PetscCall(check_inertia(factor, 0));

    shape.shift = SHIFT;
    PetscCall(MatShift(matrix, -SHIFT));
    PetscCall(factor_again(factor, matrix));
    PetscCall(check_solves(factor, shape));
    PetscCall(check_inertia(factor, SHIFT));

    MatInfo info;
    PetscCall(MatGetInfo(factor, MAT_GLOBAL_SUM, &info));
    EXPECT(info.nz_used > 3 * SIDE * SIDE && info.fill_ratio_needed > 0);
    PetscCall(MatDestroy(&factor));
    return MatDestroy(&matrix);
}

/* One factor matrix takes each of these in turn, with no further symbolic step. */
static PetscErrorCode check_sequence(MatFactorType kind, const grid *shapes, int count) {
    Mat matrix, factor = NULL;
    for (const grid *shape = shapes; shape < shapes + count; shape++) {
        PetscCall(create_grid(*shape, &matrix));
        if (shape->above != shape->below && shape->format && kind == MAT_FACTOR_CHOLESKY)
            PetscCall(MatSetOption(matrix, MAT_HERMITIAN, PETSC_TRUE));
        PetscCall(factor ? factor_again(factor, matrix) : create_factor(matrix, kind, &factor));
        PetscCall(check_solves(factor, *shape));
        PetscCall(MatDestroy(&matrix));
    }
    return MatDestroy(&factor);
}

/* The Gram matrix of three vectors. The second is nearly the first, so that its pivot is tiny
 * beside its coupling to the third, and the two become a 2×2 block of D. */
static PetscErrorCode check_halves_with_blocks(void) {
    const PetscInt all[] = {0, 1, 2};
    const PetscScalar gram[] = {1, 1, 0, 1, 1 + 1e-6, 7e-4, 0, 7e-4, 1};
    Mat matrix, factor;
    PetscCall(MatCreateSeqAIJ(PETSC_COMM_SELF, 3, 3, 3, NULL, &matrix));
    PetscCall(MatSetValues(matrix, 3, all, 3, all, gram, INSERT_VALUES));
    PetscCall(MatAssemblyBegin(matrix, MAT_FINAL_ASSEMBLY));
    PetscCall(MatAssemblyEnd(matrix, MAT_FINAL_ASSEMBLY));
    PetscCall(PetscOptionsSetValue(NULL, "-mat_mfsolve_ordering", "natural"));
    PetscCall(create_factor(matrix, MAT_FACTOR_CHOLESKY, &factor));
    PetscCall(PetscOptionsClearValue(NULL, "-mat_mfsolve_ordering"));
    PetscCall(check_halves(factor, matrix, PETSC_TRUE));

    /* The factors pivot again when the matrix is no longer definite. */
    PetscCall(MatShift(matrix, -0.5));
    PetscCall(factor_again(factor, matrix));
    PetscCall(check_halves(factor, matrix, PETSC_FALSE));
    PetscCall(MatDestroy(&factor));
    return MatDestroy(&matrix);
}

int main(int count, char **arguments) {
    PetscCall(PetscInitialize(&count, &arguments, NULL, NULL));
    const grid formats[] = {
        {SIDE, MATAIJ, 1}, {SIDE, MATBAIJ, 2}, {SIDE, MATSBAIJ, 1}, {SIDE, MATSBAIJ, 3}};
    for (size_t k = 0; k < sizeof formats / sizeof *formats; k++) {
        PetscCall(check_format(formats[k], MAT_FACTOR_CHOLESKY));
        PetscCall(check_format(formats[k], MAT_FACTOR_LU));
    }
    /* The blocks add stored zeros, and so change the pattern. */
    PetscCall(
        check_sequence(MAT_FACTOR_CHOLESKY, (grid[]){{SIDE, MATAIJ, 2}, {SIDE, MATBAIJ, 2}}, 2));
    /* Of three ranks, one has no row. */
    PetscCall(check_sequence(MAT_FACTOR_CHOLESKY, &(grid){2, MATAIJ, 2}, 1));
    const grid winds[] = {{SIDE},
                          {SIDE, .above = 0.4, .below = -0.4},
                          {SIDE, .shift = SHIFT},
                          {SIDE, MATBAIJ, 2, .above = 1}};
    PetscCall(check_sequence(MAT_FACTOR_LU, winds, sizeof winds / sizeof *winds));
    PetscCall(check_halves_with_blocks());
#if defined(PETSC_USE_COMPLEX)
    const PetscScalar twist = 0.3 * PETSC_i;
    const grid symmetries[] = {{SIDE, .above = twist, .below = -twist},
                               {SIDE, .above = twist, .below = twist},
                               {SIDE, .above = twist, .below = -twist},
                               {SIDE, MATSBAIJ, .shift = twist},
                               {SIDE, MATSBAIJ, .above = twist, .below = twist},
                               {SIDE, MATSBAIJ, .above = twist, .below = -twist}};
    PetscCall(
        check_sequence(MAT_FACTOR_CHOLESKY, symmetries, sizeof symmetries / sizeof *symmetries));
    PetscCall(check_sequence(MAT_FACTOR_LU, &(grid){SIDE, .above = twist, .below = 0.1}, 1));
#endif
    PetscCall(PetscPrintf(PETSC_COMM_WORLD, "result: formats, solves and inertia are right\n"));
    return PetscFinalize();
}
