/* The simulated GPU's memory, streams and events. */
#include "lib/gpu_link.h"
#include "test/simulator/fronts.h"
#include "test/simulator/simulator.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* A point in a stream: reached once this many of its commands have run. */
typedef struct {
    gpu_stream stream;
    int64_t commands;
} mark;

typedef struct command {
    struct command *next;
    mark after; /* of another stream, or none */
    transfer copy;
    front_operation *operation;
    gpu_wave wave;
} command;

typedef struct {
    command *first, *last;
    int64_t queued, run;
} stream_queue;

typedef struct allocation {
    struct allocation *next;
    gpu_memory kind;
    extent block;
} allocation;

struct gpu {
    uint64_t random;
    stream_queue streams[GPU_STREAMS];
    mark events[GPU_EVENTS];
    allocation *allocations;
    int64_t device_bytes;
    bool entered, failed;
};

static simulation settings;
static struct { _Atomic int64_t opened, calls, allocations, bytes_held, overlapped_copies; } counts;

void simulate(simulation wanted) {
    settings = wanted;
    counts.opened = counts.calls = counts.allocations = counts.overlapped_copies = 0;
}

simulation_counts simulated_so_far(void) {
    return (simulation_counts){counts.opened, counts.calls, counts.allocations, counts.bytes_held,
                               counts.overlapped_copies};
}

static void insist(bool holds, const char *what) {
    if (holds) return;
    fprintf(stderr, "simulated GPU: expected %s\n", what);
    abort();
}

static uint64_t draw(gpu *g, uint64_t below) {
    g->random = g->random * 6364136223846793005U + 1442695040888963407U;
    return (g->random >> 33) % below;
}

static bool lies_in(const gpu *g, gpu_memory kind, const void *data, int64_t bytes) {
    for (const allocation *a = g->allocations; a; a = a->next) {
        const int64_t offset = (int64_t)((uintptr_t)data - (uintptr_t)a->block.data);
        if (a->kind == kind && offset >= 0 && offset + bytes <= a->block.bytes) return true;
    }
    return false;
}

static void run_on_wave(const gpu *g, const command *c) {
    const gpu_wave *wave = &c->wave;
    insist(lies_in(g, DEVICE_MEMORY, wave->fronts, wave->count * (int64_t)sizeof(gpu_front)),
           "a wave's fronts in device memory");
    int32_t tiles[GPU_TILINGS] = {0};
    for (int32_t k = 0; k < wave->count; k++) {
        const gpu_front *front = &wave->fronts[k];
        for (gpu_tiling tiling = 0; tiling < GPU_TILINGS; tiling++) {
            insist(front->first_tile[tiling] == tiles[tiling], "tiles numbered front by front");
            tiles[tiling] += tiles_of(&front->factor, tiling);
        }
        insist(lies_in(g, DEVICE_MEMORY, front->factor.l, 1) &&
                   lies_in(g, DEVICE_MEMORY, front->inputs.entries.start, 1),
               "a front in device memory");
        for (int32_t child = 0; child < front->inputs.child_count; child++)
            insist(lies_in(g, DEVICE_MEMORY, front->inputs.children[child].values, 1) &&
                       lies_in(g, DEVICE_MEMORY, front->inputs.children[child].parent_row, 1),
                   "a front's children in device memory");
        c->operation(front, &wave->progress[k], wave->rule);
    }
}

static bool is_reached(const gpu *g, mark m) { return g->streams[m.stream].run >= m.commands; }

/* Runs the next command of the stream, if it has one that is free to start. */
static void run_next(gpu *g, gpu_stream stream) {
    stream_queue *queue = &g->streams[stream];
    command *c = queue->first;
    if (!c || !is_reached(g, c->after)) return;
    if (c->copy.bytes && !g->failed) memcpy(c->copy.to, c->copy.from, c->copy.bytes);
    if (c->operation && !g->failed) run_on_wave(g, c);
    queue->first = c->next;
    queue->run++;
    free(c);
}

/* Runs what the mark depends on, and now and then something else. */
static void run_until(gpu *g, mark m) {
    while (!is_reached(g, m)) {
        const command *next = g->streams[m.stream].first;
        insist(next, "a queued command before each mark");
        run_until(g, next->after);
        run_next(g, draw(g, 4) ? m.stream : (gpu_stream)draw(g, GPU_STREAMS));
    }
}

static void enqueue(gpu *g, gpu_stream stream, command what) {
    insist(g->entered, "calls between enter and leave");
    stream_queue *queue = &g->streams[stream];
    command *c = malloc(sizeof *c);
    insist(c, "memory for a command");
    *c = what;
    *(queue->first ? &queue->last->next : &queue->first) = c;
    queue->last = c;
    queue->queued++;
    /* Sometimes a stream races ahead instead, which shows what was queued too early. */
    if (draw(g, 8) == 0) run_until(g, (mark){stream, queue->queued});
}

static bool is_idle(const gpu *g) {
    for (gpu_stream stream = 0; stream < GPU_STREAMS; stream++)
        if (g->streams[stream].first) return false;
    return true;
}

static bool call_fails(void) { return ++counts.calls == settings.failing_call; }

static gpu *open_device(int number, char *why, size_t why_bytes) {
    gpu *g = settings.absent || number > 0 ? NULL : calloc(1, sizeof *g);
    if (!g) {
        snprintf(why, why_bytes, "there is no such simulated device");
        return NULL;
    }
    counts.opened++;
    g->random = settings.seed;
    return g;
}

static void close_device(gpu *g) {
    insist(is_idle(g) && !g->allocations && !g->entered, "an idle, empty device at closing");
    free(g);
}

static void enter(gpu *g) {
    insist(!g->entered, "one enter at a time");
    g->entered = true;
}

static void leave(gpu *g) { g->entered = false; }

static const char *error(gpu *g) { return g->failed ? "a simulated fault" : NULL; }

static void *allocate(gpu *g, gpu_memory kind, int64_t bytes) {
    insist(g->entered, "calls between enter and leave");
    const int64_t on_device = g->device_bytes + (kind == DEVICE_MEMORY ? bytes : 0);
    if (call_fails() || (settings.memory_cap && on_device > settings.memory_cap)) return NULL;
    allocation *a = malloc(sizeof *a);
    void *data = NULL;
    insist(a && posix_memalign(&data, 256, bytes) == 0, "memory to simulate with");
    *a = (allocation){g->allocations, kind, {memset(data, 0xFF, bytes), bytes}};
    g->allocations = a;
    g->device_bytes = on_device;
    counts.allocations++;
    counts.bytes_held += bytes;
    return data;
}

static void release(gpu *g, gpu_memory kind, void *data) {
    insist(g->entered && is_idle(g), "nothing queued when memory is released");
    allocation **link = &g->allocations;
    while (*link && (*link)->block.data != data) link = &(*link)->next;
    allocation *a = *link;
    insist(a && a->kind == kind, "released memory to have been allocated");
    *link = a->next;
    g->device_bytes -= kind == DEVICE_MEMORY ? a->block.bytes : 0;
    counts.bytes_held -= a->block.bytes;
    free(data);
    free(a);
}

static void copy(gpu *g, gpu_stream stream, void *to, const void *from, int64_t bytes) {
    const bool up = stream == UPLOAD_STREAM;
    insist(lies_in(g, DEVICE_MEMORY, up ? to : from, bytes) &&
               lies_in(g, PINNED_MEMORY, up ? from : to, bytes),
           "copies between device and pinned memory");
    g->failed |= call_fails();
    counts.overlapped_copies += stream != COMPUTE_STREAM && g->streams[COMPUTE_STREAM].first;
    enqueue(g, stream, (command){.copy = {to, from, bytes}});
}

static void record(gpu *g, gpu_stream stream, int event) {
    g->events[event] = (mark){stream, g->streams[stream].queued};
}

static void stream_wait(gpu *g, gpu_stream stream, int event) {
    enqueue(g, stream, (command){.after = g->events[event]});
}

static void wait_for(gpu *g, int event) { run_until(g, g->events[event]); }

static bool reached(gpu *g, int event) {
    if (draw(g, 3) == 0) wait_for(g, event);
    return is_reached(g, g->events[event]);
}

static void launch(gpu *g, front_operation *operation, const gpu_wave *wave) {
    g->failed |= call_fails();
    enqueue(g, COMPUTE_STREAM, (command){.operation = operation, .wave = *wave});
}

static void assemble(gpu *g, const gpu_wave *wave) { launch(g, simulate_assembly, wave); }
static void try_panels(gpu *g, const gpu_wave *wave) { launch(g, simulate_panel, wave); }
static void search(gpu *g, const gpu_wave *wave) { launch(g, simulate_search, wave); }
static void contribute(gpu *g, const gpu_wave *wave) { launch(g, simulate_contribution, wave); }

const gpu_operations *load_gpu_module(char *why, size_t why_bytes) {
    static const gpu_operations operations = {
        GPU_INTERFACE, open_device, close_device, enter,  leave,       error,
        allocate,      release,     copy,         record, stream_wait, reached,
        wait_for,      assemble,    try_panels,   search, contribute};
    if (why_bytes) why[0] = '\0';
    return &operations;
}
