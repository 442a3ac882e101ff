/* Selected inversion, for host and GPU: Z = (L D U)⁻¹ on the rows and columns of each front.
 *
 * A front inherits from its parent the Z of the rows that it did not eliminate, and completes it in
 * steps on blocks, which lib/queries/inverse_steps.c puts in order. They all follow from
 *
 *     Z L = U⁻¹ D⁻¹,  whose lower triangle is that of D⁻¹.
 *
 * Z has halves as the front has, but each is a whole square: half 0 is Z, and half 1 is Zᵀ, to
 * which Uᵀ is what L is to Z. A step works below the diagonal of each half, and mirrors what it has
 * finished into the other. A symmetric front's one half is its own other. */
#ifndef KERNELS_INVERSE_H
#define KERNELS_INVERSE_H
#include "kernels/front.h"

/* A block of so many columns is done by substitution, and no block of L is ever inverted. */
enum { INVERSE_BLOCK = 32 };

/* A wanted_entry is an entry of a front's Z that the caller has asked for. */
typedef struct {
    int64_t at;          /* in the caller's array */
    int32_t row, column; /* in the front, were no pivot delayed */
    double scale;
} wanted_entry;

typedef struct {
    dense_front factor; /* whose orders hold unknowns */
    int32_t first, own; /* its own unknowns */
    int32_t parent;
    const int32_t *parent_row;
    void *z[2]; /* by half, and by columns */
    int64_t ld;
    int64_t first_entry, end_entry; /* of the wanted ones */
} inverted_front;

typedef struct inversion {
    inverted_front *fronts;
    /* By half, and by unknown: its row in the last front so far that has had it as a candidate. */
    int32_t *place[2];
    const wanted_entry *entries;
    void *values;    /* the caller's array */
    bool conjugates; /* those values */
} inversion;

typedef enum {
    INHERIT_STEP, /* fills Z: from the parent, and in the pivots' columns with D⁻¹ */
    PLACE_STEP,   /* sets `place` for the candidates */
    PRODUCT_STEP, /* Z(rows, columns) −= Z(rows, depth) L(depth, columns), but for blocks that lie
                     above the diagonal, where it may leave anything */
    SOLVE_STEP, /* finishes Z(rows, columns) by L(columns, columns)⁻¹, for one block's columns */
    DIAGONAL_STEP, /* finishes the square of one block's rows, of which `columns` are the first */
    PICK_STEP,     /* writes the front's wanted entries */
    STEP_KINDS
} inverse_step_kind;

typedef struct inverse_step {
    inverse_step_kind kind;
    int32_t front;
    span rows, columns, depth;
} inverse_step;

HOST_AND_DEVICE int32_t other_half(const inverted_front *front, int32_t half) {
    return halves_of(&front->factor) - 1 - half;
}

/* row_in_z says where a row from the analysis lies in one half of a front's Z. */
HOST_AND_DEVICE int32_t row_in_z(const inversion *z, const inverted_front *front, int32_t half,
                                 int32_t row) {
    return row < front->own ? z->place[half][front->first + row]
                            : row - front->own + front->factor.candidates;
}

/* row_in_parent does so for row i of a front, which is no pivot's, and its parent's Z. */
HOST_AND_DEVICE int32_t row_in_parent(const inversion *z, const inverted_front *front, int32_t half,
                                      int32_t i) {
    const int32_t candidates = front->factor.candidates;
    if (i < candidates) return z->place[half][front->factor.order[i]];
    return row_in_z(z, &z->fronts[front->parent], half, front->parent_row[i - candidates]);
}

HOST_AND_DEVICE void note_place(const inversion *z, const inverted_front *front, int32_t k) {
    z->place[0][front->factor.order[k]] = k;
    if (front->factor.row_order) z->place[1][front->factor.row_order[k]] = k;
}

#ifdef SCALAR_TYPE
#include "kernels/pivot.h"

HOST_AND_DEVICE scalar *z_column(const inverted_front *front, int32_t half, int32_t j) {
    return (scalar *)front->z[half] + j * front->ld;
}

/* first_value returns what Z starts with in row i of a pivot's column k. */
HOST_AND_DEVICE scalar first_value(const dense_front *front, int32_t i, int32_t k) {
    if (i < k || i > k + 1 || i >= front->pivots) return 0;
    const pivot_row inverse = row_of_inverse((const scalar *)front->d, i);
    return i == k ? inverse.diagonal : inverse.partner == k ? inverse.beside : (scalar)0;
}

HOST_AND_DEVICE void pick_entry(const inversion *z, const inverted_front *front, int64_t k) {
    const wanted_entry entry = z->entries[k];
    const int32_t i = row_in_z(z, front, 0, entry.row);
    const int32_t j = row_in_z(z, front, other_half(front, 0), entry.column);
    const scalar value = (scalar)((wide_scalar)z_column(front, 0, j)[i] * entry.scale);
    ((scalar *)z->values)[entry.at] = z->conjugates ? conjugate(value) : value;
}
#endif

#endif
