#include "lib/base/runtime.h"

#include "lib/base/spelling.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

/* A few times what it takes to wake the threads. */
#define MIN_PARALLEL_STEPS 1e5

static bool is_first(runtime *run, mf_status status, failure_cause cause) {
    if (!atomic_compare_exchange_strong(&run->failure.status, &(int){MF_OK}, status)) return false;
    run->failure.cause = cause;
    return true;
}

mf_status report(runtime *run, mf_status status, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    if (is_first(run, status, PLAIN_FAILURE))
        vsnprintf(run->failure.text, MESSAGE_BYTES, format, arguments);
    va_end(arguments);
    return status_of(run);
}

mf_status report_cause(runtime *run, failure_cause cause, const char *text) {
    if (is_first(run, MF_NO_MEMORY, cause)) snprintf(run->failure.text, MESSAGE_BYTES, "%s", text);
    return status_of(run);
}

static void clear_failure(runtime *run) {
    atomic_store_explicit(&run->failure.status, MF_OK, memory_order_relaxed);
    run->failure.cause = PLAIN_FAILURE;
    run->failure.text[0] = '\0';
}

failure forgive(runtime *run) {
    const failure last = run->failure;
    clear_failure(run);
    return last;
}

void add_note(runtime *run, const char *format, ...) {
    char note[2 * MESSAGE_BYTES + 2];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(note, MESSAGE_BYTES, format, arguments);
    va_end(arguments);
    if (strstr(run->notes, note)) return;
    if (run->notes[0]) snprintf(note + strlen(note), MESSAGE_BYTES + 2, "; %s", run->notes);
    snprintf(run->notes, MESSAGE_BYTES, "%.*s", MESSAGE_BYTES - 1, note);
}

void clear_reports(runtime *run) {
    clear_failure(run);
    run->notes[0] = '\0';
}

size_text in_words(double bytes) {
    const char *prefix = "kMGTPE";
    for (bytes /= 1000; bytes >= 999.5 && prefix[1]; prefix++) bytes /= 1000;
    size_text words;
    snprintf(words.text, sizeof words.text, "%.3g %cB", bytes, *prefix);
    return words;
}

mf_status out_of_memory(runtime *run, const char *doing) {
    return report(run, MF_NO_MEMORY, "out of memory while %s; the solver holds %s", doing,
                  in_words((double)run->host_memory.bytes).text);
}

mf_status report_unknown(runtime *run, const char *kind, const char *name,
                         const mf_description *(*describe)(int index)) {
    struct guess guess = {name, strlen(name)};
    for (int k = 0; describe(k); k++) consider_name(&guess, describe(k)->name);
    if (!guess.nearest) return report(run, MF_BAD_CALL, "unknown %s \"%.100s\"", kind, name);
    return report(run, MF_BAD_CALL, "unknown %s \"%s\"; did you mean %s?", kind, name,
                  guess.nearest);
}

static mf_status unless_cancelled(runtime *run, bool goes_on) {
    return goes_on ? MF_OK : report(run, MF_CANCELLED, "cancelled by the progress callback");
}

mf_status report_progress(runtime *run, const char *phase, double done, double total) {
    return unless_cancelled(run, set_progress(&run->progress, phase, done, total));
}

mf_status count_progress(runtime *run, double amount) {
    return unless_cancelled(run, add_progress(&run->progress, amount));
}

/* All or one: a team of another size makes the OpenMP runtime end and restart threads. */
int planned_threads(const runtime *run, double steps) {
    return steps < MIN_PARALLEL_STEPS ? 1 : run->threads;
}

int threads_for(const runtime *run, double steps) {
    return gather_team(planned_threads(run, steps), steps);
}
