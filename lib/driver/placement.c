/* A model of the time to a first solution, from the tree and from what the machine says of itself:
 * the host's threads and vector width, and the card's rates. Nothing is timed, so the choice, and
 * with it every bit of the result, is the same for the same calls in the same process. */
#include "lib/driver/placement.h"

#include <math.h>

/* The host. An entry of L is first touched, written, and read in the solve; threads share only a
 * part of that time. */
#define CORE_FLOPS_A_LANE 3e9
#define CORE_SECONDS_AN_ENTRY 2e-8
#define HOST_SECONDS_AN_ENTRY 1.5e-9
/* What a core streams from memory, and how many of them that can feed. */
#define CORE_BYTES_A_SECOND 8e9
enum { STREAMING_CORES = 8, VECTORS_AN_ITERATION = 12 };
/* Before there is a tree, in shares of METIS's time: our own ordering's work, and what stays serial
 * of the analysis; and the host's factorization at one unknown a vertex, which grows with the
 * square of that number. */
#define DISSECTION_SHARE 0.25
#define SERIAL_SHARE 0.05
#define FACTORING_SHARE 0.04

/* The GPU: the shares of its peaks that it reaches, and what it takes whatever the sizes. */
#define GPU_SHARE_OF_FLOPS 0.5
#define GPU_SHARE_OF_BYTES 0.4
#define GPU_BYTES_AN_ENTRY 64.0
#define GPU_BYTES_A_CONTRIBUTED_ENTRY 16.0
#define GPU_SECONDS_A_WAVE 1e-4
#define GPU_SECONDS_A_CHAINED_PIVOT 6e-7
#define GPU_SECONDS_A_FACTORIZATION 0.002
#define GPU_SECONDS_AN_ITERATION 2e-5
#define GPU_SECONDS_TO_JOIN 0.01 /* a process that has started it */
#define GPU_SECONDS_TO_START 0.3

/* A card that is not open yet is taken for the best: if that would lose, none is started. */
static const gpu_rates best_card = {.double_flops = 67e12, .float_flops = 67e12, .bytes = 3.35e12};

/* With fewer edges a vertex than a plane mesh has, the graph is much like a tree and hardly fills.
 */
#define MIN_DEGREE 3.5

/* The unknowns of a batch that a GPU, once started, is likely to get. */
#define LARGE_BATCH 2.5e5

/* Every front that stays on the host sends its contribution over the bus and splits the solve. That
 * costs more than a card with strong doubles takes for even the smallest front. Beside a weak one,
 * the host works too if that promises to save a fifth of the time. */
#define SHARE_WORTH_DIVIDING 0.8
#define BUS_BYTES_A_SECOND 1e10
#define LEAST_THRESHOLD 1e6
enum { THRESHOLDS = 24 }; /* that are tried, each twice the last */

/* The start runs beside the ordering, so it pays if the host would not be through by its end; or,
 * in a process that has started the GPU, if the host would factor for longer than it takes to join.
 */
bool worth_starting_gpu(const options *settings, int threads, graph_size size) {
    const double device = settings->value[OPTION_DEVICE];
    if (device != DEVICE_AUTO) return device == DEVICE_GPU;
    const double vertices = (double)size.vertices, edges = (double)size.edges;
    const ordering_choice ordering = (ordering_choice)settings->value[OPTION_ORDERING];
    if (ordering == ORDER_NATURAL || edges <= MIN_DEGREE * vertices) return false;
    const bool serial = ordering_for(ordering, size) == ORDER_METIS;
    const double analysis = serial ? 1 : DISSECTION_SHARE / threads + SERIAL_SHARE;
    const double width = (double)size.unknowns / vertices;
    const double factoring = metis_seconds(size) * FACTORING_SHARE * width * width;
    const bool pays = metis_seconds(size) * analysis + factoring > GPU_SECONDS_TO_START ||
                      (factoring > GPU_SECONDS_TO_JOIN && gpu_is_running());
    return pays && has_gpu_module();
}

int32_t copies_for_gpu(const options *settings, int64_t n) {
    const double device = settings->value[OPTION_DEVICE], members = settings->value[OPTION_BATCH];
    const bool is_likely = device == DEVICE_AUTO && members > 1 &&
                           members * (double)n >= LARGE_BATCH && gpu_is_running() &&
                           has_gpu_module();
    return device == DEVICE_GPU || is_likely ? (int32_t)members : 0;
}

static double flops_of(gpu_rates card, bool floats) {
    return floats ? card.float_flops : card.double_flops;
}

bool is_fast_card(const gpu_link *link) {
    const gpu_rates card = link->ops->rates(link->device);
    const bool floats = link->run->front_kernels->real_bits < 64;
    return 10 * flops_of(card, floats) > flops_of(best_card, floats) &&
           10 * card.bytes > best_card.bytes;
}

/* The real numbers in a scalar. A product takes the square of that, and a lane holds a scalar. */
static double parts(const runtime *run) { return run->kernels->type < COMPLEX_SYMMETRIC ? 1 : 2; }

static double host_seconds(const runtime *run, const factor_forecast *f) {
    const double lanes = run->front_kernels->vector_lanes;
    return parts(run) * f->flops / (CORE_FLOPS_A_LANE * lanes * run->threads) +
           f->entries * (HOST_SECONDS_AN_ENTRY + CORE_SECONDS_AN_ENTRY / run->threads);
}

static double gpu_seconds(const runtime *run, gpu_rates card, bool floats,
                          const factor_forecast *f) {
    const double bytes =
        f->entries * GPU_BYTES_AN_ENTRY + f->contribution_entries * GPU_BYTES_A_CONTRIBUTED_ENTRY;
    return parts(run) * parts(run) * f->flops / (GPU_SHARE_OF_FLOPS * flops_of(card, floats)) +
           bytes / (GPU_SHARE_OF_BYTES * card.bytes) + f->depth * GPU_SECONDS_A_WAVE +
           f->chained_pivots * GPU_SECONDS_A_CHAINED_PIVOT + GPU_SECONDS_A_FACTORIZATION;
}

static bool pays_for_start(double gain, bool running) {
    return gain > GPU_SECONDS_TO_JOIN && has_gpu_module() &&
           (gain > GPU_SECONDS_TO_START || running || gpu_is_running());
}

/* A division is a threshold, and the time that it promises. */
typedef struct {
    double threshold, seconds;
} division;

/* first_threshold_over returns the number of the lowest one that leaves the front to the host. */
static int first_threshold_over(const assembly_tree *tree, int32_t f) {
    const double ratio = f < tree->fronts ? front_flops(tree, f) / LEAST_THRESHOLD : INFINITY;
    return ratio < 1 ? 0 : (int)fmin(logb(ratio) + 1, THRESHOLDS);
}

/* The two sides work at once, but the GPU still has its largest front to do when the host ends. */
static division divide_work(const runtime *run, gpu_rates card, const assembly_tree *tree,
                            const factor_forecast *all, division best) {
    const int halves = run->front_kernels->halves;
    factor_forecast more[THRESHOLDS + 1] = {{0}}, on_host = {0}, on_gpu = *all;
    for (int32_t f = 0; f < tree->fronts; f++) {
        const int own = first_threshold_over(tree, f);
        const double passed = halves * count_entries(border_rows(tree, f), 0);
        more[own].flops += halves * front_flops(tree, f);
        more[own].entries += count_stored(halves, own_pivots(tree, f), border_rows(tree, f));
        more[own].contribution_entries += passed;
        more[max32(own, first_threshold_over(tree, tree->parent[f]))].contribution_entries -=
            passed;
    }
    const double last = gpu_seconds(run, card, false,
                                    &(factor_forecast){.flops = halves * all->largest_front_flops});
    const double wanted = SHARE_WORTH_DIVIDING * best.seconds;
    for (int k = 0; k < THRESHOLDS && ldexp(LEAST_THRESHOLD, k) <= all->largest_front_flops; k++) {
        on_host.flops += more[k].flops, on_gpu.flops -= more[k].flops;
        on_host.entries += more[k].entries, on_gpu.entries -= more[k].entries;
        on_host.contribution_entries += more[k].contribution_entries;
        const double sending =
            on_host.contribution_entries * (double)run->kernels->scalar_bytes / BUS_BYTES_A_SECOND;
        const double seconds = fmax(host_seconds(run, &on_host) + sending + last,
                                    gpu_seconds(run, card, false, &on_gpu));
        if (seconds < fmin(wanted, best.seconds))
            best = (division){ldexp(LEAST_THRESHOLD, k), seconds};
    }
    return best;
}

static division best_division(const gpu_link *link, const assembly_tree *tree,
                              const factor_forecast *forecast) {
    const runtime *run = link->run;
    const gpu_rates card = link->device ? link->ops->rates(link->device) : best_card;
    const division whole = {0,
                            gpu_seconds(run, card, run->front_kernels->real_bits < 64, forecast)};
    const bool may_divide = tree && !tree->levels && link->device && has_weak_doubles(link);
    return may_divide ? divide_work(run, card, tree, forecast, whole) : whole;
}

mf_status open_gpu(const options *settings, gpu_link *link) {
    if (link_open(link, (int)settings->value[OPTION_GPU_DEVICE])) return MF_OK;
    return report(link->run, MF_GPU_FAILED, "no GPU can be used: %s", link->trouble);
}

/* Under device=auto, a threshold that the user chose is the user's word on what pays. */
mf_status choose_threshold(const options *settings, const assembly_tree *tree,
                           const factor_forecast *forecast, gpu_link *link, bool arrays_on_gpu,
                           double *threshold) {
    const double device = settings->value[OPTION_DEVICE];
    const double chosen = settings->value[OPTION_GPU_THRESHOLD];
    const bool by_model = device == DEVICE_AUTO && chosen == AUTOMATIC;
    const double on_host = by_model ? host_seconds(link->run, forecast) : INFINITY;
    *threshold = INFINITY;
    if (by_model ? !link->device &&
                       !pays_for_start(on_host - best_division(link, NULL, forecast).seconds,
                                       arrays_on_gpu)
                 : device == DEVICE_CPU ||
                       (device == DEVICE_AUTO && forecast->largest_front_flops < chosen))
        return MF_OK;
    if (open_gpu(settings, link) != MF_OK) return status_of(link->run);
    const division best = chosen == AUTOMATIC
                              ? best_division(link, arrays_on_gpu ? NULL : tree, forecast)
                              : (division){chosen};
    if (best.seconds < on_host) *threshold = best.threshold;
    return MF_OK;
}

/* An iteration streams the matrix and a dozen vectors. The root of n is about as many as a mesh
 * needs. */
static bool iterating_pays(const csr_matrix *a, const gpu_link *link, bool running) {
    const runtime *run = link->run;
    const double scalar_bytes = (double)run->kernels->scalar_bytes;
    const double bytes = (double)a->start[a->n] * (scalar_bytes + sizeof(int32_t)) +
                         VECTORS_AN_ITERATION * scalar_bytes * a->n;
    const gpu_rates card = link->device ? link->ops->rates(link->device) : best_card;
    const double on_host = bytes / (CORE_BYTES_A_SECOND * min32(run->threads, STREAMING_CORES));
    const double on_gpu = bytes / (GPU_SHARE_OF_BYTES * card.bytes) + GPU_SECONDS_AN_ITERATION;
    const double gain = sqrt(a->n) * (on_host - on_gpu);
    return link->device ? gain > 0 : pays_for_start(gain, running);
}

mf_status place_iteration(const options *settings, const csr_matrix *a, gpu_link *link,
                          bool arrays_on_gpu, double *threshold) {
    const double device = settings->value[OPTION_DEVICE];
    *threshold = INFINITY;
    if (a->n == 0 || device == DEVICE_CPU ||
        (device == DEVICE_AUTO && !iterating_pays(a, link, arrays_on_gpu)))
        return MF_OK;
    const mf_status status = open_gpu(settings, link);
    if (status == MF_OK) *threshold = 0;
    return status;
}
