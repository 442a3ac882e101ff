/* The header of a Harwell-Boeing or Rutherford-Boeing file. The counts of cards are not needed,
 * and are often wrong, so it is read from the line with the type on. */
#ifndef READING_BOEING_HEADER_H
#define READING_BOEING_HEADER_H
#include "contents.h"

/* A matrix, or a set of right-hand sides. */
struct boeing_part {
    enum { ABSENT, FULL, COMPRESSED, ELEMENTAL } storage;
    struct shape shape; /* for elements, the entries are their variables */
    int64_t elements;
    struct card_format pointers, indices, values;
};

struct boeing_header {
    struct boeing_part matrix, right_sides;
    int appendices; /* guesses and exact solutions: each as many full columns as right-hand sides */
};

/* Whether this is a matrix's "RSA 48 48 224", or a right-hand side's "rhsrd case r 48 1 48". */
bool is_boeing_type_line(struct span line);

/* Reads from the top of a file that has such a line to the first card. */
bool read_boeing_header(struct text *text, struct purpose purpose, struct boeing_header *header);

#endif
