/* The command's two containers: sparse triplets and dense columns. Both start as all zeros. */
#ifndef MATRIX_H
#define MATRIX_H
#include "outcome.h"

/* Indices count from 1, as in the files, so that the library's messages do too. */
struct triplets {
    int64_t rows, columns, entries, capacity;
    bool symmetric; /* one triangle stands for both */
    int32_t *row, *column;
    double *value;
};

/* Column-major, with no gap between the columns. */
struct dense {
    int64_t rows, columns;
    double *value;
};

/* Makes room for `capacity` entries in all. */
bool triplets_reserve(struct triplets *a, int64_t capacity, struct outcome *outcome);

/* Appends an entry for which there is room. */
static inline void triplets_append(struct triplets *a, int64_t row, int64_t column, double value) {
    a->row[a->entries] = (int32_t)row;
    a->column[a->entries] = (int32_t)column;
    a->value[a->entries++] = value;
}

/* y += A x. */
void triplets_multiply(const struct triplets *a, const double *x, double *y);

/* Creates b as the whole of A, with duplicates summed. */
bool triplets_to_dense(const struct triplets *a, struct dense *b, struct outcome *outcome);

/* Creates b as a matrix of zeros. */
bool dense_create(struct dense *b, int64_t rows, int64_t columns, struct outcome *outcome);

void triplets_free(struct triplets *a);
void dense_free(struct dense *b);

#endif
