#include "lib/base/guest.h"

#include "lib/base/team.h"

#include <omp.h>
#include <stdbool.h>
#include <stddef.h>

static _Thread_local visit outermost;
static _Thread_local int open_calls;

/* Setting the environment takes a tenth of a small solve on x86, and there is seldom a need. */
#if defined __x86_64__ && defined __GLIBC__
#include <xmmintrin.h>

enum { X87_DEFAULT = 0x37F, SSE_DEFAULT = 0x1F80, FLAG_BITS = 0x3F };

static bool has_default_modes(const fenv_t *e) {
    return e->__control_word == X87_DEFAULT && (e->__mxcsr & ~FLAG_BITS) == SSE_DEFAULT;
}

static void return_to(const fenv_t *e) {
    unsigned short control, status;
    __asm__ volatile("fnstcw %0; fnstsw %1" : "=m"(control), "=m"(status));
    if (control == e->__control_word && ((status ^ e->__status_word) & FLAG_BITS) == 0)
        _mm_setcsr(e->__mxcsr);
    else
        fesetenv(e);
}
#else
static bool has_default_modes(const fenv_t *e) { return (void)e, false; }
static void return_to(const fenv_t *e) { fesetenv(e); }
#endif

fenv_t enter_call(void) {
    fenv_t found;
    fegetenv(&found);
    if (!has_default_modes(&found)) fesetenv(FE_DFL_ENV);
    if (open_calls++ == 0) outermost = (visit){found, omp_get_level()};
    return found;
}

void leave_call(const fenv_t *found) {
    if (--open_calls == 0) dismiss_team(found);
    return_to(found);
}

const visit *present_visit(void) { return open_calls > 0 ? &outermost : NULL; }
