/* optimize PROBLEM
 *
 * An ordinary Ipopt program, which knows nothing of mfsolve and takes its options from ipopt.opt.
 * Its last line is "optimum F iterations N corrections N", the latter those of the inertia. */
#include <IpStdCInterface.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "problem.h"

typedef struct {
    const problem *model;
    double *x, *scratch; /* a valid point, for the positions of entries; room for unused results */
    int iterations, corrections;
} run;

/* NOLINTBEGIN(misc-unused-parameters): the signatures are Ipopt's */
static Bool evaluate_f(int n, double *x, Bool new_x, double *f, void *context) {
    const run *self = context;
    *f = self->model->objective(x, self->scratch);
    return TRUE;
}

static Bool evaluate_gradient(int n, double *x, Bool new_x, double *gradient, void *context) {
    const run *self = context;
    self->model->objective(x, gradient);
    return TRUE;
}

static Bool evaluate_g(int n, double *x, Bool new_x, int m, double *g, void *context) {
    const run *self = context;
    self->model->constrain(x, g, &(triplets){0});
    return TRUE;
}

static Bool evaluate_jacobian(int n, double *x, Bool new_x, int m, int count, int *row, int *column,
                              double *values, void *context) {
    const run *self = context;
    self->model->constrain(values ? x : self->x, self->scratch,
                           &(triplets){0, row, column, values});
    return TRUE;
}

static Bool evaluate_hessian(int n, double *x, Bool new_x, double weight, int m, double *multiplier,
                             Bool new_multiplier, int count, int *row, int *column, double *values,
                             void *context) {
    const run *self = context;
    self->model->hessian(values ? x : self->x, weight, values ? multiplier : self->scratch,
                         &(triplets){0, row, column, values});
    return TRUE;
}

static Bool follow(int mode, int iteration, double f, double primal, double dual, double barrier,
                   double step, double regularization, double dual_share, double primal_share,
                   int trials, void *context) {
    run *self = context;
    self->iterations = iteration;
    self->corrections += regularization > 0;
    return TRUE;
}
/* NOLINTEND(misc-unused-parameters) */

static int optimize(const problem *model) {
    const size_t size = (size_t)model->variables + (size_t)model->constraints;
    double *x = calloc(6 * size, sizeof *x);
    if (!x) return 1;
    double *x_low = x + size, *x_high = x + 2 * size, *g_low = x + 3 * size, *g_high = x + 4 * size;
    run self = {model, x, x + 5 * size};
    triplets jacobian = {0}, hessian = {0};
    model->start(x, x_low, x_high, g_low, g_high);
    model->constrain(x, self.scratch, &jacobian);
    model->hessian(x, 1, self.scratch, &hessian);

    IpoptProblem ipopt =
        CreateIpoptProblem(model->variables, x_low, x_high, model->constraints, g_low, g_high,
                           jacobian.count, hessian.count, 0, evaluate_f, evaluate_g,
                           evaluate_gradient, evaluate_jacobian, evaluate_hessian);
    SetIntermediateCallback(ipopt, follow);
    double optimum = 0;
    const int status = IpoptSolve(ipopt, x, NULL, &optimum, NULL, NULL, NULL, &self);
    FreeIpoptProblem(ipopt);
    free(x);
    printf("optimum %.12g iterations %d corrections %d\n", optimum, self.iterations,
           self.corrections);
    return status != Solve_Succeeded;
}

int main(int count, char **arguments) {
    const problem *const problems[] = {&hs71, &heating, &heating_redundant, &heating_scaled, NULL};
    for (const problem *const *each = problems; count == 2 && *each; each++)
        if (strcmp(arguments[1], (*each)->name) == 0) return optimize(*each);
    fputs("usage: optimize hs71|heating|heating_redundant|heating_scaled\n", stderr);
    return 2;
}
