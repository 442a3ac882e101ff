/* Matrix Market files, read in every way. */
#include "harness.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const char *path = file_of_format(data, size, MATRIX_MARKET);
    if (!path) return 0;
    int64_t rows = try_facts(path);
    if (rows > MOST_FUZZED_ROWS) return 0;
    try_matrix(path);
    try_right_side(path, rows);
    return 0;
}
