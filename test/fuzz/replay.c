/* A fuzzer's main where there is no libFuzzer: it tries each file that is named, cut off at every
 * length. */
#include "harness.h"

#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv) {
    static uint8_t data[1 << 16];
    for (int k = 1; k < argc; k++) {
        FILE *file = fopen(argv[k], "rb");
        if (!file) {
            perror(argv[k]);
            return EXIT_FAILURE;
        }
        size_t size = fread(data, 1, sizeof data, file);
        fclose(file);
        for (size_t length = 0; length <= size; length++) LLVMFuzzerTestOneInput(data, length);
    }
    return argc > 1 ? EXIT_SUCCESS : EXIT_FAILURE;
}
