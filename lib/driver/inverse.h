/* Entries of the inverse of a system's matrix. */
#ifndef LIB_DRIVER_INVERSE_H
#define LIB_DRIVER_INVERSE_H
#include "lib/driver/system.h"
#include "lib/queries/inverse.h"

/* find_inverse_entries is mf_inverse_entries, once its arguments are checked. It may factor again.
 */
mf_status find_inverse_entries(linear_system *s, entry_list list, void *values, unsigned flags);

#endif
