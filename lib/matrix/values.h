/* The values of a sparse matrix and their units. New ones go to the side that will work on them,
 * and reach another only when something there asks for them. */
#ifndef LIB_MATRIX_VALUES_H
#define LIB_MATRIX_VALUES_H
#include "lib/matrix/sparse.h"

/* The given_values are the caller's values. */
typedef struct {
    const void *array;
    bool on_device; /* of the link that comes with them, which is then open */
} given_values;

/* load_values checks, stores and equilibrates new values: on the peers if there are any, and else
 * on the link's GPU if `to_gpu`. */
mf_status load_values(sparse_matrix *a, given_values given, gpu_link *link, bool to_gpu);

/* are_plain_values says whether an analysis would learn nothing from loading these host values:
 * they have no fault, and a diagonal that is strong, or if it `may_be_weak` not very weak. It takes
 * a fraction of the time. */
bool are_plain_values(sparse_matrix *a, const void *values, bool may_be_weak);

/* scale_again is equilibrate_again, wherever the values are. */
mf_status scale_again(sparse_matrix *a, bool thoroughly);

/* forget_values leaves the matrix with its pattern alone. */
static inline void forget_values(sparse_matrix *a) { a->version = a->valid = 0; }

/* matrix_on_host returns the host's copy, up to date unless the GPU has failed. */
const csr_matrix *matrix_on_host(sparse_matrix *a);

/* oriented returns the host's copy as it is, or its transpose, which a symmetric one is itself. */
static inline const csr_matrix *oriented(const sparse_matrix *a, bool transposed) {
    return transposed && a->form == GENERAL_FORM ? &a->other.transposed : &a->csr;
}

static inline const csr_matrix *oriented_on_host(sparse_matrix *a, bool transposed) {
    matrix_on_host(a);
    return oriented(a, transposed);
}

/* keep_matched_units multiplies the units of a general matrix on the host by 2 to these powers, and
 * balances them. Later values start from them. */
void keep_matched_units(sparse_matrix *a, const int32_t *row_exponent,
                        const int32_t *column_exponent);

/* forget_matched_units gives a general matrix, on the host, the units that owe nothing to a
 * matching. */
void forget_matched_units(sparse_matrix *a);

/* restore_values gives a matrix the values, the form and the units that it had when it was saved.
 * It returns false if a value is not finite. */
bool restore_values(sparse_matrix *a, const void *values, matrix_form form, const double *unit,
                    const double *column_unit);

/* value_of_entry returns entry p of A, which lies in row i, as the host has it. */
static inline const char *value_of_entry(const sparse_matrix *a, int32_t i, int64_t p) {
    const bool *cleared = a->csr.cleared;
    const bool is_peeled = cleared && !cleared[i] && cleared[a->csr.column[p]];
    return (char *)(is_peeled ? a->other.transposed.values : a->csr.values) +
           p * a->run->kernels->scalar_bytes;
}

/* recover_values turns zeros into values that would give these rows their entries again. The array
 * starts at the caller's value number `first`. */
void recover_values(const sparse_matrix *a, span rows, int64_t first, void *values);

/* units_on_host does as matrix_on_host, for a caller that reads the units alone. */
const csr_matrix *units_on_host(sparse_matrix *a);

static inline bool has_gpu_copy(const sparse_matrix *a) { return a->gpu.block.data; }

/* matrix_on_gpu returns the GPU's copy, up to date. There must be one, with its link entered. */
gpu_matrix matrix_on_gpu(sparse_matrix *a, bool transposed);
/* view_on_gpu returns the same, whatever values it has. */
gpu_matrix view_on_gpu(const sparse_matrix *a, bool transposed);

/* copy_pattern_to_gpu gives the matrix a copy on the entered link, unless it has one. It
 * returns false if there is no room. */
bool copy_pattern_to_gpu(sparse_matrix *a, gpu_link *link);

/* leave_gpu frees the GPU's copy. Values that it alone has go to the host, or are lost if the GPU
 * has failed. */
void leave_gpu(sparse_matrix *a);

/* The rest is for this folder and for lib/mpi. */

/* load_on_host is load_values for an array on the host, and names any fault in it. */
mf_status load_on_host(sparse_matrix *a, const void *values);

/* load_on_gpu leaves the matrix without values if they are at fault, or find no room there. */
mf_status load_on_gpu(sparse_matrix *a, given_values given, gpu_link *link);

/* A value_side is the steps of loading values, on the host or on the GPU. */
typedef struct {
    unsigned place;
    int32_t (*load)(sparse_matrix *a, const void *values); /* returns the rows' flags */
    void (*peel)(sparse_matrix *a);
    bool (*is_symmetric)(sparse_matrix *a, const void *values); /* in the present units */
    matrix_rows (*rows)(sparse_matrix *a);
} value_side;

typedef enum { VALUES_TAKEN, VALUES_NOT_FINITE, VALUES_NOT_SYMMETRIC } load_outcome;

extern const value_side host_side;

void set_form(sparse_matrix *a, matrix_form form);

/* take_values loads values that lie on this side, finds their form, and equilibrates them. */
load_outcome take_values(sparse_matrix *a, const value_side *side, const void *values);

/* share_units lets a matrix that has the pattern of a general `source`, once or many times, start
 * from its units. */
void share_units(const sparse_matrix *source, sparse_matrix *a);

/* rows_on_host and rows_on_gpu return one side's rows, for the scaling. */
matrix_rows rows_on_host(sparse_matrix *a);
matrix_rows rows_on_gpu(sparse_matrix *a);

#endif
