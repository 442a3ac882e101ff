/* The command's two containers: sparse triplets and dense columns. Both start as all zeros. */
#ifndef MATRIX_H
#define MATRIX_H
#include "outcome.h"

#include <stddef.h>

/* What an entry's mirror image is, where one triangle stands for both. */
enum mirror { MIRROR_SAME, MIRROR_CONJUGATE, MIRROR_NEGATIVE };

/* The factor from the real part (0) or the imaginary part (1) of an entry to that of its image. */
static inline double mirror_sign(enum mirror mirror, int part) {
    return mirror == MIRROR_NEGATIVE || (mirror == MIRROR_CONJUGATE && part == 1) ? -1 : 1;
}

/* Indices count from 1, as in the files, so that the library's messages do too. */
struct triplets {
    int64_t rows, columns, entries, capacity;
    bool symmetric; /* one triangle stands for both */
    enum mirror mirror;
    bool is_complex; /* each value is two doubles: its real part, then its imaginary part */
    int32_t *row, *column;
    double *value;
    double *labels; /* Unless NULL, these ascend and give each unknown's node and direction. */
};

/* Column-major, with no gap between the columns. */
struct dense {
    int64_t rows, columns;
    double *value;
    bool is_complex;
};

static inline int triplets_parts(const struct triplets *a) { return a->is_complex ? 2 : 1; }

/* For an array that is about to be filled: faults on small pages take a good part of that time. */
void ask_for_huge_pages(void *array, size_t bytes);

static inline int dense_parts(const struct dense *b) { return b->is_complex ? 2 : 1; }

/* Each gives its array another length, or fails and leaves it as it was. */
bool resize_bytes(unsigned char **bytes, int64_t count, struct outcome *outcome);
bool resize_indices(int32_t **indices, int64_t count, struct outcome *outcome);
bool resize_values(double **values, int64_t count, struct outcome *outcome);

/* Makes the room exactly `capacity` entries, which is no less than there are. */
bool triplets_resize(struct triplets *a, int64_t capacity, struct outcome *outcome);

/* Makes room for `capacity` entries in all. */
bool triplets_reserve(struct triplets *a, int64_t capacity, struct outcome *outcome);

/* Appends a real entry for which there is room. */
static inline void triplets_append(struct triplets *a, int64_t row, int64_t column, double value) {
    a->row[a->entries] = (int32_t)row;
    a->column[a->entries] = (int32_t)column;
    a->value[a->entries++] = value;
}

bool triplets_zero_at(const struct triplets *a, int64_t k);

/* Removes each entry k for which `unwanted` holds. */
void triplets_drop(struct triplets *a, bool (*unwanted)(const struct triplets *a, int64_t k));

/* "upper" or "lower" if that triangle has only zeros while the other has more; else NULL. */
const char *triplets_empty_triangle(const struct triplets *a);

/* triplets_unfold adds the mirror images to a triangle that stands for both. */
bool triplets_unfold(struct triplets *a, struct outcome *outcome);

/* y += A x or Aᵀ x, for a real x and a y of A's kind. */
void triplets_multiply(const struct triplets *a, bool transposed, const double *x, double *y);

/* Creates b as the whole of A, with duplicates summed. */
bool triplets_to_dense(const struct triplets *a, struct dense *b, struct outcome *outcome);

/* Creates A from the nonzeros of b. */
bool dense_to_triplets(const struct dense *b, struct triplets *a, struct outcome *outcome);

/* Creates b as a matrix of zeros. */
bool dense_create(struct dense *b, int64_t rows, int64_t columns, bool is_complex,
                  struct outcome *outcome);

bool dense_make_complex(struct dense *b, struct outcome *outcome);

/* Makes a complex b its real parts' columns and then its imaginary parts', or the reverse. */
bool dense_split_or_join(struct dense *b, struct outcome *outcome);

void triplets_free(struct triplets *a);
void dense_free(struct dense *b);

#endif
