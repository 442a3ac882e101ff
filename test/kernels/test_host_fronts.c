/* Each of the host's front kernels, through its table and against the dense reference.
 * usage: test_host_fronts cpu [CASE] */
#include "kernels/host.h"
#include "test/kernels/dense.h"

#include <stdlib.h>
#include <string.h>

enum { THREADS = 2, MAX_BLOCKS = 256, ALIGNMENT = 64 };

static const host_front_kernels *kernels;
static host_team team;
static void *blocks[MAX_BLOCKS];
static int block_count;

/* take returns memory that lasts as long as the tree, and is full of NaN. */
static void *take(int64_t bytes) {
    void *block = aligned_alloc(ALIGNMENT, round_up(bytes + 1, ALIGNMENT));
    if (!CHECK(block) || !CHECK_BELOW(block_count, MAX_BLOCKS)) exit(EXIT_FAILURE);
    return blocks[block_count++] = memset(block, 0xff, bytes);
}

static void *take_scalars(int64_t count) { return take(count * kernels->scalar_bytes); }

static dense_front new_front(int32_t candidates, int32_t border) {
    dense_front front = {.rows = candidates + border,
                         .candidates = candidates,
                         .ld = leading_dimension(candidates + border),
                         .d = take_scalars(2 * (int64_t)candidates),
                         .order = take(candidates * (int64_t)sizeof(int32_t))};
    const int32_t count = count_tiles(candidates, L_BAND_COLUMNS);
    void **bands = take(kernels->halves * (int64_t)count * (int64_t)sizeof *bands);
    for (int32_t band = 0; band < kernels->halves * count; band++) {
        const int32_t lost = band % count * L_BAND_COLUMNS;
        bands[band] = take_scalars((front.ld - lost) * min32(candidates - lost, L_BAND_COLUMNS));
    }
    front.l = bands[0];
    front.bands = count > 1 ? bands : NULL;
    if (kernels->kind == LDU) {
        front.u = bands[count];
        front.row_order = take(candidates * (int64_t)sizeof(int32_t));
    }
    return front;
}

/* list_candidates returns how many front f has, and gives its children's delayed pivots their rows.
 */
static int32_t list_candidates(test_tree *t, int32_t f, int32_t *unknowns) {
    int32_t count = 0;
    for (int32_t u = t->first[f]; u < t->first[f + 1]; u++) unknowns[count++] = u;
    for (int32_t slot = t->child_start[f]; slot < t->child_start[f + 1]; slot++) {
        contribution *child = &t->contributions[slot];
        child->delayed_to = count;
        for (int32_t k = 0; k < child->delayed; k++) unknowns[count++] = child->delayed_unknown[k];
    }
    return count;
}

static void factor_front(test_tree *t, int32_t f) {
    const front_inputs inputs = {
        {own_of(t, f), t->entry_start + t->first[f], t->entry_row, t->values, t->upper_values},
        t->contributions + t->child_start[f],
        t->child_start[f + 1] - t->child_start[f]};
    int32_t *unknowns = take(t->n * (int64_t)sizeof *unknowns);
    dense_front *front = &t->front[f];
    *front = new_front(list_candidates(t, f, unknowns), border_of(t, f));
    front->schur_rows = t->schur_rows[f];
    kernels->assemble(front, &inputs, team);
    check_assembly(t, f, unknowns);

    void *scratch = take(kernels->eliminate_scratch_bytes(front->rows, front->candidates));
    kernels->eliminate(front, t->rule, scratch, team);
    for (int half = 0; half < t->halves; half++) {
        int32_t *order = half_of_front(front, half).order;
        for (int32_t k = 0; k < front->candidates; k++) order[k] = unknowns[order[k]];
    }

    contribution *result = &t->contributions[t->slot[f]];
    *result = contribution_shape(front->candidates - front->pivots, border_of(t, f));
    result->values = take_scalars(contribution_values(result));
    if (t->kind == LDU) result->upper = take_scalars(contribution_values(result));
    result->parent_row = t->parent_row + t->border_start[f];
    result->delayed_unknown = front->order + front->pivots;
    if (front->rows > front->pivots) kernels->contribute(front, &inputs, result, team);
    check_front(t, f);
}

/* The block starts a little inside the border, and ends before it does. */
static void update_block(const test_tree *t, int32_t f) {
    const int32_t rows = border_of(t, f) - border_of(t, f) / 8;
    dense_front block = {
        .rows = rows, .candidates = rows - rows / 3, .ld = leading_dimension(rows)};
    number *before = random_numbers(block.ld * block.candidates, t->flags);
    block.l = packed(before, block.ld * block.candidates, t->flags);
    kernels->update_block(&t->front[f], &block, team);
    check_block(t, f, &block, before);
    free(before), free(block.l);
}

static void sweep(const test_tree *t, void *x, int32_t columns, solve_parts parts) {
    const int64_t row_bytes = columns * kernels->scalar_bytes;
    front_vectors vectors[MAX_FRONTS] = {0};
    contribution updates[MAX_FRONTS];
    for (int32_t f = 0; f < t->fronts; f++) {
        const dense_front *front = &t->front[f];
        char *work = allocate(front->rows, row_bytes);
        vectors[f] = (front_vectors){.x = x,
                                     .columns = columns,
                                     .first = t->first[f],
                                     .own = own_of(t, f),
                                     .unknown = front->order,
                                     .border = t->border + t->border_start[f],
                                     .work = work,
                                     .skips_d = parts.last < MF_DIAGONAL,
                                     .row_unknown = parts.transposed ? NULL : front->row_order};
        const dense_front half = half_of_front(front, parts.transposed);
        updates[t->slot[f]] = t->contributions[t->slot[f]];
        updates[t->slot[f]].values = work + front->candidates * row_bytes;
        if (parts.first == MF_FORWARD)
            kernels->forward(&half, &vectors[f], updates + t->child_start[f],
                             t->child_start[f + 1] - t->child_start[f], team);
        if (parts.first == MF_DIAGONAL) kernels->divide(front, x, columns);
    }
    for (int32_t f = t->fronts - 1; f >= 0; f--) {
        const dense_front half = half_of_front(&t->front[f], !parts.transposed);
        vectors[f].row_unknown = parts.transposed ? t->front[f].row_order : NULL;
        if (parts.last == MF_BACKWARD) kernels->backward(&half, &vectors[f], team);
        free(vectors[f].work);
    }
}

static void check_kernels(test_tree *t) {
    factor_summary summary = empty_summary();
    for (int32_t f = 0; f < t->fronts; f++) {
        factor_front(t, f);
        if (border_of(t, f) > 0 && t->kind == LDLT) update_block(t, f);
        add_sizes(&summary, &t->front[f], t->first[f]);
        kernels->summarize(&t->front[f], &summary);
    }
    check_summary(t, &summary);
    check_sweeps(t, sweep, 1);
    check_sweeps(t, sweep, 3);
    check_sweeps(t, sweep, HOST_MAX_COLUMNS);
}

static void check_in_a_team(test_tree *t) {
    kernels = host_front_kernels_for(t->kind, t->type);
    team = (host_team){THREADS, take(THREADS * kernels->thread_scratch_bytes)};
    blas_serial_begin();
#pragma omp parallel num_threads(THREADS)
    {
        const thread_counts callers_setting = blas_thread_begin();
#pragma omp master /* which has the seed */
        check_kernels(t);
#pragma omp barrier
        blas_thread_end(callers_setting);
    }
    blas_serial_end();
    while (block_count > 0) free(blocks[--block_count]);
}

int main(int argc, char **argv) {
    host_kernels_for(0); /* narrower_kernels.c skips here, if the processor lacks them */
    return run_on_trees(check_in_a_team, argc > 2 ? argv[2] : NULL);
}
