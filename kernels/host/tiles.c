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

row_findings for_all_rows(int32_t n, int threads, row_work *work, const void *context) {
    enum { MAX_ROWS_A_PART = 2048, PARTS_A_THREAD = 8 };
    if (threads == 1 || n == 0) return work(context, (span){0, n});
    const int32_t size = min32(MAX_ROWS_A_PART, count_tiles(n, PARTS_A_THREAD * threads));
    int32_t flags = 0, balance = 0;
#pragma omp parallel for num_threads(threads) schedule(dynamic) reduction(| : flags) reduction(+ : balance)
    for (int64_t first = 0; first < n; first += size) {
        const row_findings found =
            work(context, (span){(int32_t)first, (int32_t)first + min32(size, n - (int32_t)first)});
        flags |= found.flags;
        balance += found.sign_balance;
    }
    return (row_findings){flags, balance};
}
