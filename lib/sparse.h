/* The caller's matrix, checked and brought into one form: both triangles, by sorted rows. */
#ifndef LIB_SPARSE_H
#define LIB_SPARSE_H
#include "lib/runtime.h"

typedef enum { BY_ROWS, BY_COLUMNS, AS_TRIPLETS } sparse_layout;

/* The arguments of mf_analyze_*. */
typedef struct {
    sparse_layout layout;
    int64_t n;
    int64_t entries;   /* of triplets; the starts tell it otherwise */
    const void *major; /* the starts, or the triplets' rows */
    const void *minor; /* the index of each entry, or the triplets' columns */
    unsigned flags;
} given_pattern;

typedef struct {
    region memory;
    csr_matrix csr;
    csr_sources sources;
    int64_t given_entries;
    int base; /* the caller's first index, which messages count from too */
} sparse_matrix;

/* Checks the sizes, the pointers and the starts, and from those sets given->entries. */
mf_status check_pattern(runtime *run, given_pattern *given);

/* Checks the indices, and builds the pattern of `a`, whose region must be empty. */
mf_status import_pattern(runtime *run, given_pattern given, sparse_matrix *a);

/* Takes the caller's values, if they are finite and symmetric. */
mf_status import_values(runtime *run, const void *values, sparse_matrix *a);

#endif
