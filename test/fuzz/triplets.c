/* Bare numbers, read as a matrix. */
#include "harness.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const char *path = file_of_format(data, size, BARE_NUMBERS);
    if (!path) return 0;
    try_matrix(path);
    try_facts(path);
    return 0;
}
