/* Reads a matrix through MatGetRow, which hides its format and its block size. */
#include "factor.h"

static PetscErrorCode allocate(PetscInt rows, PetscInt64 count, entries *matrix) {
    PetscFunctionBegin;
    matrix->rows = rows;
    PetscCall(PetscCalloc1(rows + 1, &matrix->start));
    PetscCall(PetscMalloc1(count + 1, &matrix->column));
    PetscCall(PetscMalloc1(count + 1, &matrix->values));
    PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode free_entries(entries *matrix) {
    PetscFunctionBegin;
    PetscCall(PetscFree(matrix->start));
    PetscCall(PetscFree(matrix->column));
    PetscCall(PetscFree(matrix->values));
    PetscFunctionReturn(PETSC_SUCCESS);
}

/* Counts this rank's entries, and copies them too unless `part` is NULL. Even SBAIJ has some below
 * the diagonal, in its diagonal blocks. */
static PetscErrorCode read_rows(Mat matrix, PetscBool upper_triangle, entries *part,
                                PetscInt64 *count) {
    PetscFunctionBegin;
    *count = 0;
    PetscCall(MatGetRowUpperTriangular(matrix));
    for (PetscInt row = matrix->rmap->rstart; row < matrix->rmap->rend; row++) {
        PetscInt length;
        const PetscInt *column;
        const PetscScalar *values;
        PetscCall(MatGetRow(matrix, row, &length, &column, &values));
        for (PetscInt k = 0; k < length; k++) {
            if (upper_triangle && column[k] < row) continue;
            if (part) {
                part->column[*count] = column[k];
                part->values[*count] = values[k];
            }
            ++*count;
        }
        if (part) part->start[row - matrix->rmap->rstart + 1] = (PetscInt)*count;
        PetscCall(MatRestoreRow(matrix, row, &length, &column, &values));
    }
    PetscCall(MatRestoreRowUpperTriangular(matrix));
    PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode read_entries(Mat matrix, PetscBool upper_triangle, entries *own) {
    PetscFunctionBegin;
    MPI_Comm ranks = communicator(matrix);
    PetscInt64 count, total;
    PetscCall(read_rows(matrix, upper_triangle, NULL, &count));
    PetscCallMPI(MPI_Allreduce(&count, &total, 1, MPIU_INT64, MPI_SUM, ranks));
    REQUIRE(total == (PetscInt)total, ranks, PETSC_ERR_SUP,
            "mfsolve: %" PetscInt64_FMT " entries need a PETSc with 64-bit indices", total);
    PetscCall(allocate(matrix->rmap->n, count, own));
    PetscCall(read_rows(matrix, upper_triangle, own, &count));
    PetscFunctionReturn(PETSC_SUCCESS);
}
