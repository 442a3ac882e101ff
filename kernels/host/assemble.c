/* Sums entries of A and contributions into a front. Each tile of the front gathers what is its own,
 * child by child, so threads never meet and the order of every sum is fixed. */
#include "kernels/host/tiles.h"
#include "kernels/host/variant.h"

#include <string.h>

enum {
    /* So many rows of a child mostly land side by side in a mesh, and then go by vectors. */
    RUN = LANES > 8 ? LANES : 8,
    ASSEMBLY_COLUMNS = L_BAND_COLUMNS / 24,
    /* A patch on the diagonal reaches this far above it, and should find numbers there. */
    OVERHANG = PATCH_ROWS + PATCH_COLUMNS
};

/* scatter_add also asks for what lies so far `ahead` of what it reads. */
static inline void scatter_add(scalar *restrict to, int32_t shift, const int32_t *row,
                               const scalar *restrict from, int64_t ahead, span rows) {
    int32_t i = rows.first;
    for (; i + RUN <= rows.end; i += RUN) {
        scalar *first = to + row[i] + shift;
        __builtin_prefetch(from + i + ahead);
        if (row[i + RUN - 1] - row[i] == RUN - 1)
            for (int32_t k = 0; k < RUN; k += LANES)
                set_vector(first + k, vector_at(first + k) + vector_at(from + i + k));
        else
            for (int32_t k = 0; k < RUN; k++) to[row[i + k] + shift] += from[i + k];
    }
    for (int32_t k = 0; k < RUN - 1; k++)
        if (i + k < rows.end) to[row[i + k] + shift] += from[i + k];
}

void extend_add(const front_inputs *inputs, int32_t delayed, span rows, span columns,
                scalar *target, int64_t ld) {
    const int32_t own = inputs->entries.own;
    for (int32_t c = 0; c < inputs->child_count; c++) {
        const span across = landing_in(&inputs->children[c], columns, own, delayed);
        if (length(across) == 0) continue;
        const contribution half = half_of_contribution(&inputs->children[c], inputs->half),
                           *child = &half;
        const span down = landing_in(child, rows, own, delayed);
        const int32_t unshifted = min32(rows_above(child, own), down.end);
        for (int32_t j = across.first; j < across.end; j++) {
            const scalar *from = contributed_column(child, child->delayed + j) + child->delayed;
            scalar *to =
                target + (shifted_row(child->parent_row[j], own, delayed) - columns.first) * ld;
            const int64_t ahead = child->ld - rows_cut(child, child->delayed + j);
            const int32_t first = max32(j, down.first);
            scatter_add(to, -rows.first, child->parent_row, from, ahead, (span){first, unshifted});
            scatter_add(to, delayed - rows.first, child->parent_row, from, ahead,
                        (span){max32(first, unshifted), down.end});
        }
    }
}

/* A delayed pivot precedes the child's border but follows the parent's own pivots, so the entries
 * between it and those change sides of the diagonal, and come from the other half. */
static void add_delayed(const dense_front *front, const contribution *child, int32_t half,
                        int32_t own, span columns) {
    const contribution same = half_of_contribution(child, half),
                       other = half_of_contribution(child, 1 - half);
    const int32_t delayed = front->candidates - own, unshifted = rows_above(child, own);
    const span crossing = landing_in(child, (span){columns.first, min32(columns.end, own)}, own, 0);
    for (int32_t k = 0; k < child->delayed; k++) {
        const scalar *from = contributed_column(&same, k), *across = contributed_column(&other, k);
        const int32_t pivot = child->delayed_to + k;
        for (int32_t i = crossing.first; i < crossing.end; i++)
            column_of(front, child->parent_row[i])[pivot] += mirrored(across[child->delayed + i]);
        if (pivot < columns.first || pivot >= columns.end) continue;
        scalar *to = column_of(front, pivot);
        for (int32_t i = k; i < child->delayed; i++) to[child->delayed_to + i] += from[i];
        scatter_add(to, delayed, child->parent_row, from + child->delayed, 0,
                    (span){unshifted, child->border});
    }
}

typedef struct {
    const dense_front *front;
    const front_inputs *inputs;
} assembly;

static void assemble_tile(void *context, int32_t tile) {
    const dense_front *front = ((assembly *)context)->front;
    const front_inputs *inputs = ((assembly *)context)->inputs;
    const front_entries *a = &inputs->entries;
    const scalar *values = inputs->half ? a->upper_values : a->values;
    const int32_t delayed = front->candidates - a->own;
    const span columns = piece((span){0, front->candidates}, tile, ASSEMBLY_COLUMNS);

    for (int32_t j = columns.first; j < columns.end; j++) {
        scalar *column = column_of(front, j);
        const int32_t top = max32(rows_lost(front, j), j - OVERHANG);
        memset(column + top, 0, (front->rows - top) * sizeof(scalar));
        front->order[j] = j;
        if (j >= a->own) continue;
        for (int64_t k = a->start[j]; k < a->start[j + 1]; k++)
            column[shifted_row(a->row[k], a->own, delayed)] = values[k];
    }
    extend_add(inputs, delayed, (span){0, front->rows}, columns, column_of(front, columns.first),
               ld_at(front, columns.first));
    for (int32_t c = 0; c < inputs->child_count; c++)
        if (inputs->children[c].delayed)
            add_delayed(front, &inputs->children[c], inputs->half, a->own, columns);
}

void assemble_front(const dense_front *front, const front_inputs *inputs, host_team team) {
    assembly job = {front, inputs};
    for_each_tile(team, count_tiles(front->candidates, ASSEMBLY_COLUMNS), assemble_tile, &job);
}
