/* C −= L D Lᵀ on the lower triangle, by tiles: the update of the candidates, and the contribution.
 * Large tiles go to BLAS. Small ones, where a call costs more than the work, and those on the
 * diagonal, of which BLAS would compute both halves, go patch by patch. */
#include "kernels/host/blas.h"
#include "kernels/host/patch.h"
#include "kernels/host/tiles.h"

#include <omp.h>
#include <string.h>

enum { BLAS_LEAST_SIDE = 96 };

typedef struct {
    const dense_front *front;
    span pivots, columns;
    scalar *target; /* C(i, j) is target[i − origin + (j − origin) ld] */
    int64_t ld;
    int32_t origin;
    const front_inputs *inputs; /* for a contribution: C starts as the sum of these */
    scalar *scratch;
} update;

/* packed = L(rows, pivots) D, in bands of `height` rows, each by columns and padded with zeros. */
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
                to[i] = l[top + i] * d.diagonal + partner[top + i] * d.beside;
        for (int32_t i = 0; i < height && top < rows.end; i++)
            to[i] = top + i < rows.end ? l[top + i] * d.diagonal + partner[top + i] * d.beside : 0;
    }
}

static scalar *target_at(const update *u, int32_t i, int32_t j) {
    return u->target + (i - u->origin) + (j - u->origin) * u->ld;
}

static void subtract_by_blas(const update *u, span rows, span columns, span pivots, bool overwrite,
                             scalar *packed) {
    pack_scaled(u->front, columns, pivots, length(columns), packed);
    const product_shape shape = {length(rows),    length(columns), length(pivots), u->front->ld,
                                 length(columns), u->ld,           true,           overwrite};
    blas_subtract(shape, column_of(u->front, pivots.first) + rows.first, packed,
                  target_at(u, rows.first, columns.first));
}

/* One patch of C, of which `rows` × `columns` exist. */
static inline __attribute__((always_inline)) void update_patch(scalar *c, int64_t ld, int32_t rows,
                                                               int32_t columns, bool overwrite,
                                                               int32_t depth, const strip *a,
                                                               const scalar *b) {
    _Alignas(64) strip patch[PATCH_COLUMNS];
#pragma GCC unroll 6
    for (int32_t j = 0; j < PATCH_COLUMNS; j++) __builtin_prefetch(c + j * ld + PATCH_ROWS - 1, 1);
    multiply_patch(depth, a, b, patch);
#pragma GCC unroll 6
    for (int32_t j = 0; j < PATCH_COLUMNS; j++) {
        if (j >= columns) break;
        const strip before = overwrite ? (strip){{0}, {0}} : load_strip(c + j * ld, rows);
        store_strip(strip_minus(before, 1, patch[j]), c + j * ld, rows);
    }
}

static void subtract_by_patches(const update *u, span rows, span columns, span pivots,
                                bool overwrite, scalar *packed) {
    const int32_t depth = length(pivots);
    const int64_t ld = u->ld;
    pack_scaled(u->front, columns, pivots, PATCH_COLUMNS, packed);

    _Alignas(64) strip a[TILE_DEPTH];
    for (int32_t i = rows.first; i < rows.end; i += PATCH_ROWS) {
        const int32_t height = least(PATCH_ROWS, rows.end - i);
        load_strips(column_of(u->front, pivots.first) + i, u->front->ld, height, depth, a);
        for (int32_t j = columns.first; j < least(columns.end, i + height); j += PATCH_COLUMNS)
            update_patch(target_at(u, i, j), ld, height, columns.end - j, overwrite, depth, a,
                         packed + (int64_t)(j - columns.first) * depth);
    }
}

static int32_t tiles_down(const update *u) {
    return count_tiles(u->front->rows - u->columns.first, TILE_ROWS);
}

static void update_tile(void *context, int32_t tile) {
    const update *u = context;
    const dense_front *front = u->front;
    const span columns = piece(u->columns, tile / tiles_down(u), TILE_COLUMNS);
    const span rows = piece((span){columns.first, front->rows}, tile % tiles_down(u), TILE_ROWS);
    if (length(rows) <= 0) return;

    scalar *packed = u->scratch + (int64_t)omp_get_thread_num() * TILE_COLUMNS * TILE_DEPTH;
    const bool by_blas = rows.first >= columns.end && length(rows) >= BLAS_LEAST_SIDE &&
                         length(columns) >= BLAS_LEAST_SIDE && length(u->pivots) > 0;
    const int32_t layers = most(1, count_tiles(length(u->pivots), TILE_DEPTH));
    for (int32_t layer = 0; layer < layers; layer++) {
        const span pivots = piece(u->pivots, layer, count_tiles(length(u->pivots), layers));
        const bool overwrite = u->inputs && layer == 0;
        (by_blas ? subtract_by_blas : subtract_by_patches)(u, rows, columns, pivots, overwrite,
                                                           packed);
    }
    if (u->inputs)
        add_children(u->inputs, front->candidates - u->inputs->entries.own, rows, columns,
                     u->target, u->ld, u->origin);
}

static void run_update(update *u, host_team team) {
    u->scratch = (scalar *)team.scratch;
    for_each_tile(team, count_tiles(length(u->columns), TILE_COLUMNS) * tiles_down(u), update_tile,
                  u);
}

void update_candidates(const dense_front *front, span pivots, host_team team) {
    update u = {front, pivots, {pivots.end, front->candidates}, front->l, front->ld, 0, NULL, NULL};
    if (length(pivots) > 0) run_update(&u, team);
}

void form_contribution(const dense_front *front, const front_inputs *inputs,
                       const contribution *result, host_team team) {
    const int32_t origin = front->pivots;
    const span border = {front->candidates, front->rows};
    update u = {front, {0, origin}, border, result->values, result->ld, origin, inputs, NULL};
    for (int32_t j = origin; j < front->candidates; j++)
        memcpy(target_at(&u, j, j), column_of(front, j) + j, (front->rows - j) * sizeof(scalar));
    run_update(&u, team);
}
