/* The type that the kernels are written on. */
#ifndef KERNELS_SCALAR_H
#define KERNELS_SCALAR_H
#include "kernels/front.h"

#include <float.h>
#include <math.h>

typedef double real;
typedef double scalar;
#define REAL_EPSILON DBL_EPSILON

HOST_AND_DEVICE real magnitude(scalar x) { return fabs(x); }
HOST_AND_DEVICE real real_part(scalar x) { return x; }
HOST_AND_DEVICE real larger(real a, real b) { return a > b ? a : b; }

#endif
