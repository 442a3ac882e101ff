/* The solver behind the public interface, whose files check each call, run its phase and record
 * the statistics. */
#ifndef LIB_SOLVER_H
#define LIB_SOLVER_H
#include "lib/placement.h"
#include "lib/scaling.h"
#include "lib/solve.h"
#include "lib/statistics.h"

typedef struct {
    region memory;
    int32_t n;
    int32_t *order; /* or NULL */
} held_ordering;

struct mf_solver {
    runtime run;
    options settings;
    held_ordering given; /* by mf_set_ordering; it outlasts the matrix, as the options do */
    held_ordering schur; /* by mf_set_schur, likewise */
    char environment_mistake[MESSAGE_BYTES];
    statistics stats;
    mf_front described;
    enum { CREATED, ANALYZED, FACTORED } stage;

    unsigned analysis_flags;
    sparse_matrix matrix;
    scaling scaled;
    front_tree tree;
    factor_forecast forecast;
    factors stored;
    pivot_rule rule;       /* that those were made with */
    double null_tolerance; /* likewise */

    workspace space;
    gpu_link link;
    factorization factoring;
    substitution solving;
};

/* What every phase starts with. A call refused here or by its own checks changes nothing. */
mf_status begin_phase(mf_solver *s, const char *call, unsigned flags, unsigned allowed);
mf_status require_analysis(mf_solver *s, const char *call);
mf_status require_factors(mf_solver *s, const char *call);
/* Of the whole matrix, with no Schur unknowns; and, given factors, with no zero eigenvalue. */
mf_status require_whole_factors(mf_solver *s, const char *call);
mf_status require_regular(mf_solver *s, const char *call);
void record_totals(mf_solver *s);

/* Goes back to the analysis, and keeps the factors' memory for the next. */
void drop_factors(mf_solver *s);
/* Frees all that is built on the tree, but not the tree; and all of the matrix. */
void forget_factors(mf_solver *s);
void forget_matrix(mf_solver *s);

/* What every phase that may have used the GPU ends with: if that has failed, what was there is
 * lost, and the failure is the status. */
mf_status end_phase(mf_solver *s, mf_status status);
/* For MF_ON_GPU, with the link open: checks that the argument of this name is in a device's memory;
 * and waits for the caller's work on the open one. */
mf_status check_on_device(mf_solver *s, int device, const char *name, const void *array);
void follow_caller(mf_solver *s);

/* Checks, stores and scales the caller's values: on the host, or on the GPU if that has room made
 * for all the fronts. */
mf_status take_values_on_host(mf_solver *s, const void *values);
mf_status take_values(mf_solver *s, const void *values, bool on_device);

/* Starts as {.memory.book = ...}. */
typedef struct {
    region memory;
    ordering_request request;
    const char *why_not_kept; /* if the last ordering is to be kept, and then is not */
} ordering_plan;

/* How the next analysis, of n unknowns, is to order. It copies what it needs of the present one. */
mf_status plan_ordering(mf_solver *s, int64_t n, ordering_plan *plan);
/* Orders anew if the present values need other pairs than the tree has. Returns true if it tried,
 * after which the fronts have no places. */
bool reorder_if_needed(mf_solver *s);
/* mf_solve, once its arguments are checked. */
mf_status solve_checked(mf_solver *s, right_hand_sides given, double start);
/* The `factor_strictly` of a solve, for a solver as its context. */
mf_status factor_strictly(void *solver, bool *changed);

#endif
