/* Forward and backward substitution with one front. The front's rows of the right-hand sides are
 * gathered into `work`, each row's values together. The triangle is halved recursively, so that
 * nearly all the work is products with rectangles of L, which a team shares by tiles. */
#include "kernels/host/blas.h"
#include "kernels/host/stream.h"
#include "kernels/host/tiles.h"

#include <string.h>

enum {
    SMALL_TRIANGLE = 8,
    STREAMED_TRIANGLE = 256, /* for one right-hand side; its halves would be too small to share */
    FORWARD_TILE_ROWS = 512,
    BACKWARD_TILE_COLUMNS = 64,
    SHARED_LEAST_WORK = 1 << 16, /* multiplications; below it, waking the team takes longer */
    BLAS_LEAST_WORK = 1 << 13
};

/* A rectangle of L between two runs of the work rows. */
typedef struct {
    const dense_front *front;
    scalar *work;
    int32_t width; /* right-hand sides */
    span rows, pivots;
} rectangle;

static scalar *work_row(const rectangle *r, int32_t i) { return r->work + (int64_t)i * r->width; }

static int64_t multiplications(const rectangle *r) {
    return (int64_t)length(r->rows) * length(r->pivots) * r->width;
}

static bool goes_to_blas(const rectangle *r) {
    return multiplications(r) >= BLAS_LEAST_WORK && blas_is_safe();
}

/* to −= Σₖ factor[k stride] from[k], over rows `from[k]` of `width` scalars that lie ld apart. */
static inline void subtract_rows(scalar *restrict to, int32_t width, const scalar *restrict from,
                                 int64_t ld, const scalar *factor, int64_t stride, int32_t count) {
    int32_t k = 0;
    for (; k + 4 <= count; k += 4, from += 4 * ld, factor += 4 * stride) {
        const scalar a = factor[0], b = factor[stride];
        const scalar c = factor[2 * stride], d = factor[3 * stride];
        for (int32_t i = 0; i < width; i++)
            to[i] -= a * from[i] + b * from[ld + i] + c * from[2 * ld + i] + d * from[3 * ld + i];
    }
    for (; k < count; k++, from += ld, factor += stride)
        for (int32_t i = 0; i < width; i++) to[i] -= *factor * from[i];
}

/* work(rows) −= L(rows, pivots) work(pivots) */
static void forward_band(rectangle r) {
    const int32_t rows = length(r.rows), depth = length(r.pivots), width = r.width;
    const int64_t ld = ld_at(r.front, r.pivots.first);
    const scalar *l = column_of(r.front, r.pivots.first) + r.rows.first;
    scalar *from = work_row(&r, r.pivots.first), *to = work_row(&r, r.rows.first);
    if (width == 1)
        stream_forward(r.front, r.rows, r.pivots, r.work);
    else if (goes_to_blas(&r))
        blas_subtract(SCALAR_TYPE,
                      (product_shape){width, rows, depth, width, ld, width, true, false}, from, l,
                      to);
    else
        for (int32_t i = 0; i < rows; i++, to += width)
            subtract_rows(to, width, from, width, l + i, ld, depth);
}

/* work(pivots) −= L(rows, pivots)ᵀ work(rows) */
static void backward_band(rectangle r) {
    const int32_t depth = length(r.rows), columns = length(r.pivots), width = r.width;
    const int64_t ld = ld_at(r.front, r.pivots.first);
    const scalar *l = column_of(r.front, r.pivots.first) + r.rows.first;
    scalar *from = work_row(&r, r.rows.first), *to = work_row(&r, r.pivots.first);
    if (width == 1)
        stream_backward(r.front, r.rows, r.pivots, r.work);
    else if (goes_to_blas(&r))
        blas_subtract(SCALAR_TYPE,
                      (product_shape){width, columns, depth, width, ld, width, false, false}, from,
                      l, to);
    else
        for (int32_t k = 0; k < columns; k++, to += width)
            subtract_rows(to, width, from, width, l + k * ld, 1, depth);
}

static inline void for_each_band(rectangle r, span pivots, void (*work)(rectangle r)) {
    for (r.pivots = first_band(r.front, pivots); length(r.pivots) > 0;
         r.pivots = next_band(r.front, r.pivots, pivots))
        work(r);
}

static void forward_tile(void *context, int32_t tile) {
    rectangle r = *(rectangle *)context;
    r.rows = piece(r.rows, tile, FORWARD_TILE_ROWS);
    for_each_band(r, r.pivots, forward_band);
}

static void backward_tile(void *context, int32_t tile) {
    const rectangle *r = context;
    for_each_band(*r, piece(r->pivots, tile, BACKWARD_TILE_COLUMNS), backward_band);
}

static void multiply(rectangle r, span rows, span pivots, bool forward, host_team team) {
    r.rows = rows, r.pivots = pivots;
    if (multiplications(&r) == 0) return;
    if (multiplications(&r) < SHARED_LEAST_WORK) team.size = 1;
    if (forward)
        for_each_tile(team, count_tiles(length(rows), FORWARD_TILE_ROWS), forward_tile, &r);
    else
        for_each_tile(team, count_tiles(length(pivots), BACKWARD_TILE_COLUMNS), backward_tile, &r);
}

/* Bands part first, so that no small triangle lies in two. */
static int32_t middle_of(span s) {
    const int32_t step = length(s) > L_BAND_COLUMNS ? L_BAND_COLUMNS : SMALL_TRIANGLE;
    return s.first + (int32_t)round_up(length(s) / 2, step);
}

static void forward_triangle(const rectangle *r, span s, host_team team) {
    if (r->width == 1 && length(s) <= STREAMED_TRIANGLE) {
        stream_forward(r->front, s, s, r->work);
        return;
    }
    if (length(s) <= SMALL_TRIANGLE) {
        for (int32_t i = s.first + 1; i < s.end; i++)
            subtract_rows(work_row(r, i), r->width, work_row(r, s.first), r->width,
                          column_of(r->front, s.first) + i, ld_at(r->front, s.first), i - s.first);
        return;
    }
    const span upper = {s.first, middle_of(s)}, lower = {upper.end, s.end};
    forward_triangle(r, upper, team);
    multiply(*r, lower, upper, true, team);
    forward_triangle(r, lower, team);
}

static void backward_triangle(const rectangle *r, span s, host_team team) {
    if (r->width == 1 && length(s) <= STREAMED_TRIANGLE) {
        stream_backward(r->front, s, s, r->work);
        return;
    }
    if (length(s) <= SMALL_TRIANGLE) {
        for (int32_t k = s.end - 2; k >= s.first; k--)
            subtract_rows(work_row(r, k), r->width, work_row(r, k + 1), r->width,
                          column_of(r->front, k) + k + 1, 1, s.end - k - 1);
        return;
    }
    const span upper = {s.first, middle_of(s)}, lower = {upper.end, s.end};
    backward_triangle(r, lower, team);
    multiply(*r, lower, upper, false, team);
    backward_triangle(r, upper, team);
}

/* True for one right-hand side and a front too small to share: L is then read in a single pass. */
static bool streams_whole(const dense_front *front, int32_t width) {
    return width == 1 && (int64_t)front->rows * front->pivots < SHARED_LEAST_WORK;
}

static scalar *x_row(const front_vectors *v, int32_t unknown, int32_t width) {
    return (scalar *)v->x + (int64_t)unknown * width;
}

static inline void copy_row(scalar *restrict to, const scalar *restrict from, int32_t width) {
    if (width == 1)
        *to = *from;
    else
        memcpy(to, from, width * sizeof(scalar));
}

/* The backward pass works on mirrored vectors, which spares it mirroring L. */
static inline void copy_mirrored(scalar *restrict to, const scalar *restrict from, int32_t width) {
    copy_row(to, from, width);
    for (int32_t c = 0; IS_HERMITIAN && c < width; c++) to[c] = mirrored(to[c]);
}

/* A child's border goes to x where the front owns the unknown, and else to the front's border. */
static inline void add_child(const front_vectors *v, int32_t width, scalar *border,
                             const contribution *child) {
    const scalar *from = child->values;
    scalar *own = x_row(v, v->first, width);
    for (int32_t i = 0; i < child->border; i++, from += width) {
        const int64_t row = child->parent_row[i];
        scalar *to = row < v->own ? own + row * width : border + (row - v->own) * width;
        for (int32_t c = 0; c < width; c++) to[c] += from[c];
    }
}

static inline __attribute__((always_inline)) void forward(const dense_front *front,
                                                          const front_vectors *v, int32_t width,
                                                          const contribution *children,
                                                          int32_t child_count, host_team team) {
    const rectangle r = {.front = front, .work = v->work, .width = width};
    const span pivots = {0, front->pivots};
    scalar *border = work_row(&r, front->candidates);
    memset(border, 0, (work_row(&r, front->rows) - border) * sizeof(scalar));
    for (int32_t c = 0; c < child_count; c++) add_child(v, width, border, &children[c]);
    const int32_t *row_unknown = v->row_unknown ? v->row_unknown : v->unknown;
    for (int32_t i = 0; i < front->candidates; i++)
        copy_row(work_row(&r, i), x_row(v, row_unknown[i], width), width);

    if (streams_whole(front, width)) {
        stream_forward(front, (span){0, front->rows}, pivots, r.work);
    } else {
        forward_triangle(&r, pivots, team);
        multiply(r, (span){pivots.end, front->rows}, pivots, true, team);
    }

    for (int32_t k = 0; k < pivots.end; k++) {
        const pivot_row inverse = inverse_unless(v->skips_d, front->d, k);
        const scalar *y = work_row(&r, k), *partner = work_row(&r, inverse.partner);
        scalar *x = x_row(v, v->unknown[k], width);
        for (int32_t c = 0; c < width; c++)
            x[c] = y[c] * inverse.diagonal + partner[c] * inverse.beside;
    }
    for (int32_t i = pivots.end; i < front->candidates; i++)
        copy_row(x_row(v, v->unknown[i], width), work_row(&r, i), width);
}

static inline __attribute__((always_inline)) void
backward(const dense_front *front, const front_vectors *v, int32_t width, host_team team) {
    const rectangle r = {.front = front, .work = v->work, .width = width};
    const span pivots = {0, front->pivots};
    for (int32_t i = 0; i < front->candidates; i++)
        copy_mirrored(work_row(&r, i), x_row(v, v->unknown[i], width), width);
    for (int32_t i = front->candidates; i < front->rows; i++)
        copy_mirrored(work_row(&r, i), x_row(v, v->border[i - front->candidates], width), width);

    if (streams_whole(front, width)) {
        stream_backward(front, (span){0, front->rows}, pivots, r.work);
    } else {
        multiply(r, (span){pivots.end, front->rows}, pivots, false, team);
        backward_triangle(&r, pivots, team);
    }

    const int32_t *row_unknown = v->row_unknown ? v->row_unknown : v->unknown;
    for (int32_t k = 0; k < (v->row_unknown ? front->candidates : pivots.end); k++)
        copy_mirrored(x_row(v, row_unknown[k], width), work_row(&r, k), width);
}

/* One right-hand side gets its own copy of the code, without the loops over a row. */
void solve_forward(const dense_front *front, const front_vectors *v, const contribution *children,
                   int32_t child_count, host_team team) {
    if (v->columns == 1)
        forward(front, v, 1, children, child_count, team);
    else
        forward(front, v, v->columns, children, child_count, team);
}

void solve_backward(const dense_front *front, const front_vectors *v, host_team team) {
    if (v->columns == 1)
        backward(front, v, 1, team);
    else
        backward(front, v, v->columns, team);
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
