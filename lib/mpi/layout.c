/* Hands the leader's analysis out: the shape of the tree to all, and to each process the rows of A
 * that it owns. Those serve both for assembling its columns and for its part of a product. */
#include "lib/mpi/mpi.h"

void forget_layout(mpi_state *a) {
    forget_shared_factors(a);
    forget_factors(&a->subtrees);
    solve_context_clear(&a->solving);
    arena_free(&a->plan.memory);
    a->plan.ordering = 0;
    a->plan.shares_on_hosts = false;
}

static mf_status share_tree(mpi_state *a) {
    linear_system *s = a->system;
    group *g = &a->group;
    assembly_tree received = {0};
    SCOPED arena memory = {.counter = &s->run.host_memory};
    assembly_tree *tree = is_leader(g) ? &s->tree : &received;
    struct {
        int64_t n, fronts, border, base, type, kind, is_permuted, may_be_unsymmetric;
        factor_forecast forecast;
    } head = {tree->n,
              tree->fronts,
              is_leader(g) ? tree->border_start[tree->fronts] : 0,
              s->matrix.base,
              s->run.kernels->type,
              tree->kind,
              has_moved_columns(a),
              s->matrix.may_be_unsymmetric,
              s->forecast};
    broadcast(g, LEADER, &head, sizeof head);
    received.n = (int32_t)head.n, received.fronts = (int32_t)head.fronts;
    const struct {
        int32_t **array;
        int64_t count;
    } arrays[] = {{&tree->original, head.n},
                  {&tree->position, head.n},
                  {&tree->first, head.fronts + 1},
                  {&tree->parent, head.fronts},
                  {&tree->child, head.fronts},
                  {&tree->child_start, head.fronts + 2},
                  {&tree->slot, head.fronts},
                  {&tree->border, head.border},
                  {&tree->parent_row, head.border},
                  {&tree->column_original, head.is_permuted * head.n},
                  {&tree->column_position, head.is_permuted * head.n}};
    enum { ARRAYS = sizeof arrays / sizeof *arrays };
    if (!is_leader(g)) {
        for (int k = 0; k < ARRAYS; k++)
            *arrays[k].array = arena_allocate(&memory, arrays[k].count, sizeof(int32_t));
        tree->border_start = arena_allocate(&memory, head.fronts + 1, sizeof(int64_t));
    }
    const mf_status status = agree_on_memory(g, !memory.failed, "receiving the tree");
    if (status != MF_OK) return status;
    for (int k = 0; k < ARRAYS; k++)
        broadcast(g, LEADER, *arrays[k].array, arrays[k].count * (int64_t)sizeof(int32_t));
    broadcast(g, LEADER, tree->border_start, (head.fronts + 1) * (int64_t)sizeof(int64_t));
    if (is_broken(g)) return report_broken(g);
    if (is_leader(g)) return MF_OK;
    arena_free(&s->tree.memory);
    received.memory = memory;
    memory.blocks = NULL; /* the tree keeps them */
    received.kind = (structure)head.kind;
    if (!head.is_permuted)
        received.column_original = received.original, received.column_position = received.position;
    s->tree = received;
    s->matrix.base = (int)head.base;
    s->matrix.may_be_unsymmetric = head.may_be_unsymmetric;
    s->forecast = head.forecast;
    adopt_scalar_type(s, (int)head.type);
    return MF_OK;
}

/* sort_by_owner sets `place` to each unknown's number at its owner. */
static void sort_by_owner(mpi_state *a, int32_t *place) {
    layout *plan = &a->plan;
    const int32_t n = a->system->tree.n, *owned = plan->map.row_owner;
    for (int32_t j = 0; j < n; j++) place[j] = plan->owner_start[owned[j] + 1]++;
    plan->owned.count = plan->owner_start[a->group.rank + 1];
    for (int p = 0; p < a->group.size; p++) plan->owner_start[p + 1] += plan->owner_start[p];
    for (int32_t j = 0; j < n; j++) plan->by_owner[plan->owner_start[owned[j]] + place[j]] = j;
}

static mf_status scatter_pattern(mpi_state *a, arena *scratch) {
    const sparse_matrix *whole = &a->system->matrix;
    arena *memory = &a->plan.memory;
    const int32_t count = a->plan.owned.count;
    sparse_matrix *own = &a->plan.owned.matrix;
    *own = (sparse_matrix){.run = &a->subtrees.run,
                           .csr = {count, arena_allocate(memory, count + 1, sizeof(int64_t))},
                           .may_be_unsymmetric = whole->may_be_unsymmetric,
                           .base = whole->base,
                           .valid = ON_HOST};
    int64_t *ends = arena_allocate(scratch, count, sizeof(int64_t));
    mf_status status = agree_on_memory(&a->group, ends && !memory->failed, "receiving the pattern");
    if (status != MF_OK) return status;
    scatter_starts(a, by_callers_row(a, whole->csr.start, sizeof(int64_t)), count, ends,
                   own->csr.start);
    own->csr.column = arena_allocate(memory, own->csr.start[count], sizeof(int32_t));
    status = agree_on_memory(&a->group, own->csr.column, "receiving the pattern");
    if (status != MF_OK) return status;
    scatter(a,
            (runs){whole->csr.column, sizeof(int32_t), whole->csr.start, a->system->tree.original},
            own->csr.column, own->csr.start[count]);
    return MF_OK;
}

/* scatter_sources tells each owner which of the callers' values make up its rows. */
static mf_status scatter_sources(mpi_state *a, arena *scratch) {
    group *g = &a->group;
    const sparse_matrix *all = &a->system->matrix;
    const int32_t *original = a->system->tree.original;
    const int64_t entries = a->plan.owned.matrix.csr.start[a->plan.owned.count];
    bool form[] = {all->sources.full, all->sources.start};
    broadcast(g, LEADER, form, sizeof form);
    csr_sources *own = &a->plan.owned.matrix.sources;
    own->full = form[0];
    int64_t terms = entries, *row_start = all->csr.start;
    if (form[1]) {
        own->start = arena_allocate(&a->plan.memory, entries + 1, sizeof(int64_t));
        int64_t *ends = arena_allocate(scratch, entries, sizeof *ends);
        row_start = arena_allocate(scratch, is_leader(g) ? all->csr.n + 1 : 0, sizeof *row_start);
        const mf_status status =
            agree_on_memory(g, own->start && ends && row_start, "receiving the pattern");
        if (status != MF_OK) return status;
        scatter_starts(a, (runs){all->sources.start, sizeof(int64_t), all->csr.start, original},
                       entries, ends, own->start);
        terms = own->start[entries];
        for (int32_t i = 0; is_leader(g) && i <= all->csr.n; i++)
            row_start[i] = all->sources.start[all->csr.start[i]];
    }
    own->term = arena_allocate(&a->plan.memory, terms, sizeof(int64_t));
    const mf_status status = agree_on_memory(g, own->term, "receiving the pattern");
    if (status != MF_OK) return status;
    scatter(a, (runs){all->sources.term, sizeof(int64_t), row_start, original}, own->term, terms);
    a->plan.owned.matrix.given_entries = terms;
    return plan_sources(a, terms, scratch);
}

/* number_ghosts numbers the owned rows' columns: the owned ones, then the ghosts as they appear. */
static bool number_ghosts(mpi_state *a, arena *scratch) {
    const assembly_tree *tree = &a->system->tree;
    owned_rows *owned = &a->plan.owned;
    int32_t *number = arena_allocate(scratch, tree->n, sizeof *number), count = 0;
    if (!number) return false;
    for (int32_t j = 0; j < tree->n; j++)
        number[j] = a->plan.map.row_owner[j] == a->group.rank ? count++ : -1;
    for (int64_t k = 0; k < owned->matrix.csr.start[owned->count]; k++) {
        int32_t *its = &number[tree->position[owned->matrix.csr.column[k]]];
        if (*its < 0) *its = count++;
        owned->matrix.csr.column[k] = *its;
    }
    owned->ghosts = count - owned->count;
    owned->unknown = arena_allocate(&a->plan.memory, count, sizeof(int32_t));
    for (int32_t j = 0; owned->unknown && j < tree->n; j++)
        if (number[j] >= 0) owned->unknown[number[j]] = j;
    return owned->unknown;
}

static void allocate_side(mpi_state *a, csr_matrix *side) {
    const owned_rows *owned = &a->plan.owned;
    arena *memory = &a->plan.memory;
    side->values = arena_allocate(memory, side->start[side->n], scalar_bytes_of(a));
    side->unit = arena_allocate_zeros(memory, owned->count + owned->ghosts, sizeof(double));
    side->row_sum = arena_allocate(memory, side->n, sizeof(double));
    side->scaled_sum = arena_allocate(memory, side->n, sizeof(double));
}

static bool allocate_owned_values(mpi_state *a) {
    owned_rows *owned = &a->plan.owned;
    sparse_matrix *own = &owned->matrix;
    arena *memory = &a->plan.memory;
    const int32_t both = owned->count + owned->ghosts;
    allocate_side(a, &own->csr);
    own->work = arena_allocate_zeros(memory, both, sizeof(double));
    if (own->may_be_unsymmetric) {
        own->other = (other_sides){own->csr, arena_allocate_zeros(memory, both, sizeof(bool))};
        own->other.transposed.column_unit = own->csr.unit;
        allocate_side(a, &own->other.transposed);
    }
    csr_matrix *diagonal = &owned->diagonal;
    *diagonal = (csr_matrix){owned->count, arena_allocate(memory, both + 1, sizeof(int64_t)),
                             arena_allocate(memory, both + 1, sizeof(int32_t)),
                             arena_allocate(memory, both, scalar_bytes_of(a))};
    for (int32_t k = 0; !memory->failed && k <= both; k++)
        diagonal->start[k] = diagonal->column[k] = k;
    return !memory->failed;
}

static mf_status plan_routes(mpi_state *a, const int32_t *place, arena *scratch) {
    group *g = &a->group;
    layout *plan = &a->plan;
    const owned_rows *owned = &plan->owned;
    const int32_t own_rows = (int32_t)a->given[g->rank].rows;
    const bool numbered = number_ghosts(a, scratch) && allocate_owned_values(a);
    row_place *wanted = arena_allocate(scratch, max32(own_rows, max32(owned->count, owned->ghosts)),
                                       sizeof *wanted);
    int32_t *first_row = arena_allocate_zeros(scratch, g->size + 1, sizeof *first_row);
    mf_status status = agree_on_memory(g, numbered && !scratch->failed, "receiving the pattern");
    if (status != MF_OK) return status;
    for (int p = 0; p < g->size; p++) first_row[p + 1] = first_row[p] + (int32_t)a->given[p].rows;

    for (int32_t k = 0; k < owned->ghosts; k++) {
        const int32_t j = owned->unknown[owned->count + k];
        wanted[k] = (row_place){plan->map.row_owner[j], place[j], owned->count + k};
    }
    status = plan_route(g, wanted, owned->ghosts, &plan->memory, &plan->halo);
    for (int32_t k = 0; k < owned->count; k++) {
        const int32_t i = a->system->tree.original[owned->unknown[k]];
        const int32_t caller = count_below(first_row, g->size, i + 1) - 1;
        wanted[k] = (row_place){caller, i - first_row[caller], k};
    }
    if (status == MF_OK)
        status = plan_route(g, wanted, owned->count, &plan->memory, &plan->from_callers);
    for (int32_t k = 0; k < owned->count; k++)
        wanted[k] = (row_place){LEADER, owned->unknown[k], owned->unknown[k]};
    if (status == MF_OK)
        status = plan_route(g, wanted, owned->count, &plan->memory, &plan->from_leader);
    const assembly_tree *tree = &a->system->tree;
    for (int32_t k = 0; k < owned->count; k++) {
        const int32_t pivot = position_of(tree, COLUMNS)[tree->original[owned->unknown[k]]];
        wanted[k] = (row_place){plan->map.row_owner[pivot], pivot, owned->unknown[k]};
    }
    if (status == MF_OK && has_moved_columns(a))
        status = plan_route(g, wanted, owned->count, &plan->memory, &plan->from_pivots);
    for (int32_t i = 0; i < own_rows; i++)
        wanted[i] = (row_place){LEADER, first_row[g->rank] + i, i};
    if (status == MF_OK) status = plan_route(g, wanted, own_rows, &plan->memory, &plan->to_callers);
    return status;
}

mf_status lay_out(mpi_state *a) {
    group *g = &a->group;
    forget_layout(a);
    mf_status status = share_tree(a);
    if (status != MF_OK) return status;
    const assembly_tree *tree = &a->system->tree;
    layout *plan = &a->plan;
    SCOPED arena scratch = {.counter = &g->run->host_memory};
    *plan = (layout){.memory = scratch};
    plan->elsewhere = arena_allocate_zeros(&plan->memory, tree->fronts + 1, sizeof(bool));
    plan->by_owner = arena_allocate(&plan->memory, tree->n, sizeof(int32_t));
    plan->owner_start = arena_allocate_zeros(&plan->memory, g->size + 1, sizeof(int32_t));

    int32_t *place = arena_allocate(&scratch, tree->n, sizeof *place);
    int for_gpus = expects_gpu(a);
    reduce(g, &for_gpus, 1, MPI_INT, MPI_MIN);
    status =
        agree_on_memory(g, place && map_tree(tree, g->size, for_gpus, &plan->memory, &plan->map),
                        "mapping the tree");
    if (status != MF_OK) return status;
    sort_by_owner(a, place);
    status = scatter_pattern(a, &scratch);
    if (status == MF_OK) status = scatter_sources(a, &scratch);
    if (status == MF_OK) status = plan_routes(a, place, &scratch);
    if (status == MF_OK) status = plan_entries(a, &scratch);
    if (status != MF_OK) return status;

    for (int32_t f = 0; f < tree->fronts; f++) plan->elsewhere[f] = plan->map.owner[f] != g->rank;
    adopt_scalar_type(&a->subtrees, g->run->kernels->type);
    a->subtrees.matrix.base = a->system->matrix.base;
    a->subtrees.stored.elsewhere = plan->elsewhere;
    plan->ordering = a->system->fitness.orderings;
    return MF_OK;
}
