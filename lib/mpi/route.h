/* Moves rows of vectors between the processes that hold them and those that want them. Only
 * processes that have rows for each other exchange a message. */
#ifndef LIB_MPI_ROUTE_H
#define LIB_MPI_ROUTE_H
#include "lib/mpi/group.h"

/* A row_list holds rows of this process, listed by the process at the other end. */
typedef struct {
    int *start;
    int32_t *row;
} row_list;

typedef struct {
    row_list wanted, held;
} route;

typedef struct {
    int32_t process, row_there, row_here;
} row_place;

/* plan_route, on all processes, takes the rows that this one wants. */
mf_status plan_route(group *g, const row_place *wanted, int32_t count, arena *memory, route *r);

/* Vectors, by rows or by columns. */
typedef struct {
    void *values;
    int64_t row_step, column_step;
    int64_t size; /* of a value */
} vectors;

/* by_columns describes vectors of the matrix's scalars. */
static inline vectors by_columns(const group *g, dense_block b) {
    return (vectors){b.values, 1, b.ld, g->run->kernels->scalar_bytes};
}

/* fetch_rows moves rows from their holders, and return_rows back. Both fail on all, or on none.
 * The two ends may be one array. */
bool fetch_rows(group *g, const route *r, vectors held, vectors wanted, int32_t columns);
bool return_rows(group *g, const route *r, vectors wanted, vectors held, int32_t columns);

#endif
