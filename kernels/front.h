/* What the host and the GPU agree on: how a front, its inputs and its factors lie in memory.
 *
 * A front is a dense square matrix, of which the lower triangle is stored by columns. Its rows come
 * in three runs, and the first two are its candidates for elimination:
 *
 *     own pivots | pivots delayed by its children, child by child | border
 *
 * For L D Lᵀ that is all of it. For L D U it has a second *half*: the lower triangle of its
 * transpose, stored in the same way, whose diagonal means nothing. So Uᵀ lies as L does.
 *
 * Arrays of scalars are `void *` here, since only the kernels know their type. */
#ifndef KERNELS_FRONT_H
#define KERNELS_FRONT_H
#include <stdbool.h>
#include <stdint.h>

#ifdef __CUDACC__
#define HOST_AND_DEVICE static inline __host__ __device__
#else
#define HOST_AND_DEVICE static inline
#endif

/* No pivot is smaller than these, so that the inverses of pivots, and their squares, are finite. */
#define LEAST_DOUBLE_PIVOT 1e-150
#define LEAST_FLOAT_PIVOT 1e-18F

typedef struct {
    double threshold;   /* u: no entry of L or U may exceed 1/u */
    bool definite;      /* take the pivots in order, and stop at the first that is not positive */
    double null_column; /* a column that is all below this is a null pivot */
    bool any_sign;      /* with `definite`: a negative pivot passes too */
} pivot_rule;

/* A dense_front is the candidates' columns of a front: first as assembled, then as L and D. */
typedef struct {
    int32_t rows, candidates;
    int32_t pivots; /* the candidates that were eliminated; they come first */
    int64_t ld;
    void *l; /* rows × candidates; L's diagonal is 1, and 0 stands below it in a 2×2 block */
    void *d; /* D(k,k) at 2k and D(k+1,k) at 2k+1, which is nonzero in a 2×2 block alone */
    int32_t *order; /* for each candidate, the row in which it was assembled */
    /* Or NULL. Each L_BAND_COLUMNS of L lie by themselves, without the rows above the first one's
     * diagonal; only the host stores a front so. */
    void **bands;
    int32_t schur_rows; /* its last so many rows are Schur unknowns, which no pivot test looks at */

    /* The rest is for L D U, where `order` is of the columns. The rows and the columns that are
     * left go on together, and each such row then takes the unknown of its column. */
    bool is_odd;        /* whether `row_order` is an odd permutation of `order` */
    void *u;            /* the upper half's `l`; its bands follow the lower half's in their table */
    int32_t *row_order; /* NULL for L D Lᵀ */
} dense_front;

enum { BAND_COLUMNS = 240, L_BAND_COLUMNS = 3 * BAND_COLUMNS };

/* A contribution is the Schur complement that a front passes to its parent: delayed pivots first,
 * then border. Bands nearly halve it: after every BAND_COLUMNS columns of the border, the columns
 * lose as many rows at their top. */
typedef struct {
    void *values;
    int64_t ld;
    int32_t delayed, border;
    int32_t delayed_to;        /* the parent's row of the first delayed pivot */
    const int32_t *parent_row; /* of each border row, ascending, were no pivot delayed */
    const int32_t *delayed_unknown;
    void **bands; /* where each lies; or NULL, if they follow each other in `values` */
    void
        *upper; /* NULL, or the upper half's `values`; its bands follow the others in their table */
} contribution;

/* The front_entries are the entries of A that belong to a front, by its own columns. */
typedef struct {
    int32_t own;
    const int64_t *start; /* own + 1 offsets into the next two */
    const int32_t *row;   /* in the front, were no pivot delayed */
    const void *values, *upper_values;
} front_entries;

/* The front_inputs are all that is summed into a front. */
typedef struct {
    front_entries entries;
    const contribution *children;
    int32_t child_count;
    int32_t half; /* of the entries and the children that is summed: 1 for the upper */
} front_inputs;

/* Inside a diagonal block a good pivot is cheap to find, and less likely to fail in the rows below,
 * so the search there asks for at least this threshold. */
#define BLOCK_THRESHOLD 0.1

/* tested_rows returns the rows of a front before those of the Schur unknowns. */
HOST_AND_DEVICE int32_t tested_rows(const dense_front *front) {
    return front->rows - front->schur_rows;
}

HOST_AND_DEVICE int32_t min32(int32_t a, int32_t b) { return a < b ? a : b; }
HOST_AND_DEVICE int32_t max32(int32_t a, int32_t b) { return a > b ? a : b; }

HOST_AND_DEVICE int64_t round_up(int64_t value, int64_t step) {
    return (value + step - 1) / step * step;
}

HOST_AND_DEVICE int32_t count_tiles(int32_t length, int32_t tile) {
    return (length + tile - 1) / tile;
}

HOST_AND_DEVICE int32_t halves_of(const dense_front *front) { return front->row_order ? 2 : 1; }

/* half_of_front returns a view in which `l`, `bands` and `order` are of this half. The upper half
 * of a symmetric front is its lower one. */
HOST_AND_DEVICE dense_front half_of_front(const dense_front *front, int32_t half) {
    dense_front view = *front;
    if (half == 0 || !front->row_order) return view;
    view.l = front->u;
    view.order = front->row_order;
    if (view.bands) view.bands += count_tiles(front->candidates, L_BAND_COLUMNS);
    return view;
}

/* half_of_contribution does the same for `values` and `bands`. */
HOST_AND_DEVICE contribution half_of_contribution(const contribution *c, int32_t half) {
    contribution view = *c;
    if (half == 0 || !c->upper) return view;
    view.values = c->upper;
    if (view.bands) view.bands += count_tiles(c->border, BAND_COLUMNS);
    return view;
}

/* leading_dimension starts long columns on cache lines, but never a multiple of 2 KiB apart: those
 * share cache sets. */
HOST_AND_DEVICE int64_t leading_dimension(int32_t rows) {
    if (rows <= 128) return rows;
    int64_t ld = round_up(rows, 8);
    return ld % 256 ? ld : ld + 8;
}

/* rows_cut returns the rows that column j of a contribution has lost. */
HOST_AND_DEVICE int64_t rows_cut(const contribution *c, int32_t j) {
    return (int64_t)(max32(0, j - c->delayed) / BAND_COLUMNS) * BAND_COLUMNS;
}

/* Entry (i, j) of a contribution is its value number column_offset(j) + i. */
HOST_AND_DEVICE int64_t column_offset(const contribution *c, int32_t j) {
    const int64_t cut = rows_cut(c, j);
    return j * c->ld - cut * (cut - BAND_COLUMNS) / 2 - cut * (j - c->delayed - cut + 1);
}

HOST_AND_DEVICE contribution contribution_shape(int32_t delayed, int32_t border) {
    return (contribution){0, leading_dimension(delayed + border), delayed, border, 0, 0, 0, 0, 0};
}

HOST_AND_DEVICE int64_t contribution_values(const contribution *c) {
    const int32_t order = c->delayed + c->border;
    return column_offset(c, order) + rows_cut(c, order);
}

/* count_entries and count_flops are of eliminating `pivots` with `below` more rows: the columns'
 * lengths summed, and their squares. */
HOST_AND_DEVICE double count_entries(double pivots, double below) {
    return pivots * (below + (pivots + 1) / 2);
}

HOST_AND_DEVICE double count_flops(double pivots, double below) {
    return pivots * below * (below + pivots + 1) + pivots * (pivots + 1) * (2 * pivots + 1) / 6;
}

/* count_stored returns the entries of the factors in one half or two, which share the diagonal. */
HOST_AND_DEVICE double count_stored(int32_t halves, double pivots, double below) {
    return halves * count_entries(pivots, below) - (halves - 1) * pivots;
}

/* shifted_row says where a row from the analysis lies in a front that received `delayed` pivots. */
HOST_AND_DEVICE int32_t shifted_row(int32_t row, int32_t own, int32_t delayed) {
    return row < own ? row : row + delayed;
}

/* landing_row returns the row of the parent in which row k of a child lands. */
HOST_AND_DEVICE int32_t landing_row(const contribution *child, int32_t k, int32_t own,
                                    int32_t delayed) {
    if (k < child->delayed) return child->delayed_to + k;
    return shifted_row(child->parent_row[k - child->delayed], own, delayed);
}

/* A span is the indices first, ..., end − 1. */
typedef struct {
    int32_t first, end;
} span;

HOST_AND_DEVICE int32_t length(span s) { return s.end - s.first; }

/* count_below says how many of the ascending `numbers` are below `bound`. */
HOST_AND_DEVICE int32_t count_below(const int32_t *numbers, int32_t count, int32_t bound) {
    if (count == 0 || numbers[0] >= bound) return 0;
    if (numbers[count - 1] < bound) return count;
    int32_t low = 0;
    for (int32_t high = count; low < high;) {
        const int32_t middle = low + (high - low) / 2;
        if (numbers[middle] < bound)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* rows_above says how many of the child's border rows land above `row` of the analysis. */
HOST_AND_DEVICE int32_t rows_above(const contribution *child, int32_t row) {
    return count_below(child->parent_row, child->border, row);
}

/* landing_in returns the child's border rows that land in `rows` of the front. */
HOST_AND_DEVICE span landing_in(const contribution *child, span rows, int32_t own,
                                int32_t delayed) {
    int32_t first = rows.first <= own ? rows.first : max32(own, rows.first - delayed);
    int32_t end = rows.end <= own ? rows.end : max32(own, rows.end - delayed);
    return (span){rows_above(child, first), rows_above(child, end)};
}

/* worth_another_round gives failed candidates another pass by panels while they are too many for
 * the search, which is slow but complete, and the last pass changed enough to give them a
 * chance. */
HOST_AND_DEVICE bool worth_another_round(int32_t failed, int32_t eliminated) {
    return failed > 16 && eliminated > failed / 16;
}

#endif
