/* Symmetric scaling by powers of two, in two stages.
 *
 * Ruiz's iteration divides each row and column by the square root of its largest entry; most
 * matrices need one sweep or two. Where the diagonal then comes out strong, that is all. Where it
 * does not, many rows may owe their large entry to the same few columns, and the scaled matrix can
 * be singular to rounding though another scaling of it is well conditioned. A matching gives each
 * row a large entry in a column of its own. */
#include "lib/sparse.h"

#include "ordering/ordering.h"

#include <float.h>
#include <math.h>

enum {
    MOST_SWEEPS = 12,      /* halves the whole range of doubles down to nothing */
    WIDEST_EXPONENT = 900, /* keeps a scale and its products with sane data finite */
    STRONG_EXPONENT = -2 /* scaled entries from 2 to this power on are all as good as each other */
};

static double shifted(double scale, int exponent) {
    return ldexp(1, most(-WIDEST_EXPONENT, least(ilogb(scale) + exponent, WIDEST_EXPONENT)));
}

/* Rescales the rows whose largest entry is outside [1/4, 2), and returns true if there were any. */
static bool rescale(int32_t n, const double *largest, double *scale, int threads) {
    bool changed = false;
#pragma omp parallel for num_threads(threads) reduction(| : changed)
    for (int32_t i = 0; i < n; i++) {
        if (largest[i] == 0 || (largest[i] >= 0.25 && largest[i] < 2)) continue;
        scale[i] = shifted(scale[i], -((ilogb(fmin(largest[i], DBL_MAX)) + 1) >> 1));
        changed = true;
    }
    return changed;
}

/* `largest` holds the rows' maxima under the present scale. */
static void sweep(const runtime *run, const csr_matrix *a, const double *largest, double *scale,
                  double *work, int threads) {
    for (int k = 0; k < MOST_SWEEPS && rescale(a->n, largest, scale, threads); k++) {
        run->kernels->scaled_row_max(a, scale, work, threads);
        largest = work;
    }
}

static bool scale_by_matching(runtime *run, const csr_matrix *a, double *scale, int threads) {
    region scratch = {.book = &run->host_memory};
    uint16_t *cost = region_take(&scratch, a->start[a->n], sizeof *cost);
    int64_t *work = region_take(&scratch, matching_work_size(a->n), sizeof *work);
    const matching found = {region_take(&scratch, a->n, sizeof(int32_t)),
                            region_take(&scratch, a->n, sizeof(int32_t)),
                            region_take(&scratch, a->n, sizeof(int32_t))};
    const bool allocated = !scratch.failed;
    if (allocated) {
        run->kernels->count_doublings(a, scale, STRONG_EXPONENT, cost, threads);
        match_cheaply(&(graph){a->n, a->start, a->column}, cost, work, found);
        for (int32_t i = 0; i < a->n; i++) {
            const int exponent = (found.row_potential[i] + found.column_potential[i]) >> 1;
            if (exponent != 0) scale[i] = shifted(scale[i], exponent);
        }
    }
    region_clear(&scratch);
    return allocated;
}

bool equilibrate(runtime *run, const csr_matrix *a, double *scale, double *work) {
    const int threads = threads_for(run, (double)a->start[a->n]);
    for (int32_t i = 0; i < a->n; i++) scale[i] = 1;
    sweep(run, a, a->row_max, scale, work, threads);
    if (run->kernels->weakest_diagonal(a, scale, threads) >= ldexp(1, 2 * STRONG_EXPONENT))
        return true;
    if (!scale_by_matching(run, a, scale, threads)) return false;

    /* For the rows that no matching reaches. */
    run->kernels->scaled_row_max(a, scale, work, threads);
    sweep(run, a, work, scale, work, threads);
    return true;
}
