/* Right-hand sides outside the tree: permuting and scaling them, and the residual. */
#include "kernels/entry.h"
#include "kernels/host/tiles.h"
#include "kernels/host/variant.h"

/* Rows go in chunks, so that what a chunk touches stays in the cache for all the columns. */
enum { ROWS_A_CHUNK = 256 };

static scalar *column_in(dense_block block, int32_t c) {
    return (scalar *)block.values + c * block.ld;
}

/* A permuting is the way of a block into the tree's order, or out of it and onto a `base`. */
typedef struct {
    dense_block block;
    row_transform transform;
    scalar *x;
    const dense_block *base;
} permuting;

static row_findings permute_part_in(const void *context, span part) {
    const permuting job = *(const permuting *)context;
    const int64_t width = job.block.columns;
    for (int32_t chunk = 0; chunk < count_tiles(length(part), ROWS_A_CHUNK); chunk++) {
        const span rows = piece(part, chunk, ROWS_A_CHUNK);
        for (int32_t c = 0; c < width; c++)
            for (int32_t i = rows.first; i < rows.end; i++)
                job.x[job.transform.position[i] * width + c] =
                    column_in(job.block, c)[i] * job.transform.scale[i];
    }
    return (row_findings){0};
}

static row_findings permute_part_out(const void *context, span part) {
    const permuting job = *(const permuting *)context;
    const int64_t width = job.block.columns;
    for (int32_t chunk = 0; chunk < count_tiles(length(part), ROWS_A_CHUNK); chunk++) {
        const span rows = piece(part, chunk, ROWS_A_CHUNK);
        for (int32_t c = 0; c < width; c++)
            for (int32_t i = rows.first; i < rows.end; i++) {
                const scalar value =
                    job.x[job.transform.position[i] * width + c] * job.transform.scale[i];
                column_in(job.block, c)[i] = job.base ? column_in(*job.base, c)[i] + value : value;
            }
    }
    return (row_findings){0};
}

void permute_in(dense_block b, row_transform transform, void *x, int threads) {
    for_all_rows(b.rows, threads, permute_part_in, &(permuting){b, transform, x});
}

void permute_out(const void *x, row_transform transform, const dense_block *base,
                 dense_block result, int threads) {
    for_all_rows(result.rows, threads, permute_part_out,
                 &(permuting){result, transform, (scalar *)x, base});
}

static void raise_norms(const csr_matrix *a, dense_block x, span rows, double *plain,
                        double *scaled) {
    for (int32_t c = 0; c < x.columns; c++) {
        vector_norms own = {plain[c], scaled[c]};
        for (int32_t i = rows.first; i < rows.end; i++) {
            own.plain = wide_larger(full_magnitude(column_in(x, c)[i]), own.plain);
            own.scaled = wide_larger(scaled_size(a, i, column_in(x, c)[i]), own.scaled);
        }
        plain[c] = own.plain, scaled[c] = own.scaled;
    }
}

/* Even one thread's parallel region takes as long as a small solve. */
void compute_norms(const csr_matrix *a, dense_block x, vector_norms *norms, int threads) {
    double plain[HOST_MAX_COLUMNS] = {0}, scaled[HOST_MAX_COLUMNS] = {0};
    if (threads == 1 && x.columns == 1) {
        raise_norms(a, x, (span){0, a->n}, plain, scaled);
    } else {
#pragma omp parallel for num_threads(threads) reduction(max : plain, scaled)
        for (int32_t chunk = 0; chunk < count_tiles(a->n, ROWS_A_CHUNK); chunk++)
            raise_norms(a, x, piece((span){0, a->n}, chunk, ROWS_A_CHUNK), plain, scaled);
    }
    for (int32_t c = 0; c < x.columns; c++) norms[c] = (vector_norms){plain[c], scaled[c]};
}

/* Returns the largest backward error of these rows in column c. */
static double residual_of_rows(csr_matrix a, residual_job job, span rows, int32_t c,
                               vector_norms norms) {
    const scalar *values = a.values, *x = column_in(job.x, c);
    double error = 0;
    for (int32_t i = rows.first; i < rows.end; i++) {
        row_product product = {0, 0};
        for (int64_t p = a.start[i]; p < a.start[i + 1]; p++)
            add_term(&product, values[p], x[a.column[p]]);
        error = wide_larger(error, finish_residual(&a, &job, i, c, product, norms));
    }
    return error;
}

void compute_residual(const csr_matrix *a, const residual_job *job, const vector_norms *norms,
                      double *error, int threads) {
    if (threads == 1 && job->x.columns == 1) {
        error[0] = residual_of_rows(*a, *job, (span){0, a->n}, 0, norms[0]);
        return;
    }
    double worst[HOST_MAX_COLUMNS] = {0};
#pragma omp parallel for num_threads(threads) schedule(dynamic) reduction(max : worst)
    for (int32_t chunk = 0; chunk < count_tiles(a->n, ROWS_A_CHUNK); chunk++) {
        const span rows = piece((span){0, a->n}, chunk, ROWS_A_CHUNK);
        for (int32_t c = 0; c < job->x.columns; c++)
            worst[c] = wide_larger(worst[c], residual_of_rows(*a, *job, rows, c, norms[c]));
    }
    for (int32_t c = 0; c < job->x.columns; c++) error[c] = worst[c];
}

void add_to_rows(const void *from, const int32_t *row, int32_t count, int32_t columns, void *x) {
    const scalar *value = from;
    for (int32_t k = 0; k < count; k++)
        for (int32_t c = 0; c < columns; c++)
            ((scalar *)x)[(int64_t)row[k] * columns + c] += *value++;
}

void multiply_each_row(const double *factor, int32_t rows, int32_t columns, void *x) {
    scalar *value = x;
    for (int32_t i = 0; i < rows; i++)
        for (int32_t c = 0; c < columns; c++) *value++ *= (real)factor[i];
}

/* It goes through the basis twice, since once leaves as much as its own rounding errors. */
void project_rows(dense_block basis, bool flip, int32_t columns, void *x) {
    for (int32_t k = 0; k < 2 * basis.columns; k++) {
        const scalar *v = column_in(basis, k % basis.columns);
        wide_scalar part[HOST_MAX_COLUMNS] = {0};
        scalar *value = x;
        for (int32_t i = 0; i < basis.rows; i++)
            for (int32_t c = 0; c < columns; c++)
                part[c] += conjugate(flip ? flipped(v[i]) : v[i]) * *value++;
        value = x;
        for (int32_t i = 0; i < basis.rows; i++)
            for (int32_t c = 0; c < columns; c++)
                *value++ -= (flip ? flipped(v[i]) : v[i]) * (scalar)part[c];
    }
}
