/* Chooses between the host and the GPU. */
#ifndef LIB_PLACEMENT_H
#define LIB_PLACEMENT_H
#include "lib/factor.h"
#include "lib/options.h"

/* True if the GPU is likely to be needed, and the analysis long enough to hide its start. */
bool worth_starting_gpu(const options *settings, int64_t n);

/* Factors where the options say. Under device=auto the host stands in for a GPU that is absent,
 * full or failing, and the message says so. */
mf_status factorize_as_placed(factorization *work, const options *settings, pivot_rule rule,
                              const factor_forecast *forecast, gpu_link *link, factor_facts *facts);

#endif
