/* What the simulator's own files share. */
#ifndef TEST_SIMULATOR_DEVICE_H
#define TEST_SIMULATOR_DEVICE_H
#include "kernels/gpu.h"
#include "kernels/host.h"
#include "kernels/inverse_batch.h"
#include "kernels/vendor.h"
#include "test/simulator/simulator.h"

#include <stdatomic.h>

typedef struct command command;
typedef void operation(gpu *g, const command *c);

/* A queued call, with copies of whichever arguments it has. */
struct command {
    operation *run;
    const void *from;
    void *to;
    int64_t count;
    gpu_matrix a;
    gpu_factors factors;
    gpu_wave wave, next; /* without fronts for NULL */
    gpu_sweep sweep;
    row_transform transform;
    dense_block b, x, r;
    fused_kernel kernel;
    scaling_step step;
    double number;
    narrowed_block narrowed;
    root_sums root;
    inversion inverse;
    step_batch batch;
    dense_product product;
    dense_job job;
    gathered_entries list;
    scaled_copy copy;
    couplings coupled;
    member_job members;
    repetition repeated;
    span rows;
    bool transposed;

    bool downloads, fails;
    command *later;
};

/* A large front of the wave at hand. */
typedef struct {
    int32_t number;
    /* What a search has found takes one more step, as the real panel of it does. */
    enum { AT_VENDOR, AT_PANELS, AT_SEARCH, AT_LAST_PANEL, AT_END, AT_REST } stage;
    int32_t done, end;   /* candidates before `done` are eliminated; from `end` on, have failed */
    int32_t round_start; /* `done` as this pass over the candidates began */
} large_front;

typedef struct allocation allocation;

struct gpu {
    bool entered, failed, leaves_zeros, has_blas, has_solver;
    uint64_t random;

    command *first, *last;
    int64_t queued, finished;
    int64_t events[GPU_EVENTS]; /* each has passed once so many commands have finished */
    double *stamps;             /* NaN until they pass */
    int64_t stamp_count;

    allocation *allocations;
    int64_t device_bytes;

    host_team team;
    const wave_counters *wave_at_hand; /* which stand for it */
    large_front *large;
    int32_t large_count;
    int64_t swept_forward; /* waves, less those that were swept backward */
};

/* device.c */
extern simulation simulated;
extern struct simulated_counts {
    _Atomic int64_t opened, calls, allocations, waits, searches, surveys, void_waves, bytes_held,
        vendor_products, emulated_products, vendor_jobs;
} simulated_counts;

_Noreturn void give_up(const char *expected);
static inline void insist(bool holds, const char *what) {
    if (!holds) give_up(what);
}
/* Like realloc, but it never fails. */
__attribute__((returns_nonnull)) void *resized(void *data, int64_t bytes);
/* Counts a call, and returns true if it is the one to fail. */
bool call_fails(const gpu *g);

/* queue.c */
void enqueue(gpu *g, command what);
void record_event(gpu *g, int event);
void wait_for_event(gpu *g, int event);
void queue_stamp(gpu *g, int64_t number);
double seconds_between_stamps(gpu *g, int64_t earlier, int64_t later);

/* memory.c */
void *allocate_memory(gpu *g, gpu_memory kind, int64_t bytes);
void release_memory(gpu *g, gpu_memory kind, void *data);
int64_t free_bytes(gpu *g);
bool is_on_device(gpu *g, int device, const void *data);
void follow_caller_stream(gpu *g, void *stream);
void queue_copy(gpu *g, gpu_direction way, void *to, const void *from, int64_t bytes);
void copy_beside(gpu *g, void *to, const void *from, int64_t bytes, int event);
bool send_at_once(gpu *g, void *to, const void *from, int64_t bytes);
void queue_clear(gpu *g, void *data, int64_t bytes);
void expect_on_device(const gpu *g, const void *data, int64_t bytes, const char *what);
#define EXPECT_ARRAY(g, array, count)                                                              \
    expect_on_device(g, array, (int64_t)sizeof *(array) * (count), #array " in device memory")
/* Fills device memory with NaN. */
void spoil(const gpu *g, void *data, int64_t bytes, const char *what);

/* maps.c */
void queue_repeat(gpu *g, repetition r);
void queue_list_sources(gpu *g, const gpu_tree *tree, const int64_t *first);
void queue_handed(gpu *g, const gpu_factors *factors, const handed_contribution *list,
                  int32_t count);

/* inverse.c */
void queue_inverse_steps(gpu *g, int type, const inversion *z, const step_batch *batch);
extern const vendor_operations simulated_vendor;

/* arrays.c: those of test/support/gpu_arrays.h, which the host can touch only while they are
 * unlocked. */
bool lies_in_callers_array(const void *data, int64_t bytes);
void unlock_callers_arrays(bool unlocked);

#endif
