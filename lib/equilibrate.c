/* Symmetric scaling by powers of two.
 *
 * Ruiz's iteration divides each row and column by the square root of its largest entry; most
 * matrices need one sweep or two. Where the diagonal then comes out strong, that is all. Where it
 * does not, a matching gives each row a large entry in a column of its own, which shows the pivots
 * that need a partner.
 *
 * With a weak diagonal the iteration has many ends, and from rows in wildly different units it can
 * reach one that is singular to rounding. The matching's potentials then give a better scale. They
 * are not used otherwise, since they also lift what is meant to be tiny: a regularization, or
 * noise. */
#include "lib/scaling.h"

#include "ordering/ordering.h"

#include <float.h>
#include <math.h>

enum {
    WILD_SPREAD = 16, /* between the exponents of the largest scale and the smallest */
    CENTRING_SWEEPS = 16,
    MOST_SWEEPS = 12,      /* halves the whole range of doubles down to nothing */
    WIDEST_EXPONENT = 900, /* keeps a scale and its products with sane data finite */
    STRONG_EXPONENT = -2 /* scaled entries from 2 to this power on are all as good as each other */
};

/* A scaled diagonal entry below this is unlikely to pass the threshold test alone. */
#define WEAK_DIAGONAL 0.01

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

/* After the scale was changed by other means. */
static void sweep_again(const runtime *run, const csr_matrix *a, scaling *s, int threads) {
    run->kernels->scaled_row_max(a, s->scale, s->work, threads);
    sweep(run, a, s->work, s->scale, s->work, threads);
}

static bool is_wild(int32_t n, const double *scale) {
    double lowest = INFINITY, highest = 0;
    for (int32_t i = 0; i < n; i++)
        lowest = fmin(lowest, scale[i]), highest = fmax(highest, scale[i]);
    return highest >= ldexp(lowest, WILD_SPREAD);
}

/* Centres the rows on their geometric means, which leaves little of their units. */
static void forget_units(const runtime *run, const csr_matrix *a, scaling *s, int threads) {
    for (int k = 0; k < CENTRING_SWEEPS; k++) {
        run->kernels->mean_exponents(a, s->scale, s->work, threads);
#pragma omp parallel for num_threads(threads)
        for (int32_t i = 0; i < a->n; i++)
            s->scale[i] = shifted(s->scale[i], (int)lround(-s->work[i] / 2));
    }
    sweep_again(run, a, s, threads);
}

/* A weak pivot whose match is strong only has to wait for that one, which delays it little. Two
 * weak ones need each other. */
static void choose_partners(int32_t n, const int32_t *column_of, const double *diagonal,
                            scaling *s) {
    for (int32_t first = 0; first < n; first++) {
        /* Along the matching's cycles, so that they fall into pairs with none left between. */
        for (int32_t i = first, j = column_of[i];
             j >= 0 && j != i && s->partner[i] < 0 && s->partner[j] < 0;) {
            if (diagonal[i] >= WEAK_DIAGONAL || diagonal[j] >= WEAK_DIAGONAL) break;
            s->partner[i] = j, s->partner[j] = i;
            s->pairs++;
            i = column_of[j];
            j = i < 0 ? i : column_of[i];
        }
    }
}

static void apply_potentials(const runtime *run, const csr_matrix *a, matching found, scaling *s,
                             int threads) {
    for (int32_t i = 0; i < a->n; i++) {
        const int exponent = (found.row_potential[i] + found.column_potential[i]) >> 1;
        if (exponent != 0) s->scale[i] = shifted(s->scale[i], exponent);
    }
    /* For the rows that the matching did not reach. */
    sweep_again(run, a, s, threads);
    run->kernels->scaled_entries(a, s->scale, NULL, s->work, threads);
}

/* s->work holds the scaled diagonal. */
static bool match(runtime *run, const csr_matrix *a, scaling *s, int threads) {
    region scratch = {.book = &run->host_memory};
    uint16_t *cost = region_take(&scratch, a->start[a->n], sizeof *cost);
    int64_t *work = region_take(&scratch, matching_work_size(a->n), sizeof *work);
    const matching found = {region_take(&scratch, a->n, sizeof(int32_t)),
                            region_take(&scratch, a->n, sizeof(int32_t)),
                            region_take(&scratch, a->n, sizeof(int32_t))};
    const bool allocated = !scratch.failed;
    if (allocated) {
        s->by_matching = is_wild(a->n, s->scale);
        if (s->by_matching) forget_units(run, a, s, threads);
        run->kernels->count_doublings(a, s->scale, STRONG_EXPONENT, cost, threads);
        match_cheaply(&(graph){a->n, a->start, a->column}, cost, work, found);
        if (s->by_matching) apply_potentials(run, a, found, s, threads);
        choose_partners(a->n, found.column_of, s->work, s);
    }
    region_clear(&scratch);
    return allocated;
}

static bool allocate(runtime *run, int32_t n, scaling *s) {
    if (s->memory.blocks && !s->memory.failed) return true;
    region_clear(&s->memory);
    s->memory.book = &run->host_memory;
    s->scale = region_take(&s->memory, n, sizeof(double));
    s->partner = region_take(&s->memory, n, sizeof(int32_t));
    s->work = region_take(&s->memory, n, sizeof(double));
    return !s->memory.failed;
}

void equilibrate_plainly(const runtime *run, const csr_matrix *a, scaling *s) {
    s->pairs = 0;
    s->by_matching = false;
    for (int32_t i = 0; i < a->n; i++) s->scale[i] = 1, s->partner[i] = -1;
    sweep(run, a, a->row_max, s->scale, s->work, threads_for(run, (double)a->start[a->n]));
}

bool equilibrate(runtime *run, const csr_matrix *a, scaling *s) {
    if (!allocate(run, a->n, s)) return false;
    const int threads = threads_for(run, (double)a->start[a->n]);
    equilibrate_plainly(run, a, s);

    run->kernels->scaled_entries(a, s->scale, NULL, s->work, threads);
    const double strong = ldexp(1, 2 * STRONG_EXPONENT);
    for (int32_t i = 0; i < a->n; i++)
        if (s->work[i] < strong) return match(run, a, s, threads);
    return true;
}
