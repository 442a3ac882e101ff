/* The vectors of an iteration, on the host or on the GPU, and the arithmetic on them.
 *
 * An operation only joins a fused kernel, which runs once something depends on it. One that sums a
 * vector up returns the number of a reduction. Later operations can take their coefficients from
 * that without the host's knowing it, so the GPU works on until the host asks for a value. */
#ifndef LIB_ITERATE_SPACE_H
#define LIB_ITERATE_SPACE_H
#include "lib/solve/solve.h"

#include <complex.h>

typedef int32_t reduction_number;

typedef struct {
    double products, factors, vectors;
} operation_seconds;

typedef struct {
    solve_context *work;
    const vector_side *side;
    extent memory;
    int64_t vector_bytes;
    fused_kernel kernel; /* not yet run */

    /* Reductions are handed out from two halves of their table in turn. A fetch brings those since
     * the last one to the host and changes halves, so a reduction serves until the second fetch
     * after it. */
    int32_t half;
    reduction_number first_unfetched, next;
    arena copy_memory;
    reduction *fetched;

    bool waits; /* for the GPU after each operation, so that the seconds are true */
    operation_seconds seconds;

} vector_space;

/* open_space makes room for so many vectors, and so many reductions between two fetches. The space
 * must be closed even if that fails. A GPU's link stays entered until then. */
mf_status open_space(vector_space *v, solve_context *work, const vector_side *side, int32_t vectors,
                     int32_t reductions);
void close_space(vector_space *v);

/* is_sound says that no operation has failed. After a failure the values mean nothing. */
static inline bool is_sound(const vector_space *v) { return status_of(v->work->run) == MF_OK; }

void *vector_number(const vector_space *v, int32_t k);
/* as_block runs what is pending, and gives the vector to work outside this space. */
dense_block as_block(vector_space *v, const void *x);

/* turn_space goes from a general matrix to its transpose, or back, for all later operations. */
void turn_space(vector_space *v);

static inline coefficient constant(double complex c) {
    return (coefficient){{creal(c), cimag(c)}, NO_REDUCTION, NO_REDUCTION};
}
/* ratio returns the coefficient c × times / over. */
static inline coefficient ratio(double c, reduction_number times, reduction_number over) {
    return (coefficient){{c, 0}, times, over};
}

/* z = a x + b y;  z += a x;  z = c x, where NULL is zero; and any other step that sets z. */
void set_sum(vector_space *v, void *z, coefficient a, const void *x, coefficient b, const void *y);
void add_to(vector_space *v, void *z, coefficient a, const void *x);
void set_multiple(vector_space *v, void *z, double c, const void *x);
void set_by(vector_space *v, step_kind kind, void *z, const void *x, const void *y);

/* set_product sets z = A x, and set_product_and_pair also finds xᵀ A x. */
void set_product(vector_space *v, void *z, const void *x);
reduction_number set_product_and_pair(vector_space *v, void *z, const void *x);
/* apply_factors sets z = A⁻¹ x, as far as the factors are those of A. */
void apply_factors(vector_space *v, void *z, const void *x);

/* add_reduction takes FIND_DOT or FIND_PAIRING; or FIND_TOTAL or FIND_LARGEST with y as NULL. */
reduction_number add_reduction(vector_space *v, step_kind kind, const void *x, const void *y);
/* find_error returns the normwise backward error of x, if its residual is c r. It fetches. */
double find_error(vector_space *v, double c, const void *r, const void *b, const void *x);
/* set_residual sets r = b − A x, and returns the normwise backward error. It waits for the GPU. */
double set_residual(vector_space *v, void *r, const void *b, const void *x);

/* value_of fetches the reductions, unless the host has this one. */
double complex value_of(vector_space *v, reduction_number number);
/* unit_near returns a power of two near this size, whose inverse the scalar type holds too. */
double unit_near(const vector_space *v, double size);
/* length_of returns ‖x‖₂, whatever its size. It overwrites `spare`, and fetches twice. */
double length_of(vector_space *v, const void *x, void *spare);

#endif
