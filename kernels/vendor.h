/* The table of the work that the GPU's vendor's libraries do for us. They are large, so each is
 * loaded on first need, and whoever asks for one has a way to do without it. Its operations join
 * the queue of kernels/gpu.h, and fail as those do. */
#ifndef KERNELS_VENDOR_H
#define KERNELS_VENDOR_H
#include "kernels/gpu.h"

/* A dense_product is C −= A B, or C −= A Bᵀ without conjugating, all by columns and of one scalar
 * type. */
typedef struct {
    int type;
    int32_t rows, columns, depth;
    const void *a, *b;
    void *c;
    int64_t lda, ldb, ldc;
    bool transposes_b;
    bool may_emulate; /* doubles by integers, where the library can and finds that faster */
} dense_product;

typedef struct vendor_operations {
    /* `start_blas` makes cuBLAS ready for this device, unless it is. It returns false, which is no
     * error, if that is not installed or cannot start. */
    bool (*start_blas)(gpu *g);
    void (*subtract_product)(gpu *g, const dense_product *product);
} vendor_operations;

#endif
