#include "lib/base/sort.h"

#include <stdlib.h>

/* While no number moves further than this, insertion beats the library's sort, which calls a
 * function to compare. */
enum { FEW_NUMBERS = 96 };

static int ascending(const void *left, const void *right) {
    return *(const int32_t *)left - *(const int32_t *)right;
}

void sort_numbers(int32_t *numbers, int64_t count) {
    for (int64_t k = 1; k < count; k++) {
        const int32_t number = numbers[k];
        int64_t place = k;
        for (; place > 0 && numbers[place - 1] > number; place--)
            numbers[place] = numbers[place - 1];
        numbers[place] = number;
        if (k - place < FEW_NUMBERS) continue;
        qsort(numbers, count, sizeof *numbers, ascending);
        return;
    }
}
