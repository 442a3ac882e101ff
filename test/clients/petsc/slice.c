/* An ordinary SLEPc program, which knows nothing of mfsolve. It fails unless it finds the
 * eigenvalues in -eps_interval, each as often as their formula has it. */
#include <slepceps.h>

#include "grid.h"

enum { SIDE = 40 };

int main(int count, char **arguments) {
    PetscCall(SlepcInitialize(&count, &arguments, NULL, NULL));
    Mat matrix;
    EPS solver;
    PetscCall(create_grid((grid){.side = SIDE}, &matrix));
    PetscCall(EPSCreate(PETSC_COMM_WORLD, &solver));
    PetscCall(EPSSetOperators(solver, matrix, NULL));
    PetscCall(EPSSetProblemType(solver, EPS_HEP));
    PetscCall(EPSSetFromOptions(solver));
    PetscCall(EPSSolve(solver));

    PetscReal from, to, known[SIDE * SIDE], worst = 0;
    PetscInt found;
    PetscCall(EPSGetInterval(solver, &from, &to));
    PetscCall(EPSGetConverged(solver, &found));
    const PetscInt first = eigenvalues_below(SIDE, from, NULL);
    const PetscInt end = eigenvalues_below(SIDE, to, known);
    EXPECT(found > 0 && found == end - first);
    PetscCall(PetscSortReal(end, known));
    for (PetscInt k = 0; k < found; k++) {
        PetscScalar value;
        PetscCall(EPSGetEigenvalue(solver, k, &value, NULL));
        const PetscReal error = PetscAbsScalar(value - known[first + k]);
        EXPECT(error < 1e-9);
        worst = PetscMax(worst, error);
    }
    PetscCall(PetscPrintf(PETSC_COMM_WORLD,
                          "result: all %" PetscInt_FMT " eigenvalues, error %.1e\n", found,
                          (double)worst));
    PetscCall(EPSDestroy(&solver));
    PetscCall(MatDestroy(&matrix));
    return SlepcFinalize();
}
