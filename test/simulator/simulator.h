/* A GPU made of host code, which takes the CUDA module's place in the tests.
 *
 * It tests the scheduling, not the CUDA kernels. Work is queued and runs as late as it may, in a
 * seeded order that honours only streams and events. Its memory starts as NaN, is kept apart from
 * the host's, and has a cap. It aborts on any misuse that it can see. */
#ifndef TEST_SIMULATOR_H
#define TEST_SIMULATOR_H
#include <stdbool.h>
#include <stdint.h>

/* For the devices that are opened, or the calls that are made, from now on. */
typedef struct {
    uint64_t seed;
    int64_t memory_cap;   /* bytes of device memory a device; 0 for no cap */
    int64_t failing_call; /* this many allocations, copies and launches from now; 0 for none */
    bool absent;
} simulation;

void simulate(simulation wanted);

/* Of all devices, since the last `simulate`. */
typedef struct {
    int64_t opened, calls, allocations;
    int64_t bytes_held;        /* device and pinned, now */
    int64_t overlapped_copies; /* queued beside compute work that the host had not waited for */
} simulation_counts;

simulation_counts simulated_so_far(void);

#endif
