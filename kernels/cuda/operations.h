/* The operations of one scalar type, which the units define and table.c collects. kernels/gpu.h has
 * their contracts. */
#ifndef KERNELS_CUDA_OPERATIONS_H
#define KERNELS_CUDA_OPERATIONS_H
#include "kernels/gpu.h"
#include "kernels/scalar.h"

/* OF_SCALAR is TYPED for the code that symmetric and Hermitian matrices share, which is compiled as
 * for the symmetric ones. */
#if !IS_HERMITIAN
#define OF_SCALAR(name) TYPED(name)
#elif IS_SINGLE
#define OF_SCALAR(name) __asm__(#name "_3")
#else
#define OF_SCALAR(name) __asm__(#name "_2")
#endif

void load_values(gpu *g, const gpu_matrix *a, const void *values) TYPED(cuda_load_values);
void scale_rows(gpu *g, const gpu_matrix *a, const scaling_step *step) OF_SCALAR(cuda_scale_rows);
void find_asymmetry(gpu *g, const gpu_matrix *a, const void *values) TYPED(cuda_find_asymmetry);
void load_both_sides(gpu *g, const gpu_matrix *a, const void *values)
    OF_SCALAR(cuda_load_both_sides);
void peel_columns(gpu *g, const gpu_matrix *a) OF_SCALAR(cuda_peel_columns);
void round_units(gpu *g, const gpu_matrix *a, double *scale) TYPED(cuda_round_units);
void gather_scaled(gpu *g, const gpu_matrix *a, gathered_entries list, scaled_copy copy)
    TYPED(cuda_gather_scaled);

void assemble_ldlt(gpu *g, const gpu_factors *factors, const gpu_wave *wave)
    OF_SCALAR(cuda_assemble_ldlt);
void eliminate_ldlt(gpu *g, const gpu_factors *factors, const gpu_wave *wave, int32_t steps)
    OF_SCALAR(cuda_eliminate_ldlt);
void search_ldlt(gpu *g, const gpu_factors *factors, const gpu_wave *wave)
    OF_SCALAR(cuda_search_ldlt);
void adopt_cholesky(gpu *g, const gpu_factors *factors, int32_t f, int32_t order,
                    const int32_t *info) OF_SCALAR(cuda_adopt_cholesky);

void assemble_ldu(gpu *g, const gpu_factors *factors, const gpu_wave *wave)
    OF_SCALAR(cuda_assemble_ldu);
void eliminate_ldu(gpu *g, const gpu_factors *factors, const gpu_wave *wave, int32_t steps)
    OF_SCALAR(cuda_eliminate_ldu);
void search_ldu(gpu *g, const gpu_factors *factors, const gpu_wave *wave)
    OF_SCALAR(cuda_search_ldu);

void survey(gpu *g, const gpu_factors *factors, const gpu_wave *wave, const gpu_wave *next)
    OF_SCALAR(cuda_survey);
void contribute(gpu *g, const gpu_factors *factors, const gpu_wave *wave)
    OF_SCALAR(cuda_contribute);
void summarize(gpu *g, const gpu_factors *factors, const gpu_wave *all, factor_summary *parts)
    TYPED(cuda_summarize);

void forward(gpu *g, const gpu_factors *factors, const gpu_wave *wave, gpu_sweep sweep)
    OF_SCALAR(cuda_forward);
void backward(gpu *g, const gpu_factors *factors, const gpu_wave *wave, gpu_sweep sweep)
    OF_SCALAR(cuda_backward);
void move_candidates(gpu *g, const gpu_factors *factors, const gpu_wave *wave, gpu_sweep sweep,
                     bool inward) OF_SCALAR(cuda_move_candidates);

void to_tree_order(gpu *g, dense_block b, row_transform transform, void *x)
    OF_SCALAR(cuda_to_tree_order);
void from_tree_order(gpu *g, const void *x, row_transform transform, const dense_block *base,
                     dense_block result) OF_SCALAR(cuda_from_tree_order);
void residual(gpu *g, const gpu_matrix *a, const residual_job *job) OF_SCALAR(cuda_residual);
void find_not_finite(gpu *g, gpu_results *results, dense_block b) OF_SCALAR(cuda_find_not_finite);
void find_errors_of_members(gpu *g, const gpu_matrix *a, const member_job *job)
    OF_SCALAR(cuda_find_errors_of_members);
void copy_block(gpu *g, dense_block from, dense_block to) OF_SCALAR(cuda_copy_block);
void conjugate_block(gpu *g, dense_block block) OF_SCALAR(cuda_conjugate_block);
void lift_block(gpu *g, const gpu_matrix *a, bool transposed, dense_block block)
    OF_SCALAR(cuda_lift_block);
void subtract_couplings(gpu *g, couplings list, span rows, int32_t columns, void *x)
    OF_SCALAR(cuda_subtract_couplings);
void run_fused(gpu *g, const gpu_matrix *a, const fused_kernel *kernel) TYPED(cuda_run_fused);
void narrow_block(gpu *g, narrowed_block block) OF_SCALAR(cuda_narrow_block);
void widen_block(gpu *g, narrowed_block block) OF_SCALAR(cuda_widen_block);
void write_root_sums(gpu *g, root_sums root, int32_t first, dense_block result)
    TYPED(cuda_write_root_sums);

void take_inverse_steps(gpu *g, const struct inversion *z, const struct step_batch *batch)
    TYPED(cuda_take_inverse_steps);
void subtract_inverse_products(gpu *g, const struct inversion *z, const struct step_batch *batch)
    OF_SCALAR(cuda_subtract_inverse_products);

/* Each of these brings the code of one unit to the card. */
void load_front_code(gpu *g) OF_SCALAR(cuda_load_front_code);
void load_ldu_code(gpu *g) OF_SCALAR(cuda_load_ldu_code);
void load_solve_code(gpu *g) OF_SCALAR(cuda_load_solve_code);
void load_vector_code(gpu *g) OF_SCALAR(cuda_load_vector_code);
void load_sparse_code(gpu *g) TYPED(cuda_load_sparse_code);

#endif
