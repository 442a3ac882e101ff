/* The simulated GPU's tables for one scalar type. */
#include "test/simulator/typed.h"

static void load_code(gpu *g) { (void)g; }

static void load_values(gpu *g, const gpu_matrix *a, const void *values) {
    enqueue(g, (command){run_load_values, values, .a = *a});
}

static void scale_rows(gpu *g, const gpu_matrix *a, const scaling_step *step) {
    enqueue(g, (command){run_scale_rows, .a = *a, .step = *step});
}

static void find_asymmetry(gpu *g, const gpu_matrix *a, const void *values) {
    enqueue(g, (command){run_find_asymmetry, values, .a = *a});
}

static void load_both(gpu *g, const gpu_matrix *a, const void *values) {
    enqueue(g, (command){run_load_both, values, .a = *a});
}

static void peel(gpu *g, const gpu_matrix *a) { enqueue(g, (command){run_peel, .a = *a}); }

static void round_units(gpu *g, const gpu_matrix *a, double *scale) {
    enqueue(g, (command){run_round_units, .to = scale, .a = *a});
}

static void gather_scaled(gpu *g, const gpu_matrix *a, gathered_entries list, scaled_copy copy) {
    enqueue(g, (command){run_gather_scaled, .a = *a, .list = list, .copy = copy});
}

static void assemble_ldlt(gpu *g, const gpu_factors *factors, const gpu_wave *wave) {
    insist(factors->halves == 1, "factors of the table's structure");
    enqueue(g, (command){run_assemble, .factors = *factors, .wave = *wave});
}

static void assemble_ldu(gpu *g, const gpu_factors *factors, const gpu_wave *wave) {
    insist(factors->halves == 2, "factors of the table's structure");
    enqueue(g, (command){run_assemble, .factors = *factors, .wave = *wave});
}

static void eliminate(gpu *g, const gpu_factors *factors, const gpu_wave *wave, int32_t steps) {
    enqueue(g, (command){run_eliminate, .count = steps, .factors = *factors, .wave = *wave});
}

static void search(gpu *g, const gpu_factors *factors, const gpu_wave *wave) {
    simulated_counts.searches++;
    enqueue(g, (command){run_search, .factors = *factors, .wave = *wave});
}

static void survey(gpu *g, const gpu_factors *factors, const gpu_wave *wave, const gpu_wave *next) {
    const gpu_wave none = {0};
    simulated_counts.surveys++;
    enqueue(g, (command){run_survey, .factors = *factors, .wave = wave ? *wave : none,
                         .next = next ? *next : none});
}

static void contribute(gpu *g, const gpu_factors *factors, const gpu_wave *wave) {
    enqueue(g, (command){run_contribute, .factors = *factors, .wave = *wave});
}

static void adopt_cholesky(gpu *g, const gpu_factors *factors, int32_t f, int32_t order,
                           const int32_t *info) {
    insist(order > GPU_TILE, "a large root");
    enqueue(g, (command){run_adopt_cholesky, info, .count = f, .factors = *factors});
}

static void summarize(gpu *g, const gpu_factors *factors, const gpu_wave *all,
                      factor_summary *parts) {
    enqueue(g, (command){run_summarize, factors->scale, parts, .factors = *factors, .wave = *all});
}

static void forward(gpu *g, const gpu_factors *factors, const gpu_wave *wave, gpu_sweep sweep) {
    g->swept_forward++;
    enqueue(g, (command){run_forward, .factors = *factors, .wave = *wave, .sweep = sweep});
}

static void backward(gpu *g, const gpu_factors *factors, const gpu_wave *wave, gpu_sweep sweep) {
    insist(g->swept_forward-- > 0, "a forward sweep before each backward one");
    enqueue(g, (command){run_backward, .factors = *factors, .wave = *wave, .sweep = sweep});
}

static void move_candidates(gpu *g, const gpu_factors *factors, const gpu_wave *wave,
                            gpu_sweep sweep, bool inward) {
    g->swept_forward += inward ? 1 : -1;
    enqueue(g, (command){inward ? run_into_candidates : run_out_of_candidates, .factors = *factors,
                         .wave = *wave, .sweep = sweep});
}

static void to_tree_order(gpu *g, dense_block b, row_transform transform, void *x) {
    enqueue(g, (command){run_to_tree_order, .to = x, .transform = transform, .b = b});
}

static void from_tree_order(gpu *g, const void *x, row_transform transform, const dense_block *base,
                            dense_block result) {
    enqueue(g, (command){run_from_tree_order, x, .transform = transform,
                         .b = base ? *base : (dense_block){0}, .x = result});
}

static void residual(gpu *g, const gpu_matrix *a, const residual_job *job) {
    enqueue(g, (command){run_residual, .a = *a, .b = job->b, .x = job->x, .r = job->r,
                         .number = job->floor});
}

static void find_not_finite(gpu *g, gpu_results *results, dense_block b) {
    enqueue(g, (command){run_find_not_finite, .to = results, .b = b});
}

static void queue_block_copy(gpu *g, dense_block from, dense_block to) {
    enqueue(g, (command){run_copy_block, .b = from, .x = to});
}

static void conjugate_vectors(gpu *g, dense_block block) {
    enqueue(g, (command){run_conjugate, .x = block});
}

static void lift(gpu *g, const gpu_matrix *a, bool transposed, dense_block block) {
    enqueue(g, (command){run_lift, .a = *a, .x = block, .transposed = transposed});
}

static void subtract_couplings(gpu *g, couplings list, span rows, int32_t columns, void *x) {
    enqueue(g, (command){run_subtract_couplings, .to = x, .count = columns, .coupled = list,
                         .rows = rows});
}

static void run_fused(gpu *g, const gpu_matrix *a, const fused_kernel *kernel) {
    enqueue(g, (command){run_queued_fused, .a = *a, .kernel = *kernel});
}

static void narrow(gpu *g, narrowed_block block) {
    enqueue(g, (command){run_narrow, .narrowed = block});
}

static void widen(gpu *g, narrowed_block block) {
    enqueue(g, (command){run_widen, .narrowed = block});
}

static void member_errors(gpu *g, const gpu_matrix *a, const member_job *job) {
    enqueue(g, (command){run_member_errors, .a = *a, .members = *job});
}

static void write_root_sums(gpu *g, root_sums root, int32_t first, dense_block result) {
    enqueue(g, (command){run_write_root_sums, .count = first, .x = result, .root = root});
}

static void invert(gpu *g, const inversion *z, const step_batch *batch) {
    queue_inverse_steps(g, SCALAR_TYPE, z, batch);
}

extern const gpu_kernels table TYPED(simulated_kernels);
extern const gpu_front_kernels ldlt_table TYPED(simulated_ldlt);
extern const gpu_front_kernels ldu_table TYPED(simulated_ldu);

const gpu_kernels table = {
    .load_values = load_values,
    .load_both = load_both,
    .peel = peel,
    .scale_rows = scale_rows,
    .find_asymmetry = find_asymmetry,
    .round_units = round_units,
    .gather_scaled = gather_scaled,
    .to_tree_order = to_tree_order,
    .from_tree_order = from_tree_order,
    .residual = residual,
    .find_not_finite = find_not_finite,
    .member_errors = member_errors,
    .copy_block = queue_block_copy,
    .conjugate = conjugate_vectors,
    .lift = lift,
    .subtract_couplings = subtract_couplings,
    .run_fused = run_fused,
    .narrow = narrow,
    .widen = widen,
    .write_root_sums = write_root_sums,
    .invert = invert,
    .load_code = load_code,
};

const gpu_front_kernels ldlt_table = {assemble_ldlt, eliminate,      search,    survey,
                                      contribute,    adopt_cholesky, summarize, forward,
                                      backward,      move_candidates};

const gpu_front_kernels ldu_table = {assemble_ldu, eliminate, search,  survey,   contribute,
                                     NULL,         summarize, forward, backward, move_candidates};
