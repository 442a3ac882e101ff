/* Forward and backward substitution on a front's work rows, where each row's values lie together.
 * The triangle is halved recursively, so that nearly all the work is products with rectangles of L,
 * which a team shares by tiles. */
#include "kernels/host/blas.h"
#include "kernels/host/solve/stream.h"
#include "kernels/host/tiles.h"

enum {
    SMALL_TRIANGLE = 8,
    STREAMED_TRIANGLE =
        256, /* for a few right-hand sides; its halves would be too small to share */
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
    bool is_cached;
} rectangle;

static scalar *work_row(const rectangle *r, int32_t i) { return r->work + (int64_t)i * r->width; }

static int64_t multiplications(const rectangle *r) {
    return (int64_t)length(r->rows) * length(r->pivots) * r->width;
}

static bool goes_to_blas(const rectangle *r) {
    return multiplications(r) >= BLAS_LEAST_WORK && blas_is_safe();
}

/* to −= Σₖ factor[k stride] from[k], over rows `from[k]` of `width` scalars that lie ld apart. */
static __attribute__((noinline)) void subtract_rows(scalar *restrict to, int32_t width,
                                                    const scalar *restrict from, int64_t ld,
                                                    const scalar *factor, int64_t stride,
                                                    int32_t count) {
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

/* part_rows copies these work rows into one vector for each right-hand side; join_rows, back. */
static __attribute__((noinline)) void part_rows(const rectangle *r, span rows,
                                                scalar to[][STREAMED_TRIANGLE]) {
    for (int32_t c = 0; c < r->width; c++)
        for (int32_t i = 0; i < length(rows); i++) to[c][i] = work_row(r, rows.first + i)[c];
}

static __attribute__((noinline)) void join_rows(const rectangle *r, span rows,
                                                scalar from[][STREAMED_TRIANGLE]) {
    for (int32_t c = 0; c < r->width; c++)
        for (int32_t i = 0; i < length(rows); i++) work_row(r, rows.first + i)[c] = from[c][i];
}

/* stream_few streams a rectangle of up to STREAMED_TRIANGLE each way for a few right-hand sides. */
static __attribute__((noinline)) void stream_few(const rectangle *r, span rows, span pivots,
                                                 bool forward) {
    scalar of_rows[FEW_COLUMNS][STREAMED_TRIANGLE], apart[FEW_COLUMNS][STREAMED_TRIANGLE];
    const bool is_triangle = rows.first == pivots.first;
    part_rows(r, rows, of_rows);
    if (!is_triangle) part_rows(r, pivots, apart);
    const stream s =
        stream_of(r->front, rows, pivots, *of_rows, is_triangle ? *of_rows : *apart, r->is_cached);
    if (forward)
        stream_forward(&s, r->width, STREAMED_TRIANGLE);
    else
        stream_backward(&s, r->width, STREAMED_TRIANGLE);
    if (forward || is_triangle)
        join_rows(r, rows, of_rows);
    else
        join_rows(r, pivots, apart);
}

/* stream_rectangle takes a rectangle in one band, or a small triangle and the rows below it. */
static inline void stream_rectangle(const rectangle *r, bool forward) {
    if (r->width == 1) {
        const stream s = stream_of(r->front, r->rows, r->pivots, work_row(r, r->rows.first),
                                   work_row(r, r->pivots.first), r->is_cached);
        if (forward)
            stream_forward(&s, 1, 0);
        else
            stream_backward(&s, 1, 0);
        return;
    }
    for (int32_t j = 0; j < count_tiles(length(r->pivots), STREAMED_TRIANGLE); j++)
        for (int32_t i = 0; i < count_tiles(length(r->rows), STREAMED_TRIANGLE); i++)
            stream_few(r, piece(r->rows, i, STREAMED_TRIANGLE),
                       piece(r->pivots, j, STREAMED_TRIANGLE), forward);
}

/* work(rows) −= L(rows, pivots) work(pivots) */
static void forward_band(rectangle r) {
    const int32_t rows = length(r.rows), depth = length(r.pivots), width = r.width;
    const int64_t ld = ld_at(r.front, r.pivots.first);
    const scalar *l = column_of(r.front, r.pivots.first) + r.rows.first;
    scalar *from = work_row(&r, r.pivots.first), *to = work_row(&r, r.rows.first);
    if (width <= FEW_COLUMNS)
        stream_rectangle(&r, true);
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
    if (width <= FEW_COLUMNS)
        stream_rectangle(&r, false);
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
    if (r->width <= FEW_COLUMNS && length(s) <= STREAMED_TRIANGLE) {
        stream_rectangle(&(rectangle){r->front, r->work, r->width, s, s, r->is_cached}, true);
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
    if (r->width <= FEW_COLUMNS && length(s) <= STREAMED_TRIANGLE) {
        stream_rectangle(&(rectangle){r->front, r->work, r->width, s, s, r->is_cached}, false);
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

/* streams_whole is true for a front too small to share, whose L is then read in a single pass. */
static bool streams_whole(const rectangle *r) {
    return r->width == 1 ? multiplications(r) < SHARED_LEAST_WORK
                         : r->width <= FEW_COLUMNS && length(r->rows) <= STREAMED_TRIANGLE;
}

void substitute_forward(const dense_front *front, const front_vectors *v, const host_team *team) {
    const rectangle r = {front,       v->work, v->columns, {0, front->rows}, {0, front->pivots},
                         v->is_cached};
    if (streams_whole(&r)) {
        stream_rectangle(&r, true);
    } else {
        forward_triangle(&r, r.pivots, *team);
        multiply(r, (span){front->pivots, front->rows}, r.pivots, true, *team);
    }
}

void substitute_backward(const dense_front *front, const front_vectors *v, const host_team *team) {
    const rectangle r = {front,       v->work, v->columns, {0, front->rows}, {0, front->pivots},
                         v->is_cached};
    if (streams_whole(&r)) {
        stream_rectangle(&r, false);
    } else {
        multiply(r, (span){front->pivots, front->rows}, r.pivots, false, *team);
        backward_triangle(&r, r.pivots, *team);
    }
}
