#include "lib/base/copies.h"

#include "lib/base/team.h"

#include <string.h>

/* The address sanitizer is told to watch for a read of what is unwritten. */
#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
#else
#define ASAN_POISON_MEMORY_REGION(data, bytes) ((void)(data), (void)(bytes))
#define ASAN_UNPOISON_MEMORY_REGION(data, bytes) ((void)(data), (void)(bytes))
#endif

static int64_t number_bytes(const repetition *r) {
    return r->is_wide ? sizeof(int64_t) : sizeof(int32_t);
}

static void write_copies(repetition r, int threads) {
    const int64_t copies = r.period ? r.count / r.period : 0;
    ASAN_UNPOISON_MEMORY_REGION(r.numbers, r.count * number_bytes(&r));
#pragma omp parallel for num_threads(gather_team(threads, (double)r.count)) firstprivate(r)
    for (int64_t copy = 1; copy < copies; copy++)
        for (int64_t k = 0; k < r.period; k++) repeat_number(&r, copy, k);
}

static void list_repetition(repeated_arrays *listed, repetition r) {
    const int64_t size = number_bytes(&r);
    ASAN_POISON_MEMORY_REGION((char *)r.numbers + r.period * size, (r.count - r.period) * size);
    listed->array[listed->count++] = r;
}

/* Each array has room for one more number, which the starts need. */
static void *repeat(repeater c, const void *list, repetition r) {
    const int64_t size = number_bytes(&r);
    r.count = c.copies * r.period;
    r.numbers = list ? arena_allocate(c.memory, r.count + 1, size) : NULL;
    if (!r.numbers) return NULL;
    memcpy(r.numbers, list, r.period * size);
    list_repetition(c.listed, r);
    if (c.threads > 0) write_copies(r, c.threads);
    return r.numbers;
}

int32_t *repeat_indices(repeater c, const int32_t *list, int64_t count, int64_t step) {
    return repeat(c, list, (repetition){.period = count, .step = step});
}

int64_t *repeat_terms(repeater c, const int64_t *list, int64_t count, int64_t step) {
    return repeat(c, list, (repetition){.period = count, .step = step, .is_wide = true});
}

int64_t *repeat_starts(repeater c, const int64_t *start, int64_t count) {
    int64_t *all = repeat_terms(c, start, count, start[count]);
    if (all) all[c.copies * count] = c.copies * start[count];
    return all;
}

void repeat_later(repeated_arrays *listed, double *numbers, int64_t count, int64_t period) {
    list_repetition(listed, (repetition){numbers, count, period, .is_wide = true});
}

const repetition *repetition_at(const repeated_arrays *listed, const void *numbers) {
    if (!listed) return NULL;
    for (const repetition *r = listed->array; r < listed->array + listed->count; r++)
        if (r->numbers == numbers && r->period > 0) return r;
    return NULL;
}

void complete_copies(repeated_arrays *listed, int threads) {
    while (listed->count > 0) write_copies(listed->array[--listed->count], threads);
}
