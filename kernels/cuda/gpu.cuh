/* An open device. */
#ifndef KERNELS_CUDA_GPU_CUH
#define KERNELS_CUDA_GPU_CUH
#include "kernels/gpu.h"

#include <algorithm>
#include <cuda.h>
#include <cuda_runtime.h>
#include <nvtx3/nvToolsExt.h>

struct gpu {
    int number;
    int processors, shared_bytes; /* multiprocessors, and the most shared memory of a block */
    bool overlaps_launches;
    gpu_rates rates;
    CUcontext callers_context;
    cudaStream_t stream, side_stream; /* the second is made on first need */
    cudaEvent_t events[GPU_EVENTS], callers_work;
    cudaEvent_t *stamps;
    int64_t stamp_count;
    int32_t step,
        updated_at; /* of panels in the wave at hand; and the last that an update followed */
    char error[200];
};

/* Keeps the first failure, and returns true if there has been none. */
bool check(gpu *g, cudaError_t status, const char *doing);
void clear(gpu *g, void *data, int64_t bytes);

#endif
