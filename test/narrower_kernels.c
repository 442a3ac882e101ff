/* Under the linker's --wrap, makes the library use the host kernels that KERNELS names. The other
 * tests only ever meet the widest that the processor has. */
#include "kernels/host.h"
#include "test/check.h"

#include <stdio.h>
#include <stdlib.h>

extern const host_kernels KERNELS, kernels_portable;
const host_kernels *__real_host_kernels_for_double(void);

/* KERNELS is one of the two lower of three widths, so any third choice is wider. */
const host_kernels *__wrap_host_kernels_for_double(void) {
    const host_kernels *wanted = &KERNELS, *widest = __real_host_kernels_for_double();
    if (widest != wanted && widest != &kernels_portable) return wanted;
    puts("skipped: this processor has no wider kernels than these");
    exit(EXIT_SKIPPED);
}
