/* Opening and closing a GPU, and counting its memory. */
#include "lib/device/link.h"

#include <stdio.h>
#include <string.h>

static memory_counter *counter_for(gpu_link *link, gpu_memory kind) {
    return kind == DEVICE_MEMORY ? &link->memory : &link->run->host_memory;
}

static void *allocate(gpu_link *link, gpu_memory kind, int64_t bytes) {
    if (kind == DEVICE_MEMORY && (double)(link->memory.bytes + bytes) > link->run->limits.gpu)
        return NULL;
    void *data = link->ops->allocate(link->device, kind, bytes);
    if (data) count_bytes(counter_for(link, kind), bytes);
    return data;
}

static void release(gpu_link *link, gpu_memory kind, extent *block) {
    if (!block->data) return;
    link_settle(link);
    link->ops->release(link->device, kind, block->data);
    count_bytes(counter_for(link, kind), -block->bytes);
    *block = (extent){NULL, 0};
}

static void *obtain_chunk(void *link, int64_t bytes) {
    return allocate(link, DEVICE_MEMORY, bytes);
}

static void release_chunk(void *link, void *data, int64_t bytes) {
    release(link, DEVICE_MEMORY, &(extent){data, bytes});
}

static void *obtain_mapped(void *link, int64_t bytes) {
    return allocate(link, MAPPED_MEMORY, bytes);
}

static void release_mapped(void *link, void *data, int64_t bytes) {
    release(link, MAPPED_MEMORY, &(extent){data, bytes});
}

bool link_reserve(gpu_link *link, gpu_memory kind, extent *block, int64_t bytes) {
    if (block->bytes >= bytes) return true;
    const extent larger = {allocate(link, kind, bytes), bytes};
    if (!larger.data) return false;
    release(link, kind, block);
    *block = larger;
    return true;
}

static int64_t room_for(const device_array *array) {
    return round_up(array->count * array->size + 1, CACHE_LINE);
}

void upload_array(gpu_link *link, void *to, const void *from, int64_t count, int64_t size) {
    const repetition *r = count > 0 ? repetition_at(link->run->repeated, from) : NULL;
    upload(link, to, from, (r ? r->period : count) * size);
    if (r) link->ops->repeat(link->device, (repetition){to, count, r->period, r->step, r->is_wide});
}

bool link_place(gpu_link *link, gpu_memory kind, extent *block, const device_array *arrays,
                int count) {
    int64_t bytes = 0;
    for (int k = 0; k < count; k++) bytes += room_for(&arrays[k]);
    if (kind == MAPPED_MEMORY) *block = (extent){pool_allocate(&link->mapped_maps, bytes), bytes};
    if (kind == MAPPED_MEMORY ? !block->data : !link_reserve(link, kind, block, bytes))
        return false;
    prepare_staging(link, link->run->repeated ? bytes / 16 : bytes);
    char *next = block->data;
    for (const device_array *array = arrays; array < arrays + count; next += room_for(array++)) {
        memcpy(array->place, (void *)&next, sizeof next);
        if (array->contents) upload_array(link, next, array->contents, array->count, array->size);
    }
    return true;
}

void *link_borrow(gpu_link *link, int64_t bytes) {
    const extent piece = {pool_allocate(&link->space, bytes), bytes};
    if (piece.data) link->borrowed[link->borrowed_count++] = piece;
    return piece.data;
}

void link_return(gpu_link *link, int borrowed_count) {
    while (link->borrowed_count > borrowed_count) {
        const extent piece = link->borrowed[--link->borrowed_count];
        pool_free(&link->space, piece.data, piece.bytes);
    }
}

void link_enter(gpu_link *link, const char *doing) {
    if (link->entered++ == 0) link->ops->enter(link->device, doing);
}

void link_leave(gpu_link *link) {
    if (--link->entered > 0) return;
    if (link->timed > 0) read_gpu_spans(link);
    link_settle(link);
    link->ops->leave(link->device);
}

bool has_weak_doubles(const gpu_link *link) {
    enum { WEAKNESS = 8 };
    const gpu_rates card = link->ops->rates(link->device);
    return link->run->front_kernels->real_bits == 64 &&
           WEAKNESS * card.double_flops < card.float_flops;
}

void warm_up_blas(gpu_link *link) {
    enum { SIDE = 256 };
    if (!link->ops->vendor->start_blas(link->device, link->products == PRODUCTS_EMULATED)) return;
    const int64_t bytes = link->run->front_kernels->scalar_bytes * SIDE * SIDE;
    extent zeros = {0};
    if (!link_reserve(link, DEVICE_MEMORY, &zeros, 2 * bytes)) return;
    link->ops->clear(link->device, zeros.data, zeros.bytes);
    const dense_product product = {link->run->front_kernels->type,
                                   SIDE,
                                   SIDE,
                                   SIDE,
                                   zeros.data,
                                   zeros.data,
                                   zeros.data + bytes,
                                   SIDE,
                                   SIDE,
                                   SIDE,
                                   true,
                                   emulation_of(link)};
    link->ops->vendor->subtract_product(link->device, &product);
    release(link, DEVICE_MEMORY, &zeros);
}

const char *link_error(const gpu_link *link) {
    return link->device ? link->ops->error(link->device) : NULL;
}

mf_status link_status(const gpu_link *link) {
    const char *error = link_error(link);
    return error ? report(link->run, MF_GPU_FAILED, "the GPU failed: %s", error) : MF_OK;
}

mf_status gpu_is_full(const gpu_link *link, const char *do_what) {
    if (link_error(link)) return link_status(link);
    char text[MESSAGE_BYTES];
    snprintf(text, sizeof text, "the GPU has too little free memory%s to %s",
             isinf(link->run->limits.gpu) ? "" : " under gpu_memory", do_what);
    return report_cause(link->run, GPU_IS_FULL, text);
}

gpu_results fetch_results(gpu_link *link) {
    gpu_results found = {0};
    download(link, &found, link->results, sizeof found);
    return found;
}

void link_init(gpu_link *link, runtime *run) {
    *link = (gpu_link){.run = run};
    pool_init(&link->space, (pool_source){obtain_chunk, release_chunk, link});
    pool_init(&link->mapped, (pool_source){obtain_mapped, release_mapped, link});
    pool_init(&link->mapped_maps, link->mapped.source);
}

/* What every use of the link needs. */
static bool equip(gpu_link *link) {
    link_enter(link, "open");
    link->results = allocate(link, DEVICE_MEMORY, sizeof(gpu_results));
    const bool equipped = link->results && prepare_staging(link, 0);
    if (equipped) link->ops->clear(link->device, link->results, sizeof(gpu_results));
    link_leave(link);
    if (!equipped) snprintf(link->trouble, sizeof link->trouble, "it has no free memory");
    return equipped;
}

int device_meant(const gpu_link *link, int number) {
    return number < 0 ? link->ops->current_device() : number;
}

bool link_open(gpu_link *link, int number) {
    if (link->device && link->number == device_meant(link, number)) return true;
    link_close(link);
    const int64_t timed = begin_span(&link->run->times, "start the GPU");
    if (!link->ops) link->ops = load_gpu_module(link->trouble, sizeof link->trouble);
    if (link->ops) {
        link->number = device_meant(link, number);
        link->device = link->ops->open(link->number, link->trouble, sizeof link->trouble);
        if (link->device && !equip(link)) link_close(link);
    }
    end_span(&link->run->times, timed);
    return link->device;
}

static void release_maps(gpu_link *link, extent *block) {
    if (!pool_holds(&link->mapped_maps, block->data)) release(link, DEVICE_MEMORY, block);
    *block = (extent){NULL, 0};
}

void link_free_factors(gpu_link *link) {
    if (!link->maps.data && !link->entries.data &&
        link->space.capacity + link->mapped.capacity == 0)
        return;
    link_enter(link, "free");
    pool_clear(&link->space);
    pool_clear(&link->mapped);
    release_maps(link, &link->maps);
    release_maps(link, &link->entries);
    pool_clear(&link->mapped_maps);
    link_leave(link);
}

void link_free_block(gpu_link *link, extent *block) {
    link_enter(link, "free");
    release(link, DEVICE_MEMORY, block);
    link_leave(link);
}

void link_close(gpu_link *link) {
    if (!link->device) return;
    link_enter(link, "free");
    link_free_factors(link);
    release(link, DEVICE_MEMORY, &(extent){(char *)link->results, sizeof(gpu_results)});
    release(link, PINNED_MEMORY, &link->stage.pinned);
    release(link, PINNED_MEMORY, &link->lanes);
    link_leave(link);
    link->ops->close(link->device);
    link->device = NULL;
}
