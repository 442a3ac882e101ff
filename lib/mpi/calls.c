/* The public interface across processes. Every collective call starts with the leader's saying what
 * it is, so a process that means something else is found out, and one that only serves can follow.
 * It ends with the leader's verdict. */
#include "lib/mpi/mpi.h"

#include <inttypes.h>
#include <mfsolve_mpi.h>
#include <stdlib.h>

static const char *const call_names[] = {[CALL_ANALYZE] = "mf_analyze_*",
                                         [CALL_FACTOR] = "mf_factor",
                                         [CALL_UPDATE_VALUES] = "mf_update_values",
                                         [CALL_SOLVE] = "mf_solve",
                                         [CALL_SOLVE_PART] = "mf_solve_part",
                                         [CALL_FREE_FACTORS] = "mf_free_factors",
                                         [CALL_NULL_SPACE] = "mf_null_space",
                                         [CALL_NULL_UNKNOWNS] = "mf_null_unknowns",
                                         [CALL_ESTIMATE_CONDITION] = "mf_estimate_condition",
                                         [CALL_DESTROY] = "mf_destroy"};

/* hear_leader returns the leader's call without its arrays, and takes over its options. */
static public_call hear_leader(mpi_state *a, public_call own) {
    public_call heard = {own.kind,
                         NULL,
                         own.flags,
                         {own.pattern.layout, own.pattern.n, .flags = own.flags},
                         .vectors.columns = own.vectors.columns,
                         .part = own.part};
    broadcast(&a->group, LEADER, &heard, sizeof heard);
    if (heard.kind != CALL_DESTROY)
        broadcast(&a->group, LEADER, &a->system->settings, sizeof(options));
    heard.name = call_names[heard.kind];
    a->dismissed = heard.kind == CALL_DESTROY || is_broken(&a->group);
    return heard;
}

static mf_status check_same(runtime *run, public_call own, public_call leaders) {
    const char *name = call_names[own.kind];
    if (own.kind != leaders.kind)
        return report(run, MF_BAD_CALL, "%s is called while process 0 calls %s", name,
                      call_names[leaders.kind]);
    const char *differs = own.flags != leaders.flags                       ? "flags"
                          : own.pattern.layout != leaders.pattern.layout   ? "a format"
                          : own.pattern.n != leaders.pattern.n             ? "an n"
                          : own.vectors.columns != leaders.vectors.columns ? "columns"
                          : own.part != leaders.part                       ? "a part"
                                                                           : NULL;
    return differs ? report(run, MF_BAD_CALL, "%s has %s other than on process 0", name, differs)
                   : MF_OK;
}

static mf_status check_available(mf_solver *s, public_call call) {
    const bool is_batch = call.kind == CALL_ANALYZE && s->system.settings.value[OPTION_BATCH] > 1;
    if (is_batch || call.flags & MF_ON_GPU)
        return report(run_of(s), MF_BAD_CALL, "%s is not available across processes",
                      is_batch ? "a batch" : "MF_ON_GPU");
    const unsigned allowed = call.kind == CALL_ANALYZE ? ~0U
                             : call.kind == CALL_SOLVE ? MF_FIRST_GUESS | ORIENTING_FLAGS
                             : call.kind == CALL_NULL_SPACE || call.kind == CALL_SOLVE_PART
                                 ? ORIENTING_FLAGS
                                 : 0;
    return begin_phase(s, call_names[call.kind], call.flags, allowed);
}

static mf_status answer_all(mpi_state *a, public_call call) {
    const mf_status status = run_on_leader(
        a, call.kind == CALL_NULL_UNKNOWNS ? handle_null_unknowns : handle_condition, &call);
    const double unknowns = a->solver->stats.value[STAT_NULL_UNKNOWNS];
    const size_t bytes =
        call.kind == CALL_NULL_UNKNOWNS ? (size_t)unknowns * sizeof(int64_t) : sizeof(double);
    if (status == MF_OK) broadcast(&a->group, LEADER, call.result, (int64_t)bytes);
    return status;
}

static mf_status carry_out(mpi_state *a, public_call call) {
    if (call.kind == CALL_ANALYZE) return analyze_collectively(a, call);
    if (call.kind == CALL_FACTOR || call.kind == CALL_UPDATE_VALUES)
        return take_values_collectively(a, call);
    if (call.kind == CALL_SOLVE) return solve_collectively(a, call);
    if (call.kind == CALL_SOLVE_PART) return solve_part_collectively(a, call);
    if (call.kind == CALL_NULL_SPACE) return null_space_collectively(a, call);
    if (call.kind != CALL_FREE_FACTORS) return answer_all(a, call);
    forget_shared_factors(a);
    forget_factors(&a->subtrees);
    return run_on_leader(a, handle_free_factors, &call);
}

/* Peaks are those of the process with the most, and traffic is that of all. */
static void record_all_processes(mpi_state *a, call_kind kind, mf_status status) {
    const linear_system *s = a->system, *own = &a->subtrees;
    statistics *stats = &a->solver->stats;
    int64_t sums[] = {a->group.bytes_sent, a->group.messages_sent, own->link.bytes_up,
                      own->link.bytes_down, own->link.copies};
    int64_t peaks[] = {s->run.host_memory.peak + own->run.host_memory.peak, own->link.memory.peak,
                       own->run.disk_bytes + a->factors.disk.mapped_bytes};
    reduce(&a->group, sums, sizeof sums / sizeof *sums, MPI_INT64_T, MPI_SUM);
    reduce(&a->group, peaks, sizeof peaks / sizeof *peaks, MPI_INT64_T, MPI_MAX);
    set_statistic(stats, STAT_BYTES_TO_GPU, (double)sums[2]);
    set_statistic(stats, STAT_BYTES_FROM_GPU, (double)sums[3]);
    set_statistic(stats, STAT_GPU_COPIES, (double)sums[4]);
    if (!has_values(s)) return;
    set_statistic(stats, STAT_HOST_BYTES, (double)peaks[0]);
    set_statistic(stats, STAT_GPU_BYTES, (double)peaks[1]);
    set_statistic(stats, STAT_DISK_BYTES, (double)peaks[2]);
    if (has_factors(s)) set_statistic(stats, STAT_LARGEST_SHARE, a->factors.largest_share);
    if (status < MF_OK || (kind != CALL_FACTOR && kind != CALL_SOLVE)) return;
    set_statistic(stats, kind == CALL_FACTOR ? STAT_FACTOR_BYTES_SENT : STAT_SOLVE_BYTES_SENT,
                  (double)sums[0]);
    set_statistic(stats, kind == CALL_FACTOR ? STAT_FACTOR_MESSAGES : STAT_SOLVE_MESSAGES,
                  (double)sums[1]);
}

/* share_outcome gives every process the leader's message, stage and statistics. */
static void share_outcome(mpi_state *a) {
    linear_system *s = a->system;
    group *g = &a->group;
    broadcast(g, LEADER, &s->run.failure, sizeof s->run.failure);
    broadcast(g, LEADER, s->run.notes, sizeof s->run.notes);
    broadcast(g, LEADER, &s->matrix.version, sizeof s->matrix.version);
    broadcast(g, LEADER, &s->stored.version, sizeof s->stored.version);
    broadcast(g, LEADER, &a->solver->stats, sizeof a->solver->stats);
}

static mf_status take_part(mpi_state *a, public_call own, public_call leaders) {
    group *g = &a->group;
    g->bytes_sent = g->messages_sent = 0;
    clear_reports(g->run);
    mf_status status = check_same(g->run, own, leaders);
    if (status == MF_OK) status = check_available(a->solver, own);
    share_node(a);
    status = agree(g, status);
    if (status == MF_OK) status = carry_out(a, own);
    record_all_processes(a, leaders.kind, status);
    share_outcome(a);
    if (!is_broken(g)) return status;
    forget_statistics(&a->solver->stats, FIRST_OF_ANALYSIS);
    return report_broken(g);
}

static void free_mpi_state(mpi_state *a) {
    forget_layout(a);
    destroy_system(&a->subtrees);
    arena_free(&a->memory);
    free(a);
}

static bool is_running(void) {
    int has_begun, has_ended;
    return MPI_Initialized(&has_begun) == MPI_SUCCESS && has_begun &&
           MPI_Finalized(&has_ended) == MPI_SUCCESS && !has_ended;
}

/* serve follows the leader's calls until it destroys its solver. A process that is `leaving` fails
 * them all. */
static void serve(mpi_state *a, bool leaving) {
    const public_call farewell = {CALL_DESTROY};
    while (!a->dismissed) {
        const public_call leaders = hear_leader(a, farewell);
        if (!a->dismissed) take_part(a, leaving ? farewell : leaders, leaders);
    }
}

static mf_status call_together(mpi_state *a, const public_call *call) {
    const public_call own = *call;
    if (own.kind == CALL_DESTROY) {
        if (is_running()) {
            serve(a, true);
            CALL_MPI(&a->group, MPI_Comm_free(&a->group.communicator));
        }
        free_mpi_state(a);
        return MF_OK;
    }
    const public_call leaders = a->dismissed ? own : hear_leader(a, own);
    if (!a->dismissed) return take_part(a, own, leaders);
    if (is_broken(&a->group)) return report_broken(&a->group);
    clear_reports(a->group.run);
    return report(a->group.run, MF_BAD_CALL, "%s: process 0 has destroyed its solver",
                  call_names[own.kind]);
}

static mpi_state *new_mpi_state(MPI_Comm communicator, mf_solver *s) {
    mpi_state *a = calloc(1, sizeof *a);
    if (!a) return NULL;
    const arena empty = {.counter = &run_of(s)->host_memory};
    *a = (mpi_state){.group = {communicator, .run = run_of(s)},
                     .memory = empty,
                     .solver = s,
                     .system = &s->system,
                     .gpu_count = -1,
                     .asked_rows = -1,
                     .plan.memory = empty,
                     .factors = {.memory = empty, .lent = empty}};
    init_system(&a->subtrees);
    a->subtrees.run.peers = a;
    linear_system *system = &s->system;
    solve_context_init(&a->solving, &system->run, &a->plan.owned.matrix, &system->tree,
                       &system->space, &system->stored);
    disk_init(&a->factors.disk, run_of(s));
    pool_init(&a->factors.storage, capped_source(&a->factors.disk));
    group *g = &a->group;
    CALL_MPI(g, MPI_Comm_rank(communicator, &g->rank));
    CALL_MPI(g, MPI_Comm_size(communicator, &g->size));
    g->spare = arena_allocate(&a->memory, LONGEST_MESSAGE, 1);
    g->requests = arena_allocate(&a->memory, g->size, 2 * sizeof(MPI_Request));
    a->given = arena_allocate_zeros(&a->memory, g->size, sizeof(given_part));
    a->offered = arena_allocate_zeros(&a->memory, g->size, sizeof(given_part));
    if (!a->memory.failed) return a;
    free_mpi_state(a);
    return NULL;
}

static bool is_usable(MPI_Comm communicator) {
    int joins_two;
    return is_running() && communicator != MPI_COMM_NULL &&
           MPI_Comm_test_inter(communicator, &joins_two) == MPI_SUCCESS && !joins_two;
}

mf_status mf_create_mpi(MPI_Comm communicator, mf_solver **solver) {
    GUEST_CALL;
    static const remote_operations operations = {
        call_together,     command_loading, command_scaling, command_fetching,
        command_factoring, command_sweep,   command_lending, command_returning};
    if (solver) *solver = NULL;
    if (!is_usable(communicator)) return MF_BAD_CALL;
    MPI_Comm own;
    if (MPI_Comm_dup(communicator, &own) != MPI_SUCCESS) return MF_IO_FAILED;
    mf_solver *s = NULL;
    mpi_state *a = solver && mf_create(&s) == MF_OK ? new_mpi_state(own, s) : NULL;
    int status = a ? MF_OK : solver ? MF_NO_MEMORY : MF_BAD_CALL;
    if (MPI_Allreduce(MPI_IN_PLACE, &status, 1, MPI_INT, MPI_MIN, own) != MPI_SUCCESS)
        status = MF_IO_FAILED;
    if (a && status == MF_OK && !find_node(a)) status = MF_IO_FAILED;
    if (!a || status != MF_OK) {
        if (a) free_mpi_state(a);
        mf_destroy(s);
        MPI_Comm_free(&own);
        return (mf_status)status;
    }
    run_of(s)->remote = &operations;
    run_of(s)->peers = a;
    *solver = s;
    return MF_OK;
}

static mf_status begin_own_call(mf_solver *s, const char *call) {
    const mf_status status = begin_phase(s, call, 0, 0);
    if (status != MF_OK || run_of(s)->remote) return status;
    return report(run_of(s), MF_BAD_CALL, "%s needs a solver from mf_create_mpi", call);
}

mf_status mf_set_own_rows(mf_solver *solver, int64_t count) {
    GUEST_CALL;
    const mf_status status = begin_own_call(solver, __func__);
    if (status != MF_OK) return status;
    if (count < 0 || count > INT32_MAX)
        return report(run_of(solver), MF_BAD_CALL, "mf_set_own_rows: count is %" PRId64, count);
    run_of(solver)->peers->asked_rows = count;
    return MF_OK;
}

mf_status mf_serve(mf_solver *solver) {
    GUEST_CALL;
    const mf_status status = begin_own_call(solver, __func__);
    if (status != MF_OK) return status;
    mpi_state *a = run_of(solver)->peers;
    if (is_leader(&a->group))
        return report(run_of(solver), MF_BAD_CALL, "mf_serve is for the processes other than 0");
    serve(a, false);
    return is_broken(&a->group) ? report_broken(&a->group) : MF_OK;
}
