/* An inverse that is large enough for cuBLAS, on a real GPU. Its entries on the pattern of A give
 * the diagonal of A A⁻¹, which is 1. */
#include "test/support/any_type.h"
#include "test/support/models.h"

#include <math.h>
#include <stdlib.h>

static void check_type(unsigned flags) {
    const int32_t edge = flags & (MF_COMPLEX | MF_HERMITIAN) ? 44 : 52;
    typed_matrix a = with_random_phases(grid_matrix(edge, edge, edge, 2, MIXED_SIGNS), flags);
    const matrix *m = &a.real;
    mf_solver *solver = shared_solver();
    set(solver, "timeline", "yes");
    CHECK_OK(solver, analyze_and_factor(solver, &a, 0));
    void *got = allocate(m->entries, sizeof(number));
    CHECK_OK(solver, mf_inverse_entries(solver, m->entries, NULL, NULL, got, MF_TRANSPOSE));
    CHECK_EQUAL(count_spans(solver, "start cuBLAS"), 1);

    number *z = allocate(m->entries, sizeof *z), *diagonal = allocate(m->n, sizeof *diagonal);
    unpack(got, m->entries, flags, z);
    for (int32_t k = 0; k < m->entries; k++) {
        diagonal[m->row[k]] += a.value[k] * z[k];
        if (m->row[k] != m->column[k])
            diagonal[m->column[k]] += mirror_image(a.value[k] * z[k], flags);
    }
    int32_t wrong = 0;
    for (int32_t i = 0; i < m->n; i++) wrong += !(cabs(diagonal[i] - 1) < 1e3 * epsilon_of(flags));
    CHECK_EQUAL(wrong, 0);
    free(got), free(z), free(diagonal), free_typed(&a);
}

static void each_type(void) { for_each_type(check_type); }

int main(int argc, char **argv) {
    const test_case cases[] = {CASE(each_type)};
    return run_on_device(argc, argv, cases, COUNT(cases));
}
