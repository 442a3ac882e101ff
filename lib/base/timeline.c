#include "lib/base/timeline.h"

#include <omp.h>

void restart_timeline(timeline *t) {
    clear_list(&t->spans);
    t->origin = omp_get_wtime();
}

double timeline_now(const timeline *t) { return omp_get_wtime() - t->origin; }

int64_t add_span(timeline *t, mf_span what) {
    if (!t->recording) return -1;
    what.start = timeline_now(t);
    return append_item(&t->spans, &what, sizeof what) ? t->spans.count - 1 : -1;
}

int64_t begin_span(timeline *t, const char *name) {
    return !t->recording ? -1 : add_span(t, (mf_span){.name = name, .wave = -1});
}

void end_span(timeline *t, int64_t number) {
    if (number >= 0) span_at(t, number)->seconds = timeline_now(t) - span_at(t, number)->start;
}
