/* The one file that sees BLAS. */
#include "kernels/host/blas.h"

#include "kernels/host.h"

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

void blas_subtract(int type, product_shape shape, const void *a, const void *b, void *c) {
    static gemm *const by_type[SCALAR_TYPES] = {dgemm_, sgemm_, zgemm_, cgemm_, zgemm_, cgemm_};
    const double wide[2][2] = {{-1, 0}, {!shape.overwrite, 0}};
    const float narrow[2][2] = {{-1, 0}, {!shape.overwrite, 0}};
    const void *alpha = type & OF_FLOATS ? (const void *)narrow[0] : wide[0];
    const void *beta = type & OF_FLOATS ? (const void *)narrow[1] : wide[1];
    const int lda = (int)shape.lda, ldb = (int)shape.ldb, ldc = (int)shape.ldc;
    by_type[type]("N", shape.transpose_b ? "T" : "N", &shape.rows, &shape.columns, &shape.depth,
                  alpha, a, &lda, b, &ldb, beta, c, &ldc, 1, 1);
}

/* MKL may run on another OpenMP runtime than ours, or have a count of its own. */
__attribute__((weak)) int MKL_Set_Num_Threads_Local(int threads);

/* OpenMP's setting, which a BLAS on OpenMP follows, ends with the region. */
int blas_thread_begin(void) {
    omp_set_num_threads(1);
    return MKL_Set_Num_Threads_Local ? MKL_Set_Num_Threads_Local(1) : 0;
}

void blas_thread_end(int callers_setting) {
    if (MKL_Set_Num_Threads_Local) MKL_Set_Num_Threads_Local(callers_setting);
}

/* OpenBLAS on pthreads has one setting for the process: the first solver in lowers it, and the last
 * one out restores it. */
__attribute__((weak)) int openblas_get_parallel(void);
__attribute__((weak)) int openblas_get_num_threads(void);
__attribute__((weak)) void openblas_set_num_threads(int threads);
enum { OPENBLAS_ON_PTHREADS = 1 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static int users, callers_threads;

static bool has_own_threads(void) {
    return openblas_get_parallel && openblas_get_parallel() == OPENBLAS_ON_PTHREADS;
}

static atomic_bool safe;
static atomic_int vector_bytes;

int blas_vector_bytes(void) { return vector_bytes; }

__attribute__((weak)) char *openblas_get_corename(void);

static int find_vector_bytes(void) {
    const char *core = openblas_get_corename ? openblas_get_corename() : "unknown";
    if (strstr("Katmai Prescott Core2 Nehalem Barcelona", core)) return 16;
    return strstr("Sandybridge Haswell Zen", core) ? 32 : 64;
}

bool blas_is_safe(void) { return safe; }

static bool is_unlimited(int resource) {
    struct rlimit limit;
    return getrlimit(resource, &limit) == 0 && limit.rlim_cur == RLIM_INFINITY;
}

void blas_serial_begin(void) {
    safe = is_unlimited(RLIMIT_AS) && is_unlimited(RLIMIT_DATA);
    if (!vector_bytes) vector_bytes = find_vector_bytes();
    if (!has_own_threads()) return;
    pthread_mutex_lock(&lock);
    if (users++ == 0) {
        callers_threads = openblas_get_num_threads();
        openblas_set_num_threads(1);
    }
    pthread_mutex_unlock(&lock);
}

void blas_serial_end(void) {
    if (!has_own_threads()) return;
    pthread_mutex_lock(&lock);
    if (--users == 0) openblas_set_num_threads(callers_threads);
    pthread_mutex_unlock(&lock);
}
