/* How a file of bare numbers is written: its heading, its delimiter and its decimal mark. */
#ifndef READING_DIALECT_H
#define READING_DIALECT_H
#include "heading.h"

struct dialect {
    char delimiter, mark;
    int64_t cells; /* on a line */
    struct heading heading;
};

/* Passes over titles and a header row, and judges the rest by the lines in the window. */
bool find_dialect(struct text *text, struct dialect *dialect);

#endif
