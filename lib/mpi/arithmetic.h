/* The little that lib/mpi does with scalars itself. */
#ifndef LIB_MPI_ARITHMETIC_H
#define LIB_MPI_ARITHMETIC_H
#include "lib/base/runtime.h"

typedef struct {
    /* `add_column` extend-adds column j of a child, given from its diagonal down, to a column of
     * the parent, in which `to` stands for row `top`. It leaves out the rows that land above that.
     */
    void (*add_column)(const contribution *child, int32_t j, const void *from, int32_t own,
                       int32_t delayed, void *to, int32_t top);
    /* `add_entry` adds one, mirrored if the extend-add takes it `across` the diagonal. */
    void (*add_entry)(const void *from, void *to, bool across);
    /* `expand_d` writes a front's −D into a square of zeros, by columns. */
    void (*expand_d)(const dense_front *front, void *square);
} arithmetic;

#endif
