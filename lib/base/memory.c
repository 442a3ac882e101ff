#include "lib/base/memory.h"

#include "lib/base/machine.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

/* Huge pages take most of the cost out of touching memory for the first time, and out of walking
 * along the rows of a large front. */
enum { HUGE_PAGE = 2 << 20 };
/* The C library takes longer to find aligned memory than a small solver takes to fill it, so small
 * arrays share blocks. Under the address sanitizer each keeps its own, whose edges that can see. */
#ifdef __SANITIZE_ADDRESS__
enum { LARGEST_SHARING = 0, SHARED_BLOCK = 0 };
#else
enum { LARGEST_SHARING = 2048, SHARED_BLOCK = 6144 };
#endif
enum { FIRST_CAPACITY = 256 };

struct arena_block {
    struct arena_block *next;
    int64_t bytes;
    atomic_int holders; /* the arenas that have it */
};

void count_bytes(memory_counter *counter, int64_t bytes) {
    const int64_t now = atomic_fetch_add(&counter->bytes, bytes) + bytes;
    int64_t peak = counter->peak;
    while (now > peak && !atomic_compare_exchange_weak(&counter->peak, &peak, now)) {
    }
}

void *counted_allocate(memory_counter *counter, int64_t bytes) {
    const bool huge = bytes >= 2 * (int64_t)HUGE_PAGE;
    void *data;
    if (bytes >= WORTH_ASKING && (double)bytes > available_memory("")) return NULL;
    if (posix_memalign(&data, huge ? HUGE_PAGE : CACHE_LINE, bytes) != 0) return NULL;
    if (huge) madvise(data, bytes - bytes % HUGE_PAGE, MADV_HUGEPAGE);
    count_bytes(counter, bytes);
    return data;
}

void counted_free(memory_counter *counter, void *data, int64_t bytes) {
    count_bytes(counter, -bytes);
    free(data);
}

static char *add_block(arena *memory, int64_t bytes) {
    struct arena_block *block = counted_allocate(memory->counter, CACHE_LINE + bytes);
    if (!block) return NULL;
    *block = (struct arena_block){memory->blocks, CACHE_LINE + bytes, 1};
    memory->blocks = block;
    return (char *)block + CACHE_LINE;
}

static char *take_spare(arena *memory, int64_t bytes) {
    if (bytes > memory->spare_bytes) {
        char *block = add_block(memory, SHARED_BLOCK);
        if (!block) return NULL;
        memory->spare = block;
        memory->spare_bytes = SHARED_BLOCK;
    }
    memory->spare += bytes;
    memory->spare_bytes -= bytes;
    return memory->spare - bytes;
}

void *arena_allocate(arena *memory, int64_t count, size_t size) {
    int64_t bytes = 0;
    const bool is_impossible =
        count < 0 || __builtin_mul_overflow(count, size, &bytes) || bytes > INT64_MAX - CACHE_LINE;
    void *data = is_impossible             ? NULL
                 : bytes < LARGEST_SHARING ? take_spare(memory, whole_lines(bytes + 1))
                                           : add_block(memory, bytes);
    memory->failed |= !data;
    return data;
}

void *arena_allocate_zeros(arena *memory, int64_t count, size_t size) {
    void *data = arena_allocate(memory, count, size);
    return data ? memset(data, 0, count * size) : NULL;
}

void arena_free(arena *memory) {
    while (memory->blocks) {
        struct arena_block *block = memory->blocks;
        memory->blocks = block->next;
        count_bytes(memory->counter, -block->bytes);
        if (atomic_fetch_sub(&block->holders, 1) == 1) free(block);
    }
    *memory = (arena){memory->counter};
}

arena arena_share(const arena *memory, memory_counter *counter) {
    for (struct arena_block *block = memory->blocks; block; block = block->next) {
        atomic_fetch_add(&block->holders, 1);
        count_bytes(counter, block->bytes);
    }
    return (arena){counter, memory->blocks};
}

bool append_item(growing_list *list, const void *item, size_t size) {
    if (list->count == list->capacity) {
        const int64_t capacity = list->capacity ? 2 * list->capacity : FIRST_CAPACITY;
        arena memory = {.counter = list->memory.counter};
        void *items = arena_allocate(&memory, capacity, size);
        if (!items) return false;
        if (list->count) memcpy(items, list->items, list->count * size);
        arena_free(&list->memory);
        *list = (growing_list){memory, list->count, capacity, items};
    }
    memcpy((char *)list->items + list->count++ * size, item, size);
    return true;
}

void clear_list(growing_list *list) {
    arena_free(&list->memory);
    *list = (growing_list){list->memory};
}
