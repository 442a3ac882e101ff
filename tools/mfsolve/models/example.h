/* The built-in models. */
#ifndef EXAMPLE_H
#define EXAMPLE_H
#include "matrix.h"

#define EXAMPLE_NAMES "convection, cylinders, poisson2d, poisson3d"

/* Assembles "NAME" or "NAME:SCALE" into an empty a, without duplicates.
 * The caller frees a, also after a failure. */
bool make_example(const char *request, struct triplets *a, struct outcome *outcome);

#endif
