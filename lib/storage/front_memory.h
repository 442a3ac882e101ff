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
contribution describe_contribution(const assembly_tree *tree, int32_t f, int32_t delayed);
/* contribution_bytes counts a contribution block in one piece, as on the GPU. */
int64_t contribution_bytes(const runtime *run, contribution c);
bool allocate_contribution(const runtime *run, pool *from, contribution *c);
void free_contribution(const runtime *run, pool *to, const contribution *c);

/* count_pieces and piece_of give an allocated contribution block's pieces, in their order: those of
 * the lower half first. */
int32_t count_pieces(const runtime *run, const contribution *c);
extent piece_of(const runtime *run, const contribution *c, int32_t index);

#endif
