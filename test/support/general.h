/* Unsymmetric matrices of any scalar type, held dense, with LAPACK's LU as their reference. */
#ifndef TEST_SUPPORT_GENERAL_H
#define TEST_SUPPORT_GENERAL_H
#include "test/support/any_type.h"

/* The first so many of type_flags go with MF_UNSYMMETRIC. */
enum { GENERAL_TYPES = 4 };

/* A general matrix lies by columns. Its pattern is the entries that have been put, zeros too. */
typedef struct {
    int32_t n;
    unsigned flags;
    number *value;
    bool *is_stored;
    double *unit; /* of the rows, and then of the columns: what would undo change_units */
} general;

general empty_general(int32_t n, unsigned flags);
general copy_of_general(const general *a);
void free_general(general *a);
/* put rounds the value to the matrix's type. */
void put(general *a, int32_t i, int32_t j, number value);
number entry_at_place(const general *a, int32_t i, int32_t j);
number random_number(unsigned flags);

/* scattered has a strong diagonal, and so many other entries a row. */
general scattered(int32_t n, int beside, unsigned flags);
/* convection is central differences on an m × m grid, in a swirl of this cell Péclet number. */
general convection(int32_t m, double peclet, unsigned flags);
/* flow is that, with constraints that have no diagonal. */
general flow(int32_t m, unsigned flags);
/* reducible is block triangular, with singletons between its blocks. */
general reducible(int32_t n, unsigned flags);

/* These change the matrix in place. The second multiplies rows and columns by powers of two. */
void shuffle(general *a);
void change_units(general *a, int widest_exponent);

/* These give the library the stored entries, as triplets. */
mf_status analyze_general(mf_solver *solver, const general *a, bool with_values);
mf_status factor_general(mf_solver *solver, const general *a);
mf_status update_general(mf_solver *solver, const general *a);

/* The `way` is MF_TRANSPOSE, MF_CONJUGATE, both or neither. The caller frees the product. */
number *general_product(const general *a, unsigned way, const number *x);
/* general_error returns the largest |b − Ax|ᵢ / (|A| |x| + |b|)ᵢ. */
double general_error(const general *a, unsigned way, const number *b, const number *x);
/* solve_general takes b as the type holds it. */
mf_status solve_general(mf_solver *solver, const general *a, unsigned way, int32_t columns,
                        const number *b, number *x);
/* check_general_solves checks the componentwise error for two right-hand sides that have a
 * solution. */
void check_general_solves(mf_solver *solver, const general *a, unsigned way);
/* check_determinant compares the statistics with LAPACK's getrf. */
void check_determinant(mf_solver *solver, const general *a, double slack);

#endif
