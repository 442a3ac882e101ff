/* Solves [2 1 0; 1 3 1; 0 1 0] x = (4, 10, 2), whose answer is (1, 2, 3). */
#include <math.h>
#include <mfsolve.h>
#include <stdio.h>

int main(void) {
    /* One triangle, as triplets. The zero on the diagonal needs no entry. */
    const int32_t row[] = {0, 1, 1, 2}, column[] = {0, 0, 1, 1};
    const double values[] = {2, 1, 3, 1}, b[] = {4, 10, 2};
    double x[3] = {0};
    mf_solver *solver;
    mf_status status = mf_create(&solver);
    if (status == MF_OK) status = mf_analyze_coo(solver, 3, 4, row, column, NULL, 0);
    if (status == MF_OK) status = mf_factor(solver, values, 0);
    if (status == MF_OK) status = mf_solve(solver, 1, b, 3, x, 3, 0);
    if (status == MF_OK) printf("x = %g %g %g\n", x[0], x[1], x[2]);
    if (status != MF_OK) fprintf(stderr, "%s\n", mf_message(solver));
    mf_destroy(solver);
    return status != MF_OK || fabs(x[0] - 1) + fabs(x[1] - 2) + fabs(x[2] - 3) > 1e-12;
}
