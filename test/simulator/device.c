/* The simulated GPU's settings, its life, and its table. */
#include "test/simulator/device.h"

#include "lib/device/link.h"

#include <stdio.h>
#include <stdlib.h>

simulation simulated;
struct simulated_counts simulated_counts;

void simulate(simulation wanted) {
    struct simulated_counts *c = &simulated_counts;
    simulated = wanted;
    c->opened = c->calls = c->allocations = c->waits = c->searches = c->surveys = c->void_waves = 0;
    c->vendor_products = c->emulated_products = c->vendor_jobs = 0;
}

simulation_counts simulated_so_far(void) {
    const struct simulated_counts *c = &simulated_counts;
    return (simulation_counts){
        c->opened,     c->calls,      c->allocations, c->waits,           c->searches,
        c->surveys,    c->void_waves, c->bytes_held,  c->vendor_products, c->emulated_products,
        c->vendor_jobs};
}

void give_up(const char *expected) {
    fprintf(stderr, "simulated GPU: expected %s\n", expected);
    abort();
}

void *resized(void *data, int64_t bytes) {
    /* The compiler makes some reallocs mallocs, which the tests of the library let fail. */
    void *moved = reallocarray(data, bytes > 0 ? bytes : 1, 1);
    insist(moved, "memory to simulate with");
    return moved;
}

bool call_fails(const gpu *g) {
    insist(g->entered, "calls between enter and leave");
    return ++simulated_counts.calls == simulated.failing_call;
}

static int current_device(void) { return simulated.current_device; }

static gpu *open_device(int number, char *why, size_t why_bytes) {
    if (simulated.absent || number > 0) {
        snprintf(why, why_bytes, "there is no such simulated device");
        return NULL;
    }
    simulated_counts.opened++;
    gpu *g = resized(NULL, sizeof *g);
    *g = (gpu){.random = simulated.seed,
               .team = {1, aligned_alloc(64, host_front_kernels_for(LDLT, COMPLEX_SYMMETRIC)
                                                 ->thread_scratch_bytes)}};
    insist(g->team.scratch, "memory to simulate with");
    return g;
}

static void close_device(gpu *g) {
    insist(!g->first && !g->allocations && !g->entered, "an idle, empty device at closing");
    free(g->team.scratch);
    free(g->stamps);
    free(g->large);
    free(g);
}

static gpu_rates rates(gpu *g) {
    (void)g;
    const double flops = simulated.flops > 0 ? simulated.flops : 60e12;
    return (gpu_rates){flops, simulated.float_flops > 0 ? simulated.float_flops : flops,
                       simulated.bytes > 0 ? simulated.bytes : 3e12};
}

static const char *error(gpu *g) { return g->failed ? "a simulated fault" : NULL; }

static void enter(gpu *g, const char *doing) {
    insist(!g->entered && doing, "one enter at a time, with a name");
    g->entered = true;
}

static void leave(gpu *g) {
    insist(g->entered && g->swept_forward == 0, "a backward sweep for each forward one");
    g->entered = false;
}

extern const gpu_kernels EACH_TYPE(simulated_kernels);
extern const gpu_front_kernels EACH_TYPE(simulated_ldlt), EACH_LDU_TYPE(simulated_ldu);

const gpu_operations *load_gpu_module(char *why, size_t why_bytes) {
    static const gpu_operations operations = {
        GPU_INTERFACE,
        current_device,
        open_device,
        close_device,
        rates,
        error,
        enter,
        leave,
        allocate_memory,
        release_memory,
        free_bytes,
        is_on_device,
        follow_caller_stream,
        queue_copy,
        copy_beside,
        send_at_once,
        queue_clear,
        queue_repeat,
        queue_list_sources,
        queue_handed,
        record_event,
        wait_for_event,
        queue_stamp,
        seconds_between_stamps,
        {EACH_TYPE(&simulated_kernels)},
        {{EACH_TYPE(&simulated_ldlt)}, {EACH_LDU_TYPE(&simulated_ldu)}},
        &simulated_vendor};
    if (why_bytes) why[0] = '\0';
    return &operations;
}

bool has_gpu_module(void) { return true; }
bool gpu_is_running(void) { return simulated.running; }
