/* What PETSc asks about the factors: inertia, size, and the text of -ksp_view. */
#include "factor.h"

PetscErrorCode get_inertia(Mat factor, PetscInt *negative, PetscInt *zero, PetscInt *positive) {
    PetscFunctionBegin;
    const factorization *self = factor->data;
    const char *const names[] = {"negative", "zero", "positive"};
    PetscInt *const counts[] = {negative, zero, positive};
    for (int k = 0; k < 3; k++) {
        double count;
        PetscCall(share_statistic(factor, names[k], -1, &count));
        REQUIRE(count >= 0 || self->last.status >= MF_OK, communicator(factor), PETSC_ERR_LIB,
                "mfsolve: there is no inertia, since the factorization failed: %s",
                self->last.message);
        REQUIRE(
            count >= 0, communicator(factor), PETSC_ERR_SUP,
            "mfsolve: the inertia takes a real symmetric or Hermitian matrix, and method=direct");
        if (counts[k]) *counts[k] = (PetscInt)count;
    }
    PetscFunctionReturn(PETSC_SUCCESS);
}

/* MAT_LOCAL is not collective, and the first rank holds everything. */
PetscErrorCode get_info(Mat factor, MatInfoType scope, MatInfo *info) {
    PetscFunctionBegin;
    const factorization *self = factor->data;
    double given = 0;
    *info = (MatInfo){.block_size = 1};
    if (mf_get(self->solver, "factor_entries", &info->nz_used) == MF_OK &&
        mf_get(self->solver, "host_bytes", &info->memory) == MF_OK &&
        mf_get(self->solver, "entries", &given) == MF_OK && given > 0)
        info->fill_ratio_needed = info->nz_used / given;
    info->nz_allocated = info->nz_used;
    if (scope != MAT_LOCAL)
        PetscCallMPI(MPI_Bcast(info, sizeof *info, MPI_BYTE, FIRST_RANK, communicator(factor)));
    PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode view(Mat factor, PetscViewer viewer) {
    PetscFunctionBegin;
    const factorization *self = factor->data;
    PetscBool ascii;
    PetscCall(PetscObjectTypeCompare((PetscObject)viewer, PETSCVIEWERASCII, &ascii));
    if (!ascii) PetscFunctionReturn(PETSC_SUCCESS);

    PetscCall(PetscViewerASCIIPrintf(viewer, "mfsolve %s, on %s\n", mf_version(),
                                     self->ranks == 1 ? "one rank" : "the first rank alone"));
    PetscCall(PetscViewerASCIIPushTab(viewer));
    if (self->options[0]) PetscCall(PetscViewerASCIIPrintf(viewer, "options:%s\n", self->options));
    if (self->upper_triangle) PetscCall(PetscViewerASCIIPrintf(viewer, "upper triangle only\n"));
    PetscCall(PetscViewerASCIIPrintf(viewer, "status: %s\n", mf_status_name(self->last.status)));
    if (self->last.message[0])
        PetscCall(PetscViewerASCIIPrintf(viewer, "message: %s\n", self->last.message));
    for (int k = 0; mf_describe_statistic(k); k++) {
        const char *name = mf_describe_statistic(k)->name;
        double value;
        PetscCall(share_statistic(factor, name, NAN, &value));
        if (isnan(value)) continue;
        if (isfinite(value) && value == floor(value))
            PetscCall(PetscViewerASCIIPrintf(viewer, "%s: %.0f\n", name, value));
        else
            PetscCall(PetscViewerASCIIPrintf(viewer, "%s: %g\n", name, value));
    }
    PetscCall(PetscViewerASCIIPopTab(viewer));
    PetscFunctionReturn(PETSC_SUCCESS);
}
