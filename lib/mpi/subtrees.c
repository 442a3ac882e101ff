/* What a process does by itself: it takes one of the node's GPUs, and factors its own subtrees. */
#include "lib/mpi/mpi.h"

#include <dlfcn.h>
#include <omp.h>

/* The driver is asked, since the module could tell only by opening each. It stays loaded. */
static int count_gpus(void) {
    void *driver = dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL);
    if (!driver) return 0;
    int (*start)(unsigned) = NULL, (*get_count)(int *) = NULL, count = 0;
    *(void **)&start = dlsym(driver, "cuInit");
    *(void **)&get_count = dlsym(driver, "cuDeviceGetCount");
    return start && get_count && start(0) == 0 && get_count(&count) == 0 ? count : 0;
}

/* A process that has started a GPU by itself keeps that one. */
static void choose_gpu(mpi_state *a) {
    double *value = a->subtrees.settings.value;
    if (value[OPTION_DEVICE] == DEVICE_CPU || value[OPTION_GPU_DEVICE] != AUTOMATIC ||
        a->node_size == 1)
        return;
    if (a->gpu_count < 0) a->gpu_count = gpu_is_running() ? 0 : count_gpus();
    if (a->gpu_count > 1) value[OPTION_GPU_DEVICE] = a->node_rank % a->gpu_count;
}

/* With so many flops a process, the time that it takes to look for a GPU does not count. */
#define FLOPS_FOR_A_GPU 3e11

bool expects_gpu(mpi_state *a) {
    const double device = a->subtrees.settings.value[OPTION_DEVICE];
    if (device != DEVICE_AUTO) return device == DEVICE_GPU;
    return a->system->forecast.flops > FLOPS_FOR_A_GPU * a->group.size && has_gpu_module() &&
           count_gpus() > 0;
}

static factor_forecast forecast_subtrees(const mpi_state *a) {
    const assembly_tree *tree = &a->subtrees.tree;
    const int halves = shared_kernels(a)->halves;
    factor_forecast own = {.depth = a->system->forecast.depth};
    for (int32_t f = 0; f < tree->fronts; f++) {
        if (a->plan.elsewhere[f]) continue;
        own.entries += count_stored(halves, own_pivots(tree, f), border_rows(tree, f));
        own.contribution_entries += halves * count_entries(border_rows(tree, f), 0);
        own.flops += halves * front_flops(tree, f);
        own.largest_front_flops = fmax(own.largest_front_flops, front_flops(tree, f));
    }
    own.chained_pivots = a->system->forecast.chained_pivots / a->group.size;
    return own;
}

/* The leader's work stands for that of all. */
static int forward_progress(void *context, const mf_progress *progress) {
    mpi_state *a = context;
    const double more = fmax(0, progress->done - a->told_flops);
    a->told_flops += more;
    return !add_progress(&a->system->run.progress, more * a->group.size);
}

/* The shared fronts' products are cuBLAS's. Unasked, it is loaded for so many flops a process. */
#define FLOPS_WORTH_CUBLAS 5e10

bool start_shared_products(mpi_state *a) {
    gpu_link *link = &a->subtrees.link;
    const mapping *map = &a->plan.map;
    double flops = 0;
    for (const shared_front *plan = map->shared; plan < map->shared + map->shared_count; plan++)
        if (plan->processes.first <= a->group.rank && a->group.rank < plan->processes.end)
            flops += shared_kernels(a)->halves * front_flops(&a->subtrees.tree, plan->front) /
                     length(plan->processes);
    if (link->products == PRODUCTS_OWN ||
        flops <= (link->products == PRODUCTS_AUTO ? FLOPS_WORTH_CUBLAS : 0))
        return false;
    if (link->ops->vendor->start_blas(link->device, false)) return true;
    add_note(&a->subtrees.run,
             "the shared fronts stay on the host, since cuBLAS cannot be loaded or started");
    return false;
}

void start_own_gpu(mpi_state *a) {
    linear_system *s = &a->subtrees;
    adopt_front_type(s, first_attempt(s, &(const char *){NULL}).in_floats);
    s->forecast = forecast_subtrees(a);
    choose_gpu(a);
    double threshold = INFINITY;
    if (needs_factors(s) && choose_side(s, false, &threshold) == MF_OK && isfinite(threshold)) {
        link_enter(&s->link, "start");
        s->link.ops->kernels[shared_kernels(a)->type]->load_code(s->link.device);
        if (start_shared_products(a)) warm_up_blas(&s->link);
        link_leave(&s->link);
    }
    end_call(s, MF_OK);
    clear_reports(&s->run);
}

mf_status factor_subtrees(mpi_state *a, factor_request request) {
    linear_system *s = &a->subtrees;
    const bool is_watched = is_leader(&a->group) && a->system->run.progress.callback;
    a->told_flops = 0;
    s->run.progress.callback = is_watched ? forward_progress : NULL;
    s->run.progress.context = a;
    restart_progress(&s->run.progress);
    s->forecast = forecast_subtrees(a);
    choose_gpu(a);
    leave_other_gpu(s);
    s->factoring.inflow =
        (contribution_source){a->plan.map.crossing_count ? receive_crossings : NULL, a};
    const attempt first = {BARE_FACTORS, .where = {NAN}, .in_floats = is_mixed(&s->run),
                           .request = request};
    mf_status status = end_call(s, run_attempts(s, first));
    s->run.progress.callback = NULL;
    status = end_crossings(a, status);
    if (a->factors.arrivals != NOT_COMING) return adopt_reports(a, status);
    clear_reports(&s->run);
    return MF_OK;
}

mf_status adopt_reports(mpi_state *a, mf_status status) {
    runtime *own = &a->subtrees.run, *run = a->group.run;
    if (own->notes[0]) add_note(run, "%s", own->notes);
    if (status != MF_OK && status_of(run) == MF_OK) run->failure = own->failure;
    clear_reports(own);
    return status;
}

void with_team(const mpi_state *a, char *scratch, void (*work)(void *context, host_team team),
               void *context) {
    const bool flushes_subnormals = scratch;
    blas_serial_begin();
#pragma omp parallel num_threads(gather_team(a->subtrees.run.threads, INFINITY))
    {
        const thread_counts callers_setting = blas_thread_begin();
        const unsigned callers_mode = flushes_subnormals ? flush_subnormals_begin() : 0;
#pragma omp master
        work(context, (host_team){omp_get_num_threads(), scratch});
#pragma omp barrier
        if (flushes_subnormals) flush_subnormals_end(callers_mode);
        blas_thread_end(callers_setting);
    }
    blas_serial_end();
}
