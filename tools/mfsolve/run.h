/* One run of the command, from the files to the solution, and the ways of telling it. */
#ifndef RUN_H
#define RUN_H
#include "arguments.h"
#include "progress_bar.h"
#include "reading/input.h"

#include <stdio.h>

struct run {
    struct arguments arguments;
    struct outcome outcome;
    mf_solver *solver; /* NULL only if it could not be created */
    struct progress_bar bar;
    bool has_facts;
    struct file_facts facts; /* all that --info finds */
    bool has_matrix;         /* whether all of a was read */
    struct triplets a;
    bool counts_from_zero; /* the solver does, as did the program that saved its factors */
    struct dense x;        /* b, until the solve */
    bool made_right_side;  /* as A x0, for want of any other */
    bool has_solution_error;
    double solution_error; /* max |x - x0| / max |x0| */
};

/* Loads, analyzes, factors, solves and writes, as far as the arguments ask and the steps allow. */
void run_solver(struct run *run);

/* take_loaded_matrix fills run->a from a solver that has loaded its factors. */
bool take_loaded_matrix(struct run *run);

/* The matrix as the user named it. */
const char *matrix_name(const struct run *run);

/* Whether the run has produced one of the solver's statistics; and its value, or else NaN. */
bool has_statistic(const struct run *run, const char *name);
double statistic_of(const struct run *run, const char *name);

/* found_singular tells whether the factorization found a null space. */
bool found_singular(const struct run *run);

/* has_condition tells whether the run has a finite estimate of the condition number. */
bool has_condition(const struct run *run);

/* Whether the solve was by an iterative method. */
static inline bool has_iterated(const struct run *run) { return mf_history(run->solver, 0); }

/* A dozen lines for people on the phases that were completed; nothing before the analysis. */
void print_report(FILE *file, const struct run *run);

/* One object with the status, the message and every statistic that there is. */
void print_json(FILE *file, const struct run *run);

#endif
