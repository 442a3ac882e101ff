/* One solver's connection to a GPU: the device, its memory, and the copies to and from it. */
#ifndef LIB_GPU_LINK_H
#define LIB_GPU_LINK_H
#include "kernels/gpu.h"
#include "lib/pool.h"
#include "lib/runtime.h"

enum {
    STAGING_SLOTS = 3, /* one is filled, one is in flight, and one waits */
    QUEUED_DOWNLOADS = 64,

    FIRST_UPLOAD_EVENT = 0,
    FIRST_DOWNLOAD_EVENT = FIRST_UPLOAD_EVENT + STAGING_SLOTS,
    COMPUTE_EVENT = FIRST_DOWNLOAD_EVENT + STAGING_SLOTS
};

typedef struct {
    char *to;
    const char *from;
    int64_t bytes;
} transfer;

/* Pinning memory takes longer than copying it, so all copies pass through a few pinned slots. */
typedef struct {
    extent pinned;
    int64_t slot_bytes;

    int64_t uploads;  /* slots sent so far */
    transfer filling; /* the next one */

    transfer queue[QUEUED_DOWNLOADS];
    int64_t requested, issued, finished; /* downloads */
    int64_t slots_issued, slots_finished;
    transfer in_flight[STAGING_SLOTS];
    bool ends_download[STAGING_SLOTS];
} staging;

typedef struct {
    runtime *run;
    const gpu_operations *ops;
    gpu *device;                     /* NULL while closed */
    int number;                      /* as asked for */
    char trouble[MESSAGE_BYTES / 2]; /* why it last failed to open */

    ledger memory;
    pool fronts;     /* device memory for the waves */
    extent maps;     /* device memory: the tree's assembly maps, once they are uploaded */
    extent progress; /* pinned */
    staging stage;
    int64_t bytes_up, bytes_down, copies;
} gpu_link;

/* The operations of the CUDA module beside this library, or NULL and the reason. */
const gpu_operations *load_gpu_module(char *why, size_t why_bytes);

void link_init(gpu_link *link, runtime *run);
/* Opens this device unless it is open. On failure `trouble` says why. */
bool link_open(gpu_link *link, int number);
/* Frees what belongs to one tree, and stays open. */
void link_free_memory(gpu_link *link);
void link_close(gpu_link *link);

/* The rest are called between the operations `enter` and `leave`. */

/* Makes `block` at least this large. What it held may be lost. */
bool link_reserve(gpu_link *link, gpu_memory kind, extent *block, int64_t bytes);
/* Waits until all streams are idle. */
void link_settle(gpu_link *link);
/* A counted copy between device and pinned memory. */
void link_copy(gpu_link *link, gpu_stream stream, transfer what);

/* Starts with no copy under way, and with slots that suit this many bytes of traffic. */
bool prepare_staging(gpu_link *link, int64_t traffic);

/* `from` is free again on return. Uploads to consecutive addresses travel together. */
void upload(gpu_link *link, void *to, const void *from, int64_t bytes);
/* Makes the compute stream wait for all uploads so far. */
void finish_uploads(gpu_link *link);

/* Queues a copy of memory that the GPU has finished writing. Downloads finish in order, and
 * stage.finished counts them; they need calls of the next function to get there. */
void download(gpu_link *link, void *to, const void *from, int64_t bytes);
/* Brings one more slot home. Returns false if there was nothing left to do. */
bool advance_downloads(gpu_link *link);

#endif
