/* The factor matrix that PETSc gets for the solver type "mfsolve".
 *
 * A matrix on several ranks is gathered on the first, which factors and solves. Every function here
 * is collective and gives all ranks the same outcome, unless its comment says otherwise. */
#ifndef MFSOLVE_PETSC_FACTOR_H
#define MFSOLVE_PETSC_FACTOR_H
#include <mfsolve.h>
#include <petsc/private/matimpl.h>

#if PETSC_VERSION_LT(3, 19, 0)
#define PETSC_SUCCESS 0
#endif

/* REQUIRE is PetscCheck that also prints the cause. The error handlers of petsc4py and DOLFIN print
 * nothing, and callers such as the Newton solver of dolfinx pass on the bare code. */
#define REQUIRE(condition, ranks, code, ...)                                                       \
    do {                                                                                           \
        if (condition) break;                                                                      \
        print_cause(ranks, __VA_ARGS__);                                                           \
        SETERRQ(ranks, code, __VA_ARGS__);                                                         \
    } while (0)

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
    PetscBool singular;       /* the last factorization found a null space */
    PetscBool best_effort;    /* a singular system that has no solution stops nothing */
    entries given;            /* the last matrix; no starts while there is no analysis */
    unsigned flags;           /* of that analysis */
    char options[TEXT_BYTES]; /* those that were set, for the view */
    outcome last;             /* of the last factorization or solve */

    /* Solves on the first rank find the following when they need it, and new factors drop it. */
    PetscScalar *inverse_root; /* D^(−1/2) of a positive definite matrix */
    PetscScalar *null_bases;   /* `nullity` orthonormal columns for A, then as many for Aᴴ */
    PetscInt nullity;
    PetscReal longest_side; /* the largest ‖b‖₂ that the singular matrix has met */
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

/* print_cause writes a line to PETSc's error output, on the first of these ranks alone. */
void print_cause(MPI_Comm ranks, const char *format, ...) PETSC_ATTRIBUTE_FORMAT(2, 3);

/* factor.c */
PetscErrorCode factor_numeric(Mat factor, Mat matrix, const MatFactorInfo *info);
PetscErrorCode drop_derived(factorization *self);

/* solve.c */
PetscErrorCode solve_vector(Mat factor, Vec b, Vec x);
PetscErrorCode solve_vector_transposed(Mat factor, Vec b, Vec x);
PetscErrorCode solve_forward(Mat factor, Vec b, Vec x);
PetscErrorCode solve_backward(Mat factor, Vec b, Vec x);
PetscErrorCode solve_matrix(Mat factor, Mat b, Mat x);
PetscErrorCode solve_matrix_transposed(Mat factor, Mat b, Mat x);

/* halves.c and singular.c solve for one whole vector, on the first rank alone. x may be b. */
PetscErrorCode solve_half(factorization *self, mf_part half, const PetscScalar *b, PetscScalar *x,
                          mf_status *status);
PetscErrorCode solve_singular(factorization *self, PetscBool transposed, const PetscScalar *b,
                              PetscScalar *x, mf_status *status);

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
