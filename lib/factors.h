/* The stored factors, P S A S Pᵀ = L D Lᵀ: the one place where factoring and solving meet. */
#ifndef LIB_FACTORS_H
#define LIB_FACTORS_H
#include "lib/pool.h"
#include "lib/tree.h"

typedef struct {
    region memory;
    pool storage;        /* what the fronts point into */
    double *scale;       /* S, by the caller's numbering */
    dense_front *fronts; /* `order` holds the unknown of each candidate */
} factors;

/* A front's L, D and order lie in one piece, laid out alike on the host and on the GPU. After the
 * order comes room for the unknowns of the delayed pivots that the front received. */
int64_t stored_bytes(const runtime *run, int32_t rows, int32_t candidates, int32_t delayed);
dense_front stored_front(const runtime *run, int32_t rows, int32_t candidates, char *piece);

/* What front f passes on if it delays this many pivots; the values are still to be placed. */
contribution describe_contribution(const front_tree *tree, int32_t f, int32_t delayed, bool banded);
int64_t contribution_bytes(const runtime *run, contribution c);

/* Turns front f's order into unknowns. Its children must have had their turn. */
void name_candidates(const front_tree *tree, const factors *result, int32_t f);

#endif
