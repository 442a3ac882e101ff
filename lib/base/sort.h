#ifndef LIB_BASE_SORT_H
#define LIB_BASE_SORT_H
#include <stdint.h>

/* sort_numbers sorts numbers from 0 on in place. It is fastest on few, or on nearly sorted ones. */
void sort_numbers(int32_t *numbers, int64_t count);

#endif
