/* What all the methods share: the preconditioner, and the judging of x between their cycles. */
#include "lib/iterate/iteration.h"

/* A cycle that should have gained, and has not cut the error to this share, was fruitless. */
#define MIN_GAIN 0.5
enum { MAX_FRUITLESS_CYCLES = 3, SHARED_VECTORS = 7 };

const krylov_method *method_of(const iteration_rules *rules) {
    return rules->method == METHOD_CG ? &cg : rules->method == METHOD_GMRES ? &gmres : &bicgstab;
}

mf_status open_iteration(iteration *it, solve_context *work, const vector_side *side,
                         iteration_rules rules) {
    const int64_t max_useful = min64(rules.max_iterations, work->tree->n);
    rules.restart = (int32_t)max64(1, min64(rules.restart, max_useful));
    *it = (iteration){.rules = rules};
    vector_space *v = &it->space;
    const krylov_method *method = method_of(&rules);
    if (open_space(v, work, side,
                   SHARED_VECTORS + method->vectors + method->vectors_a_step * rules.restart,
                   LONGEST_BATCH * REDUCTIONS_AN_ITERATION + rules.restart) != MF_OK)
        return status_of(work->run);
    v->waits = rules.waits_for_gpu;
    void **const shared[SHARED_VECTORS] = {&it->b,     &it->best,   &it->x,        &it->r,
                                           &it->spare, &it->jacobi, &it->promising};
    for (int k = 0; k < SHARED_VECTORS; k++) *shared[k] = vector_number(v, k);
    /* With a definite preconditioner, CG cannot converge past a negative eigenvalue unawares. */
    const bool is_definite =
        rules.method == METHOD_CG && !(work->run->kernels->type & COMPLEX_SYMMETRIC);
    if (rules.preconditioner == BY_JACOBI)
        set_by(v, is_definite ? SET_POSITIVE_JACOBI : SET_JACOBI, it->jacobi, NULL, NULL);
    return MF_OK;
}

void *own_vector(const iteration *it, int32_t k) {
    return vector_number(&it->space, SHARED_VECTORS + k);
}

const void *precondition(iteration *it, void *z, const void *x) {
    if (it->rules.preconditioner == BY_NOTHING) return x;
    if (it->rules.preconditioner == BY_JACOBI)
        set_by(&it->space, SET_ENTRYWISE, z, it->jacobi, x);
    else
        apply_factors(&it->space, z, x);
    return z;
}

static void log_residual(iteration *it, double length) {
    const mf_iterate entry = {it->column, it->count, length > 0 ? length / it->b_length : length};
    if (it->log && !append_item(it->log, &entry, sizeof entry))
        out_of_memory(it->space.work->run, "iterating");
}

void count_iteration(iteration *it, double length) {
    it->count++;
    log_residual(it, length);
}

static double own_length(iteration *it, const void *x) {
    const bool weighs = method_of(&it->rules)->weighs_rows;
    if (weighs) set_by(&it->space, SET_OVER_NORM, it->spare, x, NULL);
    return length_of(&it->space, weighs ? it->spare : x, it->spare);
}

static double weighted_size(iteration *it, const void *x) {
    set_by(&it->space, SET_OVER_NORM, it->spare, x, NULL);
    return creal(value_of(&it->space, add_reduction(&it->space, FIND_TOTAL, it->spare, NULL)));
}

/* Sets r and the error, and returns what must meet the tolerance. A huge x has a small backward
 * error for any b, and an iteration finds one where there is no solution. So the residual must also
 * be a small share of b: in the 1-norm, where spreading a load that has no balance does not shrink
 * it. */
static double judge(iteration *it, double b_size) {
    const double tolerance = it->rules.tolerance;
    const double share = fmax(tolerance, by_precision(it->space.work->run, 1e-3, 1e-2));
    it->error = set_residual(&it->space, it->r, it->b, it->x);
    if (it->rules.trusts_large_x || it->error == 0 || tolerance == 0) return it->error;
    return fmax(it->error, tolerance * (weighted_size(it, it->r) / b_size / share));
}

ending iterate(iteration *it) {
    vector_space *v = &it->space;
    const double tolerance = it->rules.tolerance, b_size = weighted_size(it, it->b);
    const double min_aim = by_precision(v->work->run, DBL_EPSILON, FLT_EPSILON) / 8;
    it->count = 0;
    if (b_size == 0) set_multiple(v, it->best, 0, NULL);
    set_multiple(v, it->x, 1, it->best);
    double fault = judge(it, b_size), best_fault = fault, best_error = it->error, margin = 1;
    if (it->log) {
        it->b_length = own_length(it, it->b);
        log_residual(it, own_length(it, it->r));
    }

    ending end = GOING_ON;
    for (int fruitless = 0; fault > tolerance && is_sound(v);) {
        if (end == NOT_DEFINITE || (end == BROKE_DOWN && isinf(fault))) break;
        if (fruitless == MAX_FRUITLESS_CYCLES || isinf(fault)) {
            if (end != BROKE_DOWN) end = it->error <= tolerance ? TOO_LARGE : STALLED;
            break;
        }
        if (it->count >= it->rules.max_iterations) {
            end = EXHAUSTED;
            break;
        }
        it->aim = fmax(margin * tolerance * (it->error / fault), min_aim);
        it->promised_error = INFINITY;
        end = method_of(&it->rules)->cycle(it);
        fault = judge(it, b_size);
        if (end != REACHED && it->error > 2 * it->promised_error) {
            set_multiple(v, it->x, 1, it->promising);
            fault = judge(it, b_size);
        }

        /* Rounding makes the true residual larger than a cycle's own, so the next aims lower. */
        if (end == REACHED) margin /= 2;
        if (end != GOING_ON || it->rules.preconditioner == BY_FACTORS)
            fruitless = fault <= MIN_GAIN * best_fault ? 0 : fruitless + 1;
        if (fault >= best_fault) continue;
        best_fault = fault, best_error = it->error;
        set_multiple(v, it->best, 1, it->x);
    }
    it->error = best_error;
    if (!is_sound(v)) return FAILED;
    return best_fault <= tolerance && end != NOT_DEFINITE ? REACHED : end;
}
