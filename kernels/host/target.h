/* The build compiles the host kernels once for each variant, with VARIANT (a name) and VECTOR_BYTES
 * set, and with the matching instruction set. */
#ifndef KERNELS_HOST_TARGET_H
#define KERNELS_HOST_TARGET_H
#include "kernels/scalar.h"

/* One register of scalars, at any scalar's address. */
typedef scalar vector __attribute__((vector_size(VECTOR_BYTES), aligned(sizeof(real)), may_alias));
enum { LANES = VECTOR_BYTES / sizeof(scalar) };

/* Gives a function the variant's suffix, so that all variants link into one library. */
#define JOIN_(name, suffix) name##_##suffix
#define JOIN(name, suffix) JOIN_(name, suffix)
#define OF_VARIANT(name) JOIN(name, VARIANT)

#endif
