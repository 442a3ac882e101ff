/* The table of the operations on the fronts of an L D U factorization, in one variant. All but the
 * elimination are those of L D Lᵀ, once for each half. */
#include "kernels/host/ldu/ldu.h"

static front_inputs upper_inputs(const front_inputs *inputs) {
    front_inputs upper = *inputs;
    upper.half = 1;
    return upper;
}

static void assemble_halves(const dense_front *front, const front_inputs *inputs, host_team team) {
    const dense_front upper = half_of_front(front, 1);
    const front_inputs of_upper = upper_inputs(inputs);
    assemble_front(front, inputs, team);
    assemble_front(&upper, &of_upper, team);
}

static void contribute_halves(const dense_front *front, const front_inputs *inputs,
                              const contribution *result, host_team team) {
    const dense_front upper = half_of_front(front, 1);
    const front_inputs of_upper = upper_inputs(inputs);
    const contribution upper_result = half_of_contribution(result, 1);
    contribute_half(front, &upper, inputs, result, team);
    contribute_half(&upper, front, &of_upper, &upper_result, team);
}

static void update_halves(const dense_front *front, const dense_front *block, host_team team) {
    const dense_front upper = half_of_front(front, 1), upper_block = half_of_front(block, 1);
    update_half_block(front, &upper, block, team);
    update_half_block(&upper, front, &upper_block, team);
}

extern const host_front_kernels table OF_VARIANT(ldu);

const host_front_kernels table = {
    .scalar_bytes = sizeof(scalar),
    .thread_scratch_bytes = PACKED_TILE * sizeof(scalar),
    .kind = LDU,
    .halves = 2,
    .type = SCALAR_TYPE,
    .real_bits = 8 * sizeof(real),
    .vector_lanes = LANES,
    .assemble = assemble_halves,
    .eliminate_scratch_bytes = scratch_for_square,
    .eliminate = eliminate_square,
    .contribute = contribute_halves,
    .update_block = update_halves,
    .factor_small = factor_small_square,
    .summarize = summarize_pivots,
    .summarize_range = summarize_fronts,
    .forward = solve_forward,
    .backward = solve_backward,
    .forward_twig = solve_twig_forward,
    .backward_run = solve_run_backward,
    .divide = divide_by_pivots,
    .invert = take_inverse_step,
};
