#include "lib/placement.h"

#include <math.h>
#include <string.h>

/* A coarse model of the machine, in seconds; it errs towards the host. */
#define CORE_SECONDS_A_FLOP (1 / 25e9)
#define CORE_SECONDS_AN_ENTRY 4e-9
#define GPU_SECONDS_A_FLOP (1 / 2e12)
#define GPU_SECONDS_AN_ENTRY 6e-10 /* mostly its way home */
#define GPU_SECONDS_A_FACTORIZATION 0.02
#define GPU_SECONDS_TO_START 1.0

/* Ordering this many unknowns takes about as long as starting the GPU. */
enum { UNKNOWNS_THAT_HIDE_THE_START = 250000 };

/* Every front that stays on the host sends its contribution over the bus, which costs more than
 * the GPU takes for even the smallest front. */
#define AUTOMATIC_THRESHOLD 0.0

bool worth_starting_gpu(const options *settings, int64_t n) {
    const double device = settings->value[OPTION_DEVICE];
    return device == DEVICE_GPU || (device == DEVICE_AUTO && n >= UNKNOWNS_THAT_HIDE_THE_START);
}

static bool gpu_pays(const runtime *run, const factor_forecast *forecast, bool started) {
    const double on_host =
        (forecast->flops * CORE_SECONDS_A_FLOP + forecast->entries * CORE_SECONDS_AN_ENTRY) /
        run->threads;
    return on_host > forecast->flops * GPU_SECONDS_A_FLOP +
                         forecast->entries * GPU_SECONDS_AN_ENTRY + GPU_SECONDS_A_FACTORIZATION +
                         (started ? 0 : GPU_SECONDS_TO_START);
}

/* Under device=auto, a threshold that the user chose is the user's word on what pays. */
static bool wants_gpu(const runtime *run, const options *settings, const factor_forecast *forecast,
                      const gpu_link *link) {
    const double device = settings->value[OPTION_DEVICE];
    const double threshold = settings->value[OPTION_GPU_THRESHOLD];
    if (device != DEVICE_AUTO) return device == DEVICE_GPU;
    if (threshold != AUTOMATIC) return forecast->largest_front_flops >= threshold;
    return gpu_pays(run, forecast, link->device);
}

static mf_status factorize_with_gpu(factorization *work, const options *settings, pivot_rule rule,
                                    gpu_link *link, factor_facts *facts) {
    if (!link_open(link, (int)settings->value[OPTION_GPU_DEVICE]))
        return report(work->run, MF_GPU_FAILED, "no GPU can be used: %s", link->trouble);
    const double chosen = settings->value[OPTION_GPU_THRESHOLD];
    const mf_status status =
        factorize(work, rule, link, chosen == AUTOMATIC ? AUTOMATIC_THRESHOLD : chosen, facts);
    if (status == MF_GPU_FAILED) link_close(link);
    if (status == MF_NO_MEMORY) link_free_memory(link);
    return status;
}

mf_status factorize_as_placed(factorization *work, const options *settings, pivot_rule rule,
                              const factor_forecast *forecast, gpu_link *link,
                              factor_facts *facts) {
    runtime *run = work->run;
    if (!wants_gpu(run, settings, forecast, link))
        return factorize(work, rule, NULL, INFINITY, facts);

    mf_status status = factorize_with_gpu(work, settings, rule, link, facts);
    if (settings->value[OPTION_DEVICE] == DEVICE_GPU ||
        (status != MF_GPU_FAILED && status != MF_NO_MEMORY))
        return status;
    char reason[MESSAGE_BYTES];
    memcpy(reason, run->message, sizeof reason);
    status = factorize(work, rule, NULL, INFINITY, facts);
    return status == MF_OK ? report(run, MF_OK, "factored on the host, since %s", reason) : status;
}
