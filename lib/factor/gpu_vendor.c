/* The contributions of the largest fronts by cuBLAS. Our kernel gathers the children as ever, and
 * one product a band then subtracts the pivots' share. The host must know each such front's pivots,
 * so the run is synchronous. */
#include "kernels/vendor.h"
#include "lib/factor/gpu.h"

/* A smaller product does not pay for the host's wait, and for the second pass over its result. */
enum { VENDOR_SIDE = 256 };
/* A card's doubles are weak if its floats are so many times as fast. */
#define WEAK_DOUBLES 8.0

static bool suits_vendor(const factorization *work, const gpu_wave *wave, int32_t f) {
    return is_left_to_vendor(wave, own_pivots(work->tree, f), border_rows(work->tree, f));
}

bool choose_vendor(const factorization *work) {
    const gpu_storage *stored = &work->result->gpu;
    const wave_plan *plan = &stored->plan;
    bool is_wanted = false;
    for (int32_t k = 0; work->asks_for_vendor && !is_wanted && k < plan->fronts; k++)
        is_wanted = suits_vendor(work, &(gpu_wave){.vendor_side = VENDOR_SIDE}, plan->front[k]);
    const bool has_started =
        is_wanted && stored->link->ops->vendor->start_blas(stored->link->device);
    if (is_wanted && !has_started)
        add_note(work->run, "took gpu_products=own, since cuBLAS cannot be loaded or started");
    for (int32_t w = 0; w < plan->count; w++)
        plan->waves[w].device.vendor_side = has_started ? VENDOR_SIDE : 0;
    return has_started;
}

static void subtract_half(gpu_link *link, const gpu_front *front, int half, char *values) {
    const host_front_kernels *kernels = link->run->front_kernels;
    const gpu_rates rates = link->ops->rates(link->device);
    const dense_front *factor = &front->factor;
    const contribution c =
        contribution_shape(factor->candidates - factor->pivots, factor->rows - factor->candidates);
    const int64_t size = kernels->scalar_bytes;
    const char *down = half ? front->scaled : factor->l, *across = half ? factor->l : front->scaled;
    for (int32_t first = 0; first < c.border; first += BAND_COLUMNS) {
        const int32_t j = c.delayed + first;
        const dense_product product = {
            .type = kernels->type,
            .rows = c.border - first,
            .columns = min32(BAND_COLUMNS, c.border - first),
            .depth = factor->pivots,
            .a = down + (factor->candidates + first) * size,
            .b = across + (factor->candidates + first) * size,
            .c = values +
                 (half * gpu_contribution_bytes(c, size) + (column_offset(&c, j) + j) * size),
            .lda = factor->ld,
            .ldb = factor->ld,
            .ldc = c.ld - rows_cut(&c, j),
            .transposes_b = true,
            .may_emulate = WEAK_DOUBLES * rates.double_flops < rates.float_flops};
        link->ops->vendor->subtract_product(link->device, &product);
    }
}

/* A wave has its fronts with the most pivots first. Their records are read while the GPU is idle.
 */
mf_status contribute(gpu_factoring *state, const planned_wave *wave) {
    gpu_link *link = state->link;
    const factorization *work = state->work;
    const gpu_wave *w = &wave->device;
    int32_t deep = 0, count = 0;
    while (w->vendor_side > 0 && deep < w->count &&
           own_pivots(work->tree, state->front[deep]) >= w->vendor_side)
        deep++;
    SCOPED arena scratch = {.counter = &work->run->host_memory};
    gpu_front *records = deep > 0 ? arena_allocate(&scratch, deep, sizeof *records) : NULL;
    if (scratch.failed) return out_of_memory(work->run, "factoring");
    for (int32_t k = 0; records && k < deep; k++)
        if (suits_vendor(work, w, state->front[k]))
            download(link, &records[count++], state->device->fronts + state->front[k],
                     sizeof *records);
    front_kernels_of(link)->contribute(link->device, state->device, w);
    for (int32_t k = 0; k < count && !link_error(link); k++)
        for (int half = 0; half < state->device->halves && records[k].factor.pivots > 0; half++)
            subtract_half(link, &records[k], half,
                          w->large_contributions + records[k].contribution_at);
    return MF_OK;
}
