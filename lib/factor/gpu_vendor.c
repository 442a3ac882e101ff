/* The largest fronts by cuBLAS and cuSOLVER. Our kernel gathers a contribution's children as ever,
 * and one product a band then subtracts the pivots' share. A root whose pivots go in order and must
 * be positive gets a Cholesky factorization. The host must know each such front's record, so the
 * run is synchronous. */
#include "kernels/vendor.h"
#include "lib/factor/gpu.h"

/* A smaller product does not pay for the host's wait, and for the second pass over its result. */
enum { VENDOR_SIDE = 256, VENDOR_ROOT = 512 };
/* cuSOLVER counts a matrix's entries in 32 bits. */
enum { LARGEST_ROOT = 46000 };
/* On weak doubles, products that would take so long pay for loading cuBLAS. */
#define SECONDS_WORTH_EMULATING 1.0

static bool suits_vendor(const factorization *work, const gpu_wave *wave, int32_t f) {
    return is_left_to_vendor(wave, own_pivots(work->tree, f), border_rows(work->tree, f));
}

static double flops_left_to_vendor(const factorization *work, gpu_wave wave) {
    const wave_plan *plan = &work->result->gpu.plan;
    double flops = 0;
    for (const int32_t *f = plan->front; f < plan->front + plan->fronts; f++)
        if (suits_vendor(work, &wave, *f)) flops += front_flops(work->tree, *f);
    return flops * work->run->front_kernels->halves;
}

static bool choose_blas(const factorization *work, gpu_link *link) {
    const gpu_wave wave = {.vendor_side = VENDOR_SIDE};
    if (link->products == PRODUCTS_AUTO)
        return has_weak_doubles(link) &&
               flops_left_to_vendor(work, wave) >
                   SECONDS_WORTH_EMULATING * link->ops->rates(link->device).double_flops &&
               link->ops->vendor->start_blas(link->device, true);
    if (link->products == PRODUCTS_OWN || flops_left_to_vendor(work, wave) == 0) return false;
    const bool must_emulate = link->products == PRODUCTS_EMULATED;
    if (link->ops->vendor->start_blas(link->device, must_emulate)) return true;
    add_note(work->run, "took gpu_products=own, since cuBLAS cannot be loaded or started%s",
             must_emulate ? ", or cannot emulate doubles" : "");
    return false;
}

static bool choose_solver(const factorization *work, gpu_link *link) {
    const pivot_rule rule = work->request.rule;
    const host_front_kernels *kernels = work->run->front_kernels;
    const gpu_wave wave = {.vendor_root = VENDOR_ROOT};
    if (link->products < PRODUCTS_CUBLAS || !rule.definite || rule.any_sign ||
        kernels->type & COMPLEX_SYMMETRIC || streams(&work->result->gpu))
        return false;
    const double flops = flops_left_to_vendor(work, wave);
    if (flops == 0 || flops > count_flops(LARGEST_ROOT, 0)) return false;
    if (link->ops->vendor->start_solver(link->device)) return true;
    add_note(work->run,
             "took our own kernels for the root, since cuSOLVER cannot be loaded or started");
    return false;
}

bool choose_vendor(const factorization *work) {
    const gpu_storage *stored = &work->result->gpu;
    const bool has_blas = choose_blas(work, stored->link),
               has_solver = choose_solver(work, stored->link);
    for (int32_t w = 0; w < stored->plan.count; w++) {
        stored->plan.waves[w].device.vendor_side = has_blas * VENDOR_SIDE;
        stored->plan.waves[w].device.vendor_root = has_solver * VENDOR_ROOT;
    }
    return has_blas || has_solver;
}

/* A wave has its fronts with the most pivots first. This returns those with at least so many. */
static span deep_fronts(const gpu_factoring *state, const planned_wave *wave, int32_t pivots) {
    span deep = {wave->first_front, wave->first_front};
    while (pivots > 0 && length(deep) < wave->device.count &&
           own_pivots(state->work->tree, state->plan->front[deep.end]) >= pivots)
        deep.end++;
    return deep;
}

mf_status factor_roots(gpu_factoring *state, const planned_wave *wave) {
    gpu_link *link = state->link;
    const span deep = deep_fronts(state, wave, wave->device.vendor_root);
    for (int32_t k = deep.first; k < deep.end; k++) {
        const int32_t f = state->plan->front[k], order = own_pivots(state->work->tree, f);
        if (border_rows(state->work->tree, f) > 0) continue;
        gpu_front root;
        download(link, &root, state->device->fronts + f, sizeof root);
        if (link_error(link)) break;
        dense_job job = {FIND_CHOLESKY,
                         link->run->front_kernels->type,
                         {root.assembled[0], root.factor.ld, order, order}};
        job.work_bytes = link->ops->vendor->work_bytes(link->device, &job);
        if (!(job.work = link_borrow(link, job.work_bytes)))
            return gpu_is_full(link, "factor the root");
        link->ops->vendor->run_job(link->device, &job);
        front_kernels_of(link)->adopt_cholesky(link->device, state->device, f, order, job.work);
        link_return(link, link->borrowed_count - 1);
    }
    return link_status(link);
}

static void subtract_half(gpu_link *link, const gpu_front *front, int half, char *values) {
    const host_front_kernels *kernels = link->run->front_kernels;
    const dense_front *factor = &front->factor;
    const contribution c =
        contribution_shape(factor->candidates - factor->pivots, factor->rows - factor->candidates);
    const int64_t size = kernels->scalar_bytes;
    const char *down = half ? front->scaled : factor->l, *across = half ? factor->l : front->scaled;
    for (int32_t first = 0; first < c.border; first += BAND_COLUMNS) {
        const int32_t j = c.delayed + first;
        const dense_product product = {.type = kernels->type,
                                       .rows = c.border - first,
                                       .columns = min32(BAND_COLUMNS, c.border - first),
                                       .depth = factor->pivots,
                                       .a = down + (factor->candidates + first) * size,
                                       .b = across + (factor->candidates + first) * size,
                                       .c = values + (half * gpu_contribution_bytes(c, size) +
                                                      (column_offset(&c, j) + j) * size),
                                       .lda = factor->ld,
                                       .ldb = factor->ld,
                                       .ldc = c.ld - rows_cut(&c, j),
                                       .transposes_b = true,
                                       .emulated = emulation_of(link)};
        link->ops->vendor->subtract_product(link->device, &product);
    }
}

/* The records are read while the GPU is idle. */
mf_status contribute(gpu_factoring *state, const planned_wave *wave) {
    gpu_link *link = state->link;
    const factorization *work = state->work;
    const gpu_wave *w = &wave->device;
    const span deep = deep_fronts(state, wave, w->vendor_side);
    int32_t count = 0;
    SCOPED arena scratch = {.counter = &work->run->host_memory};
    gpu_front *records =
        length(deep) > 0 ? arena_allocate(&scratch, length(deep), sizeof *records) : NULL;
    if (scratch.failed) return out_of_memory(work->run, "factoring");
    for (int32_t k = deep.first; records && k < deep.end; k++)
        if (suits_vendor(work, w, state->plan->front[k]))
            download(link, &records[count++], state->device->fronts + state->plan->front[k],
                     sizeof *records);
    front_kernels_of(link)->contribute(link->device, state->device, w);
    for (int32_t k = 0; k < count && !link_error(link); k++)
        for (int half = 0; half < state->device->halves && records[k].factor.pivots > 0; half++)
            subtract_half(link, &records[k], half,
                          w->large_contributions + records[k].contribution_at);
    return MF_OK;
}
