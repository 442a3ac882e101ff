/* An elemental matrix as triplets, whose duplicates sum to the assembled matrix. An element's
 * values run down its columns: from the diagonal if it is symmetric, from below it if skew. */
#ifndef READING_ELEMENTS_H
#define READING_ELEMENTS_H
#include "boeing_cards.h"

/* Sets the shape's entries to the number that the elements have. */
bool count_element_entries(struct text *text, const struct lists *elements, struct shape *shape);

/* Gives each of a's values its indices, in the lower triangle if one triangle stands for both. */
void place_element_entries(const struct lists *elements, struct triplets *a);

#endif
