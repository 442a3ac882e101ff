/* L D Lᵀ of a small front, from its inputs to its contribution. Each pivot is tested against its
 * whole column before it is taken, so there are no panels and nothing to take back. */
#include "kernels/host/ldlt/padded.h"
#include "kernels/host/small_front.h"

static inline bool passes_plainly(scalar pivot, real largest, pivot_rule rule) {
    return passes_in_order(pivot, rule) &&
           (rule.definite || single_passes(magnitude(pivot), largest, rule.threshold));
}

/* factor_in_registers takes an assembled front of so many rows, whose pivots all pass as they come.
 * Else it returns false. */
static inline __attribute__((always_inline)) bool
factor_in_registers(dense_front padded, int32_t rows, pivot_rule rule, scalar *l, scalar *result) {
    scalar a[REGISTER_ROWS][REGISTER_ROWS], *d = padded.d;
    for (int32_t j = 0; j < rows; j++)
        for (int32_t i = j; i < rows; i++) a[j][i] = ((scalar *)padded.l)[j * padded.ld + i];
#pragma GCC unroll 4
    for (int32_t k = 0; k < rows; k++, d += 2, l += rows) {
        const scalar pivot = on_diagonal(a[k][k]), inverse = 1 / pivot;
        real largest = 0;
        for (int32_t i = k + 1; i < rows; i++) largest = larger(magnitude(a[k][i]), largest);
        if (!passes_plainly(pivot, largest, rule)) return false;
        d[0] = pivot, d[1] = 0, l[k] = 1;
        for (int32_t j = k + 1; j < rows; j++) {
            l[j] = a[k][j] * inverse;
            for (int32_t i = j; i < rows; i++) a[j][i] -= a[k][i] * mirrored(a[k][j] * inverse);
        }
        if (k + 1 < padded.candidates) continue;
        for (int32_t j = k + 1, order = rows - j; j < rows; j++, result += order)
            for (int32_t i = j; i < rows; i++) result[i - k - 1] = a[j][i];
        break;
    }
    return true;
}

/* take_plain_pivots returns how many candidates have passed as they come, which is mostly all. */
static inline int32_t take_plain_pivots(dense_front padded, pivot_rule rule) {
    scalar *d = padded.d;
    const scalar *column = padded.l;
    for (int32_t k = 0; k < padded.candidates; k++, column += padded.ld, d += 2) {
        const scalar pivot = on_diagonal(column[k]);
        if (!passes_plainly(pivot, largest_of(column, k + 1, tested_rows(&padded)), rule)) return k;
        d[0] = pivot, d[1] = 0;
        apply_single(padded, k, 1 / pivot);
    }
    return padded.candidates;
}

static __attribute__((noinline)) void factor_padded(dense_front *front, const front_inputs *inputs,
                                                    const pivot_rule *rule, scalar *scratch,
                                                    contribution *result) {
    dense_front padded = padded_view(front, scratch);
    assemble_small(padded, inputs, 0);
    front->pivots = take_plain_pivots(padded, strict_rule(rule));
    if (front->pivots < front->candidates) {
        dense_front searched = padded_view(front, scratch);
        searched.pivots = front->pivots;
        search_pivots(&searched, strict_rule(rule), false);
        search_pivots(&searched, *rule, true);
        front->pivots = searched.pivots;
    }
    padded.pivots = front->pivots;
    store_small(padded, front->l);
    contribute_small(padded, padded.l, result->values);
}

static inline bool factor_tiny(dense_front *front, const front_inputs *inputs,
                               const pivot_rule *rule, scalar *scratch, contribution *result) {
    const int32_t rows = front->rows;
    if (rows > REGISTER_ROWS || front->candidates > inputs->entries.own || front->schur_rows)
        return false;
    const dense_front padded = {.rows = REGISTER_ROWS,
                                .candidates = inputs->entries.own,
                                .ld = round_up(REGISTER_ROWS, LANES),
                                .l = scratch,
                                .d = front->d,
                                .order = front->order};
    const pivot_rule strict = strict_rule(rule);
    assemble_small(padded, inputs, 0);
    front->pivots = front->candidates;
    return rows == 4 ? factor_in_registers(padded, 4, strict, front->l, result->values)
           : rows == 3
               ? factor_in_registers(padded, 3, strict, front->l, result->values)
               : rows == 2 && factor_in_registers(padded, 2, strict, front->l, result->values);
}

void factor_small_front(dense_front *front, const front_inputs *inputs, const pivot_rule *rule,
                        void *scratch, contribution *result) {
    if (!factor_tiny(front, inputs, rule, scratch, result))
        factor_padded(front, inputs, rule, scratch, result);
    shape_result(front, result);
}
