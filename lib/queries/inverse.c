/* The diagonal of Z = A⁻¹ by selected inversion, down the tree.
 *
 * A front receives Z on the rows that it did not eliminate, completes it to all its rows, and hands
 * each child its part. Within a front, a column of Z is a solve: backward from the known rows,
 * after a forward step if the column is a pivot's own. So the solve's kernels do all the
 * arithmetic. */
#include "lib/queries/typed.h"

enum { WIDTH = 96 }; /* columns at a time: products near their peak, on little memory */

typedef struct {
    const solve_context *work;
    scalar *diagonal;
    scalar **received; /* by front: Z on its rows after the pivots, whole and by rows */

} inversion;

/* All of it lies in one piece of the pool. */
typedef struct {
    const dense_front *front;
    scalar *z; /* by rows */
    scalar *x, *work;
    int32_t *identity, *row_of_own, *landing;
} front_inverse;

static int64_t square_bytes(int64_t order) { return order * order * (int64_t)sizeof(scalar); }

/* Z(pivots, columns), from Z(the other rows, columns). */
static void solve_columns(const inversion *state, const front_inverse *s, span columns,
                          host_team team) {
    const dense_front *front = s->front;
    const int64_t rows = front->rows, width = length(columns);
    const front_vectors v = {
        s->x,   length(columns), 0, front->candidates, s->identity, s->identity + front->candidates,
        s->work};
    memset(s->x, 0, front->candidates * width * sizeof(scalar));
    if (columns.first < front->pivots) {
        for (int64_t c = 0; c < width; c++) s->x[(columns.first + c) * width + c] = 1;
        state->work->run->front_kernels->forward(front, &v, NULL, 0, team);
    }
    for (int64_t i = front->pivots; i < rows; i++)
        memcpy(s->x + i * width, s->z + i * rows + columns.first, width * sizeof(scalar));
    state->work->run->front_kernels->backward(front, &v, team);
    for (int64_t i = 0; i < front->pivots; i++)
        for (int64_t c = 0; c < width; c++) {
            s->z[i * rows + columns.first + c] = s->x[i * width + c];
            if (columns.first >= front->pivots)
                s->z[(columns.first + c) * rows + i] = mirrored(s->x[i * width + c]);
        }
}

static void complete(const inversion *state, const front_inverse *s, const scalar *received,
                     host_team team) {
    const int32_t rows = s->front->rows, pivots = s->front->pivots;
    const int64_t rest = rows - pivots;
    for (int32_t i = 0; i < rows; i++) s->identity[i] = i;
    for (int64_t i = 0; i < rest; i++)
        memcpy(s->z + (pivots + i) * rows + pivots, received + i * rest, rest * sizeof(scalar));
    for (int32_t j = pivots; j < rows; j += WIDTH)
        solve_columns(state, s, (span){j, min32(j + WIDTH, rows)}, team);
    for (int32_t j = 0; j < pivots; j += WIDTH)
        solve_columns(state, s, (span){j, min32(j + WIDTH, pivots)}, team);
}

/* The rows of front f in which the child's rows after its pivots lie. */
static void find_landing(const assembly_tree *tree, int32_t f, const front_inverse *s,
                         int32_t child, const dense_front *below) {
    const int32_t own = own_pivots(tree, f), *row = tree->parent_row + tree->border_start[child];
    int32_t *next = s->landing;
    for (int32_t k = below->pivots; k < below->candidates; k++, next++)
        for (*next = 0; s->front->order[*next] != below->order[k];) ++*next;
    for (int32_t k = 0; k < border_rows(tree, child); k++)
        *next++ = row[k] < own ? s->row_of_own[row[k]] : row[k] - own + s->front->candidates;
}

static bool hand_down(const inversion *state, int32_t f, const front_inverse *s) {
    const assembly_tree *tree = state->work->tree;
    for (int32_t k = 0; k < s->front->candidates; k++)
        if (s->front->order[k] >= tree->first[f])
            s->row_of_own[s->front->order[k] - tree->first[f]] = k;
    for (int32_t c = tree->child_start[f]; c < tree->child_start[f + 1]; c++) {
        const int32_t child = tree->child[c];
        const dense_front *below = &state->work->factors->fronts[child];
        const int32_t rest = below->rows - below->pivots;
        scalar *to = state->received[child] =
            pool_allocate(state->work->space->shared, square_bytes(rest));
        if (!to) return false;
        find_landing(tree, f, s, child, below);
        for (int32_t i = 0; i < rest; i++)
            for (int32_t j = 0; j < rest; j++)
                *to++ = s->z[(int64_t)s->landing[i] * s->front->rows + s->landing[j]];
    }
    return true;
}

static void invert_front(inversion *state, int32_t f, worker w) {
    const factors *stored = state->work->factors;
    loaded_front loaded = {stored->fronts[f]};
    const dense_front *front = &loaded.front;
    const int64_t rows = front->rows, block = rows * min32(WIDTH, front->rows);
    const int64_t bytes = square_bytes(rows) + 2 * block * (int64_t)sizeof(scalar) +
                          3 * rows * (int64_t)sizeof(int32_t);
    if (status_of(state->work->run) != MF_OK ||
        load_front(&stored->disk, state->work->tree->fronts, f, -1, w.team, w.local, &loaded) !=
            MF_OK)
        return;
    scalar *z = pool_allocate(w.local, bytes);
    if (!z) {
        out_of_memory(state->work->run, "inverting");
        return;
    }
    scalar *x = z + rows * rows;
    int32_t *lists = (int32_t *)(x + 2 * block);
    const front_inverse s = {front, z, x, x + block, lists, lists + rows, lists + 2 * rows};
    complete(state, &s, state->received[f], w.team);
    pool_free(state->work->space->shared, state->received[f], square_bytes(rows - front->pivots));
    for (int32_t k = 0; k < front->pivots; k++) {
        const int32_t i = state->work->tree->original[front->order[k]];
        state->diagonal[i] =
            on_diagonal(z[k * rows + k]) * stored->scale[ROWS][i] * stored->scale[ROWS][i];
    }
    if (!hand_down(state, f, &s)) out_of_memory(state->work->run, "inverting");
    pool_free(w.local, z, bytes);
    pool_free(w.local, loaded.borrowed.data, loaded.borrowed.bytes);
}

static void visit(void *state, const worker *w) {
    for (int32_t f = w->fronts.end - 1; f >= w->fronts.first; f--) invert_front(state, f, *w);
}

mf_status invert_selectively(solve_context *work, void *diagonal) {
    SCOPED arena scratch = {.counter = &work->run->host_memory};
    inversion state = {work, diagonal,
                       arena_allocate_zeros(&scratch, work->tree->fronts, sizeof(scalar *))};
    schedule plan = {.memory.counter = scratch.counter};
    pool memory;
    pool_init(&memory, host_source(scratch.counter));
    if (!state.received || !plan_walk(work->run, work->tree, factor_cost, NULL, &plan) ||
        !workspace_prepare(work->run, work->space, &memory, plan.threads))
        out_of_memory(work->run, "inverting");
    else if (check_chunks(&work->factors->disk) == MF_OK)
        walk_down(&plan, work->space, visit, &state);
    pool_clear(&memory);
    arena_free(&plan.memory);
    return status_of(work->run);
}
