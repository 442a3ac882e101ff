#include "source.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

struct signature {
    size_t offset, length;
    const char *bytes, *meaning;
};

#define SIGNATURE(offset, bytes, meaning)                                                          \
    { offset, sizeof(bytes) - 1, bytes, meaning }

static const struct signature utf8_mark = SIGNATURE(0, "\xEF\xBB\xBF", "UTF-8");

/* Without a byte-order mark, UTF-16 shows by the upper half of its first character. */
static const struct signature wide_encodings[] = {
    SIGNATURE(0, "\xFF\xFE\0\0", "UTF-32"),
    SIGNATURE(0, "\0\0\xFE\xFF", "UTF-32"),
    SIGNATURE(0, "\xFF\xFE", "UTF-16"),
    SIGNATURE(0, "\xFE\xFF", "UTF-16"),
    SIGNATURE(0, "\0", "UTF-16BE"),
    SIGNATURE(1, "\0", "UTF-16LE"),
    {0},
};

static const struct signature foreign_formats[] = {
    SIGNATURE(257, "ustar\0", "this is a tar archive: unpack it, and name the matrix in it"),
    SIGNATURE(257, "ustar  \0", "this is a tar archive: unpack it, and name the matrix in it"),
    SIGNATURE(0, "PK\3\4", "this is a zip archive or a workbook: unpack it, or save it as CSV"),
    SIGNATURE(4, "1AY&SY", "this is packed by bzip2: pipe it through bzcat"),
    SIGNATURE(1, "7zXZ\0", "this is packed by xz: pipe it through xzcat"),
    SIGNATURE(0, "\x28\xB5\x2F\xFD", "this is packed by zstd: pipe it through zstdcat"),
    SIGNATURE(10, " MAT-file, Platform", "this is a binary MAT-file: save the triplets as text"),
    {0},
};

static bool starts_with(const struct source *source, const struct signature *signature) {
    return signature->offset + signature->length <= source->end &&
           !memcmp(source->raw + signature->offset, signature->bytes, signature->length);
}

static const char *identify(const struct source *source, const struct signature *list) {
    while (list->bytes && !starts_with(source, list)) list++;
    return list->meaning;
}

/* Keeps the first cause, and returns false. */
static bool give_up(struct source *source, mf_status status, const char *cause, int system_error) {
    source->drained = true;
    if (source->status != MF_OK) return false;
    source->status = status;
    source->cause = cause;
    source->system_error = system_error;
    return false;
}

static size_t unpack(struct source *source, char *buffer, size_t size) {
    if (source->drained || size == 0) return 0;
    int count = gzread(source->file, buffer, (unsigned)size), reason = errno, code = Z_OK;
    if (count == (int)size) return size;
    source->drained = true;
    gzerror(source->file, &code);
    if (code == Z_BUF_ERROR)
        give_up(source, MF_BAD_INPUT, "the gzip data is truncated", 0);
    else if (code == Z_DATA_ERROR)
        give_up(source, MF_BAD_INPUT, "the gzip data is corrupt here or further on", 0);
    else if (code == Z_MEM_ERROR)
        give_up(source, MF_NO_MEMORY, "cannot read", ENOMEM);
    else if (code != Z_OK)
        give_up(source, reason == EISDIR ? MF_BAD_INPUT : MF_IO_FAILED, "cannot read", reason);
    return count > 0 ? (size_t)count : 0;
}

static void refill_raw(struct source *source) {
    size_t kept = source->end - source->start;
    memmove(source->raw, source->raw + source->start, kept);
    source->start = 0;
    source->end = kept + unpack(source, source->raw + kept, RAW_SIZE - kept);
}

static bool choose_encoding(struct source *source) {
    const char *encoding = identify(source, wide_encodings);
    if (starts_with(source, &utf8_mark)) source->start = utf8_mark.length;
    if (!encoding) return true;
    source->converter = iconv_open("UTF-8", encoding);
    source->wide = (intptr_t)source->converter != -1;
    return source->wide || give_up(source, MF_IO_FAILED, "cannot convert to UTF-8", errno);
}

bool source_open(struct source *source, const char *path, size_t usual_read) {
    *source = (struct source){0};
    int descriptor = strcmp(path, "-") != 0 ? open(path, O_RDONLY) : dup(STDIN_FILENO);
    if (descriptor < 0) return give_up(source, MF_BAD_INPUT, "cannot open", errno);
    source->file = gzdopen(descriptor, "rb");
    if (!source->file) {
        close(descriptor);
        return give_up(source, MF_NO_MEMORY, "cannot open", ENOMEM);
    }
    gzbuffer(source->file, (unsigned)(usual_read / 32)); /* so small that zlib bypasses it */
    refill_raw(source);
    const char *advice = identify(source, foreign_formats);
    return advice ? give_up(source, MF_BAD_INPUT, advice, 0) : choose_encoding(source);
}

void source_close(struct source *source) {
    if (source->file) gzclose(source->file);
    if (source->wide) iconv_close(source->converter);
}

static size_t read_narrow(struct source *source, char *buffer, size_t size) {
    size_t count = source->end - source->start < size ? source->end - source->start : size;
    memcpy(buffer, source->raw + source->start, count);
    source->start += count;
    return count + unpack(source, buffer + count, size - count);
}

static size_t read_wide(struct source *source, char *buffer, size_t size) {
    size_t room = size;
    for (;; refill_raw(source)) {
        char *from = source->raw + source->start;
        size_t left = source->end - source->start;
        int error = iconv(source->converter, &from, &left, &buffer, &room) == SIZE_MAX ? errno : 0;
        source->start = source->end - left;
        if (error == EILSEQ || (error == EINVAL && source->drained)) {
            give_up(source, MF_BAD_INPUT, "the file starts as UTF-16 or UTF-32, but is not", 0);
            source->start = source->end;
        }
        if (error == E2BIG || source->drained) return size - room;
    }
}

size_t source_read(struct source *source, char *buffer, size_t size) {
    size_t count = (source->wide ? read_wide : read_narrow)(source, buffer, size);
    source->ended = source->drained && source->start == source->end;
    return count;
}
