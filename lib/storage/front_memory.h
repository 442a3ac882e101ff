/* Where the host's fronts and contributions lie in the pool. A large one comes in bands, each a
 * piece by itself: whole, they would leave gaps of twice the memory that they use. */
#ifndef LIB_STORAGE_FRONT_MEMORY_H
#define LIB_STORAGE_FRONT_MEMORY_H
#include "lib/analysis/tree.h"
#include "lib/base/pool.h"

typedef struct {
    int32_t rows, candidates;
    int32_t delayed; /* of those, received from its children */
} front_size;

/* Small fronts are stored in slabs that a thread has to itself, so threads seldom meet at the pool.
 */
typedef struct {
    pool *storage;
    extent *slab;
    int64_t slab_bytes;
} front_source;

/* stored_bytes counts a front's L and U, D and orders, and then room for its delayed pivots'
 * unknowns. */
int64_t stored_bytes(const runtime *run, front_size size);
bool allocate_front(const runtime *run, front_source source, front_size size, dense_front *front);

/* take_stored returns bytes from the slab, if they are few, or else from the pool; or NULL. */
char *take_stored(const front_source *source, int64_t bytes);

static inline bool is_small(front_size size) {
    return size.rows <= SMALL_ROWS && size.candidates <= SMALL_CANDIDATES;
}

/* small_front_bytes is stored_bytes for a small front. */
static inline int64_t small_front_bytes(const host_front_kernels *kernels, front_size size) {
    const int64_t values = (int64_t)(kernels->halves * size.rows + 2) * size.candidates;
    const int64_t indices = kernels->halves * size.candidates + size.delayed;
    return whole_lines(values * kernels->scalar_bytes + indices * (int64_t)sizeof(int32_t));
}

/* allocate_small_front is allocate_front for a small one, without what only large ones need. */
static inline bool allocate_small_front(const host_front_kernels *kernels,
                                        const front_source *source, front_size size,
                                        dense_front *front) {
    const bool has_u = kernels->halves > 1;
    const int64_t column_bytes = size.candidates * kernels->scalar_bytes;
    const int64_t half_bytes = size.rows * column_bytes, both_bytes = kernels->halves * half_bytes;
    char *l = take_stored(source, small_front_bytes(kernels, size));
    if (!l) return false;
    int32_t *orders = (int32_t *)(l + both_bytes + 2 * column_bytes);
    *front = (dense_front){.rows = size.rows,
                           .candidates = size.candidates,
                           .ld = size.rows,
                           .l = l,
                           .d = l + both_bytes,
                           .order = has_u ? orders + size.candidates : orders,
                           .u = has_u ? l + half_bytes : NULL,
                           .row_order = has_u ? orders : NULL};
    return true;
}

static inline front_size size_of_front(const dense_front *front) {
    return (front_size){front->rows, front->candidates};
}

/* l_bytes counts L and U alone, which lie in count_bands bands: those of the lower half first. */
int64_t l_bytes(const runtime *run, front_size size);
int32_t count_bands(const runtime *run, front_size size);
extent band_of(const runtime *run, const dense_front *front, int32_t band);
/* keep_pivots_alone moves D and the order to `lasting`, and frees a front that is in no slab. */
bool keep_pivots_alone(const runtime *run, pool *taken_from, front_source lasting, front_size size,
                       dense_front *front);

/* describe_contribution returns front f's contribution block, with no place for its values yet. */
static inline contribution describe_contribution(const assembly_tree *tree, int32_t f,
                                                 int32_t delayed) {
    return (contribution){.ld = leading_dimension(delayed + border_rows(tree, f)),
                          .delayed = delayed,
                          .border = border_rows(tree, f),
                          .parent_row = tree->parent_row + tree->border_start[f]};
}
/* contribution_bytes counts a contribution block in one piece, as on the GPU. */
int64_t contribution_bytes(const runtime *run, contribution c);
/* name_bytes counts the list of its delayed unknowns. */
static inline int64_t name_bytes(const contribution *c) {
    return c->delayed * (int64_t)sizeof(int32_t);
}
bool allocate_contribution(const runtime *run, pool *from, contribution *c);
void free_contribution(const runtime *run, pool *to, const contribution *c);

/* count_pieces and piece_of give a contribution block's bands, in their order: those of
 * the lower half first. */
int32_t count_pieces(const runtime *run, const contribution *c);
extent piece_of(const runtime *run, const contribution *c, int32_t index);

#endif
