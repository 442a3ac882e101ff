/* What differs on several ranks. */
#include "factor.h"

#include <stdarg.h>
#include <stdio.h>
#ifdef HAS_MFSOLVE_MPI
#include <mfsolve_mpi.h>
#endif

PetscErrorCode create_solver(factorization *self, PetscInt rows) {
    PetscFunctionBegin;
#ifdef HAS_MFSOLVE_MPI
    const mf_status status =
        self->rank_count > 1 ? mf_create_mpi(self->ranks, &self->solver) : mf_create(&self->solver);
    if (status == MF_OK && self->rank_count > 1) mf_set_own_rows(self->solver, rows);
#else
    (void)rows;
    REQUIRE(self->rank_count == 1, self->ranks, PETSC_ERR_SUP,
            "mfsolve: several ranks need an mfsolve that was built with PETSc's MPI");
    const mf_status status = mf_create(&self->solver);
#endif
    REQUIRE(status == MF_OK, self->ranks, status == MF_NO_MEMORY ? PETSC_ERR_MEM : PETSC_ERR_LIB,
            "mfsolve: no solver could be created: %s", mf_status_name(status));
    PetscFunctionReturn(PETSC_SUCCESS);
}

PetscScalar sum_over_ranks(const factorization *self, PetscScalar part) {
    PetscScalar sum = part;
    if (self->rank_count > 1) MPI_Allreduce(&part, &sum, 1, MPIU_SCALAR, MPIU_SUM, self->ranks);
    return sum;
}

PetscBool holds_for_all(const factorization *self, PetscBool holds) {
    return sum_over_ranks(self, !holds) == 0;
}

void print_cause(MPI_Comm ranks, const char *format, ...) {
    PetscMPIInt rank;
    if (MPI_Comm_rank(ranks, &rank) != MPI_SUCCESS || rank != FIRST_RANK) return;
    char cause[2 * TEXT_BYTES];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    (void)PetscErrorPrintf("%s\n", cause);
}
