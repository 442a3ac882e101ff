/* Opening and closing a GPU, and counting its memory. */
#include "lib/gpu_link.h"

static ledger *ledger_for(gpu_link *link, gpu_memory kind) {
    return kind == DEVICE_MEMORY ? &link->memory : &link->run->host_memory;
}

static void *allocate(gpu_link *link, gpu_memory kind, int64_t bytes) {
    void *data = link->ops->allocate(link->device, kind, bytes);
    if (data) ledger_add(ledger_for(link, kind), bytes);
    return data;
}

static void release(gpu_link *link, gpu_memory kind, extent *block) {
    if (!block->data) return;
    link->ops->release(link->device, kind, block->data);
    ledger_add(ledger_for(link, kind), -block->bytes);
    *block = (extent){NULL, 0};
}

static void *obtain_chunk(void *link, int64_t bytes) {
    return allocate(link, DEVICE_MEMORY, bytes);
}

static void release_chunk(void *link, void *data, int64_t bytes) {
    release(link, DEVICE_MEMORY, &(extent){data, bytes});
}

bool link_reserve(gpu_link *link, gpu_memory kind, extent *block, int64_t bytes) {
    if (block->bytes >= bytes) return true;
    release(link, kind, block);
    block->data = allocate(link, kind, bytes);
    block->bytes = block->data ? bytes : 0;
    return block->data;
}

void link_settle(gpu_link *link) {
    for (gpu_stream stream = 0; stream < GPU_STREAMS; stream++) {
        link->ops->record(link->device, stream, COMPUTE_EVENT);
        link->ops->wait(link->device, COMPUTE_EVENT);
    }
}

void link_copy(gpu_link *link, gpu_stream stream, transfer what) {
    link->ops->copy(link->device, stream, what.to, what.from, what.bytes);
    *(stream == UPLOAD_STREAM ? &link->bytes_up : &link->bytes_down) += what.bytes;
    link->copies++;
}

void link_init(gpu_link *link, runtime *run) {
    *link = (gpu_link){.run = run};
    pool_init(&link->fronts, (pool_source){obtain_chunk, release_chunk, link});
}

bool link_open(gpu_link *link, int number) {
    if (link->device && link->number == number) return true;
    link_close(link);
    link->number = number;
    if (!link->ops) link->ops = load_gpu_module(link->trouble, sizeof link->trouble);
    if (link->ops) link->device = link->ops->open(number, link->trouble, sizeof link->trouble);
    return link->device;
}

void link_free_memory(gpu_link *link) {
    if (!link->device) return;
    link->ops->enter(link->device);
    pool_clear(&link->fronts);
    release(link, DEVICE_MEMORY, &link->maps);
    link->ops->leave(link->device);
}

void link_close(gpu_link *link) {
    if (!link->device) return;
    link_free_memory(link);
    link->ops->enter(link->device);
    release(link, PINNED_MEMORY, &link->progress);
    release(link, PINNED_MEMORY, &link->stage.pinned);
    link->ops->leave(link->device);
    link->ops->close(link->device);
    link->device = NULL;
}
