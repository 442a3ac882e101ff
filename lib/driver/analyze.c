/* Builds a system's tree: at the analysis, while the GPU starts; and again, once the values have
 * drifted so far that their delayed pivots cost more than a new ordering. */
#include "lib/analysis/pairs.h"
#include "lib/driver/system.h"

/* A matching and an ordering take as long as so many flops an entry, on the host and on a GPU. */
#define REPAIR_FLOPS_ON_HOST 3e3
#define REPAIR_FLOPS_ON_GPU 3e5

static bool wants_gpu_started(void *system, graph_size size) {
    const linear_system *s = system;
    return !s->run.remote && worth_starting_gpu(&s->settings, s->run.threads, size);
}

/* start_gpu runs on the caller's thread, since the current device is that thread's. It reports
 * nothing: the factorization meets any failure again. */
static void start_gpu(linear_system *s, bool is_chosen) {
    gpu_link *link = &s->link;
    if (!link_open(link, (int)s->settings.value[OPTION_GPU_DEVICE])) return;
    link_enter(link, "send the pattern");
    kernels_of(link)->load_code(link->device);
    if (is_mixed(&s->run)) link->ops->kernels[s->run.front_kernels->type]->load_code(link->device);
    if (is_chosen || is_fast_card(link)) copy_pattern_to_gpu(&s->matrix, link);
    link_leave(link);
}

static void start_gpu_beside_ordering(void *system) {
    linear_system *s = system;
    s->link.stage.on_one_thread = true;
    start_gpu(s, s->settings.value[OPTION_DEVICE] == DEVICE_GPU);
    s->link.stage.on_one_thread = false;
}

void prepare_gpu(linear_system *s) {
    double threshold;
    const bool is_planned = !needs_factors(s) || is_built(&s->tree);
    if (!s->run.remote && is_planned && choose_side(s, false, &threshold) == MF_OK &&
        threshold == 0) {
        const int64_t timed = begin_span(&s->run.times, "send the pattern");
        start_gpu(s, true);
        if (needs_factors(s)) place_fronts(&s->factoring, (placement){threshold}, false);
        end_span(&s->run.times, timed);
    }
    end_call(s, MF_OK);
    forgive(&s->run);
}

static void adopt_tree(linear_system *s, assembly_tree tree, bool is_matched) {
    arena_free(&s->tree.memory);
    s->tree = tree;
    s->fitness = (tree_fitness){s->fitness.orderings + 1, is_matched};
    if (is_built(&tree)) s->forecast = forecast_factors(&s->run, &s->tree);
}

/* Only a pivot that may be delayed needs a partner, and a fixed ordering gives it none. */
static bool needs_pairs(const linear_system *s, pivot_rule rule, ordering_choice ordering) {
    return s->matrix.valid && s->matrix.scaling.has_weak_diagonal && !rule.definite &&
           !is_fixed(ordering);
}

mf_status order_system(linear_system *s, const void *values, ordering_request ordering,
                       bool wanted) {
    const attempt first = first_attempt(s, &(const char *){NULL});
    adopt_front_type(s, first.in_floats);
    pivot_pairs pairs = {.memory.counter = &s->run.host_memory};
    assembly_tree tree = {0};
    mf_status status = values ? load_on_host(&s->matrix, values) : MF_OK;
    const bool matches = values && wanted && needs_pairs(s, first.request.rule, ordering.choice);
    if (matches) status = find_pairs(&s->run, &s->matrix.csr, &pairs);
    if (values) forget_values(&s->matrix);
    if (status == MF_OK && wanted)
        status = analyze_pattern(
            &s->run, &s->matrix, ordering, pairs.partner,
            &(overlapped_task){s, wants_gpu_started, start_gpu_beside_ordering}, &tree);
    arena_free(&pairs.memory);
    if (status != MF_OK) arena_free(&tree.memory);
    adopt_tree(s, status == MF_OK && wanted ? tree : (assembly_tree){.n = s->matrix.csr.n},
               matches);
    return status;
}

mf_status share_system(linear_system *s, const linear_system *source) {
    adopt_scalar_type(s, source->run.kernels->type);
    if (share_pattern(&s->run, &source->matrix, &s->matrix) != MF_OK) return status_of(&s->run);
    adopt_front_type(s, first_attempt(s, &(const char *){NULL}).in_floats);
    assembly_tree tree = source->tree;
    tree.memory = arena_share(&source->tree.memory, &s->run.host_memory);
    adopt_tree(s, tree, source->fitness.is_matched);
    return MF_OK;
}

double tolerated_flops(const linear_system *s, const attempt *a) {
    if (!needs_pairs(s, a->request.rule, s->tree.ordering)) return INFINITY;
    if (!s->fitness.is_matched) return 0;
    const double an_entry =
        isinf(a->where.gpu_threshold) ? REPAIR_FLOPS_ON_HOST : REPAIR_FLOPS_ON_GPU;
    const double repair = an_entry * (double)s->matrix.csr.start[s->matrix.csr.n];
    return ldexp(fmax(fmax(s->forecast.flops, s->fitness.first_flops), repair),
                 s->fitness.futile_matchings);
}

/* Without the memory for a new tree the old one serves, only more slowly. */
mf_status repair_pairs(linear_system *s) {
    const csr_matrix *a = matrix_on_host(&s->matrix);
    pivot_pairs pairs = {.memory.counter = &s->run.host_memory};
    mf_status status = link_status(&s->link);
    if (status == MF_OK) status = find_pairs(&s->run, a, &pairs);
    s->fitness = (tree_fitness){s->fitness.orderings, true, 0, 0,
                                s->fitness.futile_matchings + s->fitness.is_matched};
    if (status == MF_OK && worth_reordering(&s->run, a, &pairs, &s->tree)) {
        assembly_tree tree;
        free_factor_memory(s);
        status = analyze_pattern(&s->run, &s->matrix,
                                 (ordering_request){s->tree.ordering, .for_gpu = s->tree.for_gpu},
                                 pairs.partner, NULL, &tree);
        if (status == MF_OK)
            adopt_tree(s, tree, true);
        else
            arena_free(&tree.memory);
    }
    arena_free(&pairs.memory);
    if (status == MF_NO_MEMORY) forgive(&s->run);
    return status_of(&s->run);
}
