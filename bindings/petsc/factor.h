/* The factor matrix that PETSc gets for the solver type "mfsolve".
 *
 * A matrix on several ranks is gathered on the first, which factors and solves. Every function here
 * is collective, and gives all ranks the same outcome. */
#ifndef MFSOLVE_PETSC_FACTOR_H
#define MFSOLVE_PETSC_FACTOR_H
#include <mfsolve.h>
#include <petsc/private/matimpl.h>

#if PETSC_VERSION_LT(3, 19, 0)
#define PETSC_SUCCESS 0
#endif

enum { FIRST_RANK = 0, TEXT_BYTES = 1024 };

/* The whole matrix by rows on the first rank, and no rows on the others. */
typedef struct {
    PetscInt rows, *start, *column;
    PetscScalar *values;
} entries;

typedef struct {
    mf_status status;
    PetscBool not_finite; /* the matrix was refused for a NaN or an infinity */
    char message[TEXT_BYTES];
} outcome;

/* What a factor matrix has as its `data`. */
typedef struct {
    mf_solver *solver;
    PetscMPIInt rank, ranks;
    PetscBool upper_triangle; /* -mat_mfsolve_upper_triangle */
    PetscBool best_effort;    /* a shift was asked for, so that a singular matrix stops nothing */
    entries analyzed;         /* its pattern alone; no starts while there is no analysis */
    unsigned flags;           /* of that analysis */
    char options[TEXT_BYTES]; /* those that were set, for the view */
    outcome last;             /* of the last factorization or solve */
} factorization;

static inline MPI_Comm communicator(Mat matrix) { return PetscObjectComm((PetscObject)matrix); }

/* entries.c */
PetscErrorCode gather_entries(Mat matrix, PetscBool upper_triangle, entries *whole);
PetscErrorCode free_entries(entries *matrix);

/* ranks.c. gather and scatter move `count` items of each rank, in the order of the ranks. */
PetscErrorCode gather(MPI_Comm ranks, MPI_Datatype type, PetscInt count, const void *part,
                      void *whole);
PetscErrorCode scatter(MPI_Comm ranks, MPI_Datatype type, PetscInt count, const void *whole,
                       void *part);
PetscErrorCode share_outcome(Mat factor, mf_status status, PetscBool not_finite);
PetscErrorCode share_statistic(Mat factor, const char *name, double absent, double *value);

/* factor.c */
PetscErrorCode factor_numeric(Mat factor, Mat matrix, const MatFactorInfo *info);

/* solve.c */
PetscErrorCode solve_vector(Mat factor, Vec b, Vec x);
PetscErrorCode solve_vector_transposed(Mat factor, Vec b, Vec x);
PetscErrorCode solve_matrix(Mat factor, Mat b, Mat x);
PetscErrorCode solve_matrix_transposed(Mat factor, Mat b, Mat x);

/* options.c */
PetscErrorCode read_options(Mat factor);

/* queries.c */
PetscErrorCode get_inertia(Mat factor, PetscInt *negative, PetscInt *zero, PetscInt *positive);
PetscErrorCode get_info(Mat factor, MatInfoType scope, MatInfo *info);
PetscErrorCode view(Mat factor, PetscViewer viewer);

static inline PetscBool all_finite(const PetscScalar *values, PetscInt count) {
    for (PetscInt k = 0; k < count; k++)
        if (PetscIsInfOrNanScalar(values[k])) return PETSC_FALSE;
    return PETSC_TRUE;
}

#endif
