/* Threshold pivoting with 1×1 and 2×2 pivots, one pivot at a time and right-looking. It serves the
 * small diagonal blocks, and the candidates that failed in their panels. */
#include "kernels/host/ldlt/padded.h"

static scalar *entry(const dense_front *front, int32_t i, int32_t j) {
    return i > j ? column_of(front, j) + i : column_of(front, i) + j;
}

static void exchange(scalar *a, scalar *b) {
    scalar kept = *a;
    *a = *b;
    *b = kept;
}

void swap_candidates(const dense_front *front, int32_t a, int32_t b) {
    if (a == b) return;
    for (int32_t k = 0; k < front->rows; k++)
        if (k != a && k != b) exchange(entry(front, a, k), entry(front, b, k));
    exchange(entry(front, a, a), entry(front, b, b));
    if (IS_HERMITIAN) {
        const int32_t upper = min32(a, b), lower = max32(a, b);
        for (int32_t k = upper + 1; k <= lower; k++) { /* these crossed the diagonal */
            *entry(front, k, upper) = mirrored(*entry(front, k, upper));
            if (k < lower) *entry(front, lower, k) = mirrored(*entry(front, lower, k));
        }
    }
    int32_t kept = front->order[a];
    front->order[a] = front->order[b];
    front->order[b] = kept;
}

/* The entries of a column off the diagonal, in the rows that are not yet eliminated. */
typedef struct {
    int32_t partner;     /* the candidate with the largest entry, or -1 */
    real at_partner;     /* that entry */
    real among_the_rest; /* the largest other one */
} column_survey;

static column_survey survey(const dense_front *front, int32_t j, int32_t skipped) {
    column_survey s = {-1, 0,
                       largest_of(column_of(front, j), front->candidates, tested_rows(front))};
    for (int32_t i = front->pivots; i < front->candidates; i++) {
        if (i == j || i == skipped) continue;
        const real size = magnitude(*entry(front, i, j));
        s.among_the_rest = larger(s.among_the_rest, size > s.at_partner ? s.at_partner : size);
        if (size > s.at_partner) s.partner = i, s.at_partner = size;
    }
    return s;
}

static real largest_in(column_survey s) { return larger(s.at_partner, s.among_the_rest); }

static bool pairs_with_partner(const dense_front *front, int32_t j, column_survey s, double u) {
    if (s.at_partner < NULL_COLUMN) return false;
    const scalar b = pair_scale(*entry(front, j, s.partner));
    const scalar a = *entry(front, j, j) / b, c = *entry(front, s.partner, s.partner) / b;
    return pair_passes((pair_magnitudes){magnitude(a), magnitude(c), magnitude(a * c - 1),
                                         s.among_the_rest / s.at_partner,
                                         largest_in(survey(front, s.partner, j)) / s.at_partner},
                       u);
}

/* Eliminates the first remaining candidate, with this pivot. */
static void eliminate_single(dense_front *front, scalar pivot) {
    const int32_t k = front->pivots++, rows = front->rows;
    scalar *d = front->d, *restrict x = column_of(front, k);
    d[2 * (int64_t)k] = on_diagonal(pivot);
    d[2 * (int64_t)k + 1] = 0;
    const scalar inverse = row_of_inverse(d, k).diagonal;
    if (is_padded(front)) {
        apply_single(*front, k, inverse);
        return;
    }
    for (int32_t j = k + 1; j < front->candidates && pivot != 0; j++) {
        scalar *restrict column = column_of(front, j);
        const scalar l = mirrored(x[j]) * inverse;
        for (int32_t i = j; i < rows; i++) column[i] -= x[i] * l;
    }
    x[k] = 1;
    for (int32_t i = k + 1; i < rows; i++) x[i] *= inverse;
}

/* Eliminates the first two remaining candidates together. */
static void eliminate_pair(dense_front *front) {
    const int32_t k = front->pivots, rows = front->rows;
    scalar *restrict x = column_of(front, k), *restrict y = column_of(front, k + 1);
    scalar *d = (scalar *)front->d + 2 * (int64_t)k;
    d[0] = on_diagonal(x[k]), d[1] = x[k + 1], d[2] = on_diagonal(y[k + 1]), d[3] = 0;
    const pivot_row first = row_of_inverse(d, 0), second = row_of_inverse(d, 1);
    front->pivots += 2;
    if (is_padded(front)) {
        apply_pair(*front, k, first, second);
        return;
    }
    for (int32_t j = k + 2; j < front->candidates; j++) {
        scalar *restrict column = column_of(front, j);
        const scalar lx = mirrored(x[j]) * first.diagonal + mirrored(y[j]) * first.beside;
        const scalar ly = mirrored(y[j]) * second.diagonal + mirrored(x[j]) * second.beside;
        for (int32_t i = j; i < rows; i++) column[i] -= x[i] * lx + y[i] * ly;
    }
    x[k] = 1, x[k + 1] = 0, y[k + 1] = 1;
    for (int32_t i = k + 2; i < rows; i++) {
        const scalar xi = x[i], yi = y[i];
        x[i] = xi * first.diagonal + yi * mirrored(first.beside);
        y[i] = yi * second.diagonal + xi * mirrored(second.beside);
    }
}

/* Eliminates candidate j, alone or with a partner, if it passes. */
static bool try_candidate(dense_front *front, int32_t j, pivot_rule rule, bool whole_columns) {
    const double u = rule.threshold;
    const int32_t next = front->pivots;
    const scalar pivot = on_diagonal(*entry(front, j, j));
    if (j == next && magnitude(pivot) >= rule.null_column &&
        single_passes(magnitude(pivot), largest_of(column_of(front, j), j + 1, tested_rows(front)),
                      u)) {
        eliminate_single(front, pivot);
        return true;
    }
    const column_survey s = survey(front, j, -1);
    const bool null = magnitude(pivot) < rule.null_column && largest_in(s) < rule.null_column;
    if (null ? whole_columns : single_passes(magnitude(pivot), largest_in(s), u)) {
        swap_candidates(front, next, j);
        eliminate_single(front, null ? 0 : pivot);
        return true;
    }
    if (null || !pairs_with_partner(front, j, s, u)) return false;
    swap_candidates(front, next, min32(j, s.partner));
    swap_candidates(front, next + 1, max32(j, s.partner));
    eliminate_pair(front);
    return true;
}

void seat_partners(const dense_front *front) {
    for (dense_front rest = *front; rest.pivots + 2 < rest.candidates; rest.pivots += 2) {
        const int32_t partner = survey(&rest, rest.pivots, -1).partner;
        if (partner >= 0) swap_candidates(front, rest.pivots + 1, partner);
    }
}

static void take_pivots_in_order(dense_front *front, pivot_rule rule) {
    while (front->pivots < front->candidates) {
        const scalar pivot = *entry(front, front->pivots, front->pivots);
        if (!passes_in_order(pivot, rule)) return;
        eliminate_single(front, pivot);
    }
}

void search_pivots(dense_front *front, pivot_rule rule, bool whole_columns) {
    if (rule.definite) {
        take_pivots_in_order(front, rule);
        return;
    }
    /* Go round the candidates until all that remain have failed in a row. */
    int32_t j = front->pivots;
    for (int32_t failures = 0; failures < front->candidates - front->pivots;) {
        failures = try_candidate(front, j, rule, whole_columns) ? 0 : failures + 1;
        j = j + 1 < front->candidates ? max32(j + 1, front->pivots) : front->pivots;
    }
}

void summarize_pivots(const dense_front *front, factor_summary *summary) {
    add_pivots(summary, front, 0, 1);
}

void summarize_fronts(const dense_front *fronts, const int32_t *first, const bool *skipped,
                      span range, factor_summary *summary) {
    factor_summary sum = *summary;
    double product = 1;
    for (int32_t f = range.first; f < range.end; f++) {
        if (skipped[f]) continue;
        add_sizes(&sum, &fronts[f], first[f]);
        product = multiply_pivots(&sum, &fronts[f], 0, 1, product);
    }
    sum.log_abs_determinant += log(product);
    *summary = sum;
}
