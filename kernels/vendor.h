/* The table of the work that the GPU's vendor's libraries do for us. They are large, so each is
 * loaded on first need, and whoever asks for one has a way to do without it. Its operations join
 * the queue of kernels/gpu.h, and fail as those do. */
#ifndef KERNELS_VENDOR_H
#define KERNELS_VENDOR_H
#include "kernels/gpu.h"

/* An emulation forms products of doubles from those of integers, to no less accuracy. */
typedef enum { NEVER_EMULATED, EMULATED_IF_FASTER, ALWAYS_EMULATED } emulation;

/* A dense_product is C −= A B, or C −= A Bᵀ without conjugating, all by columns and of one scalar
 * type. */
typedef struct {
    int type;
    int32_t rows, columns, depth;
    const void *a, *b;
    void *c;
    int64_t lda, ldb, ldc;
    bool transposes_b;
    emulation emulated;
} dense_product;

/* A dense_job overwrites a matrix: a Hermitian one's lower triangle with its Cholesky factor, or
 * any one's columns with an orthonormal basis of them. The `work` then starts with LAPACK's info,
 * in 32 bits. */
typedef struct {
    enum { FIND_CHOLESKY, FIND_BASIS } kind;
    int type;
    dense_block a;
    void *work;
    int64_t work_bytes;
} dense_job;

typedef struct vendor_operations {
    /* These two make cuBLAS and cuSOLVER ready for this device, unless they are. They return false,
     * which is no error, if the library is not installed, cannot start, or cannot do what it
     * `must`. */
    bool (*start_blas)(gpu *g, bool must_emulate);
    bool (*start_solver)(gpu *g);
    void (*subtract_product)(gpu *g, const dense_product *product);
    int64_t (*work_bytes)(gpu *g, const dense_job *job);
    void (*run_job)(gpu *g, const dense_job *job);
} vendor_operations;

#endif
