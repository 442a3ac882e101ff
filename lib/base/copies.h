/* Arrays that are repeated for the members of a batch. The GPU makes its own copies from the first,
 * and the host seldom needs the large ones. So those stay unwritten until it does. */
#ifndef LIB_BASE_COPIES_H
#define LIB_BASE_COPIES_H
#include "kernels/repetition.h"
#include "lib/base/memory.h"

enum { MAX_REPEATED = 20 };

typedef struct {
    repetition array[MAX_REPEATED];
    int count;
} repeated_arrays;

typedef struct {
    repeated_arrays *listed;
    arena *memory;
    int32_t copies;
    int threads; /* that write the later copies at once; 0 leaves them to complete_copies */
} repeater;

/* These return the copies of a list one after another, or NULL for NULL and without memory. */
int32_t *repeat_indices(repeater c, const int32_t *list, int64_t count, int64_t step);
int64_t *repeat_terms(repeater c, const int64_t *list, int64_t count, int64_t step);
/* repeat_starts repeats the starts of `count` runs. The total that ends them is always written. */
int64_t *repeat_starts(repeater c, const int64_t *start, int64_t count);

/* repeat_later lists an array in which the first `period` numbers, which are written, recur. */
void repeat_later(repeated_arrays *listed, double *numbers, int64_t count, int64_t period);

/* repetition_at returns the one that has these numbers, or NULL. The list may be NULL. */
const repetition *repetition_at(const repeated_arrays *listed, const void *numbers);

/* complete_copies writes all that is listed, and empties the list. */
void complete_copies(repeated_arrays *listed, int threads);

#endif
