/* Whether a caller's structure is the one that this stand-in was built for. Nothing in it says so,
 * but the MUMPS that the caller was linked with can be asked. */
#ifndef STANDINS_MUMPS_VERSION_H
#define STANDINS_MUMPS_VERSION_H
#include <stddef.h>

/* A mumps_function is dmumps_c or one of its like. */
typedef void mumps_function(void *structure);

/* A mumps_build is what tells one layout of the structure from another. */
typedef struct {
    const char *function;  /* "dmumps_c" or its like */
    const char *version;   /* as "5.5.1" */
    size_t version_offset; /* of the member version_number */
    size_t integer_bytes;
} mumps_build;

/* foreign_mumps returns the caller's own MUMPS if that is not of our build, and else NULL. It then
 * tells the user, once. Of `structure` it reads only the communicator. */
mumps_function *foreign_mumps(const mumps_build *ours, const void *structure, const void *caller);

#endif
