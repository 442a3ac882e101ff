#include "lib/storage/front_memory.h"

#include <string.h>

enum { FRONTS_A_SLAB = 16 };

static int32_t halves(const runtime *run) { return run->front_kernels->halves; }

/* A table of bands leads the first piece, if a half has several. */
static int64_t table_bytes(const runtime *run, int32_t bands_a_half) {
    const int64_t bytes = (int64_t)halves(run) * bands_a_half * (int64_t)sizeof(void *);
    return bands_a_half > 1 ? round_up(bytes, CACHE_LINE) : 0;
}

static int32_t bands_a_half(front_size size) {
    return count_tiles(size.candidates, L_BAND_COLUMNS);
}

int32_t count_bands(const runtime *run, front_size size) {
    return halves(run) * bands_a_half(size);
}

/* With an odd number of cache lines in it, no band's columns share cache sets. */
static int64_t ld_of(front_size size) {
    return leading_dimension(size.rows) | (bands_a_half(size) > 1 ? 8 : 0);
}

/* band_bytes takes the band's number within its half. */
static int64_t band_bytes(const runtime *run, front_size size, int32_t band) {
    const int32_t first = band * L_BAND_COLUMNS;
    return (ld_of(size) - first) * min32(size.candidates - first, L_BAND_COLUMNS) *
           run->front_kernels->scalar_bytes;
}

static int64_t d_bytes(const runtime *run, front_size size) {
    return 2 * run->front_kernels->scalar_bytes * size.candidates;
}

static int64_t pivot_bytes(const runtime *run, front_size size) {
    return d_bytes(run, size) + halves(run) * (int64_t)sizeof(int32_t) * size.candidates;
}

/* The first piece has each half's first band, D, the orders and the delayed unknowns. */
static int64_t first_piece_bytes(const runtime *run, front_size size) {
    return round_up(table_bytes(run, bands_a_half(size)) + halves(run) * band_bytes(run, size, 0) +
                        pivot_bytes(run, size) + size.delayed * (int64_t)sizeof(int32_t),
                    CACHE_LINE);
}

int64_t l_bytes(const runtime *run, front_size size) {
    int64_t bytes = 0;
    for (int32_t band = 0; band < bands_a_half(size); band++) bytes += band_bytes(run, size, band);
    return halves(run) * bytes;
}

int64_t stored_bytes(const runtime *run, front_size size) {
    return first_piece_bytes(run, size) + l_bytes(run, size) -
           halves(run) * band_bytes(run, size, 0);
}

char *take_stored(const front_source *source, int64_t bytes) {
    extent *slab = source->slab;
    if (bytes > source->slab_bytes / FRONTS_A_SLAB) return pool_allocate(source->storage, bytes);
    if (bytes > slab->bytes) {
        char *data = pool_allocate(source->storage, source->slab_bytes);
        if (!data) return NULL;
        *slab = (extent){data, source->slab_bytes};
    }
    *slab = (extent){slab->data + bytes, slab->bytes - bytes};
    return slab->data - bytes;
}

static void place_pivots(const runtime *run, char *d, dense_front *front) {
    front->d = d;
    front->order = (int32_t *)(d + d_bytes(run, size_of_front(front)));
    if (halves(run) == 1) return;
    front->row_order = front->order;
    front->order += front->candidates;
}

bool allocate_front(const runtime *run, front_source source, front_size size, dense_front *front) {
    const int32_t bands = bands_a_half(size);
    char *piece = take_stored(&source, first_piece_bytes(run, size));
    if (!piece) return false;
    const int64_t first_band = band_bytes(run, size, 0);
    char *l = piece + table_bytes(run, bands);
    *front = (dense_front){.rows = size.rows,
                           .candidates = size.candidates,
                           .ld = ld_of(size),
                           .l = l,
                           .u = halves(run) > 1 ? l + first_band : NULL};
    place_pivots(run, l + halves(run) * first_band, front);
    if (bands <= 1) return true;
    front->bands = (void **)piece;
    for (int32_t k = 0; k < count_bands(run, size); k++) {
        front->bands[k] = k % bands == 0
                              ? l + k / bands * first_band
                              : pool_allocate(source.storage, band_bytes(run, size, k % bands));
        if (!front->bands[k]) return false;
    }
    return true;
}

extent band_of(const runtime *run, const dense_front *front, int32_t band) {
    const front_size size = size_of_front(front);
    return (extent){front->bands ? front->bands[band]
                    : band       ? front->u
                                 : front->l,
                    band_bytes(run, size, band % bands_a_half(size))};
}

bool keep_pivots_alone(const runtime *run, pool *taken_from, front_source lasting, front_size size,
                       dense_front *front) {
    char *d = take_stored(&lasting, round_up(pivot_bytes(run, size), CACHE_LINE));
    if (!d) return false;
    memcpy(d, front->d, pivot_bytes(run, size));
    for (int32_t k = count_bands(run, size) - 1; k > 0; k--)
        if (k % bands_a_half(size) > 0)
            pool_free(taken_from, front->bands[k], band_of(run, front, k).bytes);
    pool_free(taken_from, front->bands ? (void *)front->bands : front->l,
              first_piece_bytes(run, size));
    front->l = front->u = front->bands = NULL;
    place_pivots(run, d, front);
    return true;
}

static int64_t half_bytes(const runtime *run, const contribution *c) {
    return round_up(contribution_values(c) * run->front_kernels->scalar_bytes, CACHE_LINE);
}

int64_t contribution_bytes(const runtime *run, contribution c) {
    return halves(run) * half_bytes(run, &c);
}

static int32_t pieces_a_half(const contribution *c) {
    return max32(1, count_tiles(c->border, BAND_COLUMNS));
}

int32_t count_pieces(const runtime *run, const contribution *c) {
    return halves(run) * pieces_a_half(c);
}

/* start_of_piece says where a piece would start, were its half in one. */
static int64_t start_of_piece(const runtime *run, const contribution *c, int32_t index) {
    if (index == 0) return 0;
    if (index == pieces_a_half(c)) return half_bytes(run, c);
    const int32_t j = c->delayed + index * BAND_COLUMNS;
    return (column_offset(c, j) + rows_cut(c, j)) * run->front_kernels->scalar_bytes;
}

/* piece_bytes takes the piece's number within its half. */
static int64_t piece_bytes(const runtime *run, const contribution *c, int32_t index) {
    return start_of_piece(run, c, index + 1) - start_of_piece(run, c, index);
}

extent piece_of(const runtime *run, const contribution *c, int32_t index) {
    const int32_t half = index / pieces_a_half(c), k = index % pieces_a_half(c);
    return (extent){c->bands ? c->bands[index]
                             : (char *)(half ? c->upper : c->values) + start_of_piece(run, c, k),
                    piece_bytes(run, c, k)};
}

/* The first pieces of both halves are one allocation. */
bool allocate_contribution(const runtime *run, pool *from, contribution *c) {
    const int32_t pieces = pieces_a_half(c);
    const int64_t first_bytes = piece_bytes(run, c, 0);
    char *first = pool_allocate_high(from, table_bytes(run, pieces) + halves(run) * first_bytes);
    if (!first) return false;
    char *values = c->values = first + table_bytes(run, pieces);
    if (halves(run) > 1) c->upper = values + first_bytes;
    if (pieces == 1) return true;
    c->bands = (void **)first;
    for (int32_t k = 0; k < count_pieces(run, c); k++) {
        c->bands[k] = k % pieces == 0 ? values + k / pieces * first_bytes
                                      : pool_allocate_high(from, piece_bytes(run, c, k % pieces));
        if (!c->bands[k]) return false;
    }
    return true;
}

void free_contribution(const runtime *run, pool *to, const contribution *c) {
    const int32_t pieces = pieces_a_half(c);
    for (int32_t k = count_pieces(run, c) - 1; k > 0 && c->bands; k--)
        if (k % pieces > 0) pool_free(to, c->bands[k], piece_bytes(run, c, k % pieces));
    pool_free(to, c->bands ? (void *)c->bands : c->values,
              table_bytes(run, pieces) + halves(run) * piece_bytes(run, c, 0));
}
