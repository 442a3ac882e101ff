/* Device and pinned memory, and the copies between them. */
#include "test/simulator/device.h"

#include <malloc.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

enum { NAN_BYTE = 0xFF, ALIGNMENT = 256 };

struct allocation {
    allocation *next;
    gpu_memory kind;
    void *data;
    int64_t bytes;
};

/* Other threads read the list of allocations as they send. */
static pthread_mutex_t list_lock = PTHREAD_MUTEX_INITIALIZER;

static bool lies_in(const gpu *g, gpu_memory kind, const void *data, int64_t bytes) {
    bool is_found = false;
    pthread_mutex_lock(&list_lock);
    for (const allocation *a = g->allocations; a && !is_found; a = a->next) {
        const int64_t offset = (int64_t)((uintptr_t)data - (uintptr_t)a->data);
        is_found = a->kind == kind && offset >= 0 && offset + bytes <= a->bytes;
    }
    pthread_mutex_unlock(&list_lock);
    return is_found || (kind == DEVICE_MEMORY && lies_in_callers_array(data, bytes));
}

void expect_on_device(const gpu *g, const void *data, int64_t bytes, const char *what) {
    insist(bytes == 0 || (bytes > 0 && (lies_in(g, DEVICE_MEMORY, data, bytes) ||
                                        lies_in(g, MAPPED_MEMORY, data, bytes))),
           what);
}

void spoil(const gpu *g, void *data, int64_t bytes, const char *what) {
    expect_on_device(g, data, bytes, what);
    if (bytes > 0) memset(data, NAN_BYTE, bytes);
}

void *allocate_memory(gpu *g, gpu_memory kind, int64_t bytes) {
    const int64_t on_device = g->device_bytes + (kind == DEVICE_MEMORY ? bytes : 0);
    const bool is_full =
        kind == DEVICE_MEMORY && simulated.memory_cap && on_device > simulated.memory_cap;
    if (call_fails(g) || g->failed || is_full || (kind == MAPPED_MEMORY && simulated.maps_nothing))
        return NULL;
    allocation *a = resized(NULL, sizeof *a);
    void *data = bytes > 0 ? memalign(ALIGNMENT, bytes) : NULL;
    insist(data, "memory to simulate with");
    *a = (allocation){g->allocations, kind, memset(data, NAN_BYTE, bytes), bytes};
    pthread_mutex_lock(&list_lock);
    g->allocations = a;
    pthread_mutex_unlock(&list_lock);
    g->device_bytes = on_device;
    simulated_counts.allocations++;
    simulated_counts.bytes_held += bytes;
    return data;
}

void release_memory(gpu *g, gpu_memory kind, void *data) {
    insist(g->entered && !g->first, "nothing queued when memory is released");
    allocation **link = &g->allocations;
    while (*link && (*link)->data != data) link = &(*link)->next;
    allocation *a = *link;
    insist(a && a->kind == kind, "released memory to have been allocated");
    pthread_mutex_lock(&list_lock);
    *link = a->next;
    pthread_mutex_unlock(&list_lock);
    g->device_bytes -= kind == DEVICE_MEMORY ? a->bytes : 0;
    simulated_counts.bytes_held -= a->bytes;
    free(data);
    free(a);
}

int64_t free_bytes(gpu *g) {
    const int64_t all = simulated.memory_cap ? simulated.memory_cap : (int64_t)1 << 50;
    return all > g->device_bytes ? all - g->device_bytes : 0;
}

bool is_on_device(gpu *g, int device, const void *data) {
    return device == 0 && lies_in(g, DEVICE_MEMORY, data, 1);
}

void follow_caller_stream(gpu *g, void *stream) {
    (void)stream;
    g->failed |= call_fails(g);
}

static void run_copy(gpu *g, const command *c) {
    (void)g;
    memcpy(c->to, c->from, c->count);
}

void queue_copy(gpu *g, gpu_direction way, void *to, const void *from, int64_t bytes) {
    const bool up = way == TO_DEVICE;
    insist(lies_in(g, DEVICE_MEMORY, up ? to : from, bytes) &&
               lies_in(g, PINNED_MEMORY, up ? from : to, bytes),
           "copies between device and pinned memory");
    enqueue(g, (command){run_copy, from, to, bytes, .downloads = !up});
}

/* At once, so that what the queue has yet to write is missed. */
void copy_beside(gpu *g, void *to, const void *from, int64_t bytes, int event) {
    insist(lies_in(g, DEVICE_MEMORY, from, bytes) && lies_in(g, PINNED_MEMORY, to, bytes),
           "copies between device and pinned memory");
    insist(g->events[event] <= g->finished, "no copy under way in a slot that is filled");
    g->failed |= call_fails(g);
    if (!g->failed) memcpy(to, from, bytes);
}

bool send_at_once(gpu *g, void *to, const void *from, int64_t bytes) {
    insist(lies_in(g, PINNED_MEMORY, from, bytes) && lies_in(g, DEVICE_MEMORY, to, bytes),
           "copies between device and pinned memory");
    if (!simulated.sends_nothing) memcpy(to, from, bytes);
    return !simulated.sends_nothing;
}

static void run_clear(gpu *g, const command *c) {
    expect_on_device(g, c->to, c->count, "what is cleared in device memory");
    memset(c->to, 0, c->count);
}

void queue_clear(gpu *g, void *data, int64_t bytes) {
    enqueue(g, (command){run_clear, .to = data, .count = bytes});
}
