/* A system with the conjugate of A is that of A on conjugated vectors. One with cleared rows is the
 * symmetric one that is left, with b lifted before; or for the transpose, with x lifted after. */
#include "lib/solve/solve.h"

void orient(solve_context *work, unsigned flags) {
    const int type = work->run->kernels->type;
    const bool transposes = flags & MF_TRANSPOSE, conjugates = flags & MF_CONJUGATE;
    work->transposed = transposes && work->matrix->may_be_unsymmetric;
    work->conjugated = type & COMPLEX_HERMITIAN ? conjugates != transposes
                                                : conjugates && type & COMPLEX_SYMMETRIC;
}

static bool is_peeled(const solve_context *work) { return work->matrix->form == PEELED_FORM; }

bool reduces(const solve_context *work) { return work->conjugated || is_peeled(work); }

void reduce_b(const solve_context *work, const vector_side *side, dense_block b) {
    if (work->conjugated) side->conjugate(work, b);
    if (is_peeled(work) && !work->transposed) side->lift(work, b);
}

void recover_x(const solve_context *work, const vector_side *side, dense_block x) {
    if (is_peeled(work) && work->transposed) side->lift(work, x);
    if (work->conjugated) side->conjugate(work, x);
}
