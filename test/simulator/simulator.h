/* A GPU made of host code, which takes the CUDA module's place in the tests.
 *
 * It tests the scheduling, not the CUDA kernels. Work is queued and mostly runs as late as it may,
 * in a seeded way that honours only events. Its memory starts as NaN, is kept apart from the
 * host's, and has a cap. It aborts on any misuse that it can see. */
#ifndef TEST_SIMULATOR_H
#define TEST_SIMULATOR_H
#include <stdbool.h>
#include <stdint.h>

/* For the devices that are opened, or the calls that are made, from now on. */
typedef struct {
    uint64_t seed;
    int64_t memory_cap;   /* bytes of device memory a device; 0 for no cap */
    int64_t failing_call; /* this many from now, of those that take or queue anything; 0 for none */
    bool absent, maps_nothing, sends_nothing, lacks_blas; /* the last lacks cuSOLVER too */
    int current_device;                                   /* of the calling thread; only 0 exists */
    bool running; /* as if the process had started it already */
    double flops, float_flops,
        bytes; /* its rates; 0 for those of a fast card, and for floats as doubles */
} simulation;

void simulate(simulation wanted);

/* Of all devices, since the last `simulate`. */
typedef struct {
    int64_t opened, calls, allocations;
    int64_t waits;             /* of the host for an event */
    int64_t searches, surveys; /* that were queued */
    int64_t void_waves;        /* that an asynchronous pass had to leave untouched */
    int64_t bytes_held;        /* device and pinned, now */
    int64_t vendor_products, emulated_products, vendor_jobs; /* that were queued */
} simulation_counts;

simulation_counts simulated_so_far(void);

#endif
