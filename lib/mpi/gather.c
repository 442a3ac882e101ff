/* Brings the processes' entries to the leader, one after another by rank, for it to check and
 * analyze as one matrix. */
#include "lib/mpi/mpi.h"

#include "lib/matrix/elements.h"

#include <inttypes.h>
#include <omp.h>

static int64_t index_bytes(const given_pattern *given) {
    return given->flags & MF_INDEX64 ? sizeof(int64_t) : sizeof(int32_t);
}

static mf_status settle_rows(mpi_state *a, int64_t n) {
    group *g = &a->group;
    memset(a->offered, 0, g->size * sizeof(given_part));
    int64_t sums[] = {a->asked_rows >= 0, max64(a->asked_rows, 0)};
    reduce(g, sums, 2, MPI_INT64_T, MPI_SUM);
    a->offered[g->rank].rows = sums[0] == 0 && is_leader(g) ? n : max64(a->asked_rows, 0);
    if (check_unknowns(g->run, n) != MF_OK) return MF_BAD_INPUT;
    if (sums[0] == 0 || sums[1] == n) return MF_OK;
    return report(g->run, MF_BAD_CALL,
                  "the processes' own rows add up to %" PRId64 ", but n is %" PRId64, sums[1], n);
}

static mf_status measure_part(mpi_state *a, given_pattern *given, const void *values) {
    given_part *own = &a->offered[a->group.rank];
    given_pattern lines = *given;
    lines.n = own->rows;
    const mf_status status = check_pattern(a->group.run, &lines);
    if (status != MF_OK) return status;
    own->values = own->entries = given->entries = lines.entries;
    own->lines = given->layout == AS_TRIPLETS   ? 0
                 : given->layout == BY_ELEMENTS ? given->elements
                                                : own->rows;
    if (given->layout == BY_ELEMENTS) own->values = 0;
    for (int64_t e = 0; e < given->elements; e++) {
        const int64_t size =
            index_at(given, given->major, e + 1) - index_at(given, given->major, e);
        if (size > INT32_MAX)
            return report(a->group.run, MF_BAD_INPUT, "element %" PRId64 " is too large",
                          shown(given, e));
        own->values += values_in_element(size, given->flags & (MF_FULL | MF_UNSYMMETRIC));
    }
    own->lacks_values = own->values > 0 && !values;
    return MF_OK;
}

static given_part sum_of(const given_part *parts, int count) {
    given_part sum = {0};
    for (const given_part *p = parts; p < parts + count; p++)
        sum = (given_part){sum.rows + p->rows, sum.lines + p->lines, sum.entries + p->entries,
                           sum.values + p->values, sum.lacks_values + p->lacks_values};
    return sum;
}

typedef int64_t part_count(const given_part *part);
static int64_t lines_of(const given_part *part) { return part->lines; }
static int64_t entries_of(const given_part *part) { return part->entries; }
static int64_t values_of(const given_part *part) { return part->values; }

static void concatenate(group *g, const given_part *parts, part_count *count, int64_t size,
                        const void *own, char *whole) {
    const int64_t own_bytes = count(&parts[g->rank]) * size;
    if (!is_leader(g)) {
        send_bytes(g, LEADER, own, own_bytes);
        return;
    }
    if (own_bytes > 0) memcpy(whole, own, own_bytes);
    for (int p = LEADER + 1; p < g->size; p++) {
        whole += count(&parts[p - 1]) * size;
        receive_bytes(g, p, whole, count(&parts[p]) * size);
    }
}

static void set_start(const given_pattern *given, void *starts, int64_t line, int64_t start) {
    if (given->flags & MF_INDEX64)
        ((int64_t *)starts)[line] = shown(given, start);
    else
        ((int32_t *)starts)[line] = (int32_t)shown(given, start);
}

/* Each process's starts count from its own first entry. */
static void join_starts(mpi_state *a, const given_pattern *given, char *starts) {
    const int64_t size = index_bytes(given);
    const bool has_lines = a->offered[a->group.rank].lines > 0;
    concatenate(&a->group, a->offered, lines_of, size,
                has_lines ? (const char *)given->major + size : NULL, starts + size);
    if (!is_leader(&a->group)) return;
    set_start(given, starts, 0, 0);
    int64_t line = 1, before = 0;
    for (const given_part *p = a->offered; p < a->offered + a->group.size; before += p++->entries)
        for (const int64_t end = line + p->lines; line < end; line++)
            set_start(given, starts, line, before + index_at(given, starts, line));
}

static mf_status gather_pattern(mpi_state *a, given_pattern *given, arena *scratch) {
    group *g = &a->group;
    const given_part all = sum_of(a->offered, g->size), *leaders = &a->offered[LEADER];
    if (all.lines == leaders->lines && all.entries == leaders->entries) return MF_OK;
    const bool has_starts = given->layout != AS_TRIPLETS;
    if (has_starts && all.entries >= INT32_MAX && !(given->flags & MF_INDEX64))
        return report(g->run, MF_BAD_INPUT,
                      "the processes have %" PRId64 " entries together, which needs MF_INDEX64",
                      all.entries);
    const int64_t size = index_bytes(given), entries = is_leader(g) ? all.entries : 0;
    char *major = arena_allocate(scratch, has_starts ? all.lines + 1 : entries, size);
    char *minor = arena_allocate(scratch, entries, size);
    const mf_status status = agree_on_memory(g, !scratch->failed, "gathering the pattern");
    if (status != MF_OK) return status;
    if (has_starts)
        join_starts(a, given, major);
    else
        concatenate(g, a->offered, entries_of, size, given->major, major);
    concatenate(g, a->offered, entries_of, size, given->minor, minor);
    given->entries = all.entries;
    given->major = major;
    given->minor = minor;
    if (given->layout == BY_ELEMENTS) given->elements = all.lines;
    return MF_OK;
}

static mf_status gather_values(group *g, const given_part *parts, int64_t size, const void **values,
                               arena *scratch) {
    const int64_t count = sum_of(parts, g->size).values;
    if (count == parts[LEADER].values) return MF_OK;
    char *whole = arena_allocate(scratch, is_leader(g) ? count : 0, size);
    const mf_status status = agree_on_memory(g, whole, "gathering the values");
    if (status == MF_OK) concatenate(g, parts, values_of, size, *values, whole);
    *values = whole;
    return status;
}

static mf_status gather_and_analyze(mpi_state *a, public_call call) {
    group *g = &a->group;
    SCOPED arena scratch = {.counter = &g->run->host_memory};
    mf_status status = settle_rows(a, call.pattern.n);
    if (status == MF_OK) status = agree(g, measure_part(a, &call.pattern, call.values));
    if (status != MF_OK) return status;
    reduce(g, a->offered, g->size * (int64_t)(sizeof(given_part) / sizeof(int64_t)), MPI_INT64_T,
           MPI_SUM);
    status = gather_pattern(a, &call.pattern, &scratch);
    const int64_t size = (int64_t)(call.flags & MF_SINGLE ? sizeof(float) : sizeof(double)) *
                         (call.flags & (MF_COMPLEX | MF_HERMITIAN) ? 2 : 1);
    if (sum_of(a->offered, g->size).lacks_values)
        call.values = NULL;
    else if (status == MF_OK)
        status = gather_values(g, a->offered, size, &call.values, &scratch);
    return status == MF_OK ? run_on_leader(a, handle_analysis, &call) : status;
}

/* As in a plain solver, a bad call changes nothing, and any other failure leaves no matrix. */
mf_status analyze_collectively(mpi_state *a, public_call call) {
    mf_solver *s = a->solver;
    const double start = omp_get_wtime();
    mf_status status = gather_and_analyze(a, call);
    if (status == MF_BAD_CALL) return status;
    forget_layout(a);
    forget_matrix(&a->subtrees);
    if (!is_leader(&a->group)) forget_matrix(a->system);
    memcpy(a->given, a->offered, a->group.size * sizeof(given_part));
    if (status == MF_OK) status = lay_out(a);
    if (status != MF_OK) {
        forget_layout(a);
        forget_matrix(a->system);
        forget_from(s, FIRST_OF_ANALYSIS);
        return status;
    }
    start_own_gpu(a);
    set_statistic(&s->stats, STAT_PROCESSES, a->group.size);
    set_statistic(&s->stats, STAT_ANALYZE_SECONDS, omp_get_wtime() - start);
    return MF_OK;
}

mf_status name_fault(mpi_state *a) {
    group *g = &a->group;
    SCOPED arena scratch = {.counter = &g->run->host_memory};
    const void *values = a->callers_values;
    const mf_status status = gather_values(g, a->given, scalar_bytes_of(a), &values, &scratch);
    return status == MF_OK && is_leader(g) ? load_on_host(&a->system->matrix, values) : status;
}

mf_status take_values_collectively(mpi_state *a, public_call call) {
    group *g = &a->group;
    const double start = omp_get_wtime();
    mf_status status = require_analysis(a->solver, call.name);
    if (status == MF_OK && !call.values && a->given[g->rank].values > 0)
        status = report(g->run, MF_BAD_CALL, "%s: values is NULL", call.name);
    status = agree(g, status);
    if (status != MF_OK) return status;

    if (call.kind == CALL_FACTOR && !needs_factors(a->system)) {
        forget_shared_factors(a);
        forget_factors(&a->subtrees);
    }
    a->callers_values = call.values;
    status = run_on_leader(a, call.kind == CALL_FACTOR ? handle_factor : handle_update, &call);
    a->callers_values = NULL;
    if (status >= MF_OK && call.kind == CALL_FACTOR)
        set_statistic(&a->solver->stats, STAT_FACTOR_SECONDS, omp_get_wtime() - start);
    return status;
}
