/* The analysis gives each thread a range of consecutive rows, steps or fronts, to which that thread
 * alone writes. No result depends on where the ranges end. */
#ifndef LIB_BASE_RANGES_H
#define LIB_BASE_RANGES_H
#include "lib/base/runtime.h"

/* range_of returns the t-th of `ranges` even parts of 0, ..., count − 1. */
static inline span range_of(int32_t count, int t, int ranges) {
    return (span){(int32_t)((int64_t)count * t / ranges),
                  (int32_t)((int64_t)count * (t + 1) / ranges)};
}

static inline bool is_in(span range, int64_t k) {
    return (uint64_t)(k - range.first) < (uint64_t)(range.end - range.first);
}

/* A range_work is what one thread does with its range. */
typedef void range_work(const void *context, span range);

/* for_each_range shares 0, ..., count − 1 among so many threads. One thread opens no parallel
 * region, which would cost more than a tiny matrix does. */
static inline void for_each_range(int32_t count, int threads, range_work *work,
                                  const void *context) {
    if (threads == 1) {
        work(context, (span){0, count});
        return;
    }
#pragma omp parallel for num_threads(threads)
    for (int t = 0; t < threads; t++) work(context, range_of(count, t, threads));
}

/* allocate_zeros_in_parallel lets the threads take the page faults, which cost more than a serial
 * pass over the array does afterwards. */
void *allocate_zeros_in_parallel(arena *memory, int64_t count, size_t size, int threads);

#endif
