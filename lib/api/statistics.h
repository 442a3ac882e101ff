/* The statistics, and the one table that names and describes them. */
#ifndef LIB_API_STATISTICS_H
#define LIB_API_STATISTICS_H
#include "lib/driver/system.h"

/* Each statistic is listed by its phase, since a new analysis or factorization outdates its own and
 * all later ones. */
typedef enum {
    STAT_N,
    STAT_ENTRIES,
    STAT_FRONTS,
    STAT_PREDICTED_FACTOR_ENTRIES,
    STAT_PREDICTED_FLOPS,
    STAT_PREDICTED_BYTES,
    STAT_PROCESSES,
    STAT_ANALYZE_SECONDS,

    STAT_FACTOR_ENTRIES,
    STAT_FLOPS,
    STAT_GPU_FRONTS,
    STAT_GPU_FLOPS,
    STAT_POSITIVE,
    STAT_NEGATIVE,
    STAT_ZERO,
    STAT_NULL_UNKNOWNS,
    STAT_DELAYED_PIVOTS,
    STAT_LOG_ABS_DETERMINANT,
    STAT_DETERMINANT_SIGN,
    STAT_DETERMINANT_ANGLE,
    STAT_FACTOR_BITS,
    STAT_FAILED_UNKNOWN,
    STAT_CONDITION_ESTIMATE,
    STAT_HOST_BYTES,
    STAT_GPU_BYTES,
    STAT_DISK_BYTES,
    STAT_LARGEST_SHARE,
    STAT_FACTOR_BYTES_SENT,
    STAT_FACTOR_MESSAGES,
    STAT_FACTOR_SECONDS,

    STAT_BACKWARD_ERROR,
    STAT_ITERATIONS,
    STAT_PRODUCT_SECONDS,
    STAT_SUBSTITUTION_SECONDS,
    STAT_VECTOR_SECONDS,
    STAT_SOLVE_BYTES_SENT,
    STAT_SOLVE_MESSAGES,
    STAT_SOLVE_SECONDS,

    STAT_BYTES_TO_GPU,
    STAT_BYTES_FROM_GPU,
    STAT_GPU_COPIES,
    STAT_COUNT,

    FIRST_OF_ANALYSIS = STAT_N,
    FIRST_OF_FACTORIZATION = STAT_FACTOR_ENTRIES,
    FIRST_OF_SOLVE = STAT_BACKWARD_ERROR,
    FIRST_OF_ANY_PHASE = STAT_BYTES_TO_GPU
} statistic;

typedef struct {
    double value[STAT_COUNT];
    bool known[STAT_COUNT];
} statistics;

void set_statistic(statistics *stats, statistic which, double value);
/* forget_statistics forgets those of the phase that starts with `first`, and of later phases. */
void forget_statistics(statistics *stats, statistic first);
/* publish_statistics sets those that follow from the system, after a call of this status. */
void publish_statistics(statistics *stats, const linear_system *s, mf_status status);
/* publish_summary sets those that a summary gives, of so many of the system's unknowns. */
void publish_summary(statistics *stats, const linear_system *s, const factor_summary *summary,
                     int64_t unknowns);
/* get_statistic is mf_get, which leaves the message alone unless it fails. */
mf_status get_statistic(runtime *run, const statistics *stats, const char *name, double *value);

#endif
