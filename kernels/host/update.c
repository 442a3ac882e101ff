/* C −= L D Mᵀ on the lower triangle, by tiles: the update of the candidates, and the contribution.
 * L and M stand for one half of a front and the other, and are the same if it is symmetric.
 *
 * Large tiles go to BLAS. Small ones, where a call costs more than the work, and those on the
 * diagonal, of which BLAS would compute both halves, go patch by patch. So do all where BLAS
 * uses narrower vectors than we do, and those of a block, which BLAS would wait for memory on. */
#include "kernels/host/blas.h"
#include "kernels/host/patch.h"
#include "kernels/host/tiles.h"

#include <omp.h>
#include <stdatomic.h>
#include <string.h>

enum {
    BLAS_LEAST_SIDE = BLAS_LEAST_ROWS / 2,
    /* A team with fewer tiles than this for each thread cuts those that go by patches into slices
     * of columns, which changes no bit. */
    TILES_A_THREAD = 6,
    SLICE_COLUMNS = TILE_COLUMNS / 4
};

typedef struct {
    const dense_front *front, *other; /* the halves */
    span pivots, columns;
    const contribution *result; /* C, or NULL if that is the front's own columns */
    const front_inputs *inputs; /* of which a contribution is the sum, before the product */
    const dense_front *block;   /* or NULL; else C is this, and holds just `columns` */
    host_team team;
    int32_t slices;           /* of a tile */
    const look_ahead *ahead;  /* or NULL */
    atomic_int awaited_parts; /* before that can start */
} update;

/* One task's part of C. */
typedef struct {
    span rows, columns;
    scalar *corner;
    int64_t ld;
    scalar *packed;
    bool is_cold; /* C and L come from memory, for a product too shallow to hide that */
} tile;

/* packed = D M(rows, pivots)ᵀ, in bands of `height` columns, each by rows and padded with zeros. */
static inline __attribute__((always_inline)) void
pack_scaled(const dense_front *front, span rows, span pivots, int32_t height, scalar *packed) {
    const int64_t band = (int64_t)height * length(pivots);
    for (int32_t k = pivots.first; k < pivots.end; k++, packed += height) {
        const pivot_row d = row_of_d(front->d, k);
        const scalar *l = column_of(front, k), *partner = column_of(front, d.partner);
        scalar *restrict to = packed;
        int32_t top = rows.first;
        for (; top + height <= rows.end; top += height, to += band)
            for (int32_t i = 0; i < height; i++)
                to[i] = mirrored(l[top + i]) * d.diagonal + mirrored(partner[top + i]) * d.beside;
        for (int32_t i = 0; i < height && top < rows.end; i++)
            to[i] = top + i < rows.end
                        ? mirrored(l[top + i]) * d.diagonal + mirrored(partner[top + i]) * d.beside
                        : 0;
    }
}

static void subtract_by_blas(const update *u, const tile *t, span pivots, bool overwrite) {
    const dense_front *front = u->front;
    const int32_t width = length(t->columns);
    pack_scaled(u->other, t->columns, pivots, width, t->packed);
    const product_shape shape = {length(t->rows), width, length(pivots), ld_at(front, pivots.first),
                                 width,           t->ld, true,           overwrite};
    blas_subtract(SCALAR_TYPE, shape, column_of(front, pivots.first) + t->rows.first, t->packed,
                  t->corner);
}

/* One patch of C, of which `rows` × `columns` exist. */
static inline __attribute__((always_inline)) void update_patch(scalar *c, int64_t ld, int32_t rows,
                                                               int32_t columns, bool overwrite,
                                                               int32_t depth, const strip *a,
                                                               const scalar *b) {
    _Alignas(64) strip patch[PATCH_COLUMNS];
#pragma GCC unroll 6
    for (int32_t j = 0; j < PATCH_COLUMNS; j++) __builtin_prefetch(c + j * ld + PATCH_ROWS - 1, 1);
    if (rows == PATCH_ROWS && columns >= PATCH_COLUMNS) {
        subtract_patch(depth, a, b, c, ld, overwrite);
        return;
    }
    multiply_patch(depth, a, b, patch);
#pragma GCC unroll 6
    for (int32_t j = 0; j < PATCH_COLUMNS; j++) {
        if (j >= columns) break;
        const strip before = overwrite ? (strip){{0}, {0}} : load_strip(c + j * ld, rows);
        store_strip(difference(before, patch[j]), c + j * ld, rows);
    }
}

/* Asks for the strip below in a patch's columns, long before it is needed. */
static inline void prefetch_below(const scalar *patch, int64_t ld) {
    for (int32_t j = 0; j < PATCH_COLUMNS; j++) {
        __builtin_prefetch(patch + j * ld + PATCH_ROWS + LANES - 1, 0, 2);
        __builtin_prefetch(patch + j * ld + PATCH_ROWS + PATCH_ROWS - 1, 0, 2);
    }
}

static void subtract_by_patches(const update *u, const tile *t, span pivots, bool overwrite) {
    const dense_front *front = u->front;
    const int32_t depth = length(pivots), rows = length(t->rows), columns = length(t->columns);
    const int32_t below_diagonal = t->rows.first - t->columns.first;
    const int64_t ld = t->ld;
    pack_scaled(u->other, t->columns, pivots, PATCH_COLUMNS, t->packed);

    _Alignas(64) strip a[TILE_DEPTH];
    for (int32_t i = 0; i < rows; i += PATCH_ROWS) {
        const int32_t height = min32(PATCH_ROWS, rows - i);
        const scalar *l = column_of(front, pivots.first) + t->rows.first + i;
        load_strips(l, ld_at(front, pivots.first), height, depth, a);
        for (int32_t j = 0; j < min32(columns, below_diagonal + i + height); j += PATCH_COLUMNS) {
            if (t->is_cold) prefetch_below(t->corner + i + j * ld, ld);
            if (t->is_cold && j < depth) prefetch_below(l + j * front->ld, front->ld);
            update_patch(t->corner + i + j * ld, ld, height, columns - j, overwrite, depth, a,
                         t->packed + (int64_t)j * depth);
        }
    }
}

/* Patches give the same bits in tiles of any height, and one thread packs less for tall ones. */
static int32_t tile_rows(const update *u) {
    return u->block && u->team.size == 1 ? 4 * TILE_ROWS : TILE_ROWS;
}

static int32_t tiles_down(const update *u) {
    return count_tiles(u->front->rows - u->columns.first, tile_rows(u));
}

/* No tile of the front's own columns may cross the edge of a band. */
static span tiled_columns(const update *u) {
    const bool aligned = !u->result && u->front->bands;
    return (span){u->columns.first - (aligned ? u->columns.first % TILE_COLUMNS : 0),
                  u->columns.end};
}

static bool suits_blas(const update *u, span rows, span columns) {
    return !u->block && rows.first >= columns.end && length(rows) >= BLAS_LEAST_SIDE &&
           length(columns) >= BLAS_LEAST_SIDE && blas_is_safe() &&
           blas_vector_bytes() >= VECTOR_BYTES;
}

static void subtract_product(const update *u, const tile *t, span pivots, bool overwrite) {
    const bool by_blas = length(pivots) > 0 && suits_blas(u, t->rows, t->columns);
    const int32_t layers = max32(1, count_tiles(length(pivots), TILE_DEPTH));
    for (int32_t layer = 0; layer < layers; layer++)
        (by_blas ? subtract_by_blas : subtract_by_patches)(
            u, t, piece(pivots, layer, count_tiles(length(pivots), layers)),
            overwrite && layer == 0);
}

static tile tile_at(const update *u, span rows, span columns) {
    scalar *packed =
        (scalar *)u->team.scratch + (int64_t)omp_get_thread_num() * TILE_COLUMNS * TILE_DEPTH;
    if (u->block) {
        const int32_t i = rows.first - u->columns.first, j = columns.first - u->columns.first;
        return (tile){rows, columns, column_of(u->block, j) + i, u->block->ld, packed, true};
    }
    if (!u->result)
        return (tile){rows, columns, column_of(u->front, columns.first) + rows.first,
                      ld_at(u->front, columns.first), packed};
    const int32_t i = rows.first - u->pivots.end, j = columns.first - u->pivots.end;
    return (tile){rows, columns, contributed_column(u->result, j) + i,
                  u->result->ld - rows_cut(u->result, j), packed};
}

/* find_part sets the rows and columns of a tile or its slice, and says whether it has any. */
static bool find_part(const update *u, int32_t part, span *rows, span *columns) {
    const int32_t index = part / u->slices, slice = part % u->slices;
    *columns = piece(tiled_columns(u), index / tiles_down(u), TILE_COLUMNS);
    columns->first = max32(columns->first, u->columns.first);
    *rows = piece((span){columns->first, u->front->rows}, index % tiles_down(u), tile_rows(u));
    if (u->slices == 1 || suits_blas(u, *rows, *columns)) return slice == 0 && length(*rows) > 0;
    *columns = piece(*columns, slice, SLICE_COLUMNS);
    rows->first = max32(rows->first, columns->first);
    return length(*rows) > 0 && length(*columns) > 0;
}

static bool is_awaited(const update *u, span rows) {
    return u->ahead && rows.first < u->ahead->end;
}

static void update_part(void *context, int32_t part) {
    update *u = context;
    const dense_front *front = u->front;
    span rows, columns;
    if (!find_part(u, part, &rows, &columns)) return;
    const double above = rows.first < columns.end ? length(columns) / 2.0 : 0;
    if (!may_spend(u->team, 2 * (length(rows) - above) * length(columns) * length(u->pivots)))
        return;

    const tile t = tile_at(u, rows, columns);
    span band = first_band(front, u->pivots);
    subtract_product(u, &t, band, u->result);
    while (length(band = next_band(front, band, u->pivots)) > 0)
        subtract_product(u, &t, band, false);
    if (u->result)
        extend_add(u->inputs, front->candidates - u->inputs->entries.own, rows, columns, t.corner,
                   t.ld);
    if (is_awaited(u, rows) && atomic_fetch_sub(&u->awaited_parts, 1) == 1)
        u->ahead->work(u->ahead->context);
}

static void run_update(update u, host_team team) {
    u.team = team;
    const int32_t tiles = count_tiles(length(tiled_columns(&u)), TILE_COLUMNS) * tiles_down(&u);
    u.slices =
        team.size > 1 && tiles < TILES_A_THREAD * team.size ? TILE_COLUMNS / SLICE_COLUMNS : 1;
    span rows, columns;
    for (int32_t part = 0; u.ahead && part < tiles * u.slices; part++)
        if (find_part(&u, part, &rows, &columns) && is_awaited(&u, rows)) u.awaited_parts++;
    for_each_tile(team, tiles * u.slices, update_part, &u);
}

void update_and_look_ahead(const dense_front *front, span pivots, const look_ahead *ahead,
                           host_team team) {
    run_update((update){front, front, pivots, {pivots.end, front->candidates}, .ahead = ahead},
               team);
}

void update_candidates(const dense_front *front, const dense_front *other, span pivots,
                       host_team team) {
    if (length(pivots) > 0 && pivots.end < front->candidates)
        run_update((update){front, other, pivots, {pivots.end, front->candidates}}, team);
}

void update_half_block(const dense_front *front, const dense_front *other, const dense_front *block,
                       host_team team) {
    const int32_t first = front->rows - block->rows;
    if (front->pivots > 0)
        run_update((update){front,
                            other,
                            {0, front->pivots},
                            {first, first + block->candidates},
                            .block = block},
                   team);
}

void contribute_half(const dense_front *front, const dense_front *other, const front_inputs *inputs,
                     const contribution *result, host_team team) {
    for (int32_t k = 0, j = front->pivots; j < front->candidates; k++, j++)
        memcpy(contributed_column(result, k) + k, column_of(front, j) + j,
               (front->rows - j) * sizeof(scalar));
    run_update(
        (update){
            front, other, {0, front->pivots}, {front->candidates, front->rows}, result, inputs},
        team);
}
