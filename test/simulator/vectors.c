/* Right-hand sides outside the tree, by the host's kernels. */
#include "kernels/members.h"
#include "kernels/subspace.h"
#include "test/simulator/typed.h"

static void expect_block(const gpu *g, dense_block block, dense_block like) {
    insist(block.columns > 0 && block.columns <= GPU_MAX_COLUMNS && block.ld >= block.rows &&
               block.rows == like.rows && block.columns == like.columns,
           "blocks of one shape, which the kernels take");
    EXPECT_SCALARS(g, block.values, (block.columns - 1) * block.ld + block.rows);
}

static void expect_transform(const gpu *g, row_transform transform, dense_block block,
                             const void *in_tree_order) {
    expect_block(g, block, block);
    EXPECT_ARRAY(g, transform.position, block.rows);
    EXPECT_ARRAY(g, transform.scale, block.rows);
    EXPECT_SCALARS(g, in_tree_order, (int64_t)block.rows * block.columns);
}

void run_to_tree_order(gpu *g, const command *c) {
    expect_transform(g, c->transform, c->b, c->to);
    host_kernels_for(SCALAR_TYPE)->to_tree_order(c->b, c->transform, c->to, 1);
}

void run_from_tree_order(gpu *g, const command *c) {
    const dense_block *base = c->b.values ? &c->b : NULL;
    expect_transform(g, c->transform, c->x, c->from);
    if (base) expect_block(g, *base, c->x);
    host_kernels_for(SCALAR_TYPE)->from_tree_order(c->from, c->transform, base, c->x, 1);
}

void run_residual(gpu *g, const command *c) {
    expect_matrix(g, &c->a);
    expect_block(g, c->b, c->x);
    expect_block(g, c->x, c->x);
    expect_block(g, c->r, c->x);
    const host_kernels *kernels = host_kernels_for(SCALAR_TYPE);
    gpu_results *results = c->a.results;
    for (int32_t k = 0; k < c->x.columns; k++) {
        const residual_job job = {one_column(c->b, k), one_column(c->x, k), one_column(c->r, k),
                                  c->number};
        kernels->find_norms(&c->a.csr, job.x, &results->norms[k], 1);
        kernels->residual(&c->a.csr, &job, &results->norms[k], &results->error[k], 1);
    }
}

void run_member_errors(gpu *g, const command *c) {
    const member_job *job = &c->members;
    const csr_matrix *a = &c->a.csr;
    expect_matrix(g, &c->a);
    expect_block(g, job->b, job->x);
    expect_block(g, job->x, job->x);
    EXPECT_ARRAY(g, job->norms, (int64_t)job->members * job->x.columns);
    EXPECT_ARRAY(g, job->error, job->members);
    const int32_t rows = a->n / job->members;
    for (int32_t k = 0; k < job->members * job->x.columns; k++) {
        const int32_t member = k % job->members, column = k / job->members;
        vector_norms *norms = &job->norms[k];
        for (int32_t i = member * rows; i < (member + 1) * rows; i++) {
            const scalar x = vector_of(job->x, column)[i];
            *norms = (vector_norms){fmax(norms->plain, full_magnitude(x)),
                                    fmax(norms->scaled, scaled_size(a, i, x))};
        }
        for (int32_t i = member * rows; i < (member + 1) * rows; i++)
            job->error[member] =
                fmax(job->error[member], error_in_member(a, job, i, column, *norms));
    }
}

void run_find_not_finite(gpu *g, const command *c) {
    gpu_results *results = c->to;
    const dense_block b = c->b;
    EXPECT_ARRAY(g, results, 1);
    expect_block(g, b, b);
    results->not_finite = 0;
    for (int32_t k = 0; k < b.columns && !results->not_finite; k++) {
        const int64_t i =
            host_kernels_for(SCALAR_TYPE)->find_not_finite(vector_of(b, k), b.rows, 1);
        if (i >= 0) results->not_finite = (int64_t)(b.columns - k) * b.rows - i;
    }
}

void run_copy_block(gpu *g, const command *c) {
    expect_block(g, c->b, c->x);
    expect_block(g, c->x, c->x);
    copy_block(c->b, c->x);
}

void run_conjugate(gpu *g, const command *c) {
    expect_block(g, c->x, c->x);
    host_kernels_for(SCALAR_TYPE)->conjugate(c->x);
}

void run_lift(gpu *g, const command *c) {
    expect_other_sides(g, &c->a);
    expect_block(g, c->x, c->x);
    host_kernels_for(SCALAR_TYPE)->lift(&c->a.csr, &c->a.other, c->transposed, c->x, 1);
}

void run_subtract_couplings(gpu *g, const command *c) {
    const couplings list = c->coupled;
    EXPECT_ARRAY(g, list.start, c->rows.end + 1);
    EXPECT_ARRAY(g, list.unknown, list.start[c->rows.end]);
    EXPECT_SCALARS(g, list.values, list.start[c->rows.end]);
    EXPECT_SCALARS(g, c->to, c->rows.end * c->count);
    host_kernels_for(SCALAR_TYPE)->subtract_couplings(list, c->rows, (int32_t)c->count, c->to);
}

void run_write_root_sums(gpu *g, const command *c) {
    const dense_block result = c->x;
    insist(c->count + result.columns <= result.rows, "columns that the root has");
    EXPECT_ARRAY(g, c->root.row, result.rows);
    EXPECT_SCALARS(g, c->root.sums.values, contribution_values(&c->root.sums));
    EXPECT_SCALARS(g, result.values, (result.columns - 1) * result.ld + result.rows);
    for (int32_t j = 0; j < result.columns; j++)
        for (int32_t k = 0; k < result.rows; k++)
            vector_of(result, j)[k] = root_sum(&c->root, k, (int32_t)c->count + j);
}
