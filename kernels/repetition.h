/* An array of indices that is one member's of a batch, over and over. */
#ifndef KERNELS_REPETITION_H
#define KERNELS_REPETITION_H
#include "kernels/front.h"

/* In a repetition, each `period` numbers are `step` above those before. A negative one of 32 bits
 * stays as it is, and one of 64 bits is ~k for a k that does rise. */
typedef struct {
    void *numbers;
    int64_t count, period, step;
    bool is_wide;
} repetition;

/* repeat_number sets number k of a later copy from the first one's. */
HOST_AND_DEVICE void repeat_number(const repetition *r, int64_t copy, int64_t k) {
    const int64_t at = copy * r->period + k, rise = copy * r->step;
    if (r->is_wide) {
        int64_t *numbers = (int64_t *)r->numbers;
        numbers[at] = numbers[k] + (numbers[k] < 0 ? -rise : rise);
    } else {
        int32_t *numbers = (int32_t *)r->numbers;
        numbers[at] = numbers[k] + (numbers[k] < 0 ? 0 : (int32_t)rise);
    }
}

#endif
