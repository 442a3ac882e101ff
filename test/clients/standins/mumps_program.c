/* It solves a small system by MUMPS, and prints INFOG(1) and x. The tests compile it with the
 * headers of more than one version. */
#include <dmumps_c.h>
#include <stdio.h>

int main(void) {
    MUMPS_INT irn[] = {1, 1, 2, 2}, jcn[] = {1, 2, 2, 3};
    double a[] = {2, 1, 3, 1}, x[] = {4, 10, 2};
    DMUMPS_STRUC_C id = {.sym = 2, .par = 1, .job = -1, .comm_fortran = -987654};
    dmumps_c(&id);
    for (int k = 0; k < 4; k++) id.icntl[k] = 0;
    id.n = 3, id.nnz = 4, id.irn = irn, id.jcn = jcn, id.a = a, id.rhs = x, id.job = 6;
    dmumps_c(&id);
    printf("%d %.2f %.2f %.2f\n", (int)id.infog[0], x[0], x[1], x[2]);
    id.job = -2;
    dmumps_c(&id);
}
