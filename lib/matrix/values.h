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

/* scale_again is equilibrate_again, wherever the values are. */
mf_status scale_again(sparse_matrix *a, bool thoroughly);

/* forget_values leaves the matrix with its pattern alone. */
static inline void forget_values(sparse_matrix *a) { a->version = a->valid = 0; }

/* matrix_on_host returns the host's copy, up to date unless the GPU has failed. */
const csr_matrix *matrix_on_host(sparse_matrix *a);

/* units_on_host does the same for a caller that reads the units alone. */
const csr_matrix *units_on_host(sparse_matrix *a);

static inline bool has_gpu_copy(const sparse_matrix *a) { return a->gpu.block.data; }

/* matrix_on_gpu returns the GPU's copy, up to date. There must be one, with its link entered. */
const gpu_matrix *matrix_on_gpu(sparse_matrix *a);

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

/* scale_new_values equilibrates the values that have just been loaded on this side. */
void scale_new_values(sparse_matrix *a, unsigned side);

/* rows_on_host and rows_on_gpu return one side's rows, for the scaling. */
matrix_rows rows_on_host(sparse_matrix *a);
matrix_rows rows_on_gpu(sparse_matrix *a);

#endif
