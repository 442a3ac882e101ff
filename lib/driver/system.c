/* The life of a linear system, and of the parts that it holds. */
#include "lib/driver/system.h"

void init_system(linear_system *s) {
    *s = (linear_system){.settings = default_options()};
    adopt_scalar_type(s, 0);
    s->run.times.spans.memory.counter = &s->run.host_memory;
    workspace_init(&s->space, &s->run.host_memory);
    link_init(&s->link, &s->run);
    init_factors(&s->stored, &s->link);
    factorization_init(&s->factoring, &s->run, &s->matrix, &s->tree, &s->space, &s->stored);
    solve_context_init(&s->solving, &s->run, &s->matrix, &s->tree, &s->space, &s->stored);
}

void destroy_system(linear_system *s) {
    forget_matrix(s);
    workspace_destroy(&s->space);
    link_close(&s->link);
}

void begin_call(linear_system *s) {
    const int threads = (int)s->settings.value[OPTION_THREADS];
    clear_reports(&s->run);
    orient(&s->solving, 0);
    restart_progress(&s->run.progress);
    s->run.times.recording = s->settings.value[OPTION_TIMELINE] != 0;
    s->link.products = (gpu_products)s->settings.value[OPTION_GPU_PRODUCTS];
    s->run.limits = limits_of(&s->settings);
    s->run.threads = usable_threads(threads ? threads : default_threads());
}

mf_status blame_gpu(linear_system *s, mf_status status) {
    if (!link_error(&s->link)) return status;
    forgive(&s->run);
    return link_status(&s->link);
}

mf_status end_call(linear_system *s, mf_status status) {
    if (!link_error(&s->link)) return status;
    s->run.notes[0] = '\0';
    status = blame_gpu(s, status);
    if (lies_on_gpu(s)) forget_factors(s);
    link_close(&s->link);
    return status;
}

void free_factor_memory(linear_system *s) {
    factorization_clear(&s->factoring);
    workspace_clear(&s->space);
}

void forget_factors(linear_system *s) {
    solve_context_clear(&s->solving);
    free_factor_memory(s);
    forget_values(&s->matrix);
    leave_gpu(&s->matrix);
}

void forget_matrix(linear_system *s) {
    forget_factors(s);
    s->run.repeated = NULL;
    arena_free(&s->tree.memory);
    s->tree = (assembly_tree){0};
    clear_matrix(&s->matrix);
    restart_timeline(&s->run.times);
    s->run.host_memory.peak = s->run.host_memory.bytes;
    s->run.disk_bytes = 0;
    s->link.memory.peak = s->link.memory.bytes;
}

void adopt_scalar_type(linear_system *s, int type) {
    s->run.kernels = host_kernels_for(type);
    s->run.front_kernels = host_front_kernels_for(LDLT, type);
}

void adopt_front_type(linear_system *s, bool in_floats) {
    const int type = s->run.kernels->type | (in_floats ? OF_FLOATS : 0);
    const host_front_kernels *kernels = host_front_kernels_for(s->tree.kind, type);
    if (kernels == s->run.front_kernels) return;
    free_factor_memory(s);
    s->run.front_kernels = kernels;
}

void leave_other_gpu(linear_system *s) {
    gpu_link *link = &s->link;
    if (!link->device ||
        link->number == device_meant(link, (int)s->settings.value[OPTION_GPU_DEVICE]))
        return;
    if (has_gpu_copy(&s->matrix) || streams(&s->stored.gpu)) forget_factors(s);
    link_close(link);
}

bool iterates(const linear_system *s) {
    return s->settings.value[OPTION_METHOD] != METHOD_DIRECT && s->matrix.schur.count == 0;
}

bool needs_factors(const linear_system *s) {
    return !iterates(s) || s->settings.value[OPTION_PRECONDITIONER] == BY_FACTORS;
}

mf_status choose_side(linear_system *s, bool arrays_on_gpu, double *threshold) {
    return needs_factors(s)
               ? choose_threshold(&s->settings, s->stored.elsewhere ? NULL : &s->tree, &s->forecast,
                                  &s->link, arrays_on_gpu, threshold)
               : place_iteration(&s->settings, &s->matrix.csr, &s->link, arrays_on_gpu, threshold);
}
