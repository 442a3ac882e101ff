/* Substitution across processes. On the way up each process sums its updates in its own copy of x,
 * and a panel's owner takes over those sums for its candidates alone. On the way down it sends
 * them, solved, to all that have something below. All take the panels in one order, so no two wait
 * for each other. */
#include "lib/mpi/mpi.h"

typedef struct {
    mpi_state *a;
    char *x;
    int32_t columns;
    int64_t row_bytes;
    char *work; /* the rows of any panel or crossing */
    mf_part part;
    bool transposed, upward;
} shared_sweep;

static void copy_rows(const shared_sweep *s, unknown_list rows, bool to_work) {
    for (int32_t k = 0; k < rows.count; k++) {
        char *row = s->x + rows.unknown[k] * s->row_bytes, *packed = s->work + k * s->row_bytes;
        memcpy(to_work ? packed : row, to_work ? row : packed, s->row_bytes);
    }
}

static void add_rows(const shared_sweep *s, const char *from, const int32_t *row, int32_t count) {
    host_kernels_for(shared_kernels(s->a)->type)->add_rows(from, row, count, s->columns, s->x);
}

static void solve_with_panel(const shared_sweep *s, const held_front *front, int32_t k,
                             host_team team) {
    const bool takes_u = s->upward == s->transposed;
    const dense_front panel = front_in(s->a, front->block[k]),
                      half = half_of_front(&panel, takes_u);
    const int32_t below = panel.rows - panel.candidates;
    const front_vectors v = {s->x,
                             s->columns,
                             .unknown = panel.order,
                             .border = front->unknown + front->rows - below,
                             .work = s->work,
                             .skips_d = !includes(s->part, MF_DIAGONAL),
                             .row_unknown = takes_u ? NULL : panel.row_order};
    if (!s->upward) {
        shared_kernels(s->a)->backward(&half, &v, team);
        return;
    }
    shared_kernels(s->a)->forward(&half, &v, NULL, 0, team);
    add_rows(s, s->work + panel.candidates * s->row_bytes, v.border, below);
}

/* On the way up the sender gives its sums away, and on the way down it keeps its values. */
static void send_rows(void *context, int to, unknown_list rows) {
    const shared_sweep *s = context;
    copy_rows(s, rows, true);
    send_bytes(&s->a->group, to, s->work, rows.count * s->row_bytes);
    if (!s->upward) return;
    memset(s->work, 0, rows.count * s->row_bytes);
    copy_rows(s, rows, false);
}

static void receive_rows(void *context, int from, unknown_list rows) {
    const shared_sweep *s = context;
    receive_bytes(&s->a->group, from, s->work, rows.count * s->row_bytes);
    s->upward ? add_rows(s, s->work, rows.unknown, rows.count) : copy_rows(s, rows, false);
}

static void pass_panel(shared_sweep *s, int32_t number, int32_t k, host_team team) {
    const int rank = s->a->group.rank;
    const shared_factors *stored = &s->a->factors;
    const shared_front *plan = &s->a->plan.map.shared[number];
    const int32_t *start = stored->candidate_start + plan->first_panel + k;
    const unknown_list candidates = {stored->candidate + start[0], start[1] - start[0]};
    if (plan->owner[k] != rank) {
        (s->upward ? send_rows : receive_rows)(s, plan->owner[k], candidates);
        return;
    }
    if (!s->upward) solve_with_panel(s, &stored->fronts[number], k, team);
    for (int p = plan->processes.first; p < plan->processes.end; p++)
        if (p != rank) (s->upward ? receive_rows : send_rows)(s, p, candidates);
    if (s->upward) solve_with_panel(s, &stored->fronts[number], k, team);
}

static void sweep_shared_fronts(void *context, host_team team) {
    shared_sweep *s = context;
    const mapping *map = &s->a->plan.map;
    const int rank = s->a->group.rank;
    for (int32_t step = 0; step < 2 * map->shared_count; step++) {
        s->upward = step < map->shared_count;
        const int32_t number = s->upward ? step : 2 * map->shared_count - 1 - step;
        const shared_front *plan = &map->shared[number];
        if (!includes(s->part, s->upward ? MF_FORWARD : MF_BACKWARD) ||
            rank < plan->processes.first || rank >= plan->processes.end)
            continue;
        for (int32_t k = 0; k < plan->panels; k++)
            pass_panel(s, number, s->upward ? k : plan->panels - 1 - k, team);
    }
}

static int32_t max_rows(const mpi_state *a) {
    const int32_t *start = a->factors.candidate_start;
    int32_t rows = most_crossing_rows(a);
    for (int32_t p = 0; p < a->plan.map.panel_count; p++)
        rows = max32(rows, start[p + 1] - start[p]);
    for (int32_t number = 0; number < a->plan.map.shared_count; number++)
        rows = max32(rows, a->factors.fronts[number].rows);
    return rows;
}

static mf_status check_subtrees(linear_system *own) {
    return own->factoring.placed_threads
               ? MF_OK
               : report(&own->run, MF_GPU_FAILED, "a process has lost its factors with its GPU");
}

/* sweep_own takes the columns a few at a time, if this process's GPU has no room for all. */
static mf_status sweep_own(const shared_sweep *s, mf_part part) {
    solve_context *work = &s->a->subtrees.solving;
    const int32_t n = work->tree->n, width = has_gpu_fronts(work->factors)
                                                 ? columns_that_fit(work, s->columns)
                                                 : s->columns;
    if (width == s->columns) return sweep_part(work, s->x, width, part);
    const int64_t size = front_bytes_of(s->a);
    SCOPED arena scratch = {.counter = &work->run->host_memory};
    char *few = arena_allocate(&scratch, n, width * size);
    mf_status status = few ? MF_OK : out_of_memory(work->run, "solving");
    for (int32_t first = 0; few && status == MF_OK && first < s->columns; first += width) {
        const int32_t count = min32(width, s->columns - first);
        const int64_t bytes = count * size;
        char *x = s->x + first * size;
        for (int32_t i = 0; i < n; i++) memcpy(few + i * bytes, x + i * s->row_bytes, bytes);
        status = sweep_part(work, few, count, part);
        for (int32_t i = 0; i < n; i++) memcpy(x + i * s->row_bytes, few + i * bytes, bytes);
    }
    return status;
}

static mf_status sweep_subtrees(shared_sweep *s, mf_part part) {
    mpi_state *a = s->a;
    linear_system *own = &a->subtrees;
    s->upward = part != MF_BACKWARD;
    visit_crossings(a, s->upward, true, receive_rows, s);
    mf_status status = check_subtrees(own);
    if (status == MF_OK) status = end_call(own, sweep_own(s, part));
    visit_crossings(a, s->upward, false, send_rows, s);
    return agree(&a->group, adopt_reports(a, status));
}

/* pass_fronts takes x up, or down, or both ways. */
static mf_status pass_fronts(mpi_state *a, void *x, int32_t columns, bool transposed,
                             mf_part part) {
    SCOPED arena scratch = {.counter = &a->subtrees.run.host_memory};
    const int64_t row_bytes = columns * front_bytes_of(a);
    shared_sweep s = {
        a,    x,         columns, row_bytes, arena_allocate(&scratch, max_rows(a), row_bytes),
        part, transposed};
    a->subtrees.solving.transposed = transposed;
    mf_status status = agree_on_memory(&a->group, s.work, "solving");
    if (status == MF_OK && part != MF_BACKWARD)
        status = sweep_subtrees(&s, part == MF_FORWARD ? part : UPWARD_HALF);
    if (status != MF_OK) return status;
    with_team(a, NULL, sweep_shared_fronts, &s);
    return part == MF_FORWARD ? MF_OK : sweep_subtrees(&s, MF_BACKWARD);
}

mf_status sweep_distributed(mpi_state *a, void *x, int32_t columns, bool transposed) {
    return pass_fronts(a, x, columns, transposed, WHOLE_SOLVE);
}

/* Between the parts of a solve, a row of x is where its pivot is. join_pivot_rows puts this
 * process's into zeros, divided by D if asked, and gives all processes all of them. */
static void join_pivot_rows(mpi_state *a, char *x, int32_t columns, bool divides, char *joined) {
    const int64_t row_bytes = columns * front_bytes_of(a);
    for (int32_t f = 0; f < a->system->tree.fronts; f++)
        for (int32_t k = 0; k < count_parts_of(a, f); k++) {
            const dense_front own = own_part(a, f, k);
            if (divides) shared_kernels(a)->divide(&own, x, columns);
            for (int32_t j = 0; j < own.pivots; j++)
                memcpy(joined + own.order[j] * row_bytes, x + own.order[j] * row_bytes, row_bytes);
        }
    reduce(&a->group, joined, a->system->tree.n * row_bytes, MPI_BYTE, MPI_BOR);
}

mf_status sweep_leaders_vectors(mpi_state *a, void *x, int32_t columns, bool transposed,
                                mf_part part) {
    group *g = &a->group;
    const route *owners = &a->plan.from_leader;
    const int64_t bytes = front_bytes_of(a) * a->system->tree.n * columns;
    const bool starts_at_pivots = !includes(part, MF_FORWARD),
               ends_at_pivots = !includes(part, MF_BACKWARD);
    SCOPED arena scratch = {.counter = &g->run->host_memory};
    char *own = arena_allocate_zeros(&scratch, bytes, 1);
    char *joined = arena_allocate_zeros(&scratch, ends_at_pivots ? bytes : 0, 1);
    const vectors held = swept_rows(a, x, columns), wanted = swept_rows(a, own, columns);
    mf_status status = agree_on_memory(g, own && joined, "solving");
    if (status != MF_OK) return status;
    if (starts_at_pivots)
        broadcast(g, LEADER, is_leader(g) ? memcpy(own, x, bytes) : own, bytes);
    else if (!fetch_rows(g, owners, held, wanted, columns))
        return out_of_memory(g->run, "solving");
    status = part == MF_DIAGONAL ? agree(g, adopt_reports(a, check_subtrees(&a->subtrees)))
                                 : pass_fronts(a, own, columns, transposed, part);
    if (status != MF_OK) return status;
    if (!ends_at_pivots)
        return return_rows(g, owners, wanted, held, columns) ? MF_OK
                                                             : out_of_memory(g->run, "solving");
    join_pivot_rows(a, own, columns, part == MF_DIAGONAL, joined);
    if (is_leader(g)) memcpy(x, joined, bytes);
    return is_broken(g) ? report_broken(g) : MF_OK;
}
