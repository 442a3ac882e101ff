/* Chooses between the host and the GPU. */
#ifndef LIB_DRIVER_PLACEMENT_H
#define LIB_DRIVER_PLACEMENT_H
#include "lib/driver/options.h"
#include "lib/factor/factor.h"

/* worth_starting_gpu is true if the GPU is likely to be needed, and the ordering long enough to
 * hide its start. */
bool worth_starting_gpu(const options *settings, int threads, graph_size size);

/* copies_for_gpu returns how many systems of n unknowns a GPU is sure or likely to get at once. */
int32_t copies_for_gpu(const options *settings, int64_t n);

/* is_fast_card says whether the open one is near enough to the card that was expected of it. */
bool is_fast_card(const gpu_link *link);

/* choose_threshold finds the flops from which a front goes to the GPU, or INFINITY for the host
 * alone, and opens the link if any may. It fails if the GPU that it would take cannot be opened.
 * Without a tree, one side gets all fronts unless the options say otherwise. */
mf_status choose_threshold(const options *settings, const assembly_tree *tree,
                           const factor_forecast *forecast, gpu_link *link, bool arrays_on_gpu,
                           double *threshold);

/* place_iteration does as choose_threshold for an iteration without factors, whose threshold is 0
 * or INFINITY. */
mf_status place_iteration(const options *settings, const csr_matrix *a, gpu_link *link,
                          bool arrays_on_gpu, double *threshold);

/* open_gpu opens the GPU that the options name. */
mf_status open_gpu(const options *settings, gpu_link *link);

#endif
