/* Where the solution and the null space go. */
#ifndef OUTPUT_H
#define OUTPUT_H
#include "matrix.h"

/* Whether the path is "-", the name of standard output. */
bool names_standard_output(const char *path);

/* Writes x to a stream, or to a regular file, which then appears whole or not at all. */
bool write_array(const char *path, const struct dense *x, struct outcome *outcome);

#endif
