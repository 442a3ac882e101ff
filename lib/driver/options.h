/* The options, and the one table that parses and describes them. */
#ifndef LIB_DRIVER_OPTIONS_H
#define LIB_DRIVER_OPTIONS_H
#include "lib/base/runtime.h"

#include <limits.h>

typedef enum {
    OPTION_DEVICE,
    OPTION_GPU_DEVICE,
    OPTION_THREADS,
    OPTION_GPU_THRESHOLD,
    OPTION_GPU_PRODUCTS,
    OPTION_ORDERING,
    OPTION_KEEP_ORDERING,
    OPTION_BATCH,
    OPTION_DEFINITE,
    OPTION_PIVOT_THRESHOLD,
    OPTION_NULL_TOLERANCE,
    OPTION_TOLERANCE,
    OPTION_REFINE,
    OPTION_PRECISION,
    OPTION_METHOD,
    OPTION_PRECONDITIONER,
    OPTION_MAX_ITERATIONS,
    OPTION_RESTART,
    OPTION_GPU_SYNC,
    OPTION_GPU_MEMORY,
    OPTION_HOST_MEMORY,
    OPTION_SCRATCH,
    OPTION_TIMELINE,
    OPTION_COUNT
} option;

enum { DEVICE_AUTO, DEVICE_CPU, DEVICE_GPU };
enum { DEFINITE_AUTO, DEFINITE_YES, DEFINITE_NO, DEFINITE_QUASI };
enum { PRECISION_NATIVE, PRECISION_MIXED };
enum { AUTOMATIC = -1 };

/* Among the options, a choice is its place in the option's list of words. A number is itself, or
 * AUTOMATIC. */
typedef struct {
    double value[OPTION_COUNT];
    char scratch[PATH_MAX];
} options;

options default_options(void);
/* limits_of returns limits that point into the options. */
memory_limits limits_of(const options *settings);
mf_status set_option(runtime *run, options *settings, const char *name, const char *text);

/* set_options applies "name=value name=value", up to the first mistake. */
mf_status set_options(runtime *run, options *settings, const char *list);

#endif
