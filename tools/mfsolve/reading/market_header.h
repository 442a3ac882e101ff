/* The banner and the size line of a Matrix Market file. */
#ifndef READING_MARKET_HEADER_H
#define READING_MARKET_HEADER_H
#include "contents.h"

struct market_header {
    struct shape shape; /* its entries are the lines of data that follow */
    bool array;
    bool vector;                       /* one column, so one index to an entry */
    bool has_right_side, has_solution; /* Lis appends these as vectors */
};

bool is_market_banner(struct span line);

/* Reads from the top of a file that has a banner to its size line. */
bool read_market_header(struct text *text, struct market_header *header);

#endif
