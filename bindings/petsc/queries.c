/* What PETSc asks about the factors: inertia, size, and the text of -ksp_view. */
#include "factor.h"

PetscErrorCode get_inertia(Mat factor, PetscInt *negative, PetscInt *zero, PetscInt *positive) {
    PetscFunctionBegin;
    const factorization *self = factor->data;
    const char *const names[] = {"negative", "zero", "positive"};
    PetscInt *const counts[] = {negative, zero, positive};
    for (int k = 0; k < 3; k++) {
        const double count = statistic_or(self, names[k], -1);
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

/* It is not collective. A rank takes the mean for its own share. */
PetscErrorCode get_info(Mat factor, MatInfoType scope, MatInfo *info) {
    PetscFunctionBegin;
    const factorization *self = factor->data;
    const double stored = statistic_or(self, "factor_entries", 0),
                 given = statistic_or(self, "entries", 0);
    const double share = scope == MAT_LOCAL        ? 1.0 / self->rank_count
                         : scope == MAT_GLOBAL_MAX ? statistic_or(self, "largest_share", 1)
                                                   : 1;
    *info = (MatInfo){.block_size = 1,
                      .nz_used = round(share * stored),
                      .nz_allocated = round(share * stored),
                      .memory = statistic_or(self, "host_bytes", 0) *
                                (scope == MAT_GLOBAL_SUM ? self->rank_count : 1),
                      .fill_ratio_needed = given > 0 ? stored / given : 0};
    PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode view(Mat factor, PetscViewer viewer) {
    PetscFunctionBegin;
    const factorization *self = factor->data;
    PetscBool ascii;
    PetscCall(PetscObjectTypeCompare((PetscObject)viewer, PETSCVIEWERASCII, &ascii));
    if (!ascii) PetscFunctionReturn(PETSC_SUCCESS);

    PetscCall(PetscViewerASCIIPrintf(viewer, "mfsolve %s\n", mf_version()));
    PetscCall(PetscViewerASCIIPushTab(viewer));
    if (self->options[0]) PetscCall(PetscViewerASCIIPrintf(viewer, "options:%s\n", self->options));
    if (self->upper_triangle) PetscCall(PetscViewerASCIIPrintf(viewer, "upper triangle only\n"));
    PetscCall(PetscViewerASCIIPrintf(viewer, "status: %s\n", mf_status_name(self->last.status)));
    if (self->last.message[0])
        PetscCall(PetscViewerASCIIPrintf(viewer, "message: %s\n", self->last.message));
    for (int k = 0; mf_describe_statistic(k); k++) {
        const char *name = mf_describe_statistic(k)->name;
        const double value = statistic_or(self, name, NAN);
        if (isnan(value)) continue;
        if (isfinite(value) && value == floor(value))
            PetscCall(PetscViewerASCIIPrintf(viewer, "%s: %.0f\n", name, value));
        else
            PetscCall(PetscViewerASCIIPrintf(viewer, "%s: %g\n", name, value));
    }
    PetscCall(PetscViewerASCIIPopTab(viewer));
    PetscFunctionReturn(PETSC_SUCCESS);
}
