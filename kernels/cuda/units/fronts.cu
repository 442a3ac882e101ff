/* The unit that assembles the fronts and passes them on, and eliminates the symmetric ones. */
#include "kernels/cuda/units/unit.cuh"

namespace OWN_NAMESPACE {

#include "kernels/cuda/assemble.cu"
#include "kernels/cuda/layout.cu"
#include "kernels/cuda/ldlt/cholesky.cu"
#include "kernels/cuda/ldlt/panels.cu"
#include "kernels/cuda/ldlt/search.cu"
#include "kernels/cuda/ldlt/small_fronts.cu"
#include "kernels/cuda/moves.cu"
#include "kernels/cuda/products.cu"
#include "kernels/cuda/waves.cu"

void load_front_code(gpu *g) { load_unit(g, (const void *)place_fronts); }

} // namespace OWN_NAMESPACE
