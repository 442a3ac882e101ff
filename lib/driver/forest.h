/* A batch as one block-diagonal system, whose tree is a forest of copies of one member's. The GPU's
 * waves then take the fronts of all members at once. */
#ifndef LIB_DRIVER_FOREST_H
#define LIB_DRIVER_FOREST_H
#include "lib/driver/system.h"

/* suits_forest says whether so many copies of the member fit a system. */
bool suits_forest(const linear_system *member, int64_t members);
/* forecast_forest returns what they would take. */
factor_forecast forecast_forest(const linear_system *member, int32_t members);

/* plant_forest gives a system without a matrix so many copies of the member's analysis. */
mf_status plant_forest(linear_system *forest, const linear_system *member, int32_t members);

/* summarize_members finds the summary of each, from the factors of a regular forest. */
mf_status summarize_members(linear_system *forest, int32_t members, factor_summary *each);

/* find_member_errors raises each member's error to the componentwise one of x, where both blocks
 * lie on the GPU. */
mf_status find_member_errors(linear_system *forest, int32_t members, dense_block b, dense_block x,
                             double *error);

#endif
