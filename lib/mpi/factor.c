/* The factorization across processes. Each factors its own subtrees, and then works on whichever of
 * its shared fronts has the inputs for some step. It waits only when none has. */
#include "lib/mpi/shared_fronts.h"

#include <omp.h>
#include <sched.h>

void forget_shared_factors(mpi_state *a) {
    arena_free(&a->factors.lent);
    arena_free(&a->factors.memory);
    pool_clear(&a->factors.storage);
}

static bool is_member(const shared_front *front, int process) {
    for (int32_t m = 0; m < front->member_count; m++)
        if (front->members[m].process == process) return true;
    return false;
}

/* own_entries counts those of this process's blocks before `end`, if no pivot is delayed. */
static double own_entries(const shared_factoring *state, const shared_front *plan, int32_t end) {
    const int32_t rows = plan->own + border_rows(state->tree, plan->front);
    double entries = 0;
    for (int32_t k = 0; k < end; k++) {
        const int32_t first = planned_column(plan, k);
        if (plan->owner[k] == state->rank)
            entries += (double)(rows - first) * (min32(planned_column(plan, k + 1), rows) - first);
    }
    return entries;
}

/* storage_bytes plans for the panels, which stay, and for the largest front and its inputs, which
 * come and go. In one chunk they reuse each other's pages. The pool grows if it must. */
static int64_t storage_bytes(const shared_factoring *state) {
    double panels = 0, largest = 0;
    for (int32_t number = 0; number < state->map->shared_count; number++) {
        const shared_front *plan = &state->map->shared[number];
        panels += own_entries(state, plan, plan->panels);
        largest = fmax(largest, own_entries(state, plan, plan->blocks));
    }
    return (int64_t)(panels + 2 * largest) * halves_in(state) * front_bytes_of(state->a);
}

static bool prepare_fronts(shared_factoring *state) {
    shared_factors *stored = &state->a->factors;
    arena *memory = &stored->memory;
    arena_free(memory);
    pool_reset(&stored->storage);
    const runtime *run = &state->a->subtrees.run;
    state->team.scratch =
        arena_allocate(memory, run->threads, run->front_kernels->thread_scratch_bytes);
    stored->fronts = arena_allocate_zeros(memory, state->map->shared_count, sizeof(held_front));
    stored->crossed =
        arena_allocate_zeros(memory, state->map->crossing_count, sizeof(contribution));
    for (int32_t number = 0; !memory->failed && number < state->map->shared_count; number++) {
        const shared_front *plan = &state->map->shared[number];
        if (!is_member(plan, state->rank)) continue;
        block_state *blocks = arena_allocate_zeros(memory, plan->blocks, sizeof *blocks);
        for (int32_t k = 0; blocks && k < plan->blocks; k++)
            if (plan->owner[k] == state->rank) blocks[k].awaited = count_inputs(state, plan, k);
        stored->fronts[number] =
            (held_front){plan, count_bundles(state->tree, state->map, plan->front),
                         .block = arena_allocate_zeros(memory, plan->blocks, sizeof(message *)),
                         .state = blocks};
        state->unfinished++;
    }
    return !memory->failed;
}

static bool has_failed(const shared_factoring *state) {
    return state->mailbox.out_of_memory || state->stuck_unknown >= 0 || state->gpu_has_failed ||
           state->a->system->run.progress.cancelled;
}

static void start_front(shared_factoring *state, held_front *front) {
    if (!name_rows(state, front)) return;
    front->next = state->at_work;
    state->at_work = front;
    place_on_gpu(state, front);
}

/* file_message sorts by child, so that no sum depends on the order in which messages came. */
static void file_message(message **list, message *item) {
    while (*list && (*list)->label.slot < item->label.slot) list = &(*list)->next;
    item->next = *list;
    *list = item;
}

/* deliver takes one message that has arrived to its front. */
static void deliver(shared_factoring *state) {
    message *item = state->mailbox.arrived;
    state->mailbox.arrived = item->next;
    const message_label label = item->label;
    held_front *front = &state->a->factors.fronts[state->map->number[label.front]];
    if (label.kind == PANEL) {
        front->block[label.block] = item;
    } else if (label.kind == COLUMN_BLOCK) {
        file_message(&front->state[label.block].inputs, item);
        front->state[label.block].awaited--;
    } else {
        if (label.delayed)
            file_message(&front->delays, item);
        else
            release_message(&state->mailbox, item);
        front->delayed += label.delayed;
        if (--front->awaited == 0) start_front(state, front);
    }
}

static double time_to_root(const held_front *front) {
    const shared_front *plan = front->plan;
    return plan->time_after + plan->time * (plan->panels - front->released) / plan->panels;
}

/* take_a_step prefers a panel, and then the front with furthest to go. It is false without one. */
static bool take_a_step(shared_factoring *state) {
    held_front *chosen = NULL;
    next_step best = {NO_STEP};
    for (held_front **link = &state->at_work; *link; link = &(*link)->next) {
        held_front *front = *link;
        const next_step step = find_step(state, front);
        if (step.is_finished) {
            *link = front->next;
            release_messages(&state->mailbox, &front->delays);
            state->unfinished--;
            add_progress(&state->a->system->run.progress,
                         halves_in(state) * front_flops(state->tree, front->plan->front) *
                             state->a->group.size / length(front->plan->processes));
            return true;
        }
        if (step.block == NO_STEP) continue;
        if (!chosen || step.is_urgent > best.is_urgent ||
            (step.is_urgent == best.is_urgent && time_to_root(front) > time_to_root(chosen)))
            chosen = front, best = step;
    }
    if (chosen)
        best.block == STEP_ON_GPU ? update_on_gpu(state, chosen)
                                  : advance_block(state, chosen, best.block);
    return chosen;
}

static bool goes_on(const shared_factoring *state) {
    return add_progress(&state->a->system->run.progress, 0) && !has_failed(state) &&
           !state->mailbox.stopped;
}

static void wait_for_a_message(shared_factoring *state) {
    timeline *times = &state->a->system->run.times;
    const int64_t timed = begin_span(times, "wait for a message");
    for (; !state->mailbox.arrived && goes_on(state); poll_mailbox(&state->mailbox)) sched_yield();
    end_span(times, timed);
}

static bool poll_between_tiles(front_watch *watch, double flops) {
    (void)flops;
    if (omp_get_thread_num() == 0) poll_mailbox(&((shared_factoring *)watch)->mailbox);
    return true;
}

static void factor_shared_fronts(void *context, host_team team) {
    shared_factoring *state = context;
    state->team = team;
    if (state->link) state->link->stage.team = team;
    state->team.watch = &state->watch;
    timeline *times = &state->a->system->run.times;
    pool_reserve(state->mailbox.memory, storage_bytes(state));
    const int64_t timed = begin_span(times, "send contributions");
    send_subtree_contributions(state);
    end_span(times, timed);
    for (int32_t number = 0; number < state->map->shared_count && goes_on(state); number++) {
        held_front *front = &state->a->factors.fronts[number];
        if (front->plan && front->awaited == 0) start_front(state, front);
    }
    while (state->unfinished > 0 && goes_on(state)) {
        poll_mailbox(&state->mailbox);
        if (state->mailbox.arrived)
            deliver(state);
        else if (!take_a_step(state))
            wait_for_a_message(state);
    }
}

static mf_status conclude_shared_fronts(shared_factoring *state, factor_summary *summary) {
    mpi_state *a = state->a;
    if (state->stuck_unknown >= 0)
        return adopt_reports(
            a, report_stuck_pivot(&a->subtrees.factoring, state->rule, state->stuck_unknown));
    if (count_progress(a->group.run, 0) != MF_OK || has_failed(state))
        return report_no_memory(&a->factors.disk, "factoring the shared fronts");
    add_summary(summary, &state->summary);
    return MF_OK;
}

static void sum_up(mpi_state *a, const factors *own, factors *all) {
    group *g = &a->group;
    const factor_summary *summary = &own->summary;
    double max_entries = summary->entries;
    double sums[] = {summary->entries,
                     summary->flops,
                     summary->log_abs_determinant,
                     (double)summary->negative,
                     (double)summary->zero,
                     (double)summary->delayed,
                     own->gpu_flops,
                     own->gpu_fronts,
                     summary->phase};
    double smallest = summary->smallest_pivot;
    reduce(g, sums, sizeof sums / sizeof *sums, MPI_DOUBLE, MPI_SUM);
    reduce(g, &max_entries, 1, MPI_DOUBLE, MPI_MAX);
    reduce(g, &smallest, 1, MPI_DOUBLE, MPI_MIN);
    int32_t weakest = summary->smallest_pivot == smallest ? summary->weakest_unknown : INT32_MAX;
    reduce(g, &weakest, 1, MPI_INT32_T, MPI_MIN);
    all->summary = (factor_summary){.entries = sums[0],
                                    .flops = sums[1],
                                    .log_abs_determinant = sums[2],
                                    .smallest_pivot = smallest,
                                    .phase = sums[8],
                                    .negative = (int64_t)sums[3] + a->system->tree.is_odd,
                                    .zero = (int64_t)sums[4],
                                    .delayed = (int64_t)sums[5],
                                    .weakest_unknown = weakest};
    all->gpu_flops = sums[6];
    all->gpu_fronts = sums[7];
    a->factors.largest_share = sums[0] > 0 ? max_entries / sums[0] : 1;
}

/* agree_on_failed_unknown gives all the unknown that the agreed message names. */
static void agree_on_failed_unknown(mpi_state *a, mf_status own_status) {
    int32_t *unknown = &a->system->stored.summary.weakest_unknown;
    int first = own_status == MF_NOT_DEFINITE ? a->group.rank : a->group.size;
    *unknown = a->subtrees.stored.summary.weakest_unknown;
    reduce(&a->group, &first, 1, MPI_INT, MPI_MIN);
    broadcast(&a->group, first, unknown, sizeof *unknown);
}

/* try_factoring sets `shares_on_hosts`, on all, if the shared fronts must leave the GPUs. */
static mf_status try_factoring(mpi_state *a, factor_request request) {
    group *g = &a->group;
    timeline *times = &g->run->times;
    shared_factoring state = {.watch = {poll_between_tiles},
                              .a = a,
                              .tree = &a->subtrees.tree,
                              .map = &a->plan.map,
                              .rank = g->rank,
                              .mailbox = {g, &a->factors.storage},
                              .rule = request.rule,
                              .summary = empty_summary(),
                              .stuck_unknown = -1};
    mf_status own_status =
        agree_on_memory(g, prepare_fronts(&state), "factoring the shared fronts");
    if (own_status != MF_OK) return own_status;
    int64_t timed = begin_span(times, "factor the subtrees");
    const double process_bytes =
        divide_memory(a, (double)storage_bytes(&state) + begin_crossings(a));
    own_status = factor_subtrees(a, request);
    state.mailbox.stopped = a->factors.arrivals == NOT_COMING;
    limit_shared_fronts(a, process_bytes);
    end_span(times, timed);

    timed = begin_span(times, "factor the shared fronts");
    if (own_status == MF_OK && goes_on(&state)) {
        if (!a->plan.shares_on_hosts) begin_gpu_blocks(&state);
        with_team(a, state.team.scratch, factor_shared_fronts, &state);
        own_status = end_gpu_blocks(&state);
    }
    if (own_status == MF_OK)
        own_status = conclude_shared_fronts(&state, &a->subtrees.stored.summary);
    close_mailbox(&state.mailbox, own_status != MF_OK);
    end_span(times, timed);

    int leaves_gpu =
        state.gpu_has_failed &&
        (own_status != MF_GPU_FAILED || a->subtrees.settings.value[OPTION_DEVICE] != DEVICE_GPU);
    reduce(g, &leaves_gpu, 1, MPI_INT, MPI_MAX);
    a->plan.shares_on_hosts |= leaves_gpu;
    const mf_status status = agree(g, own_status);
    if (status == MF_NOT_DEFINITE) agree_on_failed_unknown(a, own_status);
    if (status != MF_OK) return status;
    sum_up(a, &a->subtrees.stored, &a->system->stored);
    explain_shared_memory(a);
    return list_candidates(a);
}

mf_status factorize_distributed(mpi_state *a, factor_request request, bool in_floats) {
    runtime *run = a->group.run;
    adopt_front_type(a->system, in_floats);
    adopt_front_type(&a->subtrees, in_floats);
    const int64_t timed = begin_span(&run->times, "scale the entries");
    mf_status status = scale_entries(a, request.shift);
    end_span(&run->times, timed);
    const bool was_on_hosts = a->plan.shares_on_hosts;
    if (status == MF_OK) status = try_factoring(a, request);
    if (a->plan.shares_on_hosts == was_on_hosts || is_broken(&a->group)) return status;
    add_note(run, "factored the shared fronts on the hosts, since %s", forgive(run).text);
    return try_factoring(a, request);
}
