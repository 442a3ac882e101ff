/* The simulated GPU's work on one front, with the contracts of kernels/gpu.h. */
#ifndef TEST_SIMULATOR_FRONTS_H
#define TEST_SIMULATOR_FRONTS_H
#include "kernels/gpu.h"

typedef void front_operation(const gpu_front *front, gpu_progress *progress, pivot_rule rule);

front_operation simulate_assembly, simulate_panel, simulate_search, simulate_contribution;

#endif
