/* cuBLAS, which is looked up on first need. Its few functions are declared here, so that building
 * needs none of its files. */
#include "kernels/cuda/gpu.cuh"
#include "kernels/vendor.h"

#include <cstdio>
#include <dlfcn.h>

namespace {

/* open_library takes the version that goes with our toolkit: from the loader's path, and else from
 * that toolkit. It is never unloaded. */
void *open_library(const char *name, int version) {
    char path[sizeof TOOLKIT_LIBRARIES + 40];
    snprintf(path, sizeof path, TOOLKIT_LIBRARIES "/lib%s.so.%d", name, version);
    void *library = dlopen(path + sizeof TOOLKIT_LIBRARIES, RTLD_NOW | RTLD_LOCAL);
    return library ? library : dlopen(path, RTLD_NOW | RTLD_LOCAL);
}

template <class Function>
bool look_up(void *library, const char *name, Function *&function) {
    return (function = (Function *)dlsym(library, name));
}

/* Each function of cuBLAS returns 0 if it succeeds. */
struct blas_calls {
    using gemm = int(cublasContext *, int transposes_a, int transposes_b, int m, int n, int k,
                     const void *alpha, const void *a, int lda, const void *b, int ldb,
                     const void *beta, void *c, int ldc);
    int (*create)(cublasContext **);
    int (*destroy)(cublasContext *);
    int (*set_stream)(cublasContext *, cudaStream_t);
    int (*set_math_mode)(cublasContext *, int);
    gemm *product[2][2]; /* by whether it is complex, and whether it is of floats */
    bool is_loaded;

    blas_calls() {
        void *library = open_library("cublas", CUDART_VERSION / 1000);
        is_loaded = library && look_up(library, "cublasCreate_v2", create) &&
                    look_up(library, "cublasDestroy_v2", destroy) &&
                    look_up(library, "cublasSetStream_v2", set_stream) &&
                    look_up(library, "cublasSetMathMode", set_math_mode) &&
                    look_up(library, "cublasDgemm_v2", product[0][0]) &&
                    look_up(library, "cublasSgemm_v2", product[0][1]) &&
                    look_up(library, "cublasZgemm_v2", product[1][0]) &&
                    look_up(library, "cublasCgemm_v2", product[1][1]);
    }
};

const blas_calls &blas() {
    static const blas_calls calls;
    return calls;
}

bool start_blas(gpu *g) {
    if (g->blas) return true;
    if (g->error[0] || !blas().is_loaded) return false;
    if (blas().create(&g->blas) != 0) g->blas = nullptr;
    if (g->blas && blas().set_stream(g->blas, g->stream) != 0) stop_vendor_libraries(g);
    return g->blas;
}

void subtract_product(gpu *g, const dense_product *p) {
    if (g->error[0]) return;
    const bool of_floats = p->type & OF_FLOATS;
    alignas(16) const double wide[2][2] = {{-1, 0}, {1, 0}};
    alignas(8) const float narrow[2][2] = {{-1, 0}, {1, 0}};
    const void *alpha = of_floats ? (const void *)narrow[0] : wide[0];
    const void *beta = of_floats ? (const void *)narrow[1] : wide[1];
    /* A cuBLAS that does not know the mode refuses it, and stays with its own. */
    constexpr int DEFAULT_MATH = 0, FP64_EMULATED_FIXEDPOINT_MATH = 8;
    blas().set_math_mode(g->blas, p->may_emulate ? FP64_EMULATED_FIXEDPOINT_MATH : DEFAULT_MATH);
    const int status = blas().product[p->type >= COMPLEX_SYMMETRIC][of_floats](
        g->blas, false, p->transposes_b, p->rows, p->columns, p->depth, alpha, p->a, (int)p->lda,
        p->b, (int)p->ldb, beta, p->c, (int)p->ldc);
    if (status != 0)
        snprintf(g->error, sizeof g->error, "cuBLAS has the status %d, while multiplying", status);
}

} // namespace

void stop_vendor_libraries(gpu *g) {
    if (g->blas) blas().destroy(g->blas);
    g->blas = nullptr;
}

const vendor_operations cuda_vendor = {.start_blas = start_blas,
                                       .subtract_product = subtract_product};
