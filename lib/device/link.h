/* One solver's connection to a GPU: the device, its memory, and the copies to and from it. */
#ifndef LIB_DEVICE_LINK_H
#define LIB_DEVICE_LINK_H
#include "kernels/vendor.h"
#include "lib/base/pool.h"
#include "lib/base/runtime.h"

enum { MAX_BORROWED = 16 };

/* Pinning memory takes longer than copying it, so all copies pass through a few pinned buffers. */
typedef struct {
    extent pinned;
    int64_t used; /* buffers so far */
    char *to;     /* the device address of what the next buffer holds already */
    int64_t filled;
    /* Inside a parallel region, the threads that are free to copy; else of size 0. */
    host_team team;
} staging;

/* The gpu_products are the words of the option of that name. */
typedef enum { PRODUCTS_AUTO, PRODUCTS_OWN, PRODUCTS_CUBLAS, PRODUCTS_EMULATED } gpu_products;

typedef struct {
    runtime *run;
    const gpu_operations *ops;
    gpu *device;                     /* NULL while closed */
    int number;                      /* of that device */
    char trouble[MESSAGE_BYTES / 2]; /* why it last failed to open */
    void *callers_stream;            /* by mf_set_stream */
    int entered;                     /* so many times */

    memory_counter memory;
    gpu_results *results;

    extent maps; /* of the tree, and the fronts' records */
    pool space;  /* for the factors, and for all that lives less long */
    /* While the factors stream: the entries of A; and the host's memory that stands in for the
     * GPU's, for either block and for what `space` has no room for. */
    extent entries;
    pool mapped, mapped_maps;
    extent borrowed[MAX_BORROWED];
    int borrowed_count;

    gpu_products products;

    staging stage;
    extent lanes; /* pinned, for the couriers */
    int64_t lane_bytes;
    _Atomic int64_t bytes_up, bytes_down, copies;
    int64_t first_timed, timed; /* the timeline's spans whose times the GPU has yet to tell */
} gpu_link;

/* has_gpu_module says whether the library was built and installed with CUDA. */
bool has_gpu_module(void);
/* load_gpu_module returns the operations of the CUDA module, or NULL and the reason. */
const gpu_operations *load_gpu_module(char *why, size_t why_bytes);
/* gpu_is_running says whether this thread has started a GPU, so that opening it costs little. */
bool gpu_is_running(void);

void link_init(gpu_link *link, runtime *run);
/* device_meant returns `number`, or for a negative one the thread's current GPU. It needs `ops`. */
int device_meant(const gpu_link *link, int number);
/* link_open opens the device that `number` means, unless it is open. If not, `trouble` says why. */
bool link_open(gpu_link *link, int number);
/* link_free_factors frees what belongs to one tree, and leaves the link open. */
void link_free_factors(gpu_link *link);
/* link_free_block frees one that link_place has filled with device memory. */
void link_free_block(gpu_link *link, extent *block);
/* link_close needs the matrix to have left the GPU. */
void link_close(gpu_link *link);

static inline const gpu_kernels *kernels_of(const gpu_link *link) {
    return link->ops->kernels[link->run->kernels->type];
}

static inline const gpu_front_kernels *front_kernels_of(const gpu_link *link) {
    return link->ops->front_kernels[link->run->front_kernels->kind][link->run->front_kernels->type];
}

/* has_weak_doubles says whether the open card is one for graphics, and the factors are in doubles.
 */
bool has_weak_doubles(const gpu_link *link);

static inline emulation emulation_of(const gpu_link *link) {
    return link->products == PRODUCTS_EMULATED ? ALWAYS_EMULATED
           : has_weak_doubles(link)            ? EMULATED_IF_FASTER
                                               : NEVER_EMULATED;
}

/* warm_up_blas starts cuBLAS and asks it for a product, since it loads its kernels only then. */
void warm_up_blas(gpu_link *link);

/* link_error returns the GPU's first failure, or NULL. */
const char *link_error(const gpu_link *link);
/* gpu_is_full reports MF_NO_MEMORY, with a message that ends "to <do_what>". */
mf_status gpu_is_full(const gpu_link *link, const char *do_what);

/* link_status reports the GPU's first failure, if it has had one. */
mf_status link_status(const gpu_link *link);

/* link_enter and link_leave enclose all calls below. After the outermost, the GPU is idle. */
void link_enter(gpu_link *link, const char *doing);
void link_leave(gpu_link *link);

/* link_reserve makes `block` at least this large, losing what it held; or leaves it as it is. */
bool link_reserve(gpu_link *link, gpu_memory kind, extent *block, int64_t bytes);
/* link_settle waits until the GPU is idle. */
void link_settle(gpu_link *link);

/* A device_array is an array that is to have a place on the device, and its contents unless they
 * are NULL. */
typedef struct {
    void *place; /* the address of its pointer */
    const void *contents;
    int64_t count, size;
} device_array;

/* link_place puts arrays side by side into `block`. It returns false if there is no room. */
bool link_place(gpu_link *link, gpu_memory kind, extent *block, const device_array *arrays,
                int count);

/* link_borrow lends a piece of `space`, or NULL. link_return frees all but the first so many. */
void *link_borrow(gpu_link *link, int64_t bytes);
void link_return(gpu_link *link, int borrowed_count);

/* begin_gpu_span and end_gpu_span time what is queued between them. They do not nest. */
bool begin_gpu_span(gpu_link *link, mf_span what);
void end_gpu_span(gpu_link *link, bool begun);
/* read_gpu_spans fills in the times of the GPU's spans. */
void read_gpu_spans(gpu_link *link);
static inline mf_span span_named(const char *name) { return (mf_span){.name = name, .wave = -1}; }

/* fetch_results waits for the last operations on the matrix or on vectors. */
gpu_results fetch_results(gpu_link *link);

/* prepare_staging grows the pinned buffers to suit this traffic. Smaller ones are only slower. */
bool prepare_staging(gpu_link *link, int64_t traffic);
/* upload and download queue their copies, and return once the host's array is free or filled. */
void upload(gpu_link *link, void *to, const void *from, int64_t bytes);
void download(gpu_link *link, void *to, const void *from, int64_t bytes);
/* download_beside does not wait for the queue, which must not write what it reads. */
void download_beside(gpu_link *link, void *to, const void *from, int64_t bytes);
/* upload_array sends only the first member's share of a batch's array, and repeats that there. */
void upload_array(gpu_link *link, void *to, const void *from, int64_t count, int64_t size);
/* upload_later may wait to travel with uploads to the next addresses, until `upload` follows. */
void upload_later(gpu_link *link, void *to, const void *from, int64_t bytes);

/* A courier uploads to consecutive addresses for one thread of a team, while the link's own thread
 * goes on with the queue. Nothing in that may use those addresses yet. */
typedef struct {
    gpu_link *link;
    char *buffer, *to;
    int64_t filled;
    bool has_failed;
} courier;

/* prepare_couriers comes before the team starts. It returns false if there can be none. */
bool prepare_couriers(gpu_link *link, int threads, int64_t traffic);
courier courier_to(gpu_link *link, char *to);
void carry(courier *c, extent piece);
/* finish_carrying returns whether all that was carried has arrived. */
bool finish_carrying(courier *c);

#endif
