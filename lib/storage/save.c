/* Writes saved factors. A first pass only counts the bytes. */
#include "lib/matrix/values.h"
#include "lib/storage/saved.h"

typedef struct {
    checked_file file;
    sparse_matrix *a;
    const assembly_tree *tree;
    factors *stored;
    pool loaded; /* for a front that comes from the disk */
} saving;

static void write_int32(saving *s, int32_t number) {
    write_bytes(&s->file, &number, sizeof number);
}

static void write_list(saving *s, const int32_t *list, int64_t count) {
    write_bytes(&s->file, list, count * (int64_t)sizeof *list);
}

/* Of a matrix that was given by one triangle, the lower one is saved. */
static bool is_saved(const sparse_matrix *a, int32_t i, int64_t p) {
    return a->may_be_unsymmetric ? sides_of(&a->sources, p) & GIVEN
                                 : a->sources.full || a->csr.column[p] <= i;
}

static int64_t saved_in_row(const sparse_matrix *a, int32_t i) {
    int64_t count = 0;
    for (int64_t p = a->csr.start[i]; p < a->csr.start[i + 1]; p++) count += is_saved(a, i, p);
    return count;
}

static void write_matrix(saving *s) {
    const sparse_matrix *a = s->a;
    const csr_matrix *csr = &a->csr;
    int64_t start = 0;
    for (int32_t i = 0; i <= csr->n; start += i < csr->n ? saved_in_row(a, i) : 0, i++)
        write_bytes(&s->file, &start, sizeof start);
    for (int32_t i = 0; i < csr->n; i++)
        for (int64_t p = csr->start[i]; p < csr->start[i + 1]; p++)
            if (is_saved(a, i, p)) write_int32(s, csr->column[p]);
    for (int32_t i = 0; i < csr->n; i++)
        for (int64_t p = csr->start[i]; p < csr->start[i + 1]; p++)
            if (is_saved(a, i, p))
                write_bytes(&s->file, value_of_entry(a, i, p), a->run->kernels->scalar_bytes);
    write_bytes(&s->file, csr->unit, csr->n * (int64_t)sizeof(double));
    if (s->tree->kind == LDU)
        write_bytes(&s->file, csr->column_unit, csr->n * (int64_t)sizeof(double));
}

static void write_tree(saving *s) {
    const assembly_tree *tree = s->tree;
    write_list(s, tree->original, tree->n);
    if (tree->kind == LDU) write_list(s, tree->column_original, tree->n);
    for (int32_t f = 0; f < tree->fronts; f++) write_int32(s, own_pivots(tree, f));
    for (int32_t f = 0; f < tree->fronts; f++) write_int32(s, border_rows(tree, f));
    write_list(s, tree->parent, tree->fronts);
    write_list(s, tree->border, tree->border_start[tree->fronts]);
    write_list(s, tree->level_start, tree->levels);
}

static void write_front(saving *s, int32_t f) {
    const factors *stored = s->stored;
    const int64_t scalar_bytes = s->file.run->front_kernels->scalar_bytes;
    loaded_front loaded = {stored->fronts[f]};
    const dense_front *front = &loaded.front;
    write_int32(s, front->pivots);
    write_list(s, front->order, front->candidates);
    if (front->row_order) write_list(s, front->row_order, front->candidates);
    write_bytes(&s->file, front->d, 2 * scalar_bytes * front->pivots);
    if (!s->file.stream) {
        s->file.at += halves_of(front) * scalar_bytes * front->pivots *
                      (2 * (int64_t)front->rows - front->pivots - 1) / 2;
        return;
    }
    pool_reset(&s->loaded);
    if (load_front(&stored->disk, s->tree->fronts, f, 1, (host_team){1}, &s->loaded, &loaded) !=
        MF_OK)
        return;
    for (int32_t h = 0; h < halves_of(front); h++) {
        const dense_front half = half_of_front(front, h);
        for (int32_t j = 0; j < front->pivots; j++)
            write_bytes(&s->file, column_at(&half, j, scalar_bytes) + (j + 1) * scalar_bytes,
                        (front->rows - j - 1) * scalar_bytes);
    }
}

static void write_null_space(saving *s) {
    const null_space *null = &s->stored->null;
    const bool is_general = s->tree->kind == LDU;
    write_list(s, (int32_t[]){null->part_count, null->dropped_count, null->hidden_count}, 3);
    if (!is_singular(s->stored)) return;
    for (const singular_part *part = null->parts; part != end_of_parts(null); part++) {
        const int64_t bytes =
            s->file.run->kernels->scalar_bytes * length(part->unknowns) * part->basis.columns;
        write_list(s,
                   (int32_t[]){part->unknowns.first, part->unknowns.end, part->basis.columns,
                               part->may_be_sound},
                   4);
        write_bytes(&s->file, part->basis.values, bytes);
        if (is_general) write_bytes(&s->file, part->left.values, bytes);
    }
    write_list(s, null->dropped[COLUMNS], null->dropped_count);
    if (is_general) write_list(s, null->dropped[ROWS], null->dropped_count);
    write_bytes(&s->file, null->involved, s->tree->n);
}

static void write_sections(saving *s, const saved_header *header) {
    write_bytes(&s->file, header, sizeof *header);
    write_matrix(s);
    write_tree(s);
    for (int32_t f = 0; f < s->tree->fronts && is_good(&s->file); f++) write_front(s, f);
    write_null_space(s);
}

static uint32_t kind_of(const runtime *run, const sparse_matrix *a) {
    const int type = run->kernels->type;
    return (type & OF_FLOATS ? SAVED_SINGLE : 0) | (type & COMPLEX_SYMMETRIC ? SAVED_COMPLEX : 0) |
           (type & COMPLEX_HERMITIAN ? SAVED_HERMITIAN : 0) |
           (is_mixed(run) ? SAVED_FLOAT_FACTORS : 0) | (a->base ? SAVED_ONE_BASED : 0) |
           (a->sources.full ? SAVED_FULL : 0) | (a->may_be_unsymmetric ? SAVED_UNSYMMETRIC : 0) |
           (a->form == PEELED_FORM ? SAVED_PEELED : 0) | (a->form == GENERAL_FORM ? SAVED_LDU : 0);
}

mf_status save_factors(runtime *run, sparse_matrix *a, const assembly_tree *tree, factors *stored,
                       const char *path) {
    SCOPED arena fetched = {.counter = &run->host_memory};
    matrix_on_host(a);
    const bool has_fronts =
        !has_gpu_fronts(stored) || fetch_fronts(&stored->gpu, &fetched, stored->fronts);
    if (link_status(stored->gpu.link) != MF_OK || check_chunks(&stored->disk) != MF_OK)
        return status_of(run);
    if (!has_fronts) return out_of_memory(run, "fetching the factors");

    saved_header header = {.version = SAVED_VERSION,
                           .kind = kind_of(run, a),
                           .n = tree->n,
                           .fronts = tree->fronts,
                           .levels = tree->levels,
                           .negative = stored->summary.negative,
                           .log_abs_determinant = stored->summary.log_abs_determinant,
                           .phase = stored->summary.phase};
    memcpy(header.magic, SAVED_MAGIC, sizeof header.magic);
    for (int32_t i = 0; i < tree->n; i++) header.entries += saved_in_row(a, i);
    saving s = {.file.run = run, .a = a, .tree = tree, .stored = stored};
    write_sections(&s, &header);
    header.bytes = s.file.at + CHECKSUM_BYTES;

    pool_init(&s.loaded, host_source(&run->host_memory));
    begin_writing(&s.file, run, path, header.bytes);
    if (is_good(&s.file)) write_sections(&s, &header);
    pool_clear(&s.loaded);
    return end_writing(&s.file);
}
