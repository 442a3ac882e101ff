/* The one file that sees LAPACKE. */
#include "kernels/host/blas.h"
#include "kernels/host/jacobi.h"
#include "kernels/host/linkage.h"

#include <lapacke.h>
#include <pthread.h>
#include <string.h>

/* The routine that this type needs, of our own LAPACKE; or NULL if that may not be called. */
#if !IS_COMPLEX
#define OWN_ROUTINE BY_PRECISION(OWN_FUNCTION(LAPACKE_dsyev_work), OWN_FUNCTION(LAPACKE_ssyev_work))
#elif IS_HERMITIAN
#define OWN_ROUTINE BY_PRECISION(OWN_FUNCTION(LAPACKE_zheev_work), OWN_FUNCTION(LAPACKE_cheev_work))
#else
#define OWN_ROUTINE                                                                                \
    BY_PRECISION(OWN_FUNCTION(LAPACKE_zgesvd_work), OWN_FUNCTION(LAPACKE_cgesvd_work))
#endif
#if IS_COMPLEX
#define OWN_QR BY_PRECISION(OWN_FUNCTION(LAPACKE_zgeqrf_work), OWN_FUNCTION(LAPACKE_cgeqrf_work))
#define OWN_Q BY_PRECISION(OWN_FUNCTION(LAPACKE_zungqr_work), OWN_FUNCTION(LAPACKE_cungqr_work))
#else
#define OWN_QR BY_PRECISION(OWN_FUNCTION(LAPACKE_dgeqrf_work), OWN_FUNCTION(LAPACKE_sgeqrf_work))
#define OWN_Q BY_PRECISION(OWN_FUNCTION(LAPACKE_dorgqr_work), OWN_FUNCTION(LAPACKE_sorgqr_work))
#endif
static __typeof__(OWN_ROUTINE) routine;
static __typeof__(OWN_QR) find_qr;
static __typeof__(OWN_Q) form_q;

/* Many programs replace the handlers of bad arguments. */
static bool is_error_handler(const char *name) { return strstr(name, "xerbla"); }

/* A LAPACK of other integers than its header's writes more or less of a number than there is. */
static bool has_our_integers(void) {
    __typeof__(&LAPACKE_ilaver) get_version = OWN_FUNCTION(LAPACKE_ilaver);
    _Alignas(int64_t) lapack_int major[] = {-1, -1}, other[2];
    if (get_version) get_version(major, other, other);
    return major[0] > 0 && major[1] == -1;
}

static void find_routines(void) {
    __typeof__(routine) own = OWN_ROUTINE;
    if (stays_in_own_libraries((any_function *)own, is_error_handler) && has_our_integers())
        routine = own, find_qr = OWN_QR, form_q = OWN_Q;
}

static bool may_call_lapack(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, find_routines);
    return routine && find_qr && form_q && blas_is_safe();
}

static lapack_int call_lapack(dense_block a, real *values, scalar *work) {
    const lapack_int n = a.rows, ld = (lapack_int)a.ld;
#if !IS_COMPLEX
    return routine(LAPACK_COL_MAJOR, 'V', 'L', n, a.values, ld, values, work, 3 * n);
#elif IS_HERMITIAN
    return routine(LAPACK_COL_MAJOR, 'V', 'L', n, a.values, ld, values, work, 3 * n,
                   (real *)(work + 3 * (int64_t)n));
#else
    /* a = U Σ Vᴴ is its own transpose, so the conjugate of U serves as V. */
    const lapack_int info = routine(LAPACK_COL_MAJOR, 'O', 'N', n, n, a.values, ld, values, NULL, 1,
                                    NULL, 1, work, 3 * n, (real *)(work + 3 * (int64_t)n));
    flip_block(a);
    const dense_block kept = {work, n, n, 1};
    for (int32_t low = 0, high = n - 1; low < high; low++, high--) {
        const real value = values[low];
        values[low] = values[high], values[high] = value;
        copy_block(one_column(a, low), kept);
        copy_block(one_column(a, high), one_column(a, low));
        copy_block(kept, one_column(a, high));
    }
    return info;
#endif
}

bool solve_eigenproblem(dense_block a, real *values, scalar *work) {
    if (a.rows == 0) return true;
    blas_serial_begin();
    const thread_counts callers_setting = blas_thread_begin();
    const bool solved =
        may_call_lapack() ? call_lapack(a, values, work) == 0 : solve_by_rotations(a, values);
    blas_thread_end(callers_setting);
    blas_serial_end();
    return solved;
}

void find_basis(dense_block block, scalar *work) {
    if (block.ld > INT32_MAX || !may_call_lapack()) {
        orthonormalize(block);
        return;
    }
    const lapack_int m = block.rows, n = block.columns, ld = (lapack_int)block.ld;
    blas_serial_begin();
    const thread_counts callers_setting = blas_thread_begin();
    find_qr(LAPACK_COL_MAJOR, m, n, block.values, ld, work, work + n, (BASIS_WORK - 1) * n);
    form_q(LAPACK_COL_MAJOR, m, n, n, block.values, ld, work, work + n, (BASIS_WORK - 1) * n);
    blas_thread_end(callers_setting);
    blas_serial_end();
}
