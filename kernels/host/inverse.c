/* The steps of selected inversion on one front, which a team shares by tiles. */
#include "kernels/inverse.h"
#include "kernels/host/blas.h"
#include "kernels/host/patch.h"
#include "kernels/host/tiles.h"

#include <omp.h>

enum {
    /* A product on the diagonal has few rows and a great depth, so only small tiles can share it.
     */
    DIAGONAL_TILE = 48,
    SHARED_LEAST_WORK = 1 << 18, /* entries or products; below it, waking the team takes longer */
    BLAS_LEAST_WORK = 1 << 15,
    INHERITED_ROWS = 1024 /* at a time, whose places in the parent lie on the stack */
};

/* A half_step is a step on one half of a front. */
typedef struct {
    const inversion *z;
    const inverted_front *front;
    const inverse_step *step;
    int32_t half, other;
    dense_front factor; /* that half */
    host_team team;
    int32_t tile_rows, tile_columns;
} half_step;

static int32_t tiles_down(const half_step *s) {
    return count_tiles(length(s->step->rows), s->tile_rows);
}

static span rows_of_tile(const half_step *s, int32_t tile) {
    return piece(s->step->rows, tile % tiles_down(s), s->tile_rows);
}

static span columns_of_tile(const half_step *s, int32_t tile) {
    return piece(s->step->columns, tile / tiles_down(s), s->tile_columns);
}

static void inherit_tile(void *context, int32_t tile) {
    const half_step *s = context;
    const span all_rows = rows_of_tile(s, tile), columns = columns_of_tile(s, tile);
    const int32_t pivots = s->factor.pivots;
    for (int32_t k = columns.first; k < min32(columns.end, pivots); k++) {
        scalar *to = z_column(s->front, s->half, k);
        memset(to + all_rows.first, 0, length(all_rows) * sizeof(scalar));
        for (int32_t i = max32(k, all_rows.first); i < min32(k + 2, all_rows.end); i++)
            to[i] = first_value(&s->factor, i, k);
    }
    if (columns.end <= pivots) return;
    const span rows = {max32(all_rows.first, pivots), all_rows.end};
    int32_t landing[INHERITED_ROWS];
    for (int32_t i = 0; i < length(rows); i++)
        landing[i] = row_in_parent(s->z, s->front, s->half, rows.first + i);
    for (int32_t j = max32(columns.first, pivots); j < columns.end; j++) {
        const scalar *from = z_column(&s->z->fronts[s->front->parent], s->half,
                                      row_in_parent(s->z, s->front, s->other, j));
        scalar *to = z_column(s->front, s->half, j) + rows.first;
        for (int32_t i = 0; i < length(rows); i++) to[i] = from[landing[i]];
    }
}

/* pack_l copies L(depth, columns) in bands of PATCH_COLUMNS, each by rows and padded with zeros. */
static void pack_l(const dense_front *factor, span depth, span columns, scalar *packed) {
    for (int64_t j = 0; j < round_up(length(columns), PATCH_COLUMNS); j++) {
        scalar *to = packed + (j - j % PATCH_COLUMNS) * length(depth) + j % PATCH_COLUMNS;
        const scalar *l =
            j < length(columns) ? column_of(factor, columns.first + (int32_t)j) : NULL;
        for (int32_t k = depth.first; k < depth.end; k++, to += PATCH_COLUMNS) *to = l ? l[k] : 0;
    }
}

static void subtract_by_patches(const half_step *s, span rows, span columns, span depth) {
    scalar *packed = (scalar *)s->team.scratch + (int64_t)omp_get_thread_num() * PACKED_TILE;
    pack_l(&s->factor, depth, columns, packed);
    _Alignas(64) strip a[TILE_DEPTH], patch[PATCH_COLUMNS];
    for (int32_t i = rows.first; i < rows.end; i += PATCH_ROWS) {
        const int32_t height = min32(PATCH_ROWS, rows.end - i);
        load_strips(z_column(s->front, s->half, depth.first) + i, s->front->ld, height,
                    length(depth), a);
        for (int32_t j = 0; j < length(columns); j += PATCH_COLUMNS) {
            multiply_patch(length(depth), a, packed + (int64_t)j * length(depth), patch);
            for (int32_t c = 0; c < min32(PATCH_COLUMNS, length(columns) - j); c++) {
                scalar *to = z_column(s->front, s->half, columns.first + j + c) + i;
                store_strip(difference(load_strip(to, height), patch[c]), to, height);
            }
        }
    }
}

static void multiply_tile(void *context, int32_t tile) {
    const half_step *s = context;
    const span rows = rows_of_tile(s, tile), columns = columns_of_tile(s, tile),
               depth = s->step->depth;
    if (rows.end <= columns.first) return;
    if ((int64_t)length(rows) * length(columns) * length(depth) < BLAS_LEAST_WORK ||
        !blas_is_safe() || blas_vector_bytes() < VECTOR_BYTES) {
        for (int32_t layer = 0; layer < count_tiles(length(depth), TILE_DEPTH); layer++)
            subtract_by_patches(s, rows, columns, piece(depth, layer, TILE_DEPTH));
        return;
    }
    const product_shape shape = {.rows = length(rows),
                                 .columns = length(columns),
                                 .depth = length(depth),
                                 .lda = s->front->ld,
                                 .ldb = ld_at(&s->factor, columns.first),
                                 .ldc = s->front->ld};
    blas_subtract(SCALAR_TYPE, shape, z_column(s->front, s->half, depth.first) + rows.first,
                  column_of(&s->factor, columns.first) + depth.first,
                  z_column(s->front, s->half, columns.first) + rows.first);
}

static void mirror_block(const half_step *s, span rows, span columns) {
    for (int32_t i = rows.first; i < rows.end; i++) {
        scalar *to = z_column(s->front, s->other, i);
        for (int32_t j = columns.first; j < columns.end; j++)
            to[j] = mirrored(z_column(s->front, s->half, j)[i]);
    }
}

static void solve_tile(void *context, int32_t tile) {
    const half_step *s = context;
    const span rows = rows_of_tile(s, tile), columns = s->step->columns;
    _Alignas(64) strip x[INVERSE_BLOCK];
    for (int32_t i = rows.first; i < rows.end; i += PATCH_ROWS) {
        const int32_t height = min32(PATCH_ROWS, rows.end - i);
        for (int32_t k = length(columns) - 1; k >= 0; k--) {
            const scalar *l = column_of(&s->factor, columns.first + k) + columns.first;
            scalar *to = z_column(s->front, s->half, columns.first + k) + i;
            strip sum = load_strip(to, height);
            for (int32_t j = length(columns) - 1; j > k; j--) sum = strip_minus(sum, l[j], x[j]);
            store_strip(x[k] = sum, to, height);
        }
        mirror_block(s, (span){i, i + height}, columns);
    }
}

/* finish_column finishes column k of a diagonal block below the diagonal. */
static void finish_column(const half_step *s, int32_t k) {
    const span below = {k + 1, s->step->rows.end};
    const scalar *l = column_of(&s->factor, k);
    scalar *restrict to = z_column(s->front, s->half, k);
    for (int32_t j = below.first; j < below.end; j++) {
        const scalar *restrict from = z_column(s->front, s->half, j);
        for (int32_t i = below.first; i < below.end; i++) to[i] -= from[i] * l[j];
    }
    mirror_block(s, below, (span){k, k + 1});
}

static void finish_diagonal_block(const half_step *halves, int32_t count) {
    const half_step *s = halves;
    for (int32_t k = s->step->columns.end - 1; k >= s->step->columns.first; k--) {
        for (int32_t half = 0; half < count; half++) finish_column(&halves[half], k);
        const scalar *l = column_of(&s->factor, k), *row = z_column(s->front, s->other, k);
        scalar sum = z_column(s->front, 0, k)[k];
        for (int32_t j = k + 1; j < s->step->rows.end; j++) sum -= mirrored(row[j]) * l[j];
        for (int32_t half = 0; half < count; half++)
            z_column(s->front, half, k)[k] = on_diagonal(sum);
    }
}

static void share_step(half_step s, int32_t tile_rows, int32_t tile_columns, int64_t depth,
                       tile_work *work) {
    s.tile_rows = tile_rows, s.tile_columns = tile_columns;
    if (depth * length(s.step->rows) * length(s.step->columns) < SHARED_LEAST_WORK) s.team.size = 1;
    for_each_tile(s.team, tiles_down(&s) * count_tiles(length(s.step->columns), tile_columns), work,
                  &s);
}

static void take_half_step(half_step s) {
    const inverse_step *step = s.step;
    const int32_t tile = step->rows.first < step->columns.end ? DIAGONAL_TILE : TILE_COLUMNS;
    if (step->kind == INHERIT_STEP) share_step(s, INHERITED_ROWS, TILE_COLUMNS, 1, inherit_tile);
    if (step->kind == PRODUCT_STEP) share_step(s, tile, tile, length(step->depth), multiply_tile);
    if (step->kind == SOLVE_STEP) share_step(s, tile, tile, length(step->columns), solve_tile);
}

void take_inverse_step(const inversion *z, const inverse_step *step, host_team team) {
    const inverted_front *front = &z->fronts[step->front];
    if (step->kind == PLACE_STEP) {
        for (int32_t k = 0; k < front->factor.candidates; k++) note_place(z, front, k);
        return;
    }
    if (step->kind == PICK_STEP) {
        for (int64_t k = front->first_entry; k < front->end_entry; k++) pick_entry(z, front, k);
        return;
    }
    const int32_t count = halves_of(&front->factor);
    half_step halves[2];
    for (int32_t half = 0; half < count; half++) {
        halves[half] = (half_step){.z = z,
                                   .front = front,
                                   .step = step,
                                   .half = half,
                                   .other = other_half(front, half),
                                   .factor = half_of_front(&front->factor, half),
                                   .team = team};
        take_half_step(halves[half]);
    }
    if (step->kind == DIAGONAL_STEP) finish_diagonal_block(halves, count);
}
