/* What the CUDA files share. kernels/gpu.h has the contracts of the operations. */
#ifndef KERNELS_CUDA_DEVICE_CUH
#define KERNELS_CUDA_DEVICE_CUH
#include "kernels/gpu.h"
#include "kernels/pivot.h"

#include <cublas_v2.h>
#include <cuda.h>
#include <cuda_runtime.h>

struct gpu {
    int number;
    CUcontext callers_context;
    cudaStream_t streams[GPU_STREAMS];
    cudaEvent_t events[GPU_EVENTS];
    cublasHandle_t blas;
    char error[200];
};

/* Keeps the first failure, and returns true if there has been none. */
bool check(gpu *g, cudaError_t status, const char *doing);
bool check(gpu *g, cublasStatus_t status, const char *doing);

void assemble_wave(gpu *g, const gpu_wave *wave);
void try_panels(gpu *g, const gpu_wave *wave);
void search_failed(gpu *g, const gpu_wave *wave);
void contribute_wave(gpu *g, const gpu_wave *wave);

/* Write the next panel, or all failed candidates, into `scaled`, updated with the pivots so far. */
void update_panels(gpu *g, const gpu_wave *wave);
void update_failed(gpu *g, const gpu_wave *wave);

/* Runs one small product, so that cuBLAS loads its kernels now. */
void warm_up_blas(gpu *g);

constexpr int WARP = 32;
constexpr unsigned WHOLE_WARP = ~0U;

/* A wave, as kernels see it. */
struct wave_view {
    const gpu_front *fronts;
    gpu_progress *progress;
    int32_t count;
    pivot_rule rule;
};

inline int32_t tiles_in(const gpu_wave *wave, gpu_tiling tiling) {
    const gpu_front &last = wave->on_host[wave->count - 1];
    return last.first_tile[tiling] + tiles_of(&last.factor, tiling);
}

inline void launch(gpu *g, void (*kernel)(wave_view), int32_t blocks, int threads,
                   const gpu_wave *wave) {
    if (blocks == 0 || g->error[0]) return;
    kernel<<<blocks, threads, 0, g->streams[COMPUTE_STREAM]>>>(
        wave_view{wave->fronts, wave->progress, wave->count, wave->rule});
    check(g, cudaGetLastError(), "starting a kernel");
}

struct tile_owner {
    const gpu_front &front;
    gpu_progress &progress;
    int32_t tile; /* among the front's own */
};

/* In a grid of one block for each tile of the wave, finds this block's front. */
__device__ inline tile_owner find_tile(const wave_view &wave, gpu_tiling tiling) {
    const int32_t block = (int32_t)blockIdx.x;
    int32_t low = 0;
    for (int32_t high = wave.count; high - low > 1;) {
        const int32_t middle = (low + high) / 2;
        if (wave.fronts[middle].first_tile[tiling] <= block)
            low = middle;
        else
            high = middle;
    }
    return {wave.fronts[low], wave.progress[low], block - wave.fronts[low].first_tile[tiling]};
}

/* A matrix by columns, in any memory. */
struct matrix_view {
    scalar *values;
    int64_t ld;

    __device__ scalar &operator()(int32_t i, int32_t j) const { return values[i + j * ld]; }
    /* Of a symmetric matrix that is stored below its diagonal. */
    __device__ scalar &lower(int32_t i, int32_t j) const { return (*this)(max(i, j), min(i, j)); }
    __device__ matrix_view from(int32_t i, int32_t j) const { return {&(*this)(i, j), ld}; }
};

/* One of a front's three matrices of rows × candidates. */
__device__ inline matrix_view columns_of(const gpu_front &front, void *values) {
    return {(scalar *)values, front.factor.ld};
}

template <class T>
__device__ inline void exchange(T &a, T &b) {
    const T kept = a;
    a = b;
    b = kept;
}

#endif
