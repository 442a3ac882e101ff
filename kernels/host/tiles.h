/* Shares the tiles of one front among a team, and the rows of a matrix among threads. */
#ifndef KERNELS_HOST_TILES_H
#define KERNELS_HOST_TILES_H
#include "kernels/host.h"

typedef void tile_work(void *context, int32_t tile);

void share_tiles(int threads, int32_t count, tile_work *work, void *context);

/* Calls work(context, tile) for each tile below `count`, in any order, and waits for all. */
static inline void for_each_tile(host_team team, int32_t count, tile_work *work, void *context) {
    if (team.size > 1 && count > 1)
        share_tiles(team.size, count, work, context);
    else
        for (int32_t tile = 0; tile < count; tile++) work(context, tile);
}

typedef row_findings row_work(const void *context, span rows);

/* for_all_rows calls work(context, rows) for parts of n rows, on so many threads, and joins the
 * findings. One thread opens no parallel region, which would cost more than a few hundred rows. */
row_findings for_all_rows(int32_t n, int threads, row_work *work, const void *context);

#endif
