/* The functions that a program calls, under each of MKL's names for C and Fortran. */
#include "pardiso.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

const char replaced_name[] = "PARDISO";

/* MKL has `pardiso` for 32-bit integers and, in its ILP64 interface, for 64-bit ones. A program
 * chooses by the library that it links, or by a variable. */
static bool has_wide_interface(const void *caller) {
    Dl_info place;
    const void *replaced = replaced_function("pardiso", caller);
    const char *library = replaced && dladdr(replaced, &place) ? place.dli_fname : "";
    if (strstr(basename(library), "lp64")) return strstr(basename(library), "ilp64");
    const char *layer = getenv("MKL_INTERFACE_LAYER");
    return layer && strcasestr(layer, "ILP64");
}

/* A program may also choose by a call to MKL. Then its arrays tell: read as narrow, wide starts
 * have 0 in the second place, which narrow ones can have only if they count from 0. */
static bool has_wide_arrays(const int32_t *iparm, const int32_t *ia) {
    return ia && ia[1] == 0 && iparm[ORDERING] == 0 && iparm[ZERO_BASED] != 1;
}

static bool is_wide(void **pt, const void *phase, const void *iparm, const void *ia,
                    const void *caller) {
    const pardiso_handle *handle = handle_of(pt);
    if (handle) return handle->is_wide;
    const bool has_matrix = *(const int32_t *)phase > RELEASE_FACTORS;
    return has_wide_interface(caller) || (has_matrix && has_wide_arrays(iparm, ia));
}

#define PARAMETERS                                                                                 \
    void **pt, const void *maxfct, const void *mnum, const void *mtype, const void *phase,         \
        const void *n, const void *a, const void *ia, const void *ja, void *perm,                  \
        const void *nrhs, void *iparm, const void *msglvl, void *b, void *x, void *error
#define ARGUMENTS                                                                                  \
    pt, maxfct, mnum, mtype, phase, n, a, ia, ja, perm, nrhs, iparm, msglvl, b, x, error

static int64_t value_of(const void *integer, bool wide) {
    return integer ? integer_at(integer, 0, wide) : 0;
}

static void serve(bool wide, PARAMETERS) {
    pardiso_call call = {.pt = pt,
                         .maxfct = value_of(maxfct, wide),
                         .mnum = value_of(mnum, wide),
                         .mtype = value_of(mtype, wide),
                         .phase = value_of(phase, wide),
                         .n = value_of(n, wide),
                         .nrhs = value_of(nrhs, wide),
                         .msglvl = value_of(msglvl, wide),
                         .a = a,
                         .ia = ia,
                         .ja = ja,
                         .perm = perm,
                         .b = b,
                         .x = x,
                         .is_wide = wide};
    for (int k = 0; iparm && k < IPARM_SIZE; k++) call.iparm[k] = integer_at(iparm, k, wide);
    const pardiso_error outcome = run_phase(&call);
    for (int k = 0; iparm && k < IPARM_SIZE; k++) set_integer(iparm, k, wide, call.iparm[k]);
    set_integer(error, 0, wide, outcome);
}

EXPORTED void pardiso(PARAMETERS) { serve(is_wide(pt, phase, iparm, ia, CALLER), ARGUMENTS); }

EXPORTED void pardiso_64(PARAMETERS) { serve(true, ARGUMENTS); }

EXPORTED void pardisoinit(void **pt, const void *mtype, void *iparm) {
    const bool wide = has_wide_interface(CALLER);
    int64_t settings[IPARM_SIZE];
    default_settings(value_of(mtype, wide), settings);
    for (int k = 0; k < IPARM_SIZE; k++) set_integer(iparm, k, wide, settings[k]);
    memset(pt, 0, IPARM_SIZE * sizeof *pt);
}

/* MKL has no such function for the 64-bit integers of pardiso_64. */
EXPORTED void pardiso_getdiag(void **pt, void *df, void *da, const void *mnum, void *error) {
    const bool wide = has_wide_interface(CALLER);
    const mf_status status = give_diagonals(handle_of(pt), value_of(mnum, wide), df, da);
    set_integer(error, 0, wide, status == MF_OK ? NO_ERROR : INCONSISTENT_INPUT);
}

/* MKL's own functions would misread our handle, so those that are not supported are here too. */
static void refuse(const char *name, void *error, bool wide) {
    note_arrival();
    tell("%s is not supported", name);
    set_integer(error, 0, wide, INCONSISTENT_INPUT);
}

EXPORTED void pardiso_export(void **pt, void *values, void *ia, void *ja, const void *step,
                             const void *iparm, void *error) {
    (void)pt, (void)values, (void)ia, (void)ja, (void)step, (void)iparm;
    refuse(__func__, error, has_wide_interface(CALLER));
}

EXPORTED void pardiso_handle_store(void **pt, const char *folder, void *error) {
    (void)pt, (void)folder;
    refuse("pardiso_handle_store or _restore", error, has_wide_interface(CALLER));
}

EXPORTED void pardiso_handle_store_64(void **pt, const char *folder, void *error) {
    (void)pt, (void)folder;
    refuse("pardiso_handle_store_64 or _restore_64", error, true);
}

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names that are declared */
#define ALIAS(name, function) EXPORTED __typeof__(function) name __attribute__((alias(#function)));

/* C has a name in both cases, and Fortran adds an underscore. */
#define OTHER_NAMES(function, upper) ALIAS(upper, function) ALIAS(function##_, function)

/* MKL's Fortran module has a name for each type, and another for a b of two dimensions. */
#define MODULE_NAMES(type)                                                                         \
    ALIAS(pardiso_##type##_, pardiso)                                                              \
    ALIAS(pardiso_##type##_2d_, pardiso)                                                           \
    ALIAS(pardiso_##type##_64_, pardiso_64)                                                        \
    ALIAS(pardiso_##type##_64_2d_, pardiso_64)
/* NOLINTEND(bugprone-macro-parentheses) */

OTHER_NAMES(pardiso, PARDISO)
OTHER_NAMES(pardiso_64, PARDISO_64)
OTHER_NAMES(pardisoinit, PARDISOINIT)
OTHER_NAMES(pardiso_getdiag, PARDISO_GETDIAG)
OTHER_NAMES(pardiso_export, PARDISO_EXPORT)
OTHER_NAMES(pardiso_handle_store, PARDISO_HANDLE_STORE)
OTHER_NAMES(pardiso_handle_store_64, PARDISO_HANDLE_STORE_64)
ALIAS(pardiso_handle_restore, pardiso_handle_store)
ALIAS(pardiso_handle_restore_64, pardiso_handle_store_64)
OTHER_NAMES(pardiso_handle_restore, PARDISO_HANDLE_RESTORE)
OTHER_NAMES(pardiso_handle_restore_64, PARDISO_HANDLE_RESTORE_64)
MODULE_NAMES(s)
MODULE_NAMES(d)
MODULE_NAMES(sc)
MODULE_NAMES(dc)
ALIAS(pardiso_getdiag_d_, pardiso_getdiag)
ALIAS(pardiso_getdiag_z_, pardiso_getdiag)
ALIAS(pardiso_export_s_, pardiso_export)
ALIAS(pardiso_export_d_, pardiso_export)
ALIAS(pardiso_export_c_, pardiso_export)
ALIAS(pardiso_export_z_, pardiso_export)
