/* mfsolve in the place of MKL's PARDISO. */
#ifndef STANDINS_PARDISO_H
#define STANDINS_PARDISO_H
#include "shared/system.h"

/* The entries of iparm that are read or written here, counted from 0. */
enum {
    HAS_SETTINGS = 0,
    ORDERING = 1,
    ITERATION = 3,
    PERMUTATION = 4,
    SOLUTION_IN_B = 5,
    REFINEMENT_STEPS = 6,
    MOST_REFINEMENT_STEPS = 7,
    PERTURBATION = 9,
    SCALING = 10,
    TRANSPOSITION = 11,
    MATCHING = 12,
    PERTURBED_PIVOTS = 13,
    PEAK_ANALYSIS_KILOBYTES = 14,
    ANALYSIS_KILOBYTES = 15,
    FACTOR_KILOBYTES = 16,
    FACTOR_ENTRIES = 17,
    MEGAFLOPS = 18,
    ITERATIONS = 19,
    PIVOTING = 20,
    POSITIVE = 21,
    NEGATIVE = 22,
    SINGLE_PRECISION = 27,
    FAILED_EQUATION = 29,
    PARTIAL_SOLVE = 30,
    ZERO_BASED = 34,
    SCHUR = 35,
    BLOCK_SIZE = 36,
    INVERSE_DIAGONAL = 42,
    KEEPS_DIAGONAL = 55,
    IPARM_SIZE = 64
};

/* The values of iparm[PERMUTATION]. */
enum { TAKES_PERMUTATION = 1, GIVES_PERMUTATION = 2 };

/* The values of iparm[SCHUR]. */
enum { SCHUR_ALONE = 1, SCHUR_AND_SOLVES = 2 };

/* The phases that are no range of the three steps. A negative one releases the handle. */
enum { RELEASE_FACTORS = 0, FORWARD = 331, DIAGONAL = 332, BACKWARD = 333 };

/* A pardiso_error is what the argument `error` gets. */
typedef enum {
    NO_ERROR = 0,
    INCONSISTENT_INPUT = -1,
    OUT_OF_MEMORY = -2,
    ZERO_PIVOT = -4,
    INTERNAL_ERROR = -5,
    FILE_ERROR = -11
} pardiso_error;

/* A pardiso_call has the arguments of one call, whatever the width of its integers. */
typedef struct {
    void **pt;
    int64_t maxfct, mnum, mtype, phase, n, nrhs, msglvl;
    const void *a, *ia, *ja;
    void *perm, *b, *x;
    int64_t iparm[IPARM_SIZE];
    bool is_wide; /* ia, ja and perm have 64 bits */
} pardiso_call;

/* A pardiso_matrix is one of the `maxfct` that a handle holds. */
typedef struct {
    linear_system system;
    linear_system complement; /* the Schur complement, if it is solved with */
    void *halves;             /* D^(-1/2) of a definite matrix, once a phase has needed it */
    char *diagonal;           /* of A, for pardiso_getdiag */
} pardiso_matrix;

/* A pardiso_handle is what `pt` points to, from the first analysis on. */
typedef struct {
    bool is_wide;
    int64_t mtype, n, schur_mode; /* of the last analysis; n is 0 if that has failed */
    int64_t *order;               /* the caller's if `has_order`, and else that of the analysis */
    bool has_order;
    int64_t *schur, schur_count;
    const pardiso_matrix *analyzed; /* the matrix that had that analysis */
    int64_t count;
    pardiso_matrix matrices[];
} pardiso_handle;

/* integer_at returns an entry of an array of the caller's integers. */
static inline int64_t integer_at(const void *array, int64_t k, bool is_wide) {
    return is_wide ? ((const int64_t *)array)[k] : ((const int32_t *)array)[k];
}

/* set_integer writes one, or the largest that fits. */
static inline void set_integer(void *array, int64_t k, bool is_wide, int64_t value) {
    if (is_wide)
        ((int64_t *)array)[k] = value;
    else
        ((int32_t *)array)[k] = value > INT32_MAX ? INT32_MAX : (int32_t)value;
}

/* is_definite says whether the `mtype` is one of the two positive definite ones. */
static inline bool is_definite(int64_t mtype) { return mtype == 2 || mtype == 4; }

/* REFUSE tells why a call cannot be served, and is MF_BAD_CALL. */
#define REFUSE(...) (tell(__VA_ARGS__), MF_BAD_CALL)

/* handle_of returns the handle in `pt`, or NULL if that holds none. */
pardiso_handle *handle_of(void *const *pt);

/* default_settings fills iparm as MKL does. */
void default_settings(int64_t mtype, int64_t iparm[IPARM_SIZE]);

/* run_phase does what the call asks for, and leaves the outputs in its iparm. */
pardiso_error run_phase(pardiso_call *call);

/* give_schur writes the Schur complement to the call's x, by rows, unless the phase goes on to
 * solve. It factors the complement too, if that is asked for. */
mf_status give_schur(const pardiso_handle *handle, pardiso_matrix *matrix, pardiso_call *call);

/* solve does the last step of the call's phase: a solve, or a part of one. */
mf_status solve(const pardiso_handle *handle, pardiso_matrix *matrix, pardiso_call *call);

/* keep_diagonal copies that of the call's matrix, which has been factored. */
mf_status keep_diagonal(pardiso_matrix *matrix, const pardiso_call *call);

/* give_diagonals is pardiso_getdiag. The handle may be NULL. */
mf_status give_diagonals(const pardiso_handle *handle, int64_t mnum, char *df, char *da);

#endif
