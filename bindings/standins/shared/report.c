#include "report.h"

#include <errno.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { LONGEST_LINE = 1024 };

/* One write for the line keeps those of several threads or processes apart. */
static void write_line(FILE *stream, const char *format, va_list arguments) {
    char line[LONGEST_LINE];
    vsnprintf(line, sizeof line, format, arguments);
    fprintf(stream, "mfsolve for %s: %s\n", replaced_name, line);
}

void tell(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    write_line(stderr, format, arguments);
    va_end(arguments);
}

void add_to_log(const char *format, ...) {
    static atomic_flag has_failed = ATOMIC_FLAG_INIT;
    const char *path = secure_getenv("MFSOLVE_LOG");
    if (!path || !*path) return;
    FILE *log = fopen(path, "ae");
    if (log) {
        va_list arguments;
        va_start(arguments, format);
        write_line(log, format, arguments);
        va_end(arguments);
    }
    if ((!log || fclose(log) != 0) && !atomic_flag_test_and_set(&has_failed))
        tell("cannot write to MFSOLVE_LOG, %s: %s", path, strerror(errno));
}

void note_arrival(void) {
    static atomic_flag has_arrived = ATOMIC_FLAG_INIT;
    if (atomic_flag_test_and_set(&has_arrived)) return;
    const char *mark = secure_getenv(RUN_MARK);
    if (mark) unlink(mark);
}
