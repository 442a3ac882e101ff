/* Reads the fronts and the null space of saved factors. A front gets room for its pivots' columns
 * alone, so that the file's size bounds the memory. */
#include "lib/storage/saved.h"

typedef struct {
    checked_file *file;
    const assembly_tree *tree;
    factors *stored;
    int32_t halves;
    int64_t scalar_bytes;
    int64_t *mark, marks; /* by unknown, and the last one used */
    extent slab;
} loading;

enum { SLAB_BYTES = 1 << 16 };

static void *take(loading *l, int64_t bytes) {
    bytes = round_up(max64(bytes, 1), 16);
    const bool is_large = bytes > SLAB_BYTES / 8;
    if (!is_large && bytes > l->slab.bytes)
        l->slab = (extent){pool_allocate(&l->stored->storage, SLAB_BYTES), SLAB_BYTES};
    char *data = is_large ? pool_allocate(&l->stored->storage, bytes) : l->slab.data;
    if (!data) report_no_memory(&l->stored->disk, "loading");
    if (data && !is_large) l->slab = (extent){data + bytes, l->slab.bytes - bytes};
    return data ? memset(data, 0, bytes) : NULL;
}

/* read_order returns front f's candidates: its own unknowns and its children's delayed ones, each
 * once. */
static int32_t *read_order(loading *l, int32_t f, int32_t candidates) {
    const assembly_tree *tree = l->tree;
    int32_t *order = has_left(l->file, candidates, sizeof *order)
                         ? take(l, candidates * (int64_t)sizeof *order)
                         : NULL;
    if (!order || !read_bytes(l->file, order, candidates * (int64_t)sizeof *order)) return NULL;
    const int64_t mark = ++l->marks;
    for (int32_t i = tree->first[f]; i < tree->first[f + 1]; i++) l->mark[i] = mark;
    for (int32_t c = tree->child_start[f]; c < tree->child_start[f + 1]; c++) {
        const dense_front *child = &l->stored->fronts[tree->child[c]];
        for (int32_t k = child->pivots; k < child->candidates; k++) l->mark[child->order[k]] = mark;
    }
    for (int32_t k = 0; k < candidates; k++) {
        const int32_t i = order[k];
        if (!expect(l->file, i >= 0 && i < tree->n && l->mark[i] == mark,
                    "a front has a foreign unknown"))
            return NULL;
        l->mark[i] = 0;
    }
    return order;
}

/* The second of a pivot's two numbers is zero, but in the first half of a 2×2 block. */
static bool starts_block(const loading *l, const char *d, int64_t k) {
    const int64_t real_bytes = l->file->run->front_kernels->real_bits / 8;
    const unsigned char *beside = (const unsigned char *)d + (2 * k + 1) * l->scalar_bytes;
    for (int64_t b = 0; b < l->scalar_bytes; b++)
        if (beside[b] & ((b + 1) % real_bytes ? 0xFF : 0x7F)) return true;
    return false;
}

static bool read_d(loading *l, dense_front *front) {
    front->d = take(l, 2 * l->scalar_bytes * front->candidates);
    if (!front->d || !read_bytes(l->file, front->d, 2 * l->scalar_bytes * front->pivots))
        return false;
    for (int32_t k = 0; k < front->pivots; k++)
        if (starts_block(l, front->d, k) &&
            (l->halves > 1 || ++k == front->pivots || starts_block(l, front->d, k)))
            return expect(l->file, false, "a 2×2 pivot is cut");
    return true;
}

/* The bands are those that the host would have made, so that a solve adds in the same order. */
static bool allocate_columns(loading *l, dense_front *front) {
    const int32_t bands = count_tiles(front->candidates, L_BAND_COLUMNS);
    if (bands > 1 && !(front->bands = take(l, (int64_t)sizeof(void *) * l->halves * bands)))
        return false;
    front->ld = leading_dimension(front->rows) | (bands > 1 ? 8 : 0);
    for (int32_t half = 0; half < l->halves; half++)
        for (int32_t band = 0, first = 0; band < bands; band++, first += L_BAND_COLUMNS) {
            const int32_t columns = max32(0, min32(front->pivots - first, L_BAND_COLUMNS));
            void *data = take(l, (front->ld - first) * columns * l->scalar_bytes);
            if (!data) return false;
            if (front->bands) front->bands[half * bands + band] = data;
            if (band == 0) *(half ? &front->u : &front->l) = data;
        }
    return true;
}

static void set_to_one(const loading *l, char *entry) {
    if (l->file->run->front_kernels->real_bits == 64)
        *(double *)entry = 1;
    else
        *(float *)entry = 1;
}

static bool read_columns(loading *l, dense_front *front) {
    const int64_t bytes = l->scalar_bytes, rows = front->rows;
    if (!has_left(l->file, front->pivots * (2 * rows - front->pivots - 1) / 2, l->halves * bytes) ||
        !allocate_columns(l, front))
        return false;
    for (int32_t h = 0; h < l->halves; h++) {
        const dense_front half = half_of_front(front, h);
        for (int32_t j = 0; j < front->pivots; j++) {
            char *diagonal = column_at(&half, j, bytes) + j * bytes;
            set_to_one(l, diagonal);
            if (!read_bytes(l->file, diagonal + bytes, (rows - j - 1) * bytes)) return false;
        }
    }
    return true;
}

static bool read_front(loading *l, int32_t f) {
    const assembly_tree *tree = l->tree;
    dense_front *fronts = l->stored->fronts, *front = &fronts[f];
    *front = (dense_front){.candidates = own_pivots(tree, f)};
    for (int32_t c = tree->child_start[f]; c < tree->child_start[f + 1]; c++)
        front->candidates += fronts[tree->child[c]].candidates - fronts[tree->child[c]].pivots;
    front->rows = front->candidates + border_rows(tree, f);
    const int32_t least = tree->parent[f] == tree->fronts ? front->candidates : 0;
    if (!read_bytes(l->file, &front->pivots, sizeof front->pivots) ||
        !expect(l->file, front->pivots >= least && front->pivots <= front->candidates,
                "a front has too many or too few pivots"))
        return false;
    front->order = read_order(l, f, front->candidates);
    front->row_order = l->halves > 1 ? read_order(l, f, front->candidates) : NULL;
    return is_good(l->file) && read_d(l, front) && read_columns(l, front);
}

bool read_fronts(checked_file *file, const saved_header *header, const assembly_tree *tree,
                 factors *stored) {
    SCOPED arena scratch = {.counter = &file->run->host_memory};
    loading l = {.file = file,
                 .tree = tree,
                 .stored = stored,
                 .halves = file->run->front_kernels->halves,
                 .scalar_bytes = file->run->front_kernels->scalar_bytes,
                 .mark = arena_allocate_zeros(&scratch, tree->n, sizeof(int64_t))};
    if (!l.mark) return out_of_memory(file->run, "loading") == MF_OK;
    factor_summary *summary = &stored->summary;
    *summary = empty_summary();
    for (int32_t f = 0; f < tree->fronts; f++) {
        if (!read_front(&l, f)) return false;
        add_sizes(summary, &stored->fronts[f], tree->first[f]);
    }
    summary->entries += (double)count_couplings(tree);
    summary->negative = header->negative;
    summary->log_abs_determinant = header->log_abs_determinant;
    summary->phase = header->phase;
    return true;
}

static dense_block read_basis(checked_file *file, arena *memory, int32_t rows, int32_t columns) {
    return (dense_block){
        read_array(file, memory, (int64_t)rows * columns, file->run->kernels->scalar_bytes), rows,
        rows, columns};
}

static bool read_part(checked_file *file, const assembly_tree *tree, int32_t least, arena *memory,
                      singular_part *part) {
    struct {
        span unknowns;
        int32_t columns, may_be_sound;
    } head;
    if (!read_bytes(file, &head, sizeof head)) return false;
    const span s = head.unknowns;
    if (!expect(file,
                s.first >= least && s.end > s.first && s.end <= tree->n && head.columns >= 0 &&
                    head.columns <= length(s),
                "a singular part is out of range"))
        return false;
    *part = (singular_part){.unknowns = s,
                            .basis = read_basis(file, memory, length(s), head.columns),
                            .may_be_sound = head.may_be_sound};
    part->left =
        tree->kind == LDU ? read_basis(file, memory, length(s), head.columns) : part->basis;
    return is_good(file);
}

static int32_t *read_unknowns(checked_file *file, arena *memory, int32_t count, int32_t n) {
    int32_t *list = read_array(file, memory, count, sizeof *list);
    for (int32_t k = 0; list && k < count; k++)
        if (!expect(file, list[k] >= 0 && list[k] < n, "a null pivot is out of range")) return NULL;
    return list;
}

bool read_null_space(checked_file *file, const assembly_tree *tree, factors *stored) {
    null_space *null = &stored->null;
    struct {
        int32_t parts, dropped, hidden;
    } count;
    if (!read_bytes(file, &count, sizeof count)) return false;
    if (count.parts == 0 && count.dropped == 0 && count.hidden == 0) return true;
    if (!expect(file,
                count.parts >= 0 && count.parts <= tree->n && count.dropped >= 0 &&
                    count.hidden >= 0 && (count.parts > 0 || count.hidden == 0) &&
                    !is_mixed(file->run),
                "the null space is impossible"))
        return false;
    singular_part *parts = arena_allocate(&null->memory, count.parts, sizeof *parts);
    if (!parts) return out_of_memory(file->run, "loading") == MF_OK;
    int64_t zero = (int64_t)count.dropped + count.hidden;
    for (int32_t k = 0; k < count.parts; zero += parts[k++].basis.columns)
        if (!read_part(file, tree, k ? parts[k - 1].unknowns.end : 0, &null->memory, &parts[k]))
            return false;
    null->dropped[COLUMNS] = read_unknowns(file, &null->memory, count.dropped, tree->n);
    null->dropped[ROWS] = tree->kind == LDU
                              ? read_unknowns(file, &null->memory, count.dropped, tree->n)
                              : null->dropped[COLUMNS];
    unsigned char *involved = read_array(file, &null->memory, tree->n, 1);
    if (!involved || !expect(file, zero <= tree->n, "the null space is too large")) return false;
    for (int32_t i = 0; i < tree->n; i++) null->involved_count += involved[i] = involved[i] != 0;
    null->involved = (bool *)involved;
    null->parts = parts;
    null->part_count = count.parts, null->dropped_count = count.dropped,
    null->hidden_count = count.hidden;
    stored->summary.zero = zero;
    return true;
}
