/* The table of operations on CUDA: the device, its memory, streams and events. */
#include "kernels/cuda/device.cuh"

#include <cstdio>
#include <cstdlib>
#include <dlfcn.h>

bool check(gpu *g, cudaError_t status, const char *doing) {
    if (status != cudaSuccess && !g->error[0])
        snprintf(g->error, sizeof g->error, "%s, while %s", cudaGetErrorString(status), doing);
    return !g->error[0];
}

bool check(gpu *g, cublasStatus_t status, const char *doing) {
    if (status != CUBLAS_STATUS_SUCCESS && !g->error[0])
        snprintf(g->error, sizeof g->error, "cuBLAS status %d, while %s", (int)status, doing);
    return !g->error[0];
}

namespace {

/* The runtime cannot return a thread to "no device", and would start the caller's default one to
 * select it. The driver can. It is looked up, not linked, since it may be missing. */
struct driver_calls {
    decltype(&cuCtxGetCurrent) get_context;
    decltype(&cuCtxSetCurrent) set_context;
};

const driver_calls &driver() {
    static void *const library = dlopen("libcuda.so.1", RTLD_NOW);
    static const driver_calls calls = {
        library ? (decltype(&cuCtxGetCurrent))dlsym(library, "cuCtxGetCurrent") : nullptr,
        library ? (decltype(&cuCtxSetCurrent))dlsym(library, "cuCtxSetCurrent") : nullptr};
    return calls;
}

void enter(gpu *g) {
    driver().get_context(&g->callers_context);
    check(g, cudaSetDevice(g->number), "selecting the device");
    cudaGetLastError(); /* a failure of an earlier call on this thread is not this one's */
}

void leave(gpu *g) { driver().set_context(g->callers_context); }

void close_device(gpu *g) {
    enter(g);
    if (g->blas) cublasDestroy(g->blas);
    for (cudaEvent_t event : g->events)
        if (event) cudaEventDestroy(event);
    for (cudaStream_t stream : g->streams)
        if (stream) cudaStreamDestroy(stream);
    leave(g);
    free(g);
}

bool choose_device(gpu *g) {
    int count = 0;
    if (!driver().get_context || !driver().set_context) {
        snprintf(g->error, sizeof g->error, "there is no NVIDIA driver (libcuda.so.1)");
        return false;
    }
    if (!check(g, cudaGetDeviceCount(&count), "looking for a device")) return false;
    if (g->number == GPU_CURRENT_DEVICE)
        return check(g, cudaGetDevice(&g->number), "asking for the current device");
    if (g->number >= count)
        snprintf(g->error, sizeof g->error, "gpu_device is %d, but they are numbered 0 to %d",
                 g->number, count - 1);
    return g->number < count;
}

__global__ void do_nothing() {}

void start(gpu *g) {
    for (cudaStream_t &stream : g->streams)
        check(g, cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "creating a stream");
    for (cudaEvent_t &event : g->events)
        check(g, cudaEventCreateWithFlags(&event, cudaEventDisableTiming), "creating an event");
    if (g->error[0]) return;
    do_nothing<<<1, 1, 0, g->streams[COMPUTE_STREAM]>>>();
    if (check(g, cudaGetLastError(), "trying a kernel") &&
        check(g, cublasCreate(&g->blas), "starting") &&
        check(g, cublasSetStream(g->blas, g->streams[COMPUTE_STREAM]), "setting the stream"))
        warm_up_blas(g);
}

gpu *open_device(int number, char *why, size_t why_bytes) {
    gpu *g = (gpu *)calloc(1, sizeof *g);
    if (!g) {
        snprintf(why, why_bytes, "out of memory");
        return nullptr;
    }
    g->number = number;
    const bool found = choose_device(g);
    if (found) {
        enter(g);
        start(g);
        leave(g);
    }
    if (!g->error[0]) return g;
    snprintf(why, why_bytes, "%s", g->error);
    found ? close_device(g) : free(g);
    return nullptr;
}

const char *error(gpu *g) { return g->error[0] ? g->error : nullptr; }

void *allocate(gpu *g, gpu_memory kind, int64_t bytes) {
    void *data = nullptr;
    const cudaError_t status =
        kind == DEVICE_MEMORY ? cudaMalloc(&data, bytes) : cudaMallocHost(&data, bytes);
    if (status == cudaErrorMemoryAllocation)
        cudaGetLastError();
    else
        check(g, status, "allocating");
    return status == cudaSuccess ? data : nullptr;
}

void release(gpu *g, gpu_memory kind, void *data) {
    check(g, kind == DEVICE_MEMORY ? cudaFree(data) : cudaFreeHost(data), "freeing memory");
}

void copy(gpu *g, gpu_stream stream, void *to, const void *from, int64_t bytes) {
    const cudaMemcpyKind way =
        stream == UPLOAD_STREAM ? cudaMemcpyHostToDevice : cudaMemcpyDeviceToHost;
    check(g, cudaMemcpyAsync(to, from, bytes, way, g->streams[stream]), "copying");
}

void record(gpu *g, gpu_stream stream, int event) {
    check(g, cudaEventRecord(g->events[event], g->streams[stream]), "recording an event");
}

void stream_wait(gpu *g, gpu_stream stream, int event) {
    check(g, cudaStreamWaitEvent(g->streams[stream], g->events[event], 0), "ordering streams");
}

bool reached(gpu *g, int event) { return cudaEventQuery(g->events[event]) != cudaErrorNotReady; }

void wait(gpu *g, int event) { check(g, cudaEventSynchronize(g->events[event]), "computing"); }

} // namespace

extern "C" const gpu_operations mf_cuda_operations = {
    GPU_INTERFACE, open_device,   close_device, enter,         leave,          error,
    allocate,      release,       copy,         record,        stream_wait,    reached,
    wait,          assemble_wave, try_panels,   search_failed, contribute_wave};
