/* Picks the variant of the kernels that suits the processor. */
#include "kernels/host.h"

extern const host_kernels kernels_portable, kernels_avx2, kernels_avx512;

const host_kernels *host_kernels_for_double(void) {
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512vl"))
        return &kernels_avx512;
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) return &kernels_avx2;
#endif
    return &kernels_portable;
}
