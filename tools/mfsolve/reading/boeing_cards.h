/* The blocks of cards in a Harwell-Boeing or Rutherford-Boeing file. Each starts on a new line. */
#ifndef READING_BOEING_CARDS_H
#define READING_BOEING_CARDS_H
#include "boeing_header.h"

/* Lists of indices: a matrix's columns, or its elements' variables. Starts as all zeros. */
struct lists {
    int64_t count;
    struct table pointers, indices; /* as values, from the file's own base */
    int base;
    int64_t line; /* where the indices start */
};

static inline int64_t list_start(const struct lists *lists, int64_t k) {
    return (int64_t)lists->pointers.value[k] - lists->base;
}

/* The index at a position, counted from 1. */
static inline int32_t list_index(const struct lists *lists, int64_t position) {
    return (int32_t)((int64_t)lists->indices.value[position] + 1 - lists->base);
}

/* Reads the part's pointers and indices. The caller frees them, also after a failure. */
bool read_lists(struct text *text, const struct boeing_part *part, struct lists *lists);
void lists_free(struct lists *lists);

/* Reads the values of `entries` entries into an empty table: none for a pattern. */
bool read_values(struct text *text, const struct boeing_part *part, int64_t entries,
                 struct table *table);

#endif
