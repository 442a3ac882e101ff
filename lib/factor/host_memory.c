/* Divides the host's memory between the factors and the fronts at work, and plans the walk to suit.
 *
 * If all fits, one pool serves both. If not, the work has a pool of its own, which the solves use
 * too; the smallest fronts, which would take the most calls to read, keep what is left; and the
 * walk goes in stages that each fit. */
#include "lib/base/machine.h"
#include "lib/factor/factor.h"

#include <stdio.h>

/* The work gets so many times what one thread needs, and at least this share of all: the more it
 * has, the fewer stages keep the threads waiting. */
#define WORK_MARGIN 1.5
#define WORK_SHARE 0.5
/* Of the work's pool: what the gaps leave to a stage. */
#define USABLE_SHARE 0.75
/* Unasked, the fronts at work may be so many times the memory. Beyond that the run would crawl. */
#define MAX_PAGED 2.0
/* Left for the vectors of a solve, and of the search for the rank. */
enum { SPARED_VECTORS = 12 };
enum { SIZE_CLASSES = 8 * 64 }; /* eight to a power of two */

static bool is_local(const factorization *work, int32_t f) { return !work->result->off_host[f]; }

static front_size predicted_size(const assembly_tree *tree, int32_t f) {
    return (front_size){own_pivots(tree, f) + border_rows(tree, f), own_pivots(tree, f), 0};
}

/* In memory, whatever goes to the disk. */
static double pivot_bytes(const factorization *work) {
    const double scalar_bytes = (double)work->run->front_kernels->scalar_bytes;
    double bytes = 0;
    for (int32_t f = 0; f < work->tree->fronts; f++)
        if (is_local(work, f))
            bytes += own_pivots(work->tree, f) *
                         (2 * scalar_bytes +
                          (double)work->run->front_kernels->halves * sizeof(int32_t)) +
                     CACHE_LINE;
    return bytes;
}

static front_demand demand_at_work(const void *context, int32_t f) {
    const factorization *work = context;
    const footprint bytes = footprint_of(work->run, work->tree, work->off_walk, f);
    return (front_demand){bytes.stored + bytes.at_work - bytes.received,
                          bytes.passed - bytes.received};
}

/* On one thread, with every L leaving. A solve needs room for the GPU's fronts too. */
static double least_for_work(const factorization *work) {
    double waiting = 0, peak = 0;
    for (int32_t f = 0; f < work->tree->fronts; f++) {
        if (!is_local(work, f)) continue;
        if (work->off_walk[f]) {
            const front_size size = predicted_size(work->tree, f);
            peak =
                fmax(peak, (double)size.rows * size.candidates * work->run->front_kernels->halves *
                               (double)work->run->front_kernels->scalar_bytes);
            continue;
        }
        const front_demand own = demand_at_work(work, f);
        peak = fmax(peak, waiting + own.peak);
        waiting += own.left;
    }
    return peak;
}

/* Keeps the host's smallest fronts, as far as `room` goes. Returns the bytes of the others. */
static double choose_what_leaves(factorization *work, double room) {
    double of_class[SIZE_CLASSES] = {0}, leaving = 0;
    for (int32_t f = 0; f < work->tree->fronts; f++) {
        if (work->off_walk[f]) continue;
        const double bytes = (double)l_bytes(work->run, predicted_size(work->tree, f));
        of_class[(int)(8 * log2(bytes))] += bytes;
    }
    int first = 0;
    while (first < SIZE_CLASSES - 16 && of_class[first] <= room) room -= of_class[first++];
    work->result->disk.min_bytes = (int64_t)ceil(exp2(first / 8.0));
    for (int k = first; k < SIZE_CLASSES; k++) leaving += of_class[k];
    const double fetched = (double)work->result->gpu.plan.fetched_bytes;
    work->room_for_waves = (int64_t)fmax(0, room);
    return leaving + fmax(0, fetched - room);
}

static mf_status report_no_room(factorization *work, double needed, double available) {
    runtime *run = work->run;
    const double alone = predict_memory(&(runtime){run->kernels, run->front_kernels, .threads = 1},
                                        work->tree, work->off_walk);
    char cause[160] = "the system refuses that much (see ulimit -v and -d)", fewer[60] = "";
    if (needed > available)
        snprintf(
            cause, sizeof cause,
            "%s is available, and that will not do even with the factors in the scratch folder",
            in_words(available).text);
    if (alone < 0.95 * needed && alone < available)
        snprintf(fewer, sizeof fewer, "fewer threads (one needs %s), ", in_words(alone).text);
    return report(
        run, MF_NO_MEMORY,
        "the factorization needs %s more memory, but %s; try %s%s%sa machine with that much, "
        "or a coarser model",
        in_words(needed).text, cause,
        work->tree->ordering == ORDER_NATURAL ? "ordering=auto, " : "", fewer,
        work->result->elsewhere ? "more processes, "
        : needed > available    ? ""
                                : "a host_memory below that limit, ");
}

static mf_status plan_with_disk(factorization *work, double needed, double room) {
    runtime *run = work->run;
    factors *result = work->result;
    const bool was_asked = isfinite(run->limits.host);
    result->disk.places =
        arena_allocate_zeros(&result->disk.memory, work->tree->fronts, sizeof(disk_place));
    if (!result->disk.places) return out_of_memory(run, "making room for the factors");
    const double pivots = pivot_bytes(work), least = least_for_work(work);
    const double left = fmax(room - pivots, 0);
    const double for_work = fmin(left, fmax(WORK_MARGIN * least, WORK_SHARE * left));
    const double leaving =
        choose_what_leaves(work, (left - for_work) / DELAY_MARGIN / DELAY_MARGIN);
    const char *folder = scratch_folder(run->limits.scratch);
    const double on_disk = leaving + fmax(0, least - for_work), disk_room = scratch_room(folder);
    if (!was_asked && on_disk > disk_room) return report_no_room(work, needed, room);
    if (!was_asked && least > MAX_PAGED * left)
        return report(
            run, MF_NO_MEMORY,
            "the largest fronts need %s of memory, but %s is available; set host_memory to "
            "that to work on them in mapped files, which can be very slow",
            in_words(least).text, in_words(fmax(room, 0)).text);
    if (on_disk > disk_room)
        return report(run, MF_IO_FAILED,
                      "the factors need %s in the scratch folder %.200s, which has room for %s",
                      in_words(on_disk).text, folder, in_words(disk_room).text);

    work->host_walk.budget =
        (walk_budget){demand_at_work, work, USABLE_SHARE * fmax(for_work, least)};
    result->storage.thrifty = work->space->spare.thrifty = true;
    if (!pool_reserve(&work->space->spare, (int64_t)for_work) ||
        !pool_reserve(&result->storage, (int64_t)(pivots + left - for_work)))
        return report_no_memory(&result->disk, "making room for the factors");
    return MF_OK;
}

mf_status make_room_on_host(factorization *work) {
    runtime *run = work->run;
    factors *result = work->result;
    pool *storage = &result->storage, *spare = &work->space->spare;
    const double needed = predict_memory(run, work->tree, work->off_walk) +
                          DELAY_MARGIN * (double)result->gpu.plan.fetched_bytes;
    if (result->disk.places || isfinite(run->limits.host) || (double)storage->capacity < needed) {
        pool_clear(storage);
        workspace_clear(work->space);
    }
    disk_clear(&result->disk);
    result->division++;
    spare->source = capped_source(&result->disk);
    work->host_walk.budget = (walk_budget){0};

    const double held = (double)(run->host_memory.bytes - storage->capacity);
    const double spared = SPARED_VECTORS * (double)run->kernels->scalar_bytes * work->tree->n;
    const double vectors = spared + (double)(run->threads * scratch_a_thread(run, work->tree->n));
    const double unused = needed > WORTH_ASKING ? available_memory("") : INFINITY;
    const double available = fmin(unused, run->limits.host_share) + (double)storage->capacity;
    const double room = fmin(run->limits.host - held, available) - vectors;
    const bool fits = needed <= room;
    /* Pages of the file that wait to be written need memory too. */
    const double planned_room = fits ? room : fmin(room, 0.8 * available - vectors);
    result->disk.cap = held + planned_room + vectors;
    storage->thrifty = true;
    /* One chunk: a pool that grows as it goes is left with pieces too small for the top fronts. */
    mf_status status = !fits ? plan_with_disk(work, needed, planned_room)
                       : pool_reserve(storage, (int64_t)needed)
                           ? MF_OK
                           : report_no_room(work, needed, available);
    if (status == MF_OK &&
        !plan_walk(run, work->tree, factor_cost, work->off_walk, &work->host_walk))
        status = out_of_memory(run, "making room for the factors");
    result->disk.spared = spared;
    return status;
}
