/* Bare numbers, read as right-hand sides: of the length that they seem to have, and of another. */
#include "harness.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const char *path = file_of_format(data, size, BARE_NUMBERS);
    if (!path) return 0;
    int64_t rows = try_facts(path);
    if (rows <= MOST_FUZZED_ROWS) try_right_side(path, rows);
    try_right_side(path, 3);
    return 0;
}
