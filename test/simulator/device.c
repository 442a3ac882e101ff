/* The simulated GPU's settings, its life, and its table. */
#include "test/simulator/device.h"

#include "lib/gpu_link.h"

#include <stdio.h>
#include <stdlib.h>

simulation simulated;
struct simulated_counts simulated_counts;

void simulate(simulation wanted) {
    struct simulated_counts *c = &simulated_counts;
    simulated = wanted;
    c->opened = c->calls = c->allocations = c->waits = c->searches = c->surveys = c->void_waves = 0;
}

simulation_counts simulated_so_far(void) {
    const struct simulated_counts *c = &simulated_counts;
    return (simulation_counts){c->opened,   c->calls,   c->allocations, c->waits,
                               c->searches, c->surveys, c->void_waves,  c->bytes_held};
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
               .team = {1, aligned_alloc(64, host_kernels_for_double()->thread_scratch_bytes)}};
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
    return (gpu_rates){simulated.flops > 0 ? simulated.flops : 60e12,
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

static void load_values(gpu *g, const gpu_matrix *a, const void *values) {
    enqueue(g, (command){run_load_values, values, .a = *a});
}

static void sweep_scale(gpu *g, const gpu_matrix *a) {
    enqueue(g, (command){run_sweep_scale, .a = *a});
}

static void scaled_entries(gpu *g, const gpu_matrix *a, const int32_t *column) {
    enqueue(g, (command){run_scaled_entries, column, .a = *a});
}

static void gather_scaled(gpu *g, const gpu_matrix *a, const gpu_factors *factors) {
    enqueue(g, (command){run_gather_scaled, .a = *a, .factors = *factors});
}

static void assemble(gpu *g, const gpu_factors *factors, const gpu_wave *wave) {
    enqueue(g, (command){run_assemble, .factors = *factors, .wave = *wave});
}

static void eliminate(gpu *g, const gpu_factors *factors, const gpu_wave *wave, int32_t steps) {
    enqueue(g, (command){run_eliminate, .count = steps, .factors = *factors, .wave = *wave});
}

static void search(gpu *g, const gpu_factors *factors, const gpu_wave *wave) {
    simulated_counts.searches++;
    enqueue(g, (command){run_search, .factors = *factors, .wave = *wave});
}

static void survey(gpu *g, const gpu_factors *factors, const gpu_wave *wave, const gpu_wave *next) {
    const gpu_wave none = {0};
    simulated_counts.surveys++;
    enqueue(g, (command){run_survey, .factors = *factors, .wave = wave ? *wave : none,
                         .next = next ? *next : none});
}

static void contribute(gpu *g, const gpu_factors *factors, const gpu_wave *wave) {
    enqueue(g, (command){run_contribute, .factors = *factors, .wave = *wave});
}

static void summarize(gpu *g, const gpu_factors *factors, const gpu_wave *all, const double *scale,
                      factor_facts *parts) {
    enqueue(g, (command){run_summarize, scale, parts, .factors = *factors, .wave = *all});
}

static void forward(gpu *g, const gpu_factors *factors, const gpu_wave *wave, gpu_sweep sweep) {
    g->swept_forward++;
    enqueue(g, (command){run_forward, .factors = *factors, .wave = *wave, .sweep = sweep});
}

static void backward(gpu *g, const gpu_factors *factors, const gpu_wave *wave, gpu_sweep sweep) {
    insist(g->swept_forward-- > 0, "a forward sweep before each backward one");
    enqueue(g, (command){run_backward, .factors = *factors, .wave = *wave, .sweep = sweep});
}

static void to_tree_order(gpu *g, dense_block b, row_transform transform, void *x) {
    enqueue(g, (command){run_to_tree_order, .to = x, .transform = transform, .b = b});
}

static void from_tree_order(gpu *g, const void *x, row_transform transform, const dense_block *base,
                            dense_block result) {
    enqueue(g, (command){run_from_tree_order, x, .transform = transform,
                         .b = base ? *base : (dense_block){0}, .x = result});
}

static void residual(gpu *g, const gpu_matrix *a, dense_block b, dense_block x, dense_block r) {
    enqueue(g, (command){run_residual, .a = *a, .b = b, .x = x, .r = r});
}

static void find_not_finite(gpu *g, gpu_findings *findings, dense_block b) {
    enqueue(g, (command){run_find_not_finite, .to = findings, .b = b});
}

static void copy_block(gpu *g, dense_block from, dense_block to) {
    enqueue(g, (command){run_copy_block, .b = from, .x = to});
}

const gpu_operations *load_gpu_module(char *why, size_t why_bytes) {
    static const gpu_operations operations = {
        GPU_INTERFACE,   current_device,  open_device,
        close_device,    rates,           error,
        enter,           leave,           allocate_memory,
        release_memory,  is_on_device,    follow_caller_stream,
        queue_copy,      queue_clear,     record_event,
        wait_for_event,  queue_stamp,     seconds_between_stamps,
        load_values,     sweep_scale,     scaled_entries,
        gather_scaled,   assemble,        eliminate,
        search,          survey,          contribute,
        summarize,       forward,         backward,
        to_tree_order,   from_tree_order, residual,
        find_not_finite, copy_block};
    if (why_bytes) why[0] = '\0';
    return &operations;
}

bool gpu_is_running(void) { return simulated.running; }
