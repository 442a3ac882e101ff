/* Problem 71 of Hock and Schittkowski: minimize x₀x₃(x₀ + x₁ + x₂) + x₂ for 1 ≤ x ≤ 5, with
 * x₀x₁x₂x₃ ≥ 25 and |x|² = 40. */
#include "problem.h"

enum { N = 4 };

static void start(double *x, double *x_low, double *x_high, double *g_low, double *g_high) {
    for (int i = 0; i < N; i++) {
        x[i] = i == 1 || i == 2 ? 5 : 1;
        x_low[i] = 1;
        x_high[i] = 5;
    }
    g_low[0] = 25;
    g_high[0] = 1e20;
    g_low[1] = g_high[1] = 40;
}

static double objective(const double *x, double *gradient) {
    const double sum = x[0] + x[1] + x[2];
    gradient[0] = x[3] * (x[0] + sum);
    gradient[1] = x[0] * x[3];
    gradient[2] = x[0] * x[3] + 1;
    gradient[3] = x[0] * sum;
    return x[0] * x[3] * sum + x[2];
}

static void constrain(const double *x, double *g, triplets *jacobian) {
    g[0] = x[0] * x[1] * x[2] * x[3];
    g[1] = 0;
    for (int i = 0; i < N; i++) {
        g[1] += x[i] * x[i];
        put(jacobian, 0, i, g[0] / x[i]);
        put(jacobian, 1, i, 2 * x[i]);
    }
}

static void hessian(const double *x, double weight, const double *multiplier, triplets *lower) {
    const double product = x[0] * x[1] * x[2] * x[3];
    const double of_objective[N][N] = {
        {2 * x[3]}, {x[3]}, {x[3]}, {2 * x[0] + x[1] + x[2], x[0], x[0]}};
    for (int i = 0; i < N; i++)
        for (int j = 0; j <= i; j++)
            put(lower, i, j,
                weight * of_objective[i][j] +
                    (i == j ? 2 * multiplier[1] : multiplier[0] * product / (x[i] * x[j])));
}

const problem hs71 = {"hs71", N, 2, start, objective, constrain, hessian};
