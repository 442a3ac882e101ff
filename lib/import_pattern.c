/* From CSR, CSC or triplets to sorted rows of both triangles: check, count, scatter, sort, merge.
 */
#include "lib/sparse.h"

#include <inttypes.h>
#include <stdlib.h>

/* A front's rows are counted in 32 bits, with room for the last tile. */
#define MOST_UNKNOWNS (INT32_MAX - 1024)

/* Steps through the caller's entries in their order, with 0-based indices. */
typedef struct {
    given_pattern given;
    int64_t base, k, line, row, column;
} cursor;

static cursor before_entries(given_pattern given) {
    return (cursor){.given = given, .base = given.flags & MF_ONE_BASED ? 1 : 0, .k = -1};
}

static inline int64_t index_at(const cursor *c, const void *array, int64_t k) {
    const int64_t raw =
        c->given.flags & MF_INDEX64 ? ((const int64_t *)array)[k] : ((const int32_t *)array)[k];
    return (int64_t)((uint64_t)raw - c->base);
}

static inline bool next_entry(cursor *c) {
    if (++c->k >= c->given.entries) return false;
    if (c->given.layout == AS_TRIPLETS)
        c->line = index_at(c, c->given.major, c->k);
    else
        while (c->k >= index_at(c, c->given.major, c->line + 1)) c->line++;
    const int64_t index = index_at(c, c->given.minor, c->k);
    c->row = c->given.layout == BY_COLUMNS ? index : c->line;
    c->column = c->given.layout == BY_COLUMNS ? c->line : index;
    return true;
}

/* As the caller would write it. */
static int64_t shown(const cursor *c, int64_t index) {
    return (int64_t)((uint64_t)index + c->base);
}

static mf_status check_starts(runtime *run, const cursor *c) {
    const char *line = c->given.layout == BY_ROWS ? "row" : "column";
    const void *start = c->given.major;
    if (index_at(c, start, 0) != 0)
        return report(run, MF_BAD_INPUT,
                      "the first %s starts at %" PRId64 ", not at %" PRId64 "; see MF_ONE_BASED",
                      line, shown(c, index_at(c, start, 0)), c->base);
    for (int64_t i = 0; i < c->given.n; i++)
        if (index_at(c, start, i + 1) < index_at(c, start, i) ||
            shown(c, index_at(c, start, i + 1)) < 0)
            return report(run, MF_BAD_INPUT,
                          "%s %" PRId64 " starts at %" PRId64 " but ends at %" PRId64, line,
                          shown(c, i), shown(c, index_at(c, start, i)),
                          shown(c, index_at(c, start, i + 1)));

    return MF_OK;
}

mf_status check_pattern(runtime *run, given_pattern *given) {
    if (given->n < 0 || given->n > MOST_UNKNOWNS)
        return report(run, MF_BAD_INPUT, "n is %" PRId64 ", outside 0 to %d", given->n,
                      MOST_UNKNOWNS);
    if (given->entries < 0)
        return report(run, MF_BAD_INPUT, "the number of entries is negative: %" PRId64,
                      given->entries);
    if (given->layout != AS_TRIPLETS && (given->major || given->n > 0)) {
        if (!given->major) return report(run, MF_BAD_CALL, "the array of starts is NULL");
        const cursor c = before_entries(*given);
        const mf_status status = check_starts(run, &c);
        if (status != MF_OK) return status;
        given->entries = index_at(&c, given->major, given->n);
    }
    if (given->entries > 0 && !(given->major && given->minor))
        return report(run, MF_BAD_CALL, "an array of indices is NULL");
    return MF_OK;
}

#define ENTRY "entry %" PRId64 " (row %" PRId64 ", column %" PRId64 ")"
#define OF_ENTRY(c) shown(&(c), (c).k), shown(&(c), (c).row), shown(&(c), (c).column)

/* Checks each entry, and adds to count[i] the terms that row i receives. */
static mf_status count_terms(runtime *run, cursor c, int64_t *count) {
    const uint64_t n = c.given.n;
    cursor first_off_diagonal = {.k = -1};
    while (next_entry(&c)) {
        if ((uint64_t)c.row >= n || (uint64_t)c.column >= n)
            return report(run, MF_BAD_INPUT,
                          ENTRY " is out of range: indices run from %" PRId64 " to %" PRId64,
                          OF_ENTRY(c), c.base, shown(&c, c.given.n - 1));
        count[c.row]++;
        if (c.row == c.column) continue;
        count[c.column]++;
        if (first_off_diagonal.k < 0) first_off_diagonal = c;
        if (!(c.given.flags & MF_FULL) &&
            (c.row < c.column) != (first_off_diagonal.row < first_off_diagonal.column))
            return report(run, MF_BAD_INPUT,
                          ENTRY " and " ENTRY " lie on opposite sides of the diagonal: give one "
                                "triangle, or both with MF_FULL",
                          OF_ENTRY(first_off_diagonal), OF_ENTRY(c));
    }
    return MF_OK;
}

/* Advances next[i] from the start of row i to its end. */
static void scatter_terms(cursor c, int64_t *next, int32_t *column, int64_t *term) {
    while (next_entry(&c)) {
        column[next[c.row]] = (int32_t)c.column;
        term[next[c.row]++] = c.k;
        if (c.row == c.column) continue;
        column[next[c.column]] = (int32_t)c.row;
        term[next[c.column]++] = ~c.k;
    }
}

typedef struct {
    int32_t column;
    int64_t term;
} keyed_term;

/* Duplicates keep the caller's order, so that A(i,j) and A(j,i) are the same sum. */
static int by_column(const void *left, const void *right) {
    const keyed_term *a = left, *b = right;
    if (a->column != b->column) return a->column < b->column ? -1 : 1;
    return (a->term < 0 ? ~a->term : a->term) < (b->term < 0 ? ~b->term : b->term) ? -1 : 1;
}

static void sort_row(int32_t *column, int64_t *term, int64_t length, keyed_term *work) {
    int64_t sorted = 1;
    while (sorted < length && column[sorted - 1] <= column[sorted]) sorted++;
    if (sorted >= length) return;
    for (int64_t t = 0; t < length; t++) work[t] = (keyed_term){column[t], term[t]};
    qsort(work, length, sizeof *work, by_column);
    for (int64_t t = 0; t < length; t++) column[t] = work[t].column, term[t] = work[t].term;
}

/* Sorts each row of terms, and sets a's row starts to where its distinct columns will lie. */
static bool sort_rows(runtime *run, const int64_t *start, int32_t *column, sparse_matrix *a) {
    const int32_t n = a->csr.n;
    int64_t longest = 0, *distinct = a->csr.start + 1;
    for (int32_t i = 0; i < n; i++) longest = most64(longest, start[i + 1] - start[i]);
    bool failed = false;
#pragma omp parallel num_threads(threads_for(run, (double)start[n])) reduction(| : failed)
    {
        region scratch = {.book = &run->host_memory};
        keyed_term *work = region_take(&scratch, longest, sizeof *work);
        failed = !work;
#pragma omp for schedule(dynamic, 1024)
        for (int32_t i = 0; i < n; i++) {
            if (work)
                sort_row(column + start[i], a->sources.term + start[i], start[i + 1] - start[i],
                         work);
            distinct[i] = 0;
            for (int64_t t = start[i]; t < start[i + 1]; t++)
                distinct[i] += t == start[i] || column[t] != column[t - 1];
        }
        region_clear(&scratch);
    }
    a->csr.start[0] = 0;
    for (int32_t i = 0; i < n; i++) a->csr.start[i + 1] += a->csr.start[i];
    return !failed;
}

/* Makes one entry of each run of terms in the same column. */
static bool merge_terms(runtime *run, const int64_t *start, const int32_t *column,
                        sparse_matrix *a) {
    const int32_t n = a->csr.n;
    const int64_t entries = a->csr.start[n], terms = start[n];
    a->csr.column = region_take(&a->memory, entries, sizeof(int32_t));
    a->csr.values = region_take(&a->memory, entries, run->kernels->scalar_bytes);
    if (entries < terms) a->sources.start = region_take(&a->memory, entries + 1, sizeof(int64_t));
    if (a->memory.failed) return false;
#pragma omp parallel for num_threads(threads_for(run, (double)terms))
    for (int32_t i = 0; i < n; i++)
        for (int64_t t = start[i], p = a->csr.start[i]; t < start[i + 1]; t++) {
            if (t > start[i] && column[t] == column[t - 1]) continue;
            if (a->sources.start) a->sources.start[p] = t;
            a->csr.column[p++] = column[t];
        }
    if (a->sources.start) a->sources.start[entries] = terms;
    return true;
}

/* start[i + 2] comes in as the number of terms in row i. */
static bool build_rows(runtime *run, cursor c, int64_t *start, region *scratch, sparse_matrix *a) {
    const int32_t n = a->csr.n;
    for (int32_t i = 0; i < n; i++) start[i + 2] += start[i + 1];
    int32_t *column = region_take(scratch, start[n + 1], sizeof *column);
    a->sources.term = region_take(&a->memory, start[n + 1], sizeof(int64_t));
    a->csr.start = region_take(&a->memory, n + 1, sizeof(int64_t));
    a->csr.row_max = region_take(&a->memory, n, sizeof(double));
    a->csr.row_sum = region_take(&a->memory, n, sizeof(double));
    if (!column || a->memory.failed) return false;
    scatter_terms(c, start + 1, column, a->sources.term);
    return sort_rows(run, start, column, a) && merge_terms(run, start, column, a);
}

mf_status import_pattern(runtime *run, given_pattern given, sparse_matrix *a) {
    const cursor c = before_entries(given);
    *a = (sparse_matrix){.memory = {.book = &run->host_memory},
                         .csr.n = (int32_t)given.n,
                         .sources.full = given.flags & MF_FULL,
                         .given_entries = c.given.entries,
                         .base = (int)c.base};

    region scratch = {.book = &run->host_memory};
    int64_t *start = region_take_zeros(&scratch, given.n + 2, sizeof *start);
    mf_status status = start ? count_terms(run, c, start + 2) : MF_OK;
    if (status == MF_OK && !(start && build_rows(run, c, start, &scratch, a)))
        status = out_of_memory(run, "importing the matrix");
    region_clear(&scratch);
    return status;
}
