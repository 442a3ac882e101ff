/* Builds a system's tree: at the analysis, while the GPU starts; and again, once the values have
 * drifted so far that their delayed pivots cost more than a new ordering. */
#include "lib/analysis/block_form.h"
#include "lib/driver/system.h"

/* A matching and an ordering take as long as so many flops an entry, on the host and on a GPU. */
#define REPAIR_FLOPS_ON_HOST 3e3
#define REPAIR_FLOPS_ON_GPU 3e5

/* The matching of a small matrix takes longer than several factorizations. So one whose diagonal is
 * only a little weak waits for it until the delays double the work. */
enum { SMALL_ENTRIES = 50000 };

/* From here on some front is likely to be large enough for cuBLAS, where that is asked for. */
enum { UNKNOWNS_FOR_CUBLAS = 20000 };

static bool is_small_matrix(const sparse_matrix *a) {
    return a->csr.start[a->csr.n] <= SMALL_ENTRIES;
}

static bool wants_gpu_started(void *system, graph_size size) {
    const linear_system *s = system;
    return !s->run.remote && worth_starting_gpu(&s->settings, s->run.threads, size);
}

/* start_gpu runs on the caller's thread, since the current device is that thread's. It reports
 * nothing: the factorization meets any failure again. */
static void start_gpu(linear_system *s, bool is_chosen, bool gets_matrix, bool loads_blas) {
    gpu_link *link = &s->link;
    if (!link_open(link, (int)s->settings.value[OPTION_GPU_DEVICE])) return;
    link_enter(link, "send the pattern");
    kernels_of(link)->load_code(link->device);
    if (is_mixed(&s->run)) link->ops->kernels[s->run.front_kernels->type]->load_code(link->device);
    if (gets_matrix && (is_chosen || is_fast_card(link))) copy_pattern_to_gpu(&s->matrix, link);
    if (loads_blas) warm_up_blas(link);
    link_leave(link);
}

static void start_gpu_beside_ordering(void *system) {
    linear_system *s = system;
    s->link.stage.team.size = 1;
    start_gpu(s, s->settings.value[OPTION_DEVICE] == DEVICE_GPU,
              s->settings.value[OPTION_GPU_THRESHOLD] <= 0,
              s->link.products >= PRODUCTS_CUBLAS && s->matrix.csr.n >= UNKNOWNS_FOR_CUBLAS);
    s->link.stage.team.size = 0;
}

void prepare_gpu(linear_system *s) {
    double threshold;
    const bool is_planned = !needs_factors(s) || is_built(&s->tree);
    if (!s->run.remote && is_planned && choose_side(s, false, &threshold) == MF_OK &&
        isfinite(threshold)) {
        const int64_t timed = begin_span(&s->run.times, "send the pattern");
        start_gpu(s, true, threshold == 0, false);
        if (needs_factors(s)) place_fronts(&s->factoring, (placement){threshold}, false);
        end_span(&s->run.times, timed);
    }
    end_call(s, MF_OK);
    forgive(&s->run);
}

void adopt_tree(linear_system *s, assembly_tree tree, bool is_matched,
                const factor_forecast *forecast) {
    arena_free(&s->tree.memory);
    s->tree = tree;
    s->matrix.valid &= ~ON_PEERS; /* the rows get new owners */
    s->fitness = (tree_fitness){s->fitness.orderings + 1, is_matched};
    adopt_front_type(s, is_mixed(&s->run));
    if (is_built(&tree)) s->forecast = forecast ? *forecast : forecast_factors(&s->run, &s->tree);
}

/* Only a pivot that may be delayed needs a partner, and a fixed ordering gives it none. */
static bool needs_pairs(const linear_system *s, pivot_rule rule, ordering_choice ordering) {
    return s->matrix.valid && s->matrix.scaling.has_weak_diagonal && !rule.definite &&
           !is_fixed(ordering);
}

static mf_status order_symmetric(linear_system *s, ordering_request ordering, bool matches,
                                 const overlapped_task *overlapped, assembly_tree *tree) {
    pivot_pairs pairs = {.memory.counter = &s->run.host_memory};
    mf_status status = matches ? find_pairs(&s->run, &s->matrix.csr, &pairs) : MF_OK;
    if (status == MF_OK)
        status = analyze_pattern(&s->run, &s->matrix, ordering, pairs.partner, overlapped, tree);
    arena_free(&pairs.memory);
    return status;
}

/* A block triangular form serves neither a Schur complement nor several processes. */
static bool must_stay_whole(const linear_system *s) {
    return s->matrix.schur.count > 0 || s->run.remote;
}

static mf_status order_general(linear_system *s, ordering_request ordering,
                               const overlapped_task *overlapped, assembly_tree *tree) {
    block_form form = {.memory.counter = &s->run.host_memory};
    mf_status status = find_block_form(&s->run, &s->matrix,
                                       must_stay_whole(s) || s->settings.value[OPTION_BATCH] > 1,
                                       is_fixed(ordering.choice), &form);
    if (status == MF_OK)
        status = analyze_blocks(&s->run, &s->matrix, &form, ordering, overlapped, tree);
    arena_free(&form.memory);
    return status;
}

/* Without values, a pattern that could be a symmetric matrix's is taken for one. */
mf_status order_system(linear_system *s, const void *values, ordering_request ordering,
                       bool wanted) {
    sparse_matrix *a = &s->matrix;
    const attempt first = first_attempt(s, &(const char *){NULL});
    adopt_front_type(s, first.in_floats);
    const overlapped_task overlapped = {s, wants_gpu_started, start_gpu_beside_ordering};
    assembly_tree tree = {0};
    const bool needs_values = values && !are_plain_values(a, values, is_small_matrix(a));
    mf_status status = needs_values ? load_on_host(a, values) : MF_OK;
    const bool is_general = a->valid ? a->form == GENERAL_FORM
                                     : !values && a->may_be_unsymmetric && mark_sides(a, NULL) < 1;
    const bool matches =
        values && wanted && (is_general || needs_pairs(s, first.request.rule, ordering.choice));
    if (status == MF_OK && wanted)
        status = is_general ? order_general(s, ordering, &overlapped, &tree)
                            : order_symmetric(s, ordering, matches, &overlapped, &tree);
    if (values) forget_values(a);
    if (status != MF_OK) arena_free(&tree.memory);
    adopt_tree(s, status == MF_OK && wanted ? tree : (assembly_tree){.n = a->csr.n}, matches, NULL);
    return status;
}

mf_status share_system(linear_system *s, const linear_system *source) {
    adopt_scalar_type(s, source->run.kernels->type);
    if (share_pattern(&s->run, &source->matrix, &s->matrix) != MF_OK) return status_of(&s->run);
    adopt_front_type(s, first_attempt(s, &(const char *){NULL}).in_floats);
    assembly_tree tree = source->tree;
    tree.memory = arena_share(&source->tree.memory, &s->run.host_memory);
    adopt_tree(s, tree, source->fitness.is_matched, NULL);
    return MF_OK;
}

double tolerated_flops(const linear_system *s, const attempt *a) {
    if (s->tree.kind == LDLT && !needs_pairs(s, a->request.rule, s->tree.ordering)) return INFINITY;
    const double entries = (double)s->matrix.csr.start[s->matrix.csr.n];
    if (!s->fitness.is_matched)
        return s->tree.kind == LDLT && is_small_matrix(&s->matrix) ? s->forecast.flops : 0;
    const double an_entry =
        isinf(a->where.gpu_threshold) ? REPAIR_FLOPS_ON_HOST : REPAIR_FLOPS_ON_GPU;
    const double repair = an_entry * entries;
    return ldexp(fmax(fmax(s->forecast.flops, s->fitness.first_flops), repair),
                 s->fitness.futile_matchings);
}

/* A matching counts as futile until it has led to a new tree. */
static void count_futile_matching(linear_system *s) {
    s->fitness = (tree_fitness){s->fitness.orderings, true, 0, 0,
                                s->fitness.futile_matchings + s->fitness.is_matched};
}

/* Without the memory for a new tree the old one serves, only more slowly. */
mf_status repair_pairs(linear_system *s) {
    const csr_matrix *a = matrix_on_host(&s->matrix);
    pivot_pairs pairs = {.memory.counter = &s->run.host_memory};
    mf_status status = link_status(&s->link);
    if (status == MF_OK) status = find_pairs(&s->run, a, &pairs);
    count_futile_matching(s);
    if (status == MF_OK && worth_reordering(&s->run, a, &pairs, &s->tree)) {
        assembly_tree tree;
        free_factor_memory(s);
        status =
            analyze_pattern(&s->run, &s->matrix,
                            (ordering_request){s->tree.ordering, .gpu_copies = s->tree.gpu_copies},
                            pairs.partner, NULL, &tree);
        if (status == MF_OK)
            adopt_tree(s, tree, true, NULL);
        else
            arena_free(&tree.memory);
    }
    arena_free(&pairs.memory);
    if (status == MF_NO_MEMORY) forgive(&s->run);
    return status_of(&s->run);
}

/* Without the memory for that the old tree serves, only more slowly. */
void split_large_fronts(linear_system *s) {
    if (s->tree.is_loaded || s->matrix.is_forest) return;
    const front_limit limit = limit_fronts(&s->factoring);
    if (!has_fronts_over(&s->tree, limit)) return;
    free_factor_memory(s);
    forget_plans(&s->solving);
    if (split_fronts(limit, &s->tree)) s->forecast = forecast_factors(&s->run, &s->tree);
}

/* An ordering is of the rows, and stays good while they keep their columns. */
static ordering_request ordering_after(const assembly_tree *tree, const block_form *form) {
    const bool keeps = is_fixed(tree->ordering) || has_diagonal(tree, form);
    return (ordering_request){tree->ordering, keeps ? tree->original : NULL, tree->fresh_flops,
                              .gpu_copies = tree->gpu_copies};
}

static bool suits_form(linear_system *s, const block_form *form) {
    const assembly_tree *tree = &s->tree;
    return tree->kind == LDU && !tree->is_loaded && tree->is_whole == form->is_whole &&
           max32(tree->levels, 1) == form->levels && has_diagonal(tree, form) &&
           !worth_reordering(&s->run, &s->matrix.csr, &(pivot_pairs){.partner = form->partner},
                             tree);
}

mf_status reshape_tree(linear_system *s, bool whole) {
    const bool is_general = s->matrix.form == GENERAL_FORM;
    need_whole_pattern(&s->run);
    if (is_general || s->run.remote) matrix_on_host(&s->matrix);
    if (link_status(&s->link) != MF_OK) return status_of(&s->run);
    block_form form = {.memory.counter = &s->run.host_memory};
    mf_status status = is_general
                           ? find_block_form(&s->run, &s->matrix, whole || must_stay_whole(s),
                                             is_fixed(s->tree.ordering), &form)
                           : MF_OK;
    if (status == MF_OK && is_general && suits_form(s, &form)) {
        count_futile_matching(s);
    } else if (status == MF_OK) {
        const ordering_request ordering = ordering_after(&s->tree, is_general ? &form : NULL);
        assembly_tree tree = {0};
        free_factor_memory(s);
        status = is_general ? analyze_blocks(&s->run, &s->matrix, &form, ordering, NULL, &tree)
                            : analyze_pattern(&s->run, &s->matrix, ordering, NULL, NULL, &tree);
        if (status == MF_OK)
            adopt_tree(s, tree, is_general, NULL);
        else
            arena_free(&tree.memory);
    }
    arena_free(&form.memory);
    return status;
}
