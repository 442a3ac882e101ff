/* Files as the two sides of A x = b, whatever their format. The path "-" is standard input. */
#ifndef INPUT_H
#define INPUT_H
#include "matrix.h"

/* Reads a square matrix; a skew-symmetric one gets both triangles. `own_right_sides` stays all
 * zeros unless its file has some. The caller frees both, also after a failure. */
bool read_matrix(const char *path, struct triplets *a, struct dense *own_right_sides,
                 struct outcome *outcome);

/* Reads any number of columns for the matrix a. The caller frees b, also after a failure. */
bool read_right_side(const char *path, const struct triplets *a, struct dense *b,
                     struct outcome *outcome);

struct file_facts {
    int64_t rows, columns, entries; /* the entries that the file stores */
    bool symmetric;                 /* it stores one triangle, which the other one equals */
    double sum, sum_imaginary;      /* over the whole matrix */
};

/* Reads a matrix of any shape and field, only to describe it. */
bool read_facts(const char *path, struct file_facts *facts, struct outcome *outcome);

#endif
