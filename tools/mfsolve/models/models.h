/* What each built-in model provides, given the nodes along each axis of its mesh. */
#ifndef MODELS_H
#define MODELS_H
#include "matrix.h"

enum { AXES = 3 };

/* The order of the matrix, in doubles so that an absurd mesh cannot overflow. */
double grid_unknowns(const double nodes[AXES]);
double cylinders_unknowns(const double nodes[AXES]);

/* Each appends its entries to a, which has its order and none yet. They are the lower triangle,
 * unless it clears a->symmetric. */
bool assemble_convection(const int64_t nodes[AXES], struct triplets *a, struct outcome *outcome);
bool assemble_poisson(const int64_t nodes[AXES], struct triplets *a, struct outcome *outcome);
bool assemble_cylinders(const int64_t nodes[AXES], struct triplets *a, struct outcome *outcome);

#endif
