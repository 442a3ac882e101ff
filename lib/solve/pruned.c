/* A sweep through a part of the tree. A right-hand side is zero in all fronts but those on the way
 * from its entries to the roots, and an entry of x needs only the fronts on its own way there. */
#include "lib/solve/pruned.h"

#include <omp.h>

int32_t list_ancestors(const assembly_tree *tree, const int32_t *unknowns, int32_t count,
                       int32_t *fronts) {
    memset(fronts, 0, tree->fronts * sizeof *fronts);
    for (int32_t k = 0; k < count; k++)
        for (int32_t f = count_below(tree->first, tree->fronts, unknowns[k] + 1) - 1;
             f < tree->fronts && !fronts[f]; f = tree->parent[f])
            fronts[f] = true;
    int32_t listed = 0;
    for (int32_t f = 0; f < tree->fronts; f++)
        if (fronts[f]) fronts[listed++] = f;
    return listed;
}

static void clear_candidates(const solve_context *work, front_list list, char *x,
                             int64_t row_bytes) {
    for (int32_t k = 0; k < list.count; k++) {
        const dense_front *front = &work->factors->fronts[list.front[k]];
        for (int32_t i = 0; i < front->candidates; i++)
            memset(x + front->order[i] * row_bytes, 0, row_bytes);
    }
}

void clear_pruned(const solve_context *work, const pruned_sweep *sweep) {
    const int64_t row_bytes = work->run->kernels->scalar_bytes * sweep->columns;
    clear_candidates(work, sweep->forward, sweep->x, row_bytes);
    clear_candidates(work, sweep->backward, sweep->x, row_bytes);
}

/* One front is at work at a time, so it may add its updates straight to x. */
static void visit(const solve_context *work, const pruned_sweep *sweep, int32_t f, int way,
                  host_team team) {
    const assembly_tree *tree = work->tree;
    const runtime *run = work->run;
    const dense_front *front = &work->factors->fronts[f];
    pool *memory = work->space->shared;
    const int64_t row_bytes = run->kernels->scalar_bytes * sweep->columns;
    loaded_front loaded = {*front};
    pool_reset(memory);
    if (status_of(run) != MF_OK ||
        load_front(&work->factors->disk, tree->fronts, f, way, team, memory, &loaded) != MF_OK)
        return;
    const bool takes_u = (way < 0) != work->transposed;
    const dense_front half = half_of_front(&loaded.front, takes_u);
    const front_vectors v = {.x = sweep->x,
                             .columns = sweep->columns,
                             .first = tree->first[f],
                             .own = own_pivots(tree, f),
                             .unknown = front->order,
                             .border = tree->border + tree->border_start[f],
                             .work = pool_allocate(memory, front->rows * row_bytes),
                             .row_unknown = takes_u ? NULL : front->row_order};
    if (!v.work) {
        report_no_memory(&work->factors->disk, "solving");
    } else if (way < 0) {
        run->front_kernels->backward(&half, &v, team);
    } else {
        run->front_kernels->forward(&half, &v, NULL, 0, team);
        run->kernels->add_rows((char *)v.work + front->candidates * row_bytes, v.border,
                               border_rows(tree, f), sweep->columns, sweep->x);
    }
}

mf_status sweep_pruned(solve_context *work, const pruned_sweep *sweep) {
    double steps = 0;
    for (int32_t k = 0; k < sweep->backward.count; k++)
        steps += sweep->columns * count_entries(own_pivots(work->tree, sweep->backward.front[k]),
                                                border_rows(work->tree, sweep->backward.front[k]));
    const int threads = threads_for(work->run, steps / 8);
    if (check_chunks(&work->factors->disk) != MF_OK ||
        !workspace_prepare(work->run, work->space, &work->space->spare, threads))
        return out_of_memory(work->run, "solving");
    blas_serial_begin();
#pragma omp parallel num_threads(threads)
    {
        const thread_counts callers_setting = blas_thread_begin();
#pragma omp single
        {
            const host_team team = {omp_get_num_threads(), work->space->scratch};
            for (int32_t k = 0; k < sweep->forward.count; k++)
                visit(work, sweep, sweep->forward.front[k], 1, team);
            for (int32_t k = sweep->backward.count - 1; k >= 0; k--)
                visit(work, sweep, sweep->backward.front[k], -1, team);
        }
        blas_thread_end(callers_setting);
    }
    blas_serial_end();
    return status_of(work->run);
}
