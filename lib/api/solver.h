/* The solver behind the public interface. The files of this folder check each call, hand it to
 * lib/driver, and publish the statistics. */
#ifndef LIB_API_SOLVER_H
#define LIB_API_SOLVER_H
#include "lib/api/statistics.h"
#include "lib/base/guest.h"

enum { ORIENTING_FLAGS = MF_TRANSPOSE | MF_CONJUGATE };

/* A held_list is a list of unknowns from the caller. It outlasts the matrix, as the options do. */
typedef struct {
    arena memory;
    int32_t n;
    int32_t *order; /* or NULL */
} held_list;

struct mf_solver {
    linear_system system;
    held_list given;     /* by mf_set_ordering */
    held_list schur;     /* by mf_set_schur */
    struct batch *batch; /* or NULL; the system then has one member's analysis, and no values */
    mf_status status;    /* of the last factorization or solve */
    statistics stats;
    growing_list residuals; /* the mf_iterate of each iteration of the last solve */
    mf_front described;
    char environment_mistake[MESSAGE_BYTES];
    char message[2 * MESSAGE_BYTES + 2];
};

static inline runtime *run_of(mf_solver *s) { return &s->system.run; }

typedef enum {
    CALL_ANALYZE,
    CALL_FACTOR,
    CALL_UPDATE_VALUES,
    CALL_SOLVE,
    CALL_SOLVE_PART,
    CALL_FREE_FACTORS,
    CALL_NULL_SPACE,
    CALL_NULL_UNKNOWNS,
    CALL_ESTIMATE_CONDITION,
    CALL_DESTROY
} call_kind;

/* A public_call is the arguments of a public function that several processes may call together. */
typedef struct public_call {
    call_kind kind;
    const char *name;
    unsigned flags;
    given_pattern pattern;
    const void *values;
    right_hand_sides vectors; /* a null space goes to x */
    mf_part part;
    void *result;
} public_call;

typedef mf_status call_handler(mf_solver *s, const public_call *call);

/* dispatch runs the handler, or hands the call to lib/mpi, whose first process then runs it. */
mf_status dispatch(mf_solver *s, call_handler *handler, public_call call);

call_handler handle_analysis, handle_factor, handle_update, handle_solve_part, handle_free_factors,
    handle_null_space, handle_null_unknowns, handle_condition;

/* Every call starts with begin_phase. One that is refused here, or by its own checks, changes
 * nothing. begin_phase_alone is for a call that is not available across processes. */
mf_status begin_phase(mf_solver *s, const char *call, unsigned flags, unsigned allowed);
mf_status begin_phase_alone(mf_solver *s, const char *call, unsigned flags, unsigned allowed);
/* Every call that has computed ends with end_phase, which publishes the statistics. */
mf_status end_phase(mf_solver *s, mf_status status);
/* forget_from forgets the statistics of this phase and the later ones, and the history. */
void forget_from(mf_solver *s, statistic first);

/* forget_analysis leaves the solver as it was before any. */
void forget_analysis(mf_solver *s);
/* note_singular returns MF_SINGULAR, and says why. */
mf_status note_singular(linear_system *system);

/* checks.c refuses a call that comes at the wrong time, or with the wrong arrays. */
mf_status check_environment(mf_solver *s);
/* require_own_order refuses values, or asks for them, in an order that loading has lost. */
mf_status require_own_order(mf_solver *s, const char *call);
/* require_system requires all that the method needs to solve. */
mf_status require_system(mf_solver *s, const char *call);
mf_status require_analysis(mf_solver *s, const char *call);
mf_status require_factors(mf_solver *s, const char *call);
/* With factors, these require the present values, no Schur unknowns, and a regular matrix. */
mf_status require_present_factors(mf_solver *s, const char *call);
mf_status require_whole_factors(mf_solver *s, const char *call);
mf_status require_nonsingular(mf_solver *s, const char *call);
mf_status check_solve(mf_solver *s, const char *call, right_hand_sides given);
/* adopt_array is for MF_ON_GPU. It checks that the argument of this name is in the memory of the
 * GPU that has the matrix, or else or `anew` of the one that the options name. It opens that GPU,
 * and makes it wait for the caller's work. */
mf_status adopt_array(mf_solver *s, const char *name, const void *array, bool anew);
/* stage_block adopts such an array, and replaces it in `block` by one on the host, with its values
 * if they are read. deliver_block copies a result back, unless the call has failed or it lies there
 * already; and returns the call's status. */
mf_status stage_block(mf_solver *s, const char *name, bool is_read, arena *memory,
                      dense_block *block);
mf_status deliver_block(mf_solver *s, mf_status status, dense_block staged, dense_block there);

/* An ordering_plan says how the next analysis orders. It starts as {.memory.counter = ...}. */
typedef struct {
    arena memory;
    ordering_request request;
    const char *why_not_kept; /* if the last ordering is to be kept, and then is not */
} ordering_plan;

/* plan_ordering is for n unknowns, and copies what it needs of the present analysis. */
mf_status plan_ordering(mf_solver *s, int64_t n, ordering_plan *plan);
/* ensure_tree builds the tree if the analysis left it out. The values are on the host, or NULL. */
mf_status ensure_tree(mf_solver *s, const void *values);

/* solve_vectors is mf_solve for one system, once it is oriented and its arguments are checked. */
mf_status solve_vectors(mf_solver *s, right_hand_sides given, unsigned flags);
/* check_iteration refuses a method that does not suit the matrix or its factors, which it may
 * renew. iterate_and_record then runs it, with vectors on this side; or, for NULL, where the matrix
 * is. */
mf_status check_iteration(mf_solver *s);
mf_status iterate_and_record(mf_solver *s, solve_context *work, const vector_side *side,
                             right_hand_sides given, unsigned flags, double start);
/* record_solve sets the statistics of a direct solve that began at `start`. */
void record_solve(mf_solver *s, solve_summary summary, double start);
/* solve_and_record is mf_solve by the direct method, once its arguments are checked. */
mf_status solve_and_record(mf_solver *s, right_hand_sides given, double start);

#endif
