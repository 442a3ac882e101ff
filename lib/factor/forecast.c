/* What a factorization will take, by the tree alone. */
#include "lib/factor/factor.h"

#include <math.h>

/* Room for the gaps between contributions. */
#define GAP_MARGIN 1.25
/* What a thread keeps to itself, at least and at most: its slab, and its pool of small pieces. */
#define MIN_THREAD_BYTES 2.2e4
#define MAX_THREAD_BYTES 1.5e6

/* Every factorization ends with a probing solve. */
enum { PROBE_VECTORS = 4 };

/* fmax is a call, which thin trees would feel. */
static inline double greater(double a, double b) { return a > b ? a : b; }

static inline double contributed_bytes(const runtime *run, const assembly_tree *tree,
                                       const bool *on_gpu, int32_t f) {
    if (f == tree->fronts || (on_gpu && on_gpu[f])) return 0;
    const int64_t border = border_rows(tree, f);
    if (border <= SMALL_ROWS)
        return (double)(run->front_kernels->halves *
                        whole_lines(border * border * run->front_kernels->scalar_bytes));
    return (double)contribution_bytes(run, describe_contribution(tree, f, 0));
}

footprint footprint_of(const runtime *run, const assembly_tree *tree, const bool *on_gpu,
                       int32_t f) {
    footprint bytes = {.passed = contributed_bytes(run, tree, on_gpu, f)};
    for (int32_t c = tree->child_start[f]; c < tree->child_start[f + 1]; c++)
        bytes.received += contributed_bytes(run, tree, on_gpu, tree->child[c]);
    bytes.at_work = bytes.received;
    if (f == tree->fronts || (on_gpu && on_gpu[f])) return bytes;
    const int32_t own = own_pivots(tree, f), rows = own + border_rows(tree, f);
    if (is_small((front_size){rows, own})) {
        bytes.stored = (double)small_front_bytes(run->front_kernels, (front_size){rows, own});
        bytes.at_work += bytes.passed;
        return bytes;
    }
    bytes.stored = (double)stored_bytes(run, (front_size){rows, own, 0});
    bytes.at_work +=
        greater(bytes.passed, (double)run->front_kernels->eliminate_scratch_bytes(rows, own));
    return bytes;
}

/* The most that the subtree of the fronts first, ..., f holds beyond its final factors: either f is
 * at work, or it is not yet stored and each child's subtree is at its own worst. Threads seldom
 * meet in less than one's share of the unknowns. The loop takes the heaviest children, which keeps
 * the recursion shallow. */
static double worst_excess(const runtime *run, const assembly_tree *tree, const bool *on_gpu,
                           int32_t first, int32_t f) {
    double worst = 0, outside = 0;
    for (;; f = tree->child[tree->child_start[f]]) {
        const footprint bytes = footprint_of(run, tree, on_gpu, f);
        worst = greater(worst, outside + bytes.at_work);
        if (tree->first[f] - tree->first[first] <= tree->n / run->threads) return worst;
        outside -= bytes.stored;
        for (int32_t c = tree->child_start[f] + 1; c < tree->child_start[f + 1]; c++)
            outside += worst_excess(run, tree, on_gpu, tree->child[c - 1] + 1, tree->child[c]);
    }
}

__attribute__((flatten)) double predict_memory(const runtime *run, const assembly_tree *tree,
                                               const bool *on_gpu) {
    if (tree->fronts == 0) return 0;
    double stored = 0, waiting = 0, peak = 0; /* on one thread */
    double largest = 0; /* piece, for which the last gap may be just too small */
    for (int32_t f = 0; f < tree->fronts; f++) {
        if (on_gpu && on_gpu[f]) continue;
        const footprint bytes = footprint_of(run, tree, on_gpu, f);
        stored += bytes.stored;
        const int32_t own = own_pivots(tree, f);
        largest = greater(largest, own > L_BAND_COLUMNS ? bytes.stored * L_BAND_COLUMNS / own
                                                        : bytes.stored);
        waiting -= bytes.received;
        peak = greater(peak, stored + waiting + bytes.at_work);
        waiting += bytes.passed;
    }
    const double excess = greater(peak - stored, worst_excess(run, tree, on_gpu, 0, tree->fronts));
    const int threads = planned_threads(run, stored);
    const double own = MIN_THREAD_BYTES + fmin(excess / threads, MAX_THREAD_BYTES);
    return DELAY_MARGIN * stored + GAP_MARGIN * excess + fmin(largest, excess) + threads * own;
}

/* Walks down from the roots in reverse postorder, climbing back as far as each front needs. */
static void measure_chains(const assembly_tree *tree, factor_forecast *forecast) {
    double depth = 0, pivots = 0;
    for (int32_t f = tree->fronts - 1; f >= 0; f--) {
        for (int32_t left = f + 1; left != tree->parent[f]; left = tree->parent[left])
            depth--, pivots -= own_pivots(tree, left);
        depth++, pivots += own_pivots(tree, f);
        forecast->depth = greater(forecast->depth, depth);
        forecast->chained_pivots = greater(forecast->chained_pivots, pivots);
    }
}

factor_forecast forecast_factors(const runtime *run, const assembly_tree *tree) {
    const int halves = run->front_kernels->halves;
    const int64_t arrays = halves * (tree->entry_start[tree->n] + count_couplings(tree)) *
                               run->front_kernels->scalar_bytes +
                           (int64_t)sizeof(double) * tree->n +
                           PROBE_VECTORS * run->kernels->scalar_bytes * tree->n +
                           (int64_t)((sizeof(dense_front) + sizeof(contribution)) * tree->fronts) +
                           run->threads * scratch_a_thread(run, tree->n);
    factor_forecast forecast = {
        .entries = (double)count_couplings(tree),
        .bytes = ceil((double)(run->host_memory.bytes + arrays) + predict_memory(run, tree, NULL))};
    for (int32_t f = 0; f < tree->fronts; f++) {
        forecast.entries += count_stored(halves, own_pivots(tree, f), border_rows(tree, f));
        forecast.contribution_entries += halves * count_entries(border_rows(tree, f), 0);
        const double flops = front_flops(tree, f);
        forecast.flops += halves * flops;
        forecast.largest_front_flops = greater(forecast.largest_front_flops, flops);
    }
    measure_chains(tree, &forecast);
    return forecast;
}
