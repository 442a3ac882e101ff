/* Whether a right-hand side lies in the range of a singular matrix. A huge x has a small backward
 * error for any b, so that error alone cannot tell. All sizes here are in natural units. */
#include "lib/queries/typed.h"

/* b is outside the range if the normwise backward error stalls above this; */
#define STALLED_ERROR BY_PRECISION(1e-9, 1e-4)
/* or if this share of it lies in the null space; */
#define NULL_SHARE BY_PRECISION(1e-3, 1e-2)
/* or if the residual keeps this share of it, where the null vectors are hidden; */
#define RESIDUAL_SHARE BY_PRECISION(1e-6, 1e-2)
/* or if the loads on a null vector fail to cancel by this share, and by more than this much of x.
 * That finds a local load on a large model, which the others average away. Where the vector may be
 * a sound model's softest mode, so little of b is enough, since x then rests on it. */
#define UNBALANCED_SHARE 1e-2
#define UNBALANCED_ROUNDING BY_PRECISION(1e-9, 1e-6)

/* Of one column: the largest entries, and the 2-norms over the largest of b. */
typedef struct {
    double largest_b, largest_x, largest_r;
    double b, r, r_at_dropped;
} column_sizes;

static double square(double x) { return x * x; }

static column_sizes measure(const solve_context *work, const residual_job *column) {
    const null_space *null = &work->factors->null;
    const axis along = axis_of_b(work);
    const double *unit = null->unit[along], *unit_of_x = null->unit[axis_of_x(work)];
    const scalar *b = column->b.values, *x = column->x.values, *r = column->r.values;
    column_sizes s = {DBL_MIN};
    for (int32_t i = 0; i < column->b.rows; i++) {
        s.largest_b = wide_larger(full_magnitude(b[i]) * unit[i], s.largest_b);
        s.largest_x = wide_larger(full_magnitude(x[i]) / unit_of_x[i], s.largest_x);
        s.largest_r = wide_larger(full_magnitude(r[i]) * unit[i], s.largest_r);
    }
    for (int32_t i = 0; i < column->b.rows; i++) {
        s.b += square(full_magnitude(b[i]) * unit[i] / s.largest_b);
        s.r += square(full_magnitude(r[i]) * unit[i] / s.largest_b);
    }
    for (int32_t k = 0; k < null->dropped_count; k++) {
        const int32_t i = original_of(work->tree, along)[null->dropped[along][k]];
        s.r_at_dropped += square(full_magnitude(r[i]) * unit[i] / s.largest_b);
    }
    s.b = sqrt(s.b), s.r = sqrt(s.r), s.r_at_dropped = sqrt(s.r_at_dropped);
    return s;
}

bool has_no_solution(solve_context *work, const residual_job *column, double tolerance) {
    const null_space *null = &work->factors->null;
    const column_sizes s = measure(work, column);
    if (s.largest_r > fmax(STALLED_ERROR, tolerance) * (s.largest_x + s.largest_b) ||
        (null->hidden_count > 0 && !(s.r <= fmax(RESIDUAL_SHARE, tolerance) * s.b)))
        return true;

    scalar *load = column->r.values;
    for (int32_t i = 0; i < column->b.rows; i++)
        load[position_of(work->tree, axis_of_b(work))[i]] =
            ((const scalar *)column->b.values)[i] * null->unit[axis_of_b(work)][i] / s.largest_b;
    double null_part = s.r_at_dropped;
    for (const singular_part *part = null->parts; part != end_of_parts(null); part++)
        for (int32_t k = 0; k < part->basis.columns; k++) {
            const scalar *v = vector_of(work->transposed ? part->basis : part->left, k),
                         *own = load + part->unknowns.first;
            const double net = full_magnitude(pairing(part->basis.rows, v, own));
            double gross = 0;
            for (int32_t i = 0; i < part->basis.rows; i++)
                gross += full_magnitude(v[i]) * full_magnitude(own[i]);
            if (net > fmax(UNBALANCED_SHARE, tolerance) * gross &&
                net > UNBALANCED_ROUNDING * (part->may_be_sound ? 1 : s.largest_x / s.largest_b))
                return true;
            null_part = hypot(null_part, net);
        }
    return null_part > fmax(NULL_SHARE, tolerance) * s.b;
}
