/* The crossings: contribution blocks that go from one process's own front to another's.
 *
 * They only go to a lower rank. A process takes in all of its own before it gives any, and all keep
 * the mapping's order, which begins with the highest giver. So no two wait for each other. */
#include "lib/base/ranges.h"
#include "lib/mpi/mpi.h"

enum { WITHHELD = -1 }; /* as the delayed pivots of a block that its process has failed to make */

static int giver_of(const mpi_state *a, int32_t k) {
    return a->plan.map.owner[a->plan.map.crossing[k]];
}

static int taker_of(const mpi_state *a, int32_t k) {
    return a->plan.map.owner[a->subtrees.tree.parent[a->plan.map.crossing[k]]];
}

static contribution describe_crossing(const mpi_state *a, int32_t k, int32_t delayed) {
    return describe_contribution(&a->subtrees.tree, a->plan.map.crossing[k], delayed);
}

double begin_crossings(mpi_state *a) {
    a->factors.arrived = (arena){.counter = &a->system->run.host_memory};
    a->factors.arrivals = AWAITED;
    double bytes = 0;
    for (int32_t k = 0; k < a->plan.map.crossing_count; k++)
        if (taker_of(a, k) == a->group.rank)
            bytes += (double)contribution_bytes(&a->subtrees.run, describe_crossing(a, k, 0));
    return bytes;
}

/* MPI fills pages that are new at half its speed, so the threads touch them first. */
static bool make_room(mpi_state *a, contribution *c) {
    const int64_t bytes = contribution_bytes(&a->subtrees.run, *c);
    c->delayed_unknown = arena_allocate(&a->factors.memory, c->delayed, sizeof(int32_t));
    c->values = allocate_zeros_in_parallel(&a->factors.arrived, bytes, 1,
                                           threads_for(&a->subtrees.run, (double)bytes / 8));
    if (c->values && shared_kernels(a)->halves > 1) c->upper = (char *)c->values + bytes / 2;
    return c->values && c->delayed_unknown;
}

/* The taker hears how large the block is, and answers whether it wants it. */
static void receive_crossing(mpi_state *a, int32_t k) {
    group *g = &a->group;
    shared_factors *stored = &a->factors;
    const runtime *run = &a->subtrees.run;
    int32_t delayed;
    receive_bytes(g, giver_of(a, k), &delayed, sizeof delayed);
    contribution c = describe_crossing(a, k, max32(delayed, 0));
    if (stored->arrivals == ARRIVED && (delayed == WITHHELD || is_broken(g)))
        stored->arrivals = NOT_COMING;
    if (stored->arrivals == ARRIVED && !make_room(a, &c)) stored->arrivals = WITHOUT_ROOM;
    const bool is_wanted = stored->arrivals == ARRIVED;
    send_bytes(g, giver_of(a, k), &is_wanted, sizeof is_wanted);
    if (!is_wanted) return;
    receive_bytes(g, giver_of(a, k), (int32_t *)c.delayed_unknown, name_bytes(&c));
    for (int32_t p = 0; p < count_pieces(run, &c); p++)
        receive_bytes(g, giver_of(a, k), piece_of(run, &c, p).data, piece_of(run, &c, p).bytes);
    stored->crossed[k] = c;
}

/* keep_own copies the delayed unknowns of the blocks that this process gives, since a GPU that
 * fails takes the factors with it. */
static mf_status keep_own(mpi_state *a) {
    for (int32_t k = 0; k < a->plan.map.crossing_count; k++) {
        if (giver_of(a, k) != a->group.rank) continue;
        contribution *c = &a->factors.crossed[k];
        *c = a->subtrees.factoring.contributions[a->subtrees.tree.slot[a->plan.map.crossing[k]]];
        int32_t *names = arena_allocate(&a->factors.memory, c->delayed, sizeof *names);
        if (!names) return out_of_memory(&a->subtrees.run, "sending contributions");
        if (c->delayed) c->delayed_unknown = memcpy(names, c->delayed_unknown, name_bytes(c));
    }
    return MF_OK;
}

static void send_crossing(mpi_state *a, int32_t k, bool is_made) {
    group *g = &a->group;
    const runtime *run = &a->subtrees.run;
    const contribution c = is_made ? a->factors.crossed[k] : (contribution){.delayed = WITHHELD};
    bool is_wanted;
    send_bytes(g, taker_of(a, k), &c.delayed, sizeof c.delayed);
    receive_bytes(g, taker_of(a, k), &is_wanted, sizeof is_wanted);
    if (!is_wanted) return;
    send_bytes(g, taker_of(a, k), c.delayed_unknown, name_bytes(&c));
    for (int32_t p = 0; p < count_pieces(run, &c); p++)
        send_bytes(g, taker_of(a, k), piece_of(run, &c, p).data, piece_of(run, &c, p).bytes);
}

static void receive_all(mpi_state *a, bool are_wanted) {
    if (a->factors.arrivals != AWAITED) return;
    a->factors.arrivals = are_wanted ? ARRIVED : DECLINED;
    for (int32_t k = 0; k < a->plan.map.crossing_count; k++)
        if (taker_of(a, k) == a->group.rank) receive_crossing(a, k);
}

/* Each attempt at the subtrees may call it, and the first one waits. */
mf_status receive_crossings(void *context, factorization *work) {
    mpi_state *a = context;
    timeline *times = &a->system->run.times;
    const int64_t timed = begin_span(times, "receive contributions");
    receive_all(a, true);
    end_span(times, timed);
    if (a->factors.arrivals == WITHOUT_ROOM)
        return out_of_memory(work->run, "receiving contributions");
    if (a->factors.arrivals == NOT_COMING || is_broken(&a->group))
        return report(work->run, MF_CANCELLED, "another process has failed");
    for (int32_t k = 0; k < a->plan.map.crossing_count; k++)
        if (taker_of(a, k) == a->group.rank)
            adopt_contribution(work, a->plan.map.crossing[k], a->factors.crossed[k]);
    return MF_OK;
}

mf_status end_crossings(mpi_state *a, mf_status status) {
    receive_all(a, false);
    arena_free(&a->factors.arrived);
    if (status == MF_OK) status = keep_own(a);
    for (int32_t k = 0; k < a->plan.map.crossing_count; k++)
        if (giver_of(a, k) == a->group.rank) send_crossing(a, k, status == MF_OK);
    return status;
}

int32_t most_crossing_rows(const mpi_state *a) {
    int32_t rows = 0;
    for (int32_t k = 0; k < a->plan.map.crossing_count; k++)
        rows = max32(rows, a->factors.crossed[k].delayed + a->factors.crossed[k].border);
    return rows;
}

void visit_crossings(const mpi_state *a, bool upward, bool incoming, crossing_visitor *pass,
                     void *context) {
    const assembly_tree *tree = &a->subtrees.tree;
    const int32_t count = a->plan.map.crossing_count;
    for (int32_t step = 0; step < count; step++) {
        const int32_t k = upward ? step : count - 1 - step;
        const bool is_taker = upward == incoming;
        if ((is_taker ? taker_of : giver_of)(a, k) != a->group.rank) continue;
        const contribution *c = &a->factors.crossed[k];
        const int32_t *border = tree->border + tree->border_start[a->plan.map.crossing[k]];
        const int peer = (is_taker ? giver_of : taker_of)(a, k);
        pass(context, peer, (unknown_list){c->delayed_unknown, c->delayed});
        pass(context, peer, (unknown_list){border, c->border});
    }
}
