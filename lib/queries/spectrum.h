/* The two ends of the spectrum of the equilibrated matrix U A U, by a few products and solves. The
 * vectors stay on the GPU if the factors are there. */
#ifndef LIB_QUERIES_SPECTRUM_H
#define LIB_QUERIES_SPECTRUM_H
#include "lib/solve/solve.h"

typedef enum { CLEARLY_REGULAR, MAY_BE_SINGULAR, SOLVES_EXPLODE } suspicion;

/* probe_rank finds whether any eigenvalue may be below `tolerance` times the norm. For most
 * matrices that takes one solve. */
mf_status probe_rank(solve_context *work, double tolerance, suspicion *found);

/* estimate_norm finds ‖U A U‖₂, from below. */
mf_status estimate_norm(solve_context *work, double *norm);

/* estimate_condition finds the 2-norm condition number outside the null space, from below. */
mf_status estimate_condition(solve_context *work, double *condition);

/* measure_bare_error finds the normwise backward error of a solve that is not refined. */
mf_status measure_bare_error(solve_context *work, double *error);

/* try_refinement finds whether refinement on the factors converges. If it does, they have the
 * matrix's inertia, and that has no zero eigenvalue. */
mf_status try_refinement(solve_context *work, bool *converges);

#endif
