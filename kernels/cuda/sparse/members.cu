/* The backward error of each member of a batch. A thread has one row of one column. */
#include "kernels/cuda/sparse/rows.cuh"

namespace {

/* The lanes of a warp may have different members. Most sizes are no new maximum. */
__device__ void raise_alone(double *largest, double size) {
    if (bits_of(size) > __ldcg((const size_bits *)largest))
        atomicMax((size_bits *)largest, bits_of(size));
}

__global__ void __launch_bounds__(ROW_THREADS)
    measure_members(csr_matrix a, member_job job, bool finds_norms) {
    follow_previous_kernel();
    const int32_t i = (int32_t)(thread_number() % a.n), c = (int32_t)(thread_number() / a.n);
    if (c >= job.x.columns) return;
    const int32_t member = i / (a.n / job.members);
    vector_norms *norms = &job.norms[(int64_t)c * job.members + member];
    if (finds_norms) {
        const scalar x = ((const scalar *)job.x.values)[i + c * job.x.ld];
        raise_alone(&norms->plain, full_magnitude(x));
        raise_alone(&norms->scaled, scaled_size(&a, i, x));
    } else {
        raise_alone(&job.error[member], error_in_member(&a, &job, i, c, *norms));
    }
}

} // namespace

void find_errors_of_members(gpu *g, const gpu_matrix *a, const member_job *job) {
    const launch_shape shape = {blocks_for((int64_t)a->csr.n * job->x.columns, ROW_THREADS),
                                ROW_THREADS};
    launch(g, measure_members, shape, a->csr, *job, true);
    launch(g, measure_members, shape, a->csr, *job, false);
}
