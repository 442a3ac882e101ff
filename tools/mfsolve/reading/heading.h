/* The titles and the header row above bare numbers. */
#ifndef READING_HEADING_H
#define READING_HEADING_H
#include "text.h"

/* What the last line of them tells. All zeros if there is none. */
struct heading {
    int64_t line;
    int64_t names;    /* that commas part, or 0 if it reads as a title */
    bool has_labels;  /* its first cell is empty, so the first column names the rows */
    bool value_leads; /* it is such as 'value row column' */
};

/* Passes over them, and shows the data of the first line of numbers. */
bool skip_heading(struct text *text, struct heading *heading, struct span *first);

#endif
