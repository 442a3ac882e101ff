/* The tree of L D U. It is the symmetric one of B + Bᵀ, where B is the diagonal blocks of the
 * matched matrix. Its entries are then pointed back into A, which keeps the caller's numbering. */
#include "lib/analysis/block_form.h"

#include <stdlib.h>

enum { ROWS_A_CHUNK = 512 };

typedef struct {
    const csr_matrix *a;
    const block_form *form;
    int threads;
    csr_matrix blocks; /* the pattern of B + Bᵀ */
    assembly_tree *tree;
} block_analysis;

/* A line is a vertex's row, or its column, as a row of A + Aᵀ. */
typedef struct {
    int32_t number;
    uint8_t side;             /* that its own entries have */
    const int32_t *vertex_of; /* each of its indices, or NULL if they are vertices */
} line;

static line line_of(const block_form *form, axis along, int32_t v) {
    return along == ROWS ? (line){v, GIVEN, form->row_of}
                         : (line){form->column_of[v], MIRROR_GIVEN, NULL};
}

static int32_t vertex_at(const block_analysis *b, line l, int64_t p) {
    return l.vertex_of ? l.vertex_of[b->a->column[p]] : b->a->column[p];
}

static bool share_block(const block_form *form, int32_t v, int32_t w) {
    return !form->block || form->block[v] == form->block[w];
}

static int ascending(const void *left, const void *right) {
    return *(const int32_t *)left - *(const int32_t *)right;
}

static void sort(int32_t *list, int32_t count) {
    enum { SHORT_LIST = 32 };
    if (count > SHORT_LIST) qsort(list, count, sizeof *list, ascending);
    for (int32_t k = 1; k < count && count <= SHORT_LIST; k++) {
        const int32_t item = list[k];
        int32_t place = k;
        for (; place > 0 && list[place - 1] > item; place--) list[place] = list[place - 1];
        list[place] = item;
    }
}

/* list_neighbours writes those of v in B + Bᵀ, sorted, and returns how many there are. Where v has
 * its own column, one pass over the row finds both kinds. */
static int32_t list_neighbours(const block_analysis *b, int32_t v, int32_t *list) {
    const block_form *form = b->form;
    const int32_t column = form->column_of[v];
    int32_t count = 0;
    bool is_sorted = true;
    for (int32_t i = v;; i = column) {
        for (int64_t p = b->a->start[i]; p < b->a->start[i + 1]; p++) {
            const int32_t j = b->a->column[p];
            const int32_t found[] = {i == v && form->sides[p] & GIVEN ? form->row_of[j] : -1,
                                     i == column && form->sides[p] & MIRROR_GIVEN ? j : -1};
            for (int k = 0; k < 2; k++) {
                const int32_t w = found[k];
                if (w < 0 || !share_block(form, v, w) || (count > 0 && list[count - 1] == w))
                    continue;
                is_sorted &= count == 0 || list[count - 1] < w;
                list[count++] = w;
            }
        }
        if (i == column) break;
    }
    if (is_sorted) return count;
    sort(list, count);
    int32_t distinct = 1;
    for (int32_t k = 1; k < count; k++)
        if (list[k] != list[distinct - 1]) list[distinct++] = list[k];
    return distinct;
}

static int64_t row_length(const csr_matrix *a, int32_t i) { return a->start[i + 1] - a->start[i]; }

static bool build_pattern(block_analysis *b, arena *memory) {
    const int32_t n = b->a->n;
    SCOPED arena scratch = {.counter = memory->counter};
    int64_t *room = arena_allocate(&scratch, n + 1, sizeof *room);
    int32_t *lists = arena_allocate(&scratch, 2 * b->a->start[n], sizeof *lists);
    int64_t *start = b->blocks.start = arena_allocate(memory, n + 1, sizeof *start);
    if (scratch.failed || !start) return false;
    room[0] = start[0] = 0;
    for (int32_t v = 0; v < n; v++)
        room[v + 1] = room[v] + row_length(b->a, v) +
                      (b->form->is_permuted ? row_length(b->a, b->form->column_of[v]) : 0);
#pragma omp parallel for num_threads(b->threads) schedule(dynamic, ROWS_A_CHUNK)
    for (int32_t v = 0; v < n; v++) start[v + 1] = list_neighbours(b, v, lists + room[v]);
    for (int32_t v = 0; v < n; v++) start[v + 1] += start[v];
    int32_t *column = b->blocks.column = arena_allocate(memory, start[n], sizeof *column);
    if (!column) return false;
#pragma omp parallel for num_threads(b->threads)
    for (int32_t v = 0; v < n; v++)
        memcpy(column + start[v], lists + room[v], row_length(&b->blocks, v) * sizeof *column);
    return true;
}

static bool number_columns(const block_analysis *b) {
    assembly_tree *tree = b->tree;
    tree->column_original = tree->original, tree->column_position = tree->position;
    if (!b->form->is_permuted) return true;
    tree->column_original = arena_allocate(&tree->memory, tree->n, sizeof(int32_t));
    tree->column_position = arena_allocate(&tree->memory, tree->n, sizeof(int32_t));
    if (tree->memory.failed) return false;
    /* A permutation is odd if an odd number of its unknowns do not start a cycle. */
    memset(tree->column_position, -1, tree->n * sizeof(int32_t));
    for (int32_t first = 0; first < tree->n; first++)
        for (int32_t j = first; tree->column_position[j] < 0; j = b->form->row_of[j]) {
            tree->column_position[j] = tree->position[b->form->row_of[j]];
            tree->column_original[tree->column_position[j]] = j;
            tree->is_odd ^= j != first;
        }
    return true;
}

/* offset_in returns the place of (i, j) in its row, or −1. It tries the `guess` first. */
static int32_t offset_in(const csr_matrix *a, int32_t i, int32_t j, int32_t guess) {
    const int32_t *column = a->column + a->start[i], length = (int32_t)row_length(a, i);
    const int32_t place =
        guess >= 0 && guess < length && column[guess] == j ? guess : count_below(column, length, j);
    return place < length && column[place] == j ? place : -1;
}

static bool point_entries_into_matrix(const block_analysis *b) {
    assembly_tree *tree = b->tree;
    const int32_t *column_of = b->form->column_of;
    tree->upper_offset =
        b->form->is_permuted
            ? arena_allocate(&tree->memory, tree->entry_start[tree->n], sizeof(int32_t))
            : tree->entry_offset;
    if (!tree->upper_offset) return false;
    if (b->blocks.start == b->a->start) return true;
#pragma omp parallel for num_threads(b->threads) schedule(dynamic, ROWS_A_CHUNK)
    for (int32_t j = 0; j < tree->n; j++) {
        const int32_t v = tree->original[j], *neighbour = b->blocks.column + b->blocks.start[v];
        for (int64_t k = tree->entry_start[j]; k < tree->entry_start[j + 1]; k++) {
            const int32_t offset = tree->entry_offset[k], w = offset < 0 ? v : neighbour[offset];
            tree->upper_offset[k] = offset_in(b->a, v, column_of[w], offset);
            tree->entry_offset[k] = offset_in(b->a, column_of[v], w, tree->upper_offset[k]);
        }
    }
    return true;
}

/* list_couplings returns how many the line has, and writes them from `first` on once there is room.
 */
static int64_t list_couplings(const block_analysis *b, axis along, int32_t v, int64_t first) {
    const coupling_list *list = &b->tree->couplings[along];
    const line l = line_of(b->form, along, v);
    int64_t k = first;
    for (int64_t start = b->a->start[l.number], p = start; p < b->a->start[l.number + 1]; p++) {
        const int32_t w = vertex_at(b, l, p);
        if (!(b->form->sides[p] & l.side) || share_block(b->form, v, w)) continue;
        if (list->unknown)
            list->unknown[k] = b->tree->position[w], list->offset[k] = (int32_t)(p - start);
        k++;
    }
    return k - first;
}

static bool find_couplings(const block_analysis *b, axis along) {
    assembly_tree *tree = b->tree;
    coupling_list *list = &tree->couplings[along];
    int64_t *start = list->start = arena_allocate_zeros(&tree->memory, tree->n + 1, sizeof *start);
    if (!start) return false;
#pragma omp parallel for num_threads(b->threads) schedule(dynamic, ROWS_A_CHUNK)
    for (int32_t v = 0; v < tree->n; v++)
        start[tree->position[v] + 1] = list_couplings(b, along, v, 0);
    for (int32_t j = 0; j < tree->n; j++) start[j + 1] += start[j];
    list->unknown = arena_allocate(&tree->memory, start[tree->n], sizeof(int32_t));
    list->offset = arena_allocate(&tree->memory, start[tree->n], sizeof(int32_t));
    if (tree->memory.failed) return false;
#pragma omp parallel for num_threads(b->threads) schedule(dynamic, ROWS_A_CHUNK)
    for (int32_t j = 0; j < tree->n; j++)
        if (start[j] < start[j + 1]) list_couplings(b, along, tree->original[j], start[j]);
    return true;
}

static bool find_levels(const block_analysis *b) {
    assembly_tree *tree = b->tree;
    if (b->form->levels <= 1) return true;
    tree->levels = b->form->levels;
    tree->level_start = arena_allocate_zeros(&tree->memory, tree->levels + 1, sizeof(int32_t));
    if (!tree->level_start) return false;
    for (int32_t f = 0; f < tree->fronts; f++)
        tree->level_start[b->form->level[tree->original[tree->first[f]]] + 1] = f + 1;
    return find_couplings(b, ROWS) && find_couplings(b, COLUMNS);
}

mf_status analyze_blocks(runtime *run, const sparse_matrix *a, const block_form *form,
                         ordering_request ordering, const overlapped_task *overlapped,
                         assembly_tree *tree) {
    block_analysis b = {.a = &a->csr,
                        .form = form,
                        .threads = threads_for(run, (double)a->csr.start[a->csr.n]),
                        .blocks = {a->csr.n, a->csr.start, a->csr.column},
                        .tree = tree};
    SCOPED arena scratch = {.counter = &run->host_memory};
    if ((form->is_permuted || form->levels > 1) && !build_pattern(&b, &scratch))
        return out_of_memory(run, "building the graph");
    ordering.level = form->levels > 1 ? form->level : NULL;
    const mf_status status =
        analyze_pattern(run, &(sparse_matrix){.run = run, .csr = b.blocks, .schur = a->schur},
                        ordering, form->partner, overlapped, tree);
    if (status != MF_OK) return status;
    tree->kind = LDU;
    tree->is_whole = form->is_whole;
    return number_columns(&b) && point_entries_into_matrix(&b) && find_levels(&b)
               ? MF_OK
               : out_of_memory(run, "building the tree");
}

bool adopt_block_form(const sparse_matrix *a, block_form *form, assembly_tree *tree) {
    const int64_t entries = a->csr.start[a->csr.n];
    const block_analysis b = {
        .a = &a->csr, .form = form, .threads = threads_for(a->run, (double)entries), .tree = tree};
    form->sides = arena_allocate(&form->memory, entries, sizeof *form->sides);
    if (!form->sides) return false;
    mark_sides(a, form->sides);
    tree->kind = LDU;
    return number_columns(&b) && find_levels(&b);
}

bool has_diagonal(const assembly_tree *tree, const block_form *form) {
    const int32_t *column = original_of(tree, COLUMNS);
    for (int32_t j = 0; j < tree->n; j++)
        if (column[j] != (form ? form->column_of[tree->original[j]] : tree->original[j]))
            return false;
    return true;
}
