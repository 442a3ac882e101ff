/* This file is compiled once for each scalar type. */
#include "lib/mpi/arithmetic.h"

#include "kernels/scalar.h"

static void add_column(const contribution *child, int32_t j, const void *from, int32_t own,
                       int32_t delayed, void *to, int32_t top) {
    const scalar *restrict value = from;
    scalar *restrict sum = to;
    const int32_t rows = child->delayed + child->border;
    const int32_t unshifted = child->delayed + rows_above(child, own);
    int32_t i = j;
    for (; i < unshifted && j < child->delayed; i++) {
        const int32_t row = landing_row(child, i, own, delayed);
        if (row >= top) sum[row - top] += value[i - j];
    }
    for (; i < unshifted; i++) sum[child->parent_row[i - child->delayed] - top] += value[i - j];
    for (; i < rows; i++)
        sum[child->parent_row[i - child->delayed] + delayed - top] += value[i - j];
}

static void add_entry(const void *from, void *to, bool across) {
    *(scalar *)to += across ? mirrored(*(const scalar *)from) : *(const scalar *)from;
}

static void expand_d(const dense_front *front, void *square) {
    const scalar *d = front->d;
    scalar *diagonal = square;
    for (int32_t k = 0; k < front->pivots; k++, d += 2, diagonal += front->pivots + 1) {
        diagonal[0] = -d[0];
        if (d[1] != 0) diagonal[1] = -d[1], diagonal[front->pivots] = -mirrored(d[1]);
    }
}

extern const arithmetic arithmetic_table TYPED(arithmetic);

const arithmetic arithmetic_table = {add_column, add_entry, expand_d};
