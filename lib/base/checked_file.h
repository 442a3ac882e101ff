/* A file that ends with the CRC-32 of all before it. It is written under another name, and appears
 * whole or not at all. The first failure is reported, and all later calls then do nothing. */
#ifndef LIB_BASE_CHECKED_FILE_H
#define LIB_BASE_CHECKED_FILE_H
#include "lib/base/runtime.h"

#include <limits.h>
#include <stdio.h>

enum { CHECKSUM_BYTES = 4 };

typedef struct {
    runtime *run;
    const char *path;
    FILE *stream; /* NULL for one that only counts its bytes */
    int64_t at, bytes;
    uint32_t checksum;
    char target[PATH_MAX], draft[PATH_MAX + 32];
} checked_file;

static inline bool is_good(const checked_file *file) { return status_of(file->run) == MF_OK; }

/* begin_writing makes sure that there is room for so many bytes. end_writing gives the file its
 * name, or after any failure of the call removes it. */
void begin_writing(checked_file *file, runtime *run, const char *path, int64_t bytes);
void write_bytes(checked_file *file, const void *from, int64_t bytes);
mf_status end_writing(checked_file *file);

/* end_reading compares the checksum, unless the call has failed, and closes the file. */
void begin_reading(checked_file *file, runtime *run, const char *path);
bool read_bytes(checked_file *file, void *to, int64_t bytes);
mf_status end_reading(checked_file *file);

/* expect reports that the file is damaged, in this way, unless the condition holds. It returns
 * whether all is well. */
bool expect(checked_file *file, bool condition, const char *damage);
/* has_left expects that so many items of this size can still follow. */
bool has_left(checked_file *file, int64_t count, int64_t size);
/* read_array returns so many items in `memory`, or NULL. */
void *read_array(checked_file *file, arena *memory, int64_t count, int64_t size);

#endif
