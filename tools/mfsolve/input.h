/* Files as the two sides of A x = b: what shape each must have, whatever its format. */
#ifndef INPUT_H
#define INPUT_H
#include "matrix.h"

/* Reads a square matrix. The caller frees a, also after a failure. */
bool read_matrix(const char *path, struct triplets *a, struct outcome *outcome);

/* Reads any number of columns of n rows. The caller frees b, also after a failure. */
bool read_right_side(const char *path, int64_t n, struct dense *b, struct outcome *outcome);

#endif
