/* Counted host memory. Arrays with one lifetime share an arena, and are freed together. */
#ifndef LIB_BASE_MEMORY_H
#define LIB_BASE_MEMORY_H
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { CACHE_LINE = 64 };

static inline int64_t whole_lines(int64_t bytes) { return (bytes + CACHE_LINE - 1) & -CACHE_LINE; }

typedef struct {
    _Atomic int64_t bytes, peak;
} memory_counter;

/* count_bytes adds `bytes`, which may be negative. Any thread may call it. */
void count_bytes(memory_counter *counter, int64_t bytes);

/* counted_allocate, on any thread, aligns to a cache line. It refuses more than is available. */
void *counted_allocate(memory_counter *counter, int64_t bytes);
void counted_free(memory_counter *counter, void *data, int64_t bytes);

/* An arena starts as {.counter = ...}, and serves one thread at a time. */
typedef struct {
    memory_counter *counter;
    struct arena_block *blocks;
    bool failed; /* since the last clearing, so that a run of requests needs one check */
    char *spare; /* the rest of the block that its last small arrays share */
    int64_t spare_bytes;
} arena;

/* arena_allocate returns an array on a cache line, or NULL. */
void *arena_allocate(arena *memory, int64_t count, size_t size);
void *arena_allocate_zeros(arena *memory, int64_t count, size_t size);
void arena_free(arena *memory);

/* SCOPED marks a local arena that is freed when its block ends, by whatever way. */
#define SCOPED __attribute__((cleanup(arena_free)))

/* arena_share returns another arena with the same arrays, which nobody may write from now on. They
 * count in both counters, and live until both arenas are freed, on whatever threads. */
arena arena_share(const arena *memory, memory_counter *counter);

/* A growing_list holds items of one size, side by side. It starts as {.memory.counter = ...}. */
typedef struct {
    arena memory;
    int64_t count, capacity;
    void *items;
} growing_list;

/* append_item copies an item to the end of the list. It returns false when memory runs out. */
bool append_item(growing_list *list, const void *item, size_t size);
void clear_list(growing_list *list);

#endif
