/* mfsolve in the place of sequential MUMPS. This folder is compiled once for each of MUMPS's
 * arithmetics, whose letter is ARITHMETIC. */
#ifndef STANDINS_MUMPS_H
#define STANDINS_MUMPS_H
#include "shared/system.h"

#include <complex.h>

#if ARITHMETIC == 's'
#include <smumps_c.h>
#define TYPED(name) s##name
typedef SMUMPS_STRUC_C mumps_structure;
typedef float real, scalar;
#elif ARITHMETIC == 'd'
#include <dmumps_c.h>
#define TYPED(name) d##name
typedef DMUMPS_STRUC_C mumps_structure;
typedef double real, scalar;
#elif ARITHMETIC == 'c'
#include <cmumps_c.h>
#define TYPED(name) c##name
typedef CMUMPS_STRUC_C mumps_structure;
typedef float real;
typedef float complex scalar;
#else
#include <zmumps_c.h>
#define TYPED(name) z##name
typedef ZMUMPS_STRUC_C mumps_structure;
typedef double real;
typedef double complex scalar;
#endif

enum { IS_SINGLE = sizeof(real) < sizeof(double), IS_COMPLEX = sizeof(scalar) > sizeof(real) };

/* The arrays of the structure `id` count from 1, as in MUMPS's manual. */
#define ICNTL(k) id->icntl[(k)-1]
#define CNTL(k) id->cntl[(k)-1]
#define INFO(k) id->info[(k)-1]
#define INFOG(k) id->infog[(k)-1]
#define RINFO(k) id->rinfo[(k)-1]
#define RINFOG(k) id->rinfog[(k)-1]

#define LENGTH(array) ((int)(sizeof(array) / sizeof *(array)))

/* A mumps_error is what INFO(1) gets. */
typedef enum {
    ENTRIES_IGNORED = 1,
    BAD_NNZ = -2,
    BAD_JOB = -3,
    BAD_PERM_IN = -4,
    SINGULAR = -10,
    OUT_OF_MEMORY = -13,
    BAD_N = -16,
    MISSING_ARRAY = -22,
    BAD_NELT = -24,
    BAD_LRHS = -26,
    BAD_IRHS_PTR = -27,
    BAD_SCHUR_LLD = -30,
    BAD_NULL_SPACE_NRHS = -32,
    NO_SCHUR = -33,
    BAD_LREDRHS = -34,
    NOT_CONDENSED = -35,
    BAD_NULL_VECTOR = -36,
    NO_NULL_PIVOT_DETECTION = -37,
    BAD_NRHS = -45,
    BAD_INVERSE_NRHS = -47,
    BAD_SIZE_SCHUR = -49,
    FILE_ERROR = -90,
    UNSUPPORTED = -800
} mumps_error;

/* An array_number is what INFO(2) gets with MISSING_ARRAY. */
typedef enum {
    IRN_OR_ELTPTR = 1,
    JCN_OR_ELTVAR = 2,
    PERM_IN = 3,
    A_OR_A_ELT = 4,
    RHS = 7,
    LISTVAR_SCHUR = 8,
    SCHUR = 9,
    RHS_SPARSE = 10,
    IRHS_SPARSE = 11,
    IRHS_PTR = 12,
    REDRHS = 15
} array_number;

/* A mumps_instance is what lasts from JOB = -1 to JOB = -2. */
typedef struct {
    linear_system system;
    bool is_analyzed, finds_null_pivots;
    int format, distribution, schur_mode; /* ICNTL(5), (18) and (19) at the analysis */
    int64_t *order, *schur, schur_count;
    int64_t *kept, kept_count; /* the places of the entries in range, or NULL if all are */
    scalar *condensed;         /* the right-hand sides of the last ICNTL(26) = 1 */
    int64_t condensed_columns;
    MUMPS_INT *sym_perm, *mapping, *pivnul_list; /* the structure points to these */
} mumps_instance;

#define refuse TYPED(refuse)
#define lack_array TYPED(lack_array)
#define succeeded TYPED(succeeded)
#define large_count TYPED(large_count)
#define take_pattern TYPED(take_pattern)
#define run_analysis TYPED(run_analysis)
#define run_factorization TYPED(run_factorization)
#define run_solve TYPED(run_solve)

/* Each function that returns a bool has, if that is false, set INFO and told the user. */

/* refuse sets INFO(1) and INFO(2), tells why, and returns false. */
bool refuse(mumps_structure *id, mumps_error error, int64_t detail, const char *why);

/* lack_array refuses a call that needs the array `name`. */
bool lack_array(mumps_structure *id, array_number number, const char *name);

/* succeeded takes the status of a call that has told its own failure. Bad input becomes `if_bad`.
 */
bool succeeded(mumps_structure *id, mf_status status, mumps_error if_bad);

/* out_of_memory refuses a call for which the stand-in's own allocation has failed. */
static inline bool out_of_memory(mumps_structure *id) {
    succeeded(id, lack_memory(), OUT_OF_MEMORY);
    return false;
}

/* large_count returns a count as INFO holds it: in negative millions, if it does not fit. */
MUMPS_INT large_count(double count);

/* take_pattern analyzes the elements, or the entries: IRN_loc's if `is_local`, else IRN's. */
bool take_pattern(mumps_structure *id, mumps_instance *self, bool is_local, const void *values);

/* run_analysis, run_factorization and run_solve are JOB = 1, 2 and 3. */
bool run_analysis(mumps_structure *id, mumps_instance *self);
bool run_factorization(mumps_structure *id, mumps_instance *self);
bool run_solve(mumps_structure *id, mumps_instance *self);

/* magnitude returns the absolute value of a scalar. */
static inline double magnitude(scalar value) { return cabs((double complex)value); }

/* values_of returns the array of values that the analysis has settled on. */
static inline const scalar *values_of(const mumps_structure *id, const mumps_instance *self) {
    return (const scalar *)(self->format ? id->a_elt : self->distribution ? id->a_loc : id->a);
}

#endif
