/* From CSR, CSC or triplets to sorted rows of both triangles: check, count, scatter, sort, merge.
 *
 * Each thread counts and scatters a share of the entries, with counts of its own for the rows that
 * those touch: a few if the matrix is banded, else all. A row's terms keep the caller's order. */
#include "lib/matrix/sparse.h"

#include "lib/base/ranges.h"

#include <inttypes.h>
#include <string.h>

/* Entries that are read at a time. Their indices stay in the first cache. */
enum { BATCH = 1024 };

/* The rows, columns or elements that have a start. */
static int64_t count_lines(const given_pattern *given) {
    return given->layout == BY_ELEMENTS ? given->elements : given->n;
}

static mf_status check_starts(runtime *run, const given_pattern *given) {
    static const char *const names[] = {
        [BY_ROWS] = "row", [BY_COLUMNS] = "column", [BY_ELEMENTS] = "element"};
    const char *line = names[given->layout];
    const void *start = given->major;
    if (index_at(given, start, 0) != 0)
        return report(run, MF_BAD_INPUT,
                      "the first %s starts at %" PRId64 ", not at %" PRId64 "; see MF_ONE_BASED",
                      line, shown(given, index_at(given, start, 0)), base_of(given));
    for (int64_t i = 0; i < count_lines(given); i++)
        if (index_at(given, start, i + 1) < index_at(given, start, i) ||
            shown(given, index_at(given, start, i + 1)) < 0)
            return report(run, MF_BAD_INPUT,
                          "%s %" PRId64 " starts at %" PRId64 " but ends at %" PRId64, line,
                          shown(given, i), shown(given, index_at(given, start, i)),
                          shown(given, index_at(given, start, i + 1)));

    return MF_OK;
}

mf_status check_unknowns(runtime *run, int64_t n) {
    if (n >= 0 && n <= MAX_UNKNOWNS) return MF_OK;
    return report(run, MF_BAD_INPUT, "n is %" PRId64 ", outside 0 to %d", n, MAX_UNKNOWNS);
}

mf_status check_pattern(runtime *run, given_pattern *given) {
    if (check_unknowns(run, given->n) != MF_OK) return MF_BAD_INPUT;
    if (given->entries < 0)
        return report(run, MF_BAD_INPUT, "the number of entries is negative: %" PRId64,
                      given->entries);
    if (given->elements < 0 || given->elements > INT32_MAX)
        return report(run, MF_BAD_INPUT, "the number of elements is %" PRId64 ", outside 0 to %d",
                      given->elements, INT32_MAX);
    if (given->layout != AS_TRIPLETS && (given->major || count_lines(given) > 0)) {
        if (!given->major) return report(run, MF_BAD_CALL, "the array of starts is NULL");
        const mf_status status = check_starts(run, given);
        if (status != MF_OK) return status;
        given->entries = index_at(given, given->major, count_lines(given));
    }
    if (given->entries > 0 && !(given->major && given->minor))
        return report(run, MF_BAD_CALL, "an array of indices is NULL");
    return MF_OK;
}

/* The row, or under BY_COLUMNS the column, of entry k. */
static int64_t major_of(const given_pattern *given, int64_t k) {
    if (given->layout == AS_TRIPLETS) return index_at(given, given->major, k);
    int64_t low = 0;
    for (int64_t high = given->n; high - low > 1;) {
        const int64_t middle = (low + high) / 2;
        *(index_at(given, given->major, middle) <= k ? &low : &high) = middle;
    }
    return low;
}

typedef struct {
    int64_t first, count;
    int64_t major[BATCH], minor[BATCH];
} batch;

static int64_t count_batches(const given_pattern *given) {
    return given->entries / BATCH + (given->entries % BATCH > 0);
}

static inline void read_indices(given_pattern given, const void *array, int64_t first,
                                int64_t count, int64_t *restrict index) {
#pragma omp simd
    for (int64_t k = 0; k < count; k++) index[k] = index_at(&given, array, first + k);
}

static void read_batch(given_pattern given, int64_t number, batch *b) {
    const int64_t first = b->first = number * BATCH;
    const int64_t count = b->count = min64(BATCH, given.entries - first);
    read_indices(given, given.minor, first, count, b->minor);
    if (given.layout == AS_TRIPLETS)
        read_indices(given, given.major, first, count, b->major);
    else
        for (int64_t k = 0, line = major_of(&given, first); k < count; line++) {
            const int64_t end = min64(count, index_at(&given, given.major, line + 1) - first);
            while (k < end) b->major[k++] = line;
        }
}

typedef struct {
    int64_t k, row, column;
} entry;

static entry entry_of(const given_pattern *given, const batch *b, int64_t k) {
    return given->layout == BY_COLUMNS ? (entry){b->first + k, b->minor[k], b->major[k]}
                                       : (entry){b->first + k, b->major[k], b->minor[k]};
}

#define ENTRY "entry %" PRId64 " (row %" PRId64 ", column %" PRId64 ")"
#define OF_ENTRY(e) shown(given, (e).k), shown(given, (e).row), shown(given, (e).column)

static mf_status report_first_bad_entry(runtime *run, const given_pattern *given) {
    const uint64_t n = given->n;
    entry first_off_diagonal = {.k = -1};
    batch b = {0};
    for (int64_t k = 0; k < given->entries; k++) {
        if (k % BATCH == 0) read_batch(*given, k / BATCH, &b);
        const entry e = entry_of(given, &b, k % BATCH);
        if ((uint64_t)e.row >= n || (uint64_t)e.column >= n)
            return report(run, MF_BAD_INPUT,
                          ENTRY " is out of range: indices run from %" PRId64 " to %" PRId64,
                          OF_ENTRY(e), base_of(given), shown(given, given->n - 1));
        if (e.row == e.column || given->flags & MF_FULL) continue;
        if (first_off_diagonal.k < 0) first_off_diagonal = e;
        if ((e.row < e.column) != (first_off_diagonal.row < first_off_diagonal.column))
            return report(run, MF_BAD_INPUT,
                          ENTRY " and " ENTRY " lie on opposite sides of the diagonal: give one "
                                "triangle, or both with MF_FULL",
                          OF_ENTRY(first_off_diagonal), OF_ENTRY(e));
    }
    return MF_BAD_INPUT;
}

/* What some entry is. One is UNSORTED unless it comes strictly after the one before. */
enum { OUT_OF_RANGE = 1, ABOVE = 2, BELOW = 4, BOTH_SIDES = ABOVE | BELOW, UNSORTED = 8 };

typedef struct {
    int64_t lowest, highest;
} index_range;

static int survey_batch(const given_pattern *given, int64_t number, index_range *range) {
    batch b;
    read_batch(*given, number, &b);
    int64_t last_major = number ? major_of(given, b.first - 1) : -1;
    int64_t last_minor = number ? index_at(given, given->minor, b.first - 1) : -1;
    index_range r = {INT64_MAX, INT64_MIN};
    int found = 0;
    for (int64_t k = 0; k < b.count; last_major = b.major[k - 1]) {
        const int64_t i = b.major[k];
        index_range line = {i, i};
        bool is_unsorted = i < last_major;
        for (last_minor = i == last_major ? last_minor : -1; k < b.count && b.major[k] == i; k++) {
            line = (index_range){min64(line.lowest, b.minor[k]), max64(line.highest, b.minor[k])};
            is_unsorted |= b.minor[k] <= last_minor;
            last_minor = b.minor[k];
        }
        r = (index_range){min64(r.lowest, line.lowest), max64(r.highest, line.highest)};
        found |= (i < line.highest) * ABOVE | (i > line.lowest) * BELOW | is_unsorted * UNSORTED;
    }
    *range = r;
    return r.lowest < 0 || r.highest >= given->n ? OUT_OF_RANGE : found;
}

/* A share is the batches from `first` up to `end`, which one thread takes. */
typedef struct {
    int64_t first, end;
    index_range rows; /* that they touch */
    int64_t *next;    /* from the lowest of those on: its terms' count, and then their next place */
} share;

/* An entry is a term of its row, and off the diagonal also of the row across it. */
typedef struct {
    given_pattern given;
    int threads;
    index_range *range; /* of each batch */
    atomic_int *found;  /* by the survey of all */
    int share_count;
    share *shares;
    int64_t *start;  /* of each row's terms */
    int32_t *column; /* of each term */
    int64_t *term;   /* as in csr_sources */
} term_rows;

static void survey_batches(const void *context, span threads) {
    const term_rows *rows = context;
    const int64_t batches = count_batches(&rows->given);
    int found = 0;
    for (int64_t k = batches * threads.first / rows->threads;
         k < batches * threads.end / rows->threads; k++)
        found |= survey_batch(&rows->given, k, &rows->range[k]);
    *rows->found |= found;
}

/* cut_shares returns how many counts the shares need in all. */
static int64_t cut_shares(const term_rows *rows) {
    const int64_t batches = count_batches(&rows->given);
    int64_t counts = 0;
    for (int t = 0; t < rows->share_count; t++) {
        share s = {batches * t / rows->share_count, batches * (t + 1) / rows->share_count, {0, -1}};
        if (s.first < s.end) s.rows = rows->range[s.first];
        for (int64_t k = s.first; k < s.end; k++)
            s.rows = (index_range){min64(s.rows.lowest, rows->range[k].lowest),
                                   max64(s.rows.highest, rows->range[k].highest)};
        rows->shares[t] = s;
        counts += s.rows.highest - s.rows.lowest + 1;
    }
    return counts;
}

/* plan_shares makes fewer than there are threads if their counts would outweigh the matrix. */
static bool plan_shares(term_rows *rows, arena *scratch) {
    rows->shares = arena_allocate(scratch, rows->share_count = rows->threads, sizeof(share));
    if (!rows->shares) return false;
    int64_t counts;
    while ((counts = cut_shares(rows)) > 2 * (rows->given.entries + rows->given.n))
        rows->share_count /= 2;
    int64_t *next = allocate_zeros_in_parallel(scratch, counts, sizeof *next, rows->threads);
    for (share *s = rows->shares; next && s < rows->shares + rows->share_count; s++)
        s->next = next, next += s->rows.highest - s->rows.lowest + 1;
    return next;
}

/* visit_shares advances `next` over the terms. */
static inline __attribute__((always_inline)) void visit_shares(term_rows rows, span shares,
                                                               bool writes) {
    const int64_t across = rows.given.layout == BY_COLUMNS ? 0 : ~(int64_t)0;
    batch b;
    for (int t = shares.first; t < shares.end; t++) {
        const share s = rows.shares[t];
        for (int64_t number = s.first; number < s.end; number++) {
            read_batch(rows.given, number, &b);
            for (int64_t k = 0, count = b.count, first = b.first; k < count;) {
                const int64_t i = b.major[k];
                int64_t own = s.next[i - s.rows.lowest];
                for (; k < count && b.major[k] == i; k++, own++) {
                    const int64_t j = b.minor[k],
                                  other = j == i ? own : s.next[j - s.rows.lowest]++;
                    if (!writes) continue;
                    const int64_t term = (first + k) ^ across;
                    rows.column[other] = (int32_t)i, rows.term[other] = term;
                    rows.column[own] = (int32_t)j, rows.term[own] = j == i ? first + k : ~term;
                }
                s.next[i - s.rows.lowest] = own;
            }
        }
    }
}

static void count_shares(const void *context, span shares) {
    visit_shares(*(const term_rows *)context, shares, false);
}

static void scatter_shares(const void *context, span shares) {
    visit_shares(*(const term_rows *)context, shares, true);
}

static span rows_in(const share *s, span wanted) {
    return (span){(int32_t)max64(wanted.first, s->rows.lowest),
                  (int32_t)min64(wanted.end, s->rows.highest + 1)};
}

/* sum_counts adds the terms of row i to start[i + 1]. A share's count becomes that of the earlier.
 */
static void sum_counts(const void *context, span own) {
    const term_rows *rows = context;
    memset(rows->start + own.first + 1, 0, length(own) * sizeof *rows->start);
    for (const share *s = rows->shares; s < rows->shares + rows->share_count; s++)
        for (int32_t i = rows_in(s, own).first, end = rows_in(s, own).end; i < end; i++) {
            const int64_t count = s->next[i - s->rows.lowest];
            s->next[i - s->rows.lowest] = rows->start[i + 1];
            rows->start[i + 1] += count;
        }
}

static void add_starts(const void *context, span shares) {
    const term_rows *rows = context;
    for (int t = shares.first; t < shares.end; t++) {
        const share s = rows->shares[t];
        for (int64_t i = s.rows.lowest; i <= s.rows.highest; i++)
            s.next[i - s.rows.lowest] += rows->start[i];
    }
}

typedef struct {
    int32_t *column;
    int64_t *term;
    int64_t length;
} term_row;

static int64_t end_of_run(term_row row, int64_t t) {
    while (t + 1 < row.length && row.column[t] <= row.column[t + 1]) t++;
    return min64(t + 1, row.length);
}

/* merge_runs merges the ascending runs in pairs, and returns how many that leaves at most.
 * Duplicates keep the caller's order, so that A(i,j) and A(j,i) are the same sum. */
static int64_t merge_runs(term_row from, term_row to) {
    int64_t runs = 0;
    for (int64_t next = 0; next < from.length; runs++) {
        const int64_t middle = end_of_run(from, next), end = end_of_run(from, middle);
        for (int64_t left = next, right = middle; next < end; next++) {
            const bool takes_left =
                right == end || (left < middle && from.column[left] <= from.column[right]);
            const int64_t t = takes_left ? left++ : right++;
            to.column[next] = from.column[t], to.term[next] = from.term[t];
        }
    }
    return runs;
}

/* A thread's room for sorting. It grows, so that only the thread with a dense row pays for it. */
typedef struct {
    arena memory;
    term_row row;
} sorting_room;

/* Sorted rows of both triangles arrive as three runs, on which qsort took up to a third of an
 * analysis. */
static bool sort_row(term_row row, sorting_room *room) {
    if (end_of_run(row, 0) == row.length) return true;
    if (room->row.length < row.length) {
        arena_free(&room->memory);
        room->row =
            (term_row){arena_allocate(&room->memory, row.length, sizeof *row.column),
                       arena_allocate(&room->memory, row.length, sizeof *row.term), row.length};
    }
    const term_row spare = {room->row.column, room->row.term, row.length};
    if (!spare.column || !spare.term) return false;
    do merge_runs(row, spare);
    while (merge_runs(spare, row) > 1);
    return true;
}

typedef struct {
    term_rows rows;
    sparse_matrix *a;
    atomic_bool *failed;
} merging;

/* sort_rows sorts each row of terms, and counts its distinct columns in a's next start. */
static void sort_rows(const void *context, span own) {
    const merging m = *(const merging *)context;
    const int64_t *start = m.rows.start;
    const int32_t *column = m.rows.column;
    sorting_room room = {.memory.counter = m.a->memory.counter};
    for (int32_t i = own.first; i < own.end; i++) {
        const term_row row = {m.rows.column + start[i], m.rows.term + start[i],
                              start[i + 1] - start[i]};
        if (!sort_row(row, &room)) *m.failed = true;
        int64_t distinct = row.length > 0;
        for (int64_t t = start[i] + 1; t < start[i + 1]; t++)
            distinct += column[t] != column[t - 1];
        m.a->csr.start[i + 1] = distinct;
    }
    arena_free(&room.memory);
}

/* merge_terms makes one entry of each run of terms in the same column. */
static void merge_terms(const void *context, span own) {
    const merging *m = context;
    const int64_t *start = m->rows.start;
    const int32_t *column = m->rows.column;
    int64_t *first_term = m->a->sources.start, p = m->a->csr.start[own.first];
    int32_t *merged = m->a->csr.column;
    for (int32_t i = own.first; i < own.end; i++)
        for (int64_t t = start[i], first = t, end = start[i + 1]; t < end; t++) {
            if (t > first && column[t] == column[t - 1]) continue;
            if (first_term) first_term[p] = t;
            merged[p++] = column[t];
        }
}

static bool sort_and_merge(term_rows rows, sparse_matrix *a) {
    const int32_t n = a->csr.n;
    atomic_bool failed = false;
    const merging m = {rows, a, &failed};
    int64_t *start = a->csr.start = arena_allocate(&a->memory, n + 1, sizeof *start);
    if (!start) return false;
    for_each_range(n, rows.threads, sort_rows, &m);
    start[0] = 0;
    for (int32_t i = 0; i < n; i++) start[i + 1] += start[i];

    a->csr.column = arena_allocate(&a->memory, start[n], sizeof(int32_t));
    if (start[n] < rows.start[n])
        a->sources.start = arena_allocate(&a->memory, start[n] + 1, sizeof(int64_t));
    if (failed || a->memory.failed) return false;
    for_each_range(n, rows.threads, merge_terms, &m);
    if (a->sources.start) a->sources.start[start[n]] = rows.start[n];
    return true;
}

/* The terms of one sorted triangle arrive sorted and distinct, and so are a's rows as they lie. */
static bool build_rows(term_rows rows, bool sorted_triangle, arena *scratch, sparse_matrix *a) {
    const int32_t n = a->csr.n;
    arena *memory = sorted_triangle ? &a->memory : scratch;
    int64_t *start = rows.start = arena_allocate(memory, n + 1, sizeof *start);
    if (!start || !plan_shares(&rows, scratch)) return false;
    for_each_range(rows.share_count, rows.threads, count_shares, &rows);
    for_each_range(n, rows.threads, sum_counts, &rows);
    start[0] = 0;
    for (int32_t i = 0; i < n; i++) start[i + 1] += start[i];
    for_each_range(rows.share_count, rows.threads, add_starts, &rows);

    rows.column = arena_allocate(memory, start[n], sizeof(int32_t));
    rows.term = a->sources.term = arena_allocate(&a->memory, start[n], sizeof(int64_t));
    if (!rows.column || !rows.term) return false;
    for_each_range(rows.share_count, rows.threads, scatter_shares, &rows);
    if (!sorted_triangle) return sort_and_merge(rows, a);
    a->csr.start = start;
    a->csr.column = rows.column;
    return true;
}

mf_status import_pattern(runtime *run, given_pattern given, sparse_matrix *a) {
    *a = empty_matrix(run, &given);
    SCOPED arena scratch = {.counter = &run->host_memory};
    atomic_int found = 0;
    const term_rows rows = {given, threads_for(run, 2 * (double)given.entries),
                            arena_allocate(&scratch, count_batches(&given), sizeof(index_range)),
                            &found};
    if (!rows.range) return out_of_memory(run, "importing the matrix");

    for_each_range(rows.threads, rows.threads, survey_batches, &rows);
    const bool both_sides = (found & BOTH_SIDES) == BOTH_SIDES;

    if (found & OUT_OF_RANGE || (both_sides && !a->sources.full))
        return report_first_bad_entry(run, &given);
    if (build_rows(rows, !both_sides && !(found & UNSORTED), &scratch, a) &&
        allocate_values(run, a))
        return MF_OK;
    return out_of_memory(run, "importing the matrix");
}
