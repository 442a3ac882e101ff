/* The table of the operations on the sparse matrix and on vectors, in one variant. */
#include "kernels/host/sparse/fused.h"
#include "kernels/host/sparse/sides.h"
#include "kernels/host/variant.h"

extern const host_kernels table OF_VARIANT(kernels);

const host_kernels table = {
    .scalar_bytes = sizeof(scalar),
    .type = SCALAR_TYPE,
    .real_bits = 8 * sizeof(real),
    .find_not_finite = first_not_finite,
    .are_plain = has_plain_diagonal,
    .load_values = load_matrix,
    .load_both = load_both_sides,
    .peel = peel_columns,
    .lift = lift_block,
    .conjugate = conjugate_block,
    .subtract_couplings = subtract_couplings,
    .scale_rows = take_scaling_step,
    .find_asymmetry = find_worst_pair,
    .scaled_entries = find_scaled_entries,
    .count_doublings = find_doublings,
    .gather_scaled = gather_scaled_columns,
    .to_tree_order = permute_in,
    .from_tree_order = permute_out,
    .find_norms = compute_norms,
    .residual = compute_residual,
    .run_fused = run_fused_kernel,
    .narrow = narrow_block,
    .widen = widen_block,
    .add_rows = add_to_rows,
    .multiply_rows = multiply_each_row,
    .project = project_rows,
};
