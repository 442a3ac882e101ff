/* pardiso_getdiag, which lists the pivots and the diagonal of A in the order of elimination. */
#include "pardiso.h"

#include <stdlib.h>
#include <string.h>

mf_status keep_diagonal(pardiso_matrix *matrix, const pardiso_call *call) {
    const size_t scalar = scalar_bytes(matrix->system.flags);
    const int64_t base = !call->iparm[ZERO_BASED];
    char *diagonal = matrix->diagonal = calloc(call->n, scalar);
    if (!diagonal) return lack_memory();
    for (int64_t row = 0, k = 0; row < call->n; row++)
        for (; k < integer_at(call->ia, row + 1, call->is_wide) - base; k++)
            if (integer_at(call->ja, k, call->is_wide) - base == row)
                memcpy(diagonal + scalar * row, (const char *)call->a + scalar * k, scalar);
    return MF_OK;
}

mf_status give_diagonals(const pardiso_handle *handle, int64_t mnum, char *df, char *da) {
    if (!handle || mnum < 1 || mnum > handle->count || !handle->matrices[mnum - 1].diagonal ||
        handle->matrices[mnum - 1].system.n != handle->n)
        return REFUSE("pardiso_getdiag needs a factorization with iparm[55] = 1");
    const pardiso_matrix *matrix = &handle->matrices[mnum - 1];
    const linear_system *system = &matrix->system;
    const size_t scalar = scalar_bytes(system->flags);
    char *pivots = malloc(scalar * (size_t)system->n);
    if (!pivots) return lack_memory();
    const mf_status status = checked(system, mf.get_pivots(system->solver, pivots, 0));
    for (int64_t k = 0; status == MF_OK && k < system->n; k++) {
        const int64_t unknown = handle->order[k] - (system->flags & MF_ONE_BASED ? 1 : 0);
        memcpy(df + scalar * k, pivots + scalar * unknown, scalar);
        memcpy(da + scalar * k, matrix->diagonal + scalar * unknown, scalar);
    }
    if (status != MF_OK) poison(df, scalar * (size_t)system->n);
    free(pivots);
    return status;
}
