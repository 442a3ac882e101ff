/* What the files of the L D U elimination share. */
#ifndef KERNELS_HOST_LDU_LDU_H
#define KERNELS_HOST_LDU_LDU_H
#include "kernels/host/variant.h"

/* A square is a front under elimination, with a view of its upper half. */
typedef struct {
    dense_front *lower;
    dense_front upper;
} square;

static inline square square_of(dense_front *front) {
    return (square){front, half_of_front(front, 1)};
}

static inline void count_pivots(square *s, int32_t more) {
    s->upper.pivots = s->lower->pivots += more;
}

/* These three exchange candidates that are not yet eliminated: rows, columns, or both. */
void swap_rows(const square *s, int32_t a, int32_t b) OF_VARIANT(swap_rows);
void swap_columns(const square *s, int32_t a, int32_t b) OF_VARIANT(swap_columns);
void swap_both(const square *s, int32_t a, int32_t b) OF_VARIANT(swap_both);

/* search_square eliminates, one at a time, every remaining pivot that passes against its whole row
 * and column. Null pivots count only in a `whole_front`: a diagonal block cannot tell. */
void search_square(square *s, pivot_rule rule, bool whole_front) OF_VARIANT(search_square);
/* seat_largest brings a large entry of each remaining column to the diagonal. */
void seat_largest(const square *s) OF_VARIANT(seat_largest);

int64_t scratch_for_square(int32_t rows, int32_t candidates) OF_VARIANT(scratch_for_square);
void eliminate_square(dense_front *front, pivot_rule rule, void *scratch, host_team team)
    OF_VARIANT(eliminate_square);
void factor_small_square(dense_front *front, const front_inputs *inputs, const pivot_rule *rule,
                         void *scratch, contribution *result) OF_VARIANT(factor_small_square);

#endif
