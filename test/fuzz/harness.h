/* What the fuzzers of the readers share. Each aborts if a reader breaks its contract. */
#ifndef FUZZ_HARNESS_H
#define FUZZ_HARNESS_H
#include "reading/formats.h"

/* Beyond this many rows, a sparse right-hand side only makes the fuzzer wait for zeros. */
enum { MOST_FUZZED_ROWS = 1000 };

/* libFuzzer's entry, which each fuzzer defines. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* The path of a file with these bytes, until the next call; NULL if it is of another format. */
const char *file_of_format(const uint8_t *data, size_t size, enum format format);

/* Each reads the file in one of the command's ways, and checks the result or the message. */
int64_t try_facts(const char *path); /* gives the rows, or 0 */
void try_matrix(const char *path);
void try_right_side(const char *path, int64_t n);

/* All three, unless the path is NULL or the file has too many rows. */
void try_every_way(const char *path);

#endif
