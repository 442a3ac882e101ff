/* The scaling: it finds a natural unit for each unknown, whatever units the caller chose. */
#ifndef LIB_MATRIX_SCALING_H
#define LIB_MATRIX_SCALING_H
#include "kernels/matrix.h"

/* The matrix_rows are the rows of a matrix, wherever they are: on the host, on a GPU, or spread
 * over processes. */
typedef struct {
    void *context;
    /* take_step may skip the wait for the findings, unless its kind has any. */
    row_findings (*take_step)(void *context, const scaling_step *step);
    double *unit, *work;
    const int32_t *schur_place;
    double *column_unit; /* of a matrix that may be unsymmetric */
} matrix_rows;

typedef struct {
    bool has_weak_diagonal; /* so that some pivots may need a partner */
    bool is_doubtful;       /* the matrix may look more singular than it is */
    bool is_thorough;
    bool is_dominant; /* by DOMINANCE_MARGIN in every row, which proves the matrix regular */
    bool is_followed; /* the units came from those of earlier values */
    bool has_served;  /* their owner has found the matrix clearly regular in them */
} scaling_summary;

/* equilibrate starts from the first units, which loading the values has left in `work`. */
scaling_summary equilibrate(matrix_rows rows);

/* equilibrate_after does the same for rows whose `unit` is still that of the `last` summary. It
 * follows those units where that saves steps, and keeps them if the values are the same. */
scaling_summary equilibrate_after(matrix_rows rows, scaling_summary last);

/* equilibrate_again improves doubtful units `thoroughly`, at several times the cost; or else goes
 * back to those of equilibrate. Thorough units drift apart if the matrix is structurally singular.
 */
scaling_summary equilibrate_again(matrix_rows rows, bool thoroughly);

#endif
