/* The table of one scalar type. */
#include "lib/queries/typed.h"

extern const typed_queries table TYPED(queries);

const typed_queries table = {
    .prepare_pivots = prepare_pivots,
    .keep_units = keep_units,
    .find_null_vectors = find_null_vectors,

    .find_null_pairs = find_null_pairs,
    .find_involved_unknowns = find_involved_unknowns,
    .write_null_basis = write_null_basis,
    .has_no_solution = has_no_solution,
    .write_pivots = write_pivots,
    .write_schur = write_schur,
    .load_interior = load_interior,
    .write_condensed = write_condensed,
    .write_expanded = write_expanded,
};
