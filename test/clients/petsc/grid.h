/* The test matrix, and how an answer is judged. PETSc's MatMult is the independent witness. */
#ifndef TEST_PETSC_GRID_H
#define TEST_PETSC_GRID_H
#include <petscksp.h>

#define EXPECT(condition) PetscCheck(condition, PETSC_COMM_SELF, PETSC_ERR_PLIB, "%s", #condition)

/* The five-point Laplacian on side × side nodes, less `shift` on the diagonal. */
typedef struct {
    PetscInt side;
    MatType format;      /* AIJ if NULL; -mat_type overrules it */
    PetscInt block_size; /* 1 if 0 */
    PetscScalar shift;
    PetscBool floating;       /* no boundary holds it, so that the constants are a null space */
    PetscScalar above, below; /* added to the couplings on either side of the diagonal */
} grid;

PetscErrorCode create_grid(grid shape, Mat *matrix);

/* Those of the plain grid that are below `limit`, from their formula. `values` may be NULL. */
PetscInt eigenvalues_below(PetscInt side, PetscReal limit, PetscReal *values);

/* b = A x, or Aᵀ x, for a fixed x of mean zero. */
PetscErrorCode create_system(Mat matrix, PetscBool transposed, Vec *x, Vec *b);

/* ‖found − wanted‖₂ / ‖wanted‖₂ */
PetscErrorCode relative_error(Vec found, Vec wanted, PetscReal *error);

#endif
