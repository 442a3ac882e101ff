/* Hands out pieces of a few large chunks, which it keeps between factorizations. It never touches
 * the memory itself, so the same code serves the host and the GPU. Any thread may take and give. */
#ifndef LIB_BASE_POOL_H
#define LIB_BASE_POOL_H
#include "lib/base/memory.h"

#include <pthread.h>

enum { POOL_CHUNKS = 96, POOL_GAPS = 256 };

/* A pool_source is where a pool's chunks come from. */
typedef struct {
    void *(*obtain)(void *context, int64_t bytes);
    void (*release)(void *context, void *data, int64_t bytes);
    void *context;
} pool_source;

typedef struct {
    char *data;
    int64_t bytes;
} extent;

typedef struct pool {
    pool_source source;
    struct pool *for_large; /* if set, it serves the large pieces, and this pool is one thread's */
    bool thrifty;           /* its first chunk should nearly do, so the next ones are small */
    pthread_mutex_t lock;
    int64_t capacity;
    int chunk_count, gap_count;
    extent chunks[POOL_CHUNKS]; /* pool_init leaves this list and the next as they are */
    extent gaps[POOL_GAPS];     /* the free pieces, by address */
} pool;

pool_source host_source(memory_counter *counter);

void pool_init(pool *p, pool_source source);
/* Boundless and imaginary pools hold addresses alone, for a dry run, and are never cleared. */
void pool_init_boundless(pool *p);
void pool_init_imaginary(pool *p, char *first, int64_t capacity);
/* pool_clear returns the chunks to their source. The pool can be used again. */
void pool_clear(pool *p);
/* pool_reset makes everything free, and keeps the chunks. */
void pool_reset(pool *p);
/* pool_reserve grows the pool to this capacity, in one chunk. */
bool pool_reserve(pool *p, int64_t capacity);

int64_t pool_largest_gap(const pool *p);
bool pool_holds(const pool *p, const void *data);

/* pool_allocate returns the lowest piece that fits, on a cache line, or NULL. The pool may grow. */
void *pool_allocate(pool *p, int64_t bytes);
void *pool_allocate_high(pool *p, int64_t bytes);
/* pool_free takes the size that the piece was asked for with. It ignores NULL. */
void pool_free(pool *p, void *data, int64_t bytes);

/* A block_plan places pieces in one block, from its two ends in turn, before the size of that is
 * known. plan_piece returns a provisional place. Once all have one, the block takes `peak` bytes,
 * and final_place says where such a place lies in it. */
typedef struct {
    pool space;
    int64_t peak;
} block_plan;

void begin_block_plan(block_plan *b);
int64_t plan_piece(block_plan *b, int32_t turn, int64_t bytes);
void end_piece(block_plan *b, int64_t place, int64_t bytes);
int64_t final_place(const block_plan *b, int64_t place);

#endif
