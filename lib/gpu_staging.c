/* Copies between ordinary host memory and the GPU, through rings of pinned slots. While the GPU
 * copies one slot, the host's threads fill or empty the next. */
#include "lib/gpu_link.h"

#include <string.h>

enum {
    SMALLEST_SLOT = 1 << 12,
    LARGEST_SLOT = 32 << 20,
    SLOTS_IN_TRAFFIC = 32, /* fewer would leave too little to overlap */
    UPLOAD_DIVISOR = 4,    /* less goes up than comes down, so those slots are smaller */
    LEAST_SHARED_COPY = 1 << 18
};

/* One thread cannot keep up with the bus, least of all on pages that it touches first. */
static void copy_on_threads(const gpu_link *link, transfer what) {
    const int threads = link->run->threads;
    if (what.bytes < LEAST_SHARED_COPY) {
        memcpy(what.to, what.from, what.bytes);
        return;
    }
#pragma omp parallel for num_threads(threads)
    for (int t = 0; t < threads; t++) {
        const int64_t first = what.bytes * t / threads, end = what.bytes * (t + 1) / threads;
        memcpy(what.to + first, what.from + first, end - first);
    }
}

static int64_t upload_slot_bytes(const staging *s) { return s->slot_bytes / UPLOAD_DIVISOR; }

static char *download_slot(const staging *s, int slot) {
    return s->pinned.data + slot * s->slot_bytes;
}

static char *upload_slot(const staging *s, int slot) {
    return download_slot(s, STAGING_SLOTS) + slot * upload_slot_bytes(s);
}

bool prepare_staging(gpu_link *link, int64_t traffic) {
    staging *s = &link->stage;
    *s = (staging){.pinned = s->pinned};
    s->slot_bytes = least64(round_up(traffic / SLOTS_IN_TRAFFIC + 1, SMALLEST_SLOT), LARGEST_SLOT);
    return link_reserve(link, PINNED_MEMORY, &s->pinned,
                        STAGING_SLOTS * (s->slot_bytes + upload_slot_bytes(s)));
}

static void send_slot(gpu_link *link) {
    staging *s = &link->stage;
    if (s->filling.bytes == 0) return;
    link_copy(link, UPLOAD_STREAM, s->filling);
    link->ops->record(link->device, UPLOAD_STREAM,
                      FIRST_UPLOAD_EVENT + (int)(s->uploads++ % STAGING_SLOTS));
    s->filling.bytes = 0;
}

void upload(gpu_link *link, void *to, const void *from, int64_t bytes) {
    staging *s = &link->stage;
    for (int64_t sent = 0, count; sent < bytes; sent += count) {
        char *target = (char *)to + sent;
        if (s->filling.bytes > 0 && target != s->filling.to + s->filling.bytes) send_slot(link);
        const int slot = (int)(s->uploads % STAGING_SLOTS);
        if (s->filling.bytes == 0) {
            link->ops->wait(link->device, FIRST_UPLOAD_EVENT + slot);
            s->filling = (transfer){target, upload_slot(s, slot), 0};
        }
        count = least64(bytes - sent, upload_slot_bytes(s) - s->filling.bytes);
        copy_on_threads(link, (transfer){upload_slot(s, slot) + s->filling.bytes,
                                         (const char *)from + sent, count});
        s->filling.bytes += count;
        if (s->filling.bytes == upload_slot_bytes(s)) send_slot(link);
    }
}

void finish_uploads(gpu_link *link) {
    send_slot(link);
    const int last = (int)((link->stage.uploads + STAGING_SLOTS - 1) % STAGING_SLOTS);
    link->ops->stream_wait(link->device, COMPUTE_STREAM, FIRST_UPLOAD_EVENT + last);
}

static void fill_free_slots(gpu_link *link) {
    staging *s = &link->stage;
    while (s->issued < s->requested && s->slots_issued < s->slots_finished + STAGING_SLOTS) {
        transfer *rest = &s->queue[s->issued % QUEUED_DOWNLOADS];
        const int slot = (int)(s->slots_issued++ % STAGING_SLOTS);
        const int64_t count = least64(rest->bytes, s->slot_bytes);
        link_copy(link, DOWNLOAD_STREAM, (transfer){download_slot(s, slot), rest->from, count});
        link->ops->record(link->device, DOWNLOAD_STREAM, FIRST_DOWNLOAD_EVENT + slot);
        s->in_flight[slot] = (transfer){rest->to, download_slot(s, slot), count};
        *rest = (transfer){rest->to + count, rest->from + count, rest->bytes - count};
        s->ends_download[slot] = rest->bytes == 0;
        s->issued += s->ends_download[slot];
    }
}

bool advance_downloads(gpu_link *link) {
    staging *s = &link->stage;
    if (s->slots_finished == s->slots_issued) return false;
    const int slot = (int)(s->slots_finished++ % STAGING_SLOTS);
    link->ops->wait(link->device, FIRST_DOWNLOAD_EVENT + slot);
    copy_on_threads(link, s->in_flight[slot]);
    s->finished += s->ends_download[slot];
    fill_free_slots(link);
    return true;
}

void download(gpu_link *link, void *to, const void *from, int64_t bytes) {
    staging *s = &link->stage;
    while (s->requested == s->issued + QUEUED_DOWNLOADS) advance_downloads(link);
    s->queue[s->requested++ % QUEUED_DOWNLOADS] = (transfer){to, from, bytes};
    fill_free_slots(link);
}
