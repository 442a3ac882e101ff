#include "version.h"

#include "shared/library.h"
#include "shared/report.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

const char replaced_name[] = "MUMPS";

/* Every version's structure opens with these integers, and then has ICNTL. */
enum { SYM, PAR, JOB, COMM_FORTRAN, FIRST_ICNTL, OUTPUT_CONTROLS = 4 };

/* MUMPS 5.8's largest structure has 12 KB. */
enum { ROOM_FOR_STRUCTURE = 1 << 16 };

/* Four arithmetics from a few copies of MUMPS fit. Any more would be asked at each call. */
enum { MOST_VERDICTS = 32 };

/* A trial is a structure of any version. */
typedef union {
    int32_t narrow[ROOM_FOR_STRUCTURE / sizeof(int32_t)];
    int64_t wide[ROOM_FOR_STRUCTURE / sizeof(int64_t)];
    char bytes[ROOM_FOR_STRUCTURE];
} trial;

static void set(trial *structure, bool is_wide, int member, int value) {
    if (is_wide)
        structure->wide[member] = value;
    else
        structure->narrow[member] = value;
}

/* The first call has JOB = -1. With wide integers, that place has PAR, which is 0 or 1. */
static bool has_wide_integers(const int32_t *structure) {
    return structure[JOB] != -1 && ((const int64_t *)structure)[JOB] == -1;
}

static bool is_digit(char c) { return c >= '0' && c <= '9'; }

/* The version is the first text such as "5.5." or "4.10." that a new instance holds. */
static size_t find_version(const trial *structure) {
    for (size_t k = 0; k + 8 < sizeof *structure; k++) {
        const char *c = structure->bytes + k;
        if (is_digit(c[0]) && c[1] == '.' && is_digit(c[2]) &&
            (c[3] == '.' || (is_digit(c[3]) && c[4] == '.')))
            return k;
    }
    return 0;
}

/* A release that differs in its third number alone has the same structure. */
static bool is_same_build(const mumps_build *ours, mumps_function *theirs, const void *structure) {
    static trial own;
    const bool is_wide = has_wide_integers(structure);
    memset(&own, 0, sizeof own);
    set(&own, is_wide, PAR, 1);
    set(&own, is_wide, JOB, -1);
    set(&own, is_wide, COMM_FORTRAN,
        is_wide ? (int)((const int64_t *)structure)[COMM_FORTRAN]
                : ((const int32_t *)structure)[COMM_FORTRAN]);
    theirs(&own);

    const size_t offset = find_version(&own);
    const size_t release = (size_t)(strrchr(ours->version, '.') + 1 - ours->version);
    const bool is_same = offset == ours->version_offset && is_wide == (ours->integer_bytes == 8) &&
                         !strncmp(own.bytes + offset, ours->version, release);
    if (!is_same)
        tell("refused: the program's %s is of version %.12s with %d-bit integers, and this "
             "stand-in was built for %s with %d. Its own MUMPS will solve. Build the "
             "stand-in with that one's headers.",
             ours->function, offset ? own.bytes + offset : "unknown", is_wide ? 64 : 32,
             ours->version, 8 * (int)ours->integer_bytes);

    for (int k = 0; k < OUTPUT_CONTROLS; k++) set(&own, is_wide, FIRST_ICNTL + k, 0);
    set(&own, is_wide, JOB, -2);
    theirs(&own);
    return is_same;
}

static bool is_foreign(const mumps_build *ours, mumps_function *theirs, const void *structure) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static struct {
        mumps_function *function;
        bool is_foreign;
    } verdicts[MOST_VERDICTS];

    pthread_mutex_lock(&lock);
    int k = 0;
    while (k < MOST_VERDICTS - 1 && verdicts[k].function && verdicts[k].function != theirs) k++;
    if (verdicts[k].function != theirs) {
        verdicts[k].function = theirs;
        verdicts[k].is_foreign = !is_same_build(ours, theirs, structure);
    }
    const bool verdict = verdicts[k].is_foreign;
    pthread_mutex_unlock(&lock);
    return verdict;
}

/* The search takes longer than a small solve, so each thread remembers its last caller. */
mumps_function *foreign_mumps(const mumps_build *ours, const void *structure, const void *caller) {
    static _Thread_local struct {
        const void *caller;
        const mumps_build *build;
        mumps_function *foreign;
    } last;
    if (last.caller == caller && last.build == ours) return last.foreign;
    mumps_function *theirs;
    *(void **)&theirs = replaced_function(ours->function, caller);
    last.caller = caller;
    last.build = ours;
    last.foreign = theirs && is_foreign(ours, theirs, structure) ? theirs : NULL;
    return last.foreign;
}
