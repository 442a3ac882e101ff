/* L D U of a small front, from its inputs to its contribution. */
#include "kernels/host/ldu/ldu.h"
#include "kernels/host/small_front.h"

void factor_small_square(dense_front *front, const front_inputs *inputs, const pivot_rule *rule,
                         void *scratch, contribution *result) {
    dense_front lower = padded_view(front, scratch);
    lower.u = (scalar *)scratch + small_square_values(front->rows);
    lower.row_order = front->row_order;
    square s = square_of(&lower);
    assemble_small(lower, inputs, 0);
    assemble_small(s.upper, inputs, 1);
    search_square(&s, strict_rule(rule), false);
    search_square(&s, *rule, true);
    front->pivots = lower.pivots;
    front->is_odd = lower.is_odd;
    store_small(lower, front->l);
    store_small(s.upper, front->u);
    shape_result(front, result);
    result->upper = (scalar *)result->values + result->ld * result->ld;
    contribute_small(lower, lower.u, result->values);
    contribute_small(s.upper, lower.l, result->upper);
}
