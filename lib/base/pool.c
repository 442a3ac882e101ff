/* First fit by address, with neighbouring gaps joined. */
#include "lib/base/pool.h"

#include "kernels/front.h"

#include <stddef.h>
#include <string.h>

enum {
    MIN_CHUNK = 1 << 12,
    LARGE_PIECE = 1 << 17,
    GROWTH_DIVISOR = 4,   /* a new chunk adds a quarter or more, so that POOL_CHUNKS suffice */
    THRIFTY_DIVISOR = 64, /* halved with every second chunk, down to that */
    GUARD = CACHE_LINE    /* unused after each chunk, so that gaps never join across two */
};

static void *obtain_host(void *counter, int64_t bytes) { return counted_allocate(counter, bytes); }
static void release_host(void *counter, void *data, int64_t bytes) {
    counted_free(counter, data, bytes);
}
pool_source host_source(memory_counter *counter) {
    return (pool_source){obtain_host, release_host, counter};
}

static int64_t piece_size(int64_t bytes) { return round_up(bytes ? bytes : 1, CACHE_LINE); }

static void remove_gap(pool *p, int index) {
    memmove(p->gaps + index, p->gaps + index + 1, (--p->gap_count - index) * sizeof(extent));
}

static void add_gap(pool *p, extent gap) {
    /* Only a swarm of tiny pieces fills the list. The smallest is then forgotten until the reset.
     */
    if (p->gap_count == POOL_GAPS) {
        int smallest = 0;
        for (int i = 1; i < p->gap_count; i++)
            if (p->gaps[i].bytes < p->gaps[smallest].bytes) smallest = i;
        remove_gap(p, smallest);
    }
    int at = p->gap_count;
    while (at > 0 && (uintptr_t)p->gaps[at - 1].data > (uintptr_t)gap.data) at--;
    if (at < p->gap_count && gap.data + gap.bytes == p->gaps[at].data) {
        gap.bytes += p->gaps[at].bytes;
        remove_gap(p, at);
    }
    if (at > 0 && p->gaps[at - 1].data + p->gaps[at - 1].bytes == gap.data) {
        p->gaps[at - 1].bytes += gap.bytes;
        return;
    }
    memmove(p->gaps + at + 1, p->gaps + at, (p->gap_count++ - at) * sizeof(extent));
    p->gaps[at] = gap;
}

static bool add_chunk(pool *p, int64_t bytes) {
    if (p->chunk_count == POOL_CHUNKS) return false;
    const extent chunk = {p->source.obtain(p->source.context, bytes + GUARD), bytes};
    if (!chunk.data) return false;
    p->chunks[p->chunk_count++] = chunk;
    p->capacity += bytes;
    add_gap(p, chunk);
    return true;
}

/* By a generous step if there is room for one, and else by just what is needed. */
static bool grow(pool *p, int64_t bytes) {
    const int divisor = p->thrifty ? THRIFTY_DIVISOR >> min32(p->chunk_count / 2, 8) : 0;
    const int64_t step = piece_size(MIN_CHUNK + p->capacity / max32(divisor, GROWTH_DIVISOR));
    return (step > bytes && add_chunk(p, step)) || add_chunk(p, piece_size(bytes));
}

static void *cut(pool *p, int64_t bytes, bool high) {
    for (int k = 0; k < p->gap_count; k++) {
        const int i = high ? p->gap_count - 1 - k : k;
        const extent gap = p->gaps[i];
        if (gap.bytes < bytes) continue;
        p->gaps[i] = (extent){high ? gap.data : gap.data + bytes, gap.bytes - bytes};
        if (gap.bytes == bytes) remove_gap(p, i);
        return high ? gap.data + gap.bytes - bytes : gap.data;
    }
    return NULL;
}

static pool *serving(pool *p, int64_t bytes) {
    return p->for_large && bytes >= LARGE_PIECE ? p->for_large : p;
}

/* A pool that leaves its large pieces to another belongs to one thread. */
static void lock(pool *p) {
    if (!p->for_large) pthread_mutex_lock(&p->lock);
}

static void unlock(pool *p) {
    if (!p->for_large) pthread_mutex_unlock(&p->lock);
}

static void *take(pool *p, int64_t bytes, bool high) {
    p = serving(p, bytes);
    bytes = piece_size(bytes);
    lock(p);
    void *data = cut(p, bytes, high);
    if (!data && grow(p, bytes)) data = cut(p, bytes, high);
    unlock(p);
    return data;
}

void *pool_allocate(pool *p, int64_t bytes) { return take(p, bytes, false); }
void *pool_allocate_high(pool *p, int64_t bytes) { return take(p, bytes, true); }

int64_t pool_largest_gap(const pool *p) {
    int64_t largest = 0;
    for (int i = 0; i < p->gap_count; i++)
        if (p->gaps[i].bytes > largest) largest = p->gaps[i].bytes;
    return largest;
}

bool pool_holds(const pool *p, const void *data) {
    for (int i = 0; i < p->chunk_count; i++)
        if ((uintptr_t)data - (uintptr_t)p->chunks[i].data < (uintptr_t)p->chunks[i].bytes)
            return true;
    return false;
}

void pool_free(pool *p, void *data, int64_t bytes) {
    if (!data) return;
    p = serving(p, bytes);
    lock(p);
    add_gap(p, (extent){data, piece_size(bytes)});
    unlock(p);
}

void pool_init(pool *p, pool_source source) {
    memset(p, 0, offsetof(pool, chunks));
    p->source = source;
    p->lock = (pthread_mutex_t)PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP;
}

void pool_init_imaginary(pool *p, char *first, int64_t capacity) {
    pool_init(p, (pool_source){0});
    p->chunk_count = POOL_CHUNKS; /* so that it never asks for one */
    p->capacity = capacity;
    add_gap(p, p->chunks[0] = (extent){first, capacity});
}

void pool_init_boundless(pool *p) { pool_init_imaginary(p, (char *)p, (int64_t)1 << 60); }

void pool_clear(pool *p) {
    for (int i = 0; i < p->chunk_count; i++)
        p->source.release(p->source.context, p->chunks[i].data, p->chunks[i].bytes + GUARD);
    p->capacity = p->chunk_count = p->gap_count = 0;
}

void pool_reset(pool *p) {
    p->gap_count = 0;
    for (int i = 0; i < p->chunk_count; i++) add_gap(p, p->chunks[i]);
}

bool pool_reserve(pool *p, int64_t capacity) {
    return capacity <= p->capacity || grow(p, capacity - p->capacity);
}

void begin_block_plan(block_plan *b) {
    pool_init_boundless(&b->space);
    b->peak = 0;
}

int64_t plan_piece(block_plan *b, int32_t turn, int64_t bytes) {
    const char *piece = take(&b->space, bytes, turn % 2);
    const int64_t used = b->space.capacity - pool_largest_gap(&b->space);
    if (used > b->peak) b->peak = used;
    return piece - b->space.chunks[0].data;
}

void end_piece(block_plan *b, int64_t place, int64_t bytes) {
    pool_free(&b->space, b->space.chunks[0].data + place, bytes);
}

int64_t final_place(const block_plan *b, int64_t place) {
    return place > b->space.capacity / 2 ? place - (b->space.capacity - b->peak) : place;
}
