/* One step of every large front in a wave: a few panels, with the a-posteriori threshold test.
 *
 * A block takes either the diagonal tile of a panel, or a strip of rows through the panels that lie
 * before its diagonal. It updates each tile, left-looking, with the pivots that `assembled` has not
 * yet seen. A panel's diagonal tile waits only for the strip of its own rows, so it is factored
 * while the rows below are still at the panels before: that is the look-ahead. `assembled` is not
 * written, so a pivot that fails costs nothing to take back, and nor do the panels after it. A
 * block gives those up once it has heard of the failure. No block gives up an earlier one, so what
 * is kept does not depend on when it hears.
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
#include "kernels/cuda/step_end.cuh"

namespace {

/* A third block would leave the diagonal one too few registers, and gain nothing for it. */
constexpr int PANEL_RESIDENT = 2;
using panel_product = product<row_tile, 3, true>;

template <class Method>
union panel_memory {
    panel_product::shared ring;
    typename Method::block_memory block;
    rows_memory rows;
    end_memory end;
};

/* copy_to_block returns a copy in shared memory, complete after the next barrier. A block that
 * waits for a flag loses its cache, and would else fetch the record anew before all else. */
__device__ const gpu_front &copy_to_block(const gpu_front &front) {
    __shared__ gpu_front copy;
    static_assert(sizeof copy <= PANEL_THREADS * sizeof(int32_t));
    if (threadIdx.x < sizeof copy / sizeof(int32_t))
        ((int32_t *)&copy)[threadIdx.x] = ((const int32_t *)&front)[threadIdx.x];
    return copy;
}

/* A panel_worker is one block's share of a front's step. */
template <class Method>
struct panel_worker {
    const wave_view &wave;
    const gpu_task &task;
    const gpu_front &front; /* as the step began */

    /* These come from shared memory each time, since the tile leaves no registers for them. */
    __device__ step_shape shape() const { return {front.factor, front.progress}; }
    __device__ uint32_t *failing() const { return &wave.fronts[task.front].progress.step.failing; }

    __device__ symmetry kind() const { return {Method::HALVES == 1 && wave.hermitian}; }

    /* These two return false if the panel has been given up. */
    __device__ bool await_rows(int panel, int half, int32_t panels) const {
        return panels <= 0 ||
               !(await(&record_of(front, half, panel).solved, flag_of(wave, panels)) &
                 FLAG_GIVEN_UP);
    }

    __device__ bool await_both_halves(int panel, int32_t panels) const {
        return await_rows(panel, 0, panels) &&
               (Method::HALVES == 1 || await_rows(panel, 1, panels));
    }

    /* The last panel before its own comes late, so the earlier pivots are applied first. */
    __device__ bool update_diagonal(int panel, panel_tile &t) const {
        const int32_t late = max(t.left - GPU_TILE, shape().columns.first);
        if (t.warp_has_work()) t.visit_assembled(front, t.in_assembled(front), load_entry_from());
#pragma unroll 1
        for (int is_late = 0; is_late <= min(panel, 1); is_late++) {
            if (!await_both_halves(panel, panel - 1 + is_late)) return false;
            panel_product(shared_as<panel_product::shared>(), front, t,
                          is_late ? span{late, t.left} : span{front.progress.applied, late})
                .subtract_from(t);
            /* Looking takes time, so a front without recent failures does it half as often. */
            const bool looks = is_late && (front.progress.reach < STEP_PANELS || panel % 2 == 0);
            if (__syncthreads_or(looks && __ldcg(failing()) & ((1 << panel) - 1))) return false;
        }
        return true;
    }

    __device__ void factor_diagonal(int panel) const {
        panel_tile t(shape().panel(panel), shape().panel(panel), 0, BOTH_TRIANGLES, kind());
        const double good = front.progress.searches == 0 ? BLOCK_THRESHOLD : 0;
        const bool is_wanted = update_diagonal(panel, t);
        const block_outcome found =
            is_wanted ? Method::factor_block(front, panel, t, wave.rule, good) : block_outcome{};
        if (threadIdx.x != 0) return;
        panel_record &record = record_of(front, 0, panel);
        const row_set failed = ~first_rows(found.pivots);
        record.failed[0] = (uint32_t)failed, record.failed[1] = (uint32_t)(failed >> 32);
        if (found.pivots < length(shape().panel(panel))) atomicOr(failing(), 1U << panel);
        raise_flag(
            &record.factored,
            flag_of(wave, is_wanted ? found.pivots + found.swapped * FLAG_SWAPPED : FLAG_GIVEN_UP));
    }

    /* It returns whether the next panel is worth trying. `flag` is the diagonal block's, as last
     * seen. */
    __device__ bool solve_tile(span rows, int half, int panel, int32_t flag) const {
        panel_record &record = record_of(front, 0, panel);
        const bool is_factored = flag >= flag_of(wave);
        if (is_factored ? flag & FLAG_GIVEN_UP : !await_rows(panel, 1 - half, panel)) return false;
        panel_tile t(rows, shape().panel(panel), half, BELOW_DIAGONAL, kind());
        panel_product earlier(shared_as<panel_product::shared>(), front, t,
                              {front.progress.applied, t.left});
        if (t.warp_has_work()) t.visit_assembled(front, t.in_assembled(front), load_entry_from());
        if (t.right < min(shape().columns.end, t.top))
            panel_tile(rows, shape().panel(panel + 1), half, BELOW_DIAGONAL, kind())
                .prefetch_assembled(front);
        earlier.subtract_from(t);
        __syncthreads();
        if (!is_factored) flag = await(&record.factored, flag_of(wave));
        if (flag & FLAG_GIVEN_UP) return false;

        const block_outcome found = outcome_in(flag);
        const row_set failed = finish_rows<Method>(front, panel, found, wave.rule, t);
        if (failed) {
            atomicOr(&record.failed[0], (uint32_t)failed);
            atomicOr(&record.failed[1], (uint32_t)(failed >> 32));
            atomicOr(failing(), 1U << panel);
        }
        return !__syncthreads_or(failed != 0) && found.pivots == GPU_TILE;
    }

    /* Strip k has the rows of panel k, or lies below them all. */
    __device__ void solve_strip(int32_t strip, int half) const {
        __shared__ int32_t seen[STEP_PANELS];
        const bool is_below = strip >= shape().panels;
        const span rows =
            is_below ? shape().strip_below(strip - shape().panels) : shape().panel(strip);
        if ((int32_t)threadIdx.x < shape().panels)
            seen[threadIdx.x] = wait_for_flag(&record_of(front, 0, threadIdx.x).factored, 0);
        __syncthreads();
        bool goes_on = true;
#pragma unroll 1
        for (int panel = 0; goes_on && panel < min(strip, shape().panels); panel++) {
            goes_on = solve_tile(rows, half, panel, seen[panel]);
            if (!is_below && threadIdx.x == 0)
                raise_flag(&record_of(front, half, strip).solved,
                           flag_of(wave, goes_on ? panel + 1 : FLAG_GIVEN_UP));
        }
    }

    /* Each task waits only for those of earlier tickets, whose blocks are running. */
    __device__ void work(int32_t ticket) const {
        constexpr int H = Method::HALVES;
        const int32_t below = ticket - 1 - (H + 1) * (shape().panels - 1);
        const int32_t panel = (ticket + H) / (H + 1), turn = (ticket + H) % (H + 1);
        if (below < 0 && turn == H)
            factor_diagonal(panel);
        else
            solve_strip(below < 0 ? panel : shape().panels + below / H,
                        below < 0 ? turn : below % H);
    }
};

template <class Method>
__global__ void __launch_bounds__(PANEL_THREADS, PANEL_RESIDENT)
    try_panels(const wave_view wave, bool update_follows) {
    follow_previous_kernel();
    wave.drain<STEP_ROUNDS>(PANEL_TILES + wave.step % 2, [&](const gpu_task &task, auto) {
        const auto step = [&] { return &wave.fronts[task.front].progress.step; };
        const gpu_front &front = copy_to_block(wave.fronts[task.front]);
        const int32_t ticket = draw_ticket(&step()->tickets);
        panel_worker<Method>{wave, task, front}.work(ticket);
        __syncthreads();
        const int32_t others = step_shape(front.factor, front.progress).tasks(Method::HALVES) - 1;
        const bool is_last =
            __syncthreads_or(threadIdx.x == 0 && count_in(&step()->finished) == others);
        if (is_last) end_step<Method>(wave, task.front, front, update_follows);
    });
}

/* eliminate_by is the operation `eliminate`. */
template <class Method>
void eliminate_by(gpu *g, const gpu_factors *factors, const gpu_wave *wave, int32_t steps) {
    const profiler_range range("eliminate");
    wave_view view = view_of(g, factors, wave);
    for (int32_t k = 1; k <= steps; k++) {
        /* The last step that was foreseen should leave nothing to update. */
        view.step = ++g->step;
        const int32_t beyond = view.step - foreseen_steps(&wave->total);
        const bool update_follows = beyond < 0 || beyond % STEPS_AN_UPDATE == 1;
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
