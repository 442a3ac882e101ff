/* The values of the sparse matrix and their scale. */
#include "kernels/matrix.h"
#include "test/simulator/typed.h"

void expect_matrix(const gpu *g, const gpu_matrix *a) {
    const int64_t n = a->csr.n;
    EXPECT_ARRAY(g, a->csr.start, n + 1);
    insist(a->csr.start[n] == a->entries, "the matrix's pattern to have arrived");
    EXPECT_ARRAY(g, a->csr.column, a->entries);
    EXPECT_SCALARS(g, a->csr.values, a->entries);
    EXPECT_ARRAY(g, a->csr.unit, n);
    EXPECT_ARRAY(g, a->csr.row_sum, n);
    EXPECT_ARRAY(g, a->csr.scaled_sum, n);
    if (a->csr.column_unit) EXPECT_ARRAY(g, a->csr.column_unit, n);
    if (a->csr.cleared) EXPECT_ARRAY(g, a->csr.cleared, n);
    EXPECT_ARRAY(g, a->work, n);
    EXPECT_ARRAY(g, a->results, 1);
    EXPECT_ARRAY(g, a->dense_row, a->dense_rows);
    EXPECT_ARRAY(g, a->arrivals, a->dense_rows);
    EXPECT_ARRAY(g, a->partials, (int64_t)a->dense_rows * a->row_blocks);
    int32_t listed = 0;
    for (int32_t i = 0; i < n; i++)
        if (a->csr.start[i + 1] - a->csr.start[i] > a->dense_length)
            insist(listed < a->dense_rows && a->dense_row[listed++] == i,
                   "each dense row in the list");
}

void expect_other_sides(const gpu *g, const gpu_matrix *a) {
    gpu_matrix transposed = *a;
    transposed.csr = a->other.transposed;
    expect_matrix(g, a);
    expect_matrix(g, &transposed);
    EXPECT_ARRAY(g, a->other.cleared, a->csr.n);
}

static void expect_sources(const gpu *g, const gpu_matrix *a, const void *values) {
    const csr_sources *sources = &a->sources;
    if (sources->start) EXPECT_ARRAY(g, sources->start, a->entries + 1);
    const int64_t terms = sources->start ? sources->start[a->entries] : a->entries;
    EXPECT_ARRAY(g, sources->term, terms);
    int64_t last = -1;
    for (int64_t t = 0; t < terms; t++) {
        const int64_t k = sources->term[t] >= 0 ? sources->term[t] : ~sources->term[t];
        if (k > last) last = k;
    }
    EXPECT_SCALARS(g, values, last + 1);
}

void run_load_values(gpu *g, const command *c) {
    const gpu_matrix *a = &c->a;
    expect_matrix(g, a);
    expect_sources(g, a, c->from);
    a->results->rows =
        host_kernels_for(SCALAR_TYPE)->load_values(&a->csr, &a->sources, c->from, a->work, 1);
}

void run_load_both(gpu *g, const command *c) {
    const gpu_matrix *a = &c->a;
    expect_other_sides(g, a);
    expect_sources(g, a, c->from);
    a->results->rows = host_kernels_for(SCALAR_TYPE)
                           ->load_both(&a->csr, &a->other, &a->sources, c->from, a->work, 1);
}

void run_peel(gpu *g, const command *c) {
    expect_other_sides(g, &c->a);
    host_kernels_for(SCALAR_TYPE)->peel(&c->a.csr, &c->a.other, 1);
}

void run_scale_rows(gpu *g, const command *c) {
    expect_matrix(g, &c->a);
    EXPECT_ARRAY(g, c->step.from, c->a.csr.n);
    EXPECT_ARRAY(g, c->step.to, c->a.csr.n);
    if (c->step.across) EXPECT_ARRAY(g, c->step.across, c->a.csr.n);
    if (c->step.schur_place) EXPECT_ARRAY(g, c->step.schur_place, c->a.csr.n);
    c->a.results->rows = host_kernels_for(SCALAR_TYPE)->scale_rows(&c->a.csr, &c->step, 1);
}

void run_find_asymmetry(gpu *g, const command *c) {
    const gpu_matrix *a = &c->a;
    expect_matrix(g, a);
    expect_sources(g, a, c->from);
    const unequal_pair pair =
        host_kernels_for(SCALAR_TYPE)->find_asymmetry(&a->csr, &a->sources, c->from, 1);
    a->results->rows = (row_findings){pair.row < 0 ? 0 : ROW_UNLIKE_COLUMN};
}

void run_round_units(gpu *g, const command *c) {
    double *scale = c->to;
    expect_matrix(g, &c->a);
    EXPECT_ARRAY(g, scale, c->a.csr.n);
    for (int32_t i = 0; i < c->a.csr.n; i++) scale[i] = rounded_unit(c->a.csr.unit[i]);
}

void run_gather_scaled(gpu *g, const command *c) {
    const gathered_entries list = c->list;
    const int32_t n = c->a.csr.n;
    expect_matrix(g, &c->a);
    EXPECT_ARRAY(g, list.row, n);
    EXPECT_ARRAY(g, list.start, n + 1);
    insist(list.start[n] == list.count, "as many entries as are gathered");
    EXPECT_ARRAY(g, list.offset, list.count);
    EXPECT_ARRAY(g, (char *)c->copy.values,
                 list.count * (c->copy.narrow ? sizeof(narrow_scalar) : sizeof(scalar)));
    EXPECT_ARRAY(g, c->copy.scale, n);
    EXPECT_ARRAY(g, c->copy.column_scale, n);
    host_kernels_for(SCALAR_TYPE)
        ->gather_scaled(&c->a.csr, list.row, list.start, list.offset, c->copy, 1);
}
