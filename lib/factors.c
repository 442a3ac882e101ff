#include "lib/factors.h"

/* Bands save the triangle above a wide front's diagonal, which would be a fifth of L in a cube.
 * With an odd number of cache lines in `ld`, no band's columns share cache sets. */
static dense_front shape_of(int32_t rows, int32_t candidates) {
    const bool banded = candidates > L_BAND_COLUMNS;
    return (dense_front){rows, candidates, 0, banded, leading_dimension(rows) | (banded ? 8 : 0)};
}

static int64_t l_bytes(const runtime *run, int32_t rows, int32_t candidates) {
    const dense_front shape = shape_of(rows, candidates);
    return (l_offset(&shape, candidates) + rows_lost(&shape, candidates)) *
           run->kernels->scalar_bytes;
}

static int64_t d_bytes(const runtime *run, int32_t candidates) {
    return 2 * run->kernels->scalar_bytes * candidates;
}

int64_t stored_bytes(const runtime *run, int32_t rows, int32_t candidates, int32_t delayed) {
    const int64_t order_bytes = ((int64_t)candidates + delayed) * (int64_t)sizeof(int32_t);
    return round_up(l_bytes(run, rows, candidates) + d_bytes(run, candidates) + order_bytes,
                    CACHE_LINE);
}

dense_front stored_front(const runtime *run, int32_t rows, int32_t candidates, char *piece) {
    char *d = piece + l_bytes(run, rows, candidates);
    dense_front front = shape_of(rows, candidates);
    front.l = piece;
    front.d = d;
    front.order = (int32_t *)(d + d_bytes(run, candidates));
    return front;
}

contribution describe_contribution(const front_tree *tree, int32_t f, int32_t delayed) {
    contribution c = contribution_shape(delayed, border_rows(tree, f));
    c.parent_row = tree->parent_row + tree->border_start[f];
    return c;
}

int64_t contribution_bytes(const runtime *run, contribution c) {
    return round_up(contribution_values(&c) * run->kernels->scalar_bytes, CACHE_LINE);
}

void name_candidates(const front_tree *tree, const factors *result, int32_t f) {
    const dense_front *front = &result->fronts[f];
    const int32_t own = own_pivots(tree, f);
    int32_t *received = front->order + front->candidates, count = 0;
    for (int32_t c = tree->child_start[f]; own + count < front->candidates; c++) {
        const dense_front *child = &result->fronts[tree->child[c]];
        for (int32_t k = child->pivots; k < child->candidates; k++)
            received[count++] = child->order[k];
    }
    for (int32_t k = 0; k < front->candidates; k++) {
        const int32_t row = front->order[k];
        front->order[k] = row < own ? tree->first[f] + row : received[row - own];
    }
}
