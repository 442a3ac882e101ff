/* The table of operations on CUDA: the device, its memory, its stream and events. */
#include "kernels/cuda/gpu.cuh"

#include <cstdio>
#include <cstdlib>
#include <cuda.h>
#include <dlfcn.h>
#include <nvtx3/nvToolsExt.h>

bool check(gpu *g, cudaError_t status, const char *doing) {
    if (status != cudaSuccess && !g->error[0])
        snprintf(g->error, sizeof g->error, "%s, while %s", cudaGetErrorString(status), doing);
    return !g->error[0];
}

void clear(gpu *g, void *data, int64_t bytes) {
    check(g, cudaMemsetAsync(data, 0, bytes, g->stream), "clearing memory");
}

profiler_range::profiler_range(const char *name) { nvtxRangePushA(name); }
profiler_range::~profiler_range() { nvtxRangePop(); }

void start_kernel(gpu *g, const void *kernel, launch_shape shape, void **arguments) {
    constexpr size_t SHARED_WITHOUT_ASKING = 46 << 10;
    if (shape.blocks == 0 || g->error[0]) return;
    if (shape.shared_bytes > SHARED_WITHOUT_ASKING)
        check(g,
              cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                   (int)shape.shared_bytes),
              "asking for shared memory");
    cudaLaunchAttribute early = {};
    early.id = cudaLaunchAttributeProgrammaticStreamSerialization;
    early.val.programmaticStreamSerializationAllowed = 1;
    const cudaLaunchConfig_t config = {
        (unsigned)shape.blocks, (unsigned)shape.threads, shape.shared_bytes, g->stream, &early,
        g->overlaps_launches};
    check(g, cudaLaunchKernelExC(&config, kernel, arguments), "starting a kernel");
}

void load_unit(gpu *g, const void *kernel) {
    cudaFuncAttributes unused;
    check(g, cudaFuncGetAttributes(&unused, kernel), "loading the kernels");
}

namespace {

/* The runtime cannot return a thread to "no device", and would start the caller's default one to
 * select it. The driver can. It is looked up, not linked, since it may be missing. */
struct driver_calls {
    decltype(&cuCtxGetCurrent) get_context;
    decltype(&cuCtxSetCurrent) set_context;
    CUresult (*get_device)(CUdevice *);
};

const driver_calls &driver() {
    static void *const library = dlopen("libcuda.so.1", RTLD_NOW);
    static const driver_calls calls = {
        library ? (decltype(&cuCtxGetCurrent))dlsym(library, "cuCtxGetCurrent") : nullptr,
        library ? (decltype(&cuCtxSetCurrent))dlsym(library, "cuCtxSetCurrent") : nullptr,
        library ? (CUresult(*)(CUdevice *))dlsym(library, "cuCtxGetDevice") : nullptr};
    return calls;
}

int current_device() {
    CUcontext context = nullptr;
    CUdevice device = 0;
    if (driver().get_device && driver().get_context(&context) == CUDA_SUCCESS && context)
        driver().get_device(&device);
    return device;
}

void enter(gpu *g, const char *doing) {
    nvtxRangePushA(doing);
    driver().get_context(&g->callers_context);
    check(g, cudaSetDevice(g->number), "selecting the device");
    cudaGetLastError(); /* a failure of an earlier call on this thread is not this one's */
}

void leave(gpu *g) {
    driver().set_context(g->callers_context);
    nvtxRangePop();
}

void close_device(gpu *g) {
    enter(g, "close");
    stop_vendor_libraries(g);
    for (cudaEvent_t event : g->events)
        if (event) cudaEventDestroy(event);
    if (g->callers_work) cudaEventDestroy(g->callers_work);
    for (int64_t k = 0; k < g->stamp_count; k++) cudaEventDestroy(g->stamps[k]);
    if (g->stream) cudaStreamDestroy(g->stream);
    if (g->side_stream) cudaStreamDestroy(g->side_stream);
    leave(g);
    free(g->stamps);
    free(g);
}

bool find_device(gpu *g) {
    int count = 0;
    if (!driver().get_context || !driver().set_context) {
        snprintf(g->error, sizeof g->error, "there is no NVIDIA driver (libcuda.so.1)");
        return false;
    }
    if (!check(g, cudaGetDeviceCount(&count), "looking for a device")) return false;

    if (g->number >= count)
        snprintf(g->error, sizeof g->error, "gpu_device is %d, but they are numbered 0 to %d",
                 g->number, count - 1);
    return g->number < count;
}

__global__ void do_nothing() {}

int attribute(gpu *g, cudaDeviceAttr which) {
    int value = 0;
    check(g, cudaDeviceGetAttribute(&value, which, g->number), "asking what the device is");
    return value;
}

/* Of the cards that are made for double precision, Ampere's and Hopper's have tensor cores that
 * double its rate. Floats take three products on the tensor cores, which only those made for double
 * precision make up for. */
gpu_rates find_rates(gpu *g) {
    const int major = attribute(g, cudaDevAttrComputeCapabilityMajor);
    const int minor = attribute(g, cudaDevAttrComputeCapabilityMinor);
    const int slower = max(attribute(g, cudaDevAttrSingleToDoublePrecisionPerfRatio), 1);
    const bool for_doubles = slower == 2;
    const double lanes = major < 8 || (major == 8 && minor == 0) ? 64 : 128;
    const double flops = 2e3 * attribute(g, cudaDevAttrClockRate) * lanes * g->processors;
    return {.double_flops = flops / slower * (for_doubles && (major == 8 || major == 9) ? 2 : 1),
            .float_flops = for_doubles ? flops : flops / 3,
            .bytes = 2e3 * attribute(g, cudaDevAttrMemoryClockRate) *
                     attribute(g, cudaDevAttrGlobalMemoryBusWidth) / 8};
}

void start(gpu *g) {
    g->processors = attribute(g, cudaDevAttrMultiProcessorCount);
    g->shared_bytes = attribute(g, cudaDevAttrMaxSharedMemoryPerBlockOptin);
    g->rates = find_rates(g);
    check(g, cudaStreamCreateWithFlags(&g->stream, cudaStreamNonBlocking), "creating a stream");
    check(g, cudaStreamCreateWithFlags(&g->side_stream, cudaStreamNonBlocking),
          "creating a stream");
    for (cudaEvent_t &event : g->events)
        check(g, cudaEventCreateWithFlags(&event, cudaEventDisableTiming), "creating an event");
    check(g, cudaEventCreateWithFlags(&g->callers_work, cudaEventDisableTiming),
          "creating an event");
    /* It is the code that must know how to wait for the kernel before, and not just the card. */
    cudaFuncAttributes code = {};
    check(g, cudaFuncGetAttributes(&code, do_nothing), "trying a kernel");
    g->overlaps_launches = code.ptxVersion >= 90;
}

gpu *open_device(int number, char *why, size_t why_bytes) {
    gpu *g = (gpu *)calloc(1, sizeof *g);
    if (!g) {
        snprintf(why, why_bytes, "out of memory");
        return nullptr;
    }
    g->number = number;
    const bool found = find_device(g);
    if (found) {
        enter(g, "open");
        start(g);
        leave(g);
    }
    if (!g->error[0]) return g;
    snprintf(why, why_bytes, "%s", g->error);
    found ? close_device(g) : free(g);
    return nullptr;
}

gpu_rates rates(gpu *g) { return g->rates; }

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

int64_t free_bytes(gpu *g) {
    size_t unused = 0, all = 0;
    check(g, cudaMemGetInfo(&unused, &all), "asking for the free memory");
    return (int64_t)unused;
}

bool is_on_device(gpu *, int device, const void *data) {
    cudaPointerAttributes found = {};
    if (cudaPointerGetAttributes(&found, data) != cudaSuccess) cudaGetLastError();
    return found.type == cudaMemoryTypeManaged ||
           (found.type == cudaMemoryTypeDevice && found.device == device);
}

void follow_caller(gpu *g, void *stream) {
    check(g, cudaEventRecord(g->callers_work, stream ? (cudaStream_t)stream : cudaStreamLegacy),
          "waiting for the caller's work");
    check(g, cudaStreamWaitEvent(g->stream, g->callers_work, 0), "waiting for the caller's work");
}

void copy(gpu *g, gpu_direction way, void *to, const void *from, int64_t bytes) {
    const cudaMemcpyKind kind = way == TO_DEVICE ? cudaMemcpyHostToDevice : cudaMemcpyDeviceToHost;
    check(g, cudaMemcpyAsync(to, from, bytes, kind, g->stream), "copying");
}

void copy_beside(gpu *g, void *to, const void *from, int64_t bytes, int event) {
    check(g, cudaMemcpyAsync(to, from, bytes, cudaMemcpyDeviceToHost, g->side_stream), "copying");
    check(g, cudaEventRecord(g->events[event], g->side_stream), "recording an event");
}

bool send_at_once(gpu *g, void *to, const void *from, int64_t bytes) {
    CUcontext threads_own = nullptr;
    driver().get_context(&threads_own);
    const bool is_sent =
        cudaSetDevice(g->number) == cudaSuccess &&
        cudaMemcpyAsync(to, from, bytes, cudaMemcpyHostToDevice, g->side_stream) == cudaSuccess &&
        cudaStreamSynchronize(g->side_stream) == cudaSuccess;
    driver().set_context(threads_own);
    return is_sent;
}

void record(gpu *g, int event) {
    check(g, cudaEventRecord(g->events[event], g->stream), "recording an event");
}

void wait(gpu *g, int event) { check(g, cudaEventSynchronize(g->events[event]), "computing"); }

void stamp(gpu *g, int64_t number) {
    if (number == g->stamp_count) {
        cudaEvent_t *more = (cudaEvent_t *)realloc(g->stamps, (number + 1) * sizeof *more);
        if (more) g->stamps = more;
        if (check(g, more ? cudaEventCreate(&more[number]) : cudaErrorMemoryAllocation, "timing"))
            g->stamp_count++;
    }
    if (!g->error[0]) check(g, cudaEventRecord(g->stamps[number], g->stream), "timing");
}

double seconds_between(gpu *g, int64_t earlier, int64_t later) {
    float milliseconds = 0;
    if (!g->error[0])
        check(g, cudaEventElapsedTime(&milliseconds, g->stamps[earlier], g->stamps[later]),
              "timing");
    return 1e-3 * milliseconds;
}

} // namespace

extern "C" const gpu_kernels EACH_TYPE(cuda_kernels);
extern "C" const gpu_front_kernels EACH_TYPE(cuda_ldlt), EACH_LDU_TYPE(cuda_ldu);

extern "C" const gpu_operations mf_cuda_operations = {
    .interface = GPU_INTERFACE,
    .current_device = current_device,
    .open = open_device,
    .close = close_device,
    .rates = rates,
    .error = error,
    .enter = enter,
    .leave = leave,
    .allocate = allocate,
    .release = release,
    .free_bytes = free_bytes,
    .is_on_device = is_on_device,
    .follow_caller = follow_caller,
    .copy = copy,
    .copy_beside = copy_beside,
    .send_at_once = send_at_once,
    .clear = clear,
    .repeat = repeat,
    .list_sources = list_sources,
    .take_contributions = take_contributions,
    .record = record,
    .wait = wait,
    .stamp = stamp,
    .seconds_between = seconds_between,
    .kernels = {EACH_TYPE(&cuda_kernels)},
    .front_kernels = {{EACH_TYPE(&cuda_ldlt)}, {EACH_LDU_TYPE(&cuda_ldu)}},
    .vendor = &cuda_vendor,
};
