/* The scalar types. Code that knows one is compiled once for each, with SCALAR_TYPE as its number,
 * and the rest reaches it through a table. */
#ifndef KERNELS_TYPES_H
#define KERNELS_TYPES_H

/* A type's number is the sum of these; 0 is a real double. */
enum { OF_FLOATS = 1, COMPLEX_SYMMETRIC = 2, COMPLEX_HERMITIAN = 4, SCALAR_TYPES = 6 };

/* The structure of a factorization chooses the kernels on fronts. Those on the sparse matrix and on
 * vectors serve every structure. LDU has the types before COMPLEX_HERMITIAN. */
typedef enum { LDLT, LDU, STRUCTURES } structure;

/* EACH_TYPE lists the tables of this name, one for each scalar type. */
#define EACH_TYPE(name) name##_0, name##_1, name##_2, name##_3, name##_4, name##_5
#define EACH_LDU_TYPE(name) name##_0, name##_1, name##_2, name##_3

#endif
