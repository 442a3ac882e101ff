/* Under the linker's --wrap, makes the library use the host kernels of the variant that VARIANT
 * names. The other tests only ever meet the widest that the processor has. */
#include "kernels/host.h"
#include "test/support/check.h"

#include <stdio.h>
#include <stdlib.h>

#define EACH_TYPE_OF(name) EACH_TYPE(name)
#define EACH_LDU_TYPE_OF(name) EACH_LDU_TYPE(name)
#define JOINED(table, variant) table##_##variant
#define OF_VARIANT(table, variant) JOINED(table, variant)

extern const host_kernels EACH_TYPE_OF(OF_VARIANT(kernels, VARIANT)), EACH_TYPE(kernels_portable);
extern const host_front_kernels EACH_TYPE_OF(OF_VARIANT(ldlt, VARIANT)),
    EACH_LDU_TYPE_OF(OF_VARIANT(ldu, VARIANT));
const host_kernels *__real_host_kernels_for(int type);

/* VARIANT is one of the two lower of three widths, so any third choice is wider. */
const host_kernels *__wrap_host_kernels_for(int type) {
    const host_kernels *wanted = (const host_kernels *[]){EACH_TYPE_OF(
                           &OF_VARIANT(kernels, VARIANT))}[type],
                       *widest = __real_host_kernels_for(type);
    if (widest != wanted && widest != (const host_kernels *[]){EACH_TYPE(&kernels_portable)}[type])
        return wanted;
    puts("skipped: this processor has no wider kernels than these");
    exit(EXIT_SKIPPED);
}

const host_front_kernels *__wrap_host_front_kernels_for(structure kind, int type) {
    return kind == LDLT
               ? (const host_front_kernels *[]){EACH_TYPE_OF(&OF_VARIANT(ldlt, VARIANT))}[type]
               : (const host_front_kernels *[]){EACH_LDU_TYPE_OF(&OF_VARIANT(ldu, VARIANT))}[type];
}
