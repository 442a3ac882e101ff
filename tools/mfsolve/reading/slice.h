/* A slice is a run of whole lines that one thread parses. */
#ifndef READING_SLICE_H
#define READING_SLICE_H
#include "table.h"

struct slice {
    struct span text;
    struct table found; /* in the caller's arrays, with room for a record and a value a byte */
    const char *stop;   /* the first line that was not taken */
    int64_t lines;      /* before that one; the traits' lines also count from the slice's start */
    struct cause fault; /* of that line, if it is the reason to stop */
    int64_t first_record, first_value; /* its place in the whole table */
};

/* Takes up to `most` records, and stops before a faulty line. */
void parse_slice(struct slice *slice, const struct layout *layout, int64_t most);

#endif
