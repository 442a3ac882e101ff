/* One task a thread, each of which draws tiles from a counter. A task for each tile would be
 * simpler, but libgomp runs new tasks serially once 64 a thread are waiting. */
#include "kernels/host/tiles.h"

#include <stdatomic.h>

static void draw_tiles(atomic_int *next, int32_t count, tile_work *work, void *context) {
    for (int32_t tile = atomic_fetch_add(next, 1); tile < count; tile = atomic_fetch_add(next, 1))
        work(context, tile);
}

void share_tiles(int threads, int32_t count, tile_work *work, void *context) {
    atomic_int next = 0;
#pragma omp taskgroup
    {
        for (int helper = 1; helper < threads && helper < count; helper++) {
#pragma omp task shared(next)
            draw_tiles(&next, count, work, context);
        }
        draw_tiles(&next, count, work, context);
    }
}
