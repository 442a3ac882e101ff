/* The Matrix Market exchange format. */
#ifndef MARKET_H
#define MARKET_H
#include "matrix.h"
#include "text.h"

#include <stdio.h>

/* What the banner and the size line declare. */
struct market_header {
    int64_t rows, columns;
    int64_t entries; /* the lines of data that follow */
    bool array, pattern, symmetric;
};

/* Reads up to the size line, so that the caller can refuse a shape before the data is read. */
bool market_read_header(struct text *text, struct market_header *header);

/* Reads the rest of the file into an empty a. A pattern's values are 1; an array's zeros go. */
bool market_read_entries(struct text *text, const struct market_header *header, struct triplets *a);

/* Writes x as an array that reads back to the same bits; on failure errno says why. */
bool market_write(FILE *file, const struct dense *x);

#endif
