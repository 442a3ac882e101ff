/* The tables of one scalar type. */
#include "kernels/cuda/operations.h"

static void load_code(gpu *g) {
    load_sparse_code(g);
    load_vector_code(g);
    load_front_code(g);
    load_ldu_code(g);
    load_solve_code(g);
}

extern const gpu_kernels table TYPED(cuda_kernels);

const gpu_kernels table = {
    .load_values = load_values,
    .load_both = load_both_sides,
    .peel = peel_columns,
    .scale_rows = scale_rows,
    .find_asymmetry = find_asymmetry,
    .round_units = round_units,
    .gather_scaled = gather_scaled,
    .to_tree_order = to_tree_order,
    .from_tree_order = from_tree_order,
    .residual = residual,
    .member_errors = find_errors_of_members,
    .find_not_finite = find_not_finite,
    .copy_block = copy_block,
    .conjugate = conjugate_block,
    .lift = lift_block,
    .subtract_couplings = subtract_couplings,
    .run_fused = run_fused,
    .narrow = narrow_block,
    .widen = widen_block,
    .write_root_sums = write_root_sums,
    .invert = take_inverse_steps,
    .load_code = load_code,
};

extern const gpu_front_kernels ldlt_table TYPED(cuda_ldlt);

const gpu_front_kernels ldlt_table = {
    .assemble = assemble_ldlt,
    .eliminate = eliminate_ldlt,
    .search = search_ldlt,
    .survey = survey,
    .contribute = contribute,
    .adopt_cholesky = adopt_cholesky,
    .summarize = summarize,
    .forward = forward,
    .backward = backward,
    .move_candidates = move_candidates,
};

#if !IS_HERMITIAN
extern const gpu_front_kernels ldu_table TYPED(cuda_ldu);

const gpu_front_kernels ldu_table = {
    .assemble = assemble_ldu,
    .eliminate = eliminate_ldu,
    .search = search_ldu,
    .survey = survey,
    .contribute = contribute,
    .summarize = summarize,
    .forward = forward,
    .backward = backward,
    .move_candidates = move_candidates,
};
#endif
