/* Preloaded, this moves each entry that goes to the real SPOOLES by up to two roundings, at random
 * from the seed PERTURB_SEED. That shows how well a model's matrix determines its results. */
#include <dlfcn.h>
#include <float.h>
#include <stdlib.h>

void InpMtx_inputRealEntry(void *matrix, int row, int column, double value) {
    static void (*real)(void *, int, int, double);
    static unsigned short state[3];
    if (!real) {
        const char *seed = getenv("PERTURB_SEED");
        state[2] = seed ? (unsigned short)strtol(seed, NULL, 10) : 0;
        *(void **)&real = dlsym(RTLD_NEXT, __func__);
    }
    real(matrix, row, column, value + value * DBL_EPSILON * (4 * erand48(state) - 2));
}
