/* Ruiz's iteration in the maximum norm: divide each row and column by the square root of its
 * largest entry. Each sweep halves the exponents that are left, and most matrices need one or two.
 */
#include "lib/sparse.h"

#include <math.h>

enum {
    MOST_SWEEPS = 12,     /* halves the whole range of doubles down to nothing */
    WIDEST_EXPONENT = 900 /* keeps a scale and its products with sane data finite */
};

/* Rescales the rows whose largest entry is outside [1/4, 2), and returns true if there were any. */
static bool rescale(int32_t n, const double *largest, double *scale, int threads) {
    const double widest = ldexp(1, WIDEST_EXPONENT);
    bool changed = false;
#pragma omp parallel for num_threads(threads) reduction(| : changed)
    for (int32_t i = 0; i < n; i++) {
        if (largest[i] == 0 || (largest[i] >= 0.25 && largest[i] < 2)) continue;
        int exponent;
        frexp(largest[i], &exponent);
        scale[i] = fmin(ldexp(scale[i], -(exponent >> 1)), widest);
        changed = true;
    }
    return changed;
}

void equilibrate(const runtime *run, const csr_matrix *a, double *scale, double *work) {
    const int threads = threads_for(run, (double)a->start[a->n]);
    for (int32_t i = 0; i < a->n; i++) scale[i] = 1;
    const double *largest = a->row_max;
    for (int sweep = 0; sweep < MOST_SWEEPS && rescale(a->n, largest, scale, threads); sweep++) {
        run->kernels->scaled_row_max(a, scale, work, threads);
        largest = work;
    }
}
