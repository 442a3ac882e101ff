/* The memory of a sparse matrix: a pattern that solvers may share, and values that they do not. */
#include "lib/matrix/values.h"

sparse_matrix empty_matrix(runtime *run, const given_pattern *given) {
    return (sparse_matrix){.run = run,
                           .memory.counter = &run->host_memory,
                           .csr.n = (int32_t)given->n,
                           .sources.full = given->flags & (MF_FULL | MF_UNSYMMETRIC),
                           .may_be_unsymmetric = given->flags & MF_UNSYMMETRIC,
                           .given_entries = given->entries,
                           .base = (int)base_of(given)};
}

mf_status mark_schur_unknowns(runtime *run, const int32_t *unknowns, int32_t count,
                              sparse_matrix *a) {
    if (count == 0) return MF_OK;
    schur_list *s = &a->schur;
    *s = (schur_list){count, arena_allocate(&a->memory, count, sizeof(int32_t)),
                      arena_allocate(&a->memory, a->csr.n, sizeof(int32_t))};
    if (a->memory.failed) return out_of_memory(run, "listing the Schur unknowns");
    for (int32_t i = 0; i < a->csr.n; i++) s->place[i] = -1;
    for (int32_t k = 0; k < count; k++) {
        const int32_t i = s->unknown[k] = unknowns[k];
        if (i >= a->csr.n || s->place[i] >= 0)
            return report(run, MF_BAD_INPUT, "the Schur unknown %d in place %d is %s", i + a->base,
                          k + a->base, i >= a->csr.n ? "out of range" : "listed twice");
        s->place[i] = k;
    }
    return MF_OK;
}

static csr_matrix with_values(const runtime *run, const csr_matrix *pattern, arena *memory) {
    return (csr_matrix){
        .n = pattern->n,
        .start = pattern->start,
        .column = pattern->column,
        .values = arena_allocate(memory, pattern->start[pattern->n], run->kernels->scalar_bytes),
        .unit = arena_allocate(memory, pattern->n, sizeof(double)),
        .row_sum = arena_allocate(memory, pattern->n, sizeof(double)),
        .scaled_sum = arena_allocate(memory, pattern->n, sizeof(double))};
}

bool allocate_values(runtime *run, sparse_matrix *a) {
    arena *memory = &a->value_memory;
    *memory = (arena){.counter = &run->host_memory};
    a->csr = with_values(run, &a->csr, memory);
    a->work = arena_allocate(memory, a->csr.n, sizeof(double));
    if (a->may_be_unsymmetric) {
        a->other = (other_sides){with_values(run, &a->csr, memory),
                                 arena_allocate(memory, a->csr.n, sizeof(bool))};
        a->other.transposed.column_unit = a->csr.unit;
    }
    return !memory->failed;
}

mf_status share_pattern(runtime *run, const sparse_matrix *source, sparse_matrix *a) {
    *a = (sparse_matrix){.run = run,
                         .memory = arena_share(&source->memory, &run->host_memory),
                         .csr = source->csr,
                         .sources = source->sources,
                         .may_be_unsymmetric = source->may_be_unsymmetric,
                         .schur = source->schur,
                         .given_entries = source->given_entries,
                         .element_start = source->element_start,
                         .base = source->base};
    if (!allocate_values(run, a)) return out_of_memory(run, "making room for the values");
    share_units(source, a);
    return MF_OK;
}

void clear_matrix(sparse_matrix *a) {
    if (a->gpu.block.data) link_free_block(a->gpu.link, &a->gpu.block);
    arena_free(&a->value_memory);
    arena_free(&a->memory);
    *a = (sparse_matrix){0};
}
