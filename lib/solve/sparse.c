/* Takes sparse right-hand sides through pruned sweeps. Columns that start near each other in the
 * tree go together, since they share most of their fronts. */
#include "lib/solve/blocks.h"
#include "lib/solve/pruned.h"

#include <stdlib.h>

/* A pruned sweep touches few rows of x, so it can afford more columns than a whole one. */
enum { PRUNED_COLUMNS = 4 * HOST_MAX_COLUMNS };

static const char *value_at(const solve_context *work, const void *values, int64_t k) {
    return (const char *)values + k * work->run->kernels->scalar_bytes;
}

void add_column(const solve_context *work, const sparse_system *given, int64_t c,
                const void *values, void *dense) {
    const int base = work->matrix->base;
    for (int64_t k = given->start[c] - base; k < given->start[c + 1] - base; k++)
        work->run->kernels->add_rows(value_at(work, values, k),
                                     &(int32_t){(int32_t)(given->row[k] - base)}, 1, 1, dense);
}

typedef struct {
    int32_t place; /* of its first entry in the tree */
    int64_t number;
} sorted_column;

static int by_place(const void *left, const void *right) {
    const sorted_column *a = left, *b = right;
    return a->place != b->place ? a->place - b->place : a->number < b->number ? -1 : 1;
}

/* The listed_rows are some rows of the caller's, each with its place in the tree and its scale. */
typedef struct {
    int32_t count, *position;
    double *scale;
} listed_rows;

static listed_rows allocate_rows(arena *memory, int32_t count) {
    return (listed_rows){0, arena_allocate(memory, count, sizeof(int32_t)),
                         arena_allocate(memory, count, sizeof(double))};
}

static void list_row(solve_context *work, axis along, int64_t i, listed_rows *list) {
    list->position[list->count] = position_of(work->tree, along)[i];
    list->scale[list->count++] = scale_on_host(work->factors, along)[i];
}

typedef struct {
    solve_context *work;
    const sparse_system *given;
    listed_rows of_b, of_x;
    int32_t *place; /* of each of the caller's rows in `of_b`, where that is below its count */
    char *compact;  /* b on those rows, and then x on the wanted ones */
    pruned_sweep sweep;
} request;

/* gather_columns lists the rows that the sweep's columns have, and returns b on just those. */
static dense_block gather_columns(request *q, const sorted_column *column) {
    const sparse_system *given = q->given;
    const int base = q->work->matrix->base;
    const int32_t *position = position_of(q->work->tree, axis_of_b(q->work));
    q->of_b.count = 0;
    for (int32_t c = 0; c < q->sweep.columns; c++)
        for (int64_t k = given->start[column[c].number]; k < given->start[column[c].number + 1];
             k++) {
            const int64_t i = given->row[k - base] - base;
            if (q->place[i] < q->of_b.count && q->of_b.position[q->place[i]] == position[i])
                continue;
            q->place[i] = q->of_b.count;
            list_row(q->work, axis_of_b(q->work), i, &q->of_b);
        }
    const dense_block b = {q->compact, q->of_b.count, q->of_b.count, q->sweep.columns};
    memset(b.values, 0, b.ld * b.columns * q->work->run->kernels->scalar_bytes);
    for (int32_t c = 0; c < b.columns; c++)
        for (int64_t k = given->start[column[c].number] - base;
             k < given->start[column[c].number + 1] - base; k++)
            q->work->run->kernels->add_rows(value_at(q->work, given->values, k),
                                            &q->place[given->row[k] - base], 1, 1,
                                            columns_at(q->work->run, b, c, 1).values);
    return b;
}

static mf_status solve_together(request *q, const sorted_column *column) {
    runtime *run = q->work->run;
    pruned_sweep *sweep = &q->sweep;
    const dense_block b = gather_columns(q, column),
                      x = {q->compact, q->of_x.count, q->of_x.count, sweep->columns};
    sweep->forward.count =
        list_ancestors(q->work->tree, q->of_b.position, q->of_b.count, sweep->forward.front);
    clear_pruned(q->work, sweep);
    run->kernels->to_tree_order(b, (row_transform){q->of_b.position, q->of_b.scale}, sweep->x, 1);
    if (sweep_pruned(q->work, sweep) != MF_OK) return status_of(run);
    run->kernels->from_tree_order(sweep->x, (row_transform){q->of_x.position, q->of_x.scale}, NULL,
                                  x, threads_for(run, (double)x.rows * x.columns));
    for (int32_t c = 0; c < x.columns; c++)
        host_vectors.copy(q->work, columns_at(run, x, c, 1),
                          columns_at(run, q->given->x, column[c].number, 1));
    return MF_OK;
}

mf_status solve_pruned(solve_context *work, const sparse_system *given) {
    runtime *run = work->run;
    const assembly_tree *tree = work->tree;
    const int base = work->matrix->base;
    const int32_t width = columns_that_fit(work, (int32_t)min64(given->columns, PRUNED_COLUMNS));
    const int64_t row_bytes = width * run->kernels->scalar_bytes;
    const int32_t most_rows = (int32_t)min64(tree->n, given->start[given->columns] - base);
    SCOPED arena scratch = {.counter = &run->host_memory};
    sorted_column *column = arena_allocate(&scratch, given->columns, sizeof *column);
    request q = {
        .work = work,
        .given = given,
        .of_b = allocate_rows(&scratch, most_rows),
        .of_x = allocate_rows(&scratch, given->x.rows),
        .place = arena_allocate_zeros(&scratch, tree->n, sizeof(int32_t)),
        .compact = arena_allocate(&scratch, max32(most_rows, given->x.rows), row_bytes),
        .sweep = {.forward.front = arena_allocate(&scratch, tree->fronts, sizeof(int32_t)),
                  .backward.front = arena_allocate(&scratch, tree->fronts, sizeof(int32_t)),
                  .x = arena_allocate(&scratch, tree->n, row_bytes)}};
    if (scratch.failed) return out_of_memory(run, "solving");
    for (int32_t k = 0; k < given->x.rows; k++)
        list_row(work, axis_of_x(work), given->wanted ? given->wanted[k] - base : k, &q.of_x);
    q.sweep.backward.count =
        list_ancestors(tree, q.of_x.position, q.of_x.count, q.sweep.backward.front);
    for (int64_t c = 0; c < given->columns; c++) {
        const bool is_empty = given->start[c] == given->start[c + 1];
        column[c] = (sorted_column){
            is_empty
                ? 0
                : position_of(tree, axis_of_b(work))[given->row[given->start[c] - base] - base],
            c};
    }
    qsort(column, given->columns, sizeof *column, by_place);

    for (int64_t first = 0;
         report_progress(run, "solve", (double)first, (double)given->columns) == MF_OK &&
         first < given->columns;
         first += q.sweep.columns) {
        q.sweep.columns = (int32_t)min64(width, given->columns - first);
        if (solve_together(&q, column + first) != MF_OK) break;
    }
    return status_of(run);
}
