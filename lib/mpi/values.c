/* Each owner sums and scales its own rows of A, with the kernels and the steps of the plain solver.
 * The leader gets the units alone, unless it asks for more. */
#include "lib/base/ranges.h"
#include "lib/mpi/mpi.h"

void fetch_ghosts(mpi_state *a, void *items, int64_t size) {
    const vectors both = {items, 1, 1, size};
    if (!fetch_rows(&a->group, &a->plan.halo, both, both, 1))
        out_of_memory(a->group.run, "exchanging rows");
}

static row_findings take_step_together(void *matrix, const scaling_step *step) {
    sparse_matrix *own = matrix;
    mpi_state *a = own->run->peers;
    row_findings found = rows_on_host(own).take_step(own, step);
    fetch_ghosts(a, step->to, sizeof(double));
    if (has_findings(step->kind)) reduce(&a->group, &found.flags, 1, MPI_INT32_T, MPI_BOR);
    if (step->kind == SURVEY_ROWS) reduce(&a->group, &found.sign_balance, 1, MPI_INT32_T, MPI_SUM);
    return is_broken(&a->group) ? (row_findings){0} : found;
}

static matrix_rows rows_together(sparse_matrix *own) {
    matrix_rows rows = rows_on_host(own);
    rows.take_step = take_step_together;
    return rows;
}

static int32_t load_together(sparse_matrix *own, const void *values) {
    mpi_state *a = own->run->peers;
    int32_t flags = host_side.load(own, values);
    reduce(&a->group, &flags, 1, MPI_INT32_T, MPI_BOR);
    fetch_ghosts(a, own->work, sizeof(double));
    if (flags & ROW_CLEARED) fetch_ghosts(a, own->other.cleared, sizeof(bool));
    return flags;
}

static bool all_are_symmetric(sparse_matrix *own, const void *values) {
    return holds_for_all(&own->run->peers->group, host_side.is_symmetric(own, values));
}

typedef enum { TO_LEADER, TO_OWNERS } direction;

static void move(mpi_state *a, direction way, runs whole, void *own, int64_t count) {
    way == TO_LEADER ? collect(a, own, count, whole) : scatter(a, whole, own, count);
}

static void move_by_row(mpi_state *a, direction way, void *whole, void *own, int64_t size) {
    move(a, way, by_callers_row(a, whole, size), own, a->plan.owned.count);
}

static void move_units(mpi_state *a, direction way) {
    const sparse_matrix *own = &a->plan.owned.matrix, *whole = &a->system->matrix;
    for (int turned = 0; turned <= (own->form != SYMMETRIC_FORM); turned++) {
        const csr_matrix *part = turned ? &own->other.transposed : &own->csr,
                         *all = turned ? &whole->other.transposed : &whole->csr;
        move_by_row(a, way, all->unit, part->unit, sizeof(double));
        move_by_row(a, way, all->row_sum, part->row_sum, sizeof(double));
        move_by_row(a, way, all->scaled_sum, part->scaled_sum, sizeof(double));
        if (way == TO_OWNERS) fetch_ghosts(a, part->unit, sizeof(double));
    }
}

static void move_values(mpi_state *a, direction way) {
    const sparse_matrix *own = &a->plan.owned.matrix, *whole = &a->system->matrix;
    runs all = {whole->csr.values, scalar_bytes_of(a), whole->csr.start, a->system->tree.original};
    move(a, way, all, own->csr.values, own->csr.start[own->csr.n]);
    if (own->form == SYMMETRIC_FORM) return;
    all.items = whole->other.transposed.values;
    move(a, way, all, own->other.transposed.values, own->csr.start[own->csr.n]);
    if (own->form == GENERAL_FORM) return;
    move_by_row(a, way, whole->other.cleared, own->other.cleared, sizeof(bool));
    if (way == TO_OWNERS) fetch_ghosts(a, own->other.cleared, sizeof(bool));
}

static mf_status outcome(group *g) { return is_broken(g) ? report_broken(g) : status_of(g->run); }

static mf_status tell_leader(mpi_state *a) {
    const sparse_matrix *own = &a->plan.owned.matrix;
    sparse_matrix *whole = &a->system->matrix;
    set_form(whole, own->form);
    whole->scaling = own->scaling;
    whole->scaled_on = ON_PEERS;
    move_units(a, TO_LEADER);
    return outcome(&a->group);
}

/* hear_leader gives the owned rows the form of the leader's matrix. Only a general one's units are
 * followed by later values. */
static void hear_leader(mpi_state *a) {
    const sparse_matrix *whole = &a->system->matrix;
    sparse_matrix *own = &a->plan.owned.matrix;
    int32_t told[] = {whole->form, whole->stays_general,
                      whole->scaled_on && whole->form == GENERAL_FORM};
    broadcast(&a->group, LEADER, told, sizeof told);
    set_form(own, (matrix_form)told[0]);
    own->stays_general = told[1];
    own->scaled_on = told[2] ? ON_HOST : 0;
}

static mf_status load_and_scale(mpi_state *a) {
    group *g = &a->group;
    sparse_matrix *own = &a->plan.owned.matrix;
    SCOPED arena scratch = {.counter = &g->run->host_memory};
    void *values = allocate_zeros_in_parallel(&scratch, a->plan.sources.coming[g->size],
                                              scalar_bytes_of(a), threads_for_rows(a));
    if (agree_on_memory(g, values, "receiving the values") != MF_OK) return status_of(g->run);
    fetch_values(a, values);
    hear_leader(a);
    if (own->scaled_on) move_units(a, TO_OWNERS);
    const value_side owners = {ON_HOST, load_together, host_side.peel, all_are_symmetric,
                               rows_together};
    const bool are_taken = take_values(own, &owners, values) == VALUES_TAKEN;
    if (outcome(g) != MF_OK) return status_of(g->run);
    return are_taken ? tell_leader(a) : name_fault(a);
}

mf_status load_owned_rows(mpi_state *a) {
    const int64_t timed = begin_span(&a->group.run->times, "take values");
    const mf_status status = load_and_scale(a);
    end_span(&a->group.run->times, timed);
    a->system->matrix.valid = status == MF_OK ? ON_PEERS : 0;
    return status;
}

mf_status scale_owned_rows_again(mpi_state *a, bool thoroughly) {
    sparse_matrix *own = &a->plan.owned.matrix;
    own->scaling = equilibrate_again(rows_together(own), thoroughly);
    return tell_leader(a);
}

void collect_values(mpi_state *a) { move_values(a, TO_LEADER); }

mf_status hand_out_values(mpi_state *a) {
    hear_leader(a);
    move_units(a, TO_OWNERS);
    move_values(a, TO_OWNERS);
    if (outcome(&a->group) == MF_OK) a->system->matrix.valid |= ON_PEERS;
    return status_of(a->group.run);
}
