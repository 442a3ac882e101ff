/* From lists of unknowns to sorted rows of both triangles.
 *
 * Row i is the sum of one row of each element that has the unknown i. So the lists are inverted,
 * and each row is then built alone, once to be measured and once to be filled. Only its distinct
 * columns are sorted, and nothing as large as the element matrices is held beside the result. */
#include "lib/matrix/elements.h"

#include "lib/base/ranges.h"
#include "lib/base/sort.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* More than any memory holds, and few enough that no count of terms or of bytes overflows. */
#define MAX_VALUES 0x1p56

enum { CONSTRAINED = -1, ROWS_A_CHUNK = 1024 };

typedef struct {
    int32_t element, row;
} element_row;

typedef struct {
    given_pattern given;
    int threads;
    arena scratch;
    int32_t *unknown;    /* the caller's lists, counted from 0, or CONSTRAINED */
    int64_t *part_start; /* of each unknown's parts */
    element_row *part;   /* the rows of elements that add to its row, ascending */
    int64_t *term_start; /* of each row's terms */
    int64_t widest;      /* no row has more entries */
    sparse_matrix *a;
} assembly;

typedef struct {
    const int32_t *unknown;
    int32_t size;
} element;

static element element_at(const assembly *work, int64_t e) {
    const int64_t first = index_at(&work->given, work->given.major, e);
    return (element){work->unknown + first,
                     (int32_t)(index_at(&work->given, work->given.major, e + 1) - first)};
}

static mf_status locate_values(runtime *run, const given_pattern *given, sparse_matrix *a) {
    int64_t *first = arena_allocate_zeros(&a->memory, given->elements + 1, sizeof *first);
    if (!first) return out_of_memory(run, "importing the elements");
    for (int64_t e = 0; e < given->elements; e++) {
        const int64_t size =
            index_at(given, given->major, e + 1) - index_at(given, given->major, e);
        if ((double)first[e] + (double)size * (double)size > MAX_VALUES)
            return report(run, MF_BAD_INPUT,
                          "element %" PRId64 " is too large: it has %" PRId64 " unknowns",
                          shown(given, e), size);
        first[e + 1] = first[e] + values_in_element(size, a->sources.full);
    }
    a->element_start = first;
    a->given_entries = first[given->elements];
    return MF_OK;
}

static mf_status read_lists(runtime *run, assembly *work) {
    const given_pattern *given = &work->given;
    work->unknown = arena_allocate(&work->scratch, given->entries, sizeof(int32_t));
    if (!work->unknown) return out_of_memory(run, "importing the elements");
    for (int64_t e = 0, k = 0; e < given->elements; e++)
        for (int32_t row = 0, size = element_at(work, e).size; row < size; row++, k++) {
            const int64_t i = index_at(given, given->minor, k);
            const bool constrained = shown(given, i) < base_of(given);
            if (!constrained && i >= given->n)
                return report(run, MF_BAD_INPUT,
                              "element %" PRId64 " has the unknown %" PRId64 " in place %" PRId64
                              ", which is out of range: unknowns run from %" PRId64 " to %" PRId64,
                              shown(given, e), shown(given, i), shown(given, row), base_of(given),
                              shown(given, given->n - 1));
            work->unknown[k] = constrained ? CONSTRAINED : (int32_t)i;
        }
    return MF_OK;
}

static bool invert_lists(assembly *work) {
    const int64_t n = work->given.n;
    int64_t *start = work->part_start = arena_allocate_zeros(&work->scratch, n + 2, sizeof *start);
    work->part = arena_allocate(&work->scratch, work->given.entries, sizeof(element_row));
    if (work->scratch.failed) return false;
    for (int64_t k = 0; k < work->given.entries; k++)
        if (work->unknown[k] != CONSTRAINED) start[work->unknown[k] + 2]++;
    int64_t most_parts = 0, largest = 0;
    for (int64_t i = 0; i < n; i++) {
        most_parts = max64(most_parts, start[i + 2]);
        start[i + 2] += start[i + 1];
    }
    for (int32_t e = 0; e < work->given.elements; e++) {
        const element list = element_at(work, e);
        largest = max64(largest, list.size);
        for (int32_t row = 0; row < list.size; row++)
            if (list.unknown[row] != CONSTRAINED)
                work->part[start[list.unknown[row] + 1]++] = (element_row){e, row};
    }
    work->widest = min64(n, min64(n, most_parts) * largest);
    return true;
}

/* A row_room is a thread's work space, which holds the pattern of the row that it has seen last. */
typedef struct {
    int32_t row, length;
    int32_t *column;
    int64_t *meetings; /* of the row with each of those columns in an element */
    int64_t *tally;    /* by unknowns; zeros between rows */
} row_room;

/* The unknowns of one node lie in the same elements, and so their rows have one pattern. */
static bool have_same_elements(const assembly *work, int32_t i, int32_t j) {
    const int64_t *start = work->part_start, count = start[i + 1] - start[i];
    if (start[j + 1] - start[j] != count) return false;
    for (int64_t k = 0; k < count; k++)
        if (work->part[start[i] + k].element != work->part[start[j] + k].element) return false;
    return true;
}

static void find_pattern(const assembly *work, int32_t i, bool sorted, row_room *room) {
    if (room->row >= 0 && have_same_elements(work, i, room->row)) return;
    int32_t *column = room->column, length = 0;
    int64_t *tally = room->tally;
    for (int64_t p = work->part_start[i]; p < work->part_start[i + 1]; p++) {
        const element list = element_at(work, work->part[p].element);
        for (int32_t c = 0; c < list.size; c++) {
            const int32_t j = column[length] = list.unknown[c];
            if (j != CONSTRAINED) length += tally[j]++ == 0;
        }
    }
    if (sorted) sort_numbers(column, length);
    for (int32_t c = 0; c < length; c++) room->meetings[c] = tally[column[c]], tally[column[c]] = 0;
    room->row = i, room->length = length;
}

/* Off the diagonal, a whole element matrix gives a term from either side. */
static int64_t count_terms(const assembly *work, int32_t i, const row_room *room, int32_t c) {
    return room->meetings[c] * (work->a->sources.full && room->column[c] != i ? 2 : 1);
}

static void measure_row(const assembly *work, int32_t i, row_room *room) {
    find_pattern(work, i, false, room);
    int64_t terms = 0;
    for (int32_t c = 0; c < room->length; c++) terms += count_terms(work, i, room, c);
    work->a->csr.start[i + 1] = room->length;
    work->term_start[i + 1] = terms;
}

static bool repeats_in_an_element(const assembly *work, int32_t i) {
    for (int64_t p = work->part_start[i] + 1; p < work->part_start[i + 1]; p++)
        if (work->part[p].element == work->part[p - 1].element) return true;
    return false;
}

static int by_value(const void *left, const void *right) {
    const int64_t a = value_of_term(*(const int64_t *)left),
                  b = value_of_term(*(const int64_t *)right);
    return (a > b) - (a < b);
}

/* write_terms writes those of each A(i,j) from next[j] on, and advances that. */
static void write_terms(const assembly *work, int32_t i, int64_t *next) {
    const bool full = work->a->sources.full;
    int64_t *term = work->a->sources.term;
    for (int64_t p = work->part_start[i]; p < work->part_start[i + 1]; p++) {
        const element list = element_at(work, work->part[p].element);
        const int64_t row = work->part[p].row,
                      first = work->a->element_start[work->part[p].element];
        const int64_t own_column = first + place_in_element(list.size, full, 0, row);
        int64_t direct = first + row;
        for (int32_t c = 0; c < list.size; direct += full ? list.size : list.size - 1 - c, c++) {
            const int32_t j = list.unknown[c];
            if (j == CONSTRAINED) continue;
            term[next[j]++] = full || c <= row ? direct : ~(own_column + c);
            if (full && j != i) term[next[j]++] = ~(own_column + c);
        }
    }
}

static void fill_row(const assembly *work, int32_t i, row_room *room) {
    const csr_matrix *a = &work->a->csr;
    int64_t *start = work->a->sources.start + a->start[i], *next = room->tally;
    find_pattern(work, i, true, room);
    const int32_t length = room->length,
                  *column = memcpy(a->column + a->start[i], room->column, length * sizeof *column);
    int64_t t = work->term_start[i];
    for (int32_t c = 0; c < length; t += count_terms(work, i, room, c++))
        next[column[c]] = start[c] = t;
    write_terms(work, i, next);
    /* A(i,j) and A(j,i) are the same sum if each side's terms come in the order of the values. */
    if (repeats_in_an_element(work, i))
        for (int32_t c = 0; c < length; c++)
            qsort(work->a->sources.term + start[c], next[column[c]] - start[c], sizeof t, by_value);
    for (int32_t c = 0; c < length; c++) next[column[c]] = 0;
}

/* One thread takes the rows of a chunk, in their order. */
static bool for_each_row(const assembly *work,
                         void (*visit)(const assembly *, int32_t, row_room *)) {
    const int32_t n = work->a->csr.n;
    bool failed = false;
#pragma omp parallel num_threads(work->threads) reduction(| : failed)
    {
        SCOPED arena memory = {.counter = work->scratch.counter};
        row_room room = {.row = -1,
                         .column = arena_allocate(&memory, work->widest + 1, sizeof(int32_t)),
                         .meetings = arena_allocate(&memory, work->widest, sizeof(int64_t)),
                         .tally = arena_allocate_zeros(&memory, n, sizeof(int64_t))};
        failed = memory.failed;
#pragma omp for schedule(dynamic, ROWS_A_CHUNK)
        for (int32_t i = 0; i < n; i++)
            if (!failed) visit(work, i, &room);
    }
    return !failed;
}

static bool build_rows(assembly *work) {
    sparse_matrix *a = work->a;
    const int32_t n = a->csr.n;
    int64_t *start = a->csr.start = arena_allocate_zeros(&a->memory, n + 1, sizeof *start);
    work->term_start = arena_allocate_zeros(&work->scratch, n + 1, sizeof(int64_t));
    if (!start || !work->term_start || !for_each_row(work, measure_row)) return false;
    for (int32_t i = 0; i < n; i++) {
        start[i + 1] += start[i];
        work->term_start[i + 1] += work->term_start[i];
    }
    a->csr.column = arena_allocate(&a->memory, start[n], sizeof(int32_t));
    a->sources.start = arena_allocate(&a->memory, start[n] + 1, sizeof(int64_t));
    a->sources.term = arena_allocate(&a->memory, work->term_start[n], sizeof(int64_t));
    if (a->memory.failed) return false;
    a->sources.start[start[n]] = work->term_start[n];
    return for_each_row(work, fill_row);
}

mf_status import_elements(runtime *run, given_pattern given, sparse_matrix *a) {
    *a = empty_matrix(run, &given);
    mf_status status = locate_values(run, &given, a);
    assembly work = {given, threads_for(run, 2 * (double)a->given_entries),
                     .scratch.counter = &run->host_memory, .a = a};
    if (status == MF_OK) status = read_lists(run, &work);
    if (status == MF_OK && !(invert_lists(&work) && build_rows(&work) && allocate_values(run, a)))
        status = out_of_memory(run, "importing the elements");
    arena_free(&work.scratch);
    return status;
}
