/* What every phase of one solver needs: its kernels, its threads, its counts and its message. */
#ifndef LIB_BASE_RUNTIME_H
#define LIB_BASE_RUNTIME_H
#include "kernels/host.h"
#include "lib/base/copies.h"
#include "lib/base/progress.h"
#include "lib/base/remote.h"
#include "lib/base/spread.h"
#include "lib/base/team.h"
#include "lib/base/timeline.h"

enum { MESSAGE_BYTES = 512 };

/* Memory limits are in bytes, and INFINITY for what the machine allows. */
typedef struct {
    double host, gpu;
    const char *scratch; /* a folder, or "" for the system's */
    double host_share;   /* of the available memory, which other processes plan for too */
} memory_limits;

/* A failure_cause says what another attempt could mend, of the causes that a failure can have. */
typedef enum {
    PLAIN_FAILURE,
    GPU_IS_FULL,
    TOO_MANY_DELAYS,
    DOUBTFUL_UNITS,
    STRETCHED_UNITS,
    SINGULAR_BLOCK,
    FLOATS_FALL_SHORT
} failure_cause;

/* The first failure of a call. Its status is MF_OK while there is none. */
typedef struct {
    _Atomic int status;
    failure_cause cause;
    char text[MESSAGE_BYTES];
} failure;

typedef struct {
    const host_kernels *kernels;             /* for the matrix and the caller's vectors */
    const host_front_kernels *front_kernels; /* for the factors: of the same type, or on floats */
    int threads;
    memory_limits limits;
    memory_counter host_memory;
    int64_t disk_bytes; /* the most since the analysis began */
    timeline times;
    progress_meter progress;
    failure failure;
    char notes[MESSAGE_BYTES];       /* caveats, and what was done otherwise than asked */
    const remote_operations *remote; /* NULL, unless the solver lives on several processes */
    struct mpi_state *peers;         /* what those operations work on */
    repeated_arrays *repeated;       /* NULL, unless the system is a batch's forest */
} runtime;

/* need_whole_pattern comes before the host reads a forest's matrix, order or borders. */
static inline void need_whole_pattern(const runtime *run) {
    if (run->repeated) complete_copies(run->repeated, run->threads);
}

static inline bool is_mixed(const runtime *run) {
    return run->front_kernels->type != run->kernels->type;
}

/* by_precision chooses a constant by the precision of the matrix. */
static inline double by_precision(const runtime *run, double for_doubles, double for_floats) {
    return run->kernels->real_bits == 64 ? for_doubles : for_floats;
}

/* report records a failure where it happens, on any thread, unless the call has one already. It
 * returns the status of the first, so a caller may always add its own words for lack of better. */
__attribute__((format(printf, 3, 4))) mf_status report(runtime *run, mf_status status,
                                                       const char *format, ...);
/* report_cause records a failure that another attempt may mend. Its status is MF_NO_MEMORY, which
 * only GPU_IS_FULL ever shows to the caller. */
mf_status report_cause(runtime *run, failure_cause cause, const char *text);

static inline mf_status status_of(const runtime *run) { return (mf_status)run->failure.status; }

/* forgive removes the call's failure, for another attempt, and returns it. */
failure forgive(runtime *run);

/* add_note puts a remark before the call's earlier ones, unless it is among them. */
__attribute__((format(printf, 2, 3))) void add_note(runtime *run, const char *format, ...);

/* clear_reports starts a call with no failure and no notes. */
void clear_reports(runtime *run);

/* A size_text is a number of bytes for a message, as "1.25 GB". */
typedef struct {
    char text[24];
} size_text;

size_text in_words(double bytes);

/* out_of_memory reports MF_NO_MEMORY, in words that end "while <doing>". */
mf_status out_of_memory(runtime *run, const char *doing);

/* report_unknown reports MF_BAD_CALL for a name of this kind that is not among those described. */
mf_status report_unknown(runtime *run, const char *kind, const char *name,
                         const mf_description *(*describe)(int index));

/* report_progress tells the caller how far a phase is, from the caller's own thread while no other
 * counts. It reports MF_CANCELLED if the caller asks for that. */
mf_status report_progress(runtime *run, const char *phase, double done, double total);
/* count_progress adds to the work done, on any thread. It too may report MF_CANCELLED. */
mf_status count_progress(runtime *run, double amount);

/* planned_threads returns as many of the solver's threads as this many simple steps keep busy. */
int planned_threads(const runtime *run, double steps);
/* threads_for gathers those threads for a parallel region. On a busy machine it may return one. */
int threads_for(const runtime *run, double steps);

static inline int64_t min64(int64_t a, int64_t b) { return a < b ? a : b; }
static inline int64_t max64(int64_t a, int64_t b) { return a > b ? a : b; }

#endif
