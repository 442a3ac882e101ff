/* Picks the variant of the kernels that suits the processor. */
#include "kernels/host.h"

extern const host_kernels EACH_TYPE(kernels_portable), EACH_TYPE(kernels_avx2),
    EACH_TYPE(kernels_avx512);

const host_kernels *host_kernels_for(int type) {
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512vl"))
        return (const host_kernels *[]){EACH_TYPE(&kernels_avx512)}[type];
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
        return (const host_kernels *[]){EACH_TYPE(&kernels_avx2)}[type];
#endif
    return (const host_kernels *[]){EACH_TYPE(&kernels_portable)}[type];
}
