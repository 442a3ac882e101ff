/* Sums up what the host's factors say: their sizes, the inertia and the determinant. */
#include "kernels/host/tiles.h"
#include "lib/base/ranges.h"
#include "lib/factor/factor.h"

enum { MAX_SUMMED_PARTS = 64, MIN_FRONTS_A_PART = 256 };

/* The fronts are summed up in parts that do not depend on the threads, so the sums round alike. */
typedef struct {
    const factorization *work;
    int32_t count;
    factor_summary *parts;
} summing;

static row_findings sum_up_parts(const void *context, span parts) {
    const summing *s = context;
    const factors *result = s->work->result;
    for (int32_t k = parts.first; k < parts.end; k++) {
        s->parts[k] = empty_summary();
        s->work->run->front_kernels->summarize_range(
            result->fronts, s->work->tree->first, result->off_host,
            range_of(s->work->tree->fronts, k, s->count), &s->parts[k]);
    }
    return (row_findings){0};
}

factor_summary sum_up_on_host(const factorization *work) {
    factor_summary parts[MAX_SUMMED_PARTS], summary = empty_summary();
    const summing s = {
        work, min32(count_tiles(work->tree->fronts, MIN_FRONTS_A_PART), MAX_SUMMED_PARTS), parts};
    for_all_rows(s.count, threads_for(work->run, work->tree->n), sum_up_parts, &s);
    for (int k = 0; k < s.count; k++) add_summary(&summary, &parts[k]);
    return summary;
}
