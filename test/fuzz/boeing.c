/* Harwell-Boeing and Rutherford-Boeing files, read in every way. */
#include "harness.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    try_every_way(file_of_format(data, size, HARWELL_BOEING));
    return 0;
}
