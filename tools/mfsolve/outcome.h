/* How a run ends: one status and one message, whoever found the fault. */
#ifndef OUTCOME_H
#define OUTCOME_H
#include <mfsolve.h>
#include <stdbool.h>

#define PRINTF_LIKE(position) __attribute__((format(printf, position, (position) + 1)))

enum { MESSAGE_SIZE = 8192 }; /* the longest path, and as much again */

struct outcome {
    mf_status status;
    char message[MESSAGE_SIZE];
};

/* Replaces the status and the message, and tells standard error. */
PRINTF_LIKE(3)
void record_failure(struct outcome *outcome, mf_status status, const char *format, ...);

/* record_failure as an expression that is visibly false, for `return FAIL(...)`. */
#define FAIL(...) (record_failure(__VA_ARGS__), false)

/* Adds a "note" or a "warning" to the message and tells standard error, once for each text. */
void remark(struct outcome *outcome, const char *kind, const char *text);

/* 0 solved; 1 no acceptable solution; 2 bad usage or input; 3 memory, GPU or disk trouble. */
int exit_status(mf_status status);

#endif
