/* A wave's turn in a solve, one front and one right-hand side after another. */
#include "kernels/pivot.h"
#include "test/simulator/typed.h"

#include <stdlib.h>

typedef struct {
    const gpu_tree *tree;
    const gpu_sweep *sweep;
    int32_t f;
    dense_front front;          /* whose `l` is the half that the sweep takes */
    const int32_t *row_unknown; /* of the candidates in that half */
    int64_t first_candidate;
    int32_t column;
    scalar *v; /* by the front's rows */
} visit;

static scalar *in(const visit *s, const void *vectors, int64_t row) {
    return (scalar *)vectors + row * s->sweep->columns + s->column;
}

static scalar *x_of_row(const visit *s, int32_t k) { return in(s, s->sweep->x, s->row_unknown[k]); }

static scalar *x_of(const visit *s, int32_t i) {
    const int32_t candidates = s->front.candidates;
    const int32_t *border = s->tree->border + s->tree->border_start[s->f];
    return in(s, s->sweep->x, i < candidates ? s->front.order[i] : border[i - candidates]);
}

static scalar *y_of(const visit *s, int32_t k) {
    return in(s, s->sweep->y, s->first_candidate + k);
}

static const scalar *l_column(const visit *s, int32_t k) {
    return (const scalar *)s->front.l + k * s->front.ld;
}

/* A delayed pivot has no updates: it has come through x. */
static scalar sum_updates(const gpu *g, const visit *s, int32_t i) {
    const gpu_tree *t = s->tree;
    const int32_t first = t->first[s->f], candidates = s->front.candidates;
    const int32_t row =
        i < candidates ? s->row_unknown[i] - first : t->first[s->f + 1] - first + i - candidates;
    if (row < 0) return 0;
    const int64_t *start = t->source_start + first + t->border_start[s->f] + row;
    scalar sum = 0;
    for (int64_t k = start[0]; k < start[1]; k++) {
        const scalar *update = in(s, s->sweep->received, t->source[k]);
        if (s->column == 0) EXPECT_ARRAY(g, update, s->sweep->columns);
        sum += *update;
    }
    return sum;
}

/* The real kernels would take what an earlier solve has posted for this one's. */
static void post(const gpu *g, const visit *s, int way) {
    if (s->sweep->columns > 1) return;
    scalar *posts =
        (scalar *)s->sweep->posted + 2 * s->first_candidate + (int64_t)way * s->front.candidates;
    EXPECT_SCALARS(g, posts, s->front.candidates);
    for (int32_t k = 0; k < s->front.pivots; k++) {
        insist(posts[k] == 0, "nothing to be posted as a sweep starts");
        posts[k] = 1;
    }
}

static void visit_forward(const gpu *g, const visit *s) {
    const dense_front *front = &s->front;
    post(g, s, 0);
    const int64_t contribution_at = s->tree->update_at[s->f] - (int64_t)front->candidates;
    EXPECT_SCALARS(g, s->sweep->passed, (contribution_at + front->rows) * s->sweep->columns);
    scalar *v = s->v;
    for (int32_t i = 0; i < front->rows; i++)
        v[i] = (i < front->candidates ? *x_of_row(s, i) : 0) + sum_updates(g, s, i);
    for (int32_t k = 0; k < front->pivots; k++) {
        const scalar *l = l_column(s, k), y = *y_of(s, k) = v[k];
        for (int32_t i = k + 1; i < front->rows; i++) v[i] -= l[i] * y;
    }
    for (int32_t i = front->pivots; i < front->rows; i++)
        *(i < front->candidates ? x_of(s, i) : in(s, s->sweep->passed, contribution_at + i)) = v[i];
}

static scalar divided(const visit *s, int32_t k) {
    const pivot_row inverse = inverse_unless(s->sweep->skips_d, s->front.d, k);
    return *y_of(s, k) * inverse.diagonal + *y_of(s, inverse.partner) * inverse.beside;
}

static void visit_inward(const gpu *g, const visit *s) {
    (void)g;
    for (int32_t k = 0; k < s->front.pivots; k++) *y_of(s, k) = *x_of(s, k);
}

static void visit_outward(const gpu *g, const visit *s) {
    (void)g;
    for (int32_t k = 0; k < s->front.pivots; k++) *x_of(s, k) = divided(s, k);
}

static void visit_backward(const gpu *g, const visit *s) {
    const dense_front *front = &s->front;
    post(g, s, 1);
    for (int32_t i = front->pivots; i < front->rows; i++) s->v[i] = *x_of(s, i);
    for (int32_t k = front->pivots - 1; k >= 0; k--) {
        const scalar *l = l_column(s, k);
        scalar x = divided(s, k);
        for (int32_t i = k + 1; i < front->rows; i++) x -= mirrored(l[i]) * s->v[i];
        s->v[k] = x;
    }
    for (int32_t k = 0; k < front->candidates; k++) *x_of_row(s, k) = s->v[k];
}

static void sweep_wave(const gpu *g, const command *c, void (*work)(const gpu *, const visit *)) {
    const gpu_wave *wave = &c->wave;
    const int64_t columns = c->sweep.columns;
    insist(columns > 0 && columns <= GPU_MAX_COLUMNS, "as many columns as the kernels take");
    expect_wave(g, &c->factors, wave);
    const gpu_tree *t = &c->factors.tree;
    const int64_t borders = t->border_start[t->fronts];
    EXPECT_ARRAY(g, t->border, borders);
    EXPECT_ARRAY(g, t->source_start, t->first[t->fronts] + borders + 1);
    EXPECT_ARRAY(g, t->source, t->source_start[t->first[t->fronts] + borders]);
    EXPECT_ARRAY(g, wave->stored, wave->total.of[L_BYTES]);
    EXPECT_ARRAY(g, wave->pivots, wave_pivot_bytes(&wave->total));
    EXPECT_SCALARS(g, c->sweep.x, c->factors.tree.n * columns);
    EXPECT_SCALARS(g, c->sweep.y, (wave->first_candidate + wave->total.of[CANDIDATES]) * columns);
    for (int32_t k = 0; k < wave->count; k++) {
        if (wave->front[k] < c->sweep.fronts.first || wave->front[k] >= c->sweep.fronts.end)
            continue;
        const gpu_front *front = &c->factors.fronts[wave->front[k]];
        const int64_t offset = (int64_t)((uintptr_t)front->factor.l - (uintptr_t)wave->stored);
        insist(offset >= 0 && offset < wave->total.of[L_BYTES], "a wave as it was factored");
        insist(wave->delays || front->factor.pivots == front->factor.candidates,
               "a wave to say that it delays");
        const int half = (work == visit_backward) != c->sweep.transposed;
        visit s = {.tree = t,
                   .sweep = &c->sweep,
                   .f = wave->front[k],
                   .front = front->factor,
                   .row_unknown = half_of_front(&front->factor, 1 - half).order,
                   .first_candidate = front->first_candidate};
        s.front.l = half_of_front(&front->factor, half).l;
        s.v = resized(NULL, front->factor.rows * (int64_t)sizeof(scalar));
        for (; s.column < columns; s.column++) work(g, &s);
        free(s.v);
    }
}

void run_forward(gpu *g, const command *c) { sweep_wave(g, c, visit_forward); }
void run_into_candidates(gpu *g, const command *c) { sweep_wave(g, c, visit_inward); }
void run_out_of_candidates(gpu *g, const command *c) { sweep_wave(g, c, visit_outward); }
void run_backward(gpu *g, const command *c) { sweep_wave(g, c, visit_backward); }
