/* The function that a program calls, the life of an instance, and errors. */
#include "mumps.h"
#include "version.h"

#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define QUOTED(name) #name
#define NAME_OF(function) QUOTED(function)

enum { FREE_FACTORS = -4, FINISH = -2, START = -1, LAST_JOB = 6 };

bool refuse(mumps_structure *id, mumps_error error, int64_t detail, const char *why) {
    INFO(1) = error;
    INFO(2) = (MUMPS_INT)detail;
    if (why) tell("%s (INFO(1) = %d, INFO(2) = %lld)", why, error, (long long)detail);
    return false;
}

/* A program that is linked with the stand-in alone has no MUMPS to ask for its version. If it was
 * compiled for another, its right-hand side is not where we look, nor its INFO(1) where we write.
 * So the error fills both arrays. */
bool lack_array(mumps_structure *id, array_number number, const char *name) {
    char why[160];
    snprintf(why, sizeof why,
             "%s is not given, or the program was compiled for another version than MUMPS %s", name,
             MUMPS_VERSION);
    for (int k = 1; k <= LENGTH(id->info); k++) INFO(k) = INFOG(k) = MISSING_ARRAY;
    return refuse(id, MISSING_ARRAY, number, why);
}

bool succeeded(mumps_structure *id, mf_status status, mumps_error if_bad) {
    if (status >= MF_OK) return true;
    return refuse(id,
                  status == MF_BAD_INPUT   ? if_bad
                  : status == MF_NO_MEMORY ? OUT_OF_MEMORY
                  : status == MF_IO_FAILED ? FILE_ERROR
                                           : UNSUPPORTED,
                  0, NULL);
}

MUMPS_INT large_count(double count) {
    return (MUMPS_INT)(count > INT32_MAX ? -count / 1e6 : count);
}

/* KEEP8 is MUMPS's private array. The second entry tells our instance from what else may be there.
 */
static void set_instance(mumps_structure *id, mumps_instance *self) {
    id->keep8[0] = (intptr_t)self;
    id->keep8[1] = ~id->keep8[0];
}

static mumps_instance *instance_of(const mumps_structure *id) {
    /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
    return id->keep8[1] == ~id->keep8[0] ? (mumps_instance *)(intptr_t)id->keep8[0] : NULL;
}

/* The texts after the version stay untouched, since an older structure may end among them. */
static bool start(mumps_structure *id) {
    const size_t from = offsetof(mumps_structure, icntl),
                 to = offsetof(mumps_structure, ooc_tmpdir);
    memset((char *)id + from, 0, to - from);
    strcpy(id->version_number, MUMPS_VERSION);
    id->nrhs = 1;
    ICNTL(1) = ICNTL(3) = 6;
    ICNTL(4) = 2;
    ICNTL(6) = id->sym == 1 ? 0 : 7;
    ICNTL(7) = 7;
    ICNTL(8) = 77;
    ICNTL(9) = ICNTL(28) = 1;
    ICNTL(12) = id->sym != 2;
    ICNTL(14) = id->sym == 1 ? 5 : 20;
    ICNTL(27) = -32;
    CNTL(1) = id->sym == 1 && !IS_COMPLEX ? 0 : (real)0.01;
    CNTL(2) = (real)sqrt(IS_SINGLE ? FLT_EPSILON : DBL_EPSILON);
    CNTL(4) = -1;
    mumps_instance *self = calloc(1, sizeof *self);
    set_instance(id, self);
    return self || out_of_memory(id);
}

static void finish(mumps_structure *id, mumps_instance *self) {
    release_system(&self->system);
    void *const arrays[] = {self->order,    self->schur,   self->kept,       self->condensed,
                            self->sym_perm, self->mapping, self->pivnul_list};
    for (int k = 0; k < LENGTH(arrays); k++) free(arrays[k]);
    free(self);
    id->sym_perm = id->mapping = id->pivnul_list = NULL;
    set_instance(id, NULL);
}

static bool solves(MUMPS_INT job) { return job == 3 || job == 5 || job == 6; }

static bool run_job(mumps_structure *id) {
    const MUMPS_INT job = id->job;
    if (job == START) return start(id);
    INFO(1) = INFO(2) = 0;
    mumps_instance *self = instance_of(id);
    if (!self) return refuse(id, BAD_JOB, job, "the first call must have JOB = -1");
    if (job == FINISH) finish(id, self);
    if (job == FREE_FACTORS) free_factors(&self->system);
    if (job == FINISH || job == FREE_FACTORS) return true;
    note_arrival();
    if (job < 1 || job > LAST_JOB)
        return refuse(id, BAD_JOB, job,
                      "this JOB is not supported: only -4, -2, -1 and 1 to 6 are");
    if ((job == 1 || job == 4 || job == 6) && !run_analysis(id, self)) return false;
    if (job != 1 && job != 3 && !run_factorization(id, self)) return false;
    return !solves(job) || run_solve(id, self);
}

static void poison_solution(const mumps_structure *id) {
    const bool has_columns = id->nrhs > 1 && id->lrhs >= id->n;
    if (ICNTL(30) == 1 && id->nz_rhs > 0) poison(id->rhs_sparse, sizeof(scalar) * id->nz_rhs);
    if (ICNTL(30) == 1 || !id->rhs || id->n < 1) return;
    for (int64_t column = 0; column < (has_columns ? id->nrhs : 1); column++)
        poison(id->rhs + column * id->lrhs, sizeof(scalar) * id->n);
}

EXPORTED void TYPED(mumps_c)(mumps_structure *TYPED(mumps_par)) {
    mumps_structure *id = TYPED(mumps_par);
    static const mumps_build ours = {.function = NAME_OF(TYPED(mumps_c)),
                                     .version = MUMPS_VERSION,
                                     .version_offset = offsetof(mumps_structure, version_number),
                                     .integer_bytes = sizeof(MUMPS_INT)};
    mumps_function *foreign = foreign_mumps(&ours, id, CALLER);
    if (foreign) {
        foreign(id);
        return;
    }
    if (!run_job(id) && solves(id->job) && instance_of(id)) poison_solution(id);
    INFOG(1) = INFO(1);
    INFOG(2) = INFO(2);
}
