#include "lib/base/ranges.h"

#include <string.h>

void *allocate_zeros_in_parallel(arena *memory, int64_t count, size_t size, int threads) {
    char *data = arena_allocate(memory, count, size);
    if (!data) return NULL;
    if (threads == 1) return memset(data, 0, count * size);
#pragma omp parallel for num_threads(threads)
    for (int t = 0; t < threads; t++) {
        const int64_t first = count * t / threads, end = count * (t + 1) / threads;
        memset(data + first * size, 0, (end - first) * size);
    }
    return data;
}
