/* The way of the right-hand sides through one front, or through a run of them: gather its rows,
 * substitute, and scatter. A front with a few pivots works on x where it lies. */
#include "kernels/host/variant.h"

#include <string.h>

#define ALWAYS_INLINE static inline __attribute__((always_inline))

/* A front is tiny if it has no more pivots and rows than these. */
enum { TINY_PIVOTS = 8, TINY_ROWS = 32 };

static inline scalar *row_in(void *rows, int32_t i, int32_t width) {
    return (scalar *)rows + (int64_t)i * width;
}

static inline void copy_row(scalar *restrict to, const scalar *restrict from, int32_t width) {
    if (width > FEW_COLUMNS) memcpy(to, from, width * sizeof(scalar));
    for (int32_t c = 0; c < FEW_COLUMNS && width <= FEW_COLUMNS; c++)
        if (c < width) to[c] = from[c];
}

/* The backward pass works on mirrored vectors, which spares it mirroring L. */
static inline void copy_mirrored(scalar *restrict to, const scalar *restrict from, int32_t width) {
    copy_row(to, from, width);
    for (int32_t c = 0; IS_HERMITIAN && c < width; c++) to[c] = mirrored(to[c]);
}

static inline void add_row(scalar *restrict to, const scalar *restrict from, int32_t width) {
    for (int32_t c = 0; c < width; c++) to[c] += from[c];
}

static inline void clear_border(const dense_front *front, void *work, int32_t width) {
    memset(row_in(work, front->candidates, width), 0,
           sizeof(scalar) * (front->rows - front->candidates) * width);
}

/* A child's border goes to x where the front owns the unknown, and else to the front's border. */
static inline void add_child(const front_vectors *v, int32_t width, scalar *border,
                             const contribution *child) {
    for (int32_t i = 0; i < child->border; i++) {
        const int32_t row = child->parent_row[i];
        add_row(row < v->own ? row_in(v->x, v->first + row, width)
                             : row_in(border, row - v->own, width),
                row_in(child->values, i, width), width);
    }
}

/* forward takes the candidates from x and back, and adds to the border of the work rows. */
ALWAYS_INLINE void forward(const dense_front *front, const front_vectors *v, int32_t width,
                           const host_team *team) {
    const int32_t *row_unknown = v->row_unknown ? v->row_unknown : v->unknown;
    for (int32_t i = 0; i < front->candidates; i++)
        copy_row(row_in(v->work, i, width), row_in(v->x, row_unknown[i], width), width);
    substitute_forward(front, v, team);
    for (int32_t k = 0; k < front->pivots; k++) {
        const pivot_row inverse = inverse_unless(v->skips_d, front->d, k);
        const scalar *y = row_in(v->work, k, width),
                     *partner = row_in(v->work, inverse.partner, width);
        scalar *x = row_in(v->x, v->unknown[k], width);
        for (int32_t c = 0; c < width; c++)
            x[c] = y[c] * inverse.diagonal + partner[c] * inverse.beside;
    }
    for (int32_t i = front->pivots; i < front->candidates; i++)
        copy_row(row_in(v->x, v->unknown[i], width), row_in(v->work, i, width), width);
}

ALWAYS_INLINE void backward(const dense_front *front, const front_vectors *v, int32_t width,
                            const host_team *team) {
    for (int32_t i = 0; i < front->candidates; i++)
        copy_mirrored(row_in(v->work, i, width), row_in(v->x, v->unknown[i], width), width);
    for (int32_t i = front->candidates; i < front->rows; i++)
        copy_mirrored(row_in(v->work, i, width),
                      row_in(v->x, v->border[i - front->candidates], width), width);
    substitute_backward(front, v, team);
    const int32_t *row_unknown = v->row_unknown ? v->row_unknown : v->unknown;
    for (int32_t k = 0; k < (v->row_unknown ? front->candidates : front->pivots); k++)
        copy_mirrored(row_in(v->x, row_unknown[k], width), row_in(v->work, k, width), width);
}

/* One right-hand side gets its own copy of the code, without the loops over a row. */
static __attribute__((noinline)) void forward_any(const dense_front *front, const front_vectors *v,
                                                  const host_team *team) {
    if (v->columns == 1)
        forward(front, v, 1, team);
    else
        forward(front, v, v->columns, team);
}

void solve_forward(const dense_front *front, const front_vectors *v, const contribution *children,
                   int32_t child_count, host_team team) {
    scalar *border = row_in(v->work, front->candidates, v->columns);
    clear_border(front, v->work, v->columns);
    for (int32_t c = 0; c < child_count; c++)
        if (v->columns == 1)
            add_child(v, 1, border, &children[c]);
        else
            add_child(v, v->columns, border, &children[c]);
    forward_any(front, v, &team);
}

static __attribute__((noinline)) void backward_any(const dense_front *front, const front_vectors *v,
                                                   const host_team *team) {
    if (v->columns == 1)
        backward(front, v, 1, team);
    else
        backward(front, v, v->columns, team);
}

void solve_backward(const dense_front *front, const front_vectors *v, host_team team) {
    backward_any(front, v, &team);
}

/* target_row returns the row that a twig's border row adds to: in x, or in what it passes on. */
static inline scalar *target_row(const front_run *run, int32_t target, int32_t width) {
    const bool is_inside = target < run->end;
    return row_in(is_inside ? run->x : run->passed, is_inside ? target : target - run->end, width);
}

/* forward_tiny and backward_tiny take right-hand side c through a front with so many pivots. */
ALWAYS_INLINE void forward_tiny(const front_run *run, const dense_front *front, int32_t pivots,
                                const int32_t *border, int32_t width, int32_t c) {
    const bool is_upper = run->takes_u && front->row_order;
    const scalar *l = is_upper ? front->u : front->l;
    const int32_t *read = front->row_order && !is_upper ? front->row_order : front->order;
    const int64_t rows = front->rows;
    scalar y[TINY_PIVOTS];
    for (int32_t k = 0; k < pivots; k++) {
        y[k] = row_in(run->x, read[k], width)[c];
        for (int32_t p = 0; p < k; p++) y[k] -= l[p * rows + k] * y[p];
    }
#pragma GCC unroll 1
    for (int32_t i = pivots; i < rows; i++) {
        scalar *to = target_row(run, border[i - pivots], width) + c, sum = *to;
        for (int32_t k = 0; k < pivots; k++) sum -= l[k * rows + i] * y[k];
        *to = sum;
    }
    for (int32_t k = 0; k < pivots; k++) {
        const pivot_row inverse = inverse_unless(run->skips_d, front->d, k);
        scalar x = y[k] * inverse.diagonal;
        if (inverse.partner > k && k + 1 < pivots) x += y[k + 1] * inverse.beside;
        if (inverse.partner < k && k > 0) x += y[k - 1] * inverse.beside;
        row_in(run->x, front->order[k], width)[c] = x;
    }
}

ALWAYS_INLINE void backward_tiny(const front_run *run, const dense_front *front, int32_t pivots,
                                 const int32_t *border, int32_t width, int32_t c) {
    const bool is_upper = run->takes_u && front->row_order;
    const scalar *l = is_upper ? front->u : front->l;
    const int32_t *written = front->row_order && !is_upper ? front->row_order : front->order;
    const int64_t rows = front->rows;
    scalar y[TINY_PIVOTS];
    for (int32_t k = 0; k < pivots; k++) y[k] = mirrored(row_in(run->x, front->order[k], width)[c]);
#pragma GCC unroll 1
    for (int64_t i = rows - 1; i >= pivots; i--) {
        const scalar known = mirrored(row_in(run->x, border[i - pivots], width)[c]);
        for (int32_t k = 0; k < pivots; k++) y[k] -= l[k * rows + i] * known;
    }
    for (int32_t k = pivots - 1; k >= 0; k--) {
        for (int32_t p = 0; p < k; p++) y[p] -= l[p * rows + k] * y[k];
        row_in(run->x, written[k], width)[c] = mirrored(y[k]);
    }
}

typedef void tiny_pass(const front_run *run, const dense_front *front, int32_t pivots,
                       const int32_t *border, int32_t width, int32_t c);

/* pass_if_tiny returns false for a front that is not tiny. Each size gets its own code. */
ALWAYS_INLINE bool pass_if_tiny(tiny_pass *pass, const front_run *run, const dense_front *front,
                                const int32_t *border, int32_t width) {
    const int32_t pivots = front->pivots;
    if (width > FEW_COLUMNS || front->candidates > TINY_PIVOTS || pivots < front->candidates ||
        (pivots > TINY_PIVOTS / 2 && (width > 1 || IS_COMPLEX)) || front->rows > TINY_ROWS)
        return false;
    for (int32_t c = 0; c < width; c++)
        if (pivots == 1)
            pass(run, front, 1, border, width, c);
        else if (pivots == 2)
            pass(run, front, 2, border, width, c);
        else if (pivots == 3)
            pass(run, front, 3, border, width, c);
        else if (pivots == 4)
            pass(run, front, 4, border, width, c);
        else if (pivots == 5)
            pass(run, front, 5, border, width, c);
        else if (pivots == 6)
            pass(run, front, 6, border, width, c);
        else if (pivots == 7)
            pass(run, front, 7, border, width, c);
        else
            pass(run, front, TINY_PIVOTS, border, width, c);
    return true;
}

static inline front_vectors vectors_of(const front_run *run) {
    return (front_vectors){.x = run->x,
                           .columns = run->columns,
                           .work = run->work,
                           .skips_d = run->skips_d,
                           .is_cached = run->is_cached};
}

/* turn_to points the vectors at a front, and returns its half, which may be the view `upper`. */
static inline const dense_front *turn_to(const front_run *run, const dense_front *front,
                                         front_vectors *v, dense_front *upper) {
    v->unknown = front->order;
    v->row_unknown = run->takes_u ? NULL : front->row_order;
    if (!run->takes_u || !front->row_order) return front;
    *upper = half_of_front(front, 1);
    return upper;
}

ALWAYS_INLINE int32_t go_forward(front_run run, int32_t width) {
    static const host_team alone = {.size = 1};
    front_vectors v = vectors_of(&run);
    dense_front upper;
    for (int32_t f = 0; f < run.count; f++) {
        const dense_front *front = &run.fronts[f];
        const int32_t *border = run.border + run.border_start[f];
        if (!front->l || front->rows > run.work_rows) return f;
        if (pass_if_tiny(forward_tiny, &run, front, border, width)) continue;
        clear_border(front, run.work, width);
        forward_any(turn_to(&run, front, &v, &upper), &v, &alone);
        for (int32_t i = front->candidates; i < front->rows; i++)
            add_row(target_row(&run, border[i - front->candidates], width),
                    row_in(run.work, i, width), width);
    }
    return run.count;
}

ALWAYS_INLINE int32_t go_backward(front_run run, int32_t width, const host_team *team) {
    front_vectors v = vectors_of(&run);
    dense_front upper;
    for (int32_t f = run.count - 1; f >= 0; f--) {
        const dense_front *front = &run.fronts[f];
        const int32_t *border = run.border + run.border_start[f];
        if (!front->l || front->rows > run.work_rows) return run.count - 1 - f;
        if (pass_if_tiny(backward_tiny, &run, front, border, width)) continue;
        v.border = border;
        backward_any(turn_to(&run, front, &v, &upper), &v, team);
    }
    return run.count;
}

int32_t solve_twig_forward(const front_run *run) {
    return run->columns == 1 ? go_forward(*run, 1) : go_forward(*run, run->columns);
}

int32_t solve_run_backward(const front_run *run, host_team team) {
    return run->columns == 1 ? go_backward(*run, 1, &team) : go_backward(*run, run->columns, &team);
}

void divide_by_pivots(const dense_front *front, void *x, int32_t columns) {
    for (int32_t k = 0; k < front->pivots; k++) {
        const pivot_row first = row_of_inverse(front->d, k),
                        second = row_of_inverse(front->d, first.partner);
        scalar *above = (scalar *)x + (int64_t)front->order[k] * columns;
        scalar *below = (scalar *)x + (int64_t)front->order[first.partner] * columns;
        for (int32_t c = 0; c < columns; c++) {
            const scalar upper = above[c], lower = below[c];
            above[c] = upper * first.diagonal + lower * first.beside;
            below[c] = lower * second.diagonal + upper * second.beside;
        }
        k = first.partner;
    }
}
