/* While the leader runs the plain solver's code, the others wait for its commands. */
#include "lib/mpi/mpi.h"

typedef struct {
    enum {
        FINISH,
        LAY_OUT,
        LOAD_VALUES,
        SCALE,
        COLLECT_VALUES,
        HAND_OUT_VALUES,
        FACTORIZE,
        SWEEP,
        LEND_PIVOTS,
        RETURN_PIVOTS
    } task;
    int32_t columns;
    mf_part part;
    bool thoroughly, in_floats, transposed;
    factor_request request;
} command;

/* execute does this process's part of a command. Only the leader has an `argument`. */
static mf_status execute(mpi_state *a, command given, void *argument) {
    switch (given.task) {
    case FINISH:
        break;
    case LAY_OUT:
        return lay_out(a);
    case LOAD_VALUES:
        return load_owned_rows(a);
    case SCALE:
        return scale_owned_rows_again(a, given.thoroughly);
    case COLLECT_VALUES:
        collect_values(a);
        break;
    case HAND_OUT_VALUES:
        return hand_out_values(a);
    case FACTORIZE:
        return factorize_distributed(a, given.request, given.in_floats);
    case SWEEP:
        return sweep_leaders_vectors(a, argument, given.columns, given.transposed, given.part);
    case LEND_PIVOTS:
        return lend_pivots(a, argument);
    case RETURN_PIVOTS:
        return_pivots(a);
    }
    return MF_OK;
}

/* give_command, on the leader, tells the others and then does its own part. */
static mf_status give_command(mpi_state *a, command given, void *argument) {
    broadcast(&a->group, LEADER, &given, sizeof given);
    return execute(a, given, argument);
}

mf_status run_on_leader(mpi_state *a, call_handler *handler, const public_call *call) {
    mf_status status = MF_OK;
    if (is_leader(&a->group)) {
        status = handler(a->solver, call);
        give_command(a, (command){FINISH}, NULL);
    } else {
        for (command given = {LAY_OUT}; given.task != FINISH;) {
            broadcast(&a->group, LEADER, &given, sizeof given);
            forgive(a->group.run); /* the leader alone decides what a failure means */
            execute(a, given, NULL);
        }
    }
    broadcast(&a->group, LEADER, &status, sizeof status);
    return status;
}

static mf_status ensure_layout(mpi_state *a) {
    const bool is_laid_out = a->plan.ordering == a->system->fitness.orderings;
    return is_laid_out ? MF_OK : give_command(a, (command){LAY_OUT}, NULL);
}

mf_status command_loading(mpi_state *a) {
    const mf_status status = ensure_layout(a);
    return status == MF_OK ? give_command(a, (command){LOAD_VALUES}, NULL) : status;
}

mf_status command_scaling(mpi_state *a, bool thoroughly) {
    return give_command(a, (command){SCALE, .thoroughly = thoroughly}, NULL);
}

void command_fetching(mpi_state *a) { give_command(a, (command){COLLECT_VALUES}, NULL); }

mf_status command_factoring(mpi_state *a, factor_request request) {
    mf_status status = ensure_layout(a);
    if (status == MF_OK && !(a->system->matrix.valid & ON_PEERS))
        status = give_command(a, (command){HAND_OUT_VALUES}, NULL);
    const command factoring = {FACTORIZE, .in_floats = is_mixed(a->group.run), .request = request};
    return status == MF_OK ? give_command(a, factoring, NULL) : status;
}

mf_status command_sweep(mpi_state *a, void *x, int32_t columns, mf_part part) {
    return give_command(
        a, (command){SWEEP, columns, part, .transposed = a->system->solving.transposed}, x);
}

mf_status command_lending(mpi_state *a, const int32_t **row_of_pivot) {
    return give_command(a, (command){LEND_PIVOTS}, (void *)row_of_pivot);
}

void command_returning(mpi_state *a) { give_command(a, (command){RETURN_PIVOTS}, NULL); }
