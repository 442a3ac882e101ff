#include "text.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    BUFFER_SIZE = 1 << 20,      /* also the longest line, so that an endless one costs nothing */
    ZLIB_BUFFER_SIZE = 1 << 17, /* well below ours, so that zlib inflates straight into it */
    CAUSE_SIZE = 256
};

bool text_open(struct text *text, const char *path, struct outcome *outcome) {
    *text = (struct text){.path = path, .outcome = outcome, .file = gzopen(path, "rb")};
    if (!text->file)
        return FAIL(outcome, errno == ENOMEM ? MF_NO_MEMORY : MF_BAD_INPUT, "%s: cannot open: %s",
                    path, strerror(errno));
    gzbuffer(text->file, ZLIB_BUFFER_SIZE);
    text->buffer = malloc(BUFFER_SIZE + 1); /* a last line with no newline needs a terminator */
    if (text->buffer) return true;
    gzclose(text->file);
    return FAIL(outcome, MF_NO_MEMORY, "%s: out of memory", path);
}

void text_close(struct text *text) {
    gzclose(text->file);
    free(text->buffer);
}

void text_refuse(struct text *text, const char *format, ...) {
    if (text->failed) return;
    char cause[CAUSE_SIZE];
    va_list values;
    va_start(values, format);
    vsnprintf(cause, sizeof cause, format, values);
    va_end(values);
    /* The cause may quote the file, whose control characters must not reach a terminal. */
    for (char *c = cause; *c; c++)
        if (!isprint((unsigned char)*c)) *c = '?';
    text->failed = true;
    record_failure(text->outcome, MF_BAD_INPUT, "%s:%" PRId64 ": %s", text->path, text->line,
                   cause);
}

/* Says why a read gave nothing, unless the file has simply ended. */
static bool ended_cleanly(struct text *text) {
    int reason = errno, code = Z_OK;
    gzerror(text->file, &code);
    if (code == Z_OK) return true;
    if (code == Z_BUF_ERROR) return REFUSE(text, "the gzip data is truncated");
    if (code == Z_DATA_ERROR) return REFUSE(text, "the gzip data is corrupt here or further on");
    text->failed = true;
    if (code == Z_MEM_ERROR)
        return FAIL(text->outcome, MF_NO_MEMORY, "%s: out of memory", text->path);
    return FAIL(text->outcome, reason == EISDIR ? MF_BAD_INPUT : MF_IO_FAILED,
                "%s: cannot read: %s", text->path, strerror(reason));
}

/* Moves the unfinished line to the front of the buffer and reads on behind it. */
static bool refill(struct text *text) {
    size_t kept = text->end - text->start;
    if (kept == BUFFER_SIZE) return REFUSE(text, "the line has %d bytes or more", BUFFER_SIZE);
    memmove(text->buffer, text->buffer + text->start, kept);
    int count = gzread(text->file, text->buffer + kept, (unsigned)(BUFFER_SIZE - kept));
    text->exhausted = count <= 0;
    text->start = 0;
    text->end = text->exhausted ? kept : kept + count;
    return !text->exhausted || ended_cleanly(text);
}

static char *find_newline(const struct text *text) {
    return memchr(text->buffer + text->start, '\n', text->end - text->start);
}

char *text_line(struct text *text) {
    text->line++;
    char *newline = find_newline(text);
    while (!newline && !text->exhausted) {
        if (!refill(text)) return NULL;
        newline = find_newline(text);
    }
    if (text->start == text->end) {
        if (text->line > 1) text->line--; /* blame a missing line on the last one there is */
        return NULL;
    }
    char *line = text->buffer + text->start;
    size_t length = newline ? (size_t)(newline - line) : text->end - text->start;
    text->start += length + (newline != NULL);
    line[length] = '\0';
    if (strlen(line) == length) return line;
    text_refuse(text, "a null byte: this is not a plain text file");
    return NULL;
}

static bool is_blank(char c) { return c == ' ' || c == '\t' || c == '\r'; }

int split_words(char *line, char **words, int most) {
    for (int count = 0;; count++) {
        while (is_blank(*line)) line++;
        if (!*line) return count;
        if (count < most) words[count] = line;
        while (*line && !is_blank(*line)) line++;
        if (*line) *line++ = '\0';
    }
}

bool parse_integer(const char *word, int64_t *value) {
    char *end = NULL;
    *value = strtoll(word, &end, 10);
    return end != word && !*end;
}

/* The command never calls setlocale, so the decimal mark is always a point. */
bool parse_real(const char *word, double *value) {
    char *end = NULL;
    *value = strtod(word, &end);
    return end != word && !*end;
}
