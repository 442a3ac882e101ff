#include "lib/storage/out_of_core.h"

#include "lib/storage/front_memory.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { FRONTS_AHEAD = 8, READ_A_TASK = 1 << 21 };

static mf_status check_disk(const disk_store *disk, int error, const char *doing) {
    char words[128];
    return !error ? MF_OK
                  : report(disk->run, MF_IO_FAILED,
                           "cannot use the scratch folder %.200s while %s: %s",
                           scratch_folder(disk->run->limits.scratch), doing,
                           strerror_r(error, words, sizeof words));
}

mf_status report_no_memory(const disk_store *disk, const char *doing) {
    check_disk(disk, disk->mapping_error, doing);
    return out_of_memory(disk->run, doing);
}

void disk_init(disk_store *disk, runtime *run) {
    *disk = (disk_store){run, {.counter = &run->host_memory}, INFINITY, .file = NO_FILE};
}

void disk_clear(disk_store *disk) {
    close_temporary(&disk->file);
    arena_free(&disk->memory);
    disk->places = NULL;
    disk->cap = INFINITY;
    disk->spared = 0;
    disk->file_bytes = 0;
    disk->mapping_error = 0;
}

static void *obtain_chunk(void *context, int64_t bytes) {
    disk_store *disk = context;
    memory_counter *counter = &disk->run->host_memory;
    if ((double)(counter->bytes + bytes) <= disk->cap - disk->spared)
        return counted_allocate(counter, bytes);
    extent chunk = {NULL, bytes};
    const int error = map_temporary(scratch_folder(disk->run->limits.scratch), &chunk);
    disk->mapping_error = error;
    if (error) return NULL;
#pragma omp critical(mfsolve_mapped_chunks)
    {
        disk->mapped[disk->mapped_count] = chunk;
        if (disk->mapped_count++ == 0) disk->mapper = getpid();
    }
    disk->mapped_bytes += bytes;
    return chunk.data;
}

static void release_chunk(void *context, void *data, int64_t bytes) {
    disk_store *disk = context;
    for (extent *chunk = disk->mapped; chunk < disk->mapped + disk->mapped_count; chunk++) {
        if (chunk->data != data) continue;
        munmap(data, chunk->bytes);
        *chunk = disk->mapped[--disk->mapped_count];
        disk->mapped_bytes -= bytes;
        return;
    }
    counted_free(&disk->run->host_memory, data, bytes);
}

pool_source capped_source(disk_store *disk) {
    return (pool_source){obtain_chunk, release_chunk, disk};
}

bool is_inherited(const disk_store *disk) {
    return disk->mapped_count > 0 && disk->mapper != getpid();
}

mf_status check_chunks(const disk_store *disk) {
    return !is_inherited(disk) ? MF_OK
                               : report(disk->run, MF_IO_FAILED,
                                        "the factors lie in mapped files of the process that "
                                        "forked this one; call mf_factor");
}

void page_out_mapped(const disk_store *disk) {
    for (int k = 0; k < disk->mapped_count; k++)
        madvise(disk->mapped[k].data, disk->mapped[k].bytes, MADV_DONTNEED);
}

mf_status open_disk(disk_store *disk) {
    close_temporary(&disk->file);
    disk->file_bytes = 0;
    disk->mapping_error = 0;
    if (!disk->places) return MF_OK;
    return check_disk(disk, open_temporary(scratch_folder(disk->run->limits.scratch), &disk->file),
                      "factoring");
}

int64_t claim_disk(disk_store *disk, int64_t bytes) {
    return atomic_fetch_add(&disk->file_bytes, bytes);
}

mf_status write_to_disk(disk_store *disk, int64_t offset, extent from) {
    return check_disk(disk, write_temporary(disk->file, offset, from), "factoring");
}

mf_status store_front(disk_store *disk, int32_t f, const dense_front *front) {
    const int64_t bytes = l_bytes(disk->run, size_of_front(front));
    int64_t offset = claim_disk(disk, bytes);
    disk->places[f] = (disk_place){offset, bytes, front->bands};
    for (int32_t k = 0; k < count_bands(disk->run, size_of_front(front)); k++) {
        const extent band = band_of(disk->run, front, k);
        if (write_to_disk(disk, offset, band) != MF_OK) return status_of(disk->run);
        offset += band.bytes;
    }
    return MF_OK;
}

void record_disk(const disk_store *disk) {
    disk->run->disk_bytes = max64(disk->run->disk_bytes, disk->file_bytes + disk->mapped_bytes);
}

static void ask_ahead(const disk_store *disk, int32_t fronts, int32_t f, int way) {
    int passed = 0;
    for (f += way; f >= 0 && f < fronts; f += way) {
        const disk_place place = disk->places[f];
        if (place.bytes == 0 || ++passed < FRONTS_AHEAD) continue;
        prefetch_temporary(disk->file, place.offset, place.bytes);
        return;
    }
}

static mf_status read_on_team(const disk_store *disk, int64_t offset, extent to, host_team team) {
    if (team.size == 1 || to.bytes <= READ_A_TASK)
        return check_disk(disk, read_temporary(disk->file, offset, to), "solving");
#pragma omp taskloop grainsize(1)
    for (int64_t at = 0; at < to.bytes; at += READ_A_TASK) {
        const extent part = {to.data + at, min64(READ_A_TASK, to.bytes - at)};
        check_disk(disk, read_temporary(disk->file, offset + at, part), "solving");
    }
    return status_of(disk->run);
}

mf_status load_front(const disk_store *disk, int32_t fronts, int32_t f, int way, host_team team,
                     pool *memory, loaded_front *loaded) {
    if (bytes_on_disk(disk, f) == 0) return MF_OK;
    const disk_place place = disk->places[f];
    dense_front *front = &loaded->front;
    const int32_t bands = place.in_bands ? count_bands(disk->run, size_of_front(front)) : 0;
    const int64_t table_bytes = round_up(bands * (int64_t)sizeof(void *), CACHE_LINE);
    ask_ahead(disk, fronts, f, way);
    loaded->borrowed =
        (extent){pool_allocate(memory, table_bytes + place.bytes), table_bytes + place.bytes};
    if (!loaded->borrowed.data) return report_no_memory(disk, "solving");

    char *next = front->l = loaded->borrowed.data + table_bytes;
    if (front->row_order) front->u = next + place.bytes / 2;
    if (bands) front->bands = (void **)loaded->borrowed.data;
    for (int32_t k = 0; k < bands; next += band_of(disk->run, front, k++).bytes)
        front->bands[k] = next;
    return read_on_team(disk, place.offset, (extent){front->l, place.bytes}, team);
}
