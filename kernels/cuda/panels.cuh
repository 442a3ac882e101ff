/* One step of every large front in a wave, with the a-posteriori threshold test.
 *
 * Each block updates one tile of a front's next panel, left-looking, with the pivots that
 * `assembled` has not yet seen. The block with the diagonal tile then factors it, while the others
 * are still at their updates. Those wait for it, finish their rows and test them. The last to end
 * keeps the pivots before the first failure, and queues the next step. `assembled` is not written,
 * so a pivot that fails costs nothing to take back.
 *
 * A `Method` is a way to eliminate. It has these members:
 *
 *     HALVES, HAS_PAIRS   of its fronts, and whether D has 2×2 blocks
 *     block_memory        the shared memory of factor_block
 *     factor_block        factors the diagonal tile, with pivots of a `good` threshold if it can;
 *                         writes its factors and orders, and returns a block_outcome
 *     tries_again         says whether failed candidates get another pass before the search
 *     inverse_row         returns a row of D⁻¹ */
#ifndef KERNELS_CUDA_PANELS_CUH
#define KERNELS_CUDA_PANELS_CUH
#include "kernels/cuda/product.cuh"
#include "kernels/cuda/progress.cuh"

namespace {

/* After this many steps all the remaining candidates are updated at once, which keeps the panels'
 * products shallow and is deep enough to run near the peak itself. */
constexpr int32_t STEPS_AN_UPDATE = 6;
/* With fewer pivots to apply or candidates to update, the panels do as well themselves. */
constexpr int32_t MIN_UPDATE = 2 * GPU_TILE;

/* An update may come a step late, and be left out at either end; and then one more panel is tried.
 */
static_assert((STEPS_AN_UPDATE + 2) * GPU_TILE + 2 * MIN_UPDATE <= SCALED_LEAD);

constexpr int PANEL_THREADS = row_tile::THREADS, PANEL_RESIDENT = resident(3);
using panel_tile = front_tile<row_tile>;
using panel_product = product<row_tile, 3>;

struct block_outcome {
    int32_t pivots;
    bool swapped;
};

struct rows_memory {
    union {
        scalar buffer[GPU_TILE][GPU_TILE / 2 + PADDING]; /* by columns, one row of each lane */
        tile_triangle triangle;
    };
    pivot_row inverse[GPU_TILE];
    int32_t at[GPU_TILE];
};

template <class Method>
union panel_memory {
    panel_product::shared ring;
    typename Method::block_memory block;
    rows_memory rows;
    int32_t source[MAX_MOVES];
};

template <class Method>
__device__ void factor_diagonal_block(const wave_view &wave, gpu_front &front, panel_tile &t) {
    gpu_progress &progress = front.progress;
    const block_outcome found =
        Method::factor_block(front, t, wave.rule, progress.searches == 0 ? BLOCK_THRESHOLD : 0);
    if (threadIdx.x != 0) return;
    progress.step.pivots = found.pivots;
    progress.step.swapped = found.swapped;
    progress.step.failed = ~first_rows(found.pivots);
    raise_flag(&progress.step.ready, wave.step);
}

/* In column k, the row that the lane has put in the buffer. */
__device__ scalar &buffered(rows_memory &s, int32_t k) { return s.buffer[k][threadIdx.x / 4]; }

/* The four lanes that share row r of the tile show each other their columns. */
__device__ void put_in_buffer(panel_tile &t, int r, rows_memory &s) {
    __syncwarp();
#pragma unroll
    for (int c = 0; c < row_tile::COLUMNS; c++) buffered(s, t.column(c)) = t.value[r][c];
    __syncwarp();
}

/* Brings the tile's columns into the diagonal block's order. */
__device__ void follow_interchanges(panel_tile &t, const gpu_front &front, rows_memory &s) {
    if (threadIdx.x < GPU_TILE) s.at[threadIdx.x] = block_order_of(front, 1 - t.half)[threadIdx.x];
    __syncthreads();
#pragma unroll
    for (int r = 0; r < row_tile::ROWS; r++) {
        put_in_buffer(t, r, s);
#pragma unroll
        for (int c = 0; c < row_tile::COLUMNS; c++) t.value[r][c] = buffered(s, s.at[t.column(c)]);
    }
    __syncthreads();
}

/* Returns whether the block has any 2×2 pivot. */
template <class Method>
__device__ bool fetch_block(rows_memory &s, matrix_view l, const scalar *d, int32_t pivots,
                            symmetry kind) {
    constexpr int STRIDE = PANEL_THREADS / GPU_TILE;
    const int32_t i = threadIdx.x % GPU_TILE, below = i < pivots ? i : 0;
    const scalar *from = &l(i, threadIdx.x / GPU_TILE);
#pragma unroll unrolled(8)
    for (int base = 0; base < GPU_TILE; base += 8) {
        if (base >= pivots || !s.triangle.has(i, base)) break;
#pragma unroll
        for (int step = 0; step < 8; step += STRIDE, from += STRIDE * l.ld) {
            const int k = base + step + (int)threadIdx.x / GPU_TILE % STRIDE;
            start_copy<1>(&s.triangle(i, k), from, k < below);
        }
    }
    end_copy_group();
    const pivot_row inverse =
        (int32_t)threadIdx.x < pivots ? Method::inverse_row(kind, d, i) : pivot_row{0, 0, i};
    if (threadIdx.x < GPU_TILE) s.inverse[i] = inverse;
    finish_copies<0>();
    return __syncthreads_or(inverse.partner != i);
}

/* A row_writer writes a lane's entries of L D and L, and notes which pivots fail in them. */
struct row_writer {
    panel_tile &t;
    rows_memory &s;
    matrix_view l;
    scalar *scaled;
    bool writes_scaled;
    int32_t pivots;
    real u;
    int32_t tested;      /* the front's rows before those of the Schur unknowns */
    unsigned failed = 0; /* a bit for each of the lane's columns */

    __device__ void write(int r, int c, scalar times_d, scalar value) {
        const int32_t k = t.column(c);
        const int64_t place = t.row(0) + k * l.ld + 8 * r;
        const bool present = (k < pivots) & (t.top + t.row(r) < t.bottom);
        times_d = t.kind.mirror(times_d);
        store_entry_to()(times_d, scaled + place, present & writes_scaled);
        store_entry_to()(value, l.values + place, present);
        failed |= (unsigned)(present & (t.top + t.row(r) < tested) & (u * magnitude(value) > 1))
                  << c;
    }

    /* With 1×1 pivots alone, straight from the registers. */
    __device__ void write_singles() {
#pragma unroll
        for (int c = 0; c < row_tile::COLUMNS; c++) {
            if (c % 4 == 0 && 4 * c >= pivots) break;
            const scalar inverse = s.inverse[t.column(c)].diagonal;
#pragma unroll
            for (int r = 0; r < row_tile::ROWS; r++)
                write(r, c, t.value[r][c], t.value[r][c] * inverse);
        }
    }

    /* With any pivots. A pair's columns can lie in two lanes, so all go through the buffer. */
    __device__ void write_any() {
        __syncthreads();
#pragma unroll
        for (int r = 0; r < row_tile::ROWS; r++) {
            put_in_buffer(t, r, s);
#pragma unroll unrolled(4, 2)
            for (int c = 0; c < count_tiles(pivots, 16) * 4; c++) {
                const pivot_row inverse = s.inverse[t.column(c)];
                const scalar own = buffered(s, t.column(c));
                write(r, c, own,
                      own * inverse.diagonal +
                          buffered(s, inverse.partner) * t.kind.mirror(inverse.beside));
            }
        }
    }

    /* A bit for each pivot of the panel that has failed. */
    __device__ unsigned long long failed_pivots() const {
        unsigned long long all = 0;
        for (unsigned left = failed; left; left &= left - 1) {
            const int32_t k = t.column(__ffs((int)left) - 1);
            all |= 1ULL << k | 1ULL << s.inverse[k].partner;
        }
        return all;
    }
};

/* The rows below the diagonal block: L D = A U₁₁⁻¹, then L, then the test. In the upper half, read
 * Uᵀ for L and Lᵀ for U. */
template <class Method>
__device__ void finish_rows(const wave_view &wave, gpu_front &front, panel_tile &t) {
    rows_memory &s = shared_as<rows_memory>();
    gpu_progress &progress = front.progress;
    const int last = Method::HALVES - 1;
    const matrix_view l = factor_of(front, t.half).from(t.top, t.left);
    const matrix_view block = factor_of(front, last - t.half).from(t.left, t.left);
    scalar *scaled = &columns_of(front, front.scaled)(t.top, t.left);
    const scalar *d = (scalar *)front.factor.d + 2 * (int64_t)t.left;
    const int32_t certain = progress.chosen_size;

    await(&progress.step.ready, wave.step);
    const int32_t pivots = progress.step.pivots;
    if (progress.step.swapped) follow_interchanges(t, front, s);
    const bool pairs = fetch_block<Method>(s, block, d, pivots, t.kind);
    if (pivots % 8) t.for_each([&](scalar &v, int, int c) { v = t.column(c) < pivots ? v : 0; });
    t.mirror();
    if (t.warp_has_work()) substitute<1>(t, s.triangle, {0, pivots});
    t.mirror();

    const real u = wave.rule.definite ? 0 : (real)wave.rule.threshold;
    row_writer rows = {t, s, l, scaled, t.half == last, pivots, u, tested_rows(&front.factor)};
    /* The short cut is long code, and complex numbers gain little by it. */
    (Method::HAS_PAIRS && pairs) || IS_COMPLEX ? rows.write_any() : rows.write_singles();
    const unsigned long long failed = rows.failed_pivots() & ~first_rows(certain);
    if (failed) atomicOr((unsigned long long *)&progress.step.failed, failed);
}

/* Sends the failed columns behind the candidates that are still worth trying, and lists all the
 * moves of the step in one half. Returns the new end of those candidates. One warp calls it. */
__device__ int32_t reorder_panel(const wave_view &wave, int32_t f, int half, span untried,
                                 int32_t kept, uint64_t failed) {
    const gpu_front &front = wave.fronts[f];
    /* The places that can change: the panel's, and from the end backwards. */
    int32_t *source = &shared_as<int32_t>();
    const int32_t first = untried.first, last = untried.end - 1;
    const auto place_of = [=](int32_t k) { return k < GPU_TILE ? first + k : last + GPU_TILE - k; };
    for (int32_t k = lane(); k < MAX_MOVES; k += WARP) source[k] = place_of(k);
    __syncwarp();
    int32_t end = untried.end;
#pragma unroll 1
    for (int32_t k = panel_width(untried) - 1; k >= kept; k--) {
        if (!(failed >> k & 1)) continue;
        end--;
        if (lane() != 0) continue;
        int32_t &other = source[end < first + GPU_TILE ? end - first : last + GPU_TILE - end];
        const int32_t displaced = other;
        other = source[k];
        source[k] = displaced;
    }
    __syncwarp();

    int32_t count = 0;
#pragma unroll 1
    for (int32_t k = lane(); k < MAX_MOVES; k += WARP) {
        const int32_t to = place_of(k), from = source[k];
        const bool exists = k < GPU_TILE ? to <= last : to >= first + GPU_TILE;
        const int32_t earlier = exists && from < first + GPU_TILE
                                    ? first + block_order_of(front, half)[from - first]
                                    : from;
        const bool moves = exists && (from != to || earlier != to);
        const unsigned movers = __ballot_sync(WHOLE_WARP, moves);
        if (moves)
            moves_of(front, half)[count + __popc(movers & ((1U << lane()) - 1))] = {to, earlier,
                                                                                    from};
        count += __popc(movers);
    }
    make_moves(wave, f, half, count, first, first + kept);
    return end;
}

/* One warp ends the step of front f. */
template <class Method>
__device__ void advance(const wave_view &wave, int32_t f, bool update_follows) {
    gpu_front &front = wave.fronts[f];
    gpu_progress p = front.progress;
    const int32_t candidates = front.factor.candidates, width = panel_width({p.done, p.end});
    const int32_t kept = p.step.failed ? __ffsll((long long)p.step.failed) - 1 : GPU_TILE;
    if (!wave.rule.definite && (p.step.swapped || kept < width)) {
        const span untried = {p.done, p.end};
#pragma unroll 1
        for (int half = 0; half < Method::HALVES; half++)
            p.end = reorder_panel(wave, f, half, untried, kept, p.step.failed);
    }
    p.done += kept;
    if (wave.rule.definite && kept < width) p.end = p.done;

    if (p.done == p.end) {
        if (p.done == candidates || wave.rule.definite)
            p.stage = ELIMINATED;
        else if (p.searches == 0 &&
                 Method::tries_again(candidates - p.done, p.done - p.round_start))
            p.end = candidates;
        else
            p.stage = AWAITING_SEARCH;
        p.round_start = p.done;
    }
    const int32_t depth = p.done - p.applied, remaining = candidates - p.done;
    const bool updates = p.stage == TRYING_PANELS
                             ? update_follows && min(depth, remaining) >= MIN_UPDATE
                             : p.stage == AWAITING_SEARCH && depth > 0;
    __syncwarp();
    if (lane() == 0) {
        gpu_progress &stored = front.progress;
        stored.stage = p.stage, stored.done = p.done, stored.end = p.end;
        stored.round_start = p.round_start;
        stored.was_applied = p.applied, stored.applied = updates ? p.done : p.applied;
        stored.chosen_nulls = stored.chosen_size = stored.step.finished = 0;
        stored.step.tickets = 0;
    }
    if (p.stage == TRYING_PANELS) queue_panel(wave, f, front.factor, {p.done, p.end});
    if (p.stage == AWAITING_SEARCH) wave.queue_run(SEARCHED_COLUMNS, f, remaining);
    if (updates) wave.queue_product(UPDATE_TILES, f, front.factor.rows - p.done, remaining, depth);
}

template <class Method>
__device__ void work_on_panel(const wave_view &wave, gpu_task task, bool update_follows) {
    gpu_front &front = wave.fronts[task.front];
    const span untried = {front.progress.done, front.progress.end};
    const span panel = {untried.first, untried.first + panel_width(untried)};
    const int32_t others = Method::HALVES * tiles_below(front.factor, untried);
    /* The first to come takes the diagonal tile, so the others wait for a block that is running. */
    const int32_t ticket = draw_ticket(&front.progress.step.tickets);
    const bool diagonal = ticket == 0;
    const int32_t below = max(ticket - 1, 0) / Method::HALVES,
                  half = max(ticket - 1, 0) % Method::HALVES;
    panel_tile t(diagonal ? panel : span{panel.end + below * GPU_TILE, front.factor.rows}, panel,
                 half, diagonal, symmetry{Method::HALVES == 1 && wave.hermitian});
    panel_product earlier(shared_as<panel_product::shared>(), front, t,
                          {front.progress.applied, panel.first});
    if (t.warp_has_work()) t.visit_assembled(front, t.in_assembled(front), load_entry_from());
    earlier.subtract_from(t);
    __syncthreads();
    if (diagonal)
        factor_diagonal_block<Method>(wave, front, t);
    else
        finish_rows<Method>(wave, front, t);
    __syncthreads();
    if (warp() != 0) return;
    const int32_t before = lane() == 0 ? count_in(&front.progress.step.finished) : 0;
    __syncwarp();
    if (__shfl_sync(WHOLE_WARP, before, 0) == others)
        advance<Method>(wave, task.front, update_follows);
}

template <class Method>
__global__ void __launch_bounds__(PANEL_THREADS, PANEL_RESIDENT)
    try_panels(const wave_view wave, bool update_follows) {
    follow_previous_kernel();
    wave.drain<2>(PANEL_TILES + 2 * (wave.step % 2),
                  [&](gpu_task task) { work_on_panel<Method>(wave, task, update_follows); });
}

/* eliminate_by is the operation `eliminate`. */
template <class Method>
void eliminate_by(gpu *g, const gpu_factors *factors, const gpu_wave *wave, int32_t steps) {
    const profiler_range range("eliminate");
    wave_view view = view_of(g, factors, wave);
    for (int32_t k = 1; k <= steps; k++) {
        /* The last step that was foreseen should leave nothing to update. */
        view.step = ++g->step;
        const bool update_follows =
            view.step - g->updated_at >= STEPS_AN_UPDATE && view.step != steps;
        if (update_follows) g->updated_at = view.step;
        launch(g, try_panels<Method>,
               {blocks_to_drain(g, view, PANEL_RESIDENT), PANEL_THREADS,
                bytes_on_any_card<panel_memory<Method>>()},
               view, update_follows);
        if (!factors->rule.definite) move_rows(g, view);
        if (update_follows) update_candidates(g, view);
    }
}

} // namespace

#endif
