/* The unit that works on the sparse matrix and on vectors. It alone is compiled for Hermitian types
 * too, so it also has the summary and the inverse. What does not depend on the symmetry is left out
 * for those. */
#include "kernels/cuda/units/unit.cuh"
#include "kernels/inverse_batch.h"
#include "kernels/members.h"
#include "kernels/scaling.h"
#include "kernels/sides.h"
#include "kernels/step.h"

namespace OWN_NAMESPACE {

#include "kernels/cuda/inverse/steps.cu"
#include "kernels/cuda/sparse/fused.cu"
#include "kernels/cuda/sparse/schur.cu"
#include "kernels/cuda/sparse/values.cu"
#include "kernels/cuda/summary.cu"

void load_sparse_code(gpu *g) { load_unit(g, (const void *)load_rows); }

#if !IS_HERMITIAN
#include "kernels/cuda/sparse/members.cu"
#include "kernels/cuda/sparse/narrow.cu"
#include "kernels/cuda/sparse/scaling.cu"
#include "kernels/cuda/sparse/sides.cu"
#include "kernels/cuda/sparse/vectors.cu"

void load_vector_code(gpu *g) { load_unit(g, (const void *)copy_values); }

/* This comes last, since its tiles forbid `mirrored` from there on. */
#include "kernels/cuda/inverse/products.cu"
#endif

} // namespace OWN_NAMESPACE
