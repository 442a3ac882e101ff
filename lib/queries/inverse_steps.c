/* The steps that complete a front's Z. They go by panels J of pivots, from the last to the first.
 * With T for all the rows after J,
 *
 *     Z(T,J) = −Z(T,T) L(T,J) L(J,J)⁻¹
 *     Z(J,J) L(J,J) = U(J,J)⁻¹ D⁻¹ − Z(J,T) L(T,J)
 *
 * and the lower triangle of the second is the same problem again, on narrower panels. That takes
 * twice the flops of the factorization, nearly all in the first product. */
#include "lib/queries/inverse.h"

typedef struct {
    const step_taker *taker;
    int32_t front;
} stepper;

static void take(stepper s, inverse_step_kind kind, span rows, span columns) {
    s.taker->take(s.taker->context, &(inverse_step){kind, s.front, rows, columns});
}

static void subtract_product(stepper s, span rows, span columns, span depth) {
    s.taker->take(s.taker->context, &(inverse_step){PRODUCT_STEP, s.front, rows, columns, depth});
}

static void solve(stepper s, span rows, span columns) {
    if (length(columns) <= INVERSE_BLOCK) {
        take(s, SOLVE_STEP, rows, columns);
        return;
    }
    const int32_t middle = columns.first + (int32_t)round_up(length(columns) / 2, INVERSE_BLOCK);
    const span left = {columns.first, middle}, right = {middle, columns.end};
    solve(s, rows, right);
    subtract_product(s, rows, left, right);
    solve(s, rows, left);
}

/* complete finishes the square of these rows, of which the first are the `pivots`. */
static void complete(stepper s, span rows, span pivots, int32_t width) {
    if (length(rows) <= INVERSE_BLOCK) {
        take(s, DIAGONAL_STEP, rows, pivots);
        return;
    }
    for (int32_t k = count_tiles(length(pivots), width) - 1; k >= 0; k--) {
        const int32_t first = pivots.first + k * width;
        const span panel = {first, min32(first + width, pivots.end)}, after = {panel.end, rows.end};
        if (length(after) > 0) {
            subtract_product(s, after, panel, after);
            solve(s, after, panel);
            subtract_product(s, panel, panel, after);
        }
        complete(s, panel, panel, INVERSE_BLOCK);
    }
}

void take_steps(const step_taker *taker, int32_t f, const inverted_front *front) {
    const stepper s = {taker, f};
    const span rows = {0, front->factor.rows};
    take(s, INHERIT_STEP, rows, rows);
    take(s, PLACE_STEP, rows, rows);
    complete(s, rows, (span){0, front->factor.pivots}, taker->panel_width);
    if (front->first_entry < front->end_entry) take(s, PICK_STEP, rows, rows);
}

inverted_front describe_front(const assembly_tree *tree, const sorted_entries *sorted, int32_t f,
                              dense_front factor) {
    return (inverted_front){.factor = factor,
                            .first = tree->first[f],
                            .own = own_pivots(tree, f),
                            .parent = tree->parent[f],
                            .parent_row = tree->parent_row + tree->border_start[f],
                            .ld = leading_dimension(factor.rows),
                            .first_entry = sorted->start[f],
                            .end_entry = sorted->start[f + 1]};
}

static int64_t bytes_of_half(const runtime *run, const inverted_front *front) {
    return round_up(front->ld * front->factor.rows * run->kernels->scalar_bytes, CACHE_LINE);
}

int64_t bytes_of_z(const runtime *run, const inverted_front *front) {
    return halves_of(&front->factor) * bytes_of_half(run, front);
}

void give_z(const runtime *run, inverted_front *front, void *memory) {
    front->z[0] = memory;
    front->z[1] = (char *)memory + other_half(front, 0) * bytes_of_half(run, front);
}
