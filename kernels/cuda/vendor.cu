/* cuBLAS and cuSOLVER, which are looked up on first need. Their few functions are declared here, so
 * that building needs none of their files. Each returns 0 if it succeeds. */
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

/* The four routines of a name are by whether the type is complex, and whether it is of floats. */
template <class Function>
bool look_up_each(void *library, const char *prefix, const char *of_reals, const char *of_complex,
                  Function *(&functions)[4]) {
    for (int k = 0; k < 4; k++) {
        char name[64];
        snprintf(name, sizeof name, "%s%c%s", prefix, "DSZC"[k], k < 2 ? of_reals : of_complex);
        if (!look_up(library, name, functions[k])) return false;
    }
    return true;
}

int routine_for(int type) { return 2 * (type >= COMPLEX_SYMMETRIC) + (type & OF_FLOATS); }

void check_status(gpu *g, int status, const char *library) {
    if (status != 0 && !g->error[0])
        snprintf(g->error, sizeof g->error, "%s has the status %d", library, status);
}

struct blas_calls {
    using gemm = int(cublasContext *, int transposes_a, int transposes_b, int m, int n, int k,
                     const void *alpha, const void *a, int lda, const void *b, int ldb,
                     const void *beta, void *c, int ldc);
    int (*create)(cublasContext **);
    int (*destroy)(cublasContext *);
    int (*set_stream)(cublasContext *, cudaStream_t);
    int (*set_math_mode)(cublasContext *, int);
    int (*set_strategy)(cublasContext *, int) = nullptr; /* if it can emulate doubles */
    gemm *product[4];
    bool is_loaded;

    blas_calls() {
        void *library = open_library("cublas", CUDART_VERSION / 1000);
        is_loaded = library && look_up(library, "cublasCreate_v2", create) &&
                    look_up(library, "cublasDestroy_v2", destroy) &&
                    look_up(library, "cublasSetStream_v2", set_stream) &&
                    look_up(library, "cublasSetMathMode", set_math_mode) &&
                    look_up_each(library, "cublas", "gemm_v2", "gemm_v2", product);
        if (is_loaded && dlsym(library, "cublasSetFixedPointEmulationMantissaControl"))
            look_up(library, "cublasSetEmulationStrategy", set_strategy);
    }
};

const blas_calls &blas() {
    static const blas_calls calls;
    return calls;
}

bool start_blas(gpu *g, bool must_emulate) {
    if (g->error[0] || !blas().is_loaded || (must_emulate && !blas().set_strategy)) return false;
    if (g->blas) return true;
    if (blas().create(&g->blas) != 0) g->blas = nullptr;
    if (g->blas) check_status(g, blas().set_stream(g->blas, g->stream), "cuBLAS");
    return g->blas;
}

void subtract_product(gpu *g, const dense_product *p) {
    if (g->error[0]) return;
    const bool of_floats = p->type & OF_FLOATS;
    alignas(16) const double wide[2][2] = {{-1, 0}, {1, 0}};
    alignas(8) const float narrow[2][2] = {{-1, 0}, {1, 0}};
    const void *alpha = of_floats ? (const void *)narrow[0] : wide[0];
    const void *beta = of_floats ? (const void *)narrow[1] : wide[1];
    constexpr int DEFAULT_MATH = 0, FP64_EMULATED_FIXEDPOINT_MATH = 8, PERFORMANT = 1, EAGER = 2;
    const bool emulates = p->emulated != NEVER_EMULATED && blas().set_strategy;
    blas().set_math_mode(g->blas, emulates ? FP64_EMULATED_FIXEDPOINT_MATH : DEFAULT_MATH);
    if (emulates) blas().set_strategy(g->blas, p->emulated == ALWAYS_EMULATED ? EAGER : PERFORMANT);
    check_status(g,
                 blas().product[routine_for(p->type)](
                     g->blas, false, p->transposes_b, p->rows, p->columns, p->depth, alpha, p->a,
                     (int)p->lda, p->b, (int)p->ldb, beta, p->c, (int)p->ldc),
                 "cuBLAS");
}

struct solver_calls {
    using handle = cusolverDnContext *;
    int (*create)(handle *);
    int (*destroy)(handle);
    int (*set_stream)(handle, cudaStream_t);
    int (*potrf_size[4])(handle, int upper, int n, void *a, int ld, int *size);
    int (*potrf[4])(handle, int upper, int n, void *a, int ld, void *work, int size, int *info);
    int (*geqrf_size[4])(handle, int m, int n, void *a, int ld, int *size);
    int (*geqrf[4])(handle, int m, int n, void *a, int ld, void *tau, void *work, int size,
                    int *info);
    int (*orgqr_size[4])(handle, int m, int n, int k, void *a, int ld, void *tau, int *size);
    int (*orgqr[4])(handle, int m, int n, int k, void *a, int ld, void *tau, void *work, int size,
                    int *info);
    bool is_loaded;

    solver_calls() {
        void *library = open_library("cusolver", max(11, CUDART_VERSION / 1000 - 1));
        const char *prefix = "cusolverDn";
        is_loaded =
            library && look_up(library, "cusolverDnCreate", create) &&
            look_up(library, "cusolverDnDestroy", destroy) &&
            look_up(library, "cusolverDnSetStream", set_stream) &&
            look_up_each(library, prefix, "potrf_bufferSize", "potrf_bufferSize", potrf_size) &&
            look_up_each(library, prefix, "potrf", "potrf", potrf) &&
            look_up_each(library, prefix, "geqrf_bufferSize", "geqrf_bufferSize", geqrf_size) &&
            look_up_each(library, prefix, "geqrf", "geqrf", geqrf) &&
            look_up_each(library, prefix, "orgqr_bufferSize", "ungqr_bufferSize", orgqr_size) &&
            look_up_each(library, prefix, "orgqr", "ungqr", orgqr);
    }
};

const solver_calls &solver() {
    static const solver_calls calls;
    return calls;
}

bool start_solver(gpu *g) {
    if (g->error[0] || !solver().is_loaded) return false;
    if (g->solver) return true;
    if (solver().create(&g->solver) != 0) g->solver = nullptr;
    if (g->solver) check_status(g, solver().set_stream(g->solver, g->stream), "cuSOLVER");
    return g->solver;
}

/* A job's work has the info, the factors of its reflections, and then cuSOLVER's own. */
constexpr int64_t TAU_AT = 256;

int64_t scalar_bytes(int type) { return (type & OF_FLOATS ? 4 : 8) << (type >= COMPLEX_SYMMETRIC); }

int64_t own_work_at(const dense_job *job) {
    return TAU_AT + round_up(job->a.columns * scalar_bytes(job->type), TAU_AT);
}

int64_t work_bytes(gpu *g, const dense_job *job) {
    const int k = routine_for(job->type), m = job->a.rows, n = job->a.columns, ld = (int)job->a.ld;
    void *a = job->a.values;
    int first = 0, second = 0;
    check_status(g,
                 job->kind == dense_job::FIND_CHOLESKY
                     ? solver().potrf_size[k](g->solver, false, n, a, ld, &first)
                     : solver().geqrf_size[k](g->solver, m, n, a, ld, &first) |
                           solver().orgqr_size[k](g->solver, m, n, n, a, ld, a, &second),
                 "cuSOLVER");
    return own_work_at(job) + max(first, second) * scalar_bytes(job->type);
}

void run_job(gpu *g, const dense_job *job) {
    if (g->error[0]) return;
    const int k = routine_for(job->type), m = job->a.rows, n = job->a.columns, ld = (int)job->a.ld;
    const int size = (int)((job->work_bytes - own_work_at(job)) / scalar_bytes(job->type));
    void *a = job->a.values, *tau = (char *)job->work + TAU_AT,
         *work = (char *)job->work + own_work_at(job);
    int *info = (int *)job->work;
    if (job->kind == dense_job::FIND_CHOLESKY)
        return check_status(g, solver().potrf[k](g->solver, false, n, a, ld, work, size, info),
                            "cuSOLVER");
    check_status(g, solver().geqrf[k](g->solver, m, n, a, ld, tau, work, size, info), "cuSOLVER");
    check_status(g, solver().orgqr[k](g->solver, m, n, n, a, ld, tau, work, size, info),
                 "cuSOLVER");
}

} // namespace

void stop_vendor_libraries(gpu *g) {
    if (g->solver) solver().destroy(g->solver);
    if (g->blas) blas().destroy(g->blas);
}

const vendor_operations cuda_vendor = {.start_blas = start_blas,
                                       .start_solver = start_solver,
                                       .subtract_product = subtract_product,
                                       .work_bytes = work_bytes,
                                       .run_job = run_job};
