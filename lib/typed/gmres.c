/* Flexible GMRES, with the factors as its preconditioner, for a solution on which refinement has
 * stalled. It minimizes the residual with each row weighted as in the backward error. */
#include "lib/typed/refine.h"
#include "lib/typed/scaled.h"

enum { MOST_STEPS = 20 };

/* A cycle stops at this share of its first residual: rounding spoils the rest. */
#define ENOUGH_REDUCTION BY_PRECISION(1e-10, 1e-4)

typedef struct {
    substitution *work;
    dense_block basis, directions; /* of the weighted residuals, and of x */
    dense_block zero;
    double *divisor; /* of each row in the backward error */

    /* The least-squares problem, kept triangular by plane rotations. */
    scalar triangle[MOST_STEPS][MOST_STEPS + 1], target[MOST_STEPS + 1];
    scalar cosine[MOST_STEPS], sine[MOST_STEPS];
} cycle;

/* basis(k) = the weighted b − A x. */
static void weighted_residual(const cycle *g, dense_block b, dense_block x, int32_t k) {
    double error;
    find_residual(g->work, b, x, one_column(g->basis, k), &error);
    scalar *r = vector_of(g->basis, k);
    for (int32_t i = 0; i < b.rows; i++) r[i] = g->divisor[i] > 0 ? r[i] / g->divisor[i] : 0;
}

static void rotate(scalar cosine, scalar sine, scalar *pair) {
    const scalar first = conjugate(cosine) * pair[0] + conjugate(sine) * pair[1];
    pair[1] = cosine * pair[1] - sine * pair[0];
    pair[0] = first;
}

/* Adds direction k. Returns false when memory runs out. */
static bool extend(cycle *g, int32_t k) {
    const int32_t n = g->basis.rows;
    const dense_block direction = one_column(g->directions, k);
    for (int32_t i = 0; i < n; i++)
        vector_of(direction, 0)[i] = vector_of(g->basis, k)[i] * g->divisor[i];
    if (!substitute(g->work, direction, NULL, direction)) return false;

    scalar *next = vector_of(g->basis, k + 1), *column = g->triangle[k];
    weighted_residual(g, g->zero, direction, k + 1);
    multiply_by(n, -1, next);
    orthogonalize(sub_block(g->basis, (span){0, n}, (span){0, k + 1}), next, column);
    column[k + 1] = normalize(n, next);

    for (int32_t j = 0; j < k; j++) rotate(g->cosine[j], g->sine[j], column + j);
    const real size = hypot(magnitude(column[k]), magnitude(column[k + 1]));
    g->cosine[k] = size > 0 ? column[k] / size : 1;
    g->sine[k] = size > 0 ? column[k + 1] / size : 0;
    rotate(g->cosine[k], g->sine[k], column + k);
    rotate(g->cosine[k], g->sine[k], g->target + k);
    return true;
}

static int run_cycle(cycle *g, dense_block b, dense_block x, double tolerance, dense_block result) {
    const int32_t n = b.rows;
    double largest = 0;
    for (int32_t i = 0; i < n; i++)
        largest = wide_larger(largest, full_magnitude(vector_of(x, 0)[i]));
    for (int32_t i = 0; i < n; i++)
        g->divisor[i] =
            g->work->matrix->csr.row_sum[i] * largest + full_magnitude(vector_of(b, 0)[i]);
    clear_block(g->zero);
    weighted_residual(g, b, x, 0);
    g->target[0] = normalize(n, vector_of(g->basis, 0));

    const real enough = fmax(tolerance / 8, ENOUGH_REDUCTION * real_part(g->target[0]));
    int32_t steps = 0;
    for (; steps < MOST_STEPS && magnitude(g->target[steps]) > enough; steps++)
        if (!extend(g, steps)) return -1;

    copy_block(x, result);
    for (int32_t k = steps - 1; k >= 0; k--) {
        const scalar step = g->triangle[k][k] != 0 ? g->target[k] / g->triangle[k][k] : 0;
        add_multiple(k, -step, g->triangle[k], g->target);
        add_multiple(n, step, vector_of(g->directions, k), result.values);
    }
    return steps;
}

int improve_by_gmres(substitution *work, dense_block b, dense_block x, double tolerance,
                     dense_block result) {
    region scratch = {.book = &work->run->host_memory};
    cycle g = {work, take_block(&scratch, b.rows, MOST_STEPS + 1),
               take_block(&scratch, b.rows, MOST_STEPS), take_block(&scratch, b.rows, 1),
               region_take(&scratch, b.rows, sizeof(double))};
    const int steps = scratch.failed ? -1 : run_cycle(&g, b, x, tolerance, result);
    region_clear(&scratch);
    return steps;
}
