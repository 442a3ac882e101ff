/* Picks the variant of the kernels that suits the processor. */
#include "kernels/host.h"

typedef struct {
    const host_kernels *matrix[SCALAR_TYPES];
    const host_front_kernels *fronts[STRUCTURES][SCALAR_TYPES];
} variant;

#define DEFINE_VARIANT(name)                                                                       \
    extern const host_kernels EACH_TYPE(kernels_##name);                                           \
    extern const host_front_kernels EACH_TYPE(ldlt_##name), EACH_LDU_TYPE(ldu_##name);             \
    static const variant name = {{EACH_TYPE(&kernels_##name)},                                     \
                                 {{EACH_TYPE(&ldlt_##name)}, {EACH_LDU_TYPE(&ldu_##name)}}}

DEFINE_VARIANT(portable);
#ifdef __x86_64__
DEFINE_VARIANT(avx2);
DEFINE_VARIANT(avx512);
#endif

static const variant *widest_variant(void) {
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512vl")) return &avx512;
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) return &avx2;
#endif
    return &portable;
}

const host_kernels *host_kernels_for(int type) { return widest_variant()->matrix[type]; }

const host_front_kernels *host_front_kernels_for(structure kind, int type) {
    return widest_variant()->fronts[kind][type];
}
