/* The one file that sees BLAS. */
#include "kernels/host/blas.h"

#include "kernels/host.h"
#include "kernels/host/blas_width.h"
#include "kernels/host/linkage.h"

#include <omp.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stddef.h>
#include <string.h>
#include <sys/resource.h>

/* The Fortran interface, which every BLAS has; the last two are the lengths of the strings. */
typedef void gemm(const char *transa, const char *transb, const int *m, const int *n, const int *k,
                  const void *alpha, const void *a, const int *lda, const void *b, const int *ldb,
                  const void *beta, void *c, const int *ldc, size_t, size_t);
gemm dgemm_, sgemm_, zgemm_, cgemm_;

__attribute__((weak)) int MKL_Set_Num_Threads_Local(int threads);
__attribute__((weak)) int openblas_get_parallel(void);
__attribute__((weak)) int openblas_get_num_threads(void);
__attribute__((weak)) void openblas_set_num_threads(int threads);
__attribute__((weak)) char *openblas_get_corename(void);
enum { OPENBLAS_SERIAL, OPENBLAS_ON_PTHREADS };

/* The BLAS that we were linked with. All is zero if it may not be called. */
static struct {
    gemm *product[COMPLEX_SYMMETRIC + OF_FLOATS + 1]; /* by scalar type */
    int vector_bytes;
    /* MKL may run on another OpenMP runtime than ours, or have a count of its own. */
    int (*set_own_threads)(int threads);
    /* OpenBLAS on pthreads has one count for the process. */
    int (*get_shared_threads)(void);
    void (*set_shared_threads)(int threads);
} blas;

void blas_subtract(int type, product_shape shape, const void *a, const void *b, void *c) {
    gemm *product =
        blas.product[(type < COMPLEX_SYMMETRIC ? 0 : COMPLEX_SYMMETRIC) + (type & OF_FLOATS)];
    const double wide[2][2] = {{-1, 0}, {!shape.overwrite, 0}};
    const float narrow[2][2] = {{-1, 0}, {!shape.overwrite, 0}};
    const void *alpha = type & OF_FLOATS ? (const void *)narrow[0] : wide[0];
    const void *beta = type & OF_FLOATS ? (const void *)narrow[1] : wide[1];
    const int lda = (int)shape.lda, ldb = (int)shape.ldb, ldc = (int)shape.ldc;
    product("N", shape.transpose_b ? "T" : "N", &shape.rows, &shape.columns, &shape.depth, alpha, a,
            &lda, b, &ldb, beta, c, &ldc, 1, 1);
}

/* A product calls no other routine of the Fortran or C interface, but to compare letters and to
 * report bad arguments. So a program may have its own copies of those. */
static bool is_interface(const char *name) {
    const size_t length = strlen(name);
    return (length > 0 && name[length - 1] == '_') || strncmp(name, "cblas_", 6) == 0 ||
           strncmp(name, "LAPACKE_", 8) == 0 || strcmp(name, "xerbla") == 0;
}

static int find_vector_bytes(void) {
    char *(*get_corename)(void) = OWN_FUNCTION(openblas_get_corename);
    const char *core = get_corename ? get_corename() : "unknown";
    if (strstr("Katmai Prescott Core2 Nehalem Barcelona", core)) return 16;
    return strstr("Sandybridge Haswell Zen", core) ? 32 : 64;
}

/* The first solver in lowers the shared count of threads, and the last one out restores it. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static int users, callers_threads;

static void take_lock(void) { pthread_mutex_lock(&lock); }
static void release_lock(void) { pthread_mutex_unlock(&lock); }

/* A serial OpenBLAS does not say whether it was built with locks. Without them two threads at once,
 * ours or the program's, get the same buffer. */
static void find_blas(void) {
    gemm *const product[] = {OWN_FUNCTION(dgemm_), OWN_FUNCTION(sgemm_), OWN_FUNCTION(zgemm_),
                             OWN_FUNCTION(cgemm_)};
    if (!stays_in_own_libraries((any_function *)product[0], is_interface)) return;
    int (*get_parallel)(void) = OWN_FUNCTION(openblas_get_parallel);
    if (get_parallel && get_parallel() == OPENBLAS_SERIAL) return;
    if (!takes_32_bit_integers(OWN_FUNCTION(ddot_))) return;
    memcpy((void *)blas.product, (const void *)product, sizeof product);
    blas.vector_bytes = find_vector_bytes();
    blas.set_own_threads = OWN_FUNCTION(MKL_Set_Num_Threads_Local);
    if (!get_parallel || get_parallel() != OPENBLAS_ON_PTHREADS) return;
    blas.get_shared_threads = OWN_FUNCTION(openblas_get_num_threads);
    blas.set_shared_threads = OWN_FUNCTION(openblas_set_num_threads);
    pthread_atfork(take_lock, release_lock, release_lock);
}

/* A BLAS on OpenMP follows OpenMP's setting. */
thread_counts blas_thread_begin(void) {
    const int of_openmp = omp_get_max_threads();
    omp_set_num_threads(1);
    return (thread_counts){of_openmp, blas.set_own_threads ? blas.set_own_threads(1) : 0};
}

void blas_thread_end(thread_counts callers) {
    if (blas.set_own_threads) blas.set_own_threads(callers.of_blas);
    omp_set_num_threads(callers.of_openmp);
}

static atomic_bool safe;

bool blas_is_safe(void) { return safe; }

int blas_vector_bytes(void) { return blas.vector_bytes; }

static bool is_unlimited(int resource) {
    struct rlimit limit;
    return getrlimit(resource, &limit) == 0 && limit.rlim_cur == RLIM_INFINITY;
}

void blas_serial_begin(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, find_blas);
    safe = blas.product[0] && is_unlimited(RLIMIT_AS) && is_unlimited(RLIMIT_DATA);
    if (!blas.set_shared_threads) return;
    take_lock();
    if (users++ == 0) {
        callers_threads = blas.get_shared_threads();
        blas.set_shared_threads(1);
    }
    release_lock();
}

void blas_serial_end(void) {
    if (!blas.set_shared_threads) return;
    take_lock();
    if (--users == 0) blas.set_shared_threads(callers_threads);
    release_lock();
}
