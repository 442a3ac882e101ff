#include "lib/scalar_types.h"

#include "lib/numerics.h"
#include "lib/solver.h"

mf_status check_type_flags(runtime *run, unsigned flags) {
    if (!(flags & MF_COMPLEX && flags & MF_HERMITIAN)) return MF_OK;
    return report(run, MF_BAD_CALL,
                  "MF_COMPLEX means symmetric, so it cannot go with MF_HERMITIAN");
}

void adopt_scalar_type(mf_solver *s, unsigned flags) {
    s->run.kernels = host_kernels_for((flags & MF_SINGLE ? OF_FLOATS : 0) +
                                      (flags & MF_COMPLEX ? COMPLEX_SYMMETRIC : 0) +
                                      (flags & MF_HERMITIAN ? COMPLEX_HERMITIAN : 0));
}

extern const numerics EACH_TYPE(numerics);

const numerics *numerics_of(const runtime *run) {
    return (const numerics *[]){EACH_TYPE(&numerics)}[run->kernels->type];
}
