#include "lib/base/checked_file.h"

#include "lib/base/temporary_files.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <libgen.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__,
               "numbers are written as they lie in memory");

static void fail(const checked_file *file, const char *doing, int error) {
    char words[128];
    report(file->run, MF_IO_FAILED, "cannot %s %.300s: %s", doing, file->path,
           strerror_r(error, words, sizeof words));
}

static void add_to_checksum(checked_file *file, const void *data, int64_t bytes) {
    file->checksum = (uint32_t)crc32_z(file->checksum, data, bytes);
}

/* A link keeps pointing to the file, and a file that is replaced keeps its permissions. */
static void open_draft(checked_file *file, const struct stat *old) {
    static atomic_uint drafts;
    do {
        snprintf(file->draft, sizeof file->draft, "%s.%x-%x.part", file->target, (unsigned)getpid(),
                 drafts++);
        file->stream = fopen(file->draft, "wxe");
    } while (!file->stream && errno == EEXIST);
    if (!file->stream || (old && fchmod(fileno(file->stream), old->st_mode & ACCESSPERMS) != 0))
        fail(file, "write", errno);
}

void begin_writing(checked_file *file, runtime *run, const char *path, int64_t bytes) {
    *file = (checked_file){.run = run, .path = path};
    struct stat old;
    const bool exists = stat(path, &old) == 0;
    if (exists && !S_ISREG(old.st_mode)) {
        report(run, MF_IO_FAILED, "cannot write %.300s: it is not a regular file", path);
    } else if (exists ? access(path, W_OK) != 0 || !realpath(path, file->target)
                      : snprintf(file->target, PATH_MAX, "%s", path) >= PATH_MAX) {
        fail(file, "write", errno);
    } else if (scratch_room(dirname(memcpy(file->draft, file->target, PATH_MAX))) < (double)bytes) {
        report(run, MF_IO_FAILED, "cannot write %.300s: there is no room for %s", path,
               in_words((double)bytes).text);
    } else {
        open_draft(file, exists ? &old : NULL);
    }
}

void write_bytes(checked_file *file, const void *from, int64_t bytes) {
    file->at += bytes;
    if (!file->stream || bytes == 0 || !is_good(file)) return;
    add_to_checksum(file, from, bytes);
    if (fwrite(from, bytes, 1, file->stream) != 1) fail(file, "write", errno);
}

mf_status end_writing(checked_file *file) {
    if (!file->stream) return status_of(file->run);
    write_bytes(file, &(uint32_t){file->checksum}, CHECKSUM_BYTES);
    if (is_good(file) && (fflush(file->stream) != 0 || fsync(fileno(file->stream)) != 0))
        fail(file, "write", errno);
    if (fclose(file->stream) != 0 || (is_good(file) && rename(file->draft, file->target) != 0))
        fail(file, "write", errno);
    if (!is_good(file)) unlink(file->draft);
    return status_of(file->run);
}

/* Only a regular file says how long it is, and opening a pipe might wait for ever. */
void begin_reading(checked_file *file, runtime *run, const char *path) {
    *file = (checked_file){.run = run, .path = path};
    struct stat facts;
    if (stat(path, &facts) == 0 && !S_ISREG(facts.st_mode))
        report(run, MF_IO_FAILED, "cannot read %.300s: it is not a regular file", path);
    else if (!(file->stream = fopen(path, "re")) || fstat(fileno(file->stream), &facts) != 0)
        fail(file, "read", errno);
    else
        file->bytes = facts.st_size;
}

bool expect(checked_file *file, bool condition, const char *damage) {
    if (!condition)
        report(file->run, MF_BAD_INPUT, "%.300s is damaged: %s, before byte %" PRId64, file->path,
               damage, file->at);
    return condition && is_good(file);
}

bool has_left(checked_file *file, int64_t count, int64_t size) {
    return expect(file, count >= 0 && count <= (file->bytes - file->at) / size,
                  "a count exceeds the file");
}

bool read_bytes(checked_file *file, void *to, int64_t bytes) {
    if (!has_left(file, bytes, 1)) return false;
    if (bytes == 0) return true;
    if (fread(to, bytes, 1, file->stream) != 1) {
        fail(file, "read", ferror(file->stream) ? errno : ENODATA);
        return false;
    }
    add_to_checksum(file, to, bytes);
    file->at += bytes;
    return true;
}

void *read_array(checked_file *file, arena *memory, int64_t count, int64_t size) {
    if (!has_left(file, count, size)) return NULL;
    void *array = arena_allocate(memory, count, size);
    if (!array) out_of_memory(file->run, "loading");
    return array && read_bytes(file, array, count * size) ? array : NULL;
}

mf_status end_reading(checked_file *file) {
    const uint32_t found = file->checksum;
    uint32_t stored = 0;
    if (read_bytes(file, &stored, CHECKSUM_BYTES))
        expect(file, stored == found && file->at == file->bytes, "its checksum is wrong");
    if (file->stream) fclose(file->stream);
    return status_of(file->run);
}
