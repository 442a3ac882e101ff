/* The public interface: an ordering that the analysis takes over, the caller's or its own last. */
#include "lib/api/solver.h"

#include <inttypes.h>

static mf_status copy_ordering(runtime *run, int32_t n, const int64_t *given, int base,
                               held_list *copy) {
    SCOPED arena scratch = {.counter = &run->host_memory};
    int32_t *place = arena_allocate(&scratch, n, sizeof *place);
    int32_t *order = copy->order = arena_allocate(&copy->memory, n, sizeof *order);
    if (!place || !order) return out_of_memory(run, "copying the ordering");
    copy->n = n;
    for (int32_t i = 0; i < n; i++) place[i] = -1;
    for (int32_t k = 0; k < n; k++) {
        if (given[k] < base || given[k] - base >= n)
            return report(run, MF_BAD_INPUT,
                          "the ordering has the unknown %" PRId64
                          " in place %d, which is out of range: unknowns run from %d to %d",
                          given[k], k + base, base, n - 1 + base);
        const int32_t i = order[k] = (int32_t)(given[k] - base);
        if (place[i] >= 0)
            return report(run, MF_BAD_INPUT,
                          "the ordering has the unknown %d twice, in places %d and %d", i + base,
                          place[i] + base, k + base);
        place[i] = k;
    }
    return MF_OK;
}

mf_status mf_set_ordering(mf_solver *solver, int64_t n, const int64_t *order, unsigned flags) {
    GUEST_CALL;
    mf_status status = begin_phase(solver, __func__, flags, MF_ONE_BASED);
    if (status == MF_OK && order) status = check_unknowns(run_of(solver), n);
    if (status != MF_OK) return status;
    held_list copy = {.memory.counter = &solver->system.run.host_memory};
    if (order)
        status =
            copy_ordering(run_of(solver), (int32_t)n, order, flags & MF_ONE_BASED ? 1 : 0, &copy);
    arena_free(status == MF_OK ? &solver->given.memory : &copy.memory);
    if (status == MF_OK) solver->given = copy;
    return status;
}

mf_status plan_ordering(mf_solver *s, int64_t n, ordering_plan *plan) {
    if (s->given.order) {
        plan->request = (ordering_request){ORDER_GIVEN, s->given.order};
        if (n == s->given.n) return MF_OK;
        return report(run_of(s), MF_BAD_CALL,
                      "n is %" PRId64 ", but mf_set_ordering gave an ordering of %d unknowns", n,
                      s->given.n);
    }
    const assembly_tree *last = &s->system.tree;
    const ordering_choice choice = (ordering_choice)s->system.settings.value[OPTION_ORDERING];
    plan->request =
        (ordering_request){choice, .gpu_copies = copies_for_gpu(&s->system.settings, n)};
    if (s->system.settings.value[OPTION_KEEP_ORDERING] == 0 || !is_built(last) || is_fixed(choice))
        return MF_OK;
    plan->why_not_kept = n != last->n               ? "n has changed"
                         : choice != last->ordering ? "another kind of ordering is asked for"
                                                    : "the last ordering has become poor";
    if (n != last->n || choice != last->ordering) return MF_OK;

    int32_t *order = arena_allocate(&plan->memory, n, sizeof *order);
    if (!order) return out_of_memory(run_of(s), "keeping the ordering");
    plan->request.order = memcpy(order, last->original, n * sizeof *order);
    plan->request.fresh_flops = last->fresh_flops;
    return MF_OK;
}
