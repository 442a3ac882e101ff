/* Vectors across processes: each row lies at its unknown's owner. All processes take the steps of a
 * refinement or an iteration together, and every exchange starts by asking whether all are sound.
 */
#include "lib/mpi/mpi.h"

static mpi_state *peers_of(const solve_context *work) { return work->run->peers; }

bool stays_in_step(mpi_state *a) {
    a->has_stopped = a->has_stopped || agree(&a->group, status_of(a->group.run)) != MF_OK;
    return !a->has_stopped;
}

static void find_diagonal(mpi_state *a) {
    const csr_matrix *rows = &a->plan.owned.matrix.csr;
    const int64_t size = scalar_bytes_of(a);
    char *diagonal = memset(a->plan.owned.diagonal.values, 0, rows->n * size);
    for (int32_t i = 0; i < rows->n; i++)
        for (int64_t p = rows->start[i]; p < rows->start[i + 1]; p++)
            if (rows->column[p] == i)
                memcpy(diagonal + i * size, (char *)rows->values + p * size, size);
    fetch_ghosts(a, diagonal, size);
}

void begin_steps(mpi_state *a, unsigned flags) {
    sparse_matrix *own = &a->plan.owned.matrix;
    a->has_stopped = false;
    own->version = a->system->matrix.version;
    orient(&a->solving, flags);
    pool_reset(&a->solving.vectors);
    if (own->form == PEELED_FORM || iterates(a->system)) find_diagonal(a);
}

mf_status end_steps(mpi_state *a, mf_status status) {
    return stays_in_step(a) ? status : status_of(a->group.run);
}

/* sweep takes and leaves each column of the matrix at the unknown that has the row of its number.
 */
static mf_status sweep(mpi_state *a, void *x, int32_t columns) {
    group *g = &a->group;
    const route *moves = has_moved_columns(a) ? &a->plan.from_pivots : NULL;
    const bool transposed = a->solving.transposed;
    const vectors rows = swept_rows(a, x, columns);
    const bool is_done = (!moves || !transposed || return_rows(g, moves, rows, rows, columns)) &&
                         sweep_distributed(a, x, columns, transposed) == MF_OK &&
                         (!moves || transposed || fetch_rows(g, moves, rows, rows, columns));
    return is_done ? MF_OK : out_of_memory(g->run, "solving");
}

static mf_status sweep_in_floats(mpi_state *a, narrowed_block block, int threads) {
    const host_kernels *kernels = a->group.run->kernels;
    kernels->narrow(block, threads);
    reduce(&a->group, block.exponent, block.columns, MPI_INT32_T, MPI_MAX);
    kernels->narrow(block, threads);
    const mf_status status = sweep(a, block.narrow, block.columns);
    if (status == MF_OK) kernels->widen(block, threads);
    return status;
}

static mf_status substitute(solve_context *work, dense_block b, const dense_block *base,
                            dense_block result) {
    mpi_state *a = peers_of(work);
    const host_kernels *kernels = work->run->kernels;
    double *const *scale = a->plan.entries.scale;
    const int32_t *unknown = a->plan.owned.unknown;
    const int threads = threads_for(&a->subtrees.run, (double)b.rows * b.columns);
    const int64_t count = (int64_t)work->tree->n * b.columns, wide = count * kernels->scalar_bytes,
                  bytes = wide + (is_mixed(work->run) ? count * front_bytes_of(a) : 0);
    char *x = host_vectors.allocate(work, bytes);
    if (stays_in_step(a) && x) {
        int32_t exponent[HOST_MAX_COLUMNS] = {0};
        const narrowed_block block = {x, x + wide, work->tree->n, b.columns, exponent};
        kernels->to_tree_order(b, (row_transform){unknown, scale[axis_of_b(work)]},
                               memset(x, 0, wide), threads);
        if ((is_mixed(work->run) ? sweep_in_floats(a, block, threads) : sweep(a, x, b.columns)) ==
            MF_OK)
            kernels->from_tree_order(x, (row_transform){unknown, scale[axis_of_x(work)]}, base,
                                     result, threads);
    }
    if (x) host_vectors.release(work, x, bytes);
    return status_of(work->run);
}

static void drop_ghosts(mpi_state *a, dense_block both) {
    if (both.values)
        host_vectors.release(&a->solving, both.values, both.ld * both.columns * scalar_bytes_of(a));
}

/* with_ghosts returns a copy of x that has their rows too. It has no values, on all, if any fails.
 */
static dense_block with_ghosts(mpi_state *a, dense_block x) {
    group *g = &a->group;
    const int64_t ld = a->plan.owned.count + a->plan.owned.ghosts;
    const dense_block both = {
        host_vectors.allocate(&a->solving, ld * x.columns * scalar_bytes_of(a)), ld, x.rows,
        x.columns};
    if (stays_in_step(a) &&
        fetch_rows(g, &a->plan.halo, by_columns(g, x), by_columns(g, both), x.columns)) {
        host_vectors.copy(&a->solving, x, both);
        return both;
    }
    out_of_memory(g->run, "solving");
    drop_ghosts(a, both);
    return (dense_block){0};
}

static void residual(const solve_context *work, const residual_job *job, double *error) {
    mpi_state *a = peers_of(work);
    const host_kernels *kernels = work->run->kernels;
    const csr_matrix *rows = oriented(work->matrix, work->transposed);
    const dense_block x = with_ghosts(a, job->x);
    for (int32_t c = 0; c < job->x.columns; c++) error[c] = INFINITY;
    if (!x.values) return;
    vector_norms norms[HOST_MAX_COLUMNS];
    kernels->find_norms(rows, x, norms, threads_for_rows(a));
    reduce(&a->group, norms, 2 * (int64_t)x.columns, MPI_DOUBLE, MPI_MAX);
    kernels->residual(rows, &(residual_job){job->b, x, job->r, job->floor}, norms, error,
                      threads_for_rows(a));
    reduce(&a->group, error, x.columns, MPI_DOUBLE, MPI_MAX);
    drop_ghosts(a, x);
}

static void lift(const solve_context *work, dense_block block) {
    mpi_state *a = peers_of(work);
    const dense_block both = with_ghosts(a, block);
    if (!both.values) return;
    work->run->kernels->lift(&a->plan.owned.diagonal, &work->matrix->other, work->transposed, both,
                             threads_for_rows(a));
    host_vectors.copy(work, both, block);
    drop_ghosts(a, both);
}

static void merge_reductions(mpi_state *a, const fused_kernel *kernel) {
    bool has_asked = false;
    for (const vector_step *step = kernel->steps; step < kernel->steps + kernel->count; step++) {
        if (step->finds == NO_REDUCTION) continue;
        if (!has_asked && !stays_in_step(a)) return;
        has_asked = true;
        reduce(&a->group, &kernel->reductions[step->finds], 2, MPI_DOUBLE,
               finds_largest(step->kind) ? MPI_MAX : MPI_SUM);
    }
}

/* The owned rows' columns are not sorted, so a step that looks for the diagonal gets that alone. */
static void run_fused(const solve_context *work, fused_kernel *kernel) {
    mpi_state *a = peers_of(work);
    const csr_matrix *diagonal = &a->plan.owned.diagonal;
    fused_kernel own = *kernel;
    own.matrix = *oriented(work->matrix, work->transposed);
    dense_block x = {(void *)own.steps[0].x, own.matrix.n, own.matrix.n, 1};
    const bool multiplies = own.steps[0].kind == MULTIPLY;
    if (multiplies)
        own.steps[0].x = (x = with_ghosts(a, x)).values;
    else
        own.matrix.start = diagonal->start, own.matrix.column = diagonal->column,
        own.matrix.values = diagonal->values;
    if (!a->has_stopped && (x.values || !multiplies))
        work->run->kernels->run_fused(&own, threads_for_rows(a));
    if (multiplies) drop_ghosts(a, x);
    merge_reductions(a, &own);
}

vector_side owned_vectors(void) {
    vector_side side = host_vectors;
    side.substitute = substitute;
    side.residual = residual;
    side.run_fused = run_fused;
    side.lift = lift;
    return side;
}
