/* A text file, plain or gzipped, as numbered lines of words. It knows no matrix format. */
#ifndef TEXT_H
#define TEXT_H
#include "outcome.h"

#include <stddef.h>
#include <zlib.h>

struct text {
    const char *path;
    struct outcome *outcome;
    gzFile file;
    char *buffer;
    size_t start, end; /* buffer[start, end) is read but not yet handed out */
    int64_t line;      /* the number of the last line handed out, from 1 */
    bool exhausted;    /* the file has no more bytes */
    bool failed;
};

/* Opens the file; after success the caller owes a text_close. */
bool text_open(struct text *text, const char *path, struct outcome *outcome);
void text_close(struct text *text);

/* The next line, valid until the next call; NULL at the end, or with `failed` set. */
char *text_line(struct text *text);

/* Cuts a line into words in place, keeps the first `most`, and returns how many there are. */
int split_words(char *line, char **words, int most);

/* Whether the whole word is such a number. An integer beyond int64_t becomes its nearest limit. */
bool parse_integer(const char *word, int64_t *value);
bool parse_real(const char *word, double *value);

/* Records MF_BAD_INPUT as "path:line: cause", unless the file has failed already. */
PRINTF_LIKE(2) void text_refuse(struct text *text, const char *format, ...);

/* text_refuse as an expression that is visibly false, for `return REFUSE(...)`. */
#define REFUSE(...) (text_refuse(__VA_ARGS__), false)

#endif
