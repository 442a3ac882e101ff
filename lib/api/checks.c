/* Refuses a call that comes at the wrong time, or with the wrong arrays. */
#include "lib/api/solver.h"

#include <inttypes.h>

mf_status check_environment(mf_solver *s) {
    if (!s->environment_mistake[0]) return MF_OK;
    return report(run_of(s), MF_BAD_CALL, "in MFSOLVE_OPTIONS: %s", s->environment_mistake);
}

mf_status require_own_order(mf_solver *s, const char *call) {
    if (!s->system.matrix.is_loaded) return MF_OK;
    return report(run_of(s), MF_BAD_CALL,
                  "%s needs mf_analyze_* after mf_load, since saved factors do not keep the order "
                  "of the entries",
                  call);
}

mf_status require_system(mf_solver *s, const char *call) {
    if (!has_values(&s->system) || needs_factors(&s->system))
        if (require_whole_factors(s, call) != MF_OK) return MF_BAD_CALL;
    if (s->system.matrix.valid) return MF_OK;
    return report(run_of(s), MF_BAD_CALL,
                  "%s has no matrix, since the last mf_update_values failed", call);
}

mf_status require_analysis(mf_solver *s, const char *call) {
    if (is_analyzed(&s->system)) return MF_OK;
    return report(run_of(s), MF_BAD_CALL, "%s needs a successful mf_analyze_* first", call);
}

mf_status require_factors(mf_solver *s, const char *call) {
    if (has_factors(&s->system)) return MF_OK;
    if (s->batch) return report(run_of(s), MF_BAD_CALL, "%s is not available for a batch", call);
    if (has_values(&s->system))
        return report(run_of(s), MF_BAD_CALL,
                      "%s needs factors, which mf_factor makes only under method=direct or "
                      "preconditioner=factor",
                      call);
    return report(run_of(s), MF_BAD_CALL, "%s needs a successful mf_factor first", call);
}

mf_status require_present_factors(mf_solver *s, const char *call) {
    if (!is_outdated(&s->system.solving)) return MF_OK;
    return report(run_of(s), MF_BAD_CALL, "%s needs mf_factor after mf_update_values", call);
}

mf_status require_whole_factors(mf_solver *s, const char *call) {
    if (s->system.tree.schur_count == 0 || !has_factors(&s->system))
        return require_factors(s, call);
    return report(run_of(s), MF_BAD_CALL,
                  "%s does not go with Schur unknowns; see mf_condense and mf_expand", call);
}

mf_status require_nonsingular(mf_solver *s, const char *call) {
    if (!is_singular(&s->system.stored)) return MF_OK;
    return report(run_of(s), MF_BAD_CALL, "%s needs a regular matrix, and this one is singular",
                  call);
}

mf_status check_solve(mf_solver *s, const char *call, right_hand_sides given) {
    const int64_t columns = given.columns;
    const dense_block b = given.b, x = given.x;
    runtime *run = run_of(s);
    if (columns < 0) return report(run, MF_BAD_CALL, "%s: columns is %" PRId64, call, columns);
    if (columns == 0 || b.rows == 0) return MF_OK;
    if (!b.values || !x.values) return report(run, MF_BAD_CALL, "%s: b or x is NULL", call);
    if (b.ld < b.rows || x.ld < x.rows)
        return report(run, MF_BAD_CALL, "%s: ldb is %" PRId64 " and ldx %" PRId64 ", but n is %d",
                      call, b.ld, x.ld, b.rows);
    if (b.values == x.values && b.ld != x.ld && columns > 1)
        return report(run, MF_BAD_CALL, "%s: x is b, but ldx is not ldb", call);
    return MF_OK;
}

/* Factors on another GPU are lost when one is opened, so the array is checked first. */
mf_status adopt_array(mf_solver *s, const char *name, const void *array, bool anew) {
    linear_system *system = &s->system;
    gpu_link *link = &system->link;
    if (!link->device && open_gpu(&system->settings, link) != MF_OK) return status_of(&system->run);
    const bool stays = !anew && lies_on_gpu(system);
    const int device =
        stays ? link->number : device_meant(link, (int)system->settings.value[OPTION_GPU_DEVICE]);
    link_enter(link, "check an array");
    const bool is_there = link->ops->is_on_device(link->device, device, array);
    link_leave(link);
    if (!is_there)
        return report(&system->run, MF_BAD_CALL,
                      "MF_ON_GPU is given, but %s is not in the memory of GPU %d", name, device);
    if (anew) leave_other_gpu(system);
    if (!stays && open_gpu(&system->settings, link) != MF_OK) return status_of(&system->run);
    link_enter(link, "follow the caller");
    link->ops->follow_caller(link->device, link->callers_stream);
    link_leave(link);
    return MF_OK;
}
