/* The table of the operations on the fronts of an L D Lᵀ factorization, in one variant. */
#include "kernels/host/variant.h"

static void form_contribution(const dense_front *front, const front_inputs *inputs,
                              const contribution *result, host_team team) {
    contribute_half(front, front, inputs, result, team);
}

static void update_block(const dense_front *front, const dense_front *block, host_team team) {
    update_half_block(front, front, block, team);
}

extern const host_front_kernels table OF_VARIANT(ldlt);

const host_front_kernels table = {
    .scalar_bytes = sizeof(scalar),
    .thread_scratch_bytes = PACKED_TILE * sizeof(scalar),
    .kind = LDLT,
    .halves = 1,
    .type = SCALAR_TYPE,
    .real_bits = 8 * sizeof(real),
    .vector_lanes = LANES,
    .assemble = assemble_front,
    .eliminate_scratch_bytes = scratch_to_eliminate,
    .eliminate = eliminate_front,
    .contribute = form_contribution,
    .update_block = update_block,
    .factor_small = factor_small_front,
    .summarize = summarize_pivots,
    .summarize_range = summarize_fronts,
    .forward = solve_forward,
    .backward = solve_backward,
    .forward_twig = solve_twig_forward,
    .backward_run = solve_run_backward,
    .divide = divide_by_pivots,
    .invert = take_inverse_step,
};
