/* A program's matrix and its factors. Each call here tells the user of a failure or a caveat. */
#ifndef STANDINS_SYSTEM_H
#define STANDINS_SYSTEM_H
#include "library.h"
#include "report.h"

#include <stddef.h>

/* A pattern_form says which mf_analyze_* takes the pattern. */
typedef enum { BY_ROWS, BY_ENTRIES, BY_ELEMENTS } pattern_form;

/* A pattern is all that an analysis depends on, apart from the values. */
typedef struct {
    pattern_form form;
    unsigned flags;             /* of mf_analyze_*; MF_ONE_BASED holds for the two lists too */
    bool is_definite;           /* any other matrix is to be MF_NOT_DEFINITE */
    int64_t n, count;           /* the unknowns; and the rows, entries or elements */
    const void *first, *second; /* the two arrays of mf_analyze_* */
    const int64_t *order;       /* for mf_set_ordering, or NULL */
    int64_t schur_count;
    const int64_t *schur; /* for mf_set_schur */
} pattern;

/* An inertia counts the eigenvalues of each sign. Those of an LU have no sign, and count as 0. */
typedef struct {
    int64_t positive, negative, zero;
} inertia;

/* A linear_system starts as all zeros, and ends by release_system. */
typedef struct {
    mf_solver *solver; /* NULL without an analysis */
    char *key;         /* a copy of the pattern */
    size_t key_bytes;
    unsigned flags;
    int64_t n;
    inertia inertia;
    int caveats; /* that have been told since the analysis was made */
    bool has_factors;
    bool is_new;                            /* no factorization has used the analysis yet */
    bool has_null_tolerance, has_tolerance; /* a stand-in has set that option */
    bool has_caveat;                        /* a solve with the present factors has told one */
    bool takes_any_b;                       /* a b outside the range is a caveat, and no failure */
} linear_system;

/* analyze_system gives the system an analysis of the pattern, and leaves it without factors. It
 * takes over an analysis of the same pattern where there is one: the system's own, that of
 * `sibling`, or one that was released lately. `values` and `sibling` may be NULL, and the values
 * need not be valid yet. */
mf_status analyze_system(linear_system *system, const pattern *given, const void *values,
                         const linear_system *sibling);

/* release_system frees the factors, and puts the analysis by for a later system. */
void release_system(linear_system *system);

/* free_factors keeps the system's analysis alone. */
void free_factors(linear_system *system);

/* A certainty_test says whether factors that look singular are so beyond doubt. */
typedef bool certainty_test(const linear_system *system);

/* has_local_null_space says whether the null vectors involve at most two unknowns each, as where a
 * column is empty or a multiple of another. */
bool has_local_null_space(const linear_system *system);

/* factor_as_regular takes pivots of the size of rounding as they are, like the libraries that are
 * replaced. If the matrix looks singular, the user is told, and the inertia has its zeros; but the
 * result is MF_SINGULAR only if a pivot is zero, or if `is_certain` says so. That may be NULL. */
mf_status factor_as_regular(linear_system *system, const void *values, certainty_test *is_certain);

/* factor_for_rank is for a caller who expects a singular matrix, and so is not told of one. The
 * result is then MF_SINGULAR. A `null_tolerance` of 0 stands for the default. */
mf_status factor_for_rank(linear_system *system, const void *values, double null_tolerance);

/* solve_flags returns the flags with which this system solves with Aᵀ, the conjugate, or both. */
unsigned solve_flags(const linear_system *system, bool transposed, bool conjugated);

/* judge_solve takes the status of mf_solve, mf_condense or mf_expand. It returns that, or
 * MF_BAD_INPUT if x is too far from a solution to be handed on. */
mf_status judge_solve(linear_system *system, mf_status status);

/* tell_caveat tells the first few of each analysis, and then says that it stops. */
void tell_caveat(linear_system *system, const char *text);

/* checked tells the message of a call on the solver that has failed, and returns its status. */
mf_status checked(const linear_system *system, mf_status status);

/* lack_memory tells that the stand-in's own allocation has failed, and returns MF_NO_MEMORY. */
static inline mf_status lack_memory(void) {
    tell("out of memory");
    return MF_NO_MEMORY;
}

/* statistic returns one of mf_get, or 0 if there is none. */
double statistic(const linear_system *system, const char *name);

/* set_fraction sets an option to a number from 0 to 1. */
mf_status set_fraction(const linear_system *system, const char *option, double value);

/* scalar_bytes returns the size of a value under these flags of mf_analyze_*. */
size_t scalar_bytes(unsigned flags);

/* poison fills x with NaN, so that a program which ignores a failure finds no plausible result. */
void poison(void *x, size_t bytes);

#endif
