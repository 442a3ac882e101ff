/* The bytes of a file or of standard input, unpacked if gzipped and in UTF-8 if they were wider.
 * A source records no failure itself, so any one thread may read ahead of the parser. */
#ifndef READING_SOURCE_H
#define READING_SOURCE_H
#include "outcome.h"

#include <iconv.h>
#include <zlib.h>

enum { RAW_SIZE = 1 << 10 }; /* enough to tell any encoding or archive by */

struct source {
    gzFile file;
    bool wide;         /* UTF-16 or UTF-32 */
    iconv_t converter; /* only if wide */
    char raw[RAW_SIZE];
    size_t start, end; /* raw[start, end) is unpacked but not yet handed out */
    bool drained;      /* the file has no more to give */
    bool ended;        /* and all that it gave is handed out */
    mf_status status;  /* why it ended: MF_OK, or a failure with its cause */
    const char *cause;
    int system_error; /* the errno that explains the cause, or 0 */
};

/* Opens the path, or standard input for "-". Success or not, the caller owes a source_close. */
bool source_open(struct source *source, const char *path, size_t usual_read);
void source_close(struct source *source);

/* Fills the buffer as far as whole characters fit, unless the source ends. Gives the count. */
size_t source_read(struct source *source, char *buffer, size_t size);

#endif
