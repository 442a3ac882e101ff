/* Numbers in the command's arguments, which are written as those in its files are. */
#ifndef TEXT_H
#define TEXT_H
#include <stdbool.h>

/* Whether the whole word is a number. It may be infinite. */
bool parse_real(const char *word, double *value);

#endif
