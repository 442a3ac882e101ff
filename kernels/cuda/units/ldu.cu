/* The unit that eliminates the fronts of L D U. */
#include "kernels/cuda/units/unit.cuh"

namespace OWN_NAMESPACE {

#include "kernels/cuda/ldu/panels.cu"
#include "kernels/cuda/ldu/search.cu"
#include "kernels/cuda/ldu/small_fronts.cu"

void load_ldu_code(gpu *g) { load_unit(g, (const void *)try_panels<rook_method>); }

} // namespace OWN_NAMESPACE
