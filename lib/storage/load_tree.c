/* Reads the header, the matrix and the tree of saved factors. */
#include "lib/analysis/block_form.h"
#include "lib/matrix/values.h"
#include "lib/storage/saved.h"

#include <inttypes.h>

static bool implies(uint32_t kind, uint32_t any, uint32_t all) {
    return !(kind & any) || (kind & all) == all;
}
static bool excludes(uint32_t kind, uint32_t one, uint32_t others) {
    return !(kind & one && kind & others);
}

static bool is_possible(const saved_header *h) {
    const uint32_t kind = h->kind;
    return kind < SAVED_KINDS && implies(kind, SAVED_PEELED | SAVED_LDU, SAVED_UNSYMMETRIC) &&
           implies(kind, SAVED_UNSYMMETRIC, SAVED_FULL) &&
           excludes(kind, SAVED_PEELED, SAVED_LDU) &&
           excludes(kind, SAVED_HERMITIAN, SAVED_COMPLEX | SAVED_UNSYMMETRIC) &&
           excludes(kind, SAVED_SINGLE, SAVED_FLOAT_FACTORS) && h->n >= 0 && h->n <= INT32_MAX &&
           h->fronts >= 0 && h->fronts <= h->n && h->levels >= 0 &&
           h->levels <= (kind & SAVED_LDU ? h->fronts : 0) && h->negative >= 0 &&
           h->negative <= 2 * h->n + 1;
}

bool read_header(checked_file *file, saved_header *header, unsigned *flags) {
    runtime *run = file->run;
    *header = (saved_header){0};
    if (!read_bytes(file, header, min64(file->bytes, sizeof *header))) return false;
    if (memcmp(header->magic, SAVED_MAGIC, min64(file->bytes, sizeof header->magic)) != 0)
        report(run, MF_BAD_INPUT, "%.300s is not a file of saved factors", file->path);
    else if (header->version > SAVED_VERSION)
        report(run, MF_BAD_INPUT,
               "%.300s has format version %u, from a newer mfsolve: this one reads up to %d",
               file->path, header->version, SAVED_VERSION);
    else if (file->bytes < max64(header->bytes, sizeof *header))
        report(run, MF_BAD_INPUT, "%.300s is truncated: it has %" PRId64 " bytes of %" PRId64,
               file->path, file->bytes, max64(header->bytes, sizeof *header));
    const uint32_t kind = header->kind;
    *flags = (kind & SAVED_SINGLE ? MF_SINGLE : 0) | (kind & SAVED_COMPLEX ? MF_COMPLEX : 0) |
             (kind & SAVED_HERMITIAN ? MF_HERMITIAN : 0) | (kind & SAVED_FULL ? MF_FULL : 0) |
             (kind & SAVED_UNSYMMETRIC ? MF_UNSYMMETRIC : 0);
    return expect(file, file->bytes == header->bytes, "it is longer than it says") &&
           expect(file, header->version > 0 && is_possible(header), "its header is impossible");
}

/* take_rows gives `a` rows that lie in range and are sorted, by the import that all matrices take.
 */
static bool take_rows(checked_file *file, const saved_header *header, unsigned flags,
                      sparse_matrix *a) {
    SCOPED arena scratch = {.counter = &file->run->host_memory};
    const int64_t n = header->n, *start = read_array(file, &scratch, n + 1, sizeof *start);
    const int32_t *column = read_array(file, &scratch, header->entries, sizeof *column);
    if (!column || !expect(file, start[0] == 0 && start[n] == header->entries,
                           "the rows do not hold the entries"))
        return false;
    int64_t *wide = arena_allocate(&scratch, header->entries, sizeof *wide);
    if (!wide) return out_of_memory(file->run, "loading") == MF_OK;
    for (int64_t i = 0; i < n; i++) {
        if (!expect(file, start[i] <= start[i + 1] && start[i + 1] <= start[n], "the rows overlap"))
            return false;
        const int64_t end = flags & MF_FULL ? n : i + 1;
        for (int64_t p = start[i], least = 0; p < start[i + 1];
             least = (wide[p] = column[p]) + 1, p++)
            if (column[p] < least || column[p] >= end)
                return expect(file, false, "a column is out of order");
    }
    const given_pattern given = {BY_ROWS, n, header->entries, start, wide, flags | MF_INDEX64};
    return check_unknowns(file->run, n) == MF_OK && import_pattern(file->run, given, a) == MF_OK;
}

static const double *read_units(checked_file *file, arena *memory, int64_t n) {
    const double *unit = read_array(file, memory, n, sizeof *unit),
                 widest = shifted_scale(1, WIDEST_EXPONENT);
    for (int64_t i = 0; unit && i < n; i++)
        if (!expect(file, unit[i] >= 1 / widest && unit[i] <= widest, "a unit is out of range"))
            return NULL;
    return unit;
}

bool read_saved_matrix(checked_file *file, const saved_header *header, unsigned flags,
                       sparse_matrix *a) {
    if (!take_rows(file, header, flags, a)) return false;
    a->base = header->kind & SAVED_ONE_BASED ? 1 : 0;
    const matrix_form form = header->kind & SAVED_LDU      ? GENERAL_FORM
                             : header->kind & SAVED_PEELED ? PEELED_FORM
                                                           : SYMMETRIC_FORM;
    SCOPED arena scratch = {.counter = &file->run->host_memory};
    const void *values =
        read_array(file, &scratch, header->entries, file->run->kernels->scalar_bytes);
    const double *unit = read_units(file, &scratch, header->n);
    const double *column_unit = form == GENERAL_FORM ? read_units(file, &scratch, header->n) : NULL;
    return is_good(file) && expect(file, restore_values(a, values, form, unit, column_unit),
                                   "a value is not finite");
}

/* read_ordering returns a permutation, and sets its inverse. */
static int32_t *read_ordering(checked_file *file, arena *memory, int32_t n, int32_t **position) {
    int32_t *original = read_array(file, memory, n, sizeof *original);
    int32_t *place = *position = original ? arena_allocate(memory, n, sizeof *place) : NULL;
    if (!place) return NULL;
    memset(place, -1, n * sizeof *place);
    for (int32_t k = 0; k < n; k++) {
        const int32_t i = original[k];
        if (!expect(file, i >= 0 && i < n && place[i] < 0, "an ordering is no permutation"))
            return NULL;
        place[i] = k;
    }
    return original;
}

/* In a postorder, the fronts that wait for their parents are a stack. */
static bool is_postorder(const int32_t *parent, int32_t fronts, int32_t *waiting) {
    int32_t count = 0;
    for (int32_t f = 0; f < fronts; waiting[count++] = parent[f++]) {
        while (count > 0 && waiting[count - 1] == f) count--;
        if (parent[f] <= f || parent[f] > (count > 0 ? waiting[count - 1] : fronts)) return false;
    }
    return true;
}

static bool read_shapes(checked_file *file, int32_t fronts, assembly_tree *tree) {
    SCOPED arena scratch = {.counter = &file->run->host_memory};
    const int32_t *own = read_array(file, &scratch, fronts, sizeof *own);
    const int32_t *border = read_array(file, &scratch, fronts, sizeof *border);
    const int32_t *parent = read_array(file, &scratch, fronts, sizeof *parent);
    int32_t *waiting = parent ? arena_allocate(&scratch, fronts, sizeof *waiting) : NULL;
    if (!waiting || !expect(file, is_postorder(parent, fronts, waiting), "the fronts are no tree"))
        return false;
    int64_t owned = 0;
    for (int32_t f = 0; f < fronts; owned += own[f++])
        if (own[f] <= 0 || border[f] < 0 || (parent[f] == fronts && border[f] > 0))
            return expect(file, false, "a front has an impossible size");
    if (!expect(file, owned == tree->n, "the fronts do not own the unknowns") ||
        !link_fronts(fronts, own, parent, tree))
        return false;
    for (int32_t f = 0; f < fronts; f++)
        tree->border_start[f + 1] = tree->border_start[f] + border[f];
    return true;
}

/* map_border returns false unless front f's border ascends, and lies among its parent's rows. */
static bool map_border(const assembly_tree *tree, int32_t f) {
    if (border_rows(tree, f) == 0) return true;
    const int32_t parent = tree->parent[f], own = own_pivots(tree, parent),
                  rows = border_rows(tree, parent);
    const int32_t *above = tree->border + tree->border_start[parent];
    int32_t least = tree->first[parent];
    for (int64_t b = tree->border_start[f]; b < tree->border_start[f + 1]; b++) {
        const int32_t i = tree->border[b], place = count_below(above, rows, i);
        const bool is_own = i < tree->first[parent + 1];
        if (i < least || i >= tree->n || (!is_own && (place == rows || above[place] != i)))
            return false;
        tree->parent_row[b] = is_own ? i - tree->first[parent] : own + place;
        least = i + 1;
    }
    return true;
}

static bool read_borders(checked_file *file, assembly_tree *tree) {
    const int64_t count = tree->border_start[tree->fronts];
    tree->border = read_array(file, &tree->memory, count, sizeof(int32_t));
    tree->parent_row = tree->border ? arena_allocate(&tree->memory, count, sizeof(int32_t)) : NULL;
    for (int32_t f = tree->fronts - 1; f >= 0 && tree->parent_row; f--) {
        if (!expect(file, map_border(tree, f), "a border does not fit its parent")) return false;
        tree->fresh_flops += front_flops(tree, f);
    }
    return tree->parent_row;
}

/* Each tree of the forest is a block. */
static bool read_levels(checked_file *file, const assembly_tree *tree, block_form *form) {
    const int32_t *start = read_array(file, &form->memory, form->levels, sizeof *start);
    form->block = arena_allocate(&form->memory, tree->n, sizeof(int32_t));
    form->level = arena_allocate(&form->memory, tree->n, sizeof(int32_t));
    if (!start || form->memory.failed) return false;
    int32_t level = -1;
    for (int32_t f = 0, block = -1; f < tree->fronts; f++) {
        const bool starts_tree = f == 0 || tree->parent[f - 1] == tree->fronts;
        block += starts_tree;
        level += starts_tree && level + 1 < form->levels && start[level + 1] == f;
        for (int32_t k = tree->first[f]; k < tree->first[f + 1]; k++)
            form->block[tree->original[k]] = block, form->level[tree->original[k]] = level;
    }
    return expect(file, start[0] == 0 && level == form->levels - 1,
                  "a level does not start with a tree");
}

static bool read_sections(checked_file *file, const saved_header *header, const sparse_matrix *a,
                          block_form *form, assembly_tree *tree) {
    const bool is_general = header->kind & SAVED_LDU;
    tree->original = read_ordering(file, &tree->memory, tree->n, &tree->position);
    form->column_of =
        is_general ? read_ordering(file, &form->memory, tree->n, &form->row_of) : NULL;
    if (!tree->original || (is_general && !form->column_of) ||
        !read_shapes(file, (int32_t)header->fronts, tree) || !read_borders(file, tree) ||
        (form->levels > 0 && !read_levels(file, tree, form)))
        return false;
    tree->entry_start = arena_allocate_zeros(&tree->memory, tree->n + 1, sizeof(int64_t));
    if (!tree->entry_start || !is_general) return tree->entry_start;

    /* So far the form has the columns' ordering, and its inverse. */
    for (int32_t j = 0; j < tree->n; j++) form->row_of[j] = tree->original[form->row_of[j]];
    for (int32_t j = 0; j < tree->n; j++) form->column_of[form->row_of[j]] = j;
    form->is_permuted = true;
    return expect(file, form->levels != 1, "it has one level") && adopt_block_form(a, form, tree);
}

bool read_tree(checked_file *file, const saved_header *header, const sparse_matrix *a,
               assembly_tree *tree) {
    const arena empty = {.counter = &file->run->host_memory};
    block_form form = {.memory = empty, .levels = (int32_t)header->levels};
    *tree = (assembly_tree){.memory = empty, .n = (int32_t)header->n, .is_loaded = true};
    const bool is_read = read_sections(file, header, a, &form, tree);
    arena_free(&form.memory);
    if (!is_read) out_of_memory(file->run, "loading"); /* unless it has another cause */
    return is_read;
}
