/* Loads any bytes as saved factors, once their length and their checksum are mended, and uses what
 * loads. The last byte chooses the side. */
#include <mfsolve.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>
#include <zlib.h>

enum { LENGTH_AT = 16, CHECKSUM_BYTES = 4, COLUMNS = 2, LARGEST_SCALAR = 16 };

/* Beside what any solver holds, the memory may be so many times the file. */
#define FIXED_BYTES 4e6
#define BYTES_A_BYTE 64

static void use(mf_solver *solver) {
    double n = 0, zero = 0, condition;
    mf_get(solver, "n", &n);
    mf_get(solver, "zero", &zero);
    const int64_t rows = (int64_t)n,
                  bytes = LARGEST_SCALAR * (rows + 1) * (COLUMNS + (int64_t)zero);
    char *x = memset(malloc(bytes), 0x3F, bytes);
    mf_null_space(solver, x, rows,
                  MF_TRANSPOSE); /* before a call factors again, and changes `zero` */
    mf_solve_part(solver, MF_DIAGONAL, 1, memset(x, 0x3F, bytes), rows, x, rows, 0);
    mf_estimate_condition(solver, &condition);
    mf_inverse_diagonal(solver, x, 0);
    mf_solve(solver, 1, memset(x, 0x3F, bytes), rows, x, rows, 0);
    mf_solve(solver, COLUMNS, memset(x, 0x3F, bytes), rows, x, rows, MF_TRANSPOSE);
    free(x);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const int file = memfd_create("factors", 0);
    uint8_t *copy = memcpy(malloc(size + 1), data, size);
    if (size >= LENGTH_AT + sizeof(int64_t) + CHECKSUM_BYTES) {
        memcpy(copy + LENGTH_AT, &(int64_t){(int64_t)size}, sizeof(int64_t));
        memcpy(copy + size - CHECKSUM_BYTES,
               &(uint32_t){(uint32_t)crc32_z(0, copy, size - CHECKSUM_BYTES)}, CHECKSUM_BYTES);
    }
    char path[32];
    snprintf(path, sizeof path, "/proc/self/fd/%d", file);
    mf_solver *solver;
    if (write(file, copy, size) != (ssize_t)size || mf_create(&solver) != MF_OK) abort();
    mf_set(solver, "threads", "1");
    mf_set(solver, "device", size > 0 && data[size - 1] % 4 == 0 ? "gpu" : "cpu");
    const mf_status status = mf_load(solver, path);
    double held = 0;
    if (status >= MF_OK) mf_get(solver, "host_bytes", &held);
    if (held > FIXED_BYTES + BYTES_A_BYTE * (double)size ||
        (status < MF_OK && status != MF_BAD_INPUT))
        abort();
    if (status >= MF_OK) use(solver);
    mf_destroy(solver);
    free(copy);
    close(file);
    return 0;
}
