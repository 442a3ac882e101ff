/* While the leader runs the plain solver's code, the others wait for its orders. */
#include "lib/across/across.h"

static bool sweep_leaders_vectors(across *a, void *leaders, int32_t columns) {
    group *g = &a->group;
    region scratch = {.book = &g->run->host_memory};
    void *x = region_take_zeros(&scratch, a->solver->tree.n, columns * scalar_bytes_of(a));
    const vectors held = by_rows(leaders, columns), own = by_rows(x, columns);
    const bool solved =
        holds_for_all(g, x) && fetch_rows(g, &a->plan.from_leader, held, own, columns) &&
        sweep_across(a, x, columns) && return_rows(g, &a->plan.from_leader, own, held, columns);
    region_clear(&scratch);
    return solved;
}

static void follow_orders(across *a) {
    for (order given = {LAY_OUT}; given.task != DISMISS;) {
        broadcast(&a->group, LEADER, &given, sizeof given);
        factor_facts facts;
        double gpu_flops = 0;
        if (given.task == LAY_OUT) lay_out(a);
        if (given.task == FACTORIZE) factorize_across(a, given, &facts, &gpu_flops);
        if (given.task == SWEEP) sweep_leaders_vectors(a, NULL, given.columns);
        if (given.task == RETURN_PIVOTS) return_pivots(a);
    }
}

static void give_order(across *a, order given) {
    broadcast(&a->group, LEADER, &given, sizeof given);
}

static void return_lent_pivots(across *a) {
    if (!a->factors.lent.blocks) return;
    give_order(a, (order){RETURN_PIVOTS});
    return_pivots(a);
}

mf_status direct(across *a, mf_status (*work)(mf_solver *s, const collective_call *call),
                 const collective_call *call) {
    mf_status status = MF_OK;
    if (is_leader(&a->group)) {
        a->solver->leads = true;
        status = work(a->solver, call);
        a->solver->leads = false;
        return_lent_pivots(a);
        give_order(a, (order){DISMISS});
    } else {
        follow_orders(a);
    }
    broadcast(&a->group, LEADER, &status, sizeof status);
    return status;
}

mf_status lead_factoring(mf_solver *s, const void *values) {
    across *a = s->solving.across;
    choose_rule(s);
    mf_status status = take_values_on_host(s, values);
    s->stored.scale = s->scaled.scale;
    if (status == MF_OK && ((!s->rule.definite && reorder_if_needed(s)) || !a->has_plan)) {
        give_order(a, (order){LAY_OUT});
        status = lay_out(a);
    }
    return status == MF_OK ? factor_held_values(s) : status;
}

mf_status lead_factorization(mf_solver *s, factor_facts *facts, double *gpu_flops) {
    across *a = s->solving.across;
    region_clear(&s->stored.null.memory);
    s->stored.null = (null_space){.memory = s->stored.null.memory};
    const double flops = s->forecast.flops;
    if (!set_progress(&s->run.progress, "factor", 0, flops)) return cancelled(&s->run);
    const order given = {FACTORIZE, .rule = s->rule, .null_tolerance = s->null_tolerance};
    give_order(a, given);
    const mf_status status = factorize_across(a, given, facts, gpu_flops);
    if (status != MF_OK) return status;
    return set_progress(&s->run.progress, "factor", flops, flops) ? MF_OK : cancelled(&s->run);
}

bool lead_sweep(substitution *work, void *x, int32_t columns) {
    return_lent_pivots(work->across);
    give_order(work->across, (order){SWEEP, columns});
    return sweep_leaders_vectors(work->across, x, columns);
}
