/* The rows of a panel below its diagonal block: L₂₁ = A₂₁ L₁₁⁻ᵀ D⁻¹, and the threshold test on
 * the result. Each strip of rows is copied once, solved in the cache and written back; the copy is
 * what restores the columns that fail. For one half of L D U, the other half's block takes the
 * place of L₁₁. */
#include "kernels/host/patch.h"
#include "kernels/host/tiles.h"

enum { PANEL_TILE_ROWS = 96 };

typedef struct {
    const dense_front *front;
    int32_t first, width; /* the columns with a pivot in the block */
    span rows;
    const scalar *triangle; /* L₁₁: for each PATCH_COLUMNS of its rows, those by columns */
    const pivot_row *inverse;
    strip *backup; /* `width` columns for each strip of rows */
    double threshold;
    bool *failed;
    int32_t kept;
} panel;

static int64_t triangle_size(int32_t width) {
    const int64_t padded = round_up(width, PATCH_COLUMNS);
    return round_up(padded * (padded + PATCH_COLUMNS) / 2, PATCH_ROWS);
}

int64_t panel_scratch_size(int32_t rows, int32_t width) {
    return triangle_size(width) + round_up(rows, PATCH_ROWS) * width;
}

static void pack_triangle(const dense_front *block, scalar *packed) {
    for (int32_t first = 0; first < block->pivots; first += PATCH_COLUMNS)
        for (int32_t k = 0; k < first + PATCH_COLUMNS; k++)
            for (int32_t i = first; i < first + PATCH_COLUMNS; i++)
                *packed++ = i > k && i < block->pivots ? mirrored(column_of(block, k)[i]) : 0;
}

/* x = a L₁₁⁻ᵀ for one strip of rows. */
static void solve_strip(const strip *a, int32_t width, const scalar *triangle, strip *x) {
    for (int32_t first = 0; first < width; first += PATCH_COLUMNS) {
        strip patch[PATCH_COLUMNS];
        _Alignas(64) strip earlier[PATCH_COLUMNS];
        multiply_patch(first, x, triangle, earlier);
#pragma GCC unroll 6
        for (int32_t j = 0; j < PATCH_COLUMNS; j++)
            patch[j] = difference(a[min32(first + j, width - 1)], earlier[j]);
        triangle += (int64_t)first * PATCH_COLUMNS;
#pragma GCC unroll 6
        for (int32_t k = 0; k < PATCH_COLUMNS; k++, triangle += PATCH_COLUMNS) {
            x[first + k] = patch[k];
#pragma GCC unroll 6
            for (int32_t j = k + 1; j < PATCH_COLUMNS; j++)
                patch[j] = strip_minus(patch[j], triangle[j], patch[k]);
        }
    }
}

static strip *backup_of(const panel *p, int32_t row) {
    return p->backup + (int64_t)(row - p->rows.first) / PATCH_ROWS * p->width;
}

static void solve_tile(void *context, int32_t tile) {
    const panel *p = context;
    const span rows = piece(p->rows, tile, PANEL_TILE_ROWS);
    scalar *const columns = column_of(p->front, p->first);
    const int64_t ld = ld_at(p->front, p->first);
    const int32_t width = p->width;
    _Alignas(64) strip x[PANEL_WIDTH];

    for (int32_t i = rows.first; i < rows.end; i += PATCH_ROWS) {
        const int32_t count = min32(PATCH_ROWS, rows.end - i);
        strip *a = backup_of(p, i);
        load_strips(columns + i, ld, count, width, a);
        solve_strip(a, width, p->triangle, x);
        for (int32_t k = 0; k < width; k++) {
            const pivot_row inverse = p->inverse[k];
            const strip l = {times(x[k].upper, inverse.diagonal),
                             times(x[k].lower, inverse.diagonal)};
            store_strip(strip_minus(l, -mirrored(inverse.beside), x[inverse.partner]),
                        columns + k * ld + i, count);
        }
    }
    if (p->threshold == 0) return;
    const int32_t tested = min32(rows.end, tested_rows(p->front));
    for (int32_t k = 0; k < width; k++) {
        if (p->threshold * largest_of(columns + k * ld, rows.first, tested) <= 1) continue;
#pragma omp atomic write
        p->failed[k] = true;
    }
}

static void restore_tile(void *context, int32_t tile) {
    const panel *p = context;
    const span rows = piece(p->rows, tile, PANEL_TILE_ROWS);
    for (int32_t i = rows.first; i < rows.end; i += PATCH_ROWS)
        for (int32_t k = p->kept; k < p->width; k++)
            store_strip(backup_of(p, i)[k], column_of(p->front, p->first + k) + i,
                        min32(PATCH_ROWS, rows.end - i));
}

static panel panel_of(const dense_front *front, const dense_front *block, scalar *scratch) {
    return (panel){.front = front,
                   .first = front->pivots,
                   .width = block->pivots,
                   .rows = {front->pivots + block->rows, front->rows},
                   .triangle = scratch,
                   .backup = (strip *)(scratch + triangle_size(block->pivots))};
}

int32_t solve_panel(const dense_front *front, const dense_front *block, double threshold,
                    bool *failed, scalar *scratch, host_team team) {
    panel p = panel_of(front, block, scratch);
    for (int32_t k = p.width; k < block->rows; k++) failed[k] = true;
    if (length(p.rows) == 0 || p.width <= 0) return p.width;

    pivot_row inverse[PANEL_WIDTH];
    for (int32_t k = 0; k < p.width; k++) inverse[k] = row_of_inverse(block->d, k);
    pack_triangle(block, scratch);
    p.inverse = inverse, p.threshold = threshold, p.failed = failed;
    for_each_tile(team, count_tiles(length(p.rows), PANEL_TILE_ROWS), solve_tile, &p);

    int32_t kept = p.width;
    for (int32_t k = p.width - 1; k >= 0; k--) {
        failed[k] |= failed[inverse[k].partner];
        if (failed[k]) kept = k;
    }
    return kept;
}

void restore_panel(const dense_front *front, const dense_front *block, int32_t kept,
                   scalar *scratch, host_team team) {
    if (kept == block->pivots) return;
    panel p = panel_of(front, block, scratch);
    p.kept = kept;
    for_each_tile(team, count_tiles(length(p.rows), PANEL_TILE_ROWS), restore_tile, &p);
}
