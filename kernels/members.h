/* The backward error of the members of a batch, which are the equal diagonal blocks of one matrix.
 */
#ifndef KERNELS_MEMBERS_H
#define KERNELS_MEMBERS_H
#include "kernels/entry.h"
#include "kernels/gpu.h"

/* error_in_member returns that of row i in column c, by the norms of its own member's x. */
HOST_AND_DEVICE double error_in_member(const csr_matrix *a, const member_job *job, int32_t i,
                                       int32_t c, vector_norms norms) {
    const scalar *x = (const scalar *)job->x.values + c * job->x.ld;
    const scalar b = ((const scalar *)job->b.values)[i + c * job->b.ld];
    row_product product = {0, 0};
    for (int64_t p = a->start[i]; p < a->start[i + 1]; p++)
        add_term(&product, ((const scalar *)a->values)[p], x[a->column[p]]);
    const double least =
        fmin(job->floor * a->scaled_sum[i] * norms.scaled, a->row_sum[i] * norms.plain);
    return row_error((scalar)((wide_scalar)b - product.sum), b, wide_larger(least, product.size));
}

#endif
