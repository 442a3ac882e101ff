/* The public interface: what the analysis found. */
#include "lib/api/solver.h"

mf_status mf_get_ordering(mf_solver *solver, int64_t *order) {
    GUEST_CALL;
    mf_status status = begin_phase(solver, __func__, 0, 0);
    if (status == MF_OK) status = require_analysis(solver, __func__);
    if (status != MF_OK) return status;
    if (!order && solver->system.tree.n > 0)
        return report(run_of(solver), MF_BAD_CALL, "mf_get_ordering: order is NULL");
    status = end_phase(solver, ensure_tree(solver, NULL));
    if (status != MF_OK) return status;
    for (int32_t k = 0; order && k < solver->system.tree.n; k++)
        order[k] = solver->system.tree.original[k] + solver->system.matrix.base;
    return MF_OK;
}

const mf_front *mf_describe_front(mf_solver *solver, int64_t index) {
    GUEST_CALL;
    if (!solver || index < 0 || index >= solver->system.tree.fronts) return NULL;
    const assembly_tree *tree = &solver->system.tree;
    const int32_t f = (int32_t)index;
    solver->described =
        (mf_front){.parent = tree->parent[f] < tree->fronts ? tree->parent[f] : -1,
                   .pivots = own_pivots(tree, f),
                   .border = border_rows(tree, f),
                   .flops = run_of(solver)->front_kernels->halves * front_flops(tree, f),
                   .on_gpu = has_factors(&solver->system) && !solver->system.run.remote &&
                             solver->system.stored.gpu.holds[f]};
    return &solver->described;
}
