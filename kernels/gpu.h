/* The GPU's table of operations. kernels/cuda fills it, and so does the tests' simulated GPU.
 *
 * The GPU works on waves: fronts of any sizes that do not depend on each other. A front is factored
 * left-looking, by panels of GPU_TILE candidates. Its assembled columns are never changed: each
 * panel starts from them anew, through `order`, so a pivot that fails costs nothing to take back.
 *
 * Copies and the operations on waves only join a stream's queue. The first failure is kept for
 * `error`, and whatever is asked after it may do nothing. */
#ifndef KERNELS_GPU_H
#define KERNELS_GPU_H
#include "kernels/front.h"

#include <stddef.h>

enum {
    GPU_INTERFACE = 1, /* changes with anything here or in front.h */
    GPU_TILE = 64,
    /* A front's first children, the heaviest, get the inverse of their map. A saddle point's front
     * can have thousands more with a few rows each; those maps are searched instead. */
    GPU_MAPPED_CHILDREN = 4,
    GPU_EVENTS = 16,
    GPU_CURRENT_DEVICE = -1
};

typedef enum { COMPUTE_STREAM, UPLOAD_STREAM, DOWNLOAD_STREAM, GPU_STREAMS } gpu_stream;
typedef enum { DEVICE_MEMORY, PINNED_MEMORY } gpu_memory;

/* The ways to cut a front into work for thread blocks. */
typedef enum { ROW_TILES, CANDIDATE_TILES, CONTRIBUTION_TILES, GPU_TILINGS } gpu_tiling;

/* Every pointer in here is to device memory. */
typedef struct {
    dense_front factor; /* its `pivots` count from `contribute` on */
    front_inputs inputs;
    contribution result;
    void *assembled;    /* like factor.l: the candidates' columns, in their first order */
    void *scaled;       /* like factor.l: L D, and to the right of that the panel being tried */
    int32_t *swaps;     /* one for each candidate */
    int32_t *child_row; /* for each mapped child and each row: the child's row there, or -1 */
    int32_t first_tile[GPU_TILINGS]; /* among those of the wave */
} gpu_front;

/* The candidates before `done` are eliminated, and those from `end` on have failed. */
typedef struct {
    int32_t done, end;
    int32_t pass_start; /* `done` as this pass over the candidates began */
    struct {            /* what the kernels of one step tell each other */
        int32_t first, width, end;
        int32_t pivots;  /* that the diagonal block found */
        bool swapped;    /* whether it left their order */
        uint64_t failed; /* a bit for each column of the panel */
    } step;
} gpu_progress;

typedef struct {
    int32_t count;
    const gpu_front *on_host; /* a copy of `fronts`, good for the length of the call */
    const gpu_front *fronts;
    gpu_progress *progress;
    pivot_rule rule;
} gpu_wave;

HOST_AND_DEVICE int32_t tiles_of(const dense_front *front, gpu_tiling tiling) {
    const int32_t down = count_tiles(front->rows, GPU_TILE);
    const int32_t left = count_tiles(front->rows - front->pivots, GPU_TILE);
    if (tiling == ROW_TILES) return down;
    if (tiling == CANDIDATE_TILES) return down * count_tiles(front->candidates, GPU_TILE);
    return left * (left + 1) / 2;
}

typedef struct gpu gpu;

typedef struct {
    int interface; /* GPU_INTERFACE */

    /* Returns NULL, and says why, if there is no such GPU or it cannot run our kernels. */
    gpu *(*open)(int device, char *why, size_t why_bytes);
    void (*close)(gpu *g);
    /* All the rest are called between these two, which keep the thread's own current device. */
    void (*enter)(gpu *g);
    void (*leave)(gpu *g);
    const char *(*error)(gpu *g); /* NULL while all is well */

    /* A full memory gives NULL, and is no error. Nothing queued may still use what is released. */
    void *(*allocate)(gpu *g, gpu_memory kind, int64_t bytes);
    void (*release)(gpu *g, gpu_memory kind, void *data);

    /* Between device and pinned memory: up on the upload stream, and down on the other two. */
    void (*copy)(gpu *g, gpu_stream stream, void *to, const void *from, int64_t bytes);
    void (*record)(gpu *g, gpu_stream stream, int event);
    void (*stream_wait)(gpu *g, gpu_stream stream, int event);
    bool (*reached)(gpu *g, int event);
    void (*wait)(gpu *g, int event);

    /* On the compute stream. `assemble` starts each front's progress. */
    void (*assemble)(gpu *g, const gpu_wave *wave);
    /* Tries the next panel of each front with done < end. Every step raises `done` or lowers `end`,
     * or starts another pass. */
    void (*try_panels)(gpu *g, const gpu_wave *wave);
    /* Searches the failed candidates completely. What it leaves is delayed. */
    void (*search)(gpu *g, const gpu_wave *wave);
    void (*contribute)(gpu *g, const gpu_wave *wave);
} gpu_operations;

#endif
