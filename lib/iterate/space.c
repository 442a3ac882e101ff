#include "lib/iterate/space.h"

#include <omp.h>

/* Of a vector's start: the most that the GPU reads in one go. */
enum { ALIGNMENT = 256 };

mf_status open_space(vector_space *v, solve_context *work, const vector_side *side, int32_t vectors,
                     int32_t reductions) {
    const int64_t rows = work->matrix->csr.n;
    *v = (vector_space){work, side, .half = reductions,
                        .copy_memory.counter = &work->run->host_memory};
    if (side->on_gpu) link_enter(link_of(work), "iterate");
    v->vector_bytes = round_up(rows * work->run->kernels->scalar_bytes, ALIGNMENT);
    const int64_t parts = side->on_gpu ? MAX_STEPS * MAX_FUSED_PARTS : 0;
    const int64_t table_bytes = (2 * (int64_t)reductions + parts) * (int64_t)sizeof(reduction);
    v->memory.bytes = ALIGNMENT + vectors * v->vector_bytes + table_bytes;
    v->fetched = arena_allocate(&v->copy_memory, 2 * (int64_t)reductions, sizeof(reduction));
    v->memory.data = v->fetched ? side->allocate(work, v->memory.bytes) : NULL;
    if (!v->memory.data) return out_of_memory(work->run, "iterating");
    v->kernel.reductions = vector_number(v, vectors);
    v->kernel.parts = v->kernel.reductions + 2 * (int64_t)reductions;
    return MF_OK;
}

void close_space(vector_space *v) {
    if (v->memory.data) v->side->release(v->work, v->memory.data, v->memory.bytes);
    arena_free(&v->copy_memory);
    if (v->side->on_gpu) link_leave(link_of(v->work));
}

void *vector_number(const vector_space *v, int32_t k) {
    return v->memory.data + -(uintptr_t)v->memory.data % ALIGNMENT + k * v->vector_bytes;
}

static void stop_timer(const vector_space *v, double start, double *seconds) {
    if (v->waits && v->side->on_gpu) link_settle(link_of(v->work));
    *seconds += omp_get_wtime() - start;
}

static void run_pending(vector_space *v) {
    if (v->kernel.count == 0) return;
    const double start = omp_get_wtime();
    v->side->run_fused(v->work, &v->kernel);
    stop_timer(v, start,
               v->kernel.steps[0].kind == MULTIPLY ? &v->seconds.products : &v->seconds.vectors);
    v->kernel.count = 0;
}

dense_block as_block(vector_space *v, const void *x) {
    const int32_t n = v->work->matrix->csr.n;
    run_pending(v);
    return (dense_block){(void *)x, n, n, 1};
}

void turn_space(vector_space *v) {
    if (v->work->matrix->form != GENERAL_FORM) return;
    run_pending(v);
    v->work->transposed ^= true;
}

/* must_wait says whether a coefficient needs a reduction that has yet to run. */
static bool must_wait(const vector_space *v, coefficient c) {
    for (int s = 0; s < v->kernel.count; s++) {
        const reduction_number found = v->kernel.steps[s].finds;
        if (found != NO_REDUCTION && (found == c.times || found == c.over)) return true;
    }
    return false;
}

static reduction_number add_step(vector_space *v, vector_step step) {
    const bool alone = step.kind == MULTIPLY;
    if (alone || v->kernel.count == MAX_STEPS || must_wait(v, step.a) || must_wait(v, step.b))
        run_pending(v);
    v->kernel.steps[v->kernel.count++] = step;
    if (alone) run_pending(v);
    return step.finds;
}

void set_sum(vector_space *v, void *z, coefficient a, const void *x, coefficient b, const void *y) {
    add_step(v, (vector_step){SET_SUM, NO_REDUCTION, z, x, y, a, b});
}

void add_to(vector_space *v, void *z, coefficient a, const void *x) {
    set_sum(v, z, a, x, constant(1), z);
}

void set_multiple(vector_space *v, void *z, double c, const void *x) {
    set_sum(v, z, constant(c), x, constant(0), NULL);
}

void set_by(vector_space *v, step_kind kind, void *z, const void *x, const void *y) {
    add_step(v, (vector_step){kind, NO_REDUCTION, z, x, y, constant(0), constant(0)});
}

void set_product(vector_space *v, void *z, const void *x) { set_by(v, MULTIPLY, z, x, NULL); }

reduction_number set_product_and_pair(vector_space *v, void *z, const void *x) {
    return add_step(v, (vector_step){MULTIPLY, v->next++, z, x, NULL, constant(0), constant(0)});
}

void apply_factors(vector_space *v, void *z, const void *x) {
    const dense_block from = as_block(v, x), to = as_block(v, z);
    const double start = omp_get_wtime();
    if (is_sound(v)) v->side->substitute(v->work, from, NULL, to);
    stop_timer(v, start, &v->seconds.factors);
}

reduction_number add_reduction(vector_space *v, step_kind kind, const void *x, const void *y) {
    return add_step(v, (vector_step){kind, v->next++, NULL, x, y, constant(0), constant(0)});
}

/* The error must be small both in the caller's units and in the natural ones. */
double find_error(vector_space *v, double c, const void *r, const void *b, const void *x) {
    const coefficient plain = ratio(1, add_reduction(v, FIND_LARGEST, x, NULL), NO_REDUCTION);
    const coefficient scaled =
        ratio(1, add_reduction(v, FIND_SCALED_LARGEST, x, NULL), NO_REDUCTION);
    const reduction_number first =
        add_step(v, (vector_step){FIND_ERROR, v->next++, NULL, r, b, constant(c), plain});
    const reduction_number second =
        add_step(v, (vector_step){FIND_SCALED_ERROR, v->next++, NULL, r, b, constant(c), scaled});
    return fmax(creal(value_of(v, first)), creal(value_of(v, second)));
}

double set_residual(vector_space *v, void *r, const void *b, const void *x) {
    const dense_block result = as_block(v, r);
    const double start = omp_get_wtime();
    double error;
    v->side->residual(v->work, &(residual_job){as_block(v, b), as_block(v, x), result, 1}, &error);
    stop_timer(v, start, &v->seconds.products);
    return error;
}

static void fetch_reductions(vector_space *v) {
    const reduction_number first = v->first_unfetched;
    run_pending(v);
    v->side->read(v->work, v->fetched + first, v->kernel.reductions + first,
                  (v->next - first) * (int64_t)sizeof(reduction));
    v->next = v->first_unfetched = v->half - first;
    if (link_status(link_of(v->work)) == MF_OK) count_progress(v->work->run, 0);
}

double complex value_of(vector_space *v, reduction_number number) {
    if (number >= v->first_unfetched && number < v->next) fetch_reductions(v);
    return v->fetched[number].re + v->fetched[number].im * I;
}

double unit_near(const vector_space *v, double size) {
    const int widest = (v->work->run->kernels->real_bits == 64 ? DBL_MAX_EXP : FLT_MAX_EXP) - 8;
    return size > 0 ? ldexp(1, max32(-widest, min32(exponent_of(size), widest))) : 1;
}

double length_of(vector_space *v, const void *x, void *spare) {
    const double unit = unit_near(v, creal(value_of(v, add_reduction(v, FIND_LARGEST, x, NULL))));
    set_multiple(v, spare, 1 / unit, x);
    return unit * sqrt(creal(value_of(v, add_reduction(v, FIND_DOT, spare, spare))));
}
