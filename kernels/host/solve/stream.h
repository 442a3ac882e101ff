/* Substitution for a few right-hand sides, which runs at the speed at which L comes from memory. It
 * takes four columns at a time, and asks ahead for later ones: columns are too short for the
 * hardware to see that. Only the first right-hand side waits for those columns. */
#ifndef KERNELS_HOST_SOLVE_STREAM_H
#define KERNELS_HOST_SOLVE_STREAM_H
#include "kernels/host/variant.h"

enum {
    GROUP = 4,
    MIN_AHEAD = 512 /* scalars; from a small front this reaches the one stored beside it */
};

/* A stream is a rectangle of L, with a right-hand side's entries for its rows and for its pivots.
 * If those two start at one place, the rectangle starts on the diagonal. */
typedef struct {
    const scalar *l;
    int64_t ld, ahead;
    int32_t rows, pivots;
    scalar *y, *known;
} stream;

/* stream_of takes pivots that are in one band. Where the factors are all in the cache it asks for
 * nothing ahead, since asking beyond their end takes as long as a small solve. */
static inline stream stream_of(const dense_front *front, span rows, span pivots, scalar *y,
                               scalar *known, bool is_cached) {
    const int64_t ld = ld_at(front, pivots.first);
    return (stream){.l = column_of(front, pivots.first) + rows.first,
                    .ld = ld,
                    .ahead = is_cached                ? 0
                             : GROUP * ld < MIN_AHEAD ? MIN_AHEAD
                                                      : GROUP * ld,
                    .rows = length(rows),
                    .pivots = length(pivots),
                    .y = y,
                    .known = known};
}

/* y −= L(:, k...) known(k...), for `count` columns from k. */
static inline __attribute__((always_inline)) void forward_group(stream s, int32_t k,
                                                                int32_t count) {
    const scalar *l = s.l + k * s.ld;
    scalar known[GROUP];
    for (int32_t j = 0; j < count; j++) known[j] = s.known[k + j];
    int64_t i = 0;
    if (s.y == s.known) {
        for (int32_t j = 1; j < count; j++) {
            for (int32_t p = 0; p < j; p++) known[j] -= l[p * s.ld + k + j] * known[p];
            s.known[k + j] = known[j];
        }
        i = k + count;
    }
    for (; i + LANES <= s.rows; i += LANES) {
        vector sum = vector_at(s.y + i);
        for (int32_t j = 0; j < count; j++) {
            __builtin_prefetch(l + j * s.ld + i + s.ahead);
            sum -= times(vector_at(l + j * s.ld + i), known[j]);
        }
        set_vector(s.y + i, sum);
    }
#pragma GCC unroll 1
    for (uint32_t rest = (uint32_t)(s.rows - i) % LANES; rest > 0; rest--, i++) {
        scalar sum = s.y[i];
        for (int32_t j = 0; j < count; j++) sum -= l[j * s.ld + i] * known[j];
        s.y[i] = sum;
    }
}

/* known(k...) −= L(:, k...)ᵀ y, likewise. */
static inline __attribute__((always_inline)) void backward_group(stream s, int32_t k,
                                                                 int32_t count) {
    const scalar *l = s.l + k * s.ld;
    const bool triangular = s.y == s.known;
    const int64_t first = triangular ? k + count : 0;
    /* From the bottom up, so that what the last group found is needed last. */
    int64_t i = s.rows;
    vector lanes[GROUP] = {0};
    for (; i - LANES >= first; i -= LANES)
        for (int32_t j = 0; j < count; j++) {
            __builtin_prefetch(l + j * s.ld + i - LANES - s.ahead);
            lanes[j] += products(vector_at(l + j * s.ld + i - LANES), vector_at(s.y + i - LANES));
        }
    scalar x[GROUP];
    for (int32_t j = 0; j < count; j++) x[j] = s.known[k + j] - sum_of_lanes(lanes[j]);
#pragma GCC unroll 1
    for (uint32_t rest = (uint32_t)(i - first) % LANES; rest > 0; rest--, i--)
        for (int32_t j = 0; j < count; j++) x[j] -= l[j * s.ld + i - 1] * s.y[i - 1];
    for (int32_t j = count - 1; j >= 0; j--) {
        for (int32_t p = count - 1; triangular && p > j; p--) x[j] -= l[j * s.ld + k + p] * x[p];
        s.known[k + j] = x[j];
    }
}

static inline stream next_side(stream s, int32_t c, int32_t stride) {
    s.y += (int64_t)c * stride, s.known += (int64_t)c * stride;
    return s;
}

/* stream_forward and stream_backward take `width` right-hand sides, which lie `stride` apart. */
static __attribute__((noinline)) void stream_forward(const stream *given, int32_t width,
                                                     int32_t stride) {
    const stream s = *given;
    int32_t k = 0;
    for (; k + GROUP <= s.pivots; k += GROUP)
        for (int32_t c = 0; c < width; c++) forward_group(next_side(s, c, stride), k, GROUP);
    for (int32_t c = 0; c < width; c++) {
        if (s.pivots & 2) forward_group(next_side(s, c, stride), k, 2);
        if (s.pivots & 1) forward_group(next_side(s, c, stride), s.pivots - 1, 1);
    }
}

static __attribute__((noinline)) void stream_backward(const stream *given, int32_t width,
                                                      int32_t stride) {
    const stream s = *given;
    int32_t k = s.pivots & -GROUP;
    for (int32_t c = 0; c < width; c++) {
        if (s.pivots & 1) backward_group(next_side(s, c, stride), s.pivots - 1, 1);
        if (s.pivots & 2) backward_group(next_side(s, c, stride), k, 2);
    }
    for (k -= GROUP; k >= 0; k -= GROUP)
        for (int32_t c = 0; c < width; c++) backward_group(next_side(s, c, stride), k, GROUP);
}

#endif
