/* An open device, and how kernels are started on it. */
#ifndef KERNELS_CUDA_GPU_CUH
#define KERNELS_CUDA_GPU_CUH
#include "kernels/gpu.h"

#include <cuda_runtime.h>

struct gpu {
    int number;
    int processors, shared_bytes; /* multiprocessors, and the most shared memory of a block */
    bool overlaps_launches;
    gpu_rates rates;
    struct CUctx_st *callers_context;
    cudaStream_t stream, side_stream;
    cudaEvent_t events[GPU_EVENTS], callers_work;
    struct cublasContext *blas; /* NULL until it is needed, as is the next */
    struct cusolverDnContext *solver;
    cudaEvent_t *stamps;
    int64_t stamp_count;
    int32_t step; /* of panels, in the wave at hand */
    char error[200];
};

/* Keeps the first failure, and returns true if there has been none. */
bool check(gpu *g, cudaError_t status, const char *doing);
void clear(gpu *g, void *data, int64_t bytes);

/* maps.cu has these operations. */
void repeat(gpu *g, repetition r);
void list_sources(gpu *g, const gpu_tree *tree, const int64_t *first);
void take_contributions(gpu *g, const gpu_factors *factors, const handed_contribution *list,
                        int32_t count);

/* vendor.cu has the table of kernels/vendor.h, and frees what that has started on a device. */
extern const vendor_operations cuda_vendor;
void stop_vendor_libraries(gpu *g);

/* A profiler_range shows profilers a range of its name, for as long as it lives. */
struct profiler_range {
    explicit profiler_range(const char *name);
    ~profiler_range();
};

struct launch_shape {
    int64_t blocks;
    int threads;
    size_t shared_bytes = 0;
};

void start_kernel(gpu *g, const void *kernel, launch_shape shape, void **arguments);

/* A parameter of type `exactly<T>::type` converts its argument to T, and does not deduce T. */
template <class T>
struct exactly {
    using type = T;
};

template <class... Parameters>
static void launch(gpu *g, void (*kernel)(Parameters...), launch_shape shape,
                   typename exactly<Parameters>::type... arguments) {
    void *addresses[] = {&arguments...};
    start_kernel(g, (const void *)kernel, shape, addresses);
}

/* load_unit brings to the card all the kernels that were compiled together with this one. */
void load_unit(gpu *g, const void *kernel);

#endif
