/* The solve for one right-hand side, which reads L once a direction and does little else.
 * The first blocks of a launch take tiles, and in the rest each warp takes a whole light front. */
#include "kernels/cuda/solve/solve.cuh"

namespace {

constexpr int SOLVE_THREADS = 256, SOLVE_WARPS = SOLVE_THREADS / WARP;

using triangle = triangle_buffer<1>;

struct tile_memory {
    triangle l;
    scalar sums[SOLVE_THREADS];
};

/* A warp solves with a unit lower triangle; a lane holds the rows lane and lane + 32. Every lane
 * finishes a few unknowns for itself, which takes less time than as many shuffles in a row. */
__device__ void substitute(scalar (&v)[2], triangle &l, span columns) {
    constexpr int AT_ONCE = IS_COMPLEX ? 2 : 4;
#pragma unroll
    for (int left = 0; left < GPU_TILE; left += TRIANGLE_STEP) {
        if (left >= columns.end || left + TRIANGLE_STEP <= columns.first) continue;
        const int own = left / WARP, pitch = l.pitch(left);
        const scalar *column = &l(own * WARP, left); /* from the row of the first lane's v[own] */
#pragma unroll 4
        for (int k = left % WARP; k < left % WARP + TRIANGLE_STEP; k += AT_ONCE) {
            scalar x[AT_ONCE];
#pragma unroll
            for (int j = 0; j < AT_ONCE; j++) x[j] = __shfl_sync(WHOLE_WARP, v[own], k + j);
#pragma unroll
            for (int j = 0; j < AT_ONCE; j++, column += pitch) {
#pragma unroll
                for (int i = j + 1; i < AT_ONCE; i++) x[i] -= column[k + i] * x[j];
#pragma unroll
                for (int h = own; h < 2; h++) v[h] -= column[lane() + (h - own) * WARP] * x[j];
            }
        }
    }
}

/* Each tile of pivots waits for the one before, and half of that wait would be its substitution. So
 * a tile with this many before it inverts its triangle meanwhile. */
constexpr int32_t LEAST_WAIT = 2;

/* invert replaces a whole triangle with its inverse, unless that has large entries. Four threads
 * take a column. */
__device__ bool invert(triangle &l) {
    constexpr int PARTS = SOLVE_THREADS / GPU_TILE, SHARE = GPU_TILE / PARTS;
    const int j = threadIdx.x / PARTS, part = threadIdx.x % PARTS;
    scalar x[SHARE];
#pragma unroll
    for (int r = 0; r < SHARE; r++) x[r] = r * PARTS + part == j ? 1 : 0;
    finish_copies<0>();
    __syncthreads();
    bool is_tame = true;
#pragma unroll
    for (int first = 0; first < SHARE; first++) {
        if ((first + 1) * PARTS <= warp() * (WARP / PARTS)) continue;
        const scalar *column = &l(first * PARTS, first * PARTS) + part;
#pragma unroll 1
        for (int k = 0; k < PARTS; k++, column += l.pitch(first * PARTS)) {
            const scalar known = __shfl_sync(WHOLE_WARP, x[first], k, PARTS);
#pragma unroll
            for (int r = first; r < SHARE; r++) x[r] -= column[(r - first) * PARTS] * known;
        }
        is_tame &= magnitude(x[first]) <= LARGEST_INVERSE;
    }
    if (!__syncthreads_and(is_tame)) return false;
#pragma unroll
    for (int r = 0; r < SHARE; r++)
        if (l.has(r * PARTS, j)) l(r * PARTS + part, j) = x[r];
    return true;
}

constexpr int A_WARP = GPU_TILE / SOLVE_WARPS, LANES_A_SUM = WARP / A_WARP;

/* sum_each sums each of these over the warp, and gives the first to its first lanes, and so on.
 * Each exchange halves the sums that a lane still has. */
__device__ scalar sum_each(scalar (&sum)[A_WARP]) {
#pragma unroll
    for (int count = A_WARP / 2; count > 0; count /= 2)
#pragma unroll
        for (int j = 0; j < count; j++) {
            const bool upper = lane() & count * LANES_A_SUM;
            const scalar kept = upper ? sum[j + count] : sum[j],
                         sent = upper ? sum[j] : sum[j + count];
            sum[j] = kept + __shfl_xor_sync(WHOLE_WARP, sent, count * LANES_A_SUM);
        }
    return sum_over(LANES_A_SUM, sum[0]);
}

/* solve_triangle calls keep(row, value) for each row of the solution, from one thread. The first
 * warp substitutes, or all multiply by the inverse. Each brings v as `substitute` takes it. */
template <class Keep>
__device__ void solve_triangle(scalar (&v)[2], triangle &l, span columns, bool is_inverted,
                               Keep keep) {
    if (!is_inverted) {
        substitute(v, l, columns);
#pragma unroll
        for (int h = 0; h < 2; h++) keep(lane() + h * WARP, v[h]);
        return;
    }
    const int top = warp() * A_WARP;
    scalar sum[A_WARP];
#pragma unroll
    for (int r = 0; r < A_WARP; r++) {
        sum[r] = l(top + r, lane()) * v[0];
        if (top >= WARP) sum[r] += l(top + r, WARP + lane()) * v[1];
    }
    const scalar value = sum_each(sum);
    if (lane() % LANES_A_SUM == 0) keep(top + lane() / LANES_A_SUM, value);
}

/* A solved value is posted as its bits, inverted and never all zero. So it is its own flag, and
 * reaches the tiles that wait for it in one trip to memory. */
using word = BY_PRECISION(unsigned long long, unsigned);
constexpr int WORDS = sizeof(scalar) / sizeof(word);

__device__ volatile word *post_of(const solved_front &front, direction way, int32_t k) {
    return (word *)front.sweep.vectors.posted +
           (2 * front.first_candidate + (int64_t)way * front.candidates + k) * WORDS;
}

__device__ void post(const solved_front &front, direction way, int32_t k, scalar value) {
    word bits[WORDS];
    memcpy(bits, &value, sizeof bits);
#pragma unroll
    for (int w = 0; w < WORDS; w++) post_of(front, way, k)[w] = max(~bits[w], (word)1);
}

/* The warp waits for COUNT values a lane, of the pivots k, k + 32 and so on, as far as `end`. With
 * more tiles `to_come` before its own, it can afford to look less often. */
template <int COUNT>
__device__ void receive(const solved_front &front, direction way, int32_t k, int32_t end,
                        int32_t to_come, scalar (&values)[COUNT]) {
    constexpr int NANOSECONDS_A_TILE = 100, MOST_TILES = 8;
    word bits[COUNT][WORDS];
    for (;;) {
        bool have_come = true;
#pragma unroll
        for (int h = 0; h < COUNT; h++)
#pragma unroll
            for (int w = 0; w < WORDS; w++) {
                bits[h][w] = k + h * WARP < end ? ~post_of(front, way, k + h * WARP)[w] : 0;
                have_come &= bits[h][w] != ~(word)0;
            }
        if (__all_sync(WHOLE_WARP, have_come)) break;
        if (to_come > 0) pause_for(NANOSECONDS_A_TILE * min(to_come, MOST_TILES));
    }
    memcpy((void *)values, bits, sizeof bits);
}

/* The block asks the cache for a tile of L. */
__device__ void prefetch_tile(const solved_front &front, int32_t down, int32_t across) {
    const int32_t i = down * GPU_TILE + threadIdx.x % 4 * 16,
                  k = across * GPU_TILE + threadIdx.x / 4;
    if (i < front.rows && k >= 0 && k < front.pivots) prefetch(&front.entry(i, k));
}

/* What row i holds as the forward sweep reaches it. All before this may overlap the wave before. */
__device__ scalar forward_start(const solved_front &front, int32_t i, int32_t u) {
    const solved_front::sources from = front.sources_of(i, u);
    const int32_t first[2] = {from.count > 0 ? from.list[0] : -1,
                              from.count > 1 ? from.list[1] : -1};
    follow_previous_kernel();
    const scalar *received = (const scalar *)front.sweep.vectors.received;
    scalar sum = i < front.candidates ? *front.x(u) : 0;
    for (int32_t source : first) sum += source < 0 ? 0 : received[source];
#pragma unroll 1
    for (int32_t k = 2; k < from.count; k++) sum += received[from.list[k]];
    return sum;
}

/* The mirrored solution for unknown u, or 0 if there is none. */
__device__ scalar solution_of(const solved_front &front, int32_t u) {
    return u < 0 ? 0 : front.mirror(*front.x(u));
}

/* What row i holds as the backward sweep reaches it: D⁻¹ y for a pivot, and the solution for any
 * other. */
__device__ scalar backward_start(const solved_front &front, int32_t i, int32_t u) {
    if (i >= front.pivots) return solution_of(front, u);
    const pivot_row inverse = front.inverse(i);
    return front.mirror(*front.y(i) * inverse.diagonal +
                        *front.y(inverse.partner) * inverse.beside);
}

__device__ int32_t candidate_unknown(const solved_front &front, int32_t i) {
    return i < front.candidates ? front.order[i] : -1;
}

/* A thread takes one row, and a quarter of each tile's columns. */
__device__ void forward_tile(const solved_front &front, int32_t tile) {
    constexpr int PARTS = SOLVE_THREADS / GPU_TILE, SHARE = GPU_TILE / PARTS;
    tile_memory &s = shared_as<tile_memory>();
    const int32_t top = tile * GPU_TILE, i = top + threadIdx.x % GPU_TILE;
    const int part = threadIdx.x / GPU_TILE;
    if (top < front.pivots) front.fetch_triangle<FORWARD, SOLVE_THREADS>(s.l, top);
    prefetch_tile(front, tile, 0);
    prefetch_tile(front, tile, tile - 1);
    const bool is_inverted = tile >= LEAST_WAIT && top + GPU_TILE <= front.pivots && invert(s.l);
    scalar sum = part == PARTS - 1 ? forward_start(front, i, candidate_unknown(front, i)) : 0;
    follow_previous_kernel();

    for (int32_t k = 0, end = min(tile, front.pivot_tiles()); k < end; k++) {
        const int32_t left = k * GPU_TILE + part * SHARE, width = front.pivots - left;
        if (k + 2 < tile) prefetch_tile(front, tile, k + 2);
        scalar l[SHARE];
#pragma unroll
        for (int j = 0; j < SHARE; j++)
            load_if<true>(j < width, &front.entry(min(i, front.rows - 1), left + j), l[j] = 0);
        scalar y[1], halves[2] = {0, 0};
        receive(front, FORWARD, left + lane(), left + min(width, SHARE), end - 1 - k, y);
#pragma unroll
        for (int j = 0; j < SHARE; j++) halves[j % 2] += l[j] * __shfl_sync(WHOLE_WARP, y[0], j);
        sum -= halves[0] + halves[1];
    }
    s.sums[threadIdx.x] = sum;
    finish_copies<0>();
    __syncthreads();
    if (warp() != 0 && !is_inverted) return;

    scalar v[2] = {0, 0};
#pragma unroll
    for (int k = 0; k < SOLVE_WARPS; k++) v[k % 2] += s.sums[k * WARP + lane()];
    solve_triangle(v, s.l, front.triangle_columns(FORWARD, top), is_inverted,
                   [&](int k, scalar value) {
                       const int32_t row = top + k;
                       if (row < front.pivots) post(front, FORWARD, row, value);
                       const int32_t u = row < front.pivots ? -1 : candidate_unknown(front, row);
                       if (row < front.rows) *front.forward_result(row, u) = value;
                   });
}

/* A warp takes eight of the tile's columns, and a lane two rows of each tile below. */
__device__ void backward_tile(const solved_front &front, int32_t tile) {
    tile_memory &s = shared_as<tile_memory>();
    const int32_t top = tile * GPU_TILE, left = top + warp() * A_WARP, width = front.pivots - left;
    if (top >= front.pivots) return follow_previous_kernel();
    front.fetch_triangle<BACKWARD, SOLVE_THREADS>(s.l, top);
    prefetch_tile(front, tile + 1, tile);
    prefetch_tile(front, (front.rows - 1) / GPU_TILE, tile);
    __shared__ int32_t own_unknown[GPU_TILE];
    const int32_t own = (int32_t)threadIdx.x - (SOLVE_THREADS - GPU_TILE);
    if (own >= 0) own_unknown[own] = front.unknown(top + own);
    int32_t next[2];
#pragma unroll
    for (int h = 0; h < 2; h++)
        next[h] = front.unknown((front.rows - 1) / GPU_TILE * GPU_TILE + lane() + h * WARP);
    const bool is_inverted = tile + LEAST_WAIT < front.pivot_tiles() && invert(s.l);
    follow_previous_kernel();
    if (own >= 0) s.sums[GPU_TILE + own] = backward_start(front, top + own, own_unknown[own]);

    scalar sum[A_WARP] = {};
    for (int32_t k = count_tiles(front.rows, GPU_TILE) - 1; k > tile; k--) {
        const int32_t i = k * GPU_TILE + lane();
        const int32_t u[2] = {next[0], next[1]};
#pragma unroll
        for (int h = 0; h < 2; h++) next[h] = front.unknown(i + h * WARP - GPU_TILE);
        scalar l[2][A_WARP];
#pragma unroll
        for (int j = 0; j < A_WARP; j++)
#pragma unroll
            for (int h = 0; h < 2; h++)
                load_if<true>(j < (u[h] < 0 ? 0 : width), &front.entry(i, left + j) + h * WARP,
                              l[h][j] = 0);
        if (k - 2 > tile) prefetch_tile(front, k - 2, tile);
        scalar x[2] = {0, 0};
        if (k < front.pivot_tiles()) receive(front, BACKWARD, i, front.pivots, k - 1 - tile, x);
#pragma unroll
        for (int h = 0; h < 2; h++)
            if (u[h] >= 0 && i + h * WARP >= front.pivots)
                x[h] = front.mirror(__ldcg(front.x(u[h])));

#pragma unroll
        for (int j = 0; j < A_WARP; j++) sum[j] += l[0][j] * x[0] + l[1][j] * x[1];
    }
    const scalar total = sum_each(sum);
    if (lane() % LANES_A_SUM == 0) s.sums[threadIdx.x / LANES_A_SUM] = total;
    finish_copies<0>();
    __syncthreads();
    if (warp() != 0 && !is_inverted) return;

    const int32_t k[2] = {GPU_TILE - 1 - lane(), WARP - 1 - lane()};
    scalar v[2] = {s.sums[GPU_TILE + k[0]] - s.sums[k[0]], s.sums[GPU_TILE + k[1]] - s.sums[k[1]]};
    solve_triangle(v, s.l, front.triangle_columns(BACKWARD, top), is_inverted,
                   [&](int row, scalar value) {
                       const int32_t i = GPU_TILE - 1 - row;
                       if (top + i >= front.pivots) return;
                       post(front, BACKWARD, top + i, value);
                       *front.x(own_unknown[i]) = front.mirror(value);
                   });
}

/* The warp asks the cache for an array. */
template <class T>
__device__ void prefetch_items(const T *first, int32_t count) {
    constexpr int LINE = GPU_LINE / sizeof(T);
#pragma unroll 1
    for (int32_t k = lane() * LINE; k < count; k += WARP * LINE) prefetch(first + k);
}

/* A lane a row, 32 rows at a time. The first 32 hold all the pivots. */
__device__ void forward_light(const solved_front &front) {
    constexpr int BATCH = 8; /* loads of L that a lane has under way */
    const int64_t *start = front.sweep.source_start + front.first + front.border_start;
    const int32_t listed = front.own + front.rows - front.candidates;
    prefetch_items(start, listed + 1);
    prefetch_items((const scalar *)front.l, (int32_t)front.ld * front.pivots);
    if (front.rows > WARP)
        prefetch_items(front.sweep.source + start[0], (int32_t)(start[listed] - start[0]));
    scalar y = 0;
    for (int32_t top = 0; top < front.rows; top += WARP) {
        const int32_t i = top + lane(), u = candidate_unknown(front, i);
        const int32_t width = i < front.rows ? min(i, front.pivots) : 0;
        scalar v = forward_start(front, i, u);
        for (int32_t left = 0; left < front.pivots; left += BATCH) {
            scalar l[BATCH];
#pragma unroll
            for (int j = 0; j < BATCH; j++) l[j] = left + j < width ? front.entry(i, left + j) : 0;
#pragma unroll
            for (int j = 0; j < BATCH; j++)
                v -= l[j] * __shfl_sync(WHOLE_WARP, top ? y : v, left + j);
        }
        if (top == 0) y = v;
        if (i < front.rows) *front.forward_result(i, u) = v;
    }
}

/* A lane a column, which it reads from the bottom up. */
__device__ void backward_light(const solved_front &front) {
    constexpr int BATCH = unrolled(16, 8);
    prefetch_items(front.sweep.border + front.border_start, front.rows - front.candidates);
    prefetch_items((const scalar *)front.l, (int32_t)front.ld * front.pivots);
    const int32_t k = lane(), own_unknown = front.unknown(k);
    follow_previous_kernel();
    scalar v = backward_start(front, k, own_unknown);
    for (int32_t top = (front.rows - 1) / WARP * WARP; top >= 0; top -= WARP) {
        const scalar x = top ? solution_of(front, front.unknown(top + k)) : 0;
        for (int32_t base = min(WARP - 1, front.rows - 1 - top) / BATCH * BATCH; base >= 0;
             base -= BATCH) {
            scalar l[BATCH];
#pragma unroll
            for (int j = 0; j < BATCH; j++) {
                const int32_t i = top + base + j;
                l[j] = k < min(i, front.pivots) && i < front.rows ? front.entry(i, k) : 0;
            }
#pragma unroll
            for (int j = BATCH - 1; j >= 0; j--)
                v -= l[j] * __shfl_sync(WHOLE_WARP, top ? x : v, base + j);
        }
    }
    if (k < front.pivots) *front.x(own_unknown) = front.mirror(v);
}

template <direction WAY>
__global__ void __launch_bounds__(SOLVE_THREADS, resident(WAY == FORWARD ? 3 : 2))
    solve_one_column(const sweep_view sweep) {
    const int32_t light = ((int32_t)blockIdx.x - sweep.task_count) * SOLVE_WARPS + warp();
    if (light >= sweep.light_count) return;
    const gpu_task task = light < 0 ? sweep.tasks[blockIdx.x] : sweep.light_fronts[light];
    if (leaves_out(sweep.vectors, task.front)) return sit_out();
    const solved_front front(sweep, sweep.fronts[task.front]);
    if (light >= 0) return WAY == FORWARD ? forward_light(front) : backward_light(front);
    const int32_t tile = draw_tile(sweep, task, WAY);
    WAY == FORWARD ? forward_tile(front, tile) : backward_tile(front, tile);
}

} // namespace

void sweep_one_column(gpu *g, direction way, const sweep_view &sweep) {
    launch(g, way == FORWARD ? solve_one_column<FORWARD> : solve_one_column<BACKWARD>,
           {sweep.task_count + blocks_for(sweep.light_count, SOLVE_WARPS), SOLVE_THREADS,
            bytes_on_any_card<tile_memory>()},
           sweep);
}
