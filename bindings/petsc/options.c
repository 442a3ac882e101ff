/* -mat_mfsolve_NAME VALUE, for every option that the library describes. */
#include "factor.h"

#include <stdio.h>
#include <string.h>

enum { WORD_BYTES = 128 };

#if PETSC_VERSION_LT(3, 23, 0)
typedef PetscOptionItems *option_list;
#else
typedef PetscOptionItems option_list;
#endif

/* Keeps the first refusal in `refusal`: an error here would leave PETSc's list of options open. */
static PetscErrorCode read_option(option_list PetscOptionsObject, factorization *self,
                                  const mf_description *option, char *refusal) {
    PetscFunctionBegin;
    char name[WORD_BYTES], preset[WORD_BYTES], help[TEXT_BYTES], value[PETSC_MAX_PATH_LEN] = "";
    snprintf(name, sizeof name, "-mat_mfsolve_%s", option->name);
    snprintf(preset, sizeof preset, "%.*s", (int)strcspn(option->values, "|"), option->values);
    snprintf(help, sizeof help, "%s: %s", option->values, option->meaning);
    PetscBool given;
    PetscCall(PetscOptionsString(name, help, "mf_set", preset, value, sizeof value, &given));
    if (!given || refusal[0]) PetscFunctionReturn(PETSC_SUCCESS);

    /* In PETSc's manner, a switch without a value is on. */
    const char *text = value[0] ? value : "yes";
    if (mf_set(self->solver, option->name, text) != MF_OK)
        snprintf(refusal, TEXT_BYTES, "mat_mfsolve_%s: %s", option->name, mf_message(self->solver));
    const size_t used = strlen(self->options);
    snprintf(self->options + used, TEXT_BYTES - used, " %s=%.100s", option->name, text);
    PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode read_options(Mat factor) {
    PetscFunctionBegin;
    factorization *self = factor->data;
    const char *prefix = ((PetscObject)factor)->prefix;
    char refusal[TEXT_BYTES] = "";
    self->options[0] = '\0';
    PetscOptionsBegin(communicator(factor), prefix, "mfsolve options", "Mat");
    PetscCall(PetscOptionsBool("-mat_mfsolve_upper_triangle",
                               "read the upper triangle alone, and so do not check the symmetry",
                               "MatGetFactor", self->upper_triangle, &self->upper_triangle, NULL));
    for (int k = 0; mf_describe_option(k); k++)
        if (strcmp(mf_describe_option(k)->name, "batch") != 0)
            PetscCall(read_option(PetscOptionsObject, self, mf_describe_option(k), refusal));
    PetscOptionsEnd();
    REQUIRE(!refusal[0], communicator(factor), PETSC_ERR_ARG_WRONG, "-%s%s", prefix ? prefix : "",
            refusal);
    PetscFunctionReturn(PETSC_SUCCESS);
}
