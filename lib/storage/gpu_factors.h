/* The share of the stored factors that lies on the GPU. */
#ifndef LIB_STORAGE_GPU_FACTORS_H
#define LIB_STORAGE_GPU_FACTORS_H
#include "lib/device/link.h"
#include "lib/schedule/waves.h"

/* A gpu_axis is what the GPU has of the tree's rows, or of its columns. */
typedef struct {
    const int32_t *original, *position;
    const int32_t *entry_offset; /* of the half whose columns lie along it */
    double *scale;
    coupling_list couplings;
    void *coupling_values;
} gpu_axis;

/* A gpu_way is how the factors fit the GPU. Each takes less of its memory than the one before. From
 * PARTLY_STREAMED on, the matrix stays on the host, and so do the vectors between the sweeps. */
typedef enum { WHOLE_WAVES, CUT_WAVES, PARTLY_STREAMED, WHOLLY_STREAMED } gpu_way;

typedef struct {
    gpu_link *link;
    bool *holds; /* the fronts that it factors; with each, its ancestors that are not elsewhere */
    gpu_way way;
    wave_plan plan;
    /* While the factors stream: a copy of the pivots that stay, as fetch_pivots gives it. */
    arena pivot_memory;
    char *pivots;

    /* These point into the link's `maps`. */
    gpu_factors device;
    gpu_axis along[2];
    gpu_wave all; /* the fronts of all waves */
    factor_summary *summary_parts;
} gpu_storage;

static inline bool streams(const gpu_storage *stored) { return stored->way >= PARTLY_STREAMED; }

/* upload_maps uploads the assembly tree and the plan, unless they are there. */
mf_status upload_maps(const assembly_tree *tree, gpu_storage *stored);

/* The map_sizes are about the bytes of the maps, by what they serve. */
typedef struct {
    double factoring, solving;
    double entries, gathering; /* the scaled entries of A; and what takes them from the matrix */
} map_sizes;

map_sizes measure_maps(const runtime *run, const assembly_tree *tree);

/* A plan that streams needs less of the maps. Its tree and its entries may lie in mapped memory. */
mf_status upload_streamed_maps(const assembly_tree *tree, gpu_storage *stored, bool tree_on_device,
                               bool entries_on_device);

/* with_pivots_at returns the GPU's record of a front without L, for a copy of its wave's pivots. */
dense_front with_pivots_at(dense_front given, const char *there, char *here);

/* fetch_pivots downloads D and the unknowns of the fronts that the GPU keeps into `memory`, and
 * makes those of `fronts` describe them, without L. It returns the copy, or NULL if it fails. */
char *fetch_pivots(const gpu_storage *stored, arena *memory, dense_front *fronts);
/* fetch_fronts does so with L and U too. It returns false if it fails. */
bool fetch_fronts(const gpu_storage *stored, arena *memory, dense_front *fronts);
/* restore_pivots uploads the copy that fetch_pivots returned. */
void restore_pivots(const gpu_storage *stored, const char *copy);

#endif
