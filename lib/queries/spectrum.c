#include "lib/queries/spectrum.h"

#include "lib/iterate/space.h"

/* The power method gains little after its first steps, and a rough norm is enough. */
enum { NORM_STEPS = 6, INVERSE_NORM_STEPS = 3 };

/* Rounding the units to powers of two moves an eigenvalue by at most this factor. */
#define ROUGHNESS 2.0

/* A vector x in natural units, with more to work in. */
typedef struct {
    vector_space space;
    void *x, *image, *spare;
    void *last; /* for L D U alone */
    /* A rough probe takes S A S / ROUGHNESS for U A U, and the tree's order for the caller's. So
     * its vectors go into the sweeps as they are. */
    bool is_rough;
} probe;

/* A probe must be closed, by closing its space, even if open_probe fails. */
static mf_status open_probe(probe *p, solve_context *work) {
    const int32_t vectors = work->tree->kind == LDU ? 4 : 3;
    const bool on_gpu = solves_on_gpu(work);
    if (open_space(&p->space, work, on_gpu ? &gpu_vectors : &host_vectors, vectors, 1) != MF_OK &&
        on_gpu) {
        close_space(&p->space);
        forgive(work->run);
        open_space(&p->space, work, &host_vectors, vectors, 1);
    }
    if (!is_sound(&p->space)) return status_of(work->run);
    p->is_rough = false;
    p->x = vector_number(&p->space, 0);
    p->image = vector_number(&p->space, 1);
    p->spare = vector_number(&p->space, 2);
    p->last = vector_number(&p->space, 3);
    set_by(&p->space, SET_RANDOM, p->x, NULL, NULL);
    return MF_OK;
}

static mf_status close_probe(probe *p) {
    close_space(&p->space);
    p->space.work->transposed = false;
    return status_of(p->space.work->run);
}

static double norm_of(vector_space *v, const void *x) {
    const double square = creal(value_of(v, add_reduction(v, FIND_DOT, x, x)));
    return isnan(square) ? INFINITY : sqrt(square);
}

/* take_over makes x the image, with the length 1 and ready for a step with the adjoint. It returns
 * the length that the image had. */
static double take_over(probe *p) {
    const double length = norm_of(&p->space, p->image);
    set_multiple(&p->space, p->x, length > 0 ? 1 / length : 0, p->image);
    set_by(&p->space, SET_FLIPPED, p->x, p->x, NULL);
    turn_space(&p->space);
    return length;
}

/* set_by_columns takes a step with the units of the columns. */
static void set_by_columns(probe *p, step_kind kind, void *z, const void *x) {
    turn_space(&p->space);
    set_by(&p->space, kind, z, x, NULL);
    turn_space(&p->space);
}

/* multiply sets z = U A U x, and divide sets image = (U A U)⁻¹ x by the factors. */
static void multiply(probe *p, void *z, const void *x) {
    set_by_columns(p, SET_TIMES_UNIT, p->spare, x);
    set_product(&p->space, z, p->spare);
    set_by(&p->space, SET_TIMES_UNIT, z, z, NULL);
}

static void divide(probe *p, const void *x) {
    if (p->is_rough) {
        set_sum(&p->space, p->image, constant(ROUGHNESS), x, constant(0), NULL);
        sweep_part(p->space.work, as_block(&p->space, p->image).values, 1, WHOLE_SOLVE);
        return;
    }
    set_by(&p->space, SET_OVER_UNIT, p->image, x, NULL);
    apply_factors(&p->space, p->image, p->image);
    set_by_columns(p, SET_OVER_UNIT, p->image, p->image);
}

static double power_method(probe *p, bool on_inverse, int steps) {
    set_by(&p->space, SET_RANDOM, p->image, NULL, NULL);
    double growth = take_over(p);
    for (int step = 0; step < steps && isfinite(growth); step++) {
        if (on_inverse)
            divide(p, p->x);
        else
            multiply(p, p->image, p->x);
        growth = take_over(p);
    }
    return growth;
}

static double norm_of_matrix(probe *p) { return fmax(1, power_method(p, false, NORM_STEPS)); }

/* An eigenvalue below these multiples of the cutoff is suspect: after one solve, in which a random
 * vector has too little of a null vector once in 10⁶ times; after two, as far as rounding in the
 * factors may move a zero; and after a check of those factors against the matrix. */
#define SUSPECT_AT_ONCE 1e6
#define SUSPECT_IN_FACTORS 3e3
#define SUSPECT_IN_MATRIX 30.0
/* The factors describe the matrix along a vector if its residual is below this. */
#define FAITHFUL_RESIDUAL 0.25

/* Where a null vector is tiny at its pivot, the factors amplify it far beyond the inverse of the
 * rounding. Near the square of that, no projection before and after a solve can take it out. */
#define RUINOUS_IN_DOUBLES 1e28
#define RUINOUS_IN_FLOATS 1e11

static suspicion follow_growth(probe *p, double tolerance) {
    vector_space *v = &p->space;
    divide(p, p->x);
    double growth = take_over(p);
    if (growth * tolerance * SUSPECT_AT_ONCE < 1) return CLEARLY_REGULAR;
    divide(p, p->x);
    growth = isinf(growth) ? growth : norm_of(v, p->image);
    if (growth > by_precision(v->work->run, RUINOUS_IN_DOUBLES, RUINOUS_IN_FLOATS))
        return SOLVES_EXPLODE;
    if (growth * tolerance * SUSPECT_IN_FACTORS < 1) return CLEARLY_REGULAR;
    if (growth * tolerance * SUSPECT_IN_MATRIX >= 1) return MAY_BE_SINGULAR;
    multiply(p, p->image, p->image);
    add_to(v, p->image, constant(-1), p->x);
    const bool is_faithful = norm_of(v, p->image) < FAITHFUL_RESIDUAL;
    return is_faithful && growth * tolerance * norm_of_matrix(p) * SUSPECT_IN_MATRIX < 1
               ? CLEARLY_REGULAR
               : MAY_BE_SINGULAR;
}

/* Rows and columns have units of their own, and poor ones can make any general matrix look
 * singular. But for its singular vectors x and y, |yᵀ A x| / |y|ᵀ |A| |x| is the same in all units:
 * it is the share by which the entries must change to make A singular. Random signs stand in for
 * the magnitudes. is_regular_by_entries takes y in the image, as A⁻ᵀ x. */
static bool is_regular_by_entries(probe *p, double least_share) {
    vector_space *v = &p->space;
    turn_space(v);
    set_by(v, SET_FLIPPED, p->last, p->x, NULL);
    multiply(p, p->x, p->last);
    const double value = cabs(value_of(v, add_reduction(v, FIND_PAIRING, p->x, p->image)));
    set_by(v, SET_RANDOM, p->x, NULL, NULL);
    set_by(v, SET_ENTRYWISE, p->x, p->x, p->last);
    multiply(p, p->x, p->x);
    set_by(v, SET_ENTRYWISE, p->x, p->x, p->image);
    const double weight = creal(value_of(v, add_reduction(v, FIND_TOTAL, p->x, NULL)));
    turn_space(v);
    return fabs(value - 1) < FAITHFUL_RESIDUAL && weight * least_share < 1;
}

/* The margin falls as the vectors converge. */
static suspicion follow_general_growth(probe *p, double tolerance) {
    static const double margins[] = {SUSPECT_AT_ONCE / 10, SUSPECT_IN_FACTORS, SUSPECT_IN_MATRIX};
    divide(p, p->x);
    if (take_over(p) * tolerance * SUSPECT_AT_ONCE < 1) return CLEARLY_REGULAR;
    for (size_t k = 0; k < sizeof margins / sizeof *margins; k++) {
        divide(p, p->x);
        if (is_regular_by_entries(p, margins[k] * tolerance)) return CLEARLY_REGULAR;
        take_over(p);
    }
    return MAY_BE_SINGULAR;
}

/* is_roughly_regular takes the steps of the probe that need no product with the matrix. */
static bool is_roughly_regular(probe *p, double tolerance) {
    divide(p, p->x);
    const double growth = norm_of(&p->space, p->image);
    if (growth * tolerance * SUSPECT_AT_ONCE < 1) return true;
    if (p->space.work->tree->kind == LDU || isinf(growth)) return false;
    take_over(p);
    divide(p, p->x);
    return norm_of(&p->space, p->image) * tolerance * SUSPECT_IN_FACTORS < 1;
}

mf_status probe_rank(solve_context *work, double tolerance, suspicion *found) {
    *found = CLEARLY_REGULAR;
    if (work->tree->fronts == 0 || tolerance == 0) return MF_OK;
    if (work->matrix->scaling.is_dominant && tolerance * SUSPECT_IN_FACTORS < DOMINANCE_MARGIN)
        return MF_OK;
    probe p;
    if (open_probe(&p, work) != MF_OK) return close_probe(&p);
    p.is_rough = !p.space.side->on_gpu && !work->run->remote && !work->tree->schur_count &&
                 !is_mixed(work->run) && !reduces(work);
    if (p.is_rough && is_roughly_regular(&p, tolerance)) return close_probe(&p);
    if (p.is_rough) set_by(&p.space, SET_RANDOM, p.x, NULL, NULL);
    p.is_rough = false;
    *found = (work->tree->kind == LDU ? follow_general_growth : follow_growth)(&p, tolerance);
    return close_probe(&p);
}

mf_status estimate_norm(solve_context *work, double *norm) {
    probe p;
    if (open_probe(&p, work) == MF_OK) *norm = norm_of_matrix(&p);
    return close_probe(&p);
}

mf_status estimate_condition(solve_context *work, double *condition) {
    const bool has_hidden = work->factors->null.hidden_count > 0;
    *condition = has_hidden ? INFINITY : 1;
    if (work->tree->fronts == 0 || has_hidden) return MF_OK;
    probe p;
    if (open_probe(&p, work) == MF_OK) {
        const double norm = norm_of_matrix(&p);
        *condition = fmax(1, norm * power_method(&p, true, INVERSE_NORM_STEPS));
    }
    return close_probe(&p);
}

/* Refinement multiplies an error by I − M⁻¹A. If that shrinks every vector, no matrix on the line
 * from the factors' M to A is singular, so the two have one inertia. A null vector of A would stay
 * as it is, and a random vector has less than this of it about as seldom. */
#define UNLIKELY_PART 1e-5
/* With less gain from a step, the solves would soon cost more than factors in doubles. */
#define MIN_GAIN 0.25

static bool errors_shrink(probe *p) {
    for (double before = INFINITY; is_sound(&p->space);) {
        const double length = norm_of(&p->space, p->x);
        if (isinf(length) || length > MIN_GAIN * before) return false;
        if (length <= UNLIKELY_PART) return true;
        before = length;
        multiply(p, p->image, p->x);
        divide(p, p->image);
        add_to(&p->space, p->x, constant(-1), p->image);
    }
    return false;
}

mf_status measure_bare_error(solve_context *work, double *error) {
    probe p;
    if (open_probe(&p, work) != MF_OK) return close_probe(&p);
    const double length = norm_of(&p.space, p.x);
    multiply(&p, p.image, p.x);
    divide(&p, p.image);
    add_to(&p.space, p.x, constant(-1), p.image);
    multiply(&p, p.image, p.x);
    *error = norm_of(&p.space, p.image) / length;
    return close_probe(&p);
}

mf_status try_refinement(solve_context *work, bool *converges) {
    *converges = true;
    if (work->tree->fronts == 0) return MF_OK;
    probe p;
    if (open_probe(&p, work) == MF_OK) *converges = errors_shrink(&p);
    return close_probe(&p);
}
