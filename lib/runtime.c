#include "lib/runtime.h"

#include <stdarg.h>
#include <stdio.h>

/* A few times what it takes to wake the threads. */
#define LEAST_PARALLEL_STEPS 1e5

mf_status report(runtime *run, mf_status status, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(run->message, sizeof run->message, format, arguments);
    va_end(arguments);
    return status;
}

mf_status out_of_memory(runtime *run, const char *doing) {
    return report(run, MF_NO_MEMORY, "out of memory while %s; the solver holds %.3g GB", doing,
                  1e-9 * (double)run->host_memory.bytes);
}

mf_status cancelled(runtime *run) {
    return report(run, MF_CANCELLED, "cancelled by the progress callback");
}

/* All or one: a team of another size makes the OpenMP runtime end and restart threads. */
int threads_for(const runtime *run, double steps) {
    return steps < LEAST_PARALLEL_STEPS ? 1 : run->threads;
}
