#include "lib/queries/typed.h"

static void copy_units(const solve_context *work, axis along, const double *unit) {
    null_space *null = &work->factors->null;
    const int32_t n = work->tree->n, *position = position_of(work->tree, along);
    null->unit[along] = arena_allocate(&null->memory, n, sizeof(double));
    null->rounding[along] = arena_allocate(&null->memory, n, sizeof(double));
    for (int32_t i = 0; i < n && !null->memory.failed; i++) {
        null->unit[along][i] = unit[i];
        null->rounding[along][position[i]] = unit[i] > 0 ? rounded_unit(unit[i]) / unit[i] : 0;
    }
}

mf_status keep_units(solve_context *work) {
    null_space *null = &work->factors->null;
    if (null->unit[ROWS]) return MF_OK;
    const csr_matrix *a = matrix_on_host(work->matrix);
    copy_units(work, ROWS, a->unit);
    null->unit[COLUMNS] = null->unit[ROWS], null->rounding[COLUMNS] = null->rounding[ROWS];
    if (work->tree->kind == LDU) copy_units(work, COLUMNS, a->column_unit);
    if (null->memory.failed) return out_of_memory(work->run, "looking for the null space");
    return link_status(link_of(work));
}

void multiply_equilibrated(const solve_context *work, span unknowns, const scalar *x, scalar *y) {
    const csr_matrix *a = oriented_on_host(work->matrix, work->transposed);
    const scalar *values = a->values;
    const double *row_unit = work->factors->null.unit[axis_of_b(work)],
                 *unit = work->factors->null.unit[axis_of_x(work)];
    const int32_t *row = original_of(work->tree, axis_of_b(work)),
                  *position = position_of(work->tree, axis_of_x(work));
#pragma omp parallel for num_threads(threads_for(work->run, 10.0 * length(unknowns)))
    for (int32_t k = 0; k < length(unknowns); k++) {
        const int32_t i = row[unknowns.first + k];
        wide_scalar sum = 0;

        for (int64_t p = a->start[i]; p < a->start[i + 1]; p++) {
            const int32_t j = a->column[p];
            if (unit[j] > 0 && values[p] != 0)
                sum += values[p] * row_unit[i] * unit[j] * x[position[j] - unknowns.first];
        }
        y[k] = sum;
    }
}

mf_status solve_equilibrated(solve_context *work, dense_block x) {
    SCOPED arena scratch = {.counter = &work->run->host_memory};
    const int32_t width = columns_that_fit(work, min32(x.columns, HOST_MAX_COLUMNS));
    scalar *rows = allocate_block(&scratch, width, x.rows).values;
    if (!rows) return out_of_memory(work->run, "looking for the null space");
    for (int32_t first = 0; first < x.columns; first += width) {
        const int32_t count = min32(width, x.columns - first);
        for (int64_t i = 0; i < x.rows; i++)
            for (int32_t c = 0; c < count; c++) rows[i * count + c] = vector_of(x, first + c)[i];
        if (sweep_in_units(work, rows, count) != MF_OK) return status_of(work->run);
        for (int64_t i = 0; i < x.rows; i++)
            for (int32_t c = 0; c < count; c++) vector_of(x, first + c)[i] = rows[i * count + c];
    }
    return MF_OK;
}
