/* The Schur complement A_SS − A_SI A_II⁻¹ A_IS. The Schur unknowns belong to no front: they are the
 * root's border, so its contribution is the second term. Their unit is 0, which makes the matrix
 * A_II to the scaling, the solves and the search for the rank. */
#include "kernels/entry.h"
#include "lib/queries/typed.h"
#include "lib/solve/blocks.h"

/* A schur_row is the row of one Schur unknown, in A or in its transpose. */
typedef struct {
    int32_t unknown;
    int64_t length;
    const int32_t *column;
    const scalar *value;
} schur_row;

static schur_row row_of(sparse_matrix *a, bool transposed, int32_t k) {
    const csr_matrix *csr = oriented_on_host(a, transposed);
    const int32_t i = a->schur.unknown[k];
    return (schur_row){i, csr->start[i + 1] - csr->start[i], csr->column + csr->start[i],
                       (const scalar *)csr->values + csr->start[i]};
}

static void write_sums_on_host(const runtime *run, root_sums root, dense_block result) {
#pragma omp parallel for num_threads(threads_for(run, (double)result.rows *result.rows))
    for (int32_t c = 0; c < result.columns; c++)
        for (int32_t k = 0; k < result.rows; k++) vector_of(result, c)[k] = root_sum(&root, k, c);
}

/* One triangle of a symmetric A_SS serves for both, so that the result is symmetric to the bit. */
static void add_own_block(sparse_matrix *a, dense_block result) {
    for (int32_t k = 0; k < result.rows; k++) {
        const schur_row row = row_of(a, false, k), column = row_of(a, true, k);
        for (int64_t p = 0; p < row.length; p++) {
            const int32_t c = a->schur.place[row.column[p]];
            if (c < 0 || c > k) continue;
            vector_of(result, c)[k] += c == k ? on_diagonal(row.value[p]) : row.value[p];
            if (c < k) vector_of(result, k)[c] += mirrored(column.value[p]);
        }
    }
}

mf_status write_schur(solve_context *work, dense_block result) {
    const schur_list *schur = &work->matrix->schur;
    const factors *stored = work->factors;
    if (check_chunks(&stored->disk) != MF_OK) return status_of(work->run);
    SCOPED arena scratch = {.counter = &work->run->host_memory};
    int32_t *row = arena_allocate(&scratch, schur->count, sizeof *row);
    if (!row) return out_of_memory(work->run, "fetching the Schur complement");
    for (int32_t k = 0; k < schur->count; k++)
        row[k] = work->tree->position[schur->unknown[k]] - interior_unknowns(work->tree);
    mf_status status = MF_OK;
    if (work->tree->fronts == 0)
        clear_block(result);
    else if (has_gpu_fronts(stored))
        status = fetch_root_sums(link_of(work), (root_sums){stored->root_sum, row}, result);
    else
        write_sums_on_host(work->run, (root_sums){stored->root_sum, row}, result);
    if (status == MF_OK) add_own_block(work->matrix, result);
    return status;
}

void load_interior(sparse_matrix *a, dense_block b, const dense_block *known, dense_block to) {
    copy_block(b, to);
    for (int32_t c = 0; c < to.columns; c++)
        for (int32_t k = 0; k < a->schur.count; k++) {
            const schur_row row = row_of(a, true, k);
            scalar *column = vector_of(to, c);
            column[row.unknown] = 0;
            for (int64_t p = 0; known && p < row.length; p++)
                if (a->schur.place[row.column[p]] < 0)
                    column[row.column[p]] -= mirrored(row.value[p]) * vector_of(*known, c)[k];
        }
}

void write_condensed(sparse_matrix *a, dense_block b, dense_block interior, dense_block to) {
    for (int32_t c = 0; c < to.columns; c++)
        for (int32_t k = 0; k < a->schur.count; k++) {
            const schur_row row = row_of(a, false, k);
            wide_scalar sum = vector_of(b, c)[row.unknown];
            for (int64_t p = 0; p < row.length; p++)
                if (a->schur.place[row.column[p]] < 0)
                    sum -= (wide_scalar)row.value[p] * vector_of(interior, c)[row.column[p]];
            vector_of(to, c)[k] = sum;
        }
}

void write_expanded(const sparse_matrix *a, dense_block known, dense_block interior,
                    dense_block to) {
    for (int32_t c = 0; c < to.columns; c++)
        for (int32_t k = 0; k < a->schur.count; k++)
            vector_of(interior, c)[a->schur.unknown[k]] = vector_of(known, c)[k];
    copy_block(interior, to);
}
