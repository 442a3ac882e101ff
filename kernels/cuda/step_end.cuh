/* The end of a front's step. It keeps the pivots before the first failure, sends the failed columns
 * to the back, and queues what comes next. */
#ifndef KERNELS_CUDA_STEP_END_CUH
#define KERNELS_CUDA_STEP_END_CUH
#include "kernels/cuda/panel_rows.cuh"
#include "kernels/cuda/progress.cuh"

namespace {

constexpr int PANEL_WARPS = PANEL_THREADS / WARP;

/* With fewer pivots to apply or candidates to update, the panels do as well themselves. */
constexpr int32_t MIN_UPDATE_DEPTH = 3 * GPU_TILE, MIN_UPDATED = 2 * GPU_TILE;
/* Steps that were not foreseen gain little, so an update follows only one of so many. A front that
 * waits for it takes a panel at a time. */
constexpr int32_t STEPS_AN_UPDATE = 4;
static_assert(MIN_UPDATE_DEPTH + STEP_COLUMNS + STEPS_AN_UPDATE * GPU_TILE + MIN_UPDATED <=
              SCALED_LEAD);

/* A step's flags lie above those of all earlier steps. What is added to that says what they say. */
constexpr int32_t FLAG_SWAPPED = 1 << 7, FLAG_GIVEN_UP = 1 << 8, FLAGS_A_STEP = 1 << 9;

__device__ inline int32_t flag_of(const wave_view &wave, int32_t news = 0) {
    return wave.step * FLAGS_A_STEP + news;
}

__device__ inline block_outcome outcome_in(int32_t flag) {
    return {flag % FLAG_SWAPPED, (flag & FLAG_SWAPPED) != 0};
}

struct end_memory {
    int32_t source[PANEL_WARPS][MAX_MOVES];
};

/* Sends the panel's failed columns behind the candidates that are still worth trying, and lists all
 * its moves in one half. One warp calls it. */
__device__ void reorder_panel(const wave_view &wave, int32_t f, const gpu_front &front, int half,
                              int panel, span untried, int32_t kept, row_set failed) {
    panel_record &record = record_of(front, half, panel);
    /* The places that can change: the panel's, and from the end backwards. */
    int32_t *source = shared_as<end_memory>().source[warp()];
    const int32_t first = untried.first, last = untried.end - 1;
    const auto place_of = [=](int32_t k) { return k < GPU_TILE ? first + k : last + GPU_TILE - k; };
    for (int32_t k = lane(); k < MAX_MOVES; k += WARP) source[k] = place_of(k);
    __syncwarp();
#pragma unroll 1
    for (int32_t end = untried.end - 1; lane() == 0 && failed; end--) {
        const int32_t k = GPU_TILE - 1 - __clzll((long long)failed);
        failed &= ~only(k);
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
        const int32_t earlier =
            exists && from < first + GPU_TILE ? first + record.order[from - first] : from;
        const bool moves = exists && (from != to || earlier != to);
        const unsigned movers = __ballot_sync(WHOLE_WARP, moves);
        if (moves)
            record.moves[count + __popc(movers & ((1U << lane()) - 1))] = {to, earlier, from};
        count += __popc(movers);
    }
    make_moves(wave, f, front, half, panel, count, first + kept);
}

/* One warp records that the candidates are now so far, and queues the front's next work. */
template <class Method>
__device__ void advance(const wave_view &wave, int32_t f, const gpu_front &before, span untried,
                        int32_t reach, bool update_follows) {
    const int32_t candidates = before.factor.candidates;
    gpu_progress p = before.progress;
    p.step = {0, 0, 0, p.done};
    p.done = untried.first, p.end = untried.end;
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
    const bool is_due = depth >= MIN_UPDATE_DEPTH && remaining >= MIN_UPDATED;
    const bool updates = p.stage == TRYING_PANELS ? update_follows && is_due
                                                  : p.stage == AWAITING_SEARCH && depth > 0;
    p.reach = is_due && !updates ? 1 : reach;
    if (lane() == 0) {
        gpu_progress &stored = wave.fronts[f].progress;
        stored.stage = p.stage, stored.done = p.done, stored.end = p.end;
        stored.round_start = p.round_start, stored.reach = p.reach;
        stored.was_applied = p.applied, stored.applied = updates ? p.done : p.applied;
        stored.chosen_nulls = stored.chosen_size = 0;
        stored.step = p.step;
    }
    if (p.stage == TRYING_PANELS) queue_step(wave, f, {before.factor, p});
    if (p.stage == AWAITING_SEARCH) wave.queue_run(SEARCHED_COLUMNS, f, remaining);
    if (updates)
        wave.queue_product(UPDATE_TILES, f, {p.done, before.factor.rows}, candidates, depth);
}

/* The last block of a front's step ends it. The panels after the first failing one mean nothing,
 * and the next step then stops there too. Without a failure it tries one more. */
template <class Method>
__device__ void end_step(const wave_view &wave, int32_t f, const gpu_front &before,
                         bool update_follows) {
    const step_shape shape(before.factor, before.progress);
    const panel_record &of_lane = record_of(before, 0, min(lane(), shape.panels - 1));
    const int32_t flag = of_lane.factored;
    const row_set bits = (of_lane.failed[0] | (row_set)of_lane.failed[1] << 32) &
                         first_rows(length(shape.panel(min(lane(), shape.panels - 1))));
    const unsigned swapped = __ballot_sync(WHOLE_WARP, outcome_in(flag).swapped);
    const int last = __ffs((int)__ballot_sync(WHOLE_WARP, bits || lane() == shape.panels - 1)) - 1;
    const row_set failed = __shfl_sync(WHOLE_WARP, bits, last);
    const span columns = shape.panel(last);
    const int32_t kept = failed ? lowest(failed) : length(columns), done = columns.first + kept;
    const int32_t end = before.progress.end;
    const bool is_whole = length(shape.columns) == before.progress.reach * GPU_TILE;
    if (warp() == PANEL_WARPS - 1)
        advance<Method>(
            wave, f, before, {done, failed && wave.rule.definite ? done : end - __popcll(failed)},
            failed ? last + 1 : min(before.progress.reach + is_whole, STEP_PANELS), update_follows);
#pragma unroll 1
    for (int k = warp(); !wave.rule.definite && k < Method::HALVES * (last + 1); k += PANEL_WARPS) {
        const int panel = k / Method::HALVES;
        const bool fails = failed && panel == last;
        const span own = shape.panel(panel);
        if (fails || swapped >> panel & 1)
            reorder_panel(wave, f, before, k % Method::HALVES, panel,
                          fails ? span{own.first, end} : own, fails ? kept : length(own),
                          fails ? failed : 0);
    }
}

} // namespace

#endif
