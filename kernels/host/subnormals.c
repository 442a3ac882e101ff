/* Only x86 processors are slow on subnormal numbers. */
#include "kernels/host.h"

#ifdef __x86_64__
#include <xmmintrin.h>

unsigned flush_subnormals_begin(void) {
    const unsigned callers_mode = _mm_getcsr();
    _mm_setcsr(callers_mode | _MM_FLUSH_ZERO_ON);
    return callers_mode;
}

void flush_subnormals_end(unsigned callers_mode) { _mm_setcsr(callers_mode); }
#else
unsigned flush_subnormals_begin(void) { return 0; }
void flush_subnormals_end(unsigned callers_mode) { (void)callers_mode; }
#endif
