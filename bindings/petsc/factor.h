/* The factor matrix that PETSc gets for the solver type "mfsolve".
 *
 * On several ranks the solver is one of libmfsolve_mpi, and each gives it its own rows. Every
 * function here is collective and gives all ranks the same outcome, unless its comment says
 * otherwise. */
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

/* This rank's rows of the matrix. */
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
    MPI_Comm ranks;
    PetscMPIInt rank_count;
    PetscInt first_row;       /* of this rank */
    PetscBool upper_triangle; /* -mat_mfsolve_upper_triangle */
    PetscBool singular;       /* the last factorization found a null space */
    PetscBool best_effort;    /* a singular system that has no solution stops nothing */
    entries given;            /* the last matrix; no starts while there is no analysis */
    unsigned flags;           /* of that analysis */
    char options[TEXT_BYTES]; /* those that were set, for the view */
    outcome last;             /* of the last factorization or solve */

    /* Solves find the following when they need it, and new factors drop it. */
    PetscScalar *inverse_root; /* D^(−1/2) of a positive definite matrix */
    PetscScalar *null_bases;   /* `nullity` orthonormal columns for A, then as many for Aᴴ */
    PetscInt nullity;
    PetscReal longest_side; /* the largest ‖b‖₂ that the singular matrix has met */
} factorization;

static inline MPI_Comm communicator(Mat matrix) { return PetscObjectComm((PetscObject)matrix); }

/* entries.c */
PetscErrorCode read_entries(Mat matrix, PetscBool upper_triangle, entries *own);
PetscErrorCode free_entries(entries *matrix);

/* ranks.c */
PetscErrorCode create_solver(factorization *self, PetscInt rows);
PetscBool holds_for_all(const factorization *self, PetscBool holds);
PetscScalar sum_over_ranks(const factorization *self, PetscScalar part);

/* print_cause writes a line to PETSc's error output, on the first of these ranks alone. */
void print_cause(MPI_Comm ranks, const char *format, ...) PETSC_ATTRIBUTE_FORMAT(2, 3);

/* factor.c */
PetscErrorCode factor_numeric(Mat factor, Mat matrix, const MatFactorInfo *info);
PetscErrorCode drop_derived(factorization *self);
/* record_outcome sets `last`, whose message -info prints. */
PetscErrorCode record_outcome(Mat factor, mf_status status, PetscBool not_finite);

/* solve.c */
PetscErrorCode solve_vector(Mat factor, Vec b, Vec x);
PetscErrorCode solve_vector_transposed(Mat factor, Vec b, Vec x);
PetscErrorCode solve_forward(Mat factor, Vec b, Vec x);
PetscErrorCode solve_backward(Mat factor, Vec b, Vec x);
PetscErrorCode solve_matrix(Mat factor, Mat b, Mat x);
PetscErrorCode solve_matrix_transposed(Mat factor, Mat b, Mat x);

/* halves.c and singular.c solve for one vector. x may be b. */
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

static inline double statistic_or(const factorization *self, const char *name, double absent) {
    double value;
    return mf_get(self->solver, name, &value) == MF_OK ? value : absent;
}

/* all_finite is of this rank alone. */
static inline PetscBool all_finite(const PetscScalar *values, PetscInt count) {
    for (PetscInt k = 0; k < count; k++)
        if (PetscIsInfOrNanScalar(values[k])) return PETSC_FALSE;
    return PETSC_TRUE;
}

#endif
