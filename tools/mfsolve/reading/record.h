/* A record is the numbers on one line: up to two indices, then values. Any thread may parse. */
#ifndef READING_RECORD_H
#define READING_RECORD_H
#include "card.h"

/* What each line of a table looks like. */
struct layout {
    int indices; /* none, a row, or a row and a column */
    int64_t values;
    char delimiter, mark;  /* between two numbers; within one */
    int64_t rows, columns; /* the largest indices */
    bool one_triangle, zero_diagonal;
    const struct card_format *card; /* in place of a delimiter, for lines of values alone */
    struct range whole;             /* has a name if a card's values are whole numbers */
};

struct record {
    int64_t row, column; /* 0 is let through, since the file may count from there */
    double *values;      /* the caller's, with room for one to each byte of the line */
};

/* Parses a line that has data, in any form that the layout allows. */
bool parse_record(struct span line, const struct layout *layout, struct record *record,
                  struct cause *cause);

#endif
