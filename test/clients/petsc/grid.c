#include "grid.h"

PetscErrorCode create_grid(grid shape, Mat *matrix) {
    const PetscInt side = shape.side, n = side * side;
    PetscCall(MatCreate(PETSC_COMM_WORLD, matrix));
    PetscCall(MatSetSizes(*matrix, PETSC_DECIDE, PETSC_DECIDE, n, n));
    PetscCall(MatSetBlockSize(*matrix, shape.block_size ? shape.block_size : 1));
    PetscCall(MatSetType(*matrix, shape.format ? shape.format : MATAIJ));
    PetscCall(MatSetFromOptions(*matrix));
    PetscCall(MatSetUp(*matrix));
    PetscInt first, end;
    PetscCall(MatGetOwnershipRange(*matrix, &first, &end));
    for (PetscInt i = first; i < end; i++) {
        const PetscInt neighbours[] = {i - side, i % side > 0 ? i - 1 : -1,
                                       i % side < side - 1 ? i + 1 : -1, i + side};
        PetscReal degree = 0;
        for (int k = 0; k < 4; k++) {
            const PetscInt j = neighbours[k];
            if (j < 0 || j >= n) continue;
            const PetscScalar coupling = -1 + (j > i ? shape.above : shape.below);
            PetscCall(MatSetValue(*matrix, i, j, coupling, INSERT_VALUES));
            degree++;
        }
        const PetscScalar diagonal = (shape.floating ? degree : 4) - shape.shift;
        PetscCall(MatSetValue(*matrix, i, i, diagonal, INSERT_VALUES));
    }
    PetscCall(MatAssemblyBegin(*matrix, MAT_FINAL_ASSEMBLY));
    return MatAssemblyEnd(*matrix, MAT_FINAL_ASSEMBLY);
}

PetscInt eigenvalues_below(PetscInt side, PetscReal limit, PetscReal *values) {
    const PetscReal angle = PETSC_PI / (PetscReal)(side + 1);
    PetscInt count = 0;
    for (PetscInt i = 1; i <= side; i++)
        for (PetscInt j = 1; j <= side; j++) {
            const PetscReal value =
                4 - 2 * cos((PetscReal)i * angle) - 2 * cos((PetscReal)j * angle);
            if (value < limit && values) values[count] = value;
            count += value < limit;
        }
    return count;
}

PetscErrorCode create_system(Mat matrix, PetscBool transposed, Vec *x, Vec *b) {
    PetscInt n;
    PetscScalar sum;
    PetscCall(MatCreateVecs(matrix, x, b));
    PetscCall(VecSetRandom(*x, NULL));
    PetscCall(VecGetSize(*x, &n));
    PetscCall(VecSum(*x, &sum));
    PetscCall(VecShift(*x, -sum / (PetscReal)n));
    return transposed ? MatMultTranspose(matrix, *x, *b) : MatMult(matrix, *x, *b);
}

PetscErrorCode relative_error(Vec found, Vec wanted, PetscReal *error) {
    Vec difference;
    PetscReal size, length;
    PetscCall(VecDuplicate(wanted, &difference));
    PetscCall(VecWAXPY(difference, -1, found, wanted));
    PetscCall(VecNorm(difference, NORM_2, &length));
    PetscCall(VecNorm(wanted, NORM_2, &size));
    *error = length / size;
    return VecDestroy(&difference);
}
