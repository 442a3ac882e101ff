/* Arrays that are repeated for the members of a batch. */
#ifndef LIB_BASE_COPIES_H
#define LIB_BASE_COPIES_H
#include "lib/base/runtime.h"

typedef struct {
    arena *memory;
    int32_t copies;
    int threads;
} copier;

/* These return the copies of a list one after another, or NULL for NULL and without memory. Each
 * copy's numbers are `step` above the last one's. Negative ones stay as they are in the first, and
 * in the second are ~k for a k that does rise. */
int32_t *repeat_indices(copier c, const int32_t *list, int64_t count, int64_t step);
int64_t *repeat_terms(copier c, const int64_t *list, int64_t count, int64_t step);

/* repeat_starts repeats the starts of `count` runs, which end with the runs' total. */
int64_t *repeat_starts(copier c, const int64_t *start, int64_t count);

#endif
