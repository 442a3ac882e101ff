/* A linear system with all that belongs to it: options, matrix, tree and factors. This folder
 * decides what is done with it and when; the layers below only do what they are asked, once. */
#ifndef LIB_DRIVER_SYSTEM_H
#define LIB_DRIVER_SYSTEM_H
#include "lib/driver/placement.h"
#include "lib/iterate/krylov.h"
#include "lib/iterate/refine.h"

/* An attempt is all the choices of one try at the factors. */
typedef struct {
    enum {
        JUDGED_FACTORS,
        BARE_FACTORS, /* of scaled values that the factorization has been given, for lib/mpi */
        VALUES_ALONE  /* for an iteration that needs no factors */
    } goal;
    const given_values *values; /* NULL for those that the matrix has */
    placement where;            /* its threshold is NaN until a side is chosen */
    /* Units that have followed earlier ones give way to quick ones at the first doubt. Doubtful
     * units that make the matrix look singular give way to thorough ones. Those stay only if they
     * show that it is regular. For L D U the quick ones are a matching's, and the thorough ones are
     * balanced without it; those stay unless they show a larger nullity. */
    enum { FOLLOWED_UNITS, QUICK_UNITS, THOROUGH_UNITS, QUICK_UNITS_AFTER_ALL } units;
    bool in_floats, repairs_pairs;
    bool may_lower_threshold; /* for L D U, below that of the request */
    bool is_whole;            /* L D U is to have no levels */
    factor_request request;   /* finite spare flops are set anew from the tree's fitness */
    double null_tolerance;
    int64_t matched_nullity; /* that L D U has had in the quick units */
} attempt;

/* A tree_fitness says how well the tree suits the values that it has seen. */
typedef struct {
    int64_t orderings;    /* counts the trees that were built */
    bool is_matched;      /* a matching has been held against the present one */
    double first_flops;   /* of the first factorization after that matching, or 0 */
    double wasted_flops;  /* by later ones, beyond that */
    int futile_matchings; /* in a row, which found the tree good enough */
} tree_fitness;

typedef struct {
    runtime run;
    options settings;
    gpu_link link;

    sparse_matrix matrix;
    assembly_tree tree;
    factor_forecast forecast;
    tree_fitness fitness;
    factors stored;
    attempt made_by; /* of the factors */

    workspace space;
    factorization factoring;
    solve_context solving;
} linear_system;

/* How far a system has come follows from what it holds. A process that only serves has just a tree.
 */
static inline bool is_analyzed(const linear_system *s) {
    return s->matrix.csr.start || is_built(&s->tree);
}
static inline bool has_values(const linear_system *s) { return s->matrix.version > 0; }
static inline bool lies_on_gpu(const linear_system *s) {
    return has_gpu_copy(&s->matrix) || has_gpu_fronts(&s->stored);
}
static inline bool has_factors(const linear_system *s) { return s->stored.version > 0; }

/* system.c has the system's life. */
void init_system(linear_system *s);
void destroy_system(linear_system *s);
/* begin_call clears the reports, and takes the threads and the limits from the options. */
void begin_call(linear_system *s);
/* blame_gpu makes a GPU's failure the call's, since whatever was found after it means nothing. */
mf_status blame_gpu(linear_system *s, mf_status status);
/* end_call closes a GPU that has failed. What was there is then lost, and that is the status. */
mf_status end_call(linear_system *s, mf_status status);
/* forget_factors goes back to the analysis, and frees all else. forget_matrix frees that too. */
void forget_factors(linear_system *s);
void forget_matrix(linear_system *s);
/* free_factor_memory frees the factors and their plans, and keeps the values. */
void free_factor_memory(linear_system *s);
/* adopt_scalar_type is for a system without a matrix. */
void adopt_scalar_type(linear_system *s, int type);
/* adopt_front_type sets whether the factors are on floats, and takes their structure from the tree.
 * A change ends their life. */
void adopt_front_type(linear_system *s, bool in_floats);
/* leave_other_gpu frees what lies on a GPU that the options no longer name. */
void leave_other_gpu(linear_system *s);
/* These two go by the options as they are now. With Schur unknowns the method is the direct one. */
bool iterates(const linear_system *s);
bool needs_factors(const linear_system *s);
/* choose_side is choose_threshold, or place_iteration where no factors are needed. */
mf_status choose_side(linear_system *s, bool arrays_on_gpu, double *threshold);

/* analyze.c builds the tree. */
/* order_system orders the matrix, with the pairs of these values on the host unless they are NULL.
 * It leaves the tree out if that is not `wanted`, and if it fails. */
mf_status order_system(linear_system *s, const void *values, ordering_request ordering,
                       bool wanted);
/* adopt_tree replaces the tree, which a matching has been held against or not. It makes the
 * forecast if that is NULL. */
void adopt_tree(linear_system *s, assembly_tree tree, bool is_matched,
                const factor_forecast *forecast);
/* share_system gives a system without a matrix the pattern and the tree of another. */
mf_status share_system(linear_system *s, const linear_system *source);
/* prepare_gpu sends the tree ahead if the GPU is to have fronts, and the pattern if it has all. */
void prepare_gpu(linear_system *s);
/* tolerated_flops returns what delayed pivots may cost before a repair is cheaper. */
double tolerated_flops(const linear_system *s, const attempt *a);
/* repair_pairs matches the present values, and orders anew if the tree keeps their pairs apart. */
mf_status repair_pairs(linear_system *s);

/* split_large_fronts gives the tree chains for the fronts that would crowd the open GPU. */
void split_large_fronts(linear_system *s);

/* reshape_tree builds the tree anew for the form of the present values: if they are general, with a
 * new matching, and `whole` or in blocks. It keeps what it can of the old one. */
mf_status reshape_tree(linear_system *s, bool whole);

/* load.c gives a system without a matrix saved factors. After a failure it must be forgotten. */
mf_status load_system(linear_system *s, const char *path);

/* attempts.c has the one loop that may factor, and factor again. */
/* first_attempt follows the options. If they ask for floats in vain, it sets `why_doubles`. */
attempt first_attempt(const linear_system *s, const char **why_doubles);
/* run_attempts starts with this one, and goes on while another could mend the failure. */
mf_status run_attempts(linear_system *s, attempt first);
/* factor_new_values is mf_factor. After a failure the system has its analysis alone. */
mf_status factor_new_values(linear_system *s, given_values values);
/* factor_better replaces factors that do not serve a solve, if there can be better ones. */
mf_status factor_better(linear_system *s, bool *changed);
/* require_full_precision replaces factors in floats, and require_host_factors those on a GPU too.
 */
mf_status require_full_precision(linear_system *s);
mf_status require_host_factors(linear_system *s);
/* require_stable_factors also replaces those that have grown too much for the inverse. */
mf_status require_stable_factors(linear_system *s);
/* require_one_level replaces those of a block triangular form. */
mf_status require_one_level(linear_system *s);

/* rank.c turns what the pivots say into what holds for the matrix. It is a part of an attempt. */
mf_status judge_rank(linear_system *s, const attempt *a);
mf_status judge_rank_of_ldu(linear_system *s, const attempt *a);

/* solve.c has the direct method. */
double asked_tolerance(const linear_system *s);
refinement refinement_of(const linear_system *s);
/* renew_if_singular factors the present values if the factors are singular ones of others. */
mf_status renew_if_singular(linear_system *s);
mf_status solve_directly(linear_system *s, right_hand_sides given, solve_summary *summary);

#endif
