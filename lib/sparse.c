/* The memory of a sparse matrix: a pattern that solvers may share, and values that they do not. */
#include "lib/sparse.h"

sparse_matrix empty_matrix(runtime *run, const given_pattern *given) {
    return (sparse_matrix){.memory.book = &run->host_memory,
                           .csr.n = (int32_t)given->n,
                           .sources.full = given->flags & MF_FULL,
                           .given_entries = given->entries,
                           .base = (int)base_of(given)};
}

bool allocate_values(runtime *run, sparse_matrix *a) {
    region *memory = &a->value_memory;
    *memory = (region){.book = &run->host_memory};
    a->csr.values = region_take(memory, a->csr.start[a->csr.n], run->kernels->scalar_bytes);
    a->csr.row_max = region_take(memory, a->csr.n, sizeof(double));
    a->csr.row_sum = region_take(memory, a->csr.n, sizeof(double));
    return !memory->failed;
}

mf_status share_pattern(runtime *run, const sparse_matrix *source, sparse_matrix *a) {
    *a = *source;
    a->memory = region_share(&source->memory, &run->host_memory);
    return allocate_values(run, a) ? MF_OK : out_of_memory(run, "making room for the values");
}

void clear_matrix(sparse_matrix *a) {
    region_clear(&a->value_memory);
    region_clear(&a->memory);
}
