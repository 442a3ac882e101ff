/* The operations on a wave before and after its panels. */
#include "kernels/cuda/wave.cuh"

wave_view view_of(const gpu *g, const gpu_factors *factors, const gpu_wave *wave) {
    return {*factors, *wave, g->step, has_large_tiles(g)};
}

void assemble_wave(gpu *g, const gpu_factors *factors, const gpu_wave *wave,
                   void (*factor_small_fronts)(gpu *g, const wave_view &wave)) {
    const profiler_range range("assemble");
    g->step = 0;
    const wave_view view = view_of(g, factors, wave);
    lay_out(g, view);
    factor_small_fronts(g, view);
    assemble_large_fronts(g, view);
}

void survey(gpu *g, const gpu_factors *factors, const gpu_wave *wave, const gpu_wave *next) {
    const profiler_range range("survey");
    if (!factors->asynchronous)
        clear(g, &factors->report->open, sizeof(gpu_report) - offsetof(gpu_report, open));
    if (wave) close_large_fronts(g, view_of(g, factors, wave));
    if (next) measure_wave(g, factors, next);
}

void contribute(gpu *g, const gpu_factors *factors, const gpu_wave *wave) {
    const profiler_range range("contribute");
    form_contributions(g, view_of(g, factors, wave));
}
