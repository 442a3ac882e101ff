/* What must be known beyond the process that chose the pivots: each panel's candidates; and, for a
 * matrix that may be singular, D. */
#include "lib/mpi/mpi.h"

int32_t count_parts_of(const mpi_state *a, int32_t f) {
    const shared_front *shared = shared_front_of(&a->plan.map, f);
    return shared ? shared->panels : 1;
}

dense_front own_part(const mpi_state *a, int32_t f, int32_t k) {
    const shared_front *shared = shared_front_of(&a->plan.map, f);
    if (!a->plan.elsewhere[f]) return a->subtrees.stored.fronts[f];
    if (!shared || shared->owner[k] != a->group.rank) return (dense_front){0};
    return front_in(a, a->factors.fronts[a->plan.map.number[f]].block[k]);
}

/* share_orders turns zeros into the order of this half of every panel. */
static void share_orders(mpi_state *a, int half, int32_t *list) {
    const mapping *map = &a->plan.map;
    const int32_t *start = a->factors.candidate_start;
    for (const shared_front *plan = map->shared; plan < map->shared + map->shared_count; plan++)
        for (int32_t k = 0; k < plan->panels; k++) {
            const dense_front both = own_part(a, plan->front, k),
                              panel = half_of_front(&both, half);
            for (int32_t j = 0; j < panel.candidates; j++)
                list[start[plan->first_panel + k] + j] = panel.order[j];
        }
    reduce(&a->group, list, start[map->panel_count], MPI_INT32_T, MPI_SUM);
}

mf_status list_candidates(mpi_state *a) {
    group *g = &a->group;
    const mapping *map = &a->plan.map;
    shared_factors *stored = &a->factors;
    int32_t *start = stored->candidate_start =
        arena_allocate_zeros(&stored->memory, map->panel_count + 1, sizeof(int32_t));
    mf_status status = agree_on_memory(g, start, "listing the pivots");
    if (status != MF_OK) return status;
    for (const shared_front *plan = map->shared; plan < map->shared + map->shared_count; plan++)
        for (int32_t k = 0; k < plan->panels; k++)
            start[plan->first_panel + k + 1] = own_part(a, plan->front, k).candidates;
    reduce(g, start, map->panel_count + 1, MPI_INT32_T, MPI_SUM);
    int64_t count = 0;
    for (int32_t p = 1; p <= map->panel_count; p++) start[p] = (int32_t)(count += start[p]);
    stored->candidate =
        count <= INT32_MAX ? arena_allocate_zeros(&stored->memory, count, sizeof(int32_t)) : NULL;
    status = agree_on_memory(g, stored->candidate, "listing the pivots");
    if (status != MF_OK) return status;
    share_orders(a, 0, stored->candidate);
    return is_broken(g) ? report_broken(g) : MF_OK;
}

/* copy_own_pivots lends D and its unknowns; or takes D back, if `unknowns` is NULL. */
static void copy_own_pivots(const mpi_state *a, int32_t *unknowns) {
    const int64_t pair = 2 * front_bytes_of(a);
    const int32_t *start = a->factors.lent_start;
    for (int32_t f = 0; f < a->system->tree.fronts; f++)
        for (int32_t k = 0; k < count_parts_of(a, f); k++, start++) {
            const dense_front part = own_part(a, f, k);
            if (part.pivots == 0) continue;
            char *lent = (char *)a->factors.lent_d + *start * pair;
            memcpy(unknowns ? lent : part.d, unknowns ? part.d : lent, part.pivots * pair);
            if (unknowns) memcpy(unknowns + *start, part.order, part.pivots * sizeof(int32_t));
        }
}

static void count_pivots(mpi_state *a, int32_t *start) {
    int32_t parts = 0;
    for (int32_t f = 0; f < a->system->tree.fronts; f++)
        for (int32_t k = 0; k < count_parts_of(a, f); k++)
            start[++parts] = own_part(a, f, k).pivots;
    reduce(&a->group, start, parts + 1, MPI_INT32_T, MPI_SUM);
    for (int32_t p = 0; p < parts && !is_broken(&a->group); p++) start[p + 1] += start[p];
}

/* The moved_rows say which row each unknown stands for. `row` has room for 2 n. */
typedef struct {
    mpi_state *a;
    int32_t *row;
} moved_rows;

static void receive_moves(void *context, int from, unknown_list rows) {
    const moved_rows *m = context;
    int32_t *work = m->row + m->a->system->tree.n;
    receive_bytes(&m->a->group, from, work, rows.count * (int64_t)sizeof *work);
    for (int32_t k = 0; k < rows.count; k++) m->row[rows.unknown[k]] += work[k];
}

static void send_moves(void *context, int to, unknown_list rows) {
    const moved_rows *m = context;
    int32_t *work = m->row + m->a->system->tree.n;
    for (int32_t k = 0; k < rows.count; k++) {
        const int32_t i = rows.unknown[k];
        work[k] = m->row[i] - i;
        m->row[i] = i;
    }
    send_bytes(&m->a->group, to, work, rows.count * (int64_t)sizeof *work);
}

/* Only one process has moved a row, or has been handed its moves. `orders` is zeros. */
static void find_pivot_rows(mpi_state *a, int32_t *row, int32_t *orders) {
    const assembly_tree *tree = &a->system->tree;
    const int32_t *start = a->factors.candidate_start;
    for (int32_t i = 0; i < tree->n; i++) row[i] = i;
    moved_rows moved = {a, row};
    visit_crossings(a, true, true, receive_moves, &moved);
    for (int32_t f = 0; f < tree->fronts; f++)
        if (!a->plan.elsewhere[f]) follow_rows(&a->subtrees.stored.fronts[f], row, row + tree->n);
    visit_crossings(a, true, false, send_moves, &moved);
    for (int32_t i = 0; i < tree->n; i++) row[i] -= i;
    reduce(&a->group, row, tree->n, MPI_INT32_T, MPI_SUM);
    for (int32_t i = 0; i < tree->n; i++) row[i] += i;
    share_orders(a, 1, orders);
    for (int32_t p = 0; p < a->plan.map.panel_count && !is_broken(&a->group); p++)
        follow_rows(&(dense_front){.candidates = start[p + 1] - start[p],
                                   .order = a->factors.candidate + start[p],
                                   .row_order = orders + start[p]},
                    row, row + tree->n);
}

mf_status lend_pivots(mpi_state *a, const int32_t **row_of_pivot) {
    group *g = &a->group;
    const assembly_tree *tree = &a->system->tree;
    shared_factors *stored = &a->factors;
    arena *lent = &stored->lent;
    const int64_t pair = 2 * front_bytes_of(a), moves_rows = tree->kind == LDU;
    const int32_t panels = a->plan.map.panel_count;
    char *d = stored->lent_d = arena_allocate_zeros(lent, tree->n, pair);
    int32_t *start = stored->lent_start =
        arena_allocate_zeros(lent, (int64_t)tree->fronts + panels + 1, sizeof(int32_t));
    int32_t *unknowns = arena_allocate_zeros(lent, tree->n, sizeof *unknowns);
    int32_t *row = arena_allocate(lent, moves_rows * 2 * tree->n, sizeof *row);
    int32_t *orders =
        arena_allocate_zeros(lent, moves_rows * stored->candidate_start[panels], sizeof *orders);
    dense_front *records = arena_allocate(lent, is_leader(g) ? tree->fronts : 0, sizeof *records);
    const mf_status status = agree_on_memory(g, !lent->failed, "looking for the null space");
    if (status != MF_OK) {
        arena_free(lent);
        return status;
    }
    count_pivots(a, start);
    if (is_broken(g)) return report_broken(g);
    copy_own_pivots(a, unknowns);
    reduce(g, d, tree->n * pair, MPI_BYTE, MPI_BOR);
    reduce(g, unknowns, tree->n, MPI_INT32_T, MPI_SUM);
    if (moves_rows) find_pivot_rows(a, row, orders);
    if (is_broken(g)) return report_broken(g);
    if (!is_leader(g)) return MF_OK;
    for (int32_t f = 0; f < tree->fronts; start += count_parts_of(a, f++))
        records[f] = (dense_front){.pivots = start[count_parts_of(a, f)] - *start,
                                   .d = d + *start * pair,
                                   .order = unknowns + *start};
    a->system->stored.fronts = records;
    *row_of_pivot = row;
    return MF_OK;
}

void return_pivots(mpi_state *a) {
    broadcast(&a->group, LEADER, a->factors.lent_d, 2 * front_bytes_of(a) * a->system->tree.n);
    copy_own_pivots(a, NULL);
    const factors *own = &a->subtrees.stored;
    if (has_gpu_fronts(own)) restore_pivots(&own->gpu, own->gpu.pivots);
    a->system->stored.fronts = NULL;
    arena_free(&a->factors.lent);
}
