#include "lib/base/copies.h"

/* Each array has room for one more number, which the starts need. */
int32_t *repeat_indices(copier c, const int32_t *list, int64_t count, int64_t step) {
    int32_t *all = list ? arena_allocate(c.memory, c.copies * count + 1, sizeof *all) : NULL;
    if (!all) return NULL;
#pragma omp parallel for num_threads(c.threads)
    for (int64_t m = 0; m < c.copies; m++) {
        const int32_t rise = (int32_t)(m * step);
        for (int64_t k = 0; k < count; k++) all[m * count + k] = list[k] + (list[k] < 0 ? 0 : rise);
    }
    return all;
}

int64_t *repeat_terms(copier c, const int64_t *list, int64_t count, int64_t step) {
    int64_t *all = list ? arena_allocate(c.memory, c.copies * count + 1, sizeof *all) : NULL;
    if (!all) return NULL;
#pragma omp parallel for num_threads(c.threads)
    for (int64_t m = 0; m < c.copies; m++)
        for (int64_t k = 0; k < count; k++)
            all[m * count + k] = list[k] + (list[k] < 0 ? -m : m) * step;
    return all;
}

int64_t *repeat_starts(copier c, const int64_t *start, int64_t count) {
    int64_t *all = repeat_terms(c, start, count, start[count]);
    if (all) all[c.copies * count] = c.copies * start[count];
    return all;
}
