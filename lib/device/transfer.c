/* Copies between ordinary host memory and the GPU, through a ring of pinned buffers. While the GPU
 * copies one buffer, the host's threads fill or empty another. Each buffer has its event. */
#include "kernels/host/tiles.h"
#include "lib/device/link.h"

#include <omp.h>
#include <string.h>

enum {
    SLOTS = GPU_EVENTS - 1,
    IDLE_EVENT = SLOTS,
    SMALLEST_SLOT = 1 << 15,
    LARGEST_SLOT = 8 << 20,
    SLOTS_IN_TRAFFIC = 32, /* fewer would leave too little to overlap */
    LARGEST_LANE = 1 << 20,
    MIN_SHARED_COPY = 1 << 18
};

typedef struct {
    char *to;
    const char *from;
    int64_t bytes;
    int parts;
} shared_copy;

static void copy_part(void *context, int32_t part) {
    const shared_copy *c = context;
    const int64_t first = c->bytes * part / c->parts, end = c->bytes * (part + 1) / c->parts;
    memcpy(c->to + first, c->from + first, end - first);
}

/* One thread cannot keep up with the bus, least of all on pages that it touches first. */
static void copy_on_threads(const gpu_link *link, char *to, const char *from, int64_t bytes) {
    const host_team team = link->stage.team;
    shared_copy c = {to, from, bytes, bytes < MIN_SHARED_COPY ? 1 : team.size};
    if (c.parts > 0) {
        for_each_tile(team, c.parts, copy_part, &c);
        return;
    }
    c.parts = gather_team(link->run->threads, (double)bytes);
#pragma omp parallel for num_threads(c.parts)
    for (int part = 0; part < c.parts; part++) copy_part(&c, part);
}

void link_settle(gpu_link *link) {
    link->ops->record(link->device, IDLE_EVENT);
    link->ops->wait(link->device, IDLE_EVENT);
}

bool prepare_staging(gpu_link *link, int64_t traffic) {
    const int64_t buffer =
        min64(round_up(traffic / SLOTS_IN_TRAFFIC + 1, SMALLEST_SLOT), LARGEST_SLOT);
    return link_reserve(link, PINNED_MEMORY, &link->stage.pinned, SLOTS * buffer);
}

static int64_t buffer_bytes(const staging *s) { return s->pinned.bytes / SLOTS; }

static char *buffer_at(const staging *s, int64_t turn) {
    return s->pinned.data + turn % SLOTS * buffer_bytes(s);
}

/* copy_buffer queues a copy to or from the next buffer, or starts a download `beside` the queue. */
static void copy_buffer(gpu_link *link, gpu_direction way, bool beside, void *to, const void *from,
                        int64_t bytes) {
    const int event = (int)(link->stage.used++ % SLOTS);
    if (beside) {
        link->ops->wait(link->device, event);
        link->ops->copy_beside(link->device, to, from, bytes, event);
    } else {
        link->ops->copy(link->device, way, to, from, bytes);
        link->ops->record(link->device, event);
    }
    *(way == TO_DEVICE ? &link->bytes_up : &link->bytes_down) += bytes;
    link->copies++;
}

static void send_buffer(gpu_link *link) {
    staging *s = &link->stage;
    if (s->filled > 0) copy_buffer(link, TO_DEVICE, false, s->to, buffer_at(s, s->used), s->filled);
    s->filled = 0;
}

static bool is_mapped(const gpu_link *link, const void *data) {
    return pool_holds(&link->mapped, data) || pool_holds(&link->mapped_maps, data);
}

/* The GPU itself takes such bytes over the bus, at least once. */
static void copy_mapped(gpu_link *link, _Atomic int64_t *count, void *to, const void *from,
                        int64_t bytes) {
    copy_on_threads(link, to, from, bytes);
    *count += bytes;
    link->copies++;
}

void upload_later(gpu_link *link, void *to, const void *from, int64_t bytes) {
    if (bytes == 0) return;
    staging *s = &link->stage;
    if (is_mapped(link, to)) {
        link_settle(link);
        copy_mapped(link, &link->bytes_up, to, from, bytes);
        return;
    }
    if (s->filled > 0 && to != s->to + s->filled) send_buffer(link);
    for (int64_t sent = 0, count; sent < bytes; sent += count) {
        if (s->filled == 0) {
            link->ops->wait(link->device, (int)(s->used % SLOTS));
            s->to = (char *)to + sent;
        }
        count = min64(bytes - sent, buffer_bytes(s) - s->filled);
        copy_on_threads(link, buffer_at(s, s->used) + s->filled, (const char *)from + sent, count);
        s->filled += count;
        if (s->filled == buffer_bytes(s)) send_buffer(link);
    }
}

void upload(gpu_link *link, void *to, const void *from, int64_t bytes) {
    upload_later(link, to, from, bytes);
    send_buffer(link);
}

static void download_by(gpu_link *link, bool beside, void *to, const void *from, int64_t bytes) {
    staging *s = &link->stage;
    if (is_mapped(link, from)) {
        copy_mapped(link, &link->bytes_down, to, from, bytes);
        return;
    }
    const int64_t size = buffer_bytes(s);
    for (int64_t asked = 0, received = 0, turn = s->used; received < bytes;
         received += size, turn++) {
        for (; asked < bytes && s->used < turn + SLOTS; asked += size)
            copy_buffer(link, FROM_DEVICE, beside, buffer_at(s, s->used),
                        (const char *)from + asked, min64(size, bytes - asked));
        link->ops->wait(link->device, (int)(turn % SLOTS));
        copy_on_threads(link, (char *)to + received, buffer_at(s, turn),
                        min64(size, bytes - received));
    }
}

void download(gpu_link *link, void *to, const void *from, int64_t bytes) {
    if (is_mapped(link, from)) link_settle(link);
    download_by(link, false, to, from, bytes);
}

void download_beside(gpu_link *link, void *to, const void *from, int64_t bytes) {
    download_by(link, true, to, from, bytes);
}

bool prepare_couriers(gpu_link *link, int threads, int64_t traffic) {
    const int64_t all = min64(traffic / SLOTS_IN_TRAFFIC, (int64_t)SLOTS * LARGEST_SLOT);
    link->lane_bytes = min64(round_up(all / threads + 1, SMALLEST_SLOT), LARGEST_LANE);
    return link_reserve(link, PINNED_MEMORY, &link->lanes, threads * link->lane_bytes);
}

courier courier_to(gpu_link *link, char *to) {
    return (courier){link, link->lanes.data + omp_get_thread_num() * link->lane_bytes, to};
}

bool finish_carrying(courier *c) {
    gpu_link *link = c->link;
    if (c->filled == 0) return !c->has_failed;
    c->has_failed |= !link->ops->send_at_once(link->device, c->to, c->buffer, c->filled);
    link->bytes_up += c->filled;
    link->copies++;
    c->to += c->filled;
    c->filled = 0;
    return !c->has_failed;
}

void carry(courier *c, extent piece) {
    for (int64_t done = 0, count; done < piece.bytes; done += count) {
        count = min64(piece.bytes - done, c->link->lane_bytes - c->filled);
        memcpy(c->buffer + c->filled, piece.data + done, count);
        if ((c->filled += count) == c->link->lane_bytes) finish_carrying(c);
    }
}
