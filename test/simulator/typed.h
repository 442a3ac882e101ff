/* What the simulator's files share that are compiled for each scalar type. */
#ifndef TEST_SIMULATOR_TYPED_H
#define TEST_SIMULATOR_TYPED_H
#include "kernels/scalar.h"
#include "test/simulator/device.h"

#define EXPECT_SCALARS(g, array, count) EXPECT_ARRAY(g, (const scalar *)(array), count)

/* host_kernels_of returns the host's kernels on fronts of this many halves. */
static inline const host_front_kernels *host_kernels_of(int32_t halves) {
    return host_front_kernels_for(halves > 1 ? LDU : LDLT, SCALAR_TYPE);
}

/* values.c, vectors.c, fused.c, waves.c, panels.c, jobs.c and sweeps.c */
void expect_matrix(const gpu *g, const gpu_matrix *a) TYPED(expect_matrix);
void expect_other_sides(const gpu *g, const gpu_matrix *a) TYPED(expect_other_sides);
void expect_wave(const gpu *g, const gpu_factors *factors, const gpu_wave *wave) TYPED(expect_wave);
/* Whether this is the wave whose large fronts `g` has. One that was left untouched is not. */
bool is_at_hand(const gpu *g, const command *c) TYPED(is_at_hand);
void eliminate_completely(const gpu *g, dense_front *front, pivot_rule rule)
    TYPED(eliminate_completely);

operation run_load_values TYPED(run_load_values);
operation run_load_both TYPED(run_load_both);
operation run_peel TYPED(run_peel);
operation run_round_units TYPED(run_round_units);
operation run_scale_rows TYPED(run_scale_rows);
operation run_find_asymmetry TYPED(run_find_asymmetry);
operation run_gather_scaled TYPED(run_gather_scaled);
operation run_to_tree_order TYPED(run_to_tree_order);
operation run_from_tree_order TYPED(run_from_tree_order);
operation run_residual TYPED(run_residual);
operation run_find_not_finite TYPED(run_find_not_finite);
operation run_member_errors TYPED(run_member_errors);
operation run_copy_block TYPED(run_copy_block);
operation run_conjugate TYPED(run_conjugate);
operation run_lift TYPED(run_lift);
operation run_subtract_couplings TYPED(run_subtract_couplings);
operation run_write_root_sums TYPED(run_write_root_sums);
operation run_queued_fused TYPED(run_queued_fused);
operation run_narrow TYPED(run_narrow);
operation run_widen TYPED(run_widen);
operation run_assemble TYPED(run_assemble);
operation run_survey TYPED(run_survey);
operation run_contribute TYPED(run_contribute);
operation run_summarize TYPED(run_summarize);
operation run_eliminate TYPED(run_eliminate);
operation run_dense_job TYPED(run_dense_job);
operation run_adopt_cholesky TYPED(run_adopt_cholesky);
operation run_search TYPED(run_search);
operation run_forward TYPED(run_forward);
operation run_into_candidates TYPED(run_into_candidates);
operation run_out_of_candidates TYPED(run_out_of_candidates);
operation run_backward TYPED(run_backward);

#endif
