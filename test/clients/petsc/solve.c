/* An ordinary PETSc program, which knows nothing of mfsolve: the options choose its solver.
 * It fails unless it finds the known solution. */
#include "grid.h"

int main(int count, char **arguments) {
    PetscCall(PetscInitialize(&count, &arguments, NULL, NULL));
    grid shape = {.side = 120};
    PetscCall(PetscOptionsGetInt(NULL, NULL, "-side", &shape.side, NULL));
    PetscCall(PetscOptionsGetBool(NULL, NULL, "-floating", &shape.floating, NULL));

    Mat matrix;
    Vec wanted, b, x;
    PetscCall(create_grid(shape, &matrix));
    if (shape.floating) {
        MatNullSpace constants;
        PetscCall(MatNullSpaceCreate(PETSC_COMM_WORLD, PETSC_TRUE, 0, NULL, &constants));
        PetscCall(MatSetNullSpace(matrix, constants));
        PetscCall(MatNullSpaceDestroy(&constants));
    }
    PetscCall(create_system(matrix, PETSC_FALSE, &wanted, &b));
    PetscCall(VecDuplicate(b, &x));

    KSP solver;
    PetscCall(KSPCreate(PETSC_COMM_WORLD, &solver));
    PetscCall(KSPSetOperators(solver, matrix, matrix));
    PetscCall(KSPSetTolerances(solver, 1e-12, PETSC_DEFAULT, PETSC_DEFAULT, 100));
    PetscCall(KSPSetFromOptions(solver));
    PetscCall(KSPSolve(solver, b, x));

    KSPConvergedReason reason;
    PetscInt iterations;
    PetscReal error;
    PetscCall(KSPGetConvergedReason(solver, &reason));
    PetscCall(KSPGetIterationNumber(solver, &iterations));
    PetscCall(relative_error(x, wanted, &error));
    PetscCall(PetscPrintf(PETSC_COMM_WORLD,
                          "result: %s, iterations %" PetscInt_FMT ", error %.1e\n",
                          KSPConvergedReasons[reason], iterations, (double)error));
    PetscCall(KSPDestroy(&solver));
    PetscCall(VecDestroy(&x));
    PetscCall(VecDestroy(&b));
    PetscCall(VecDestroy(&wanted));
    PetscCall(MatDestroy(&matrix));
    PetscCall(PetscFinalize());
    return !(reason > 0 && error < 1e-9);
}
