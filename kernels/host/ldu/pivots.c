/* Threshold rook pivoting, one pivot at a time and right-looking: a pivot must pass against its
 * column and against its row. It serves the small diagonal blocks, and the candidates that failed
 * in their panels. */
#include "kernels/host/ldu/ldu.h"

static inline scalar *entry(const square *s, int32_t i, int32_t j) {
    return i >= j ? column_of(s->lower, j) + i : column_of(&s->upper, i) + j;
}

static inline void exchange(scalar *a, scalar *b) {
    const scalar kept = *a;
    *a = *b;
    *b = kept;
}

static void exchange_names(const square *s, int32_t *order, int32_t a, int32_t b) {
    const int32_t kept = order[a];
    order[a] = order[b];
    order[b] = kept;
    s->lower->is_odd ^= true;
}

void swap_rows(const square *s, int32_t a, int32_t b) {
    if (a == b) return;
    for (int32_t j = 0; j < s->lower->rows; j++) exchange(entry(s, a, j), entry(s, b, j));
    exchange_names(s, s->lower->row_order, a, b);
}

void swap_columns(const square *s, int32_t a, int32_t b) {
    if (a == b) return;
    for (int32_t i = 0; i < s->lower->rows; i++) exchange(entry(s, i, a), entry(s, i, b));
    exchange_names(s, s->lower->order, a, b);
}

void swap_both(const square *s, int32_t a, int32_t b) {
    swap_rows(s, a, b);
    swap_columns(s, a, b);
}

/* largest_in_row and largest_in_column look at all that is not yet eliminated. */
static real largest_in_row(const square *s, int32_t i) {
    real largest = largest_of(column_of(&s->upper, i), i + 1, tested_rows(s->lower));
    for (int32_t j = s->lower->pivots; j <= i; j++)
        largest = larger(magnitude(column_of(s->lower, j)[i]), largest);
    return largest;
}

static real largest_in_column(const square *s, int32_t j) {
    real largest = largest_of(column_of(s->lower, j), j, tested_rows(s->lower));
    for (int32_t i = s->lower->pivots; i < j; i++)
        largest = larger(magnitude(column_of(&s->upper, i)[j]), largest);
    return largest;
}

/* best_row returns the candidate from `first` on that has the largest entry of column j. */
static int32_t best_row(const square *s, int32_t first, int32_t j) {
    int32_t best = j;
    real largest = magnitude(*entry(s, j, j));
    for (int32_t i = first; i < s->lower->candidates; i++) {
        const real size = magnitude(*entry(s, i, j));
        if (size > largest) best = i, largest = size;
    }
    return best;
}

void seat_largest(const square *s) {
    for (int32_t j = s->lower->pivots; j < s->lower->candidates; j++)
        swap_rows(s, j, best_row(s, j, j));
}

/* eliminate_at moves entry (i, j) to the next place on the diagonal, and eliminates it. A null
 * pivot drops its row and its column. */
static void eliminate_at(square *s, int32_t i, int32_t j, bool is_null) {
    const int32_t k = s->lower->pivots, rows = s->lower->rows;
    swap_rows(s, j, i);
    swap_both(s, k, j);
    scalar *restrict l = column_of(s->lower, k), *restrict u = column_of(&s->upper, k);
    scalar *d = (scalar *)s->lower->d + 2 * (int64_t)k;
    d[0] = is_null ? 0 : l[k], d[1] = 0;
    const scalar inverse = inverse_of_single(d[0], k).diagonal;
    for (int32_t c = k + 1; c < s->lower->candidates && !is_null; c++) {
        scalar *restrict column = column_of(s->lower, c), *restrict row = column_of(&s->upper, c);
        const scalar in_column = u[c] * inverse, in_row = l[c] * inverse;
        for (int32_t r = c; r < rows; r++) {
            column[r] -= l[r] * in_column;
            row[r] -= u[r] * in_row;
        }
    }
    l[k] = u[k] = 1;
    for (int32_t r = k + 1; r < rows; r++) l[r] *= inverse, u[r] *= inverse;
    count_pivots(s, 1);
}

static bool passes(const square *s, int32_t i, int32_t j, real in_column, pivot_rule rule) {
    const real size = magnitude(*entry(s, i, j));
    return single_passes(size, in_column, rule.threshold) &&
           single_passes(size, largest_in_row(s, i), rule.threshold);
}

/* A null column shows that the matrix is singular, but not which equation can be spared. So it
 * waits for a null row, which a root is certain to have. */
static int32_t null_row(const square *s, int32_t j, pivot_rule rule) {
    if (largest_in_row(s, j) < rule.null_column) return j;
    for (int32_t i = s->lower->pivots; i < s->lower->candidates; i++)
        if (magnitude(*entry(s, i, i)) < rule.null_column &&
            largest_in_row(s, i) < rule.null_column)
            return i;
    return -1;
}

/* try_column prefers the diagonal, for which the ordering was made. */
static bool try_column(square *s, int32_t j, pivot_rule rule, bool whole_front) {
    const real in_column = largest_in_column(s, j);
    const bool is_null = in_column < rule.null_column;
    int32_t i = j;
    if (is_null) {
        i = whole_front ? null_row(s, j, rule) : -1;
    } else if (!passes(s, j, j, in_column, rule)) {
        i = best_row(s, s->lower->pivots, j);
        if (i == j || !passes(s, i, j, in_column, rule)) i = -1;
    }
    if (i >= 0) eliminate_at(s, i, j, is_null);
    return i >= 0;
}

/* It goes round the columns until all that remain have failed in a row. */
void search_square(square *s, pivot_rule rule, bool whole_front) {
    const dense_front *front = s->lower;
    int32_t j = front->pivots;
    for (int32_t failures = 0; failures < front->candidates - front->pivots;) {
        failures = try_column(s, j, rule, whole_front) ? 0 : failures + 1;
        j = j + 1 < front->candidates ? max32(j + 1, front->pivots) : front->pivots;
    }
}
