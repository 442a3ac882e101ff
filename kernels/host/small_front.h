/* A small front goes through all its steps in one square of scratch, which stays in the first-level
 * cache. The square's columns are padded to whole vectors, so no loop has a remainder; what a
 * vector takes along above the diagonal or below the last row means nothing. These are the steps
 * round the elimination, each for one half. */
#ifndef KERNELS_HOST_SMALL_FRONT_H
#define KERNELS_HOST_SMALL_FRONT_H
#include "kernels/host/variant.h"

/* A vector of rows meets so many columns of the contribution at a time. */
enum { SMALL_PATCH_COLUMNS = 4 };

_Static_assert((int)LANES <= SMALL_PADDING && (int)SMALL_PATCH_COLUMNS <= SMALL_PADDING,
               "small_square_values must cover the overhang");

/* padded_view returns a view of the front whose columns, the border's too, lie in the scratch. */
static inline dense_front padded_view(const dense_front *front, scalar *scratch) {
    return (dense_front){.rows = front->rows,
                         .candidates = front->candidates,
                         .ld = (front->rows + LANES - 1) & -LANES,
                         .l = scratch,
                         .d = front->d,
                         .order = front->order,
                         .schur_rows = front->schur_rows};
}

/* add_shifted_child is the extend-add for a front that has received delayed pivots. The entries
 * between those and its own pivots change sides of the diagonal, and come from the other half. */
static void add_shifted_child(scalar *padded, int64_t ld, const contribution *child, int32_t half,
                              int32_t own, int32_t delayed) {
    const scalar *same = half_of_contribution(child, half).values,
                 *other = half_of_contribution(child, 1 - half).values;
    const int32_t order = child->delayed + child->border;
    int32_t row[SMALL_ROWS];
    for (int32_t k = 0; k < order; k++) row[k] = landing_row(child, k, own, delayed);
    for (int32_t j = 0; j < order; j++, same += child->ld, other += child->ld)
        for (int32_t i = j; i < order; i++)
            if (row[i] >= row[j])
                padded[row[j] * ld + row[i]] += same[i];
            else
                padded[row[i] * ld + row[j]] += mirrored(other[i]);
}

static inline __attribute__((always_inline)) void
assemble_small(dense_front padded, const front_inputs *inputs, int32_t half) {
    const front_entries a = inputs->entries;
    const scalar *values = half ? a.upper_values : a.values;
    const int32_t delayed = padded.candidates - a.own;
    const int64_t ld = padded.ld;
    scalar *const to = padded.l;
    for (int32_t i = 0; i < padded.rows; i += LANES)
        for (int32_t j = 0; j < i + LANES; j++) set_vector(to + j * ld + i, (vector){0});
    for (int32_t j = a.own; j < padded.candidates; j++) padded.order[j] = j;
    for (int32_t j = 0; j < a.own; j++) {
        padded.order[j] = j;
        for (int64_t k = a.start[j]; k < a.start[j + 1]; k++)
            to[j * ld + shifted_row(a.row[k], a.own, delayed)] = values[k];
    }

    for (const contribution *child = inputs->children;
         child < inputs->children + inputs->child_count; child++) {
        if (delayed) {
            add_shifted_child(to, ld, child, half, a.own, delayed);
            continue;
        }
        const scalar *from = half ? child->upper : child->values;
        const int32_t *row = child->parent_row;
        for (int32_t j = 0; j < child->border; j++, from += child->ld)
            for (int32_t i = j; i < child->border; i++) to[row[j] * ld + row[i]] += from[i];
    }
}

/* store_small copies the candidates' columns to `l`, which has no padding. A column's last vector
 * runs into the next column, which is written after it. */
static inline __attribute__((always_inline)) void store_small(dense_front padded, scalar *l) {
    const scalar *from = padded.l, *const end = l + (int64_t)padded.candidates * padded.rows;
    for (int32_t j = 0; j < padded.candidates; j++, from += padded.ld, l += padded.rows) {
        int32_t i = j & -LANES;
        for (; i < padded.rows && end - (l + i) >= LANES; i += LANES)
            set_vector(l + i, vector_at(from + i));
        for (int32_t k = 0; k < LANES - 1; k++)
            if (i + k < padded.rows) l[i + k] = from[i + k];
    }
}

/* contribute_small writes the half's contribution without padding. It goes from the bottom up, so
 * that what the last rows spill into the next columns is overwritten. */
static inline __attribute__((always_inline)) void
contribute_small(dense_front padded, const scalar *other, scalar *result) {
    const int32_t pivots = padded.pivots, order = padded.rows - pivots;
    const int32_t delayed = padded.candidates - pivots;
    const int64_t ld = padded.ld;
    const scalar *l = (const scalar *)padded.l + pivots, *sum = l + pivots * ld;
    for (int32_t i = (order - 1) & -LANES; i >= 0; i -= LANES) {
        vector scaled[SMALL_CANDIDATES];
        for (int32_t k = 0; k < pivots; k++) {
            const pivot_row d = row_of_d(padded.d, k);
            scaled[k] = times(vector_at(l + k * ld + i), d.diagonal);
            if (d.partner != k)
                scaled[k] += times(vector_at(l + d.partner * ld + i), mirrored(d.beside));
        }
        for (int64_t j = 0; j < delayed; j++)
            set_vector(result + j * order + i, vector_at(sum + j * ld + i));
        for (int64_t j = delayed; j < min32(order, i + LANES); j += SMALL_PATCH_COLUMNS) {
            vector patch[SMALL_PATCH_COLUMNS];
            for (int c = 0; c < SMALL_PATCH_COLUMNS; c++)
                patch[c] = vector_at(sum + (j + c) * ld + i);
            const scalar *m = other + pivots + j;
            for (int32_t k = 0; k < pivots; k++, m += ld)
                for (int c = 0; c < SMALL_PATCH_COLUMNS; c++)
                    patch[c] -= times(scaled[k], mirrored(m[c]));
            for (int c = 0; c < SMALL_PATCH_COLUMNS; c++)
                set_vector(result + (j + c) * order + i, patch[c]);
        }
    }
}

/* strict_rule asks for pivots as good as a diagonal block would. A small front tries it first. */
static inline pivot_rule strict_rule(const pivot_rule *rule) {
    pivot_rule strict = *rule;
    strict.threshold = wide_larger(strict.threshold, BLOCK_THRESHOLD);
    return strict;
}

/* shape_result completes a contribution that has its `values` and its border. */
static inline void shape_result(const dense_front *front, contribution *result) {
    result->delayed = front->candidates - front->pivots;
    result->ld = front->rows - front->pivots;
}

#endif
